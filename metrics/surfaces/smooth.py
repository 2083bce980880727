"""The smooth surface: an estimate of the one that the voxels were sampled from.

It begins as marching cubes with every vertex midway between two voxels. The normals are smoothed, and the vertices
slide along their edges to fit them. No vertex leaves its edge, so every voxel keeps its side and thin parts survive.
"""

from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from ..geometry.grid import Grid
from ..kernels import fairing, mesh, runs, triangles
from ..kernels.lazy import lazy
from ..kernels.pool import CORES, parallel_map
from ..masks.mask import Mask
from ..masks.slices import Slices
from .cubes import Cells, cases, cell_edges, slots
from .surface import Surface, Surfels

_POINTS_AT_A_TIME = 30_000
_REPEATS_FROM = 4_000  # Edges of runs. A smaller mask is fitted sooner than its repeats are found.
_DECIMALS = 9  # Distances are rounded, so that equal masks are at 0 exactly.


def _upward(grid: Grid) -> np.ndarray:
    """With a 2D segment as the first side of a triangle, this second side turns its normal to the background."""
    normal = -np.cross(*grid.matrix[:, grid.axes[:2]].T)
    return normal / np.linalg.norm(normal)


def _links(blocks: Cells, grid: Grid) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    return fairing.link(blocks.mask.keys(), blocks.codes, cases(grid.ndim)[2], -blocks.shifts[slots(grid.ndim)[:, 1]])


def _fitted(mask: Mask, blocks: Cells, grid: Grid) -> tuple[np.ndarray, np.ndarray]:
    """The vertex in each cell's slots, and how far along its edge each lies. Specks of one shape are fitted once."""
    links, table = _links(blocks, grid), cases(grid.ndim)
    distinct, shifts = mask.without_repeats() if len(mask.edges) > _REPEATS_FROM else (mask, None)
    if distinct is mask or shifts is None:
        in_voxels = cell_edges(grid) / grid.spacing[list(grid.axes)].min()
        return links[1], fairing.fair(blocks.codes, links, table, in_voxels, tuple(_upward(grid)))
    numbers, shares = _fitted(distinct, models := Cells.of(distinct, grid), grid)
    cells = np.searchsorted(models.mask.keys(), blocks.mask.keys() + shifts[mask.run_of(blocks.voxel_keys())])
    is_owned = (table[2][:, ::4] >= 0).take(blocks.codes, axis=0)
    return links[1], shares[numbers[:, ::4].take(cells, axis=0)[is_owned]]


@dataclass(frozen=True, eq=False)
class Smooth(Surfels):
    """Triangles, or segments in 2D, with one point on them for each cell. Both are in world lengths from voxel 0.

    Each of the ``faces`` is the numbers of three ``vertices``.
    """

    vertices: np.ndarray
    faces: np.ndarray
    cell_areas: np.ndarray
    samples: np.ndarray

    @classmethod
    def of(cls, mask: Mask, grid: Grid) -> "Smooth":
        blocks, table = Cells.of(mask, grid), cases(grid.ndim)
        numbers, shares = _fitted(mask, blocks, grid)
        origins = runs.positions(blocks.mask.keys(), np.ascontiguousarray(grid.matrix[:, mask.order]))
        vertices = mesh.place_vertices(origins, blocks.codes, shares, table[2], cell_edges(grid))
        return cls(blocks.mask, grid, blocks, vertices, *mesh.cut(blocks.codes, numbers, vertices, table))

    @lazy
    def areas(self) -> np.ndarray | None:
        return self.cell_areas

    @lazy
    def points(self) -> np.ndarray:
        return self.samples @ np.linalg.inv(self.grid.matrix).T

    def within(self, slices: Slices) -> "Smooth":
        kept = slices.holds(self.cells.voxels())
        cells = np.ceil(self.vertices[self.faces].mean(axis=1) @ np.linalg.inv(self.grid.matrix).T)
        used, faces = np.unique(self.faces[slices.holds(cells)], return_inverse=True)
        return replace(
            cast(Smooth, super().within(slices)),
            vertices=self.vertices[used],
            faces=faces.reshape(-1, 3).astype(np.uint32),
            cell_areas=self.cell_areas[kept],
            samples=self.samples[kept],
        )

    def _nearest(self, samples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The step to each sample from this surface, and the face that it starts on."""
        surface = self.vertices, self.faces, triangles.fans(self.vertices, self.faces)
        pieces = np.array_split(samples, min(len(samples) // _POINTS_AT_A_TIME + 1, 2 * CORES))
        steps, numbers = zip(*parallel_map(lambda one: triangles.nearest_triangles(one, *surface), pieces), strict=True)
        return np.concatenate(steps), np.concatenate(numbers)

    def distances_from(self, other: Surface, device: str | None) -> np.ndarray:
        """Triangles are always searched on the CPU."""
        assert isinstance(other, Smooth)
        if not self:
            return np.full(len(other.samples), np.inf)
        return np.linalg.norm(self._nearest(other.samples)[0], axis=1).round(_DECIMALS)

    def partners(self, points: np.ndarray) -> np.ndarray:
        samples = points @ self.grid.matrix.T
        return (samples - self._nearest(samples)[0]) @ np.linalg.inv(self.grid.matrix).T

    def encloses(self, other: Surface, region: Mask) -> np.ndarray:
        """The voxels decide, except in a cell that both surfaces cross. There the nearest triangle's side does."""
        assert isinstance(other, Smooth)
        inside, shared = super().encloses(other, region), self.cells.ranks(other.cells) >= 0
        if shared.any():
            grid, (steps, faces) = self.grid, self._nearest(other.samples[shared])
            nearest = self.vertices[self.faces[faces]]
            second = nearest[:, 2] - nearest[:, 0] if grid.ndim == 3 else _upward(grid)
            handed = np.linalg.det(grid.matrix) if grid.ndim == 3 else 1
            inside[shared] = handed * (steps * np.cross(nearest[:, 1] - nearest[:, 0], second)).sum(axis=1) < 0
        return inside
