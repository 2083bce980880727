"""One registered pair as a small square picture, for a contact sheet."""

import io
from dataclasses import replace
from typing import Literal

import numpy as np
from PIL import Image, ImageColor, ImageDraw
from scipy import ndimage

from ..errors import InputError
from ..geometry.anatomy import Plane, planes
from ..geometry.grid import Grid
from ..masks.mask import paint
from ..masks.segmentation import Segmentation
from ..registration.pair import Pair
from . import style
from .thumbnails import SIDE

Look = Literal["edges", "flicker", "labels"]
_FLICKER_MS = 600
_EDGE_CONTRASTS = 0.09, 0.2  # Shares of the window: the step at which an edge goes on, and at which one starts.
_SOBEL_PEAK = 8 / np.sqrt(2 * np.pi)  # What Canny's detector measures at a step of 1 that is blurred by 1 pixel.
_AROUND_LABELS = 1.5  # Times the side of their box.


def _screen(pair: Pair, grid: Grid, plane: Plane, *, is_close: bool) -> Grid:
    """The picture's pixels, as columns and rows: through the middle of the fixed labels, or of the grid."""
    start, stop = np.zeros(3), np.array(grid.shape, float)
    middle = (start + stop) / 2
    if pair.fixed.labels and (bounds := [mask.bounds() for mask in pair.fixed.labels.masks.values() if mask]):
        low, high = np.min(bounds, axis=(0, 1)), np.max(bounds, axis=(0, 1))
        middle = np.where(is_close | (np.arange(3) == plane.across), (low + high) / 2, middle)
        stop = np.minimum(_AROUND_LABELS * (high - low), stop) if is_close else stop
    pixel = (stop * grid.spacing)[[plane.right, plane.down]].max() / SIDE
    steps = np.zeros((4, 4))
    for column, (axis, is_flipped) in enumerate([(plane.right, plane.flip_right), (plane.down, plane.flip_down)]):
        steps[axis, column] = (-pixel if is_flipped else pixel) / grid.spacing[axis]
    steps[plane.across, 2], middle[plane.across] = 1, int(middle[plane.across]) + 0.5
    steps[:, 3] = *(middle - 0.5 - steps[:3, :2].sum(axis=1) * (SIDE - 1) / 2), 1
    return replace(grid, shape=(SIDE, SIDE, 1), affine=grid.affine @ steps)


def _grey(levels: np.ndarray, brightest: str = "#ffffff") -> Image.Image:
    pixels = np.nan_to_num(levels[:, :, 0].T) * ImageColor.getrgb(brightest)[0]
    return Image.fromarray(pixels.astype(np.uint8)).convert("RGB")


def _edges(levels: np.ndarray, pixels_per_voxel: float) -> np.ndarray:
    from skimage.feature import canny

    known, blur = ~np.isnan(levels), max(1.6, 0.8 * pixels_per_voxel)
    return canny(np.nan_to_num(levels), blur, *np.multiply(_EDGE_CONTRASTS, _SOBEL_PEAK / blur), mask=known)


def _outlines(labels: Segmentation, screen: Grid) -> np.ndarray:
    seen = labels.resampled(screen, labels.order)
    codes = paint(
        [(mask, code) for code, mask in enumerate(seen.masks.values(), 1)], seen.order, (0, 0, 0), screen.shape
    )
    return ndimage.morphological_gradient(codes[:, :, 0], 3) > 0


def pair_picture(pair: Pair, method: str, look: Look = "edges", plane: int = 0) -> bytes:
    """The warped image's edges on the fixed one or both sides' labels, as JPEG; or the images in turn, as WebP.

    What the pair's files do not allow gives way to what they do.
    """
    fixed, grid = pair.fixed.image, pair.grid
    has_images = bool(fixed and (pair.methods[method].image or (pair.moving.image and pair.methods[method].transform)))
    if grid is None or not (has_images or method in pair.aligned):
        raise InputError("It has neither both images nor labels to show.")
    has_labels = not has_images or (look == "labels" and method in pair.aligned)
    view = planes(grid)[plane if grid.ndim == 3 else 0]
    screen = _screen(pair, grid, view, is_close=has_labels)
    frames = [Image.new("RGB", (SIDE, SIDE), style.BACKDROP)]
    if fixed:
        levels = fixed.scaled(fixed.grey().on(screen, fill=np.nan if not fixed.shares_lattice(screen) else None))
        frames = [_grey(levels, "#ffffff" if look == "flicker" else style.DIMMED)]
    if has_labels:
        for labels, colour in zip(pair.aligned[method].stored, (style.REFERENCE, style.PREDICTION), strict=True):
            frames[0].paste(colour, mask=Image.fromarray(_outlines(labels, screen).T))
    elif (warped := pair.scaled(method, screen)) is not None and look == "flicker":
        frames.append(_grey(warped))
    elif warped is not None:
        lines = _edges(warped[:, :, 0], grid.spacing[[view.right, view.down]].max() / screen.spacing[0])
        frames[0].paste(style.PREDICTION, mask=Image.fromarray(ndimage.maximum_filter(lines, 2).T))
    for frame in frames:
        for letter, place in zip(view.letters[::2], ((9, SIDE / 2), (SIDE / 2, 11)), strict=False):
            ImageDraw.Draw(frame).text(place, letter, anchor="mm", font_size=16, stroke_width=2, stroke_fill="black")
    buffer = io.BytesIO()
    if len(frames) > 1:
        frames[0].save(buffer, "webp", save_all=True, append_images=frames[1:], duration=_FLICKER_MS, quality=85)
    else:
        frames[0].save(buffer, "jpeg", quality=88, subsampling=0)
    return buffer.getvalue()
