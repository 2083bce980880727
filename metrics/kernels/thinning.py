"""Lee's thinning, which looks only at the voxels whose neighbourhood has changed.

A neighbourhood is 27 bits, with the last axis the fastest. In the image, 0 is background, and any other value is one
more than the number of sweeps for which a voxel is still to be looked at.
"""

import itertools

import numpy as np

from .jit import kernel, load_word, trailing_zeros

_OFFSETS = np.array(list(itertools.product((-1, 0, 1), repeat=3)))
_CENTRE = 1 << 13
ASLEEP, AWAKE = 1, 7  # Six sweeps take it through every direction.


def _bits(chosen: np.ndarray) -> int:
    return int((1 << np.flatnonzero(chosen)).sum())


# Each face, edge and corner of a voxel: the neighbours that share it, and its sign in the Euler characteristic.
_PARTS = _OFFSETS[_OFFSETS.any(axis=1)]
_SHARERS = np.array([_bits(((part == _OFFSETS) | (_OFFSETS == 0)).all(axis=1)) & ~_CENTRE for part in _PARTS], np.int32)
_SIGNS = np.where(np.count_nonzero(_PARTS, axis=1) == 2, -1, 1).astype(np.int32)
_NOT_FIRST = tuple(_bits(_OFFSETS[:, axis] > -1) for axis in range(3))
_NOT_LAST = tuple(_bits(_OFFSETS[:, axis] < 1) for axis in range(3))


@kernel
def _neighbours(image: np.ndarray, at: int, plane: int, row: int) -> int:
    bits = 0
    for line in range(9):
        word = load_word(image, at + (line // 3 - 1) * plane + (line % 3 - 1) * row - 1)
        are_set = ((word & 0x070707) + 0x070707) & 0x080808
        bits |= ((are_set * 0x4081) >> 17 & 7) << (3 * line)  # The product gathers a bit from each of three bytes.
    return bits & ~_CENTRE


@kernel
def _are_joined(bits: int) -> bool:
    """Whether the neighbours are at most one part, without the voxel between them."""
    part, before = bits & -bits, 0
    while part != before:
        before = part
        part |= (part & _NOT_LAST[2]) << 1 | (part & _NOT_FIRST[2]) >> 1
        part |= (part & _NOT_LAST[1]) << 3 | (part & _NOT_FIRST[1]) >> 3
        part = (part | part << 9 | part >> 9) & bits
    return part == bits


@kernel
def _keeps_euler(bits: int) -> bool:
    """Whether what a voxel shares with its neighbours has its own characteristic, 1."""
    total, narrow = np.int32(0), np.int32(bits)
    for part in range(len(_SHARERS)):
        total += _SIGNS[part] if narrow & _SHARERS[part] else np.int32(0)
    return total == 1


@kernel
def sweep(image: np.ndarray, awake: np.ndarray, step: int, plane: int, row: int) -> np.ndarray:
    """Peel the side on which the voxel a ``step`` away is background. Returns those that are now awake, in no order.

    ``image`` is flat, with a margin. The ``awake`` are its places, in rising order.
    """
    candidates, count = np.empty(len(awake), np.int64), 0
    for at in awake:
        if image[at] and not image[at + step]:
            bits = _neighbours(image, at, plane, row)
            candidates[count] = at
            count += bits & (bits - 1) != 0 and _keeps_euler(bits) and _are_joined(bits)
    following, kept = np.empty(len(awake) + 26 * count, np.int64), 0
    for at in awake:
        if image[at] > ASLEEP:
            image[at] -= 1
            following[kept] = at
            kept += image[at] > ASLEEP
    for at in candidates[:count]:
        bits = _neighbours(image, at, plane, row)
        if _are_joined(bits):
            image[at] = 0
            while bits:
                offset = _OFFSETS[trailing_zeros(bits)]
                other, bits = at + offset[0] * plane + offset[1] * row + offset[2], bits & (bits - 1)
                following[kept] = other
                kept += image[other] == ASLEEP
                image[other] = AWAKE
    return following[:kept]
