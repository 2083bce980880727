"""An image with its geometry."""

from dataclasses import dataclass, replace

import numpy as np

from ..errors import InputError
from ..kernels.lazy import lazy
from .grid import Grid
from .placement import place, place_by_axes
from .resampling import Deformation, resample

_SAMPLED_VOXELS = 200_000  # Enough for steady percentiles, and quick on a scan of any size.
_AIR_BELOW_HU = -800  # Air is at -1000, and MR magnitudes are not negative at all.
_SOFT_TISSUE_WITHIN_HU = 200  # Fat, water, muscle and organs all lie this near to 0.
_LEAST_SOFT_TISSUE_SHARE = 0.02  # Low, because a scan can be mostly air or padding.
_SOFT_TISSUE_WINDOW_HU = (-160.0, 240.0)  # The usual abdominal window: level 40, width 400.
_WINDOW_PERCENTILES = (0.5, 99.7)  # So that a few extreme voxels do not darken the rest.


@dataclass(frozen=True, eq=False)
class Volume:
    """Intensities on a grid. A colour picture has a fourth axis of length 3.

    ``uids`` are those of a DICOM series and its slices. If those slices are ``uneven``, this is where they lie along
    the grid's last axis, and the array shows the nearest one.
    """

    array: np.ndarray
    grid: Grid
    name: str
    notes: tuple[str, ...] = ()
    frame_of_reference: str = ""
    uids: frozenset[str] = frozenset()
    uneven: np.ndarray | None = None

    @property
    def is_colour(self) -> bool:
        return self.array.ndim == 4

    @lazy
    def _sample(self) -> np.ndarray:
        step = max(round((self.grid.size / _SAMPLED_VOXELS) ** (1 / self.grid.ndim)), 1)
        sample = self.array[::step, ::step, ::step]
        return sample[np.isfinite(sample)] if np.isfinite(sample).any() else np.zeros(1)

    @property
    def is_ct(self) -> bool:
        """Whether the values look like Hounsfield units: some air, and some soft tissue."""
        has_air = self._sample.min() < _AIR_BELOW_HU
        soft_tissue_share = (np.abs(self._sample) < _SOFT_TISSUE_WITHIN_HU).mean()
        return bool(has_air and soft_tissue_share > _LEAST_SOFT_TISSUE_SHARE)

    @lazy
    def window(self) -> tuple[float, float]:
        """The intensities to show as black and as white."""
        if self.is_colour:
            return 0.0, 255.0
        if self.is_ct:
            return _SOFT_TISSUE_WINDOW_HU
        return self.value_range

    @lazy
    def value_range(self) -> tuple[float, float]:
        """Of all but the most extreme voxels."""
        low, high = np.percentile(self._sample.astype(float), _WINDOW_PERCENTILES)
        return float(low), float(high if high > low else max(self._sample.max(), low + 1))

    def scaled(self, values: np.ndarray) -> np.ndarray:
        """Some of its intensities, from 0 to 1 over its window."""
        low, high = self.window
        return ((values - np.float32(low)) / np.float32(high - low)).clip(0, 1).astype(np.float32, copy=False)

    def beside(self, grid: Grid) -> "Volume":
        """On the grid of some labels, axis for axis, for when one of the two has no header."""
        placement = place_by_axes(self.grid, grid) or place_by_axes(self.grid, grid, transposed=True)
        if placement is None:
            raise InputError(
                f"The image {self.name} is {self.grid}, but the labels are {grid}, "
                "and without two headers nothing says how one lies on the other.",
                fix="Give an image of the same shape, or none.",
            )
        return replace(self, array=placement.turn(self.array), grid=grid)

    def grey(self) -> "Volume":
        return replace(self, array=self.array.mean(axis=3, dtype=np.float32)) if self.is_colour else self

    def shares_lattice(self, grid: Grid) -> bool:
        return place(self.grid, grid) is not None

    def on(self, grid: Grid, deformation: Deformation | None = None, fill: float | None = None) -> np.ndarray:
        """The intensities at a grid's voxels, or where they move. Exact, and often a view, on the same lattice."""
        fill = self._sample.min() if fill is None else fill
        placement = None if deformation else place(self.grid, grid)
        if placement is None:
            channels = np.moveaxis(self.array, 3, 0) if self.is_colour else self.array[None]
            moved = [
                resample(channel, self.grid, grid, linear=True, fill=fill, deformation=deformation)
                for channel in channels
            ]
            return np.stack(moved, axis=3).astype(np.uint8) if self.is_colour else moved[0]
        start, stop = placement.box(self.grid)
        low, high = np.clip(start, 0, grid.shape), np.clip(stop, 0, grid.shape)
        shared = placement.turn(self.array)[tuple(map(slice, low - start, high - start))]
        if shared.shape[:3] == grid.shape:
            return shared
        padded = np.full(grid.shape + self.array.shape[3:], fill, self.array.dtype)
        if (high > low).all():
            padded[tuple(map(slice, low, high))] = shared
        return padded
