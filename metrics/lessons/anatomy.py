"""Slices of the samples, for lessons that are drawn on anatomy. Their pixels are 1 mm."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import ndimage

from ..io.read import read_image
from ..sample_data import FOLDER

_Lengths = float | np.ndarray
_SOFT_TISSUE, _BYTES = (-160, 240), (0, 255)
_ROUNDING = 1.0  # In mm. It takes the steps of the sample's own voxels out of an outline.
# For rows and for columns, the sample's axis and its direction.
_AXIAL, _AXIAL_LPS, _SAGITTAL = ((1, -1), (0, -1)), ((1, 1), (0, 1)), ((2, -1), (1, -1))


@dataclass(frozen=True, eq=False)
class Section:
    """Its ``scan`` runs from 0 to 1. ``depth`` is how far each pixel lies within the structure, in mm."""

    scan: np.ndarray
    depth: np.ndarray

    def mask(self, *, down: _Lengths = 0, right: _Lengths = 0, grown: _Lengths = 0) -> np.ndarray:
        """The structure, moved and grown by so many mm, alike everywhere or pixel by pixel."""
        return moved(self.depth, down, right) + grown > 0

    def polar(self, down: float = 0, right: float = 0) -> tuple[np.ndarray, np.ndarray]:
        """Each pixel's distance and angle from a point, which is given from the structure's centroid."""
        rows, columns = np.indices(self.depth.shape) - np.reshape(ndimage.center_of_mass(self.depth > 0), (2, 1, 1))
        return np.hypot(columns - right, rows - down), np.arctan2(rows - down, columns - right)


def moved(picture: np.ndarray, down: _Lengths, right: _Lengths) -> np.ndarray:
    rows, columns = np.indices(picture.shape)
    return ndimage.map_coordinates(picture, [rows - down, columns - right], order=1, mode="nearest")


@cache
def _section(
    files: tuple[str, str],
    labels: tuple[int, ...],
    middle: tuple[int, int, int],
    shape: tuple[int, int],
    axes: tuple[tuple[int, int], ...] = _AXIAL,
    window: tuple[int, int] = _BYTES,
) -> Section:
    scan, drawn = (read_image(FOLDER / f"{name}.nii.gz") for name in files)
    voxels = np.multiply.outer(np.array(middle, float), np.ones(shape))
    for (axis, sign), places, length in zip(axes, np.indices(shape), shape, strict=True):
        voxels[axis] += sign * (places - length // 2) / scan.grid.spacing[axis]
    values = ndimage.map_coordinates(scan.array, voxels, np.float32, order=1)
    inside = np.isin(ndimage.map_coordinates(drawn.array, voxels, order=0), labels)
    depth = np.where(
        inside, ndimage.distance_transform_edt(inside) - 0.5, 0.5 - ndimage.distance_transform_edt(~inside)
    )
    shades = np.interp(values, window, (0, 1)).astype(np.float32)
    return Section(shades, ndimage.gaussian_filter(depth, _ROUNDING))


_HEART, _BRAIN = ("heart/image", "heart/reference"), ("brain/image", "brain/reference")
_ABDOMEN = "cohort/images/case_01", "cohort/labels/case_01"


def heart_wall() -> Section:
    return _section(_HEART, (2,), (92, 81, 6), (100, 120), _AXIAL_LPS)


def stomach() -> Section:
    return _section(_ABDOMEN, (5,), (82, 124, 20), (110, 160), window=_SOFT_TISSUE)


def kidney() -> Section:
    return _section(_ABDOMEN, (4,), (171, 82, 10), (84, 100), window=_SOFT_TISSUE)


def thalamus() -> Section:
    return _section(_BRAIN, (7,), (67, 95, 81), (74, 100), _SAGITTAL)


def ventricles() -> Section:
    """It lies wholly within the brain."""
    return _section(_BRAIN, (1, 2), (80, 98, 81), (116, 96))
