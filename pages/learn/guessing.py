"""Guess first: the class picks a prediction, and only then sees the scores."""

from html import escape

import streamlit as st

from segsight.lessons.course import COURSE
from segsight.lessons.guesses import GUESSES, Guess

from ..state import address
from ..widgets import show
from ..widgets.slices import viewer
from .scene import example_scene
from .scores import tiles

_PREDICTIONS = ("A", "B")


def guessing_view() -> None:
    number = _question_number()
    guess = GUESSES[number - 1]
    answer = _answer()
    show.words(f"{number} of {len(GUESSES)}. {guess.question}", "lead")
    with st.container():
        drawn = example_scene(guess.example, ("guess", number), ("guess", bool(answer)), is_plain=not answer)
        viewer(drawn, "lesson-viewer")
    with st.container(horizontal=True, vertical_alignment="center", key="answers"):
        if answer:
            tiles(guess.example.readings)
        else:
            for name in _PREDICTIONS:
                st.button(f"Prediction {name}", type="primary", on_click=address.edit, kwargs={"answer": name})
        following = {"question": str(number % len(GUESSES) + 1), "answer": None, "overlay": None}
        st.button("Next question", on_click=address.edit, kwargs=following)
    st.html(f'<div class="ss-lesson"><p>{_verdict_html(guess, answer)}</p></div>')


def _question_number() -> int:
    """Counted from 1."""
    numbers = {str(number): number for number in range(1, len(GUESSES) + 1)}
    return numbers.get(address.view().get("question") or "", 1)


def _answer() -> str | None:
    answer = address.view().get("answer")
    return answer if answer in _PREDICTIONS else None


def _verdict_html(guess: Guess, answer: str | None) -> str:
    if not answer:
        return "Take a vote, then click."
    yes_or_no = "Yes" if answer == guess.preferred else "No"
    link = show.lesson_link(guess.lesson, COURSE[guess.lesson].title)
    return f"<b>{yes_or_no}, it prefers {guess.preferred}.</b> {escape(guess.why)} More in the lesson {link}."
