"""The library's one way up to the reports, by which its results show themselves in a notebook."""

from types import ModuleType

HEIGHT = 760  # Of a viewer, in pixels.


def notebook() -> ModuleType:
    """Imported when it is needed, since the plotting libraries take a second to load."""
    from ..report import notebook

    return notebook
