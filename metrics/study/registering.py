"""Asking a cohort of registered pairs how its files should be read, and which pairs went wrong."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import cast

import numpy as np
import pandas

from ..cohort.misses import Misses
from ..cohort.points import points
from ..cohort.statistics.outliers import standing_out
from ..cohort.values import ALL
from ..errors import InputError, listed
from ..kernels.lazy import lazy
from ..registration.check import Advice, advise
from ..registration.common_space import CommonSpace
from ..registration.pair import volume_table
from ..registration.result import Registration
from ..scores.comparison import Status
from .rating import Rating
from .running.loading import load
from .running.workers import Progress
from .tasks import REGISTRATION

_MOST_NOTES = 20


@dataclass(frozen=True, eq=False, repr=False)
class Registering(Rating):
    @lazy
    def advice(self) -> dict[str, Advice]:
        """For registrations: the convention check's findings by method, each from all of its pairs."""
        if self.whole:
            return self.whole.advice
        methods = self.study.judged_methods if self.study.task is REGISTRATION else []
        found = {
            method: advise(
                method,
                [self.outcomes[case, method].trials for case in self.cases],
                self.unit,
                is_alone=len(methods) == 1,
            )
            for method in methods
        }
        return {method: advice for method, advice in found.items() if advice}

    @property
    def notes(self) -> tuple[str, ...]:
        return *self.study.notes, *self.unusable_raters[:_MOST_NOTES], *(advice.text for advice in self.advice.values())

    @property
    def volume_changes(self) -> pandas.DataFrame:
        """For registrations: each structure's ``fixed``, ``moving`` and ``warped`` volume, and its ``change``."""
        rows = []
        for (case, method), record in self.outcomes.items():
            for row in (
                (record.rows or ()) if record.status is Status.OK and method in self.study.judged_methods else ()
            ):
                fixed, warped = record.volumes.get(str(row.label), (np.nan, np.nan))
                volumes = fixed, record.moving_volumes.get(str(row.label), np.nan), warped
                rows.append((case, method, row.label, row.name, *volumes, self.measure_unit))
        return volume_table(rows)

    @lazy
    def has_ground_truth(self) -> bool:
        """Whether there are labels or landmarks to judge by."""
        return bool(self.structures) or self._has_pair_values("tre_mean")

    def worst_pairs(self, metric: str | None = None, structure: str = ALL) -> pandas.DataFrame:
        """The `pairs` of each method, with how far each is ``standing_out`` from that method's others, and ``why``.

        Those without scores come first. The rest go by a ``metric``, whose ``value`` they have, or else by how far they
        stand out.
        """
        if self.study.task is not REGISTRATION:
            raise InputError("These are segmentations, and no registered pairs.")
        pairs = self.pairs[self.pairs["method"].isin(self.study.judged_methods)]
        pairs = pairs.join(pandas.concat([standing_out(own) for _, own in pairs.groupby("method")]))
        badness = pairs["standing_out"]
        if metric:
            values = self.values(metric, Misses())
            rows = points(values, values.resolve(structure))[["case", "method", "value", "badness"]]
            pairs = pairs.merge(rows.drop_duplicates(["case", "method"]), how="left")
            badness = pairs.pop("badness")
        badness = badness.mask(pairs["status"] != Status.OK.value, np.inf)
        return pairs.loc[badness.sort_values(ascending=False, kind="stable").index].reset_index(drop=True)

    @lazy
    def worst_first(self) -> list[str]:
        """The cases by their worst method's mean of HD95, or of the first metric, after those that have no value.

        Registered images alone go by how far they stand out.
        """
        if self.study.task is REGISTRATION and not self.has_ground_truth:
            return list(dict.fromkeys(self.worst_pairs()["case"]))
        if not self.headline_metrics:
            return list(self.cases)
        values = self.values(self.headline_metrics[-1], Misses())
        means = points(values, ALL)
        ranked = means["case"][means["method"].isin(self.study.judged_methods)]
        return list(dict.fromkeys([*values.unscored, *ranked, *self.cases]))

    def open_pair(self, case: str, *methods: str) -> Registration:
        """Read again, with these of its methods or all."""
        if case not in self.cases or self.study.task is not REGISTRATION:
            raise InputError(f"There is no pair {case}.")
        if unknown := [method for method in methods if method not in self.methods]:
            raise InputError(f"There is no method {unknown[0]}.", f"Choose from {listed(self.methods)}.")
        if self.run.has_changed(self.cases[case], methods):
            raise InputError(f"The files of {case} have changed or moved since it was scored.", "Score it again.")
        return cast(Registration, load(self.study.task, self.cases[case], self.protocol, methods or None))

    @property
    def shares_fixed_space(self) -> bool:
        """Whether all pairs have one fixed image or label map, such as a template."""
        fixed = {case.shared.get("fixed") or case.shared.get("fixed_labels") for case in self.study.cases}
        return len(fixed) == 1 < len(self.cases) and None not in fixed

    def common_space(self, method: str | None = None, progress: Progress | None = None) -> CommonSpace:
        """For pairs with one fixed image: the ``mean`` warped image and the labels' ``disagreement``. It reads all."""
        if not self.shares_fixed_space:
            raise InputError("The pairs do not share one fixed image.")
        if method not in self.methods and (method or len(self.study.judged_methods) > 1):
            raise InputError(f"Say which method: {listed(self.methods)}.")
        name = method or self.study.judged_methods[0]
        cases = [case for case in self.cases if self.outcomes[case, name].status is Status.OK]

        def pairs() -> Iterator[Registration]:
            for done, case in enumerate(cases):
                if progress:
                    progress(done, len(cases))
                yield self.open_pair(case, name)

        return CommonSpace.of(pairs(), name)
