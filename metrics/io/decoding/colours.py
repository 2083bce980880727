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
_LEAST_FLAT = 0.3  # Of a mask's pixels, at least this share have the colour of all their neighbours.
_MOSTLY_MIXED = 0.9  # Of a blurred mask's other pixels, at least this share are a mix of two drawn colours.


def examine_colours(array: np.ndarray, file: Evidence, protocol: Protocol) -> tuple[Voxels, Evidence]:
    """Each pixel's colour as one number, without any blur, and the evidence of those. The last axis is RGB."""
    bits = 8
    if array.max() > 255:
        if (array % 257).any():
            bits = 16
        else:
            array = array // 257  # These are 8-bit colours, saved in 16 bits.
    red, green, blue = np.moveaxis(array.astype(np.int64), -1, 0)
    codes = np.atleast_3d(red << 2 * bits | green << bits | blue)
    sharp = None
    if bits == 8 and protocol.values != "labels":
        sharp = _unblurred(codes)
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
    """The distance between two colours, in RGB."""
    return math.dist(_parts(first), _parts(second))


def brightness(colour: int) -> float:
    """The mean of a colour's three parts, from 0 to 255."""
    return sum(_parts(colour)) / 3


def _parts(colour: int) -> tuple[int, int, int]:
    return colour >> 16 & 255, colour >> 8 & 255, colour & 255


def _rgb(codes: np.ndarray) -> np.ndarray:
    return ((codes[:, None] >> np.array([16, 8, 0])) & 255).astype(np.float32)


def _unblurred(codes: np.ndarray) -> np.ndarray | None:
    """The picture before it was resized or compressed, or None if it was neither.

    The drawn colours fill areas. In a blurred mask they hardly touch, and what lies between is a mix of two.
    """
    is_flat, neighbours = _flat_pixels_and_edges(codes)
    if not neighbours or is_flat.mean() < _LEAST_FLAT:
        return None
    drawn = _drawn_colours(codes[is_flat])
    if drawn is None or len(drawn) < 2:
        return None
    is_mixed = ~np.isin(codes, drawn)
    mixed, places, counts = np.unique(codes[is_mixed], return_inverse=True, return_counts=True)
    if len(mixed) < 3:
        return None
    has_sharp_edges = np.isin(np.hstack(neighbours), drawn).all(axis=0).mean() > 0.5
    do_others_fill_areas = (is_flat & is_mixed).sum() > 0.5 * counts.sum()
    if has_sharp_edges or do_others_fill_areas:
        return None

    misses, nearest = _on_ramps(_rgb(mixed), drawn)
    # Compression leaves no flat pixel in a small structure, so its colour shows only as one that is no mix.
    while counts[misses > _OFF_RAMP].sum() >= _SMALLEST_PATCH and len(drawn) <= _MOST_BLURRED:
        drawn.append(mixed[misses.argmax()])
        misses, nearest = _on_ramps(_rgb(mixed), drawn)
    if counts[misses <= _ON_RAMP].sum() < _MOSTLY_MIXED * counts.sum():
        return None
    sharp = codes.copy()
    sharp[is_mixed] = np.array(drawn)[nearest][places]
    return sharp


def _flat_pixels_and_edges(codes: np.ndarray) -> tuple[np.ndarray, list[np.ndarray]]:
    """Which pixels have the colour of all their neighbours, and for each axis the pairs of colours that meet."""
    is_flat = np.ones(codes.shape, bool)
    neighbours = []
    for axis in np.flatnonzero(np.array(codes.shape) > 1):
        along = np.moveaxis(codes, axis, 0)
        flat = np.moveaxis(is_flat, axis, 0)
        differs = along[1:] != along[:-1]
        flat[1:] &= ~differs
        flat[:-1] &= ~differs
        neighbours.append(np.stack([along[1:][differs], along[:-1][differs]]))
    return is_flat, neighbours


def _drawn_colours(flat_codes: np.ndarray) -> list[int] | None:
    """The distinct colours that fill areas, the commonest first. None if they are too many for a mask."""
    solid, sizes = np.unique(flat_codes, return_counts=True)
    drawn: list[int] = []
    for code in solid[np.argsort(-sizes, kind="stable")]:
        if len(drawn) > _MOST_BLURRED:
            return None
        if (np.linalg.norm(_rgb(np.array(drawn, int)) - _rgb(code[None]), axis=1) >= APART).all():
            drawn.append(code)
    return drawn


def _on_ramps(mixed: np.ndarray, drawn: list[int]) -> tuple[np.ndarray, np.ndarray]:
    """How far each colour lies from the nearest line between two drawn ones, and which of those is nearer."""
    colours = _rgb(np.array(drawn))
    best = np.full(len(mixed), np.inf)
    nearest = np.zeros(len(mixed), int)
    for first, second in itertools.combinations(range(len(drawn)), 2):
        ramp = colours[second] - colours[first]
        share = ((mixed - colours[first]) @ ramp / (ramp @ ramp)).clip(0, 1)
        miss = np.linalg.norm(mixed - colours[first] - share[:, None] * ramp, axis=1)
        nearest = np.where(miss < best, np.where(share < 0.5, first, second), nearest)
        best = np.minimum(best, miss)
    return best, nearest
