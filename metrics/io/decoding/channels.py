"""Looking at an array's channels. They come as a batch: items, channels, and then space. A file is a batch of one."""

import math

import numpy as np

from ...options import Protocol
from .. import tensors
from ..tensors import Array
from .evidence import WHITE, Channels, Evidence, Look
from .stack import Stack
from .values import examine_values, look_of_fractions, not_finite

FEW_CHANNELS = 8  # Images and networks seldom have more channels, and volumes seldom fewer slices.
_PERCENT = 100
_SAMPLE = 30_000  # Values.
_SUM_SLACK = 0.02  # Probabilities that were stored in half precision, or resampled, miss 0 and 1 by less.
_GAP_SHARE = 0.1  # Of the voxels. A background channel leaves fewer to no channel at all.
_BACKGROUND_OVERLAP = 0.2  # Of the other channels. A background meets them at their edges, and a body mask holds them.
_PLAINLY_OFF = -2  # A logit. An untrained network's stay above it, and so does a softmax's largest.


def _sample(batch: Array) -> Array:
    """All channels of some voxels, evenly spread over the batch."""
    axes = max(sum(length > 1 for length in batch.shape[2:]), 1)
    step = int((math.prod(batch.shape) / _SAMPLE) ** (1 / axes)) + 1
    return batch[(slice(None), slice(None), *[slice(None, None, step)] * (batch.ndim - 2))]


def with_channel_values(batch: Array, file: Evidence, protocol: Protocol) -> Evidence:
    """The file's evidence, with what the values of all its channels show. A sample settles most scores."""
    sample = _sample(batch)
    low = float(sample.min())
    high = float(sample.max())
    if math.isnan(low):
        raise not_finite(file.name)
    are_whole = not tensors.is_floating(sample) or not (sample % 1 != 0).any()
    if not are_whole or (low < 0 and low not in protocol.ignore):
        return file._replace(look=look_of_fractions(low, high, are_whole=False), low=low, high=high)
    high = float(batch.max())
    if not math.isfinite(high):
        raise not_finite(file.name)
    if high <= 1:
        values = (1,) if high else ()
        return file._replace(look=Look.WHOLE, low=low, high=high, values=values, value_count=len(values))
    parts = [examine_values(Stack(batch[:, number]), file, protocol) for number in range(batch.shape[1])]
    is_shaded = any(part.look is not Look.WHOLE or part.is_graded for part in parts) and high <= WHITE
    look = Look.SHADED if is_shaded else Look.WHOLE
    return file._replace(look=look, low=low, high=high, value_count=max(part.value_count for part in parts))


def examine_channels(batch: Array, axis: int, file: Evidence) -> Channels:
    """What a batch shows if this axis of its file is channels. ``file`` already has the evidence of its values."""
    sample = _sample(batch)
    full = 1  # The value of a channel that is wholly on.
    if WHITE / 2 < file.high <= WHITE and file.low >= 0:
        full = WHITE
    if file.look in (Look.SIGNED, Look.SCAN):
        is_on = sample >= 0
        is_possible = sample > _PLAINLY_OFF
    elif file.look is Look.WHOLE:
        is_on = is_possible = sample > 0
    else:
        is_on = is_possible = sample >= full / 2
    others = is_on[:, 1:].any(1)
    overlap = int((others & is_on[:, 0]).sum())
    claimed = is_possible.any(1)
    totals = [full]
    if 1 < file.high <= _PERCENT:
        totals.append(_PERCENT)
    sum_to_one = file.low > -_SUM_SLACK and any(_sum_to(sample, total) and _sum_to(batch, total) for total in totals)
    return Channels(
        axis,
        sum_to_one=sum_to_one,
        only_first_is_used=not others.any() and bool(claimed.all()) and not (batch[:, 1:] > 0).any(),
        leaves_gaps=not sum_to_one and int(claimed.sum()) < (1 - _GAP_SHARE) * math.prod(claimed.shape),
        first_is_apart=overlap <= _BACKGROUND_OVERLAP * int(others.sum()),
        holds_labels=file.look is Look.WHOLE and file.value_count > 1 and not sum_to_one,
    )


@np.errstate(over="ignore", invalid="ignore")  # Some files mark undefined voxels with the largest float.
def _sum_to(batch: Array, full: int) -> bool:
    """Whether the channels of every voxel add up to about this much."""
    if isinstance(batch, np.ndarray):
        sums = batch.sum(1, dtype=np.float32)
    else:
        sums = batch.sum(1)
    slack = _SUM_SLACK * full
    return full - slack < float(sums.min()) and float(sums.max()) < full + slack


def are_one_hot(batch: Array) -> bool:
    sample = _sample(batch)
    return any(_sum_to(sample, full) and _sum_to(batch, full) for full in (1, WHITE))


def as_batch(array: np.ndarray, axis: int) -> np.ndarray:
    """One file's array as a batch of one, with its channels second and three axes of space."""
    channels = np.moveaxis(array, axis, 0)
    if channels.ndim == 4:
        return channels[None]
    return channels[None, ..., None]
