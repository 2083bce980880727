"""Above the viewer: one sentence on the chosen structure, and a row of its scores."""

from html import escape

import streamlit as st

from segsight.case.scoring import chosen_metrics
from segsight.options.declarations import DEFAULT_METRICS
from segsight.scores.catalog import Metric, find_metric, percentile_key

from ..widgets import show
from ..widgets.selection import Selection

_MOST_TILES = 6
_OBJECT_TILES = ("lesion_f1", "lesion_precision", "lesion_recall", "panoptic_quality", "lesion_dice")
_CAUTIONS = {
    "cliff": "On the cliff",
    "small": "Few voxels across",
    "edge": "Cut by the image's edge",
    "steps": "In grid steps",
}


def sentence(selection: Selection) -> None:
    """Each caution on its distances follows as a link to the lesson that explains it."""
    scored = selection.scored
    summary = scored.summary(selection.percentile)
    if selection.beside:
        summary = f"{scored.method}: {summary}"
    cautions = [] if scored.structure.objects else scored.cautions(selection.percentile)
    chips = "".join(show.lesson_link(one.lesson, f"⚠ {_CAUTIONS[one.topic]}", one.text, "ss-chip") for one in cautions)
    st.html(f'<div class="ss-lead">{escape(summary)} {chips}</div>')


def scores(selection: Selection) -> None:
    """With a second method, each score reads "this | that"."""
    grid = selection.scored.aligned.grid
    tiles = []
    for metric in _metrics(selection):
        values = " | ".join(metric.format(scored.score(metric.key)) for scored in selection.shown)
        unit = metric.symbol(grid.unit, grid.measure_unit)
        tiles.append(show.metric_tile(metric, f"{values} {unit}", grid.unit, selection.scored.tolerance))
    show.tiles(tiles)


def _metrics(selection: Selection) -> list[Metric]:
    """The usual ones, and then as many as fit of those that the user asked for."""
    usual = ("dice", percentile_key(selection.percentile), "hd", "assd", "nsd")
    if selection.scored.structure.objects:
        usual = _OBJECT_TILES
    asked = [metric.key for metric in chosen_metrics(selection.request.protocol) if metric.key not in DEFAULT_METRICS]
    keys = list(dict.fromkeys([*usual, *asked]))
    return [find_metric(key) for key in keys[:_MOST_TILES]]
