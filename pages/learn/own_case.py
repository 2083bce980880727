"""Try it on my case: any open structure with chosen errors, under every metric."""

import math

import numpy as np
import pandas
import streamlit as st

from segsight.case.result import Result, StructureScores
from segsight.errors import InputError
from segsight.geometry.volume import Volume
from segsight.lessons.altering import Alteration, middle_of, steps_of
from segsight.options import Key
from segsight.plots.scales import error_span
from segsight.scores.catalog import structure_metrics
from segsight.viewer import errors, scene
from segsight.viewer.types import Scene

from ..state import cache
from ..widgets import show
from ..widgets.choices import linked
from ..widgets.drawing import Drawing
from ..widgets.pickers import pick_case
from ..widgets.selection import readable_method, select
from ..widgets.slices import viewer

_STARTS = ("The reference", "The prediction")
_USUAL = ("dice", "hd", "hd95", "assd", "nsd")
_METRICS = sorted(structure_metrics(), key=lambda metric: metric.key not in _USUAL)
_STEPS = 10  # Of a slider, to each side. Each is one voxel.
_MARGIN = 0.15  # Of the view, around the masks.


@cache.remember(16)
def _altered(request: cache.Request, label: Key, method: str, alteration: Alteration) -> Result:
    result = cache.result(request)
    return alteration.of(result, result.select(label, method))


@cache.remember(64)
def _scores(request: cache.Request, label: Key, method: str, alteration: Alteration) -> list[float]:
    scored = _altered(request, label, method, alteration).select()
    return [_score(scored, metric.key) for metric in _METRICS]


def _score(scored: StructureScores, key: str) -> float:
    """Some grids do not allow every metric."""
    try:
        return scored.score(key)
    except InputError:
        return math.nan


def own_case_view() -> None:
    with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall", key="controls"):
        shown, case = pick_case("case")
        places = st.container(), st.container(horizontal=True, width="content", gap="xsmall")
        start = linked.one_of("start", "Start from", _STARTS, width=150)
    request = cache.Request.of(shown.study, case)
    with show.problems():
        method = readable_method(request, places[1])
        if error := cache.result(request).errors.get(method):
            return show.unscored(method, error)
        _try_out(request, select(request, method, None, Drawing(), places[0]).scored, start == _STARTS[1])
    return None


def _try_out(request: cache.Request, scored: StructureScores, from_prediction: bool) -> None:
    grid, subject = scored.aligned.grid, (request, scored.structure.label, scored.method)
    sideways, finest = steps_of(grid)

    def slider(name: str, label: str, low: int, step: float) -> float:
        """In steps, so that the same address suits any voxel size."""
        options, settings = list(range(low, _STEPS + 1)), {"format_func": lambda count: f"{count * step:.3g}"}
        return step * linked.one_of(name, f"{label} ({grid.unit})", options, 0, widget=st.select_slider, **settings)

    left, right = show.halves()
    with left:
        picture, columns = st.container(), st.columns(3, gap="medium")
        with columns[0]:
            shift = slider("shift", "Shift", -_STEPS, sideways)
        with columns[1]:
            growth = slider("growth", "Shrink or grow", -_STEPS, finest)
        with columns[2]:
            island = slider("island", "An island's radius", 0, finest)
    alteration = Alteration(from_prediction, shift, growth, island)
    with picture:
        image = None
        with show.problems():
            image = cache.image(request)
        viewer(_scene(_altered(*subject, alteration).select(), image, subject, alteration), "lesson-viewer")
    both = _scores(*subject, Alteration(from_prediction)), _scores(*subject, alteration)
    rows = [
        (metric.heading(grid.unit, grid.measure_unit, scored.tolerance), metric.format(before), metric.format(after))
        for metric, before, after in zip(_METRICS, *both, strict=True)
    ]
    with right, st.container(key="fill-scores"), st.container(key="scrolling"):
        show.cells(pandas.DataFrame(rows, columns=["Metric", "At the start", "Now"]))


def _scene(scored: StructureScores, image: Volume | None, subject: tuple, alteration: Alteration) -> Scene:
    """The view follows the island, and otherwise stays where the user put it."""
    grid, structure = scored.aligned.grid, scored.structure
    layers = [scene.image_layer((subject[0].for_reading(), "scan"), lambda: image, grid)] if image else []
    layers += errors.error_layers((subject, alteration), lambda: [scored], 95, tinted=not image)
    every = errors.error_overlays(grid.unit, 95, error_span([scored]), is_fixed=False)
    place = scene.Place((np.array(grid.shape) // 2).tolist())
    if both := structure.reference | structure.prediction:
        start, stop = both.bounds()
        margin = _MARGIN * (stop - start) + _STEPS * grid.spacing[list(grid.axes)].min() / grid.spacing
        margin *= np.isin(range(3), grid.axes)
        box, middle = (start - margin, stop + margin), middle_of(structure)
        place = scene.Place(middle.tolist(), (subject, bool(alteration.island)), box=box, home=box)
    overlays = [every[name] for name in (errors.SURFACE, errors.SIGNED, errors.OVERLAP)]
    return scene.scene(subject[0].case.shared, grid, [("", layers)], overlays, place, windows=scene.windows(image))
