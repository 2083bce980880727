"""Whether a method agrees with the humans as well as they do with each other.

Each human in turn is the method's rival. In every case, both are scored against each of the other humans or, with a
consensus, against that of the other humans.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...case.agreement import OTHERS, consensus_without
from ...scores.comparison import Status
from ..answers import answered_once
from ..statistics.differences import Contrast, Difference, judged
from ..statistics.paired import run_variance
from ..values import ALL, Tables, mean_of
from .inter_rater import InterRater, SetAside

HUMANS = "the humans"


@dataclass(frozen=True)
class AgainstHumans:
    """The ``difference`` is the method's ``mean`` less the ``humans_mean``, without those who are ``set_aside``."""

    difference: Difference
    mean: float
    humans_mean: float
    is_by_consensus: bool
    set_aside: tuple[SetAside, ...]


class _Turn(NamedTuple):
    """For one rival: the columns of a run's scores and of the rival's, against the same references."""

    own: list[int]
    rivals: list[int]


@answered_once
def against_humans(agreement: InterRater) -> tuple[AgainstHumans, ...]:
    """The methods over all structures are one family, and in single structures another."""
    overall, *single = agreement.values.summarised
    return (*_of_family(agreement, [overall]), *_of_family(agreement, single))


def _of_family(agreement: InterRater, structures: Sequence[str]) -> list[AgainstHumans]:
    found = []
    for structure in structures:
        for method, runs in agreement.runs.items():
            own, humans = np.stack([_sides(agreement, structure, run) for run in runs], axis=1)
            if np.isnan(own).all():
                continue
            by_run = mean_of(own - humans, axis=2)
            of_runs = (run_variance(by_run),) if len(runs) > 1 else ()
            contrast = Contrast(structure, method, HUMANS, mean_of(by_run), of_runs, mean_of(own - humans))
            found.append((contrast, _overall(own), _overall(humans)))
    if not found:
        return []
    values = agreement.values_of(structures[0])
    differences = judged(values, [contrast for contrast, _, _ in found])
    return [
        AgainstHumans(
            difference,
            mean,
            humans_mean,
            is_by_consensus=_is_by_consensus(agreement, difference.structure, agreement.runs[difference.method][0]),
            set_aside=tuple(agreement.set_aside(difference.structure)),
        )
        for difference, (_, mean, humans_mean) in zip(differences, found, strict=True)
    ]


def _overall(scores: np.ndarray) -> float:
    """From runs by units by rivals."""
    return float(np.nanmean(mean_of(mean_of(scores, axis=2))))


def _is_by_consensus(agreement: InterRater, structure: str, run: str) -> bool:
    is_scored = agreement.columns_of([(consensus_without(human), run) for human in agreement.humans])
    return bool(is_scored) and agreement.has_fair_consensus(structure)


def _turns(agreement: InterRater, structure: str, run: str) -> list[_Turn]:
    humans = agreement.counted(structure)
    is_by_consensus = _is_by_consensus(agreement, structure, run)
    turns = []
    for rival in humans:
        if is_by_consensus:
            matches = [((consensus_without(rival), run), (OTHERS, rival))]
        else:
            matches = [((reference, run), (reference, rival)) for reference in humans if reference != rival]
        scored = [columns for match in matches if len(columns := agreement.columns_of(match)) == 2]
        turns.append(_Turn([own for own, _ in scored], [theirs for _, theirs in scored]))
    return turns


def _sides(agreement: InterRater, structure: str, run: str) -> np.ndarray:
    """The run's means and the rivals', each as units by rivals, over the same references, structures and cases."""
    values = agreement.values_of(structure)
    scores, is_absent = _by_case(agreement, structure == ALL)
    turns = _turns(agreement, structure, run)
    each = [
        _in_structure(scores[name], is_absent[name] > 0, turns, values.perfect)
        for name in (values.averaged if structure == ALL else [structure])
    ]
    return np.array([values.of_units(side) for side in mean_of(np.array(each))])


@answered_once
def _by_case(agreement: InterRater, is_overall: bool) -> tuple[Tables, Tables]:
    """Each pair's scores, and where neither side has the structure."""
    values = agreement.complete if is_overall else agreement.values
    scores = values.of_cases(values.as_compared(values.rows["value"]))
    return scores, values.of_cases(values.rows["status"] == Status.ABSENT.value)


def _in_structure(scores: np.ndarray, is_absent: np.ndarray, turns: Sequence[_Turn], perfect: float) -> np.ndarray:
    """The two sides by cases by rivals. Where any has the structure, two who both leave it out agree perfectly."""
    used = [column for turn in turns for column in (*turn.own, *turn.rivals)]
    is_contested = (~np.isnan(scores[:, used])).any(axis=1, keepdims=True)
    scores = np.where(is_absent & is_contested & np.isnan(scores), perfect, scores)
    sides = []
    for turn in turns:
        both = np.array([scores[:, turn.own], scores[:, turn.rivals]])
        both[:, np.isnan(both).any(axis=0)] = np.nan
        sides.append(mean_of(both, axis=2))
    return np.stack(sides, axis=2)
