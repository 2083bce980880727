"""The slice viewer, whose toolbar's choices are part of the view."""

from collections.abc import Callable

import streamlit as st

from segsight.viewer.types import Chosen, Scene

from ..state import address
from ..viewer import components
from ..viewer.components import ViewerEvent


@st.fragment
def viewer(scene: Scene, key: str, steer: Callable[[ViewerEvent], None] | None = None) -> None:
    """A choice in the toolbar runs only this again. Any other event goes to ``steer``, and runs the whole page."""
    if st.session_state.pop("steered", False):
        st.rerun()
    address.write()

    def happened(event: ViewerEvent) -> None:
        if "chosen" in event:
            _set_toolbar(event["chosen"])
        elif steer:
            steer(event)
            st.session_state["steered"] = True

    components.viewer(scene, _toolbar(), key, happened)


def _toolbar() -> Chosen:
    view = address.view()
    has_contours = view.get("contours") != "off"
    return Chosen(overlay=view.get("overlay"), scope=view.get("scope"), contours=has_contours, pane=view.get("pane"))


def _set_toolbar(chosen: Chosen) -> None:
    contours = None if chosen["contours"] else "off"
    address.edit(overlay=chosen["overlay"], scope=chosen["scope"], contours=contours, pane=chosen["pane"])
