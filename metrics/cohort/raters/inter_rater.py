"""The humans' agreement as the yardstick for a method's."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas

from ...case.agreement import STEPS_PER_UNIT
from ...errors import counted
from ...kernels.lazy import lazy
from ...surfaces.percentiles import Rank
from ..statistics import bootstrap
from ..values import ALL, Values, mean_of

BETTER, WITHIN, OUTSIDE = "better than the range", "within the range", "outside the range"
_FEWEST = 3  # Cases of a pair that may mark an end of the range.
_FEWEST_TO_SHOW = 5  # Cases, with fewer of which a bootstrap's interval means nothing.
_ROUNDING = 1e-9
_MOST_ROUNDS = 200  # Of fitting the cases' and the pairs' parts in turn.
_COLUMNS = ["structure", "method", "n", "mean", "humans_best", "humans_worst", "excess", "ci_low", "ci_high"]

Pair = tuple[str, str]


@dataclass(frozen=True, eq=False)
class Yardstick:
    """``values`` has a "method" for each rater and other, whose number is its place among the ``pairs``.

    ``complete`` is the same without a human in the cases in which they lack a structure. Means over all take that.
    """

    values: Values
    complete: Values
    pairs: Sequence[Pair]
    humans: Sequence[str]
    methods: Sequence[str]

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
        return (float(ordered[0]), float(ordered[-1])) if len(ordered) else (np.nan, np.nan)

    def verdicts(self) -> pandas.DataFrame:
        """``excess`` is how much worse a method's mean with the humans is than the worst pair's. ``is_shown`` says
        whether its interval bears the ``verdict`` out."""
        rows = [row for structure in self.values.summarised for row in self._verdicts(structure)]
        return pandas.DataFrame(rows, columns=[*_COLUMNS, "verdict", "is_shown"])

    def _verdicts(self, structure: str) -> list[tuple[Any, ...]]:
        """A method is set beside the humans in the cases in which both have values."""
        humans, rows = _levelled(self.of_humans(structure)), []
        resamples: dict[bytes, np.ndarray] = {}
        for method in self.methods:
            own = self._mean(structure, [(human, method) for human in self.humans])
            shared = ~np.isnan(humans[:, 0] + own)
            if not (count := int(shared.sum())):
                continue
            if shared.tobytes() not in resamples:
                resampled = bootstrap.means_of_resamples(humans[shared]).T
                resamples[shared.tobytes()] = self.values.badness(resampled[0] + resampled[1:])
            pairs, resampled = resamples[shared.tobytes()], bootstrap.means_of_resamples(own[shared, None])[:, 0]
            ends = np.fmin.reduce(pairs), np.fmax.reduce(pairs)
            (_, beside_best), (low, high) = (_interval(self.values.badness(resampled) - end) for end in ends)
            mean, (best, worst) = float(own[shared].mean()), self._ends(humans[shared])
            excess = self.values.badness(mean) - self.values.badness(worst)
            if count >= _FEWEST_TO_SHOW and beside_best < 0:
                verdict, is_shown = BETTER, True
            else:
                verdict, is_shown = (WITHIN, high <= _ROUNDING) if excess <= _ROUNDING else (OUTSIDE, low > 0)
            is_shown = bool(is_shown and count >= _FEWEST_TO_SHOW)
            rows.append((structure, method, count, mean, best, worst, excess, low, high, verdict, is_shown))
        return rows


def drawn_rows(table: pandas.DataFrame, humans: Sequence[str]) -> tuple[pandas.Series, pandas.Series]:
    """Of the rows of raters and others, those that count for a structure, and those that count for the mean over all.

    A human counts where they drew the structure. Otherwise one who skipped it would make any method look human.
    """
    place, sides = ["case", "structure"], {"rater": ("ok", "missed"), "other": ("ok", "spurious")}
    each = [
        table[[*place, side]].set_axis([*place, "human"], axis=1).assign(drew=table["status"].isin(statuses))
        for side, statuses in sides.items()
    ]
    drew = pandas.concat(each).query("human in @humans").groupby([*place, "human"])["drew"].any()
    counts = drew.groupby(place).sum()
    by_how_many = counts.reindex(drew.index.droplevel("human")).to_numpy()
    skipped = drew.index[~drew & (by_how_many > 0)]
    incomplete = drew.index[~drew & (by_how_many > 1)].droplevel("structure")

    def among(keys: pandas.MultiIndex, *columns: str) -> np.ndarray:
        return pandas.MultiIndex.from_frame(table[list(columns)]).isin(keys)

    counted = ~(among(skipped, *place, "rater") | among(skipped, *place, "other"))
    is_partial = among(incomplete, "case", "rater") | among(incomplete, "case", "other")
    is_lone = among(counts.index[counts == 1], *place)
    return pandas.Series(counted, table.index), pandas.Series(counted & ~is_partial & ~is_lone, table.index)


def _interval(resampled: np.ndarray) -> tuple[float, float]:
    known = resampled[~np.isnan(resampled)]
    return tuple(np.quantile(known, [0.025, 0.975])) if len(known) else (np.nan, np.nan)


def _levelled(table: np.ndarray) -> np.ndarray:
    """Each case's part in a two-way fit, and then each column's departure from it, so that having only easy cases
    gains nothing."""
    counts, offsets = (~np.isnan(table)).sum(axis=0), np.zeros(table.shape[1])
    for _ in range(_MOST_ROUNDS):
        middles = mean_of(table - offsets, axis=1)[:, None]
        earlier, offsets = offsets, np.nan_to_num(mean_of(table - middles))
        if np.abs(offsets - earlier).max(initial=0) <= _ROUNDING * np.abs(offsets).max(initial=0):
            break
    return np.hstack([middles, (table - middles)[:, counts >= min(_FEWEST, max(counts.max(initial=0), 1))]])


def span_words(values: Values, best: float, worst: float) -> str:
    low, high = sorted((best, worst))
    return (
        values.words(low)
        if values.words(low) == values.words(high)
        else f"{values.metric.format(low)} to {values.words(high)}"
    )


def is_at_good_end(values: Values, row: Any) -> bool:
    return bool(row.verdict == WITHIN and values.badness(row.mean) < values.badness(row.humans_best))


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
    if is_at_good_end(values, row):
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
