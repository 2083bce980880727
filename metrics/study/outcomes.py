"""How each method fared on each case, and whose fault an error is.

A prediction that cannot be scored is that method's failure, so nobody gains by one.
"""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from ..case.scoring import chosen_metrics
from ..cohort.misses import PREDICTION, REFERENCE, is_share
from ..errors import Message
from ..scores.catalog import Metric, Unit
from ..scores.comparison import Status
from .storage.records import Outcomes, Record, Row
from .storage.runs import Run

_IN_REFERENCE = (Status.OK, Status.MISSED, Status.NO_PREDICTION, Status.ERROR)


class Units(NamedTuple):
    """Of distances, and of sizes."""

    length: str
    measure: str


def usual_units(run: Run, records: Mapping[str, Record]) -> Units:
    """Those that most cases have."""
    own = (records[run.keys[case.name][method]] for case in run.study.cases for method in case.methods)
    counts = Counter(Units(record.unit, record.measure_unit) for record in own if record.unit)
    return max(counts, key=counts.__getitem__, default=Units("mm", "mL"))


def outcomes_of(run: Run, records: Mapping[str, Record], unit: str) -> Outcomes:
    """The record of each case and method, as statistics count it."""
    metrics = chosen_metrics(run.study.protocol)
    needs_unit = any(metric.unit is not Unit.FRACTION for metric in metrics)
    outcomes = {}
    for case in run.study.cases:
        own: Mapping[str, Record] = {method: records[run.keys[case.name][method]] for method in case.methods}
        if needs_unit:
            own = _in_one_unit(own, unit)
        if run.study.has_only_raters:
            own = _of_raters(own, metrics)
        else:
            own = _with_blame(_with_one_diagonal(own), metrics)
        outcomes.update({(case.name, method): record for method, record in own.items()})
    return outcomes


def _in_one_unit(records: Mapping[str, Record], unit: str) -> Mapping[str, Record]:
    """Another unit is no method's failure, so the case is left out for all."""
    others = {record.unit for record in records.values()} - {"", unit}
    if not others:
        return records
    text = f"Its distances are in {others.pop()}, but other scores are in {unit}. Give one spacing."
    return dict.fromkeys(records, Record(error=Message(text, {"spacing": None})))


def _of_raters(records: Mapping[str, Record], metrics: Sequence[Metric]) -> Mapping[str, Record]:
    """A case that a rater did not draw is no failure, and nor is a file of theirs that cannot be read."""
    drawn = dict(records)
    for name, record in records.items():
        if record.missing and not record.error:
            drawn[name] = replace(record, rows=(), missing=False, notes=())
    blamed = _with_blame(_with_one_diagonal(drawn), metrics)
    return blamed | {name: replace(one, rows=()) for name, one in blamed.items() if one.at_fault == PREDICTION}


def _with_one_diagonal(records: Mapping[str, Record]) -> Mapping[str, Record]:
    """A failure in one case costs every method the same, also where their grids differ."""
    diagonals = {record.diagonal for record in records.values() if not math.isnan(record.diagonal)}
    if len(diagonals) < 2:
        return records
    return {method: replace(record, diagonal=max(diagonals)) for method, record in records.items()}


def _with_blame(records: Mapping[str, Record], metrics: Sequence[Metric]) -> dict[str, Record]:
    """One case's records by method, each error with ``at_fault`` and its rows.

    An error that has rows was scored as a missing file, which shows that the reference is sound. So does any other
    method's record. Only without either is the reference at fault, for all methods.
    """
    witness = next((record for record in records.values() if record.rows is not None), None)

    def blamed(record: Record) -> Record:
        if witness is None:
            return replace(record, at_fault=REFERENCE)
        if record.rows is None:
            record = replace(_as_missing(witness, metrics), error=record.error, cause=record.cause)
        rows = (
            Row(row.label, row.name, Status.ERROR.value, tuple(map(_blank, row.values, metrics)))
            for row in record.rows or ()
        )
        return replace(record, at_fault=PREDICTION, rows=tuple(rows))

    return {method: blamed(record) if record.error else record for method, record in records.items()}


def _as_missing(witness: Record, metrics: Sequence[Metric]) -> Record:
    """A row for each of the reference's structures, from another method's record."""
    theirs = witness.rows or ()
    rows = [row for row in theirs if row.status in _IN_REFERENCE] or theirs[:1]
    missed = tuple(math.nan if metric.when_missed is None else metric.when_missed for metric in metrics)
    rows = [row._replace(values=missed) for row in rows]
    return Record(tuple(rows), witness.unit, witness.measure_unit, witness.diagonal)


def _blank(value: float, metric: Metric) -> float:
    """An error has no overlap and no distance of its own. Summaries give it those of any failure."""
    return math.nan if is_share(metric) or (metric.unit is Unit.DISTANCE and math.isinf(value)) else value
