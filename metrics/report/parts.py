"""What a report is made of. A section gives these parts, and each of the `layouts` sets them in its own way."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import pandas


@dataclass(frozen=True)
class Text:
    """A paragraph. One that ``is_quiet`` is a rule or a caveat."""

    words: str
    is_quiet: bool = False


@dataclass(frozen=True)
class Conclusion(Text):
    """What the scores show. The paper's table has these beside it."""


@dataclass(frozen=True)
class Flags:
    """Options to type, which no layout may break or reflow."""

    words: str


@dataclass(frozen=True, eq=False)
class Cells:
    """A table of formatted cells. Without rows, it is left out together with its ``caption``.

    On a page, a wide one is split after each ``most_across`` columns, and each piece repeats the first ``naming``.
    """

    table: pandas.DataFrame
    caption: str = ""
    naming: int = 0
    most_across: int | None = None

    @property
    def pieces(self) -> list[pandas.DataFrame]:
        names = list(self.table.columns[: self.naming])
        rest = list(self.table.columns[self.naming :])
        if not (self.most_across and rest):
            return [self.table]
        starts = range(0, len(rest), self.most_across)
        pieces = []
        for first in starts:
            columns = rest[first : first + self.most_across]
            has_cells = (self.table[columns] != "").any(axis=1)
            pieces.append(self.table.loc[has_cells, names + columns])
        return pieces


class Item(NamedTuple):
    words: str
    cases: Sequence[str]


@dataclass(frozen=True)
class Numbered:
    """Statements in their order, each with the cases that show it."""

    items: Sequence[Item]


class Drawing:
    """The place of what one function of `report.pictures` draws from these arguments.

    It is only named here, so that a layout without pictures does not wait for the plotting libraries.
    """

    def __init__(self, name: str, *arguments: object) -> None:
        self.name = name
        self.arguments = arguments


@dataclass(frozen=True)
class Block:
    """Parts that belong together, under a small title."""

    title: str
    parts: Sequence["Part"]


Part = Text | Flags | Cells | Numbered | Drawing | Block


@dataclass(frozen=True)
class Section:
    heading: str
    parts: Sequence[Part]


@dataclass(frozen=True)
class Document:
    title: str
    sections: Sequence[Section]


def quiet(words: str) -> Text:
    return Text(words, is_quiet=True)


def has_content(part: Part) -> bool:
    if isinstance(part, Cells):
        return len(part.table) > 0
    if isinstance(part, Text):
        return bool(part.words.strip())
    return True
