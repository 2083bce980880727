"""Exact nearest neighbours between any two point sets, at a cost that does not grow with their gap.

The queries are split into ever smaller boxes. For a box with centre m and half-sides h, let c be the
candidate nearest to m. Another candidate p can be nearest to some point of the box only if
``|p - m|² - |c - m|² <= 2 Σ h |p - c|``. Few survive, and small boxes are finished by brute force.

Indices are unsigned throughout, which lets the loops vectorise.
"""

import numpy as np

from .jit import kernel, leading_zeros, load_word

_LEAF = 48
_LANES = 16
_NOWHERE = 1e100
_MOST = 0x7FFFFFFFFFFFFFFF
_ONE = np.uint64(1)


@kernel
def _prune(pool: np.ndarray, first: int, stop: int, box: np.ndarray, flags: np.ndarray) -> int:
    """Copy the candidates in ``first:stop`` that the box needs to ``stop:``. Returns their end."""
    x, y, z, names = pool[0], pool[1], pool[2], pool[3]
    mx, my, mz, hx, hy, hz = box[0], box[1], box[2], 2 * box[3], 2 * box[4], 2 * box[5]
    begin, count, least = np.uint64(first), np.uint64(stop - first), _MOST
    # Any candidate is a valid c, and a near one is as good as the nearest, so a long list is only sampled.
    # Positive floats sort like their bits, whose low half can then carry the index.
    for n in range(np.uint64(0), count, np.uint64(1) + (count >> np.uint64(8))):
        square = (x[begin + n] - mx) ** 2 + (y[begin + n] - my) ** 2 + (z[begin + n] - mz) ** 2
        least = min(least, (np.float64(square).view(np.int64) & ~0xFFFFFFFF) | np.int64(n))
    c = begin + np.uint64(least & 0xFFFFFFFF)
    cx, cy, cz = x[c], y[c], z[c]
    bound = ((cx - mx) ** 2 + (cy - my) ** 2 + (cz - mz) ** 2) * (1 + 1e-12)
    for n in range(count):
        px, py, pz = x[begin + n], y[begin + n], z[begin + n]
        square = (px - mx) ** 2 + (py - my) ** 2 + (pz - mz) ** 2
        flags[n] = square - (hx * abs(px - cx) + hy * abs(py - cy) + hz * abs(pz - cz)) <= bound
    end = np.uint64(stop)
    for n in range(count, count + np.uint64(8)):
        flags[n] = 0
    for block in range(0, stop - first, 8):  # Survivors come in stretches, so most blocks of eight have none.
        if load_word(flags, block):
            for n in range(np.uint64(block), np.uint64(block + 8)):
                x[end], y[end], z[end], names[end] = x[begin + n], y[begin + n], z[begin + n], names[begin + n]
                end += np.uint64(flags[n])
    return np.int64(end)


@kernel
def _brute_force(points: np.ndarray, first: int, stop: int, pool: np.ndarray, low: int, high: int) -> None:
    """Fill rows 4 and 5 of the queries with the least squared distance and its candidate."""
    x, y, z, begin = pool[0], pool[1], pool[2], np.uint64(low)
    padded = low + (high - low + _LANES - 1) // _LANES * _LANES
    for n in range(high, padded):  # The vector loop then leaves no remainder.
        x[n] = y[n] = z[n] = _NOWHERE
    index = (1 << (64 - leading_zeros(padded - low))) - 1
    for query in range(np.uint64(first), np.uint64(stop)):
        qx, qy, qz, least = points[0, query], points[1, query], points[2, query], _MOST
        for n in range(np.uint64(padded - low)):
            square = (x[begin + n] - qx) ** 2 + (y[begin + n] - qy) ** 2 + (z[begin + n] - qz) ** 2
            least = min(least, (np.float64(square).view(np.int64) & ~index) | np.int64(n))
        c = begin + np.uint64(least & index)
        points[4, query], points[5, query] = (x[c] - qx) ** 2 + (y[c] - qy) ** 2 + (z[c] - qz) ** 2, pool[3, c]


@kernel
def enclose(points: np.ndarray, first: int, stop: int, box: np.ndarray) -> int:
    """Write the centre and half-sides of the queries' box. Returns its longest axis."""
    for axis in range(3):
        values = points[axis].view(np.int64)
        low, high = _MOST, -_MOST
        for n in range(np.uint64(first), np.uint64(stop)):
            low, high = min(low, _ordered(values[n])), max(high, _ordered(values[n]))
        start, end = np.int64(_ordered(low)).view(np.float64), np.int64(_ordered(high)).view(np.float64)
        box[axis], box[3 + axis] = (start + end) / 2, (end - start) / 2
    return 0 if box[3] >= max(box[4], box[5]) else 1 if box[4] >= box[5] else 2


@kernel
def _ordered(bits: int) -> int:
    """A float's bits as an integer that sorts like it, and back. Comparing those vectorises."""
    return bits ^ ((bits >> 63) & _MOST)


@kernel
def partition(points: np.ndarray, first: int, stop: int, axis: int, middle: float) -> int:
    """Move the queries below the middle to the front. Returns where the others begin."""
    values = points[axis]
    low, high = np.uint64(first), np.uint64(stop)
    while True:
        while low < high and values[low] < middle:
            low += _ONE
        while low < high and values[high - _ONE] >= middle:
            high -= _ONE
        if low == high:
            return np.int64(low)
        high -= _ONE
        for row in range(4):
            points[row, low], points[row, high] = points[row, high], points[row, low]
        low += _ONE


@kernel
def with_room(source: np.ndarray, rows: int, filled: int, room: int) -> np.ndarray:
    """A larger copy of the first columns. Three rows gain a fourth, which numbers the columns."""
    copy = np.empty((rows, room))
    for row in range(4):
        for n in range(filled):
            copy[row, n] = source[row, n] if row < len(source) else n
    return copy


@kernel
def nearest(queries: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each column of the 3×n queries, the distance to the nearest column of the targets, and its index."""
    count, candidates = queries.shape[1], targets.shape[1]
    points = with_room(queries, np.int64(6), count, count)
    pool = with_room(targets, np.int64(4), candidates, 4 * candidates)
    flags, box = np.empty(candidates + 8, np.uint8), np.empty(6)
    boxes = [(0, count, 0, candidates, 0)]
    while count and len(boxes):
        first, stop, low, high, depth = boxes.pop()
        if 2 * high - low + _LANES > pool.shape[1]:
            pool = with_room(pool, np.int64(4), high, 2 * pool.shape[1] + _LANES)
        axis = enclose(points, first, stop, box)
        if depth % 2 or stop - first <= _LEAF:  # Halving a box once drops too few candidates to pay for copying.
            low, high = high, _prune(pool, low, high, box, flags)
        split = first
        if stop - first > _LEAF and high - low > 8:
            split = partition(points, first, stop, axis, box[axis])
        if first < split < stop:
            boxes.append((first, split, low, high, depth + 1))
            boxes.append((split, stop, low, high, depth + 1))
        else:
            _brute_force(points, first, stop, pool, low, high)
    distances, partners = np.empty(count), np.empty(count, np.int64)
    for n in range(count):
        distances[int(points[3, n])] = np.sqrt(points[4, n])
        partners[int(points[3, n])] = int(points[5, n])
    return distances, partners
