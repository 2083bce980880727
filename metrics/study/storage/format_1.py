"""What results of format 1 kept in another way than later ones, or not at all."""

import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ...io import files
from ..study import CaseFiles, Inputs, Sources
from ..tasks import REGISTRATION, SEGMENTATION

_TASKS = {"scores": SEGMENTATION, "registration": REGISTRATION}


def sources(document: Mapping[str, Any], cases: tuple[CaseFiles, ...]) -> Sources:
    """It did not keep them. They are known where each role's files lie in one folder, under their cases' names."""
    shared = _sources_by_role({case.name: case.shared for case in cases})
    methods = {}
    for method in cases[0].methods:
        if found := _sources_by_role({case.name: case.methods[method] for case in cases}):
            methods[method] = found
    if None in Inputs(shared, methods).paths:
        shared = {}
        methods = {}
    chosen = tuple(case.name for case in cases) if document["subset"] else ()
    return Sources(shared, methods, task=_TASKS[document["task"]], chosen=chosen)


def _sources_by_role(by_case: Mapping[str, Mapping[str, Path]]) -> dict[str, Path | None]:
    by_role: dict[str, dict[str, Path]] = {}
    for case, paths in by_case.items():
        for role, path in paths.items():
            by_role.setdefault(role, {})[case] = path
    return {role: _source(paths, len(by_case)) for role, paths in by_role.items()}


def _source(paths: Mapping[str, Path], cases: int) -> Path | None:
    """The one file that all cases share, or the folder that has each one's."""
    if len(paths) == cases > 1 and len(set(paths.values())) == 1:
        return next(iter(paths.values()))
    folders = {path.parent for path in paths.values()}
    are_named = all(path.name.casefold().startswith(case.casefold()) for case, path in paths.items())
    return folders.pop() if len(folders) == 1 and are_named else None


def remarks(stored: tuple[str, ...]) -> tuple[str, ...]:
    """It stored one note that now follows from the cases."""
    return tuple(note for note in stored if not note.startswith("No method has a prediction"))


def stamp(paths: list[Path]) -> str:
    """It knew a case's files only by their names, sizes and times."""
    stamps = [
        tuple((part.name, part.stat().st_size, part.stat().st_mtime_ns) for part in _parts(path) if part.exists())
        for path in paths
    ]
    return hashlib.sha256(repr(stamps).encode()).hexdigest()[:16]


def _parts(path: Path) -> list[Path]:
    if path.is_dir():
        return files.visible(path)
    if not path.exists() or files.suffix(path) not in (".hdr", ".img", ".mhd", ".nhdr"):
        return [path]
    return [other for other in files.visible(path.parent) if other.name.startswith(f"{files.stem(path)}.")]
