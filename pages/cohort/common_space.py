"""Do they all meet?"""

import threading
from typing import Unpack

import numpy as np
from cachetools import LRUCache, cached

from segsight.geometry.volume import Volume
from segsight.library.cohort import Cohort
from segsight.plots import style
from segsight.plots.registration import MOST_DISAGREEMENT, busiest_voxel
from segsight.registration.common_space import CommonSpace
from segsight.registration.finding import side_words
from segsight.study.running.workers import Progress
from segsight.viewer import scene
from segsight.viewer.types import Layer, Look

from ..widgets import scoring, show
from ..widgets.slices import viewer
from .scope import Scope

_MEAN, _FLICKER, _DISAGREEMENT = "Mean warped image", "Flicker with the fixed", "Where labels disagree"


@cached(LRUCache(2), lambda cohort, method, _: (cohort, method), condition=threading.Condition())
def _space(cohort: Cohort, method: str, progress: Progress | None) -> CommonSpace:
    return cohort.common_space(method, progress)


def answer(scope: Scope) -> None:
    cohort = scope.cohort
    opened = scope.shown.opened
    method = scope.method or next(one for one in cohort.ranked_methods if one in cohort.study.judged_methods)
    with scoring.progress(f"Warping by {method}") as resources:
        space = _space(cohort, method, resources.progress)
    show.lead(*_sentences(space, method))

    def layer(name: str, volume: Volume, under: list[str], **look: Unpack[Look]) -> Layer:
        identity = opened.key, cohort.run.all_keys, method, name
        return scene.image_layer(identity, lambda: volume, space.grid, **look) | {"overlays": under, "reads": name}

    layers = []
    overlays = []
    if space.fixed:
        under = [_FLICKER] if space.mean else [_DISAGREEMENT]
        layers.append(layer("Fixed", space.fixed, under, window=space.fixed.window))
    if space.mean:
        layers.append(layer("Mean", space.mean, [_MEAN, _DISAGREEMENT], window=space.mean.window))
        overlays.append(scene.overlay(_MEAN, keys=[(style.NEUTRAL, "It is blurred where the pairs do not meet")]))
    if space.mean and space.fixed:
        layers.append(layer("Mean", space.mean, [_FLICKER], window=space.mean.window, blend="flicker"))
        overlays.append(scene.overlay(_FLICKER))
    if space.disagreement:
        span = (0, MOST_DISAGREEMENT)
        look = Look(window=span, colours=style.colour_stops("amount"), opacity=0.68)
        layers.append(layer("Disagreeing share", space.disagreement, [_DISAGREEMENT], **look))
        bar = scene.colour_bar("amount", "Share of pairs with another than the commonest label", span)
        overlays.append(scene.overlay(_DISAGREEMENT, bar=bar, dim=True))
    place = scene.Place(busiest_voxel(space), method)
    drawn = scene.scene(opened.key, space.grid, [(method, layers)], overlays, place, name=f"{opened.title} {method}")
    viewer(drawn, "space-viewer")


def _sentences(space: CommonSpace, method: str) -> list[str]:
    words = f"{method} takes {space.pairs:,} pairs onto one fixed image"
    if space.disagreement is None:
        return [f"{words}.", "Their mean is sharp where they meet."]
    shares = space.disagreement.array
    if not shares.any():
        return [f"{words}, where all their labels agree."]
    size = f"{np.count_nonzero(shares >= 0.25) * space.grid.voxel_measure:,.3g} {space.grid.measure_unit}"
    side = side_words(space.grid, space.grid.to_world(busiest_voxel(space)))
    return [f"{words}.", f"A quarter or more of their labels disagree in {size}, most {side}."]
