"""One structure of the user's own case, with errors that they choose."""

from dataclasses import dataclass, replace

import numpy as np

from ..case.result import Result, StructureScores
from ..geometry.anatomy import planes
from ..geometry.grid import Grid
from ..masks.mask import Mask
from ..masks.structure import Structure

ISLAND_GAP = 20  # In mm or px, from the structure to the island's middle, where the image has room.


@dataclass(frozen=True)
class Alteration:
    """All are in mm or px. The shift is to the right of the first plane, and the island lies in its middle slice."""

    from_prediction: bool = False
    shift: float = 0
    growth: float = 0
    island: float = 0

    def of(self, result: Result, scored: StructureScores) -> Result:
        """That structure alone, with the altered mask as its prediction."""
        aligned, structure = scored.aligned, scored.structure
        mask = structure.prediction if self.from_prediction else structure.reference
        grid, plane = aligned.grid, planes(aligned.grid)[0]
        steps = round(self.shift / grid.spacing[plane.right]) * (-1 if plane.flip_right else 1)
        mask = _grown(mask, grid, self.growth).moved(steps * np.eye(3, dtype=int)[plane.right])
        if self.island and (structure.reference or structure.prediction):
            mask |= _grown(Mask.from_voxels(_beside(structure, grid), mask.order), grid, self.island)
        altered = replace(structure, prediction=mask.within(grid.shape) - aligned.ignored, objects=None)
        predictions = {scored.method: replace(aligned, structures=(altered,), notes=())}
        return Result(replace(result.case, predictions=predictions, errors={}, panel=None), result.protocol)


def _grown(mask: Mask, grid: Grid, distance: float) -> Mask:
    """By the voxels within a distance of it or, if that is negative, less those within it of the background."""
    if not (mask and distance):
        return mask
    if distance < 0:
        return mask.eroded(grid, -distance)
    reach = np.ceil(distance * np.linalg.norm(np.linalg.inv(grid.matrix), axis=1)).astype(int)
    reach *= np.isin(range(3), grid.axes)
    start, stop = mask.bounds()
    near, around = (Mask.full(stop - start + 2 * rim, mask.order).moved(start - rim) for rim in (reach, 2 * reach))
    return near - (around - mask).eroded(grid, distance)


def steps_of(grid: Grid) -> tuple[float, float]:
    """The least shift and the least growth that change a mask."""
    return float(grid.spacing[planes(grid)[0].right]), float(grid.spacing[list(grid.axes)].min())


def middle_of(structure: Structure) -> np.ndarray:
    return (structure.reference or structure.prediction).centroid().round().astype(int)


def _beside(structure: Structure, grid: Grid) -> np.ndarray:
    """On the side that has more room."""
    axis, voxel = planes(grid)[0].right, middle_of(structure)
    start, stop = (structure.reference | structure.prediction).bounds()
    gap, last = round(ISLAND_GAP / grid.spacing[axis]), grid.shape[axis] - 1
    voxel[axis] = max(start[axis] - gap, 0) if start[axis] > last - stop[axis] else min(stop[axis] + gap, last)
    return voxel
