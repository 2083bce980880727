"""The heatmap of a cohort: a cell for each case, structure and method, which leads to that case."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas

from ..cohort.misses import FAILURE_WORDS, Misses
from ..cohort.points import points
from ..cohort.values import ALL, Values
from ..library.cohort import Cohort
from ..scores.catalog import Better
from . import style
from .series import carried

HEATMAP_CASES = 40
_GOOD_TO_BAD = ["#fbeadc", "#f0a868", "#d55e00", "#6b2400"]  # Not the viewer's scale, whose worst is white.
_MOST_LINES = 28
_LONGEST_NAME = 16
_CROSS = {"symbol": "x-thin", "size": 7, "line": {"color": "#ffffff", "width": 1.5}}


class _Line(NamedTuple):
    structure: str
    method: str


def heatmap(
    cohort: Cohort, metric: str = "hd95", *, by: str | None = None, misses: float | str = "diagonal", first: int = 0
) -> style.Chart:
    """Cases, worst first from number ``first``, by structures and methods. Those shown are sorted into any groups."""
    cohort = cohort.by_run
    values = cohort.values(metric, Misses.of(misses))
    titles = _cases(cohort, values, by, first)
    cases = list(titles)
    most_structures = max(_MOST_LINES // len(cohort.methods), 1)
    worst = set(points(values, None)["structure"].unique()[:most_structures])
    lines = [_Line(name, method) for name in values.structures if name in worst for method in cohort.ranked_methods]

    about = "Worst case first; × is a failure"
    if 1 < len(worst) < len(cohort.structures):
        about = f"The {len(worst)} worst of {len(cohort.structures)} structures. {about}"
    names = [" · ".join(line) if len(cohort.methods) > 1 else line.structure for line in lines]
    unscored = [column for column, case in enumerate(cases) if case in values.unscored]
    upright = {"y": 0.5, "yref": "paper", "textangle": -90, "showarrow": False}
    return style.figure(
        _cells(values, cohort.heading(values.metric), lines, cases),
        xaxis=style.axis(about, **_ticks(list(titles.values())), tickangle=-60, range=[-0.5, len(cases) - 0.5]),
        yaxis=style.axis("", **_ticks(names), range=[len(lines) - 0.5, -0.5], showgrid=False),
        shapes=[style.band(column - 0.45, column + 0.45, style.NEUTRAL, 0.35, "unscored") for column in unscored],
        annotations=[{"text": "unusable reference", "x": column, **upright} for column in unscored],
        showlegend=False,
    )


def _cases(cohort: Cohort, values: Values, by: str | None, first: int) -> dict[str, str]:
    """Those that are shown, in their order, each with its title."""
    cases = [*values.unscored, *points(values, ALL)["case"].unique()][first : first + HEATMAP_CASES]
    grouping = cohort.grouping(by)
    if not grouping:
        return {case: case[-_LONGEST_NAME:] for case in cases}
    groups = grouping.of(ALL)[cases].sort_values(kind="stable")
    return {case: f"{group}: {case[-_LONGEST_NAME:]}" for case, group in groups.items()}


def _ticks(names: Sequence[str]) -> dict[str, list]:
    return {"tickvals": list(range(len(names))), "ticktext": list(map(style.text, names))}


def _cells(values: Values, heading: str, lines: Sequence[_Line], cases: Sequence[str]) -> list[style.Trace]:
    """The colours span all cases, so that they mean the same on each page of them. A failure has the worst."""
    rows = points(values, None)
    rows["shade"] = values.as_compared(rows["value"])
    low, high = rows["shade"][~rows["failed"]].quantile([0.02, 0.98]).fillna(0)
    high = max(high, low + 1e-6)
    is_higher_better = values.metric.better is Better.HIGHER

    rows = rows[rows["case"].isin(cases) & rows["structure"].isin([line.structure for line in lines])]
    places = {line: number for number, line in enumerate(lines)}
    y = np.array([places[line] for line in map(_Line, rows["structure"], rows["method"])], int)
    x = pandas.Index(cases).get_indexer(rows["case"])
    shades = np.full((len(lines), len(cases)), np.nan)
    shades[y, x] = rows["shade"].mask(rows["failed"], low if is_higher_better else high)
    failures = rows["status"].map(FAILURE_WORDS).radd(", ").fillna("")
    words = rows["value"].map(values.metric.format).astype(str) + failures
    behind = np.full((*shades.shape, 5), "", object)
    behind[y, x] = np.column_stack([np.reshape(carried(rows), (-1, 4)), words])

    if values.is_absolute:
        heading = f"Absolute {heading}"
    cells = style.trace(
        "heatmap",
        z=shades,
        xgap=2,
        ygap=2,
        customdata=behind.tolist(),
        hovertemplate="%{customdata[3]}<br>%{customdata[4]}<extra></extra>",
        hoverongaps=False,
        colorscale=style.colour_scale(_GOOD_TO_BAD[::-1] if is_higher_better else _GOOD_TO_BAD),
        zmin=low,
        zmax=high,
        colorbar={"title": {"text": heading, "side": "right"}, "thickness": 10, "outlinewidth": 0},
    )
    has_failed = rows["failed"].to_numpy()
    crosses = style.trace("scatter", x=x[has_failed], y=y[has_failed], mode="markers", marker=_CROSS, hoverinfo="skip")
    return [cells, crosses]
