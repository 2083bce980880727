"""Figures: a result goes in, and a Plotly or Matplotlib figure comes out."""

from collections.abc import Callable
from functools import wraps
from typing import ParamSpec

import plotly.graph_objects as go

from . import curves, diagnosis, histogram, surface
from .shapes import error_map
from .slices import error_components, slice_overlay
from .style import Chart

_Arguments = ParamSpec("_Arguments")


def _as_figure(describe: Callable[_Arguments, Chart]) -> Callable[_Arguments, go.Figure]:
    @wraps(describe)
    def draw(*arguments: _Arguments.args, **options: _Arguments.kwargs) -> go.Figure:
        return go.Figure(describe(*arguments, **options))

    return draw


distance_histogram = _as_figure(histogram.distance_histogram)
slice_profile = _as_figure(curves.slice_profile)
surface_3d = _as_figure(surface.surface_3d)
tolerance_curve = _as_figure(curves.tolerance_curve)
bland_altman = _as_figure(diagnosis.bland_altman)
confusion_matrix = _as_figure(diagnosis.confusion_matrix)
error_budget = _as_figure(diagnosis.error_budget)
lesion_recall = _as_figure(diagnosis.lesion_recall)

__all__ = [
    "bland_altman", "confusion_matrix", "distance_histogram", "error_budget", "error_components", "error_map",
    "lesion_recall", "slice_overlay", "slice_profile", "surface_3d", "tolerance_curve",
]  # fmt: skip
