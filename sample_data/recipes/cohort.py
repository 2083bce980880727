"""The cohort sample: simulated abdominal CTs, with two simulated models."""

from pathlib import Path

import numpy as np
from scipy import ndimage

from .brain import noise, save, save_names, wobbled

NAMES = {1: "pancreas", 2: "spleen", 3: "left kidney"}
CASES = 20
SHAPE = (96, 72, 28)
SPACING = (3.0, 3.0, 4.0)


def _case(number: int) -> dict[str, np.ndarray]:
    rng = np.random.default_rng(number)
    x, y, z = (
        (axis - length / 2) * size * rng.uniform(0.95, 1.1) + 3 * noise(SHAPE, 9, 10 * number + seed)
        for seed, (axis, length, size) in enumerate(zip(np.indices(SHAPE), SHAPE, SPACING, strict=True))
    )

    def blob(centre: tuple[float, ...], radii: tuple[float, ...]) -> np.ndarray:
        return np.less(
            sum(((axis - at) / size) ** 2 for axis, at, size in zip((x, y, z), centre, radii, strict=True)), 1
        )

    along = (x + 12) / 58  # From the tail, on the left, to the head.
    pancreas = np.hypot(y - 26 + 20 * along**2, z + 9 * along) < (13 + 3.5 * along) * np.sqrt(
        np.clip(1 - along**6, 0, 1)
    )
    labels = np.select(
        [pancreas, blob((-88, -26, 16), (19, 36, 30)), blob((-52, -44, -12), (19, 21, 36))], [1, 2, 3]
    ).astype(np.uint8)
    body = np.hypot(x / 134, y / 98)
    tissues = [
        (labels == 1, 95),
        (labels == 2, 125),
        ((labels == 3) | blob((54, -44, -20), (19, 21, 34)), 175),
        (blob((-10, -18, 0), (10, 10, 999)), 210),
        (blob((0, -50, 0), (19, 17, 999)) | blob((0, -78, 0), (5, 12, 999)), 400),
        (blob((78, 12, 30), (36, 58, 52)) & (body < 0.85), 110),
        (blob((-40, 58, 20), (34, 18, 34)), 15),
        ((body > 0.84) & (body < 0.92), 50),
        (body < 1, -95),
    ]
    image = ndimage.gaussian_filter(
        np.select([mask for mask, _ in tissues], [value for _, value in tissues], -1000.0), (0.6, 0.6, 0)
    )

    unet = wobbled(labels, dict.fromkeys(NAMES, rng.uniform(0.3, 0.45)), seed=100 + number)
    if number % 10 < 7:
        unet[(unet == 1) & (along > rng.uniform(0.6, 0.76))] = 0
    swin = wobbled(labels, dict.fromkeys(NAMES, rng.uniform(0.3, 0.5)), seed=200 + number)
    if number == 13:
        swin[swin == 2] = 0
    if number in (4, 17):
        swin[blob((56, -40, -16), (12, 13, 15))] = 3
    return {"images": (np.rint(image / 10) * 10).astype(np.int16), "labels": labels, "unet": unet, "swin": swin}


def make(folder: Path) -> None:
    for number in range(1, CASES + 1):
        for name, array in _case(number).items():
            save(array, np.diag([*SPACING, 1]), folder / name / f"case_{number:02}.nii.gz")
    save_names(NAMES, folder)
