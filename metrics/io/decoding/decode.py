"""From stored values to masks, under a reading that has been decided."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...errors import InputError
from ...geometry.limits import check_structures
from ...masks.mask import Mask, Order
from .. import tensors
from ..tensors import Array
from .evidence import EVEN_ODDS, WHITE, Evidence, Look
from .reading import Holds, Reading
from .values import check_countable, not_finite
from .voxels import Voxels

_OTSU_BINS = 256  # As in scikit-image, so that the level is the same as there.

AsVoxels = Callable[[Array], Voxels]


class Decoded(NamedTuple):
    """A mask for each label. ``threshold`` is the level at which scores were cut, if they were."""

    masks: dict[int, Mask]
    order: Order
    threshold: float | None = None


def otsu_level(array: np.ndarray) -> float:
    """The level that Otsu's method finds. An array of one value is cut in the middle of its usual range."""
    from skimage.filters import threshold_otsu

    if array.min() == array.max():
        if array.dtype == np.uint8 and array.max() > 1:
            return WHITE / 2
        return EVEN_ODDS
    if array.dtype == bool:
        array = array.view(np.uint8)
    counts, edges = np.histogram(array, _OTSU_BINS)
    # Otsu's answer is the last bin of the background, so the level is that bin's upper edge.
    return float(threshold_otsu(hist=(counts, edges[1:])))


def check_fits(reading: Reading, file: Evidence, *, as_stored: bool) -> None:
    """Refuse a file that contradicts its source's reading. With ``as_stored``, the user says that it holds labels."""
    if reading.fits(file) or (as_stored and not file.has_channels):
        return
    if file.look is Look.UNLABELLED:
        fix = f"If {file.low:g} marks unlabelled voxels, leave them out."
        raise InputError(f"{file.name} holds {file.look_words}.", fix, [{"ignore": None}])
    if reading.channel_axis is None and file.has_channels:
        held = "channels or time points"
    elif reading.channel_axis is not None and not file.end(reading.channel_axis):
        held = "no channels"
    else:
        held = file.look_words
    raise InputError(f"{file.name} holds {held}, unlike the other files.", fix="Save it as they are saved.")


def decode_values(voxels: Voxels, file: Evidence, reading: Reading) -> Decoded:
    """The masks of a file without channels."""
    if reading.level is not None and reading.channel_axis is None:
        return _cut(voxels, file, reading)
    if file.look is not Look.WHOLE:
        check_countable(voxels, file.name)
    order = voxels.runs.order
    if reading.is_plain and (reading.label is None or file.values == (reading.label,)):
        return Decoded(voxels.masks, order)
    parts = dict(voxels.masks)
    if reading.background and round(file.low) <= 0:
        parts = {0: Mask.full(voxels.shape, order) - Mask.union(parts.values(), order)} | parts
    by_label: dict[int, list[Mask]] = {}
    for value, mask in parts.items():
        if (label := reading.label_of(file, value)) is not None:
            by_label.setdefault(label, []).append(mask)
    return Decoded({label: Mask.union(by_label[label], order) for label in sorted(by_label)}, order)


def _level(reading: Reading, file: Evidence, voxels: Voxels) -> float:
    """The level at which these voxels are cut. A finished mask among logits is not cut at 0, which would take all."""
    if reading.level == "otsu":
        return otsu_level(voxels.array)
    assert isinstance(reading.level, float)
    is_finished_mask = reading.level <= 0 and file.look is Look.WHOLE and file.low >= 0
    if is_finished_mask:
        return EVEN_ODDS
    return reading.level


def _cut(voxels: Voxels, file: Evidence, reading: Reading) -> Decoded:
    level = _level(reading, file, voxels)
    mask = voxels.cut(level)
    if reading.background:
        mask = Mask.full(voxels.shape, mask.order) - mask
    assert reading.label is not None
    if not mask:
        return Decoded({}, mask.order, level)
    return Decoded({reading.label: mask}, mask.order, level)


def decode_channels(batch: Array, file: Evidence, reading: Reading, as_voxels: AsVoxels) -> Decoded:
    """The masks of a file or a batch with channels. ``as_voxels`` makes one volume of the items of one channel."""
    count = batch.shape[1]
    check_structures(count, file.name)
    if reading.level == "argmax":
        decoded = _take_largest_channel(batch, file, reading, as_voxels)
    else:
        decoded = _cut_each_channel(batch, file, reading, as_voxels)
    has_one_structure = count - reading.has_background_channel == 1
    if reading.label is not None and has_one_structure and decoded.masks:
        return decoded._replace(masks={reading.label: decoded.masks[1]})
    return decoded


def _take_largest_channel(batch: Array, file: Evidence, reading: Reading, as_voxels: AsVoxels) -> Decoded:
    classes = as_voxels(tensors.argmax(batch, file.name))
    threshold = None
    if batch.shape[1] == 2 and reading.holds is Holds.PROBABILITIES:
        threshold = EVEN_ODDS  # Taking the larger of two probabilities is cutting there.
    return Decoded(classes.masks, classes.runs.order, threshold)


def _cut_each_channel(batch: Array, file: Evidence, reading: Reading, as_voxels: AsVoxels) -> Decoded:
    if tensors.is_floating(batch) and np.isnan(float(batch.max())):
        raise not_finite(file.name)
    first = int(reading.has_background_channel)
    masks = {}
    for label, number in enumerate(range(first, batch.shape[1]), 1):
        channel = as_voxels(batch[:, number])
        level = _level(reading, file, channel)
        masks[label] = channel.cut(level)
    order = masks[1].order
    masks = {label: mask.reordered(order) for label, mask in masks.items() if mask}
    if reading.holds is Holds.LABELS:
        return Decoded(masks, order)
    return Decoded(masks, order, level)
