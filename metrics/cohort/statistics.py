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
from ..kernels.pool import spread
from ..scores.catalog import Better, Metric, Unit, find_metric
from ..scores.comparison import Status
from .misses import Misses, have_failed

if TYPE_CHECKING:
    from .cohort import Cohort

ALL = "All structures"
RESAMPLES = 2000
SEED = 0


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


def interval(values: np.ndarray) -> tuple[float, float]:
    """The 95% percentile bootstrap interval of the mean."""
    if len(values) < 2:
        return math.nan, math.nan
    batch = max(200_000 // len(values), 1)
    found = stats.bootstrap((values,), np.mean, n_resamples=RESAMPLES, method="percentile", batch=batch, rng=SEED)
    return float(found.confidence_interval.low), float(found.confidence_interval.high)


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

    def describe(key: str, structure: str, method: str) -> dict[str, object]:
        values = tables[key][structure][method].dropna()
        counts = {
            "n": len(values),
            "failures": failures.get((key, structure, method), 0),
            "errors": errors.get(method, 0),
        }
        quartiles = dict(zip(("median", "q1", "q3"), values.quantile([0.5, 0.25, 0.75]), strict=True))
        ends = dict(zip(("ci_low", "ci_high"), interval(values.to_numpy()), strict=True))
        named = {"metric": key, "structure": structure, "method": method}
        return (
            named
            | counts
            | {"mean": values.mean(), "sd": values.std()}
            | quartiles
            | ends
            | {"misses": str(misses.rule)}
        )

    cells = [
        (key, structure, method) for key in keys for structure in structures(cohort, key) for method in cohort.methods
    ]
    return pandas.DataFrame(spread(lambda cell: describe(*cell), cells))


def compare(cohort: "Cohort", keys: Sequence[str], misses: Misses, *, intervals: bool = True) -> pandas.DataFrame:
    """Each metric's structures and pairs of methods are one family for Holm's correction."""
    tables = {key: by_case(cohort, key, misses, paired=True) for key in keys}

    def test(key: str, structure: str, pair: tuple[str, str]) -> tuple[object, ...]:
        both = tables[key][structure][list(pair)].dropna()
        if find_metric(key).better is Better.ZERO:
            both = both.abs()
        differences = (both[pair[0]] - both[pair[1]]).to_numpy()
        p = stats.wilcoxon(differences).pvalue if differences.any() else 1.0 if len(both) else math.nan
        mean = differences.mean() if len(both) else math.nan
        return (
            key,
            structure,
            *pair,
            len(both),
            mean,
            *interval(differences if intervals else differences[:0]),
            float(p),
        )

    cells = [
        (key, one, pair)
        for key in keys
        for one in structures(cohort, key)
        for pair in itertools.combinations(cohort.methods, 2)
    ]
    columns = ["metric", "structure", "method", "other", "n", "difference", "ci_low", "ci_high", "p"]
    table = pandas.DataFrame(spread(lambda cell: test(*cell), cells), columns=columns)
    adjusted = table.groupby("metric")["p"].transform(lambda p: holm(p.to_numpy()))
    return table.assign(p_holm=adjusted, misses=str(misses.rule))


def badness(values: pandas.DataFrame, metric: Metric) -> pandas.DataFrame:
    """The values turned so that more is worse."""
    return -values if metric.better is Better.HIGHER else values.abs()


def rank(
    cohort: "Cohort", key: str, structure: str | None, misses: Misses, resamples: int = RESAMPLES
) -> pandas.DataFrame:
    """By the mean over the cases that every method could be scored on."""
    tables = by_case(cohort, key, misses, paired=True)
    if (structure or ALL) not in tables:
        raise InputError(f"There is no structure {structure}.", fix=f"Choose from {', '.join(cohort.structures)}.")
    table = tables[structure or ALL]
    table = table.drop(cohort.problems.query("status == 'error'")["case"], errors="ignore").dropna(how="all")
    table = table.dropna(axis=1, how="all")
    if table.empty:
        return pandas.DataFrame(columns=["method", "mean", "rank", "keeps_rank", "comes_first", "n"])
    costs, rng = badness(table, find_metric(key)).to_numpy(), np.random.default_rng(SEED)
    known, costs = np.isfinite(costs).astype(float), np.nan_to_num(costs)

    def ranks(counts: np.ndarray) -> np.ndarray:
        means = np.divide(counts @ costs, counts @ known, out=np.full(costs.shape[1], np.inf), where=counts @ known > 0)
        return (means[:, None] > means + 1e-12).sum(axis=1) + 1

    actual = ranks(np.ones(len(table)))
    draws = (np.bincount(rng.integers(len(table), size=len(table)), minlength=len(table)) for _ in range(resamples))
    resampled = np.array([ranks(counts) for counts in draws])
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
    tests = compare(cohort, [key], misses, intervals=False)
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
        leaders = rank(cohort, key, structure, other, 1)["method"] if other != misses else []
        if len(leaders) and leaders[0] != first["method"]:
            text += (
                f" The winner changes with the rule for misses: if they {other.describe(cohort.unit)}, it is"
                f" {leaders[0]}."
            )
    return text
