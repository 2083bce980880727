"""Wilcoxon's signed-rank test, and Holm's correction."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

LEVEL = 0.05
_MOST_WITH_TIES = 13  # Up to so many pairs SciPy's p is exact, if there are ties or zeros.
_MOST_WITHOUT = 50  # And up to so many, if there are none.


class SignedRanks(NamedTuple):
    """``direction`` is 1 if the positive differences have the larger sum of ranks, -1 if the negative do, or 0."""

    p: np.ndarray
    direction: np.ndarray


@lru_cache(maxsize=1024)
def _chances(doubled_ranks: tuple[int, ...]) -> np.ndarray:
    """That the positive ones' sum is at most each number, by counting the ways to reach it."""
    ways = np.zeros(sum(doubled_ranks) + 1)
    ways[0] = 1
    for rank in doubled_ranks:
        ways[rank:] += ways[:-rank].copy()
    return ways.cumsum() / ways.sum()


def wilcoxon(differences: np.ndarray) -> SignedRanks:
    """For each row, two-sided, with the p of `scipy.stats.wilcoxon`. NaN is no pair, and zeros are dropped.

    SciPy takes milliseconds for each test, and a challenge has tens of thousands.
    """
    from scipy import special, stats

    sizes = np.where(differences == 0, np.nan, np.abs(differences))
    # Doubled, the ranks of ties are whole numbers too.
    doubled = np.nan_to_num(2 * stats.rankdata(sizes, axis=1, nan_policy="omit")).astype(int).reshape(sizes.shape)
    pairs = (~np.isnan(differences)).sum(axis=1)
    nonzero = (doubled > 0).sum(axis=1)
    positive = (doubled * (differences > 0)).sum(axis=1)
    total = doubled.sum(axis=1)
    squares = (doubled**2).sum(axis=1)
    lesser = np.minimum(positive, total - positive)
    p = 2 * special.ndtr((2 * lesser - total) / np.sqrt(np.maximum(squares, 1)))
    is_plain = (nonzero == pairs) & (3 * squares == 2 * pairs * (pairs + 1) * (2 * pairs + 1))
    exact = np.flatnonzero(pairs <= np.where(is_plain, _MOST_WITHOUT, _MOST_WITH_TIES))
    for row, ranks in zip(exact, np.sort(doubled[exact]).tolist(), strict=True):
        p[row] = 2 * _chances(tuple(filter(None, ranks)))[lesser[row]]
    return SignedRanks(np.where(pairs, np.minimum(p, 1), np.nan), np.sign(2 * positive - total))


def holm(p_values: np.ndarray) -> np.ndarray:
    order = np.argsort(p_values, kind="stable")
    tested = np.isfinite(p_values).sum()
    adjusted = np.empty(len(order))
    adjusted[order] = np.minimum(np.maximum.accumulate(p_values[order] * (tested - np.arange(len(order)))), 1)
    return adjusted


def p_text(p: float) -> str:
    """With two digits, or as many as show on which side of the level it lies."""
    if math.isnan(p):
        return "–"
    return next(text for digits in range(2, 18) if (float(text := f"{p:.{digits}g}") < LEVEL) == (p < LEVEL))
