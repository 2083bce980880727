"""Two masks to paint."""

import base64
import zlib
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

    def to_text(self) -> str:
        """Short enough for an address."""
        bits = np.packbits([self.reference, self.prediction]).tobytes()
        return base64.urlsafe_b64encode(zlib.compress(bits, 9)).decode()

    @classmethod
    def from_text(cls, text: str) -> "Sandbox":
        """Any other text than that of `to_text` gives the masks that it starts with."""
        try:
            bits = zlib.decompressobj().decompress(base64.urlsafe_b64decode(text), _SIZE**2)
            return cls(*np.unpackbits(np.frombuffer(bits, np.uint8)).view(bool).reshape(2, _SIZE, _SIZE))
        except (ValueError, zlib.error):
            return cls()

    def cleared(self) -> "Sandbox":
        return Sandbox(self.reference & False, self.prediction & False)

    @lazy
    def example(self) -> Example:
        result = evaluate(self.reference, self.prediction, spacing=1, names={1: "shape"})
        readings = [read(result.select(), key) for key in ("dice", "hd", "hd95", "assd", "nsd")]
        return Example(result, readings, result.summary(), chart="histogram", shows_pixels=True)
