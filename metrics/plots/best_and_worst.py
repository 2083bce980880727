"""The usual qualitative figure: the best, the median and the worst case, under the reference and each method."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ..case.origin import ReferenceGrid
from ..case.result import Result, StructureScores
from ..cohort.misses import Misses
from ..cohort.points import points
from ..cohort.values import ALL
from ..errors import InputError, listed
from ..failures import framing
from ..geometry.anatomy import planes
from ..library.cohort import Cohort
from ..masks.structure import find
from ..options import Key
from ..scores.catalog import Metric
from ..scores.comparison import Status
from ..study.running.loading import labels_of
from ..study.study import NO_FILES
from ..surfaces import marks
from ..surfaces.distances import Field
from . import style
from .cuts import Cut
from .printing import PAGE_MM, TYPE, inches
from .scales import checked_scale, error_span

MOST_METHODS = 5
_LARGEST_SIDE = 2.3  # Of a panel, in inches.
_LETTERS_PER_INCH = 17
_THINNESS = 0.55  # Of the outlines, beside those of a figure of one case.


class _Pick(NamedTuple):
    """A case that is shown, with its ``rank`` in words, and its worst structure."""

    rank: str
    case: str
    structure: str
    label: Key


class _Errors(NamedTuple):
    """The surface errors that are coloured: those of more than a voxel, and the rest."""

    loud: Field
    faint: Field


@dataclass(frozen=True, eq=False)
class _Row:
    """One case, with one structure under each method. It is None where neither the method nor the reference has it."""

    title: str
    result: Result
    scored: list[StructureScores | None]

    @property
    def present(self) -> list[StructureScores]:
        return [one for one in self.scored if one]

    @cached_property
    def errors(self) -> dict[str, _Errors]:
        """By method."""
        return {
            one.method: _Errors(*marks.coloured_errors(one.comparison.surfaces, marks.least_coloured(one.tolerance)))
            for one in self.present
        }

    def cut_for(self, scored: StructureScores) -> Cut:
        """The same square of the same slice for all, through the worst error that any has."""
        worst = max(
            self.present, key=lambda one: (one.comparison.surfaces.measurable, np.nan_to_num(one.score("hd95")))
        )
        opening = worst.opening()
        grid = worst.aligned.grid
        plane = planes(grid)[opening.plane]
        start, stop = framing.legible(worst.comparison, opening.plane, opening.voxel)
        half_side = ((stop - start) * grid.spacing)[[plane.right, plane.down]].max() / grid.spacing / 2
        # Each method's grid is the reference's, padded in its own way.
        shift = ReferenceGrid.of(worst.aligned).offset - ReferenceGrid.of(scored.aligned).offset
        middle = (start + stop) / 2 + shift
        low = middle - half_side
        high = middle + half_side
        slice_index = (shift + opening.voxel)[plane.across]
        cut = Cut.of(scored.aligned.grid, plane, (low, high), slice_index, voxel_edges=False)

        # A cut ends at its grid's edges, but here it must stay square.
        is_across = np.arange(3) == plane.across
        start = np.where(is_across, cut.start, np.rint(low)).astype(int)
        stop = np.where(is_across, cut.stop, np.rint(high)).astype(int)
        return replace(cut, start=start, stop=np.maximum(stop, start + 1))

    def largest_error(self, scored: StructureScores) -> float:
        """Of those that its cut shows."""
        cut = self.cut_for(scored)
        sizes = np.abs([field.to_array(cut.start, cut.stop) for field in self.errors[scored.method]])
        return float(sizes[np.isfinite(sizes)].max(initial=0))


def _has_every_file(cohort: Cohort, case: str, methods: Sequence[str]) -> bool:
    return all(cohort.outcomes[case, one].status == "ok" and cohort.cases[case].methods[one] for one in methods)


def _ranks(best_first: Sequence[str]) -> dict[str, str]:
    """The cases that are shown, with their ranks in words. Of two, neither is the median, and one alone has no rank."""
    if len(best_first) == 1:
        return {best_first[0]: ""}
    ranks = {best_first[0]: "Best"}
    if len(best_first) > 2:
        ranks[best_first[(len(best_first) - 1) // 2]] = "Median"
    ranks[best_first[-1]] = "Worst"
    return ranks


def _picks(cohort: Cohort, key: str, structure: str, methods: Sequence[str], misses: Misses) -> list[_Pick]:
    """Among the cases that have every method's file."""
    values = cohort.values(key, misses)
    rows = points(values, None if structure == ALL else values.resolve(structure))
    rows = rows[rows["method"].isin(methods)].dropna(subset="value")
    lacking = [case for case in cohort.cases if not _has_every_file(cohort, case, methods)]
    rows = rows[~rows["case"].isin(lacking)]
    if rows.empty:
        raise InputError(f"No case has a score under all of {listed(methods)}.", "Choose fewer methods.")
    best_first = rows.groupby("case")["badness"].mean().sort_values(kind="stable").index.tolist()
    worst_point = {row.case: row for row in rows.drop_duplicates("case").itertuples()}
    return [
        _Pick(rank, case, worst_point[case].structure, worst_point[case].label)
        for case, rank in _ranks(best_first).items()
    ]


def _open_row(cohort: Cohort, pick: _Pick, methods: Sequence[str]) -> _Row:
    result = labels_of(cohort.open_case(pick.case, methods))
    scored = []
    for method in methods:
        has_it = find(result.case.predictions[method].structures, pick.label)
        scored.append(result.select(pick.label, method) if has_it else None)
    title = ": ".join(filter(None, [pick.rank, pick.case]))
    if len(cohort.structures) > 1:
        title += f"\n{pick.structure}"
    return _Row(title, result, scored)


def qualitative(
    cohort: Cohort,
    metric: str | None = None,
    structure: str = ALL,
    *,
    methods: Sequence[str] | None = None,
    misses: float | str = "diagonal",
    scale: float | None = None,
    width: float = PAGE_MM,
) -> Figure:
    """The best, the median and the worst case, by their mean over the ``methods``, by default the five best.

    Over all structures, each row shows its case's worst. ``scale`` is the error at which the colours end, and ``width``
    is in mm.
    """
    if not cohort.study.has_files:
        raise InputError(NO_FILES)
    methods = list(methods or cohort.ranked_methods[:MOST_METHODS])
    cohort.check_methods(methods)
    keys = [one.key for one in cohort.metrics if not one.is_of_pair]
    if not (cohort.structures and (metric or keys[0]) in keys):
        raise InputError("This figure needs labels, and a metric of structures.")
    key = metric or next((one for one in ("hd95", "dice") if one in keys), keys[0])
    rows = [_open_row(cohort, pick, methods) for pick in _picks(cohort, key, structure, methods, Misses.of(misses))]
    return _figure(rows, methods, cohort.values(key, Misses()).metric, checked_scale(scale), inches(width))


def _figure(rows: Sequence[_Row], methods: Sequence[str], metric: Metric, scale: float | None, width: float) -> Figure:
    """``width`` is in inches, of which the titles and the colour bar take one."""
    columns = len(methods) + 1
    side = min((width - 1) / columns, _LARGEST_SIDE)
    figure = Figure((side * columns + 1, side * len(rows) + 0.62), layout="constrained")
    figure.get_layout_engine().set(w_pad=0.02, h_pad=0.02, wspace=0, hspace=0)  # type: ignore[union-attr, call-arg]
    panels = figure.subplots(len(rows), columns, squeeze=False)
    largest_shown = max(row.largest_error(scored) for row in rows for scored in row.present)
    colours = _colours(rows, largest_shown, scale)

    for row, (of_reference, *of_methods) in zip(rows, panels, strict=True):
        _draw_reference(of_reference, row)
        of_reference.set_ylabel(_wrapped(row.title, side), fontsize=TYPE + 1, parse_math=False)
        for axes, scored in zip(of_methods, row.scored, strict=True):
            if scored:
                _draw_method(axes, row, scored, colours)
            else:
                _draw_reference(axes, row)
            caption = _caption(row, scored, metric)
            axes.text(0.97, 0.03, caption, transform=axes.transAxes, ha="right", va="bottom", **style.ink(TYPE))
    for axes, name in zip(panels[0], ["Reference", *methods], strict=True):
        axes.set_title(_wrapped(name, side), fontsize=TYPE + 1, parse_math=False, pad=3)

    extend = "max" if largest_shown > colours.get_clim()[1] else "neither"
    bar = figure.colorbar(colours, ax=panels, aspect=40, pad=0.01, shrink=0.8, extend=extend)
    bar.set_label(f"Surface error ({rows[0].present[0].aligned.grid.unit})", fontsize=TYPE + 1)
    bar.ax.tick_params(labelsize=TYPE)
    keys = [
        Line2D([], [], color=style.REFERENCE, label="Reference"),
        Line2D([], [], color=style.PREDICTION, label="Prediction"),
    ]
    figure.legend(handles=keys, loc="outside lower center", ncols=2, frameon=False, fontsize=TYPE + 1)
    return figure


def _colours(rows: Sequence[_Row], largest_shown: float, scale: float | None) -> ScalarMappable:
    """Without a fixed ``scale``, they end at the largest error in these slices, so that all of them are used."""
    low, high = error_span([scored for row in rows for scored in row.present], scale)
    end = scale or max(min(largest_shown, high), 1.5 * low, 1e-6)
    return ScalarMappable(Normalize(low, end), style.COLOUR_MAPS["error"])


def _wrapped(words: str, side: float) -> str:
    """To the side of a panel, in inches."""
    letters = int(side * _LETTERS_PER_INCH)
    return "\n".join(textwrap.fill(line, letters) for line in words.splitlines())


def _caption(row: _Row, scored: StructureScores | None, metric: Metric) -> str:
    if not scored:
        return "rightly absent"
    if scored.comparison.status is not Status.OK:
        return scored.comparison.status.value
    grid = row.present[0].aligned.grid
    unit = metric.symbol(grid.unit, grid.measure_unit)
    return f"{metric.short} {metric.format(scored.score(metric.key))} {unit}".strip()


def _draw_reference(axes: Axes, row: _Row) -> None:
    """With the letters and the scale bar, which the methods' panels leave out."""
    scored = row.present[0]
    cut = row.cut_for(scored)
    image = row.result.case.image
    reference_line, _ = style.lines_of(scored.structure)
    cut.background(axes, image, None, dimmed=False, type_size=TYPE)
    cut.outlines(axes, [reference_line], 0 if image else style.TINT, thinness=_THINNESS)


def _draw_method(axes: Axes, row: _Row, scored: StructureScores, colours: ScalarMappable) -> None:
    cut = row.cut_for(scored)
    image = row.result.case.image
    errors = row.errors[scored.method]
    cut.background(axes, image, None, dimmed=True, type_size=0)
    cut.errors(axes, [(errors.faint, style.FAINT), (errors.loud, 1)], colours)
    cut.outlines(axes, style.lines_of(scored.structure), 0 if image else style.TINT, thinness=_THINNESS)
