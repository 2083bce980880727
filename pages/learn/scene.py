"""What the viewer draws for a lesson's example."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Unpack

import numpy as np

from segsight.case.result import StructureScores
from segsight.geometry.grid import Grid
from segsight.geometry.volume import Volume
from segsight.lessons.course import Example, Pane
from segsight.masks.mask import Mask
from segsight.plots import style
from segsight.plots.scales import error_span
from segsight.viewer import errors, scene, structures
from segsight.viewer.payloads import Part
from segsight.viewer.sources import enclosure
from segsight.viewer.types import Layer, Look, Overlay, Scene, Settings

_ANY_ERROR = 1e-6  # As a tolerance, in mm.
_DETERMINANTS = (0.0, 2.0)

_TitledPane = tuple[str, list[Layer]]


def _image_layer(identity: object, image: Volume, grid: Grid, **look: Unpack[Look]) -> Layer:
    return scene.image_layer(identity, lambda: image, grid, **look)


def _method_layers(key: object, drawn: Sequence[StructureScores], image: Volume | None) -> list[Layer]:
    layers = []
    if image:
        layers.append(_image_layer((key, "scan"), image, drawn[0].aligned.grid, window=(0, 1)))
    if len(drawn) == 1:
        return layers + structures.slice_layers(key, lambda: drawn, 95, [0, 0, 0], tinted=not image)
    return layers + errors.error_layers(key, lambda: drawn, 95, tinted=not image)


def _pair_layers(key: object, pane: Pane, example: Example, grid: Grid) -> list[Layer]:
    layers = [_image_layer((key, "scan"), pane.scan, grid, window=(0, 1))]
    if pane.moves:
        layers.append(_image_layer((key, "moves"), pane.moves, grid, colour=style.QUIET_SURFACE) | {"kind": "grid"})
    if pane.determinants:
        look = Look(window=_DETERMINANTS, colours=style.colour_stops("volume"), blend="add", reads="det J")
        layers.append(_image_layer((key, "det J"), pane.determinants, grid, **look))
    if example.has_outlines:
        structure = example.result.select().structure
        layers += scene.contour_layers(key, lambda: [Part(structure.reference)], lambda: [Part(structure.prediction)])
    return layers


def _pointed_out(key: object, name: str, array: np.ndarray) -> Layer:
    parts = [Part(Mask.from_array(array))]
    return scene.mask_layer("fill", (key, name), lambda: parts, colour=style.FOLD, key=name, opacity=1)


def _marks(key: object, example: Example) -> list[Layer]:
    """What the lesson points out, on top of every pane."""
    layers = [_pointed_out(key, name, array) for name, array in example.marked.items()]
    if example.arrows is not None:
        layers.append({"kind": "arrows", "colour": "#ffffff", "arrows": example.arrows.tolist()})
    return layers


def _as_drawn(example: Example) -> Sequence[StructureScores]:
    """Only a lesson that scores by a tolerance leaves the errors within it uncoloured."""
    if any(reading.metric.uses_tolerance for reading in example.readings):
        return example.result.scored
    return [replace(scored, tolerance=_ANY_ERROR) for scored in example.result.scored]


def _method_panes(
    key: object, example: Example, drawn: Sequence[StructureScores], *, is_plain: bool
) -> list[_TitledPane]:
    case = example.result.case
    panes = []
    for method in case.predictions:
        own = [scored for scored in drawn if scored.method == method]
        layers = _method_layers((key, method), own, case.image)
        if is_plain:  # A hidden layer would give the errors away in the read-out.
            layers = [layer for layer in layers if layer["kind"] != "hidden"]
        title = method if len(case.predictions) > 1 else ""
        panes.append((title, layers))
    return panes


def _overlays(example: Example, drawn: Sequence[StructureScores], *, is_plain: bool) -> list[Overlay]:
    """The example's own comes first. A lesson on overlap, which comes before any distance, adds no surface error."""
    if example.panes or is_plain or example.overlay == errors.PLAIN:
        has_determinants = any(pane.determinants for pane in example.panes)
        bar = scene.colour_bar("volume", "det J", _DETERMINANTS) if has_determinants else None
        return [scene.overlay(errors.PLAIN, bar=bar, dim=bool(example.panes))]
    low, high = error_span(drawn)
    every = errors.error_overlays(drawn[0].aligned.grid.unit, 95, (round(low, 3), high), is_fixed=False)
    names = [example.overlay]
    if any(reading.is_distance or reading.metric.uses_tolerance for reading in example.readings):
        names.append(errors.SURFACE)
    names.append(errors.OVERLAP)
    return [every[name] for name in dict.fromkeys(names)]


def _enclosed(panes: Sequence[_TitledPane], overlay: str) -> dict[str, str]:
    """The data that is first drawn goes with the scene, so that a slider's move needs no second request."""
    enclosed = {}
    for _, layers in panes:
        for layer in layers:
            is_first_drawn = layer["kind"] != "partners" and overlay in layer.get("overlays", [overlay])
            if "source" in layer and is_first_drawn:
                enclosed[layer["source"].address] = enclosure(layer["source"].produce({}))
    return enclosed


def example_scene(
    example: Example, key: object, identity: object, *, is_plain: bool = False, **settings: Unpack[Settings]
) -> Scene:
    """``key`` changes whenever the masks do, while the viewer keeps its zoom and window for one ``identity``.

    One that ``is_plain`` has only the outlines, and gives no error away.
    """
    grid = example.result.scored[0].aligned.grid
    drawn = _as_drawn(example)
    if example.panes:
        panes = [(pane.title, _pair_layers((key, pane.title), pane, example, grid)) for pane in example.panes]
    else:
        panes = _method_panes(key, example, drawn, is_plain=is_plain)
    panes = [(title, layers + _marks(key, example)) for title, layers in panes]
    overlays = _overlays(example, drawn, is_plain=is_plain)
    settings["enclosed"] = _enclosed(panes, overlays[0]["name"])
    if example.pair:
        settings["contourKeys"] = [(style.REFERENCE, "Fixed labels"), (style.PREDICTION, "Warped labels")]
    settings |= {"hint": "Point at the picture to read its values", "tools": False, "edges": example.shows_pixels}
    return scene.scene((identity, grid.shape), grid, panes, overlays, scene.Place((0, 0, 0)), **settings)
