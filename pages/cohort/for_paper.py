"""What goes into the paper?"""

from collections.abc import Callable
from functools import partial
from html import escape
from typing import Any

import streamlit as st
from matplotlib.figure import Figure

from segsight import plots
from segsight.plots.printing import COLUMN_MM, PAGE_MM, for_print
from segsight.plots.ranks import duels, stability
from segsight.plots.slices import to_bytes
from segsight.report import paper, text
from segsight.report.table import ACROSS, Table, usual_metrics
from segsight.scores.catalog import find_metric
from segsight.study.tasks import SEGMENTATION

from ..state import address
from ..state.cache import remember
from ..viewer.routes import publish
from ..widgets import show
from ..widgets.choices import linked
from .leaderboard import chosen_board
from .scope import Scope

_FORMATS = {"LaTeX": ".tex", "Markdown": ".md", "Excel": ".xlsx"}
_WIDTHS = {"One column": COLUMN_MM, "Two columns": PAGE_MM}
_MOST_CELLS = 2000  # In the preview.

_table = remember(8)(paper.paper_table)


def answer(scope: Scope) -> None:
    left, right = show.halves()
    with left:
        _table_panel(scope)
    with right:
        _figure_panel(scope)


def table_settings(scope: Scope) -> dict[str, Any]:
    """As the view has them, for this panel and for the exports."""
    view, offered = address.view(), [metric.key for metric in scope.cohort.metrics]
    metrics = tuple(key for key in (view.get("columns") or "").split(",") if key in offered)
    across = view.get("across-table") if view.get("across-table") in ACROSS else None
    return {"metrics": metrics, "across": across, "median": view.get("centre") == "Median"} | scope.settings


def _table_panel(scope: Scope) -> None:
    cohort, settings = scope.cohort, table_settings(scope)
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


def _figures(scope: Scope) -> dict[str, Callable[..., Figure]]:
    cohort, key, structure, rule = scope.cohort, scope.key, scope.structure, scope.misses.rule
    chosen = [scope.method] if scope.method else None
    found: dict[str, Callable[..., Figure]] = {}
    if structure in cohort.values(key, scope.misses).summarised and not find_metric(key).is_of_pair:
        found["Best, median and worst case"] = partial(
            plots.qualitative, cohort, key, structure, methods=chosen, misses=rule
        )
    found["Distributions"] = partial(plots.distributions, cohort, key, structure, methods=chosen, **scope.settings)
    if cohort.study.raters:
        found["Agreement with the raters"] = partial(
            plots.agreement, cohort, key, structure, methods=chosen, misses=rule
        )
    if len(cohort.methods) > 1 and cohort.ranked_metrics and not cohort.study.has_only_raters:
        board = chosen_board(scope)
        found["Stability of the ranks"] = lambda width: for_print(stability(board), width)
        found["Who beats whom"] = lambda width: for_print(duels(board), width)
    found["Heatmap"] = partial(plots.heatmap, cohort, key, **scope.settings)
    if len(cohort.landmarks):
        found["Landmarks within each TRE"] = partial(plots.tre_curve, cohort, chosen)
    if cohort.shares_fixed_space:
        best = next(one for one in cohort.ranked_methods if one in cohort.study.judged_methods)
        found["Mean warped image"] = partial(plots.common_space, cohort, scope.method or best)
    if cohort.study.task is SEGMENTATION:
        if {"dice", "hd95"} <= {metric.key for metric in cohort.metrics}:
            found["Dice against HD95"] = partial(plots.overlap_against_boundary, cohort, structure, **scope.settings)
        found["Error budget"] = partial(
            plots.error_budget, cohort, key, structure, methods=scope.originals, **scope.settings
        )
        found["Volumes"] = partial(plots.bland_altman, cohort, structure, methods=scope.originals, by=scope.by)
        found["Lesions by size"] = partial(plots.lesion_recall, cohort, structure, methods=scope.originals, by=scope.by)
    return found


def _figure_panel(scope: Scope) -> None:
    figures = _figures(scope)
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        name = linked.one_of("figure", "Figure", list(figures), label_visibility="collapsed")
        default = "Two columns" if name.startswith(("Best", "Heat", "Mean")) else "One column"
        width = _WIDTHS[linked.segmented("width", "Width", list(_WIDTHS), default)]

    def drawn(kind: str, dpi: int) -> bytes:
        return to_bytes(figures[name](width=width), kind, dpi)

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
