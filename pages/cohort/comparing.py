"""Who is better?"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from segsight.cohort.values import ALL
from segsight.errors import counted
from segsight.library.comparing import verdict_words
from segsight.plots import cohorts as figures
from segsight.plots.case_grid import HEATMAP_CASES, heatmap
from segsight.plots.registration import tre_curve
from segsight.report import summaries
from segsight.wording import comparisons

from ..state import address
from ..viewer import components
from ..widgets import show
from ..widgets.choices import linked
from . import leaderboard
from .scope import Scope
from .worst_cases import worst_first

_LISTED = 200
_BOARD = "Leaderboard"
_MOST_ROWS = 300  # Of a table. With more, it has only the chosen structure's.


def answer(scope: Scope) -> None:
    scope.rate()
    panels = _panels(scope)
    tab = address.view().get("tab")
    if tab not in panels:
        tab = next(iter(panels))
    verdict = verdict_words(scope.cohort, scope.values, scope.structure)
    if tab == _BOARD:
        show.lead(*comparisons.leaderboard(leaderboard.chosen_board(scope)))
    elif verdict.claims:
        show.lead(*verdict.claims, *verdict.cautions)
    else:
        metric = scope.values.metric
        show.lead(*filter(None, [_level(scope), f"{metric.name}: {metric.meaning}"]))
    show.tabs(panels)


def _panels(scope: Scope) -> dict[str, Callable[[], None]]:
    """By their tabs. With more than two methods, the leaderboard comes first."""
    cohort = scope.cohort
    panels: dict[str, Callable[[], None]] = {}

    def add(name: str, chart: Callable[[Scope], None]) -> None:
        panels[name] = partial(_beside_the_cases, chart, scope)

    has_board = cohort.is_contest and cohort.ranked_metrics
    if has_board and len(cohort.methods_of(cohort.study.judged_methods)) > 2:
        panels[_BOARD] = partial(leaderboard.panel, scope)
    add("Distributions", _distributions)
    add("Heatmap", _heatmap)
    if {"dice", "hd95"} <= {metric.key for metric in cohort.metrics}:
        add("Dice against HD95", _boundary)
    if len(cohort.methods) > 1:
        add("Method against method", _versus)
    if has_board:
        panels.setdefault(_BOARD, partial(leaderboard.panel, scope))
    add("Statistics", _statistics)
    if cohort.study.task.has_pair_metrics and len(cohort.landmarks):
        add("Landmarks", _landmarks)
    if cohort.study.task.has_pair_metrics and cohort.pairs["folding"].notna().any():
        add("Accuracy against folding", _folding)
    return panels


def _level(scope: Scope) -> str:
    """How good the only method is."""
    rows = scope.summary(None, scope.structure)
    if len(rows) != 1 or not rows["n"][0]:
        return ""
    (row,) = rows.itertuples()
    values = scope.values
    about = counted(row.n, values.sampling_unit)
    if not math.isnan(row.ci_low):
        about = f"95% interval {values.metric.format(row.ci_low)} to {values.metric.format(row.ci_high)}; {about}"
    return f"{row.method} has a {values.mean_name} of {values.words(row.mean)} ({about})."


def _beside_the_cases(chart: Callable[[Scope], None], scope: Scope) -> None:
    with st.container(horizontal=True, wrap=False, key="stage"):
        with st.container(key="picture"):
            chart(scope)
        with st.container(key="panels"):
            worst_first(scope)


def _distributions(scope: Scope) -> None:
    scope.chart(figures.distributions(scope.cohort, scope.key, scope.structure, **scope.settings), "distributions")


def _heatmap(scope: Scope) -> None:
    starts = list(range(0, len(scope.cohort.cases), HEATMAP_CASES))
    first = 0
    if len(starts) > 1:
        settings: dict[str, Any] = {"label_visibility": "collapsed", "width": 220}
        first = linked.one_of(
            "from", "Cases", starts, format_func=lambda n: f"From case {n + 1:,}, worst first", **settings
        )
    scope.chart(heatmap(scope.cohort, scope.key, first=first, **scope.settings), "heatmap")


def _boundary(scope: Scope) -> None:
    structure = scope.structure if scope.structure in scope.cohort.structures else ALL
    scope.chart(figures.overlap_against_boundary(scope.cohort, structure, **scope.settings), "boundary")


def _versus(scope: Scope) -> None:
    methods = scope.cohort.ranked_methods
    first, second = methods[:2] if len(methods) > 2 else scope.cohort.methods
    if len(methods) > 2:
        with st.container(horizontal=True):
            first = linked.one_of("across", "Across", methods, first, width=200)
            second = linked.one_of("up", "Up", [method for method in methods if method != first], width=200)
    figure = figures.method_against_method(scope.cohort, (first, second), scope.key, scope.structure, **scope.settings)
    scope.chart(figure, "versus")


def _folding(scope: Scope) -> None:
    scope.chart(figures.accuracy_against_folding(scope.cohort, by=scope.by), "folding")


def _landmarks(scope: Scope) -> None:
    def clicked(point: dict[str, Any]) -> None:
        scope.inspect(*point["carried"][:2], tab="Landmarks", overlay="Landmarks")

    components.chart(tre_curve(scope.cohort), "tre", on_click=clicked)


def _statistics(scope: Scope) -> None:
    cohort = scope.cohort
    key = scope.key
    misses = scope.misses
    with st.container(key="fill-statistics"), st.container(key="scrolling"):
        is_long = len(cohort.structures) * len(cohort.methods) > _MOST_ROWS
        summary = scope.summary(scope.by, scope.structure if is_long else None)
        show.cells(summaries.statistics_cells(cohort, summary))
        show.words(summaries.miss_rule(cohort, misses), "quiet")
        if cohort.is_contest:
            cells = summaries.comparison_cells(cohort, scope.values)
            show.cells(cells[cells["Structure"] == scope.structure] if is_long else cells)
        if cohort.is_contest and len(cohort.methods) > 2:
            show.cells(summaries.ranking_cells(cohort.ranking(key, scope.structure, misses=misses.rule), key))
