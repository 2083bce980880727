"""MetaImage files and SimpleITK images."""

import math
import re
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import InputError
from ...geometry.grid import LPS_TO_RAS
from ...geometry.limits import check_shape, check_stored
from ..raster import Raster, build_affine, data_file


def read(path: Path) -> Raster:
    import SimpleITK

    content = path.read_bytes()
    pointers = list(re.finditer(rb"ElementDataFile[ \t]*[=:]?([^\n]*)\n?", content))
    if len(pointers) != 1:
        raise InputError(f"{path.name} is not a MetaImage header: it must have one ElementDataFile line.")
    header, target = content[: pointers[0].start()], pointers[0][1].decode().strip()
    if not re.fullmatch(r"[\w.].*", target):
        target = f"/{target}"  # MetaIO skips leading separators, so only a plain start is safe.
    data = content[pointers[0].end() :] if target.upper() == "LOCAL" else data_file(path, target).read_bytes()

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


def from_image(image: Any, name: str) -> Raster:
    import SimpleITK

    axes = image.GetDimension()
    array = np.moveaxis(SimpleITK.GetArrayFromImage(image), range(axes), range(axes)[::-1])
    steps = np.reshape(image.GetDirection(), (axes, axes)) * image.GetSpacing()
    return Raster(
        name,
        array[:, :, None] if axes == 2 else array,
        LPS_TO_RAS @ build_affine(steps[:3, :3], image.GetOrigin()[:3]),
        is_colour=axes == 2 and image.GetNumberOfComponentsPerPixel() in (3, 4) and array.dtype == np.uint8,
    )
