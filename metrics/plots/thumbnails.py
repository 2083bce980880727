"""One failure as a small square picture. Matplotlib would take a second for a dozen."""

import io

import numpy as np
from PIL import Image, ImageColor
from scipy import ndimage

from ..failures import framing
from ..failures.failure import Failure
from ..geometry.anatomy import planes
from ..geometry.volume import Volume
from . import style

SIDE = 288  # In pixels.
_LINE_SCALE = 1.5  # The picture is shown at about two thirds of its size.
_FILL = 0.55


def thumbnail(failure: Failure, image: Volume | None = None) -> bytes:
    """As JPEG: both outlines in one slice, and the region in the colour of too large or too small."""
    comparison, grid = failure.comparison, failure.comparison.grid
    number, voxel = framing.showing(failure)
    plane = planes(grid)[number]
    low, high = framing.close_up(comparison, failure.mask, voxel)
    in_plane = [plane.right, plane.down]
    half = ((high - low) * grid.spacing)[in_plane].max() / 2
    half = min(half, (np.array(grid.shape) * grid.spacing)[in_plane].max() / 2) / grid.spacing
    middle = np.clip(
        np.add(voxel, 0.5),
        np.minimum(half, np.divide(grid.shape, 2)),
        np.maximum(grid.shape - half, np.divide(grid.shape, 2)),
    )
    start, stop = np.floor(middle - half).astype(int), np.ceil(middle + half).astype(int)
    start[plane.across], stop[plane.across] = voxel[plane.across], voxel[plane.across] + 1
    margins = np.where(
        [plane.flip_right, plane.flip_down], (stop - middle - half)[in_plane], (middle - half - start)[in_plane]
    ).clip(0)
    box = (*margins.tolist(), *np.minimum(margins + 2 * half[in_plane], (stop - start)[in_plane]).tolist())

    def enlarged(slab: np.ndarray) -> np.ndarray:
        pixels = Image.fromarray(np.ascontiguousarray(plane.picture(slab), np.float32))
        return np.asarray(pixels.resize((SIDE, SIDE), Image.Resampling.BILINEAR, box))

    picture = Image.new("RGB", (SIDE, SIDE), style.BACKDROP)
    if image:
        values = image.on(grid.window(start, stop))
        greys = enlarged(np.nan_to_num(values.mean(axis=3) if image.is_colour else values))
        levels = np.interp(greys, image.window, (0, ImageColor.getrgb(style.DIMMED)[0]))
        picture = Image.fromarray(levels.astype(np.uint8)).convert("RGB")

    def paint(where: np.ndarray, colour: str, opacity: float = 1) -> None:
        picture.paste(colour, mask=Image.fromarray(where.view(np.uint8) * np.uint8(255 * opacity)))

    sides = [enlarged(mask.to_array(start, stop)) > 0.5 for mask in (comparison.reference, comparison.prediction)]
    looks = (style.REFERENCE, style.REFERENCE_WIDTH), (style.PREDICTION, style.PREDICTION_WIDTH)
    for inside, (colour, _) in zip(sides, looks, strict=True):
        paint(inside, colour, 0 if image else style.TINT)
    shares = enlarged(failure.mask.to_array(start, stop))
    paint(
        shares >= shares.max() / 2 if shares.any() else shares > 0,
        style.ERRORS[0] if failure.too_large else style.TOO_SMALL,
        _FILL,
    )
    for inside, (colour, width) in zip(sides, looks, strict=True):
        size = round(_LINE_SCALE * width) + 1
        paint(ndimage.maximum_filter(inside, size) & ~ndimage.minimum_filter(inside, size), colour)
    buffer = io.BytesIO()
    picture.save(buffer, "jpeg", quality=88, subsampling=0)
    return buffer.getvalue()
