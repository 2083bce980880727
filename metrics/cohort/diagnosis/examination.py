"""All that a diagnosis needs to know of one structure in one case, in a form that JSON can hold."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ...case.result import StructureScores
from ...failures.failure import Failure, corrected
from ...failures.regions import Kind
from ...masks.mask import Mask, unpack
from ...scores.catalog import Metric
from ...scores.comparison import Status
from .outlines import Outline

OUTRIGHT, NO_FILE = "missed outright", "no usable file"
KINDS = (*(kind.value for kind in Kind if kind is not Kind.SINGLE_VOXEL), OUTRIGHT, NO_FILE)
MOST_LISTED = 10  # Regions of one kind in one structure. Any more are specks, which are counted and corrected only.


class Tally(NamedTuple):
    """The regions of one kind and side. ``other`` is the label that they were taken for, or really are."""

    kind: str
    too_large: bool
    other: str
    regions: int
    size: float


class Listed(NamedTuple):
    """One region, with its ``number`` among the structure's failures."""

    number: int
    kind: str
    too_large: bool
    other: str
    size: float
    largest_error: float
    voxel: list[int]


class Examination(NamedTuple):
    """``corrections`` has, by kind, the status and the scores with all of that kind put right.

    ``lesions`` are the sizes of the reference's that were found, and of those that were missed.
    """

    tallies: list[Tally]
    listed: list[Listed]
    corrections: dict[str, list[Any]]
    lesions: list[list[float]]
    outline: Outline | None


def _kind(failure: Failure) -> str:
    is_outright = failure.comparison.status is Status.MISSED and failure.other is None
    return OUTRIGHT if is_outright else failure.kind.value


def examine(scored: StructureScores, metrics: Sequence[Metric]) -> Examination:
    comparison, measure = scored.comparison, scored.aligned.grid.voxel_measure
    alike: dict[tuple[str, bool, str], list[tuple[int, Failure]]] = defaultdict(list)
    for number, failure in enumerate(scored.failures):
        if failure.region.kind is not Kind.SINGLE_VOXEL:
            other = str(failure.other.label) if failure.other else ""
            alike[_kind(failure), failure.too_large, other].append((number, failure))

    tallies, shown = [], []
    wrong: dict[str, list[np.ndarray]] = defaultdict(list)
    for key, members in alike.items():
        tallies.append(Tally(*key, len(members), measure * sum(failure.voxels for _, failure in members)))
        shown += [(number, key, failure) for number, failure in members[:MOST_LISTED]]
        wrong[key[0]] += [failure.region.keys for _, failure in members]
    peaks = unpack(np.array([failure.region.peak for *_, failure in shown], np.int64), comparison.reference.order)
    listed = [
        Listed(number, *key, failure.size, failure.largest_error, voxel)
        for (number, key, failure), voxel in zip(shown, peaks.tolist(), strict=True)
    ]

    corrections = {}
    for kind, keys in wrong.items():
        right = corrected(comparison, Mask.from_keys(np.sort(np.concatenate(keys)), comparison.reference.order))
        corrections[kind] = [right.status.value, *(float(one.score(right, scored.tolerance)) for one in metrics)]

    matched = comparison.lesions
    lesions = [[measure * lesion.reference.size for lesion in side] for side in (matched.found, matched.missed)]
    outline = Outline.of(comparison, scored.tolerance) if comparison.status is Status.OK else None
    return Examination(tallies, listed, corrections, lesions, outline)
