"""Ranking methods over several metrics and structures, as challenges do. Each metric of each structure is a contest.

Tied methods share the better rank. A failure counts by the rule for misses or, where that leaves it out, comes last
in its case, and enters a mean as the contest's worst value. Leaving out a structure that is not there comes first.
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas

from ...copies import kept
from ...errors import InputError
from ...kernels.lazy import lazy
from ..misses import Misses
from ..values import Values, mean_of
from . import bootstrap
from .means import ranks_of, share_of_wins
from .significance import LEVEL, holm, wilcoxon

BY_MEANS = "aggregate-then-rank"
BY_CASES = "rank-then-aggregate"
SCHEMES = (BY_MEANS, BY_CASES)
_FIRST = -1e100
_LAST = 1e100


@dataclass(frozen=True)
class RankBy:
    """What methods are ranked by. Whatever is left empty is the cohort's default."""

    metrics: tuple[str, ...] = ()
    structures: tuple[str, ...] = ()
    scheme: str | None = None
    misses: Misses = field(default_factory=Misses)

    @property
    def is_chosen(self) -> bool:
        return bool(self.metrics or self.scheme)


@dataclass(frozen=True)
class Standing:
    """Who wins a leaderboard, how surely, and who wins under the other scheme.

    The first winner ``comes_first`` in that share of resamples. It does not significantly beat the ``unbeaten``.
    With ``are_too_few`` of the ``n`` cases, no difference could be significant.
    """

    winners: tuple[str, ...]
    comes_first: float
    unbeaten: tuple[str, ...]
    n: int
    are_too_few: bool
    other_winners: tuple[str, ...]


class _Contest(NamedTuple):
    """As units by methods: the ``badness``, and what ``stands_in`` for a missing value. A unit ``is_contested`` if
    any method has a value or a failure in it."""

    badness: np.ndarray
    stands_in: np.ndarray
    is_contested: np.ndarray

    def ranks_in_each_unit(self) -> np.ndarray:
        filled = np.where(np.isnan(self.badness), self.stands_in, self.badness)
        return np.where(self.is_contested, ranks_of(filled), np.nan)

    def with_failures_as_the_worst(self) -> np.ndarray:
        is_missing = np.isnan(self.badness)
        is_failure = is_missing & self.is_contested & (self.stands_in == _LAST) & ~is_missing.all(axis=0)
        return np.where(is_failure, np.nanmax(self.badness, initial=-np.inf), self.badness)


@dataclass(frozen=True, eq=False)
class Leaderboard:
    """Of some metrics' values, over these structures or all."""

    metrics: Sequence[Values]
    scheme: str = BY_MEANS
    structures: Sequence[str] = ()

    def __post_init__(self) -> None:
        if self.scheme not in SCHEMES:
            raise InputError(f"There is no scheme {self.scheme}.", f"Choose from {', '.join(SCHEMES)}.")

    @property
    def methods(self) -> Sequence[str]:
        return self.metrics[0].methods

    @lazy
    def _contests(self) -> list[_Contest]:
        contests = []
        for values in self.metrics:
            for structure in values.structures:
                badness = values.badness(values.compared[structure])
                stands_in = np.where(values.rightly_empty[structure], _FIRST, _LAST)
                is_contested = (values.failed[structure] | ~np.isnan(badness)).any(axis=1, keepdims=True)
                is_chosen = not self.structures or structure in self.structures or len(values.structures) == 1
                if is_chosen and is_contested.any():
                    contests.append(_Contest(badness, stands_in, is_contested))
        return contests

    @lazy
    def case_ranks(self) -> np.ndarray:
        """Units by methods: the mean rank over the contests that the unit has."""
        means = mean_of(np.array([contest.ranks_in_each_unit() for contest in self._contests]))
        return means[~np.isnan(means[:, 0])]

    def _mean_ranks(self, scheme: str, *, resampled: bool) -> np.ndarray:
        """Samples by methods, of the one real sample or of the bootstrap's."""

        def means(table: np.ndarray) -> np.ndarray:
            return bootstrap.means_of_resamples(table) if resampled else mean_of(table)[None]

        if scheme == BY_CASES:
            return means(self.case_ranks)
        sums = counts = np.zeros((1, 1))
        for contest in self._contests:
            own = means(contest.with_failures_as_the_worst())
            is_counted = ~np.isnan(own).all(axis=1, keepdims=True) | np.isnan(contest.badness).all()
            sums = sums + is_counted * ranks_of(np.where(np.isnan(own), contest.stands_in.max(axis=0), own))
            counts = counts + is_counted
        return sums / np.maximum(counts, 1)

    def ranks(self, scheme: str) -> np.ndarray:
        return ranks_of(self._mean_ranks(scheme, resampled=False))[0]

    @kept
    def order(self) -> list[str]:
        """The methods, best first."""
        ranks = self.ranks(self.scheme) if self._contests else np.zeros(len(self.methods))
        return [self.methods[number] for number in np.argsort(ranks, kind="stable")]

    @lazy
    def resampled_ranks(self) -> np.ndarray:
        return ranks_of(self._mean_ranks(self.scheme, resampled=True))

    @property
    def other_scheme(self) -> str:
        return BY_CASES if self.scheme == BY_MEANS else BY_MEANS

    @kept
    def table(self) -> pandas.DataFrame:
        """The methods, best first."""
        if not self._contests:
            raise InputError("There are no scores to rank.")
        ranks = self.ranks(self.scheme)
        resampled = self.resampled_ranks
        low, high = np.quantile(resampled, [0.025, 0.975], axis=0, method="inverted_cdf")
        columns = {
            "method": self.methods,
            "rank": ranks,
            "mean_rank": self._mean_ranks(self.scheme, resampled=False)[0],
            "keeps_rank": (resampled == ranks).mean(axis=0),
            "comes_first": share_of_wins(resampled),
            "rank_low": low,
            "rank_high": high,
            "other_scheme": self.ranks(self.other_scheme),
        }
        return pandas.DataFrame(columns).sort_values("rank", kind="stable", ignore_index=True)

    @kept
    def duels(self) -> pandas.DataFrame:
        """Who beats whom, for each two methods in the order of their ranks, by each case's mean rank."""
        pairs = list(itertools.combinations(self.order, 2))
        first = [self.methods.index(method) for method, _ in pairs]
        second = [self.methods.index(other) for _, other in pairs]
        gains = (self.case_ranks[:, second] - self.case_ranks[:, first]).T.round(9)
        p, directions = wilcoxon(gains)
        table = pandas.DataFrame(pairs, columns=["method", "other"])
        table = table.assign(
            wins=(gains > 0).sum(axis=1), losses=(gains < 0).sum(axis=1), n=gains.shape[1], p_holm=holm(p)
        )
        winners = np.where(directions > 0, table["method"], table["other"])
        return table.assign(beats=np.where(table["p_holm"] < LEVEL, winners, ""))

    @property
    def standing(self) -> Standing:
        table = self.table
        winners = tuple(table["method"][table["rank"] == 1])
        duels = self.duels
        own_duels = duels[duels["method"] == winners[0]]
        n = len(self.case_ranks)
        least_p = len(duels) * 2.0 ** (1 - n)  # After Holm's correction, if one method wins every case.
        return Standing(
            winners=winners,
            comes_first=table["comes_first"][0],
            unbeaten=tuple(own_duels["other"][own_duels["beats"] != winners[0]]),
            n=n,
            are_too_few=least_p >= LEVEL,
            other_winners=tuple(table["method"][table["other_scheme"] == 1]),
        )
