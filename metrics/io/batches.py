"""A training loop's batches: which of their axes are space, what they show, and each item's masks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..errors import InputError, Question
from ..geometry.limits import check_shape
from ..kernels import runs
from ..masks.mask import Mask, Order, flat_first
from ..options import Protocol
from . import tensors
from .decoding.channels import FEW_CHANNELS, are_one_hot, examine_channels, with_channel_values
from .decoding.decode import check_fits, decode_channels, decode_values
from .decoding.evidence import Evidence
from .decoding.reading import Reading
from .decoding.stack import Stack
from .decoding.values import examine_values
from .meta_tensors import ask_for_spacing, placed_affine, why_stale
from .tensors import Array, Tensor

Masks = dict[int, Mask]


@dataclass(frozen=True, eq=False)
class Batch:
    """Items of one shape, along the first axis of an array or a tensor.

    ``affines`` has an entry for each item, which is None unless the batch came as MONAI's ``meta_tensor``. Such a
    tensor may say that its items are 2D (``is_flat``). ``torch.stack`` keeps only the first item's affine, and the
    batch then ``shares_an_affine``.
    """

    name: str
    array: Array
    affines: Sequence[np.ndarray | None]
    is_flat: bool = False
    meta_tensor: Tensor | None = None
    shares_an_affine: bool = False

    @classmethod
    def of(cls, source: Array, name: str, *, is_one_item: bool = False) -> "Batch":
        array = _as_checked_array(source, name, is_one_item=is_one_item)
        meta = getattr(source, "meta", {})
        if "affine" not in meta:
            return cls(name, array, [None] * len(array))
        stored = np.asarray(meta["affine"].cpu(), dtype=float)
        if stored.ndim < 2:
            raise InputError(
                f"{name} has only one row of an affine, as when MONAI decollates what it did not collate.",
                "Give it without decollating, or as a plain tensor with its spacing.",
            )
        affines = [placed_affine(one, meta) for one in stored.reshape(-1, *stored.shape[-2:])]
        if len(affines) not in (1, len(array)):
            raise InputError(f"{name} has {len(array)} items, but the affines of {len(affines)}.")
        is_flat = stored.shape[-1] == 3 or np.shape(meta.get("spatial_shape", ()))[-1] == 2
        shares_an_affine = len(affines) < len(array)
        if shares_an_affine:
            affines *= len(array)
        return cls(name, array, affines, is_flat, source, shares_an_affine)

    @property
    def item_shape(self) -> tuple[int, ...]:
        return tuple(self.array.shape[1:])

    def __getitem__(self, number: int) -> "Batch":
        return replace(self, array=self.array[number : number + 1], affines=self.affines[number : number + 1])


def _as_checked_array(source: Array, name: str, *, is_one_item: bool) -> Array:
    """The numbers of a batch, with its items on the first axis."""
    array = tensors.as_array(source)
    if isinstance(array, np.ndarray) and (array.dtype.kind not in "biuf" or array.itemsize > 8):
        raise InputError(f"{name} is no array or tensor of numbers.", "For files, use evaluate_cohort.")
    given_shape = tuple(array.shape)
    layout = "A batch has its items first,"
    if is_one_item:
        array = array[None]
        layout = "An item of a list has"
    if not 3 <= array.ndim <= 5 or 0 in array.shape:
        raise InputError(
            f"{name} has the shape {given_shape}.", f"{layout} perhaps channels, and then two or three axes of space."
        )
    return array


class Items(NamedTuple):
    """The masks of each item of a batch, and the shape and the axis order that all share."""

    masks: list[Masks]
    shape: tuple[int, ...]
    order: Order
    threshold: float | None = None


def space_axes(reference: Batch, prediction: Batch, protocol: Protocol, spacings: int) -> int:
    """How many of an item's axes are space. ``spacings`` is the count of numbers in its spacing."""
    shape = reference.item_shape
    predicted_shape = prediction.item_shape
    fewer, more = sorted([len(shape), len(predicted_shape)])
    possible = [axes for axes in (2, 3) if more - 1 <= axes <= fewer]
    if not possible:
        raise InputError(
            f"The items of {reference.name} and {prediction.name} have the shapes {shape} and {predicted_shape}."
        )
    if spacings == 3 and 2 in possible and (shape[0] == 1 or are_one_hot(reference.array)):
        raise InputError(
            f"An item of the shape {shape} is a slice, but its spacing has three numbers.",
            "Give the two that lie in the slice.",
            [{"spacing": None}],
        )
    if len(possible) == 1:
        return possible[0]
    if spacings in possible:
        return spacings
    return _slice_or_volume(reference, predicted_shape, protocol)


def _slice_or_volume(reference: Batch, predicted_shape: tuple[int, ...], protocol: Protocol) -> int:
    """The axes of space of items with three axes: 2 if one is channels, and 3 if they are volumes."""
    shape = reference.item_shape
    if protocol.channel_axis is not None or reference.is_flat or 1 in (shape[0], predicted_shape[0]):
        return 2
    if shape == predicted_shape and are_one_hot(reference.array):
        return 2
    if min(shape[0], shape[-1]) > FEW_CHANNELS or reference.affines[0] is not None:
        return 3
    raise Question(
        f"An item of the shape {shape} could be a thin volume, or a slice with channels.",
        "Give a spacing with a number for each axis of space, or say where the channels are.",
        [{"spacing": None}, {"channel_axis": "first"}],
    )


def with_sound_affines(batch: Batch, axes: int, *, channels_last: bool, has_spacing: bool) -> Batch:
    """Drop affines that may be out of date. The spacing must then be given, or it is asked for."""
    if all(affine is None for affine in batch.affines):
        return batch
    if batch.shares_an_affine:
        reason = "its items have only one between them, as after torch.stack"
    else:
        reason = why_stale(batch.meta_tensor, axes, channels_last=channels_last)
    if not reason:
        return batch
    if not has_spacing:
        raise ask_for_spacing(batch.name, reason)
    return replace(batch, affines=[None] * len(batch.affines))


def has_channels_last(batch: Batch, space: tuple[int, ...] | None, axes: int, protocol: Protocol) -> bool:
    """Channels come first, unless the other side's ``space`` or a one-hot last axis shows that they are last."""
    shape = batch.item_shape
    if len(shape) == axes:
        return False
    if protocol.channel_axis is not None:
        return protocol.channel_axis == -1
    if space:
        return shape[:-1] == space != shape[1:]
    if shape[0] <= max(shape[-1], FEW_CHANNELS) or batch.meta_tensor is not None:
        return False
    if are_one_hot(_channels_first(batch.array)):
        return True
    if shape[-1] > FEW_CHANNELS or are_one_hot(batch.array):
        return False
    raise Question(
        f"The channels of {batch.name}, whose items have the shape {shape}, could be the first axis or the last.",
        "Say which.",
        [{"channel_axis": None}],
    )


def _channels_first(array: Array) -> Array:
    if isinstance(array, np.ndarray):
        return np.moveaxis(array, -1, 1)
    return array.movedim(-1, 1)


class ExaminedBatch:
    """A batch with its evidence. It counts towards its source's reading as one file of a folder does."""

    def __init__(self, batch: Batch, axes: int, protocol: Protocol, *, channels_last: bool) -> None:
        array = batch.array
        if len(batch.item_shape) == axes:
            array = array[:, None]
        elif channels_last:
            array = _channels_first(array)
        self.array = array
        self.protocol = protocol
        self.shape = tuple(array.shape[2:])
        check_shape(self.shape, batch.name)
        self.stack = Stack(array[:, 0])
        if self.stack.shape[0] >= runs.BIAS:
            raise InputError(f"{batch.name} has {self.stack.shape[0]:,} slices in all.", "Give fewer items at a time.")
        if array.shape[1] == 1:
            self.evidence = examine_values(self.stack, Evidence(batch.name, self.shape), protocol)
        else:
            file = Evidence(batch.name, tuple(array.shape[1:]), has_channels=True)
            file = with_channel_values(array, file, protocol)
            self.evidence = file._replace(ends=(examine_channels(array, 0, file),))

    def read(self, reading: Reading) -> Items:
        """Decode all items as one volume, which is faster, and then cut that into the items."""
        check_fits(reading, self.evidence, as_stored=self.protocol.values == "labels")
        if self.evidence.has_channels and reading.channel_axis is not None:
            decoded = decode_channels(self.array, self.evidence, reading, Stack)
        else:
            decoded = decode_values(self.stack, self.evidence, reading)
        count = len(self.array)
        if len(self.shape) == 3:
            depth = self.shape[0]
            stacked: Order = (0, 1, 2)
        else:
            depth = 1
            stacked = (2, 0, 1)
        order = flat_first((*self.shape, 1)[:3])
        items: list[Masks] = [{} for _ in range(count)]
        for label, mask in decoded.masks.items():
            for masks, part in zip(items, mask.by_plane(count, depth), strict=True):
                if part:
                    masks[label] = Mask(part.edges, stacked).reordered(order)
        return Items(items, self.shape, order, decoded.threshold)
