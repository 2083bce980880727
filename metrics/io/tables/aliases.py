"""A table with a row for each structure: its name, then its other spellings."""

import csv
import io
from collections.abc import Mapping, Sequence
from pathlib import Path

from ...errors import InputError
from ...options import plain_name
from .. import files
from .text import read_text, split_rows

HEADINGS = ("structure", "spellings")
_FIRST_HEADINGS = ("structure", "structures", "name", "organ", "roi", "canonical", "standard", "standardname")
_LATER_HEADINGS = ("spelling", "spellings", "alias", "aliases")


def read_aliases(path: Path) -> dict[str, list[str]]:
    """Each structure's other spellings. Several rows for one structure add up."""
    with files.reading(path):
        text = read_text(path)
    # Rows differ in length, and most may have one cell, so the separator is the mark that the most lines have.
    lines = text.splitlines()
    separator = max("\t;|,", key=lambda mark: sum(mark in line for line in lines))
    aliases: dict[str, list[str]] = {}
    for line, cells in split_rows(text, marks="", otherwise=separator):
        if not cells[0]:
            raise InputError(f"Line {line} of {path.name} has no name in its first cell.")
        name, *spellings = (cell.removeprefix("'") for cell in cells if cell)
        if not aliases and plain_name(name) in _LATER_HEADINGS:
            raise InputError(f"{path.name} starts with its column {name}.", fix="Put the structures' names first.")
        if plain_name(name) not in _FIRST_HEADINGS:
            aliases.setdefault(name, []).extend(spellings)
    if not aliases:
        raise InputError(
            f"{path.name} names no structure.", fix="Write a row for each: its name, then other spellings."
        )
    return aliases


def aliases_csv(aliases: Mapping[str, Sequence[str]]) -> bytes:
    """The table as `read_aliases` reads it."""
    text = io.StringIO()
    rows = [HEADINGS, *([name, *spellings] for name, spellings in aliases.items())]
    csv.writer(text, lineterminator="\n").writerows(map(_without_formula, row) for row in rows)
    return text.getvalue().encode("utf-8-sig")


def _without_formula(cell: str) -> str:
    """A name that a spreadsheet would run as a formula gets an apostrophe, which is dropped on reading."""
    if cell[:1] in "=+-@#":
        return f"'{cell}"
    return cell
