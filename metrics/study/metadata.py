"""A table that describes the cases: which of its columns names them, and what each row says."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from unicodedata import normalize

import pandas

from ..errors import InputError, listed
from ..io import files
from ..io.read import Source
from ..io.tables.sheets import Rows, as_rows, read_sheets
from ..io.tables.text import Row, read_number
from ..kernels.lazy import lazy
from ..options import plain_name
from .discovery.names import without_ending
from .study import CaseFiles, Study
from .tasks import SEGMENTATION

_NAMING = re.compile(r"(case|subject|patient|participant|series|file)(s|id|name|no|number)?$|^(pat|sub|scan|image)?id$")
_BLANKS = ("", "n/a", "#n/a", "nan", "null", "<na>", "nat")
_NO_NUMBER = ("na", "-", "–", "?", ".")
_MOST_NAMED = 20


@dataclass(frozen=True)
class Metadata:
    """The ``attributes`` by case, and ``notes`` on how the table was understood."""

    attributes: Mapping[str, Mapping[str, str]]
    notes: Sequence[str] = ()

    def added_to(self, study: Study) -> Study:
        cases = tuple(
            replace(case, attributes={**case.attributes, **self.attributes.get(case.name, {})}) for case in study.cases
        )
        return replace(study, cases=cases, remarks=tuple(dict.fromkeys((*study.remarks, *self.notes))))


def _literal(text: str) -> str:
    return normalize("NFKC", text).casefold()


@lru_cache(1 << 16)
def _loose(text: str) -> tuple[object, ...]:
    """Without a folder, a file's ending, separators and leading zeros."""
    name = without_ending(files.stem(Path(_literal(text).replace("\\", "/"))), SEGMENTATION)
    return tuple(int(atom) if atom.isdecimal() else atom for atom in re.findall(r"\d+|[^\W\d_]+", name))


def _numbers(text: str) -> tuple[object, ...]:
    return tuple(atom for atom in _loose(text) if isinstance(atom, int))


@dataclass(frozen=True)
class _Reading:
    """One way to join a sheet to the cases: by one of its columns, and one spelling of what a case is called."""

    headings: list[str]
    rows: Rows
    column: int
    row_keys: list[object]
    case_keys: list[object]

    @property
    def heading(self) -> str:
        return self.headings[self.column]

    @property
    def is_by_numbers(self) -> bool:
        cells = [
            cells[self.column] for key, (_, cells) in zip(self.row_keys, self.rows, strict=True) if key in self.wanted
        ]
        return all(map(_bare_numbers, cells))

    @lazy
    def wanted(self) -> set[object]:
        return set(filter(None, self.case_keys))

    @property
    def lines(self) -> list[int | None]:
        """Each case's."""
        by_key = {key: line for key, (line, _) in zip(self.row_keys, self.rows, strict=True) if key}
        return list(map(by_key.get, self.case_keys))

    @lazy
    def matched(self) -> int:
        return sum(map(set(filter(None, self.row_keys)).__contains__, self.case_keys))


def _names_cases(heading: str) -> bool:
    return bool(_NAMING.search(plain_name(heading)))


def _headed(rows: Rows) -> tuple[list[str], Rows]:
    """Titles above the headings fill fewer cells than half of a row does, or have no heading for the cases."""
    filled = [sum(map(bool, cells)) for _, cells in rows]
    full = [number for number, count in enumerate(filled) if count > max(max(filled) / 2, 1)]
    if not full:
        return [], []
    first = next((number for number in full[:2] if any(map(_names_cases, rows[number][1]))), full[0])
    headings, width = rows[first][1], max(len(cells) for _, cells in rows)
    body = [Row(line, cells + [""] * (width - len(cells))) for line, cells in rows[first + 1 :] if cells != headings]
    return headings, body


def _bare_numbers(text: str) -> tuple[object, ...]:
    """Of a cell that has nothing else. A spreadsheet's 7 can be case_007, but its left_7 cannot."""
    return _numbers(text) if _numbers(text) == _loose(text) else ()


def _readings(sheet: Rows, cases: Sequence[CaseFiles]) -> Iterator[_Reading]:
    """The strictest first. A column may also name what cases share, such as the patient of a pattern or a series."""
    headings, rows = _headed(sheet)
    shared = dict.fromkeys(name for case in cases for name in case.attributes)
    called = {"case": [case.name for case in cases]}
    called |= {name: [case.attributes.get(name, "") for case in cases] for name in shared}
    for of_rows, of_cases in (
        (_literal, _literal),
        (_loose, _loose),
        (_bare_numbers, _numbers),
        (_numbers, _bare_numbers),
    ):
        for name, texts in called.items():
            case_keys: list[object] = list(map(of_cases, texts))
            if of_cases is not _literal and len(set(case_keys)) < len(set(texts)):
                continue
            for column, heading in enumerate(headings):
                both_name = _names_cases(heading) and _names_cases(name)
                is_by_words = name == "case" and of_rows is of_cases
                if both_name or is_by_words or plain_name(name) == plain_name(heading):
                    yield _Reading(headings, rows, column, [of_rows(cells[column]) for _, cells in rows], case_keys)


def read_metadata(table: Source, study: Study) -> Metadata:
    """From a file or a DataFrame."""
    if isinstance(table, pandas.DataFrame):
        frame = table.reset_index() if table.index.name else table
        name, sheets = (
            "The table",
            [as_rows([list(frame.columns), *frame.astype(object).fillna("").to_numpy().tolist()])],
        )
    else:
        files.check_readable(path := files.as_path(table))
        name, sheets = path.name, read_sheets(path)
    readings = [reading for sheet in sheets for reading in _readings(sheet, study.cases) if reading.matched]
    if not readings:
        raise InputError(
            f"No column of {name} names the cases, which are {listed((case.name for case in study.cases), 3)}.",
            "Give it a row of headings, a column called case, and a column for each attribute.",
        )
    return _joined(_surest(readings, name), name, study)


def _surest(readings: list[_Reading], name: str) -> _Reading:
    """Names count for more than bare numbers, which a column of ages or of row numbers may fit by chance."""
    most = max(reading.matched for reading in readings)
    readings = [reading for reading in readings if 2 * reading.matched >= most]
    for is_surer in (
        lambda reading: plain_name(reading.heading) == "case",
        lambda reading: not reading.is_by_numbers,
        lambda reading: _names_cases(reading.heading),
    ):
        readings = list(filter(is_surer, readings)) or readings
    best = max(readings, key=lambda reading: reading.matched)
    for other in readings:
        if other.rows is best.rows and other.matched == best.matched and other.lines != best.lines:
            raise InputError(
                f"The columns {best.heading} and {other.heading} of {name} both seem to name the cases, and disagree.",
                "Call the one that does case.",
            )
    return best


def _blanks(cells: list[str]) -> tuple[str, ...]:
    """What stands for no value in a column. Among words, a dash may be a negative test and NA a site."""
    values = [cell for cell in cells if cell.casefold() not in (*_BLANKS, *_NO_NUMBER)]
    return _BLANKS if any(math.isnan(read_number(cell)) for cell in values) else (*_BLANKS, *_NO_NUMBER)


def _joined(reading: _Reading, name: str, study: Study) -> Metadata:
    headings, wanted = reading.headings, reading.wanted
    if twice := [heading for heading in dict.fromkeys(headings) if heading and headings.count(heading) > 1]:
        raise InputError(f"{name} has two columns called {twice[0]}.", "Rename one.")
    spellings: dict[tuple[str, str], str] = {}
    described: dict[object, dict[str, str]] = {}
    strangers, blanks = [], [_blanks([cells[column] for _, cells in reading.rows]) for column in range(len(headings))]
    for key, (line, cells) in zip(reading.row_keys, reading.rows, strict=True):
        if key not in wanted:
            strangers.append(cells[reading.column] or f"line {line}")
            continue
        if any(cells[len(headings) :]):
            raise InputError(f"Line {line} of {name} has more cells than there are headings.")
        row = {
            heading: spellings.setdefault((heading, _literal(cell)), cell)
            for column, (heading, cell) in enumerate(zip(headings, cells, strict=False))
            if heading and column != reading.column and cell.casefold() not in blanks[column]
        }
        if described.setdefault(key, row) != row:
            raise InputError(
                f"Line {line} of {name} describes {cells[reading.column]} otherwise than an earlier line.",
                "Keep one row for each.",
            )
    keys = dict(zip((case.name for case in study.cases), reading.case_keys, strict=True))
    notes = []
    case, line = next((case, line) for case, line in zip(keys, reading.lines, strict=True) if line)
    cell = dict(reading.rows)[line][reading.column]
    if not _names_cases(reading.heading) or (reading.is_by_numbers and _loose(cell) != _loose(case)):
        notes.append(f"The rows of {name} are matched by its column {reading.heading}, as {cell} with {case}.")
    if strangers and not study.is_subset:
        notes.append(f"These rows of {name} match no case: {listed(strangers, _MOST_NAMED)}.")
    if lacking := [case for case, key in keys.items() if key not in described]:
        notes.append(f"{name} has no row for {listed(lacking, _MOST_NAMED)}.")
    return Metadata({case: described[key] for case, key in keys.items() if key in described}, notes)
