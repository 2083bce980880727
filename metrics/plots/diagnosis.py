"""Charts of why a method fails, and of how its volumes and lesions agree."""

from collections.abc import Sequence

import numpy as np
import pandas

from ..cohort.diagnosis.examination import KINDS
from ..cohort.misses import Misses
from ..cohort.statistics.volumes import limits_of_agreement
from ..cohort.values import ALL
from ..errors import counted
from ..library.cohort import Cohort
from . import style
from .histogram import empty
from .series import MOST_POINTS, Series, markers, split

_MOST_CONFUSED = 24  # Pairs of structures.
_FEWEST_CELLS = 5  # That an axis has room for, so that one does not fill the chart.
_PALE_TO_DARK = ["#f6d3b3", "#f0a868", "#d55e00", "#6b2400"]
_PATTERNS = ("", "/", ".", "x", "-", "|", "+", "\\")
_MOST_LIMITS = 4  # Series whose limits of agreement are drawn.


def _of(
    cohort: Cohort, rows: pandas.DataFrame, methods: Sequence[str] | None, structure: str = ALL
) -> pandas.DataFrame:
    rows = rows if structure == ALL else rows[rows["structure"] == structure]
    return rows if methods is None else rows[rows["method"].isin(cohort.runs_of(methods))]


def _in_groups(cohort: Cohort, table: pandas.DataFrame, by: str | None, structure: str) -> list[Series]:
    """Of a table that has a column of groups already."""
    if not (grouping := cohort.grouping(by)):
        return list(split(cohort.by_run, table))
    groups, several = list(grouping.of(structure).cat.categories), table["method"].nunique() > 1
    return [
        Series(f"{group}, {method}" if several else group, style.group_colour(place), number, rows)
        for number, (method, of_method) in enumerate(table.groupby("method", sort=False))
        for place, group in enumerate(groups)
        if len(rows := of_method[of_method[table.attrs["by"]] == group])
    ]


def error_budget(
    cohort: Cohort,
    metric: str = "hd95",
    structure: str = ALL,
    *,
    methods: Sequence[str] | None = None,
    by: str | None = None,
    misses: float | str = "diagonal",
) -> style.Chart:
    """What each kind of failure costs the mean. Each bar carries its method and its kind."""
    values, table = cohort.values(metric, Misses.of(misses)), cohort.error_budget(metric, by=by, misses=misses)
    structure = values.resolve(structure)
    table = _of(cohort, table[table["structure"] == structure], methods)
    costs = table[table["cases"] > 0].groupby("kind")["cost"].max().fillna(0)
    if costs.empty:
        return empty("There is no failure beyond the tolerance.")
    kinds = sorted(costs.index, key=lambda kind: (-costs[kind], KINDS.index(kind)))
    traces = []
    for series in _in_groups(cohort, table, by, structure):
        rows = series.rows[series.rows["cases"] > 0]
        pairs = list(rows.itertuples())
        traces.append(
            style.trace(
                "bar",
                name=style.text(series.name),
                orientation="h",
                offsetgroup=series.name,
                x=rows["cost"].fillna(0).tolist(),
                y=[kinds.index(row.kind) for row in pairs],
                marker={"color": series.colour, "pattern": {"shape": _PATTERNS[series.symbol % len(_PATTERNS)]}},
                text=[
                    style.text(f"{values.words(row.cost)}, {counted(row.cases, values.sampling_unit)}") for row in pairs
                ],
                textposition="outside",
                cliponaxis=False,
                constraintext="none",
                customdata=[
                    [row.method, row.kind, values.words(row.score), values.words(row.if_corrected)] for row in pairs
                ],
                hovertemplate="%{customdata[2]}; if corrected, %{customdata[3]}<extra></extra>",
            )
        )
    low, high = (
        min(table["cost"].min(), 0),
        max(table["cost"].max(), 0.02 * values.shortfall(table["score"].max()), 1e-3),
    )
    title = f"Cost to the {values.mean_name}" + (
        f" ({symbol})" if (symbol := values.metric.symbol(cohort.unit, cohort.measure_unit)) else ""
    )
    room = 0.45 * (high - low)
    return style.figure(
        traces,
        xaxis=style.axis(title, range=[low - room * (low < 0), high + room], showgrid=True, zeroline=True),
        yaxis=style.axis(
            "",
            tickvals=list(range(len(kinds))),
            ticktext=[kind.replace("for another", "for another<br>") for kind in kinds],
            range=[max(len(kinds), 4) - 0.5, -0.5],
            showgrid=False,
        ),
        bargap=0.3,
        showlegend=True,
    )


def confusion_matrix(cohort: Cohort, method: str) -> style.Chart:
    """The share of each structure that is taken for each other. Each cell carries both."""
    every = _of(cohort, cohort.confusions(), [method])
    if every.empty:
        return empty(style.text(f"Beyond the tolerance, {method} takes no structure for another."))
    table = every.sort_values("share", ascending=False, kind="stable")[:_MOST_CONFUSED]
    names = {*table["structure"], *table["taken_for"]}
    order = [name for name in cohort.structures if name in names] + sorted(names - set(cohort.structures))
    down, across = ([name for name in order if name in set(table[side])] for side in ("structure", "taken_for"))
    table = every[every["structure"].isin(down) & every["taken_for"].isin(across)]
    shares, carried = np.full((len(down), len(across)), np.nan), np.full((len(down), len(across), 3), "", object)
    cases = np.full(shares.shape, "", object)
    for row in table.itertuples():
        at = down.index(row.structure), across.index(row.taken_for)
        words = f"{row.structure} taken for {row.taken_for}: {row.share:.1%} of it, in {counted(row.cases, 'case')}"
        shares[at], cases[at], carried[at] = (
            100 * row.share,
            str(row.cases),
            (row.structure, row.taken_for, style.text(words)),
        )
    cells = style.trace(
        "heatmap",
        z=shares,
        text=cases.tolist(),
        texttemplate="%{text}",
        customdata=carried.tolist(),
        hovertemplate="%{customdata[2]}<extra></extra>",
        hoverongaps=False,
        xgap=2,
        ygap=2,
        zmin=0,
        colorscale=style.colour_scale(_PALE_TO_DARK),
        colorbar={
            "title": {"text": "% of its volume, over all cases", "side": "right"},
            "thickness": 10,
            "outlinewidth": 0,
        },
    )

    def axis(title: str, names: list[str], **more: object) -> dict:
        ticks = {"tickvals": list(range(len(names))), "ticktext": list(map(style.text, names)), "showgrid": True}
        return style.axis(style.text(title), **ticks, **more)

    some = f", of {len(every):,} pairs the worst" if len(table) < len(every) else ""
    ends = [[-0.5, max(len(names), _FEWEST_CELLS) - 0.5] for names in (across, down)]
    return style.figure(
        [cells],
        xaxis=axis(f"Taken by {method} for (numbers are cases{some})", across, range=ends[0]),
        yaxis=axis("In the reference", down, range=ends[1][::-1]),
    )


def bland_altman(
    cohort: Cohort, structure: str = ALL, *, methods: Sequence[str] | None = None, by: str | None = None
) -> style.Chart:
    """Each case's difference in volume over its mean, with the bias and the limits of agreement of one structure."""
    rows, unit = _of(cohort, cohort.volumes, methods, structure).assign(failed=False), cohort.measure_unit
    if rows.empty:
        return empty("There are no volumes to compare.")
    is_one = rows["structure"].nunique() == 1
    if not is_one and len(rows) > MOST_POINTS:
        totals = rows.groupby(["case", "method"], sort=False)[["reference", "prediction"]].sum()
        rows, is_one = totals.reset_index().assign(structure="all together", label="", failed=False), True
    rows = rows.assign(mean=(rows["prediction"] + rows["reference"]) / 2, excess=rows["prediction"] - rows["reference"])
    traces, lines, every = [], [], list(split(cohort.by_run, rows, by, structure))
    for series in every:
        traces.append(markers(series, series.rows["mean"], series.rows["excess"], f"%{{y:+.3g}} {unit}"))
        if is_one and len(every) <= _MOST_LIMITS:
            differences = series.rows["excess"]
            if cohort.units is not None:
                differences = differences.groupby(series.rows["case"].map(cohort.units)).mean()
            bias, _, low, high = limits_of_agreement(differences.to_numpy())
            heights = ((bias, "solid"), (low, "dash"), (high, "dash"))
            lines += [style.level(y, series.colour, dash) for y, dash in heights if np.isfinite(y)]
    scale = {} if is_one else {"type": "log", "dtick": "D2", "minorloglabels": "complete"}
    about = "; the lines are the bias and the limits of agreement" if lines else ""
    return style.figure(
        traces,
        xaxis=style.axis(f"Mean of the two volumes ({unit}){about}", **scale),
        yaxis=style.axis(f"Prediction − reference ({unit})", zeroline=True),
        shapes=lines,
        showlegend=True,
    )


def lesion_recall(
    cohort: Cohort, structure: str = ALL, *, methods: Sequence[str] | None = None, by: str | None = None
) -> style.Chart:
    """The share of the reference's lesions that are found, in each class of size. Each bar carries its method."""
    table = _of(cohort, cohort.lesion_recall(by=by), methods, structure)
    if table.empty:
        return empty("The references have no lesions.")
    classes = sorted(set(zip(table["size_from"], table["size_to"], strict=True)))
    places, traces = {low: number for number, (low, _) in enumerate(classes)}, []
    for series in _in_groups(cohort, table, by, structure):
        sums = series.rows.groupby("size_from")[["found", "lesions"]].sum()
        traces.append(
            style.trace(
                "bar",
                name=style.text(series.name),
                x=[places[low] for low in sums.index],
                y=(100 * sums["found"] / sums["lesions"]).tolist(),
                text=[f"{found:,}/{lesions:,}" for found, lesions in sums.to_numpy().tolist()],
                textposition="outside",
                cliponaxis=False,
                marker={"color": series.colour, "pattern": {"shape": _PATTERNS[series.symbol % len(_PATTERNS)]}},
                customdata=[[series.rows["method"].iloc[0]]] * len(sums),
                hovertemplate="%{text} found<extra></extra>",
            )
        )
    ticks = {"tickvals": list(places.values()), "ticktext": [f"{low:g} to {high:g}" for low, high in classes]}
    return style.figure(
        traces,
        xaxis=style.axis(f"Size of the lesion ({cohort.measure_unit})", **ticks),
        yaxis=style.axis("Lesions found (%)", range=[0, 108]),
        showlegend=True,
    )
