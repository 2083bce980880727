"""Opening an input: a path or an object in memory goes to its reader, and what it stores comes back."""

import importlib
import os
import threading
from dataclasses import replace
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np
from cachetools import LRUCache, cached

from ..errors import InputError, counted
from ..geometry.volume import Volume
from ..masks.segmentation import Segmentation
from ..options import Protocol
from . import files, patterns
from .contents import Fingerprint, fingerprint
from .contours import Contours
from .decoding.channels import FEW_CHANNELS
from .decoding.evidence import without_end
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
    if is_path(source):
        opened = _open_path(files.as_path(source), protocol, wanted, as_runs=as_runs)
    else:
        opened = from_object(source, role)
    is_series = protocol.frames or protocol.frame is not None
    if is_series and isinstance(opened, Raster):
        return _at_chosen_frame(opened, protocol)
    return opened


def _at_chosen_frame(raster: Raster, protocol: Protocol) -> Raster:
    axis = time_axis(raster, protocol)
    if axis is None:
        return raster
    frame = chosen_frame(protocol.frame, raster.array.shape[axis], raster.name)
    spacing = raster.spacing
    if spacing and len(spacing) == raster.array.ndim:
        spacing = without_end(spacing, axis)
    return replace(raster, array=np.moveaxis(raster.array, axis, 0)[frame], spacing=spacing, as_channels=None)


def time_axis(raster: Raster, protocol: Protocol) -> int | None:
    """The axis that is time, if any. Where the file itself says which, its reader has taken that axis away."""
    shape = raster.array.shape
    series_axes = 3 if protocol.has_flat_frames else 4
    if raster.is_colour or raster.has_channels or len(shape) != series_axes:
        return None
    if raster.affine is not None:
        return -1
    if protocol.channel_axis is not None:
        return protocol.channel_axis
    # A stack's pages come first. In a bare array, time is where channels would be: at the shorter end.
    if raster.is_picture or shape[0] <= shape[-1]:
        return 0
    return -1


def _open_path(path: Path, protocol: Protocol, wanted: Wanted, *, as_runs: bool = False) -> Opened:
    with files.reading(path):
        if patterns.is_pattern(path):
            return _open_pattern(path, protocol, wanted)
        if number := files.series_number(path):
            from .formats.dicom_index import by_series

            series = by_series(files.data_files(path.parent))[number - 1]
            return _open_dicom([image.path for image in series], path.name, protocol, wanted)
        if path.is_dir():
            return _open_folder(path, protocol, wanted)
        return _open_file(path, protocol, wanted, as_runs=as_runs)


def _open_folder(folder: Path, protocol: Protocol, wanted: Wanted) -> Opened:
    """A folder is one case if it is a DICOM series, has a file for each structure, or has only one file."""
    members = files.data_files(folder)
    as_image = wanted is Wanted.IMAGE
    if files.is_dicom_folder(folder):
        return _open_dicom(members, folder.name, protocol, wanted)
    if protocol.per_structure and members and not as_image:
        return StructureFiles(folder.name, {files.stem(member): member for member in members})
    if len(members) == 1:
        return _open_path(members[0], protocol, wanted)
    raise _not_one_case(folder, len(members), as_image)


def _open_file(path: Path, protocol: Protocol, wanted: Wanted, *, as_runs: bool) -> Opened:
    match files.format_of(path):
        case None:
            known = ", ".join(ending for one in files.FORMATS.values() for ending in one.endings)
            raise InputError(f"{path.name} is in no format that segsight reads.", fix=f"It reads {known}.")
        case "dicom":
            return _open_dicom([path], path.name, protocol, wanted)
        case "containers":
            return containers.read(path, wanted, protocol.key)
        case "pictures" | "tiff" | "nrrd" as format_name:
            return _reader(format_name).read(path, as_image=wanted is Wanted.IMAGE, frame=protocol.frame)
        case format_name if protocol.frame is not None:
            return _whole_series(format_name, path, fingerprint(path))
        case "nifti" if as_runs:
            from .formats import nifti

            return nifti.read_labels(path)
        case format_name:
            return _reader(format_name).read(path)


def _open_dicom(members: list[Path], name: str, protocol: Protocol, wanted: Wanted) -> Opened:
    from .formats import dicom

    as_image = wanted is Wanted.IMAGE
    return dicom.read(members, name, as_image=as_image, threshold=protocol.threshold, frame=protocol.frame)


def _reader(format_name: str) -> ModuleType:
    """A format's module is imported when it is first needed, as their libraries are slow to import."""
    return importlib.import_module(f".formats.{format_name}", __package__)


@cached(LRUCache(_SERIES_BYTES, lambda raster: raster.array.nbytes), condition=threading.Condition())
def _whole_series(format_name: str, path: Path, stamp: Fingerprint) -> Raster:
    """A series in time is cached, since each of its frames is a case. A changed file has another ``stamp``."""
    return _reader(format_name).read(path)


def _open_pattern(pattern: Path, protocol: Protocol, wanted: Wanted) -> Opened:
    """Open one case's pattern: a file for each ``{structure}``, or else the one file that fits."""
    found = patterns.matches(pattern)
    members = {fields["structure"]: path for path, fields in found if "structure" in fields}
    if found and len(members) == len(found):
        return StructureFiles(patterns.root_of(pattern).name, members)
    if len(found) != 1:
        raise InputError(f"{counted(len(found), 'file')} fit the pattern {pattern}, where one case needs one.")
    path, _ = found[0]
    return _open_path(path, protocol, wanted)


def read_image(source: Source, role: str = "the image", *, uneven: bool = False, frame: int | None = None) -> Volume:
    """Read a scan. Allow ``uneven`` slices to show it or to carry contours, but not if a score rests on its values."""
    if isinstance(source, Volume):
        return source
    raster = open_source(source, role, Protocol(frame=frame), Wanted.IMAGE)
    if not isinstance(raster, Raster):
        raise InputError(f"{raster.name} is a segmentation, not an image.", fix="Give the scan that it was drawn on.")
    if raster.as_channels and len(raster.array) <= FEW_CHANNELS:
        raster = raster.as_channels
    notes = raster.notes
    if not uneven:
        raster.check_even()
    elif raster.uneven is not None:
        notes += (f"{raster.name} has uneven slices. Where it has none, the nearest is shown.",)
    array, channel_notes = _one_grey_or_colour_image(raster)
    if array.ndim == 2:
        array = array[..., None]
    if array.dtype not in (np.uint8, np.int16, np.uint16, np.float32):
        array = array.astype(np.float32)
    grid = raster.grid(array.shape[:3])
    notes += channel_notes
    return Volume(array, grid, raster.name, notes, raster.frame_of_reference, raster.uids, raster.uneven)


def _one_grey_or_colour_image(raster: Raster) -> tuple[np.ndarray, tuple[str, ...]]:
    """What can be shown of a raster, and a note if that is only its first channel."""
    array = raster.array
    is_bare = raster.affine is None and not raster.has_channels
    looks_like_colour = is_bare and array.shape[2:] in ((3,), (4,)) and array.dtype == np.uint8
    if raster.is_colour or looks_like_colour:
        if array.dtype == np.uint16 and array.max() > 255:
            array = array >> 8
        space = (*array.shape[:-1], 1)[:3]
        return array[..., :3].reshape(*space, 3).astype(np.uint8), ()
    if array.ndim == 4 or raster.has_channels:
        axis = -1
        if is_bare and array.shape[0] < array.shape[3]:
            axis = 0
        note = f"{raster.name} has {array.shape[axis]} channels or time points. The first is shown."
        return array.take(0, axis), (note,)
    return array, ()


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
