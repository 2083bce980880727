"""The heart sample: a simulated short-axis MR on thick slices, with one wall displaced in the prediction."""

from pathlib import Path
from typing import Any

import numpy as np
from scipy import ndimage

from .brain import noise, save, save_names

NAMES = {1: "left ventricle", 2: "myocardium", 3: "right ventricle"}
SHAPE = (168, 168, 12)
SPACING = (1.25, 1.25, 8.0)


def _coordinates() -> list[np.ndarray]:
    """Millimetres towards the patient's left, back and head."""
    return [(axis - length / 2) * size for axis, length, size in zip(np.indices(SHAPE), SHAPE, SPACING, strict=True)]


def chambers(displaced: float) -> np.ndarray:
    x, y, z = _coordinates()
    x, y = x - 14, y + 4
    taper = np.sqrt(np.clip(1 - (np.minimum(z - 16, 0) / 64) ** 2, 0, 1)) * (np.abs(z + 4) < 40)
    angle = np.arctan2(y, x)
    radius = np.hypot(x, y * 1.05) - displaced * np.exp(-(((angle - 0.35) / 0.55) ** 2) - (z / 32) ** 4)
    inner = (25 + 0.8 * np.cos(3 * angle)) * taper - 2
    outer = np.where(taper > 0, inner + 10.5 - 1.2 * np.cos(angle), 0)
    right = np.hypot((x + 27 * taper) / 36, (y + 6) / 40) < taper * 0.98
    return np.select([radius < inner, radius < outer, right], [1, 2, 3], 0).astype(np.uint8)


def make(folder: Path) -> None:
    labels, (x, y, z) = chambers(0), _coordinates()
    flat = (1, 1, 0)
    heart = ndimage.gaussian_filter((labels > 0).astype(float), np.multiply(flat, 2.5))
    body = np.hypot(x / 135, (y - 25) / 108) + 0.008 * noise(SHAPE, (9, 9, 1), 3)
    lungs = np.minimum(np.hypot((x - 62) / 52, (y - 34) / 66), np.hypot((x + 84) / 40, (y - 26) / 62))
    vessels = noise(SHAPE, (1.3, 1.3, 0.3), 4) > 2.3
    papillary = (np.minimum(np.hypot(x - 26, y + 13), np.hypot(x - 22, y - 9)) < 3.6) & (np.abs(z) < 20)
    tissues: list[tuple[np.ndarray, Any]] = [
        (papillary | (labels == 2), 62),
        (labels == 1, 215),
        (labels == 3, 200),
        (heart > 0.2, 68),
        (heart > 0.03, 165),
        (np.hypot(x - 6, y - 62) < 11, 205),
        (np.hypot(x + 20, y - 84) < 17, 105),
        ((lungs < 1) & (body < 0.83), np.where(vessels, 95, 14)),
        (body < 0.9, 74),
        (body < 1, 185),
    ]
    image = np.select([mask for mask, _ in tissues], [value for _, value in tissues], 3).astype(float)
    image = ndimage.gaussian_filter(image * (1 + 0.05 * noise(SHAPE, (3, 3, 0.5), 5)), np.multiply(flat, 0.9))
    image = np.abs(image * (1 - y / 420) + 5 * noise(SHAPE, (0.5, 0.5, 0), 6))
    affine = np.diag([-SPACING[0], -SPACING[1], SPACING[2], 1])
    affine[:3, 3] = (105, 105, -48)
    for name, array in (
        ("image", image.clip(0, 255).astype(np.uint8)),
        ("reference", labels),
        ("model", chambers(7.5)),
    ):
        save(array, affine, folder / f"{name}.nii.gz")
    save_names(NAMES, folder)
