"""What the charts of a cohort share: points that lead back to their cases, coloured by method or by group."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas

from ..cohort.values import ALL
from ..study.cohort import Cohort
from . import style

MOST_POINTS = 4000  # For all structures at once. Beyond it, a case is one point: its mean.
_CROSS = 4
_SYMBOLS = (0, 2, 1, 5, 6, 17, 13, 7)  # Plotly's numbers, without the crosses.


class Series(NamedTuple):
    name: str
    colour: str
    symbol: int
    rows: pandas.DataFrame


def split(
    cohort: Cohort, rows: pandas.DataFrame, by: str | None = None, structure: str | None = ALL
) -> Iterator[Series]:
    """By method. With an attribute, its groups take the colours, and each method has a symbol."""
    grouping, shown = cohort.grouping(by), set(rows["method"].unique())
    groups = grouping.of_rows(rows, structure) if grouping else None
    for number, method in enumerate(cohort.methods):
        if method not in shown:
            continue
        is_its = rows["method"] == method
        if groups is None:
            yield Series(method, style.method_colour(number), 0, rows[is_its])
            continue
        for place, group in enumerate(groups.cat.categories):
            if len(part := rows[is_its & (groups == group)]):
                name = f"{group}, {method}" if len(shown) > 1 else group
                yield Series(name, style.group_colour(place), _SYMBOLS[number % len(_SYMBOLS)], part)


def carried(rows: pandas.DataFrame) -> list[list[str]]:
    """What a click needs, then the words of the hover label."""
    cases, methods, labels, names = (
        rows[column].astype(str).tolist() for column in ("case", "method", "label", "structure")
    )
    safe = {words: style.text(words) for words in {*cases, *names}}
    return [
        [case, method, label, f"{safe[case]}, {safe[name]}"]
        for case, method, label, name in zip(cases, methods, labels, names, strict=True)
    ]


def markers(series: Series, x: Any, y: Any, hover: str) -> style.Trace:
    # Rows come worst first. Reversed, those are drawn on top, and the legend does not take a failure's cross.
    rows = series.rows[::-1]
    crowded, failed = len(rows) > 400, rows["failed"].to_numpy()
    marker = {"color": series.colour, "size": 4 if crowded else 8, "opacity": 0.55 if crowded else 0.8}
    return {
        "type": "scattergl" if len(rows) > MOST_POINTS else "scatter",
        "name": style.text(series.name),
        "x": np.asarray(x, dtype=float)[::-1],
        "y": np.asarray(y, dtype=float)[::-1],
        "mode": "markers",
        "marker": marker | {"symbol": np.where(failed, _CROSS, series.symbol) if failed.any() else series.symbol},
        "customdata": carried(rows),
        "hovertemplate": f"%{{customdata[3]}}<br>{hover}<extra></extra>",
    }
