"""Asking a cohort how far its raters agree, and whether a method agrees with them as well."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas

from ..case import agreement
from ..case.agreement import OTHERS, Agreed
from ..case.panel import FIRST
from ..case.result import Result
from ..case.scoring import chosen_metrics
from ..cohort.misses import REFERENCE, Misses
from ..cohort.raters.inter_rater import Yardstick, drawn_rows, tolerances
from ..cohort.values import ALL
from ..errors import InputError, MessageKind, kind_of, listed, prefixed
from ..kernels.lazy import lazy
from ..options import Protocol
from .diagnosing import Diagnosing
from .running.loading import load
from .running.workers import CHANGED, Resources, complete
from .storage.records import Record
from .study import CaseFiles
from .tasks import Task

_HUMANS = "\0"  # In place of a method, for the record of a case's humans among themselves.


def _rows(every: Iterable[Agreed]) -> list[list[Any]]:
    return [
        [
            one.rater,
            one.other,
            one.structure.label,
            one.structure.name,
            one.comparison.status.value,
            *map(float, one.values),
        ]
        for one in every
    ]


def _agreement(task: Task, files: CaseFiles, protocol: Protocol, methods: Sequence[str]) -> dict[str, Record]:
    try:
        loaded = load(task, files, protocol, methods, keep_going=True)
    except InputError as error:
        return dict.fromkeys(methods, Record(error=error.message))
    assert isinstance(loaded, Result)
    case, records = loaded.case, {}
    for method in methods:
        if method != _HUMANS:
            rows = _rows(agreement.with_humans(case, method, case.predictions.get(method)))
            records[method] = Record((), findings={"rows": rows})
            continue
        every, by_label = list(agreement.among_humans(case)), defaultdict(list)
        for one in every:
            if OTHERS != one.rater < one.other:
                by_label[one.structure.label, one.structure.name].append(one.comparison)
        distances = [[*key, agreement.distance_counts(comparisons)] for key, comparisons in by_label.items()]
        records[method] = Record((), findings={"rows": _rows(every), "distances": distances})
    return records


@dataclass(frozen=True, eq=False, repr=False)
class Rating(Diagnosing):
    """The humans are the reference and the raters. Their agreement takes one further pass over the files."""

    def rate(self, resources: Resources | None = None) -> dict[tuple[str, str], Record]:
        """That pass, which is saved with the results."""

        def run() -> dict[tuple[str, str], Record]:
            if self.whole:
                return {key: one for key, one in self.whole.rate(resources).items() if key[0] in self.cases}
            keys = {}
            for case in self.cases:
                own = self.run.keys[case]
                keys[case] = {method: f"{own[method]} agreement" for method in self.study.automatic_methods}
                keys[case][_HUMANS] = f"{next(iter(own.values()))} humans"
            records = complete(_agreement, self.run, keys, self.store, resources or self.resources)
            if changed := [case for case in keys if any(records[key].error == CHANGED for key in keys[case].values())]:
                raise InputError(
                    f"The files of {listed(changed)} have changed since they were scored.", "Score them again."
                )
            return {(case, method): records[key] for case in keys for method, key in keys[case].items()}

        if not self.study.raters:
            raise InputError("This cohort has no raters besides its reference.", "Give theirs.", [{"raters": None}])
        return self._once("rating", run)

    @lazy
    def _titles(self) -> dict[tuple[Any, str], str]:
        rows = self.details.drop_duplicates(["label", "name"])
        return dict(zip(zip(rows["label"], rows["name"], strict=True), rows["structure"], strict=True))

    def _title(self, label: Any, name: str) -> str:
        return self._titles.get((label, name)) or name or f"label {label}"

    @lazy
    def _both_ways(self) -> pandas.DataFrame:
        first, rows = self.study.humans[0], []
        for (case, _), record in self.rate().items():
            scored = self.outcomes[case, self.methods[0]]
            for rater, other, label, name, *rest in (
                record.findings.get("rows", ()) if scored.at_fault != REFERENCE else ()
            ):
                names = (first if who == FIRST else who for who in (rater, other))
                rows.append((case, label, name, self._title(label, name), *names, *rest, scored.diagonal))
        keys = [metric.key for metric in chosen_metrics(self.protocol)]
        columns = ["case", "label", "name", "structure", "rater", "other", "status", *keys, "diagonal"]
        return pandas.DataFrame(rows, columns=columns)

    @lazy
    def _drawn(self) -> tuple[pandas.Series, pandas.Series]:
        return drawn_rows(self._both_ways, self.study.humans)

    @property
    def skipped(self) -> pandas.DataFrame:
        """Each ``case`` and ``structure`` that a ``rater`` did not draw, though another human did."""
        table = self._both_ways[~self._drawn[0]]
        is_skipped = table["rater"].isin(self.study.humans) & table["other"].isin(self.study.humans)
        return table[is_skipped & (table["status"] == "spurious")][["rater", "case", "structure"]].drop_duplicates()

    @lazy
    def unusable_raters(self) -> list[str]:
        """For each rater's file that could not be read, and was done without, why."""
        notes = (
            prefixed(f"{case}: ", note)
            for (case, _), record in (
                self.outcomes.items() if self.study.automatic_methods and self.study.raters else ()
            )
            for note in record.notes
            if kind_of(note) is MessageKind.UNUSABLE_RATER
        )
        return list(dict.fromkeys(notes))

    def agreement(self) -> pandas.DataFrame:
        """For each case and structure, the scores of ``other`` with ``rater`` as the reference: of each two humans,
        and of each method with each human. With a consensus, also of each human against that of the others."""
        table, places = self._both_ways, {name: number for number, name in enumerate(self.study.humans)}
        is_reversed = table["rater"].map(places) > table["other"].map(places)
        return table[~is_reversed].drop(columns="diagonal").reset_index(drop=True)

    def yardstick(self, metric: str | None = None, misses: float | str = "diagonal") -> Yardstick:
        values = self._judged(metric, misses)

        def make() -> Yardstick:
            table = self._both_ways
            numbers, pairs = pandas.MultiIndex.from_frame(table[["rater", "other"]]).factorize()
            structures = list(dict.fromkeys([*self.structures, *table["structure"]]))
            table = table.assign(method=numbers.astype(str), at_fault="")
            names = list(map(str, range(len(pairs))))
            each, complete = (
                replace(values, table=table[rows], methods=names, structures=structures) for rows in self._drawn
            )
            return Yardstick(each, complete, list(pairs), self.study.humans, self.study.automatic_methods)

        if self._both_ways.empty:
            raise InputError("No case has two raters' files that can be read.")
        return self._once(("yardstick", values), make)

    def against_raters(self, metric: str | None = None, *, misses: float | str = "diagonal") -> pandas.DataFrame:
        """For each structure and method: its ``mean`` with the humans, the range of their means with each other, and
        the ``excess`` over the worst pair with its 95% interval. ``is_shown`` if that bears the ``verdict`` out."""
        yardstick = self.yardstick(metric, misses)
        return self._once(("verdicts", yardstick), yardstick.verdicts)

    def humans_range(
        self, metric: str, structure: str = ALL, misses: Misses | None = None
    ) -> tuple[float, float] | None:
        """What humans score where a method is scored as here: against one human, or against the others' consensus."""
        values = self.values(metric, misses or Misses())
        if not (self.study.raters and self.has_budget(values.metric)) or values.is_absolute or self._both_ways.empty:
            return None
        yardstick = self.yardstick(metric, values.misses.rule)
        ends = yardstick.range(yardstick.values.resolve(structure), OTHERS if self.protocol.consensus else "")
        return None if pandas.isna(ends[0]) else ends

    def suggested_tolerances(self) -> dict[str, float]:
        """For each structure, the distance within which 95% of its raters' surfaces lie of each other."""
        counts = defaultdict(list)
        for record in self.rate().values():
            for label, name, counted in record.findings.get("distances", ()):
                counts[self._title(label, name)].append(counted)
        return tolerances(counts)
