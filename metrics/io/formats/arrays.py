"""NumPy's own files. Nothing is ever unpickled."""

import math
from pathlib import Path
from typing import IO

import numpy as np
from numpy.lib import format as npy

from ...errors import InputError
from ...geometry.limits import check_shape, check_stored
from ..raster import Raster


def read(path: Path) -> Raster:
    with path.open("rb") as stream:
        return Raster(path.name, read_array(stream, path.stat().st_size, path.name))


def read_header(stream: IO[bytes]) -> tuple[tuple[int, ...], np.dtype]:
    parse = npy.read_array_header_1_0 if npy.read_magic(stream) == (1, 0) else npy.read_array_header_2_0
    shape, _, dtype = parse(stream)
    return shape, dtype


def read_array(stream: IO[bytes], stored: int, name: str) -> np.ndarray:
    shape, dtype = read_header(stream)
    if dtype.hasobject:
        raise InputError(
            f"{name} holds pickled Python objects, which could run code when opened.", fix="Save a plain numeric array."
        )
    check_shape(shape, name)
    check_stored(math.prod(shape) * dtype.itemsize, stored, name, compressed=False)
    stream.seek(0)
    return npy.read_array(stream, allow_pickle=False)
