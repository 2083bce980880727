"""MetaImage files and SimpleITK images."""

import math
import re
import zlib
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ...errors import InputError
from ...geometry.grid import LPS_TO_RAS
from ...geometry.limits import check_shape, check_stored
from ..raster import Raster, build_affine, data_file

if TYPE_CHECKING:
    import SimpleITK


def read(path: Path) -> Raster:
    import SimpleITK

    header, data = _header_and_data(path)
    reader = SimpleITK.ImageFileReader()
    reader.SetImageIO("MetaImageIO")
    reader.SetFileName(str(path))
    reader.ReadImageInformation()
    shape = (*reader.GetSize(), reader.GetNumberOfComponents())
    check_shape(shape, path.name)
    needed = math.prod(shape) * SimpleITK.Image([1, 1], reader.GetPixelID()).GetSizeOfPixelComponent()
    # MetaIO returns whatever was in memory when compressed data is damaged, so that is checked here.
    if re.search(rb"CompressedData\s*=\s*[Tt1]", header):
        check_stored(needed, len(data), path.name, compressed=True)
        stream = zlib.decompressobj(wbits=47)
        data = stream.decompress(data, needed + 1)
        if not stream.eof:
            raise InputError(f"{path.name} is truncated or damaged.", fix="Copy or download it again.")
    check_stored(needed, len(data), path.name, compressed=False)
    return from_image(reader.Execute(), path.name)


def _header_and_data(path: Path) -> tuple[bytes, bytes]:
    """The voxels' bytes follow the header, or lie in a file that it names."""
    content = path.read_bytes()
    pointers = list(re.finditer(rb"ElementDataFile[ \t]*[=:]?([^\n]*)\n?", content))
    if len(pointers) != 1:
        raise InputError(f"{path.name} is not a MetaImage header: it must have one ElementDataFile line.")
    (pointer,) = pointers
    header = content[: pointer.start()]
    target = pointer[1].decode().strip()
    if target.upper() == "LOCAL":
        return header, content[pointer.end() :]
    if not re.fullmatch(r"[\w.].*", target):
        target = f"/{target}"  # MetaIO skips leading separators, so only a plain start is safe.
    return header, data_file(path, target).read_bytes()


def from_image(image: "SimpleITK.Image", name: str) -> Raster:
    import SimpleITK

    axes = image.GetDimension()
    array = np.moveaxis(SimpleITK.GetArrayFromImage(image), range(axes), range(axes)[::-1])
    is_colour = False
    if axes == 2:
        array = array[:, :, None]
        is_colour = image.GetNumberOfComponentsPerPixel() in (3, 4) and array.dtype == np.uint8
    steps = np.reshape(image.GetDirection(), (axes, axes)) * image.GetSpacing()
    return Raster(name, array, LPS_TO_RAS @ build_affine(steps[:3, :3], image.GetOrigin()[:3]), is_colour=is_colour)
