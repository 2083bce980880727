"""PNG, TIFF, JPEG and BMP, through Pillow. Their axes are rows, then columns, after pages if there are any."""

import warnings
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, ImageSequence

from ..limits import check_shape
from .raster import Raster

_FORMATS = ("PNG", "TIFF", "JPEG", "BMP")


def read(path: Path, *, as_image: bool = False) -> Raster:
    with warnings.catch_warnings(action="ignore"), Image.open(path, formats=_FORMATS) as picture:
        count = getattr(picture, "n_frames", 1) if picture.format == "TIFF" else 1
        check_shape((count, picture.height, picture.width), path.name)
        if picture.format == "PNG":
            with Image.open(path) as unread:
                unread.verify()  # Decoding alone skips the checksums.
        pages = [
            _pixels(ImageOps.exif_transpose(page), as_image)
            for page, _ in zip(ImageSequence.Iterator(picture), range(count), strict=False)
        ]
    array = np.stack(pages) if count > 1 else pages[0]
    return Raster(path.name, array, is_picture=True, is_colour=pages[0].ndim == 3)


def _pixels(page: Image.Image, as_image: bool) -> np.ndarray:
    if page.mode == "1":
        return np.asarray(page.convert("L")) > 0
    if len(page.getbands()) == 1 and not (as_image and page.mode == "P"):
        return np.asarray(page)
    pixels = np.asarray(page.convert("RGBA"))
    colour, alpha = pixels[..., :3], pixels[..., 3]
    if alpha.min() == 0 < alpha.max() and not as_image:
        if (colour == colour[0, 0]).all() or not colour[alpha > 0].any():
            return np.ascontiguousarray(alpha)  # The mask was painted on a transparent layer.
        colour = colour * (alpha > 0)[..., None]
    return np.ascontiguousarray(colour[..., 0] if (colour == colour[..., :1]).all() else colour)
