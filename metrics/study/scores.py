"""The scores of many cases, as tables."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import pandas

from ..case.result import score_table
from ..case.scoring import chosen_metrics
from ..cohort.groups import THICKNESS, Attributes, Grouping
from ..cohort.misses import PREDICTION, REFERENCE, Misses, lack_prediction
from ..cohort.structures import structure_order, structure_titles
from ..cohort.values import ALL, Values
from ..errors import InputError, Message, listed, prefixed
from ..io.decoding.reading import method_of, reading_lines, reading_notes
from ..io.read import Source
from ..kernels.lazy import lazy
from ..options import Protocol, as_text
from ..scores.catalog import Metric, Unit, find_metric, pair_metrics
from ..scores.comparison import Status
from .metadata import Metadata, read_metadata
from .running.outcomes import with_blame, with_one_diagonal
from .running.workers import Resources
from .storage.records import Record, Row
from .storage.runs import Run
from .storage.store import Store
from .study import CaseFiles, Study

WHOLE = "Whole pair"
_USUAL_PAIR_METRICS = ("tre_mean", "folding", "sdlogj", "ndv", "ice_mean")
_OF_IMAGES_ALONE = ("nmi", "ncc", *_USUAL_PAIR_METRICS)
_HEADLINE_METRICS = ("tre_mean", "dice", "hd95")
_CASES_NAMED = 5  # In one note.
Outcomes = dict[tuple[str, str], Record]


@dataclass(frozen=True, eq=False, repr=False)
class Scores:
    """``store`` holds the records, and the marks too unless ``marks`` is another.

    One that was cut from a ``whole`` takes its rows from there. ``unit_attribute`` is the one that says which cases
    are one patient. A further pass over the files has these ``resources``, unless it is given others.
    """

    run: Run
    records: Mapping[str, Record]
    store: Store
    marks: Store | None = None
    whole: Self | None = None
    unit_attribute: str = ""
    resources: Resources = field(default_factory=Resources)

    @lazy
    def study(self) -> Study:
        return self.run.study.answered()

    @property
    def questions(self) -> dict[str, str]:
        """By method, what must be answered before it can be scored. Such a method is in no table."""
        return dict(self.study.questions)

    @property
    def readings(self) -> list[str]:
        """How the references and each method's files were read, in a line for each."""
        return reading_lines(self.study.readings)

    @property
    def protocol(self) -> Protocol:
        return self.study.protocol

    @property
    def methods(self) -> list[str]:
        return self.study.methods

    @lazy
    def cases(self) -> dict[str, CaseFiles]:
        return {case.name: case for case in self.study.cases}

    @property
    def notes(self) -> tuple[str, ...]:
        """On the run as a whole. Each case's are in `case_notes`."""
        return self.study.notes

    def case_notes(self, case: str, method: str) -> tuple[str, ...]:
        record = self.outcomes[case, method]
        return (record.error,) if record.error else (*self._reading_notes[method], *record.notes)

    @lazy
    def _reading_notes(self) -> dict[str, list[str]]:
        """By method: on its own files, and the humans'."""

        def notes(original: str) -> list[str]:
            readings = self.study.readings.items()
            return reading_notes({source: one for source, one in readings if method_of(source) in (None, original)})

        return {method: notes(self.protocol.origin_of(method)[0]) for method in self.methods}

    def gathered_notes(self, most: int) -> list[str]:
        """Those on the readings, and then each other note once.

        That stands under the cases that have it and, unless all have it or it says which, the methods.
        """
        holders: dict[str, tuple[dict[str, None], dict[str, None]]] = {}
        for (case, method), record in self.outcomes.items():
            for note in record.notes:
                cases, methods = holders.setdefault(note, ({}, {}))
                cases[case] = methods[method] = None
        notes = []
        for note, (cases, methods) in holders.items():
            whose = "Each case" if len(cases) == len(self.cases) > 1 else listed(cases, _CASES_NAMED)
            is_plain = len(methods) == len(self.methods) or all(f" {method} " in note for method in methods)
            notes.append(prefixed(f"{whose}{'' if is_plain else f' ({listed(methods, 3)})'}: ", note))
        if len(notes) > most:
            notes[most:] = [f"{len(notes) - most:,} more notes are in the exported table."]
        return [*self.study.reading_notes, *notes]

    def _cut_to(self, study: Study) -> Self:
        return replace(self, run=replace(self.run, study=study), whole=self.whole or self)

    @lazy
    def only_predicted(self) -> Self:
        """The same results without the cases that no method has. The saved file keeps them."""
        return self._cut_to(self.study.only_predicted())

    def where(self, wanted: Mapping[str, Any] | None = None, /, *, structure: str = ALL, **more: Any) -> Self:
        """Only the cases that have these values of their attributes, as in ``where(site=["A", "B"], sex="F")``.

        A group such as ``volume="smallest third"`` serves too, by the volume of one ``structure`` or of all.
        """
        lists = {
            name: one if isinstance(one, list | tuple | set) else [one]
            for name, one in {**(wanted or {}), **more}.items()
        }
        told = " and ".join(f"{name} {' or '.join(map(as_text, values))}" for name, values in lists.items())
        if not (names := set(self.known.matching(lists, structure))):
            raise InputError(f"No case has {told}.")
        return self._cut_to(self.study.only(names, told)) if lists else self

    def per(self, attribute: str) -> Self:
        """With all the cases that share a value of this attribute, such as a patient, as one unit of the statistics."""
        if (name := self.known.find(attribute)) not in self.known.table:
            raise InputError(f"The {name} does not say which cases are one patient.")
        return replace(self._cut_to(self.study), unit_attribute=name)

    def described(self, metadata: Metadata) -> Self:
        return self._cut_to(metadata.added_to(self.study))

    def with_metadata(self, table: Source) -> Self:
        """With the attributes of a CSV or Excel file, or of a DataFrame. Nothing is scored again."""
        return self.described(read_metadata(table, self.study))

    def _own(self, table: pandas.DataFrame) -> pandas.DataFrame:
        """Of one of the whole's tables. The rows keep their numbers."""
        assert self.whole
        return table if len(self.cases) == len(self.whole.cases) else table[table["case"].isin(list(self.cases))]

    @lazy
    def metrics(self) -> list[Metric]:
        """Those of the table, and those of whole registrations that were asked for or are usual, and have values."""
        asked = [metric.key for metric in pair_metrics() if metric.key in self.protocol.metrics]
        usual = _USUAL_PAIR_METRICS if self.structures or self._has_pair_values("tre_mean") else _OF_IMAGES_ALONE
        of_pairs = [find_metric(key) for key in asked or usual if self._has_pair_values(key)]
        return (chosen_metrics(self.protocol) if self.structures or not of_pairs else []) + of_pairs

    def _has_pair_values(self, key: str) -> bool:
        return any(not math.isnan(record.summary.get(key, math.nan)) for record in self.outcomes.values())

    def _pairs_with(self, key: str) -> pandas.DataFrame:
        """A method that has this score for none of its pairs, as without an inverse, cannot fail at it either."""
        pairs = self.pairs
        scored = pairs[pairs["status"] == Status.OK.value].groupby("method")[key].count()
        return pairs[~(pairs["method"].isin(scored.index[scored == 0]) & lack_prediction(pairs))]

    @property
    def headline_metrics(self) -> list[str]:
        """TRE, Dice and HD95 where they were scored, or else the first metric."""
        scored = [metric.key for metric in self.metrics]
        return [key for key in _HEADLINE_METRICS if key in scored] or scored[:1]

    @lazy
    def _units(self) -> tuple[str, str]:
        """The units of distance and of size that most cases have."""
        if self.whole:
            return self.whole._units
        records = (self.records[self.run.keys[case][method]] for case in self.cases for method in self.methods)
        found = Counter((record.unit, record.measure_unit) for record in records if record.unit)
        return found.most_common(1)[0][0] if found else ("mm", "mL")

    @property
    def unit(self) -> str:
        return self._units[0]

    @property
    def measure_unit(self) -> str:
        return self._units[1]

    def heading(self, metric: Metric) -> str:
        return metric.heading(*self._units, self.protocol.common_tolerance)

    @lazy
    def outcomes(self) -> Outcomes:
        """The record of each case and method."""
        if self.whole:
            return {key: record for key, record in self.whole.outcomes.items() if key[0] in self.cases}
        metrics = chosen_metrics(self.protocol)
        needs_unit = any(metric.unit is not Unit.FRACTION for metric in metrics)

        found: Outcomes = {}
        for case in self.cases:
            records = {method: self.records[self.run.keys[case][method]] for method in self.cases[case].methods}
            # Another unit is no method's failure, so the case is left out for all.
            if needs_unit and (others := {record.unit for record in records.values()} - {"", self.unit}):
                text = f"Its distances are in {others.pop()}, but other scores are in {self.unit}. Give one spacing."
                records = dict.fromkeys(records, Record(error=Message(text, {"spacing": None})))
            if self.study.has_only_raters:  # A case that a rater did not draw is no failure.
                records |= {
                    name: replace(one, rows=(), missing=False, notes=())
                    for name, one in records.items()
                    if one.missing and not one.error
                }
            blamed = with_blame(with_one_diagonal(records), metrics)
            if self.study.has_only_raters:  # Nor is a file that cannot be read.
                blamed |= {name: replace(one, rows=()) for name, one in blamed.items() if one.at_fault == PREDICTION}
            found |= {(case, method): record for method, record in blamed.items()}
        return found

    @lazy
    def table(self) -> pandas.DataFrame:
        """One row for each case, method and structure. Where the reference is at fault, one with no label."""
        if self.whole:
            return self._own(self.whole.table).reset_index(drop=True)
        unscored = [Row(None, "", Status.ERROR.value, (math.nan,) * len(chosen_metrics(self.protocol)))]
        rows = [
            (case, method, row.label, row.name, row.status, *row.values, self.unit, self.protocol.convention)
            for (case, method), record in self.outcomes.items()
            for row in (unscored if record.rows is None else record.rows)
        ]
        return score_table(rows, self.protocol)

    def _with_blame(self, table: pandas.DataFrame) -> pandas.DataFrame:
        records = [self.outcomes[key] for key in zip(table["case"], table["method"], strict=True)]
        return table.assign(at_fault=[one.at_fault for one in records], diagonal=[one.diagonal for one in records])

    @lazy
    def details(self) -> pandas.DataFrame:
        """The table with each row's ``structure``, by which cases are pooled, side ``at_fault`` and ``diagonal``."""
        if self.whole:
            return self._own(self.whole.details)
        return self._with_blame(self.table.assign(structure=structure_titles(self.table)))

    @lazy
    def attributes(self) -> pandas.DataFrame:
        """A row for each case, with what its pattern, its folders, its manifest, its frame or a table say of it."""
        rows = [dict(case.attributes) for case in self.study.cases]
        return pandas.DataFrame(rows, pandas.Index(list(self.cases), name="case")).fillna("")

    @lazy
    def volumes(self) -> pandas.DataFrame:
        """The ``reference`` and ``prediction`` of each row that has a prediction file, and either mask."""
        rows = self._all_volumes
        return rows[~lack_prediction(rows) & (rows["reference"] + rows["prediction"] > 0)].drop(columns="at_fault")

    @lazy
    def _all_volumes(self) -> pandas.DataFrame:
        if self.whole:
            return self._own(self.whole._all_volumes)
        rows = self.details[["case", "method", "structure", "label", "status", "at_fault"]]
        whose = zip(*(rows[column].tolist() for column in ("case", "method", "label")), strict=True)
        sizes = [self.outcomes[case, method].volumes.get(str(label), (math.nan,) * 2) for case, method, label in whose]
        return rows.join(pandas.DataFrame(sizes, rows.index, ["reference", "prediction"], float))

    @lazy
    def known(self) -> Attributes:
        """The `attributes`, with those that the files give: the slice thickness and the structures' volumes."""
        table = self.attributes
        thicknesses = {case: f"{one.thickness:.3g}" for (case, _), one in self.outcomes.items() if one.thickness}
        if thicknesses and THICKNESS not in table:
            table = table.assign(**{THICKNESS: [thicknesses.get(case, "") for case in self.cases]})
        volumes = self._all_volumes.groupby(["case", "structure"])["reference"].max().unstack().reindex(table.index)
        if not self.unit_attribute:
            return Attributes(table, volumes)
        units = table[self.unit_attribute]
        return Attributes(table, volumes, units.mask(units == "", "\0" + table.index))

    @property
    def units(self) -> pandas.Series | None:
        """Each case's unit, where several are one. A case that does not say is its own."""
        return self.known.units if self.unit_attribute else None

    @property
    def noun(self) -> str:
        return self.unit_attribute or "case"

    def grouping(self, by: str | None) -> Grouping | None:
        return Grouping(self.known, self.known.find(by)) if by else None

    @lazy
    def structures(self) -> list[str]:
        return structure_order(self.details)

    @lazy
    def pairs(self) -> pandas.DataFrame:
        """For registrations: each pair's and method's summary, such as its mean TRE and its folding."""
        rows = [
            {"case": case, "method": method, **record.summary, "unit": self.unit, "status": record.status.value}
            for (case, method), record in self.outcomes.items()
        ]
        columns = ["case", "method", *(metric.key for metric in pair_metrics()), "unit", "status"]
        return self._with_blame(pandas.DataFrame(rows, columns=columns))

    @property
    def landmarks(self) -> pandas.DataFrame:
        """For registrations: each landmark's error."""
        return pandas.DataFrame(
            {"case": case, "method": method, **row}
            for (case, method), record in self.outcomes.items()
            for row in record.landmarks
        )

    @lazy
    def problems(self) -> pandas.DataFrame:
        """Each prediction that is missing or could not be scored, and each case whose reference is at fault."""
        rows = {}
        for (case, method), record in self.outcomes.items():
            original = self.protocol.origin_of(method)[0]
            if record.status is not Status.OK and (
                original == method or self.outcomes[case, original].status is Status.OK
            ):
                whose = "" if record.at_fault == REFERENCE else method
                reason = record.error or "There is no file."
                rows[case, whose] = case, whose, record.status.value, record.at_fault or PREDICTION, reason
        columns = ["case", "method", "status", "at_fault", "reason"]
        return pandas.DataFrame(list(rows.values()), columns=columns, dtype=object)

    @property
    def has_scores(self) -> bool:
        return any(record.status is Status.OK for record in self.outcomes.values())

    @lazy
    def _values(self) -> dict[tuple[str, Misses], Values]:
        return {}

    def values(self, key: str, misses: Misses) -> Values:
        """One metric's values, from the `details` or, for a score of whole registrations, from the `pairs`."""
        if (key, misses) not in self._values:
            metric = find_metric(key)
            if metric.is_of_pair and self._has_pair_values(key):
                table, structures = self._pairs_with(key).assign(structure=WHOLE, label=""), [WHOLE]
            elif key in self.table:
                table, structures = self.details, self.structures
            else:
                raise InputError(f"{key} was not scored for this cohort.", "Score again with it.", [{"metrics": None}])
            self._values[key, misses] = Values(
                table, metric, self.methods, structures, self.unit, misses, self.units, self.noun
            )
        return self._values[key, misses]
