"""Filling contours slice by slice: across which axis they were drawn, and for how many slices each stands.

All contours here are in a grid's indices, and ``across`` is the axis along which their planes follow each other.
"""

import itertools
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ..geometry.grid import Grid
from ..geometry.placement import SLACK
from ..kernels.runs import PLANE
from ..masks.mask import Mask, Order
from ..masks.polygons import Ring, fill_planes

_OFF_PLANE = 0.25  # How far a contour may lie from a slice, as a share of the slice gap.
THICKEST = 10.5  # mm. No scan has thicker slices, so contours further apart have empty slices between them.
SAME_PLANE = 0.2  # mm. Rounded coordinates part the contours of one plane by less, and a scanner its slices by more.
_LINE_LIKE = 0.01  # Contours this narrow for their length say nothing of their plane's tilt sideways.


class _Plane(NamedTuple):
    """Contours that were drawn together, and how far they lie from the height at which they are filled."""

    rings: list[Ring]
    offset: float


def flattest_axis(rings: list[Ring]) -> int:
    """The axis along which the contours do not extend; the last one, if they are points."""
    extents = np.sum([np.zeros(3), *(ring.extent for ring in rings)], axis=0).round(3)
    return 2 - int(extents[::-1].argmin())


def flat_rings(rings: list[Ring], across: int) -> list[Ring]:
    """The contours that do not run across slices."""
    return [ring for ring in rings if ring.extent[across] <= 2 * _OFF_PLANE]


def count_between_slices(rings: list[Ring], across: int, thickness: float) -> int:
    """How many contours lie on no slice. One that stands for a slab need not lie on any, and is not counted."""
    if thickness != 1:
        return 0
    heights = (float(ring.centre[across]) for ring in rings)
    return sum(abs(height - round(height)) > _OFF_PLANE for height in heights)


def slab_thickness(structures: Iterable[list[Ring]], across: int, slice_gap: float) -> float:
    """For how many slices a contour stands: the least distance that recurs between a structure's contours.

    It is one slice if any contours are that near, or if no distance recurs and they were traced from this grid.
    """
    gaps = []
    is_traced = True
    for rings in structures:
        heights = sorted(ring.centre[across] for ring in rings)
        gaps += [gap for gap in np.diff(heights) if SLACK < gap <= THICKEST / slice_gap]
        is_traced = is_traced and all(ring.is_on_centres for ring in rings)
    gaps.sort()
    if not gaps or any(abs(gap - 1) < SLACK for gap in gaps):
        return 1.0
    recurring = [gap for gap, following in itertools.pairwise(gaps) if following - gap < SLACK]
    if recurring:
        return as_thickness(recurring[0])
    if is_traced:
        return 1.0
    return as_thickness(gaps[0])


def as_thickness(gap: float) -> float:
    """A distance in slices, without the noise of rounded coordinates, and no less than one."""
    if gap > 1 + SLACK:
        return round(float(gap), 3)
    return 1.0


def fill(rings: list[Ring], grid: Grid, order: Order, thickness: float, *, exclusive: bool) -> Mask:
    """One structure's mask. The first axis of ``order`` is the one across its contours."""
    across = order[0]
    slack = min(SAME_PLANE / grid.spacing[across], _OFF_PLANE)
    planes = _nearest_planes(_by_plane(rings, across, slack), across, thickness)
    heights = sorted(planes)
    filled = fill_planes([planes[height].rings for height in heights], order, exclusive=exclusive)
    slabs = zip(filled, _slabs(heights, thickness), strict=True)
    # The slabs rise and do not overlap, so their runs are in order.
    edges = [mask.edges + index * PLANE for mask, slab in slabs for index in slab]
    if not edges:
        return Mask.empty(order)
    return Mask(np.concatenate(edges), order)


def _by_plane(rings: list[Ring], across: int, slack: float) -> list[list[Ring]]:
    """Group contours by the plane in which they were drawn, which may be tilted a little against the grid's."""
    if not rings:
        return []
    centres = np.array([ring.centre for ring in rings])
    slopes = np.zeros(2)
    if any(ring.extent[across] for ring in rings):
        spans = np.concatenate([ring.corners - ring.centre for ring in rings])
        slopes = np.linalg.lstsq(np.delete(spans, across, axis=1), spans[:, across], rcond=_LINE_LIKE)[0]
    heights = centres[:, across] - np.delete(centres, across, axis=1) @ slopes
    rising = np.argsort(heights)
    groups = np.split(rising, np.flatnonzero(np.diff(heights[rising]) > slack) + 1)
    return [[rings[at] for at in sorted(group)] for group in groups]


def _nearest_planes(drawn: list[list[Ring]], across: int, thickness: float) -> dict[float, _Plane]:
    """The planes by the height at which they are filled. Where several fall on one slice, the nearest is kept."""
    digits = 1 if thickness > 1 else 0
    planes: dict[float, _Plane] = {}
    for rings in drawn:
        exact = sum(ring.centre[across] for ring in rings) / len(rings)
        height = round(exact, digits)
        offset = abs(exact - height)
        if height not in planes or offset < planes[height].offset:
            planes[height] = _Plane(rings, offset)
    return planes


def _slabs(heights: list[float], thickness: float) -> list[range]:
    """The slices for which the plane at each height stands."""
    cuts = [height + side * thickness / 2 for height in heights for side in (-1, 1)]
    for at in range(1, len(cuts) - 1, 2):
        if cuts[at + 1] - cuts[at] < 2 * SLACK:  # Slabs that meet share one border, so no slice falls between.
            cuts[at] = cuts[at + 1] = (cuts[at] + cuts[at + 1]) / 2
    bounds = np.ceil(np.round(cuts, 3)).astype(int).reshape(-1, 2)
    return [range(start, stop) for start, stop in bounds.tolist()]
