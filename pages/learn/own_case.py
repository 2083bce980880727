"""Try it on my case: any open structure with chosen errors, under every metric."""

import math
from typing import NamedTuple

import numpy as np
import pandas
import streamlit as st

from segsight.case.result import Result, StructureScores
from segsight.errors import InputError
from segsight.geometry.grid import Grid
from segsight.geometry.volume import Volume
from segsight.lessons.altering import Alteration, middle_of, steps_of
from segsight.options import Key
from segsight.plots.scales import error_span
from segsight.scores.catalog import Metric, structure_metrics
from segsight.viewer import errors, scene
from segsight.viewer.types import Scene

from ..state import cache
from ..widgets import show
from ..widgets.choices import linked
from ..widgets.drawing import Drawing
from ..widgets.pickers import pick_case
from ..widgets.selection import Slots, pick_readable_method, select
from ..widgets.slices import viewer

_REFERENCE = "The reference"
_PREDICTION = "The prediction"
_USUAL = ("dice", "hd", "hd95", "assd", "nsd")
_METRICS = sorted(structure_metrics(), key=lambda metric: metric.key not in _USUAL)
_STEPS = 10  # Of a slider, to each side. Each is one voxel.
_MARGIN = 0.15  # Of the view, around the masks.


class _Subject(NamedTuple):
    """The structure that is altered, in a form that can be the key of a cache."""

    request: cache.Request
    label: Key
    method: str


@cache.remember(16)
def _altered(subject: _Subject, alteration: Alteration) -> Result:
    result = cache.result(subject.request)
    return alteration.of(result, result.select(subject.label, subject.method))


@cache.remember(64)
def _scores(subject: _Subject, alteration: Alteration) -> list[float]:
    scored = _altered(subject, alteration).select()
    return [_score(scored, metric.key) for metric in _METRICS]


def _score(scored: StructureScores, key: str) -> float:
    """Some grids do not allow every metric."""
    try:
        return scored.score(key)
    except InputError:
        return math.nan


def own_case_view() -> None:
    with show.controls():
        shown, case = pick_case("case")
        slots = Slots.reserve()
        start = linked.one_of("start", "Start from", (_REFERENCE, _PREDICTION), width=150)
    request = cache.Request.of(shown.study, case)
    with show.problems():
        method = pick_readable_method(request, slots)
        if error := cache.result(request).errors.get(method):
            show.unscored(method, error)
            return
        scored = select(request, method, None, Drawing(), slots).scored
        _try_out(request, scored, from_prediction=start == _PREDICTION)


def _try_out(request: cache.Request, scored: StructureScores, *, from_prediction: bool) -> None:
    subject = _Subject(request, scored.structure.label, scored.method)
    left, right = show.halves()
    with left:
        picture = st.container()
        alteration = _pick_alteration(scored.aligned.grid, from_prediction=from_prediction)
    with picture:
        image = None
        with show.problems():
            image = cache.image(request)
        viewer(_scene(subject, alteration, image), "lesson-viewer")
    table = _before_and_after(scored, _scores(subject, Alteration(from_prediction)), _scores(subject, alteration))
    with right, st.container(key="fill-scores"), st.container(key="scrolling"):
        show.cells(table)


def _pick_alteration(grid: Grid, *, from_prediction: bool) -> Alteration:
    sideways, finest = steps_of(grid)
    first, second, third = st.columns(3, gap="medium")
    with first:
        shift = _slider("shift", f"Shift ({grid.unit})", -_STEPS, sideways)
    with second:
        growth = _slider("growth", f"Shrink or grow ({grid.unit})", -_STEPS, finest)
    with third:
        island = _slider("island", f"An island's radius ({grid.unit})", 0, finest)
    return Alteration(from_prediction, shift, growth, island)


def _slider(name: str, label: str, lowest: int, step: float) -> float:
    """A length. The view holds it as a count of steps, so that the same address suits any voxel size."""
    counts = list(range(lowest, _STEPS + 1))
    chosen = linked.one_of(
        name, label, counts, 0, widget=st.select_slider, format_func=lambda count: f"{count * step:.3g}"
    )
    return step * chosen


def _before_and_after(scored: StructureScores, before: list[float], after: list[float]) -> pandas.DataFrame:
    grid = scored.aligned.grid
    return pandas.DataFrame(
        {
            "Metric": [metric.heading(grid.unit, grid.measure_unit, scored.tolerance) for metric in _METRICS],
            "At the start": list(map(Metric.format, _METRICS, before)),
            "Now": list(map(Metric.format, _METRICS, after)),
        }
    )


def _scene(subject: _Subject, alteration: Alteration, image: Volume | None) -> Scene:
    scored = _altered(subject, alteration).select()
    grid = scored.aligned.grid
    layers = []
    if image:
        layers.append(scene.image_layer((subject.request.for_reading(), "scan"), lambda: image, grid))
    layers += errors.error_layers((subject, alteration), lambda: [scored], 95, tinted=not image)
    every = errors.error_overlays(grid.unit, 95, error_span([scored]), is_fixed=False)
    overlays = [every[name] for name in (errors.SURFACE, errors.SIGNED, errors.OVERLAP)]
    # The view follows the island, and otherwise stays where the user put it.
    place = _place(scored, visit=(subject, bool(alteration.island)))
    return scene.scene(subject.request.case.shared, grid, [("", layers)], overlays, place, windows=scene.windows(image))


def _place(scored: StructureScores, visit: object) -> scene.Place:
    """Around both masks, with room for the sliders to move the prediction."""
    grid = scored.aligned.grid
    both = scored.structure.reference | scored.structure.prediction
    if not both:
        return scene.Place((np.array(grid.shape) // 2).tolist())
    start, stop = both.bounds()
    sliders_reach = _STEPS * grid.spacing[list(grid.axes)].min() / grid.spacing
    margin = _MARGIN * (stop - start) + sliders_reach
    margin *= np.isin(range(3), grid.axes)  # A 2D image has none across its plane.
    box = (start - margin, stop + margin)
    return scene.Place(middle_of(scored.structure).tolist(), visit, box=box, home=box)
