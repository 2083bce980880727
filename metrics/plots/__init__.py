"""Figures: a result goes in, and a Plotly or Matplotlib figure comes out."""

from .curves import slice_profile, threshold_curve, tolerance_curve
from .histogram import distance_histogram
from .slices import error_components, slice_overlay
from .surface import surface_3d

__all__ = [
    "distance_histogram",
    "error_components",
    "slice_overlay",
    "slice_profile",
    "surface_3d",
    "threshold_curve",
    "tolerance_curve",
]
