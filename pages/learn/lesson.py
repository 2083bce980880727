"""One lesson: its question, its picture and controls, its curves, and what to make of them."""

import itertools
import threading
from html import escape
from typing import Any

import streamlit as st

from segsight.lessons.course import Control, Example, Lesson, Setting
from segsight.plots import lessons as figures
from segsight.scores.catalog import CATALOG, Metric, find_metric

from ..state import address
from ..widgets import show
from ..widgets.choices import linked
from ..widgets.slices import viewer
from .scene import chart, example_scene, own_chart, tiles

_SYMBOLS = {
    "R": "R is the reference and P the prediction.",
    "d(": "d(P→R) are the distances from P to R.",
    "T(": "T is the transform.",
    "H(": "H is the entropy.",
}


def _control(lesson: Lesson, name: str, control: Control) -> Setting:
    key = f"{lesson.key}.{name}"
    if control.is_numeric:
        low, second, *_, high = map(float, control.values)
        value = linked.number(
            key, control.label, float(control.default), low, high, step=second - low, format="%g", widget=st.slider
        )
        return min(control.values, key=lambda setting: abs(float(setting) - value))
    settings: dict[str, Any] = {} if len(control.values) > 4 else {"widget": st.segmented_control, "required": True}
    return linked.one_of(key, control.label, control.values, **settings)


def _moved_last(lesson: Lesson, settings: dict[str, Setting]) -> str:
    """The slider that the curves run over."""
    sliders = [name for name, control in lesson.controls.items() if control.is_numeric]
    before, name = st.session_state.get(f"settings {lesson.key}", settings), f"{lesson.key}.over"
    st.session_state[f"settings {lesson.key}"] = settings
    candidates = *(one for one in sliders if before[one] != settings[one]), address.view().get(name)
    over = next((one for one in candidates if one in sliders), sliders[0])
    if over != (address.view().get(name) or sliders[0]):
        address.edit(**{name: over})
    return over


@st.fragment
def lesson_view(lesson: Lesson) -> None:
    """A control runs only this again, and not the page around it."""
    show.words(lesson.question, "lead")
    top = st.container()
    left, right = show.halves()
    with left:
        picture = st.container()
        columns = st.columns(len(lesson.controls), gap="medium")
        settings = {}
        for column, (name, control) in zip(columns, lesson.controls.items(), strict=True):
            with column:
                settings[name] = _control(lesson, name, control)
    example = lesson.example(**settings)
    asked = CATALOG.get(address.view().get("metric") or "")
    asked = asked if asked and asked.lesson == lesson.key else None
    with top:
        tiles(example.with_metric(asked) if asked else example.readings)
    with picture:
        viewer(example_scene(example, (lesson.key, settings), lesson.key), "lesson-viewer")
    over = _moved_last(lesson, settings)
    address.write()
    with right, st.container(gap=None):
        own_chart(example)
        chart(figures.curves(lesson.curves(over, **settings), lesson.controls[over], settings[over]), "lesson-curves")
    _explain(lesson, example, asked)
    _prepare(lesson, over, settings)


def _explain(lesson: Lesson, example: Example, asked: Metric | None) -> None:
    """Whoever came by a metric's link gets that metric's definition."""
    metrics = [asked] if asked else map(find_metric, lesson.formulas)
    formulas = " · ".join(f"{metric.short} = {metric.formula}" for metric in metrics)
    symbols = [words for symbol, words in _SYMBOLS.items() if symbol in formulas.replace("TRE", "")]
    definition = " ".join([f"{asked.name}: {asked.meaning}" if asked else "", f"{formulas}.", *symbols])
    code = f"<code>{escape(example.code)}</code> " if example.code else ""
    remark = f"<p>{code}<b>{escape(example.remark)}</b></p>" if example.remark else ""
    st.html(
        f'<div class="ss-lesson">{remark}<p>{escape(lesson.notice)} <b>{escape(lesson.advice)}</b></p>'
        f'<p class="{"ss-note" if asked else "ss-quiet"}">{escape(definition.strip())}</p></div>'
    )


def _prepare(lesson: Lesson, over: str, settings: dict[str, Setting]) -> None:
    """Once the page is drawn, score what the next move may need. A later move stops that."""
    stopped = threading.Event()
    st.session_state.get("preparing", threading.Event()).set()
    st.session_state["preparing"] = stopped

    def work() -> None:
        if not stopped.wait(0.3):
            for setting in itertools.takewhile(lambda _: not stopped.is_set(), lesson.next_settings(over, **settings)):
                lesson.example(**setting)

    threading.Thread(target=work, daemon=True).start()
