"""From a network's channels to its labels."""

import numpy as np

from .jit import kernel

_BLOCK = 2048  # Voxels, whose best values stay in the cache while all channels pass.


@kernel
def _challenge(values: np.ndarray, channel: int, best: np.ndarray, labels: np.ndarray) -> int:
    """With no branch, as AVX2 cannot store bytes under a mask. The channels come in rising order."""
    unordered, label = 0, labels.dtype.type(channel)
    for n in range(len(values)):
        value, largest = values[n], best[n]
        unordered += value != value
        labels[n] = max(labels[n], labels.dtype.type(label * (value > largest)))
        best[n] = max(largest, value)
    return unordered


@kernel
def argmax(channels: np.ndarray, first: int, stop: int, labels: np.ndarray) -> int:
    """For the columns ``first:stop`` of channels by voxels, the first of the largest. Returns the count of NaN."""
    best, unordered = np.empty(_BLOCK, channels.dtype), 0
    for start in range(first, stop, _BLOCK):
        end = min(start + _BLOCK, stop)
        for n in range(end - start):
            best[n], labels[start + n] = channels[0, start + n], 0
        for channel in range(len(channels)):
            unordered += _challenge(channels[channel, start:end], channel, best, labels[start:end])
    return unordered
