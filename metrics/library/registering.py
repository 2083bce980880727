"""Of a cohort of registered pairs: how its files should be read, which pairs went wrong, and whether all meet."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, cast

import pandas

from ..cohort.answers import answered_once
from ..cohort.misses import Misses
from ..cohort.points import points
from ..cohort.statistics import outliers
from ..errors import InputError, worded
from ..registration.check import Advice, advise
from ..registration.common_space import CommonSpace
from ..registration.result import Registration
from ..scores.comparison import Status
from ..study import headline
from ..study.running.workers import Progress

if TYPE_CHECKING:
    from .cohort import Cohort


def advice(cohort: Cohort) -> dict[str, Advice]:
    if not cohort.study.task.has_pair_metrics:
        return {}
    methods = cohort.study.judged_methods
    found = {}
    for method in methods:
        trials = [cohort.outcomes[case, method].trials for case in cohort.cases]
        if given := advise(method, trials, cohort.unit, is_alone=len(methods) == 1):
            found[method] = given
    return found


def has_ground_truth(cohort: Cohort) -> bool:
    """Whether there are labels or landmarks to judge by."""
    return bool(cohort.structures) or headline.has_pair_values(cohort.outcomes, "tre_mean")


@answered_once
def worst_pairs(cohort: Cohort, metric: str | None, structure: str) -> pandas.DataFrame:
    if not cohort.study.task.has_pair_metrics:
        raise InputError("These are segmentations, and no registered pairs.")
    pairs = cohort.pairs
    pairs = pairs[pairs["method"].isin(cohort.study.judged_methods)]
    if not metric:
        return outliers.worst_pairs(pairs, None)
    values = cohort.by_run.values(metric, Misses())
    return outliers.worst_pairs(pairs, points(values, values.resolve(structure)))


def open_pair(cohort: Cohort, case: str, method: str) -> Registration:
    """A result that could not be scored has nothing to stand in for it, and gives its error."""
    record = cohort.outcomes.get((case, method))
    if record and record.error:
        raise InputError(worded(record.error))
    return cast(Registration, cohort.open_case(case, [method]))


def common_space(cohort: Cohort, method: str | None, progress: Progress | None) -> CommonSpace:
    if not cohort.study.shares_fixed_space:
        raise InputError("The pairs do not share one fixed image.")
    name = cohort.one_method(method, cohort.study.judged_methods)
    cases = [case for case in cohort.cases if cohort.outcomes[case, name].status is Status.OK]

    def pairs() -> Iterator[Registration]:
        for done, case in enumerate(cases):
            if progress:
                progress(done, len(cases))
            yield open_pair(cohort, case, name)

    return CommonSpace.of(pairs(), name)
