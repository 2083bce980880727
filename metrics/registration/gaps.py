"""How far apart two transforms take each voxel."""

import numpy as np

from ..geometry.grid import Grid
from ..geometry.resampling import in_slabs
from ..geometry.transforms import Transform
from ..masks.mask import Mask
from ..scores.registration import Gaps


def gap_map(first: Transform, second: Transform, grid: Grid) -> np.ndarray:
    """At each voxel, the distance between the points that two transforms take it to. NaN where either is undefined."""
    lengths = np.empty(grid.shape, np.float32, order="F")
    axis = grid.axes[-1]  # Files store it last.

    def fill(start: int, stop: int) -> None:
        along = np.arange(3) == axis
        low = np.where(along, start, 0)
        high = np.where(along, stop, grid.shape)
        window = grid.window(low, high)
        gaps = first.on(window).shifts(window) - second.on(window).shifts(window)
        lengths[tuple(map(slice, low, high))] = np.sqrt(np.einsum("...i,...i", gaps, gaps))

    in_slabs(fill, (grid.shape[axis], grid.size // grid.shape[axis]))
    return lengths


def gap_scores(lengths: np.ndarray, within: Mask | None) -> Gaps:
    if within is not None:
        lengths = lengths[within.to_array((0, 0, 0), lengths.shape)]
    if np.isnan(lengths.min(initial=0)):  # The minimum finds a NaN without making an array.
        lengths = lengths[~np.isnan(lengths)]
    if not lengths.size:
        return Gaps()
    return Gaps(float(lengths.mean(dtype=float)), float(lengths.max()))
