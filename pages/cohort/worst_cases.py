"""The list of cases beside a chart, worst first. A click opens one."""

from collections.abc import Collection
from typing import NamedTuple

import pandas

from segsight.cohort.misses import FAILURE_WORDS
from segsight.cohort.points import points
from segsight.cohort.values import ALL
from segsight.scores.comparison import Status
from segsight.viewer.lists import Row

from ..state import address
from ..viewer import components
from .scope import Scope

_LISTED = 200
_OF_A_FILE = (Status.NO_PREDICTION, Status.ERROR)


class _Target(NamedTuple):
    case: str
    method: str = ""
    label: str = ""


def worst_first(
    scope: Scope, cases: Collection[str] | None = None, which: str = "", groups: pandas.Series | None = None
) -> None:
    """Of all the cases, or of some, with words for ``which``."""
    values = scope.values
    unscored = [case for case in values.unscored if cases is None or case in cases]
    targets = [_Target(case) for case in unscored]
    lines = [Row(f"{case} (unusable reference)", "Left out for all methods", ["–"]) for case in unscored]
    rows = _worst_rows(scope, cases)
    reviews = scope.reviews(rows["case"])
    for row in rows.itertuples():
        title = row.case
        if row.failed:
            title += f" ({FAILURE_WORDS.get(row.status, 'a failure')})"
        about = [row.run]
        if row.status not in _OF_A_FILE:
            about.append(row.structure)
        if groups is not None:
            about.append(groups[row.case])
        about += reviews.get((row.case, row.run), ())
        targets.append(_Target(row.case, row.run, str(row.label)))
        lines.append(Row(title, " · ".join(filter(None, about)), [values.metric.format(row.value)]))

    view = address.view()
    last_seen = next((n for n, one in enumerate(targets) if (one.case, one.method) == (view.case, view.method)), None)
    heading = f"Worst first, of {which}." if which else "Worst first. Click a row or a point to inspect it."
    headings = [heading, scope.cohort.heading(values.metric)]
    components.places(headings, lines, "worst", lambda row: scope.inspect(*targets[row]), last_seen)


def _worst_rows(scope: Scope, cases: Collection[str] | None) -> pandas.DataFrame:
    """A file that fails does so for every structure, and is listed once."""
    rows = points(scope.values, None if scope.structure == ALL else scope.structure)
    if cases is not None:
        rows = rows[rows["case"].isin(cases)]
    is_repeated = rows["status"].isin(_OF_A_FILE) & rows.duplicated(["case", "run"])
    runs = scope.cohort.runs_of([scope.method]) if scope.method else scope.cohort.study.judged_methods
    return rows[rows["run"].isin(runs) & ~is_repeated][:_LISTED]
