"""Asking a cohort why it fails, and for whom."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import pandas

from ..case.scoring import chosen_metrics
from ..cohort.diagnosis import budget, findings, recall
from ..cohort.diagnosis.patterns import Patterns
from ..cohort.diagnosis.shapes import ErrorMap
from ..cohort.diagnosis.tables import Diagnosis
from ..cohort.misses import Misses
from ..cohort.statistics import steps, subgroups, volumes
from ..cohort.values import ALL, Values
from ..errors import InputError, listed
from ..kernels.lazy import lazy
from ..scores.catalog import Better, Metric, find_metric
from .running import analyses
from .running.workers import CHANGED, Resources, complete
from .scores import Outcomes, Scores
from .storage.records import further_key
from .study import NO_FILES
from .tasks import SEGMENTATION

Value = TypeVar("Value")


@dataclass(frozen=True, eq=False, repr=False)
class Diagnosing(Scores):
    """Where no ``metric`` is given, it is HD95, or else Dice, or else the first that was scored.

    All that speaks of failures comes from one further pass over the files, which the first such question starts.
    """

    @lazy
    def _answers(self) -> dict[object, Any]:
        return {}

    def _once(self, key: object, compute: Callable[[], Value]) -> Value:
        """Two threads that ask the same wait for one answer."""
        with self._answers.setdefault((key, "lock"), threading.Lock()):
            if key not in self._answers:
                self._answers[key] = compute()
        return self._answers[key]

    def _analysed(self, analysis: analyses.Analysis, resources: Resources | None) -> Outcomes:
        if not self.study.has_files:
            raise InputError(NO_FILES, "Save the predictions, and use evaluate_cohort().")
        keys = {
            case: {method: further_key(self.run.keys[case][method], analysis.name) for method in self.methods}
            for case in self.cases
        }
        records = complete(analysis, self.run, keys, self.store, resources or self.resources, analysis.python_time)
        return {(case, method): records[key] for case in keys for method, key in keys[case].items()}

    def diagnose(self, resources: Resources | None = None) -> Diagnosis:
        """The further pass. Like the scores, it is saved with the results, and carries on where it was stopped."""

        def run() -> Diagnosis:
            if self.whole:
                return self.whole.diagnose(resources).only(self.cases)
            records = self._analysed(analyses.DIAGNOSIS, resources)
            changed = dict.fromkeys(
                case
                for (case, method), record in records.items()
                if record.error == CHANGED or (record.error and not self.outcomes[case, method].error)
            )
            keys = [metric.key for metric in chosen_metrics(self.protocol)]
            return Diagnosis.of(self.details, keys, {key: one.findings for key, one in records.items()}, list(changed))

        if self.study.task is not SEGMENTATION:
            raise InputError("Only segmentations are diagnosed.")
        return self._once("diagnosis", run)

    def has_budget(self, metric: Metric) -> bool:
        """Failure regions are corrected in the union of objects, which has no lesion scores of its own."""
        return metric.better is not Better.NEITHER and not (self.protocol.instances and metric.takes == "lesions")

    @property
    def diagnosed_metric(self) -> str | None:
        """The one by which failures are weighed, unless another is asked for."""
        metrics = [*map(find_metric, self.headline_metrics[::-1]), *self.metrics] if self.has_scores else []
        return next((metric.key for metric in metrics if self.has_budget(metric)), None)

    def _judged(self, metric: str | None, misses: float | str) -> Values:
        values = self.values(metric or self.diagnosed_metric or self.headline_metrics[-1], Misses.of(misses))
        if values.metric.better is Better.NEITHER:
            raise InputError(f"{values.metric.name} is neither better nor worse for being higher.", "Choose a score.")
        return values

    def patterns(self, resources: Resources | None = None) -> Patterns:
        """Where errors recur, and of which kinds they are."""
        return self._once(
            "patterns", lambda: Patterns.of(self.diagnose(resources), self.methods, self.units, self.noun)
        )

    def error_budget(
        self, metric: str | None = None, *, by: str | None = None, misses: float | str = "diagonal"
    ) -> pandas.DataFrame:
        """For each method, structure and kind of failure: the ``cases`` that have it, the mean ``score``, that mean
        ``if_corrected``, and the ``cost``. The kinds' costs need not add up."""
        values = self._judged(metric, misses)
        if not self.has_budget(values.metric):
            raise InputError(
                "Failure regions are corrected in the union of the objects.", "Choose a score such as Dice."
            )
        return self._once(
            ("budget", values, by), lambda: budget.error_budget(values, self.diagnose(), self.grouping(by))
        )

    def findings(
        self, metric: str | None = None, *, method: str | None = None, misses: float | str = "diagonal"
    ) -> pandas.DataFrame:
        """What to fix first, the most costly first. Each has a ``text`` and its ``cases``.

        They are on all methods but the post-processed ones, unless such a ``method`` is asked for.
        """
        values, methods = self._judged(metric, misses), self._family(method)

        def find() -> pandas.DataFrame:
            costs, groups = (
                self.error_budget(metric, misses=misses),
                self.subgroups(metric, method=method, misses=misses),
            )
            patterns = self.patterns().findings
            return findings.findings(values, methods, self.diagnose(), costs, patterns, groups)

        found = self._once(("findings", values, methods), find)
        return found[found["method"] == method].reset_index(drop=True) if method else found

    def _family(self, method: str | None) -> tuple[str, ...]:
        """The methods whose claims are corrected together with this one's."""
        if method and method not in self.methods:
            raise InputError(f"There is no method {method}.", f"The methods are {listed(self.methods)}.")
        originals = tuple(one for one in self.study.originals if one in self.study.judged_methods)
        return (method,) if method and method not in originals else originals

    def failures(self) -> pandas.DataFrame:
        """A row for each failure region, the largest error first. Of one kind in one structure, ten are listed."""
        return self.diagnose().failures.reset_index(drop=True)

    def confusions(self) -> pandas.DataFrame:
        """What each structure is ``taken_for``: in how many ``cases``, and its ``size`` and ``share``."""
        table = self.diagnose().confusions
        totals = self.volumes.groupby(["method", "structure"])["reference"].sum().rename("share")
        table = table.join(totals, on=["method", "structure"])
        return table.assign(share=table["size"] / table["share"]).sort_values(
            "size", ascending=False, ignore_index=True
        )

    def error_map(self, structure: str | None = None, method: str | None = None) -> ErrorMap:
        """The errors on a structure's mean shape or, by default, on all of them in their places."""
        if method not in self.methods and (method or len(self.methods) > 1):
            raise InputError(f"Say which method: {listed(self.methods)}.")
        method, outlines = method or self.methods[0], self.diagnose().outlines
        if structure in (None, ALL):
            merged = {name for name, _ in self.protocol.regions}
            wanted = [name for name in self.structures if name not in merged] or self.structures[:1]
        else:
            wanted = [self.values(self.headline_metrics[-1], Misses()).resolve(structure)]
        if not (chosen := {name: outlines[method, name] for name in wanted if (method, name) in outlines}):
            raise InputError(f"In no case do both the reference and {method} have {listed(wanted, 3)}.")
        return ErrorMap.of(chosen)

    def lesion_recall(self, *, by: str | None = None) -> pandas.DataFrame:
        """For each method, structure and class of size: the reference's ``lesions``, and how many were ``found``."""
        return recall.lesion_recall(self.diagnose().lesions, self.grouping(by))

    def subgroups(
        self, metric: str | None = None, *, method: str | None = None, misses: float | str = "diagonal"
    ) -> pandas.DataFrame:
        """The groups of cases on which a method does significantly worse, corrected for all that were tried."""
        values, methods = self._judged(metric, misses), self._family(method)
        return self._once(
            ("subgroups", values, methods), lambda: subgroups.worse_subgroups(values, self.known, methods)
        )

    def volume_agreement(self, *, by: str | None = None) -> pandas.DataFrame:
        """For each method and structure: Bland and Altman's ``bias`` and limits, and ICC(2,1) with its interval."""
        if self.has_scores and self._all_volumes["reference"].isna().all():
            raise InputError("These results were saved without volumes.", "Score them again.")
        return self._once(
            ("volumes", by), lambda: volumes.volume_agreement(self.volumes, self.units, self.grouping(by))
        )

    def step_effects(self, metric: str | None = None, *, misses: float | str = "diagonal") -> pandas.DataFrame:
        """For each step and structure: the mean ``before`` and ``after``, and its ``effect`` in words."""
        origins = {method: self.protocol.origin_of(method) for method in self.methods}
        return steps.step_effects(self._judged(metric, misses), {key: one for key, one in origins.items() if one[1]})
