"""Figures of a cohort. Each point or cell carries its case, its method and its structure's label."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas

from ..cohort.misses import Misses
from ..cohort.points import points
from ..cohort.values import ALL, Values
from ..errors import listed
from ..library import rating
from ..library.cohort import Cohort
from ..registration.result import Registration
from ..scores.catalog import find_metric
from . import style
from .histogram import empty
from .series import MOST_POINTS, Series, box, humans_band, markers, scale_for, split


def _value_axis(cohort: Cohort, key: str, values: pandas.Series) -> dict[str, Any]:
    return style.axis(cohort.heading(find_metric(key)), **scale_for(values))


def _unscored_words(values: Values) -> str:
    return f"Not shown, with an unusable reference: {style.text(listed(values.unscored, 3))}" if values.unscored else ""


def distributions(
    cohort: Cohort,
    metric: str = "hd95",
    structure: str = ALL,
    *,
    methods: Sequence[str] | None = None,
    by: str | None = None,
    misses: float | str = "diagonal",
) -> style.Chart:
    """Quartiles by structure or by group, with every case as a point. A cross is a failure, at the value that the rule
    gives it."""
    counted, grouping = cohort.values(metric, Misses.of(misses)), cohort.grouping(by)
    names = list(counted.structures)
    is_long = len(methods or cohort.methods) > style.MOST_TOLD_APART and not grouping
    side_by_side = (
        structure == ALL and len(cohort.table) <= MOST_POINTS and len(names) <= 20 and not (grouping or is_long)
    )
    rows = points(counted, None if side_by_side else structure).dropna(subset="value")
    rows = rows if methods is None else rows[rows["method"].isin(methods)]
    if is_long:
        return _method_by_method(cohort, counted, structure, rows)
    if grouping:
        of_rows = grouping.of_rows(rows, structure)
        groups, rows = list(of_rows.cat.categories), rows.assign(place=of_rows.cat.codes.astype(int))
    elif side_by_side:
        groups, rows = names, rows.assign(place=rows["structure"].map({name: n for n, name in enumerate(names)}))
    else:
        groups, rows = ["Mean over the structures" if structure == ALL else structure], rows.assign(place=0)
    every = list(split(cohort, rows))
    width, traces = 0.8 / max(len(every), 1), []
    for number, series in enumerate(every):
        places, values = series.rows["place"] + (number + 0.5) * width - 0.4, series.rows["value"]
        jitter = np.random.default_rng(0).uniform(-0.33, 0.33, len(values)) * width
        traces += [
            box(values.groupby(places), series.colour, 0.85 * width),
            markers(series, places + jitter, values, "%{y:.3f}"),
        ]
    bands: list[dict[str, Any]] = []
    for place, name in enumerate(names if side_by_side else [structure] * len(groups)):
        if ends := rating.humans_range(cohort, metric, name, counted.misses):
            bands.append(humans_band((place - 0.47, place + 0.47), ends, is_named=not bands))
    ticks = {
        "tickvals": list(range(len(groups))),
        "ticktext": list(map(style.text, groups)),
        "range": [-0.5, len(groups) - 0.5],
    }
    across = style.axis("<br>".join(filter(None, [style.text(by or ""), _unscored_words(counted)])), **ticks)
    return style.figure(
        traces, xaxis=across, yaxis=_value_axis(cohort, metric, rows["value"]), shapes=bands, showlegend=True
    )


def _method_by_method(cohort: Cohort, counted: Values, structure: str, rows: pandas.DataFrame) -> style.Chart:
    """A line for each, since so many colours cannot be told apart."""
    every, traces = list(split(cohort, rows)), []
    for place, series in enumerate(every):
        values = series.rows["value"]
        jitter = np.random.default_rng(0).uniform(-0.22, 0.22, len(values))
        dots = markers(series, values, place + jitter, "%{x:.3f}")
        dots["marker"]["size"] = 5
        traces += [box(values.groupby(np.full(len(values), place)), series.colour, 0.75, is_level=True), dots]
    ends = rating.humans_range(cohort, counted.metric.key, structure, counted.misses)
    across: dict[str, Any] = _value_axis(cohort, counted.metric.key, rows["value"]) | {"showgrid": True}
    about = "the band is the humans' range" if ends else "", _unscored_words(counted)
    across["title"]["text"] = "; ".join(filter(None, [across["title"]["text"], *about]))
    ticks = {"tickvals": list(range(len(every))), "ticktext": [style.text(series.name) for series in every]}
    down = style.axis("", **ticks, range=[len(every) - 0.4, -0.6], showgrid=False, tickfont={"size": 11})
    return style.figure(
        traces,
        xaxis=across,
        yaxis=down,
        shapes=[humans_band(x=ends)] if ends else [],
        showlegend=False,
        margin=style.MARGIN | {"t": 6},
    )


def _paired(cohort: Cohort, structure: str, misses: Misses, keys: tuple[str, str]) -> pandas.DataFrame:
    chosen = None if structure == ALL and len(cohort.table) <= MOST_POINTS else structure
    first, second = (points(cohort.values(key, misses), chosen) for key in keys)
    on = ["case", "run", *(["structure"] if chosen is None else [])]
    return second.merge(first[[*on, "value"]], on=on, suffixes=("", " first")).dropna(subset=["value", "value first"])


def overlap_against_boundary(
    cohort: Cohort, structure: str = ALL, *, by: str | None = None, misses: float | str = "diagonal"
) -> style.Chart:
    """Dice against HD95. The upper right holds good overlap with a bad boundary."""
    rows = _paired(cohort, structure, Misses.of(misses), ("dice", "hd95"))
    traces = [
        markers(series, series.rows["value first"], series.rows["value"], "Dice %{x:.3f}, HD95 %{y:.2f}")
        for series in split(cohort, rows, by, structure)
    ]
    ends = [rating.humans_range(cohort, key, structure, Misses.of(misses)) for key in ("dice", "hd95")]
    corner = {
        "text": "good overlap, bad boundary ↗",
        "x": 1,
        "y": 1,
        "xref": "paper",
        "yref": "paper",
        "yanchor": "bottom",
        "showarrow": False,
    }
    return style.figure(
        traces,
        xaxis=style.axis(
            "<br>".join(filter(None, ["Dice", _unscored_words(cohort.values("dice", Misses.of(misses)))]))
        ),
        yaxis=_value_axis(cohort, "hd95", rows["value"]),
        annotations=[corner],
        shapes=[humans_band(*ends, is_named=True)]
        if all(ends) and (structure != ALL or len(cohort.structures) == 1)
        else [],
        showlegend=True,
    )


def method_against_method(
    cohort: Cohort,
    methods: tuple[str, str],
    metric: str = "hd95",
    structure: str = ALL,
    *,
    by: str | None = None,
    misses: float | str = "diagonal",
) -> style.Chart:
    """Each case under two methods. A point carries the method that did worse on it."""
    chosen = None if structure == ALL and len(cohort.table) <= MOST_POINTS else structure
    rows = points(cohort.values(metric, Misses.of(misses)), chosen).dropna(subset="value")
    on = ["case", *(["structure"] if chosen is None else [])]
    rows = rows[rows["method"].isin(methods)]
    values = rows.pivot_table(index=on, columns="method", values="value").reindex(columns=list(methods)).dropna()
    if values.empty:
        return empty("No case has a value under both methods.")
    rows = rows.drop_duplicates(on).set_index(on, drop=False).loc[values.index]
    rows = rows.assign(across=values[methods[0]], up=values[methods[1]]).reset_index(drop=True)
    every = [Series("", style.method_colour(0), 0, rows)]
    if grouping := cohort.grouping(by):
        groups = grouping.of_rows(rows, structure)
        every = [
            Series(name, style.group_colour(n), 0, rows[groups == name]) for n, name in enumerate(groups.cat.categories)
        ]
    traces = [markers(one, one.rows["across"], one.rows["up"], "%{x:.3f} against %{y:.3f}") for one in every]
    ends = [values.min(axis=None), values.max(axis=None)]
    equal = {
        "type": "scatter",
        "x": ends,
        "y": ends,
        "mode": "lines",
        "showlegend": False,
        "line": {"color": style.NEUTRAL, "dash": "dot"},
        "hoverinfo": "skip",
    }
    scale = _value_axis(cohort, metric, values.stack())
    across, up = (f"{style.text(method)}: {scale['title']['text']}" for method in methods)
    across = "<br>".join(filter(None, [across, _unscored_words(cohort.values(metric, Misses.of(misses)))]))
    axes = [scale | style.axis(title) for title in (across, up)]
    return style.figure([*traces, equal], xaxis=axes[0], yaxis=axes[1], showlegend=bool(by))


def accuracy_against_folding(cohort: Cohort | Registration, *, by: str | None = None) -> style.Chart:
    """Each registered pair's mean Dice, or else its TRE or its NMI, over its folding."""
    if isinstance(cohort, Cohort):
        cohort = cohort.by_run
    pairs = cohort.pairs if isinstance(cohort, Cohort) else cohort.summary
    key = next(
        (key for key in ("dice_mean", "tre_mean", "nmi", "sdlogj") if key in pairs and pairs[key].notna().any()), None
    )
    if key is None or pairs["folding"].isna().all():
        return empty("Folding needs a transform, and none was given.")
    rows = pairs.assign(label="", structure=pairs["method"], failed=False)
    each = (
        Series(name, style.method_colour(n), 0, rows[rows["method"] == name]) for n, name in enumerate(cohort.methods)
    )
    traces = [
        markers(series, 100 * series.rows["folding"], series.rows[key], "%{y:.3f} with %{x:.3f}% folding")
        for series in (split(cohort, rows, by) if isinstance(cohort, Cohort) else each)
    ]
    heading = find_metric(key).heading(pairs["unit"].iloc[0], "", None)
    most = max(100 * pairs["folding"].max(), 0.01)
    across = style.axis("Folding (% of voxels)", range=[-0.05 * most, 1.05 * most])
    return style.figure(traces, xaxis=across, yaxis=style.axis(heading), showlegend=True)
