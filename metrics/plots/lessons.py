"""Figures for lessons."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ..case.result import StructureScores
from ..lessons.course import Control, Dots, Reading, Setting
from . import style

_MOST_NUMBERED = 10
_LOG_FROM_MM = 60  # A distance beyond this flattens the other curves, unless the axis is logarithmic.
_LOG_LEAST_MM = 0.5  # A logarithmic axis cannot show 0, so all distances must be above this.


def curves(readings: Mapping[str, Sequence[Reading]], control: Control, value: Setting) -> style.Chart:
    """Each reading over a control's range, with the present value marked. Beside shares, distances are dashed."""
    kinds = {curve[0].is_distance for curve in readings.values()}
    traces = []
    for number, (name, curve) in enumerate(readings.items()):
        on_right = curve[0].is_distance and len(kinds) > 1
        sizes = [9 if setting == value else 0 for setting in control.values]
        line = {"color": style.method_colour(number), "width": 2, "dash": "dash" if on_right else "solid"}
        points = {"x": control.values, "y": [reading.value for reading in curve], "yaxis": "y2" if on_right else "y"}
        traces.append(
            {
                "type": "scatter",
                "name": name,
                "mode": "lines+markers",
                "line": line,
                "marker": {"size": sizes, "opacity": 1, "line": {"width": 0}},
                **points,
            }
        )
    distances = [reading.value for curve in readings.values() for reading in curve if reading.is_distance]
    squashed = len(kinds) == 1 and distances and min(distances) > _LOG_LEAST_MM and max(distances) > _LOG_FROM_MM
    distance = style.axis("mm", **({"type": "log", "dtick": 1} if squashed else {"rangemode": "tozero"}))
    axes: dict[str, Any] = {"yaxis": distance if kinds == {True} else style.axis("Score", rangemode="tozero")}
    if len(kinds) > 1:
        axes["yaxis2"] = distance | {"overlaying": "y", "side": "right", "showgrid": False, "tickmode": "auto"}
    return style.figure(
        traces,
        xaxis=style.axis(control.label),
        shapes=[style.upright(float(value), dash="dot")],
        showlegend=True,
        **axes,
    )


def sorted_distances(scored: StructureScores) -> style.Chart:
    """Each direction's distances in order, with the scores as levels."""
    names = (("Reference → prediction", style.REFERENCE), ("Prediction → reference", style.PREDICTION))
    traces = [
        style.trace(
            "scatter",
            name=name,
            x=np.linspace(0, 100, len(side.distances)),
            y=np.sort(side.distances),
            mode="markers",
            marker={"color": colour, "size": 4},
        )
        for side, (name, colour) in zip(scored.comparison.surfaces.directions, names, strict=True)
    ]
    levels = {name: scored.score(name.lower()) for name in ("HD", "HD95", "ASSD")}
    line = {
        "type": "line",
        "xref": "paper",
        "x0": 0,
        "x1": 1,
        "line": {"color": style.NEUTRAL, "width": 1, "dash": "dot"},
    }
    return style.figure(
        traces,
        xaxis=style.axis("Points, sorted (%)"),
        yaxis=style.axis("Distance (mm)", rangemode="tozero"),
        shapes=[style.upright(95, style.ALERT), *(line | {"y0": level, "y1": level} for level in levels.values())],
        annotations=[
            {"text": f"{name} {level:.2f}", "x": 10 + 22 * n, "y": level, "yshift": 7, "showarrow": False}
            for n, (name, level) in enumerate(levels.items())
        ],
    )


def dots(chart: Dots) -> style.Chart:
    traces = [
        style.trace(
            "scatter",
            name=name,
            x=np.arange(len(values)) + 1,
            y=values,
            mode="markers",
            marker={"color": style.method_colour(number), "size": 10},
        )
        for number, (name, values) in enumerate(chart.series.items())
    ]
    is_many = max(map(len, chart.series.values())) > _MOST_NUMBERED
    return style.figure(
        traces,
        xaxis=style.axis(chart.things, dtick=5 if is_many else 1),
        yaxis=style.axis(chart.measure, rangemode="tozero" if "mm" in chart.measure else "normal"),
        showlegend=len(traces) > 1,
    )
