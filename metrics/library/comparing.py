"""Which of a cohort's methods, steps and groups of cases are better, as records."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from ..cohort.answers import answered_once
from ..cohort.misses import Misses
from ..cohort.points import points
from ..cohort.statistics import steps, subgroups
from ..cohort.statistics.leaderboard import BY_MEANS, RankBy
from ..cohort.statistics.steps import StepEffect
from ..cohort.statistics.subgroups import Subgroups
from ..cohort.statistics.verdict import verdict
from ..cohort.values import ALL, Values
from ..errors import InputError
from ..scores.catalog import Better
from ..wording import comparisons
from . import registering
from .answers import Leaderboard

if TYPE_CHECKING:
    from .cohort import Cohort


def judged_values(cohort: Cohort, metric: str | None, misses: float | str) -> Values:
    """Those of a metric that has a better and a worse: by default, of the one by which failures are weighed."""
    values = cohort.values(metric or cohort.diagnosed_metric or cohort.headline_metrics[-1], Misses.of(misses))
    if values.metric.better is Better.NEITHER:
        raise InputError(f"{values.metric.name} is neither better nor worse for being higher.", "Choose a score.")
    return values


class VerdictWords(NamedTuple):
    claims: list[str]
    cautions: list[str]

    def __str__(self) -> str:
        return " ".join([*self.claims, *self.cautions])


@answered_once
def verdict_words(cohort: Cohort, values: Values, structure: str | None = None) -> VerdictWords:
    """There are none where there is no contest."""
    found = verdict(values, structure) if cohort.is_contest else None
    if found is None:
        return VerdictWords([], [])
    cautions = comparisons.cautions(found, values, cohort.study.task.single_runs)
    return VerdictWords(comparisons.verdict(found, values), cautions)


def leaderboard(cohort: Cohort, choice: RankBy) -> Leaderboard:
    keys = dict.fromkeys(choice.metrics or cohort.ranked_metrics or cohort.headline_metrics)
    every = tuple(judged_values(cohort, key, choice.misses.rule) for key in keys)
    structures = tuple(every[-1].resolve(name) for name in choice.structures if name != ALL)
    scheme = choice.scheme or BY_MEANS
    return cohort.answers.get((Leaderboard, every, scheme, structures), lambda: Leaderboard(every, scheme, structures))


def has_leaderboard(cohort: Cohort) -> bool:
    """Whether reports show one. Two methods have their verdicts, unless a ranking was chosen."""
    is_wanted = len(cohort.methods) > 2 or cohort.rank_by.is_chosen
    can_rank = cohort.has_scores and bool(cohort.rank_by.metrics or cohort.ranked_metrics)
    return cohort.is_contest and is_wanted and can_rank


def ranked_methods(cohort: Cohort) -> list[str]:
    """A method's runs stay together."""
    if not cohort.pools_runs:
        return cohort.runs_of(ranked_methods(replace(cohort, pools_runs=True)))
    if cohort.is_contest and (cohort.rank_by.metrics or cohort.ranked_metrics):
        return leaderboard(cohort, cohort.rank_by).order
    return cohort.methods


@answered_once
def worst_first(cohort: Cohort) -> list[str]:
    """The cases by their worst method's mean of HD95, or of the first metric, after those that have no value.

    Registered images alone go by how far they stand out.
    """
    if cohort.study.task.has_pair_metrics and not registering.has_ground_truth(cohort):
        return list(dict.fromkeys(cohort.worst_pairs()["case"]))
    if not cohort.headline_metrics:
        return list(cohort.cases)
    values = cohort.values(cohort.headline_metrics[-1], Misses())
    rows = points(values, ALL)
    ranked = rows["case"][rows["run"].isin(cohort.study.judged_methods)]
    return list(dict.fromkeys([*values.unscored, *ranked, *cohort.cases]))


def family(cohort: Cohort, method: str | None) -> tuple[str, ...]:
    """The methods whose claims are corrected together with this one's. A post-processed one stands alone."""
    runs = [one for one in cohort.study.originals if one in cohort.study.judged_methods]
    if method and not set(cohort.runs_of([method])) <= set(runs):
        cohort.check_methods([method])
        runs = cohort.runs_of([method])
    return tuple(cohort.methods_of(runs))


def worse_groups(cohort: Cohort, values: Values, method: str | None = None) -> Subgroups:
    """Of that method's whole `family`."""
    methods = family(cohort, method)
    question = (Subgroups, values, methods)
    return cohort.answers.get(question, lambda: subgroups.worse_subgroups(values, cohort.known, methods))


def step_effects(cohort: Cohort, values: Values) -> list[StepEffect]:
    origins = {method: cohort.protocol.origin_of(method) for method in values.methods}
    return list(steps.step_effects(values, {method: origin for method, origin in origins.items() if origin[1]}))
