"""An open study, and its scores under the options that its pages change."""

import threading
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from cachetools import LRUCache

from segsight.errors import FilesChanged, InputError, Question
from segsight.io import files
from segsight.library.cohort import Cohort
from segsight.options import Protocol
from segsight.study.build import check_options, refreshed
from segsight.study.metadata import Metadata
from segsight.study.running.readings import under_the_same_evidence
from segsight.study.running.runner import score, score_and_save
from segsight.study.running.workers import Resources
from segsight.study.storage.recent_studies import Entry, RecentStudies
from segsight.study.storage.runs import Run
from segsight.study.storage.store import Store
from segsight.study.study import PREDICTED, CaseFiles, Study

Changes = Mapping[str, str]
_VARIANTS_KEPT = 4


@dataclass(eq=False)
class OpenStudy:
    """A sample has a ``name`` and says what it is ``about``. One that ``overwrites`` may replace saved marks once."""

    entry: Entry
    recent: RecentStudies
    name: str = ""
    about: str = ""
    overwrites: bool = False
    _cohort: Cohort | None = None
    _is_current: bool = False
    _refreshed: Study | None = None
    _question: Question | None = None
    _variants: LRUCache[Protocol, Cohort] = field(default_factory=lambda: LRUCache(_VARIANTS_KEPT))
    _described: LRUCache[Cohort, Cohort] = field(default_factory=lambda: LRUCache(_VARIANTS_KEPT + 1))
    _marks_taken: tuple[Cohort, int] | None = None
    _reading: threading.Lock = field(default_factory=threading.Lock)
    _lock: threading.RLock = field(default_factory=threading.RLock)

    @property
    def key(self) -> str:
        return self.entry.key

    @property
    def title(self) -> str:
        return self.name or (self.entry.results.stem if self.entry.results else self.study.title)

    @property
    def study(self) -> Study:
        return self._cohort.study if self._cohort else self.entry.study

    @property
    def page(self) -> str:
        """The one that shows a single case."""
        return self.study.task.page

    @property
    def home(self) -> str:
        return "cohort" if self.study.is_cohort else self.page

    def update(self, **fields: Any) -> None:
        self.entry = replace(self.entry, **fields)
        self.recent.put(self.entry)

    def describe(self, metadata: Metadata | None) -> None:
        self.update(metadata=metadata)
        self._described.clear()

    def under(self, changes: Changes) -> Study:
        """Without the methods that have a question, and with the readings that the changes lead to."""
        study = self._whole_under(changes)
        if variant := self._variants.get(study.protocol):
            study = variant.study
        elif self._cohort and not study.readings:
            study = under_the_same_evidence(study, self._cohort.run, self._cohort.records)
        study = study.answered()
        return study.only_predicted() if changes.get("cases") == PREDICTED else study

    @property
    def _whole(self) -> Study:
        """With the methods that have a question."""
        return self._cohort.run.study if self._cohort else self.entry.study

    def _whole_under(self, changes: Changes) -> Study:
        study = self._whole.under(**{name: value for name, value in changes.items() if name != "cases"})
        check_options(study)
        return study

    def restore(self) -> None:
        """Take up saved scores, without reading any case. A results file is followed if another run writes it."""
        if self.entry.is_saved:
            with self._reading:
                if self._cohort is None or self._cohort.store.holds_other_than(self._cohort.run):
                    self._show(Cohort.open(self.entry.results))
        elif self._cohort is None and (keys := self.entry.run.all_keys):
            store = self.recent.store(self.study)
            if len(records := store.records(keys)) == len(keys):
                self._cohort = Cohort(self.entry.run, records, store)
        self._take_marks()

    def scored(self, changes: Changes) -> Cohort | None:
        """Its scores, if they are at hand."""
        protocol = self._whole_under(changes).protocol
        cohort = self._cohort if protocol == self.study.protocol else self._variants.get(protocol)
        if cohort is None:
            return None
        if self.entry.metadata:
            if cohort not in self._described:
                self._described[cohort] = cohort.described(self.entry.metadata)
            cohort = self._described[cohort]
        return cohort.only_predicted if changes.get("cases") == PREDICTED else cohort

    def score(self, changes: Changes, resources: Resources) -> Cohort:
        """The results file keeps the options that the study was opened with. Changed ones are scored beside it."""
        with self._lock:
            if self._refreshed or not self._is_current:
                self._score_answered(changes, resources)
            assert self._cohort
            if self.scored(changes) is None:
                self._check_unchanged(self._cohort)
                study = self._whole_under(changes)
                store = self.recent.store(study)
                self._variants[study.protocol] = Cohort(*score(study, store, resources), store, self._cohort.store)
            cohort = self.scored(changes)
            assert cohort
            return cohort

    def _score_answered(self, changes: Changes, resources: Resources) -> None:
        """A study that a question left without any scores takes its answer for good."""
        if self._refreshed or not self._question:
            self._question = None
            try:
                return self._score_as_opened(resources)
            except Question as question:
                if self._cohort:
                    raise
                self._question = question.with_traceback(None)
        answered = self._whole.under(by_method=changes.get("by_method", self._whole.protocol.by_method))
        if answered.protocol == self._whole.protocol:
            raise self._question
        self._refreshed = answered
        return self._score_as_opened(resources)

    def _check_unchanged(self, cohort: Cohort) -> None:
        """Or a difference that the files make would be put down to the option."""
        if changed := cohort.run.changed_cases():
            raise FilesChanged(changed, "Refresh it, or undo the change of options.")

    def _show(self, cohort: Cohort) -> None:
        self._variants.clear()
        self._described.clear()
        self._cohort = cohort
        self._is_current = True
        self._take_marks()

    def _score_as_opened(self, resources: Resources) -> None:
        study = self._refreshed or self._whole
        results = self.entry.results
        if self._is_out_of_reach():
            self._is_current = True  # Its scores could not be made again.
            return
        try:
            if results:
                score_and_save(study, Store(results), resources, overwrite=self.overwrites)
                cohort = Cohort.open(results)
            else:
                store = self.recent.store(study)
                cohort = Cohort(*score(study, store, resources), store)
        except InputError:
            self._refreshed = None
            raise
        self._show(cohort)
        self._refreshed = None
        self.overwrites = False
        self.update(run=Run(cohort.study) if results else cohort.run, is_saved=bool(results))

    def _is_out_of_reach(self) -> bool:
        """Whether files that were scored have gone. Only a refresh counts them as missing."""
        if self._cohort is None:
            return False
        if self._refreshed:
            return bool(self._refreshed.sources.missing)
        run = self._cohort.run
        if run.study.sources.missing:
            return True
        return any(_lacks_a_file(case) and run.has_changed(case.name) for case in run.study.cases)

    def _take_marks(self) -> None:
        """Those that other studies have on the same files. They are looked for only when any can be new."""
        cohort = self._cohort
        if cohort is None or self._marks_taken == (cohort, cohort.store.reviews_elsewhere):
            return
        self._marks_taken = (cohort, cohort.store.reviews_elsewhere)
        with suppress(InputError):  # A results file that cannot be written is still shown.
            cohort.store.take_later(self.recent.reviews_elsewhere(cohort.run, cohort.store))

    def refresh(self) -> None:
        """The next `score` looks into the folders again."""
        self.restore()
        self._refreshed = refreshed(self.study)


def _lacks_a_file(case: CaseFiles) -> bool:
    return not all(files.place_of(path).exists() for path in case.paths)
