"""Choosing a study, one of its cases, and the options that change its numbers."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter
from typing import NamedTuple, NoReturn

import streamlit as st

from segsight.errors import InputError, counted, listed
from segsight.library.cohort import Cohort
from segsight.library.comparing import worst_first
from segsight.options import OPTIONS
from segsight.study.study import CaseFiles, Study
from segsight.surfaces.conventions import CONVENTIONS

from ..state import address, uploads, workspace
from ..state.callbacks import surely
from ..state.studies import Changes, OpenStudy
from ..state.view import CHANGES
from ..state.workspace import Absence
from . import show
from .choices import linked

Fits = Callable[[OpenStudy], bool]
_TOLERANCES = frozenset({"tolerance", "tolerances"})  # The common one, and each structure's. One option sets both.
_CASE_LABELS = {"case": "Case", "registration": "Pair"}  # By page.
_REASONS = {
    Absence.REMOVED: "It was removed on the Open page.",
    Absence.UPLOADS: "Its files were uploads, which only their own user can see, and which do not outlast"
    " the dashboard.",
    Absence.OWNERS_ONLY: "Only the owner can see it. If that is you, use the link that segsight printed when it"
    " last started, and then this address.",
    Absence.NOT_KEPT: "It was removed from the recent studies, or was not kept among them.",
    Absence.NO_SUCH_STUDY: "The address names no study and no sample.",
}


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
        if cohort is None:
            return cases
        return {name: cases[name] for name in worst_first(cohort) if name in cases}


def arriving_at(study: OpenStudy) -> dict[str, str | None]:
    """The view's fields for another study, which has its own options and no one else's."""
    return {"study": study.key, "case": None, **dict.fromkeys(CHANGES), **study.entry.changes}


def titles(studies: Sequence[OpenStudy], title_of: Callable[[OpenStudy], str] = attrgetter("title")) -> dict[str, str]:
    """By key. Those that would read alike say more: their methods, then their folders, then their options."""
    details: list[Callable[[Study], str]] = [
        lambda study: listed(study.judged_methods, 3),
        _folder_name,
        lambda study: "; ".join([study.protocol.convention, *study.protocol.choices()]),
    ]
    words = {study.key: title_of(study) for study in studies}
    for detail in details:
        shared = [title for title, count in Counter(words.values()).items() if count > 1]
        for title in shared:
            alike = {one.key: detail(one.study) for one in studies if words[one.key] == title}
            if len(set(alike.values())) > 1:
                words |= {key: f"{title} · {more}" for key, more in alike.items()}
    numbered = distinct(list(words), words.__getitem__)
    return {key: numbered(key) for key in words}


def _folder_name(study: Study) -> str:
    """That of an upload is made up, and tells the user nothing."""
    path = (study.sources.places or study.cases[0].paths)[-1]
    return "uploaded" if uploads.is_upload(path) else path.parent.name


def distinct(options: Sequence[str], title: Callable[[str], str]) -> Callable[[str], str]:
    """Streamlit tells options apart by their text, so equal titles are numbered."""
    numbered: dict[str, str] = {}
    counts: Counter[str] = Counter()
    for option in options:
        words = title(option)
        counts[words] += 1
        numbered[option] = words if counts[words] == 1 else f"{words} ({counts[words]})"
    return numbered.__getitem__


def _refuse(message: str) -> NoReturn:
    """End the page with the reason why its address cannot be shown."""
    show.words(message, "problem")
    st.button("Open files", on_click=address.go_to, args=("open",), kwargs={"study": None})
    st.stop()


def _offered(fits: Fits) -> list[OpenStudy]:
    """The studies that a page could show: the user's own, and then the samples."""
    mine = workspace.mine()
    return list(filter(fits, [*mine.in_use(), *mine.samples.values()]))


def _shown(fits: Fits) -> Shown:
    """The study that the view names. Another is shown only if it names none."""
    mine = workspace.mine()

    def is_fitting(key: str) -> bool:
        study = mine.find(key)
        return study is not None and fits(study)

    if not address.resume(is_fitting):
        first = _offered(fits)[0]
        address.fill_in(study=first.key, **{**first.entry.changes, **address.view().changes})
    view = address.view()
    opened = mine.find(view.study)
    if opened is None:
        address.write()
        _refuse(f"This study is not open here. {_REASONS[mine.why_absent(view.study)]}")
    if not fits(opened):
        _refuse(f"{opened.title} cannot be shown on this page.")
    try:
        opened.restore()
        opened.under(view.changes)
    except InputError as error:
        _refuse(show.in_words(error.message))
    if address.is_edited() and view.changes != opened.entry.changes:
        opened.update(changes=view.changes)
    return Shown(opened, view.changes)


def pick_cohort() -> Shown:
    def fits(study: OpenStudy) -> bool:
        return study.study.is_cohort

    shown = _shown(fits)
    studies = _offered(fits)
    by_key = {study.key: study for study in studies}
    names = titles(studies)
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


class _Listed(NamedTuple):
    """A line in the list of cases. A study of one case needs no name for its ``case``."""

    study: OpenStudy
    case: str


def pick_case(page: str) -> tuple[Shown, CaseFiles]:
    """With previous and next, which stay within a cohort, or among the single cases."""

    def fits(study: OpenStudy) -> bool:
        return study.page == page

    shown = _shown(fits)
    cases = shown.cases()
    case = _case_in_view(shown.opened, cases)
    address.write()
    in_order = list(dict.fromkeys([*cases, case.name]))  # One that is left out can still be asked for.
    _list_cases(_offered(fits), shown.opened, in_order, case.name)
    return shown, case


def _case_in_view(opened: OpenStudy, cases: dict[str, CaseFiles]) -> CaseFiles:
    """The one that the view names, or else the first of these."""
    first = next(iter(cases.values()))
    if not opened.study.is_cohort:
        return first
    wanted = address.view().case
    if not wanted:
        address.fill_in(case=first.name)
        return first
    every_case = {case.name: case for case in opened.study.cases} | cases
    if wanted not in every_case:
        _refuse(f"{opened.title} has no case {wanted}.")
    return every_case[wanted]


def _lines(studies: Sequence[OpenStudy], opened: OpenStudy, in_order: Sequence[str]) -> dict[str, _Listed]:
    """Every case of these studies, by its key in the list. Those of the open one come ``in_order``."""
    lines = {}
    for study in studies:
        names = in_order if study is opened else [case.name for case in study.study.cases]
        for name in names:
            lines[f"{study.key}/{name}"] = _Listed(study, name if study.study.is_cohort else "")
    return lines


def _list_cases(studies: Sequence[OpenStudy], opened: OpenStudy, in_order: Sequence[str], case: str) -> None:
    lines = _lines(studies, opened, in_order)
    names = titles(studies)
    here = f"{opened.key}/{case}"
    label = _CASE_LABELS[opened.page]
    if opened.study.is_cohort:
        walk = [key for key, line in lines.items() if line.study is opened]
        label += f" {walk.index(here) + 1:,} of {len(walk):,}"
    else:
        walk = [key for key, line in lines.items() if not line.case]

    def go(key: str) -> None:
        line = lines[key]
        if line.study is opened:
            address.edit(case=line.case)
        else:
            address.edit(**arriving_at(line.study) | {"case": line.case})

    def step(offset: int, icon: str, hint: str) -> None:
        there = walk.index(here) + offset
        is_at_the_end = not 0 <= there < len(walk)
        on_click = surely(lambda: go(walk[there]))
        st.button("", icon=icon, help=hint, key=f"step{offset}", disabled=is_at_the_end, on_click=on_click)

    def title(key: str) -> str:
        line = lines[key]
        return " · ".join(filter(None, [line.case, names[line.study.key]]))

    step(-1, ":material/chevron_left:", "Previous case")
    linked.shown("case", label, list(lines), here, format_func=title, on_change=go)
    step(1, ":material/chevron_right:", "Next case")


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


def change_method(shown: Shown, method: str, **options: object) -> None:
    """From a widget's callback: read one method's files in another way."""
    address.edit(by_method=shown.study.protocol.with_method_options(method, **options).by_method_text)
