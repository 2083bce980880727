"""The report's sections on a single case."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ..case.result import Result
from ..failures.regions import Kind
from ..plots.histogram import distance_histogram
from ..scores.comparison import Status
from . import display, summaries
from .html_parts import Part, plot, viewer

_MOST_PICTURES = 8
_MOST_REGIONS = 5


def sections(result: Result) -> list[tuple[str, Any]]:
    """The structures with the worst HD95 have a section each."""
    several = len(result.case.predictions) > 1
    drawn = [one for one in result.scored if one.comparison.status is not Status.ABSENT]
    worst = sorted(drawn, key=lambda one: -np.nan_to_num(one.score("hd95")))[:_MOST_PICTURES]
    overviews = [
        ("plain", f"{method}: " * several + result.overview(method))
        for method in result.case.predictions
        if len(result.by_method(method)) > 1
    ]
    problems = [("plain", f"{method} could not be scored. {error.problem}") for method, error in result.errors.items()]
    more = f" The {len(worst)} with the worst HD95 follow." if len(worst) < len(drawn) else ""
    scores = [("table", cells) for cells in summaries.in_parts(display.score_cells(result))]
    found: list[tuple[str, Any]] = [
        ("Scores", [*problems, *overviews, *scores, ("quiet", display.definition(result) + more)])
    ]
    if result.case.panel:
        found.append(("Agreement with each rater", [("table", display.agreement_cells(result))]))
    for one in worst:
        found.append(
            (one.structure.title + f", by {one.method}" * several, _structure(result, one.structure.label, one.method))
        )
    return found


def _structure(result: Result, label: Any, method: str) -> Iterator[Part]:
    scored = result.select(label, method)
    yield "plain", scored.summary()
    yield from (("quiet", caution.text) for caution in scored.cautions())
    yield viewer(result, label, method)
    if any(one.region.kind is not Kind.SINGLE_VOXEL for one in scored.failures):
        yield "table", display.failure_cells(scored, display.first_failures(scored, _MOST_REGIONS))
    if scored.comparison.surfaces.measurable:
        yield plot(distance_histogram(result, label, method), 300)
