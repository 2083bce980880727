"""Guess first: which of two predictions does a metric prefer?"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..kernels.lazy import lazy
from ..scores.catalog import Better, find_metric
from .anatomy import Section, kidney
from .course import Example, read
from .scoring import evaluate
from .shapes import bump

Drawing = Callable[[Section], np.ndarray]


def _grown(by: float) -> Drawing:
    return lambda organ: organ.mask(grown=by)


def _with_island(radius: float) -> Drawing:
    return lambda organ: organ.mask() | (organ.polar(-28, 36)[0] < radius)


def _with_hole(radius: float) -> Drawing:
    return lambda organ: organ.mask() & (organ.polar()[0] >= radius)


def _with_bulge(organ: Section) -> np.ndarray:
    return organ.mask(grown=9 * bump(organ.polar()[1], 0.25))


@dataclass(frozen=True, eq=False)
class Guess:
    """``lesson`` is the key of the one that says more."""

    metric: str
    drawings: tuple[Drawing, Drawing]
    why: str
    lesson: str

    @property
    def question(self) -> str:
        return f"Which prediction gets the better {find_metric(self.metric).title('mm', 2)}?"

    @lazy
    def example(self) -> Example:
        organ = kidney()
        predictions = {name: draw(organ) for name, draw in zip("AB", self.drawings, strict=True)}
        result = evaluate(organ.mask(), predictions, image=organ.scan, spacing=1, tolerance=2)
        readings = [read(one, self.metric) for one in result.scored]
        named = [one._replace(name=f"{one.name} of {name}") for name, one in zip("AB", readings, strict=True)]
        return Example(result, named, self.why)

    @property
    def preferred(self) -> str:
        first, second = (reading.value for reading in self.example.readings)
        return "A" if (first > second) == (find_metric(self.metric).better is Better.HIGHER) else "B"


GUESSES = (
    Guess(
        "dice",
        (_grown(1.5), _with_island(4)),
        "A thin rim all around has more wrong pixels than the island, and Dice only counts them.",
        "same-dice",
    ),
    Guess("hd", (_grown(1.5), _with_island(4)), "HD is the one worst distance, and the island is far away.", "outlier"),
    Guess(
        "hd95",
        (_with_island(1.2), _grown(1.5)),
        "The speck is under 5% of the surface, so HD95 does not see it at all.",
        "outlier",
    ),
    Guess(
        "dice",
        (_grown(-4), _grown(4)),
        "Both are 4 mm off, but the smaller one loses true positives, which Dice counts twice.",
        "size",
    ),
    Guess(
        "nsd",
        (_with_bulge, _grown(1)),
        "An error within the tolerance costs nothing, even if it is everywhere.",
        "tolerance",
    ),
    Guess(
        "hd",
        (_with_hole(10), _with_hole(2)),
        "A hole's rim is surface, and the small hole's lies farther from the reference's.",
        "holes",
    ),
)
