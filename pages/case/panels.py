"""The panels beside the viewer, for one structure: its histogram, and one for each tab."""

from typing import Any

import pandas
import streamlit as st

from segsight.case.result import StructureScores
from segsight.case.thresholds import threshold_scores
from segsight.failures.failure import Failure
from segsight.failures.regions import Kind
from segsight.geometry.anatomy import planes
from segsight.geometry.grid import Grid
from segsight.options import Key
from segsight.plots import curves, style
from segsight.plots.histogram import distance_histogram
from segsight.report import display
from segsight.report.failure_list import failure_list
from segsight.scores.catalog import find_metric, percentile_key
from segsight.scores.lesions import RULES, Lesion
from segsight.viewer.lists import Row

from ..state import address, cache
from ..viewer import components
from ..widgets import focus, show
from ..widgets.choices import linked
from ..widgets.focus import ListRow
from ..widgets.pickers import Shown, change_method
from ..widgets.selection import Selection
from .scene import listed_lesions

_REGIONS_AT_A_TIME = 9
_LESIONS_LISTED = 300


def histogram(selection: Selection, figure: style.Chart | None = None) -> None:
    """A drag over it, or a click on a bar, lights those points in the other views. A click on a lit bar ends that."""
    scored = selection.scored
    lit = focus.current().lit
    figure = figure or distance_histogram(
        selection.result, scored.structure.label, scored.method, percentile=selection.percentile
    )
    if lit:
        figure["layout"].setdefault("shapes", []).append(style.lit_band(*lit))

    def clicked(bar: dict[str, Any]) -> None:
        if lit and lit[0] < bar["x"] <= lit[1]:
            focus.light(None)
        else:
            low, high, *_ = bar["carried"]
            focus.light((low, high))

    components.chart(figure, "histogram", on_click=clicked, on_range=focus.light)


def regions(selection: Selection) -> None:
    """The failure regions, a few at a time. A click on one sends the viewer there."""
    scored = selection.scored
    failures = scored.failures
    asked = address.view().get("listed") or ""
    count = int(asked) if asked.isdecimal() else _REGIONS_AT_A_TIME
    chosen = focus.current().chosen_row("region")
    listed = _listed_failures(selection, count, chosen)
    numbers = [failures.index(failure) for failure in listed]
    headings, rows = failure_list(scored, listed, selection.percentile)
    if unlisted := len(failures) - len(listed):
        rows.append(Row(f"{unlisted:,} smaller regions", "Click to list more", ["", "", ""]))
    if not rows:
        show.words(_why_no_failures(scored), "quiet")
        return

    def clicked(row: int) -> None:
        if row < len(listed):
            focus.visit(listed[row].index, ListRow("region", numbers[row]))
        else:
            address.edit(listed=str(count + _REGIONS_AT_A_TIME))

    chosen_row = numbers.index(chosen) if chosen in numbers else None
    components.places(headings, rows, "regions", clicked, chosen_row, look="wordy")


def _listed_failures(selection: Selection, count: int, chosen: int | None) -> list[Failure]:
    """The first ``count``, any later one that was stepped to, and the last if it gathers the single voxels."""
    failures = selection.scored.failures
    listed = list(display.first_failures(selection.scored, count, selection.percentile))
    if chosen is not None and chosen < len(failures):
        listed.append(failures[chosen])
    if len(failures) > count and failures[-1].region.kind is Kind.SINGLE_VOXEL:
        listed.append(failures[-1])
    return list(dict.fromkeys(listed))


def _why_no_failures(scored: StructureScores) -> str:
    if not scored.tolerance or not scored.score("hd"):
        return "The two surfaces are the same."
    tolerance = f"{scored.tolerance:g} {scored.aligned.grid.unit}"
    return f"No error is beyond the tolerance of {tolerance}. Lower it to see smaller ones."


def lesions(selection: Selection) -> None:
    """The missed, false and found lesions, or the objects where labels are objects."""
    scored = selection.scored
    if not scored.structure.objects:
        default = selection.request.protocol.lesion_rule
        linked.one_of(
            "lesion_rule", "Rule", list(RULES), default, format_func=_rule_title, label_visibility="collapsed"
        )
    listed = listed_lesions(scored)[:_LESIONS_LISTED]
    rows = [_lesion_row(lesion, scored.aligned.grid) for lesion in listed]

    def clicked(row: int) -> None:
        focus.visit(listed[row].voxel, ListRow("lesion", row))

    f1 = find_metric("lesion_f1").format(scored.score("lesion_f1"))
    headings = [f"{_lesion_counts(scored)}; F1 {f1}", "Dice"]
    components.places(headings, rows, "lesions", clicked, focus.current().chosen_row("lesion"))


def _rule_title(name: str) -> str:
    if name == "iou":
        return f"Matched {RULES[name].description}"
    return f"Matched by {RULES[name].description}"


def _lesion_row(lesion: Lesion, grid: Grid) -> Row:
    labels = zip(("reference", "prediction"), lesion.labels, strict=True)
    about = [f"{side} {label}" for side, label in labels if label]
    about.append(display.size_text((lesion.reference or lesion.prediction).size, grid))
    return Row(lesion.kind.capitalize(), " · ".join(about), [f"{lesion.dice:.3f}"])


def _lesion_counts(scored: StructureScores) -> str:
    """One that was split or merged has no match, but to call it missed or false would mislead."""
    matched = scored.comparison.lesions
    unmatched = [*matched.missed, *matched.false]
    if any(lesion.fault for lesion in unmatched):
        return f"{len(unmatched):,} with no match, {len(matched.found):,} found"
    return f"{len(matched.missed):,} missed, {len(matched.false):,} false, {len(matched.found):,} found"


def profile(selection: Selection) -> None:
    """The errors slice by slice. A click on a slice goes to its largest."""
    scored = selection.scored
    names = [plane.name for plane in planes(scored.aligned.grid)]
    plane = 0
    if len(names) > 1:
        plane = names.index(linked.segmented("plane", "Plane", names))
    figure = curves.slice_profile(selection.result, scored.structure.label, scored.method, plane=plane)
    components.chart(figure, "profile", on_click=lambda bar: focus.visit(bar["carried"]))


@cache.remember(8)
def _threshold_scores(request: cache.Request, label: Key, method: str, percentile: float) -> pandas.DataFrame:
    result = cache.result(request)
    prediction = request.case.methods[method]["prediction"]
    keys = ("dice", "sensitivity", "precision", percentile_key(percentile))
    return threshold_scores(result, result.select(label, method), prediction, keys)


def threshold(shown: Shown, selection: Selection) -> None:
    """A probability map's scores over its threshold."""
    scored = selection.scored

    def clicked(point: dict[str, Any]) -> None:
        change_method(shown, scored.method, threshold=point["x"])

    # Without the threshold that was clicked, so that a click does not compute the same curve again.
    as_opened = selection.request.under(by_method=shown.opened.study.protocol.by_method)
    with st.spinner("Scoring at 19 thresholds"):
        table = _threshold_scores(as_opened, scored.structure.label, scored.method, selection.percentile)
    _, prediction = scored.aligned.stored
    figure = curves.threshold_curve(table, prediction.threshold or 0, scored.aligned.grid.unit)
    components.chart(figure, "threshold", on_click=clicked)
    show.words("Click a point to score at that threshold.", "quiet")
