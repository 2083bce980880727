"""One file of labels or scores: opened, examined, and then made a segmentation under its source's reading."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..errors import InputError
from ..geometry.limits import check_structures
from ..kernels.pool import parallel_map
from ..masks.alignment import align
from ..masks.mask import Mask
from ..masks.segmentation import Segmentation
from ..options import Protocol
from .contours import Contours
from .decoding.channels import FEW_CHANNELS, as_batch, examine_channels, with_channel_values
from .decoding.colours import examine_colours
from .decoding.decode import Decoded, check_fits, decode_channels, decode_values
from .decoding.evidence import FEW_VALUES, Evidence, Look, without_end
from .decoding.reading import Reading
from .decoding.values import examine_values, with_border
from .decoding.voxels import Voxels
from .formats.containers import Wanted
from .meta_tensors import ask_for_spacing
from .raster import Raster
from .read import Opened, Source, StructureFiles, open_source

Labels = Segmentation | Contours


class Examined(NamedTuple):
    """The ``evidence`` of an input's files, and a function that reads them."""

    evidence: tuple[Evidence, ...]
    read: Callable[[Reading], Labels]


class _StructureFile(NamedTuple):
    """One structure's file. ``as_stored`` has its mask if it plainly holds one, so that it is not opened again."""

    path: Path
    evidence: Evidence
    as_stored: Labels | None


def examine(source: Source, role: str, protocol: Protocol, wanted: Wanted = Wanted.REFERENCE) -> Examined:
    """Open a source and gather its evidence. Its values become structures later, once a reading is decided."""
    opened: Opened = open_source(source, role, protocol, wanted, as_runs=True)
    if isinstance(opened, Raster):
        return _examine_raster(opened, protocol)
    if isinstance(opened, StructureFiles):
        return _examine_structure_files(opened, protocol)
    if isinstance(opened, Contours):
        return Examined((Evidence(opened.name, (), has_header=True),), lambda reading: opened)
    values = tuple(opened.masks)[:FEW_VALUES]
    file = Evidence(opened.name, opened.grid.shape, values=values, value_count=len(opened.masks), has_header=True)
    return Examined((file,), lambda reading: replace(opened, axis_order=reading.axis_order))


def _channel_axes(raster: Raster, protocol: Protocol) -> list[int]:
    """The axes that could be channels. An array of four has channels, and one of three may unless it is a volume."""
    shape = raster.array.shape
    if raster.is_colour:
        return []
    if raster.has_channels:
        return [-1]
    if raster.as_channels:
        return [0]
    is_volume = raster.affine is not None or raster.is_picture or len(protocol.spacing or ()) == 3
    if len(shape) == 4 or (len(shape) == 3 and not is_volume and 1 not in shape):
        return [axis for axis in (0, -1) if shape[axis] > 1]
    return []


def _examine_raster(raster: Raster, protocol: Protocol) -> Examined:
    raster.check_even()
    raster = _without_stale_affine(raster, protocol)
    array = raster.array
    axes = _channel_axes(raster, protocol)
    file = _stated_evidence(raster, axes)
    if file.has_channels:
        voxels = None
        file = with_channel_values(as_batch(array, _likeliest_axis(raster, axes)), file, protocol)
    else:
        voxels, file = _examine_voxels(raster, file, protocol)
        if file.look is Look.WHOLE and file.value_count > 1:  # A label map has too many slices to be stacked masks.
            axes = [axis for axis in axes if array.shape[axis] <= FEW_CHANNELS]
    if axes:
        file = file._replace(ends=tuple(examine_channels(as_batch(array, axis), axis, file) for axis in axes))
    if raster.palette:
        colours = [(value, raster.palette[value]) for value in file.stored_values if value in raster.palette]
        file = file._replace(palette=tuple(colours))
    return Examined((file,), lambda reading: _segmentation(raster, voxels, file, reading, protocol))


def _without_stale_affine(raster: Raster, protocol: Protocol) -> Raster:
    """Drop a tensor's affine if it may be out of date. The spacing must then be given, or it is asked for."""
    if not raster.why_stale:
        return raster
    if not protocol.spacing:
        raise ask_for_spacing(raster.name, raster.why_stale)
    return replace(raster, affine=None, has_channels=raster.array.ndim == 4)


def _stated_evidence(raster: Raster, channel_axes: list[int]) -> Evidence:
    """What the format and the shape show, before any value is looked at."""
    shape = raster.array.shape
    if raster.is_colour:
        shape = shape[:-1]
    return Evidence(
        raster.name,
        shape,
        has_channels=bool(channel_axes) and (raster.has_channels or raster.array.ndim == 4),
        has_header=raster.affine is not None,
        may_be_reversed=raster.may_be_reversed,
        is_picture=raster.is_picture,
        is_colour=raster.is_colour,
        is_lossy=raster.is_lossy,
        is_indexed=raster.is_indexed,
    )


def _likeliest_axis(raster: Raster, channel_axes: list[int]) -> int:
    """A header puts channels last. In a bare array, they are the shorter end."""
    if raster.affine is not None:
        return channel_axes[-1]
    return min(channel_axes, key=lambda axis: raster.array.shape[axis])


def _examine_voxels(raster: Raster, file: Evidence, protocol: Protocol) -> tuple[Voxels, Evidence]:
    """The voxels of a raster without channels, and its evidence with what their values show."""
    if raster.is_colour:
        voxels, file = examine_colours(raster.array, file, protocol)
    else:
        voxels = Voxels(raster.runs or np.atleast_3d(raster.array))
        file = examine_values(voxels, file, protocol)
    if raster.is_picture or protocol.background:
        file = with_border(voxels, file)
    return voxels, file


def _segmentation(
    raster: Raster, voxels: Voxels | None, file: Evidence, reading: Reading, protocol: Protocol
) -> Segmentation:
    check_fits(reading, file, as_stored=protocol.values == "labels")
    shape = file.shape
    axis = reading.channel_axis
    if axis is not None and file.end(axis):
        decoded = decode_channels(as_batch(raster.array, axis), file, reading, lambda channel: Voxels(channel[0]))
        shape = without_end(shape, axis)
        raster = raster.as_channels or raster
    elif voxels is None:
        raise InputError(f"{file.name} holds channels or time points, unlike the other files.")
    else:
        decoded = decode_values(voxels, file, reading)
    keeps_indices = reading.label is None and not reading.is_colour
    return Segmentation(
        raster.name,
        raster.grid(shape),
        decoded.order,
        decoded.masks,
        _renumbered(raster.names, file, reading),
        _colours(raster, decoded, file, reading),
        raster.notes,
        threshold=decoded.threshold,
        is_picture=raster.is_picture,
        frame_of_reference=raster.frame_of_reference,
        background=reading.background,
        has_two_axes=len(shape) == 2,
        is_colour=reading.is_colour,
        palette=raster.palette if keeps_indices else {},
        only_label=reading.label,
        axis_order=reading.axis_order,
    )


def _renumbered(by_value: Mapping[int, str], file: Evidence, reading: Reading) -> Mapping[int, str]:
    """Move the name or the colour of a file's only structure to the label that the structure is scored as."""
    if reading.label is None or len(file.values) != 1 or file.values[0] not in by_value:
        return by_value
    (stored,) = file.values
    others = {value: text for value, text in by_value.items() if value != stored}
    return others | {reading.label: by_value[stored]}


def _colours(raster: Raster, decoded: Decoded, file: Evidence, reading: Reading) -> Mapping[int, str]:
    if reading.is_colour and reading.label is None:
        return {label: f"#{label:06x}" for label in decoded.masks}
    return _renumbered(raster.colours, file, reading)


def _examine_structure_files(folder: StructureFiles, protocol: Protocol) -> Examined:
    """Examine a case that has a file for each structure.

    Masks are kept as runs. Scores would be too large to keep, and are opened again.
    """
    check_structures(len(folder.members), folder.name)
    parts = parallel_map(lambda path: _examine_structure_file(path, protocol), folder.members.values())

    def read(reading: Reading) -> Segmentation:
        return _joined(folder, parallel_map(lambda part: _read_structure_file(part, reading, protocol), parts))

    return Examined(tuple(part.evidence for part in parts), read)


def _examine_structure_file(path: Path, protocol: Protocol) -> _StructureFile:
    examined = examine(path, "", protocol)
    (file,) = examined.evidence
    is_plain_mask = file.is_mask and not file.is_picture and not file.has_channels
    if file.look is Look.STATED or is_plain_mask:
        return _StructureFile(path, file, examined.read(Reading()))
    return _StructureFile(path, file, None)


def _read_structure_file(part: _StructureFile, reading: Reading, protocol: Protocol) -> Labels:
    file = part.evidence
    only_0_is_background = all((reading.label_of(file, value) is None) == (value == 0) for value in file.stored_values)
    if part.as_stored and only_0_is_background and not reading.axis_order:
        return part.as_stored
    return examine(part.path, "", protocol).read(reading)


def _joined(folder: StructureFiles, files: list[Labels]) -> Segmentation:
    """One segmentation from a mask for each structure, on the largest of their grids."""
    parts = []
    for part in files:
        if isinstance(part, Contours) or len(part.masks) > 1:
            raise InputError(
                f"{part.name} in {folder.name} holds several structures.",
                fix="With a file per structure, each must be one binary mask.",
            )
        parts.append(replace(part, axis_order=None))
    frame = max(parts, key=lambda part: part.grid.size)
    for part in parts:  # Crops may widen the grid, so it is settled before any mask is placed.
        frame = align(frame, replace(part, masks={}), Protocol())[0]
    placed = [align(frame, part, Protocol())[1] for part in parts]
    return replace(
        frame,
        name=folder.name,
        masks={label: Mask.union(part.masks.values(), frame.order) for label, part in enumerate(placed, 1)},
        names=dict(enumerate(folder.members, 1)),
        colours={},
        notes=tuple(note for part in placed for note in part.notes),
        numbered=False,
        threshold=next((part.threshold for part in parts if part.threshold is not None), None),
        only_label=None,
        axis_order=getattr(files[0], "axis_order", None),
    )
