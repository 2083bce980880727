"""Choosing a study, one of its cases, and the options that change its numbers."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NoReturn

import streamlit as st

from segsight.errors import InputError, counted, listed
from segsight.library.cohort import Cohort
from segsight.library.comparing import worst_first
from segsight.options import OPTIONS
from segsight.study.study import CaseFiles, Study
from segsight.surfaces.conventions import CONVENTIONS

from ..state import address, workspace
from ..state.studies import Changes, OpenStudy
from ..state.view import CHANGES
from . import show
from .choices import linked

Fits = Callable[[OpenStudy], bool]
_TOLERANCES = frozenset({"tolerance", "tolerances"})  # The common one, and each structure's. One option sets both.


@dataclass(frozen=True, eq=False)
class Shown:
    """An open study under the view's changes. Every page takes its numbers from ``study``."""

    opened: OpenStudy
    changes: Changes

    @cached_property
    def study(self) -> Study:
        return self.opened.under(self.changes)

    @property
    def cohort(self) -> Cohort | None:
        return self.opened.scored(self.changes)

    def cases(self) -> dict[str, CaseFiles]:
        """A scored cohort's come worst first."""
        cases = {case.name: case for case in self.study.cases}
        cohort = self.cohort or self.opened.scored({})
        return {name: cases[name] for name in worst_first(cohort) if name in cases} if cohort else cases


def arriving_at(study: OpenStudy) -> dict[str, str | None]:
    """The view's fields for another study, which has its own options and no one else's."""
    return {"study": study.key, "case": None, **dict.fromkeys(CHANGES), **study.entry.changes}


def titles(studies: Sequence[OpenStudy]) -> dict[str, str]:
    """By key. Those that would read alike say more: their methods, then their folders, then their options."""
    details: list[Callable[[Study], str]] = [
        lambda study: listed(study.judged_methods, 3),
        lambda study: (study.sources.places or study.cases[0].paths)[-1].parent.name,
        lambda study: "; ".join([study.protocol.convention, *study.protocol.choices()]),
    ]
    words = {study.key: study.title for study in studies}
    for detail in details:
        for title, count in Counter(words.values()).items():
            alike = {one.key: detail(one.study) for one in studies if count > 1 and words[one.key] == title}
            if len(set(alike.values())) > 1:
                words |= {key: f"{title} · {more}" for key, more in alike.items()}
    return dict(zip(words, map(distinct(list(words), words.__getitem__), words), strict=True))


def distinct(options: Sequence[str], title: Callable[[str], str]) -> Callable[[str], str]:
    """Streamlit tells options apart by their text, so equal titles are numbered."""
    numbered: dict[str, str] = {}
    counts: Counter[str] = Counter()
    for option in options:
        words = title(option)
        counts[words] += 1
        numbered[option] = words if counts[words] == 1 else f"{words} ({counts[words]})"
    return numbered.__getitem__


def _gone(message: str) -> NoReturn:
    show.words(message, "problem")
    st.button("Open files", on_click=address.go_to, args=("open",), kwargs={"study": None})
    st.stop()


def _shown(fits: Fits) -> tuple[Shown, list[OpenStudy]]:
    """The study that the view names, and all that this page could show."""
    mine = workspace.mine()

    def is_fitting(key: str) -> bool:
        return bool((study := mine.find(key)) and fits(study))

    if not address.resume(is_fitting):
        first = next(filter(fits, [*mine.in_use(), *mine.samples.values()]))
        address.fill_in(study=first.key, **{**first.entry.changes, **address.view().changes})
    view = address.view()
    if not (opened := mine.find(view.study)):
        _gone(
            "This address is of a study that is not open here. It was removed, or its files were uploads, which do"
            " not outlast the dashboard."
        )
    if not fits(opened):
        _gone(f"{opened.title} cannot be shown on this page.")
    try:
        opened.restore()
        opened.under(view.changes)
    except InputError as error:
        _gone(show.in_words(error.message))
    if address.is_edited() and view.changes != opened.entry.changes:
        opened.update(changes=view.changes)
    return Shown(opened, view.changes), list(filter(fits, [*mine.in_use(), *mine.samples.values()]))


def pick_cohort() -> Shown:
    shown, studies = _shown(lambda one: one.study.is_cohort)
    by_key, names = {one.key: one for one in studies}, titles(studies)
    linked.shown(
        "study",
        "Cohort",
        list(by_key),
        shown.opened.key,
        format_func=lambda key: f"{names[key]} · {counted(len(by_key[key].study.cases), 'case')}",
        on_change=lambda key: address.edit(**arriving_at(by_key[key])),
    )
    address.write()
    return shown


def pick_case(page: str) -> tuple[Shown, CaseFiles]:
    """With previous and next, which stay within a cohort, or among the single cases."""
    shown, studies = _shown(lambda one: one.page == page)
    opened, cases, names = shown.opened, shown.cases(), titles(studies)
    wanted = address.view().case if opened.study.is_cohort else ""
    if wanted and wanted not in cases:
        if all(case.name != wanted for case in opened.study.cases):
            _gone(f"{opened.title} has no case {wanted}.")
        cases[wanted] = next(case for case in opened.study.cases if case.name == wanted)  # It is left out.
    case = cases[wanted] if wanted else next(iter(cases.values()))
    if opened.study.is_cohort and not wanted:
        address.fill_in(case=case.name)
    address.write()

    places: dict[str, tuple[OpenStudy, str]] = {}
    for one in studies:
        in_order = cases if one is opened else [case.name for case in one.study.cases]
        places |= {f"{one.key}/{name}": (one, name if one.study.is_cohort else "") for name in in_order}
    here = f"{opened.key}/{case.name}"
    if opened.study.is_cohort:
        walk = [key for key, (one, _) in places.items() if one is opened]
    else:
        walk = [key for key, (_, name) in places.items() if not name]
    at = walk.index(here)

    def go(key: str) -> None:
        study, name = places[key]
        address.edit(**({} if study is opened else arriving_at(study)) | {"case": name})

    def step(offset: int, icon: str, label: str) -> None:
        there = at + offset
        settings: dict[str, Any] = {"disabled": not 0 <= there < len(walk), "help": label, "key": f"step{offset}"}
        st.button("", icon=icon, on_click=lambda: go(walk[there]), **settings)

    def title(key: str) -> str:
        study, name = places[key]
        return f"{name} · {names[study.key]}" if name else names[study.key]

    label = "Pair" if page == "registration" else "Case"
    label += f" {at + 1:,} of {len(walk):,}" if opened.study.is_cohort else ""
    step(-1, ":material/chevron_left:", "Previous case")
    linked.shown("case", label, list(places), here, format_func=title, on_change=go)
    step(1, ":material/chevron_right:", "Next case")
    return shown, case


def pick_protocol(shown: Shown) -> None:
    protocol = shown.study.protocol
    linked.one_of(
        "convention", "Convention", list(CONVENTIONS), protocol.convention, width=120, help=OPTIONS["convention"].help
    )
    hint = "For NSD and failure regions: in mm, or in px if there is no spacing."
    tolerance = protocol.tolerance
    linked.number(
        "tolerance", "Tolerance", tolerance, 0, max(1e6, tolerance), step=0.5, format="%g", width=112, help=hint
    )


def changes_bar(shown: Shown, controlled: Collection[str] = ("convention", "tolerance")) -> None:
    """The options that differ from the study's, and a way back, except those that a control on the page shows."""
    opened = shown.opened.study.protocol
    protocol = shown.study.protocol
    names = [name for name in (*CHANGES, "tolerances") if name != "cases" and name not in controlled]
    changed = [name for name in names if getattr(protocol, name) != getattr(opened, name)]
    if not changed:
        return
    told = [words for name in changed if name not in _TOLERANCES for words in protocol.in_words(name)]
    undone = [name for name in changed if name not in _TOLERANCES]
    if not _TOLERANCES.isdisjoint(changed):
        unit = shown.cohort.unit if shown.cohort else "mm or px"
        told.append(f"tolerance: {protocol.tolerance_text(unit)}")
        undone.append("tolerance")
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        show.words(f"Changed on all its pages, but not in the saved results: {'; '.join(told)}.", "note")
        st.button("Undo", on_click=address.edit, kwargs=dict.fromkeys(undone))


def change_method(shown: Shown, method: str, **options: Any) -> None:
    """From a widget's callback: read one method's files in another way."""
    address.edit(by_method=shown.study.protocol.with_method_options(method, **options).by_method_text)
