"""Filling polygons. Voxel centres decide, and one that lies on a polygon's path belongs to the structure.

That suits both kinds of writer: planning systems draw around the voxels, and tracers such as OpenCV, in rt-utils,
draw through the centres of the structure's outermost voxels, also around its holes.
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..geometry.grid import Grid
from ..kernels import outlines
from .mask import Mask, Order

_ON_CENTRE = 0.02  # In voxels. Coordinates that were rounded to two decimals are this near a traced voxel's centre.
_DECIMALS = 6  # Of a voxel. Corners are rounded, so that a change of coordinates cannot move one off a row.


@dataclass(frozen=True, eq=False)
class _Polygon:
    """Its corners as rows and columns, and the voxels of plane 0 that lie strictly inside it, or also on its path."""

    corners: np.ndarray
    inside: Mask
    closed: Mask
    is_traced: bool

    def encloses(self, other: "_Polygon") -> bool:
        if (other.corners.min(axis=0) < self.corners.min(axis=0)).any() or other.closed - self.closed:
            return False
        return not other.inside - self.inside and _covers(self.corners, other.corners)

    def is_hole_in(self, other: "_Polygon") -> bool:
        """A repeated polygon is no hole. But around a wall one voxel thick, a tracer goes the same way back."""
        if not other.encloses(self):
            return False
        goes_back = self.is_traced and _area(self.corners) * _area(other.corners) < 0
        return goes_back or not self.encloses(other)


class Ring(NamedTuple):
    """A polygon's corners as indices, their mean and extent, and whether all lie on voxels' centres."""

    corners: np.ndarray
    centre: np.ndarray
    extent: np.ndarray
    is_on_centres: bool


def _joined(polygons: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """All their corners, and where each one's begin, with the end after the last."""
    return np.concatenate(polygons), np.cumsum([0, *map(len, polygons)])


def _are_on_centres(corners: np.ndarray, firsts: np.ndarray) -> np.ndarray:
    is_off = np.abs(corners - np.rint(corners)).ravel() > _ON_CENTRE
    return ~np.logical_or.reduceat(is_off, corners.shape[1] * firsts[:-1])


def as_rings(polygons: Sequence[np.ndarray], grid: Grid) -> list[Ring]:
    """From polygons in the world, all at once."""
    if not polygons:
        return []
    points, firsts = _joined(polygons)
    corners = grid.to_index(points)
    sums, highs, lows = (
        np.column_stack([way.reduceat(axis, firsts[:-1]) for axis in np.ascontiguousarray(corners.T)])
        for way in (np.add, np.maximum, np.minimum)
    )
    each = (corners[first:stop] for first, stop in itertools.pairwise(firsts.tolist()))
    are_on_centres = _are_on_centres(corners, firsts).tolist()
    return list(map(Ring, each, sums / np.diff(firsts)[:, None], highs - lows, are_on_centres))


def fill_planes(planes: Sequence[Sequence[Ring]], order: Order, *, exclusive: bool) -> list[Mask]:
    """For each plane's polygons, the voxels that they hold, all in plane 0 of axis ``order[0]``.

    Polygons add up, and one inside another is a hole. If they are ``exclusive``, every overlap is a hole.
    """
    polygons = iter(_fill_each([ring.corners for rings in planes for ring in rings], order))
    combine = _exclusive_or if exclusive else _nest
    return [combine([next(polygons) for _ in rings], order) for rings in planes]


def _fill_each(polygons: list[np.ndarray], order: Order) -> list[_Polygon]:
    """All at once, each in a plane of its own. Each crossing of a row by a side starts or stops a run."""
    if not polygons:
        return []
    points, firsts = _joined(polygons)
    exact = points.take(order[1:], axis=1)
    are_traced, corners = _are_on_centres(exact, firsts), exact.round(_DECIMALS)
    if are_traced.any():
        corners = np.where(are_traced.repeat(np.diff(firsts))[:, None], np.rint(exact), corners)
    crossings, hits = outlines.meetings(corners, firsts)
    edges, counts = np.unique(crossings, return_counts=True)
    area, path = Mask(edges[counts % 2 == 1], order), Mask.from_keys(np.unique(hits), order)
    inside, closed = (mask.by_plane(len(polygons)) for mask in (area - path, area | path))
    each = (corners[first:stop] for first, stop in itertools.pairwise(firsts.tolist()))
    return list(map(_Polygon, each, inside, closed, are_traced.tolist()))


def _area(corners: np.ndarray) -> float:
    """Its sign says which way round they go."""
    rows, columns = corners.T
    return float(columns @ np.roll(rows, -1) - rows @ np.roll(columns, -1)) / 2


def _covers(corners: np.ndarray, points: np.ndarray) -> bool:
    """Whether all points lie inside a polygon or on its path."""
    from skimage.measure import points_in_poly

    return bool(points_in_poly(points, corners).all())


def _nest(polygons: list[_Polygon], order: Order) -> Mask:
    if len(polygons) == 1:
        return polygons[0].closed
    ordered = sorted(polygons, key=lambda one: -abs(_area(one.corners)))
    lows, highs = (np.array([end(one.corners, axis=0) for one in ordered]) for end in (np.min, np.max))
    depths: list[int] = []
    for at, polygon in enumerate(ordered):
        around = np.flatnonzero(((lows[:at] <= lows[at]) & (highs[:at] >= highs[at])).all(axis=1))
        depths.append(max((depths[n] + 1 for n in around if polygon.is_hole_in(ordered[n])), default=0))
    mask = Mask.empty(order)
    for depth in range(max(depths) + 1):
        level = [polygon for polygon, nesting in zip(ordered, depths, strict=True) if nesting == depth]
        if depth % 2:
            mask -= Mask.union((polygon.inside for polygon in level), order)
        else:
            mask |= Mask.union((polygon.closed for polygon in level), order)
    return mask


def _exclusive_or(polygons: list[_Polygon], order: Order) -> Mask:
    mask = Mask.empty(order)
    for polygon in polygons:
        mask = (mask - polygon.inside) | (polygon.inside - mask)
    return Mask.union([mask, *(polygon.closed - polygon.inside for polygon in polygons)], order)
