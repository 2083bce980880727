"""Seeded resampling of cases. All columns over the same cases share one draw, which is most of the work."""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from ..values import ratio

RESAMPLES = 2000
SEED = 0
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
    """The two ends of each sample's 95% interval of the mean."""
    ends = np.full((len(samples), 2), math.nan)
    sizes = np.array([len(sample) for sample in samples])
    for size in np.unique(sizes[sizes > 1]):
        alike = np.flatnonzero(sizes == size).tolist()
        means = means_of_resamples(np.column_stack([samples[n] for n in alike]))
        ends[alike] = np.quantile(means, [0.025, 0.975], axis=0).T
    return ends
