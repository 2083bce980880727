"""What goes into the paper?"""

from collections.abc import Callable
from functools import partial
from html import escape
from typing import Any, NamedTuple

import streamlit as st
from matplotlib.figure import Figure

from segsight import plots
from segsight.cohort.answers import answered_once
from segsight.plots.printing import COLUMN_MM, PAGE_MM
from segsight.plots.slices import to_bytes
from segsight.report import paper, text
from segsight.report.table import ACROSS, Table, usual_metrics
from segsight.scores.catalog import find_metric

from ..state import address
from ..viewer.routes import publish
from ..widgets import show
from ..widgets.choices import linked
from .leaderboard import chosen_board
from .scope import Scope

_FORMATS = {"LaTeX": ".tex", "Markdown": ".md", "Excel": ".xlsx"}
_WIDTHS = {"One column": COLUMN_MM, "Two columns": PAGE_MM}
_MOST_CELLS = 2000  # In the preview.

_table = answered_once(paper.paper_table)


def answer(scope: Scope) -> None:
    left, right = show.halves()
    with left:
        _table_panel(scope)
    with right:
        _figure_panel(scope)


def table_settings(scope: Scope) -> dict[str, Any]:
    """As the view has them, for this panel and for the exports."""
    view = address.view()
    offered = [metric.key for metric in scope.cohort.metrics]
    metrics = tuple(key for key in (view.get("columns") or "").split(",") if key in offered)
    across = view.get("across-table") if view.get("across-table") in ACROSS else None
    return {"metrics": metrics, "across": across, "median": view.get("centre") == "Median"} | scope.settings


def _table_panel(scope: Scope) -> None:
    cohort = scope.report.cohort
    settings = table_settings(scope)
    table = _table(cohort, **settings)
    linked.shown(
        "columns",
        "The table's metrics",
        [metric.key for metric in cohort.metrics],
        list(settings["metrics"] or usual_metrics(cohort)),
        widget=st.multiselect,
        format_func=lambda key: find_metric(key).short,
        label_visibility="collapsed",
        on_change=lambda keys: address.edit(columns=",".join(keys) or None),
    )
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        default = ACROSS[table.corner != "Structure"]
        linked.segmented(
            "across-table", "Across", ACROSS, default, format_func=lambda name: f"{name.capitalize()} across"
        )
        linked.segmented("centre", "Statistic", ["Mean", "Median"])
        for label, ending in _FORMATS.items():
            show.download(
                label,
                f"{scope.shown.opened.title} table{ending}",
                partial(paper.summary_file, cohort, ending, **settings),
            )
    with st.container(key="fill-table"), st.container(key="scrolling", gap="xsmall"):
        show.words(table.caption, "quiet")
        st.html(_preview(table))
        show.words(table.note, "quiet")


def _preview(table: Table) -> str:
    count = max(_MOST_CELLS // (len(table.columns) * len(table.blocks)), 1)
    parts = [text.paper_html(table, block, count) for block in table.blocks]
    more = f"The files have all {len(table.rows):,} rows." if len(table.rows) > count else ""
    return f'<div class="ss-table ss-paper">{"".join(parts)}{escape(more)}</div>'


class _Figure(NamedTuple):
    """``draw`` takes the width."""

    draw: Callable[..., Figure]
    is_wide: bool = False


def _figures(scope: Scope) -> dict[str, _Figure]:
    """By their names, those that this cohort has."""
    cohort = scope.report.cohort
    study = cohort.study
    chosen = [scope.method] if scope.method else None
    subject = (cohort, scope.key, scope.structure)
    rule = scope.misses.rule
    found = {}
    if not find_metric(scope.key).is_of_pair:
        draw = partial(plots.qualitative, *subject, methods=chosen, misses=rule)
        found["Best, median and worst case"] = _Figure(draw, is_wide=True)
    found["Distributions"] = _Figure(partial(plots.distributions, *subject, methods=chosen, **scope.settings))
    if study.raters:
        found["Agreement with the raters"] = _Figure(partial(plots.agreement, *subject, methods=chosen, misses=rule))
    if cohort.is_contest and cohort.ranked_metrics:
        board = chosen_board(scope)
        found["Stability of the ranks"] = _Figure(partial(plots.stability, board))
        found["Who beats whom"] = _Figure(partial(plots.duels, board))
    found["Heatmap"] = _Figure(partial(plots.heatmap, cohort, scope.key, **scope.settings), is_wide=True)
    if len(cohort.landmarks):
        found["Landmarks within each TRE"] = _Figure(partial(plots.tre_curve, cohort, chosen))
    if study.shares_fixed_space:
        best = next(one for one in cohort.runs_of(scope.methods) if scope.method or one in study.judged_methods)
        found["Mean warped image"] = _Figure(partial(plots.common_space, cohort, best), is_wide=True)
    if study.task.is_diagnosed:
        found |= _diagnostic_figures(scope)
    return found


def _diagnostic_figures(scope: Scope) -> dict[str, _Figure]:
    cohort = scope.report.cohort
    structure = scope.structure
    methods = scope.originals
    found = {}
    if {"dice", "hd95"} <= {metric.key for metric in cohort.metrics}:
        found["Dice against HD95"] = partial(plots.overlap_against_boundary, cohort, structure, **scope.settings)
    found["Error budget"] = partial(plots.error_budget, cohort, scope.key, structure, methods=methods, **scope.settings)
    found["Volumes"] = partial(plots.bland_altman, cohort, structure, methods=methods, by=scope.by)
    found["Lesions by size"] = partial(plots.lesion_recall, cohort, structure, methods=methods, by=scope.by)
    return {name: _Figure(draw) for name, draw in found.items()}


def _figure_panel(scope: Scope) -> None:
    figures = _figures(scope)
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        name = linked.one_of("figure", "Figure", list(figures), label_visibility="collapsed")
        default = "Two columns" if figures[name].is_wide else "One column"
        width = _WIDTHS[linked.segmented("width", "Width", list(_WIDTHS), default)]

    def drawn(kind: str, dpi: int) -> bytes:
        return to_bytes(figures[name].draw(width=width), kind, dpi)

    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        for kind in ("pdf", "svg", "png"):
            show.download(
                f"Figure, {kind.upper()}", f"{scope.shown.opened.title} {name}.{kind}", partial(drawn, kind, 400)
            )
    # The browser asks for it by itself, so it delays no click.
    identity = scope.cohort.run.all_keys, id(scope.cohort), address.view().address()
    link = publish(("figure", identity), lambda query: [drawn("png", 30_000 // width)])
    with st.container(key="fill-figure"):
        picture = f'<img class="ss-fitted" src="{link}" alt="The figure cannot be drawn for this choice.">'
        st.html(f'<div class="ss-drawing">Drawing…</div>{picture}')
