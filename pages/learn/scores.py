"""A lesson's scores, as tiles and as charts in large type."""

from collections.abc import Sequence
from html import escape

from segsight.lessons.course import Dots, Example, Reading
from segsight.plots import lessons as figures
from segsight.plots import style
from segsight.plots.histogram import compared_histogram, distance_histogram

from ..viewer import components
from ..widgets import show

_MARGIN = {"l": 64, "r": 54, "t": 52, "b": 52, "autoexpand": False}
_TYPE_SIZE = 15  # In px, for the back of a room.


def tiles(readings: Sequence[Reading]) -> None:
    show.tiles([show.Tile(escape(reading.name), reading.text) for reading in readings])


def chart(figure: style.Chart, key: str) -> None:
    """With fixed margins, Plotly draws once instead of measuring and drawing again."""
    layout = figure["layout"] | {"dragmode": False, "margin": _MARGIN, "font": {"size": _TYPE_SIZE}}
    layout["legend"] = layout["legend"] | {"font": {"size": _TYPE_SIZE - 1}, "x": -0.08}
    axes = {name: _enlarged(axis) for name, axis in layout.items() if name.startswith(("xaxis", "yaxis"))}
    components.chart(figure | {"layout": layout | axes}, key)


def _enlarged(axis: dict) -> dict:
    return axis | {"automargin": False, "title": axis.get("title", {}) | {"font": {"size": _TYPE_SIZE}}}


def own_chart(example: Example) -> None:
    """The one that goes with the picture, if there is any."""
    if figure := _own_figure(example):
        chart(figure, "lesson-histogram")


def _own_figure(example: Example) -> style.Chart | None:
    result = example.result
    if example.chart is None:
        return None
    if isinstance(example.chart, Dots):
        return figures.dots(example.chart)
    if example.chart == "sorted":
        return figures.sorted_distances(result.select())
    methods = list(result.case.predictions)
    if len(methods) == 1:
        return distance_histogram(result)
    return compared_histogram(result, result.scored[0].structure.label, methods)
