"""How alike two images on one grid are, where both have a value."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from ..geometry.resampling import in_slabs
from ..kernels.pool import Value
from ..masks.mask import Mask
from ..scores.registration import Similarity

_BINS = 64  # Of each image, in the joint histogram.


def similarity(fixed: np.ndarray, warped: np.ndarray, within: Mask | None) -> Similarity:
    """The squared error, the correlation, and Studholme's NMI: the two entropies over the joint one."""
    over_slabs = _Slabs(fixed, warped, within).reduce
    ranges = over_slabs(_ranges)
    if not ranges:
        return Similarity()
    lows = np.min(ranges, axis=(0, 2))
    highs = np.max(ranges, axis=(0, 2))
    scales = _BINS / np.where(highs > lows, highs - lows, np.float32(1))
    tallies = over_slabs(partial(_tally, lows=lows, scales=scales))
    joint = np.sum([histogram for histogram, _ in tallies], axis=0)
    means = np.sum([sums for _, sums in tallies], axis=0) / joint.sum()
    squared_error, fixed_mean, warped_mean, fixed_square, warped_square, product = means
    if (lows == highs).any():
        return Similarity(squared_error)
    covariance = product - fixed_mean * warped_mean
    correlation = covariance / math.sqrt((fixed_square - fixed_mean**2) * (warped_square - warped_mean**2))
    apart, together = entropies(joint.reshape(_BINS, _BINS))
    return Similarity(squared_error, correlation, apart / together)


class _Slabs:
    """Two images, taken in slabs along the axis that is outermost in memory, so that neither is copied whole."""

    def __init__(self, fixed: np.ndarray, warped: np.ndarray, within: Mask | None) -> None:
        order = np.argsort(np.abs(warped.strides))[::-1]
        self.fixed = fixed.transpose(order)
        self.warped = warped.transpose(order)
        self.chosen = None if within is None else within.to_array((0, 0, 0), fixed.shape).transpose(order)

    def reduce(self, function: Callable[[np.ndarray, np.ndarray], Value]) -> list[Value]:
        """The function's result for each slab, of the chosen voxels at which both images have a value."""

        def work(first: int, stop: int) -> Value | None:
            fixed = self.fixed[first:stop].astype(np.float32, order="C")
            warped = self.warped[first:stop].astype(np.float32, order="C")
            is_known = np.isfinite(fixed) & np.isfinite(warped)
            if self.chosen is not None:
                is_known &= self.chosen[first:stop]
            if not is_known.any():
                return None
            return function(fixed[is_known], warped[is_known])

        return [found for found in in_slabs(work, self.fixed.shape) if found is not None]


def _ranges(fixed: np.ndarray, warped: np.ndarray) -> np.ndarray:
    return np.array([(fixed.min(), fixed.max()), (warped.min(), warped.max())])


def _tally(
    fixed: np.ndarray, warped: np.ndarray, lows: np.ndarray, scales: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The joint histogram, and the sums for the squared error and the correlation."""
    squared_error = np.square(fixed - warped).sum(dtype=float)
    fixed = (fixed - lows[0]) * scales[0]
    warped = (warped - lows[1]) * scales[1]
    rows = np.minimum(fixed, _BINS - 1).astype(np.int32)
    columns = np.minimum(warped, _BINS - 1).astype(np.int32)
    terms = (fixed, warped, fixed * fixed, warped * warped, fixed * warped)
    sums = [squared_error, *(term.sum(dtype=float) for term in terms)]
    return np.bincount(rows * _BINS + columns, minlength=_BINS**2), np.array(sums)


def entropies(joint: np.ndarray) -> tuple[float, float]:
    """The sum of the entropies of a joint histogram's two margins, and the joint entropy."""
    shares = joint / joint.sum()
    return _entropy(shares.sum(axis=0)) + _entropy(shares.sum(axis=1)), _entropy(shares)


def _entropy(shares: np.ndarray) -> float:
    return float(-(shares[shares > 0] * np.log(shares[shares > 0])).sum())
