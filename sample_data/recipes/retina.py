"""The 2D sample: a real fundus photograph, with labels made from it by filters."""

from pathlib import Path

import numpy as np
from PIL import Image
from scipy import ndimage
from skimage import data, filters

from .brain import save_names

NAMES = {1: "optic disc", 2: "vessels"}


def make(folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    photograph = Image.fromarray(data.retina()).resize((705, 705), Image.Resampling.LANCZOS)
    photograph.save(folder / "image.jpg", quality=88)
    rows, columns = np.indices(photograph.size)
    ridges = filters.sato(np.log1p(np.asarray(photograph)[..., 1].astype(float)), sigmas=(1.5, 2.5))
    ridges *= np.hypot(rows - 352, columns - 352) < 330
    ridges *= np.hypot((rows - 322) / 1.3, columns - 156) > 26  # A crescent of pigment beside the disc.

    def labels(shares: tuple[float, float], disc: np.ndarray) -> Image.Image:
        vessels = filters.apply_hysteresis_threshold(ridges, *np.quantile(ridges, shares))
        parts, _ = ndimage.label(vessels)
        vessels &= np.bincount(parts.ravel())[parts] > 60
        return Image.fromarray(np.where(disc, 1, 2 * vessels).astype(np.uint8))

    angle, radius = np.arctan2(rows - 322, columns - 112), np.hypot((rows - 322) / 1.08, columns - 112)
    labels((0.93, 0.98), radius < 44).save(folder / "reference.png")
    bulge = 13 * np.exp(-(((angle + 0.5) / 0.35) ** 2)) + 1.5 * np.cos(3 * angle)
    labels((0.945, 0.988), radius < 43 + bulge).save(folder / "model.png")
    save_names(NAMES, folder)
