"""The mean and spread of one metric, and methods compared and ranked by it. All resampling is seeded."""

import itertools
import math
from collections.abc import Sequence

import numpy as np
import pandas

from ...scores.catalog import Better
from ..answers import answered_once
from ..groups import Grouping, parts, with_groups
from ..values import ALL, Values, mean_of
from . import bootstrap
from .significance import holm, wilcoxon

_SAME_MEAN = 1e-12
_SUMMARY = ["metric", "structure", "method", "n", "failures", "errors", "mean", "sd", "median", "q1", "q3"]
_RANKING = ["method", "mean", "rank", "keeps_rank", "comes_first", "n"]


def summarise(
    metrics: Sequence[Values], by: Grouping | None = None, only: str | None = None, *, with_intervals: bool = True
) -> pandas.DataFrame:
    """``failures`` and ``errors`` count cases: with any failure, and left out because of their reference.

    It is of all structures, unless ``only`` one is named.
    """
    rows = []
    samples = []
    groups = []
    for values in metrics:
        scores = values.of_cases(values.rows["value"])
        failures = values.of_cases(values.rows["failed"])
        for structure in [only] if only else values.summarised:
            for part in parts(values, structure, by):
                table = values.of_units(scores[structure], part.within)
                failed = values.of_units(failures[structure], part.within) > 0
                for column, method in enumerate(values.methods):
                    sample = _known(table[:, column])
                    counts = len(sample), int(failed[:, column].sum()), part.unscored
                    rows.append((values.metric.key, structure, method, *counts, *_moments(sample)))
                    samples.append(sample)
                    groups.append(part.group)
    summary = pandas.DataFrame(rows, columns=_SUMMARY).assign(ci_low=math.nan, ci_high=math.nan)
    if with_intervals:
        summary[["ci_low", "ci_high"]] = bootstrap.intervals(samples)
    return with_groups(summary.assign(misses=str(metrics[0].misses.rule)), by, groups)


def _known(values: np.ndarray) -> np.ndarray:
    return values[~np.isnan(values)]


def _moments(sample: np.ndarray) -> list[float]:
    if not len(sample):
        return [math.nan] * 5
    deviation = sample.std(ddof=1) if len(sample) > 1 else math.nan
    return [sample.mean(), deviation, *np.quantile(sample, [0.5, 0.25, 0.75])]


def _differences(values: Values) -> tuple[pandas.DataFrame, np.ndarray]:
    """A row for each structure and pair of methods, and those rows by units, with NaN where either has no value."""
    pairs = list(itertools.combinations(values.methods, 2))
    names = [(structure, *pair) for structure in values.summarised for pair in pairs]
    differences = np.empty((len(values.summarised), len(pairs), len(values.compared[ALL])))
    for number, pair in enumerate(pairs):
        differences[:, number] = np.subtract(*values.pairs(*pair)[0])
    table = pandas.DataFrame(names, columns=["structure", "method", "other"])
    return table, differences.reshape(len(names), differences.shape[2])


@answered_once
def paired_tests(values: Values) -> pandas.DataFrame:
    """A metric's structures and pairs of methods are one family for Holm's correction.

    ``wins`` and ``losses`` count the cases in which ``method`` is better and worse than ``other``.
    """
    better = values.metric.better
    table, differences = _differences(values)
    gains = differences if better in (Better.HIGHER, Better.NEITHER) else -differences
    p, directions = wilcoxon(gains)
    if better is Better.NEITHER:
        directions[:] = 0
    table.insert(0, "metric", values.metric.key)
    return table.assign(
        n=(~np.isnan(gains)).sum(axis=1),
        difference=mean_of(differences, axis=1),
        p=p,
        p_holm=holm(p),
        wins=(gains > 0).sum(axis=1),
        losses=(gains < 0).sum(axis=1),
        favours=table["method"].where(directions > 0, table["other"]).where(directions != 0, ""),
        absolute=values.is_absolute,
        misses=str(values.misses.rule),
    )


def compare(metrics: Sequence[Values], only: str | None = None) -> pandas.DataFrame:
    """The `paired_tests`, of all methods or ``only`` of one, with an interval for each difference."""
    table = pandas.concat(map(paired_tests, metrics), ignore_index=True)
    is_kept = (table[["method", "other"]] == only).any(axis=1) | (only is None)
    table = table[is_kept].reset_index(drop=True)
    differences = itertools.compress((row for values in metrics for row in _differences(values)[1]), is_kept)
    ends = bootstrap.intervals([_known(row) for row in differences])
    for name, column in zip(("ci_low", "ci_high"), ends.T, strict=True):
        table.insert(table.columns.get_loc("p"), name, column)
    return table


def ranks_of(costs: np.ndarray) -> np.ndarray:
    """Along the last axis, from 1. Ties share the better rank."""
    return (costs[..., None] > costs[..., None, :] + _SAME_MEAN).sum(axis=-1) + 1


def share_of_wins(ranks: np.ndarray) -> np.ndarray:
    """Of samples by methods, how often each is first and has no equal."""
    are_first = ranks == 1
    return (are_first & (are_first.sum(axis=1, keepdims=True) == 1)).mean(axis=0)


def rank(values: Values, structure: str | None, *, stability: bool = True) -> pandas.DataFrame:
    """By the summary's means, or those of the absolute values. ``stability`` resamples the cases."""
    table = values.compared[values.resolve(structure)]
    has_value = ~np.isnan(table)
    is_ranked = has_value.any(axis=0)
    if not is_ranked.any():
        return pandas.DataFrame(columns=_RANKING)
    table = table[has_value.any(axis=1)][:, is_ranked]
    means = np.array([_known(column).mean() for column in table.T])

    actual = ranks_of(values.badness(means))
    resampled = actual[None]
    if stability and len(table) > 1:
        resampled = ranks_of(np.nan_to_num(bootstrap.means_of_resamples(values.badness(table)), nan=np.inf))
    ranking = pandas.DataFrame(
        {
            "method": list(itertools.compress(values.methods, np.ravel(is_ranked))),
            "mean": means,
            "rank": actual,
            "keeps_rank": (resampled == actual).mean(axis=0),
            "comes_first": share_of_wins(resampled),
            "n": has_value.sum(axis=0)[is_ranked],
        }
    )
    return ranking.sort_values("rank", kind="stable", ignore_index=True)
