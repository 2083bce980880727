"""The scores of many cases."""

import math
from collections import Counter
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import pandas

from ..errors import InputError
from ..evaluation import chosen_metrics, score_table
from ..io import files
from ..io.read import Source
from ..lazy import lazy
from ..protocol import Protocol, plain_name
from ..scores.catalog import Metric, Unit, find_metric
from ..scores.comparison import Status
from ..scores.measures import COMPARED
from .misses import Misses
from .pairing import Job, Pairing
from .store import Record, Store
from .workers import Resources, Task

if TYPE_CHECKING:
    from .patterns import Patterns


WHOLE = "Whole pair"


@dataclass(frozen=True, eq=False, repr=False)
class Cohort:
    """A finished run. ``misses`` is what an infinite distance counts as: ``"diagonal"``, ``"exclude"`` or a number."""

    store: Store
    saved: Record
    records: dict[str, Record]

    @classmethod
    def open(cls, path: Source) -> "Cohort":
        """Saved results, without scoring again."""
        files.check_readable(path := files.as_path(path))
        store = Store(path)
        saved = store.run()
        return cls(store, saved, store.records(saved["task"]))

    @lazy
    def protocol(self) -> Protocol:
        return Protocol(**self.saved["protocol"])

    @property
    def metrics(self) -> list[Metric]:
        """Those of the table, and those of whole registrations that have values."""
        whole = [
            find_metric(key)
            for key in COMPARED
            if self.is_registration and key in self.pairs and self.pairs[key].notna().any()
        ]
        return (chosen_metrics(self.protocol) if self.structures or not whole else []) + whole

    def rows_for(self, metric: Metric) -> pandas.DataFrame:
        """The `details`, or for a score of whole registrations the `pairs` in the same form."""
        if metric.key not in [one.key for one in self.metrics]:
            raise InputError(
                f"{metric.key} was not scored for this cohort.", fix="Add it to the metrics, and score again."
            )
        if metric.takes != "pair":
            return self.details
        rows = self.pairs.assign(
            structure=WHOLE, label="", diagonal=[one.get("diagonal", math.nan) for one in self.outcomes.values()]
        )
        return rows.assign(tre_mean=rows["tre_mean"].mask(rows["status"] == Status.NO_PREDICTION.value, math.inf))

    def has_changed(self, case: str) -> bool:
        """Whether its files are no longer the ones that were scored."""
        return self.jobs[case].stamp() != self._stamps[case]

    @lazy
    def _stamps(self) -> dict[str, str]:
        return {case["case"]: case["files"] for case in self.saved["cases"]}

    def gathered_notes(self, most: int) -> list[str]:
        """Each case's own notes, under its name."""
        notes = list(
            dict.fromkeys(
                f"{case}: {note}" for (case, _), record in self.outcomes.items() for note in record.get("notes", ())
            )
        )
        return notes[:most] + [f"{len(notes) - most:,} more notes are in the exported table."] * (len(notes) > most)

    @property
    def methods(self) -> list[str]:
        return list(self.saved["cases"][0]["methods"])

    @lazy
    def jobs(self) -> dict[str, Job]:
        """Each case's files."""

        def real(paths: dict[str, str]) -> dict[str, Any]:
            return {role: self.store.real_path(path) for role, path in paths.items()}

        return {
            case["case"]: Job(case["case"], real(case["shared"]), {m: real(own) for m, own in case["methods"].items()})
            for case in self.saved["cases"]
        }

    @property
    def pairing(self) -> Pairing:
        return Pairing(tuple(self.jobs.values()), self.notes, self.saved["subset"], self.left_out)

    @property
    def left_out(self) -> int:
        """How many cases were dropped because no method has them."""
        return self.saved.get("left_out", 0)

    @lazy
    def only_predicted(self) -> "Cohort":
        """The same results without the cases that no method has. The saved file keeps them."""
        pairing = self.pairing.only_predicted()
        kept = {job.case for job in pairing.jobs}
        cases = [case for case in self.saved["cases"] if case["case"] in kept]
        changes = {"cases": cases, "notes": pairing.notes, "subset": pairing.subset, "left_out": pairing.left_out}
        return replace(self, saved=self.saved | changes)

    @lazy
    def _units(self) -> tuple[str, str]:
        """The units of distance and of size that most cases have."""
        found = Counter(
            (record["unit"], record["measure_unit"])
            for case in self.saved["cases"]
            for key in case["digests"].values()
            if "unit" in (record := self.records[key])
        )
        return found.most_common(1)[0][0] if found else ("mm", "mL")

    @property
    def unit(self) -> str:
        return self._units[0]

    def heading(self, metric: Metric) -> str:
        return metric.heading(*self._units, self.protocol.common_tolerance)

    @lazy
    def outcomes(self) -> dict[tuple[str, str], Record]:
        """The record of each case and method."""
        found = {}
        for case in self.saved["cases"]:
            for method, key in case["digests"].items():
                record = self.records[key]
                if record.get("unit", self.unit) != self.unit and any(
                    m.unit is not Unit.FRACTION for m in chosen_metrics(self.protocol)
                ):
                    record = {"error": f"Its distances are in {record['unit']}, but the other cases' in {self.unit}."}
                found[case["case"], method] = record
        return found

    @lazy
    def table(self) -> pandas.DataFrame:
        """One row for each case, method and structure. A case that could not be scored has one row, with no label."""
        failed = [[None, "", Status.ERROR.value, *[math.nan] * len(chosen_metrics(self.protocol))]]
        rows = [
            (case, method, *row, record.get("unit", self.unit), self.protocol.convention)
            for (case, method), record in self.outcomes.items()
            for row in record.get("rows", failed)
        ]
        table = score_table(rows, self.protocol)
        if table["label"].isna().any():  # Or pandas would turn the labels into floats.
            table["label"] = pandas.Series([row[2] for row in rows], dtype=object)
        return table

    @lazy
    def details(self) -> pandas.DataFrame:
        """The table with each row's ``structure``, by which cases are pooled, and its image's ``diagonal``."""
        table = self.table
        spellings: dict[str, str] = {}
        names = {name: spellings.setdefault(plain_name(name), name) for name in table["name"].unique() if name}
        by_label = dict(zip(table["label"][table["name"] != ""], table["name"][table["name"] != ""], strict=True))
        titles = [
            "" if label is None else names.get(name or by_label.get(label), f"label {label}")
            for label, name in zip(table["label"], table["name"], strict=True)
        ]
        pairs = zip(table["case"], table["method"], strict=True)
        return table.assign(
            structure=titles, diagonal=[self.outcomes[pair].get("diagonal", math.nan) for pair in pairs]
        )

    @lazy
    def structures(self) -> list[str]:
        rows = self.details[self.details["structure"] != ""].drop_duplicates("structure")
        order = [(isinstance(label, str), 0 if isinstance(label, str) else label) for label in rows["label"]]
        return [
            structure for _, structure in sorted(zip(order, rows["structure"], strict=True), key=lambda pair: pair[0])
        ]

    @property
    def is_registration(self) -> bool:
        return self.saved["task"] == "registration"

    @lazy
    def pairs(self) -> pandas.DataFrame:
        """For registrations: each pair's and method's summary, such as its mean TRE and its folding."""
        columns = next((list(record["summary"]) for record in self.outcomes.values() if "summary" in record), [])
        rows = [
            {"case": case, "method": method, **record.get("summary", {}), "unit": self.unit, "status": _status(record)}
            for (case, method), record in self.outcomes.items()
        ]
        return pandas.DataFrame(rows, columns=["case", "method", *columns, "unit", "status"])

    @property
    def landmarks(self) -> pandas.DataFrame:
        """For registrations: each landmark's error."""
        return pandas.DataFrame(
            {"case": case, "method": method, **row}
            for (case, method), record in self.outcomes.items()
            for row in record.get("landmarks", ())
        )

    @lazy
    def worst_first(self) -> list[str]:
        """The cases by their worst method's mean of HD95, or of the first metric. Those with errors are last."""
        from . import statistics

        key = statistics.headline_metrics(self)[-1]
        means = statistics.by_case(self, key, Misses())[statistics.ALL].drop(columns="before", errors="ignore")
        worst = statistics.badness(means, find_metric(key)).max(axis=1).reindex(list(self.jobs))
        return worst.sort_values(ascending=False, kind="stable").index.tolist()

    @lazy
    def problems(self) -> pandas.DataFrame:
        """Each case and method that has no prediction or could not be scored, with the reason."""
        rows = [
            (case, method, _status(record), record.get("error", "There is no file."))
            for (case, method), record in self.outcomes.items()
            if _status(record) != Status.OK
        ]
        return pandas.DataFrame(rows, columns=["case", "method", "status", "reason"])

    @property
    def notes(self) -> tuple[str, ...]:
        """On the run as a whole. Each case's own are in `case_notes`."""
        return tuple(self.saved["notes"])

    def keys_for(self, task: Task) -> list[dict[str, str]]:
        """Where a further task's records are stored. They extend the scores' digests, and last as long as those."""
        return [
            {method: f"{key} {task.__name__}" for method, key in case["digests"].items()}
            for case in self.saved["cases"]
        ]

    def case_notes(self, case: str, method: str) -> list[str]:
        record = self.outcomes[case, method]
        return [record["error"]] if "error" in record else record["notes"]

    def summary(self, metrics: list[str] | None = None, *, misses: float | str = "diagonal") -> pandas.DataFrame:
        """For each metric, structure and method: n, failures, errors, mean, SD, median, quartiles and an interval."""
        from . import statistics

        return statistics.summarise(self, metrics or [metric.key for metric in self.metrics], Misses.of(misses))

    def compare(self, metrics: list[str] | None = None, *, misses: float | str = "diagonal") -> pandas.DataFrame:
        """For each two methods: the mean paired difference, its interval, and Wilcoxon's p with Holm's correction."""
        from . import statistics

        return statistics.compare(self, metrics or [metric.key for metric in self.metrics], Misses.of(misses))

    def ranking(
        self, metric: str, structure: str | None = None, *, misses: float | str = "diagonal"
    ) -> pandas.DataFrame:
        """The methods, best first, with how often each keeps its rank and comes first when cases are resampled."""
        from . import statistics

        return statistics.rank(self, metric, structure, Misses.of(misses))

    def patterns(self, resources: Resources | None = None) -> "Patterns":
        """Where errors recur, and of which kinds they are. It reads the files again, unless the store has it."""
        from .patterns import Patterns

        return Patterns.of(self, resources or Resources())

    def __repr__(self) -> str:
        return "\n".join([repr(self.table), *self.notes])


def _status(record: Record) -> str:
    return (Status.ERROR if "error" in record else Status.NO_PREDICTION if record["missing"] else Status.OK).value
