"""Small text tables, as people and spreadsheets save them."""

import csv
import json
import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...errors import InputError
from ...options import plain_name

_LARGEST = 64 << 20
# A spreadsheet's error is a spoilt cell, and no comment.
_COMMENT = re.compile(r'[" ]*(sep=|#(?!N/A|NAME\?|(REF|VALUE|NUM|NULL|DIV/0|SPILL|CALC)!))')
_MARKS = "\t;|,"
_CELL = re.compile(rf'(?:^|(?<=[{_MARKS}])) *"(?:[^"]|"")*+("?)')  # A quoted one, and its closing mark.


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
    """NaN if it is none. A comma is a decimal comma: coordinates never reach the thousands that group digits."""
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
        parts, rest, marks = [line], line, max(map(line.count, _MARKS))
        while _CELL.findall(rest)[-1:] == [""]:
            following = next(lines, (0, None))[1]
            # A ditto mark, or a stray one, must not swallow the rows below it.
            if following is None or max(map(following.partition('"')[0].count, _MARKS)) >= max(marks, 1):
                raise InputError(
                    f"Line {number} of the table opens a quotation mark and does not close it.",
                    fix="Remove the mark, or put that cell on one line.",
                )
            parts.append(following)
            rest = f'"{following}'
        yield number, " ".join(parts)


def split_rows(
    text: str, *, marks: str = _MARKS, otherwise: str = " ", keep_empty: bool = False
) -> list[tuple[int, list[str]]]:
    """Each line's number and trimmed cells, without blank lines, comments and empty columns.

    The separator is the first of the ``marks`` that most lines have, or else ``otherwise``.
    """
    lines = list(_records(text))
    separator = next(
        (mark for mark in marks if 2 * sum(mark in line.strip() for _, line in lines) > len(lines)), otherwise
    )
    if (
        otherwise == " "
        and all(re.fullmatch(r"(\S+ +)?-?\d+(,\d+)?( +-?\d+(,\d+)?)+", line.strip()) for _, line in lines[1:] or lines)
        and not any(", " in line for _, line in lines)
    ):
        separator = " "  # Those commas are decimal commas.
    rows = []
    for number, line in lines:
        cells = next(
            csv.reader([line.strip() if separator == " " else line], delimiter=separator, skipinitialspace=True)
        )
        rows.append((number, [cell.strip() for cell in cells]))
    width = max((len(cells) for _, cells in rows), default=0)
    used = [
        column
        for column in range(width)
        if keep_empty or any(column < len(cells) and cells[column] for _, cells in rows)
    ]
    return [(number, [cells[column] for column in used if column < len(cells)]) for number, cells in rows]


def read_column(path: Path, headings: tuple[str, ...]) -> list[str]:
    """The cells under the first of these headings that the file has, or all of its cells if it has none."""
    rows = [cells for _, cells in split_rows(read_text(path), otherwise=",")]
    for number, cells in enumerate(rows):
        titles = [plain_name(cell) for cell in cells]
        for column in (titles.index(heading) for heading in headings if heading in titles):
            return [row[column] for row in rows[number + 1 :] if row != cells and any(row[column : column + 1])]
    return [cell for cells in rows for cell in cells if cell]


def parse_json(text: str, name: str) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(f"Line {error.lineno} of {name} is not valid JSON: {error.msg}.") from None
