"""The report's sections on registered pairs."""

import base64
from collections.abc import Iterator
from typing import Any

from ..errors import InputError
from ..kernels.pool import parallel_map
from ..plots import registration as figures
from ..plots.pair_pictures import pair_picture
from ..study.cohort import Cohort
from . import registration
from .html_parts import Part, picture, plot

_MOST_TILES = 60
_MOST_SPACES = 4  # Methods.


def sheet(cohort: Cohort) -> Iterator[Part]:
    metric = registration.order_metric(cohort)
    pairs, reviews = cohort.worst_pairs(metric), cohort.reviews()

    def tile(row: Any) -> tuple[str, str, str]:
        about = [
            row.method,
            registration.caption(cohort, row, metric),
            row.why,
            *reviews.get((row.case, row.method), ()),
        ]
        try:
            drawn = pair_picture(cohort.open_pair(row.case, row.method), row.method) if row.status == "ok" else b""
        except InputError as error:
            drawn, about = b"", [*about, error.problem]
        return row.case, " · ".join(filter(None, about)), base64.b64encode(drawn).decode()

    yield "plain", registration.outliers(cohort)
    tiles = parallel_map(tile, pairs[:_MOST_TILES].itertuples())
    if any(drawn for *_, drawn in tiles):
        yield "sheet", tiles
        some = f" These are the first {_MOST_TILES} of {len(pairs):,}." if len(pairs) > _MOST_TILES else ""
        yield "quiet", f"Worst first: the warped image's edges on the fixed one, or else both sides' labels.{some}"


def landmarks(cohort: Cohort) -> Iterator[Part]:
    if len(cohort.landmarks):
        yield plot(figures.tre_curve(cohort))


def common_space(cohort: Cohort) -> Iterator[Part]:
    methods = [method for method in cohort.ranked_methods if method in cohort.study.judged_methods]
    for method in methods[:_MOST_SPACES] if cohort.shares_fixed_space else ():
        yield "title", method
        try:
            yield picture(
                figures.common_space(cohort, method), "The mean warped image, and the labels' disagreement", 140
            )
        except InputError as error:
            yield "quiet", error.problem
