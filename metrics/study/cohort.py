"""A scored cohort: its statistics, its marks, and what further passes over its files find."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import pandas

from ..case import conventions
from ..cohort.misses import Misses
from ..cohort.statistics import means, robustness
from ..cohort.statistics.leaderboard import Leaderboard
from ..cohort.statistics.verdict import verdict
from ..cohort.values import ALL, Values
from ..errors import InputError, listed
from ..io import files
from ..io.read import Source
from ..kernels.lazy import lazy
from ..scores.catalog import Better
from ..scores.lesions import lesion_table
from ..surfaces.conventions import CONVENTIONS
from .registering import Registering
from .running import analyses
from .running.workers import CHANGED, Resources
from .storage import saving
from .storage.records import Record
from .storage.store import Review, Reviews, Saved, Store

_MOST_NOTES = 8


@dataclass(frozen=True, eq=False, repr=False)
class Cohort(Registering):
    """`segsight.Cohort` is this, with what shows it in a notebook."""

    @classmethod
    def open(cls, path: Source) -> Self:
        """Saved results, without scoring again."""
        files.check_readable(path := files.as_path(path))
        store = Store(path)
        return cls(*store.finished(), store)

    def _each(self, metrics: str | list[str] | None, misses: float | str) -> list[Values]:
        keys = [metrics] if isinstance(metrics, str) else metrics or [metric.key for metric in self.metrics]
        return [self.values(key, Misses.of(misses)) for key in keys]

    def summary(
        self, metrics: str | list[str] | None = None, *, by: str | None = None, misses: float | str = "diagonal"
    ) -> pandas.DataFrame:
        """For each metric, structure and method: n, failures, errors, mean, SD, median, quartiles and an interval."""
        return means.summarise(self._each(metrics, misses), self.grouping(by))

    def compare(self, metrics: str | list[str] | None = None, *, misses: float | str = "diagonal") -> pandas.DataFrame:
        """For each two methods: the paired difference, the cases won and lost, and Wilcoxon's test."""
        return means.compare(self._each(metrics, misses))

    def ranking(
        self,
        metric: str | Sequence[str],
        structure: str | Sequence[str] | None = None,
        *,
        scheme: str | None = None,
        misses: float | str = "diagonal",
    ) -> pandas.DataFrame:
        """The methods, best first, with how often each keeps its rank and comes first when cases are resampled.

        One metric ranks by its mean. A list of them, or a ``scheme``, gives the table of the `leaderboard`.
        """
        if isinstance(metric, str) and isinstance(structure, str | None) and not scheme:
            return means.rank(self.values(metric, Misses.of(misses)), structure)
        return self.leaderboard(metric, structure, scheme=scheme or "aggregate-then-rank", misses=misses).table.copy()

    def leaderboard(
        self,
        metrics: str | Sequence[str] | None = None,
        structures: str | Sequence[str] | None = None,
        *,
        scheme: str = "aggregate-then-rank",
        misses: float | str = "diagonal",
    ) -> Leaderboard:
        """Over Dice and HD95 of all structures by default. The other ``scheme`` is ``"rank-then-aggregate"``.

        It has a ``table``, the ``duels`` of who beats whom, and ``words``.
        """
        keys = [metrics] if isinstance(metrics, str) else list(metrics or self.ranked_metrics)
        every = tuple(self._judged(key, misses) for key in dict.fromkeys(keys or self.headline_metrics))
        names = [structures] if isinstance(structures, str) else structures or ()
        chosen = tuple(every[-1].resolve(name) for name in names if name != ALL)
        return self._once(("leaderboard", every, scheme, chosen), lambda: Leaderboard(every, scheme, chosen))

    @property
    def ranked_metrics(self) -> list[str]:
        return [key for key in self.headline_metrics if self.values(key, Misses()).metric.better is not Better.NEITHER]

    @lazy
    def ranked_methods(self) -> list[str]:
        """In the order of the default `leaderboard`, in which tables and figures show them."""
        is_contest = len(self.methods) > 1 and self.ranked_metrics and not self.study.has_only_raters
        return self.leaderboard().order if is_contest else self.methods

    def verdict(self, metric: str, structure: str | None = None, *, misses: float | str = "diagonal") -> str:
        """In words: who has the best mean, whom the paired test favours, and why the two differ if they do."""
        return "" if self.study.has_only_raters else verdict(self.values(metric, Misses.of(misses)), structure)

    def lesions(self, resources: Resources | None = None) -> pandas.DataFrame:
        """A row for each lesion or object of each case, method and structure. It reads the files again."""
        records = self._analysed(analyses.LESIONS, resources)
        if changed := dict.fromkeys(case for (case, _), record in records.items() if record.error == CHANGED):
            raise InputError(
                f"The files of {listed(changed)} have changed since they were scored.", "Score them again."
            )
        rows = [
            (row.case, row.method, row.structure, *lesion)
            for row in self.details.itertuples()
            for lesion in records[row.case, row.method].findings.get(str(row.label), ())
        ]
        return lesion_table(rows, "case", "method", "structure")

    def under_each_convention(self, resources: Resources | None = None) -> dict[str, "Cohort"]:
        """The surface metrics as each tool would give them. It reads the files again, unless the store has it."""
        found = self._analysed(analyses.CONVENTIONS, resources)

        def under(number: int, record: Record, more: Record) -> Record:
            if more.rows is None or record.rows is None:
                return Record(error=record.error or more.error)
            rows = (row._replace(values=tuple(more.findings[str(row.label)][number])) for row in record.rows)
            return replace(record, rows=tuple(rows))

        keys = {self.run.keys[case][method]: more for (case, method), more in found.items()}
        return {
            name: replace(
                self,
                run=replace(self.run, study=self.study.under(convention=name, metrics=conventions.KEYS)),
                whole=None,
                records={key: under(number, self.records[key], more) for key, more in keys.items()},
            )
            for number, name in enumerate(CONVENTIONS)
        }

    def ranks_by_convention(self, metric: str, misses: Misses, resources: Resources | None = None) -> pandas.DataFrame:
        cohorts = self.under_each_convention(resources)
        return robustness.rankings({name: cohort.values(metric, misses) for name, cohort in cohorts.items()})

    def reviews(self) -> Reviews:
        """Each mark and note, by case and method."""
        return saving.reviews_for(self.run, (self.marks or self.store).saved())

    def review(self, case: str, method: str, part: Literal["mark", "note"], text: str) -> None:
        """Set the mark or the note of one method's result on one case."""
        if (case, method) not in self.outcomes:
            raise InputError(f"There is no case {case} under a method {method}.")
        store = self.marks or self.store
        if not saving.reviews_for(self.run, Saved(store.saved().run, {(case, method): Review()})):
            raise InputError(f"{store.name} now holds other results, so this was not saved.", "Open it again.")
        store.review(case, method, part, text)

    def to_bytes(self) -> bytes:
        """A results file with these scores and marks, which finds its inputs from any folder."""
        store = Store()
        store.finish({key: self.records[key] for key in self.run.all_keys}, lambda _: Saved(self.run, self.reviews()))
        return store.to_bytes()

    def __reduce__(self) -> tuple[Any, ...]:
        return _from_bytes, (type(self), self.to_bytes(), self.unit_attribute)

    def __repr__(self) -> str:
        return "\n".join([repr(self.table), *self.notes, *self.gathered_notes(_MOST_NOTES)])


def _from_bytes(kind: type[Cohort], content: bytes, unit_attribute: str) -> Cohort:
    store = Store.from_bytes(content)
    return kind(*store.finished(), store, unit_attribute=unit_attribute)
