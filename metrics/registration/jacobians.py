"""A deformation's Jacobian: its maps, its scores and its folds. Derivatives are taken in the world."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..geometry.grid import Grid
from ..geometry.mapped import borrowed
from ..geometry.resampling import Deformation, components, in_slabs, memory_order
from ..kernels.jacobian import differentiate
from ..kernels.pool import Value
from ..masks.mask import Mask
from ..scores.registration import Jacobians

# As in that challenge's script: the voxels that are left out at each edge, the shift of det J, and its floor.
_LEARN2REG_MARGIN, _LEARN2REG_SHIFT, _LEARN2REG_FLOOR = 2, 3, 1e-9


def _order(deformation: Deformation, grid: Grid) -> np.ndarray:
    assert deformation.vectors is not None
    return memory_order(np.array(deformation.vectors.strides[:3]), grid)


def _by_slab(deformation: Deformation, grid: Grid, use: Callable[[int, np.ndarray, np.ndarray], Value]) -> list[Value]:
    """``use`` gets the first plane's number, det J and the volume that is inside out, with the axes in `_order`."""
    assert deformation.vectors is not None
    order = _order(deformation, grid)
    # A derivative by index, taken back into voxels, has the same determinant as the one in the world.
    to_voxels = np.linalg.inv(grid.matrix[:, order])
    linear, basis = to_voxels @ deformation.affine[:3, :3] @ grid.matrix[:, order], to_voxels @ deformation.basis
    if grid.ndim == 2:  # Nothing is known across the plane, so only the area within it counts.
        linear[:, 0] = 1, 0, 0
    # With the basis taken out of the determinant, the vectors serve as they are stored.
    linear, scale = np.linalg.solve(basis, linear), float(np.linalg.det(basis))
    vectors = deformation.vectors.transpose(*order, 3)

    def work(first: int, stop: int) -> Value:
        low = max(first - 1, 0)
        determinants, lost = np.empty((2, stop - first, *vectors.shape[1:3]), np.float32)
        with borrowed(vectors):
            parts = components(vectors[low : stop + 1])
            differentiate(parts, linear, scale, first - low, determinants, lost)
        return use(first, determinants, lost)

    return in_slabs(work, vectors.shape[:3])


def maps(deformation: Deformation, grid: Grid) -> tuple[np.ndarray, Mask]:
    """det J at each voxel, and the inner voxels at which any volume is inside out."""
    if deformation.vectors is None:
        determinant = np.float32(np.linalg.det(deformation.affine[:3, :3]))
        is_mirrored = np.broadcast_to(determinant < 0, grid.shape)
        return np.broadcast_to(determinant, grid.shape), Mask.from_array(np.array(is_mirrored))
    order = _order(deformation, grid)
    shape = np.take(grid.shape, order)
    whole, is_lost = np.empty(shape, np.float32), np.zeros(shape, bool)

    def keep(first: int, determinants: np.ndarray, lost: np.ndarray) -> None:
        whole[first : first + len(lost)] = determinants
        box = _inner(first, len(lost), shape, 1)
        is_lost[first : first + len(lost)][box] = lost[box] > 0

    _by_slab(deformation, grid, keep)
    return whole.transpose(np.argsort(order)), Mask.from_array(is_lost.transpose(np.argsort(order)))


def _inner(first: int, count: int, shape: np.ndarray, margin: int) -> tuple[slice, ...]:
    """Of a slab, what lies this far from the whole's edges. A flat axis has none."""
    low = margin * (shape > 1) - [first, 0, 0]
    high = shape - margin * (shape > 1) - [first, 0, 0]
    return tuple(map(slice, low.clip(0), high.clip(0, [count, *shape[1:]])))


def scores(deformation: Deformation, grid: Grid | None, within: Mask | None, voxel_ratio: float = 1) -> Jacobians:
    """An affine needs no grid. Learn2Reg's det J is in indices, and so is ours times the ``voxel_ratio``."""
    if deformation.vectors is None:
        value = float(np.linalg.det(deformation.affine[:3, :3]))
        return Jacobians(float(value <= 0), 0 if value > 0 else math.nan, 0, value, value, 0, max(-value, 0))
    assert grid
    order = _order(deformation, grid)
    shape = np.take(grid.shape, order)
    chosen = None if within is None else within.to_array((0, 0, 0), grid.shape).transpose(order)

    def sums(first: int, determinants: np.ndarray, lost: np.ndarray) -> list[Any]:
        def part(values: np.ndarray, margin: int, is_counted: np.ndarray | None) -> np.ndarray:
            box = _inner(first, len(values), shape, margin)
            return values[box] if is_counted is None else values[box][is_counted[box]]

        is_counted, undefined = None if chosen is None else chosen[first : first + len(lost)], 0
        whole = part(determinants, 0, is_counted)
        if np.isnan(least := whole.min(initial=np.inf)):
            undefined = int(np.isnan(whole).sum())
            is_counted = ~np.isnan(determinants) & (True if is_counted is None else is_counted)
            whole = determinants[is_counted]
            least = whole.min(initial=np.inf)
        shifted = part(determinants, _LEARN2REG_MARGIN, is_counted)
        shifted = (shifted if voxel_ratio == 1 else shifted * np.float32(voxel_ratio)) + _LEARN2REG_SHIFT
        if least <= -_LEARN2REG_SHIFT or voxel_ratio != 1:
            np.maximum(shifted, _LEARN2REG_FLOOR, out=shifted)
        logs = np.log(whole if least > 0 else whole[whole > 0]), np.log(shifted, out=shifted)
        counts, lost = [least, whole.max(initial=-np.inf), undefined, whole.size], part(lost, 1, is_counted)
        return [*counts, *_moments(logs[0].ravel()), *_moments(logs[1].ravel()), lost.sum(), lost.size]

    slabs = np.array(_by_slab(deformation, grid, sums), dtype=float)
    totals = slabs.sum(axis=0)
    if not totals[3]:
        return Jacobians(undefined=totals[2])
    return Jacobians(
        folded=1 - totals[4] / totals[3],
        log_deviation=_pooled_deviation(*slabs[:, 4:7].T),
        shifted_log_deviation=_pooled_deviation(*slabs[:, 7:10].T),
        least=slabs[:, 0].min(),
        largest=slabs[:, 1].max(),
        undefined=totals[2],
        inside_out=totals[10] / totals[11] if totals[11] else math.nan,
    )


def _moments(values: np.ndarray) -> tuple[float, float, float]:
    """The count, the mean and the variance. Measured from the first value, so that equal values have none."""
    if not len(values):
        return 0, 0, 0
    first = float(values[0])
    values -= values[0]
    mean = float(values.mean())
    return len(values), first + mean, max(float(np.square(values, out=values).mean()) - mean**2, 0)


def _pooled_deviation(counts: np.ndarray, means: np.ndarray, variances: np.ndarray) -> float:
    if not counts.sum():
        return math.nan
    return math.sqrt(np.average(variances + (means - np.average(means, weights=counts)) ** 2, weights=counts))


@dataclass(frozen=True, eq=False)
class Fold:
    """Connected voxels with det J ≤ 0. ``position`` is the deepest one, in the world."""

    voxels: int
    least: float
    position: np.ndarray


def find_folds(determinants: np.ndarray, grid: Grid, within: Mask | None) -> list[Fold]:
    """The largest first."""
    folded = Mask.from_array(determinants <= 0)
    if within is not None:
        folded &= within.reordered(folded.order)
    voxels, parts = folded.voxels(), np.repeat(folded.components(), folded.lengths)
    values, sizes = determinants[tuple(voxels.T)], np.bincount(parts)
    deepest = np.lexsort((values, parts))[np.cumsum(sizes) - sizes]
    positions = grid.to_world(voxels[deepest])
    return [Fold(int(sizes[n]), float(values[deepest[n]]), positions[n]) for n in np.argsort(-sizes, kind="stable")]
