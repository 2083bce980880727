"""TIFF, with ImageJ's and OME's descriptions, through tifffile. The axes are slices, rows and columns."""

import json
import struct
from dataclasses import replace
from pathlib import Path
from typing import Any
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


def read(path: Path, *, as_image: bool = False, frame: int | None = None) -> Raster:
    with tifffile.TiffFile(path, _multifile=False) as file:  # OME's description may name other files.
        _check_whole(file, path)
        array, axes, notes = _first_image(file, path.name)
        page = file.series[0].keyframe
        sizes = _voxel_size(file, page)
        lacks_depth = not file.is_ome and "spacing" not in (file.imagej_metadata or {})
        if beside := _voxel_size_beside(path):
            sizes, lacks_depth = beside, False
        is_indexed = page.photometric == tifffile.PHOTOMETRIC.PALETTE
        palette = colour_codes(page.colormap.T >> 8) if is_indexed and page.colormap is not None else {}
        if is_grey_ramp(palette):
            is_indexed, palette = False, {}
        is_lossy = page.compression == tifffile.COMPRESSION.JPEG
        is_colour = page.photometric in (tifffile.PHOTOMETRIC.RGB, tifffile.PHOTOMETRIC.YCBCR)
        has_alpha = bool(set(page.extrasamples) - {tifffile.EXTRASAMPLE.UNSPECIFIED})
        exchanged, backwards = _ORIENTATIONS.get(page.tags.valueof("Orientation"), (False, ""))
        # tifffile writes a stack of three or four slices as the planes of one colour picture.
        if file.is_shaped and axes == "SYX" and "axes" not in file.shaped_metadata[0]:  # type: ignore[index]
            axes = "ZYX"
            notes.append(f"The {len(array)} planes of {path.name} are read as slices.")

    # Given a volume and no axes, tifffile calls its slices channels in ImageJ's and OME's descriptions.
    may_be_slices = axes == "CYX"
    if "T" in axes:
        if as_image and frame is None:
            notes.append(f"{path.name} has time points. The first is shown.")
            frame = 0
        array = array.take(chosen_frame(frame, array.shape[axes.index("T")], path.name), axes.index("T"))
        axes = axes.replace("T", "")
    if exchanged:
        array = array.swapaxes(axes.index("Y"), axes.index("X"))
    array = np.flip(array, tuple(axes.index(axis) for axis in backwards))
    if "S" in axes and (is_colour or has_alpha) and array.dtype.kind == "u" and array.itemsize <= 2:
        array = from_samples(np.moveaxis(array, axes.index("S"), -1), as_image=as_image)
        axes = axes.replace("S", "") + ("S" if array.ndim == len(axes) else "")
    else:
        axes, is_colour = axes.replace("S", "C"), False
    if axes.count("C") > 1 or ("C" in axes and "S" in axes):
        raise InputError(f"{path.name} has both channels and colours.", fix="Save one channel to a file.")
    raster = Raster(
        path.name,
        np.moveaxis(array, axes.index("C"), -1) if "C" in axes else array,
        notes=tuple(notes),
        is_picture=True,
        is_colour="S" in axes,
        has_channels="C" in axes,
        is_indexed=is_indexed,
        is_lossy=is_lossy,
        palette=palette,
    )
    as_described = _with_voxel_size(raster, len(axes.replace("C", "").replace("S", "")), sizes, lacks_depth)
    if not may_be_slices:
        return as_described
    note = Message(
        f"The {len(array)} planes of {path.name} are read as slices, not channels.", {"channel_axis": "first"}
    )
    stack = replace(raster, array=array, has_channels=False, notes=(*notes, note), as_channels=as_described)
    return _with_voxel_size(stack, 3, sizes, lacks_depth)


def _with_voxel_size(raster: Raster, ndim: int, sizes: dict[str, float], lacks_depth: bool) -> Raster:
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
    """tifffile reads as many pages as it finds, and only logs that the rest is missing."""
    pages, size = list(file.pages), path.stat().st_size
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


def _first_image(file: Any, name: str) -> tuple[np.ndarray, str, list[str]]:
    """At full resolution. Smaller images beside it are its pyramid, thumbnail or slide label."""
    first = file.series[0]
    large = [series for series in file.series if series.size >= first.size]
    is_stack = len(large) > 1  # A writer that appends slices makes each an image of its own.
    if is_stack and (file.is_ome or "Z" in first.axes or any(series.shape != first.shape for series in large)):
        raise InputError(f"{name} holds {len(file.series)} separate images.", fix="Save each as a file of its own.")
    check_shape((len(large), *first.shape), name)
    notes = [f"Only the first and largest of the images in {name} is read."] if len(large) < len(file.series) else []
    if is_stack:
        return np.stack([series.asarray() for series in large]), "Z" + first.axes, notes
    kept = [at for at, axis in enumerate(first.axes) if axis in "YX" or first.shape[at] > 1]
    array = first.asarray().reshape([first.shape[at] for at in kept])
    return array, "".join(first.axes[at] for at in kept), notes


def _voxel_size(file: Any, page: Any) -> dict[str, float]:
    """In mm, by axis. A resolution in inches is a printer's, and says nothing of the specimen."""
    if file.is_ome:
        pixels = ElementTree.fromstring(file.ome_metadata).find(".//{*}Pixels")
        stated = {} if pixels is None else pixels.attrib
        return {
            axis: float(stated[f"PhysicalSize{axis}"]) * MILLIMETRES[unit]
            for axis in "ZYX"
            if f"PhysicalSize{axis}" in stated and (unit := stated.get(f"PhysicalSize{axis}Unit", "µm")) in MILLIMETRES
        }
    described = file.imagej_metadata or {}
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
    spacing = document.get("spacing") if isinstance(document, dict) else None
    if not isinstance(spacing, list) or len(spacing) != 3:
        return {}
    return dict(zip("ZYX", map(float, spacing), strict=True))
