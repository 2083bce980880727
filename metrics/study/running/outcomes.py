"""Whose fault an error is. A prediction that cannot be scored is that method's failure, so nobody gains by one."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

from ...cohort.misses import PREDICTION, REFERENCE, is_share
from ...scores.catalog import Metric, Unit
from ...scores.comparison import Status
from ..storage.records import Record, Row

_IN_REFERENCE = (Status.OK, Status.MISSED, Status.NO_PREDICTION, Status.ERROR)


def with_one_diagonal(records: Mapping[str, Record]) -> Mapping[str, Record]:
    """A failure in one case costs every method the same, also where their grids differ."""
    diagonals = {record.diagonal for record in records.values() if not math.isnan(record.diagonal)}
    if len(diagonals) < 2:
        return records
    return {method: replace(record, diagonal=max(diagonals)) for method, record in records.items()}


def with_blame(records: Mapping[str, Record], metrics: Sequence[Metric]) -> dict[str, Record]:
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
