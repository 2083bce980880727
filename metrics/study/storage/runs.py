"""A finished run, and how it is written down. Paths are relative to the results file, so a project can move."""

import hashlib
import os
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from immutabledict import immutabledict

from ...io import files
from ...io.decoding.reading import Reading
from ...options import Protocol
from ...version import __version__
from ..study import CaseFiles, Inputs, Sources, Study
from ..tasks import REGISTRATION, SEGMENTATION, TASKS
from .records import message_from_json, message_to_json

ByCase = Mapping[str, Mapping[str, str]]
_TASKS_OF_FORMAT_1 = {"scores": SEGMENTATION, "registration": REGISTRATION}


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

    def has_changed(self, case: CaseFiles, methods: Collection[str] = ()) -> bool:
        """Whether its files are no longer the ones that were scored: those that these methods depend on, or any."""
        if not case.paths:
            return False
        if case.name in self.stamps:
            return _stamp_of_format_1(case.paths) != self.stamps[case.name]
        asked = replace(case, methods={method: case.methods[method] for method in methods or case.methods})
        return not asked.contents().items() <= self.contents[case.name].items()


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
        return Path(os.path.relpath(path, folder)).as_posix() if folder and folder.drive == path.drive else str(path)

    study, sources = run.study, run.study.sources
    cases = [
        {"case": case.name, **_map_paths(case, stored)}
        | {"digests": run.keys.get(case.name, {}), "contents": run.contents.get(case.name, {})}
        | ({"attributes": dict(case.attributes), "frame": case.frame} if case.attributes else {})
        | ({"files": run.stamps[case.name]} if case.name in run.stamps else {})
        for case in study.cases
    ]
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
        "cases": cases,
        "readings": {source: reading.to_json() for source, reading in study.readings.items()},
        "questions": {method: message_to_json(question) for method, question in study.questions.items()},
        "unused": {stored(path): reason for path, reason in study.unused.items()},
    }


def run_from_json(document: Mapping[str, Any], folder: Path | None) -> Run:
    """A file that was moved alone finds its inputs from the folder in which it was saved."""
    first = next(iter(Inputs(document["cases"][0]["shared"], document["cases"][0]["methods"]).paths), "")
    if (
        folder
        and document.get("folder")
        and not _is_there(folder / first)
        and _is_there(Path(document["folder"], first))
    ):
        folder = Path(document["folder"])

    def real(stored: str) -> Path:
        return Path(os.path.normpath(folder / stored if folder else stored))

    def paths(entry: Mapping[str, Any]) -> dict[str, Any]:
        return _map_paths(Inputs(entry["shared"], entry["methods"]), real)

    cases = tuple(
        CaseFiles(**paths(case), name=case["case"], attributes=case.get("attributes", {}), frame=case.get("frame"))
        for case in document["cases"]
    )
    remarks = tuple(map(message_from_json, document["notes"]))
    if "sources" in document:
        manifest = document["sources"]["manifest"]
        sources = Sources(
            **paths(document["sources"]), task=TASKS[document["task"]], manifest=manifest and real(manifest)
        )
        table = document.get("metadata")
        sources = replace(sources, chosen=tuple(document["chosen"]), metadata=table and real(table))
    else:
        sources = _sources_of_format_1(document, cases)
        remarks = tuple(note for note in remarks if not note.startswith("No method has a prediction"))
    study = Study(
        sources,
        cases,
        Protocol(**document["protocol"]),
        document.get("is_cohort", True),
        remarks,
        document.get("available", 0),
        document.get("left_out", 0),
        immutabledict({real(path): reason for path, reason in document.get("unused", {}).items()}),
        questions=immutabledict({name: message_from_json(one) for name, one in document.get("questions", {}).items()}),
    )
    study = study.with_readings(
        {source: Reading.from_json(one) for source, one in document.get("readings", {}).items()}
    )

    def by_case(name: str) -> dict[str, Any]:
        return {case["case"]: case[name] for case in document["cases"] if name in case}

    return Run(study, by_case("digests"), by_case("contents"), document["segsight"], by_case("files"))


def _is_there(path: Path) -> bool:
    return files.place_of(path).exists()


def _sources_of_format_1(document: Mapping[str, Any], cases: tuple[CaseFiles, ...]) -> Sources:
    """It did not keep them. They are known where each role's files lie in one folder, under their cases' names."""

    def source(paths: dict[str, Path]) -> Path | None:
        if len(set(paths.values())) == 1 < len(cases) == len(paths):
            return next(iter(paths.values()))
        folders = {path.parent for path in paths.values()}
        are_named = all(path.name.casefold().startswith(case.casefold()) for case, path in paths.items())
        return folders.pop() if len(folders) == 1 and are_named else None

    def sources_of(given: dict[str, Mapping[str, Path]]) -> dict[str, Path | None]:
        roles = dict.fromkeys(role for paths in given.values() for role in paths)
        return {role: source({case: paths[role] for case, paths in given.items() if role in paths}) for role in roles}

    methods = {method: sources_of({case.name: case.methods[method] for case in cases}) for method in cases[0].methods}
    inputs = Inputs(
        sources_of({case.name: case.shared for case in cases}), {name: one for name, one in methods.items() if one}
    )
    known = Inputs() if None in inputs.paths else inputs
    chosen = tuple(case.name for case in cases) if document["subset"] else ()
    return Sources(known.shared, known.methods, task=_TASKS_OF_FORMAT_1[document["task"]], chosen=chosen)


def _stamp_of_format_1(paths: list[Path]) -> str:
    """Format 1 knew a case's files only by their names, sizes and times."""

    def related(path: Path) -> list[Path]:
        if path.is_dir():
            return files.visible(path)
        if not path.exists() or files.suffix(path) not in (".hdr", ".img", ".mhd", ".nhdr"):
            return [path]
        return [other for other in files.visible(path.parent) if other.name.startswith(f"{files.stem(path)}.")]

    stamps = [
        tuple((part.name, part.stat().st_size, part.stat().st_mtime_ns) for part in related(path) if part.exists())
        for path in paths
    ]
    return hashlib.sha256(repr(stamps).encode()).hexdigest()[:16]
