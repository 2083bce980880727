"""The whole case: its main problems in a line, and all its structures in a ranked strip."""

import math
from collections import Counter

import streamlit as st

from segsight.case.result import StructureScores
from segsight.failures.overview import overview
from segsight.scores.catalog import find_metric, length_text, percentile_key
from segsight.scores.comparison import Status
from segsight.viewer.lists import Row

from ..state import address
from ..viewer import components
from ..widgets.selection import Selection, naming

# In CSS pixels: a row of the strip, and all else that the page needs above and below it to share the panels' column.
_ROW, _OTHER_HEIGHT = 23, 610
_ALWAYS_SHARED = 4  # Structures.
_SHARED = """<style>@media (min-height: %dpx) {
.st-key-screen .st-key-stage { display: grid; grid-template: %dpx 1fr / minmax(0, 1fr) var(--ss-panels); row-gap: 0; }
.st-key-stage > :has(> .st-key-picture) { grid-area: 1 / 1 / 3 / 2; }
.st-key-fill-strip { min-height: 0; }
}</style>"""


def problems(selection: Selection) -> None:
    every = selection.result.worst_first(selection.scored.method, selection.percentile)
    numbers = {scored.structure: number for number, scored in enumerate(every)}
    parts = [
        (part, None) if isinstance(part, str) else (part.title, numbers[part])
        for part in overview(every, selection.percentile)
    ]
    components.sentence(parts, "problems", lambda number: address.edit(**naming(every[number])))


def _flags(ranked: list[StructureScores], percentile: float) -> list[str]:
    """A caution that most structures share does not single one out."""
    found = [scored.cautions(percentile) for scored in ranked]
    counts = Counter(caution.topic for cautions in found for caution in cautions)
    return [" ".join(one.text for one in cautions if counts[one.topic] <= len(ranked) / 2) for cautions in found]


def strip(selection: Selection) -> None:
    """Each bar is as long as the score is bad, beside the worst of the case."""
    ranked = selection.result.worst_first(selection.scored.method, selection.percentile)
    metrics = [find_metric(key) for key in ("dice", percentile_key(selection.percentile), "hd")]
    scores = [[scored.score(metric.key) for metric in metrics] for scored in ranked]
    faults = [[1 - dice, *distances] for dice, *distances in scores]
    is_found = [scored.comparison.status is Status.OK for scored in ranked]
    worst = [max((row[at] for row, ok in zip(faults, is_found, strict=True) if ok), default=0) for at in range(3)]
    rows = []
    for scored, values, sizes, flag in zip(ranked, scores, faults, _flags(ranked, selection.percentile), strict=True):
        dice, *distances = values
        status = scored.comparison.status
        cells = ["–" if math.isnan(dice) else f"{dice:.2f}"]
        cells += [length_text(value, int(value < 100)) if math.isfinite(value) else "–" for value in distances]
        bars = [0 if math.isnan(size) else min(size / (most or 1), 1) for size, most in zip(sizes, worst, strict=True)]
        detail = "" if status is Status.OK else status.value
        rows.append(Row(scored.structure.title, detail, cells, flag, [scored.structure.title, *values], bars))
    # A strip that would leave most of its own column empty goes above the panels.
    height = _ROW * (len(rows) + 1) + _ROW // 2
    st.html(_SHARED % (_OTHER_HEIGHT + height if len(rows) > _ALWAYS_SHARED else 0, height))
    unit = selection.scored.aligned.grid.unit
    components.places(
        [f"Distances in {unit}", *(metric.short for metric in metrics)],
        rows,
        "strip",
        lambda row: address.edit(**naming(ranked[row])),
        ranked.index(selection.scored),
        look="strip",
        hints=["", *(f"{metric.meaning} A longer bar is worse." for metric in metrics)],
    )
