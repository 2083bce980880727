"""Below the viewer: every structure's scores."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import streamlit as st

from segsight.case.result import Result, StructureScores
from segsight.case.scoring import chosen_metrics
from segsight.report import display, export
from segsight.scores.catalog import Metric, find_metric, percentile_key, structure_metrics
from segsight.scores.comparison import Status
from segsight.viewer.lists import Row

from ..state import address, cache
from ..viewer import components
from ..widgets import show
from ..widgets.choices import linked
from ..widgets.selection import Selection, naming


def _pick_columns(request: cache.Request) -> list[str]:
    """The keys of the table's metrics: those that the view names, or else the study's."""
    usual = [metric.key for metric in chosen_metrics(request.protocol)]
    offered = list(dict.fromkeys([*(metric.key for metric in structure_metrics()), *usual]))
    named = (address.view().get("columns") or "").split(",")
    wanted = [key for key in named if key in offered] or usual
    with st.popover("Metrics", size="small"):
        linked.shown(
            "columns",
            "Columns",
            offered,
            wanted,
            widget=st.pills,
            selection_mode="multi",
            format_func=lambda key: find_metric(key).short,
            on_change=lambda chosen: address.edit(columns=",".join(chosen) or None),
            width=520,
        )
    return wanted


def all_structures(selection: Selection, notes: tuple[str, ...] = ()) -> None:
    """The table, and its downloads. These also carry the ``notes``."""
    request = selection.request
    with st.container(horizontal=True, vertical_alignment="bottom"):
        show.words("Every structure", "heading")
        keys = [percentile_key(selection.percentile) if key == "hd95" else key for key in _pick_columns(request)]
        result: Result = replace(cache.result(request.under(metrics=keys)), protocol_notes=notes)
        show.download("CSV", f"{request.case.name} scores.csv", partial(export.scores_csv, result))
        show.download("Lesions, CSV", f"{request.case.name} lesions.csv", partial(export.lesions_csv, result))
        show.download("JSON", f"{request.case.name} scores.json", partial(export.scores_json, result))
    _table(selection, result)


def _table(selection: Selection, result: Result) -> None:
    metrics = chosen_metrics(result.protocol)
    has_several_methods = len(result.case.predictions) > 1
    rows = []
    chosen = None
    for number, (scored, scores) in enumerate(zip(result.scored, result.values, strict=True)):
        title = scored.structure.title
        cells = list(map(Metric.format, metrics, scores))
        rows.append(Row(title, _detail(scored, with_method=has_several_methods), cells, values=[title, *scores]))
        if scored.method == selection.scored.method and scored.structure.label == selection.scored.structure.label:
            chosen = number

    def clicked(row: int) -> None:
        address.edit(method=result.scored[row].method, **naming(result.scored[row]))

    headings = ["Structure", *map(result.heading, metrics)]
    hints = ["", *map(show.metric_help, metrics)]
    components.places(headings, rows, "every-structure", clicked, chosen, look="table", hints=hints)
    help_text = f"Click a row to see it above, or a heading to sort. {_meanings(metrics)}"
    show.words(f"{help_text}\n{display.definition(result)}", "quiet")


def _detail(scored: StructureScores, *, with_method: bool) -> str:
    """A row's second line. A structure without a name already has its label as its title."""
    parts = []
    if scored.structure.name:
        parts.append(f"label {scored.structure.label}")
    if with_method:
        parts.append(scored.method)
    if scored.comparison.status is not Status.OK:
        parts.append(scored.comparison.status.value)
    return " · ".join(parts)


def _meanings(metrics: Sequence[Metric]) -> str:
    return " ".join(f"{metric.short}: {metric.meaning[0].lower()}{metric.meaning[1:]}" for metric in metrics)
