"""Where polygons' sides meet the rows and columns of a grid."""

import numpy as np

from .jit import kernel
from .runs import ORIGIN, PLANE, ROW

_ON_PATH = 1e-6


@kernel
def meetings(corners: np.ndarray, firsts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """As keys, with each polygon in a plane of its own: the first voxel after each crossing of a row by a side, and the
    voxels whose centres lie on a side. Polygon n has the rows and columns ``corners[firsts[n]:firsts[n + 1]]``.
    """
    room = 0
    for polygon in range(len(firsts) - 1):
        for corner in range(firsts[polygon], firsts[polygon + 1]):
            following = corner + 1 if corner + 1 < firsts[polygon + 1] else firsts[polygon]
            for along in range(2):
                room += int(abs(corners[following, along] - corners[corner, along])) + 2
    crossings, hits, crossed, hit = np.empty(room, np.int64), np.empty(room, np.int64), 0, 0
    for polygon in range(len(firsts) - 1):
        plane = ORIGIN + polygon * PLANE
        for corner in range(firsts[polygon], firsts[polygon + 1]):
            following = corner + 1 if corner + 1 < firsts[polygon + 1] else firsts[polygon]
            for along in range(2):
                start, end = corners[corner, along], corners[following, along]
                other, step = corners[corner, 1 - along], corners[following, 1 - along] - corners[corner, 1 - along]
                for whole in range(int(np.ceil(min(start, end))), int(np.floor(max(start, end))) + 1):
                    place = other + (whole - start) / (end - start if end != start else 1.0) * step
                    if along == 0 and whole < max(start, end):  # A corner on a row counts for one of its sides.
                        crossings[crossed] = plane + whole * ROW + int(np.ceil(place))
                        crossed += 1
                    if abs(place - np.rint(place)) <= _ON_PATH:
                        nearest = int(np.rint(place))
                        hits[hit] = plane + (whole * ROW + nearest if along == 0 else nearest * ROW + whole)
                        hit += 1
    return crossings[:crossed], hits[:hit]
