"""A grid for contours that have no scan, or that are to be filled more finely than on theirs."""

from collections.abc import Sequence

import numpy as np

from ..errors import InputError
from ..geometry.grid import Grid
from ..geometry.limits import check_shape
from .contour_filling import SAME_PLANE, THICKEST
from .contours import Contours

USUAL_PIXEL = 0.5  # mm. Half of a planning CT's, so that the grid adds little to the difference between two outlines.
_LONE_SLICE = 1.0  # mm. The thickness of contours that lie in one plane, of which nothing says more.
# Pixels lie this share of their size off the round coordinates. A contour drawn on those is then neither on their
# centres nor on their borders, where all its points would be rounded alike.
_PHASE = 0.75
_SQUARE = 1e-4  # Contours whose normal is this near a world axis are drawn across it.


def grid_for(drawings: Sequence[Contours], pixel: float, scan: Grid | None = None) -> Grid:
    """A grid whose slices are the contours' planes, as far apart as the scan's slices if there is a scan.

    Any contours in those planes get the same lattice, so scores do not depend on which other structures were drawn.
    """
    rings = [ring for drawing in drawings for ring in drawing.rings] or [np.zeros((1, 3))]
    corners = np.concatenate(rings).T.copy()
    counts = np.array(list(map(len, rings)))
    axes = _axes(corners, counts)
    points = (axes.T @ corners).T
    heights = np.sort(np.add.reduceat(points[:, 2], counts.cumsum() - counts) / counts)
    if scan:
        gap = float(np.abs(axes[:, 2] @ scan.matrix).max())
    else:
        gap = _slice_gap(heights)
    low_in_plane = (np.floor(points[:, :2].min(axis=0) / pixel) - _PHASE) * pixel
    low = np.array([*low_in_plane, heights[0] - gap])
    sizes = np.array([pixel, pixel, gap])
    shape = np.ceil((points.max(axis=0) - low) / sizes).astype(int) + 2
    try:
        check_shape(shape, drawings[0].name)
    except InputError:
        problem = f"At {pixel:g} mm, the contours of {drawings[0].name} would take too many voxels."
        raise InputError(problem, "Give a coarser grid.", [{"contour_grid": None}]) from None
    affine = np.eye(4)
    affine[:3] = np.column_stack([axes * sizes, axes @ low])
    return Grid(tuple(shape), affine)


def _axes(corners: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The grid's axes as columns: two in the contours' planes, each near a world axis, and then their normal.

    ``corners`` holds the corners of all contours as 3×n, and ``counts`` says how many belong to each.
    """
    firsts = counts.cumsum() - counts
    spokes = corners - corners[:, firsts].repeat(counts, axis=1)  # The first is 0, which closes the contour before it.
    areas = np.add.reduceat(np.cross(spokes, np.roll(spokes, -1, axis=1), axis=0), firsts, axis=1).T
    largest = areas[np.linalg.norm(areas, axis=1).argmax()]
    normal = np.array([0.0, 0.0, 1.0])
    if largest.any():
        normal = np.sign(areas @ largest) @ areas  # Contours may run either way round, so all are turned alike.
    nearest = np.abs(normal).argmax()
    normal = normal / np.linalg.norm(normal) * np.sign(normal[nearest])
    if np.abs(np.delete(normal, nearest)).max() < _SQUARE:
        normal = np.eye(3)[nearest]
    first = np.eye(3)[(nearest + 1) % 3]
    first = first - (first @ normal) * normal
    first /= np.linalg.norm(first)
    return np.column_stack([first, np.cross(normal, first), normal])


def _slice_gap(heights: np.ndarray) -> float:
    """The least distance between planes, made exact over their whole range, since each height was rounded."""
    gaps = np.diff(heights)
    gaps = gaps[(gaps > SAME_PLANE) & (gaps <= THICKEST)]
    if not len(gaps):
        return _LONE_SLICE
    usual = np.median(gaps[gaps < gaps.min() + SAME_PLANE])
    return float(np.ptp(heights) / np.rint(np.ptp(heights) / usual))
