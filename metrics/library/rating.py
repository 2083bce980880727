"""How far a cohort's humans agree, as records. They are the reference and the raters, and take one further pass."""

from __future__ import annotations

from types import MappingProxyType
from typing import TYPE_CHECKING

import pandas

from ..cohort.answers import answered_once
from ..cohort.misses import Misses
from ..cohort.raters.inter_rater import InterRater, tolerances
from ..cohort.values import ALL, Values
from ..errors import InputError
from ..study import headline, tables
from ..study.running.agreement import AGREEMENT
from ..study.running.workers import Resources
from ..study.storage.records import Outcomes
from ..wording import notes
from . import comparing

if TYPE_CHECKING:
    from .cohort import Cohort


def rate(cohort: Cohort, resources: Resources | None = None) -> Outcomes:
    """Make that pass now."""

    def compute() -> Outcomes:
        if cohort.whole:
            whole = rate(cohort.whole, resources)
            return MappingProxyType({key: record for key, record in whole.items() if key[0] in cohort.cases})
        found, gaps = cohort.further_pass(AGREEMENT, resources)
        gaps.refuse()
        return MappingProxyType(found)

    if not cohort.study.raters:
        raise InputError("This cohort has no raters besides its reference.", "Give theirs.", [{"raters": None}])
    return cohort.answers.get(AGREEMENT, compute)


@answered_once
def agreements(cohort: Cohort) -> pandas.DataFrame:
    return tables.agreements(cohort.study, cohort.outcomes, cohort.details, rate(cohort))


def inter_rater(cohort: Cohort, metric: str | None = None, misses: float | str = "diagonal") -> InterRater:
    return _inter_rater(cohort, comparing.judged_values(cohort, metric, misses))


@answered_once
def _inter_rater(cohort: Cohort, values: Values) -> InterRater:
    table = agreements(cohort)
    if table.empty:
        raise InputError("No case has two raters' files that can be read.")
    return InterRater.of(values, table, cohort.study.humans, cohort.methods_of(cohort.study.automatic_methods))


@answered_once
def suggested_tolerances(cohort: Cohort) -> dict[str, float]:
    """A careless human would widen them, so whoever is set aside by the usual metric is left out."""
    counts = {}
    for structure, every in tables.humans_distances(cohort.details, rate(cohort)).items():
        set_aside = inter_rater(cohort).set_aside(structure) if cohort.ranked_metrics else []
        apart = {one.human for one in set_aside}
        counts[structure] = [one.counts for one in every if apart.isdisjoint(one.humans)]
    return tolerances(counts)


def humans_range(
    cohort: Cohort, metric: str, structure: str = ALL, misses: Misses | None = None
) -> tuple[float, float] | None:
    """What humans score where a method is scored as here, against one human.

    There is none beside a consensus: a method meets that of all the humans, and a human only that of the others.
    """
    values = cohort.values(metric, misses or Misses())
    is_comparable = headline.has_budget(values.metric, cohort.protocol) and not values.is_absolute
    if cohort.protocol.consensus or not (cohort.study.raters and is_comparable) or agreements(cohort).empty:
        return None
    agreement = _inter_rater(cohort, values)
    best, worst = agreement.range(agreement.values.resolve(structure))
    if pandas.isna(best):
        return None
    return best, worst


@answered_once
def unusable_raters(cohort: Cohort) -> list[str]:
    """For each rater's file that could not be read, and was done without, why."""
    if cohort.study.raters and cohort.study.automatic_methods:
        return notes.on_unusable_raters(cohort.outcomes)
    return []
