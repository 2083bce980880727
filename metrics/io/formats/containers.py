"""Files with several named arrays: HDF5 and NumPy's .npz."""

import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from enum import Enum
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ...errors import InputError, listed
from ...geometry.limits import check_shape, check_stored
from .. import words
from ..raster import MILLIMETRES, Raster
from . import arrays

if TYPE_CHECKING:
    pass

_VOXEL_SIZE = "element_size_um"  # The attribute that Fiji and ilastik write.
_NNUNET_KEYS = ("probabilities", "softmax")  # Of its second version and its first. The axes are class, z, y, x.


class Wanted(Enum):
    """What a file is opened for. Its value is what a message calls that."""

    REFERENCE = "labels"
    PREDICTION = "prediction"
    IMAGE = "scan"


# The words in an array's name that say that it is what is wanted, the most telling first.
_TELLING_WORDS = {
    Wanted.REFERENCE: (words.REFERENCE, words.LABELS),
    Wanted.PREDICTION: (words.PREDICTION, words.LABELS, words.REFERENCE),
    Wanted.IMAGE: (words.SCAN,),
}


@dataclass(frozen=True)
class _Member:
    """One array of a file, which has not been read yet."""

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
            if key is None:
                raise _ask_for_a_key(path.name, None, members, wanted)
            notes.append(f"Of the arrays in {path.name}, {key} is taken as the {wanted.value}.")
        member = members.get(key.strip("/"))
        if member is None:
            raise _ask_for_a_key(path.name, key, members, wanted)
        check_shape(member.shape, path.name)
        is_nnunets = path.suffix.lower() == ".npz" and key in _NNUNET_KEYS and len(member.shape) == 4
        return Raster(path.name, member.read(), notes=tuple(notes), spacing=member.spacing, may_be_reversed=is_nnunets)


def _ask_for_a_key(file: str, key: str | None, members: dict[str, _Member], wanted: Wanted) -> InputError:
    if key:
        problem = f"{file} has no array {key}."
    else:
        problem = f"{file} holds {len(members)} arrays, and none is plainly the {wanted.value}."
    fix = ""
    if members:
        fix = f"Choose from {listed(members)}."
    if wanted is Wanted.IMAGE:  # The option chooses labels, and no scan.
        return InputError(problem, fix)
    return InputError(problem, fix, [{"key": name} for name in list(members)[:4]])


def has_scan(path: Path) -> bool:
    """Whether a file holds a scan beside its labels."""
    with _members(path) as members:
        return len(members) > 1 and _plain_choice(members, Wanted.IMAGE) is not None


def _plain_choice(members: dict[str, _Member], wanted: Wanted) -> str | None:
    """The array that is plainly what is wanted, by the words in its name or else by its type. There may be none."""
    words_in = {name: set(re.findall("[a-z]+", name.lower())) for name in members}
    unexplained = [name for name in members if not words_in[name] & (words.SCAN | words.OF_LABELS)]
    candidates = list(members)
    if wanted is Wanted.REFERENCE:
        candidates = [name for name in members if not words_in[name] & words.PREDICTION]

    for telling in _TELLING_WORDS[wanted]:
        named = [name for name in candidates if words_in[name] & telling]
        if not named:
            continue
        if wanted is Wanted.PREDICTION and telling is words.REFERENCE and unexplained:
            return None  # It may be a copy of the reference, beside a prediction under some other name.
        if len(named) > 1 and wanted is not Wanted.IMAGE:
            return None
        return named[0]

    wants_floats = wanted is Wanted.IMAGE
    fitting = [name for name in unexplained if (members[name].dtype.kind == "f") == wants_floats]
    if len(fitting) == 1:
        return fitting[0]
    return None


@contextmanager
def _members(path: Path) -> Iterator[dict[str, _Member]]:
    """The arrays that could be pictures or volumes. Lists of numbers, such as a spacing, are not."""
    open_members = _npz if path.suffix.lower() == ".npz" else _hdf5
    with open_members(path) as members:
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
                header = arrays.read_header(stream)
            members[entry.filename.removesuffix(".npy")] = _Member(header.shape, header.dtype, partial(load, entry))
        yield members


@contextmanager
def _hdf5(path: Path) -> Iterator[dict[str, _Member]]:
    import h5py

    def load(dataset: h5py.Dataset) -> np.ndarray:
        if dataset.is_virtual or dataset.external:
            raise InputError(f"{path.name} points to data in other files.", fix="Save the array itself in it.")
        return dataset[()]

    def visit(name: str, item: h5py.Dataset | h5py.Group) -> None:
        if isinstance(item, h5py.Dataset) and item.shape:
            sizes = np.ravel(item.attrs.get(_VOXEL_SIZE, ())) * MILLIMETRES["um"]
            spacing = None
            if len(sizes) == item.ndim <= 3:
                spacing = tuple(sizes.tolist())
            members[name] = _Member(item.shape, item.dtype, partial(load, item), spacing)

    members: dict[str, _Member] = {}
    # Given a stream, HDF5 takes no lock, and does not mind how this process has the file open already.
    with path.open("rb") as stream, h5py.File(stream, "r") as file:
        if "TransformGroup" in file:
            raise InputError(f"{path.name} is an ITK transform, and holds no labels or image.")
        file.visititems(visit)  # It follows no link to another file.
        yield members
