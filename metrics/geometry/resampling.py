"""Moving arrays from one grid to another by interpolation."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from ..kernels import sample
from ..kernels.pool import CORES, Value, parallel_map
from .grid import Grid
from .mapped import borrowed

_FEW = 16  # An array with this many times the voxels that are read is not worth copying for its order.


@dataclass(frozen=True, eq=False)
class Deformation:
    """Where the voxel centres x of some grid go: to ``affine @ x + basis @ vectors[x]``, in world units.

    The two matrices let a field stay as its file stores it, whatever its units and directions.
    """

    affine: np.ndarray = field(default_factory=lambda: np.eye(4))
    basis: np.ndarray = field(default_factory=lambda: np.eye(3))
    vectors: np.ndarray | None = None

    @property
    def is_identity(self) -> bool:
        return self.vectors is None and np.array_equal(self.affine, np.eye(4))

    def shifts(self, grid: Grid) -> np.ndarray:
        """How far each voxel moves, with the world's three components last."""
        steps = ((self.affine - np.eye(4)) @ grid.affine)[:3].astype(np.float32)
        indices = np.indices(grid.shape, np.float32, sparse=True)
        shifts = steps[:, 3] + sum(index[..., None] * steps[:, axis] for axis, index in enumerate(indices))
        with borrowed(self.vectors):
            return shifts if self.vectors is None else shifts + self.vectors @ self.basis.T.astype(np.float32)


def in_slabs(work: Callable[[int, int], Value], shape: tuple[int, ...]) -> list[Value]:
    """Share an array's planes among the cores, in slabs small enough to stay in their caches."""
    count = max(min(shape[0], int(np.prod(shape)) >> 17), 1)
    cuts = np.linspace(0, shape[0], min(count, 32 * CORES) + 1).astype(int).tolist()
    return parallel_map(lambda span: work(*span), itertools.pairwise(cuts))


def memory_order(costs: np.ndarray, grid: Grid) -> np.ndarray:
    """The grid's axes from the costliest step to the cheapest, after a flat one."""
    return np.lexsort((-np.abs(costs), np.array(grid.shape) > 1))


def components(vectors: np.ndarray) -> tuple[np.ndarray, ...]:
    """As the kernels take them. NIfTI stores them so, and is not copied."""
    return tuple(np.require(vectors[..., part], np.float32, ["C", "W"]) for part in range(3))


def resample(
    array: np.ndarray,
    source: Grid,
    target: Grid,
    *,
    linear: bool,
    fill: float = 0,
    deformation: Deformation | None = None,
) -> np.ndarray:
    """The array's values at the target's voxel centres, or at the places to which they move."""
    deformation, to_index = deformation or Deformation(), np.linalg.inv(source.affine)
    mapping, vectors = to_index @ deformation.affine @ target.affine, deformation.vectors
    order = memory_order(
        np.abs(array.strides) @ np.abs(mapping[:3, :3]) if vectors is None else np.array(vectors.strides[:3]), target
    )
    mapping, basis = np.ascontiguousarray(mapping[:3, [*order, 3]]), to_index[:3, :3] @ deformation.basis
    out = np.zeros(np.take(target.shape, order), np.float32 if linear else array.dtype)
    if fill:
        out[:] = fill
    vectors = None if vectors is None else vectors.transpose(*order, 3)
    source_order = memory_order(np.array(array.strides), source)
    stored = array.transpose(source_order)
    stored = stored if _FEW * target.size < array.size else np.ascontiguousarray(stored)
    mapping, basis = mapping[source_order], basis[source_order]

    def fill_planes(first: int, stop: int) -> None:
        moved = mapping.copy()
        moved[:, 3] += first * mapping[:, 0]
        with borrowed(stored), borrowed(vectors):
            shifts = sample.NO_SHIFTS if vectors is None else components(vectors[first:stop])
            sample.pull(stored, moved, shifts, basis, linear, out[first:stop])

    in_slabs(fill_planes, out.shape)
    return out.transpose(np.argsort(order))


def values_at(array: np.ndarray, grid: Grid, points: np.ndarray) -> np.ndarray:
    """Interpolated linearly at n×3 points of the world, and NaN outside the grid."""
    # The points are given as the deformation of a row of voxels that all start at the grid's origin.
    start = np.zeros((4, 4))
    start[:, 3] = *grid.affine[:3, 3], 1
    offsets = (points - start[:3, 3]).astype(np.float32).reshape(1, 1, -1, 3)
    row, deformation = Grid.of_array(offsets.shape[:3]), Deformation(start, vectors=offsets)
    return resample(array, grid, row, linear=True, fill=np.nan, deformation=deformation)[0, 0]
