"""Scoring a training loop's batches as they come. Only the scores are kept."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, Unpack

from ..case.load import source_for
from ..case.scoring import chosen_metrics
from ..errors import InputError, counted, listed
from ..io.batches import Batch
from ..io.spacings import Rows, Spacings, read_spacings
from ..options import Options
from ..study.build import check_options, make_protocol
from ..study.running.batches import OpenBatch
from ..study.running.stream import Stream
from ..study.storage.records import Record
from ..study.storage.runs import Run
from ..study.storage.store import Store
from ..study.study import CaseFiles, Sources, Study, hashed
from ..study.tasks import SEGMENTATION
from .cohort import Cohort
from .entry_points import with_keywords

_REFERENCE, _PREDICTION = "the reference", "prediction"
_OF_FILES = ("frames", "key", "per_structure", "contour_grid", "consensus")


class _Scored(NamedTuple):
    """One item, with a record for each method. It may have no name."""

    name: str
    records: dict[str, Record]

    @property
    def reference(self) -> tuple[str, dict[str, float]]:
        """Enough of it to tell it from another."""
        record = next(iter(self.records.values()))
        return record.grid, {label: sizes[0] for label, sizes in record.volumes.items() if sizes[0]}


class Evaluator:
    """Scores a training loop's batches, and keeps only the scores."""

    @with_keywords
    def __init__(self, **options: Unpack[Options]) -> None:
        """Scores batches, and gives a `Cohort` of all their items. Evaluators pickle, and add.

        Examples
        --------
        >>> import numpy as np
        >>> squares = np.pad(np.ones((3, 8, 8), int), ((0, 0), (4, 4), (4, 4)))
        >>> evaluator = Evaluator(metrics=["dice", "hd"])
        >>> evaluator.update(squares, np.roll(squares, 2, axis=1), spacing=(0.5, 1.0))
        >>> evaluator.compute().summary()["mean"].tolist()
        [0.75, 1.0]
        """
        self.protocol = make_protocol(Sources(task=SEGMENTATION), dict(options))[0]
        if unfit := [name for name in _OF_FILES if getattr(self.protocol, name)]:
            raise InputError(f"{unfit[0]} is an option for files, and an evaluator takes arrays.")
        chosen_metrics(self.protocol)
        self.reset()

    def reset(self) -> None:
        """Forget all items, as at the start of an epoch."""
        self._scored: list[_Scored] = []
        self._names: set[str] = set()
        self._methods: list[str] = []
        self._stream = Stream()
        self._spacing_rows: Rows | None = None
        self._repeated: list[str] = []

    def __len__(self) -> int:
        return len(self._scored)

    def update(self, references: Any, predictions: Any, *, spacing: Any = None, cases: Any = None) -> None:
        """Score a batch. If that raises an `InputError`, nothing of it is kept.

        Parameters
        ----------
        references
            A tensor or an array whose first axis counts the items, or a list of items of any sizes. They are label
            maps or one-hot, with or without an axis of channels.
        predictions
            The same, or logits or probabilities. Several methods come as a dictionary by name.
        spacing
            The voxel size in mm: one for all items, or a row for each. A MetaTensor has its own.
        cases
            Each item's name. By default they are numbered.
        """
        by_method = predictions if isinstance(predictions, Mapping) else {_PREDICTION: predictions}
        methods = list(map(str, by_method))
        self._check_methods(methods)
        sides = [_batches(references, _REFERENCE)]
        sides += [_batches(one, _role(str(method))) for method, one in by_method.items()]
        counts = [sum(len(part.array) for part in side) for side in sides]
        if len(set(counts)) > 1 or not counts[0]:
            raise InputError(f"The batch has {counted(counts[0], 'reference')}, and {listed(counts[1:])} predictions.")
        names = self._new_names(cases, counts[0])
        spacings = self._spacings(spacing, references, counts[0])
        if any(len(side) > 1 for side in sides):
            sides = [[part[number] for part in side for number in range(len(part.array))] for side in sides]
        all_methods = self._study(methods, ["case"]).methods
        opened, done = [], 0
        for reference, *answers in zip(*sides, strict=True):
            own = spacings.each[done : done + len(reference.array)]
            opened.append(OpenBatch(reference, dict(zip(methods, answers, strict=True)), own, self.protocol))
            done += len(own)
        stream = self._stream.after([batch.seen for batch in opened], self.protocol)
        found = [records for batch in opened for records in batch.score(all_methods, stream.readings)]
        scored = list(map(_Scored, names, found))
        _check_one_unit([*self._scored[:1], *scored])
        self._scored = self._scored_under(stream)
        self._scored += scored
        self._names.update(filter(None, names))
        self._methods = self._methods or methods
        self._stream = stream
        self._spacing_rows = spacings.rows or self._spacing_rows

    def _spacings(self, given: Any, references: Any, count: int) -> Spacings:
        if given is None:
            return Spacings([self.protocol.spacing] * count)
        is_plain_batch = not (isinstance(references, list | tuple) or hasattr(references, "meta"))
        return read_spacings(given, count, self._spacing_rows, is_plain_batch=is_plain_batch)

    def _scored_under(self, stream: Stream) -> list[_Scored]:
        """The items so far, whose one structure has the label that later references may only now have shown."""
        if stream.readings == self._stream.readings:
            return self._scored

        def updated(method: str, record: Record) -> Record:
            return self._stream.brought_up_to(stream, record, source_for(method, self.protocol), self.protocol)

        return [
            _Scored(one.name, {method: updated(method, record) for method, record in one.records.items()})
            for one in self._scored
        ]

    def _check_methods(self, methods: list[str]) -> None:
        if not methods:
            raise InputError("There is no prediction to score.")
        if self._methods and set(methods) != set(self._methods):
            raise InputError(f"The methods were {listed(self._methods)}, and are now {listed(methods)}.")

    def _new_names(self, cases: Any, count: int) -> list[str]:
        if cases is None:
            return [""] * count
        given = [cases] if isinstance(cases, str) else cases.tolist() if hasattr(cases, "tolist") else cases
        if len(names := list(map(str, given))) != count:
            raise InputError(f"The batch has {counted(count, 'item')}, and {counted(len(names), 'name')}.")
        if repeated := [name for number, name in enumerate(names) if name in self._names or name in names[:number]]:
            raise InputError(f"The case {repeated[0]} came twice.", "Name each once, or reset() for a new epoch.")
        return names

    def __add__(self, other: "Evaluator") -> "Evaluator":
        """A named case that both have counts once, since a distributed sampler repeats some to even out its ranks."""
        if not isinstance(other, Evaluator):
            return NotImplemented
        if self.protocol != other.protocol:
            raise InputError(f"These evaluators have other options: {self.protocol} and {other.protocol}.")
        if other._methods:
            self._check_methods(other._methods)
        ours = {one.name: one for one in self._scored if one.name}
        repeated = [one for one in other._scored if one.name in ours]
        if clashing := [one.name for one in repeated if one.reference != ours[one.name].reference]:
            raise InputError(f"Two different cases are called {clashing[0]}.", "Give each its own name, or none.")
        _check_one_unit([*self._scored[:1], *other._scored[:1]])
        total = object.__new__(Evaluator)
        total.protocol, total._methods = self.protocol, self._methods or other._methods
        total._stream = self._stream.after(other._stream.seen, self.protocol)
        other._stream.after(self._stream.seen, self.protocol)  # The other's items must stay as they are too.
        total._spacing_rows = self._spacing_rows or other._spacing_rows
        theirs = [one for one in other._scored_under(total._stream) if one.name not in ours]
        total._scored = self._scored_under(total._stream) + theirs
        total._names = self._names | other._names
        total._repeated = [*self._repeated, *other._repeated, *(one.name for one in repeated)]
        return total

    def __radd__(self, other: object) -> "Evaluator":
        """So that `sum` takes a list of them."""
        return self if other == 0 else NotImplemented

    def _study(self, methods: Sequence[str], names: Sequence[str]) -> Study:
        none: dict[str, dict[str, Any]] = {method: {} for method in methods}
        cases = tuple(CaseFiles({}, none, name=name) for name in names)
        study = Study(Sources({}, none, task=SEGMENTATION), cases, self.protocol, is_cohort=True)
        study = study.with_steps(methods) if self.protocol.postprocess else study
        check_options(study)
        return study

    def compute(self) -> Cohort:
        """All items so far, with every statistic that needs only their scores."""
        if not self._scored:
            raise InputError("The evaluator has seen no batch.", "Call update() first.")
        numbers = (f"item {number:0{len(str(len(self) - 1))}}" for number in range(2 * len(self)))
        free = (name for name in numbers if name not in self._names)
        names = [one.name or next(free) for one in self._scored]
        study = self._study(self._methods, names)
        remarks = []
        if self._repeated:
            remarks.append(f"These cases came more than once, and count once: {listed(dict.fromkeys(self._repeated))}.")
        if self._spacing_rows is Rows.AXES:
            remarks.append("The spacing is read with a row for each axis, as a DataLoader collates it.")
        study = replace(study, remarks=tuple(remarks)).with_readings(self._stream.readings)
        keys = {name: {method: hashed([name, method]) for method in study.methods} for name in names}
        records = {
            keys[name][method]: record
            for name, one in zip(names, self._scored, strict=True)
            for method, record in one.records.items()
        }
        return Cohort(Run(study, keys), records, Store())

    def __repr__(self) -> str:
        return f"<Evaluator of {counted(len(self), 'item')}: {', '.join(self.protocol.metrics)}>"


def _role(method: str) -> str:
    return "the prediction" if method == _PREDICTION else f"the prediction of {method}"


def _batches(source: Any, name: str) -> list[Batch]:
    if isinstance(source, list | tuple):
        return [Batch.of(item, name, is_one_item=True) for item in source]
    return [Batch.of(source, name)]


def _check_one_unit(items: Sequence[_Scored]) -> None:
    if len({record.unit for item in items for record in item.records.values()}) > 1:
        raise InputError(
            "Some items have a voxel size and some have none, so their distances would be in different units.",
            "Give the spacing with every batch.",
            [{"spacing": None}],
        )
