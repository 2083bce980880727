"""What a report's `Drawing` parts stand for. Each function gives one or more pieces of a page."""

import base64
from collections.abc import Iterator
from typing import NamedTuple

import pandas
import plotly.io
from matplotlib.figure import Figure

from ..case.result import Result, StructureScores
from ..cohort.statistics.leaderboard import Leaderboard
from ..cohort.values import Values
from ..errors import InputError
from ..kernels.pool import parallel_map
from ..library import registering
from ..library.cohort import Cohort
from ..plots import case_grid, cohorts, diagnosis, ranks, registration, shapes, style
from ..plots.histogram import distance_histogram
from ..plots.pair_pictures import pair_picture
from ..plots.slices import to_bytes
from ..scores.comparison import Status
from ..viewer import bundle, standalone
from ..wording import notes
from .parts import Block, Text, quiet
from .registration import caption, order_metric

_MOST_MATRICES = 4
_MOST_TILES = 60


class Markup(NamedTuple):
    """A chart or a viewer, whose maker has escaped the users' words."""

    html: str


class Picture(NamedTuple):
    description: str
    jpeg: str
    """In base 64. It is empty where there is nothing to show."""


class Tile(NamedTuple):
    name: str
    picture: Picture


class Sheet(NamedTuple):
    tiles: list[Tile]


Drawn = Iterator[Markup | Picture | Sheet | Text | Block]


def _chart(chart: style.Chart, height: int = 380) -> Markup:
    figure = chart | {"layout": chart["layout"] | {"template": style.TEMPLATE, "height": height}}
    config = {"displayModeBar": False}
    return Markup(plotly.io.to_html(figure, config, full_html=False, include_plotlyjs=False, validate=False))


def _picture(figure: Figure, description: str, dpi: int = 110) -> Picture:
    return Picture(description, base64.b64encode(to_bytes(figure, "jpeg", dpi)).decode())


def viewer(result: Result, scored: StructureScores) -> Drawn:
    """The slices around the cause of a structure's score, to scroll through."""
    yield Markup(bundle.element(standalone.of_failure(scored, result.case.image)))


def histogram(result: Result, scored: StructureScores) -> Drawn:
    if scored.comparison.surfaces.measurable:
        yield _chart(distance_histogram(result, scored.structure.label, scored.method), 300)


def distributions(cohort: Cohort, key: str, misses: float | str, by: str | None = None) -> Drawn:
    yield _chart(cohorts.distributions(cohort, key, by=by, misses=misses), max(380, 18 * len(cohort.methods)))


def every_case(cohort: Cohort, key: str, misses: float | str) -> Drawn:
    yield _chart(case_grid.heatmap(cohort, key, misses=misses), 460)
    if {"dice", "hd95"} <= {metric.key for metric in cohort.metrics}:
        yield _chart(cohorts.overlap_against_boundary(cohort, misses=misses))


def leaderboard(board: Leaderboard) -> Drawn:
    height = 200 + 20 * len(board.methods)
    yield _chart(ranks.stability(board), height)
    yield _chart(ranks.duels(board), height + 80)


def agreement(cohort: Cohort, key: str, misses: float | str) -> Drawn:
    chart = ranks.agreement(cohort, key, misses=misses)
    yield _chart(chart, 130 + 16 * len(chart["data"]))


def error_budget(cohort: Cohort, values: Values, by: str | None) -> Drawn:
    methods = cohort.study.originals
    chart = diagnosis.error_budget(cohort, values.metric.key, methods=methods, by=by, misses=values.misses.rule)
    yield _chart(chart, 260 + 70 * min(len(chart["data"]), 30))


def confusion_matrices(cohort: Cohort) -> Drawn:
    confused = set(cohort.confusions()["method"])
    for method in [method for method in cohort.study.originals if method in confused][:_MOST_MATRICES]:
        chart = diagnosis.confusion_matrix(cohort, method)
        yield Block(f"What {method} takes for what", [])
        yield _chart(chart, 200 + 22 * len(chart["data"][0]["z"]))


def error_map(cohort: Cohort, structure: str, method: str) -> Drawn:
    yield _picture(shapes.error_map(cohort, structure, method), "The mean error on the mean shape, from six sides")


def bland_altman(cohort: Cohort, by: str | None) -> Drawn:
    yield _chart(diagnosis.bland_altman(cohort, methods=cohort.study.originals, by=by))


def lesion_recall(cohort: Cohort, by: str | None) -> Drawn:
    yield _chart(diagnosis.lesion_recall(cohort, methods=cohort.study.originals, by=by))


def accuracy_against_folding(cohort: Cohort) -> Drawn:
    yield _chart(cohorts.accuracy_against_folding(cohort))


def tre_curve(cohort: Cohort) -> Drawn:
    yield _chart(registration.tre_curve(cohort))


def common_space(cohort: Cohort, method: str) -> Drawn:
    figure = registration.common_space(cohort, method)
    yield _picture(figure, "The mean warped image, and the labels' disagreement", 140)


def sheet_of_pairs(cohort: Cohort) -> Drawn:
    metric = order_metric(cohort)
    pairs = cohort.worst_pairs(metric)
    reviews = notes.reviews(cohort.reviews(), cohort.outdated_reviews())

    def tile(pair: pandas.Series) -> Tile:
        case = pair["case"]
        method = pair["method"]
        about = [method, caption(cohort, pair, metric), pair["why"], *reviews.get((case, method), ())]
        drawn = b""
        if pair["status"] == Status.OK:
            try:
                drawn = pair_picture(registering.open_pair(cohort, case, method), method)
            except InputError as error:
                about.append(error.problem)
        return Tile(case, Picture(" · ".join(filter(None, about)), base64.b64encode(drawn).decode()))

    tiles = parallel_map(tile, (pair for _, pair in pairs[:_MOST_TILES].iterrows()))
    if any(one.picture.jpeg for one in tiles):
        yield Sheet(tiles)
        some = f" These are the first {_MOST_TILES} of {len(pairs):,}." if len(pairs) > _MOST_TILES else ""
        yield quiet(f"Worst first: the warped image's edges on the fixed one, or else both sides' labels.{some}")
