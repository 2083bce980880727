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
from ..geometry.volume import Volume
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


def _framing(pair: Pair, grid: Grid, plane: Plane, *, is_close: bool) -> tuple[np.ndarray, np.ndarray]:
    """The middle and the size of what is shown, in voxels.

    The slice goes through the middle of the fixed labels, if there are any. One that ``is_close`` shows little else.
    """
    size = np.array(grid.shape, float)
    middle = size / 2
    masks = pair.fixed.labels.masks.values() if pair.fixed.labels else []
    bounds = [mask.bounds() for mask in masks if mask]
    if not bounds:
        return middle, size
    low = np.min(bounds, axis=(0, 1))
    high = np.max(bounds, axis=(0, 1))
    middle_of_labels = (low + high) / 2
    if is_close:
        return middle_of_labels, np.minimum(_AROUND_LABELS * (high - low), size)
    middle[plane.across] = middle_of_labels[plane.across]
    return middle, size


def _screen(pair: Pair, grid: Grid, plane: Plane, *, is_close: bool) -> Grid:
    """The picture's pixels as a grid of columns and rows, onto which anything can be resampled."""
    middle, size = _framing(pair, grid, plane, is_close=is_close)
    middle[plane.across] = int(middle[plane.across]) + 0.5  # Through the centres of one slice's voxels.
    pixel_size = (size * grid.spacing)[[plane.right, plane.down]].max() / SIDE
    to_voxels = np.zeros((4, 4))
    for column, (axis, is_flipped) in enumerate([(plane.right, plane.flip_right), (plane.down, plane.flip_down)]):
        to_voxels[axis, column] = (-pixel_size if is_flipped else pixel_size) / grid.spacing[axis]
    to_voxels[plane.across, 2] = 1
    corner_to_middle = to_voxels[:3, :2].sum(axis=1) * (SIDE - 1) / 2
    to_voxels[:3, 3] = middle - 0.5 - corner_to_middle
    to_voxels[3, 3] = 1
    return replace(grid, shape=(SIDE, SIDE, 1), affine=grid.affine @ to_voxels)


def _grey(levels: np.ndarray, brightest: str = "#ffffff") -> Image.Image:
    pixels = np.nan_to_num(levels[:, :, 0].T) * ImageColor.getrgb(brightest)[0]
    return Image.fromarray(pixels.astype(np.uint8)).convert("RGB")


def _edges(levels: np.ndarray, pixels_per_voxel: float) -> np.ndarray:
    """Blurred by about a voxel, so that the steps between enlarged voxels are not taken for edges."""
    from skimage.feature import canny

    blur = max(1.6, 0.8 * pixels_per_voxel)
    low, high = np.multiply(_EDGE_CONTRASTS, _SOBEL_PEAK / blur)
    return canny(np.nan_to_num(levels), blur, low, high, mask=~np.isnan(levels))


def _outlines(labels: Segmentation, screen: Grid) -> np.ndarray:
    seen = labels.resampled(screen, labels.order)
    numbered = [(mask, code) for code, mask in enumerate(seen.masks.values(), 1)]
    codes = paint(numbered, seen.order, (0, 0, 0), screen.shape)
    return ndimage.morphological_gradient(codes[:, :, 0], 3) > 0


def _has_both_images(pair: Pair, method: str) -> bool:
    """The warped one may have been delivered, or can be made from the moving image and the transform."""
    delivered = pair.methods[method]
    has_warped = delivered.image or (pair.moving.image and delivered.transform)
    return bool(pair.fixed.image and has_warped)


def _background(fixed: Volume | None, screen: Grid, look: Look) -> Image.Image:
    """The fixed image, dimmed where lines go on top of it."""
    if not fixed:
        return Image.new("RGB", (SIDE, SIDE), style.BACKDROP)
    outside = None if fixed.shares_lattice(screen) else np.nan
    levels = fixed.scaled(fixed.grey().on(screen, fill=outside))
    return _grey(levels, "#ffffff" if look == "flicker" else style.DIMMED)


def _draw(picture: Image.Image, pixels: np.ndarray, colour: str) -> None:
    picture.paste(colour, mask=Image.fromarray(pixels.T))


def _write_letters(picture: Image.Image, plane: Plane) -> None:
    """At the left and the top. A grid without patient coordinates has none."""
    if not plane.letters:
        return
    left, _, top, _ = plane.letters
    for letter, place in ((left, (9, SIDE / 2)), (top, (SIDE / 2, 11))):
        ImageDraw.Draw(picture).text(place, letter, anchor="mm", font_size=16, stroke_width=2, stroke_fill="black")


def _encoded(frames: list[Image.Image]) -> bytes:
    first, *others = frames
    buffer = io.BytesIO()
    if others:
        first.save(buffer, "webp", save_all=True, append_images=others, duration=_FLICKER_MS, quality=85)
    else:
        first.save(buffer, "jpeg", quality=88, subsampling=0)
    return buffer.getvalue()


def pair_picture(pair: Pair, method: str, look: Look = "edges", plane: int = 0) -> bytes:
    """The warped image's edges on the fixed one or both sides' labels, as JPEG; or the images in turn, as WebP.

    What the pair's files do not allow gives way to what they do.
    """
    grid = pair.grid
    has_images = _has_both_images(pair, method)
    has_labels = method in pair.aligned
    if grid is None or not (has_images or has_labels):
        raise InputError("It has neither both images nor labels to show.")
    shows_labels = has_labels and (look == "labels" or not has_images)
    view = planes(grid)[plane if grid.ndim == 3 else 0]
    screen = _screen(pair, grid, view, is_close=shows_labels)

    picture = _background(pair.fixed.image, screen, look)
    frames = [picture]
    if shows_labels:
        fixed_labels, warped_labels = pair.aligned[method].stored
        _draw(picture, _outlines(fixed_labels, screen), style.REFERENCE)
        _draw(picture, _outlines(warped_labels, screen), style.PREDICTION)
    elif (warped := pair.scaled(method, screen)) is not None:
        if look == "flicker":
            frames.append(_grey(warped))
        else:
            pixels_per_voxel = grid.spacing[[view.right, view.down]].max() / screen.spacing[0]
            edges = _edges(warped[:, :, 0], pixels_per_voxel)
            _draw(picture, ndimage.maximum_filter(edges, 2), style.PREDICTION)
    for frame in frames:
        _write_letters(frame, view)
    return _encoded(frames)
