"""What is found out about each case of a cohort. Bad input never raises here: the error goes into its record."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from immutabledict import immutabledict

from ...case.conventions import ConventionScores
from ...case.load import AlignedPrediction, source_for
from ...case.origin import ReferenceGrid
from ...case.result import Result, StructureScores
from ...case.scoring import chosen_metrics
from ...cohort.diagnosis.examination import examine
from ...errors import InputError
from ...io.decoding.reading import method_of
from ...io.interpreter import Interpreter
from ...options import Protocol
from ...registration.evidence import try_readings
from ...registration.result import Registration
from ...registration.sides import BEFORE
from ...scores.comparison import Status
from ..storage.records import Record, Row
from ..study import CaseFiles
from ..tasks import REGISTRATION, Task
from .loading import Loaded, load


@dataclass(frozen=True)
class Analysis:
    """``name`` is what its records are stored under. ``describe`` makes one method's.

    ``python_time`` is about how many seconds it spends in Python on each structure.
    """

    name: str
    describe: Callable[[Loaded, str], Record]
    python_time: float = 0

    def __call__(self, task: Task, case: CaseFiles, protocol: Protocol, methods: Sequence[str]) -> dict[str, Record]:
        """All methods together, so that what they share is read once. If that fails, each is tried alone."""
        together = self._attempt(task, case, protocol, methods)
        records = {}
        for method, record in together.items():
            if record.error and len(methods) > 1:
                record = self._attempt(task, case, protocol, [method])[method]
            if record.error and case.methods[method]:
                readings = immutabledict({**case.readings, **record.readings})
                without_files = replace(case.without([method]), readings=readings)
                record = replace(
                    self._attempt(task, without_files, protocol, [method])[method],
                    error=record.error,
                    cause=record.cause,
                    evidence=record.evidence,
                    readings=record.readings,
                    notes=(),
                    further={},
                )
            records[method] = record
        return records

    def _attempt(self, task: Task, case: CaseFiles, protocol: Protocol, methods: Sequence[str]) -> dict[str, Record]:
        interpreter = Interpreter(case.readings)
        try:
            loaded = load(task, case, protocol, methods, keep_going=True, interpreter=interpreter)
            records = {method: self._record(loaded, task, case, method) for method in methods}
        except InputError as error:
            records = dict.fromkeys(methods, _failed(error))
        except MemoryError:
            records = dict.fromkeys(methods, Record(error="The case does not fit in this computer's memory."))
        if self.name != SCORES.name:
            return records
        return {
            method: _with_evidence(one, interpreter, source_for(method, protocol)) for method, one in records.items()
        }

    def _record(self, loaded: Loaded, task: Task, case: CaseFiles, method: str) -> Record:
        if method in loaded.errors:
            return _failed(loaded.errors[method])
        if case.methods[method] or (task is REGISTRATION and method == BEFORE):
            return self.describe(loaded, method)
        return _as_missing(self.describe(loaded, method))


def _failed(error: InputError) -> Record:
    return Record(error=error.message, cause=error.cause)


def _with_evidence(record: Record, interpreter: Interpreter, own: str) -> Record:
    """That of its own files and of the humans', and not that of other methods."""
    sources = [source for source in sorted(interpreter.evidence) if source == own or method_of(source) is None]
    evidence = {source: interpreter.evidence[source] for source in sources}
    readings = {source: interpreter.readings[source] for source in sources if source in interpreter.readings}
    return replace(record, evidence=evidence, readings=readings)


def _as_missing(record: Record) -> Record:
    """Without a file, each of the reference's structures fails. If it has none, the case still does."""
    rows = [row for row in record.rows or () if row.status == Status.MISSED] or record.rows or ()
    return replace(record, missing=True, rows=tuple(row._replace(status=Status.NO_PREDICTION.value) for row in rows))


def label_scores(result: Result, method: str) -> Record:
    aligned, alone = result.case.predictions[method], result.of_method(method)
    rows = (
        Row(scored.structure.label, scored.structure.name, scored.comparison.status.value, tuple(map(float, values)))
        for scored, values in zip(alone.scored, alone.values, strict=True)
    )
    grid = aligned.grid
    counts = {str(one.structure.label): one.comparison.counts for one in alone.scored}
    return Record(
        tuple(rows),
        grid.unit,
        grid.measure_unit,
        _diagonal(aligned),
        str(grid),
        alone.case_notes,
        volumes={label: [size * grid.voxel_measure for size in one.sizes] for label, one in counts.items()},
        thickness=float(grid.spacing.max()) if grid.measure_unit == "mL" else 0,
    )


def _diagonal(aligned: AlignedPrediction) -> float:
    """The reference's, however a prediction was padded; unless it stores only a box around its structures."""
    reference, grid = aligned.stored[0], aligned.grid
    if reference.cropped or reference.grid.shape == grid.shape:
        return grid.diagonal
    return replace(grid, shape=ReferenceGrid.of(aligned).grid.shape).diagonal


def _scores(loaded: Loaded, method: str) -> Record:
    if isinstance(loaded, Result):
        return label_scores(loaded, method)
    if method not in loaded.methods:
        raise InputError("There is nothing on the moving side.")
    record = label_scores(loaded.labels, method) if method in loaded.aligned else Record((), loaded.unit)
    points = loaded.landmarks[loaded.landmarks["method"] == method].drop(columns=["case", "method"])
    lone = {structure.label for structure in loaded.one_sided(method)}
    return replace(
        record,
        rows=tuple(row for row in record.rows or () if row.label not in lone),
        moving_volumes={str(label): size for label, size in loaded.moving_volumes.get(method, {}).items()},
        trials=try_readings(loaded, method),
        diagonal=loaded.diagonal,
        notes=(*loaded.pair_notes, *loaded.method_notes(method, with_advice=False)),
        summary=loaded.scores[method],
        landmarks=tuple(points.to_dict("records")),
    )


def _by_label(loaded: Loaded, method: str, find: Callable[[StructureScores], object]) -> Record:
    result = loaded.labels if isinstance(loaded, Registration) else loaded
    return Record((), findings={str(one.structure.label): find(one) for one in result.scored if one.method == method})


def _diagnosis(loaded: Loaded, method: str) -> Record:
    metrics = chosen_metrics(loaded.protocol)
    return _by_label(loaded, method, lambda scored: examine(scored, metrics))


def _scores_and_diagnosis(loaded: Loaded, method: str) -> Record:
    """A diagnosis that fails costs no score. It is tried again when it is asked for."""
    scores = _scores(loaded, method)
    try:
        return replace(scores, further={DIAGNOSIS.name: _diagnosis(loaded, method)})
    except (InputError, MemoryError):
        return scores


def _conventions(loaded: Loaded, method: str) -> Record:
    return _by_label(loaded, method, lambda scored: ConventionScores.of(scored).table().to_numpy().tolist())


def _lesions(loaded: Loaded, method: str) -> Record:
    def rows(scored: StructureScores) -> list[list[object]]:
        table = scored.comparison.lesions.table.astype(object)
        return table.where(table.notna(), None).to_numpy().tolist()

    return _by_label(loaded, method, rows)


SCORES = Analysis("scores", _scores)
DIAGNOSIS = Analysis("diagnosis", _diagnosis, python_time=0.002)
SCORES_AND_DIAGNOSIS = replace(SCORES, describe=_scores_and_diagnosis, python_time=DIAGNOSIS.python_time)
LESIONS = Analysis("lesions", _lesions)
CONVENTIONS = Analysis("conventions", _conventions)
