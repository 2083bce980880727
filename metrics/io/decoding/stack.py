"""The items of a batch as one volume, in which each has its own planes. A tensor stays on its device."""

from dataclasses import dataclass

import numpy as np

from ...kernels.lazy import lazy
from ...masks.mask import Mask, ValueRuns
from .. import tensors
from ..tensors import Array
from .voxels import Voxels

_SAMPLE = 10_000  # Values.


@dataclass(frozen=True, eq=False)
class Stack(Voxels):
    """The voxels of a batch, which is ``given`` with its items first, and then two or three axes of space."""

    given: Array

    @property
    def shape(self) -> tuple[int, ...]:
        count, *space = self.given.shape
        if len(space) == 2:
            return count, *space
        depth, *plane = space
        return count * depth, *plane

    @property
    def is_floating(self) -> bool:
        return tensors.is_floating(self.given)

    @lazy
    def runs(self) -> ValueRuns:
        return tensors.runs_of(self.given, self.shape)

    @property
    def array(self) -> np.ndarray:
        return tensors.copied_to_host(self.given).reshape(self.shape)

    def sample(self) -> np.ndarray:
        flat = self.given.reshape(-1)
        step = len(flat) // _SAMPLE | 1  # An odd step does not keep to the same columns.
        return tensors.copied_to_host(flat[::step])

    def extremes(self) -> tuple[float, float]:
        return float(self.given.min()), float(self.given.max())

    def cut(self, level: float) -> Mask:
        return Stack(self.given >= level).masks.get(1, Mask.empty((0, 1, 2)))
