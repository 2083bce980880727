"""A mask's surface as triangles that carry its errors, for drawing and for export."""

from dataclasses import dataclass

import numpy as np

from ..geometry.grid import Grid
from ..masks.mask import Mask, unpack
from . import search
from .cubes import Cells
from .distances import Directed
from .smooth import Smooth


@dataclass(frozen=True, eq=False)
class Mesh:
    """``vertices`` are voxel indices, and ``triangles`` rows of three vertex numbers."""

    vertices: np.ndarray
    triangles: np.ndarray

    def outward(self, matrix: np.ndarray) -> np.ndarray:
        """The triangles, anticlockwise from outside once a matrix has taken the indices to a world."""
        return self.triangles if np.linalg.det(matrix) > 0 else self.triangles[:, ::-1]

    def normals(self, matrix: np.ndarray) -> np.ndarray:
        """At each vertex, the unit vector that points outwards in that world."""
        triangles = self.outward(matrix)
        corners = (self.vertices @ matrix.T)[triangles]
        faces = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        sums = np.column_stack([np.bincount(triangles.ravel(), part.repeat(3)) for part in faces.T])
        return sums / np.maximum(np.linalg.norm(sums, axis=1, keepdims=True), np.finfo(float).tiny)


@dataclass(frozen=True, eq=False)
class ErrorMesh(Mesh):
    """Each vertex shows one measured point: its signed distance, its voxel, and whether it is off by one at most."""

    errors: np.ndarray
    voxels: np.ndarray
    is_slight: np.ndarray


def mesh_of(mask: Mask, grid: Grid, most_cells: float = np.inf) -> Mesh:
    """The smooth surface of a 3D mask. With more cells than allowed it is made of blocks, so no island is lost."""
    if not mask:
        return Mesh(np.empty((0, 3)), np.empty((0, 3), int))
    coarse, block = mask, 1
    while Cells.of(coarse, grid).mask.size > most_cells:
        block += 1
        coarse = mask.blocks(block)
    surface = Smooth.of(coarse, grid)
    return Mesh(surface.vertices @ np.linalg.inv(grid.matrix).T * block + (block - 1) / 2, surface.faces.astype(int))


def error_mesh(mask: Mask, side: Directed, most_cells: float = np.inf) -> ErrorMesh:
    """``side`` has the distances from that mask, which must not be empty.

    A vertex shows the worst of the points that it stands for, so that no peak is lost.
    """
    grid = side.surface.grid
    mesh = mesh_of(mask, grid, most_cells)
    shown = search.nearest_points(mesh.vertices, side.points, grid)[1]
    standing_for = search.nearest_points(side.points, mesh.vertices, grid)[1]
    worse = np.flatnonzero(side.distances > side.distances[shown[standing_for]])
    worst_first = worse[np.argsort(-side.distances[worse])]
    vertices, first = np.unique(standing_for[worst_first], return_index=True)
    shown[vertices] = worst_first[first]
    voxels = unpack(side.surface.voxel_keys()[shown], mask.order)
    return ErrorMesh(mesh.vertices, mesh.triangles, side.signed[shown], voxels, side.beside_target[shown])
