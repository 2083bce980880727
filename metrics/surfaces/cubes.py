"""The cases of marching cubes, and of marching squares, derived by running each on one cell."""

import itertools
from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np

from ..geometry.grid import Grid
from ..kernels import mesh, runs
from ..masks.mask import Mask, key_shifts


@cache
def slots(ndim: int) -> np.ndarray:
    """The two corners of each of a cell's edges: four for each axis, from the last corner's. 2D has each twice."""
    corners, bits = range((1 << ndim) - 1, -1, -1), 1 << np.arange(ndim)[::-1]
    return np.array([(end - bit, end) for bit in bits for end in [*corners] * (4 - ndim) if end & bit])


@cache
def cases(ndim: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each code: its triangles as the slots of their vertices, their count, and each slot's patch or -1.

    A cube with more than four foreground corners is inverted first. Every normal points to the background.
    """
    from skimage.measure import find_contours, marching_cubes

    count, bits, edges = 1 << (1 << ndim), 1 << np.arange(ndim)[::-1], slots(ndim).tolist()
    table, counts, patches = (
        np.zeros((count, 5, 3), np.uint8),
        np.zeros(count, np.uint8),
        np.full((count, len(edges)), -1),
    )
    first_slots = {tuple(ends): edges.index(ends) for ends in edges}
    for code in range(1, count - 1):
        inside = (code >> np.arange(1 << ndim)) & 1
        inverted = ndim == 3 and inside.sum() > 4
        cell = (1.0 - inside if inverted else 1.0 * inside).reshape((2,) * ndim)
        if ndim == 3:
            vertices, faces, *_ = marching_cubes(cell, 0.5, method="lorensen")
            pieces = vertices[faces][:, :: 1 if inverted else -1]
        else:
            pieces = np.array([line[[0, 1, 1]] for line in find_contours(cell, 0.5)])
        ends = (np.stack([np.floor(pieces), np.ceil(pieces)], axis=2).astype(int) @ bits).tolist()
        triangles = [[first_slots[tuple(edge)] for edge in triangle] for triangle in ends]
        table[code, : len(triangles)], counts[code] = triangles, len(triangles)
        for number, patch in enumerate(_joined(triangles)):
            patches[code, [first_slots[tuple(edge)] in patch for edge in edges]] = number
    return table, counts, patches


def _joined(triangles: list[list[int]]) -> list[set[int]]:
    """The vertices of each connected piece."""
    pieces: list[set[int]] = []
    for triangle in map(set, triangles):
        touching = [piece for piece in pieces if piece & triangle]
        pieces = [piece for piece in pieces if piece not in touching] + [triangle.union(*touching)]
    return pieces


def corner_steps(grid: Grid) -> np.ndarray:
    """From a cell's index to the voxels at its corners. Cell n lies between voxels n - 1 and n."""
    return np.array(list(itertools.product(*((-1, 0) if axis in grid.axes else (0,) for axis in range(3)))))


@lru_cache(maxsize=64)
def cell_edges(grid: Grid) -> np.ndarray:
    """For each slot, the start of its edge from the cell's index and its step, in world lengths."""
    start, end = (corner_steps(grid) @ grid.matrix.T)[slots(grid.ndim).T]
    return np.stack([start, end - start], axis=1)


@lru_cache(maxsize=64)
def midpoint_areas(grid: Grid) -> np.ndarray:
    """Each code's area, or length in 2D, with every vertex midway between two voxels."""
    codes = np.arange(1 << (1 << grid.ndim), dtype=np.uint8)
    edges = cell_edges(grid)
    numbers = np.tile(np.arange(len(edges), dtype=np.uint32), (len(codes), 1))
    return mesh.cut(codes, numbers, np.ascontiguousarray(edges[:, 0] + edges[:, 1] / 2), cases(grid.ndim))[1]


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
