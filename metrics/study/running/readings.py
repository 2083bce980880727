"""A cohort's readings: decided from a sample of its cases, and checked against the evidence of them all."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from immutabledict import immutabledict

from ...case.load import AS_RATER, openers
from ...errors import InputError, Question
from ...io.decoding.deciding.asking import ask, grouped
from ...io.decoding.deciding.sources import Seen, decide
from ...io.decoding.evidence import Evidence
from ...io.decoding.reading import Reading
from ...kernels.pool import parallel_map
from ...options import Protocol
from ..roles import raters_in
from ..storage.records import Record
from ..storage.runs import Run
from ..study import CaseFiles, Study, hashed
from .workers import unpacked_size

_SAMPLE_CASES = 8
_SAMPLE_BYTES = 400 << 20  # Of voxels. A sample ends with the case that passes this.


def sample_of(cases: Sequence[CaseFiles]) -> list[CaseFiles]:
    """Those with the largest files, since empty masks and faint scores compress well and tell little."""

    def stored_size(case: CaseFiles) -> int:
        return sum(_size(path) for path in case.label_paths)

    sample = []
    total = 0
    for case in sorted(cases, key=stored_size, reverse=True)[:_SAMPLE_CASES]:
        sample.append(case)
        total += sum(map(unpacked_size, case.label_paths))
        if total > _SAMPLE_BYTES:
            break
    return sample


def _size(path: Path) -> int:
    with suppress(OSError):
        return path.stat().st_size
    return 0


def evidence_of(run: Run, records: Mapping[str, Record]) -> dict[str, Seen]:
    """By case, of those that have records."""
    seen: dict[str, Seen] = {}
    for case, keys in run.keys.items():
        found = [records[key].evidence for key in keys.values() if key in records]
        if merged := {source: files for evidence in found for source, files in evidence.items()}:
            seen[case] = merged
    return seen


def sample_first(run: Run, waiting: list[CaseFiles], records: Mapping[str, Record]) -> Iterator[list[CaseFiles]]:
    """The rounds of scoring. Each case of the sample is read by its own evidence, and the rest by the sample's.

    The caller adds each round's results to ``records`` before it asks for the next.
    """
    if len(evidence_of(run, records)) < _SAMPLE_CASES:
        sample = {case.name for case in sample_of(waiting)}
        yield [case for case in waiting if case.name in sample]
        waiting = [case for case in waiting if case.name not in sample]
    if waiting:
        readings = immutabledict(decide(list(evidence_of(run, records).values()), run.study.protocol).readings)
        yield [replace(case, readings=readings) for case in waiting]


def keys_to_score_again(run: Run, records: Mapping[str, Record]) -> dict[str, dict[str, str]]:
    """By case and method, a key for each record that the study's readings would change. An error keeps its own."""
    study = run.study
    methods = study.answered().methods
    readings = study.readings
    again: dict[str, dict[str, str]] = {case.name: {} for case in study.cases}
    for case in again:
        for method in methods:
            key = run.keys[case][method]
            if not _is_current(records[key], readings, study.protocol):
                used = {source: readings[source].to_json() for source in records[key].evidence}
                again[case][method] = key if records[key].error else hashed([key, used])
    return again


def _is_current(record: Record, readings: Mapping[str, Reading], protocol: Protocol) -> bool:
    for source, files in record.evidence.items():
        used = record.readings.get(source)
        final = readings[source]
        if used is None:
            return False
        if used != final and not all(_is_read_alike(file, used, final) for file in files):
            return False
        if used.label != final.label and (protocol.labels or protocol.regions):  # 1 and 255 may name an only label.
            return False
    return True


def _is_read_alike(file: Evidence, first: Reading, second: Reading) -> bool:
    return first.fits(file) and second.fits(file) and first.effect_on(file) == second.effect_on(file)


def under_the_same_evidence(study: Study, run: Run, records: Mapping[str, Record]) -> Study:
    """A scored study whose options for reading were changed, with the readings that its files would now get."""
    return study.with_readings(decide(list(evidence_of(run, records).values()), study.protocol).readings)


class Preview(NamedTuple):
    """What a sample of so many ``cases`` says."""

    readings: dict[str, Reading]
    questions: list[Question]
    cases: int


def preview(study: Study) -> Preview:
    """Of a study of segmentations, without scoring anything."""
    sample = sample_of([case for case in study.cases if case.is_predicted] or study.cases)
    seen = parallel_map(lambda case: _look_at(case, study.protocol), sample)
    decision = decide(seen, study.protocol)
    noun = "files" if len(sample) == len(study.cases) else "sampled files"
    questions = [ask(sources, seen, study.protocol, noun=noun) for sources in grouped(decision.doubts)]
    return Preview(decision.readings, questions, len(sample))


def _look_at(case: CaseFiles, protocol: Protocol) -> Seen:
    """A file that cannot be read says so when it is scored."""
    predictions = {method: given.get("prediction") for method, given in case.methods.items()}
    raters = {AS_RATER + name: path for name, path in raters_in(case.shared).items()}
    seen: dict[str, tuple[Evidence, ...]] = {}
    at_frame = protocol.under(frame=case.frame)
    for source, open_file in openers(case.shared["reference"], predictions | raters, at_frame).items():
        with suppress(InputError, MemoryError):
            seen[source] = open_file().evidence
    return seen
