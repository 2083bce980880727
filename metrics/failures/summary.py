"""One sentence that says why a structure scores as it does."""

import heapq
from collections.abc import Sequence

from ..mask import Mask
from ..matching import Structure
from ..scores.catalog import Metric, find_metric, percentile_key
from ..scores.comparison import Comparison, Status
from .failure import Failure, called, corrected
from .regions import Kind

_TRIED = 3  # Regions that are tried as the cause, alone and together.
_EXPLAINS = 2 / 3  # A cause is one without which the score falls to this share.


def summarise(
    structure: Structure, comparison: Comparison, failures: Sequence[Failure], tolerance: float, percentile: float
) -> str:
    name, unit = called(structure), comparison.grid.unit
    if comparison.status is not Status.OK:
        other = next((failure.other for failure in failures[:1] if failure.other), None)
        instead = f", and has {called(other)} in its place" if other else ""
        return {
            Status.MISSED: f"The prediction misses {name} entirely{instead}.",
            Status.SPURIOUS: f"The reference does not have {name}{instead}.",
        }.get(comparison.status, f"Neither the reference nor the prediction has {name}.")
    robust, largest = find_metric(percentile_key(percentile)), find_metric("hd")
    value, maximum = robust.score(comparison, tolerance), largest.score(comparison, tolerance)
    opening = f"{robust.short} is {value:.1f} {unit}"
    regions = [failure for failure in failures if failure.region.kind is not Kind.SINGLE_VOXEL]
    largest_ones = heapq.nlargest(_TRIED - 1, regions, key=lambda failure: failure.voxels)
    if not failures:
        return f"{opening}, and no error is beyond the tolerance of {tolerance:g} {unit}."
    if not regions:
        return f"{opening}, and no error is more than a single voxel."
    if value > tolerance and (
        cause := _cause(robust, value, list(dict.fromkeys(regions[:1] + largest_ones + regions[1:_TRIED])))
    ):
        return f"{opening} because of {cause}."
    if cause := _cause(largest, maximum, regions[:_TRIED]):
        return f"{opening}, but HD is {maximum:.1f} {unit} because of {cause}."
    worst = f"the largest, {maximum:.1f} {unit}, is {_one(regions[0])}"
    return f"{opening}, and no single region decides it; {worst}."


def _one(failure: Failure) -> str:
    if failure.kind in (Kind.OVER, Kind.UNDER):
        return f"{failure.what} {failure.where}"
    return f"one {failure.what}, {failure.where}" if failure.other else f"one {failure.what} {failure.where}"


def _cause(metric: Metric, value: float, regions: Sequence[Failure]) -> str:
    comparison = regions[0].comparison
    unit = comparison.grid.unit
    for failure in regions[:_TRIED]:
        if (without := failure.if_corrected(metric.key)) <= _EXPLAINS * value:
            return f"{_one(failure)}; without it, {without:.1f} {unit}"
    for count in range(2, min(len(regions), _TRIED) + 1):
        wrong = Mask.union((failure.mask for failure in regions[:count]), comparison.reference.order)
        if (without := metric.score(corrected(comparison, wrong), 0)) <= _EXPLAINS * value:
            return (
                f"{count} regions together, among them {_one(max(regions[:count], key=lambda one: one.voxels))};"
                f" without them, {without:.1f} {unit}"
            )
    return ""
