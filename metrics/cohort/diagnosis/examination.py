"""All that a diagnosis needs to know of one structure in one case, in a form that JSON can hold."""

from collections import defaultdict
from collections.abc import Sequence
from enum import StrEnum
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from ...case.result import StructureScores
from ...failures.failure import Failure, corrected
from ...failures.regions import Kind
from ...masks.mask import Mask, unpack
from ...scores.catalog import Metric
from ...scores.comparison import Status
from .outlines import Outline


class FailureKind(StrEnum):
    """What a diagnosis tells apart: the kinds of region that are more than a voxel, and two ways of having nothing."""

    OVER = Kind.OVER.value
    UNDER = Kind.UNDER.value
    ISLAND = Kind.ISLAND.value
    MISSED = Kind.MISSED.value
    HOLE = Kind.HOLE.value
    CONFUSED = Kind.CONFUSED.value
    OUTRIGHT = "missed outright"
    NO_FILE = "no usable file"


KINDS = tuple(kind.value for kind in FailureKind)  # As tables hold them.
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
    """``corrections`` has, by kind, the status and then the scores with all of that kind put right.

    ``lesions`` has two lists: the sizes of the reference's lesions that were found, and of those that were missed.
    """

    tallies: list[Tally]
    listed: list[Listed]
    corrections: dict[str, list[str | float]]
    lesions: list[list[float]]
    outline: Outline | None

    @classmethod
    def from_json(cls, stored: Sequence[Any]) -> "Examination":
        tallies, listed, corrections, lesions, outline = stored
        return cls(
            [Tally(*tally) for tally in tallies],
            [Listed(*region) for region in listed],
            corrections,
            lesions,
            Outline(*outline) if outline else None,
        )


class _Sort(NamedTuple):
    """What the regions of one `Tally` have in common."""

    kind: str
    too_large: bool
    other: str


_BySort = dict[_Sort, dict[int, Failure]]  # Each failure is under its number among the structure's.


def examine(scored: StructureScores, metrics: Sequence[Metric]) -> Examination:
    comparison = scored.comparison
    voxel_size = scored.aligned.grid.voxel_measure
    by_sort = _by_sort(scored.failures)
    tallies = [
        Tally(*sort, len(failures), voxel_size * sum(failure.voxels for failure in failures.values()))
        for sort, failures in by_sort.items()
    ]
    found = [voxel_size * lesion.reference.size for lesion in comparison.lesions.found]
    missed = [voxel_size * lesion.reference.size for lesion in comparison.lesions.missed]
    outline = Outline.of(comparison, scored.tolerance) if comparison.status is Status.OK else None
    corrections = _corrections(scored, by_sort, metrics)
    return Examination(tallies, _listed(scored, by_sort), corrections, [found, missed], outline)


def _by_sort(failures: Sequence[Failure]) -> _BySort:
    by_sort: _BySort = defaultdict(dict)
    for number, failure in enumerate(failures):
        if failure.region.kind is Kind.SINGLE_VOXEL:
            continue
        is_outright = failure.comparison.status is Status.MISSED and failure.other is None
        kind = FailureKind.OUTRIGHT if is_outright else failure.kind
        other = str(failure.other.label) if failure.other else ""
        by_sort[_Sort(kind.value, failure.too_large, other)][number] = failure
    return by_sort


def _listed(scored: StructureScores, by_sort: _BySort) -> list[Listed]:
    shown = [
        (sort, number, failure)
        for sort, failures in by_sort.items()
        for number, failure in islice(failures.items(), MOST_LISTED)
    ]
    peaks = np.array([failure.region.peak for _, _, failure in shown], np.int64)
    voxels = unpack(peaks, scored.comparison.reference.order).tolist()
    return [
        Listed(number, *sort, failure.size, failure.largest_error, voxel)
        for (sort, number, failure), voxel in zip(shown, voxels, strict=True)
    ]


def _corrections(scored: StructureScores, by_sort: _BySort, metrics: Sequence[Metric]) -> dict[str, list[str | float]]:
    wrong_keys: dict[str, list[np.ndarray]] = defaultdict(list)
    for sort, failures in by_sort.items():
        wrong_keys[sort.kind] += [failure.region.keys for failure in failures.values()]
    corrections: dict[str, list[str | float]] = {}
    for kind, keys in wrong_keys.items():
        wrong = Mask.from_keys(np.sort(np.concatenate(keys)), scored.comparison.reference.order)
        right = corrected(scored.comparison, wrong)
        corrections[kind] = [right.status.value, *(float(metric.score(right, scored.tolerance)) for metric in metrics)]
    return corrections
