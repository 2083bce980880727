"""Moving arrays from one grid to another by interpolation."""

import itertools

import numpy as np

from .grid import Grid
from .kernels import sample
from .kernels.pool import CORES, spread

_NO_SHIFTS = np.empty((0, 2, 2, 3), np.float32)


def resample(
    array: np.ndarray,
    source: Grid,
    target: Grid,
    *,
    linear: bool,
    fill: float = 0,
    affine: np.ndarray | None = None,
    shifts: np.ndarray | None = None,
) -> np.ndarray:
    """The array's values at the target's voxel centres x, or at ``affine @ x + shifts[x]``, in world units."""
    to_index = np.linalg.inv(source.affine)
    mapping = to_index @ (np.eye(4) if affine is None else affine) @ target.affine
    # Walk the target in the order in which the larger input lies in memory.
    costs = np.abs(shifts.strides[:3]) if shifts is not None else np.abs(array.strides) @ np.abs(mapping[:3, :3])
    order = np.lexsort((-costs, np.array(target.shape) > 1))
    mapping = np.ascontiguousarray(mapping[:3, [*order, 3]])
    out = np.full(np.take(target.shape, order), fill, np.float32 if linear else array.dtype)
    field = _NO_SHIFTS if shifts is None else shifts.transpose(*order, 3)

    def fill_planes(span: tuple[int, int]) -> None:
        planes, moved = slice(*span), mapping.copy()
        moved[:, 3] += span[0] * mapping[:, 0]
        sample.pull(array, moved, field[planes], to_index[:3, :3].copy(), linear, out[planes])

    cuts = np.unique(np.linspace(0, len(out), 4 * CORES + 1).astype(int)).tolist()
    spread(fill_planes, itertools.pairwise(cuts), worthwhile=out.size > 1 << 16)
    return out.transpose(np.argsort(order))
