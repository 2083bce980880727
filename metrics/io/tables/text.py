"""Small text tables, as people and spreadsheets save them."""

import csv
import json
import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from ...errors import InputError
from ...options import plain_name

_LARGEST = 64 << 20
# A spreadsheet's error is a spoilt cell, and no comment.
_COMMENT = re.compile(r'[" ]*(sep=|#(?!N/A|NAME\?|(REF|VALUE|NUM|NULL|DIV/0|SPILL|CALC)!))')
_MARKS = "\t;|,"
_CELL = re.compile(rf'(?:^|(?<=[{_MARKS}])) *"(?:[^"]|"")*+("?)')  # A quoted one, and its closing mark.
_DECIMAL_COMMAS = re.compile(r"(\S+ +)?-?\d+(,\d+)?( +-?\d+(,\d+)?)+")  # A line like "P1 12,5 -3,25".


class Row(NamedTuple):
    """A table's row, with the number of its ``line`` in the file, counted from 1."""

    line: int
    cells: list[str]

    def cell(self, column: int) -> str:
        """The cell in a column, which is empty if the row ends before it."""
        if column < len(self.cells):
            return self.cells[column]
        return ""


def check_size(path: Path) -> None:
    if path.stat().st_size > _LARGEST:
        raise InputError(f"{path.name} is over {_LARGEST >> 20} MB, too large for a table.")


def read_text(path: Path) -> str:
    check_size(path)
    content = path.read_bytes()
    try:
        text = content.decode(json.detect_encoding(content))
    except UnicodeDecodeError:
        raise InputError(
            f"{path.name} is not in UTF-8, and does not say in which code page it is.",
            fix='Save it in UTF-8, which Excel calls "CSV UTF-8".',
        ) from None
    if "\0" in text:
        raise InputError(f"{path.name} is not a text file.", fix="Save it as CSV, in UTF-8.")
    return text.lstrip("\ufeff").replace("\xa0", " ")  # Pasting from a page or a mail makes blanks unbreakable.


def read_number(cell: str) -> float:
    """A cell's number, or NaN. A comma is a decimal comma: coordinates never reach the thousands that group digits."""
    try:
        return float(cell.replace(",", ".").replace("−", "-"))
    except ValueError:
        return math.nan


def _records(text: str) -> Iterator[tuple[int, str]]:
    """The numbered lines that are not blank or comments. A quoted cell may run over several."""
    lines = enumerate(text.splitlines(), 1)
    for number, line in lines:
        if not line.strip(' \t,;|"\x1a') or _COMMENT.match(line):
            continue
        parts = [line]
        rest = line
        marks = _most_marks(line)
        while _ends_inside_quotes(rest):
            _, following = next(lines, (0, None))
            # A ditto mark, or a stray one, must not swallow the rows below it.
            if following is None or _most_marks(following.partition('"')[0]) >= max(marks, 1):
                raise InputError(
                    f"Line {number} of the table opens a quotation mark and does not close it.",
                    fix="Remove the mark, or put that cell on one line.",
                )
            parts.append(following)
            rest = f'"{following}'
        yield number, " ".join(parts)


def _most_marks(line: str) -> int:
    """How often the commonest separator occurs in a line."""
    return max(map(line.count, _MARKS))


def _ends_inside_quotes(line: str) -> bool:
    closing_marks = _CELL.findall(line)
    return bool(closing_marks) and not closing_marks[-1]


def split_rows(text: str, *, marks: str = _MARKS, otherwise: str = " ", keep_empty: bool = False) -> list[Row]:
    """A table's rows of trimmed cells, without blank lines, comments and, unless they are kept, empty columns.

    The separator is the first of the ``marks`` that most lines have, or else ``otherwise``.
    """
    records = list(_records(text))
    separator = _separator([line for _, line in records], marks, otherwise)
    rows = [Row(number, _cells(line, separator)) for number, line in records]
    if keep_empty:
        return rows
    return _without_empty_columns(rows)


def _separator(lines: list[str], marks: str, otherwise: str) -> str:
    if otherwise == " " and _have_decimal_commas(lines):
        return " "
    for mark in marks:
        if 2 * sum(mark in line.strip() for line in lines) > len(lines):
            return mark
    return otherwise


def _have_decimal_commas(lines: list[str]) -> bool:
    """Whether the lines are numbers between blanks, so that any commas lie inside the numbers."""
    below_heading = lines[1:] or lines
    are_numbers = all(_DECIMAL_COMMAS.fullmatch(line.strip()) for line in below_heading)
    return are_numbers and not any(", " in line for line in lines)


def _cells(line: str, separator: str) -> list[str]:
    if separator == " ":
        line = line.strip()
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    return [cell.strip() for cell in cells]


def _without_empty_columns(rows: list[Row]) -> list[Row]:
    width = max((len(row.cells) for row in rows), default=0)
    used = [column for column in range(width) if any(row.cell(column) for row in rows)]
    return [Row(line, [cells[column] for column in used if column < len(cells)]) for line, cells in rows]


def read_column(path: Path, headings: tuple[str, ...]) -> list[str]:
    """The cells under the first of these headings that the file has, or all of its cells if it has none."""
    rows = split_rows(read_text(path), otherwise=",")
    for number, top in enumerate(rows):
        titles = [plain_name(cell) for cell in top.cells]
        heading = next((heading for heading in headings if heading in titles), None)
        if heading is not None:
            column = titles.index(heading)
            return [row.cells[column] for row in rows[number + 1 :] if row.cells != top.cells and row.cell(column)]
    return [cell for row in rows for cell in row.cells if cell]


def parse_json(text: str, name: str) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(f"Line {error.lineno} of {name} is not valid JSON: {error.msg}.") from None
