"""Conventions: how each tool defines its surface and its percentile. Each is a row of data."""

from dataclasses import dataclass
from enum import Enum

from ..errors import InputError
from .models import FACE, Model
from .percentiles import Rank


class Pooling(Enum):
    """How the two directions make one percentile."""

    LARGER = "the larger of the two directed percentiles"
    POOLED = "the percentile of both directions pooled"


@dataclass(frozen=True)
class Convention:
    name: str
    surface: Model
    pooling: Pooling
    rank: Rank
    used_by: str

    @property
    def definition(self) -> str:
        return f"Surface: {self.surface.description}. HD95: {self.pooling.value}, {self.rank.value}."


CONVENTIONS = {
    convention.name: convention
    for convention in (
        Convention("monai", FACE, Pooling.LARGER, Rank.LINEAR, "MONAI and Metrics Reloaded"),
        Convention("medpy", FACE, Pooling.POOLED, Rank.LINEAR, "MedPy"),
    )
}


def find_convention(name: str) -> Convention:
    if name not in CONVENTIONS:
        raise InputError(f"There is no convention {name}.", fix=f"Choose from {', '.join(CONVENTIONS)}.")
    return CONVENTIONS[name]
