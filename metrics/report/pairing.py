"""How a study's files were paired, as tables and as the command that pairs them again."""

import os
import shlex
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import pandas

from ..io import files
from ..io.decoding import reading
from ..study.roles import find_role
from ..study.running.readings import Preview
from ..study.study import Study
from .command import as_flags, flag

_LONGEST_NAME = 40  # A DICOM file with a longer one is named by its UID, and known to people by its title.


def _title(path: Path) -> str:
    if not (path.is_file() and files.format_of(path) == "dicom"):
        return ""
    from ..io.formats.dicom_index import entry  # pydicom takes long to import.

    return entry(path).title


def _short(path: Path, source: Path | None) -> str:
    """From inside the folder that was given."""
    if len(path.name) > _LONGEST_NAME and (title := _title(path)):
        path = path.with_name(f"{path.name[:6]}…{path.name[-10:]} ({title.replace('/', ' ')})")
    root = source and files.place_of(source)
    return str(path.relative_to(root)) if root and root != path and path.is_relative_to(root) else path.name


def case_cells(study: Study, most: int | None = None) -> pandas.DataFrame:
    sources = study.sources
    rows = []
    usual = sources.manifest and sources.manifest.parent
    for case in study.cases[:most]:
        row = {"Case": case.name}
        for role, path in case.shared.items():
            source = sources.shared.get(role) or usual or sources.shared.get("reference")
            row[find_role(role).label.removesuffix(" (optional)")] = _short(path, source)
        for method, given in case.methods.items():
            places = sources.methods.get(method, {})
            row[f" {method}"] = ", ".join(_short(path, places.get(role, usual)) for role, path in given.items()) or "–"
        rows.append(row | {f"  {name}": value for name, value in case.attributes.items()})
    return pandas.DataFrame(rows).fillna("–")


def unused_cells(study: Study, most: int | None = None) -> pandas.DataFrame:
    roots = [files.place_of(path).parent for path in study.sources.places]
    root = Path(os.path.commonpath(roots)) if len({path.anchor for path in roots}) == 1 else None
    rows = [(_short(path, root), reason) for path, reason in list(study.unused.items())[:most]]
    return pandas.DataFrame(rows, columns=["Not used", "It is"])


def reading_lines(study: Study, sample: Preview) -> list[str]:
    """How each source will be read, and from how many cases that is known."""
    lines = reading.reading_lines(sample.readings)
    if lines and sample.cases < len(study.cases):
        lines.append(f"That is from {sample.cases} of the {len(study.cases):,} cases. Scoring checks every file.")
    return lines


def command_for(study: Study, options: Mapping[str, Any]) -> str:
    """``options`` are as they were given, so that a table is named by its path."""
    sources = study.sources
    shared = dict(sources.shared)
    if sources.manifest:
        shared["manifest"] = sources.manifest
    words = ["segsight", study.task.command]
    if "reference" in shared:
        words.append(shlex.quote(str(shared.pop("reference"))))
    for method, given in sources.methods.items():
        words += _method_arguments(method, given)
    if study.raters:
        words.append(flag("raters"))
        words += [shlex.quote(f"{name}={shared.pop(f'raters {name}')}") for name in study.raters]
    words.append(as_flags(shared))
    words.append(as_flags({name: value for name, value in options.items() if value is not False}))
    return " ".join(filter(None, words))


def _method_arguments(method: str, given: Mapping[str, Path]) -> Iterator[str]:
    """A prediction needs no flag. The steps of a chain are one argument."""
    by_role: dict[str, list[str]] = {}
    for key, path in given.items():
        by_role.setdefault(find_role(key).name, []).append(str(path))
    for role, steps in by_role.items():
        if role != "prediction":
            yield flag(role)
        yield shlex.quote(f"{method}={'+'.join(steps)}")
