"""The smooth surface: an estimate of the one that the voxels were sampled from.

A field is +1 inside the mask and -1 outside. It is smoothed in a band around the boundary, and after each
round every voxel is put back on its own side, so thin parts survive. Its zero level is the surface.
"""

from dataclasses import dataclass

import numpy as np

from ..grid import Grid
from ..kernels import mesh, runs
from ..kernels.pool import spread
from ..lazy import lazy
from ..mask import Mask
from .cubes import Cells, cases, corner_steps
from .surface import Surface, Surfels

# Sixteen rounds of blurring, then four pairs that sharpen and blur, which undo most of the shrinking.
_RATES = np.array([0.8] * 16 + [-1.36, 0.8] * 4, np.float32)
_MARGIN = 0.03
_POINTS_AT_A_TIME = 30_000


def _field(mask: Mask, blocks: Cells, grid: Grid) -> np.ndarray:
    """The smoothed value at each corner of each cell."""
    band = blocks.mask
    for step in np.eye(3, dtype=int)[list(grid.axes)]:
        band |= band.moved(-step)
    signs = np.where(mask.ranks(band) >= 0, np.float32(1), np.float32(-1))
    neighbours = np.stack([band.ranks(band, sign * step) for step in np.eye(3, dtype=int) for sign in (-1, 1)])
    weights = np.isin(range(3), grid.axes) / grid.spacing
    values = mesh.relax(signs, neighbours, (weights / (2 * weights.sum())).astype(np.float32), _RATES, _MARGIN)
    return np.stack([values[band.ranks(blocks.mask, step)] for step in corner_steps(grid)])


@dataclass(frozen=True, eq=False)
class Smooth(Surfels):
    """Triangles, or segments in 2D, with one point on them for each cell. Both are in world lengths from voxel 0."""

    triangles: np.ndarray
    cell_areas: np.ndarray
    samples: np.ndarray

    @classmethod
    def of(cls, mask: Mask, grid: Grid) -> "Smooth":
        blocks = Cells.of(mask, grid)
        origins = runs.positions(blocks.mask.keys(), np.ascontiguousarray(grid.matrix[:, mask.order]))
        offsets = corner_steps(grid) @ grid.matrix.T
        return cls(
            blocks.mask,
            grid,
            blocks,
            *mesh.cut(origins, _field(mask, blocks, grid), blocks.codes, *cases(grid.ndim), offsets),
        )

    @lazy
    def areas(self) -> np.ndarray | None:
        return self.cell_areas

    @lazy
    def points(self) -> np.ndarray:
        return self.samples @ np.linalg.inv(self.grid.matrix).T

    def _nearest(self, samples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The step to each sample from this surface, and the triangle that it starts on."""
        tree = mesh.build_tree(self.triangles)  # Not kept: it is larger than all else, and quick to make.
        pieces = np.array_split(samples, len(samples) // _POINTS_AT_A_TIME + 1)
        steps, numbers = zip(*spread(lambda piece: mesh.nearest_triangles(piece, *tree), pieces), strict=True)
        return np.concatenate(steps), tree[0][np.concatenate(numbers)]

    def distances_from(self, other: Surface, device: str | None) -> np.ndarray:
        """Triangles are always searched on the CPU."""
        assert isinstance(other, Smooth)
        if not self:
            return np.full(len(other.samples), np.inf)
        return np.linalg.norm(self._nearest(other.samples)[0], axis=1).round(9)  # So that equal masks are at 0 exactly.

    def partners(self, points: np.ndarray) -> np.ndarray:
        samples = points @ self.grid.matrix.T
        return (samples - self._nearest(samples)[0]) @ np.linalg.inv(self.grid.matrix).T

    def encloses(self, other: Surface, region: Mask) -> np.ndarray:
        """The voxels decide, except in a cell that both surfaces cross. There the nearest triangle's side does."""
        assert isinstance(other, Smooth)
        inside, shared = super().encloses(other, region), self.cells.ranks(other.cells) >= 0
        if shared.any():
            grid, (steps, triangles) = self.grid, self._nearest(other.samples[shared])
            second = triangles[:, 2] - triangles[:, 0]
            if grid.ndim == 2:
                second = -np.cross(*grid.matrix[:, grid.axes].T)
            handed = np.linalg.det(grid.matrix) if grid.ndim == 3 else 1
            inside[shared] = handed * (steps * np.cross(triangles[:, 1] - triangles[:, 0], second)).sum(axis=1) < 0
        return inside
