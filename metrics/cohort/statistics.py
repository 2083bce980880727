"""Statistics over one metric's values. The case is the unit, and all resampling is seeded."""

import itertools
import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import pandas

from ..scores.catalog import Better
from . import bootstrap
from .groups import Grouping, parts, with_groups
from .significance import holm, wilcoxon
from .values import Values

_LAST = 1e100  # The cost of a method with no value. SciPy warns of one that is not finite.
_SAME_MEAN = 1e-12
_SUMMARY = ["metric", "structure", "method", "n", "failures", "errors", "mean", "sd", "median", "q1", "q3"]
_TESTS = ["metric", "structure", "method", "other", "n", "difference", "p", "wins", "losses", "favours"]
_RANKING = ["method", "mean", "rank", "keeps_rank", "comes_first", "n"]


def summarise(metrics: Sequence[Values], by: Grouping | None = None, only: str | None = None) -> pandas.DataFrame:
    """``failures`` and ``errors`` count cases: with any failure, and left out because of their reference.

    It is of all structures, unless ``only`` one is named.
    """
    rows, samples, groups = [], [], []
    for values in metrics:
        tables = values.of_cases(values.rows["value"]), values.of_cases(values.rows["failed"])
        for structure in [only] if only else values.summarised:
            for group, within, errors in parts(values, structure, by):
                table, failed = (values.of_units(one[structure], within) for one in tables)
                for column, method in enumerate(values.methods):
                    samples.append(table[:, column][~np.isnan(table[:, column])])
                    counts = len(samples[-1]), int((failed[:, column] > 0).sum()), errors
                    rows.append((values.metric.key, structure, method, *counts, *_moments(samples[-1])))
                    groups.append(group)
    low, high = bootstrap.intervals(samples).T
    table = pandas.DataFrame(rows, columns=_SUMMARY)
    return with_groups(table.assign(ci_low=low, ci_high=high, misses=str(metrics[0].misses.rule)), by, groups)


def _moments(sample: np.ndarray) -> list[float]:
    if not len(sample):
        return [math.nan] * 5
    deviation = sample.std(ddof=1) if len(sample) > 1 else math.nan
    return [sample.mean(), deviation, *np.quantile(sample, [0.5, 0.25, 0.75])]


def _differences(values: Values) -> dict[tuple[str, str, str], np.ndarray]:
    return {
        (structure, *methods): np.subtract(*values.paired(structure, *methods)[0].T)
        for structure in values.summarised
        for methods in itertools.combinations(values.methods, 2)
    }


@lru_cache(maxsize=16)
def paired_tests(values: Values) -> pandas.DataFrame:
    """A metric's structures and pairs of methods are one family for Holm's correction.

    ``wins`` and ``losses`` count the cases in which ``method`` is better and worse than ``other``.
    """
    better, rows = values.metric.better, []
    for (structure, method, other), differences in _differences(values).items():
        gains = differences if better in (Better.HIGHER, Better.NEITHER) else -differences
        p, direction = wilcoxon(gains)
        favours = "" if better is Better.NEITHER else {1: method, -1: other, 0: ""}[direction]
        mean = differences.mean() if len(differences) else math.nan
        counts = int((gains > 0).sum()), int((gains < 0).sum())
        rows.append((values.metric.key, structure, method, other, len(differences), mean, p, *counts, favours))
    table = pandas.DataFrame(rows, columns=_TESTS)
    table.insert(_TESTS.index("wins"), "p_holm", holm(table["p"].to_numpy(float)))
    return table.assign(absolute=values.is_absolute, misses=str(values.misses.rule))


def compare(metrics: Sequence[Values]) -> pandas.DataFrame:
    """The `paired_tests`, with an interval for each difference."""
    table = pandas.concat(map(paired_tests, metrics), ignore_index=True)
    ends = bootstrap.intervals([sample for values in metrics for sample in _differences(values).values()])
    for name, column in zip(("ci_low", "ci_high"), ends.T, strict=True):
        table.insert(table.columns.get_loc("p"), name, column)
    return table


def rank(values: Values, structure: str | None, *, stability: bool = True) -> pandas.DataFrame:
    """By the summary's means, or those of the absolute values. ``stability`` resamples the cases."""
    table = values.compared[values.resolve(structure)]
    has_value = ~np.isnan(table)
    is_ranked = has_value.any(axis=0)
    if not is_ranked.any():
        return pandas.DataFrame(columns=_RANKING)
    table = table[has_value.any(axis=1)][:, is_ranked]
    means = np.array([column[~np.isnan(column)].mean() for column in table.T])

    def ranks(costs: np.ndarray) -> np.ndarray:
        return (costs[..., None] > costs[..., None, :] + _SAME_MEAN).sum(axis=-1) + 1

    actual = ranks(values.badness(means))
    resampled = actual[None]
    if stability and len(table) > 1:
        resampled = ranks(bootstrap.resampled_means(values.badness(table), undefined=_LAST).bootstrap_distribution.T)
    methods = list(itertools.compress(values.methods, np.ravel(is_ranked)))
    columns = methods, means, actual, (resampled == actual).mean(axis=0), (resampled == 1).mean(axis=0)
    ranking = pandas.DataFrame(dict(zip(_RANKING, (*columns, has_value.sum(axis=0)[is_ranked]), strict=True)))
    return ranking.sort_values("rank", kind="stable", ignore_index=True)
