"""A training loop's batches: which axes are space, what the channels mean, and each item's masks."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from ..errors import InputError
from ..geometry.limits import check_shape, check_structures
from ..kernels import runs
from ..masks.mask import Mask, Order, flat_first
from ..options import Protocol
from . import tensors
from .decoding.channels import FEW_CHANNELS
from .decoding.values import EVEN_ODDS, decode
from .objects import monai_affine
from .tensors import Array

CLASSES = "classes, so each voxel took the largest. Channel 0 is background"
STRUCTURES = "structures, which may overlap. Channel 0 is label 1"
_SAMPLE = 10_000  # Values, among which scores show that they are no whole numbers.
Masks = dict[int, Mask]


@dataclass(frozen=True, eq=False)
class Batch:
    """Items of one shape along the first axis. A MetaTensor has their ``affines``, and may say that it ``is_flat``,
    or that it ``is_transposed`` by MONAI, which leaves those as they were.
    """

    name: str
    array: Array
    affines: Sequence[np.ndarray | None]
    is_flat: bool = False
    is_transposed: bool = False

    @classmethod
    def of(cls, source: Any, name: str, *, is_one_item: bool = False) -> "Batch":
        array = tensors.as_array(source)
        if isinstance(array, np.ndarray) and (array.dtype.kind not in "biuf" or array.itemsize > 8):
            raise InputError(f"{name} is no array or tensor of numbers.", "For files, use evaluate_cohort.")
        array = array[None] if is_one_item else array
        if not 3 <= array.ndim <= 5 or 0 in array.shape:
            raise InputError(
                f"{name} has the shape {tuple(array.shape[is_one_item:])}.",
                f"{'An item of a list has' if is_one_item else 'A batch has its items first,'} perhaps channels, and"
                " then two or three axes of space.",
            )
        meta = getattr(source, "meta", {})
        if "affine" not in meta:
            return cls(name, array, [None] * len(array))
        stored = np.asarray(meta["affine"].cpu(), dtype=float)
        if stored.ndim < 2:
            raise InputError(
                f"{name} has only one row of an affine, as when MONAI decollates what it did not collate.",
                "Give it without decollating, or as a plain tensor with its spacing.",
            )
        affines = [monai_affine(one, meta) for one in stored.reshape(-1, *stored.shape[-2:])]
        if len(affines) not in (1, len(array)):
            raise InputError(f"{name} has {len(array)} items, but the affines of {len(affines)}.")
        is_flat = stored.shape[-1] == 3 or np.shape(meta.get("spatial_shape", ()))[-1] == 2
        is_transposed = _was_transposed(getattr(source, "applied_operations", []))
        return cls(name, array, affines * (len(array) // len(affines)), is_flat, is_transposed)

    @property
    def item_shape(self) -> tuple[int, ...]:
        return tuple(self.array.shape[1:])

    def __getitem__(self, number: int) -> "Batch":
        return replace(self, array=self.array[number : number + 1], affines=self.affines[number : number + 1])


def _was_transposed(trace: Any) -> bool:
    """MONAI lists its steps as dictionaries. A batch has such a list for each item, or a word if there are none."""
    if isinstance(trace, list):
        return any(map(_was_transposed, trace))
    return isinstance(trace, dict) and trace.get("class", "").startswith("Transpose")


class Items(NamedTuple):
    """Each item's masks. ``channels`` is what those were taken for, if there were several."""

    masks: list[Masks]
    shape: tuple[int, ...]
    order: Order
    notes: tuple[str, ...] = ()
    threshold: float | None = None
    channels: str = ""
    channel_count: int = 1


def space_axes(reference: Batch, prediction: Batch, protocol: Protocol, spacings: int) -> int:
    """How many of an item's axes are space, given the count of numbers in its spacing."""
    shapes = reference.item_shape, prediction.item_shape
    fewer, more = sorted(map(len, shapes))
    possible = [axes for axes in (2, 3) if more - 1 <= axes <= fewer]
    if not possible:
        raise InputError(
            f"The items of {reference.name} and {prediction.name} have the shapes {shapes[0]} and {shapes[1]}."
        )
    if spacings == 3 and 2 in possible and (shapes[0][0] == 1 or _is_one_hot(reference.array)):
        raise InputError(
            f"An item of the shape {shapes[0]} is a slice, but its spacing has three numbers.",
            "Give the two that lie in the slice.",
            [{"spacing": None}],
        )
    if len(possible) == 1 or spacings in possible:
        return possible[0] if len(possible) == 1 else spacings
    if protocol.channel_axis is not None or reference.is_flat or 1 in (shapes[0][0], shapes[1][0]):
        return 2
    if shapes[0] == shapes[1] and _is_one_hot(reference.array):
        return 2
    if min(shapes[0][0], shapes[0][-1]) > FEW_CHANNELS or reference.affines[0] is not None:
        return 3
    raise InputError(
        f"An item of the shape {shapes[0]} could be a thin volume, or a slice with channels.",
        "Give a spacing with a number for each axis of space, or say where the channels are.",
        [{"spacing": None}, {"channel_axis": "first"}],
    )


def check_affine(batch: Batch, axes: int) -> None:
    """One that was left as it was, when the tensor was sliced or transposed, does not say which axis has which side."""
    if not (batch.is_transposed or (axes == 2 and not batch.is_flat)):
        return
    used = 2 if batch.is_flat else 3
    sides = (np.linalg.norm(affine[:3, :used], axis=0) for affine in batch.affines if affine is not None)
    if any(not np.allclose(one, one[0]) for one in sides):
        change = "transposed" if batch.is_transposed else "slices"
        raise InputError(
            f"The items of {batch.name} are {change}, but its affine is still the file's, with unequal voxel sides.",
            "Give the spacing along the axes that they have now.",
            [{"spacing": None}],
        )


def _is_one_hot(array: Array) -> bool:
    """Over the second axis. A corner settles most."""
    corner = array[(slice(1), slice(None), *[slice(2)] * (array.ndim - 2))]
    return all(float(abs(part.sum(1) - 1.0).max()) < 0.02 for part in (corner, array))


def with_channels(batch: Batch, other: Batch, axes: int, protocol: Protocol) -> Array:
    """With an axis of channels after that of the items. One that is last shows by the other side's shape."""
    array, shape = batch.array, batch.item_shape
    if len(shape) == axes:
        return array[:, None]
    fits_last = shape[:-1] == other.item_shape != shape[1:]
    if protocol.channel_axis == -1 or (protocol.channel_axis is None and fits_last):
        return np.moveaxis(array, -1, 1) if isinstance(array, np.ndarray) else array.movedim(-1, 1)
    return array


def read_references(array: Array, name: str, protocol: Protocol) -> Items:
    reading = protocol.under(threshold=None, values=None) if protocol.expects_scores else protocol
    if array.shape[1] == 1:
        return _one_channel(array, name, reading, may_be_logits=False)
    if protocol.threshold == "argmax" or _is_one_hot(array):
        return _classes(array, name)
    return _structures(array, name, reading, may_be_logits=False)


def read_predictions(array: Array, name: str, protocol: Protocol, references: Items) -> Items:
    """Channels are classes, unless the references' are structures."""
    if array.shape[1] == 1:
        return _one_channel(array, name, protocol, may_be_logits=True)
    count = array.shape[1]
    if references.channels and count != references.channel_count:
        raise InputError(
            f"The reference has {references.channel_count} channels, and {name} has {count}.",
            "Give both a channel for the background, or neither.",
        )
    if references.channels == STRUCTURES:
        return _structures(array, name, protocol, may_be_logits=True)
    if (
        protocol.threshold != "argmax"
        and count not in protocol.ignore
        and any(count in one for one in references.masks)
    ):
        raise InputError(
            f"As classes, the {count} channels of {name} are labels 0 to {count - 1}, but the reference has {count}.",
            "If they have no background, give the reference a channel for each label too. If they are classes, say so.",
            [{"threshold": "argmax"}],
        )
    if protocol.threshold in (None, "argmax"):
        return _classes(array, name)
    found = _structures(array[:, 1:], name, protocol, may_be_logits=True)
    return found._replace(notes=(f"Channel 0 of {name} is the background.", *found.notes[1:]))


def _classes(array: Array, name: str) -> Items:
    check_structures(array.shape[1], name)
    found = _decoded(tensors.argmax(array, name), name, Protocol(values="labels"))
    return found._replace(
        notes=(f"The {array.shape[1]} channels of {name} are {CLASSES}.",),
        channels=CLASSES,
        channel_count=array.shape[1],
    )


def _structures(array: Array, name: str, protocol: Protocol, *, may_be_logits: bool) -> Items:
    count = array.shape[1]
    check_structures(count, name)
    found = _one_channel(array.reshape(-1, 1, *array.shape[2:]), name, protocol, may_be_logits=may_be_logits)
    if any(len(masks) > 1 for masks in found.masks):
        raise InputError(f"{name} has {count} channels, and one holds several labels.", "Give a label map only one.")
    items = (found.masks[first : first + count] for first in range(0, len(found.masks), count))
    masks = [{label: mask for label, own in enumerate(item, 1) for mask in own.values()} for item in items]
    notes = f"The {count} channels of {name} are {STRUCTURES}.", *found.notes
    return found._replace(masks=masks, notes=notes, channels=STRUCTURES, channel_count=count)


def _one_channel(array: Array, name: str, protocol: Protocol, *, may_be_logits: bool) -> Items:
    """Scores are cut where they lie. What is neither plainly those nor labels is judged as a file's values are."""
    array = array[:, 0]
    if not tensors.is_floating(array) or protocol.values == "labels":
        return _decoded(array, name, protocol)
    flat = array.reshape(-1)
    sample = flat[:: len(flat) // _SAMPLE | 1]
    if not (sample != sample.round()).any():
        return _decoded(array, name, protocol)
    low, high = float(flat.min()), float(flat.max())
    if math.isnan(low):
        raise tensors.not_a_number(name)
    if isinstance(protocol.threshold, float) and (protocol.threshold > 0 or low < 0):
        level, held = protocol.threshold, "scores"
    elif protocol.threshold is None and may_be_logits and low < 0:
        level, held = 0.0, "logits"
    elif protocol.threshold is None and 0 <= low <= high <= 1:
        level, held = EVEN_ODDS, "probabilities"
    else:
        return _decoded(array, name, protocol)
    found = _decoded(array >= level, name, Protocol())
    return found._replace(notes=(f"{name} holds {held}, and was cut at {level:g}.",), threshold=level)


def _decoded(array: Array, name: str, protocol: Protocol) -> Items:
    """All items are scanned at once, as one volume in which each has its own planes."""
    count, shape = len(array), tuple(array.shape[1:])
    check_shape(shape, name)
    depth = shape[0] if len(shape) == 3 else 1
    if count * depth >= runs.BIAS:
        raise InputError(f"{name} has {count * depth:,} slices in all.", "Give fewer items at a time.")
    value_runs = tensors.runs_of(array, (count * depth, *shape[-2:]))
    values = value_runs.values
    are_labels = not protocol.expects_scores and values.min() >= 0 and (values % 1 == 0).all()
    decoded = decode(value_runs, name, Protocol(values="labels") if are_labels else protocol)
    stacked, order = (0, 1, 2) if len(shape) == 3 else (2, 0, 1), flat_first((*shape, 1)[:3])
    items: list[Masks] = [{} for _ in range(count)]
    for label, mask in decoded.masks.items():
        for masks, part in zip(items, mask.reordered((0, 1, 2)).by_plane(count, depth), strict=True):
            if part:
                masks[label] = Mask(part.edges, stacked).reordered(order)
    return Items(items, shape, order, decoded.notes, decoded.threshold)
