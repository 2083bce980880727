"""Files with several named arrays: HDF5 and NumPy's .npz."""

import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from enum import Enum
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import InputError, listed
from ...geometry.limits import check_shape, check_stored
from .. import words
from ..raster import MILLIMETRES, Raster
from . import arrays

_VOXEL_SIZE = "element_size_um"  # The attribute that Fiji and ilastik write.
_NNUNET_KEYS = ("probabilities", "softmax")  # Of its second version and its first. The axes are class, z, y, x.


class Wanted(Enum):
    REFERENCE = "labels"
    PREDICTION = "prediction"
    IMAGE = "scan"


@dataclass(frozen=True)
class _Member:
    shape: tuple[int, ...]
    dtype: np.dtype
    read: Callable[[], np.ndarray]
    spacing: tuple[float, ...] | None = None


def read(path: Path, wanted: Wanted, key: str | None = None) -> Raster:
    """The array under a key, or the one that is plainly what is wanted. A file's only array needs no key."""
    with _members(path) as members:
        if len(members) == 1:
            (key,) = members
        notes = []
        if key is None:
            key = _plain_choice(members, wanted)
            notes.append(f"Of the arrays in {path.name}, {key} is taken as the {wanted.value}.")
        if key is None or (member := members.get(key.strip("/"))) is None:
            problem = (
                f"has no array {key}" if key else f"holds {len(members)} arrays, and none is plainly the {wanted.value}"
            )
            raise InputError(
                f"{path.name} {problem}.",
                f"Choose from {listed(members)}." if members else "",
                [{"key": name} for name in list(members)[:4] if wanted is not Wanted.IMAGE],
            )
        check_shape(member.shape, path.name)
        is_nnunets = path.suffix.lower() == ".npz" and key in _NNUNET_KEYS and len(member.shape) == 4
        return Raster(path.name, member.read(), notes=tuple(notes), spacing=member.spacing, may_be_reversed=is_nnunets)


def has_scan(path: Path) -> bool:
    with _members(path) as members:
        return len(members) > 1 and _plain_choice(members, Wanted.IMAGE) is not None


def _plain_choice(members: dict[str, _Member], wanted: Wanted) -> str | None:
    """By the words in their names or else, among those that say nothing, by whether they hold whole numbers."""
    said = {name: set(re.findall("[a-z]+", name.lower())) for name in members}
    unsaid = [name for name in members if not said[name] & (words.SCAN | words.OF_LABELS)]
    fitting = [name for name in unsaid if (members[name].dtype.kind == "f") == (wanted is Wanted.IMAGE)]
    kinds = {
        Wanted.REFERENCE: (words.REFERENCE, words.LABELS),
        Wanted.PREDICTION: (words.PREDICTION, words.LABELS, words.REFERENCE),
        Wanted.IMAGE: (words.SCAN,),
    }
    for telling in kinds[wanted]:
        others = words.PREDICTION if wanted is Wanted.REFERENCE else frozenset()
        if named := [name for name in members if said[name] & telling and not said[name] & others]:
            may_be_a_copy = wanted is Wanted.PREDICTION and telling is words.REFERENCE and unsaid
            return named[0] if (len(named) == 1 or wanted is Wanted.IMAGE) and not may_be_a_copy else None
    return fitting[0] if len(fitting) == 1 else None


@contextmanager
def _members(path: Path) -> Iterator[dict[str, _Member]]:
    """The arrays that could be pictures or volumes. Lists of numbers, such as a spacing, are not."""
    with (_npz if path.suffix.lower() == ".npz" else _hdf5)(path) as members:
        large = {name: one for name, one in members.items() if len(one.shape) > 1 and one.shape != (4, 4)}
        yield large or members


@contextmanager
def _npz(path: Path) -> Iterator[dict[str, _Member]]:
    def load(entry: zipfile.ZipInfo) -> np.ndarray:
        check_stored(entry.file_size, path.stat().st_size, path.name, compressed=True)
        with archive.open(entry) as stream:
            return arrays.read_array(stream, entry.file_size, path.name)

    members = {}
    with zipfile.ZipFile(path) as archive:
        for entry in archive.infolist():
            with archive.open(entry) as stream:
                shape, _, dtype = arrays.read_header(stream)
            members[entry.filename.removesuffix(".npy")] = _Member(shape, dtype, partial(load, entry))
        yield members


@contextmanager
def _hdf5(path: Path) -> Iterator[dict[str, _Member]]:
    import h5py

    def load(dataset: Any) -> np.ndarray:
        if dataset.is_virtual or dataset.external:
            raise InputError(f"{path.name} points to data in other files.", fix="Save the array itself in it.")
        return dataset[()]

    def visit(name: str, item: Any) -> None:
        if isinstance(item, h5py.Dataset) and item.shape:
            sizes = np.ravel(item.attrs.get(_VOXEL_SIZE, ())) * MILLIMETRES["um"]
            spacing = tuple(sizes.tolist()) if len(sizes) == item.ndim <= 3 else None
            members[name] = _Member(item.shape, item.dtype, partial(load, item), spacing)

    members: dict[str, _Member] = {}
    # Given a stream, HDF5 takes no lock, and does not mind how this process has the file open already.
    with path.open("rb") as stream, h5py.File(stream, "r") as file:
        if "TransformGroup" in file:
            raise InputError(f"{path.name} is an ITK transform, and holds no labels or image.")
        file.visititems(visit)  # It follows no link to another file.
        yield members
