"""From a raster to a segmentation: which axes are space, and what its channels or colours mean."""

from dataclasses import replace

import numpy as np

from ...errors import InputError, Message
from ...geometry.grid import Grid
from ...geometry.limits import check_structures
from ...masks.mask import Mask, ValueRuns
from ...masks.segmentation import Segmentation
from ...options import Protocol
from ..raster import Raster, chosen_frame
from ..tensors import argmax
from .background import settle_background
from .colours import decode_colours
from .values import EVEN_ODDS, Decoded, decode

FEW_CHANNELS = 8  # Images and networks seldom have more channels, and volumes seldom fewer slices.
_SUM_SLACK = 0.02  # Probabilities that were stored in half precision, or resampled, miss 0 and 1 by less.
_BACKGROUND_SHARE = 0.5  # A background fills more of the image than this.
_BACKGROUND_OVERLAP = 0.2  # Of the other channels. A background meets them at their edges, and a body mask holds them.


def to_segmentation(raster: Raster, protocol: Protocol, partner: Grid | None = None) -> Segmentation:
    """``partner`` is the grid that this will be compared with, which can settle where the channels are."""
    raster.check_even()
    if raster.as_channels:
        raster = raster.as_channels if _are_channels(raster, protocol, partner) else replace(raster, as_channels=None)
    array, colours = raster.array, raster.colours
    reading = protocol.under(values="labels") if raster.is_indexed and not protocol.expects_scores else protocol
    if raster.is_colour:
        shape = array.shape[:-1]
        decoded = decode_colours(array, raster.name, as_stored=protocol.values == "labels")
        colours = {label: f"#{label:06x}" for label in decoded.masks}
    elif (axis := _channel_axis(raster, protocol, partner)) is not None:
        channels = np.moveaxis(array, axis, 0)
        shape, may_be_time = channels.shape[1:], array.ndim == 4 and not raster.has_channels
        decoded = _channels(channels.reshape(-1, *(*shape, 1)[:3]), raster.name, reading, may_be_time)
    else:
        shape = array.shape
        decoded = decode(raster.runs or _three_axes(array), raster.name, reading, is_picture=raster.is_picture)
    labels = Segmentation(
        raster.name,
        raster.grid(shape),
        decoded.order,
        decoded.masks,
        raster.names,
        colours,
        raster.notes + decoded.notes,
        threshold=decoded.threshold,
        is_picture=raster.is_picture,
        frame_of_reference=raster.frame_of_reference,
        has_two_axes=len(shape) == 2,
        is_colour=raster.is_colour,
        palette=raster.palette if decoded.threshold is None else {},
    )
    return settle_background(labels, protocol)


def _are_channels(stack: Raster, protocol: Protocol, partner: Grid | None) -> bool:
    """Whether a stack's planes are channels: if they are asked to be, or would be in a plain array."""
    if protocol.channel_axis is not None:
        return not (partner and partner.ndim == 3)
    return _channel_axis(Raster(stack.name, stack.array), protocol, partner) == 0


def may_have_channels(raster: Raster, protocol: Protocol) -> bool:
    """Four axes have. Three may, in an array of which nothing says that it is a volume."""
    if raster.as_channels:
        return True
    if raster.array.ndim != 3:
        return raster.array.ndim == 4
    is_volume = raster.affine is not None or raster.is_picture or len(protocol.spacing or ()) == 3
    return not is_volume and 1 not in raster.array.shape


def _three_axes(array: np.ndarray) -> np.ndarray:
    return array[..., None] if array.ndim == 2 else array


@np.errstate(over="ignore")  # Some files mark undefined voxels with the largest float.
def _sums_to_one(array: np.ndarray, axis: int) -> bool:
    channels = np.moveaxis(array, axis, 0)
    corner = channels[(slice(None), *[slice(2)] * (array.ndim - 1))]
    return len(channels) > 1 and all(
        np.abs(part.sum(axis=0, dtype=np.float32) - 1).max() < _SUM_SLACK and part.min() > -_SUM_SLACK
        for part in (corner, channels)
    )


def _channel_axis(raster: Raster, protocol: Protocol, partner: Grid | None) -> int | None:
    if raster.has_channels:
        return -1
    if not may_have_channels(raster, protocol):
        return None
    array = raster.array
    ends = [axis for axis in (0, -1) if array.shape[axis] > 1]
    shortest = [axis for axis in ends if array.shape[axis] < min(np.delete(array.shape, axis))]
    if array.ndim == 3 and len(protocol.spacing or ()) != 2 and not (partner and partner.ndim == 2):
        # Three axes are a volume, unless they are asked to be channels or plainly are.
        if partner:
            return None
        if protocol.channel_axis is not None and array.shape[protocol.channel_axis] <= FEW_CHANNELS:
            return protocol.channel_axis
        return next((axis for axis in shortest if _sums_to_one(array, axis) and _varies(array, axis)), None)
    if protocol.channel_axis is not None:
        return protocol.channel_axis
    fitting = [
        axis
        for axis in ends
        if partner and tuple(np.delete(array.shape, axis)) == tuple(np.take(partner.shape, partner.axes))
    ]
    summing = [axis for axis in ends if _sums_to_one(array, axis)]
    if array.ndim == 3 and not (fitting or summing or len(protocol.spacing or ()) == 2):
        return None
    by_header = [-1] if raster.affine is not None else []
    for candidates in (fitting, summing, by_header, shortest):
        if len(candidates) == 1:
            return candidates[0]
    raise InputError(
        f"{raster.name} has the shape {array.shape}, and its channels could be the first axis or the last.",
        fix="Say which.",
        remedies=[{"channel_axis": "first"}, {"channel_axis": "last"}],
    )


def _varies(array: np.ndarray, axis: int) -> bool:
    """Whether more than one channel is used. A flat sheet across a volume also sums to one."""
    return sum(channel.any() for channel in np.moveaxis(array, axis, 0)) > 1


def _channels(channels: np.ndarray, name: str, protocol: Protocol, may_be_time: bool) -> Decoded:
    check_structures(len(channels), name)
    is_cut = protocol.threshold not in (None, "argmax")
    are_classes = protocol.threshold == "argmax" or _sums_to_one(channels, 0)
    if are_classes and not is_cut:
        return _argmax(channels, name)
    if are_classes:
        return _classes([decode(channel, name, protocol) for channel in channels[1:]], name)
    parts = [decode(channel, name, protocol) for channel in channels]
    if crowded := [number for number, part in enumerate(parts, 1) if len(part.masks) > 1]:
        if may_be_time:  # A channel holds one structure, so these are label maps in time.
            chosen_frame(None, len(channels), name)
        raise InputError(
            f"{name} has {len(channels)} channels, and number {crowded[0]} holds several labels.",
            fix="Save each as a file of its own.",
        )
    masks, order, notes, level = _structures(parts)
    told = f"Each of the {len(channels)} channels of {name} is a structure: channel 0 is label 1."
    notes = (Message(f"{told} If they are time points, say so.", {"frames": "all"}) if may_be_time else told, *notes)
    if 1 in masks and masks[1].size > _BACKGROUND_SHARE * channels[0].size:
        others = Mask.union((mask for label, mask in masks.items() if label > 1), order)
        if (others & masks[1]).size <= _BACKGROUND_OVERLAP * others.size:
            return _classes(parts[1:], name) if is_cut else _argmax(channels, name)
        notes += (
            Message(f"Channel 0 fills most of {name}. If it is the background, say so.", {"threshold": "argmax"}),
        )
    return Decoded(masks, order, notes, level)


def _structures(parts: list[Decoded]) -> Decoded:
    """One structure from each channel, numbered from 1."""
    order = parts[0].order
    masks = {label: mask.reordered(order) for label, part in enumerate(parts, 1) for mask in part.masks.values()}
    notes = tuple(dict.fromkeys(note for part in parts for note in part.notes))
    return Decoded(masks, order, notes, next((part.threshold for part in parts if part.threshold is not None), None))


def _classes(parts: list[Decoded], name: str) -> Decoded:
    """From the channels after the first, each cut by itself."""
    decoded = _structures(parts)
    return decoded._replace(notes=(f"Channel 0 of {name} is the background.", *decoded.notes))


def _argmax(channels: np.ndarray, name: str) -> Decoded:
    value_runs = ValueRuns.scan(argmax(channels[None], name)[0])
    note = (
        f"The {len(channels)} channels of {name} are classes, so each voxel took the largest. Channel 0 is background."
    )
    is_probability = len(channels) == 2 and channels.dtype.kind == "f" and channels.min() >= 0
    return Decoded(value_runs.by_value(), value_runs.order, (note,), EVEN_ODDS if is_probability else None)
