"""What one method delivered for one pair."""

from dataclasses import dataclass

import numpy as np

from ..geometry.grid import Grid
from ..geometry.resampling import Deformation
from ..geometry.transforms import Affine, Chain, Transform
from ..geometry.volume import Volume
from ..kernels.lazy import lazy
from ..masks.segmentation import Segmentation
from .readings import Reader, Step, Stored


@dataclass(frozen=True, eq=False)
class Method:
    """Any of a transform, its inverse, warped labels and a warped image.

    The ``reader`` made the transform's ``steps`` of what its files had ``stored``.
    """

    steps: tuple[Step, ...] = ()
    labels: Segmentation | None = None
    image: Volume | None = None
    inverse: Transform | None = None
    reader: Reader | None = None
    stored: tuple[Stored, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def transform(self) -> Transform | None:
        if not self.steps:
            return None
        return Chain([step.transform for step in self.steps])

    @property
    def is_linear(self) -> bool:
        return all(isinstance(step.transform, Affine) for step in self.steps)

    @lazy
    def _latest(self) -> list[tuple[Grid, Deformation]]:
        return []

    def on(self, grid: Grid) -> Deformation:
        """The transform, sampled on a grid.

        The latest is kept, since a B-spline is costly, and the labels, image and Jacobian mostly share one grid.
        """
        assert self.transform
        for known_grid, deformation in self._latest:
            if are_same_grid(known_grid, grid):
                return deformation
        deformation = self.transform.on(grid)
        self._latest[:] = [(grid, deformation)]
        return deformation


def are_same_grid(first: Grid, second: Grid) -> bool:
    return first.shape == second.shape and np.array_equal(first.affine, second.affine)
