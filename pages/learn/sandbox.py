"""Painting both masks."""

from typing import Any

import streamlit as st

from segsight.lessons.sandbox import Sandbox
from segsight.plots import style
from segsight.viewer.sources import digest

from ..state import address
from ..widgets import show
from ..widgets.choices import linked
from ..widgets.slices import viewer
from .scene import example_scene, own_chart, tiles

_TOOLS = ("Paint the prediction", "Erase the prediction", "Paint the reference", "Erase the reference")


def _painted() -> Sandbox:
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
        tool = linked.one_of("tool", "Brush", _TOOLS, widget=st.radio)
        radius = linked.number("radius", "Its radius (mm)", 3, 0.5, 12, step=0.5, format="%g", widget=st.slider)
        with st.container(horizontal=True):
            st.button("Start again", on_click=address.edit, kwargs={"masks": None})
            st.button("Clear both", on_click=address.edit, kwargs={"masks": sandbox.cleared().to_text()})
    action, _, side = tool.split()

    def painted(event: dict[str, Any]) -> None:
        address.edit(masks=_painted().painted(side, event["stroke"], radius, erase=action == "Erase").to_text())

    colour = "#ffffff" if action == "Erase" else style.PREDICTION if side == "prediction" else style.REFERENCE
    key = sandbox.reference.tobytes(), sandbox.prediction.tobytes()
    with left:
        viewer(
            example_scene(example, digest(key), "sandbox", brush={"colour": colour, "radius": radius}),
            "lesson-viewer",
            painted,
        )
