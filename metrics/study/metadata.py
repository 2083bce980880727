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
from .discovery.names import letters_and_numbers, without_label_ending
from .study import CaseFiles, Study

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
    """A name's words and numbers, without a folder, a file's ending, separators and leading zeros."""
    name = without_label_ending(files.stem(Path(_literal(text).replace("\\", "/"))))
    return tuple(letters_and_numbers(name))


def _numbers(text: str) -> tuple[object, ...]:
    return tuple(atom for atom in _loose(text) if isinstance(atom, int))


@dataclass(frozen=True)
class _Join:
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
        """Whether the cells that name a case hold nothing but numbers."""
        for key, (_, cells) in zip(self.row_keys, self.rows, strict=True):
            if key in self.wanted and not _bare_numbers(cells[self.column]):
                return False
        return True

    @lazy
    def wanted(self) -> set[object]:
        """The keys that belong to a case."""
        return set(filter(None, self.case_keys))

    @property
    def lines(self) -> list[int | None]:
        """The line of the sheet that describes each case."""
        by_key = {key: line for key, (line, _) in zip(self.row_keys, self.rows, strict=True) if key}
        return list(map(by_key.get, self.case_keys))

    @lazy
    def matched(self) -> int:
        """How many cases have a row."""
        present = set(filter(None, self.row_keys))
        return sum(key in present for key in self.case_keys)


def _names_cases(heading: str) -> bool:
    return bool(_NAMING.search(plain_name(heading)))


def _split_headings(rows: Rows) -> tuple[list[str], Rows]:
    """The headings, and the rows below them, all of one width.

    A title above the headings is told by filling at most half of a row, or by having no heading for the cases.
    """
    filled = [sum(map(bool, cells)) for _, cells in rows]
    most_in_a_title = max(max(filled, default=0) / 2, 1)
    full = [index for index, count in enumerate(filled) if count > most_in_a_title]
    if not full:
        return [], []
    first = next((index for index in full[:2] if any(map(_names_cases, rows[index][1]))), full[0])
    (_, headings), *below = rows[first:]
    width = max(len(cells) for _, cells in rows)
    return headings, [Row(line, cells + [""] * (width - len(cells))) for line, cells in below if cells != headings]


def _bare_numbers(text: str) -> tuple[object, ...]:
    """The numbers of a cell that has nothing else. A spreadsheet's 7 can be case_007, but its left_7 cannot."""
    numbers = _numbers(text)
    return numbers if numbers == _loose(text) else ()


# How a row's cell and a case's name are spelt to be compared, the strictest first.
_SPELLINGS = ((_literal, _literal), (_loose, _loose), (_bare_numbers, _numbers), (_numbers, _bare_numbers))


def _joins(sheet: Rows, cases: Sequence[CaseFiles]) -> Iterator[_Join]:
    """Every way to join a sheet to the cases, the strictest first."""
    headings, rows = _split_headings(sheet)
    identifiers = _identifiers(cases)
    for spell_row, spell_case in _SPELLINGS:
        for identifier, texts in identifiers.items():
            case_keys: list[object] = list(map(spell_case, texts))
            confuses_cases = spell_case is not _literal and len(set(case_keys)) < len(set(texts))
            if confuses_cases:
                continue
            # Whole names are evidence enough under any heading. Numbers and attributes need a heading that fits.
            fits_any_column = identifier == "case" and spell_row is spell_case
            for column, heading in enumerate(headings):
                both_name_cases = _names_cases(heading) and _names_cases(identifier)
                if fits_any_column or both_name_cases or plain_name(identifier) == plain_name(heading):
                    row_keys: list[object] = [spell_row(cells[column]) for _, cells in rows]
                    yield _Join(headings, rows, column, row_keys, case_keys)


def _identifiers(cases: Sequence[CaseFiles]) -> dict[str, list[str]]:
    """What a column may call the cases by: their names, or an attribute that they share, such as their patient."""
    attributes = dict.fromkeys(name for case in cases for name in case.attributes)
    identifiers = {"case": [case.name for case in cases]}
    return identifiers | {name: [case.attributes.get(name, "") for case in cases] for name in attributes}


def read_metadata(table: Source, study: Study) -> Metadata:
    """The attributes of a study's cases, from a file or a DataFrame."""
    name, sheets = _read_table(table)
    joins = [join for sheet in sheets for join in _joins(sheet, study.cases) if join.matched]
    if not joins:
        raise InputError(
            f"No column of {name} names the cases, which are {listed((case.name for case in study.cases), 3)}.",
            "Give it a row of headings, a column called case, and a column for each attribute.",
        )
    join = _surest(joins, name)
    by_key = _attributes_by_key(join, name)
    keys = {case.name: key for case, key in zip(study.cases, join.case_keys, strict=True)}
    attributes = {case: by_key[key] for case, key in keys.items() if key in by_key}
    notes = list(_notes_on_rows(join, name, study))
    if lacking := [case for case in keys if case not in attributes]:
        notes.append(f"{name} has no row for {listed(lacking, _MOST_NAMED)}.")
    return Metadata(attributes, notes)


def _read_table(table: Source) -> tuple[str, list[Rows]]:
    """What messages call the table, and its sheets."""
    if isinstance(table, pandas.DataFrame):
        if table.index.name:
            table = table.reset_index()
        body = table.astype(object).fillna("").to_numpy().tolist()
        return "The table", [as_rows([list(table.columns), *body])]
    path = files.as_path(table)
    files.check_readable(path)
    return path.name, read_sheets(path)


def _surest(joins: list[_Join], name: str) -> _Join:
    """Names count for more than bare numbers, which a column of ages or of row numbers may fit by chance."""
    most = max(join.matched for join in joins)
    joins = [join for join in joins if 2 * join.matched >= most]
    joins = [join for join in joins if plain_name(join.heading) == "case"] or joins
    joins = [join for join in joins if not join.is_by_numbers] or joins
    joins = [join for join in joins if _names_cases(join.heading)] or joins
    best = max(joins, key=lambda join: join.matched)
    for other in joins:
        if other.rows is best.rows and other.matched == best.matched and other.lines != best.lines:
            raise InputError(
                f"The columns {best.heading} and {other.heading} of {name} both seem to name the cases, and disagree.",
                "Call the one that does case.",
            )
    return best


def _blanks(cells: list[str]) -> tuple[str, ...]:
    """What stands for no value in a column. Among words, a dash may be a negative test and NA a site."""
    values = [cell for cell in cells if cell.casefold() not in (*_BLANKS, *_NO_NUMBER)]
    if any(math.isnan(read_number(cell)) for cell in values):
        return _BLANKS
    return (*_BLANKS, *_NO_NUMBER)


def _attributes_by_key(join: _Join, name: str) -> dict[object, dict[str, str]]:
    """The filled cells of each row that belongs to a case. Values that differ only in letter case are spelt alike."""
    headings = join.headings
    if twice := [heading for heading in dict.fromkeys(headings) if heading and headings.count(heading) > 1]:
        raise InputError(f"{name} has two columns called {twice[0]}.", "Rename one.")
    columns = {column: heading for column, heading in enumerate(headings) if heading and column != join.column}
    blanks = {column: _blanks([cells[column] for _, cells in join.rows]) for column in columns}
    spellings: dict[tuple[str, str], str] = {}
    by_key: dict[object, dict[str, str]] = {}
    for key, (line, cells) in zip(join.row_keys, join.rows, strict=True):
        if key not in join.wanted:
            continue
        if any(cells[len(headings) :]):
            raise InputError(f"Line {line} of {name} has more cells than there are headings.")
        attributes = {}
        for column, heading in columns.items():
            cell = cells[column]
            if cell.casefold() not in blanks[column]:
                attributes[heading] = spellings.setdefault((heading, _literal(cell)), cell)
        if by_key.setdefault(key, attributes) != attributes:
            raise InputError(
                f"Line {line} of {name} describes {cells[join.column]} otherwise than an earlier line.",
                "Keep one row for each.",
            )
    return by_key


def _notes_on_rows(join: _Join, name: str, study: Study) -> Iterator[str]:
    """An example of the match if that was a guess, and the rows that belong to no case."""
    case, line = next((case.name, line) for case, line in zip(study.cases, join.lines, strict=True) if line)
    cell = dict(join.rows)[line][join.column]
    if not _names_cases(join.heading) or (join.is_by_numbers and _loose(cell) != _loose(case)):
        yield f"The rows of {name} are matched by its column {join.heading}, as {cell} with {case}."
    unmatched = [
        cells[join.column] or f"line {line}"
        for key, (line, cells) in zip(join.row_keys, join.rows, strict=True)
        if key not in join.wanted
    ]
    if unmatched and not study.is_subset:
        yield f"These rows of {name} match no case: {listed(unmatched, _MOST_NAMED)}."
