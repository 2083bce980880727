"""The Learn page."""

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
_PRACTICE = {
    "guess": ("Guess first", guessing_view),
    "sandbox": ("Sandbox", sandbox_view),
    OWN_CASE: ("Try it on my case", own_case_view),
    "which": ("Which metric to report?", advice_view),
}


def _choose(key: str) -> None:
    """Only one's own case has a study in its address, which is taken from the page that was open last."""
    subject = address.latest_subject() if key == OWN_CASE else dict.fromkeys(SUBJECT)
    address.edit(**subject, lesson=key, overlay=None, metric=None)


def page() -> None:
    address.resume(lambda study: not study)
    key = address.view().get("lesson") or ""
    key = key if key in COURSE or key in _PRACTICE else next(iter(COURSE))
    address.fill_in(lesson=key)
    address.write()
    entries = [
        (name, lesson.part, f"{number}. {lesson.title}") for number, (name, lesson) in enumerate(COURSE.items(), 1)
    ]
    entries += [(name, "Your turn", title) for name, (title, _) in _PRACTICE.items()]
    keys: list[str] = []
    rows: list[Row] = []
    for number, (name, part, title) in enumerate(entries):
        if number and part != entries[number - 1][1]:
            keys.append("")
            rows.append(Row(part))
        keys.append(name)
        rows.append(Row(title, cells=[]))

    with show.screen(), st.container(horizontal=True, wrap=False, key="body"):
        with st.container(key="contents"):
            places([entries[0][1]], rows, "course", lambda row: _choose(keys[row]), keys.index(key), look="tight")
        with st.container(gap="xsmall", key="lesson"):
            if key in COURSE:
                lesson_view(COURSE[key])
            else:
                _PRACTICE[key][1]()
