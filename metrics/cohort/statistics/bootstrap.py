"""Seeded resampling of cases. All columns over the same cases share one draw, which is most of the work."""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from ..values import ratio

RESAMPLES = 2000
SEED = 0
FEWEST = 5  # Units. With fewer, no interval holds its level.
_NO_SPREAD = 1e-10  # Of the sample's variance. Less in a resample is rounding.
_BLOCK = 100  # Resamples at a time, which stay in the processor's cache.


@lru_cache(maxsize=16)
def _counts(cases: int) -> np.ndarray:
    """Blocks by resamples by cases: how often each is drawn, as by `scipy.stats.bootstrap` with this seed."""
    random = np.random.default_rng(SEED)
    counts = np.empty((RESAMPLES // _BLOCK, _BLOCK, cases), np.uint8)
    for block in counts:
        draws = random.integers(0, cases, block.shape)
        draws += cases * np.arange(_BLOCK)[:, None]
        block[:] = np.bincount(draws.ravel(), minlength=block.size).reshape(block.shape)
    return counts


def means_of_resamples(table: np.ndarray) -> np.ndarray:
    """Resamples by columns, from cases by columns. The means leave out NaN."""
    both = np.hstack([np.nan_to_num(table), ~np.isnan(table)])
    sums, sizes = np.hsplit(np.concatenate([block.astype(float) @ both for block in _counts(len(table))]), 2)
    return ratio(sums, sizes)


def intervals(samples: Sequence[np.ndarray]) -> np.ndarray:
    """The two ends of each sample's 95% interval of the mean, or NaN where it is too small."""
    ends = np.full((len(samples), 2), math.nan)
    sizes = np.array([len(sample) for sample in samples])
    for size in np.unique(sizes[sizes >= FEWEST]):
        alike = np.flatnonzero(sizes == size).tolist()
        ends[alike] = _studentised(np.column_stack([samples[number] for number in alike])).T
    return ends


def _studentised(table: np.ndarray) -> np.ndarray:
    """Ends by columns. Each resample's error is taken in its own standard errors, which allows for skewed scores.

    Where ties leave so many resamples without spread that an end would be infinite, the interval is Student's.
    """
    from scipy.special import stdtrit

    count = len(table)
    means = table.mean(axis=0)
    centred = table - means
    shifts, squares = np.hsplit(means_of_resamples(np.hstack([centred, centred**2])), 2)
    variances = squares - shifts**2
    has_spread = variances > _NO_SPREAD * centred.var(axis=0)
    errors = np.sqrt(np.where(has_spread, variances, 1) / (count - 1))
    t = np.where(has_spread, shifts / errors, np.copysign(np.inf, shifts))
    critical = np.quantile(t, [0.975, 0.025], axis=0, method="inverted_cdf")
    students = stdtrit(count - 1, [[0.975], [0.025]])
    critical = np.where(np.isfinite(critical).all(axis=0), critical, students)
    return means - critical * table.std(axis=0, ddof=1) / math.sqrt(count)
