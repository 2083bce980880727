"""The viewer's scene for a case."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from segsight.evaluation import Scored
from segsight.grid import Grid
from segsight.lattice import enclosing
from segsight.volume import Volume

from ..viewer import errors, scene
from ..viewer.payloads import Part
from . import cache
from .selection import Selection


def colour_scale(selection: Selection) -> float:
    """The error drawn in white, which the slices, both methods and the 3D view share."""
    shown = [one.comparison.surfaces for one in (selection.scored, selection.beside) if one]
    return max(selection.scored.tolerance, 1e-3, *(surfaces.maximum() for surfaces in shown if surfaces.measurable))


def structure_layers(
    selection: Selection, scored: Scored, origin: Sequence[int], sides: tuple[str, str]
) -> list[scene.Layer]:
    """One method's errors: on the chosen structure, and on all."""
    request, method, label = selection.request, scored.method, scored.structure.label
    key = (request.for_reading(), request.protocol.convention, method)

    def one() -> list[Scored]:
        return [cache.result(request).select(label, method)]

    def every() -> list[Scored]:
        return [scored for scored in cache.result(request).scored if scored.method == method]

    layers = errors.name_layers((request.for_reading(), method), one, sides, origin=origin)
    layers += errors.error_layers((key, label), one, selection.percentile, origin=origin, scope="one")
    if len(scored.pair.structures) > 1:
        layers += errors.error_layers(key, every, selection.percentile, origin=origin, scope="all")
    focus = selection.focus
    if focus.lit:
        layers.append(errors.lit_layer((key, label), one, focus.lit, origin=origin))
    if (mask := focus.mask) and scored is selection.scored:
        outlined = (key, label, focus.row, request.protocol.tolerance)
        layers.append(
            scene.mask_layer("outline", outlined, lambda: [Part(mask)], colour="#ffffff", width=1.5, origin=origin)
            | {"key": "Chosen"}
        )
    return layers


def focus_of(selection: Selection, origin: np.ndarray) -> dict[str, Any]:
    """The worst voxel within the structure's box, until something is clicked."""
    scored, focus = selection.scored, selection.focus
    both = scored.structure.reference | scored.structure.prediction
    voxel = scored.comparison.surfaces.worst_voxel() if focus.voxel is None else focus.voxel
    return {
        "voxel": origin + voxel,
        "box": tuple(origin + corner for corner in both.bounds()) if both else None,
        "visit": (selection.key, focus.clicks),
        "centred": focus.voxel is not None,
    }


def _load_image(request: cache.Request) -> Volume:
    image = cache.image(request)
    assert image is not None
    return image


def case_scene(selection: Selection, image: Volume | None) -> dict[str, Any]:
    request, scored = selection.request.for_reading(), selection.scored
    shown = [one for one in (scored, selection.beside) if one]
    pairs = selection.result.case.pairs.values()
    grid: Grid = enclosing(scored.pair.grid, [*(pair.grid for pair in pairs), *([image.grid] if image else [])])

    def origin(one: Scored) -> np.ndarray:
        return np.rint(grid.to_index(one.pair.grid.affine[:3, 3])).astype(int)

    background = []
    if image:
        key = (request.job.shared["image"], request.stamps[: len(request.shared)], image.grid.affine.tolist())
        background.append(
            scene.image_layer(key, partial(_load_image, request), grid, reads="HU" if image.is_ct else "Value")
        )
    panes = [
        (
            one.method if len(shown) > 1 else "",
            background + structure_layers(selection, one, origin(one).tolist(), ("Reference", "Prediction")),
        )
        for one in shown
    ]
    overlays = errors.error_overlays(grid.unit, selection.percentile, colour_scale(selection))
    return scene.scene(
        (request.shared, grid.shape),
        grid,
        panes,
        list(overlays.values()),
        windows=scene.windows(image),
        name=f"{request.case} {scored.structure.title}",
        **focus_of(selection, origin(scored)),
    )
