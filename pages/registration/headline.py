"""Above the viewer: what a method's registration achieved, in a few sentences and a row of scores."""

from collections.abc import Callable

import numpy as np

from segsight.case.result import StructureScores
from segsight.registration.baseline import BEFORE
from segsight.registration.finding import finding
from segsight.registration.result import Registration
from segsight.scores.catalog import Metric, find_metric

from ..viewer import components
from ..widgets import show

_TILES = ("dice_mean", "hd95_mean", "tre_mean", "folding", "sdlogj", "nmi", "ice_mean", "ndv")
_OF_THE_MOTION = ("folding", "sdlogj", "ice_mean", "ndv")  # These have no value worth giving before registration.
_OF_A_FIELD = ("folding", "sdlogj", "ndv")  # These say nothing of a linear transform.
_MOST_TILES = 6


def sentence(registration: Registration, method: str, follow: Callable[[StructureScores | str | None], None]) -> None:
    """Some of its words are links, whose targets go to ``follow``."""
    parts = finding(registration, method)
    numbered = [(part.words, None if part.target is None else number) for number, part in enumerate(parts)]
    components.sentence(numbered, "finding", lambda number: follow(parts[number].target))


def scores(registration: Registration, method: str) -> None:
    keys = [key for key in _TILES if not np.isnan(registration.scores[method][key])]
    if registration.methods[method].is_linear:
        keys = [key for key in keys if key not in _OF_A_FIELD]
    show.tiles([_tile(registration, method, find_metric(key)) for key in keys[:_MOST_TILES]])


def _tile(registration: Registration, method: str, metric: Metric) -> show.Tile:
    """It reads "before → after", where there is a value before."""
    value = metric.format(registration.scores[method][metric.key])
    before = registration.scores.get(BEFORE)
    if before and method != BEFORE and metric.key not in _OF_THE_MOTION:
        value = f"{metric.format(before[metric.key])} → {value}"
    unit = metric.symbol(registration.unit, "")
    return show.metric_tile(metric, f"{value} {unit}".rstrip(), registration.unit, 0)
