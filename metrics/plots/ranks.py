"""Charts of a leaderboard, and of the raters' agreement."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..cohort.misses import Misses
from ..cohort.points import points
from ..cohort.raters.inter_rater import InterRater, Pair
from ..cohort.statistics.leaderboard import Leaderboard
from ..cohort.values import ALL
from ..library import rating
from ..library.cohort import Cohort
from . import style
from .series import Series, box, humans_band, markers, scale_for

_LOSES_TO_WINS = ["#b35806", "#f1a340", "#ececec", "#74add1", "#2166ac"]


def _method_axis(methods: Sequence[str], **more: object) -> dict:
    return style.axis("", tickvals=list(range(len(methods))), ticktext=list(map(style.text, methods)), **more)


def stability(board: Leaderboard) -> style.Chart:
    """How often each method gets each rank when the cases are resampled. A cross is its actual rank."""
    order, table, count = board.order, board.table, len(board.order)
    traces = []
    for place, method in enumerate(order):
        number = board.methods.index(method)
        shares = np.bincount(board.resampled_ranks[:, number], minlength=count + 1) / len(board.resampled_ranks)
        ranks = np.flatnonzero(shares)
        sizes = np.maximum(np.sqrt(shares[ranks]) * min(340 / count, 34), 2)
        traces.append(
            style.trace(
                "scatter",
                x=ranks,
                y=np.full(len(ranks), place),
                mode="markers",
                marker={"size": sizes, "color": style.method_colour(number), "opacity": 0.8, "line": {"width": 0}},
                customdata=shares[ranks],
                hovertemplate="Rank %{x} in %{customdata:.0%} of resamples<extra></extra>",
            )
        )
    cross = {"symbol": 4, "size": 6, "color": "#333333", "line": {"color": "#ffffff", "width": 0.5}}
    traces.append(
        style.trace(
            "scatter", x=table["rank"].tolist(), y=list(range(count)), mode="markers", marker=cross, hoverinfo="skip"
        )
    )
    ticks = list(range(1, count + 1, -(-count // 15)))
    return style.figure(
        traces,
        xaxis=style.axis("Rank when the cases are resampled", tickvals=ticks, range=[0.4, count + 0.6]),
        yaxis=_method_axis(order, range=[count - 0.4, -0.6]),
        showlegend=False,
    )


def duels(board: Leaderboard) -> style.Chart:
    """Who beats whom: the share of the untied cases that a row's method wins. Each cell carries both."""
    order, count = board.order, len(board.order)
    shares, marks = np.full((count, count), np.nan), np.full((count, count), "", object)
    carried = np.full((count, count, 3), "", object)
    for row in board.duels.itertuples():
        for method, other, wins, losses in (
            (row.method, row.other, row.wins, row.losses),
            (row.other, row.method, row.losses, row.wins),
        ):
            at = order.index(method), order.index(other)
            shares[at], marks[at] = 100 * wins / (wins + losses) if wins + losses else 50, "●" * (row.beats == method)
            words = f"{method} against {other}: {wins} won, {losses} lost"
            carried[at] = method, other, style.text(words)
    cells = style.trace(
        "heatmap",
        z=shares,
        text=marks.tolist(),
        texttemplate="%{text}",
        customdata=carried.tolist(),
        hovertemplate="%{customdata[2]}<extra></extra>",
        hoverongaps=False,
        xgap=1,
        ygap=1,
        zmin=0,
        zmax=100,
        colorscale=style.colour_scale(_LOSES_TO_WINS),
        colorbar={
            "title": {"text": "Cases that the row wins (%)", "side": "right"},
            "thickness": 10,
            "outlinewidth": 0,
        },
    )
    across = _method_axis(order) | style.axis("A dot: the row beats the column")
    return style.figure([cells], xaxis=across, yaxis=_method_axis(order, range=[count - 0.5, -0.5], showgrid=False))


class _Line(NamedTuple):
    title: str
    pairs: list[Pair]
    colour: str


def _lines(cohort: Cohort, humans: InterRater, methods: Sequence[str]) -> list[_Line]:
    """One for each two humans. One or two methods have one with each human, and more have one with them all."""
    lines = [_Line(" – ".join(pair), [pair], style.HUMANS) for pair in humans.pairs_among(humans.humans)]
    shown = [method for method in cohort.ranked_methods if method in humans.runs and method in methods]
    for method in shown:
        colour = style.method_colour(cohort.methods.index(method))
        with_each = {human: [(human, run) for run in humans.runs[method]] for human in humans.humans}
        if len(shown) > 2:
            lines.append(_Line(f"{method} – all", [pair for pairs in with_each.values() for pair in pairs], colour))
            continue
        for human, pairs in with_each.items():
            if humans.columns_of(pairs):
                lines.append(_Line(f"{method} – {human}", pairs, colour))
    return lines


def agreement(
    cohort: Cohort,
    metric: str = "dice",
    structure: str = ALL,
    *,
    methods: Sequence[str] | None = None,
    misses: float | str = "diagonal",
) -> style.Chart:
    """Each case's score for each two humans, and for each method with each human, over the humans' range."""
    humans = rating.inter_rater(cohort, metric, Misses.of(misses).rule)
    structure = humans.values.resolve(structure)
    rows = points(humans.values_of(structure), structure).dropna(subset="value")
    lines = _lines(cohort, humans, methods or cohort.methods)
    # A point leads to the side that is judged, or if that is no method, to the first.
    runs = cohort.study.methods
    leads_to = {str(number): other if other in runs else runs[0] for number, (_, other) in enumerate(humans.pairs)}
    rows = rows.assign(run=rows["method"].map(leads_to))
    traces = []
    for place, (_, pairs, colour) in enumerate(lines):
        own = rows[rows["method"].isin(list(map(str, humans.columns_of(pairs))))]
        if len(own):
            jitter = np.random.default_rng(0).uniform(-0.25, 0.25, len(own))
            traces.append(box(own["value"].groupby(np.full(len(own), place)), colour, 0.7, is_level=True))
            traces.append(markers(Series("", colour, 0, own), own["value"], place + jitter, "%{x:.3f}"))
    ends = humans.range(structure)
    title = f"{cohort.heading(humans.values.metric)}; the band is the range of the humans' means"
    return style.figure(
        traces,
        xaxis=style.axis(title, showgrid=True, **scale_for(rows["value"])),
        yaxis=_method_axis([line.title for line in lines], range=[len(lines) - 0.4, -0.6], showgrid=False),
        shapes=[] if np.isnan(ends[0]) or humans.values.is_absolute else [humans_band(x=ends)],
        showlegend=False,
    )
