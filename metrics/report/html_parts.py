"""The kinds of part that `page.html` lays out, each a kind's name and its content."""

import base64
from typing import Any

import plotly.io
from matplotlib.figure import Figure

from ..case.result import Result
from ..options import Key
from ..plots import style
from ..plots.slices import to_bytes
from ..viewer import bundle, standalone

Part = tuple[str, Any]


def plot(chart: style.Chart, height: int = 380) -> Part:
    figure = chart | {"layout": chart["layout"] | {"template": style.TEMPLATE, "height": height}}
    settings: dict[str, Any] = {"full_html": False, "include_plotlyjs": False, "validate": False}
    return "plot", plotly.io.to_html(figure, {"displayModeBar": False}, **settings)


def picture(figure: Figure, description: str, dpi: int = 110) -> Part:
    return "picture", (description, base64.b64encode(to_bytes(figure, "jpeg", dpi)).decode())


def viewer(result: Result, label: Key, method: str) -> Part:
    """The slices around the cause of a structure's score, to scroll through."""
    return "viewer", bundle.element(standalone.of_failure(result.select(label, method), result.case.image))
