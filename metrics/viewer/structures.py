"""The layers of one method's structure, and the place at which it opens."""

from collections.abc import Sequence

import numpy as np

from ..case.origin import ReferenceGrid
from ..case.result import StructureScores
from ..failures import framing
from ..failures.failure import Failure
from ..geometry.grid import Grid
from ..masks.mask import Mask
from ..plots import style
from . import errors, scene
from .payloads import Part
from .types import Layer, Look


def origin_on(grid: Grid, scored: StructureScores) -> np.ndarray:
    """The index, on the scene's grid, of the first voxel of the grid on which a structure was scored."""
    return np.rint(grid.to_index(scored.aligned.grid.affine[:3, 3])).astype(int)


def numbering(grid: Grid, scored: StructureScores) -> list[int]:
    """What takes the scene's indices to those of the reference's file."""
    return (ReferenceGrid.of(scored.aligned).offset - origin_on(grid, scored)).tolist()


def slice_layers(
    identity: object, one: errors.Chosen, percentile: float, origin: list[int], *, tinted: bool
) -> list[Layer]:
    """Its errors, over the zone in which any raters disagree."""
    layers = errors.error_layers(identity, one, percentile, tinted=tinted, origin=origin, scope="one")
    layers.append(errors.partner_layer(identity, one, percentile, origin=origin))
    label = one()[0].structure.label
    if label not in one()[0].aligned.disputed:
        return layers
    look = Look(colour=style.DISPUTED, opacity=0.4, origin=origin, scope="one", key="Raters disagree", contour=True)
    zone = scene.mask_layer("fill", (identity, "disputed"), lambda: [Part(one()[0].aligned.disputed[label])], **look)
    return [zone, *layers]


def chosen_layer(identity: object, mask: Mask, grid: Grid, origin: list[int]) -> Layer:
    """A dashed line around a region."""
    look = Look(colour="#ffffff", width=1.2, dashed=True, origin=origin, key="Chosen")
    return scene.mask_layer("outline", identity, lambda: [Part(mask.dilated(grid.axes, corners=True))], **look)


def cause_mark(scored: StructureScores, percentile: float, grid: Grid) -> list[Layer]:
    """Where the opening slice cannot hold the cause."""
    if (cause := scored.opening(percentile).cause) is None:
        return []
    voxel = (origin_on(grid, scored) + cause).tolist()
    return [{"kind": "mark", "voxel": voxel, "words": scored.causes(percentile)[0].what, "colour": style.ERRORS[-1]}]


def place(
    scored: StructureScores,
    percentile: float,
    grid: Grid,
    visit: object,
    *,
    plane: int | None = None,
    voxel: Sequence[int] | None = None,
    failure: Failure | None = None,
    mask: Mask | None = None,
) -> scene.Place:
    """The whole structure, in slices through the cause of its score; or a ``voxel``, with a ``mask`` close up."""
    comparison, origin = scored.comparison, origin_on(grid, scored)
    if voxel:
        plane = framing.preferred_planes(grid)[0] if plane is None else plane
    else:
        opening = scored.opening(percentile, plane)
        plane, voxel = opening.plane, opening.voxel
    failure = failure or next(iter(scored.causes(percentile)), None)
    home = framing.whole_structure(comparison)
    box = framing.close_up(comparison, mask, voxel) if mask else framing.legible(comparison, plane, voxel)
    return scene.Place(
        (origin + voxel).tolist(),
        visit,
        plane,
        (origin + box[0], origin + box[1]),
        (origin + home[0], origin + home[1]),
        "Reference" if failure and not failure.too_large else "Prediction",
    )
