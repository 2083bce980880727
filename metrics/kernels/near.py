"""Exact distances between voxel sets that lie close together, on a grid whose axes are at right angles."""

import numpy as np

from .jit import kernel, leading_zeros, load_word, trailing_zeros
from .runs import BIAS, BITS, FIELD, bounds, size

REACH = 28  # One word holds this many voxels on each side of a query, at any alignment.
_MOST_BYTES_PER_QUERY = 2048  # Beyond this the bitmap costs more than it saves.


@kernel
def _bitmap(target: np.ndarray, i0: int, j0: int, k0: int, planes: int, rows: int, words: int) -> np.ndarray:
    bitmap = np.zeros(planes * rows * words + 1, np.int64)
    for run in range(len(target) // 2):
        key = target[2 * run]
        i, j = (key >> (2 * BITS)) - i0, ((key >> BITS) & FIELD) - j0
        if 0 <= i < planes and 0 <= j < rows:
            base = (i * rows + j) * words
            k, stop = max((key & FIELD) - k0, 0), min((target[2 * run + 1] & FIELD) - k0, 64 * words)
            while k < stop:
                length = min(stop - k, 32 - (k & 31))
                bitmap[np.uint64(base + (k >> 6))] |= ((1 << length) - 1) << (k & 63)
                k += length
    return bitmap


@kernel
def near_distances(
    queries: np.ndarray, target: np.ndarray, steps: np.ndarray, squares: np.ndarray, pitch: float
) -> tuple[np.ndarray, int]:
    """The distance from each query voxel to the target, or -1 where it is left to the far search.

    ``steps`` are offsets to neighbouring rows, nearest first, each standing for its four mirror images.
    ``squares`` are their squared lengths; the last is the first one out of reach. ``pitch`` is the voxel
    size along a row. Also returns how many are left.
    """
    distances = np.empty(size(queries))
    margin_i = margin_j = 0
    for step in range(len(steps)):
        margin_i, margin_j = max(margin_i, steps[step, 0]), max(margin_j, steps[step, 1])
    i0, j0, k0, i1, j1, k1 = bounds(queries)
    planes, rows, words = i1 - i0 + 2 * margin_i, j1 - j0 + 2 * margin_j, (k1 - k0 + 2 * REACH + 63) >> 6
    if planes * rows * words * 8 > _MOST_BYTES_PER_QUERY * len(distances):
        distances[:] = -1.0
        return distances, len(distances)
    i0, j0, k0 = i0 + BIAS - margin_i, j0 + BIAS - margin_j, k0 + BIAS - REACH
    bitmap = _bitmap(target, i0, j0, k0, planes, rows, words)
    jumps = np.empty((len(steps), 2), np.int64)
    for step in range(len(steps)):
        jumps[step, 0] = (steps[step, 0] * rows + steps[step, 1]) * words * 8
        jumps[step, 1] = (steps[step, 0] * rows - steps[step, 1]) * words * 8
    along = np.empty(65)
    for gap in range(65):
        along[gap] = (gap * pitch) ** 2 if gap <= REACH else np.inf
    limit = min(squares[-1], along[REACH])

    count = left = skip = pause = 0
    for run in range(len(queries) // 2):
        key = queries[2 * run]
        row = (((key >> (2 * BITS)) - i0) * rows + ((key >> BITS) & FIELD) - j0) * words * 8
        for k in range((key & FIELD) - k0 - REACH, (queries[2 * run + 1] & FIELD) - k0 - REACH):
            best = limit
            if skip:
                skip -= 1
            else:
                step, at = np.uint64(0), row + (k >> 3)
                while squares[step] < best:
                    first, second = jumps[step, 0], jumps[step, 1]
                    window = load_word(bitmap, at + first) | load_word(bitmap, at - first)
                    window = (window | load_word(bitmap, at + second) | load_word(bitmap, at - second)) >> (k & 7)
                    gap = min(trailing_zeros(window >> REACH), leading_zeros(window << (63 - REACH)))
                    best = min(best, squares[step] + along[np.uint64(gap)])
                    step += np.uint64(1)
                # Far voxels come in stretches, so try less and less often while they last.
                skip = pause = 0 if best < limit else min(2 * pause + 1, 63)
            distances[np.uint64(count)] = np.sqrt(best) if best < limit else -1.0
            left += best >= limit
            count += 1
    return distances, left
