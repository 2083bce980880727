"""The viewer for a page that has no server. All its data goes with it, cropped to what it is about."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..case.result import StructureScores
from ..failures import framing
from ..failures.failure import Failure
from ..geometry.grid import Grid
from ..geometry.volume import Volume
from ..kernels.pool import parallel_map
from ..plots.scales import error_span
from . import errors, payloads, scene, structures
from .sources import enclosure
from .types import Layer, Scene

_CONTEXT = 0.3  # Of a frame, on each side of it, so that a wide view is filled with anatomy.
_STRUCTURE_VOXELS, _FAILURE_VOXELS = 6_000_000, 500_000  # Of the scan. Beyond these, it is coarser.


def of_structure(
    shown: Sequence[StructureScores],
    image: Volume | None,
    percentile: float,
    failures: Sequence[Failure],
    bars: Sequence[tuple[float, float]],
) -> dict[str, Any]:
    """With a pane for each method. For the first, there are layers to add for each failure and each bar's range."""
    scored = shown[0]
    frames = [(one, framing.whole_structure(one.comparison)) for one in shown]
    grid = _cropped(scored, [_on_grid_of(scored, one, frame) for one, frame in frames])
    origin, panes = (
        structures.origin_on(grid, scored).tolist(),
        _panes(shown, image, percentile, grid, _STRUCTURE_VOXELS),
    )
    for one, (_, layers) in zip(shown, panes if grid.ndim == 3 else (), strict=False):
        own = structures.origin_on(grid, one).tolist()
        layers += errors.whole_layers(one.method, [one].copy, percentile, None, origin=own)
    marks = structures.cause_mark(scored, percentile, grid)
    opening = _scene(shown, image, percentile, grid, panes, structures.place(scored, percentile, grid, None))
    opening["structure"] = str(scored.structure.label)
    outlines = [structures.chosen_layer(number, one.mask, grid, origin) for number, one in enumerate(failures)]
    places = [
        structures.place(scored, percentile, grid, number, voxel=one.index, failure=one, mask=one.mask)
        for number, one in enumerate(failures)
    ]
    lit = [errors.lit_layer("lit", [scored].copy, ends, origin=origin) for ends in bars]
    return {
        "scene": _enclosed(opening, [*outlines, *lit], grid),
        "marks": marks,
        "failures": [
            {"focus": scene.focus("", grid, place), "layer": scene.addressed(layer)}
            for place, layer in zip(places, outlines, strict=True)
        ],
        "bars": [
            {"ends": ends, "slack": errors.lit_range(ends), "layer": scene.addressed(layer)}
            for ends, layer in zip(bars, lit, strict=True)
        ],
    }


def of_failure(scored: StructureScores, image: Volume | None, percentile: float = 95) -> dict[str, Any]:
    """Only slices, around the cause of its score."""
    cause, whole = next(iter(scored.causes(percentile)), None), scored.aligned.grid
    where: dict[str, Any] = {}
    if cause:
        plane, voxel = framing.showing(cause)
        where = {"plane": plane, "voxel": voxel, "mask": cause.mask}
    place = structures.place(scored, percentile, whole, None, **where)
    assert place.box
    grid = _cropped(scored, [place.box])
    origin = structures.origin_on(grid, scored)
    box = origin + place.box[0], origin + place.box[1]
    place = replace(place, voxel=(origin + place.voxel).tolist(), box=box, home=box)
    panes = _panes([scored], image, percentile, grid, _FAILURE_VOXELS)
    return {"scene": _enclosed(_scene([scored], image, percentile, grid, panes, place), [], grid)}


def _on_grid_of(scored: StructureScores, other: StructureScores, box: framing.Box) -> framing.Box:
    origin = structures.origin_on(scored.aligned.grid, other)
    return origin + box[0], origin + box[1]


def _cropped(scored: StructureScores, boxes: Sequence[framing.Box]) -> Grid:
    """It keeps the grid's number of axes."""
    grid, start, stop = scored.aligned.grid, np.min(boxes, axis=(0, 1)), np.max(boxes, axis=(0, 1))
    margin = np.maximum(_CONTEXT * ((stop - start) * grid.spacing)[list(grid.axes)].max() / grid.spacing, 2)
    low = np.clip(np.floor(start - margin), 0, np.maximum(np.subtract(grid.shape, 2), 0)).astype(int)
    return grid.window(low, np.minimum(np.maximum(np.ceil(stop + margin), low + 2), grid.shape).astype(int))


def _panes(
    shown: Sequence[StructureScores], image: Volume | None, percentile: float, grid: Grid, most_voxels: int
) -> list[tuple[str, list[Layer]]]:
    background = []
    if image:
        reads = "HU" if image.is_ct else "Value"
        background.append(scene.image_layer("image", lambda: image, grid, most_voxels, reads=reads))
    panes = []
    for scored in shown:
        one, origin = [scored].copy, structures.origin_on(grid, scored).tolist()
        layers = errors.name_layers(scored.method, one, origin=origin)
        layers += structures.slice_layers(scored.method, one, percentile, origin, tinted=not image)
        panes.append((scored.method if len(shown) > 1 else "", background + layers))
    return panes


def _scene(
    shown: Sequence[StructureScores],
    image: Volume | None,
    percentile: float,
    grid: Grid,
    panes: Sequence[tuple[str, Sequence[Layer]]],
    place: scene.Place,
) -> Scene:
    overlays = errors.error_overlays(grid.unit, percentile, error_span(shown), is_fixed=False)
    return scene.scene(
        "",
        grid,
        panes,
        list(overlays.values()),
        place,
        windows=scene.windows(image),
        name=f"{shown[0].structure.title} {shown[0].method}",
        numbering=structures.numbering(grid, shown[0]),
    )


def _enclosed(made: Scene, more: Iterable[Layer], grid: Grid) -> dict[str, Any]:
    layers = {layer["source"].address: layer for layer in (*scene.layers_of(made), *more) if "source" in layer}

    def data(layer: Layer) -> str:
        source = layer["source"]
        if source.parts is None:
            return enclosure(source.produce({}))
        start = np.negative(layer["origin"])
        parts = (part.within(start, start + grid.shape) for part in source.parts())
        return enclosure(payloads.sparse([part for part in parts if part.mask]))

    made["enclosed"] = dict(zip(layers, parallel_map(data, layers.values()), strict=True))
    return scene.as_sent(made)
