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
            if as_image and frame is None:
                frame = 0
            picture.seek(chosen_frame(frame, count, path.name))
        if picture.format == "PNG":
            with Image.open(path) as unread:
                unread.verify()  # Decoding alone skips the checksums.
            if (samples := _samples_in_16_bits(picture, path)) is not None:
                return _raster(path.name, from_samples(samples, as_image=as_image))
        upright = ImageOps.exif_transpose(picture)
    return _from_picture(upright, path.name, picture.format, as_image=as_image)


def _samples_in_16_bits(picture: Image.Image, path: Path) -> np.ndarray | None:
    """The pixels of a PNG with several bands of 16 bits. Pillow drops their lower byte, where small labels are."""
    is_first_frame = picture.tell() == 0
    if len(picture.getbands()) == 1 or not is_first_frame:
        return None
    content = path.read_bytes()
    if content[_PNG_BIT_DEPTH] != 16:
        return None
    import imagecodecs

    return imagecodecs.png_decode(content)


def _from_picture(picture: Image.Image, name: str, file_format: str | None, *, as_image: bool) -> Raster:
    """A picture's bits, greys, palette indices or colours."""
    if picture.mode == "1":
        return Raster(name, np.asarray(picture.convert("L")) > 0, is_picture=True, palette=_ONE_BIT)
    is_lossy = file_format in ("JPEG", "MPO")
    if len(picture.getbands()) == 1 and picture.mode != "P":
        return _raster(name, np.asarray(picture), is_lossy=is_lossy)
    # A GIF's writer renumbers its palette, so only what it shows is the same from file to file.
    if picture.mode == "P" and not as_image and file_format != "GIF":
        palette = colour_codes(np.reshape(picture.getpalette() or (), (-1, 3)))
        if is_grey_ramp(palette):
            return _raster(name, np.asarray(picture))
        return Raster(name, np.asarray(picture), is_picture=True, is_indexed=True, palette=palette)
    return _raster(name, from_samples(np.asarray(picture.convert("RGBA")), as_image=as_image), is_lossy=is_lossy)


def is_grey_ramp(palette: dict[int, int]) -> bool:
    """Whether each index shows its own grey, as when a grey picture is given a palette."""
    return bool(palette) and all(colour == index * 0x010101 for index, colour in palette.items())


def _raster(name: str, array: np.ndarray, *, is_lossy: bool = False) -> Raster:
    return Raster(name, array, is_picture=True, is_colour=array.ndim == 3, is_lossy=is_lossy)


def from_samples(pixels: np.ndarray, *, as_image: bool) -> np.ndarray:
    """Take away the alpha from pixels whose last axis is grey or RGB. If all are grey, that axis goes too."""
    colour = pixels
    if pixels.shape[-1] in (2, 4):
        colour = pixels[..., :-1]
        alpha = pixels[..., -1]
        if not as_image and alpha.min() == 0 < alpha.max():
            has_one_colour = (colour == colour[(0,) * alpha.ndim]).all()
            if has_one_colour or not colour[alpha > 0].any():
                return np.ascontiguousarray(alpha)  # The mask was painted on a transparent layer.
            colour = colour * (alpha > 0)[..., None]
    is_grey = (colour == colour[..., :1]).all()
    if is_grey:
        colour = colour[..., 0]
    return np.ascontiguousarray(colour)
