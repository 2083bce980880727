"""Reading a manifest: a table with a row for each case and method, whose paths are relative to its own folder."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

from ...errors import InputError, listed
from ...io import files
from ...io.tables.text import read_text, split_rows
from ...options import plain_name
from ..roles import Content, Role, keyed
from ..study import CaseFiles, Inputs, Sources
from ..tasks import Task
from .found import Found, choose, with_before


class _Row(NamedTuple):
    """``cells`` has the filled ones, by their columns."""

    line: int
    cells: dict[str, str]


@dataclass
class _Case:
    """What the rows so far have said of one case."""

    name: str
    shared: dict[str, Path] = field(default_factory=dict)
    methods: dict[str, dict[str, Path]] = field(default_factory=dict)
    attributes: dict[str, str] = field(default_factory=dict)


class _Manifest:
    """Gathers a manifest's rows into cases."""

    def __init__(self, path: Path, task: Task) -> None:
        self.path = path
        self.task = task
        self.roles = [role for role in task.roles if role.name != "raters"]
        self.columns = ["case", "method", *(role.name for role in self.roles)]
        self.cases: dict[str, _Case] = {}
        self._spellings: dict[tuple[str, str], str] = {}

    @property
    def methods(self) -> list[str]:
        """Those that have a file for any case."""
        named = (method for case in self.cases.values() for method, paths in case.methods.items() if paths)
        return list(dict.fromkeys(named))

    def add(self, row: _Row) -> None:
        place = f"Line {row.line} of {self.path.name}"
        roles = [role for role in self.roles if role.name in row.cells]
        if not roles:
            raise InputError(f"{place} names no file.")
        name = self._first_spelling("case", row.cells["case"])
        method = self._first_spelling("method", row.cells.get("method", self.task.unnamed_method))
        case = self.cases.setdefault(name, _Case(name))
        if method in case.methods:
            raise InputError(f"{place} repeats {name} for {method}.")
        case.methods[method] = {}
        for column, value in row.cells.items():
            if column not in self.columns and case.attributes.setdefault(column, value) != value:
                case.attributes[f"{method} {column}"] = value
        for role in roles:
            paths = self._paths(row.cells[role.name], role)
            if role.of_method:
                case.methods[method] |= keyed(role, paths)
            elif case.shared.setdefault(role.name, paths[0]) != paths[0]:
                raise InputError(f"{place} gives {name} another {role.name} than an earlier line.")

    def check_both_sides(self) -> None:
        if lacking := [name for name, case in self.cases.items() if self.task.reference_role not in case.shared]:
            raise InputError(f"{self.path.name} has no reference for {listed(lacking)}.", _offer(self.columns))
        if not self.methods:
            raise InputError(f"{self.path.name} names no prediction.", _offer(self.columns))

    def _first_spelling(self, column: str, name: str) -> str:
        """Spellings that differ only in letter case or in how accents are stored are one name."""
        return self._spellings.setdefault((column, normalize("NFKC", name).casefold()), name)

    def _paths(self, cell: str, role: Role) -> list[Path]:
        steps = cell.split("+") if role.content is Content.TRANSFORM else [cell]
        return [files.as_path(self.path.parent / Path(step.strip()).expanduser()) for step in steps]


def read_manifest(path: Path, sources: Sources) -> Found:
    manifest = _Manifest(path, sources.task)
    rows = _read_rows(path, manifest.columns)
    for row in rows:
        manifest.add(row)
    chosen = set(choose({name.casefold(): name for name in manifest.cases}, sources, path.name))
    if sources.task.needs_reference:
        manifest.check_both_sides()
    cases = tuple(case for case in _case_files(manifest) if case.name.casefold() in chosen)
    others = dict.fromkeys(column for row in rows for column in row.cells if column not in manifest.columns)
    if not others:
        return Found(cases, len(manifest.cases))
    remark = f"These columns of {path.name} name no file, and are attributes of the cases: {listed(others)}."
    return Found(cases, len(manifest.cases), (remark,))


def _case_files(manifest: _Manifest) -> list[CaseFiles]:
    """Every case gets every method, so that one without a row counts as missing."""
    methods = manifest.methods
    every_role = {role: path for case in manifest.cases.values() for role, path in case.shared.items()}
    found = []
    for case in manifest.cases.values():
        shared = dict(sorted(case.shared.items()))
        by_method = with_before(Inputs(every_role, {method: case.methods.get(method, {}) for method in methods}))
        found.append(CaseFiles(shared, by_method, name=case.name, attributes=case.attributes))
    return found


def _read_rows(path: Path, columns: list[str]) -> list[_Row]:
    """The rows below the headings, which are on the first line that has a cell called case."""
    with files.reading(path):
        lines = split_rows(read_text(path))
    first = next((index for index, (_, cells) in enumerate(lines) if "case" in map(plain_name, cells)), None)
    if first is None:
        raise InputError(f"{path.name} has no column called case.", fix=_offer(columns))
    (_, heading_cells), *body = lines[first:]
    known = {plain_name(column): column for column in columns}
    headings = [known.get(plain_name(cell), cell) for cell in heading_cells]
    if twice := [heading for heading in dict.fromkeys(headings) if heading and headings.count(heading) > 1]:
        raise InputError(f"{path.name} has two columns called {twice[0]}.", fix="Give each method a row of its own.")
    rows = []
    for line, cells in body:
        filled = {heading: cell for heading, cell in zip(headings, cells, strict=False) if cell and heading}
        if "case" not in filled or len(cells) > len(headings):
            raise InputError(f"Line {line} of {path.name} has no case, or more cells than there are headings.")
        rows.append(_Row(line, filled))
    return rows


def _offer(columns: list[str]) -> str:
    return f"Its columns may be {', '.join(columns)}."
