"""A cohort's records in the forms that the library hands out: as tables, with their words beside them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

import pandas

from ..cohort.diagnosis.findings import Finding
from ..cohort.diagnosis.patterns import RecurringError
from ..cohort.raters.against_humans import against_humans
from ..cohort.raters.inter_rater import InterRater
from ..cohort.statistics import leaderboard
from ..cohort.statistics.subgroups import Subgroups, WorseGroup
from ..cohort.values import Values
from ..scores.catalog import Better
from ..wording import comparisons, findings

_AGAINST_RATERS = [
    *("structure", "method", "n", "mean", "humans_mean", "humans_best", "humans_worst"),
    *("excess", "ci_low", "ci_high", "verdict", "is_shown", "set_aside"),
]


class Leaderboard(leaderboard.Leaderboard):
    """It has a ``table``, the ``duels`` of who beats whom, and ``words``."""

    @property
    def words(self) -> str:
        return " ".join(comparisons.leaderboard(self))


@dataclass(frozen=True, eq=False)
class Patterns:
    """``kinds`` counts each method's failure regions, and ``findings`` has the errors that recur.

    The ``changed`` cases are left out, since their files are no longer the ones that were scored.
    """

    kinds: pandas.DataFrame
    findings: pandas.DataFrame
    changed: tuple[str, ...] = ()


def as_table(records: Iterable[NamedTuple], columns: Sequence[str]) -> pandas.DataFrame:
    """With plain text and lists in its cells."""

    def cell(value: object) -> object:
        if isinstance(value, Enum):
            return value.value
        return list(value) if isinstance(value, tuple) else value

    return pandas.DataFrame([list(map(cell, record)) for record in records], columns=columns)


def findings_table(found: Iterable[Finding], values: Values) -> pandas.DataFrame:
    rows = []
    for one in found:
        text = " ".join(findings.sentences(one, values))
        rows.append((one.method, one.structure, one.kind, one.cost, one.place, text, list(one.cases), one.attribute))
    columns = ["method", "structure", "kind", "cost", "place", "text", "cases", "attribute"]
    return pandas.DataFrame(rows, columns=columns)


def recurring_table(errors: Iterable[RecurringError], sampling_unit: str) -> pandas.DataFrame:
    rows = []
    for one in errors:
        text = findings.recurrence(one, sampling_unit)
        rows.append((one.method, one.structure, findings.side(one), one.place, one.count, one.n, text, list(one.cases)))
    return pandas.DataFrame(rows, columns=["method", "structure", "error", "place", "count", "n", "text", "cases"])


def against_raters_table(agreement: InterRater) -> pandas.DataFrame:
    sign = -1 if agreement.values.metric.better is Better.HIGHER else 1
    rows = []
    for one in against_humans(agreement):
        difference = one.difference
        names = (difference.structure, difference.method, difference.n)
        means = (one.mean, one.humans_mean, *agreement.range(difference.structure))
        excess = (sign * difference.mean, *sorted([sign * difference.low, sign * difference.high]))
        outcome = (difference.outcome.value, difference.outcome.is_shown, [apart.human for apart in one.set_aside])
        rows.append((*names, *means, *excess, *outcome))
    return pandas.DataFrame(rows, columns=_AGAINST_RATERS)


def subgroups_table(found: Subgroups) -> pandas.DataFrame:
    table = as_table(found.worse, WorseGroup._fields)
    table.attrs["tried"] = list(found.tried)
    return table
