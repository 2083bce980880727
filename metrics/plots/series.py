"""What the charts of a cohort share: points that lead back to their cases, coloured by method or by group."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas

from ..cohort.values import ALL
from ..library.cohort import Cohort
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
    """By method, the best first. With an attribute, its groups take the colours, and each method has a symbol."""
    grouping, shown = cohort.grouping(by), set(rows["method"].unique())
    groups = grouping.of_rows(rows, structure) if grouping else None
    for method in filter(shown.__contains__, cohort.ranked_methods):
        number, is_its = cohort.methods.index(method), rows["method"] == method
        if groups is None:
            yield Series(method, style.method_colour(number), 0, rows[is_its])
            continue
        for place, group in enumerate(groups.cat.categories):
            if len(part := rows[is_its & (groups == group)]):
                name = f"{group}, {method}" if len(shown) > 1 else group
                yield Series(name, style.group_colour(place), _SYMBOLS[number % len(_SYMBOLS)], part)


def scale_for(values: pandas.Series) -> dict[str, str]:
    """An axis is logarithmic where a few failures would squash all the rest."""
    is_spread = values.min() > 0 and values.max() > 15 * values.median()
    return {"type": "log", "dtick": "D2", "minorloglabels": "complete"} if is_spread else {}


def carried(rows: pandas.DataFrame) -> list[list[str]]:
    """What a click needs, then the words of the hover label."""
    run = "run" if "run" in rows else "method"
    cases, methods, labels, names = (
        rows[column].astype(str).tolist() for column in ("case", run, "label", "structure")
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


def box(values: Any, colour: str, width: float, *, is_level: bool = False) -> style.Trace:
    """The quartiles of values that are grouped by their place on the other axis."""
    shares = {"q1": 0.25, "median": 0.5, "q3": 0.75}
    quartiles = {name: values.quantile(share).tolist() for name, share in shares.items()}
    places = {"y" if is_level else "x": values.size().index.tolist(), "orientation": "h" if is_level else "v"}
    look = {"width": width, "line": {"color": colour, "width": 1.2}, "opacity": 0.45}
    return style.trace("box", **places, **quartiles, **look, hoverinfo="skip", showlegend=False)


def humans_band(
    x: Sequence[float] | None = None, y: Sequence[float] | None = None, *, is_named: bool = False
) -> dict[str, Any]:
    """Their range, over all of an axis that is not given. Its edge keeps a narrow one in sight."""
    shape: dict[str, Any] = {"type": "rect", "name": "Humans' range", "showlegend": is_named, "layer": "below"}
    for name, ends in (("x", x), ("y", y)):
        shape |= (
            {f"{name}0": min(ends), f"{name}1": max(ends)}
            if ends
            else {f"{name}0": 0, f"{name}1": 1, f"{name}ref": "paper"}
        )
    return shape | {"fillcolor": style.HUMANS, "opacity": 0.3, "line": {"color": style.HUMANS, "width": 1.5}}
