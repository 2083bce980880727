"""Intervals of a mean paired difference. A verdict is read from its interval, so the two cannot disagree."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..values import mean_of
from .bootstrap import FEWEST, SEED

_FEWEST_SUBSETS = 2**12
_MOST_SUBSETS = 2**15
_IN_THE_TAIL = 10  # Subsets beyond each end, where so many can be afforded, and at least two.
_MOST_PERMUTED = 1000  # Units. With more, the normal approximation is as good.
_BLOCK = 32  # Comparisons at a time.
RUNS_BOUND = 0.8  # The confidence of the bound on the runs' variance, from which degrees of freedom are taken.


class RunVariance(NamedTuple):
    """What the variation between one method's runs adds to the variance of a difference, and its degrees of freedom."""

    variance: float
    freedom: int


def fewest_units(level: float) -> int:
    """With fewer, even winning in every one of them happens too often by chance."""
    return max(FEWEST, math.ceil(1 - math.log2(level)))


def is_approximated(level: float, units: int) -> bool:
    """Whether the normal distribution stands in for the permutations: with many units, or far out in their tail."""
    return units > _MOST_PERMUTED or (2**units > _MOST_SUBSETS and level / 2 * _MOST_SUBSETS < 2)


def by_permutation(samples: Sequence[np.ndarray], level: float) -> np.ndarray:
    """For each sample of differences, the shifts that Fisher's test by changes of sign does not reject at this level.

    Its ends are quantiles of the means of the sample's subsets (Hartigan 1969). The test is exact for equal methods,
    whatever their ties and outliers. They are NaN where no shift could be rejected.
    """
    ends = np.full((len(samples), 2), math.nan)
    sizes = np.array([len(sample) for sample in samples])
    for size in np.unique(sizes[sizes >= fewest_units(level)]).tolist():
        alike = np.flatnonzero(sizes == size).tolist()
        table = np.array([samples[number] for number in alike])
        permute = _approximated if is_approximated(level, size) else _of_subsets
        ends[alike] = _with_long_tail(table, permute(table, level), level)
    return ends


def by_exchange(by_rival: np.ndarray, level: float) -> np.ndarray:
    """As `by_permutation`, for one method's differences from several rivals, as units by rivals with NaN for none.

    In each unit the method changes places with one of them, or stays. Changes of sign would not do: that any of four
    rivals fails is commoner than that the method does, so its mean difference is skewed even if all are alike.
    """
    by_rival = np.sort(by_rival[~np.isnan(by_rival).all(axis=1)], axis=1)  # NaN goes last.
    count = len(by_rival)
    if count < fewest_units(level):
        return np.full(2, math.nan)
    sample = mean_of(by_rival, axis=1)[None]
    if is_approximated(level, count):
        return _with_long_tail(sample, _approximated(sample, level), level)[0]
    rivals = (~np.isnan(by_rival)).sum(axis=1)
    random = np.random.default_rng(SEED)
    sums, weights = np.zeros((2, _draws_for(level) - 1))
    for own, choices in zip(by_rival, rivals.tolist(), strict=True):
        chosen = random.integers(choices + 1, size=len(sums), dtype=np.uint8)
        weight = 1 + 1 / choices  # How far an exchange moves the unit's mean difference, for each unit of it.
        sums += np.append(weight * own[:choices], 0)[chosen]
        weights += weight * (chosen < choices)
    means = sums[weights > 0] / weights[weights > 0]
    return _with_long_tail(sample, _tails(means[None], level), level)[0]


def _draws_for(level: float) -> int:
    wanted = 2 ** math.ceil(math.log2(2 * _IN_THE_TAIL / level))
    return min(max(wanted, _FEWEST_SUBSETS), _MOST_SUBSETS)


def _tails(means: np.ndarray, level: float) -> np.ndarray:
    """Of each row, the two values beyond which half of the level lies. The observed order counts as one more."""
    count = means.shape[1]
    beyond = max(int(level / 2 * (count + 1)), 1)
    places = [beyond - 1, count - beyond]
    return np.partition(means, places, axis=1)[:, places]


def _of_subsets(table: np.ndarray, level: float) -> np.ndarray:
    members, sizes = _subsets(table.shape[1], _draws_for(level))
    members = members.astype(float)
    blocks = (table[start : start + _BLOCK] for start in range(0, len(table), _BLOCK))
    return np.concatenate([_tails(block @ members / sizes, level) for block in blocks])


@lru_cache(maxsize=8)
def _subsets(units: int, most: int) -> tuple[np.ndarray, np.ndarray]:
    """Units by subsets, and each one's size. They are all but the empty one, or a seeded draw of the ``most``."""
    if 2**units <= most:
        members = (np.arange(1, 2**units) >> np.arange(units)[:, None] & 1).astype(np.uint8)
    else:
        drawn = np.frombuffer(np.random.default_rng(SEED).bytes(units * most // 8), np.uint8)
        members = np.unpackbits(drawn).reshape(units, most)[:, 1:]
        members[:, ~members.any(axis=0)] = 1
    return members, members.sum(axis=0)


def _approximated(table: np.ndarray, level: float) -> np.ndarray:
    """Under changes of sign the sum has the variance Σd². No end lies beyond the sample, as with the subsets."""
    from scipy.special import ndtri

    z = ndtri(1 - level / 2)
    reach = z * table.std(axis=1) / math.sqrt(max(table.shape[1] - z**2, 1e-12))
    ends = table.mean(axis=1)[:, None] + reach[:, None] * [-1, 1]
    return ends.clip(table.min(axis=1, keepdims=True), table.max(axis=1, keepdims=True))


def _with_long_tail(table: np.ndarray, ends: np.ndarray, level: float) -> np.ndarray:
    """The end that is further from 0 moves out to where Hall's (1992) correction of t for skewness puts it.

    A sample of skewed differences mostly lacks their largest, so it would otherwise understate how large the mean may
    be, and call methods equivalent too readily. Whether 0 is inside does not change.
    """
    from scipy.special import stdtrit

    count = table.shape[1]
    means = table.mean(axis=1)
    outwards = np.where(means < 0, -1, 1)
    deviations = table.std(axis=1, ddof=1)
    standard = (table - means[:, None]) / np.maximum(deviations, np.finfo(float).tiny)[:, None]
    skewness = outwards * count / ((count - 1) * (count - 2)) * (standard**3).sum(axis=1)
    a = np.maximum(skewness, 1e-6) / (6 * math.sqrt(count))
    t = stdtrit(count - 1, 1 - level / 2)
    reach = (1 - np.cbrt(1 - 6 * a * (t + a))) / (2 * a) * deviations / math.sqrt(count)
    outer = np.where(skewness > 0, means + outwards * reach, means)
    return np.column_stack([np.minimum(ends[:, 0], outer), np.maximum(ends[:, 1], outer)])


def run_variance(by_run: np.ndarray, *, is_lent: bool = False) -> RunVariance:
    """From runs by units. Where it ``is_lent`` to a single run on the other side, that run's share is included."""
    means = mean_of(by_run, axis=1)
    means = means[~np.isnan(means)]
    if len(means) < 2:
        return RunVariance(0, 1)
    return RunVariance(means.var(ddof=1) * (1 / len(means) + is_lent), len(means) - 1)


def by_satterthwaite(sample: np.ndarray, of_runs: Sequence[RunVariance], level: float) -> np.ndarray:
    """Student's interval for the variance between the units and between the runs together.

    Two or three runs often lie close by chance, and would then hardly count in Satterthwaite's degrees of freedom: two
    runs against one won falsely in 13% of studies. So there the runs' variances stand at an upper confidence bound.
    """
    from scipy.special import chdtri, stdtrit

    if len(sample) < fewest_units(level):
        return np.full(2, math.nan)
    of_units = (sample.var(ddof=1) / len(sample), len(sample) - 1)
    variances, freedoms = np.transpose([of_units, *of_runs])
    bounds = variances.copy()
    bounds[1:] *= freedoms[1:] / chdtri(freedoms[1:], RUNS_BOUND)
    freedom = bounds.sum() ** 2 / (bounds**2 / freedoms).sum() if bounds.any() else 1
    t = stdtrit(freedom, 1 - level / 2)
    mean = sample.mean()
    long_tail = _with_long_tail(sample[None], np.array([[mean, mean]]), level)[0] - mean
    arms_of_units = np.maximum(np.abs(long_tail), t * math.sqrt(variances[0]))
    return mean + np.hypot(arms_of_units, t * math.sqrt(variances[1:].sum())) * [-1, 1]
