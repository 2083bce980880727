"""The surface in 3D, coloured by its error."""

import numpy as np
import pandas

from ..anatomy import anatomical, direction_names
from ..evaluation import Result
from ..grid import Frame, Grid
from ..mask import Mask, pack
from ..protocol import Key
from ..surfaces import search
from ..surfaces.cubes import Cells
from ..surfaces.distances import between
from ..surfaces.smooth import Smooth
from . import style
from .histogram import empty

_MOST_CELLS = 12_000  # About 24,000 triangles, which a browser without a GPU still shows at once.
_MOST_LIT = 4000


def _mesh(mask: Mask, grid: Grid) -> tuple[np.ndarray, np.ndarray]:
    """The smooth surface, as vertex indices and triangles. A large mask is drawn from blocks, so no island is lost."""
    coarse, block = mask, 1
    while Cells.of(coarse, grid).mask.size > _MOST_CELLS:
        block += 1
        coarse = mask.blocks(block)
    corners = Smooth.of(coarse, grid).triangles.reshape(-1, 3) @ np.linalg.inv(grid.matrix).T
    # A vertex lies on the line between two voxels, and the middle of that line names it.
    numbers, _ = pandas.factorize(pack(np.floor(corners + 1e-6) + np.ceil(corners - 1e-6), mask.order))
    vertices = np.empty((numbers.max() + 1, 3))
    vertices[numbers] = corners
    return vertices * block + (block - 1) / 2, numbers.reshape(-1, 3)


def surface_3d(
    result: Result,
    structure: Key | None = None,
    method: str | None = None,
    *,
    of: str = "prediction",
    lit: tuple[float, float] | None = None,
    scale: float | None = None,
) -> style.Chart:
    """The surface ``of`` the prediction or the reference, with its worst point and that point's nearest partner.

    ``lit`` marks the points whose distance lies in a range. ``scale`` is the distance drawn in white.
    """
    scored = result.select(structure, method)
    surfaces, grid = scored.comparison.surfaces, scored.pair.grid
    if grid.ndim == 2 or not surfaces.measurable:
        return empty("A 2D case has no surface in 3D." if grid.ndim == 2 else "One of the masks is empty.")
    side = getattr(surfaces, of)
    vertices, triangles = _mesh(getattr(scored.comparison, of), grid)
    # Each vertex shows the largest of the points that it stands for, so that no peak is lost.
    errors = side.distances[search.nearest_points(vertices, side.points, grid)[1]]
    np.maximum.at(errors, search.nearest_points(side.points, vertices, grid)[1], side.distances)

    def xyz(indices: np.ndarray) -> dict[str, np.ndarray]:
        places = anatomical(grid, indices) + grid.affine[:3, 3]
        return dict(zip("xyz", places.round(4).T, strict=True))

    worst = side.points[[side.distances.argmax()]]
    traces = [
        style.trace(
            "mesh3d",
            **xyz(vertices),
            **dict(zip("ijk", triangles.T, strict=True)),
            intensity=errors.round(5),
            cmin=0,
            cmax=scale or max(surfaces.maximum(), scored.tolerance),
            colorscale=style.colour_scale(style.colour_stops("error")),
            colorbar={"title": {"text": grid.unit}, "thickness": 10, "len": 0.8, "x": 1, "xanchor": "right"},
            lighting={"ambient": 0.75, "diffuse": 0.7, "specular": 0.35, "roughness": 0.4},
            hovertemplate=f"%{{intensity:.2f}} {grid.unit}<extra></extra>",
        ),
        style.trace(
            "scatter3d",
            **xyz(np.concatenate([worst, side.target.partners(worst)])),
            name="Worst point",
            text=[f"worst, {side.distances.max():.1f} {grid.unit}", "its partner"],
            mode="lines+markers+text",
            marker={"size": 5, "color": [style.PREDICTION, style.REFERENCE][:: 1 if side.from_prediction else -1]},
            line={"color": style.REFERENCE, "width": 4},
            hoverinfo="text",
        ),
    ]
    if lit:
        points = side.points[between(side.distances, *lit)]
        marker = {"size": 3, "color": style.HIGHLIGHT}
        shown = xyz(points[:: len(points) // _MOST_LIT + 1])
        traces.append(
            style.trace("scatter3d", **shown, name="Selected", mode="markers", marker=marker, hoverinfo="skip")
        )
    titles = [high if grid.frame is Frame.PATIENT else high.removeprefix("high ") for _, high in direction_names(grid)]
    axes = {
        f"{name}axis": {
            "title": {"text": f"{title} ({grid.unit})", "font": {"size": 11}},
            "nticks": 4,
            "showbackground": False,
        }
        for name, title in zip("xyz", titles, strict=True)
    }
    return style.figure(
        traces,
        scene={
            "aspectmode": "data",
            "camera": {"eye": {"x": -1.9, "y": 0.9, "z": 0.6}, "center": {"z": -0.25}},
            **axes,
        },
        margin={"l": 0, "r": 0, "t": 0, "b": 0},
        showlegend=False,
        uirevision=str(scored.structure.label),
    )
