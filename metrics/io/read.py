"""The door: a path or an object in memory goes in, and what it stores comes out."""

import importlib
import os
import threading
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from cachetools import LRUCache, cached

from ..errors import InputError, counted
from ..geometry.volume import Volume
from ..masks.segmentation import Segmentation
from ..options import Protocol
from . import files, patterns
from .contents import fingerprint
from .contours import Contours
from .decoding.channels import FEW_CHANNELS
from .formats import containers
from .formats.containers import Wanted
from .objects import from_object
from .raster import Raster, chosen_frame

# A path, a nibabel or SimpleITK image, an array or a tensor.
Source = Any
_SERIES_BYTES = 512 << 20


class StructureFiles(NamedTuple):
    """One case as a file for each structure, by name. None has been opened yet."""

    name: str
    members: dict[str, Path]


Opened = Raster | Segmentation | Contours | StructureFiles


def is_path(source: Source) -> bool:
    return isinstance(source, str | os.PathLike)


def open_source(
    source: Source, role: str, protocol: Protocol, wanted: Wanted = Wanted.REFERENCE, *, as_runs: bool = False
) -> Opened:
    """What a source stores, at the protocol's frame. ``role`` names it in messages if it has no file name.

    A raster that is opened ``as_runs`` may have only the runs of its values, and no array.
    """
    if isinstance(source, Opened):
        return source
    opened = (
        _open_path(files.as_path(source), protocol, wanted, as_runs) if is_path(source) else from_object(source, role)
    )
    is_timed = protocol.frames or protocol.frame is not None
    axis = time_axis(opened, protocol) if is_timed and isinstance(opened, Raster) else None
    if axis is None:
        return opened
    assert isinstance(opened, Raster)
    frame = chosen_frame(protocol.frame, opened.array.shape[axis], opened.name)
    spacing = opened.spacing
    if spacing and len(spacing) == opened.array.ndim:
        spacing = spacing[1:] if axis == 0 else spacing[:-1]
    return replace(opened, array=np.moveaxis(opened.array, axis, 0)[frame], spacing=spacing, as_channels=None)


def time_axis(raster: Raster, protocol: Protocol) -> int | None:
    """Of a series. One whose file says which axis is time has been cut already."""
    shape = raster.array.shape
    if raster.is_colour or raster.has_channels or len(shape) != (3 if protocol.has_flat_frames else 4):
        return None
    if raster.affine is not None:
        return -1
    if protocol.channel_axis is not None:
        return protocol.channel_axis
    # A stack's pages come first. In a bare array, time is where channels would be: at the shorter end.
    return 0 if raster.is_picture or shape[0] <= shape[-1] else -1


def _open_path(path: Path, protocol: Protocol, wanted: Wanted, as_runs: bool = False) -> Opened:
    as_image = wanted is Wanted.IMAGE
    with files.reading(path):
        if patterns.is_pattern(path):
            return _open_pattern(path, protocol, wanted)
        if number := files.series_number(path):
            from .formats.dicom_index import by_series

            members = [one.path for one in by_series(files.data_files(path.parent))[number - 1]]
        else:
            members = files.data_files(path) if path.is_dir() else [path]
        if path.is_dir() and not files.is_dicom_folder(path):
            if protocol.per_structure and members and not as_image:
                return StructureFiles(path.name, {files.stem(one): one for one in members})
            if len(members) == 1:
                return _open_path(members[0], protocol, wanted)
            raise _not_one_case(path, len(members), as_image)
        match files.format_of(members[0]):
            case None:
                known = ", ".join(ending for one in files.FORMATS.values() for ending in one.endings)
                raise InputError(f"{path.name} is in no format that segsight reads.", fix=f"It reads {known}.")
            case "dicom":
                from .formats import dicom

                return dicom.read(
                    members, path.name, as_image=as_image, threshold=protocol.threshold, frame=protocol.frame
                )
            case "containers":
                return containers.read(path, wanted, protocol.key)
            case "pictures" | "tiff" | "nrrd" as reader:
                module = importlib.import_module(f".formats.{reader}", __package__)
                return module.read(path, as_image=as_image, frame=protocol.frame)
            case reader if protocol.frame is not None:
                return _whole_series(reader, path, fingerprint(path))
            case "nifti" if as_runs:
                from .formats import nifti

                return nifti.read_labels(path)
            case reader:
                return importlib.import_module(f".formats.{reader}", __package__).read(path)


@cached(LRUCache(_SERIES_BYTES, lambda raster: raster.array.nbytes), condition=threading.Condition())
def _whole_series(reader: str, path: Path, stamp: object) -> Raster:
    """Kept, since each of its frames is a case."""
    return importlib.import_module(f".formats.{reader}", __package__).read(path)


def _open_pattern(pattern: Path, protocol: Protocol, wanted: Wanted) -> Opened:
    """One case's: a file for each ``{structure}``, or else the one file that fits."""
    found = patterns.matches(pattern)
    members = {fields["structure"]: path for path, fields in found if "structure" in fields}
    if found and len(members) == len(found):
        return StructureFiles(patterns.root_of(pattern).name, members)
    if len(found) != 1:
        raise InputError(f"{counted(len(found), 'file')} fit the pattern {pattern}, where one case needs one.")
    return _open_path(found[0][0], protocol, wanted)


def read_image(source: Source, role: str = "the image", *, uneven: bool = False, frame: int | None = None) -> Volume:
    """``uneven`` slices can be shown, and can carry contours, but no score may rest on their values."""
    if isinstance(source, Volume):
        return source
    raster = open_source(source, role, Protocol(frame=frame), Wanted.IMAGE)
    if not isinstance(raster, Raster):
        raise InputError(f"{raster.name} is a segmentation, not an image.", fix="Give the scan that it was drawn on.")
    if raster.as_channels and len(raster.array) <= FEW_CHANNELS:
        raster = raster.as_channels
    array, notes = raster.array, raster.notes
    if not uneven:
        raster.check_even()
    elif raster.uneven is not None:
        notes += (f"{raster.name} has uneven slices. Where it has none, the nearest is shown.",)
    is_bare = raster.affine is None and not raster.has_channels
    if raster.is_colour or (is_bare and array.shape[2:] in ((3,), (4,)) and array.dtype == np.uint8):
        array = array >> 8 if array.dtype == np.uint16 and array.max() > 255 else array
        array = array[..., :3].reshape(*(*array.shape[:-1], 1)[:3], 3).astype(np.uint8)
    elif array.ndim == 4 or raster.has_channels:
        axis = 0 if is_bare and array.shape[0] < array.shape[3] else -1
        notes += (f"{raster.name} has {array.shape[axis]} channels or time points. The first is shown.",)
        array = array.take(0, axis)
    if array.ndim == 2:
        array = array[..., None]
    if array.dtype not in (np.uint8, np.int16, np.uint16, np.float32):
        array = array.astype(np.float32)
    grid = raster.grid(array.shape[:3])
    return Volume(array, grid, raster.name, notes, raster.frame_of_reference, raster.uids, raster.uneven)


def _not_one_case(folder: Path, count: int, as_image: bool) -> InputError:
    if not count:
        return InputError(f"{folder.name} holds no images or label maps.")
    problem = f"{folder.name} is a folder of {count} files."
    if as_image:
        return InputError(problem, fix="Give one of them.")
    return InputError(
        problem,
        fix="Give one of them or, if each is one structure of the same case, say so.",
        remedies=[{"per_structure": True}],
    )
