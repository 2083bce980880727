"""Ranking methods over several metrics and structures, as challenges do. Each metric of each structure is a task.

Tied methods share the better rank. A failure counts by the rule for misses or, where that leaves it out, comes last
in its case, and enters a mean as the task's worst value.
Leaving out a structure that is not there comes first.
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas

from ...errors import InputError, counted, listed
from ...kernels.lazy import lazy
from ..values import Values, mean_of
from . import bootstrap
from .means import ranks_of, share_of_wins
from .significance import LEVEL, holm, wilcoxon

SCHEMES = {"aggregate-then-rank": "by means, then ranks", "rank-then-aggregate": "by ranks in each case, then means"}
_BY_MEANS, _BY_CASES = SCHEMES
_FIRST, _LAST = -1e100, 1e100


@dataclass(frozen=True, eq=False)
class Leaderboard:
    """Of some metrics' values, over these structures or all."""

    metrics: Sequence[Values]
    scheme: str = _BY_MEANS
    structures: Sequence[str] = ()

    def __post_init__(self) -> None:
        if self.scheme not in SCHEMES:
            raise InputError(f"There is no scheme {self.scheme}.", f"Choose from {', '.join(SCHEMES)}.")

    @property
    def methods(self) -> Sequence[str]:
        return self.metrics[0].methods

    @lazy
    def _tasks(self) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """Each one's badness as units by methods, what stands in for a missing value, and which units have it."""
        tasks = []
        for values in self.metrics:
            for structure in values.structures:
                table, failed = values.badness(values.compared[structure]), values.failed[structure]
                is_chosen = not self.structures or structure in self.structures or len(values.structures) == 1
                is_contested = (failed | ~np.isnan(table)).any(axis=1, keepdims=True)
                if is_chosen and is_contested.any():
                    tasks.append((table, np.where(values.rightly_empty[structure], _FIRST, _LAST), is_contested))
        return tasks

    @lazy
    def case_ranks(self) -> np.ndarray:
        """Units by methods: the mean rank over the tasks that the unit has."""
        ranks = [
            np.where(is_contested, ranks_of(np.where(np.isnan(table), instead, table)), np.nan)
            for table, instead, is_contested in self._tasks
        ]
        means = mean_of(np.array(ranks))
        return means[~np.isnan(means[:, 0])]

    def _mean_ranks(self, scheme: str, *, resampled: bool) -> np.ndarray:
        """Samples by methods, of the one real sample or of the bootstrap's."""

        def means(table: np.ndarray) -> np.ndarray:
            return bootstrap.means_of_resamples(table) if resampled else mean_of(table)[None]

        if scheme == _BY_CASES:
            return means(self.case_ranks)
        sums = counts = np.zeros((1, 1))
        for table, instead, is_contested in self._tasks:
            is_failure = np.isnan(table) & is_contested & (instead == _LAST) & ~np.isnan(table).all(axis=0)
            own = means(np.where(is_failure, np.nanmax(table, initial=-np.inf), table))
            is_counted = ~np.isnan(own).all(axis=1, keepdims=True) | np.isnan(table).all()
            sums = sums + is_counted * ranks_of(np.where(np.isnan(own), instead.max(axis=0), own))
            counts = counts + is_counted
        return sums / np.maximum(counts, 1)

    def ranks(self, scheme: str) -> np.ndarray:
        return ranks_of(self._mean_ranks(scheme, resampled=False))[0]

    @lazy
    def order(self) -> list[str]:
        """The methods, best first."""
        ranks = self.ranks(self.scheme) if self._tasks else np.zeros(len(self.methods))
        return [self.methods[number] for number in np.argsort(ranks, kind="stable")]

    @lazy
    def resampled_ranks(self) -> np.ndarray:
        return ranks_of(self._mean_ranks(self.scheme, resampled=True))

    @property
    def other_scheme(self) -> str:
        return _BY_CASES if self.scheme == _BY_MEANS else _BY_MEANS

    @lazy
    def table(self) -> pandas.DataFrame:
        if not self._tasks:
            raise InputError("There are no scores to rank.")
        ranks, resampled = self.ranks(self.scheme), self.resampled_ranks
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

    @lazy
    def duels(self) -> pandas.DataFrame:
        """Who beats whom, for each two methods in the order of their ranks, by each case's mean rank."""
        pairs = list(itertools.combinations(self.order, 2))
        first, second = ([self.methods.index(pair[side]) for pair in pairs] for side in (0, 1))
        gains = (self.case_ranks[:, second] - self.case_ranks[:, first]).T.round(9)
        p, directions = wilcoxon(gains)
        table = pandas.DataFrame(pairs, columns=["method", "other"])
        table = table.assign(
            wins=(gains > 0).sum(axis=1), losses=(gains < 0).sum(axis=1), n=gains.shape[1], p_holm=holm(p)
        )
        winners = np.where(directions > 0, table["method"], table["other"])
        return table.assign(beats=np.where(table["p_holm"] < LEVEL, winners, ""))

    @property
    def words(self) -> str:
        """Who wins, how surely, and whether the other scheme agrees."""
        table, duels = self.table, self.duels
        winners, others = (table["method"][table[column] == 1].tolist() for column in ("rank", "other_scheme"))
        over = " and ".join(values.metric.short for values in self.metrics)
        structures = self.structures or self.metrics[-1].structures
        over += f" of {counted(len(structures), 'structure')}" if len(structures) > 1 else ""
        if len(winners) > 1:
            sentences = [f"{listed(winners)} share the first rank over {over}."]
        else:
            own = duels[duels["method"] == winners[0]]
            left = own["other"][own["beats"] != winners[0]].tolist()
            beaten = (
                "every other method"
                if not left
                else "no other method"
                if len(left) == len(own)
                else f"all but {listed(left, 4)}"
            )
            sentences = [
                f"{winners[0]} ranks first over {over}.",
                f"It does so in {table['comes_first'][0]:.0%} of resamples,"
                f" and case by case significantly beats {beaten}.",
            ]
        if len(duels) * 2.0 ** (1 - len(self.case_ranks)) >= LEVEL:  # The least p-value that there can be.
            units = counted(len(self.case_ranks), self.metrics[0].noun)
            sentences.append(f"{units} cannot show a significant difference among {len(self.methods)} methods.")
        if others == winners:
            return " ".join([*sentences, "The other scheme has the same winner."])
        return " ".join(
            [*sentences, f"The winner depends on the scheme: {SCHEMES[self.other_scheme]}, it is {listed(others)}."]
        )
