"""A lesson's picture, tiles and charts."""

from collections.abc import Sequence
from dataclasses import replace
from html import escape
from typing import Unpack

from segsight.case.result import StructureScores
from segsight.geometry.grid import Grid
from segsight.geometry.volume import Volume
from segsight.lessons.course import Dots, Example, Pane, Reading
from segsight.masks.mask import Mask
from segsight.plots import lessons as figures
from segsight.plots import style
from segsight.plots.histogram import compared_histogram, distance_histogram
from segsight.plots.scales import error_span
from segsight.viewer import errors, scene, structures
from segsight.viewer.payloads import Part
from segsight.viewer.sources import enclosure
from segsight.viewer.types import Layer, Look, Overlay, Scene, Settings

from ..viewer import components
from ..widgets import show

_ANY_ERROR = 1e-6  # As a tolerance, in mm.
_DETERMINANTS = (0.0, 2.0)
_MARGIN = {"l": 64, "r": 54, "t": 52, "b": 52, "autoexpand": False}
_TYPE_SIZE = 15  # In px, for the back of a room.


def _picture(identity: object, image: Volume, grid: Grid, **look: Unpack[Look]) -> Layer:
    return scene.image_layer(identity, lambda: image, grid, **look)


def _of_method(key: object, drawn: Sequence[StructureScores], image: Volume | None) -> list[Layer]:
    layers = [_picture((key, "scan"), image, drawn[0].aligned.grid, window=(0, 1))] if image else []
    if len(drawn) == 1:
        return layers + structures.slice_layers(key, lambda: drawn, 95, [0, 0, 0], tinted=not image)
    return layers + errors.error_layers(key, lambda: drawn, 95, tinted=not image)


def _of_pair(key: object, pane: Pane, example: Example, grid: Grid) -> list[Layer]:
    layers = [_picture((key, "scan"), pane.scan, grid, window=(0, 1))]
    if pane.moves:
        layers.append(_picture((key, "moves"), pane.moves, grid, colour=style.QUIET_SURFACE) | {"kind": "grid"})
    if pane.determinants:
        look = Look(window=_DETERMINANTS, colours=style.colour_stops("volume"), blend="add", reads="det J")
        layers.append(_picture((key, "det J"), pane.determinants, grid, **look))
    if example.has_outlines:
        structure = example.result.select().structure
        layers += scene.contour_layers(key, [Part(structure.reference)].copy, [Part(structure.prediction)].copy)
    return layers


def _marks(key: object, example: Example) -> list[Layer]:
    layers = [
        scene.mask_layer("fill", (key, name), [Part(Mask.from_array(array))].copy, colour=style.FOLD, key=name)
        | {"opacity": 1}
        for name, array in example.marked.items()
    ]
    if example.arrows is not None:
        layers.append({"kind": "arrows", "colour": "#ffffff", "arrows": example.arrows.tolist()})
    return layers


def _overlays(example: Example, drawn: Sequence[StructureScores], *, is_plain: bool) -> list[Overlay]:
    """A lesson on overlap, which comes before any distance, offers nothing else."""
    if example.panes or is_plain or example.overlay == errors.PLAIN:
        has_determinants = any(pane.determinants for pane in example.panes)
        bar = scene.colour_bar("volume", "det J", _DETERMINANTS) if has_determinants else None
        return [scene.overlay(errors.PLAIN, bar=bar, dim=bool(example.panes))]
    low, high = error_span(drawn)
    every = errors.error_overlays(drawn[0].aligned.grid.unit, 95, (round(low, 3), high), is_fixed=False)
    is_of_overlap = not any(reading.is_distance or reading.metric.uses_tolerance for reading in example.readings)
    names = [example.overlay, *[errors.SURFACE] * (not is_of_overlap), errors.OVERLAP]
    return [every[name] for name in dict.fromkeys(names)]


def example_scene(
    example: Example, key: object, identity: object, *, is_plain: bool = False, **settings: Unpack[Settings]
) -> Scene:
    """One that ``is_plain`` has only the outlines, and gives no error away."""
    result, grid = example.result, example.result.scored[0].aligned.grid
    # Only a lesson that scores by a tolerance leaves the errors within it uncoloured.
    has_tolerance = any(reading.metric.uses_tolerance for reading in example.readings)
    drawn = [scored if has_tolerance else replace(scored, tolerance=_ANY_ERROR) for scored in result.scored]
    panes = [(pane.title, _of_pair((key, pane.title), pane, example, grid)) for pane in example.panes]
    for method in () if panes else result.case.predictions:
        layers = _of_method((key, method), [one for one in drawn if one.method == method], result.case.image)
        layers = [layer for layer in layers if not (is_plain and layer["kind"] == "hidden")]
        panes.append((method if len(result.case.predictions) > 1 else "", layers))
    panes = [(title, layers + _marks(key, example)) for title, layers in panes]
    overlays = _overlays(example, drawn, is_plain=is_plain)
    settings["enclosed"] = {
        layer["source"].address: enclosure(layer["source"].produce({}))
        for _, layers in panes
        for layer in layers
        if "source" in layer and layer["kind"] != "partners"
        if overlays[0]["name"] in layer.get("overlays", [overlays[0]["name"]])
    }
    if example.pair:
        settings["contourKeys"] = [(style.REFERENCE, "Fixed labels"), (style.PREDICTION, "Warped labels")]
    settings |= {"hint": "Point at the picture to read its values", "tools": False, "edges": example.shows_pixels}
    return scene.scene((identity, grid.shape), grid, panes, overlays, scene.Place((0, 0, 0)), **settings)


def tiles(readings: Sequence[Reading]) -> None:
    show.tiles([(escape(reading.name), reading.text, "") for reading in readings])


def chart(figure: style.Chart, key: str) -> None:
    """With fixed margins, Plotly draws once instead of measuring and drawing again."""
    layout = figure["layout"] | {"dragmode": False, "margin": _MARGIN, "font": {"size": _TYPE_SIZE}}
    layout["legend"] = layout["legend"] | {"font": {"size": _TYPE_SIZE - 1}, "x": -0.08}
    axes = {name: _enlarged(axis) for name, axis in layout.items() if name[1:5] == "axis"}
    components.chart(figure | {"layout": layout | axes}, key)


def _enlarged(axis: dict) -> dict:
    return axis | {"automargin": False, "title": axis.get("title", {}) | {"font": {"size": _TYPE_SIZE}}}


def own_chart(example: Example) -> None:
    """The one that goes with the picture, if there is any."""
    result = example.result
    label, methods = result.scored[0].structure.label, list(result.case.predictions)
    if isinstance(example.chart, Dots):
        chart(figures.dots(example.chart), "lesson-histogram")
    elif example.chart == "sorted":
        chart(figures.sorted_distances(result.select()), "lesson-histogram")
    elif example.chart == "histogram":
        figure = distance_histogram(result) if len(methods) == 1 else compared_histogram(result, label, methods)
        chart(figure, "lesson-histogram")
