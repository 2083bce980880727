"""What the viewer draws for a case: the scan, each method's errors, and the place at which it opens."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from segsight.case.result import StructureScores
from segsight.failures.failure import Failure
from segsight.geometry.grid import Grid
from segsight.geometry.placement import enclosing
from segsight.geometry.volume import Volume
from segsight.masks.mask import Mask
from segsight.plots.scales import error_span
from segsight.scores.lesions import Lesion
from segsight.viewer import errors, scene, structures
from segsight.viewer.types import Layer, Overlay, Scene

from ..state import cache
from ..widgets import focus
from ..widgets.focus import Focus, ListRow
from ..widgets.selection import Selection


def error_overlays(selection: Selection) -> dict[str, Overlay]:
    """The slices, the 3D view and both methods share one colour scale."""
    unit = selection.scored.aligned.grid.unit
    scale = selection.drawing.scale
    return errors.error_overlays(unit, selection.percentile, error_span(selection.shown, scale), is_fixed=bool(scale))


def listed_lesions(scored: StructureScores) -> list[Lesion]:
    """Missed lesions first, then false ones, then those that were found, each the worst or the largest first."""
    matched = scored.comparison.lesions
    return [
        *sorted(matched.missed, key=lambda one: -one.reference.size),
        *sorted(matched.false, key=lambda one: -one.prediction.size),
        *sorted(matched.found, key=lambda one: one.dice),
    ]


def unmatched_objects(scored: StructureScores) -> list[Lesion]:
    """Where labels are objects, these are the failures. They head the `listed_lesions`."""
    if not scored.structure.objects:
        return []
    return [lesion for lesion in listed_lesions(scored) if lesion.kind != "found"]


def _focus(scored: StructureScores) -> Focus:
    """Until something is clicked, objects open on the first that has no match."""
    clicked = focus.current()
    if not clicked.voxel and (unmatched := unmatched_objects(scored)):
        return replace(clicked, voxel=unmatched[0].voxel, row=ListRow("lesion", 0))
    return clicked


def _chosen_failure(scored: StructureScores, clicked: Focus) -> Failure | None:
    row = clicked.chosen_row("region")
    if row is None or row >= len(scored.failures):
        return None
    return scored.failures[row]


def _chosen_mask(scored: StructureScores, clicked: Focus) -> Mask | None:
    """The voxels of the failure region or the lesion whose row was clicked."""
    if failure := _chosen_failure(scored, clicked):
        return failure.mask
    row = clicked.chosen_row("lesion")
    if row is not None and row < len(lesions := listed_lesions(scored)):
        return lesions[row].reference | lesions[row].prediction
    return None


def structure_layers(
    selection: Selection, scored: StructureScores, grid: Grid, sides: tuple[str, str], *, tinted: bool
) -> list[Layer]:
    """One method's errors: on the chosen structure, and on all. ``sides`` name the two masks in the read-out.

    A layer may outlive its page, so it is given a way to get the scores from the cache, and not the scores.
    """
    request = selection.request
    percentile = selection.percentile
    method = scored.method
    label = scored.structure.label
    clicked = _focus(selection.scored)
    origin = structures.origin_on(grid, scored).tolist()
    method_key = (request.for_reading(), request.protocol.convention, method)
    structure_key = (method_key, label)

    def chosen() -> list[StructureScores]:
        return [cache.result(request).select(label, method)]

    def every() -> list[StructureScores]:
        return cache.result(request).by_method(method)

    layers = errors.name_layers((request.for_reading(), method), chosen, sides, origin=origin)
    layers += structures.slice_layers(structure_key, chosen, percentile, origin, tinted=tinted)
    if len(scored.aligned.structures) > 1:
        layers += errors.error_layers(method_key, every, percentile, tinted=tinted, origin=origin, scope="all")
        layers.append(errors.choice_layer(method_key, every, origin=origin))
    if clicked.lit:
        layers.append(errors.lit_layer(structure_key, chosen, clicked.lit, origin=origin))
    if scored is selection.scored and (mask := _chosen_mask(scored, clicked)):
        row_key = (method_key, label, clicked.row, scored.tolerance, request.protocol.lesion_rule)
        layers.append(structures.chosen_layer(row_key, mask, grid, origin))
    if grid.ndim == 3:
        layers += errors.whole_layers(structure_key, chosen, percentile, clicked.lit, origin=origin)
    return layers


def place_of(selection: Selection, grid: Grid, plane: int | None = None) -> scene.Place:
    """The whole structure, in slices through the cause of its score, until something is clicked."""
    scored = selection.scored
    clicked = _focus(scored)
    return structures.place(
        scored,
        selection.percentile,
        grid,
        visit=(selection.key, clicked.voxel, clicked.clicks),
        plane=None if clicked.voxel else plane,
        voxel=clicked.voxel,
        failure=_chosen_failure(scored, clicked),
        mask=_chosen_mask(scored, clicked),
    )


def _load_image(request: cache.Request) -> Volume:
    image = cache.image(request)
    assert image is not None
    return image


def _scan_layer(request: cache.Request, image: Volume, grid: Grid) -> Layer:
    """Its key leaves out the predictions' files, so that a new prediction does not fetch the scan again."""
    shared_stamps = request.stamps[: len(request.case.shared)]
    key = (request.case.shared["image"], shared_stamps, request.case.frame, image.grid.affine.tolist())
    return scene.image_layer(key, partial(_load_image, request), grid, reads="HU" if image.is_ct else "Value")


def _scene_grid(selection: Selection, image: Volume | None) -> Grid:
    """It holds the scan and every method, so that the view stays in place from one method to the next."""
    grids = [aligned.grid for aligned in selection.result.case.predictions.values()]
    if image:
        grids.append(image.grid)
    return enclosing(selection.scored.aligned.grid, grids)


def case_scene(selection: Selection, image: Volume | None, frames: Sequence[int] = ()) -> Scene:
    """One pane for each method that is shown. ``frames`` are those of its series in time, if it has one."""
    request = selection.request.for_reading()
    scored = selection.scored
    grid = _scene_grid(selection, image)
    background = [_scan_layer(request, image, grid)] if image else []
    panes = []
    for one in selection.shown:
        layers = background + structure_layers(selection, one, grid, ("Reference", "Prediction"), tinted=not image)
        if one is scored and not _focus(scored).voxel:
            layers += structures.cause_mark(scored, selection.percentile, grid)
        title = one.method if selection.beside else ""
        panes.append((title, layers))
    return scene.scene(
        (request.case.shared, grid.shape),
        grid,
        panes,
        list(error_overlays(selection).values()),
        place_of(selection, grid),
        windows=scene.windows(image),
        name=f"{request.case.name} {scored.structure.title} {scored.method}",
        structure=str(scored.structure.label),
        edges=selection.drawing.voxel_edges,
        numbering=structures.numbering(grid, scored),
        hasFigure=True,
        frames={"all": frames, "shown": request.case.frame},
    )
