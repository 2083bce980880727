"""A cohort's values as points, each of which leads back to a case."""

from functools import lru_cache
from typing import TYPE_CHECKING

import pandas

from ..scores.catalog import find_metric
from . import statistics
from .misses import Misses, have_failed
from .statistics import ALL

if TYPE_CHECKING:
    from .cohort import Cohort


@lru_cache(maxsize=16)
def points(cohort: "Cohort", key: str, structure: str | None, misses: Misses) -> pandas.DataFrame:
    """Worst first: ``case, method, structure, label, value, failed``.

    No structure means a point for each one. `ALL` means each case's mean, with its worst structure's label.
    """
    metric = find_metric(key)
    rows = cohort.rows_for(metric)
    rows = rows.assign(value=misses.apply(rows, metric), failed=have_failed(rows, metric))
    rows = rows[rows["value"].notna() | rows["failed"]][["case", "method", "structure", "label", "value", "failed"]]
    rows = _worst_first(rows, key)
    if structure == ALL:
        cases = rows.groupby(["case", "method"], sort=False)
        means = cases.agg(
            structure=("structure", "first"),
            label=("label", "first"),
            value=("value", "mean"),
            failed=("failed", "any"),
        )
        return _worst_first(means.reset_index(), key)
    return rows if structure is None else rows[rows["structure"] == structure].reset_index(drop=True)


def _worst_first(rows: pandas.DataFrame, key: str) -> pandas.DataFrame:
    order = statistics.badness(rows["value"], find_metric(key)).sort_values(
        ascending=False, na_position="first", kind="stable"
    )
    return rows.loc[order.index].reset_index(drop=True)
