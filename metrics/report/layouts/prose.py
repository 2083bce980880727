"""What the layouts without pictures share: a report's sections with nothing in them that only a picture gives."""

from collections.abc import Iterable, Iterator

from ..parts import Block, Cells, Document, Drawing, Flags, Numbered, Part, Text, has_content

CAVEAT = "For research. segsight is not a medical device."
CASES_NAMED = 12  # Of one finding.


def sections(document: Document) -> Iterator[tuple[str, list[Text | Flags | Cells | Numbered | Block]]]:
    """Each heading with its parts. A block is followed by its own, so that only its title is left to set."""
    for section in document.sections:
        if parts := list(_flat(section.parts)):
            yield section.heading, parts


def _flat(parts: Iterable[Part]) -> Iterator[Text | Flags | Cells | Numbered | Block]:
    for part in filter(has_content, parts):
        if not isinstance(part, Drawing):
            yield part
        if isinstance(part, Block):
            yield from _flat(part.parts)
