"""Mounting the viewer, the charts, and the list of places that steers them."""

from collections.abc import Callable, Sequence
from typing import Any, TypedDict

import plotly
import streamlit as st
from plotly.io.json import to_json_plotly

from segsight.plots import style
from segsight.version import __version__
from segsight.viewer import lists
from segsight.viewer.lists import ListLook, Row
from segsight.viewer.scene import as_sent, layers_of
from segsight.viewer.types import Chosen, Scene

from . import routes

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
    """Show ``static/NAME.js``, which draws ``data`` and reports what the user does to ``on_event``."""
    loader = _LOADER % (name, f"{__version__}-{plotly.__version__}")
    # Plotly keeps its styles in the page's head, which a shadow root would shut out.
    component = st.components.v2.component(f"segsight_{name}", js=loader, isolate_styles=name != "chart")

    def happened() -> None:
        if on_event and (event := st.session_state[key].get("event")) is not None:
            on_event(event)

    component(key=key, data=data, on_event_change=happened)


def _filling(name: str, key: str, data: dict[str, Any], on_event: Callable[[Any], None] | None) -> None:
    """It takes the height that its column has left. See style.css."""
    with st.container(key=f"fill-{key}"):
        _mount(name, key, data, on_event)


class Typed(TypedDict):
    """A note as it stands in the browser. Of two reports, the later has the higher ``count``."""

    text: str
    count: int


def typed_notes() -> dict[str, Typed]:
    """The notes that were last typed into, by their subjects."""
    _mount("typing", "typing", {}, None)
    return st.session_state["typing"].get("event") or {}


def downloads() -> None:
    """From then on, a link of `show.download` that fails says why."""
    _mount("downloads", "downloads", {}, None)


def note(subject: str, text: str, saved_up_to: int, placeholder: str) -> None:
    """The field for a note. It shows ``text``, unless it holds keys that are later than the count ``saved_up_to``."""
    _mount("note", "note", {"subject": subject, "text": text, "count": saved_up_to, "placeholder": placeholder}, None)


class ViewerEvent(TypedDict, total=False):
    """What the user did in the viewer. Each event has only its own fields."""

    chosen: Chosen  # The toolbar was set.
    step: int  # To the next failure, or with -1 to the one before.
    frame: int  # Of a series in time.
    stroke: list[list[int]]  # The indices that were painted, if the scene has a brush.
    structure: str  # The label of one that was clicked, at the `voxel`.
    plane: str  # A figure is wanted of this plane, through the `voxel`, and under the `window`.
    window: list[float]
    voxel: list[int]


def viewer(scene: Scene, chosen: Chosen, key: str, on_event: Callable[[ViewerEvent], None]) -> None:
    """``chosen`` is what its toolbar is set to."""
    for layer in layers_of(scene):
        if "source" in layer:
            routes.offer(layer["source"])
    _filling("viewer", key, {**as_sent(scene), "chosen": chosen, "key": key}, on_event)


def chart(
    figure: style.Chart,
    key: str,
    *,
    on_click: Callable[[dict[str, Any]], None] | None = None,
    on_range: Callable[[list[float] | None], None] | None = None,
) -> None:
    """``on_click`` gets a point's ``x`` and, as ``carried``, its custom data. ``on_range`` gets the ends of a drag, or
    None after a double click.

    Streamlit keeps the callbacks of every key until the tab closes, so a key must name a place and not its content.
    """
    handlers = {kind: handler for kind, handler in (("click", on_click), ("range", on_range)) if handler}
    data = {"figure": to_json_plotly(style.with_template(figure)), "config": style.CONFIG, "events": list(handlers)}
    _filling("chart", key, data, lambda event: handlers[event["kind"]](event["value"]))


def shape(data: dict[str, Any], key: str, on_click: Callable[[int], None]) -> None:
    """A click gives a vertex of the mesh."""
    _filling("shape", key, data, lambda event: on_click(event["vertex"]))


def gallery(data: dict[str, Any], key: str, on_event: Callable[[dict[str, Any]], None]) -> None:
    """An event has the tile to ``open``, or a ``turn`` of the page by 1 or -1."""
    _filling("gallery", key, data, on_event)


def sentence(parts: Sequence[tuple[str, int | None]], key: str, on_click: Callable[[int], None]) -> None:
    """Words, of which those with a number are buttons."""
    _mount("sentence", key, {"parts": list(parts)}, on_click)


def places(
    headings: Sequence[str],
    rows: Sequence[Row],
    key: str,
    on_click: Callable[[int], None],
    chosen: int | None = None,
    *,
    look: ListLook = "list",
    hints: Sequence[str] = (),
) -> None:
    """A click gives the row's position. A ``table`` is as high as its rows, and the others fill their column."""
    data = lists.as_sent(headings, rows, chosen, look=look, hints=hints)
    mount = _mount if look == "table" else _filling
    mount("places", key, data, lambda event: on_click(event["row"]))
