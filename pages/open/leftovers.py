"""Clearing what described one reference when another takes its place.

A scan, names or a spacing that stayed would give wrong numbers that look right. They are set aside and not thrown
away, since the new reference may well be of the same kind.
"""

import os
from functools import partial
from pathlib import Path

import streamlit as st

from segsight.errors import listed
from segsight.io import files
from segsight.options import OPTIONS, Group
from segsight.study.roles import ROLES, Content
from segsight.study.tasks import Task

from ..state.callbacks import surely
from ..widgets import show
from .drafts import MANIFEST, RESULTS, Draft, label_of


def follow_the_reference(task: Task, draft: Draft) -> None:
    place = _place_of_the_reference(task, draft)
    if place is None or place == draft.reference:
        return
    if draft.reference is not None:
        for name in [name for name in draft.entries if _is_left_over(draft, name)]:
            draft.set_aside[name] = draft.entries.pop(name)
        draft.metadata = None
    draft.reference = place


def _place_of_the_reference(task: Task, draft: Draft) -> Path | None:
    """A path that is mistyped has none, and a pattern keeps its own while it is being refined."""
    for path in (*draft.paths(MANIFEST), *draft.paths(task.reference_role)):
        place = files.place_of(files.as_path(path))
        if os.path.exists(place):  # noqa: PTH110 (Unlike a Path's, it takes a name that is too long.)
            return place
    return None


def _is_left_over(draft: Draft, name: str) -> bool:
    """How files are read always belongs to those files. Of the rest, what the user has entered is theirs to change."""
    is_inherited = draft[name] == draft.inherited.get(name)
    if name in OPTIONS:
        group = OPTIONS[name].group
        if group in (Group.READING, Group.TRANSFORMS):
            return True
        return is_inherited and group is not Group.SCORING
    if name in ROLES:
        return is_inherited and (ROLES[name].is_optional or ROLES[name].content is Content.IMAGE)
    return is_inherited and name == RESULTS


def offer_back(draft: Draft) -> None:
    """Say what was cleared, unless it has been given anew."""
    names = [name for name in draft.set_aside if name not in draft.entries]
    if not names:
        return
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", wrap=False):
        show.words(f"Cleared with the earlier reference: {listed(map(label_of, names))}.", "note")
        st.button("Put back", on_click=surely(partial(_put_back, draft)))


def _put_back(draft: Draft) -> None:
    draft.entries = draft.set_aside | draft.entries
    draft.set_aside = {}
