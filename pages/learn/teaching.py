"""The parts of the Learn page: a lesson, the sandbox, and the choice of metrics."""

import itertools
import threading
from collections.abc import Callable
from dataclasses import replace
from html import escape
from typing import Any, Unpack

import pandas
import streamlit as st

from segsight.case.result import StructureScores
from segsight.lessons.advice import QUESTIONS, recommend
from segsight.lessons.course import Control, Example, Lesson, Setting
from segsight.lessons.sandbox import Sandbox
from segsight.masks.mask import Mask
from segsight.plots import lessons as figures
from segsight.plots import style
from segsight.plots.histogram import compared_histogram, distance_histogram
from segsight.plots.scales import error_span
from segsight.scores.catalog import find_metric
from segsight.viewer import errors, scene
from segsight.viewer.payloads import Part
from segsight.viewer.sources import digest, enclosure
from segsight.viewer.types import Scene, Settings

from ..state import address
from ..viewer.components import chart
from ..widgets import show
from ..widgets.choices import linked
from ..widgets.slices import viewer

_ANY_ERROR = 1e-6  # As a tolerance, in mm.
_TOOLS = ("Paint the prediction", "Erase the prediction", "Paint the reference", "Erase the reference")


def _scene(example: Example, key: object, identity: object, **settings: Unpack[Settings]) -> Scene:
    result, image = example.result, example.result.case.image
    grid, panes = result.scored[0].aligned.grid, []
    # Only a lesson that scores by a tolerance leaves the errors within it uncoloured.
    has_tolerance = any(reading.metric.uses_tolerance for reading in example.readings)
    drawn = [scored if has_tolerance else replace(scored, tolerance=_ANY_ERROR) for scored in result.scored]

    def of(method: str) -> Callable[[], list[StructureScores]]:
        return lambda: [scored for scored in drawn if scored.method == method]

    for method in result.case.predictions:
        layers = [scene.image_layer((key, "image"), lambda: image, grid, window=(0, 1))] if image else []
        layers += errors.error_layers((key, method), of(method), 95, tinted=True)
        layers.append(errors.partner_layer((key, method), of(method), 95))
        for name, array in example.marked.items():
            parts = [Part(Mask.from_array(array))]
            layers.append(scene.mask_layer("fill", (key, name), parts.copy, colour=style.FOLD, opacity=1, key=name))
        if example.arrows is not None:
            layers.append({"kind": "arrows", "colour": "#ffffff", "arrows": example.arrows.tolist()})
        panes.append((method if len(result.case.predictions) > 1 else "", layers))
    low, high = error_span(drawn)
    overlays = errors.error_overlays(grid.unit, 95, (round(low, 3), high), is_fixed=False)
    offered = [overlays[name] for name in dict.fromkeys([example.overlay, errors.SURFACE, errors.OVERLAP])]
    settings["enclosed"] = {
        layer["source"].address: enclosure(layer["source"].produce({}))
        for _, layers in panes
        for layer in layers
        if "source" in layer
        and layer["kind"] != "partners"
        and example.overlay in layer.get("overlays", [example.overlay])
    }
    settings |= {"hint": "Point at the picture to read its values", "tools": False, "edges": True}
    return scene.scene((identity, grid.shape), grid, panes, offered, scene.Place((0, 0, 0)), **settings)


def _tiles(example: Example) -> None:
    values = [
        f"{reading.metric.format(reading.value)}{' mm' if reading.is_distance else ''}" for reading in example.readings
    ]
    show.tiles([(escape(reading.name), value, "") for reading, value in zip(example.readings, values, strict=True)])


def _chart(figure: style.Chart, key: str) -> None:
    """With fixed margins, Plotly draws once instead of measuring and drawing again."""
    layout = figure["layout"] | {"dragmode": False, "margin": {"l": 56, "r": 44, "t": 38, "b": 46, "autoexpand": False}}
    axes = {name: axis | {"automargin": False} for name, axis in layout.items() if name[1:5] == "axis"}
    chart(figure | {"layout": layout | axes}, key)


def _histogram(example: Example) -> None:
    result = example.result
    label, methods = result.scored[0].structure.label, list(result.case.predictions)
    if example.sorted_distances:
        figure = figures.sorted_distances(result.select())
    else:
        figure = distance_histogram(result) if len(methods) == 1 else compared_histogram(result, label, methods)
    _chart(figure, "lesson-histogram")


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
    with top:
        _tiles(example)
    with picture:
        viewer(_scene(example, (lesson.key, settings), lesson.key), "lesson-viewer")

    # The curves run over the slider that was moved last.
    sliders = [name for name, control in lesson.controls.items() if control.is_numeric]
    before, name = st.session_state.get(f"settings {lesson.key}", settings), f"{lesson.key}.over"
    st.session_state[f"settings {lesson.key}"] = settings
    over = next(
        (
            one
            for one in (*(one for one in sliders if before[one] != settings[one]), address.view().get(name))
            if one in sliders
        ),
        sliders[0],
    )
    if over != (address.view().get(name) or sliders[0]):
        address.edit(**{name: over})
    address.write()
    with right, st.container(gap=None):
        _histogram(example)
        _chart(figures.curves(lesson.curves(over, **settings), lesson.controls[over], settings[over]), "lesson-curves")
    formulas = " · ".join(f"{metric.short} = {metric.formula}" for metric in map(find_metric, lesson.formulas))
    code = f"<code>{escape(example.code)}</code> " if example.code else ""
    remark = f"<p>{code}<b>{escape(example.remark)}</b></p>" if example.remark else ""
    symbols = "R is the reference and P the prediction." if "R" in formulas else ""
    symbols += " d(P→R) are the distances from P to R." if "d(" in formulas else ""
    st.html(
        f'<div class="ss-lesson">{remark}<p>{escape(lesson.notice)}</p><p><b>What to do.</b>'
        f' {escape(lesson.advice)}</p><p class="ss-quiet">{escape(formulas)}. {symbols}</p></div>'
    )
    _prepare(lesson, over, settings)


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


def sandbox_view() -> None:
    sandbox = st.session_state.setdefault("sandbox", Sandbox())
    example = sandbox.example
    show.words("Paint with the mouse, and watch the scores follow.", "lead")
    _tiles(example)
    left, right = show.halves()
    with right:
        _histogram(example)
        show.words(example.remark)
        tool = linked.one_of("tool", "Brush", _TOOLS, widget=st.radio)
        radius = linked.number("radius", "Its radius (mm)", 3, 0.5, 12, step=0.5, format="%g", widget=st.slider)
        with st.container(horizontal=True):
            st.button("Start again", on_click=st.session_state.update, kwargs={"sandbox": Sandbox()})
            st.button("Clear both", on_click=st.session_state.update, kwargs={"sandbox": sandbox.cleared()})
    action, _, side = tool.split()

    def painted(event: dict[str, Any]) -> None:
        stroke = event["stroke"]
        st.session_state["sandbox"] = st.session_state["sandbox"].painted(side, stroke, radius, erase=action == "Erase")

    colour = "#ffffff" if action == "Erase" else style.PREDICTION if side == "prediction" else style.REFERENCE
    key = sandbox.reference.tobytes(), sandbox.prediction.tobytes()
    with left:
        viewer(
            _scene(example, digest(key), "sandbox", brush={"colour": colour, "radius": radius}),
            "lesson-viewer",
            painted,
        )


def advice_view() -> None:
    show.words("Which metric should I report?", "lead")
    left, right = st.columns([1, 1.15], gap="large")
    with left:
        show.words("Tick what is true of your structure and your task.", "quiet")
        facts = [name for name, words in QUESTIONS.items() if linked.flag(f"fact.{name}", words)]
        tolerance = linked.number(
            "raters", "How far two raters' contours typically differ (mm)", 2, 0, 100, step=0.5, format="%g", width=330
        )
    advice = recommend(facts, tolerance)
    with right:
        show.cells(
            pandas.DataFrame(
                [(find_metric(key).name, why) for key, why in advice.reasons.items()], columns=["Metric", "Reason"]
            )
        )
        show.notes(advice.remarks)
        st.code(advice.command, language=None, wrap_lines=True)
        show.words("After Metrics Reloaded: Maier-Hein et al., Nature Methods 21, 195–212 (2024).", "quiet")
