"""Below the viewer: every structure's scores."""

from dataclasses import replace
from functools import partial

import streamlit as st

from segsight.case.result import Result
from segsight.case.scoring import chosen_metrics
from segsight.report import display, export
from segsight.scores.catalog import Metric, percentile_key, structure_metrics
from segsight.scores.comparison import Status
from segsight.viewer.lists import Row

from ..state import address, cache
from ..viewer import components
from ..widgets import show
from ..widgets.selection import Selection, naming


def _pick_columns(request: cache.Request) -> list[str]:
    usual = [metric.key for metric in chosen_metrics(request.protocol)]
    offered = list(dict.fromkeys([*(metric.key for metric in structure_metrics()), *usual]))
    wanted = [key for key in (address.view().get("columns") or "").split(",") if key in offered] or usual
    st.session_state["columns"] = wanted
    with st.popover("Metrics", size="small"):
        st.pills(
            "Columns",
            offered,
            selection_mode="multi",
            key="columns",
            on_change=lambda: address.edit(columns=",".join(st.session_state["columns"]) or None),
            width=520,
        )
    return wanted


def all_structures(selection: Selection, notes: tuple[str, ...] = ()) -> None:
    request = selection.request
    with st.container(horizontal=True, vertical_alignment="bottom"):
        show.words("Every structure", "heading")
        keys = [percentile_key(selection.percentile) if key == "hd95" else key for key in _pick_columns(request)]
        result: Result = replace(cache.result(request.under(metrics=keys)), protocol_notes=notes)
        show.download("CSV", f"{request.case.name} scores.csv", partial(export.scores_csv, result))
        show.download("Lesions, CSV", f"{request.case.name} lesions.csv", partial(export.lesions_csv, result))
        show.download("JSON", f"{request.case.name} scores.json", partial(export.scores_json, result))
    metrics, rows, chosen = chosen_metrics(result.protocol), [], None
    for number, (scored, scores) in enumerate(zip(result.scored, result.values, strict=True)):
        structure, status = scored.structure, scored.comparison.status
        about = [f"label {structure.label}"] if structure.name else []
        about += [scored.method] if len(result.case.predictions) > 1 else []
        about += [] if status is Status.OK else [status.value]
        cells = list(map(Metric.format, metrics, scores))
        rows.append(Row(structure.title, " · ".join(about), cells, values=[structure.title, *scores]))
        if (scored.method, structure.label) == selection.key[1:]:
            chosen = number

    def clicked(row: int) -> None:
        address.edit(method=result.scored[row].method, **naming(result.scored[row]))

    headings, hints = ["Structure", *map(result.heading, metrics)], ["", *map(show.metric_help, metrics)]
    components.places(headings, rows, "every-structure", clicked, chosen, look="table", hints=hints)
    meanings = " ".join(f"{metric.short}: {metric.meaning[0].lower()}{metric.meaning[1:]}" for metric in metrics)
    show.words(f"Click a row to see it above, or a heading to sort. {meanings}\n{display.definition(result)}", "quiet")
