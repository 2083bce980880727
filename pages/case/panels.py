"""The panels around the viewer, for one structure."""

from html import escape
from typing import Any

import streamlit as st

from segsight.case.scoring import chosen_metrics
from segsight.case.thresholds import threshold_scores
from segsight.failures.regions import Kind
from segsight.geometry.anatomy import planes
from segsight.options.declarations import DEFAULT_METRICS
from segsight.plots import curves, style
from segsight.plots.histogram import distance_histogram
from segsight.report import display
from segsight.report.failure_list import failure_list
from segsight.scores.catalog import find_metric, percentile_key
from segsight.scores.lesions import RULES
from segsight.viewer.lists import Row

from ..state import address, cache
from ..viewer import components
from ..widgets import focus, show
from ..widgets.choices import linked
from ..widgets.pickers import Shown, change_method
from ..widgets.selection import Selection, naming
from .scene import listed_lesions, unmatched_objects

_REGIONS_AT_A_TIME = 9
_LESIONS_LISTED = 300
_MOST_TILES = 6
_OBJECT_TILES = ("lesion_f1", "lesion_precision", "lesion_recall", "panoptic_quality", "lesion_dice")
_CAUTIONS = {
    "cliff": "On the cliff",
    "small": "Few voxels across",
    "edge": "Cut by the image's edge",
    "steps": "In grid steps",
}


def headline(selection: Selection) -> None:
    found = [] if selection.scored.structure.objects else selection.scored.cautions(selection.percentile)
    chips = "".join(show.lesson_link(one.lesson, f"⚠ {_CAUTIONS[one.topic]}", one.text, "ss-chip") for one in found)
    whose = f"{selection.scored.method}: " if selection.beside else ""
    st.html(f'<div class="ss-lead">{escape(whose + selection.scored.summary(selection.percentile))} {chips}</div>')


def scores(selection: Selection) -> None:
    """With a second method, each score reads "this | that"."""
    scored, grid = selection.scored, selection.scored.aligned.grid
    tiles = []
    keys: tuple[str, ...] = ("dice", percentile_key(selection.percentile), "hd", "assd", "nsd")
    asked = [metric.key for metric in chosen_metrics(selection.request.protocol) if metric.key not in DEFAULT_METRICS]
    keys = tuple(dict.fromkeys((*(_OBJECT_TILES if scored.structure.objects else keys), *asked)))
    for metric in map(find_metric, keys[:_MOST_TILES]):
        values = " | ".join(metric.format(one.score(metric.key)) for one in (scored, selection.beside) if one)
        tiles.append(
            show.metric_tile(
                metric, f"{values} {metric.symbol(grid.unit, grid.measure_unit)}", grid.unit, scored.tolerance
            )
        )
    show.tiles(tiles)


def histogram(selection: Selection, figure: style.Chart | None = None) -> None:
    """A drag over it, or a click on a bar, lights those points in the other views. A click on a lit bar ends that."""
    scored, lit = selection.scored, focus.current().lit
    figure = figure or distance_histogram(
        selection.result, scored.structure.label, scored.method, percentile=selection.percentile
    )
    if lit:
        figure["layout"].setdefault("shapes", []).append(style.lit_band(*lit))

    def clicked(point: dict[str, Any]) -> None:
        focus.light(None if lit and lit[0] < point["x"] <= lit[1] else point["carried"][:2])

    components.chart(figure, "histogram", on_click=clicked, on_range=focus.light)


def steer(selection: Selection, event: dict[str, Any]) -> None:
    """For the viewer's events: a place for the figure, a click on another structure, or a step through the failures."""
    scored = selection.scored
    if "window" in event:
        focus.visit(event["voxel"], None, figure=event["plane"], window=",".join(f"{end:g}" for end in event["window"]))
    elif "structure" in event:
        every = selection.result.by_method(scored.method)
        if clicked := next((one for one in every if str(one.structure.label) == event["structure"]), None):
            focus.visit(event["voxel"], None, **naming(clicked))
    elif "step" in event:
        name, places = "region", [failure.index for failure in scored.failures]
        if unmatched := unmatched_objects(scored):
            name, places = "lesion", [lesion.voxel for lesion in unmatched]
        if places:
            now, step = focus.current().chosen_row(name), int(event["step"])
            row = (min(step, 0) if now is None else now + step) % len(places)
            focus.visit(places[row], (name, row))


def regions(selection: Selection) -> None:
    scored, unit = selection.scored, selection.scored.aligned.grid.unit
    failures = scored.failures
    listed = address.view().get("listed") or ""
    wanted = focus.current().chosen_row("region")
    count = int(listed) if listed.isdecimal() else _REGIONS_AT_A_TIME
    folded = [one for one in failures[count:][-1:] if one.region.kind is Kind.SINGLE_VOXEL]
    stepped_to = [] if wanted is None else failures[wanted : wanted + 1]
    shown = list(dict.fromkeys(display.first_failures(scored, count, selection.percentile) + stepped_to + folded))
    hidden = len(failures) - len(shown)
    headings, rows = failure_list(scored, shown, selection.percentile)
    if hidden > 0:
        rows.append(Row(f"{hidden:,} smaller regions", "Click to list more", ["", "", ""]))

    def clicked(row: int) -> None:
        if row >= len(shown):
            address.edit(listed=str(count + _REGIONS_AT_A_TIME))
        else:
            focus.visit(shown[row].index, ("region", failures.index(shown[row])))

    if rows:
        chosen = next((row for row, one in enumerate(shown) if failures.index(one) == wanted), None)
        components.places(headings, rows, "regions", clicked, chosen, look="wordy")
    elif not scored.tolerance or not scored.score("hd"):
        show.words("The two surfaces are the same.", "quiet")
    else:
        show.words(
            f"No error is beyond the tolerance of {scored.tolerance:g} {unit}. Lower it to see smaller ones.", "quiet"
        )


def lesions(selection: Selection) -> None:
    scored, default = selection.scored, selection.request.protocol.lesion_rule
    titles = {name: f"Matched {'' if name == 'iou' else 'by '}{rule.description}" for name, rule in RULES.items()}
    if not scored.structure.objects:
        linked.one_of("lesion_rule", "Rule", list(RULES), default, format_func=titles.get, label_visibility="collapsed")
    matched, grid = scored.comparison.lesions, scored.aligned.grid
    shown = listed_lesions(scored)[:_LESIONS_LISTED]
    rows = []
    for one in shown:
        labels = [
            f"{side} {label}" for side, label in zip(("reference", "prediction"), one.labels, strict=True) if label
        ]
        about = [*labels, display.size_text((one.reference or one.prediction).size, grid)]
        rows.append(Row(one.kind.capitalize(), " · ".join(about), [f"{one.dice:.3f}"]))

    def clicked(row: int) -> None:
        focus.visit(shown[row].voxel, ("lesion", row))

    counts = f"{len(matched.missed):,} missed, {len(matched.false):,} false, {len(matched.found):,} found"
    if any(one.fault for one in (*matched.missed, *matched.false)):
        counts = f"{len(matched.missed) + len(matched.false):,} with no match, {len(matched.found):,} found"
    heading = f"{counts}; F1 {find_metric('lesion_f1').format(scored.score('lesion_f1'))}"
    components.places([heading, "Dice"], rows, "lesions", clicked, focus.current().chosen_row("lesion"))


def profile(selection: Selection) -> None:
    scored = selection.scored
    names = [plane.name for plane in planes(scored.aligned.grid)]
    plane = names.index(linked.segmented("plane", "Plane", names)) if len(names) > 1 else 0
    figure = curves.slice_profile(selection.result, scored.structure.label, scored.method, plane=plane)
    components.chart(figure, "profile", on_click=lambda bar: focus.visit(bar["carried"]))


@cache.remember(8)
def _threshold_scores(request: cache.Request, label: Any, method: str, percentile: float) -> Any:
    result, source = cache.result(request), request.case.methods[method]["prediction"]
    return threshold_scores(
        result, result.select(label, method), source, ("dice", "sensitivity", "precision", percentile_key(percentile))
    )


def threshold(shown: Shown, selection: Selection) -> None:
    scored = selection.scored

    def clicked(point: dict[str, Any]) -> None:
        change_method(shown, scored.method, threshold=point["x"])

    with st.spinner("Scoring at 19 thresholds"):
        table = _threshold_scores(
            selection.request.under(by_method=shown.opened.study.protocol.by_method),
            scored.structure.label,
            scored.method,
            selection.percentile,
        )
    figure = curves.threshold_curve(table, scored.aligned.stored[1].threshold or 0, scored.aligned.grid.unit)
    components.chart(figure, "threshold", on_click=clicked)
    show.words("Click a point to score at that threshold.", "quiet")
