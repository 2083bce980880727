"""What each kind of failure costs: the mean score if all failures of that kind were corrected."""

import numpy as np
import pandas

from ..groups import Grouping, parts, with_groups
from ..values import Values, mean_of
from .examination import KINDS
from .tables import Diagnosis

_COLUMNS = ["method", "structure", "kind", "cases", "score", "if_corrected", "n"]


def corrected_values(values: Values, diagnosis: Diagnosis, kind: str) -> tuple[pandas.Series, pandas.Series]:
    """The rows' values with one kind corrected, and which rows have that kind."""
    fixes = diagnosis.corrections[diagnosis.corrections["kind"] == kind]
    fixes = fixes.assign(at_fault="", diagonal=values.table["diagonal"].loc[fixes.index])
    has_it = pandas.Series(values.rows.index.isin(fixes.index), values.rows.index)
    return values.rows["value"].mask(has_it, values.misses.apply(fixes, values.metric)), has_it


def error_budget(values: Values, diagnosis: Diagnosis, by: Grouping | None = None) -> pandas.DataFrame:
    """``cost`` is what the kind makes the mean worse by. The means are those by which methods are compared."""

    def of_cases(column: pandas.Series) -> dict[str, np.ndarray]:
        return values.of_cases(values.as_compared(column))

    scores = of_cases(values.rows["value"])
    corrected = {}
    for kind in KINDS:
        column, has_it = corrected_values(values, diagnosis, kind)
        corrected[kind] = of_cases(column), values.of_cases(has_it)

    rows, groups = [], []
    for structure in values.summarised:
        for group, within, _ in parts(values, structure, by):
            table = values.of_units(scores[structure], within)
            means = mean_of(table)
            for kind, (after, has_it) in corrected.items():
                flags, then = (
                    values.of_units(has_it[structure], within) > 0,
                    mean_of(values.of_units(after[structure], within)),
                )
                counts, sizes = flags.sum(axis=0), (flags | ~np.isnan(table)).sum(axis=0)
                rows += [
                    (method, structure, kind, *numbers)
                    for method, *numbers in zip(values.methods, counts, means, then, sizes, strict=True)
                ]
                groups += [group] * len(values.methods)
    table = pandas.DataFrame(rows, columns=_COLUMNS)
    table["cost"] = values.badness(table["score"]) - values.badness(table["if_corrected"])
    order = np.argsort(table["method"].map(values.methods.index), kind="stable")
    return with_groups(table, by, groups).iloc[order].reset_index(drop=True)
