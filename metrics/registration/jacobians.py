"""A deformation's Jacobian: its maps, its scores and its folds. Derivatives are taken in the world."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from ..geometry.grid import Grid
from ..geometry.mapped import borrowed
from ..geometry.resampling import Deformation, components, in_slabs, memory_order
from ..kernels.jacobian import differentiate
from ..kernels.pool import Value
from ..masks.mask import Mask
from ..scores.registration import Jacobians

# As in that challenge's script.
_LEARN2REG_MARGIN = 2  # Voxels that are left out at each edge.
_LEARN2REG_SHIFT = 3  # Added to det J before its logarithm is taken.
_LEARN2REG_FLOOR = 1e-9


def _order(deformation: Deformation, grid: Grid) -> np.ndarray:
    """The grid's axes in the order in which the vectors lie in memory, so that a slab is one piece of it."""
    assert deformation.vectors is not None
    return memory_order(np.array(deformation.vectors.strides[:3]), grid)


def _by_slab(deformation: Deformation, grid: Grid, use: Callable[[int, np.ndarray, np.ndarray], Value]) -> list[Value]:
    """Differentiate the deformation one slab at a time, and gather what ``use`` makes of each.

    It gets the number of the slab's first plane, det J and the volume that is inside out, with the axes in `_order`.
    """
    assert deformation.vectors is not None
    order = _order(deformation, grid)
    # A derivative by index, taken back into voxels, has the same determinant as the one in the world.
    to_voxels = np.linalg.inv(grid.matrix[:, order])
    linear = to_voxels @ deformation.affine[:3, :3] @ grid.matrix[:, order]
    basis = to_voxels @ deformation.basis
    if grid.ndim == 2:  # Nothing is known across the plane, so only the area within it counts.
        linear[:, 0] = 1, 0, 0
    # With the basis taken out of the determinant, the vectors serve as they are stored.
    linear = np.linalg.solve(basis, linear)
    scale = float(np.linalg.det(basis))
    vectors = deformation.vectors.transpose(*order, 3)

    def work(first: int, stop: int) -> Value:
        low = max(first - 1, 0)
        determinants, inside_out = np.empty((2, stop - first, *vectors.shape[1:3]), np.float32)
        with borrowed(vectors):
            parts = components(vectors[low : stop + 1])
            differentiate(parts, linear, scale, first - low, determinants, inside_out)
        return use(first, determinants, inside_out)

    return in_slabs(work, vectors.shape[:3])


def maps(deformation: Deformation, grid: Grid) -> tuple[np.ndarray, Mask]:
    """det J at each voxel, and the inner voxels at which any volume is inside out."""
    if deformation.vectors is None:
        determinant = np.float32(np.linalg.det(deformation.affine[:3, :3]))
        is_mirrored = np.broadcast_to(determinant < 0, grid.shape)
        return np.broadcast_to(determinant, grid.shape), Mask.from_array(np.array(is_mirrored))
    order = _order(deformation, grid)
    shape = np.take(grid.shape, order)
    whole = np.empty(shape, np.float32)
    is_inside_out = np.zeros(shape, bool)

    def keep(first: int, determinants: np.ndarray, inside_out: np.ndarray) -> None:
        whole[first : first + len(inside_out)] = determinants
        box = _inner(first, len(inside_out), shape, 1)
        is_inside_out[first : first + len(inside_out)][box] = inside_out[box] > 0

    _by_slab(deformation, grid, keep)
    return whole.transpose(np.argsort(order)), Mask.from_array(is_inside_out.transpose(np.argsort(order)))


def _inner(first: int, count: int, shape: np.ndarray, margin: int) -> tuple[slice, ...]:
    """The box of a slab that lies at least ``margin`` voxels from the whole grid's edges. A flat axis has no edges."""
    low = margin * (shape > 1) - [first, 0, 0]
    high = shape - margin * (shape > 1) - [first, 0, 0]
    return tuple(map(slice, low.clip(0), high.clip(0, [count, *shape[1:]])))


class _Moments(NamedTuple):
    size: int = 0
    mean: float = 0
    variance: float = 0


class _Slab(NamedTuple):
    """What the scores need of one slab's voxels. ``logs`` are of the positive det J, and ``shifted`` Learn2Reg's."""

    defined: int
    undefined: int
    least: float
    largest: float
    logs: _Moments
    shifted: _Moments
    inner_voxels: int
    inside_out: float


def scores(deformation: Deformation, grid: Grid | None, within: Mask | None, voxel_ratio: float = 1) -> Jacobians:
    """The scores of det J. An affine needs no grid.

    Learn2Reg's det J is taken in indices, and so is ours times the ``voxel_ratio`` of the two grids.
    """
    if deformation.vectors is None:
        return _of_affine(float(np.linalg.det(deformation.affine[:3, :3])))
    assert grid
    order = _order(deformation, grid)
    shape = np.take(grid.shape, order)
    chosen = None if within is None else within.to_array((0, 0, 0), grid.shape).transpose(order)
    slabs = _by_slab(deformation, grid, partial(_reduce_slab, shape=shape, chosen=chosen, voxel_ratio=voxel_ratio))

    defined = sum(slab.defined for slab in slabs)
    undefined = float(sum(slab.undefined for slab in slabs))
    if not defined:
        return Jacobians(undefined=undefined)
    positive = sum(slab.logs.size for slab in slabs)
    inner_voxels = sum(slab.inner_voxels for slab in slabs)
    inside_out = sum(slab.inside_out for slab in slabs)
    return Jacobians(
        folded=1 - positive / defined,
        log_deviation=_pooled_deviation([slab.logs for slab in slabs]),
        shifted_log_deviation=_pooled_deviation([slab.shifted for slab in slabs]),
        least=min(slab.least for slab in slabs),
        largest=max(slab.largest for slab in slabs),
        undefined=undefined,
        inside_out=inside_out / inner_voxels if inner_voxels else math.nan,
    )


def _of_affine(determinant: float) -> Jacobians:
    return Jacobians(
        folded=float(determinant <= 0),
        log_deviation=0 if determinant > 0 else math.nan,
        shifted_log_deviation=0,
        least=determinant,
        largest=determinant,
        undefined=0,
        inside_out=max(-determinant, 0),
    )


def _reduce_slab(
    first: int,
    determinants: np.ndarray,
    inside_out: np.ndarray,
    *,
    shape: np.ndarray,
    chosen: np.ndarray | None,
    voxel_ratio: float,
) -> _Slab:
    """Of the voxels that are ``chosen`` and defined. Selecting copies them, so it is avoided where all count."""
    is_counted = None if chosen is None else chosen[first : first + len(determinants)]

    def counted(values: np.ndarray, margin: int) -> np.ndarray:
        box = _inner(first, len(values), shape, margin)
        if is_counted is None:
            return values[box]
        return values[box][is_counted[box]]

    values = counted(determinants, 0)
    least = values.min(initial=np.inf)
    undefined = 0
    if np.isnan(least):
        undefined = int(np.isnan(values).sum())
        is_defined = ~np.isnan(determinants)
        if is_counted is not None:
            is_defined &= is_counted
        is_counted = is_defined
        values = determinants[is_counted]
        least = values.min(initial=np.inf)
    positive = values if least > 0 else values[values > 0]
    inner = counted(inside_out, 1)
    return _Slab(
        defined=values.size,
        undefined=undefined,
        least=float(least),
        largest=float(values.max(initial=-np.inf)),
        logs=_moments(np.log(positive).ravel()),
        shifted=_moments(_learn2reg_logs(counted(determinants, _LEARN2REG_MARGIN), least, voxel_ratio).ravel()),
        inner_voxels=inner.size,
        inside_out=float(inner.sum()),
    )


def _learn2reg_logs(determinants: np.ndarray, least: float, voxel_ratio: float) -> np.ndarray:
    """Knowing the ``least`` determinant saves a pass for the floor, which most fields never reach."""
    if voxel_ratio != 1:
        determinants = determinants * np.float32(voxel_ratio)
    shifted = determinants + _LEARN2REG_SHIFT
    if least <= -_LEARN2REG_SHIFT or voxel_ratio != 1:
        np.maximum(shifted, _LEARN2REG_FLOOR, out=shifted)
    return np.log(shifted, out=shifted)


def _moments(values: np.ndarray) -> _Moments:
    """This overwrites the values. They are measured from the first, so that equal values have no variance at all."""
    if not len(values):
        return _Moments()
    first = float(values[0])
    values -= values[0]
    mean = float(values.mean())
    mean_square = float(np.square(values, out=values).mean())
    return _Moments(len(values), first + mean, max(mean_square - mean**2, 0))


def _pooled_deviation(slabs: list[_Moments]) -> float:
    sizes, means, variances = np.array(slabs, dtype=float).T
    if not sizes.sum():
        return math.nan
    mean = np.average(means, weights=sizes)
    return math.sqrt(np.average(variances + (means - mean) ** 2, weights=sizes))


@dataclass(frozen=True, eq=False)
class Fold:
    """Connected voxels with det J ≤ 0. ``position`` is the deepest one, in the world."""

    voxels: int
    least: float
    position: np.ndarray


def find_folds(determinants: np.ndarray, grid: Grid, within: Mask | None) -> list[Fold]:
    """The connected regions in which det J is 0 or less, the largest first."""
    folded = Mask.from_array(determinants <= 0)
    if within is not None:
        folded &= within.reordered(folded.order)
    voxels = folded.voxels()
    values = determinants[tuple(voxels.T)]
    fold_of_voxel = np.repeat(folded.components(), folded.lengths)
    sizes = np.bincount(fold_of_voxel)
    by_fold_and_value = np.lexsort((values, fold_of_voxel))
    deepest = by_fold_and_value[np.cumsum(sizes) - sizes]
    positions = grid.to_world(voxels[deepest])
    largest_first = np.argsort(-sizes, kind="stable")
    return [Fold(int(sizes[fold]), float(values[deepest[fold]]), positions[fold]) for fold in largest_first]
