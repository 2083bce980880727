"""Exact nearest neighbours between any two point sets, at a cost that does not grow with their gap.

The queries are split into ever smaller boxes. For a box with centre m and half-sides h, let c be the
candidate nearest to m. Another candidate p can be nearest to some point of the box only if
``|p - m|² - |c - m|² <= 2 Σ h |p - c|``. Few survive, and small boxes are finished by brute force.

Indices are unsigned throughout, which lets the loops vectorise.
"""

import numpy as np

from .jit import kernel

_LEAF = 48
_ONE = np.uint64(1)


@kernel
def _prune(pool: np.ndarray, first: int, stop: int, box: np.ndarray, work: np.ndarray) -> int:
    """Copy the candidates in ``first:stop`` that the box needs to ``stop:``. Returns their end."""
    x, y, z, names = pool[0], pool[1], pool[2], pool[3]
    mx, my, mz, hx, hy, hz = box[0], box[1], box[2], box[3], box[4], box[5]
    begin, count = np.uint64(first), np.uint64(stop - first)
    bits = work.view(np.int64)
    for n in range(count):
        work[n] = (x[begin + n] - mx) ** 2 + (y[begin + n] - my) ** 2 + (z[begin + n] - mz) ** 2
    # Positive floats sort like their bits. Any candidate is a valid c, so the low bits can carry its index.
    least = np.int64(0x7FFFFFFFFFFFFFFF)
    for n in range(count):
        least = min(least, (bits[n] & ~0xFFFFFFFF) | np.int64(n))
    c = np.uint64(least & 0xFFFFFFFF)
    cx, cy, cz, bound = x[begin + c], y[begin + c], z[begin + c], work[c] * (1 + 1e-12)
    for n in range(count):
        work[n] -= 2 * (hx * abs(x[begin + n] - cx) + hy * abs(y[begin + n] - cy) + hz * abs(z[begin + n] - cz))
    kept = np.uint64(0)
    for n in range(count):
        keep = work[n] <= bound
        bits[kept] = begin + n
        kept += np.uint64(keep)
    end = np.uint64(stop)
    for n in range(kept):
        source = np.uint64(bits[n])
        x[end + n], y[end + n], z[end + n], names[end + n] = x[source], y[source], z[source], names[source]
    return np.int64(end + kept)


@kernel
def _brute_force(points: np.ndarray, first: int, stop: int, pool: np.ndarray, low: int, high: int) -> None:
    """Fill rows 4 and 5 of the queries with the least squared distance and its candidate."""
    x, y, z, best, partner = points[0], points[1], points[2], points[4], points[5]
    begin, count = np.uint64(first), np.uint64(stop - first)
    for n in range(count):
        best[begin + n] = np.inf
    for c in range(np.uint64(low), np.uint64(high)):
        cx, cy, cz, name = pool[0, c], pool[1, c], pool[2, c], pool[3, c]
        for n in range(begin, begin + count):
            square = (x[n] - cx) ** 2 + (y[n] - cy) ** 2 + (z[n] - cz) ** 2
            old, old_partner = best[n], partner[n]
            partner[n] = name if square < old else old_partner
            best[n] = square if square < old else old


@kernel
def enclose(points: np.ndarray, first: int, stop: int, box: np.ndarray) -> int:
    """Write the centre and half-sides of the queries' box. Returns its longest axis."""
    x, y, z = points[0], points[1], points[2]
    x0, y0, z0 = x1, y1, z1 = x[first], y[first], z[first]
    for n in range(np.uint64(first), np.uint64(stop)):
        x0, y0, z0 = min(x0, x[n]), min(y0, y[n]), min(z0, z[n])
        x1, y1, z1 = max(x1, x[n]), max(y1, y[n]), max(z1, z[n])
    box[0], box[1], box[2] = (x0 + x1) / 2, (y0 + y1) / 2, (z0 + z1) / 2
    box[3], box[4], box[5] = (x1 - x0) / 2, (y1 - y0) / 2, (z1 - z0) / 2
    return 0 if box[3] >= max(box[4], box[5]) else 1 if box[4] >= box[5] else 2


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
    work, box = np.empty(candidates), np.empty(6)
    boxes = [(0, count, 0, candidates)]
    while count and len(boxes):
        first, stop, low, high = boxes.pop()
        if 2 * high - low > pool.shape[1]:
            pool = with_room(pool, np.int64(4), high, 2 * pool.shape[1])
        axis = enclose(points, first, stop, box)
        low, high = high, _prune(pool, low, high, box, work)
        split = first
        if stop - first > _LEAF and high - low > 8:
            split = partition(points, first, stop, axis, box[axis])
        if first < split < stop:
            boxes.append((first, split, low, high))
            boxes.append((split, stop, low, high))
        else:
            _brute_force(points, first, stop, pool, low, high)
    distances, partners = np.empty(count), np.empty(count, np.int64)
    for n in range(count):
        distances[int(points[3, n])] = np.sqrt(points[4, n])
        partners[int(points[3, n])] = int(points[5, n])
    return distances, partners
