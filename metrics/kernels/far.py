"""Exact nearest neighbours between any two point sets, at a cost that does not grow with their gap.

The queries are split into ever smaller boxes. For a box with centre m and half-sides h, let c be the
candidate nearest to m. Another candidate p can be nearest to some point of the box only if
``|p - m|² - |c - m|² <= 2 Σ h |p - c|``. Few survive, and small boxes are finished by brute force.

Indices are unsigned throughout, which lets the loops vectorise.
"""

import numpy as np

from .jit import kernel, leading_zeros, lesser, load_word, rough_kernel, trailing_zeros

# The numbered queries; the candidates and their names; room for flags and for a box; and the largest coordinate.
Search = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray, float]
Boxes = list[tuple[int, int, int, int]]  # Each one's first query and the one after its last, its candidates and depth.
_LEAF = 48
_LANES = 16
_NOWHERE = 1e38
_MOST = 0x7FFFFFFFFFFFFFFF
_NORMAL = 1e-300  # Other libraries can make the processor take subnormal numbers for 0.
_ONE = np.uint64(1)
# Relative room for single precision, in a coordinate and in a squared distance. With too little, the nearest is lost.
_POSITION_ROUNDING = 1e-6
_SQUARE_ROUNDING = 4e-6


@rough_kernel
def _prune(search: Search, stop: int, slack: float) -> int:
    """Of the first ``stop`` candidates, move those that the box needs to the front. Returns their count.

    Single precision is twice as fast. The bound has room for its rounding, at coordinates of up to ``extent``.
    """
    _, pool, names, flags, box, extent = search
    x, y, z = pool[0], pool[1], pool[2]
    mx, my, mz = np.float32(box[0]), np.float32(box[1]), np.float32(box[2])
    hx, hy, hz = np.float32(2 * box[3]), np.float32(2 * box[4]), np.float32(2 * box[5])
    count, least, c = np.uint64(stop), np.float32(_NOWHERE), np.uint64(0)
    # Any candidate is a valid c, and a near one is as good as the nearest, so the list is only sampled.
    for n in range(np.uint64(0), count, _ONE + (count >> np.uint64(8))):
        dx, dy, dz = x[n] - mx, y[n] - my, z[n] - mz
        square = dx * dx + dy * dy + dz * dz
        least, c = (square, n) if square < least else (least, c)
    cx, cy, cz = x[c], y[c], z[c]
    reach = np.sqrt(least) + hx + hy + hz + _POSITION_ROUNDING * extent
    bound = np.float32(least + slack + _SQUARE_ROUNDING * (slack + reach * (reach + extent)))
    for n in range(count):
        dx, dy, dz = x[n] - mx, y[n] - my, z[n] - mz
        flags[n] = (
            dx * dx + dy * dy + dz * dz - hx * abs(x[n] - cx) - hy * abs(y[n] - cy) - hz * abs(z[n] - cz) <= bound
        )
    end = np.uint64(0)
    flags[stop : stop + 64] = 0
    for block in range(0, stop, 64):
        kept = 0
        for eighth in range(8):  # The product gathers a bit from each of eight bytes.
            kept |= ((load_word(flags, block + 8 * eighth) * 0x0102040810204080) >> 56 & 0xFF) << (8 * eighth)
        while kept:
            n = np.uint64(block + trailing_zeros(kept))
            x[end], x[n], y[end], y[n], z[end], z[n] = x[n], x[end], y[n], y[end], z[n], z[end]
            names[end], names[n] = names[n], names[end]
            end, kept = end + _ONE, kept & (kept - 1)
    return np.int64(end)


@rough_kernel
def _brute_force(
    points: np.ndarray, first: int, stop: int, targets: np.ndarray, names: np.ndarray, gathered: np.ndarray
) -> None:
    """Write into rows 0 and 1 of the queries the least squared distance to a named target, and that name."""
    x, y, z = gathered[0], gathered[1], gathered[2]
    padded = (len(names) + _LANES - 1) // _LANES * _LANES  # The vector loop then leaves no remainder.
    for n in range(padded):
        name = names[min(n, len(names) - 1)]
        x[n], y[n], z[n] = targets[0, name], targets[1, name], targets[2, name]
    index = (1 << (64 - leading_zeros(padded))) - 1  # A value's last bits carry its place.
    for query in range(np.uint64(first), np.uint64(stop)):
        qx, qy, qz, least = points[0, query], points[1, query], points[2, query], _NOWHERE
        for n in range(np.uint64(padded)):
            dx, dy, dz = x[n] - qx, y[n] - qy, z[n] - qz
            bits = np.float64(_NORMAL + dx * dx + dy * dy + dz * dz).view(np.int64)
            least = lesser(least, np.int64((bits & ~index) | np.int64(n)).view(np.float64))
        name = names[min(np.float64(least).view(np.int64) & index, len(names) - 1)]
        dx, dy, dz = targets[0, name] - qx, targets[1, name] - qy, targets[2, name] - qz
        points[0, query], points[1, query] = dx * dx + dy * dy + dz * dz, name


@kernel
def _enclose(points: np.ndarray, first: int, stop: int, box: np.ndarray) -> int:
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
def _partition(points: np.ndarray, first: int, stop: int, axis: int, middle: float) -> int:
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
def _numbered(source: np.ndarray) -> np.ndarray:
    """Three rows with a fourth, which numbers the columns."""
    copy = np.empty((4, source.shape[1]))
    for row in range(4):
        for n in range(source.shape[1]):
            copy[row, n] = source[row, n] if row < 3 else n
    return copy


@kernel
def begin(queries: np.ndarray, targets: np.ndarray) -> tuple[Search, Boxes]:
    """Both are 3×n."""
    count, candidates = queries.shape[1], targets.shape[1]
    pool, names, extent = np.empty((3, candidates), np.float32), np.empty(candidates, np.uint32), 0.0
    for axis in range(3):
        for n in range(candidates):
            pool[axis, n], names[n] = targets[axis, n], n
            extent = -lesser(-extent, -abs(targets[axis, n]))
    boxes = [(0, count, candidates, 0)]
    if not count:
        boxes.pop()
    return (_numbered(queries), pool, names, np.empty(candidates + 64, np.uint8), np.empty(6), extent), boxes


@kernel
def next_box(search: Search, boxes: Boxes, slack: float) -> tuple[int, int, int]:
    """A small box's span of queries, and how many of the first names are its candidates.

    They include all whose squared distance to any of its queries is within the ``slack`` of the least.
    """
    points, box = search[0], search[4]
    # A box's candidates are the pool's first. Its halves only reorder those, so the pool is never copied.
    first, stop, candidates, depth = boxes.pop()
    while True:
        axis = _enclose(points, first, stop, box)
        if depth % 2 or stop - first <= _LEAF:  # Halving a box once drops too few candidates to pay for the test.
            candidates = _prune(search, candidates, slack)
        split = first
        if stop - first > _LEAF and candidates > _LANES:
            split = _partition(points, first, stop, axis, box[axis])
        if not first < split < stop:
            return first, stop, candidates
        depth += 1
        boxes.append((first, split, candidates, depth))
        first = split


@kernel
def nearest(queries: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each column of the 3×n queries, the distance to the nearest column of the targets, and its index."""
    search, boxes = begin(queries, targets)
    count, points, names, gathered = queries.shape[1], search[0], search[2], np.empty((3, 1000))
    while len(boxes):
        first, stop, candidates = next_box(search, boxes, 0.0)
        if candidates + _LANES > gathered.shape[1]:
            gathered = np.empty((3, 2 * candidates))
        _brute_force(points, first, stop, targets, names[:candidates], gathered)
    distances, partners = np.empty(count), np.empty(count, np.int64)
    for n in range(count):
        distances[int(points[3, n])] = np.sqrt(points[0, n])
        partners[int(points[3, n])] = int(points[1, n])
    return distances, partners
