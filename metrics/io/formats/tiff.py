"""TIFF, with ImageJ's and OME's descriptions, through tifffile. The axes are slices, rows and columns."""

import json
import struct
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

import numpy as np
import tifffile

from ...errors import InputError, Message
from ...geometry.limits import check_shape, check_stored
from ..files import spacing_file
from ..raster import MILLIMETRES, Raster, chosen_frame, colour_codes
from .pictures import from_samples, is_grey_ramp

# By the Orientation tag: whether rows and columns are exchanged, and then which of them run backwards.
_ORIENTATIONS = {2: (False, "X"), 3: (False, "YX"), 4: (False, "Y"), 5: (True, ""), 6: (True, "X"), 7: (True, "YX")}
_ORIENTATIONS[8] = (True, "Y")


class _Image(NamedTuple):
    """An array, with tifffile's letter for each of its ``axes``: Time, Z, Y, X, Channels, or a pixel's Samples."""

    array: np.ndarray
    axes: str


class _VoxelSize(NamedTuple):
    """The ``sizes`` in mm by axis. If the file ``lacks_depth``, the one along Z is only ImageJ's default."""

    sizes: dict[str, float]
    lacks_depth: bool = False


def read(path: Path, *, as_image: bool = False, frame: int | None = None) -> Raster:
    with tifffile.TiffFile(path, _multifile=False) as file:  # OME's description may name other files.
        _check_whole(file, path)
        image, notes = _first_image(file, path.name)
        if _has_slices_as_samples(file, image):
            image = image._replace(axes="ZYX")
            notes.append(f"The {len(image.array)} planes of {path.name} are read as slices.")
        page = file.series[0].keyframe
        voxel_size = _voxel_size(file, page, path)
        is_indexed, palette = _palette(page)
        is_lossy = page.compression == tifffile.COMPRESSION.JPEG
        shows_colour = _has_colour_or_alpha(page)
        orientation = page.tags.valueof("Orientation")

    # Given a volume and no axes, tifffile calls its slices channels in ImageJ's and OME's descriptions.
    may_be_slices = image.axes == "CYX"
    if "T" in image.axes:
        if as_image and frame is None:
            notes.append(f"{path.name} has time points. The first is shown.")
            frame = 0
        image = _at_frame(image, frame, path.name)
    image = _upright(image, orientation)
    image = _with_samples_read(image, shows_colour=shows_colour, as_image=as_image)
    raster = Raster(
        path.name,
        _channels_last(image, path.name),
        notes=tuple(notes),
        is_picture=True,
        is_colour="S" in image.axes,
        has_channels="C" in image.axes,
        is_indexed=is_indexed,
        is_lossy=is_lossy,
        palette=palette,
    )
    space_axes = sum(axis not in "CS" for axis in image.axes)
    as_described = _with_voxel_size(raster, space_axes, voxel_size)
    if not may_be_slices:
        return as_described
    note = Message(
        f"The {len(image.array)} planes of {path.name} are read as slices, not channels.", {"channel_axis": "first"}
    )
    stack = replace(raster, array=image.array, has_channels=False, notes=(*notes, note), as_channels=as_described)
    return _with_voxel_size(stack, 3, voxel_size)


def _has_slices_as_samples(file: Any, image: _Image) -> bool:
    """tifffile writes a stack of three or four slices as the planes of one colour picture."""
    return file.is_shaped and image.axes == "SYX" and "axes" not in file.shaped_metadata[0]


def _palette(page: tifffile.TiffPage) -> tuple[bool, dict[int, int]]:
    """Whether the values are a palette's indices, and each one's colour. A plain ramp of greys counts as none."""
    if page.photometric != tifffile.PHOTOMETRIC.PALETTE:
        return False, {}
    if page.colormap is None:
        return True, {}
    palette = colour_codes(page.colormap.T >> 8)
    if is_grey_ramp(palette):
        return False, {}
    return True, palette


def _has_colour_or_alpha(page: tifffile.TiffPage) -> bool:
    is_colour = page.photometric in (tifffile.PHOTOMETRIC.RGB, tifffile.PHOTOMETRIC.YCBCR)
    has_alpha = bool(set(page.extrasamples) - {tifffile.EXTRASAMPLE.UNSPECIFIED})
    return is_colour or has_alpha


def _at_frame(image: _Image, frame: int | None, name: str) -> _Image:
    time = image.axes.index("T")
    chosen = chosen_frame(frame, image.array.shape[time], name)
    return _Image(image.array.take(chosen, time), image.axes.replace("T", ""))


def _upright(image: _Image, orientation: int) -> _Image:
    """The image as a viewer shows it, by its Orientation tag."""
    array, axes = image
    are_exchanged, backwards = _ORIENTATIONS.get(orientation, (False, ""))
    if are_exchanged:
        array = array.swapaxes(axes.index("Y"), axes.index("X"))
    return _Image(np.flip(array, tuple(axes.index(axis) for axis in backwards)), axes)


def _with_samples_read(image: _Image, *, shows_colour: bool, as_image: bool) -> _Image:
    """A pixel's samples become RGB on the last axis, or one grey. Samples that are no colours are channels."""
    array, axes = image
    are_colours = "S" in axes and shows_colour and array.dtype.kind == "u" and array.itemsize <= 2
    if not are_colours:
        return _Image(array, axes.replace("S", "C"))
    array = from_samples(np.moveaxis(array, axes.index("S"), -1), as_image=as_image)
    other_axes = axes.replace("S", "")
    if array.ndim == len(axes):
        return _Image(array, other_axes + "S")
    return _Image(array, other_axes)


def _channels_last(image: _Image, name: str) -> np.ndarray:
    array, axes = image
    if "C" not in axes:
        return array
    if axes.count("C") > 1 or "S" in axes:
        raise InputError(f"{name} has both channels and colours.", fix="Save one channel to a file.")
    return np.moveaxis(array, axes.index("C"), -1)


def _with_voxel_size(raster: Raster, ndim: int, voxel_size: _VoxelSize) -> Raster:
    """The raster with the size along its ``ndim`` axes of space, and a note on where that comes from."""
    sizes, lacks_depth = voxel_size
    if not sizes:
        return raster
    spacing = tuple(sizes[axis] for axis in "ZYX"[-ndim:] if axis in sizes)
    if len(spacing) != ndim:
        note = f"{raster.name} does not state a voxel size for every axis, so none is used."
        return replace(raster, notes=(*raster.notes, note))
    written = [f"{size:.4g}" for size in spacing]
    if lacks_depth and ndim == 3:  # ImageJ leaves the distance out when it is one unit.
        note = (
            f"{raster.name} states its pixel size, {'×'.join(written[1:])} mm, but no distance between slices."
            f" That is taken as {written[0]} mm, as ImageJ takes it. If it is another, give the spacing."
        )
    else:
        note = f"{raster.name} states its voxel size: {'×'.join(written)} mm."
    return replace(raster, spacing=spacing, notes=(*raster.notes, note))


def _check_whole(file: Any, path: Path) -> None:
    """Refuse a truncated file. tifffile reads as many pages as it finds, and only logs that the rest is missing."""
    pages = list(file.pages)
    size = path.stat().st_size
    ends = [
        start + length for page in pages for start, length in zip(page.dataoffsets, page.databytecounts, strict=True)
    ]
    check_stored(max(ends, default=size + 1), size, path.name, compressed=False)
    file.filehandle.seek(file.pages.next_page_offset)
    link = file.filehandle.read(file.tiff.offsetsize)
    is_cut = len(link) < file.tiff.offsetsize or struct.unpack(file.tiff.offsetformat, link)[0] != 0
    promised = (file.imagej_metadata or {}).get("images", 1)
    lacks_planes = file.is_ome and any(page is None for page in file.series[0].pages)
    if is_cut or lacks_planes or file.series[0].size < promised * pages[0].imagelength * pages[0].imagewidth:
        raise InputError(f"{path.name} is truncated: some of its pages are missing.", fix="Copy or export it again.")


def _first_image(file: tifffile.TiffFile, name: str) -> tuple[_Image, list[str]]:
    """The image at full resolution, and notes. Smaller images beside it are its pyramid, thumbnail or slide label."""
    first = file.series[0]
    large = [series for series in file.series if series.size >= first.size]
    is_stack = len(large) > 1  # A writer that appends slices makes each an image of its own.
    if is_stack and (file.is_ome or "Z" in first.axes or any(series.shape != first.shape for series in large)):
        raise InputError(f"{name} holds {len(file.series)} separate images.", fix="Save each as a file of its own.")
    check_shape((len(large), *first.shape), name)
    notes = []
    if len(large) < len(file.series):
        notes.append(f"Only the first and largest of the images in {name} is read.")
    if is_stack:
        return _Image(np.stack([series.asarray() for series in large]), "Z" + first.axes), notes
    kept = [at for at, axis in enumerate(first.axes) if axis in "YX" or first.shape[at] > 1]
    array = first.asarray().reshape([first.shape[at] for at in kept])
    return _Image(array, "".join(first.axes[at] for at in kept)), notes


def _voxel_size(file: Any, page: tifffile.TiffPage, path: Path) -> _VoxelSize:
    """A JSON file beside the stack comes first, and then OME's or ImageJ's description.

    A plain resolution in inches is a printer's, and says nothing of the specimen.
    """
    if beside := _voxel_size_beside(path):
        return _VoxelSize(beside)
    if file.is_ome:
        return _VoxelSize(_voxel_size_of_ome(file.ome_metadata))
    described = file.imagej_metadata or {}
    return _VoxelSize(_voxel_size_of_imagej(described, page), lacks_depth="spacing" not in described)


def _voxel_size_of_ome(description: str) -> dict[str, float]:
    pixels = ElementTree.fromstring(description).find(".//{*}Pixels")
    if pixels is None:
        return {}
    sizes = {}
    for axis in "ZYX":
        size = pixels.get(f"PhysicalSize{axis}")
        unit = pixels.get(f"PhysicalSize{axis}Unit", "µm")
        if size is not None and unit in MILLIMETRES:
            sizes[axis] = float(size) * MILLIMETRES[unit]
    return sizes


def _voxel_size_of_imagej(described: dict[str, Any], page: tifffile.TiffPage) -> dict[str, float]:
    if described.get("unit") not in MILLIMETRES:
        return {}
    per_column, per_row = page.resolution
    sizes = {"X": 1 / per_column, "Y": 1 / per_row, "Z": abs(described.get("spacing", 1))}
    units = {axis: described.get(f"{axis.lower()}unit", described["unit"]) for axis in sizes}
    return {axis: size * MILLIMETRES[units[axis]] for axis, size in sizes.items() if units[axis] in MILLIMETRES}


def _voxel_size_beside(path: Path) -> dict[str, float]:
    """nnU-Net keeps a stack's voxel size in a JSON file of the same name, in the order of the stack's axes."""
    if (beside := spacing_file(path)) is None:
        return {}
    document = json.loads(beside.read_bytes())
    if not isinstance(document, dict):
        return {}
    spacing = document.get("spacing")
    if not isinstance(spacing, list) or len(spacing) != 3:
        return {}
    return dict(zip("ZYX", map(float, spacing), strict=True))
