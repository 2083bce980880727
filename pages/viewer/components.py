"""Mounting the viewer, and the list of places that steers it."""

from collections.abc import Callable, Sequence
from typing import Any

import streamlit as st

from segsight import __version__

# The modules are served as files, so that they can import each other without a build step.
_LOADER = """
let loaded;
export default function (component) {
  // An import always waits its turn behind the page's charts, so it is made only once.
  const address = new URL(`segsight/static/%s.js?%s`, document.baseURI);
  if (loaded) loaded.mount(component);
  else import(address).then((module) => (loaded = module).mount(component));
}
"""


def _mount(name: str, key: str, data: dict[str, Any], on_event: Callable[[Any], None] | None) -> None:
    component = st.components.v2.component(f"segsight_{name}", js=_LOADER % (name, __version__))

    def happened() -> None:
        if on_event and (event := st.session_state[key].get("event")) is not None:
            on_event(event)

    component(key=key, data=data, on_event_change=happened)


def viewer(scene: dict[str, Any], key: str, height: int, on_stroke: Callable[[Any], None] | None = None) -> None:
    """With a ``brush`` in the scene, dragging paints, and ``on_stroke`` gets the indices that the pointer passed."""
    _mount("viewer", key, scene | {"height": height, "key": key}, on_stroke)


def places(
    headings: Sequence[str],
    rows: Sequence[tuple[str, str, Sequence[str]]],
    key: str,
    height: int,
    on_click: Callable[[int], None],
    chosen: int | None = None,
) -> None:
    """Rows of a title, a second line and some numbers. A click gives the row's position.

    A row whose numbers are None is a heading.
    """
    data = {"headings": list(headings), "rows": list(rows), "chosen": chosen, "height": height}
    _mount("places", key, data, lambda event: on_click(event["row"]))
