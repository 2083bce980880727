"""A report as one self-contained page with its pictures, which opens offline. `page.html` sets each part."""

from collections.abc import Iterable, Iterator
from importlib import resources

import jinja2
from plotly.offline import get_plotlyjs

from ...errors import InputError, listed
from ...viewer import bundle
from .. import pictures, text
from ..parts import Block, Document, Drawing, Part, has_content, quiet
from .prose import CASES_NAMED, CAVEAT


def lay_out(document: Document) -> str:
    template = jinja2.Template((resources.files(__package__) / "page.html").read_text("utf-8"), autoescape=True)
    return template.render(
        title=document.title,
        caveat=CAVEAT,
        sections=[(section.heading, list(_drawn(section.parts))) for section in document.sections],
        kind=lambda part: type(part).__name__,
        named=lambda cases: listed(cases, CASES_NAMED),
        table=text.html,
        plotly=get_plotlyjs(),
        viewer=bundle,
    )


def _drawn(parts: Iterable[Part]) -> Iterator[object]:
    """With each drawing made, and each block followed by its own parts. A drawing that fails says why."""
    for part in filter(has_content, parts):
        if isinstance(part, Drawing):
            try:
                yield from getattr(pictures, part.name)(*part.arguments)
            except InputError as error:
                yield quiet(f"There is no picture. {error.problem}")
            continue
        yield part
        if isinstance(part, Block):
            yield from _drawn(part.parts)
