"""How far the humans agree with each other, and whether a method's agreement with them lies in that range."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import NamedTuple

import numpy as np
import pandas

from ...case.agreement import STEPS_PER_UNIT
from ...kernels.lazy import lazy
from ...surfaces.percentiles import Rank
from ..statistics import bootstrap
from ..values import ALL, Values, mean_of
from .drawn import drawn_rows

_FEWEST = 3  # Cases of a pair that may mark an end of the range.
FEWEST_TO_SHOW = 5  # Cases, with fewer of which a bootstrap's interval means nothing.
_ROUNDING = 1e-9
_MOST_ROUNDS = 200  # Of fitting the cases' and the pairs' parts in turn.

Pair = tuple[str, str]


class Position(StrEnum):
    """Of a method's mean agreement with the humans, beside the range of theirs with each other."""

    BETTER = "better than the range"
    WITHIN = "within the range"
    OUTSIDE = "outside the range"


class AgainstRaters(NamedTuple):
    """``excess`` is how much worse a method's ``mean`` with the humans is than their worst pair's.

    ``is_shown`` says whether the 95% interval of that bears the ``verdict`` out.
    """

    structure: str
    method: str
    n: int
    mean: float
    humans_best: float
    humans_worst: float
    excess: float
    ci_low: float
    ci_high: float
    verdict: Position
    is_shown: bool

    def is_at_good_end(self, values: Values) -> bool:
        return self.verdict is Position.WITHIN and values.badness(self.mean) < values.badness(self.humans_best)


@dataclass(frozen=True, eq=False)
class InterRater:
    """``values`` has a "method" for each rater and other, whose number is its place among the ``pairs``.

    ``complete`` is the same without a human in the cases in which they lack a structure. Means over all take that.
    """

    values: Values
    complete: Values
    pairs: Sequence[Pair]
    humans: Sequence[str]
    methods: Sequence[str]

    @classmethod
    def of(
        cls, scores: Values, agreements: pandas.DataFrame, humans: Sequence[str], methods: Sequence[str]
    ) -> "InterRater":
        """From a cohort's own values of the metric, and its table of each two's agreement both ways."""
        numbers, pairs = pandas.MultiIndex.from_frame(agreements[["rater", "other"]]).factorize()
        table = agreements.assign(method=numbers.astype(str), at_fault="")
        of_pairs = replace(
            scores,
            methods=[str(number) for number in range(len(pairs))],
            structures=list(dict.fromkeys([*scores.structures, *table["structure"]])),
        )
        drawn = drawn_rows(agreements, humans)
        values = replace(of_pairs, table=table[drawn.for_a_structure])
        complete = replace(of_pairs, table=table[drawn.for_all])
        return cls(values, complete, list(pairs), humans, methods)

    def values_of(self, structure: str) -> Values:
        return self.complete if structure == ALL else self.values

    def _mean(self, structure: str, pairs: Sequence[Pair]) -> np.ndarray:
        """For each case."""
        columns = [self.pairs.index(pair) for pair in pairs if pair in self.pairs]
        return mean_of(self.values_of(structure).compared[structure][:, columns], axis=1)

    @lazy
    def human_pairs(self) -> list[Pair]:
        ordered = ((rater, other) for n, rater in enumerate(self.humans) for other in self.humans[n + 1 :])
        return [pair for pair in ordered if pair in self.pairs]

    def of_humans(self, structure: str) -> np.ndarray:
        """Cases by pairs of humans. A metric that has a direction is taken both ways."""
        columns = [self._mean(structure, [pair, pair[::-1]]) for pair in self.human_pairs]
        return np.reshape(columns, (len(columns), len(self.values_of(structure).compared[structure]))).T

    def means(self, structure: str) -> pandas.DataFrame:
        """For each two humans, and each method with each human: the ``n`` cases that they share, and their ``mean``."""
        of_methods = [(rater, other) for other in self.methods for rater in self.humans if (rater, other) in self.pairs]
        table = np.column_stack([self.of_humans(structure), *(self._mean(structure, [one]) for one in of_methods)])
        pairs = pandas.DataFrame([*self.human_pairs, *of_methods], columns=["rater", "other"])
        return pairs.assign(n=(~np.isnan(table)).sum(axis=0), mean=mean_of(table))

    def range(self, structure: str, others: str = "") -> tuple[float, float]:
        """The best and the worst mean of a pair or, where the ``others`` are the reference, of a human against them."""
        table = self.of_humans(structure)
        if others:
            table = np.column_stack([self._mean(structure, [(others, human)]) for human in self.humans])
        return self._ends(_levelled(table))

    def _ends(self, levelled: np.ndarray) -> tuple[float, float]:
        means = mean_of(levelled)
        means = means[0] + means[1:]
        ordered = means[np.argsort(self.values.badness(means))][: np.isfinite(means).sum()]
        if not len(ordered):
            return np.nan, np.nan
        return float(ordered[0]), float(ordered[-1])

    @lazy
    def verdicts(self) -> tuple[AgainstRaters, ...]:
        return tuple(verdict for structure in self.values.summarised for verdict in self._verdicts(structure))

    def _verdicts(self, structure: str) -> Iterator[AgainstRaters]:
        """A method is set beside the humans in the cases in which both have values."""
        badness = self.values.badness
        humans = _levelled(self.of_humans(structure))
        resampled_pairs: dict[bytes, np.ndarray] = {}  # By the cases, which most methods share.
        for method in self.methods:
            own = self._mean(structure, [(human, method) for human in self.humans])
            shared = ~np.isnan(humans[:, 0] + own)
            n = int(shared.sum())
            if not n:
                continue
            if shared.tobytes() not in resampled_pairs:
                parts = bootstrap.means_of_resamples(humans[shared]).T
                resampled_pairs[shared.tobytes()] = badness(parts[0] + parts[1:])
            pairs = resampled_pairs[shared.tobytes()]
            resampled = badness(bootstrap.means_of_resamples(own[shared, None])[:, 0])
            _, beside_best = _interval(resampled - np.fmin.reduce(pairs))
            low, high = _interval(resampled - np.fmax.reduce(pairs))
            mean = float(own[shared].mean())
            best, worst = self._ends(humans[shared])
            excess = badness(mean) - badness(worst)
            if n >= FEWEST_TO_SHOW and beside_best < 0:
                position = Position.BETTER
            else:
                position = Position.WITHIN if excess <= _ROUNDING else Position.OUTSIDE
            is_borne_out = {Position.BETTER: True, Position.WITHIN: high <= _ROUNDING, Position.OUTSIDE: low > 0}
            is_shown = bool(is_borne_out[position] and n >= FEWEST_TO_SHOW)
            yield AgainstRaters(structure, method, n, mean, best, worst, excess, low, high, position, is_shown)


def _interval(resampled: np.ndarray) -> tuple[float, float]:
    known = resampled[~np.isnan(resampled)]
    return tuple(np.quantile(known, [0.025, 0.975])) if len(known) else (np.nan, np.nan)


def _levelled(table: np.ndarray) -> np.ndarray:
    """Each case's part in a two-way fit, and then each column's departure from it, so that having only easy cases
    gains nothing."""
    counts = (~np.isnan(table)).sum(axis=0)
    offsets = np.zeros(table.shape[1])
    for _ in range(_MOST_ROUNDS):
        middles = mean_of(table - offsets, axis=1)[:, None]
        earlier = offsets
        offsets = np.nan_to_num(mean_of(table - middles))
        if np.abs(offsets - earlier).max(initial=0) <= _ROUNDING * np.abs(offsets).max(initial=0):
            break
    return np.hstack([middles, (table - middles)[:, counts >= min(_FEWEST, max(counts.max(initial=0), 1))]])


def tolerances(counts: Mapping[str, Sequence[Sequence[Sequence[float]]]], percentile: float = 95) -> dict[str, float]:
    """By structure, the percentile of all the distances between its raters, after Nikolov and others (2021)."""
    found = {}
    for structure, cases in counts.items():
        steps, weights = (np.concatenate(side) for side in zip(*cases, strict=True))
        if len(steps):
            found[structure] = Rank.CUMULATIVE.read(steps, weights, percentile) / STEPS_PER_UNIT
    return found
