"""A cohort's errors on a structure's own shape, seen from the standard directions."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection, TriMesh
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.tri import Triangulation

from ..cohort.diagnosis.outlines import Axes as AxisNames
from ..cohort.diagnosis.shapes import ErrorMap
from ..errors import InputError
from ..library.cohort import Cohort
from ..surfaces.meshes import Mesh
from ..wording.findings import whose_shape
from . import style

Colouring = Literal["error", "share"]

_LIGHT = np.array([-0.36, -0.48, 0.8])  # From the upper left, in a view's axes.
_LEAST_SHARE = 0.25  # At which the colours may end, so that one case in fifty is not loud.
# The axis and direction of the eye, and the axis that points up.
_EYES = ((1, 1, 2), (0, 1, 2), (2, 1, 1), (1, -1, 2), (0, -1, 2), (2, -1, 1))


@dataclass(frozen=True, eq=False)
class View:
    """``rows`` are the directions of the screen's right, its down and the eye. ``ends`` name its four edges."""

    name: str
    rows: np.ndarray
    ends: list[str]


def letters(names: AxisNames) -> list[list[str]]:
    """A short name for each end of each axis."""
    if names[0][0] == "upper":
        return [["", ""]] * len(names)
    if "axis" in names[0][0]:
        return [[f"−{axis}", f"+{axis}"] for axis in range(len(names))]
    return [[word[0].upper() for word in ends] for ends in names]


def standard_views(names: AxisNames) -> list[View]:
    """From each end of each axis, as a radiologist would face the patient. In 2D there is one."""
    short = letters(names)

    def view(name: str, rows: np.ndarray) -> View:
        ends = [short[np.abs(row).argmax()][int(sign * row.sum() > 0)] for row in rows[:2] for sign in (-1, 1)]
        return View(name, rows, ends)

    if len(names) == 2:
        return [view("", np.array([[0, 1], [1, 0]]) if names[0][0] == "upper" else -np.eye(2))]
    found = []
    for axis, sign, upright in _EYES:
        eye, up = sign * np.eye(3)[axis], np.eye(3)[upright]
        found.append(view(names[axis][int(sign > 0)].capitalize(), np.array([np.cross(up, eye), -up, eye])))
    return found


def coloured(errors: ErrorMap, colouring: str, unit: str) -> tuple[np.ndarray, ScalarMappable, str]:
    """Each vertex's value, the scale, and its name."""
    if colouring == "share":
        scale = Normalize(0, 100 * max(np.ceil(4 * errors.shares.max()) / 4, _LEAST_SHARE))
        return 100 * errors.shares, ScalarMappable(scale, style.COLOUR_MAPS["share"]), "Cases that are wrong (%)"
    if colouring != "error":
        raise InputError(f"There is no colouring {colouring}.", "Choose error or share.")
    reach = float(f"{max(errors.limit, *(np.abs(shape.means).max() for shape in errors.shapes)):.2g}")
    name = f"too small ← mean error ({unit}) → too large"
    return errors.means, ScalarMappable(Normalize(-reach, reach), style.COLOUR_MAPS["signed"]), name


def normals(errors: ErrorMap) -> np.ndarray:
    return Mesh(errors.vertices, errors.faces).normals(np.eye(3))


def _draw(axes: Axes, errors: ErrorMap, view: View, colours: np.ndarray, outward: np.ndarray | None) -> None:
    places, faces = errors.vertices @ view.rows.T, errors.faces
    places -= (places.min(axis=0) + places.max(axis=0)) / 2
    if outward is None:
        lines = LineCollection(list(places[faces]), colors=colours[faces].mean(axis=1), linewidths=4, capstyle="round")
        axes.add_collection(lines)
        return
    turned = outward @ view.rows.T
    faces = faces[turned[faces, 2].max(axis=1) > 0]
    faces = faces[np.argsort(places[faces, 2].mean(axis=1))]
    lit = (colours * (0.55 + 0.45 * np.maximum(turned @ _LIGHT, 0))[:, None]).clip(0, 1)
    # Thousands of triangles would make a paper's file slow to open, so only the words stay vectors.
    mesh = TriMesh(Triangulation(places[:, 0], places[:, 1], faces), facecolors=lit, rasterized=True)
    axes.add_collection(mesh, autolim=False)


def error_map(
    cohort: Cohort, structure: str | None = None, method: str | None = None, *, colouring: Colouring = "error"
) -> Figure:
    """The mean shape from six sides, coloured by the mean signed ``error`` or by the ``share`` of cases that are wrong.

    Without a structure, all are shown in their places. The figure is as wide as a journal's two columns.
    """
    errors = cohort.error_map(structure, method)
    values, scale, name = coloured(errors, colouring, cohort.unit)
    views, colours = standard_views(errors.axes), scale.to_rgba(values)[:, :3]
    outward = normals(errors) if len(views) > 1 else None
    figure = Figure((7, 5.2), layout="constrained")
    panels = figure.subplots(*((2, 3) if len(views) > 1 else (1, 1)), squeeze=False).ravel()
    half = 0.6 * np.ptp(errors.vertices, axis=0).max()
    for axes, view in zip(panels, views, strict=True):
        _draw(axes, errors, view, colours, outward)
        axes.set(xlim=(-half, half), ylim=(half, -half), aspect=1)
        axes.set_axis_off()
        axes.set_title(view.name, fontsize=9, pad=3)
        for end, place in zip(view.ends, ((0.03, 0.5), (0.97, 0.5), (0.5, 0.96), (0.5, 0.03)), strict=True):
            axes.text(*place, end, transform=axes.transAxes, ha="center", va="center", fontsize=8, color=style.NEUTRAL)
    length = style.round_length(half / 2)
    panels[-1].plot([0.95 * half - length, 0.95 * half], [0.95 * half] * 2, color="black", linewidth=1.5)
    panels[-1].text(0.95 * half, 0.9 * half, f"{length:g} {cohort.unit}", ha="right", fontsize=8)
    bar = figure.colorbar(scale, ax=panels, location="bottom", shrink=0.5, aspect=35, pad=0.02)
    bar.set_label(name, fontsize=9)
    bar.ax.tick_params(labelsize=8)
    what = errors.shapes[0].structure if len(errors.shapes) == 1 else "All structures"
    title = f"{what} by {method or cohort.methods[0]}\n{whose_shape(errors)}"
    figure.suptitle(title.replace("$", r"\$"), fontsize=9, wrap=True)
    return figure


def outline_chart(errors: ErrorMap, colouring: str, unit: str, chosen: int) -> style.Chart:
    """A map in 2D. Each point carries its vertex."""
    values, scale, name = coloured(errors, colouring, unit)
    x, y = (errors.vertices @ standard_views(errors.axes)[0].rows.T).T
    low, high = scale.get_clim()
    marker = {"size": 11, "color": values, "cmin": low, "cmax": high}
    marker |= {"colorscale": style.colour_scale(style.colour_stops(scale.cmap.name))}
    marker |= {"colorbar": {"title": {"text": style.text(name), "side": "right"}, "thickness": 10, "outlinewidth": 0}}
    carried = np.arange(len(x))[:, None].tolist()
    points = style.trace("scatter", x=x, y=y, mode="markers", marker=marker, customdata=carried, hoverinfo="none")
    look = {"size": 22, "symbol": "circle-open", "color": style.NEUTRAL, "line": {"width": 2}}
    ring = style.trace("scatter", x=x[[chosen]], y=y[[chosen]], mode="markers", marker=look, hoverinfo="skip")
    ends = standard_views(errors.axes)[0].ends
    across, down = (f"{first} ← {unit} → {last}" if first else unit for first, last in (ends[:2], ends[:1:-1]))
    return style.figure(
        [points, ring],
        xaxis=style.axis(across),
        yaxis=style.axis(down, scaleanchor="x", autorange="reversed", showgrid=False),
        showlegend=False,
    )
