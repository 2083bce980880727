"""PNG, JPEG, BMP and GIF, through Pillow. Their axes are rows, then columns."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from ...geometry.limits import check_shape
from ..raster import Raster, chosen_frame, colour_codes

_FORMATS = ("PNG", "JPEG", "BMP", "GIF")
_ONE_BIT = {0: 0x000000, 1: 0xFFFFFF}
_PNG_BIT_DEPTH = 24  # Its place in the file.


def read(path: Path, *, as_image: bool = False, frame: int | None = None) -> Raster:
    with Image.open(path, formats=_FORMATS) as picture:
        check_shape((picture.height, picture.width), path.name)
        if picture.format in ("PNG", "GIF") and (count := getattr(picture, "n_frames", 1)) > 1:
            picture.seek(chosen_frame(frame or 0 if as_image else frame, count, path.name))
        if picture.format == "PNG":
            with Image.open(path) as unread:
                unread.verify()  # Decoding alone skips the checksums.
            if (
                len(picture.getbands()) > 1
                and not picture.tell()
                and (content := path.read_bytes())[_PNG_BIT_DEPTH] == 16
            ):
                import imagecodecs  # Pillow drops the lower byte, where small labels are.

                return _raster(path.name, from_samples(imagecodecs.png_decode(content), as_image=as_image))
        upright = ImageOps.exif_transpose(picture)
    if upright.mode == "1":
        return Raster(path.name, np.asarray(upright.convert("L")) > 0, is_picture=True, palette=_ONE_BIT)
    is_lossy = picture.format in ("JPEG", "MPO")
    if len(upright.getbands()) == 1 and upright.mode != "P":
        return _raster(path.name, np.asarray(upright), is_lossy=is_lossy)
    # A GIF's writer renumbers its palette, so only what it shows is the same from file to file.
    if upright.mode == "P" and not as_image and picture.format != "GIF":
        palette = colour_codes(np.reshape(upright.getpalette() or (), (-1, 3)))
        if is_grey_ramp(palette):
            return _raster(path.name, np.asarray(upright))
        return Raster(path.name, np.asarray(upright), is_picture=True, is_indexed=True, palette=palette)
    return _raster(path.name, from_samples(np.asarray(upright.convert("RGBA")), as_image=as_image), is_lossy=is_lossy)


def is_grey_ramp(palette: dict[int, int]) -> bool:
    """Whether each index shows its own grey, as when a grey picture is given a palette."""
    return bool(palette) and all(colour == index * 0x010101 for index, colour in palette.items())


def _raster(name: str, array: np.ndarray, *, is_lossy: bool = False) -> Raster:
    return Raster(name, array, is_picture=True, is_colour=array.ndim == 3, is_lossy=is_lossy)


def from_samples(pixels: np.ndarray, *, as_image: bool) -> np.ndarray:
    """From grey or colour, each perhaps with alpha, on the last axis: to colour, or to grey without that axis."""
    has_alpha = pixels.shape[-1] in (2, 4)
    colour = pixels[..., :-1] if has_alpha else pixels
    if has_alpha and (alpha := pixels[..., -1]).min() == 0 < alpha.max() and not as_image:
        if (colour == colour[(0,) * alpha.ndim]).all() or not colour[alpha > 0].any():
            return np.ascontiguousarray(alpha)  # The mask was painted on a transparent layer.
        colour = colour * (alpha > 0)[..., None]
    return np.ascontiguousarray(colour[..., 0] if (colour == colour[..., :1]).all() else colour)
