"""Choosing within a case: the method, a second one beside it, and the structure."""

from dataclasses import dataclass

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from segsight.case.result import Result, StructureScores
from segsight.masks.structure import find

from ..state import address, cache
from ..state.cache import Request
from .choices import linked
from .drawing import Drawing
from .pickers import distinct

# Of a list of methods, in pixels.
_NARROWEST = 120
_WIDEST = 210


@dataclass(frozen=True, eq=False)
class Selection:
    """The structure that a page shows, as ``scored`` for the chosen method, and for the one ``beside`` it."""

    request: Request
    scored: StructureScores
    beside: StructureScores | None
    drawing: Drawing

    @property
    def percentile(self) -> float:
        return self.drawing.percentile

    @property
    def shown(self) -> list[StructureScores]:
        return [scored for scored in (self.scored, self.beside) if scored]

    @property
    def key(self) -> tuple[object, ...]:
        """The same for as long as the same masks are shown."""
        return self.request.for_reading(), self.scored.method, self.scored.structure.label

    @property
    def result(self) -> Result:
        return cache.result(self.request)


@dataclass(frozen=True)
class Slots:
    """Room in the row of controls for the pickers that can be filled only once the case is scored."""

    structure: DeltaGenerator
    methods: DeltaGenerator

    @classmethod
    def reserve(cls) -> "Slots":
        return cls(st.container(), st.container(horizontal=True, width="content", gap="xsmall"))


def naming(scored: StructureScores) -> dict[str, str | None]:
    """The view's fields for this structure."""
    return {"structure": str(scored.structure.label), "name": scored.structure.name}


def _wanted(by_label: dict[str, StructureScores]) -> str | None:
    """Another case may number a structure differently, or give its number to another. A link may give a name alone."""
    view = address.view()
    if view.structure in by_label and view.name in ("", by_label[view.structure].structure.name):
        return view.structure
    wanted = view.name or view.structure
    if not wanted:
        return None
    found = find([scored.structure for scored in by_label.values()], wanted)
    return str(found.label) if found else None


def pick_structure(result: Result, method: str, percentile: float) -> StructureScores:
    by_label = {str(scored.structure.label): scored for scored in result.worst_first(method, percentile)}
    labels = list(by_label)
    label = _wanted(by_label) or str(result.worst(method, percentile).structure.label)
    linked.shown(
        "structure",
        "Structure",
        labels,
        label,
        format_func=distinct(labels, lambda one: by_label[one].structure.title),
        on_change=lambda chosen: address.edit(**naming(by_label[chosen])),
    )
    address.imply(**naming(by_label[label]))
    return by_label[label]


def _width(methods: list[str]) -> int:
    """So that long names can be told apart."""
    return min(max(50 + 7 * max(map(len, methods)), _NARROWEST), _WIDEST)


def pick_method(methods: list[str], slots: Slots, default: str | None = None) -> str:
    """A single method needs no picker."""
    if len(methods) == 1:
        return methods[0]
    with slots.methods:
        return linked.one_of("method", "Method", methods, default, width=_width(methods))


def pick_readable_method(request: Request, slots: Slots) -> str:
    """The chosen method or, for want of a choice, the first that can be read."""
    methods = list(request.case.methods)
    errors = cache.result(request).errors
    first_readable = next((method for method in methods if method not in errors), None)
    return pick_method(methods, slots, first_readable)


def pick_beside(methods: list[str], method: str, slots: Slots, default: str = "") -> str | None:
    """A second method, to show side by side with ``method``."""
    others = [other for other in methods if other != method]
    if not others:
        return None
    if default not in others:
        default = ""
    options = ["", *others]
    with slots.methods:
        chosen = linked.one_of(
            "beside", "Side by side", options, default, format_func=lambda name: name or "–", width=_width(options)
        )
    return chosen or None


def select(request: Request, method: str, other: str | None, drawing: Drawing, slots: Slots) -> Selection:
    """Let the user pick one of the method's structures, and find it under the ``other`` method too."""
    result = cache.result(request)
    with slots.structure:
        scored = pick_structure(result, method, drawing.percentile)
    beside = next((one for one in result.across_methods(scored.structure.label) if one.method == other), None)
    return Selection(request, scored, beside, drawing)
