"""What the user is looking at: a case, a method and a structure, under a protocol."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import streamlit as st

from segsight.cohort.pairing import Job
from segsight.evaluation import Result, Scored
from segsight.matching import find
from segsight.scores.catalog import find_metric, percentile_key
from segsight.surfaces.conventions import CONVENTIONS

from . import cache, choices, workspace
from .cache import Request
from .focus import Subject
from .workspace import Study


@dataclass(frozen=True, eq=False)
class Selection(Subject):
    request: Request
    scored: Scored
    beside: Scored | None
    percentile: float

    @classmethod
    def of(cls, request: Request, scored: Scored, beside: Scored | None, percentile: float) -> "Selection":
        return cls((request.for_reading(), scored.method, scored.structure.label), request, scored, beside, percentile)

    @property
    def result(self) -> Result:
        return cache.result(self.request)


def pick_case(*, registration: bool = False) -> tuple[Study, Job]:
    """With previous and next. A scored cohort's cases come worst first."""
    cases = {
        study.address(job): (study, job)
        for study in workspace.studies()
        if study.is_registration == registration
        for job in study.ordered_jobs()
    }
    name, addresses = "pair" if registration else "case", list(cases)
    wanted = choices.linked_value(name)
    if wanted is not None and wanted not in cases:
        st.toast("That case is no longer open. Open it again to see it.")
    at = addresses.index(wanted) if wanted in cases else 0

    def step(offset: int, icon: str, label: str) -> None:
        there = at + offset
        settings: dict[str, Any] = {"disabled": not 0 <= there < len(cases), "help": label, "key": f"step{offset}"}
        st.button("", icon=icon, on_click=lambda: choices.choose(**{name: addresses[there]}), **settings)

    def title(address: str) -> str:
        study, job = cases[address]
        return f"{job.case} · {study.title}" if study.is_cohort else study.title

    step(-1, ":material/chevron_left:", "Previous case")
    address = choices.one_of(name, name.capitalize(), addresses, linked=True, format_func=distinct(addresses, title))
    step(1, ":material/chevron_right:", "Next case")
    return cases[address]


def distinct(options: Sequence[str], title: Callable[[str], str]) -> Callable[[str], str]:
    """Streamlit tells options apart by their text, so equal titles are numbered."""
    titles: dict[str, str] = {}
    counts: dict[str, int] = {}
    for option in options:
        words = title(option)
        counts[words] = counts.get(words, 0) + 1
        titles[option] = words if counts[words] == 1 else f"{words} ({counts[words]})"
    return titles.__getitem__


def pick_request(study: Study, job: Job) -> Request:
    """The convention and the tolerance start from the study's own, and then stay as the user sets them."""
    protocol = study.protocol
    if st.session_state.get("protocol from", (protocol.convention, protocol.tolerance)) != (
        protocol.convention,
        protocol.tolerance,
    ):
        choices.choose(convention=protocol.convention, tolerance=protocol.tolerance)
    st.session_state["protocol from"] = protocol.convention, protocol.tolerance
    hint = "Whose surface and percentile rule to use."
    convention = choices.one_of(
        "convention", "Convention", list(CONVENTIONS), protocol.convention, linked=True, width=150, help=hint
    )
    hint = "For NSD and failure regions: in mm, or in px if there is no spacing."
    tolerance = choices.number(
        "tolerance", "Tolerance", protocol.tolerance, 0, 1e6, step=0.5, format="%g", linked=True, width=125, help=hint
    )
    return Request.of(job, replace(protocol, convention=convention, tolerance=tolerance))


def pick_percentile() -> float:
    return choices.number("percentile", "Percentile", 95, 0, 100, step=1.0, format="%g", linked=True, width=125)


def pick_structure(result: Result, method: str, percentile: float) -> Scored:
    """The list is worst first. It opens on the worst structure that both masks have."""
    robust = find_metric(percentile_key(percentile))
    own = {str(scored.structure.label): scored for scored in result.scored if scored.method == method}
    values = dict(zip(own, result.measure(robust.key, list(own.values())), strict=True))
    labels = sorted(own, key=lambda label: (math.isnan(values[label]), -values[label], own[label].score("dice")))

    def title(label: str) -> str:
        scored = own[label]
        score = (
            f"{values[label]:.1f} {scored.pair.grid.unit}" if math.isfinite(values[label]) else scored.comparison.status
        )
        return f"{scored.structure.title} · {score}"

    # Another case may number a structure differently, or give its number to another.
    wanted = choices.linked_value("structure")
    label, name = st.session_state.get("structure shown", (None, ""))
    if (wanted is not None and wanted not in own) or (
        wanted == label and wanted in own and own[wanted].structure.name != name
    ):
        found = find(
            result.case.pairs[method].structures,
            name if wanted == label and name else wanted if wanted != label else "",
        )
        choices.choose(structure=found and str(found.label))
    default = next((label for label in labels if math.isfinite(values[label])), labels[0])
    heading = f"Structure, worst {robust.short} first"
    label = choices.one_of("structure", heading, labels, default, linked=True, format_func=distinct(labels, title))
    st.session_state["structure shown"] = label, own[label].structure.name
    return own[label]


def pick_methods(
    methods: list[str], *, default: str | None = None, beside: str | None = None, alone: bool = False
) -> tuple[str, str | None]:
    if len(methods) == 1:
        return methods[0], None
    method = choices.one_of("method", "Method", methods, default, linked=True, width=135)
    if alone:
        return method, None
    others = ["", *(other for other in methods if other != method)]
    name = "beside" if beside is None else "beside registration"
    other = choices.one_of(
        name, "Side by side", others, beside if beside in others else "", format_func=lambda one: one or "–", width=135
    )
    return method, other or None


def select(request: Request, method: str, other: str | None, percentile: float, place: Any) -> Selection:
    """``place`` is the container for the structure's picker."""
    result = cache.result(request)
    with place:
        scored = pick_structure(result, method, percentile)
    beside = next((one for one in result.across_methods(scored.structure.label) if one.method == other), None)
    return Selection.of(request, scored, beside, percentile)
