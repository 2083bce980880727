"""Statistics over a cohort. The case is the unit, and all resampling is seeded."""

import itertools
import math
from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np
import pandas
from scipy import stats

from ..errors import InputError
from ..scores.catalog import Better, Metric, Unit, find_metric
from ..scores.comparison import Status
from . import bootstrap
from .misses import Misses, have_failed

if TYPE_CHECKING:
    from .cohort import Cohort

ALL = "All structures"
_LAST = 1e100  # The cost of a method with no value. SciPy warns of one that is not finite.


def structures(cohort: "Cohort", key: str) -> list[str]:
    """What is summarised: each structure and, where there are several or none, each case's mean over them."""
    if find_metric(key).takes == "pair":
        return cohort.rows_for(find_metric(key))["structure"][:1].tolist()
    return cohort.structures if len(cohort.structures) == 1 else [ALL, *cohort.structures]


def headline_metrics(cohort: "Cohort") -> list[str]:
    """TRE, Dice and HD95 where they were scored, or else the first metric."""
    scored = [metric.key for metric in cohort.metrics]
    return [key for key in ("tre_mean", "dice", "hd95") if key in scored] or scored[:1]


@lru_cache(maxsize=16)
def by_case(cohort: "Cohort", key: str, misses: Misses, *, paired: bool = False) -> dict[str, pandas.DataFrame]:
    """For each structure, a table of cases by methods.

    In a ``paired`` table, a method that rightly leaves out what another invents has a perfect value there.
    """
    metric = find_metric(key)
    rows = cohort.rows_for(metric)
    rows = rows.assign(value=misses.apply(rows, metric))[rows["structure"] != ""]
    if rows.empty:
        return {ALL: pandas.DataFrame(columns=cohort.methods, dtype=float)}
    cells = rows.groupby(["structure", "case", "method"], sort=False)
    values = cells["value"].mean().unstack("method").reindex(columns=cohort.methods)
    if paired and metric.unit in (Unit.FRACTION, Unit.DISTANCE):
        status = cells["status"].first().unstack("method").reindex(index=values.index, columns=cohort.methods)
        invented = (status == Status.SPURIOUS.value).any(axis=1) & values.notna().any(axis=1)
        rightly_absent = (status.isna() | (status == Status.ABSENT.value)).mul(invented, axis=0)
        for case, method in cohort.problems[["case", "method"]].itertuples(index=False):
            rightly_absent.loc[values.index.get_level_values("case") == case, method] = False
        values = values.mask(rightly_absent, 1.0 if metric.better is Better.HIGHER else 0.0)
    tables = {structure: table.droplevel("structure").sort_index() for structure, table in values.groupby("structure")}
    return tables | {ALL: values.groupby("case").mean()}


def holm(p_values: np.ndarray) -> np.ndarray:
    order = np.argsort(p_values, kind="stable")
    tested = np.isfinite(p_values).sum()
    adjusted = np.empty(len(order))
    adjusted[order] = np.minimum(np.maximum.accumulate(p_values[order] * (tested - np.arange(len(order)))), 1)
    return adjusted


def summarise(cohort: "Cohort", keys: Sequence[str], misses: Misses) -> pandas.DataFrame:
    problems = cohort.problems
    errors = problems["method"][problems["status"] == Status.ERROR.value].value_counts()
    tables = {key: by_case(cohort, key, misses) for key in keys}
    failures: dict[tuple[str, str, str], int] = {}
    for metric in map(find_metric, keys):
        rows = cohort.rows_for(metric)
        failed = rows[have_failed(rows, metric)].assign(metric=metric.key)
        for own in (failed, failed.assign(structure=ALL)):
            failures |= own.groupby(["metric", "structure", "method"])["case"].nunique().to_dict()

    cells = [
        (key, structure, method) for key in keys for structure in structures(cohort, key) for method in cohort.methods
    ]
    samples = [tables[key][structure][method].dropna() for key, structure, method in cells]
    rows = []
    for cell, values, ends in zip(cells, samples, bootstrap.intervals(samples), strict=True):
        counts = len(values), failures.get(cell, 0), errors.get(cell[2], 0)
        quartiles = values.quantile([0.5, 0.25, 0.75])
        rows.append((*cell, *counts, values.mean(), values.std(), *quartiles, *ends, str(misses.rule)))
    columns = "metric structure method n failures errors mean sd median q1 q3 ci_low ci_high misses"
    return pandas.DataFrame(rows, columns=columns.split())


def _differences(table: pandas.DataFrame, metric: Metric) -> np.ndarray:
    values = table.dropna().to_numpy()
    first, second = (np.abs(values) if metric.better is Better.ZERO else values).T
    return first - second


def _test(differences: np.ndarray) -> tuple[int, float, float]:
    if not len(differences):
        return 0, math.nan, math.nan
    return len(differences), differences.mean(), stats.wilcoxon(differences).pvalue if differences.any() else 1.0


@lru_cache(maxsize=16)
def _tests(cohort: "Cohort", key: str, misses: Misses) -> tuple[pandas.DataFrame, list[np.ndarray]]:
    """A metric's structures and pairs of methods are one family for Holm's correction. With each row's differences."""
    tables = by_case(cohort, key, misses, paired=True)
    cells = [(one, *pair) for one in structures(cohort, key) for pair in itertools.combinations(cohort.methods, 2)]
    samples = [_differences(tables[structure][pair], find_metric(key)) for structure, *pair in cells]
    table = pandas.DataFrame(
        [(key, *cell, *_test(differences)) for cell, differences in zip(cells, samples, strict=True)],
        columns=["metric", "structure", "method", "other", "n", "difference", "p"],
    )
    return table.assign(p_holm=holm(table["p"].to_numpy(float)), misses=str(misses.rule)), samples


def compare(cohort: "Cohort", keys: Sequence[str], misses: Misses) -> pandas.DataFrame:
    tables, samples = zip(*(_tests(cohort, key, misses) for key in keys), strict=True)
    table, ends = pandas.concat(tables, ignore_index=True), bootstrap.intervals([*itertools.chain(*samples)])
    for name, values in zip(("ci_low", "ci_high"), ends.T, strict=True):
        table.insert(table.columns.get_loc("p"), name, values)
    return table


def badness(values: pandas.DataFrame, metric: Metric) -> pandas.DataFrame:
    """The values turned so that more is worse."""
    return -values if metric.better is Better.HIGHER else values.abs()


def rank(
    cohort: "Cohort", key: str, structure: str | None, misses: Misses, *, stability: bool = True
) -> pandas.DataFrame:
    """By the mean over the cases that every method could be scored on. ``stability`` resamples the cases."""
    tables = by_case(cohort, key, misses, paired=True)
    if (structure or ALL) not in tables:
        raise InputError(f"There is no structure {structure}.", fix=f"Choose from {', '.join(cohort.structures)}.")
    table = tables[structure or ALL]
    table = table.drop(cohort.problems.query("status == 'error'")["case"], errors="ignore").dropna(how="all")
    table = table.dropna(axis=1, how="all")
    if table.empty:
        return pandas.DataFrame(columns=["method", "mean", "rank", "keeps_rank", "comes_first", "n"])
    costs = badness(table, find_metric(key)).replace([np.inf, -np.inf], np.nan)

    def ranks(means: np.ndarray) -> np.ndarray:
        means = np.where(np.isnan(means), _LAST, means)
        return (means[..., None] > means[..., None, :] + 1e-12).sum(axis=-1) + 1

    actual = ranks(costs.mean().to_numpy())
    resampled = actual[None]
    if stability and len(table) > 1:
        resampled = ranks(bootstrap.resampled_means(costs.to_numpy(), undefined=_LAST).bootstrap_distribution.T)
    columns = {
        "method": table.columns,
        "mean": table.mean().to_numpy(),
        "rank": actual,
        "keeps_rank": (resampled == actual).mean(axis=0),
        "comes_first": (resampled == 1).mean(axis=0),
        "n": table.count().to_numpy(),
    }
    return pandas.DataFrame(columns).sort_values("rank", kind="stable", ignore_index=True)


def verdict(cohort: "Cohort", key: str, structure: str | None, misses: Misses) -> str:
    """Who leads, whether the lead is real, and whether it depends on the rule for misses."""
    metric, ranking = find_metric(key), rank(cohort, key, structure, misses)
    if len(ranking) < 2 or metric.better is Better.NEITHER:
        return ""
    first, second = ranking.iloc[0], ranking.iloc[1]
    if second["rank"] == 1:
        return f"{first['method']} and {second['method']} tie on {metric.short}."
    tests = _tests(cohort, key, misses)[0]
    pair = tests["method"].isin(ranking["method"][:2]) & tests["other"].isin(ranking["method"][:2])
    test = tests[pair & (tests["structure"] == (structure or structures(cohort, key)[0]))].iloc[0]
    unit = f" {cohort.unit}" if metric.unit is Unit.DISTANCE else ""
    means = f"{metric.format(first['mean'])} against {metric.format(second['mean'])}{unit} for {second['method']}"
    real = "The difference is" if test["p_holm"] < 0.05 else "The difference is not"
    text = (
        f"{first['method']} has the best mean {metric.short}: {means}. {real} significant (Holm's p ="
        f" {test['p_holm']:.2g}, n = {test['n']}), and it comes first in {first['comes_first']:.0%} of resamples."
    )
    for other in (Misses("diagonal"), Misses("exclude")) if metric.unit is Unit.DISTANCE else ():
        leaders = rank(cohort, key, structure, other, stability=False)["method"] if other != misses else []
        if len(leaders) and leaders[0] != first["method"]:
            text += (
                f" The winner changes with the rule for misses: if they {other.describe(cohort.unit)}, it is"
                f" {leaders[0]}."
            )
    return text
