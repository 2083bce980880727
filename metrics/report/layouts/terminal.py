"""Parts as plain text, with a blank line between them."""

import shutil
import textwrap
from collections.abc import Iterable

from ...errors import listed
from ..parts import Block, Cells, Flags, Numbered, Part, Text, has_content
from ..text import plain, printable

_WIDEST = 120
_CASES_NAMED = 4


def paragraph(words: str) -> str:
    return textwrap.fill(printable(words), min(shutil.get_terminal_size((_WIDEST, 0)).columns, _WIDEST))


def lay_out(parts: Iterable[Part], between: str = "\n\n") -> str:
    return between.join(filter(None, map(_part, filter(has_content, parts))))


def _part(part: Part) -> str:
    match part:
        case Text():
            return paragraph(part.words)
        case Flags():
            return printable(part.words)
        case Cells():
            return "\n\n".join(filter(None, [paragraph(part.caption), plain(part.table)]))
        case Numbered():
            lines = (f"{n}. {one.words} See {listed(one.cases, _CASES_NAMED)}." for n, one in enumerate(part.items, 1))
            return "\n".join(map(paragraph, lines))
        case Block(title, [Text(words), *rest]):
            return lay_out([Text(f"{title}: {words}"), *rest], between="\n")
        case Block():
            return lay_out([Text(part.title), *part.parts], between="\n")
    return ""
