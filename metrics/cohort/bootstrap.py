"""Seeded resampling of cases. All columns over the same cases share one draw, which is most of the work."""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from .values import ratio

RESAMPLES = 2000
SEED = 0


@lru_cache(maxsize=4)
def _counts(cases: int) -> np.ndarray:
    """Resamples by cases: how often each is drawn. The draws are those of `scipy.stats.bootstrap` with this seed."""
    random = np.random.default_rng(SEED)
    return np.array([np.bincount(random.integers(0, cases, cases), minlength=cases) for _ in range(RESAMPLES)], float)


def means_of_resamples(table: np.ndarray) -> np.ndarray:
    """Resamples by columns, from cases by columns. The means leave out NaN."""
    counts = _counts(len(table))
    return ratio(counts @ np.nan_to_num(table), counts @ ~np.isnan(table))


def intervals(samples: Sequence[np.ndarray]) -> np.ndarray:
    """The two ends of each sample's 95% interval of the mean."""
    ends, sizes = np.full((len(samples), 2), math.nan), np.array([len(sample) for sample in samples])
    for size in np.unique(sizes[sizes > 1]):
        alike = np.flatnonzero(sizes == size).tolist()
        means = means_of_resamples(np.column_stack([samples[n] for n in alike]))
        ends[alike] = np.quantile(means, [0.025, 0.975], axis=0).T
    return ends
