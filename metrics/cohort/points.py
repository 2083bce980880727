"""A cohort's values as points, each of which leads back to a case."""

import pandas

from .answers import answered_once
from .values import ALL, Values


@answered_once
def points(values: Values, structure: str | None) -> pandas.DataFrame:
    """Worst first: ``case, method, run, structure, label, status, value, failed``.

    No structure means a point for each one. `ALL` means each case's mean, with its worst structure's label.
    """
    rows = values.rows[values.rows["value"].notna() | values.rows["failed"]]
    rows = _worst_first(rows.assign(badness=values.badness(rows["value"])))
    if structure is None:
        return rows
    if structure != ALL:
        return rows[rows["structure"] == structure].reset_index(drop=True)
    rows = rows[~rows["structure"].isin(values.unions)]
    of_the_worst = {"structure": "first", "label": "first", "status": "first"}
    of_all = {"value": "mean", "badness": "mean", "failed": "any"}
    return _worst_first(rows.groupby(["case", "method", "run"], sort=False).agg(of_the_worst | of_all).reset_index())


def _worst_first(rows: pandas.DataFrame) -> pandas.DataFrame:
    return rows.sort_values("badness", ascending=False, na_position="first", kind="stable", ignore_index=True)
