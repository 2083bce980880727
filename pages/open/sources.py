"""The box in which one field's files are given: by dropping them or, for the owner, by their paths."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from ..server import access
from ..state.callbacks import surely
from ..widgets import show
from . import browsing, drops
from .drafts import Draft, takes_several


def source(draft: Draft, name: str, label: str, hint: str = "", *, droppable: bool = True) -> None:
    """One with a ``hint`` is roomy, and one without is tight. See style.css."""
    look = "roomy" if hint else "tight"
    with st.container(border=True, gap="xsmall", height="stretch", key=f"source-{look}-{name}"):
        show.words(label, "lead")
        if hint:
            show.words(hint, "quiet")
        if access.is_owner():
            _path(draft, name, label)
        if droppable:
            key = draft.uploader_key(name)
            st.file_uploader(f"{label}: files", accept_multiple_files=True, key=key, label_visibility="collapsed")
            _dropped(draft, name)


def _path(draft: Draft, name: str, label: str) -> None:
    placeholder = "A path, or a pattern with {case}"
    if takes_several(name):
        placeholder = "Paths or patterns, with ; between them"
    typed = draft[name].typed
    # Only a pattern is followed key by key. Half a folder's path is another folder, perhaps a vast one.
    live = "400ms" if "{case}" in typed else False
    with st.container(horizontal=True, gap="xsmall", wrap=False):
        draft.path_field(name, f"{label}: path").show(st.text_input, typed, str, placeholder=placeholder, live=live)
        st.button("Browse", key=f"browse-{name}", on_click=surely(partial(browsing.start, draft, name)))


def _dropped(draft: Draft, name: str) -> None:
    entered = draft[name]
    for number, drop in enumerate(entered.drops):
        held(drops.in_words(drop), f"{name}-{number}", partial(drops.remove, draft, name, drop))
    if entered.drops and entered.typed.strip():
        show.words("The dropped files are used, and the path is not.", "quiet")
    if error := draft.refused_drops.get(name):
        show.problem(error)


def held(words: str, key: str, remove: Callable[[], None]) -> None:
    """A line for something that the form holds without a path, with a cross that takes it out."""
    with st.container(horizontal=True, gap="xxsmall", vertical_alignment="center", wrap=False, key=f"held-{key}"):
        show.words(words, "reading")
        label = show.as_label(f"Take out {words}")
        st.button(label, key=f"row-delete-{key}", icon=":material/close:", type="tertiary", on_click=surely(remove))
