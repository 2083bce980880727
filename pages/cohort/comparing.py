"""Who is better?"""

from collections.abc import Callable, Collection
from functools import partial
from typing import Any

import pandas
import streamlit as st

from segsight.cohort.misses import FAILURE_WORDS
from segsight.cohort.points import points
from segsight.cohort.values import ALL
from segsight.plots import cohorts as figures
from segsight.plots.registration import tre_curve
from segsight.report import summaries
from segsight.study.tasks import REGISTRATION
from segsight.viewer.lists import Row

from ..state import address
from ..viewer import components
from ..widgets import scoring, show
from ..widgets.choices import linked
from . import leaderboard
from .scope import Scope

_LISTED = 200
_BOARD = "Leaderboard"
_MOST_ROWS = 300  # Of a table. With more, it has only the chosen structure's.


def answer(scope: Scope) -> None:
    cohort, metric = scope.cohort, scope.values.metric
    scope.rate()
    is_contest = len(cohort.methods) > 1 and not cohort.study.has_only_raters
    charts: dict[str, Callable[[Scope], None]] = {"Distributions": _distributions, "Heatmap": _heatmap}
    if {"dice", "hd95"} <= {metric.key for metric in cohort.metrics}:
        charts["Dice against HD95"] = _boundary
    if len(cohort.methods) > 1:
        charts["Method against method"] = _versus
    if is_contest and cohort.ranked_metrics:
        board = {_BOARD: leaderboard.panel}
        charts = board | charts if len(cohort.study.judged_methods) > 2 else charts | board
    charts["Statistics"] = _statistics
    if cohort.study.task is REGISTRATION:
        charts |= {"Landmarks": _landmarks} if len(cohort.landmarks) else {}
        charts |= {"Accuracy against folding": _folding} if cohort.pairs["folding"].notna().any() else {}
    tab = address.view().get("tab")
    if (tab if tab in charts else next(iter(charts))) == _BOARD:
        show.lead(leaderboard.chosen_board(scope).words)
    else:
        verdict = scoring.verdict(cohort, scope.key, scope.structure, scope.misses)
        show.lead(verdict or f"{_level(scope)} {metric.name}: {metric.meaning}".strip())
    show.tabs(
        {name: partial(chart if name == _BOARD else _beside_the_cases(chart), scope) for name, chart in charts.items()}
    )


def _level(scope: Scope) -> str:
    """How good the only method is."""
    rows = scoring.summary(scope.cohort, scope.key, scope.misses, None, scope.structure)
    if len(rows) != 1 or rows["n"][0] < 2:
        return ""
    row, values = next(rows.itertuples()), scope.values
    interval = f"{values.metric.format(row.ci_low)} to {values.words(row.ci_high)}"
    return f"{row.method} has a {values.mean_name} of {values.words(row.mean)} (95% interval {interval}, n = {row.n})."


def _beside_the_cases(chart: Callable[[Scope], None]) -> Callable[[Scope], None]:
    def panel(scope: Scope) -> None:
        with st.container(horizontal=True, wrap=False, key="stage"):
            with st.container(key="picture"):
                chart(scope)
            with st.container(key="panels"):
                worst_first(scope)

    return panel


def _distributions(scope: Scope) -> None:
    scope.chart(figures.distributions(scope.cohort, scope.key, scope.structure, **scope.settings), "distributions")


def _heatmap(scope: Scope) -> None:
    starts, first = list(range(0, len(scope.cohort.cases), figures.HEATMAP_CASES)), 0
    if len(starts) > 1:
        settings: dict[str, Any] = {"label_visibility": "collapsed", "width": 220}
        first = linked.one_of(
            "from", "Cases", starts, format_func=lambda n: f"From case {n + 1:,}, worst first", **settings
        )
    scope.chart(figures.heatmap(scope.cohort, scope.key, first=first, **scope.settings), "heatmap")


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
    cohort, key, misses = scope.cohort, scope.key, scope.misses
    with st.container(key="fill-statistics"), st.container(key="scrolling"):
        is_long = len(cohort.structures) * len(cohort.methods) > _MOST_ROWS
        summary = scoring.summary(cohort, key, misses, scope.by, scope.structure if is_long else None)
        show.cells(summaries.statistics_cells(cohort, summary))
        show.words(summaries.miss_rule(cohort, misses), "quiet")
        if len(cohort.methods) > 1 and not cohort.study.has_only_raters:
            tests = scoring.tests(cohort, key, misses)
            show.cells(summaries.comparison_cells(tests[tests["structure"] == scope.structure] if is_long else tests))
            show.cells(summaries.ranking_cells(cohort.ranking(key, scope.structure, misses=misses.rule), key))


def worst_first(
    scope: Scope, cases: Collection[str] | None = None, which: str = "", groups: pandas.Series | None = None
) -> None:
    """Of all the cases, or of some, with words for ``which``."""
    cohort, values, reviews = scope.cohort, scope.values, scope.cohort.reviews()
    rows = points(values, None if scope.structure == ALL else scope.structure)
    rows = rows if cases is None else rows[rows["case"].isin(cases)]
    # A file that fails does so for every structure, and is listed once.
    is_file = rows["status"].isin(["no_prediction", "error"])
    methods = [scope.method] if scope.method else cohort.study.judged_methods
    rows = rows[rows["method"].isin(methods) & ~(is_file & rows.duplicated(["case", "method"]))]
    unscored = [case for case in values.unscored if cases is None or case in cases]
    shown = [(case, "", "") for case in unscored]
    lines = [Row(f"{case} (unusable reference)", "Left out for all methods", ["–"]) for case in unscored]
    for row in rows[:_LISTED].itertuples():
        failure = f" ({FAILURE_WORDS.get(row.status, 'a failure')})" if row.failed else ""
        about = row.method, "" if is_file[row.Index] else row.structure, "" if groups is None else groups[row.case]
        detail = " · ".join(filter(None, [*about, *reviews.get((row.case, row.method), ())]))
        shown.append((row.case, row.method, str(row.label)))
        lines.append(Row(row.case + failure, detail, [values.metric.format(row.value)]))
    view = address.view()
    last = next((n for n, row in enumerate(shown) if row[:2] == (view.case, view.method)), None)
    title = f"Worst first, of {which}." if which else "Worst first. Click a row or a point to inspect it."
    components.places(
        [title, cohort.heading(values.metric)], lines, "worst", lambda row: scope.inspect(*shown[row]), last
    )
