"""Surface models: the ways of turning a mask into points."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..grid import Grid
from ..lazy import lazy
from ..mask import Mask
from . import search


@dataclass(frozen=True, eq=False)
class Surface:
    """Points on the voxel lattice. ``weights`` is None where they all count alike."""

    cells: Mask
    grid: Grid
    weights: np.ndarray | None = None

    def __bool__(self) -> bool:
        return bool(self.cells)

    @lazy
    def points(self) -> np.ndarray:
        """The n×3 positions, as voxel indices."""
        return self.cells.voxels()

    def voxel_keys(self) -> np.ndarray:
        """For each point, the voxel in which it is drawn."""
        return self.cells.keys()

    def distances_from(self, other: "Surface") -> np.ndarray:
        return search.voxel_distances(other.cells, self.cells, self.grid)

    def partners(self, points: np.ndarray) -> np.ndarray:
        """This surface's nearest point to each of the given ones."""
        return self.points[search.nearest_points(points, self.points, self.grid)[1]]

    def encloses(self, other: "Surface", region: Mask) -> np.ndarray:
        """Which of the other surface's points lie inside this one, which was made from the region."""
        return region.contains(other.voxel_keys())


@dataclass(frozen=True)
class Model:
    name: str
    description: str
    build: Callable[[Mask, Grid], Surface]


FACE = Model(
    "face",
    "centres of the voxels that have a background face neighbour",
    lambda mask, grid: Surface(mask.boundary(grid.ndim), grid),
)
