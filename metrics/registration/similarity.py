"""How alike two images on one grid are, where both have a value."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ..geometry.resampling import in_slabs
from ..masks.mask import Mask
from ..scores.registration import Similarity

_BINS = 64  # Of each image, in the joint histogram.


def similarity(fixed: np.ndarray, warped: np.ndarray, within: Mask | None) -> Similarity:
    """NMI is Studholme's: the two entropies over the joint one."""
    order = np.argsort(np.abs(warped.strides))[::-1]
    chosen = None if within is None else within.to_array((0, 0, 0), fixed.shape).transpose(order)
    images = fixed.transpose(order), warped.transpose(order)

    def over_slabs(reduce: Callable[[np.ndarray, np.ndarray], Any]) -> list[Any]:
        def work(first: int, stop: int) -> Any:
            ours, theirs = (image[first:stop].astype(np.float32, order="C") for image in images)
            known = np.isfinite(ours) & np.isfinite(theirs) & (True if chosen is None else chosen[first:stop])
            return reduce(ours[known], theirs[known]) if known.any() else None

        return [found for found in in_slabs(work, images[0].shape) if found is not None]

    if not (ranges := over_slabs(lambda *both: [(one.min(), one.max()) for one in both])):
        return Similarity()
    lows, highs = np.min(ranges, axis=(0, 2)), np.max(ranges, axis=(0, 2))
    scales = _BINS / np.where(highs > lows, highs - lows, np.float32(1))

    def tally(ours: np.ndarray, theirs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        squared_error = np.square(ours - theirs).sum(dtype=float)
        ours, theirs = (ours - lows[0]) * scales[0], (theirs - lows[1]) * scales[1]
        rows, columns = (np.minimum(one, _BINS - 1).astype(np.int32) for one in (ours, theirs))
        products = ours, theirs, ours * ours, theirs * theirs, ours * theirs
        sums = [squared_error, *(one.sum(dtype=float) for one in products)]
        return np.bincount(rows * _BINS + columns, minlength=_BINS**2), np.array(sums)

    joint, sums = (np.sum(column, axis=0) for column in zip(*over_slabs(tally), strict=True))
    squared_error, ours, theirs, our_squares, their_squares, products = sums / joint.sum()
    if (lows == highs).any():
        return Similarity(squared_error)
    correlation = (products - ours * theirs) / math.sqrt((our_squares - ours**2) * (their_squares - theirs**2))
    apart, together = entropies(joint.reshape(_BINS, _BINS))
    return Similarity(squared_error, correlation, apart / together)


def entropies(joint: np.ndarray) -> tuple[float, float]:
    """Of a joint histogram: the sum of its two margins', and its own."""
    shares = joint / joint.sum()
    return _entropy(shares.sum(axis=0)) + _entropy(shares.sum(axis=1)), _entropy(shares)


def _entropy(shares: np.ndarray) -> float:
    return float(-(shares[shares > 0] * np.log(shares[shares > 0])).sum())
