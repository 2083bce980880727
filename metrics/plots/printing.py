"""A cohort's chart as a Matplotlib figure at a journal's column width, so that each chart is described only once."""

import html
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter
from matplotlib.transforms import blended_transform_factory

from ..errors import InputError
from . import style

COLUMN_MM, PAGE_MM = 88, 180
TYPE = 7  # In points, as journals ask of a figure's labels.
_POINTS_PER_PIXEL = 0.45
_MARKERS = {0: "o", 1: "s", 2: "D", 4: "X", 5: "^", 6: "v", 7: "<", 13: "p", 17: "*", "x-thin": "x"}
_DASHES = {"solid": "-", "dash": "--", "dot": ":"}
_LINE_INCHES = 0.15  # For each name along the side.


def inches(width: float) -> float:
    if not 40 <= width <= 600:
        raise InputError(
            f"A figure cannot be {width} mm wide.", f"A column has about {COLUMN_MM}, and a page {PAGE_MM}."
        )
    return width / 25.4


def _plain(words: str) -> str:
    """From Plotly's markup to text that Matplotlib does not read as mathematics."""
    return html.unescape(words.replace("<br>", "\n")).replace("$", r"\$")


def for_print(chart: style.Chart, width: float = COLUMN_MM) -> Figure:
    """``width`` is in mm."""
    layout, traces = chart["layout"], chart["data"]
    sizes = dict.fromkeys(
        ("font.size", "axes.labelsize", "xtick.labelsize", "ytick.labelsize", "legend.fontsize"), TYPE
    )
    with matplotlib.rc_context(sizes):  # type: ignore[arg-type]
        lines = len(layout.get("yaxis", {}).get("ticktext", ())) * max(
            sum(one.get("orientation") == "h" for one in traces if one["type"] == "bar"), 1
        )
        figure = Figure(
            (inches(width), max(min(0.75 * inches(width), 3.2), 1.1 + _LINE_INCHES * lines)), layout="constrained"
        )
        axes = figure.subplots()
        bars = [trace for trace in traces if trace["type"] == "bar"]
        for trace in traces:
            if trace["type"] == "bar":
                _bars(axes, trace, next(n for n, one in enumerate(bars) if one is trace), len(bars))
            else:
                {"box": _boxes, "heatmap": _cells}.get(trace["type"], _points)(axes, trace)
        for name in "xy":
            _axis(axes, name, layout.get(f"{name}axis", {}), width)
        for shape in layout.get("shapes", ()):
            _shape(axes, shape)
        for note in layout.get("annotations", ()):
            place = note.get("x", 0.5), note.get("y", 0.5)
            side = "right" if note.get("xref") == "paper" and place[0] == 1 else "center"
            axes.text(
                *place,
                _plain(note["text"]),
                transform=_frame(axes, note),
                ha=side,
                va=note.get("yanchor", "center"),
                rotation=-note.get("textangle", 0),
            )
        names = axes.get_legend_handles_labels()[1]
        if layout.get("showlegend") and len(names) > 1:
            across = max(int(width / (9 + 1.5 * max(map(len, names)))), 1)
            figure.legend(loc="outside upper center", ncols=across, frameon=False, columnspacing=1, handletextpad=0.3)
            figure.set_figheight(figure.get_figheight() + _LINE_INCHES * (len(names) // across))
        axes.spines[["top", "right"]].set_visible(False)
        axes.tick_params(labelsize=TYPE, length=2)
        if not traces:
            axes.set_axis_off()
    return figure


def _label(trace: dict[str, Any]) -> str | None:
    """Matplotlib hides a name that starts with an underscore."""
    return f"\u200b{_plain(trace['name'])}" if trace.get("name") and trace.get("showlegend", True) else None


def _points(axes: Axes, trace: style.Trace) -> None:
    x, y = (np.asarray(trace[name], float) for name in "xy")
    if trace["mode"] == "lines":
        axes.plot(x, y, _DASHES[trace["line"].get("dash", "solid")], color=trace["line"]["color"], linewidth=0.8)
        return
    marker, label = trace["marker"], _label(trace)
    if trace["mode"] == "lines+markers":
        axes.step(x, y, where="post", color=marker["color"], linewidth=1, label=label)
        return
    symbols, sizes = (np.broadcast_to(marker.get(name, 0), len(x)) for name in ("symbol", "size"))
    colour = marker.get("color") or marker["line"]["color"]
    for symbol in dict.fromkeys(symbols.tolist()):
        own = symbols == symbol
        look = {"alpha": marker.get("opacity"), "linewidths": 0.8 * (symbol == "x-thin"), "label": label, "zorder": 3}
        axes.scatter(x[own], y[own], (_POINTS_PER_PIXEL * sizes[own]) ** 2, colour, marker=_MARKERS[symbol], **look)
        label = None


def _boxes(axes: Axes, trace: style.Trace) -> None:
    is_level, colour, half = trace.get("orientation") == "h", trace["line"]["color"], trace["width"] / 2
    order = -1 if is_level else 1
    for place, low, median, high in zip(
        trace["y" if is_level else "x"], trace["q1"], trace["median"], trace["q3"], strict=True
    ):
        outline = [place - half, place + half, place + half, place - half], [low, low, high, high]
        axes.fill(*outline[::order], color=colour, alpha=0.2, linewidth=0)
        axes.plot(*([place - half, place + half], [median, median])[::order], color=colour, linewidth=1)


def _bars(axes: Axes, trace: style.Trace, number: int, count: int) -> None:
    is_level, thickness = trace.get("orientation") == "h", 0.75 / count
    places, lengths = (trace[name] for name in ("yx" if is_level else "xy"))
    draw: Any = axes.barh if is_level else axes.bar
    look = {"color": trace["marker"]["color"], "hatch": 3 * trace["marker"]["pattern"]["shape"], "label": _label(trace)}
    drawn = draw(np.add(places, (number + 0.5) * thickness - 0.375), lengths, thickness, **look)
    axes.bar_label(drawn, list(map(_plain, trace["text"])), padding=2, rotation=0 if is_level or count == 1 else 90)


def _cells(axes: Axes, trace: style.Trace) -> None:
    colours = LinearSegmentedColormap.from_list("", trace["colorscale"])
    z = np.ma.masked_invalid(trace["z"])
    edges = (np.arange(length + 1) - 0.5 for length in z.shape[::-1])
    mesh = axes.pcolormesh(
        *edges, z, cmap=colours, vmin=trace.get("zmin"), vmax=trace.get("zmax"), edgecolors="white", linewidth=0.3
    )
    axes.figure.colorbar(mesh, label=_plain(trace["colorbar"]["title"]["text"]), aspect=30).solids.set_rasterized(False)  # type: ignore[union-attr]
    for (row, column), words in np.ndenumerate(np.array(trace.get("text", [[]]), object)):
        if words:
            is_dark = np.mean(mesh.to_rgba(z[row, column])[:3]) < 0.5
            axes.text(column, row, str(words), ha="center", va="center", color="white" if is_dark else "black")


def _axis(axes: Axes, name: str, settings: dict[str, Any], width: float) -> None:
    axis = axes.xaxis if name == "x" else axes.yaxis
    title = _plain(settings.get("title", {}).get("text", ""))
    axis.set_label_text(title.replace("; ", ";\n") if len(title) > 0.45 * width else title, wrap=True)
    if settings.get("type") == "log":
        axes.set(**{f"{name}scale": "log"})
        axis.set_major_locator(LogLocator(subs=(1, 2, 5) if name == "y" else (1, 3)))
        axis.set(major_formatter=StrMethodFormatter("{x:g}"), minor_formatter=NullFormatter())
    if "tickvals" in settings:
        words = [_plain(str(one)) for one in settings.get("ticktext", settings["tickvals"])]
        is_crowded = name == "x" and max(map(len, words), default=0) * len(words) * 1.45 > 0.55 * width
        slant: dict[str, Any] = {"rotation": 50, "ha": "right", "rotation_mode": "anchor"} if is_crowded else {}
        axis.set_ticks(settings["tickvals"], words, **{"rotation": 90} if slant and len(words) > width / 8 else slant)
    if "range" in settings:
        axes.set(**{f"{name}lim": settings["range"]})


def _frame(axes: Axes, placed: dict[str, Any]) -> Any:
    return blended_transform_factory(
        *(axes.transAxes if placed.get(f"{name}ref") == "paper" else axes.transData for name in "xy")
    )


def _shape(axes: Axes, shape: dict[str, Any]) -> None:
    x, y = ((shape[f"{name}0"], shape[f"{name}1"]) for name in "xy")
    if shape["type"] == "line":
        line = shape["line"]
        axes.plot(
            x, y, _DASHES[line["dash"]], color=line["color"], linewidth=0.7, transform=_frame(axes, shape), scalex=False
        )
        return
    look = {
        "color": shape["fillcolor"],
        "alpha": shape["opacity"],
        "linewidth": 0.8,
        "zorder": 0,
        "label": (shape.get("showlegend") and shape["name"]) or None,
    }
    axes.add_artist(Rectangle((x[0], y[0]), x[1] - x[0], y[1] - y[0], transform=_frame(axes, shape), **look))
