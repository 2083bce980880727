"""Two masks to paint."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ..kernels.lazy import lazy
from .course import Example, read
from .scoring import evaluate
from .shapes import disc, stroke

_SIZE = 96


@dataclass(frozen=True, eq=False)
class Sandbox:
    reference: np.ndarray = field(default_factory=lambda: disc(24, size=_SIZE))
    prediction: np.ndarray = field(default_factory=lambda: disc(23, 3, 1, size=_SIZE))

    def painted(self, side: str, path: Sequence[Sequence[float]], radius: float, *, erase: bool) -> "Sandbox":
        mask, covered = getattr(self, side), stroke([point[:2] for point in path], radius, (_SIZE, _SIZE))
        return replace(self, **{side: mask & ~covered if erase else mask | covered})

    def cleared(self) -> "Sandbox":
        return Sandbox(self.reference & False, self.prediction & False)

    @lazy
    def example(self) -> Example:
        result = evaluate(self.reference, self.prediction, spacing=1, names={1: "shape"})
        readings = [read(result.select(), key) for key in ("dice", "hd", "hd95", "assd", "nsd")]
        return Example(result, readings, result.summary(), chart="histogram", shows_pixels=True)
