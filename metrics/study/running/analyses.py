"""What is found out about each case: its scores, and each further analysis. An error goes into its record."""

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
from ...scores.comparison import Status
from ..storage.records import Record, Row, further_key
from ..storage.runs import Run
from ..study import CaseFiles
from ..tasks import Task
from .loading import Loaded, labels_of, load


@dataclass(frozen=True)
class Analysis:
    """``describe`` makes one method's record of one case, which is stored under the analysis's ``name``.

    Raise the ``revision`` whenever that would give something else. Stored records of another one are then made again.
    Where their files are gone, those from the ``oldest_usable`` revision on still serve.
    ``python_time`` is about how many seconds it spends in Python on each structure.
    """

    name: str
    revision: int
    describe: Callable[[Loaded, str], Record]
    python_time: float = 0
    oldest_usable: int | None = None

    def can_use(self, record: Record | None) -> bool:
        return bool(record and not record.error and self.oldest_usable and record.revision >= self.oldest_usable)

    def keys(self, run: Run, case: str) -> dict[str, str]:
        """By method, where its records of one case are stored."""
        return {method: further_key(run.keys[case][method], self.name) for method in run.cases[case].methods}

    def __call__(self, task: Task, case: CaseFiles, protocol: Protocol, methods: Sequence[str]) -> dict[str, Record]:
        records = self.analyse(task, case, protocol, methods)
        return {method: replace(record, revision=self.revision) for method, record in records.items()}

    def analyse(self, task: Task, case: CaseFiles, protocol: Protocol, methods: Sequence[str]) -> dict[str, Record]:
        """All methods together, so that what they share is read once. If that fails, each is tried alone."""
        records = self._attempt(task, case, protocol, methods)
        for method in methods:
            if records[method].error and len(methods) > 1:
                records |= self._attempt(task, case, protocol, [method])
            if records[method].error and case.methods[method]:
                records[method] = self._as_if_missing(task, case, protocol, method, records[method])
        return records

    def _as_if_missing(self, task: Task, case: CaseFiles, protocol: Protocol, method: str, failed: Record) -> Record:
        """An unusable prediction costs what a missing one does. It keeps its own error and its evidence."""
        readings = immutabledict({**case.readings, **failed.readings})
        without_files = replace(case.without([method]), readings=readings)
        return replace(
            self._attempt(task, without_files, protocol, [method])[method],
            error=failed.error,
            cause=failed.cause,
            evidence=failed.evidence,
            readings=failed.readings,
            notes=(),
            further={},
        )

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
        record = self.describe(loaded, method)
        if case.methods[method] or method == task.baseline:
            return record
        return _as_missing(record)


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
    aligned = result.case.predictions[method]
    grid = aligned.grid
    alone = result.of_method(method)
    rows = []
    volumes = {}
    for scored, values in zip(alone.scored, alone.values, strict=True):
        structure = scored.structure
        rows.append(Row(structure.label, structure.name, scored.comparison.status.value, tuple(map(float, values))))
        volumes[str(structure.label)] = [size * grid.voxel_measure for size in scored.comparison.counts.sizes]
    return Record(
        rows=tuple(rows),
        unit=grid.unit,
        measure_unit=grid.measure_unit,
        diagonal=_diagonal(aligned),
        grid=str(grid),
        notes=alone.case_notes,
        volumes=volumes,
        thickness=float(grid.spacing.max()) if grid.measure_unit == "mL" else 0,
    )


def _diagonal(aligned: AlignedPrediction) -> float:
    """The reference's, however a prediction was padded; unless it stores only a box around its structures."""
    reference, _ = aligned.stored
    grid = aligned.grid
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
    own = (scored for scored in labels_of(loaded).scored if scored.method == method)
    return Record((), findings={str(scored.structure.label): find(scored) for scored in own})


def _diagnosis(loaded: Loaded, method: str) -> Record:
    metrics = chosen_metrics(loaded.protocol)
    return _by_label(loaded, method, lambda scored: examine(scored, metrics))


def _scores_and_diagnosis(loaded: Loaded, method: str) -> Record:
    """A diagnosis that fails costs no score. It is tried again when it is asked for."""
    scores = _scores(loaded, method)
    try:
        diagnosis = replace(_diagnosis(loaded, method), revision=DIAGNOSIS.revision)
    except (InputError, MemoryError):
        return scores
    return replace(scores, further={DIAGNOSIS.name: diagnosis})


def _conventions(loaded: Loaded, method: str) -> Record:
    return _by_label(loaded, method, lambda scored: ConventionScores.of(scored).table().to_numpy().tolist())


def _lesions(loaded: Loaded, method: str) -> Record:
    def rows(scored: StructureScores) -> list[list[object]]:
        table = scored.comparison.lesions.table.astype(object)
        return table.where(table.notna(), None).to_numpy().tolist()

    return _by_label(loaded, method, rows)


SCORES = Analysis("scores", revision=1, describe=_scores)
DIAGNOSIS = Analysis("diagnosis", revision=1, describe=_diagnosis, python_time=0.002)
SCORES_AND_DIAGNOSIS = replace(SCORES, describe=_scores_and_diagnosis, python_time=DIAGNOSIS.python_time)
LESIONS = Analysis("lesions", revision=1, describe=_lesions)
CONVENTIONS = Analysis("conventions", revision=1, describe=_conventions)
