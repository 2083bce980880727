"""How far the humans agree with each other, and who among them stands apart."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas

from ...case.agreement import STEPS_PER_UNIT
from ...kernels.lazy import lazy
from ...surfaces.percentiles import Rank
from ..answers import Answers, answered_once
from ..statistics.significance import LEVEL
from ..values import ALL, Values, mean_of
from .drawn import drawn_rows, with_absent_rows

_FEWEST = 3  # Cases of a pair that may mark an end of the range.
APART = 1.5  # Times the others' way to a perfect score, from which a human stands apart.
_PAIRS_OF_THREE = 3  # Of two humans, neither can be the one who is off.
_ROUNDING = 1e-9
_MOST_ROUNDS = 200  # Of fitting the cases' and the pairs' parts in turn.

Pair = tuple[str, str]


class SetAside(NamedTuple):
    """A ``human`` whose ``mean`` with the others is far worse than theirs ``among_others``."""

    human: str
    mean: float
    among_others: float


@dataclass(frozen=True, eq=False)
class InterRater:
    """``values`` has a "method" for each rater and other, whose number is its place among the ``pairs``.

    ``complete`` is the same without a human who was not asked for all structures. Means over all take that. The
    ``runs`` are each method's, as the pairs name them. Some human was not asked for each structure ``not_of_all``.
    """

    values: Values
    complete: Values
    pairs: Sequence[Pair]
    humans: Sequence[str]
    runs: Mapping[str, Sequence[str]]
    not_of_all: frozenset[str]

    @classmethod
    def of(
        cls, scores: Values, agreements: pandas.DataFrame, humans: Sequence[str], methods: Sequence[str]
    ) -> "InterRater":
        """From a cohort's own values of the metric, and its table of each two's agreement both ways."""
        agreements = with_absent_rows(agreements)
        numbers, pairs = pandas.MultiIndex.from_frame(agreements[["rater", "other"]]).factorize()
        table = agreements.assign(method=numbers.astype(str), at_fault="")
        of_pairs = replace(
            scores,
            methods=[str(number) for number in range(len(pairs))],
            structures=list(dict.fromkeys([*scores.structures, *table["structure"]])),
            runs={},
        )
        drawn = drawn_rows(agreements, humans)
        values = replace(of_pairs, table=table[drawn.for_a_structure])
        complete = replace(of_pairs, table=table[drawn.for_all])
        runs = {method: scores.runs_of(method) for method in methods}
        return cls(values, complete, list(pairs), humans, runs, drawn.not_of_all)

    @lazy
    def answers(self) -> Answers:
        return Answers()

    def values_of(self, structure: str) -> Values:
        return self.complete if structure == ALL else self.values

    @lazy
    def _columns(self) -> dict[Pair, int]:
        return {pair: number for number, pair in enumerate(self.pairs)}

    def columns_of(self, pairs: Sequence[Pair]) -> list[int]:
        """Of those that were scored."""
        return [self._columns[pair] for pair in pairs if pair in self._columns]

    def _mean(self, structure: str, pairs: Sequence[Pair]) -> np.ndarray:
        """For each unit."""
        return mean_of(self.values_of(structure).compared[structure][:, self.columns_of(pairs)], axis=1)

    def pairs_among(self, humans: Sequence[str]) -> list[Pair]:
        ordered = ((rater, other) for n, rater in enumerate(humans) for other in humans[n + 1 :])
        return [pair for pair in ordered if pair in self._columns]

    def _of_pairs(self, structure: str, pairs: Sequence[Pair]) -> np.ndarray:
        """Units by pairs of humans. A metric that has a direction is taken both ways."""
        columns = [self._mean(structure, [pair, pair[::-1]]) for pair in pairs]
        return np.reshape(columns, (len(columns), len(self.values_of(structure).compared[structure]))).T

    def means(self, structure: str) -> pandas.DataFrame:
        """For each two humans, and each method with each human: the ``n`` units that they share, and their ``mean``."""
        pairs = self.pairs_among(self.humans)
        columns = list(self._of_pairs(structure, pairs).T)
        for method, runs in self.runs.items():
            for human in self.humans:
                if self.columns_of(with_runs := [(human, run) for run in runs]):
                    pairs.append((human, method))
                    columns.append(self._mean(structure, with_runs))
        table = np.column_stack(columns)
        names = pandas.DataFrame(pairs, columns=["rater", "other"])
        return names.assign(n=(~np.isnan(table)).sum(axis=0), mean=mean_of(table))

    def _pair_means(self, structure: str, humans: Sequence[str]) -> dict[Pair, float]:
        """Of the pairs with enough cases, as if all had drawn the same ones."""
        pairs = self.pairs_among(humans)
        means = _levelled_means(self._of_pairs(structure, pairs))
        return {pair: float(mean) for pair, mean in zip(pairs, means, strict=True) if np.isfinite(mean)}

    @answered_once
    def set_aside(self, structure: str) -> list[SetAside]:
        """Those who would lower the bar for a method, the furthest first. Most of the humans always stay."""
        if np.isnan(self.values.perfect):
            return []
        means = self._pair_means(structure, self.humans)
        humans = {human for pair in means for human in pair}
        found: list[SetAside] = []
        for _ in range((len(humans) - 1) // 2):
            shortfalls = np.abs(self._of_pairs(structure, list(means)) - self.values.perfect)
            human = _standing_apart(shortfalls, list(means))
            if human is None:
                break
            own = [mean for pair, mean in means.items() if human in pair]
            means = {pair: mean for pair, mean in means.items() if human not in pair}
            found.append(SetAside(human, float(np.mean(own)), float(np.mean(list(means.values())))))
        return found

    def counted(self, structure: str) -> list[str]:
        """The humans who are the yardstick."""
        apart = [one.human for one in self.set_aside(structure)]
        return [human for human in self.humans if human not in apart]

    def paired(self, structure: str) -> list[str]:
        """The `counted` humans who are in a pair that marks the `range`."""
        pairs = self._pair_means(structure, self.counted(structure))
        return [human for human in self.humans if any(human in pair for pair in pairs)]

    def has_fair_consensus(self, structure: str) -> bool:
        """Not with a human in it who is set aside, or who was not asked and so votes against every voxel."""
        structures = self.values.averaged if structure == ALL else [structure]
        return self.not_of_all.isdisjoint(structures) and not self.set_aside(structure)

    def range(self, structure: str) -> tuple[float, float]:
        """The best and the worst mean of two `counted` humans."""
        means = sorted(self._pair_means(structure, self.counted(structure)).values(), key=self.values.badness)
        return (means[0], means[-1]) if means else (np.nan, np.nan)


def _standing_apart(shortfalls: np.ndarray, pairs: Sequence[Pair]) -> str | None:
    """From each unit's and pair's way to a perfect score: who is furthest from the others in more units than chance
    gives anyone, and is so by far. Medians count too, since the others' rare failures can hide that in the means."""
    from scipy.special import bdtrc

    humans = list(dict.fromkeys(human for pair in pairs for human in pair))
    takes_part = np.array([[human in pair for pair in pairs] for human in humans])
    shortfalls = shortfalls[(~np.isnan(shortfalls)).sum(axis=1) >= _PAIRS_OF_THREE]
    if not len(shortfalls):
        return None
    each = np.array([mean_of(shortfalls[:, own], axis=1) for own in takes_part])
    are_furthest = each == np.nanmax(each, axis=0)
    counts = (are_furthest & (are_furthest.sum(axis=0) == 1)).sum(axis=1)
    suspect = counts.argmax()
    present = (~np.isnan(each)).sum(axis=0)[~np.isnan(each[suspect])]
    if not counts[suspect] or bdtrc(counts[suspect] - 1, len(present), (1 / present).mean()) >= LEVEL / len(humans):
        return None
    both = np.array([each[suspect], mean_of(shortfalls[:, ~takes_part[suspect]], axis=1)])
    own, others = both[:, ~np.isnan(both).any(axis=0)]
    is_far = len(own) and any(middle(own) > APART * middle(others) for middle in (np.mean, np.median))
    return humans[suspect] if is_far else None


def _levelled_means(table: np.ndarray) -> np.ndarray:
    """Each column's mean by a two-way fit, so that having only easy cases gains nothing. NaN for one with too few."""
    counts = (~np.isnan(table)).sum(axis=0)
    offsets = np.zeros(table.shape[1])
    for _ in range(_MOST_ROUNDS):
        middles = mean_of(table - offsets, axis=1)[:, None]
        earlier = offsets
        offsets = np.nan_to_num(mean_of(table - middles))
        if np.abs(offsets - earlier).max(initial=0) <= _ROUNDING * np.abs(offsets).max(initial=0):
            break
    has_enough = counts >= min(_FEWEST, max(counts.max(initial=0), 1))
    return np.where(has_enough, mean_of(middles) + mean_of(table - middles), np.nan)


def tolerances(counts: Mapping[str, Sequence[Sequence[Sequence[float]]]], percentile: float = 95) -> dict[str, float]:
    """By structure, the percentile of all the distances between its raters, after Nikolov and others (2021)."""
    found = {}
    for structure, cases in counts.items():
        steps, weights = (np.concatenate(side) for side in zip(*cases, strict=True))
        if len(steps):
            found[structure] = Rank.CUMULATIVE.read(steps, weights, percentile) / STEPS_PER_UNIT
    return found
