"""One sentence that says why a structure scores as it does."""

import heapq
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

from ..errors import counted
from ..masks.mask import Mask
from ..masks.structure import Structure
from ..scores.catalog import Metric, find_metric, length_text, percentile_key
from ..scores.comparison import Comparison, Status
from ..scores.lesions import Lesions
from .failure import Failure, called, corrected
from .regions import Kind

_TRIED = 3  # Regions that are tried as the cause together. The largest two are also tried alone.
_EXPLAINS = 2 / 3  # A cause is one without which the score falls to this share.


@dataclass(frozen=True)
class Summary:
    """``causes`` are the regions that the text blames for the score of ``metric``. The one it names comes first."""

    text: str
    metric: Metric | None = None
    causes: Sequence[Failure] = ()


def summarise(
    structure: Structure, comparison: Comparison, failures: Sequence[Failure], tolerance: float, percentile: float
) -> Summary:
    name, unit = called(structure), comparison.grid.unit
    if comparison.status is not Status.OK:
        other = next((failure.other for failure in failures[:1] if failure.other), None)
        instead = f", and has {called(other)} in its place" if other else ""
        texts = {
            Status.MISSED: f"The prediction misses {name} entirely{instead}.",
            Status.SPURIOUS: f"The reference does not have {name}{instead}.",
        }
        return Summary(texts.get(comparison.status, f"Neither the reference nor the prediction has {name}."))
    if comparison.objects:
        return Summary(_of_objects(comparison.lesions))
    robust, largest = find_metric(percentile_key(percentile)), find_metric("hd")
    value, maximum = robust.score(comparison, tolerance), largest.score(comparison, tolerance)
    opening = f"{robust.short} is {length_text(value)} {unit}"
    regions = [failure for failure in failures if failure.region.kind is not Kind.SINGLE_VOXEL]
    largest_ones = heapq.nlargest(_TRIED - 1, regions, key=lambda failure: failure.voxels)
    if not failures:
        return Summary(f"{opening}, and no error is beyond the tolerance of {tolerance:g} {unit}.")
    if not regions:
        return Summary(f"{opening}, and no error beyond the tolerance is more than a single voxel.")
    suspects = list(dict.fromkeys(regions[:1] + largest_ones + regions[1:_TRIED]))
    if value > tolerance and (found := _blame(opening, robust, value, suspects)):
        return found
    if found := _blame(f"{opening}, but HD is {length_text(maximum)} {unit}", largest, maximum, regions[:_TRIED]):
        return found
    error = regions[0].largest_error
    worst = f"the largest{'' if error == maximum else ' region'}, {length_text(error)} {unit}, is {_one(regions[0])}"
    return Summary(f"{opening}, and no single region decides it; {worst}.")


def _of_objects(lesions: Lesions) -> str:
    kinds = Counter(lesion.kind for lesion in [*lesions.found, *lesions.missed])
    fates = [f"{kinds[kind]:,} {kind}" for kind in ("found", "missed", "split", "merged") if kinds[kind]]
    invented = sum(lesion.kind == "false" for lesion in lesions.false)
    rest = f"The prediction has {counted(invented, 'false one')}." if invented else "None is false."
    return f"Of the reference's {counted(kinds.total(), 'object')}: {', '.join(fates)}. {rest}"


def _one(failure: Failure) -> str:
    if failure.kind in (Kind.OVER, Kind.UNDER):
        return f"{failure.what} {failure.where}"
    return f"one {failure.what}, {failure.where}" if failure.other else f"one {failure.what} {failure.where}"


def _blame(opening: str, metric: Metric, value: float, regions: Sequence[Failure]) -> Summary | None:
    comparison = regions[0].comparison
    unit = comparison.grid.unit
    without, number = min((failure.if_corrected(metric.key), number) for number, failure in enumerate(regions))
    if without <= _EXPLAINS * value:
        text = f"{opening} because of {_one(regions[number])}; without it, {length_text(without)} {unit}."
        return Summary(text, metric, [regions[number]])
    for causes in (some for count in range(2, _TRIED + 1) for some in combinations(regions[:_TRIED], count)):
        wrong = Mask.union((failure.mask for failure in causes), comparison.reference.order)
        if (without := metric.score(corrected(comparison, wrong), 0)) <= _EXPLAINS * value:
            blamed = sorted(causes, key=lambda one: -one.voxels)
            text = f"{len(blamed)} regions together, among them {_one(blamed[0])}"
            return Summary(f"{opening} because of {text}; without them, {length_text(without)} {unit}.", metric, blamed)
    return None
