"""The list of the user's studies, with what becomes of each when the dashboard ends."""

import time
from collections.abc import Sequence
from functools import partial

import streamlit as st

from segsight.errors import counted, listed

from ..server import access
from ..state import address, uploads, workspace
from ..state.callbacks import surely
from ..state.studies import OpenStudy
from ..widgets import show
from ..widgets.pickers import arriving_at, titles
from .forms import FORMS
from .refill import can_refill, refill

_LISTED = 8


def show_studies() -> None:
    mine = workspace.mine()
    studies = mine.recent()
    names = titles(studies, _with_methods)
    of_uploads = [study for study in studies if study.recent is mine.passing]
    kept = [study for study in studies if study.recent is not mine.passing]
    if of_uploads:
        _list("Uploads", of_uploads, names)
        end = "the dashboard ends" if access.is_owner() else "you leave"
        show.words(f"Their files, scores and marks last only until {end}. Export what you need.", "quiet")
    if kept:
        _list("Recent studies", kept, names)
        if mine.kept.folder:
            what = "Their paths, options, attributes, scores, marks and coarse shapes"
            show.words(f"{what} are kept in {mine.kept.folder}. No scan or mask is.", "quiet")
        else:
            show.words("Only what is in a results file outlasts the dashboard.", "quiet")


def _with_methods(opened: OpenStudy) -> str:
    return f"{opened.title} · {listed(opened.study.judged_methods, 4)}"


def _list(heading: str, studies: Sequence[OpenStudy], names: dict[str, str]) -> None:
    show.words(heading, "heading")
    for study in studies[:_LISTED]:
        _row(study, names[study.key])
    if earlier := studies[_LISTED:]:
        with st.expander(f"{len(earlier)} earlier ones"):
            for study in earlier:
                _row(study, names[study.key])


def _row(opened: OpenStudy, title: str) -> None:
    details = [time.strftime("%d %b %Y, %H:%M", time.localtime(opened.entry.opened))]
    if opened.study.is_cohort:
        details.insert(0, counted(len(opened.study.cases), "case"))
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", wrap=False):
        st.button("Show", key=f"show-{opened.key}", size="small", on_click=surely(partial(_show, opened)))
        st.button(
            "Edit",
            key=f"edit-{opened.key}",
            size="small",
            help="Fill in the form with it, to change an option or add a method",
            disabled=not can_refill(opened),
            on_click=surely(partial(_edit_or_say_why_not, opened)),
        )
        with st.popover("Remove", key=f"removing-{opened.key}", size="small"):
            show.words(_what_removing_does(opened))
            st.button("Remove it", key=f"remove-{opened.key}", on_click=workspace.mine().remove, args=(opened,))
        show.words(" · ".join([title, *details]))


def _show(opened: OpenStudy) -> None:
    address.go_to(opened.home, **arriving_at(opened))


def edit(opened: OpenStudy) -> None:
    """Fill in the form of its task, and turn to that form."""
    refill(opened)
    address.edit(opening=FORMS[opened.study.task].title)


def _edit_or_say_why_not(opened: OpenStudy) -> None:
    with show.problems():
        opened.restore()  # A results file may have been written again since it was opened.
        edit(opened)


def _what_removing_does(opened: OpenStudy) -> str:
    has_uploads = any(map(uploads.is_upload, opened.study.sources.paths))
    files = "Uploads are deleted too." if has_uploads else "Your files stay."
    if opened.entry.results:
        return f"Its scores and marks stay in {opened.entry.results.name}. {files}"
    return f"Its scores and marks are deleted, unless another study here has the same files. {files}"
