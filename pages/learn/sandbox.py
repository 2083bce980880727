"""The sandbox: paint both masks, and watch the scores follow."""

from typing import NamedTuple

import streamlit as st

from segsight.lessons.sandbox import Sandbox
from segsight.plots import style
from segsight.viewer.sources import digest
from segsight.viewer.types import Brush

from ..state import address
from ..viewer.components import ViewerEvent
from ..widgets import show
from ..widgets.choices import linked
from ..widgets.slices import viewer
from .scene import example_scene
from .scores import own_chart, tiles


class _Tool(NamedTuple):
    side: str
    colour: str
    erases: bool = False


_TOOLS = {
    "Paint the prediction": _Tool("prediction", style.PREDICTION),
    "Erase the prediction": _Tool("prediction", "#ffffff", erases=True),
    "Paint the reference": _Tool("reference", style.REFERENCE),
    "Erase the reference": _Tool("reference", "#ffffff", erases=True),
}


def _painted() -> Sandbox:
    """The masks are part of the view, so that a painting can be shared by its address."""
    return Sandbox.from_text(address.view().get("masks") or "")


def sandbox_view() -> None:
    sandbox = _painted()
    example = sandbox.example
    show.words("Paint with the mouse, and watch the scores follow.", "lead")
    tiles(example.readings)
    left, right = show.halves()
    with right:
        own_chart(example)
        show.words(example.remark)
        tool = _TOOLS[linked.one_of("tool", "Brush", list(_TOOLS), widget=st.radio)]
        radius = linked.number("radius", "Its radius (mm)", 3, 0.5, 12, step=0.5, format="%g", widget=st.slider)
        with st.container(horizontal=True):
            st.button("Start again", on_click=address.edit, kwargs={"masks": None})
            st.button("Clear both", on_click=address.edit, kwargs={"masks": sandbox.cleared().to_text()})

    def paint(event: ViewerEvent) -> None:
        painted = _painted().painted(tool.side, event["stroke"], radius, erase=tool.erases)
        address.edit(masks=painted.to_text())

    key = digest((sandbox.reference.tobytes(), sandbox.prediction.tobytes()))
    with left:
        scene = example_scene(example, key, "sandbox", brush=Brush(colour=tool.colour, radius=radius))
        viewer(scene, "lesson-viewer", paint)
