"""Masks drawn in colour. Each colour's label is its hexadecimal value, so it is one structure in every file."""

import itertools
import math

import numpy as np

from ...options import Protocol
from .evidence import FEW_VALUES, Evidence, Look
from .voxels import Voxels

_MOST_COLOURS = 4096
_MOST_BLURRED = 16  # The most structures that a blurred mask is taken apart into.
APART = 40  # Colours that are meant to be told apart lie at least this far apart in RGB.
_ON_RAMP = 24  # How near a blurred pixel lies to the straight line between two colours.
_OFF_RAMP = 127  # No blur lies so far from all such lines.
_SMALLEST_PATCH = 12  # Pixels.


def examine_colours(array: np.ndarray, file: Evidence, protocol: Protocol) -> tuple[Voxels, Evidence]:
    """From red, green and blue on the last axis: each pixel's colour as a number, without any blur."""
    bits = 8
    if array.max() > 255:
        array, bits = (array, 16) if (array % 257).any() else (array // 257, 8)
    red, green, blue = np.moveaxis(array.astype(np.int64), -1, 0)
    codes = np.atleast_3d(red << 2 * bits | green << bits | blue)
    sharp = _unblurred(codes) if bits == 8 and protocol.values != "labels" else None
    voxels = Voxels(codes if sharp is None else sharp)

    runs = voxels.runs
    colours = np.unique(runs.values).tolist()
    values = tuple(colour for colour in colours if colour)
    is_speckled = len(values) > FEW_VALUES and np.median(np.diff(runs.starts)[runs.values != 0]) < 2
    if len(values) > _MOST_COLOURS or is_speckled or (file.is_lossy and sharp is None and len(values) > 1):
        look = Look.SCAN
    elif sharp is not None:
        look = Look.SHADED
    else:
        look = Look.WHOLE
    listed = values[:FEW_VALUES]
    file = file._replace(
        look=look, low=colours[0], high=colours[-1], values=listed, value_count=len(values), drawn=listed
    )
    return voxels, file


def distance(first: int, second: int) -> float:
    """Between two colours, in RGB."""
    return math.dist(_parts(first), _parts(second))


def brightness(colour: int) -> float:
    """From 0 to 255."""
    return sum(_parts(colour)) / 3


def _parts(colour: int) -> tuple[int, int, int]:
    return colour >> 16 & 255, colour >> 8 & 255, colour & 255


def _rgb(codes: np.ndarray) -> np.ndarray:
    return ((codes[:, None] >> np.array([16, 8, 0])) & 255).astype(np.float32)


def _unblurred(codes: np.ndarray) -> np.ndarray | None:
    """The picture before it was resized or compressed, or None if it was neither.

    The drawn colours fill areas. In a blurred mask they hardly touch, and what lies between is a mix of two.
    """
    is_flat = np.ones(codes.shape, bool)
    neighbours = []
    for axis in np.flatnonzero(np.array(codes.shape) > 1):
        along, flat = np.moveaxis(codes, axis, 0), np.moveaxis(is_flat, axis, 0)
        differs = along[1:] != along[:-1]
        flat[1:] &= ~differs
        flat[:-1] &= ~differs
        neighbours.append(np.stack([along[1:][differs], along[:-1][differs]]))
    if not neighbours or is_flat.mean() < 0.3:
        return None
    solid, sizes = np.unique(codes[is_flat], return_counts=True)
    drawn: list[int] = []
    for code in solid[np.argsort(-sizes, kind="stable")]:
        if len(drawn) > _MOST_BLURRED:
            return None
        if (np.linalg.norm(_rgb(np.array(drawn, int)) - _rgb(code[None]), axis=1) >= APART).all():
            drawn.append(code)
    is_loose = ~np.isin(codes, drawn)
    loose, places, counts = np.unique(codes[is_loose], return_inverse=True, return_counts=True)
    sharp_edges = np.isin(np.hstack(neighbours), drawn).all(axis=0).mean() if len(loose) else 1
    if len(drawn) < 2 or len(loose) < 3 or sharp_edges > 0.5 or (is_flat & is_loose).sum() > 0.5 * counts.sum():
        return None

    best, nearest = _on_ramps(_rgb(loose), drawn)
    # Compression leaves no flat pixel in a small structure.
    while counts[best > _OFF_RAMP].sum() >= _SMALLEST_PATCH and len(drawn) <= _MOST_BLURRED:
        drawn.append(loose[best.argmax()])
        best, nearest = _on_ramps(_rgb(loose), drawn)
    if counts[best <= _ON_RAMP].sum() < 0.9 * counts.sum():
        return None
    sharp = codes.copy()
    sharp[is_loose] = np.array(drawn)[nearest][places]
    return sharp


def _on_ramps(mixed: np.ndarray, drawn: list[int]) -> tuple[np.ndarray, np.ndarray]:
    """How far each colour lies from the nearest line between two drawn ones, and which of those is nearer."""
    colours = _rgb(np.array(drawn))
    best, nearest = np.full(len(mixed), np.inf), np.zeros(len(mixed), int)
    for first, second in itertools.combinations(range(len(drawn)), 2):
        ramp = colours[second] - colours[first]
        share = ((mixed - colours[first]) @ ramp / (ramp @ ramp)).clip(0, 1)
        miss = np.linalg.norm(mixed - colours[first] - share[:, None] * ramp, axis=1)
        nearest = np.where(miss < best, np.where(share < 0.5, first, second), nearest)
        best = np.minimum(best, miss)
    return best, nearest
