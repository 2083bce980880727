"""The lessons' simulated shapes, on pictures whose pixels are 1 mm unless a spacing says otherwise."""

import itertools
from collections.abc import Sequence

import numpy as np

SIZE = 120


def polar(
    x: float = 0, y: float = 0, size: int = SIZE, spacing: tuple[float, float] = (1, 1)
) -> tuple[np.ndarray, np.ndarray]:
    """Each pixel's distance and angle from a point, which is given in mm right of and below the middle."""
    rows, columns = (np.arange(-(size // (2 * step)), size // (2 * step)) * step for step in spacing)
    down, right = rows[:, None] - y, columns - x
    return np.hypot(right, down), np.arctan2(down, right)


def disc(
    radius: float, x: float = 0, y: float = 0, size: int = SIZE, spacing: tuple[float, float] = (1, 1)
) -> np.ndarray:
    return polar(x, y, size, spacing)[0] < radius


def bump(angle: np.ndarray, width: float, at: float = 0) -> np.ndarray:
    """1 in one direction, falling smoothly to 0 around it."""
    return np.exp(-(((angle - at) / width) ** 2))


def stroke(path: Sequence[Sequence[float]], radius: float, shape: tuple[int, ...] = (SIZE, SIZE)) -> np.ndarray:
    """The pixels within a radius of a line through some rows and columns."""
    pixels, covered = np.moveaxis(np.indices(shape), 0, 2), np.zeros(shape, bool)
    for start, end in itertools.pairwise(np.array([path[0], *path], dtype=float)):
        side = end - start
        share = ((pixels - start) @ side / max(side @ side, 1e-9)).clip(0, 1)
        covered |= ((pixels - start - share[..., None] * side) ** 2).sum(axis=2) <= radius**2
    return covered
