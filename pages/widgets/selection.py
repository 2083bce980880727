"""Choosing within a case: the methods, the structure and the percentile."""

from dataclasses import dataclass
from typing import Any

from segsight.case.result import Result, StructureScores
from segsight.masks.structure import find

from ..state import address, cache
from ..state.cache import Request
from .choices import linked
from .drawing import Drawing
from .pickers import distinct

_NARROWEST, _WIDEST = 120, 210  # Of a list of methods, in pixels.


@dataclass(frozen=True, eq=False)
class Selection:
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
        return self.request.for_reading(), self.scored.method, self.scored.structure.label

    @property
    def result(self) -> Result:
        return cache.result(self.request)


def naming(scored: StructureScores) -> dict[str, str | None]:
    """The view's fields for this structure."""
    return {"structure": str(scored.structure.label), "name": scored.structure.name}


def _wanted(by_label: dict[str, StructureScores]) -> str | None:
    """Another case may number a structure differently, or give its number to another. A link may give a name alone."""
    view, structures = address.view(), [scored.structure for scored in by_label.values()]
    if view.structure in by_label and view.name in ("", by_label[view.structure].structure.name):
        return view.structure
    found = find(structures, view.name or view.structure) if view.name or view.structure else None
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


def pick_method(methods: list[str], place: Any, default: str | None = None) -> str:
    with place:
        return (
            methods[0]
            if len(methods) == 1
            else linked.one_of("method", "Method", methods, default, width=_width(methods))
        )


def pick_beside(methods: list[str], method: str, place: Any, default: str = "") -> str | None:
    others = ["", *(other for other in methods if other != method)]
    if len(others) == 1:
        return None
    settings: dict[str, Any] = {"format_func": lambda one: one or "–", "width": _width(others)}
    with place:
        return linked.one_of("beside", "Side by side", others, default if default in others else "", **settings) or None


def select(request: Request, method: str, other: str | None, drawing: Drawing, place: Any) -> Selection:
    """``place`` is the container for the structure's picker."""
    result = cache.result(request)
    with place:
        scored = pick_structure(result, method, drawing.percentile)
    beside = next((one for one in result.across_methods(scored.structure.label) if one.method == other), None)
    return Selection(request, scored, beside, drawing)


def readable_method(request: Request, place: Any) -> str:
    """The chosen method or, for want of a choice, the first that can be read."""
    methods, errors = list(request.case.methods), cache.result(request).errors
    return pick_method(methods, place, next((one for one in methods if one not in errors), None))
