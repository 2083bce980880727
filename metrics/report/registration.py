"""Many registered pairs, in words."""

import math
from typing import Any

from ..cohort.misses import FAILURE_WORDS
from ..errors import counted, listed
from ..scores.catalog import find_metric
from ..study.cohort import Cohort


def outliers(cohort: Cohort, method: str | None = None) -> str:
    pairs = cohort.worst_pairs()
    pairs = pairs[pairs["method"].isin([method] if method else cohort.methods)]
    lost, pairs = pairs[pairs["status"] != "ok"], pairs[pairs["status"] == "ok"]
    whose = (f"{row.case} ({row.method})" for row in lost.itertuples())
    unscored = f" There are no scores for {listed(whose, 4)}." if len(lost) else ""
    notable, is_one = pairs[pairs["why"] != ""], pairs["method"].nunique() == 1
    if notable.empty:
        return f"No pair stands out from the rest.{unscored}"
    named = (f"{row.case} ({'' if is_one else f'{row.method}: '}{row.why})" for row in notable.itertuples())
    verb = "stands" if len(notable) == 1 else "stand"
    return f"{counted(len(notable), 'pair')} of {len(pairs):,} {verb} out from the rest: {listed(named, 4)}.{unscored}"


def order_metric(cohort: Cohort) -> str | None:
    """What a sheet goes by, unless it is told. With images alone, that is how far each pair stands out."""
    return cohort.headline_metrics[-1] if cohort.has_ground_truth else None


def caption(cohort: Cohort, row: Any, metric: str | None) -> str:
    """Of a row of `worst_pairs`."""
    if row.status != "ok":
        return FAILURE_WORDS.get(row.status, "not scored")
    if metric:
        shown = [(find_metric(metric), row.value)]
    else:
        shown = [(find_metric(key), getattr(row, key)) for key in ("nmi", "sdlogj")]
    units = cohort.unit, cohort.measure_unit
    return ", ".join(
        f"{one.short} {one.format(value)} {one.symbol(*units)}".rstrip()
        for one, value in shown
        if not math.isnan(value)
    )
