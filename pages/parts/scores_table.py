"""Below the viewer: every structure's scores, and the figure for a paper."""

import gc
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from segsight import plots
from segsight.anatomy import planes
from segsight.evaluation import Result, chosen_metrics
from segsight.plots.slices import to_bytes
from segsight.report import display, export
from segsight.scores.catalog import CATALOG, Unit, percentile_key

from ..viewer.routes import digest, publish
from . import cache, choices, show
from .inspection import segmented
from .selection import Selection


def column(result: Any, metric: Any) -> Any:
    digits = {Unit.FRACTION: "%.3f", Unit.COUNT: "%d"}.get(metric.unit, "%.2f")
    return st.column_config.NumberColumn(result.heading(metric), format=digits, help=show.metric_help(metric))


def all_structures(selection: Selection, notes: tuple[str, ...] = ()) -> None:
    request = selection.request
    with st.container(horizontal=True, vertical_alignment="bottom"):
        show.words("Every structure", "heading")
        with st.popover("Metrics", size="small"):
            own = [metric.key for metric in chosen_metrics(request.protocol)]
            keys = st.pills(
                "Columns",
                list(dict.fromkeys([*CATALOG, *own])),
                selection_mode="multi",
                default=own,
                key="columns",
                persist_state="session",
                width=520,
            )
        keys = [percentile_key(selection.percentile) if key == "hd95" else key for key in keys or own]
        result: Result = replace(cache.result(request.under(metrics=keys)), protocol_notes=notes)
        show.download("CSV", f"{request.case} scores.csv", partial(export.scores_csv, result))
        show.download("JSON", f"{request.case} scores.json", partial(export.scores_json, result))
    table = result.table.assign(label=result.table["label"].astype(str))

    def clicked(row: int) -> None:
        choices.choose(structure=table["label"][row], method=table["method"][row])

    metrics = chosen_metrics(result.protocol)
    headings = {name: name.capitalize() for name in ("method", "label", "name", "status")}
    show.clickable_table(
        table[[*headings, *(metric.key for metric in metrics)]],
        f"structures-{digest(request.for_reading())}",
        clicked,
        column_config=headings | {metric.key: column(result, metric) for metric in metrics},
        height=min(28 * len(table) + 38, 420),
        placeholder="–",
    )
    meanings = " ".join(f"{metric.short}: {metric.meaning[0].lower()}{metric.meaning[1:]}" for metric in metrics)
    show.words(f"Click a row to see it above. {meanings}\n{display.definition(result)}", "quiet")


@cache.remember(16)
def _figure(
    request: cache.Request, label: Any, method: str, plane: int, voxel: Any, percentile: float, kind: str, dpi: int
) -> bytes:
    figure = plots.error_components(
        cache.with_image(request), label, method, plane=plane, voxel=voxel, percentile=percentile
    )
    drawn = to_bytes(figure, kind, dpi)
    # A figure is megabytes of pixels in reference cycles. Collecting the young objects frees it, and is quick.
    del figure
    gc.collect(1)
    return drawn


def paper_figure(selection: Selection) -> None:
    scored = selection.scored
    request = selection.request.for_reading().under(convention=selection.request.protocol.convention)
    names = [plane.name for plane in planes(scored.pair.grid)]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        show.words("Figure, through the worst point or the place last clicked in a list or chart", "heading")
        plane = names.index(segmented("figure plane", "Plane", names)) if len(names) > 1 else 0
        draw = partial(
            _figure, request, scored.structure.label, scored.method, plane, selection.focus.voxel, selection.percentile
        )
        for kind in ("png", "svg", "pdf"):
            show.download(
                kind.upper(), f"{selection.request.case} {scored.structure.title}.{kind}", partial(draw, kind, 300)
            )
    # The browser asks for it once the rest is there, so it delays no click.
    address = publish(draw.args, lambda query: [draw("png", 130)])
    st.html(
        f'<img class="ss-figure" loading="lazy" src="{address}" alt="Reference, prediction and local error components">'
    )
