"""One lesson: its question, its picture and controls, its curves, and what to make of them."""

import threading
from collections.abc import Sequence
from html import escape

import streamlit as st

from segsight.lessons.course import Control, Example, Lesson, Setting
from segsight.plots import lessons as figures
from segsight.scores.catalog import CATALOG, Metric, find_metric

from ..state import address
from ..widgets import show
from ..widgets.choices import linked
from ..widgets.slices import viewer
from .scene import example_scene
from .scores import chart, own_chart, tiles

_SYMBOLS = {
    "R": "R is the reference and P the prediction.",
    "d(": "d(P→R) are the distances from P to R.",
    "T(": "T is the transform.",
    "H(": "H is the entropy.",
}
_MOST_SEGMENTS = 4  # More choices than these go into a list.
_PAUSE = 0.3  # Seconds after a move, before the next is prepared.


def _control(lesson: Lesson, name: str, control: Control) -> Setting:
    key = f"{lesson.key}.{name}"
    if control.is_numeric:
        return _slider(key, control)
    if len(control.values) > _MOST_SEGMENTS:
        return linked.one_of(key, control.label, control.values)
    return linked.one_of(key, control.label, control.values, widget=st.segmented_control, required=True)


def _slider(key: str, control: Control) -> Setting:
    """The nearest of the control's own values, since an address may give any number."""
    low, second, *_, high = map(float, control.values)
    value = linked.number(
        key, control.label, float(control.default), low, high, step=second - low, format="%g", widget=st.slider
    )
    return min(control.values, key=lambda setting: abs(float(setting) - value))


def _pick_settings(lesson: Lesson) -> dict[str, Setting]:
    columns = st.columns(len(lesson.controls), gap="medium")
    settings = {}
    for column, (name, control) in zip(columns, lesson.controls.items(), strict=True):
        with column:
            settings[name] = _control(lesson, name, control)
    return settings


def _moved_last(lesson: Lesson, settings: dict[str, Setting]) -> str:
    """The slider that the curves run over. It is kept in the view, so that an address shows the same curves."""
    sliders = [name for name, control in lesson.controls.items() if control.is_numeric]
    before = st.session_state.get(f"settings {lesson.key}", settings)
    st.session_state[f"settings {lesson.key}"] = settings
    moved = [name for name in sliders if before[name] != settings[name]]
    view_field = f"{lesson.key}.over"
    in_view = address.view().get(view_field) or sliders[0]
    over = next(name for name in (*moved, in_view, sliders[0]) if name in sliders)
    if over != in_view:
        address.edit(**{view_field: over})
    return over


def _asked_metric(lesson: Lesson) -> Metric | None:
    """The one whose link led to this lesson, if any did."""
    metric = CATALOG.get(address.view().get("metric") or "")
    if metric and metric.lesson == lesson.key:
        return metric
    return None


@st.fragment
def lesson_view(lesson: Lesson) -> None:
    """A control runs only this again, and not the page around it."""
    show.words(lesson.question, "lead")
    top = st.container()
    left, right = show.halves()
    with left:
        picture = st.container()
        settings = _pick_settings(lesson)
    example = lesson.example(**settings)
    asked = _asked_metric(lesson)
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
    """What this setting shows, what the lesson teaches, and the formulas."""
    paragraphs = []
    if example.remark:
        code = f"<code>{escape(example.code)}</code> " if example.code else ""
        paragraphs.append(f"<p>{code}<b>{escape(example.remark)}</b></p>")
    paragraphs.append(f"<p>{escape(lesson.notice)} <b>{escape(lesson.advice)}</b></p>")
    if asked:  # Whoever came by a metric's link gets that metric's definition, and sees it first.
        definition = f"{asked.name}: {asked.meaning} {_formulas([asked])}"
        paragraphs.append(f'<p class="ss-note">{escape(definition)}</p>')
    else:
        definition = _formulas([find_metric(key) for key in lesson.formulas])
        paragraphs.append(f'<p class="ss-quiet">{escape(definition)}</p>')
    st.html(f'<div class="ss-lesson">{"".join(paragraphs)}</div>')


def _formulas(metrics: Sequence[Metric]) -> str:
    """With the meaning of each symbol that they use. The R of TRE is no symbol."""
    formulas = " · ".join(f"{metric.short} = {metric.formula}" for metric in metrics)
    meanings = [words for symbol, words in _SYMBOLS.items() if symbol in formulas.replace("TRE", "")]
    return " ".join([f"{formulas}.", *meanings])


def _prepare(lesson: Lesson, over: str, settings: dict[str, Setting]) -> None:
    """Once the page is drawn, score what the next move may need. A later move stops that."""
    stopped = threading.Event()
    st.session_state.get("preparing", threading.Event()).set()
    st.session_state["preparing"] = stopped

    def work() -> None:
        if stopped.wait(_PAUSE):
            return
        for next_settings in lesson.next_settings(over, **settings):
            if stopped.is_set():
                return
            lesson.example(**next_settings)

    threading.Thread(target=work, daemon=True).start()
