"""The colours and the layout that all figures, and the viewer, share."""

import html
from functools import cache
from typing import Any

import matplotlib
import numpy as np
from matplotlib.colors import Colormap, LinearSegmentedColormap, to_hex
from matplotlib.patheffects import withStroke

from ..masks.mask import Mask
from ..masks.structure import Structure

# Plotly's JSON. Its Python classes take longer to check a figure than a browser takes to draw it.
Chart = dict[str, Any]
Trace = dict[str, Any]

# The masks are cool and the errors warm, and none is grey. tests/plots measures how far apart they stay under
# each kind of colour blindness.
REFERENCE = "#5b7cfa"
PREDICTION = "#19d3e6"
ERRORS = ("#e8231a", "#ff8a00", "#ffee33")
# From Okabe and Ito's palette.
AGREEMENT = "#009e73"
ALERT = "#d55e00"
# After its first eight, each is the colour of middling lightness that is furthest from those before it.
METHODS = (
    "#2f8bd0", "#cc79a7", "#009e73", "#d55e00", "#8c6bb1", "#b8a900", "#56b4e9", "#e69f00",
    "#b4004b", "#785a4b", "#b4c3b4", "#00e14b", "#5a6900", "#c3b4f0", "#5a3cff", "#e100ff",
    "#ff3c5a", "#4b6969", "#2dd2c3", "#f0a596", "#a50096", "#00a500", "#a5875a", "#ff00b4",
    "#9696a5", "#ff87ff", "#b45a5a", "#8787ff", "#d20000", "#9600e1", "#964b00", "#78b469",
)  # fmt: skip
MOST_TOLD_APART = 8  # Colours. More methods are named on an axis.
HUMANS = "#7d8590"
DISPUTED = "#3ddc84"
GROUPS = ("#e69f00", "#0f9fb5", "#8c6bb1", "#6aa121", "#d1495b", "#7d8590", "#a9703c", "#3f5fd0", "#e07bd8", "#2d7d5a")
TOO_SMALL = "#9b2bf0"
HIGHLIGHT = "#ff7df2"
FOLD = "#e619d2"
NEAR_FOLD = "#f7b3f0"
NEUTRAL = "#7d8590"
BACKDROP = "#262b33"  # In place of a scan.
CASING = "#000000"  # Under each outline, so that it stays legible over bone and over the error.
QUIET_SURFACE = "#b4bac4"
SHARED = "#9aa3b2"  # Of the voxels that both masks have.
DIMMED = "#cdcdcd"  # A scan's brightest grey, under colours.
FAINT = 0.35  # The opacity of an error of one voxel.
TINT = 0.13  # The opacity of a mask's inside, where there is no scan.
# In screen pixels. The reference is the wider line, so that both show where they coincide.
REFERENCE_WIDTH, PREDICTION_WIDTH, CASING_WIDTH = 2.6, 1.4, 1.3
CASING_OPACITY = 0.45
# An error spreads from its voxel's centre to those of its neighbours, or over this many screen pixels if that is more.
LEAST_REACH = 4.5
# Where the errors' summed weights lie between these, their band fades from nothing to full colour.
BAND_EDGE = (0.08, 0.5)
LEAST_SQUARE = 7  # In screen pixels. With voxel edges, a smaller voxel's error would be hidden by its outline.
# An outline is averaged along itself up to this often: once for each so many points, so small ones keep their size.
SMOOTHING_PASSES, POINTS_PER_PASS = 5, 8
MOST_SHIFT = 0.2  # In voxels, so that each voxel's centre stays on its side.

# Room for the usual labels. Where they need more, Plotly draws everything a second time.
MARGIN = {"l": 58, "r": 14, "t": 32, "b": 46}
_FAINT = "rgba(125, 133, 144, 0.22)"
_AXIS = {"gridcolor": _FAINT, "zerolinecolor": _FAINT, "ticklabelstandoff": 3, "title": {"font": {"size": 13}}}
# Plotly's template in the dashboard and the report. It suits both themes, as the text takes the page's colour.
CONFIG = {"showTips": False, "displayModeBar": False}
TEMPLATE = {
    "layout": {
        "paper_bgcolor": "rgba(0, 0, 0, 0)",
        "plot_bgcolor": "rgba(0, 0, 0, 0)",
        "hovermode": "closest",
        "hoverlabel": {"bgcolor": "#22272f", "bordercolor": NEUTRAL, "font": {"color": "#ffffff"}},
        "modebar": {"bgcolor": "rgba(0, 0, 0, 0)", "color": NEUTRAL, "activecolor": NEUTRAL},
        "xaxis": _AXIS | {"showgrid": False},
        "yaxis": _AXIS,
        "scene": {f"{name}axis": {"gridcolor": NEUTRAL, "zeroline": False, "showspikes": False} for name in "xyz"},
        "coloraxis": {"colorbar": {"outlinewidth": 0}},
    },
    "data": {"bar": [{"marker": {"line": {"width": 0}}}]},
}

COLOUR_MAPS: dict[str, Colormap] = {
    "hot": matplotlib.colormaps["hot"],
    "error": LinearSegmentedColormap.from_list("error", ERRORS),
    "dimmed": LinearSegmentedColormap.from_list("dimmed", ["#000000", DIMMED]),
    # For adding to a dimmed scan: no change is black.
    "volume": LinearSegmentedColormap.from_list("volume", ["#2080ff", "#000000", "#f08000"]),
    "amount": LinearSegmentedColormap.from_list("amount", ["#000000", "#8f1410", *ERRORS]),
    "difference": LinearSegmentedColormap.from_list("difference", ["#1a6fe0", "#56b4e9", "#e8e8e8", "#e69f00", ALERT]),
    # Where the prediction is too small. Where it is too large, the colours are those of any error.
    "too small": LinearSegmentedColormap.from_list("too small", [TOO_SMALL, "#f3c9ff"]),
    # On a mean shape, which is lit, so that lightness cannot carry the value.
    "signed": LinearSegmentedColormap.from_list("signed", ["#7314d6", "#b383f0", "#d5d9e0", "#ff9d4d", ERRORS[0]]),
    "share": LinearSegmentedColormap.from_list("share", ["#d5d9e0", "#ff9d4d", ERRORS[0]]),
}


@cache
def colour_stops(name: str, count: int = 33) -> list[str]:
    return [to_hex(colour) for colour in COLOUR_MAPS[name](np.linspace(0, 1, count))]


def colour_scale(colours: list[str]) -> list[tuple[float, str]]:
    return [(number / (len(colours) - 1), colour) for number, colour in enumerate(colours)]


def method_colour(number: int) -> str:
    return METHODS[number % len(METHODS)]


def group_colour(number: int) -> str:
    return GROUPS[number % len(GROUPS)]


def ink(size: float) -> dict[str, Any]:
    """Of Matplotlib's words on a picture."""
    return {"color": "white", "fontsize": size, "path_effects": [withStroke(linewidth=size / 4.5, foreground="black")]}


def lines_of(structure: Structure) -> list[tuple[list[Mask], str, float]]:
    """The reference's masks with their colour and width, and the prediction's."""
    sides = [[structure.reference], [structure.prediction]]
    if structure.objects:
        sides = [list(side.values()) for side in structure.objects]
    return [(sides[0], REFERENCE, REFERENCE_WIDTH), (sides[1], PREDICTION, PREDICTION_WIDTH)]


def round_length(most: float) -> float:
    """The longest of 1, 2 or 5 times a power of ten, for a scale bar."""
    power = 10 ** np.floor(np.log10(most))
    return power * max(step for step in (1, 2, 5) if step * power <= most)


def text(words: object) -> str:
    """Users' words, made safe from the HTML, the LaTeX and the templates that Plotly reads in labels."""
    return html.escape(str(words), quote=False).replace("$", "&#36;").replace("%", "&#37;")


def axis(title: str, **settings: Any) -> dict[str, Any]:
    return {"title": {"text": title, "standoff": 6}, "automargin": True, "zeroline": False, **settings}


def trace(kind: str, **properties: Any) -> Trace:
    return {"type": kind, **properties}


def figure(traces: list[Trace], **layout: Any) -> Chart:
    base = {"margin": MARGIN, "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"}}
    if sum(bool(one.get("name")) and one.get("showlegend", True) for one in traces) > MOST_TOLD_APART:
        base["legend"] = {"x": 1.01, "y": 1, "font": {"size": 11}, "tracegroupgap": 0}
    return {"data": traces, "layout": base | layout}


def upright(x: float, colour: str = NEUTRAL, dash: str = "solid", name: str = "") -> dict[str, Any]:
    """A vertical line over the whole plot."""
    line = {"color": colour, "width": 1.5, "dash": dash}
    return {"type": "line", "name": name, "x0": x, "x1": x, "y0": 0, "y1": 1, "yref": "paper", "line": line}


def level(y: float, colour: str, dash: str) -> dict[str, Any]:
    """A horizontal line over the whole plot."""
    line = {"color": colour, "width": 1.2, "dash": dash}
    return {"type": "line", "x0": 0, "x1": 1, "xref": "paper", "y0": y, "y1": y, "line": line}


def band(low: float, high: float, colour: str, opacity: float, name: str) -> dict[str, Any]:
    """A range of x, shaded behind the data."""
    place = {"x0": low, "x1": high, "y0": 0, "y1": 1, "yref": "paper", "layer": "below"}
    return {"type": "rect", "name": name, "fillcolor": colour, "opacity": opacity, "line": {"width": 0}, **place}


def lit_band(low: float, high: float) -> dict[str, Any]:
    """The range of a histogram whose points are lit in the viewer."""
    return band(low, high, HIGHLIGHT, 0.3, "lit")


def with_template(chart: Chart) -> Chart:
    return chart | {"layout": chart["layout"] | {"template": TEMPLATE}}
