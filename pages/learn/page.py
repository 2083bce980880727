"""The Learn page."""

import streamlit as st

from segsight.lessons.course import COURSE
from segsight.viewer.lists import Row

from ..state import address
from ..viewer.components import places
from ..widgets import show
from . import teaching

_PRACTICE = {
    "sandbox": ("Sandbox", teaching.sandbox_view),
    "which": ("Which metric should I report?", teaching.advice_view),
}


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
            places(
                [entries[0][1]],
                rows,
                "course",
                lambda row: address.edit(lesson=keys[row], overlay=None),
                keys.index(key),
            )
        with st.container(gap="xsmall", key="inspector"):
            if key in COURSE:
                teaching.lesson_view(COURSE[key])
            else:
                _PRACTICE[key][1]()
