"""What each kind of failure costs: the mean score if all failures of that kind were corrected."""

from typing import NamedTuple

import numpy as np
import pandas

from ..groups import Grouping, parts, with_groups
from ..values import Values, mean_of
from .examination import KINDS
from .tables import Diagnosis


class BudgetRow(NamedTuple):
    """One kind of failure in one structure: how many of the ``n`` ``cases`` have it, and the mean ``score`` as it is
    and ``if_corrected``. The ``cost`` is what the kind makes that mean worse by."""

    method: str
    structure: str
    kind: str
    cases: int
    score: float
    if_corrected: float
    n: int
    cost: float


def corrected_values(values: Values, diagnosis: Diagnosis, kind: str) -> tuple[pandas.Series, pandas.Series]:
    """The rows' values with one kind corrected, and which rows have that kind."""
    fixes = diagnosis.corrections[diagnosis.corrections["kind"] == kind]
    fixes = fixes.assign(at_fault="", diagonal=values.table["diagonal"].loc[fixes.index])
    has_it = pandas.Series(values.rows.index.isin(fixes.index), values.rows.index)
    return values.rows["value"].mask(has_it, values.misses.apply(fixes, values.metric)), has_it


def error_budget(values: Values, diagnosis: Diagnosis, by: Grouping | None = None) -> pandas.DataFrame:
    """A table of `BudgetRow`. The means are those by which methods are compared."""

    def of_cases(column: pandas.Series) -> dict[str, np.ndarray]:
        return values.of_cases(values.as_compared(column))

    scores = of_cases(values.rows["value"])
    corrected = {}
    for kind in KINDS:
        column, has_it = corrected_values(values, diagnosis, kind)
        corrected[kind] = of_cases(column), values.of_cases(has_it)

    rows = []
    groups = []
    for structure in values.summarised:
        for part in parts(values, structure, by):
            before = values.of_units(scores[structure], part.within)
            means = mean_of(before)
            for kind, (after, has_it) in corrected.items():
                is_affected = values.of_units(has_it[structure], part.within) > 0
                cases = is_affected.sum(axis=0)
                n = (is_affected | ~np.isnan(before)).sum(axis=0)
                if_corrected = mean_of(values.of_units(after[structure], part.within))
                costs = values.badness(means) - values.badness(if_corrected)
                for method, *numbers in zip(values.methods, cases, means, if_corrected, n, costs, strict=True):
                    rows.append(BudgetRow(method, structure, kind, *numbers))
                    groups.append(part.group)
    table = pandas.DataFrame(rows, columns=BudgetRow._fields)
    order = np.argsort(table["method"].map(values.methods.index), kind="stable")
    return with_groups(table, by, groups).iloc[order].reset_index(drop=True)
