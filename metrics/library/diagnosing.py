"""Why a cohort's methods fail, as records. All of it comes from one further pass, which the first question starts."""

from __future__ import annotations

import warnings
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import pandas

from ..case.scoring import chosen_metrics
from ..cohort.answers import answered_once
from ..cohort.diagnosis import budget
from ..cohort.diagnosis.findings import Evidence, Finding, all_findings
from ..cohort.diagnosis.patterns import RecurringError, recurring_errors
from ..cohort.diagnosis.shapes import ErrorMap
from ..cohort.diagnosis.tables import Diagnosis
from ..cohort.misses import Misses
from ..cohort.values import ALL, Values
from ..errors import CasesLeftOut, InputError
from ..study import headline
from ..study.running import analyses
from ..study.running.passes import Gaps
from ..study.running.workers import Resources
from ..wording import notes
from . import comparing

if TYPE_CHECKING:
    from .cohort import Cohort


class _Diagnosed(NamedTuple):
    diagnosis: Diagnosis
    gaps: Gaps


def diagnose(cohort: Cohort, resources: Resources | None = None) -> Gaps:
    """Make that pass now. Returns the cases that it has to leave out."""
    return _diagnosed(cohort, resources).gaps


def _diagnosed(cohort: Cohort, resources: Resources | None = None) -> _Diagnosed:
    def compute() -> _Diagnosed:
        if cohort.whole:
            whole = _diagnosed(cohort.whole, resources)
            return _Diagnosed(whole.diagnosis.only(cohort.cases), whole.gaps.among(cohort.cases))
        found, gaps = cohort.further_pass(analyses.DIAGNOSIS, resources)
        keys = [metric.key for metric in chosen_metrics(cohort.protocol)]
        examinations = {key: record.findings for key, record in found.items()}
        return _Diagnosed(Diagnosis.of(cohort.details, keys, examinations), gaps)

    if not cohort.study.task.is_diagnosed:
        raise InputError("Only segmentations are diagnosed.")
    return cohort.answers.get(_Diagnosed, compute)


def _examined(cohort: Cohort) -> Cohort:
    """Without the cases that the diagnosis leaves out, which would otherwise count as having no failure.

    Each run is examined by itself.
    """
    cohort = cohort.by_run
    gaps = diagnose(cohort)
    if not gaps.cases:
        return cohort
    if len(gaps.cases) == len(cohort.cases):
        gaps.refuse()
    warnings.warn(notes.left_out(gaps), CasesLeftOut, stacklevel=4)
    left_out = set(gaps.cases)
    cases = tuple(case for case in cohort.study.cases if case.name not in left_out)
    return cohort.answers.get(_examined, lambda: cohort.cut_to(replace(cohort.study, cases=cases)))


def diagnosis(cohort: Cohort) -> Diagnosis:
    return _diagnosed(_examined(cohort)).diagnosis


def findings(cohort: Cohort, values: Values, method: str | None = None) -> tuple[Finding, ...]:
    """Of that method's whole family, the costliest first."""
    return _findings(_examined(cohort), values.metric.key, values.misses, comparing.family(cohort.by_run, method))


@answered_once
def _findings(examined: Cohort, key: str, misses: Misses, methods: tuple[str, ...]) -> tuple[Finding, ...]:
    values = examined.values(key, misses)
    evidence = Evidence(
        values=values,
        methods=methods,
        diagnosis=diagnosis(examined),
        budget=error_budget(examined, values),
        recurring=recurring(examined),
        worse_groups=comparing.worse_groups(examined, values, methods[0]).worse,
    )
    return all_findings(evidence)


def error_budget(cohort: Cohort, values: Values, by: str | None = None) -> pandas.DataFrame:
    if not headline.has_budget(values.metric, cohort.protocol):
        raise InputError("Failure regions are corrected in the union of the objects.", "Choose a score such as Dice.")
    return _error_budget(_examined(cohort), values.metric.key, values.misses, by)


@answered_once
def _error_budget(examined: Cohort, key: str, misses: Misses, by: str | None) -> pandas.DataFrame:
    return budget.error_budget(examined.values(key, misses), diagnosis(examined), examined.grouping(by))


@answered_once
def recurring(cohort: Cohort) -> tuple[RecurringError, ...]:
    return recurring_errors(diagnosis(cohort), cohort.units)


@answered_once
def confusions(cohort: Cohort) -> pandas.DataFrame:
    examined = _examined(cohort)
    return diagnosis(examined).confusions(examined.volumes)


def error_map(cohort: Cohort, structure: str | None, method: str) -> ErrorMap:
    """A map of all structures has no regions, which would cover their parts."""
    if structure in (None, ALL):
        regions = dict(cohort.protocol.regions)
        wanted = [name for name in cohort.structures if name not in regions] or cohort.structures[:1]
    else:
        wanted = [cohort.values(cohort.headline_metrics[-1], Misses()).resolve(structure)]
    return ErrorMap.of(diagnosis(cohort).outlines_of(method, wanted))
