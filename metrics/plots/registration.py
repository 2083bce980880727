"""Figures of registered pairs."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from ..geometry.anatomy import planes
from ..library.cohort import Cohort
from ..registration.common_space import CommonSpace
from ..registration.result import Registration
from . import style
from .cuts import Cut
from .histogram import empty
from .printing import PAGE_MM, TYPE, inches

_MOST_STEPS = 1000  # Of one curve. Of more landmarks, evenly spaced ranks are drawn.
MOST_DISAGREEMENT = 0.5  # Where the colours end. Two labels cannot disagree more.


def tre_curve(scores: Registration | Cohort, methods: Sequence[str] | None = None) -> style.Chart:
    """The share of all landmarks that each method takes to within a distance. Each step carries its landmark.

    A landmark without a TRE, as of a pair that a method lacks, is within none.
    """
    if isinstance(scores, Cohort):
        methods = scores.runs_of(methods or ())
        scores = scores.by_run
    table = scores.landmarks
    every = list(scores.methods)
    if table.empty:
        return empty("A TRE needs landmarks on both sides, and a transform.")
    total, traces = table.groupby("method").size().max(), []
    for method in methods or every:
        rows = table[table["method"] == method].dropna(subset="tre").sort_values("tre")
        ranks = np.unique(np.linspace(0, len(rows) - 1, min(len(rows), _MOST_STEPS)).round().astype(int))
        rows, colour = rows.iloc[ranks], style.method_colour(every.index(method))
        carried = [
            [case, method, landmark, style.text(f"{case}, {landmark}")]
            for case, landmark in zip(rows["case"], rows["landmark"], strict=True)
        ]
        look = {"line": {"color": colour, "shape": "hv", "width": 1.6}, "marker": {"color": colour, "size": 4}}
        hover = "%{customdata[3]}<br>%{x:.2f}, with %{y:.0f}% within it<extra></extra>"
        place = {"x": rows["tre"].to_numpy(), "y": 100 * (ranks + 1) / total, "name": style.text(method)}
        if len(rows):
            traces.append(
                style.trace("scatter", mode="lines+markers", **place, **look, customdata=carried, hovertemplate=hover)
            )
    return style.figure(
        traces,
        xaxis=style.axis(f"TRE ({scores.unit})", rangemode="tozero"),
        yaxis=style.axis("Landmarks within it (%)", range=[0, 103]),
        showlegend=True,
    )


def busiest_voxel(space: CommonSpace) -> list[int]:
    """In each axis's slice with the most disagreement, or else the middle."""
    if space.disagreement is None or not space.disagreement.array.any():
        return [length // 2 for length in space.grid.shape]
    return [int(space.disagreement.array.sum(axis=others).argmax()) for others in ((1, 2), (0, 2), (0, 1))]


def common_space(cohort: Cohort, method: str | None = None, *, width: float = PAGE_MM) -> Figure:
    """For pairs with one fixed image: that, the mean warped image, and where the warped labels disagree."""
    space = cohort.common_space(method)
    grid, views, voxel = space.grid, planes(space.grid), busiest_voxel(space)
    columns = [("Fixed", space.fixed), (f"Mean of {space.pairs:,} warped images", space.mean)]
    columns = [(title, image) for title, image in columns if image]
    columns += [("Where the labels disagree", space.mean or space.fixed)] if space.disagreement else []
    cuts = [
        Cut.of(grid, view, (np.zeros(3), np.array(grid.shape)), voxel[view.across], voxel_edges=False) for view in views
    ]
    heights = [cut.size[1] / cut.size[0] for cut in cuts]
    side = min(inches(width) / 3.3, 6.5 / sum(heights))
    figure = Figure((side * len(columns) + 0.7, side * sum(heights) + 0.3), layout="constrained")
    panels = figure.subplots(len(cuts), len(columns), squeeze=False, height_ratios=heights)
    for cut, row in zip(cuts, panels, strict=True):
        for axes, (_, image) in zip(row, columns, strict=True):
            cut.background(axes, image, None, type_size=TYPE if axes is row[0] else 0)
        if space.disagreement:
            shares = np.ma.masked_equal(space.disagreement.on(grid.window(cut.start, cut.stop)), 0) * 100
            colours = cut.squares(row[-1], shares, cmap=style.COLOUR_MAPS["error"], clim=(0, 100 * MOST_DISAGREEMENT))
    for axes, (title, _) in zip(panels[0], columns, strict=True):
        axes.set_title(title, fontsize=TYPE + 1)
    if space.disagreement:
        bar = figure.colorbar(colours, ax=panels, aspect=40, extend="max")
        bar.set_label("Pairs with another than the commonest label (%)", fontsize=TYPE)
        bar.ax.tick_params(labelsize=TYPE)
    return figure
