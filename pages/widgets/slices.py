"""The viewer, with its toolbar's choices in the view."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from segsight.viewer.types import Chosen, Scene

from ..state import address
from ..viewer import components

Steer = Callable[[dict[str, Any]], None]


@st.fragment
def viewer(scene: Scene, key: str, steer: Steer | None = None) -> None:
    """A choice in the toolbar runs only this again. Any other event goes to ``steer``, and runs the whole page."""
    if st.session_state.pop("steered", False):
        st.rerun()
    address.write()
    view = address.view()
    chosen = Chosen(
        overlay=view.get("overlay"),
        scope=view.get("scope"),
        contours=view.get("contours") != "off",
        pane=view.get("pane"),
    )

    def happened(event: dict[str, Any]) -> None:
        if now := event.get("chosen"):
            address.edit(**{name: now[name] for name in chosen} | {"contours": None if now["contours"] else "off"})
        elif steer:
            steer(event)
            st.session_state["steered"] = True

    components.viewer(scene, chosen, key, happened)
