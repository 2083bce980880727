"""A report as Markdown, without its pictures."""

from ...errors import listed
from ..parts import Block, Cells, Document, Flags, Numbered, Text
from ..text import markdown_cells, markdown_text, one_line
from . import prose


def lay_out(document: Document) -> str:
    paragraphs = [f"# {markdown_text(document.title)}", prose.CAVEAT]
    for heading, parts in prose.sections(document):
        paragraphs += [f"## {markdown_text(heading)}", *map(_part, parts)]
    return "\n\n".join(paragraphs) + "\n"


def _part(part: Text | Flags | Cells | Numbered | Block) -> str:
    match part:
        case Text():
            return markdown_text(part.words)
        case Flags():
            return f"    {one_line(part.words)}"
        case Cells():
            return "\n\n".join(filter(None, [markdown_text(part.caption), *map(markdown_cells, part.pieces)]))
        case Numbered():
            items = (f"{one.words} See {listed(one.cases, prose.CASES_NAMED)}." for one in part.items)
            return "\n".join(f"{number}. {markdown_text(item)}" for number, item in enumerate(items, 1))
        case Block():
            return f"### {markdown_text(part.title)}"
