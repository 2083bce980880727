"""Grouping the wrong voxels of one structure into regions.

A seed is a wrong voxel that lies beyond the tolerance, and more than one voxel, from the other mask, or
that is next to a surface point which does. Seeds that touch are one region. It also takes the wrong voxels
just around it, so that correcting it leaves no crust. An island, a missed part or a hole is taken whole.
"""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from ..kernels import regions as steps
from ..masks.mask import Mask, plane_step
from ..scores.comparison import Comparison
from ..surfaces.distances import Field, with_slack
from ..surfaces.search import key_matrix


class Kind(StrEnum):
    OVER = "over-segmentation"
    UNDER = "under-segmentation"
    ISLAND = "stray island"
    MISSED = "missed part"
    HOLE = "hole"
    CONFUSED = "taken for another structure"
    SINGLE_VOXEL = "off by one voxel"


@dataclass(frozen=True, eq=False)
class Region:
    """``gap`` is its least distance to the other mask, and ``peak`` the key of the voxel with its largest error."""

    kind: Kind
    keys: np.ndarray
    largest_error: float
    peak: int
    gap: float
    pieces: int = 1


def find_regions(comparison: Comparison, tolerance: float) -> list[Region]:
    """The largest error first, and last one region for all that is off by a single voxel."""
    limit = with_slack(tolerance)
    regions, rest = [], []
    for too_large, wrong in zip((True, False), comparison.components, strict=True):
        if wrong.mask:
            found, unclaimed = _one_side(comparison, wrong, too_large, limit)
            regions += found
            rest.append(unclaimed)
    regions.sort(key=lambda region: (-region.largest_error, -len(region.keys)))
    if rest := [field for field in rest if field.mask]:
        worst = max(rest, key=lambda field: field.values.max())
        keys = np.sort(np.concatenate([field.mask.keys() for field in rest]))
        pieces = sum(int(field.mask.components().max()) + 1 for field in rest)
        peak = int(worst.mask.keys()[worst.values.argmax()])
        regions.append(Region(Kind.SINGLE_VOXEL, keys, float(worst.values.max()), peak, 0.0, pieces))
    return regions


def _one_side(comparison: Comparison, wrong: Field, too_large: bool, limit: float) -> tuple[list[Region], Field]:
    """The regions among the false positives or the false negatives, and the errors that none of them took."""
    grid, edges, keys = comparison.grid, wrong.mask.edges, wrong.mask.keys()
    source = comparison.prediction if too_large else comparison.reference  # The mask that has the wrong voxels.
    other = comparison.reference if too_large else comparison.prediction
    geometry = key_matrix(grid, wrong.mask.order), plane_step(grid.ndim)

    points, distances, are_seeds = _far_points(comparison, too_large, limit)
    errors, seeds = steps.blame(edges, points, distances, are_seeds, *geometry)
    deep = np.flatnonzero(wrong.values > limit)
    seeds[deep] |= ~other.is_beside(keys[deep], grid.ndim)
    numbers, detached, whole = steps.whole_parts(edges, source.edges, other.edges, geometry[1], not too_large)
    steps.grow(edges, seeds, numbers, whole, max(limit, with_slack(grid.voxel_diagonal)), *geometry)

    def kind(number: int) -> Kind:
        if number < detached:
            return Kind.ISLAND if too_large else Kind.MISSED
        return Kind.HOLE if number < whole else Kind.OVER if too_large else Kind.UNDER

    members, found = steps.gather(keys, numbers, errors, wrong.values, limit)
    regions = [Region(kind(number), members[start:stop], *measures) for number, start, stop, *measures in found]
    left = (numbers == steps.UNCLAIMED) & (errors > limit)
    return regions, Field(Mask.from_keys(keys[left], wrong.mask.order), errors[left])


def _far_points(comparison: Comparison, too_large: bool, limit: float) -> list[np.ndarray]:
    """The surface points beyond the limit on one side: their voxels, their distances, and whether they make seeds."""
    found = []
    for side in comparison.surfaces.directions:
        far = np.flatnonzero((side.distances > limit) & (side.outside == (side.from_prediction == too_large)))
        points = side.surface.voxel_keys()[far]
        found.append((points, side.distances[far], ~side.are_beside_target(points)))
    return [np.concatenate(both) for both in zip(*found, strict=True)]
