"""A cohort under every convention, which takes one further pass over its files."""

from dataclasses import replace

import pandas

from ..case import conventions
from ..cohort.misses import Misses
from ..cohort.statistics import robustness
from ..study.running import analyses
from ..study.running.workers import Resources
from ..study.storage.records import Record
from ..surfaces.conventions import CONVENTIONS
from .cohort import Cohort

_QUESTION = "under each convention"


def is_at_hand(cohort: Cohort) -> bool:
    return _QUESTION in cohort.answers


def under_each_convention(cohort: Cohort, resources: Resources | None = None) -> dict[str, Cohort]:
    """With the surface metrics as each tool would give them. It reads the files again, unless the store has it."""
    return cohort.answers.get(_QUESTION, lambda: _scored_under_each(cohort, resources))


def rankings(cohort: Cohort, metric: str, misses: Misses, resources: Resources | None = None) -> pandas.DataFrame:
    """For each convention, each method's mean and rank."""
    cohorts = under_each_convention(cohort, resources)
    return robustness.rankings({name: one.values(metric, misses) for name, one in cohorts.items()})


def _scored_under_each(cohort: Cohort, resources: Resources | None) -> dict[str, Cohort]:
    found, gaps = cohort.further_pass(analyses.CONVENTIONS, resources)
    gaps.refuse()
    by_key = {cohort.run.keys[case][method]: record for (case, method), record in found.items()}
    cohorts = {}
    for number, name in enumerate(CONVENTIONS):
        run = replace(cohort.run, study=cohort.study.under(convention=name, metrics=conventions.KEYS))
        records = {key: _with_values(cohort.records[key], record, number) for key, record in by_key.items()}
        cohorts[name] = replace(cohort, run=run, records=records, whole=None)
    return cohorts


def _with_values(scores: Record, of_conventions: Record, number: int) -> Record:
    if scores.rows is None or of_conventions.rows is None:
        return Record(error=scores.error or of_conventions.error)
    rows = (row._replace(values=tuple(of_conventions.findings[str(row.label)][number])) for row in scores.rows)
    return replace(scores, rows=tuple(rows))
