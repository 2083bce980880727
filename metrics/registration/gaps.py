"""How far apart two transforms take each voxel."""

import numpy as np

from ..geometry.grid import Grid
from ..geometry.resampling import in_slabs
from ..geometry.transforms import Transform
from ..masks.mask import Mask
from ..scores.registration import Gaps


def gap_map(first: Transform, second: Transform, grid: Grid) -> np.ndarray:
    """NaN where either is undefined."""
    lengths = np.empty(grid.shape, np.float32, order="F")
    axis = grid.axes[-1]  # Files store it last.

    def fill(start: int, stop: int) -> None:
        along = np.arange(3) == axis
        low, high = along * start, np.where(along, stop, grid.shape)
        window = grid.window(low, high)
        gaps = first.on(window).shifts(window) - second.on(window).shifts(window)
        lengths[tuple(map(slice, low, high))] = np.sqrt(np.einsum("...i,...i", gaps, gaps))

    in_slabs(fill, (grid.shape[axis], grid.size // grid.shape[axis]))
    return lengths


def gap_scores(lengths: np.ndarray, within: Mask | None) -> Gaps:
    values = lengths if within is None else lengths[within.to_array((0, 0, 0), lengths.shape)]
    values = values[~np.isnan(values)] if np.isnan(values.min(initial=0)) else values
    return Gaps(float(values.mean(dtype=float)), float(values.max())) if values.size else Gaps()
