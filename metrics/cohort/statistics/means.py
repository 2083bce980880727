"""The mean and spread of one metric, and methods ranked by it. All resampling is seeded."""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas

from ..groups import Grouping, parts, with_groups
from ..values import Values, mean_of
from . import bootstrap, differences

_SAME_MEAN = 1e-12
_SUMMARY = ["metric", "structure", "method", "n", "failures", "errors", "mean", "sd", "median", "q1", "q3"]
_OF_RUNS = ["runs", "run_low", "run_high"]
_RANKING = ["method", "mean", "rank", "keeps_rank", "comes_first", "n", "rank_low", "rank_high"]


def summarise(
    metrics: Sequence[Values], by: Grouping | None = None, only: str | None = None, *, with_intervals: bool = True
) -> pandas.DataFrame:
    """``per`` is what ``n`` and ``failures`` count, and ``errors`` are the cases left out because of their reference.

    ``run_low`` and ``run_high`` are the least and the greatest mean of a run. It is of all structures, unless ``only``
    one is named.
    """
    lines = [line for values in metrics for line in _lines(values, by, only)]
    summary = pandas.DataFrame([line.cells for line in lines], columns=_SUMMARY)
    summary[["ci_low", "ci_high"]] = _intervals(lines) if with_intervals else math.nan
    summary = summary.assign(misses=str(metrics[0].misses.rule), per=metrics[0].sampling_unit)
    summary[_OF_RUNS] = pandas.DataFrame([_spread(line.of_runs) for line in lines], columns=_OF_RUNS)
    return with_groups(summary, by, [line.group for line in lines])


class _Line(NamedTuple):
    """One row of a summary. Its interval comes from the ``sample`` and the means ``of_runs``, within the ``limits``."""

    cells: tuple[object, ...]
    group: str
    sample: np.ndarray
    of_runs: np.ndarray
    limits: tuple[float, float]


def _lines(values: Values, by: Grouping | None, only: str | None) -> Iterator[_Line]:
    scores = values.of_cases(values.rows["value"])
    failures = values.of_cases(values.rows["failed"])
    runs_scores = values.by_run.of_cases(values.rows["value"]) if values.runs else scores
    columns_of_runs = [list(map(values.by_run.methods.index, values.runs_of(method))) for method in values.methods]
    for structure in [only] if only else values.summarised:
        for part in parts(values, structure, by):
            table = values.of_units(scores[structure], part.within)
            failed = values.of_units(failures[structure], part.within) > 0
            samples = values.independent(table)
            means_of_runs = mean_of(values.of_units(runs_scores[structure], part.within))
            for column, method in enumerate(values.methods):
                known = _known(table[:, column])
                counts = len(known), int(failed[:, column].sum()), part.unscored
                yield _Line(
                    cells=(values.metric.key, structure, method, *counts, *_moments(known)),
                    group=part.group,
                    sample=_known(samples[:, column]),
                    of_runs=_known(means_of_runs[columns_of_runs[column]]),
                    limits=values.metric.limits,
                )


def _spread(of_runs: np.ndarray) -> tuple[int, float, float]:
    if len(of_runs) < 2:
        return 1, math.nan, math.nan
    return len(of_runs), of_runs.min(), of_runs.max()


def _intervals(lines: Sequence[_Line]) -> np.ndarray:
    """With several runs, each arm grows by that of Student's interval over them, as independent errors add."""
    from scipy.special import stdtrit

    ends = bootstrap.intervals([line.sample for line in lines])
    for own, line in zip(ends, lines, strict=True):
        count = len(line.of_runs)
        if count > 1 and len(line.sample):
            mean = line.sample.mean()
            arm = stdtrit(count - 1, 0.975) * line.of_runs.std(ddof=1) / math.sqrt(count)
            own[:] = mean + np.hypot(own - mean, arm) * [-1, 1]
        own[:] = own.clip(*line.limits)
    return ends


def _known(values: np.ndarray) -> np.ndarray:
    return values[~np.isnan(values)]


def _moments(sample: np.ndarray) -> list[float]:
    if not len(sample):
        return [math.nan] * 5
    deviation = sample.std(ddof=1) if len(sample) > 1 else math.nan
    return [sample.mean(), deviation, *np.quantile(sample, [0.5, 0.25, 0.75])]


def ranks_of(costs: np.ndarray) -> np.ndarray:
    """Along the last axis, from 1. Ties share the better rank."""
    return (costs[..., None] > costs[..., None, :] + _SAME_MEAN).sum(axis=-1) + 1


def share_of_wins(ranks: np.ndarray) -> np.ndarray:
    """Of samples by methods, how often each is first and has no equal."""
    are_first = ranks == 1
    return (are_first & (are_first.sum(axis=1, keepdims=True) == 1)).mean(axis=0)


def rank(values: Values, structure: str | None, *, stability: bool = True) -> pandas.DataFrame:
    """By the summary's means, or those of the absolute values.

    With ``stability``, cases are resampled, and ``rank_low`` to ``rank_high`` are the ranks that the verdicts leave.
    """
    structure = values.resolve(structure)
    table = values.compared[structure]
    has_value = ~np.isnan(table)
    is_ranked = has_value.any(axis=0)
    if not is_ranked.any():
        return pandas.DataFrame(columns=_RANKING)
    table = table[:, is_ranked]
    methods = list(itertools.compress(values.methods, np.ravel(is_ranked)))
    means = np.array([_known(column).mean() for column in table.T])

    actual = ranks_of(values.badness(means))
    resampled = actual[None]
    beaten = []
    if stability:
        rows = values.independent(values.badness(table))
        rows = rows[~np.isnan(rows).all(axis=1)]
        if len(rows) > 1:
            resampled = ranks_of(np.nan_to_num(bootstrap.means_of_resamples(rows), nan=np.inf))
        shown = differences.victories(differences.in_structure(values, structure))
        beaten = [(one.winner, one.loser) for one in shown]
    low, high = differences.possible_ranks(methods, beaten).T
    ranking = pandas.DataFrame(
        {
            "method": methods,
            "mean": means,
            "rank": actual,
            "keeps_rank": (resampled == actual).mean(axis=0),
            "comes_first": share_of_wins(resampled),
            "n": has_value.sum(axis=0)[is_ranked],
            "rank_low": low,
            "rank_high": high,
        }
    )
    return ranking.sort_values("rank", kind="stable", ignore_index=True)
