"""A table that names the files: a row for each case and method, with paths relative to its own folder."""

from collections import defaultdict
from pathlib import Path
from unicodedata import normalize

from ...errors import InputError, listed
from ...io import files
from ...io.tables.text import read_text, split_rows
from ...options import plain_name
from ..roles import Content, keyed
from ..study import CaseFiles, Inputs, Sources
from ..tasks import REGISTRATION, SEGMENTATION
from .found import Found, choose, with_before

_UNNAMED_METHODS = {SEGMENTATION: "prediction", REGISTRATION: "after"}


def read_manifest(path: Path, sources: Sources) -> Found:
    roles = [role for role in sources.task.roles if role.name != "raters"]
    columns = ["case", "method", *(role.name for role in roles)]
    rows = _rows(path, columns)
    attributes: dict[str, dict[str, str]] = defaultdict(dict)
    shared: dict[str, dict[str, Path]] = defaultdict(dict)
    methods: dict[str, dict[str, dict[str, Path]]] = defaultdict(dict)
    spellings: dict[tuple[str, str], str] = {}

    def spelt(column: str, words: str) -> str:
        """Spellings that differ only in letter case or in how accents are stored are one name."""
        return spellings.setdefault((column, normalize("NFKC", words).casefold()), words)

    for line, row in rows:
        if not any(role.name in row for role in roles):
            raise InputError(f"Line {line} of {path.name} names no file.")
        case, method = spelt("case", row["case"]), spelt("method", row.get("method", _UNNAMED_METHODS[sources.task]))
        if method in methods[case]:
            raise InputError(f"Line {line} of {path.name} repeats {case} for {method}.")
        methods[case][method] = {}
        for name, value in row.items():
            if name not in columns and attributes[case].setdefault(name, value) != value:
                attributes[case][f"{method} {name}"] = value
        for role in (role for role in roles if role.name in row):
            parts = row[role.name].split("+") if role.content is Content.TRANSFORM else [row[role.name]]
            paths = [files.as_path(path.parent / Path(part.strip()).expanduser()) for part in parts]
            if role.of_method:
                methods[case][method] |= keyed(role, paths)
            elif shared[case].setdefault(role.name, paths[0]) != paths[0]:
                raise InputError(f"Line {line} of {path.name} gives {case} another {role.name} than an earlier line.")

    names = dict.fromkeys(method for given in methods.values() for method, paths in given.items() if paths)
    chosen = choose({case.casefold(): case for case in methods}, sources, path.name)
    if sources.task is SEGMENTATION and (lacking := [case for case in methods if "reference" not in shared[case]]):
        raise InputError(
            f"{path.name} has no reference for {listed(lacking)}.", f"Its columns may be {', '.join(columns)}."
        )
    if sources.task is SEGMENTATION and not names:
        raise InputError(f"{path.name} names no prediction.", f"Its columns may be {', '.join(columns)}.")
    every_role = {role: path for given in shared.values() for role, path in given.items()}
    cases = (
        CaseFiles(
            dict(sorted(shared[case].items())),
            with_before(Inputs(every_role, {name: given.get(name, {}) for name in names})),
            name=case,
            attributes=attributes[case],
        )
        for case, given in methods.items()
        if case.casefold() in chosen
    )
    others = dict.fromkeys(name for _, row in rows for name in row if name not in columns)
    remarks = (f"These columns of {path.name} name no file, and are attributes of the cases: {listed(others)}.",)
    return Found(tuple(cases), len(methods), remarks if others else ())


def _rows(path: Path, columns: list[str]) -> list[tuple[int, dict[str, str]]]:
    """Each line's number and its filled cells by column."""
    with files.reading(path):
        lines = split_rows(read_text(path))
    first = next((n for n, (_, cells) in enumerate(lines) if "case" in map(plain_name, cells)), None)
    if first is None:
        raise InputError(f"{path.name} has no column called case.", fix=f"Its columns may be {', '.join(columns)}.")
    known = {plain_name(column): column for column in columns}
    headings = [known.get(plain_name(cell), cell) for cell in lines[first][1]]
    if twice := [heading for heading in dict.fromkeys(headings) if heading and headings.count(heading) > 1]:
        raise InputError(f"{path.name} has two columns called {twice[0]}.", fix="Give each method a row of its own.")
    rows = []
    for line, cells in lines[first + 1 :]:
        row = {heading: cell for heading, cell in zip(headings, cells, strict=False) if cell and heading}
        if "case" not in row or len(cells) > len(headings):
            raise InputError(f"Line {line} of {path.name} has no case, or more cells than there are headings.")
        rows.append((line, row))
    return rows
