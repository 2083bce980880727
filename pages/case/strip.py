"""The whole case: its main problems in a line, and all its structures in a ranked strip."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import streamlit as st

from segsight.case.result import StructureScores
from segsight.failures.overview import overview
from segsight.scores.catalog import find_metric, length_text, percentile_key
from segsight.scores.comparison import Status
from segsight.viewer.lists import Row

from ..state import address
from ..viewer import components
from ..widgets.selection import Selection, naming

_ROW_HEIGHT = 23  # In CSS pixels.
_OTHER_HEIGHT = 610  # All else that the page needs, above and below a strip that shares the panels' column.
_ALWAYS_SHARED = 4  # Structures.
_SHARED = """<style>@media (min-height: %dpx) {
.st-key-screen .st-key-stage { display: grid; grid-template: %dpx 1fr / minmax(0, 1fr) var(--ss-panels); row-gap: 0; }
.st-key-stage > :has(> .st-key-picture) { grid-area: 1 / 1 / 3 / 2; }
.st-key-fill-strip { min-height: 0; }
}</style>"""


class _Column(NamedTuple):
    """A metric of the strip, and the `_badness` at which its bars are full."""

    key: str
    worst: float


def problems(selection: Selection) -> None:
    """A sentence in which each structure's name leads to it."""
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
    found = [scored for scored in ranked if scored.comparison.status is Status.OK]
    columns = [_Column(one.key, max((_badness(scored, one.key) for scored in found), default=0)) for one in metrics]
    flags = _flags(ranked, selection.percentile)
    rows = [_row(scored, columns, flag) for scored, flag in zip(ranked, flags, strict=True)]
    _share_a_column(len(rows))
    components.places(
        [f"Distances in {selection.scored.aligned.grid.unit}", *(metric.short for metric in metrics)],
        rows,
        "strip",
        lambda row: address.edit(**naming(ranked[row])),
        ranked.index(selection.scored),
        look="strip",
        hints=["", *(f"{metric.meaning} A longer bar is worse." for metric in metrics)],
    )


def _badness(scored: StructureScores, key: str) -> float:
    """0 for a perfect score."""
    score = scored.score(key)
    return 1 - score if key == "dice" else score


def _row(scored: StructureScores, columns: Sequence[_Column], flag: str) -> Row:
    title = scored.structure.title
    status = scored.comparison.status
    return Row(
        title,
        detail="" if status is Status.OK else status.value,
        cells=[_cell(scored, column.key) for column in columns],
        flag=flag,
        values=[title, *(scored.score(column.key) for column in columns)],
        bars=[_bar(_badness(scored, column.key), column.worst) for column in columns],
    )


def _cell(scored: StructureScores, key: str) -> str:
    """With fewer decimals than elsewhere, as the strip is narrow."""
    score = scored.score(key)
    if not math.isfinite(score):
        return "–"
    if key == "dice":
        return f"{score:.2f}"
    return length_text(score, 1 if score < 100 else 0)


def _bar(badness: float, worst: float) -> float:
    if math.isnan(badness):
        return 0
    return min(badness / (worst or 1), 1)


def _share_a_column(structures: int) -> None:
    """A strip that would leave most of its own column empty goes above the panels, if the window is high enough."""
    height = _ROW_HEIGHT * (structures + 1) + _ROW_HEIGHT // 2
    least_window_height = _OTHER_HEIGHT + height if structures > _ALWAYS_SHARED else 0
    st.html(_SHARED % (least_window_height, height))
