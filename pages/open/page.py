"""Opening files."""

import time
from pathlib import Path

import streamlit as st

from segsight.errors import counted, listed

from ..server import access
from ..state import address, workspace
from ..state.studies import OpenStudy
from ..widgets import show
from ..widgets.choices import linked
from ..widgets.pickers import titles
from . import forms, sources

_LISTED = 8


def page() -> None:
    kinds = {"Segmentations": forms.segmentations, "Registrations": forms.registrations}
    if access.is_owner():
        kinds["Saved results"] = forms.saved_results
    address.resume(lambda study: not study)
    st.html(Path(__file__).with_name("style.css"))
    with st.container(key="open", gap="small"):
        kind = linked.segmented("opening", "What to open", list(kinds), size="medium")
        address.write()
        with kinds[kind](), st.container(gap="xsmall"):
            _recent()
    sources.browser()


def _recent() -> None:
    studies = workspace.mine().recent()
    if not studies:
        return
    show.words("Recent studies" if access.is_owner() else "Open now", "heading")
    names = titles(studies)
    for study in studies[:_LISTED]:
        _row(study, names[study.key])
    if len(studies) > _LISTED:
        with st.expander(f"{len(studies) - _LISTED} earlier ones"):
            for study in studies[_LISTED:]:
                _row(study, names[study.key])
    if folder := workspace.mine().kept.folder:
        show.words(
            f"Their paths, options, attributes, scores, marks and coarse shapes are kept in {folder}."
            " No scan or mask is.",
            "quiet",
        )


def _row(opened: OpenStudy, title: str) -> None:
    study = opened.study
    methods = listed(study.judged_methods, 4)
    about = ["" if title.endswith(methods) else methods, counted(len(study.cases), "case") if study.is_cohort else ""]
    about.append(time.strftime("%d %b %Y, %H:%M", time.localtime(opened.entry.opened)))
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", wrap=False):
        st.button("Show", key=f"show-{opened.key}", on_click=forms.show_study, args=(opened,), size="small")
        with st.popover("Remove", key=f"removing-{opened.key}", size="small"):
            if opened.entry.results:
                show.words(f"Your files and {opened.entry.results.name} stay.")
            else:
                fate = "Your files stay." if opened.recent is workspace.mine().kept else "Uploads are deleted too."
                show.words(f"Its scores and marks are deleted, unless another study here has the same files. {fate}")
            st.button("Remove it", key=f"remove-{opened.key}", on_click=workspace.mine().remove, args=(opened,))
        show.words(f"{title}: {' · '.join(filter(None, about))}")
