"""Small text tables, as people and spreadsheets save them."""

import csv
import re
from pathlib import Path

from charset_normalizer import from_bytes

from ..errors import InputError

_LARGEST = 64 << 20


def read_text(path: Path) -> str:
    if path.stat().st_size > _LARGEST:
        raise InputError(f"{path.name} is over {_LARGEST >> 20} MB, too large for a table.")
    match = from_bytes(path.read_bytes(), cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    if match is None:
        raise InputError(f"{path.name} is not a text file.", fix="Save it as CSV, in UTF-8.")
    return str(match).lstrip("\ufeff")


def split_rows(text: str) -> list[tuple[int, list[str]]]:
    """Each line's number and trimmed cells, without blank lines, comments and empty columns.

    The separator is the first of tab, semicolon, bar and comma that most lines have, or else blanks.
    """
    lines = [
        (number, line)
        for number, line in enumerate(text.splitlines(), 1)
        if line.strip(' \t,;|"\x1a') and not line.lstrip('" ').startswith(("#", "sep="))
    ]
    separator = next((mark for mark in "\t;|," if 2 * sum(mark in line.strip() for _, line in lines) > len(lines)), " ")
    if all(
        re.fullmatch(r"(\S+ +)?-?\d+(,\d+)?( +-?\d+(,\d+)?)+", line.strip()) for _, line in lines[1:] or lines
    ) and not any(", " in line for _, line in lines):
        separator = " "  # Those commas are decimal commas.
    rows = []
    for number, line in lines:
        cells = next(
            csv.reader([line.strip() if separator == " " else line], delimiter=separator, skipinitialspace=True)
        )
        rows.append((number, [cell.strip() for cell in cells]))
    width = max((len(cells) for _, cells in rows), default=0)
    used = [column for column in range(width) if any(column < len(cells) and cells[column] for _, cells in rows)]
    return [(number, [cells[column] for column in used if column < len(cells)]) for number, cells in rows]
