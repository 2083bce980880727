"""Guess first: the class picks a prediction, and only then sees the scores."""

from html import escape

import streamlit as st

from segsight.lessons.course import COURSE
from segsight.lessons.guesses import GUESSES

from ..state import address
from ..widgets import show
from ..widgets.slices import viewer
from .scene import example_scene, tiles


def guessing_view() -> None:
    numbers, view = [str(number) for number in range(1, len(GUESSES) + 1)], address.view()
    number = int(view.get("question") or 1) if view.get("question") in numbers else 1
    guess, answer = GUESSES[number - 1], view.get("answer") if view.get("answer") in ("A", "B") else None
    show.words(f"{number} of {len(GUESSES)}. {guess.question}", "lead")
    with st.container():
        drawn = example_scene(guess.example, ("guess", number), ("guess", bool(answer)), is_plain=not answer)
        viewer(drawn, "lesson-viewer")
    with st.container(horizontal=True, vertical_alignment="center", key="answers"):
        for name in () if answer else "AB":
            st.button(f"Prediction {name}", type="primary", on_click=address.edit, kwargs={"answer": name})
        if answer:
            tiles(guess.example.readings)
        following = {"question": str(number % len(GUESSES) + 1), "answer": None, "overlay": None}
        st.button("Next question", on_click=address.edit, kwargs=following)
    verdict = f"{'Yes' if answer == guess.preferred else 'No'}, it prefers {guess.preferred}."
    more = show.lesson_link(guess.lesson, COURSE[guess.lesson].title)
    told = f"<b>{verdict}</b> {escape(guess.why)} More in the lesson {more}." if answer else "Take a vote, then click."
    st.html(f'<div class="ss-lesson"><p>{told}</p></div>')
