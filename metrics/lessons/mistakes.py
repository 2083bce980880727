"""Mistakes that circulate in tutorials. They live here, and nowhere in the engine."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from ..case.result import Result
from ..surfaces import search
from .course import WHERE, Example, Reading, choice, lesson, read, slider
from .scoring import evaluate
from .shapes import bump, disc, polar

_SPACING = (2.0, 0.8)
Masks = tuple[np.ndarray, np.ndarray]


def _bulge(error: float) -> Masks:
    radius, angle = polar(-8, size=100, spacing=_SPACING)
    return radius < 28, radius < 28 + error * (0.08 + 0.92 * bump(angle, 0.16))


def _box(error: float) -> Masks:
    """Two bands that cross the image, so that all their walls run one way."""
    down = np.abs(np.arange(-25, 25)[:, None] * _SPACING[0]) + np.zeros(124)
    return down < 20, down < 20 + error


def _ragged(error: float) -> Masks:
    radius, angle = polar(size=100, spacing=_SPACING)
    return radius < 24, radius < 24 + error * np.maximum(np.cos(6 * angle), 0) ** 4


def _hollow(error: float) -> Masks:
    whole = disc(40, size=100, spacing=_SPACING)
    return whole, whole & ~disc(2.1 * error, size=100, spacing=_SPACING)


def _between(result: Result, points: list[np.ndarray]) -> np.ndarray:
    grid = result.select().aligned.grid
    if not all(map(len, points)):
        return np.zeros(1)
    return np.concatenate([search.nearest_points(points[side], points[1 - side], grid)[0] for side in (0, 1)])


def _sobel(result: Result, masks: Masks) -> float:
    return _between(
        result, [np.argwhere(ndimage.sobel(mask.astype(float), axis=-1)[..., None]) for mask in masks]
    ).max()


def _sigmoid(result: Result, masks: Masks) -> float:
    probabilities = 1 / (1 + np.exp(-np.where(masks[1], 8.0, -8.0)))
    return evaluate(masks[0], probabilities.astype(bool)).score("dice")


def _thinned(result: Result, masks: Masks) -> float:
    return _between(result, [side.points[::3] for side in result.surfaces().directions]).mean()


@dataclass(frozen=True)
class Mistake:
    key: str
    masks: Callable[[float], Masks]
    wrong: Callable[[Result, Masks], float]
    why: str
    code: str
    convention: str = ""
    wrong_name: str = "With the mistake"


MISTAKES = {
    "HD95 is HD × 0.95": Mistake(
        "hd95",
        _bulge,
        lambda result, _: 0.95 * result.score("hd"),
        "HD95 is a percentile of all the distances, and no fraction of the largest.",
        "hd95 = 0.95 * distances.max()",
    ),
    "Pixels times the mean spacing": Mistake(
        "hd",
        _bulge,
        lambda _, masks: evaluate(*masks).score("hd") * float(np.mean(_SPACING)),
        "Each axis has its own spacing, which must be applied before the search.",
        "hd = hd_in_pixels * np.mean(spacing)",
    ),
    "Spacing in reverse order": Mistake(
        "hd",
        _bulge,
        lambda _, masks: evaluate(*masks, spacing=_SPACING[::-1]).score("hd"),
        "SimpleITK gives the spacing as x, y, z, but the array as z, y, x.",
        "hd(GetArrayFromImage(a), GetArrayFromImage(b), a.GetSpacing())",
    ),
    "A sigmoid cast to bool": Mistake(
        "dice",
        _bulge,
        _sigmoid,
        "A sigmoid is never exactly 0, so the cast is true everywhere. Threshold it.",
        "mask = sigmoid(logits).astype(bool)",
    ),
    "A surface by Sobel on one axis": Mistake(
        "hd",
        _box,
        _sobel,
        "The filter cannot see walls that run along its axis, and here all of them do.",
        "surface = ndimage.sobel(mask) != 0",
    ),
    "Every third surface point": Mistake(
        "assd",
        _bulge,
        _thinned,
        "Many points lose their true partner, so a small error comes out too large.",
        "points = np.argwhere(surface)[::3]",
    ),
    "Two means averaged, as ASSD": Mistake(
        "assd",
        _ragged,
        lambda result, _: result.score("masd"),
        "That is MASD. The two differ when one surface is longer than the other.",
        "assd = (d_pr.mean() + d_rp.mean()) / 2",
    ),
    "The worst error is on the boundary": Mistake(
        "hd",
        _hollow,
        lambda result, _: result.score("hd"),
        "The missed pixel that is furthest from the prediction lies in the middle of the hole, on no surface.",
        "worst = hd(boundary(reference), boundary(prediction))",
        "simpleitk",
        "HD of the surfaces, taken for it",
    ),
}


@lesson(
    WHERE,
    "Mistakes in tutorials",
    formulas="hd95 assd masd",
    mistake=choice("Mistake", *MISTAKES),
    error=slider("Size of the error (mm)", 0, 18, 12),
)
def mistakes(mistake: str, error: float) -> Example:
    """A script makes this mistake, and its number looks plausible. Is it right?

    None of these mistakes raises an error. All but one give the right number for a perfect prediction, so a test on
    one passes.

    Check your code on a shape with a known error and unequal spacing, or use a tested library.
    """
    chosen = MISTAKES[mistake]
    masks = chosen.masks(error)
    result = evaluate(*masks, spacing=_SPACING)
    right = read(result.select(), chosen.key, convention=chosen.convention)
    name = f"{right.metric.short} of the solids" if chosen.convention else right.metric.short
    readings = [
        right._replace(name=f"Right {name}"),
        Reading(chosen.wrong_name, float(chosen.wrong(result, masks)), right.metric),
    ]
    if not (chosen.convention and right.value):
        return Example(result, readings, chosen.why, code=chosen.code)
    side, worst = evaluate(*masks, spacing=_SPACING, convention=chosen.convention).surfaces().worst()
    arrow = np.stack([side.points[[worst]], side.target.partners(side.points[[worst]])], axis=1)
    return Example(result, readings, chosen.why, "Overlap", arrow, code=chosen.code)
