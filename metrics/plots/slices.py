"""One slice as a Matplotlib figure, for a paper or a slide."""

import io
from collections.abc import Sequence
from dataclasses import dataclass

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ..case.origin import ReferenceGrid
from ..case.result import Result, StructureScores
from ..errors import InputError
from ..failures import framing
from ..geometry.anatomy import planes
from ..masks.mask import Mask
from ..options import Key
from ..scores.catalog import find_metric, percentile_key
from ..surfaces import marks
from ..surfaces.distances import depths, with_slack
from . import style
from .cuts import Cut
from .scales import checked_scale, error_span

_PANEL_TINT = 0.3  # A panel that shows one mask fills it.


@dataclass(frozen=True, eq=False)
class _Subject:
    """One structure in one slice. ``cause`` is a voxel of the blamed region, if the slice cannot hold that."""

    scored: StructureScores
    cut: Cut
    percentile: float
    cause: Sequence[int] | None

    @classmethod
    def of(
        cls, scored: StructureScores, plane: int | None, voxel: Sequence[int] | None, percentile: float, edges: bool
    ) -> "_Subject":
        grid = scored.aligned.grid
        if plane not in (None, *range(len(planes(grid)))):
            raise InputError(f"There is no plane {plane}.", "Give 0, 1 or 2 in 3D, and 0 in 2D.")
        if voxel is not None and not (
            grid.ndim <= len(voxel) <= 3 and all(0 <= at < end for at, end in zip(voxel, grid.shape, strict=False))
        ):
            raise InputError(f"The voxel {tuple(voxel)} is not on the grid, {grid}.")
        opening = scored.opening(percentile, plane)
        view = planes(grid)[opening.plane]
        through = opening.voxel if voxel is None else (*voxel, 0)[:3]
        box = framing.legible(scored.comparison, opening.plane, through)
        cut = Cut.of(grid, view, box, through[view.across], voxel_edges=edges)
        return cls(scored, cut, percentile, opening.cause if voxel is None else None)

    @property
    def lines(self) -> list[tuple[list[Mask], str, float]]:
        return style.lines_of(self.scored.structure)

    def finish(
        self, figure: Figure, axes: Axes, colours: ScalarMappable, label: str, largest: float, *, parted_by: str
    ) -> None:
        """The colour bar, which says if the ``largest`` value is beyond it; the title; and the legend."""
        scored, cut, grid = self.scored, self.cut, self.scored.aligned.grid
        if scored.comparison.surfaces.measurable:
            ends = "max" if largest > with_slack(colours.get_clim()[1]) else "neither"
            figure.colorbar(
                colours, cax=axes.inset_axes((1.03, 0, 0.04, 1)), label=f"{label} ({grid.unit})", extend=ends
            )
        offset = ReferenceGrid.of(scored.aligned).offset[cut.plane.across]
        if self.cause:
            blamed = scored.causes(self.percentile)[0].what
            cut.ring(axes, self.cause, f"{blamed},\nin slice {self.cause[cut.plane.across] + offset}")
        dice, robust = find_metric("dice"), find_metric(percentile_key(self.percentile))
        place = f", {cut.plane.name.lower()} slice {cut.start[cut.plane.across] + offset}" if grid.ndim == 3 else ""
        scores = f"Dice {dice.format(scored.score('dice'))}, {robust.short} {robust.format(scored.score(robust.key))}"
        scores += f" {grid.unit} ({scored.comparison.convention.name})"
        title = f"{scored.structure.title} by {scored.method}{place}:{parted_by}{scores}"
        figure.suptitle(title, fontsize=11, parse_math=False)
        keys = [
            Line2D([], [], color=style.REFERENCE, label="Reference"),
            Line2D([], [], color=style.PREDICTION, label="Prediction"),
        ]
        figure.legend(handles=keys, loc="outside lower center", ncols=2, frameon=False)


def error_components(
    result: Result,
    structure: Key | None = None,
    method: str | None = None,
    *,
    plane: int | None = None,
    voxel: Sequence[int] | None = None,
    percentile: float = 95,
    scale: float | None = None,
    window: tuple[float, float] | None = None,
    voxel_edges: bool = False,
) -> Figure:
    """The three panels "Reference | Prediction | Local HD95 components".

    The third colours each predicted voxel by its distance to the reference, which is 0 where they overlap, and each
    missed voxel by its distance to the prediction.

    The slice is the one on which the viewer opens, unless a ``plane`` or a ``voxel`` is given. Planes 0, 1 and 2 are
    axial, coronal and sagittal. ``scale`` fixes the distance at which the colours end, and ``window`` the intensities
    shown as black and white. With ``voxel_edges``, nothing is smoothed.
    """
    subject = _Subject.of(result.select(structure, method), plane, voxel, percentile, voxel_edges)
    cut, scored = subject.cut, subject.scored
    figure = Figure((12, min(1.05 + 3.6 * cut.size[1] / cut.size[0], 7)), layout="constrained")
    panels = figure.subplots(1, 3)
    for axes, title in zip(panels, ("Reference", "Prediction", f"Local HD{percentile:g} components"), strict=True):
        cut.background(axes, result.case.image, window, dimmed=axes is panels[2])
        axes.set_title(title, fontsize=11)
    for axes, (masks, colour, _) in zip(panels, subject.lines, strict=False):
        cut.outlines(axes, [(masks, colour, style.REFERENCE_WIDTH)], _PANEL_TINT)

    reference, prediction = scored.structure.reference, scored.structure.prediction
    in_view = Mask.full(cut.stop - cut.start, reference.order).moved(cut.start)
    values = np.where((reference & prediction).to_array(cut.start, cut.stop), 0, np.nan)
    for mask, other in ((prediction, reference), (reference, prediction)):
        values = np.fmax(values, depths((mask & in_view) - other, other, cut.grid).to_array(cut.start, cut.stop))
    largest = float(values[np.isfinite(values)].max(initial=0))
    top = checked_scale(scale) or largest or 1
    shown = cut.squares(panels[2], np.minimum(values, top), cmap=style.COLOUR_MAPS["hot"], clim=(0, top))
    cut.outlines(panels[2], subject.lines)
    subject.finish(figure, panels[2], shown, "Distance to the other mask", largest, parted_by=" ")
    return figure


def slice_overlay(
    result: Result,
    structure: Key | None = None,
    method: str | None = None,
    *,
    plane: int | None = None,
    voxel: Sequence[int] | None = None,
    percentile: float = 95,
    scale: float | None = None,
    window: tuple[float, float] | None = None,
    voxel_edges: bool = False,
) -> Figure:
    """Both contours on the image, and the surface error where it is beyond the tolerance.

    The keywords are those of `error_components`.
    """
    subject = _Subject.of(result.select(structure, method), plane, voxel, percentile, voxel_edges)
    cut, scored = subject.cut, subject.scored
    figure = Figure((5.8, min(1.1 + 4.6 * cut.size[1] / cut.size[0], 7.5)), layout="constrained")
    axes = figure.subplots()
    cut.background(axes, result.case.image, window, dimmed=True)
    colours = ScalarMappable(Normalize(*error_span([scored], scale)), style.COLOUR_MAPS["error"])
    loud, faint = marks.coloured_errors(scored.comparison.surfaces, marks.least_coloured(scored.tolerance))
    cut.errors(axes, [(faint, style.FAINT), (loud, 1)], colours)
    cut.outlines(axes, subject.lines, 0 if result.case.image else style.TINT)
    largest = float(np.abs(np.concatenate([loud.values, faint.values])).max(initial=0))
    subject.finish(figure, axes, colours, "Surface error", largest, parted_by="\n")
    return figure


def to_bytes(figure: Figure, kind: str, dpi: int = 200) -> bytes:
    """As ``png``, ``svg``, ``pdf`` or ``jpeg``."""
    buffer = io.BytesIO()
    with matplotlib.rc_context({"pdf.fonttype": 42}):  # Journals refuse the default, Type 3.
        figure.savefig(buffer, format=kind, dpi=dpi)
    return buffer.getvalue()
