"""NumPy's .npy files, alone or inside an .npz. Nothing is ever unpickled."""

import math
import threading
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np
from numpy.lib import format as npy

from ...errors import InputError
from ...geometry.limits import check_shape, check_stored
from ..raster import Raster

_CHUNK = 1 << 20  # Bytes. An archive's member is inflated into a copy.
_PARSING = threading.Lock()  # A header is a Python literal. Python 3.11.7 can fail if two threads parse those.


class Header(NamedTuple):
    shape: tuple[int, ...]
    is_fortran: bool
    dtype: np.dtype


def read(path: Path) -> Raster:
    with path.open("rb") as stream:
        return Raster(path.name, read_array(stream, path.stat().st_size, path.name))


def read_header(stream: IO[bytes]) -> Header:
    version = npy.read_magic(stream)
    with _PARSING:
        if version == (1, 0):
            return Header(*npy.read_array_header_1_0(stream))
        return Header(*npy.read_array_header_2_0(stream))


def read_array(stream: IO[bytes], stored: int, name: str) -> np.ndarray:
    """The array in a stream of so many ``stored`` bytes, which are checked before any memory is taken."""
    shape, is_fortran, dtype = read_header(stream)
    if dtype.hasobject:
        raise InputError(
            f"{name} holds pickled Python objects, which could run code when opened.", fix="Save a plain numeric array."
        )
    check_shape(shape, name)
    size = math.prod(shape) * dtype.itemsize
    check_stored(stream.tell() + size, stored, name, compressed=False)
    data = np.empty(size, np.uint8)
    filled = 0
    for start in range(0, size, _CHUNK):
        filled += stream.readinto(data[start : start + _CHUNK])  # type: ignore[attr-defined]
    check_stored(size, filled, name, compressed=False)
    return data.view(dtype).reshape(shape, order="F" if is_fortran else "C")
