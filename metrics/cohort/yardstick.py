"""The humans' agreement as the yardstick for a method's."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas

from ..case.agreement import STEPS_PER_UNIT
from ..errors import counted
from ..kernels.lazy import lazy
from ..surfaces.percentiles import Rank
from . import bootstrap
from .values import Values, mean_of

BETTER, WITHIN, OUTSIDE = "better than the range", "within the range", "outside the range"
_FEWEST = 3  # Cases of a pair that may mark an end of the range.
_FEWEST_TO_SHOW = 5  # Cases, with fewer of which a bootstrap's interval means nothing.
_ROUNDING = 1e-9
_COLUMNS = ["structure", "method", "n", "mean", "humans_best", "humans_worst", "excess", "ci_low", "ci_high"]

Pair = tuple[str, str]


@dataclass(frozen=True, eq=False)
class Yardstick:
    """``values`` has a "method" for each rater and other, whose number is its place among the ``pairs``."""

    values: Values
    pairs: Sequence[Pair]
    humans: Sequence[str]
    methods: Sequence[str]

    def _mean(self, structure: str, pairs: Sequence[Pair]) -> np.ndarray:
        """For each case."""
        columns = [self.pairs.index(pair) for pair in pairs if pair in self.pairs]
        return mean_of(self.values.compared[structure][:, columns], axis=1)

    @lazy
    def human_pairs(self) -> list[Pair]:
        ordered = ((rater, other) for n, rater in enumerate(self.humans) for other in self.humans[n + 1 :])
        return [pair for pair in ordered if pair in self.pairs]

    def of_humans(self, structure: str) -> np.ndarray:
        """Cases by pairs of humans. A metric that has a direction is taken both ways."""
        columns = [self._mean(structure, [pair, pair[::-1]]) for pair in self.human_pairs]
        return np.reshape(columns, (len(columns), len(self.values.compared[structure]))).T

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
        means = mean_of(_levelled(table))
        means = means[0] + means[1:]
        ordered = means[np.argsort(self.values.badness(means))][: np.isfinite(means).sum()]
        return (float(ordered[0]), float(ordered[-1])) if len(ordered) else (np.nan, np.nan)

    def verdicts(self) -> pandas.DataFrame:
        """``excess`` is how much worse a method's mean with the humans is than the worst pair's. ``is_shown`` says
        whether its interval bears the ``verdict`` out."""
        rows = [row for structure in self.values.summarised for row in self._verdicts(structure)]
        return pandas.DataFrame(rows, columns=[*_COLUMNS, "verdict", "is_shown"])

    def _verdicts(self, structure: str) -> list[tuple[Any, ...]]:
        humans = _levelled(self.of_humans(structure))
        has_pair, (best, worst) = ~np.isnan(humans[:, 0]), self.range(structure)
        if not (has_pair.any() and self.methods):
            return []
        own = [self._mean(structure, [(human, method) for human in self.humans]) for method in self.methods]
        table, count = np.column_stack([humans, *own])[has_pair], int(has_pair.sum())
        resampled = bootstrap.means_of_resamples(table).T
        pairs = self.values.badness(resampled[0] + resampled[1 : humans.shape[1]])
        ends = np.fmin.reduce(pairs), np.fmax.reduce(pairs)
        rows = []
        for column, method in enumerate(self.methods, humans.shape[1]):
            mean = float(mean_of(table[:, column]))
            if np.isnan(mean):
                continue
            excess = self.values.badness(mean) - self.values.badness(worst)
            (_, beside_best), (low, high) = (_interval(self.values.badness(resampled[column]) - end) for end in ends)
            if count >= _FEWEST_TO_SHOW and beside_best < 0:
                verdict, is_shown = BETTER, True
            else:
                verdict, is_shown = (WITHIN, high <= _ROUNDING) if excess <= _ROUNDING else (OUTSIDE, low > 0)
            is_shown = bool(is_shown and count >= _FEWEST_TO_SHOW)
            rows.append((structure, method, count, mean, best, worst, excess, low, high, verdict, is_shown))
        return rows


def _interval(resampled: np.ndarray) -> tuple[float, float]:
    known = resampled[~np.isnan(resampled)]
    return tuple(np.quantile(known, [0.025, 0.975])) if len(known) else (np.nan, np.nan)


def _levelled(table: np.ndarray) -> np.ndarray:
    """Each case's mean, and then each column's departure from it, so that having only easy cases gains nothing."""
    middles, counts = mean_of(table, axis=1)[:, None], (~np.isnan(table)).sum(axis=0)
    return np.hstack([middles, (table - middles)[:, counts >= min(_FEWEST, max(counts.max(initial=0), 1))]])


def span_words(values: Values, best: float, worst: float) -> str:
    low, high = sorted((best, worst))
    return (
        values.words(low)
        if values.words(low) == values.words(high)
        else f"{values.metric.format(low)} to {values.words(high)}"
    )


def verdict_words(values: Values, row: Any) -> str:
    """One row of `Yardstick.verdicts`."""
    span = span_words(values, row.humans_best, row.humans_worst)
    against = f"its {values.mean_name} with them is {values.words(row.mean)}, and theirs with each other {span}"
    low, high = (
        values.metric.format(abs(end)) + (" worse" if end > 0 else " better") for end in (row.ci_low, row.ci_high)
    )
    interval = (
        f"Beside the worst pair, the 95% interval runs from {low} to {high}"
        if row.n >= _FEWEST_TO_SHOW
        else "There are too few for an interval"
    )
    interval += f" ({counted(row.n, values.noun)})."
    if row.verdict == BETTER:
        return f"{row.method} agrees with the humans better than they do with each other: {against}. {interval}"
    is_within = row.verdict == WITHIN
    where = "within the humans' range" if is_within else "outside the humans' range"
    if is_within and values.badness(row.mean) < values.badness(row.humans_best):
        where = "at or beyond the good end of the humans' range"
    if row.is_shown:
        return f"{row.method} lies {where}: {against}. {interval}"
    return (
        f"{row.method} lies {where}, but these cases do not establish it: {against}. {interval}"
        " A difference that is not significant is not equivalence."
    )


def tolerances(counts: Mapping[str, Sequence[Sequence[Sequence[float]]]], percentile: float = 95) -> dict[str, float]:
    """By structure, the percentile of all the distances between its raters, after Nikolov and others (2021)."""
    found = {}
    for structure, cases in counts.items():
        steps, weights = (np.concatenate(side) for side in zip(*cases, strict=True))
        if len(steps):
            found[structure] = Rank.CUMULATIVE.read(steps, weights, percentile) / STEPS_PER_UNIT
    return found
