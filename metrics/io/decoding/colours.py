"""Masks drawn in colour. Each colour's label is its hexadecimal value, so it is one structure in every file."""

import itertools

import numpy as np

from ...errors import InputError
from ...masks.mask import ValueRuns
from .values import Decoded

_MOST_COLOURS = 4096
_MOST_BLURRED = 16  # The most structures that a blurred mask is taken apart into.
_APART = 40  # Colours that are meant to be told apart lie at least this far apart in RGB.
_ON_RAMP = 24  # How near a blurred pixel lies to the straight line between two colours.


def decode_colours(array: np.ndarray, name: str, *, as_stored: bool) -> Decoded:
    """From red, green and blue on the last axis."""
    bits = 8
    if array.max() > 255:
        array, bits = (array, 16) if (array % 257).any() else (array // 257, 8)
    red, green, blue = np.moveaxis(array.astype(np.int64), -1, 0)
    codes = np.atleast_3d(red << 2 * bits | green << bits | blue)
    notes = [f"Each colour of {name} is a structure."]
    if bits == 8 and not as_stored and (sharp := _unblurred(codes)) is not None:
        notes.append(f"{name} has {np.count_nonzero(sharp != codes):,} blurred pixels. Each went to its main colour.")
        codes = sharp
    value_runs = ValueRuns.scan(codes)
    count = len(np.unique(value_runs.values))
    lengths = np.diff(value_runs.starts)[value_runs.values != 0]
    if not as_stored and (count > _MOST_COLOURS or (count > 32 and np.median(lengths) < 2)):
        raise InputError(
            f"{name} has {count:,} colours, so it looks like a photograph, or a mask whose colours were blurred.",
            fix="Give it as the image, or save the mask as PNG without smoothing. If each colour is a label, say so.",
            remedies=[{"values": "labels"}],
        )
    return Decoded(value_runs.by_value(), value_runs.order, tuple(notes))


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
        if (np.linalg.norm(_rgb(np.array(drawn, int)) - _rgb(code[None]), axis=1) >= _APART).all():
            drawn.append(code)
    is_loose = ~np.isin(codes, drawn)
    loose, places, counts = np.unique(codes[is_loose], return_inverse=True, return_counts=True)
    sharp_edges = np.isin(np.hstack(neighbours), drawn).all(axis=0).mean() if len(loose) else 1
    if len(drawn) < 2 or len(loose) < 3 or sharp_edges > 0.5 or (is_flat & is_loose).sum() > 0.5 * counts.sum():
        return None

    colours, mixed = _rgb(np.array(drawn)), _rgb(loose)
    best, nearest = np.full(len(loose), np.inf), np.zeros(len(loose), int)
    for first, second in itertools.combinations(range(len(drawn)), 2):
        ramp = colours[second] - colours[first]
        share = ((mixed - colours[first]) @ ramp / (ramp @ ramp)).clip(0, 1)
        miss = np.linalg.norm(mixed - colours[first] - share[:, None] * ramp, axis=1)
        nearest = np.where(miss < best, np.where(share < 0.5, first, second), nearest)
        best = np.minimum(best, miss)
    if counts[best <= _ON_RAMP].sum() < 0.9 * counts.sum():
        return None
    sharp = codes.copy()
    sharp[is_loose] = np.array(drawn)[nearest][places]
    return sharp
