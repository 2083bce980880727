"""Ranking methods over several metrics and structures, as challenges do. Each metric of each structure is a contest.

Tied methods share the better rank. A failure counts by the rule for misses or, where that leaves it out, comes last
in its case, and enters a mean as the contest's worst value. Leaving out a structure that is not there comes first.

Ranks alone show nothing. A method beats another only where the verdicts on their differences bear that out.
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
from . import bootstrap, differences
from .differences import Difference, Outcome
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
    """The ``contenders`` are the methods that no other beats. One ``is_winner`` only if it beats them all.

    Where the units ``are_too_few``, below the ``fewest``, none could beat another. The ``leaders`` have the best mean
    rank, and the ``other_leaders`` have it under the other scheme.
    """

    contenders: tuple[str, ...]
    is_winner: bool
    are_too_few: bool
    fewest: int
    leaders: tuple[str, ...]
    other_leaders: tuple[str, ...]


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

    def _chosen(self, values: Values) -> list[str]:
        """None where it is over all. A score of whole registrations has its one structure, whatever was chosen."""
        return [structure for structure in values.structures if structure in self.structures]

    @lazy
    def _contests(self) -> list[_Contest]:
        contests = []
        for values in self.metrics:
            for structure in self._chosen(values) or values.averaged:
                badness = values.badness(values.compared[structure])
                stands_in = np.where(values.rightly_empty[structure], _FIRST, _LAST)
                is_contested = (values.failed[structure] | ~np.isnan(badness)).any(axis=1, keepdims=True)
                if is_contested.any():
                    contests.append(_Contest(badness, stands_in, is_contested))
        return contests

    @lazy
    def _ranks_by_unit(self) -> np.ndarray:
        """Units by methods: the mean rank over the contests that the unit has, or NaN."""
        return mean_of(np.array([contest.ranks_in_each_unit() for contest in self._contests]))

    @lazy
    def case_ranks(self) -> np.ndarray:
        return self._ranks_by_unit[~np.isnan(self._ranks_by_unit[:, 0])]

    def _mean_ranks(self, scheme: str, *, resampled: bool) -> np.ndarray:
        """Samples by methods, of the one real sample or of the bootstrap's."""

        def means(table: np.ndarray) -> np.ndarray:
            if not resampled:
                return mean_of(table)[None]
            return bootstrap.means_of_resamples(self.metrics[0].independent(table))

        if scheme == BY_CASES:
            return means(self.case_ranks if self.metrics[0].takes_part is None else self._ranks_by_unit)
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
        """The methods, best first. ``rank_low`` to ``rank_high`` are the ranks that cannot be told apart for each."""
        if not self._contests:
            raise InputError("There are no scores to rank.")
        ranks = self.ranks(self.scheme)
        resampled = self.resampled_ranks
        low, high = differences.possible_ranks(self.methods, self.beaten).T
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

    def _differences(self, *, is_shared: bool) -> list[Difference]:
        """Over all structures or in each chosen one, for each metric. The level ``is_shared`` among them, or not."""
        level = LEVEL / len(self.metrics) if is_shared else LEVEL
        return [
            difference
            for values in self.metrics
            for structure in self._chosen(values) or values.summarised[:1]
            for difference in differences.in_structure(values, structure, level)
        ]

    @lazy
    def beaten(self) -> tuple[tuple[str, str], ...]:
        """Each winner and loser. A winner has the better rank, is better in some metric, and is worse in none."""
        ranks = dict(zip(self.methods, self.ranks(self.scheme), strict=True))
        better = dict.fromkeys(
            (one.winner, one.loser) for one in differences.victories(self._differences(is_shared=True))
        )
        worse = {(one.loser, one.winner) for one in differences.victories(self._differences(is_shared=False))}
        return tuple(pair for pair in better if pair not in worse and ranks[pair[0]] < ranks[pair[1]])

    @kept
    def duels(self) -> pandas.DataFrame:
        """For each two methods in the order of their ranks, who ``beats`` whom.

        The ``wins``, the ``losses`` and Wilcoxon's p are by each unit's mean rank.
        """
        compared = set(map(frozenset, differences.compared_pairs(self.metrics[0])))
        pairs = [pair for pair in itertools.combinations(self.order, 2) if frozenset(pair) in compared]
        first = [self.methods.index(method) for method, _ in pairs]
        second = [self.methods.index(other) for _, other in pairs]
        gains = (self._ranks_by_unit[:, second] - self._ranks_by_unit[:, first]).round(9)
        p, _ = wilcoxon(self.metrics[0].independent(gains).T)
        beaten = set(self.beaten)
        return pandas.DataFrame(pairs, columns=["method", "other"]).assign(
            wins=(gains > 0).sum(axis=0),
            losses=(gains < 0).sum(axis=0),
            n=len(self.case_ranks),
            p_holm=holm(p),
            beats=[pair[0] if pair in beaten else "" for pair in pairs],
        )

    @property
    def standing(self) -> Standing:
        table = self.table
        shared = self._differences(is_shared=True)
        return Standing(
            contenders=tuple(table["method"][table["rank_low"] == 1]),
            is_winner=table["rank_high"][0] == 1,
            are_too_few=all(one.outcome is Outcome.TOO_FEW for one in shared),
            fewest=min((one.fewest for one in shared), default=0),
            leaders=tuple(table["method"][table["rank"] == 1]),
            other_leaders=tuple(table["method"][table["other_scheme"] == 1]),
        )
