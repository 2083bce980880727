"""The viewer's scene for a case."""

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
from ..widgets.selection import Selection


def error_overlays(selection: Selection) -> dict[str, Overlay]:
    """The slices, the 3D view and both methods share one colour scale."""
    unit, scale = selection.scored.aligned.grid.unit, selection.drawing.scale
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
    return [one for one in listed_lesions(scored) if one.kind != "found"] if scored.structure.objects else []


def _focus(scored: StructureScores) -> focus.Focus:
    """Until something is clicked, objects open on the first that has no match."""
    clicked = focus.current()
    if not clicked.voxel and (unmatched := unmatched_objects(scored)):
        return replace(clicked, voxel=unmatched[0].voxel, row=("lesion", 0))
    return clicked


def _chosen_failure(scored: StructureScores, place: focus.Focus) -> Failure | None:
    row = place.chosen_row("region")
    return scored.failures[row] if row is not None and row < len(scored.failures) else None


def _chosen_mask(scored: StructureScores, place: focus.Focus) -> Mask | None:
    if failure := _chosen_failure(scored, place):
        return failure.mask
    if (row := place.chosen_row("lesion")) is not None and row < len(lesions := listed_lesions(scored)):
        return lesions[row].reference | lesions[row].prediction
    return None


def structure_layers(
    selection: Selection, scored: StructureScores, grid: Grid, sides: tuple[str, str], *, tinted: bool
) -> list[Layer]:
    """One method's errors: on the chosen structure, and on all."""
    request, method, label = selection.request, scored.method, scored.structure.label
    key, origin = (
        (request.for_reading(), request.protocol.convention, method),
        structures.origin_on(grid, scored).tolist(),
    )
    place, percentile = _focus(selection.scored), selection.percentile

    def one() -> list[StructureScores]:
        return [cache.result(request).select(label, method)]

    def every() -> list[StructureScores]:
        return cache.result(request).by_method(method)

    layers = errors.name_layers((request.for_reading(), method), one, sides, origin=origin)
    layers += structures.slice_layers((key, label), one, percentile, origin, tinted=tinted)
    if len(scored.aligned.structures) > 1:
        layers += errors.error_layers(key, every, percentile, tinted=tinted, origin=origin, scope="all")
        layers.append(errors.choice_layer(key, every, origin=origin))
    if place.lit:
        layers.append(errors.lit_layer((key, label), one, place.lit, origin=origin))
    if scored is selection.scored and (mask := _chosen_mask(scored, place)):
        outlined = (key, label, place.row, scored.tolerance, request.protocol.lesion_rule)
        layers.append(structures.chosen_layer(outlined, mask, grid, origin))
    if grid.ndim == 3:
        layers += errors.whole_layers((key, label), one, percentile, place.lit, origin=origin)
    return layers


def place_of(selection: Selection, grid: Grid, plane: int | None = None) -> scene.Place:
    """The whole structure, in slices through the cause of its score, until something is clicked."""
    scored, clicked = selection.scored, _focus(selection.scored)
    return structures.place(
        scored,
        selection.percentile,
        grid,
        (selection.key, clicked.voxel, clicked.clicks),
        plane=None if clicked.voxel else plane,
        voxel=clicked.voxel,
        failure=_chosen_failure(scored, clicked),
        mask=_chosen_mask(scored, clicked),
    )


def _load_image(request: cache.Request) -> Volume:
    image = cache.image(request)
    assert image is not None
    return image


def case_scene(selection: Selection, image: Volume | None, frames: Sequence[int] = ()) -> Scene:
    """``frames`` are those of its series in time, if it has one."""
    request, scored = selection.request.for_reading(), selection.scored
    aligned = selection.result.case.predictions.values()
    grid: Grid = enclosing(scored.aligned.grid, [*(one.grid for one in aligned), *([image.grid] if image else [])])

    background = []
    if image:
        stamps = request.stamps[: len(request.case.shared)]
        key = (request.case.shared["image"], stamps, request.case.frame, image.grid.affine.tolist())
        background.append(
            scene.image_layer(key, partial(_load_image, request), grid, reads="HU" if image.is_ct else "Value")
        )
    panes = []
    for one in selection.shown:
        layers = structure_layers(selection, one, grid, ("Reference", "Prediction"), tinted=not image)
        is_marked = one is scored and not _focus(scored).voxel
        marks = structures.cause_mark(scored, selection.percentile, grid) if is_marked else []
        panes.append((one.method if selection.beside else "", background + layers + marks))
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
