"""Placing scored voxels in the reference's own grid, where other programs will look for them."""

from dataclasses import dataclass, replace

import numpy as np

from ..geometry.grid import LPS_TO_RAS, Frame, Grid
from .load import AlignedPrediction


@dataclass(frozen=True, eq=False)
class ReferenceGrid:
    """The reference's grid, on which a scored voxel's index is its own plus ``offset``."""

    grid: Grid
    offset: np.ndarray

    @classmethod
    def of(cls, aligned: AlignedPrediction) -> "ReferenceGrid":
        """A header counts even under a spacing given by hand, as other programs go by the header."""
        reference = aligned.stored[0]
        scored = aligned.grid
        if reference.grid.frame is not Frame.INDEX:
            unstretched = np.linalg.solve(aligned.stretch, scored.affine)
            return cls(reference.grid, np.rint(reference.grid.to_index(unstretched[:3, 3])).astype(int))
        if reference.is_picture and scored.frame is Frame.INDEX:
            scored = _as_itk_places_a_picture(scored)
        return cls(scored, np.zeros(3, int))

    def to_world(self, scored_indices: np.ndarray) -> np.ndarray:
        return self.grid.to_world(scored_indices + self.offset)

    def holds(self, scored_indices: np.ndarray) -> np.ndarray:
        indices = scored_indices + self.offset
        return ((indices >= 0) & (indices < self.grid.shape)).all(axis=1)


def _as_itk_places_a_picture(grid: Grid) -> Grid:
    """Its columns run to the left, its rows to the back, and a stack's pages upwards."""
    order = [1, 0, 2, 3] if grid.axes == (0, 1) else [2, 1, 0, 3]
    return replace(grid, affine=LPS_TO_RAS @ grid.affine[order])
