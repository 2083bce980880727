"""A finished run, and how it is written down. Paths are relative to the results file, so a project can move."""

import os
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from itertools import compress
from pathlib import Path
from typing import Any, NamedTuple

from immutabledict import immutabledict

from ...io import files
from ...io.decoding.reading import Reading
from ...kernels.lazy import lazy
from ...kernels.pool import parallel_map
from ...options import Protocol
from ...version import __version__
from ..study import CaseFiles, Inputs, Sources, Study
from ..tasks import TASKS
from . import format_1
from .records import Record, message_from_json, message_to_json

ByCase = Mapping[str, Mapping[str, str]]


@dataclass(frozen=True)
class Run:
    """By case and method: the ``keys`` of the study's records, and a hash of the ``contents`` that were scored.

    Format 1 has ``stamps`` by case in place of the contents.
    """

    study: Study
    keys: ByCase = field(default_factory=dict)
    contents: ByCase = field(default_factory=dict)
    version: str = __version__
    stamps: Mapping[str, str] = field(default_factory=dict)

    @property
    def all_keys(self) -> list[str]:
        return [key for case in self.study.cases for key in self.keys.get(case.name, {}).values()]

    @lazy
    def cases(self) -> Mapping[str, CaseFiles]:
        return immutabledict({case.name: case for case in self.study.cases})

    def has_changed(self, case: str, methods: Collection[str] = ()) -> bool:
        """Whether a case's files are no longer the ones that were scored: those of these methods, or of any."""
        files = self.cases[case]
        if not files.paths:
            return False
        if case in self.stamps:
            return format_1.stamp(files.paths) != self.stamps[case]
        asked = replace(files, methods={method: files.methods[method] for method in methods or files.methods})
        return not asked.contents().items() <= self.contents[case].items()

    def changed_cases(self) -> list[str]:
        return list(compress(self.cases, parallel_map(self.has_changed, self.cases)))


class Scored(NamedTuple):
    """A run, with the records that its keys name."""

    run: Run
    records: Mapping[str, Record]


def _map_paths(inputs: Inputs, convert: Callable[[Any], Any]) -> dict[str, Any]:
    return {
        "shared": {role: convert(path) for role, path in inputs.shared.items()},
        "methods": {
            method: {role: convert(path) for role, path in given.items()} for method, given in inputs.methods.items()
        },
    }


def run_to_json(run: Run, folder: Path | None) -> dict[str, Any]:
    """Without a folder, the paths are absolute."""

    def stored(path: Path) -> str:
        if folder and folder.drive == path.drive:
            return Path(os.path.relpath(path, folder)).as_posix()
        return str(path)

    def of_case(case: CaseFiles) -> dict[str, Any]:
        document = {"case": case.name, **_map_paths(case, stored)}
        document["digests"] = run.keys.get(case.name, {})
        document["contents"] = run.contents.get(case.name, {})
        if case.attributes:
            document["attributes"] = dict(case.attributes)
            document["frame"] = case.frame
        if case.name in run.stamps:
            document["files"] = run.stamps[case.name]
        return document

    study = run.study
    sources = study.sources
    return {
        "segsight": run.version,
        "task": study.task.name,
        "folder": folder and str(folder),
        "sources": _map_paths(sources, stored) | {"manifest": sources.manifest and stored(sources.manifest)},
        "chosen": sources.chosen,
        "metadata": sources.metadata and stored(sources.metadata),
        "protocol": study.protocol.record(),
        "is_cohort": study.is_cohort,
        "notes": list(map(message_to_json, study.remarks)),
        "available": study.available,
        "left_out": study.left_out,
        "cases": list(map(of_case, study.cases)),
        "readings": {source: reading.to_json() for source, reading in study.readings.items()},
        "questions": {method: message_to_json(question) for method, question in study.questions.items()},
        "unused": {stored(path): reason for path, reason in study.unused.items()},
    }


def run_from_json(document: Mapping[str, Any], folder: Path | None) -> Run:
    """``folder`` is where the results file lies now."""
    root = _root_of_inputs(document, folder)

    def real(stored: str) -> Path:
        return Path(os.path.normpath(root / stored if root else stored))

    def by_case(name: str) -> dict[str, Any]:
        return {case["case"]: case[name] for case in document["cases"] if name in case}

    study = _study_from_json(document, real)
    return Run(study, by_case("digests"), by_case("contents"), document["segsight"], by_case("files"))


def _root_of_inputs(document: Mapping[str, Any], folder: Path | None) -> Path | None:
    """A file that was moved alone finds its inputs from the folder in which it was saved."""
    if not (folder and document.get("folder")):
        return folder
    first_path = next(iter(_inputs(document["cases"][0]).paths), "")
    roots = (root for root in (folder, Path(document["folder"])) if files.place_of(root / first_path).exists())
    return next(roots, folder)


def _inputs(entry: Mapping[str, Any]) -> Inputs:
    return Inputs(entry["shared"], entry["methods"])


def _study_from_json(document: Mapping[str, Any], real: Callable[[str], Path]) -> Study:
    cases = tuple(
        CaseFiles(
            **_map_paths(_inputs(case), real),
            name=case["case"],
            attributes=case.get("attributes", {}),
            frame=case.get("frame"),
        )
        for case in document["cases"]
    )
    remarks = tuple(map(message_from_json, document["notes"]))
    if "sources" in document:
        sources = _sources_from_json(document, real)
    else:
        sources = format_1.sources(document, cases)
        remarks = format_1.remarks(remarks)
    questions = {method: message_from_json(one) for method, one in document.get("questions", {}).items()}
    readings = {source: Reading.from_json(one) for source, one in document.get("readings", {}).items()}
    study = Study(
        sources,
        cases,
        Protocol(**document["protocol"]),
        is_cohort=document.get("is_cohort", True),
        remarks=remarks,
        available=document.get("available", 0),
        left_out=document.get("left_out", 0),
        unused=immutabledict({real(path): reason for path, reason in document.get("unused", {}).items()}),
        questions=immutabledict(questions),
    )
    return study.with_readings(readings)


def _sources_from_json(document: Mapping[str, Any], real: Callable[[str], Path]) -> Sources:
    manifest = document["sources"]["manifest"]
    metadata = document.get("metadata")
    return Sources(
        **_map_paths(_inputs(document["sources"]), real),
        task=TASKS[document["task"]],
        manifest=manifest and real(manifest),
        chosen=tuple(document["chosen"]),
        metadata=metadata and real(metadata),
    )
