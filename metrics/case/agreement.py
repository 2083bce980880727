"""Scoring a case's humans against each other, and its methods against each human."""

from collections.abc import Iterator
from itertools import permutations
from typing import NamedTuple

import numpy as np
import pandas

from ..masks.structure import Structure
from ..scores.comparison import Comparison, Status
from .load import AlignedPrediction, Case
from .panel import Drawn, Panel
from .scoring import Scorer

OTHERS = "consensus of the others"
STEPS_PER_UNIT = 100  # The raters' distances are counted in hundredths of a mm, rounded up.


class Agreed(NamedTuple):
    """``other`` is scored with ``rater`` as the reference. Between humans, each direction has a row."""

    rater: str
    other: str
    structure: Structure
    comparison: Comparison
    values: list[float]


def _scored(panel: Panel, names: tuple[str, str], reference: Drawn, other: Drawn) -> Iterator[Agreed]:
    scorer = Scorer(panel.protocol)
    for structure in panel.paired(reference, other):
        comparison = scorer.compare(structure, panel.grid, panel.ignored)
        yield Agreed(*names, structure, comparison, scorer.values(comparison, scorer.tolerance(structure)))


def among_humans(case: Case) -> Iterator[Agreed]:
    if panel := case.panel:
        for rater, other in permutations(panel.humans, 2):
            yield from _scored(panel, (rater, other), panel.humans[rater], panel.humans[other])
        for name in panel.humans if panel.protocol.consensus and len(panel.humans) > 1 else ():
            yield from _scored(panel, (OTHERS, name), panel.agreed_on(name), panel.humans[name])


def with_humans(case: Case, method: str, aligned: AlignedPrediction | None) -> Iterator[Agreed]:
    """A method that has no usable file has drawn nothing."""
    if panel := case.panel:
        for name in panel.others(aligned.human if aligned else None):
            yield from _scored(panel, (name, method), panel.humans[name], aligned.drawn if aligned else {})


def distance_counts(comparisons: list[Comparison]) -> list[list[float]]:
    """All their surface distances together: the steps that occur, and each one's share of the points or area."""
    pooled = [one.surfaces.pooled() for one in comparisons if one.status is Status.OK]
    if not pooled:
        return [[], []]
    distances, weights = (np.concatenate(side) for side in zip(*pooled, strict=True))
    places, steps = pandas.factorize(np.ceil(distances * STEPS_PER_UNIT * (1 - 1e-6)), sort=True)
    return [steps.tolist(), np.bincount(places, weights).tolist()]
