"""The Learn page: the list of lessons and exercises, beside the one that is open."""

from collections.abc import Callable
from typing import NamedTuple

import streamlit as st

from segsight.lessons.course import COURSE
from segsight.viewer.lists import Row

from ..state import address
from ..state.view import SUBJECT
from ..viewer.components import places
from ..widgets import show
from .advice import advice_view
from .guessing import guessing_view
from .lesson import lesson_view
from .own_case import own_case_view
from .sandbox import sandbox_view

OWN_CASE = "my-case"


class _Exercise(NamedTuple):
    title: str
    view: Callable[[], None]


class _Entry(NamedTuple):
    """A lesson or an exercise in the list, under the heading of its ``part``."""

    key: str
    part: str
    title: str


_EXERCISES = {
    "guess": _Exercise("Guess first", guessing_view),
    "sandbox": _Exercise("Sandbox", sandbox_view),
    OWN_CASE: _Exercise("Try it on my case", own_case_view),
    "which": _Exercise("Which metric to report?", advice_view),
}


def _choose(key: str) -> None:
    """Only one's own case has a study in its address, which is taken from the page that was open last."""
    subject = address.latest_subject() if key == OWN_CASE else dict.fromkeys(SUBJECT)
    address.edit(**subject, lesson=key, overlay=None, metric=None)


def page() -> None:
    address.resume(lambda study: not study)
    key = address.view().get("lesson") or ""
    if key not in COURSE and key not in _EXERCISES:
        key = next(iter(COURSE))
    address.fill_in(lesson=key)
    address.write()
    with show.screen(), st.container(horizontal=True, wrap=False, key="body"):
        with st.container(key="contents"):
            _contents(key)
        with st.container(gap="xsmall", key="lesson"):
            if key in COURSE:
                lesson_view(COURSE[key])
            else:
                _EXERCISES[key].view()


def _entries() -> list[_Entry]:
    lessons = [_Entry(one.key, one.part, f"{number}. {one.title}") for number, one in enumerate(COURSE.values(), 1)]
    exercises = [_Entry(key, "Your turn", exercise.title) for key, exercise in _EXERCISES.items()]
    return lessons + exercises


def _contents(open_key: str) -> None:
    """The first part's heading is the list's own. Each later one is a row, which has no key."""
    entries = _entries()
    first_part = part = entries[0].part
    keys = []
    rows = []
    for entry in entries:
        if entry.part != part:
            part = entry.part
            keys.append("")
            rows.append(Row(part))
        keys.append(entry.key)
        rows.append(Row(entry.title, cells=[]))
    places([first_part], rows, "course", lambda row: _choose(keys[row]), keys.index(open_key), look="tight")
