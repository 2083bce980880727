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


def consensus_without(human: str) -> str:
    """For a method's rows. A human's own say `OTHERS`, which is the same consensus."""
    return f"consensus without {human}"


def _scored(panel: Panel, rater: str, other: str, reference: Drawn, prediction: Drawn) -> Iterator[Agreed]:
    scorer = Scorer(panel.protocol)
    for structure in panel.paired(reference, prediction):
        comparison = scorer.compare(structure, panel.grid, panel.ignored)
        yield Agreed(rater, other, structure, comparison, scorer.values(comparison, scorer.tolerance(structure)))


def among_humans(case: Case) -> Iterator[Agreed]:
    """Each human against each other one and, where a consensus was asked for, against that of the others."""
    panel = case.panel
    if not panel:
        return
    for rater, other in permutations(panel.humans, 2):
        yield from _scored(panel, rater, other, panel.humans[rater], panel.humans[other])
    if panel.protocol.consensus and len(panel.humans) > 1:
        for name, drawn in panel.humans.items():
            yield from _scored(panel, OTHERS, name, panel.agreed_on(name), drawn)


def with_humans(case: Case, method: str, aligned: AlignedPrediction | None) -> Iterator[Agreed]:
    """A method against each human but itself, and against each consensus by which one of them is judged.

    One that has no usable file has drawn nothing.
    """
    panel = case.panel
    if not panel:
        return
    itself = None
    drawn: Drawn = {}
    if aligned:
        itself = aligned.human
        drawn = aligned.drawn
    for name in panel.others(itself):
        yield from _scored(panel, name, method, panel.humans[name], drawn)
    if panel.protocol.consensus and len(panel.humans) > 1 and not itself:
        for name in panel.humans:
            yield from _scored(panel, consensus_without(name), method, panel.agreed_on(name), drawn)


def distance_counts(comparison: Comparison) -> list[list[float]]:
    """A histogram of its surface distances: the steps that occur, and the points or area at each."""
    if comparison.status is not Status.OK:
        return [[], []]
    distances, weights = comparison.surfaces.pooled()
    places, steps = pandas.factorize(np.ceil(distances * STEPS_PER_UNIT * (1 - 1e-6)), sort=True)
    return [steps.tolist(), np.bincount(places, weights).tolist()]
