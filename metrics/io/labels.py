"""One file of labels or scores: opened, examined, and then made a segmentation under its source's reading."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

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
from .decoding.evidence import FEW_VALUES, Evidence, Look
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


def examine(source: Source, role: str, protocol: Protocol, wanted: Wanted = Wanted.REFERENCE) -> Examined:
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
    """Four axes have channels. Three may, in an array of which nothing says that it is a volume."""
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
    if raster.why_stale:
        if not protocol.spacing:
            raise ask_for_spacing(raster.name, raster.why_stale)
        raster = replace(raster, affine=None, has_channels=raster.array.ndim == 4)
    array, axes = raster.array, _channel_axes(raster, protocol)
    file = Evidence(
        raster.name,
        array.shape[:-1] if raster.is_colour else array.shape,
        has_channels=bool(axes) and (raster.has_channels or array.ndim == 4),
        has_header=raster.affine is not None,
        may_be_reversed=raster.may_be_reversed,
        is_picture=raster.is_picture,
        is_colour=raster.is_colour,
        is_lossy=raster.is_lossy,
        is_indexed=raster.is_indexed,
    )
    voxels = None
    if file.has_channels:
        shorter = min(axes, key=lambda axis: array.shape[axis]) if raster.affine is None else axes[-1]
        file = with_channel_values(as_batch(array, shorter), file, protocol)
    else:
        if raster.is_colour:
            voxels, file = examine_colours(array, file, protocol)
        else:
            voxels = Voxels(raster.runs or (array[..., None] if array.ndim == 2 else array))
            file = examine_values(voxels, file, protocol)
        if raster.is_picture or protocol.background:
            file = with_border(voxels, file)
        if file.look is Look.WHOLE and file.value_count > 1:  # A label map has too many slices to be stacked masks.
            axes = [axis for axis in axes if array.shape[axis] <= FEW_CHANNELS]
    if axes:
        file = file._replace(ends=tuple(examine_channels(as_batch(array, axis), axis, file) for axis in axes))
    if raster.palette:
        colours = [(value, raster.palette[value]) for value in file.stored_values if value in raster.palette]
        file = file._replace(palette=tuple(colours))
    return Examined((file,), lambda reading: _segmentation(raster, voxels, file, reading, protocol))


def _segmentation(
    raster: Raster, voxels: Voxels | None, file: Evidence, reading: Reading, protocol: Protocol
) -> Segmentation:
    check_fits(reading, file, as_stored=protocol.values == "labels")
    shape, axis = file.shape, reading.channel_axis
    if axis is not None and file.end(axis):
        decoded = decode_channels(as_batch(raster.array, axis), file, reading, lambda channel: Voxels(channel[0]))
        shape = shape[1:] if axis == 0 else shape[:-1]
        raster = raster.as_channels or raster
    elif voxels is None:
        raise InputError(f"{file.name} holds channels or time points, unlike the other files.")
    else:
        decoded = decode_values(voxels, file, reading)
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
        palette=raster.palette if reading.label is None and not reading.is_colour else {},
        only_label=reading.label,
        axis_order=reading.axis_order,
    )


def _renumbered(by_value: Mapping[int, str], file: Evidence, reading: Reading) -> Mapping[int, str]:
    """A name or a colour goes with its structure, if that takes the reference's label."""
    if reading.label is None or len(file.values) != 1 or file.values[0] not in by_value:
        return by_value
    others = {value: text for value, text in by_value.items() if value != file.values[0]}
    return others | {reading.label: by_value[file.values[0]]}


def _colours(raster: Raster, decoded: Decoded, file: Evidence, reading: Reading) -> Mapping[int, str]:
    if reading.is_colour and reading.label is None:
        return {label: f"#{label:06x}" for label in decoded.masks}
    return _renumbered(raster.colours, file, reading)


def _examine_structure_files(folder: StructureFiles, protocol: Protocol) -> Examined:
    """Masks are kept as runs. Scores would be too large to keep, and are opened again."""
    check_structures(len(folder.members), folder.name)

    def look_at(path: Path) -> tuple[Examined, Labels | None]:
        examined = examine(path, "", protocol)
        (file,) = examined.evidence
        is_settled = file.look is Look.STATED or (file.is_mask and not file.is_picture and not file.has_channels)
        kept = examined.read(Reading()) if is_settled else None
        return Examined(examined.evidence, lambda reading: examine(path, "", protocol).read(reading)), kept

    parts = parallel_map(look_at, folder.members.values())

    def read(reading: Reading) -> Segmentation:
        def read_part(part: tuple[Examined, Labels | None]) -> Labels:
            examined, kept = part
            (file,) = examined.evidence
            is_as_stored = all((reading.label_of(file, value) is None) == (value == 0) for value in file.stored_values)
            return kept if kept and is_as_stored and not reading.axis_order else examined.read(reading)

        return _joined(folder, parallel_map(read_part, parts))

    return Examined(tuple(examined.evidence[0] for examined, _ in parts), read)


def _joined(folder: StructureFiles, files: list[Labels]) -> Segmentation:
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
