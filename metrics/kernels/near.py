"""Exact distances between voxel sets that lie close together, on a grid whose axes are at right angles."""

import numpy as np

from .jit import kernel, leading_zeros, load_word, trailing_zeros
from .runs import BIAS, BITS, FIELD, bounds, size

REACH = 28  # One word holds this many voxels on each side of a query, at any alignment.
_FIRST_BATCH = 3  # Fours of rows, which all queries try.
_SAMPLED = 101  # One query in this many.
_FAR_COST = 130  # What the far search costs for one query, in fours of rows.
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
def _narrow(
    bitmap: np.ndarray,
    places: np.ndarray,
    best: np.ndarray,
    waiting: np.ndarray,
    jumps: np.ndarray,
    squares: np.ndarray,
    along: np.ndarray,
    first: int,
    stop: int,
) -> int:
    """Try some rows for the waiting queries. Those that a later row could still improve move to the front.

    Returns their count. No branch here depends on the data, which makes it twice as fast as stopping early.
    """
    count, beyond = np.uint64(0), min(squares[stop], along[REACH])
    for query in waiting:
        at, shift, least = places[query] >> 3, places[query] & 7, best[query]
        for step in range(np.uint64(first), np.uint64(stop)):
            one, two = jumps[step, 0], jumps[step, 1]
            window = load_word(bitmap, at + one) | load_word(bitmap, at - one)
            window = (window | load_word(bitmap, at + two) | load_word(bitmap, at - two)) >> shift
            gap = min(trailing_zeros(window >> REACH), leading_zeros(window << (63 - REACH)))
            square = squares[step] + along[np.uint64(gap)]
            least = square if square < least else least
        best[query], waiting[count] = least, query
        count += np.uint64(least > beyond)
    return np.int64(count)


@kernel
def near_distances(
    queries: np.ndarray, target: np.ndarray, steps: np.ndarray, squares: np.ndarray, pitch: float
) -> tuple[np.ndarray, int]:
    """The distance from each query voxel to the target, or -1 where it is left to the far search; and how many are.

    ``steps`` are offsets to neighbouring rows, nearest first, each standing for its four mirror images.
    ``squares`` are their squared lengths; the last is the first one out of reach. ``pitch`` is the voxel
    size along a row.
    """
    total, last = size(queries), len(steps) - 1
    best, margin_i, margin_j = np.empty(total), 0, 0
    for step in range(last):
        margin_i, margin_j = max(margin_i, steps[step, 0]), max(margin_j, steps[step, 1])
    i0, j0, k0, i1, j1, k1 = bounds(queries)
    planes, rows, words = i1 - i0 + 2 * margin_i, j1 - j0 + 2 * margin_j, (k1 - k0 + 2 * REACH + 63) >> 6
    if planes * rows * words * 8 > _MOST_BYTES_PER_QUERY * total:
        best[:] = -1.0
        return best, total
    i0, j0, k0 = i0 + BIAS - margin_i, j0 + BIAS - margin_j, k0 + BIAS - REACH
    bitmap = _bitmap(target, i0, j0, k0, planes, rows, words)
    jumps, along = np.empty((last, 2), np.int64), np.empty(65)
    for step in range(last):
        jumps[step, 0] = (steps[step, 0] * rows + steps[step, 1]) * words * 8
        jumps[step, 1] = (steps[step, 0] * rows - steps[step, 1]) * words * 8
    for gap in range(65):
        along[gap] = (gap * pitch) ** 2 if gap <= REACH else np.inf
    # Each query's place is the first bit of its window. Most runs are one voxel long, so two are written unasked.
    places, waiting, count = np.empty(total + 1, np.int64), np.empty(total, np.uint32), 0
    for run in range(len(queries) // 2):
        key, length = queries[2 * run], queries[2 * run + 1] - queries[2 * run]
        place = (
            (((key >> (2 * BITS)) - i0) * rows + ((key >> BITS) & FIELD) - j0) * words * 64 + (key & FIELD) - k0 - REACH
        )
        places[np.uint64(count)], places[np.uint64(count + 1)] = place, place + 1
        for voxel in range(2, length):
            places[np.uint64(count + voxel)] = place + voxel
        count += length
    for query in range(total):
        best[query], waiting[query] = np.inf, query

    first, stop = np.int64(0), min(_FIRST_BATCH, last)
    while count and first < last:
        if first == _FIRST_BATCH and count > 20 * _SAMPLED:
            # A sample says whether the rest of the rows would cost more than the far search.
            sample, cost = waiting[:count:_SAMPLED].copy(), 0.0
            left, low = len(sample), first
            while left and low < last:
                high = min(low + max(low // 2, 3), last)
                cost += left * (high - low)
                left, low = _narrow(bitmap, places, best, sample[:left], jumps, squares, along, low, high), high
            if cost > _FAR_COST * (len(sample) - left):
                break
        count = _narrow(bitmap, places, best, waiting[:count], jumps, squares, along, first, stop)
        first, stop = stop, min(stop + max(stop // 2, 3), last)
    for query in range(total):
        best[query] = np.sqrt(best[query])
    for query in waiting[:count]:
        best[query] = -1.0
    return best, count
