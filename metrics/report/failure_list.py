"""A structure's failure regions as the list beside its viewer, on a page and in a notebook."""

from ..case.result import StructureScores
from ..failures.failure import Failure
from ..scores.catalog import find_metric, percentile_key
from ..viewer.lists import Row
from .display import failure_row


def failure_list(scored: StructureScores, failures: list[Failure], percentile: float) -> tuple[list[str], list[Row]]:
    """The headings, and a row for each."""
    rows = []
    for failure in failures:
        row = failure_row(scored, failure, percentile)
        about = [row.place, row.size]
        if row.blamed_for:
            about.insert(0, f"A cause of {row.blamed_for}")
        flag = "It leaves the zone in which the raters disagree" if failure.undisputed else ""
        rows.append(Row(row.what[0].upper() + row.what[1:], " · ".join(filter(None, about)), row.numbers, flag))
    robust = find_metric(percentile_key(percentile))
    unit = scored.aligned.grid.unit
    return ["Click one, or press F", f"Error ({unit})", "Dice if corrected", f"{robust.short} if corrected"], rows
