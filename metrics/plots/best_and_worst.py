"""The usual qualitative figure: the best, the median and the worst case, under the reference and each method."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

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
from ..scores.catalog import Metric
from ..study.running.loading import labels_of
from ..study.study import NO_FILES
from ..surfaces import marks
from . import style
from .cuts import Cut
from .printing import PAGE_MM, TYPE, inches
from .scales import checked_scale, error_span

MOST_METHODS = 5


@dataclass(frozen=True, eq=False)
class _Row:
    """One case, with one structure under each method that has it."""

    title: str
    result: Result
    scored: list[StructureScores | None]

    @property
    def present(self) -> list[StructureScores]:
        return [one for one in self.scored if one]

    def cut_for(self, scored: StructureScores) -> Cut:
        """The same square of the same slice for all, through the worst error that any has."""
        worst = max(
            self.present, key=lambda one: (one.comparison.surfaces.measurable, np.nan_to_num(one.score("hd95")))
        )
        opening, grid = worst.opening(), worst.aligned.grid
        plane = planes(grid)[opening.plane]
        start, stop = framing.legible(worst.comparison, opening.plane, opening.voxel)
        half = ((stop - start) * grid.spacing)[[plane.right, plane.down]].max() / grid.spacing / 2
        shift = ReferenceGrid.of(worst.aligned).offset - ReferenceGrid.of(scored.aligned).offset
        middle = (start + stop) / 2 + shift
        cut = Cut.of(
            scored.aligned.grid,
            plane,
            (middle - half, middle + half),
            (shift + opening.voxel)[plane.across],
            voxel_edges=False,
        )
        is_across = np.arange(3) == plane.across
        start, stop = (
            np.where(is_across, old, np.rint(new)).astype(int)
            for old, new in ((cut.start, middle - half), (cut.stop, middle + half))
        )
        return replace(cut, start=start, stop=np.maximum(stop, start + 1))


def _chosen(cohort: Cohort, key: str, structure: str, methods: Sequence[str], misses: Misses) -> list[tuple[str, Any]]:
    """Each row's name, and its case's worst point. A case must have every method's file."""
    values = cohort.values(key, misses)
    rows = points(values, None if structure == ALL else values.resolve(structure))
    rows = rows[rows["method"].isin(methods)].dropna(subset="value")
    lacking = [
        case
        for case in cohort.cases
        if any(cohort.outcomes[case, one].status != "ok" or not cohort.cases[case].methods[one] for one in methods)
    ]
    rows = rows[~rows["case"].isin(lacking)]
    if rows.empty:
        raise InputError(f"No case has a score under all of {listed(methods)}.", "Choose fewer methods.")
    order = rows.groupby("case")["badness"].mean().sort_values(kind="stable").index
    picks = (
        {order[(len(order) - 1) // 2]: "Median", order[0]: "Best", order[-1]: "Worst"}
        if len(order) > 1
        else {order[0]: ""}
    )
    worst = {row.case: row for row in rows.drop_duplicates("case").itertuples()}
    return [(picks[case], worst[case]) for case in order if case in picks]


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
    rows = []
    for rank, point in _chosen(cohort, key, structure, methods, Misses.of(misses)):
        result = labels_of(cohort.open_case(point.case, methods))
        has_it = [find(result.case.predictions[method].structures, point.label) for method in methods]
        scored = [
            result.select(point.label, method) if has else None for method, has in zip(methods, has_it, strict=True)
        ]
        title = ": ".join(filter(None, [rank, point.case])) + f"\n{point.structure}" * (len(cohort.structures) > 1)
        rows.append(_Row(title, result, scored))
    return _figure(rows, methods, cohort.values(key, Misses()).metric, checked_scale(scale), inches(width))


def _figure(rows: Sequence[_Row], methods: Sequence[str], metric: Metric, scale: float | None, width: float) -> Figure:
    columns = len(methods) + 1
    side = min((width - 1) / columns, 2.3)
    figure = Figure((side * columns + 1, side * len(rows) + 0.62), layout="constrained")
    figure.get_layout_engine().set(w_pad=0.02, h_pad=0.02, wspace=0, hspace=0)  # type: ignore[union-attr, call-arg]
    panels = figure.subplots(len(rows), columns, squeeze=False)
    fields = [
        [
            one and marks.coloured_errors(one.comparison.surfaces, marks.least_coloured(one.tolerance))
            for one in row.scored
        ]
        for row in rows
    ]
    every = [one for row in rows for one in row.present]
    seen = max(
        _largest(row.cut_for(one), both)
        for row, own in zip(rows, fields, strict=True)
        for one, both in zip(row.scored, own, strict=True)
        if one and both
    )
    low, high = error_span(every, scale)
    colours = ScalarMappable(Normalize(low, scale or max(min(seen, high), 1.5 * low, 1e-6)), style.COLOUR_MAPS["error"])
    letters = int(side * 17)

    def wrapped(words: str) -> str:
        return "\n".join(textwrap.fill(line, letters) for line in words.splitlines())

    for row, own, line in zip(rows, fields, panels, strict=True):
        _panel(line[0], row, row.present[0], None, colours)
        line[0].set_ylabel(wrapped(row.title), fontsize=TYPE + 1, parse_math=False)
        for axes, scored, both in zip(line[1:], row.scored, own, strict=True):
            _panel(axes, row, scored or row.present[0], both, colours)
            unit = metric.symbol(row.present[0].aligned.grid.unit, row.present[0].aligned.grid.measure_unit)
            words = (
                "rightly absent" if not scored else f"{metric.short} {metric.format(scored.score(metric.key))} {unit}"
            )
            words = scored.comparison.status.value if scored and scored.comparison.status != "ok" else words
            axes.text(0.97, 0.03, words.strip(), transform=axes.transAxes, ha="right", va="bottom", **style.ink(TYPE))
    for axes, name in zip(panels[0], ["Reference", *methods], strict=True):
        axes.set_title(wrapped(name), fontsize=TYPE + 1, parse_math=False, pad=3)
    bar = figure.colorbar(
        colours, ax=panels, aspect=40, pad=0.01, shrink=0.8, extend="max" if seen > colours.get_clim()[1] else "neither"
    )
    bar.set_label(f"Surface error ({every[0].aligned.grid.unit})", fontsize=TYPE + 1)
    bar.ax.tick_params(labelsize=TYPE)
    keys = [
        Line2D([], [], color=colour, label=name)
        for colour, name in ((style.REFERENCE, "Reference"), (style.PREDICTION, "Prediction"))
    ]
    figure.legend(handles=keys, loc="outside lower center", ncols=2, frameon=False, fontsize=TYPE + 1)
    return figure


def _largest(cut: Cut, fields: Any) -> float:
    values = np.abs([field.to_array(cut.start, cut.stop) for field in fields])
    return float(values[np.isfinite(values)].max(initial=0))


def _panel(axes: Axes, row: _Row, scored: StructureScores, errors: Any, colours: ScalarMappable) -> None:
    """Without errors, it is the reference's, which alone has the letters and the scale bar."""
    cut, image = row.cut_for(scored), row.result.case.image
    cut.background(axes, image, None, dimmed=bool(errors), type_size=0 if errors else TYPE)
    if errors:
        cut.errors(axes, [(errors[1], style.FAINT), (errors[0], 1)], colours)
    cut.outlines(
        axes, style.lines_of(scored.structure)[: 2 if errors else 1], 0 if image else style.TINT, thinness=0.55
    )
