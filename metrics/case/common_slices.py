"""Scoring a long structure, such as a cord, only where both sides drew it."""

from collections.abc import Sequence
from dataclasses import replace

from ..errors import InputError
from ..failures.framing import preferred_planes
from ..geometry.anatomy import planes
from ..geometry.grid import Grid
from ..masks.mask import Mask
from ..masks.slices import Slices
from ..masks.structure import Structure, find
from ..options import Key


def on_common_slices(structures: list[Structure], keys: Sequence[Key], grid: Grid, notes: list[str]) -> list[Structure]:
    """The structures, with those of these keys cut to the slices that both sides drew, which is added to the notes.

    One that has no such slice stays whole, and so fails.
    """
    if grid.ndim == 2:
        raise InputError("A 2D case has no slices to choose among.", fix="Give no common slices.")
    plane = planes(grid)[preferred_planes(grid)[0]]
    named = {key: find(structures, key) for key in keys}
    notes += [f"No structure here is {key}, so nothing is cut to common slices." for key in keys if not named[key]]

    def slice_count(mask: Mask) -> int:
        return int((mask.sections(plane.across, grid.shape[plane.across]) > 0).sum())

    def cut(structure: Structure) -> Structure:
        if structure not in named.values() or not (structure.reference and structure.prediction):
            return structure
        slices = Slices.common(structure.reference, structure.prediction, grid, plane.across)
        if not len(slices.indices):
            notes.append(f"The two sides drew {structure.title} on no common slice, so it is scored whole.")
            return structure
        in_reference = slice_count(structure.reference)
        in_prediction = slice_count(structure.prediction)
        notes.append(
            f"{structure.title} is scored on the {len(slices.indices)} {plane.name.lower()} slices that both sides"
            f" have, of the reference's {in_reference} and the prediction's {in_prediction}."
        )
        reference = slices.cut(structure.reference)
        prediction = slices.cut(structure.prediction)
        return replace(structure, reference=reference, prediction=prediction, slices=slices)

    return list(map(cut, structures))
