"""Figures: a result or a cohort goes in, and a Plotly or Matplotlib figure comes out.

A cohort's are all Matplotlib's, and have a journal's column width unless another ``width`` is given in mm.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec

import plotly.graph_objects as go
from matplotlib.figure import Figure

from . import case_grid, cohorts, curves, diagnosis, histogram, ranks, registration, surface
from .best_and_worst import qualitative
from .printing import COLUMN_MM, for_print
from .registration import common_space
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


def _for_print(describe: Callable[..., Chart]) -> Callable[..., Figure]:
    """With the further keyword ``width``, in mm."""

    @wraps(describe)
    def draw(*arguments: Any, width: float = COLUMN_MM, **options: Any) -> Figure:
        return for_print(describe(*arguments, **options), width)

    return draw


accuracy_against_folding = _for_print(cohorts.accuracy_against_folding)
agreement = _for_print(ranks.agreement)
bland_altman = _for_print(diagnosis.bland_altman)
confusion_matrix = _for_print(diagnosis.confusion_matrix)
distributions = _for_print(cohorts.distributions)
duels = _for_print(ranks.duels)
error_budget = _for_print(diagnosis.error_budget)
heatmap = _for_print(case_grid.heatmap)
lesion_recall = _for_print(diagnosis.lesion_recall)
method_against_method = _for_print(cohorts.method_against_method)
overlap_against_boundary = _for_print(cohorts.overlap_against_boundary)
stability = _for_print(ranks.stability)
tre_curve = _for_print(registration.tre_curve)

__all__ = [
    "accuracy_against_folding", "agreement", "bland_altman", "common_space", "confusion_matrix", "distance_histogram",
    "distributions", "duels", "error_budget", "error_components", "error_map", "heatmap", "lesion_recall",
    "method_against_method", "overlap_against_boundary", "qualitative", "slice_overlay", "slice_profile", "stability",
    "surface_3d", "tolerance_curve", "tre_curve",
]  # fmt: skip
