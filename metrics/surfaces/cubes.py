"""The cases of marching cubes, and of marching squares, derived by running each on one cell."""

import itertools
from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np

from ..grid import Grid
from ..kernels import mesh, runs
from ..mask import Mask, key_shifts


@cache
def cases(ndim: int) -> tuple[np.ndarray, np.ndarray]:
    """For each code, its triangles as the pairs of corners that their vertices lie between, and their count.

    A cube with more than four foreground corners is inverted first. Every normal points to the background.
    """
    from skimage.measure import find_contours, marching_cubes

    corners = np.array(list(itertools.product((0, 1), repeat=ndim)))
    table, counts = np.zeros((1 << len(corners), 5, 3, 2), np.uint8), np.zeros(1 << len(corners), np.uint8)
    for code in range(1, len(table) - 1):
        inside = (code >> np.arange(len(corners))) & 1
        inverted = ndim == 3 and inside.sum() > 4
        cell = (1.0 - inside if inverted else 1.0 * inside).reshape((2,) * ndim)
        if ndim == 3:
            vertices, faces, *_ = marching_cubes(cell, 0.5, method="lorensen")
            pieces = vertices[faces][:, :: 1 if inverted else -1]
        else:
            pieces = np.array([line[[0, 1, 1]] for line in find_contours(cell, 0.5)])
        ends = np.stack([np.floor(pieces), np.ceil(pieces)], axis=2).astype(int)
        table[code, : len(pieces)], counts[code] = ends @ (1 << np.arange(ndim)[::-1]), len(pieces)
    return table, counts


def corner_steps(grid: Grid) -> np.ndarray:
    """From a cell's index to the voxels at its corners. Cell n lies between voxels n - 1 and n."""
    return np.array(list(itertools.product(*((-1, 0) if axis in grid.axes else (0,) for axis in range(3)))))


@lru_cache(maxsize=64)
def midpoint_areas(grid: Grid) -> np.ndarray:
    """Each code's area, or length in 2D, with every vertex midway between two voxels."""
    steps = corner_steps(grid)
    codes = np.arange(1 << len(steps), dtype=np.uint8)
    values = (((codes >> np.arange(len(steps))[:, None]) & 1) - 0.5).astype(np.float32)
    return mesh.cut(np.zeros((3, len(codes))), values, codes, *cases(grid.ndim), steps @ grid.matrix.T)[1]


@dataclass(frozen=True, eq=False)
class Cells:
    """The cells whose corners are partly in a mask, and which of each one's corners are."""

    mask: Mask
    codes: np.ndarray
    shifts: np.ndarray

    @classmethod
    def of(cls, mask: Mask, grid: Grid) -> "Cells":
        steps, shifts = _shifts(grid, mask.order)
        corners = runs.mixed_corners(mask.edges, steps)
        return cls(Mask(corners, mask.order), runs.block_codes(corners, mask.edges, shifts), shifts)

    def voxel_keys(self) -> np.ndarray:
        """For each cell, one of its voxels that is in the mask."""
        return self.mask.keys() + self.shifts[np.frexp(self.codes)[1] - 1]


@lru_cache(maxsize=64)
def _shifts(grid: Grid, order: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    return key_shifts(np.eye(3, dtype=int)[list(grid.axes)], order), key_shifts(corner_steps(grid), order)
