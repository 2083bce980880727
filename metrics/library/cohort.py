"""`Cohort`: a scored run, and every question that can be put to it. It computes nothing itself.

Its tables come from `study.tables`. `comparing`, `diagnosing`, `rating` and `registering` hand those to the statistics,
and give the records that reports and pages take. The methods here give the same as tables, with their words.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Literal, Self

import pandas

from ..case.scoring import chosen_metrics
from ..cohort.answers import Answers, answered_once
from ..cohort.diagnosis import recall
from ..cohort.diagnosis.shapes import ErrorMap
from ..cohort.groups import Attributes, Grouping
from ..cohort.misses import Misses
from ..cohort.raters import drawn
from ..cohort.statistics import differences, means, volumes
from ..cohort.statistics.leaderboard import BY_MEANS, RankBy
from ..cohort.statistics.steps import StepEffect
from ..cohort.structures import structure_order, unions_of
from ..cohort.units import Sampling
from ..cohort.values import ALL, Values
from ..copies import kept
from ..errors import InputError, Message, listed
from ..io import files
from ..io.decoding.reading import reading_lines
from ..io.read import Source
from ..kernels.lazy import lazy
from ..options import Key, Protocol, as_text
from ..options.runs import by_method
from ..registration.check import Advice
from ..registration.common_space import CommonSpace
from ..scores.catalog import Better, Metric, find_metric
from ..scores.comparison import Status
from ..study import headline, tables
from ..study.metadata import Metadata, read_metadata
from ..study.outcomes import Units, outcomes_of, usual_units
from ..study.running import analyses
from ..study.running.loading import Loaded, open_case
from ..study.running.passes import Gaps, further_pass
from ..study.running.workers import Progress, Resources
from ..study.sampling import check_unit, sampling_of
from ..study.storage.records import Outcomes, Record
from ..study.storage.runs import Run
from ..study.storage.store import Review, Saved, Store
from ..study.study import CaseFiles, Study
from ..wording import notes
from . import answers, comparing, diagnosing, display, rating, registering
from .answers import Leaderboard, Patterns
from .contest import Contest, Margin
from .reviewing import Reviewing

if TYPE_CHECKING:
    from ..report.notebook import Viewer

_MOST_NOTES = 8
_MOST_ON_RATERS = 20


@dataclass(frozen=True, eq=False, repr=False)
class Cohort:
    """A study's scores. Wherever ``misses`` is asked for, it is what a failure's distance counts as: ``"diagonal"``,
    ``"exclude"`` or a number. ``by`` is an attribute of the cases, for each value of which there are rows.

    Every table that it returns is yours to change. Where no ``metric`` is given, it is HD95, or else Dice, or else
    the first that was scored.
    """

    run: Run
    records: Mapping[str, Record]
    store: Store
    """It holds the records, and the marks too unless ``marks`` is another."""
    marks: Store | None = None
    whole: Self | None = None
    """The cohort that this one was cut from, whose rows and further passes it takes."""
    unit_attribute: str = ""
    """The attribute that says which cases are one patient. Without it, their names and files say."""
    contest: Contest = field(default_factory=Contest)
    pools_runs: bool = True
    rank_by: RankBy = field(default_factory=RankBy)
    resources: Resources = field(default_factory=Resources)
    """For a further pass, unless that is given others."""

    @classmethod
    def open(cls, path: Source) -> Self:
        """Saved results, without scoring again."""
        path = files.as_path(path)
        files.check_readable(path)
        store = Store(path)
        return cls(*store.finished(), store)

    # What was scored

    @lazy
    def answers(self) -> Answers:
        return Answers()

    @lazy
    def study(self) -> Study:
        """Without the methods that have a question."""
        return self.run.study.answered()

    @lazy
    def answered_run(self) -> Run:
        return replace(self.run, study=self.study)

    @lazy
    def cases(self) -> Mapping[str, CaseFiles]:
        return MappingProxyType({case.name: case for case in self.study.cases})

    @property
    def methods(self) -> list[str]:
        """One that has several `runs` comes once."""
        return self.methods_of(self.study.methods)

    @kept
    def runs(self) -> dict[str, tuple[str, ...]]:
        """For each method that has runs, their names in the tables of cases, the diagnosis and the marks."""
        every = by_method(self.study.methods) if self.pools_runs else {}
        return {method: runs for method, runs in every.items() if runs != (method,)}

    def methods_of(self, runs: Sequence[str]) -> list[str]:
        return list(by_method(runs)) if self.pools_runs else list(runs)

    def runs_of(self, methods: Collection[str]) -> list[str]:
        """A run's own name stands for itself."""
        runs = by_method(self.study.methods)
        return [run for method in methods for run in runs.get(method, (method,))]

    @lazy
    def by_run(self) -> Self:
        """With each run as a method of its own."""
        if not self.runs:
            return self
        return replace(self.cut_to(self.study), pools_runs=False, contest=replace(self.contest, baseline=""))

    @property
    def protocol(self) -> Protocol:
        return self.study.protocol

    @kept
    def structures(self) -> list[str]:
        return structure_order(self.details)

    @kept
    def metrics(self) -> list[Metric]:
        return headline.shown_metrics(self.outcomes, self.protocol, has_structures=bool(self.structures))

    @property
    def headline_metrics(self) -> list[str]:
        return headline.headline_keys(self.metrics)

    @property
    def ranked_metrics(self) -> list[str]:
        """Those of the headline by which one method can be better than another."""
        return [key for key in self.headline_metrics if find_metric(key).better is not Better.NEITHER]

    @property
    def diagnosed_metric(self) -> str | None:
        """The one by which failures are weighed, unless another is asked for."""
        return headline.diagnosed_key(self.metrics, self.protocol) if self.has_scores else None

    @lazy
    def _units(self) -> Units:
        return self.whole._units if self.whole else usual_units(self.answered_run, self.records)

    @property
    def unit(self) -> str:
        return self._units.length

    @property
    def measure_unit(self) -> str:
        return self._units.measure

    def heading(self, metric: Metric) -> str:
        return metric.heading(self.unit, self.measure_unit, self.protocol.common_tolerance)

    @property
    def has_scores(self) -> bool:
        return any(record.status is Status.OK for record in self.outcomes.values())

    @property
    def questions(self) -> dict[str, str]:
        """By method, what must be answered before it can be scored. Such a method is in no table."""
        return dict(self.study.questions)

    @property
    def readings(self) -> list[str]:
        """How the references and each method's files were read, in a line for each."""
        return reading_lines(self.study.readings)

    @property
    def notes(self) -> tuple[str, ...]:
        """On the run as a whole. Each case's are in `case_notes`."""
        advice = [one.text for one in self.advice.values()]
        return *self.study.notes, *self.unit_notes, *rating.unusable_raters(self)[:_MOST_ON_RATERS], *advice

    @kept
    def unit_notes(self) -> list[Message]:
        """Which cases were taken for one patient's, or could be."""
        note = notes.on_units(self.sampling, list(self.cases))
        return [note.message] if note else []

    def case_notes(self, case: str, method: str) -> tuple[str, ...]:
        record = self.outcomes[case, method]
        if record.error:
            return (record.error,)
        return *self._reading_notes[method], *record.notes

    @lazy
    def _reading_notes(self) -> dict[str, list[str]]:
        return {run: notes.on_readings(self.study, run) for run in self.study.methods}

    def gathered_notes(self, most: int) -> list[str]:
        return notes.gathered(self.study, self.outcomes, most)

    # Its tables

    @lazy
    def outcomes(self) -> Outcomes:
        """The record of each case and method."""
        if not self.whole:
            return MappingProxyType(outcomes_of(self.answered_run, self.records, self.unit))
        return MappingProxyType({key: one for key, one in self.whole.outcomes.items() if key[0] in self.cases})

    @kept
    def table(self) -> pandas.DataFrame:
        """One row for each case, method and structure. Where the reference is at fault, one with no label."""
        if self.whole:
            return self._own_rows(self.whole.table).reset_index(drop=True)
        return tables.scores(self.outcomes, self.protocol, self.unit)

    @kept
    def details(self) -> pandas.DataFrame:
        """The table with each row's ``structure``, by which cases are pooled, side ``at_fault`` and ``diagonal``."""
        return self._own_rows(self.whole.details) if self.whole else tables.details(self.table, self.outcomes)

    @kept
    def problems(self) -> pandas.DataFrame:
        """Each prediction that is missing or could not be scored, and each case whose reference is at fault."""
        return tables.problems(self.outcomes, self.protocol)

    @kept
    def volumes(self) -> pandas.DataFrame:
        """The ``reference`` and ``prediction`` of each row that has a prediction file, and either mask."""
        return tables.comparable_volumes(self._all_volumes)

    @lazy
    def _all_volumes(self) -> pandas.DataFrame:
        return self._own_rows(self.whole._all_volumes) if self.whole else tables.volumes(self.details, self.outcomes)

    @kept
    def attributes(self) -> pandas.DataFrame:
        """A row for each case, with what its pattern, its folders, its manifest, its frame or a table say of it."""
        return tables.attributes(self.study)

    @answered_once
    def values(self, key: str, misses: Misses) -> Values:
        """One metric's values, from the `details` or, for a score of whole registrations, from the `pairs`."""
        metric = find_metric(key)
        if metric.is_of_pair and headline.has_pair_values(self.outcomes, key):
            table = tables.pairs_scored_by(self.pairs, key)
            structures = [tables.WHOLE_PAIR]
        elif metric in chosen_metrics(self.protocol):
            table = self._shared_details
            structures = self.structures
        else:
            raise InputError(f"{key} was not scored for this cohort.", "Score again with it.", [{"metrics": None}])
        return Values(
            table,
            metric,
            self.methods,
            structures,
            self.unit,
            misses,
            sampling=self.sampling,
            runs=self.runs,
            unions=self.unions,
            baseline=self.contest.baseline,
            margin=self.contest.margin_for(metric.key),
        )

    @kept
    def unions(self) -> list[str]:
        """The regions that are scored beside a part of their own, and so are not in the mean over all structures."""
        return unions_of(self.details)

    @lazy
    def _shared_details(self) -> pandas.DataFrame:
        """One copy for the values of all metrics."""
        return self.details

    # Some of its cases, and their groups

    def where(self, wanted: Mapping[str, Any] | None = None, /, *, structure: str = ALL, **more: Any) -> Self:
        """Only the cases that have these values of their attributes, as in ``where(site=["A", "B"], sex="F")``.

        A group such as ``volume="smallest third"`` serves too, by the volume of one ``structure`` or of all.
        """
        given = {**(wanted or {}), **more}
        if not given:
            return self
        lists = {name: one if isinstance(one, list | tuple | set) else [one] for name, one in given.items()}
        told = " and ".join(f"{name} {' or '.join(map(as_text, values))}" for name, values in lists.items())
        names = set(self.known.matching(lists, structure))
        if not names:
            raise InputError(f"No case has {told}.")
        return self.cut_to(self.study.only(names, told))

    def per(self, attribute: str) -> Self:
        """With all the cases that share a value of this attribute, such as a patient, as one unit of the statistics.

        It may be a word in their names, for the number after it. With ``"prefix"`` it is the start of their names,
        and with ``"case"`` each counts by itself.
        """
        check_unit(self.study, attribute)
        return replace(self.cut_to(self.study), unit_attribute=attribute)

    def compared(self, baseline: str | None = None, *, margin: Margin = None) -> Self:
        """With each method set against the ``baseline`` alone, and equivalent within a ``margin`` for each metric."""
        contest = self.contest.changed(self.study, baseline, margin)
        if contest == self.contest:
            return self
        return self.answers.get(contest, lambda: replace(self.cut_to(self.study), contest=contest))

    def with_metadata(self, table: Source) -> Self:
        """With the attributes of a CSV or Excel file, or of a DataFrame. Nothing is scored again."""
        return self.described(read_metadata(table, self.study))

    def described(self, metadata: Metadata) -> Self:
        return self.cut_to(metadata.added_to(self.study))

    def ranked(self, rank_by: RankBy) -> Self:
        """With its methods in that order in every table, figure and report."""
        return self if rank_by == self.rank_by else replace(self.cut_to(self.study), rank_by=rank_by)

    @lazy
    def only_predicted(self) -> Self:
        """The same results without the cases that no method has. The saved file keeps them."""
        return self.cut_to(self.study.only_predicted())

    @lazy
    def known(self) -> Attributes:
        """The `attributes`, with those that the files give: the slice thickness and the structures' volumes."""
        return tables.all_attributes(self.study, self.outcomes, self._all_volumes, self.sampling.units)

    def grouping(self, by: str | None) -> Grouping | None:
        return Grouping(self.known, self.known.find(by)) if by else None

    @lazy
    def sampling(self) -> Sampling:
        return sampling_of(self.study, self.unit_attribute)

    @kept
    def units(self) -> pandas.Series | None:
        """Each case's unit, where several are one. A case that does not say is its own."""
        return self.sampling.units

    @property
    def sampling_unit(self) -> str:
        """What an n counts."""
        return self.sampling.name

    def cut_to(self, study: Study) -> Self:
        return replace(self, run=replace(self.run, study=study), whole=self.whole or self)

    def _own_rows(self, table: pandas.DataFrame) -> pandas.DataFrame:
        """Of one of the whole's tables. The rows keep their numbers."""
        return table[table["case"].isin(list(self.cases))]

    # Statistics

    def summary(
        self, metrics: str | list[str] | None = None, *, by: str | None = None, misses: float | str = "diagonal"
    ) -> pandas.DataFrame:
        """For each metric, structure and method: n, failures, errors, mean, SD, median, quartiles and an interval."""
        return means.summarise(self._each(metrics, misses), self.grouping(by))

    def compare(
        self,
        metrics: str | list[str] | None = None,
        *,
        misses: float | str = "diagonal",
        baseline: str | None = None,
        margin: Margin | float = None,
    ) -> pandas.DataFrame:
        """For each two methods: the paired difference, its interval and its ``verdict``, and Wilcoxon's test."""
        return differences.compare(self._within(metrics, baseline, margin)._each(metrics, misses))

    def verdict(
        self,
        metric: str,
        structure: str | None = None,
        *,
        misses: float | str = "diagonal",
        baseline: str | None = None,
        margin: Margin | float = None,
    ) -> str:
        """In words: how far the best two methods differ, or each from the baseline, and what that shows."""
        cohort = self._within(metric, baseline, margin)
        return str(comparing.verdict_words(cohort, cohort.values(metric, Misses.of(misses)), structure))

    def _within(self, metrics: str | list[str] | None, baseline: str | None, margin: Margin | float) -> Self:
        """Where one metric is asked for, its margin can be a bare number."""
        if not isinstance(margin, int | float):
            return self.compared(baseline, margin=margin)
        keys = _as_tuple(metrics) or [metric.key for metric in self.metrics]
        if len(keys) != 1:
            raise InputError("Each metric needs a margin of its own.", "Name it.", [{"margin": {"dice": margin}}])
        return self.compared(baseline, margin={keys[0]: margin})

    def ranking(
        self,
        metric: str | Sequence[str],
        structure: str | Sequence[str] | None = None,
        *,
        scheme: str | None = None,
        misses: float | str = "diagonal",
    ) -> pandas.DataFrame:
        """The methods, best first, with the ranks that cannot be told apart for each, and how often it keeps its own.

        One metric ranks by its mean. A list of them, or a ``scheme``, gives the table of the `leaderboard`.
        """
        if isinstance(metric, str) and isinstance(structure, str | None) and not scheme:
            return means.rank(self.values(metric, Misses.of(misses)), structure)
        return self.leaderboard(metric, structure, scheme=scheme or BY_MEANS, misses=misses).table

    def leaderboard(
        self,
        metrics: str | Sequence[str] | None = None,
        structures: str | Sequence[str] | None = None,
        *,
        scheme: str = BY_MEANS,
        misses: float | str = "diagonal",
    ) -> Leaderboard:
        """Over Dice and HD95 of all structures by default. The other ``scheme`` is ``"rank-then-aggregate"``.

        It has a ``table``, the ``duels`` of who beats whom, and ``words``.
        """
        return comparing.leaderboard(self, RankBy(_as_tuple(metrics), _as_tuple(structures), scheme, Misses.of(misses)))

    @property
    def is_contest(self) -> bool:
        """Whether there are methods to compare. Raters are no contestants, and nor are one method's runs."""
        return len(self.methods) > 1 and not self.study.has_only_raters

    @kept
    def ranked_methods(self) -> list[str]:
        """Best first, as tables and figures show them."""
        return comparing.ranked_methods(self)

    def subgroups(
        self, metric: str | None = None, *, method: str | None = None, misses: float | str = "diagonal"
    ) -> pandas.DataFrame:
        """The groups of cases on which a method does significantly worse, corrected for all that were tried."""
        values = comparing.judged_values(self, metric, misses)
        return answers.subgroups_table(comparing.worse_groups(self, values, method))

    @answered_once
    def volume_agreement(self, *, by: str | None = None) -> pandas.DataFrame:
        """For each method and structure: Bland and Altman's ``bias`` and limits, and ICC(2,1) with its interval."""
        if self.has_scores and self._all_volumes["reference"].isna().all():
            raise InputError("These results were saved without volumes.", "Score them again.")
        return volumes.volume_agreement(self.volumes, self.units, self.grouping(by))

    def step_effects(self, metric: str | None = None, *, misses: float | str = "diagonal") -> pandas.DataFrame:
        """For each step and structure: the mean ``before`` and ``after``, and its ``effect`` in words."""
        values = comparing.judged_values(self, metric, misses)
        return answers.as_table(comparing.step_effects(self, values), StepEffect._fields)

    def _each(self, metrics: str | list[str] | None, misses: float | str) -> list[Values]:
        keys = _as_tuple(metrics) or [metric.key for metric in self.metrics]
        return [self.values(key, Misses.of(misses)) for key in keys]

    # Reading its files again

    def check_methods(self, methods: Collection[str]) -> None:
        for method in methods:
            if not set(self.runs_of([method])) <= set(self.study.methods):
                raise InputError(f"There is no method {method}.", f"The methods are {listed(self.methods)}.")

    def one_method(self, method: str | None, candidates: Sequence[str]) -> str:
        """It need not be named where there is only one candidate."""
        if not method and len(candidates) == 1:
            return candidates[0]
        if method not in self.study.methods:
            raise InputError(f"Say which method: {listed(self.study.methods)}.")
        return method

    def further_pass(self, analysis: analyses.Analysis, resources: Resources | None = None) -> tuple[Outcomes, Gaps]:
        """Like the scores, it is saved with the results, and carries on where it was stopped."""
        return further_pass(analysis, self.answered_run, self.outcomes, self.store, resources or self.resources)

    def open_case(self, case: str, methods: Collection[str] = ()) -> Loaded:
        """With these of its methods, or all. It refuses files that have changed since they were scored.

        A prediction that could not be scored is read as missing, which is how it counted.
        """
        if case not in self.cases:
            raise InputError(f"There is no case {case}.", f"The cases are {listed(self.cases)}.")
        self.check_methods(methods)
        methods = self.runs_of(methods) or self.study.methods
        unusable = [method for method in methods if self.outcomes[case, method].error]
        return open_case(self.run, case, methods, unusable=unusable)

    def lesions(self, resources: Resources | None = None) -> pandas.DataFrame:
        """A row for each lesion or object of each case, method and structure. It reads the files again."""
        found, gaps = self.further_pass(analyses.LESIONS, resources)
        gaps.refuse()
        return tables.lesions(self.details, found)

    def show(
        self,
        case: str | None = None,
        structure: Key | None = None,
        method: str | Sequence[str] | None = None,
        *,
        percentile: float = 95,
        height: int = display.HEIGHT,
    ) -> "Viewer":
        """One case as `Result.show` draws it, by default the worst that has a prediction. It is read again."""
        runs = self.runs_of(_as_tuple(method))
        return display.notebook().cohort_viewer(self.by_run, case, structure, runs, percentile, height)

    # Why it fails. All of this comes from one further pass, which the first such question starts.

    def findings(
        self, metric: str | None = None, *, method: str | None = None, misses: float | str = "diagonal"
    ) -> pandas.DataFrame:
        """What to fix first, the most costly first. Each has a ``text`` and its ``cases``.

        They are on all methods but the post-processed ones, unless such a ``method`` is asked for.
        """
        values = comparing.judged_values(self, metric, misses)
        found = diagnosing.findings(self, values, method)
        if method:
            found = tuple(one for one in found if one.method in self.runs_of([method]))
        return answers.findings_table(found, values)

    def error_budget(
        self, metric: str | None = None, *, by: str | None = None, misses: float | str = "diagonal"
    ) -> pandas.DataFrame:
        """For each method, structure and kind of failure: the ``cases`` that have it, the mean ``score``, that mean
        ``if_corrected``, and the ``cost``. The kinds' costs need not add up."""
        return diagnosing.error_budget(self, comparing.judged_values(self, metric, misses), by)

    def patterns(self, resources: Resources | None = None) -> Patterns:
        """Where errors recur, and of which kinds they are."""
        gaps = diagnosing.diagnose(self, resources)
        recurring = answers.recurring_table(diagnosing.recurring(self), self.sampling_unit)
        return Patterns(diagnosing.diagnosis(self).kinds(self.study.methods), recurring, gaps.cases)

    def failures(self) -> pandas.DataFrame:
        """A row for each failure region, the largest error first. Of one kind in one structure, ten are listed."""
        table = diagnosing.diagnosis(self).failures.reset_index(drop=True)
        return table.assign(voxel=table["voxel"].map(list))

    def confusions(self) -> pandas.DataFrame:
        """What each structure is ``taken_for``: in how many ``cases``, and its ``size`` and ``share``."""
        return diagnosing.confusions(self)

    def lesion_recall(self, *, by: str | None = None) -> pandas.DataFrame:
        """For each method, structure and class of size: the reference's ``lesions``, and how many were ``found``."""
        return recall.lesion_recall(diagnosing.diagnosis(self).lesions, self.grouping(by))

    def error_map(self, structure: str | None = None, method: str | None = None) -> ErrorMap:
        """The errors on a structure's mean shape or, by default, on all of them in their places."""
        return diagnosing.error_map(self, structure, self.one_method(method, self.study.methods))

    # Raters. The humans are the reference and the raters, and their agreement takes one further pass.

    def agreement(self) -> pandas.DataFrame:
        """For each case and structure, the scores of ``other`` with ``rater`` as the reference: of each two humans,
        and of each method with each human. With a consensus, also of both against that without each human."""
        return tables.one_way(rating.agreements(self), self.study.humans)

    @kept
    def skipped(self) -> pandas.DataFrame:
        """Each ``case`` and ``structure`` that a ``rater`` did not draw, though another human did."""
        return drawn.skipped_structures(rating.agreements(self), self.study.humans)

    def against_raters(self, metric: str | None = None, *, misses: float | str = "diagonal") -> pandas.DataFrame:
        """For each structure and method: its ``mean`` with the humans, theirs with each other, and the ``excess`` by
        which it is worse, with an interval and the ``verdict`` from that. Humans who are ``set_aside`` do not count."""
        return answers.against_raters_table(rating.inter_rater(self, metric, misses))

    def suggested_tolerances(self) -> dict[str, float]:
        """For each structure, the distance within which 95% of its raters' surfaces lie of each other."""
        return dict(rating.suggested_tolerances(self))

    # Registrations

    @kept
    def pairs(self) -> pandas.DataFrame:
        """For registrations: each pair's and method's summary, such as its mean TRE and its folding."""
        return tables.pairs(self.outcomes, self.unit)

    @kept
    def landmarks(self) -> pandas.DataFrame:
        """For registrations: each landmark's error."""
        return tables.landmarks(self.outcomes)

    @property
    def volume_changes(self) -> pandas.DataFrame:
        """For registrations: each structure's ``fixed``, ``moving`` and ``warped`` volume, and its ``change``."""
        return tables.volume_changes(self.outcomes, self.study.judged_methods, self.measure_unit)

    @kept
    def advice(self) -> dict[str, Advice]:
        """For registrations: the convention check's findings by method, each from all of its pairs."""
        return self.whole.advice if self.whole else registering.advice(self)

    def worst_pairs(self, metric: str | None = None, structure: str = ALL) -> pandas.DataFrame:
        """The `pairs` of each method, with how far each is ``standing_out`` from that method's others, and ``why``.

        Those without scores come first. The rest go by a ``metric``, whose ``value`` they have, or else by how far they
        stand out.
        """
        return registering.worst_pairs(self, metric, structure)

    def common_space(self, method: str | None = None, progress: Progress | None = None) -> CommonSpace:
        """For pairs with one fixed image: the ``mean`` warped image and the labels' ``disagreement``. It reads all."""
        return registering.common_space(self, method, progress)

    # Marks, and saving

    @property
    def reviewing(self) -> Reviewing:
        return Reviewing(self.run, self.marks or self.store)

    def reviews(self) -> dict[tuple[str, str], Review]:
        """Each mark and note, by case and method."""
        return {key: Review(one.mark, one.note) for key, one in self.reviewing.stored().items() if not one.is_cleared}

    def outdated_reviews(self) -> set[tuple[str, str]]:
        """The cases and methods of those `reviews` that are older than their prediction's or reference's file."""
        return self.reviewing.outdated(self.cases)

    def review(self, case: str, method: str, part: Literal["mark", "note"], text: str) -> None:
        """Set the mark or the note of one method's result on one case."""
        if (case, method) not in self.outcomes:
            raise InputError(f"There is no case {case} under a method {method}.")
        self.reviewing.write(case, method, part, text)

    def to_bytes(self) -> bytes:
        """A results file with these scores, further passes and marks, which finds its inputs from any folder."""
        store = Store()
        saved = Saved(self.run, self.reviewing.stored())
        store.finish({key: self.records[key] for key in self.run.all_keys}, lambda _: saved)
        self.store.copy_analyses(self.run, store)
        return store.to_bytes()

    def __reduce__(self) -> tuple[Callable[..., "Cohort"], tuple[object, ...]]:
        return _from_bytes, (type(self), self.to_bytes(), self.unit_attribute, self.contest)

    def __repr__(self) -> str:
        return "\n".join([repr(self.table), *self.notes, *self.gathered_notes(_MOST_NOTES)])

    def _repr_html_(self) -> str:
        return display.notebook().cohort_html(self)


def _as_tuple(given: str | Sequence[str] | None) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(given or ())


def _from_bytes(kind: type[Cohort], content: bytes, unit_attribute: str, contest: Contest) -> Cohort:
    store = Store.from_bytes(content)
    return kind(*store.finished(), store, unit_attribute=unit_attribute, contest=contest)
