"""Set algebra on runs of voxels.

A voxel's three indices are packed into one integer key, slowest axis first. A set of voxels is then a
sorted array of edges, ``[start, stop, start, stop, ...]``, and moving it is adding a constant.
"""

import numpy as np

from .jit import kernel

BITS = 21
FIELD = (1 << BITS) - 1
ROW = 1 << BITS
PLANE = 1 << (2 * BITS)
BIAS = 1 << (BITS - 1)  # Keeps negative indices, which dilation makes, inside their field.
ORIGIN = BIAS * (PLANE + ROW + 1)

# Truth tables for `combine`: bit (in_first + 2 * in_second) says whether a voxel is kept.
INTERSECTION = 0b1000
UNION = 0b1110
DIFFERENCE = 0b0010


@kernel
def combine(first: np.ndarray, second: np.ndarray, table: int) -> np.ndarray:
    """The intersection, union or difference of two sets."""
    edges = np.empty(len(first) + len(second) + 1, np.int64)
    i = j = count = 0
    while i < len(first) and j < len(second):
        a, b = first[np.uint64(i)], second[np.uint64(j)]
        i += a <= b
        j += b <= a
        edges[np.uint64(count)] = min(a, b)
        count += ((table >> ((i & 1) + 2 * (j & 1))) ^ count) & 1
    while table & 0b0010 and i < len(first):
        edges[count] = first[i]
        count, i = count + 1, i + 1
    while table & 0b0100 and j < len(second):
        edges[count] = second[j]
        count, j = count + 1, j + 1
    return edges[:count].copy()


@kernel
def size(edges: np.ndarray) -> int:
    """The number of voxels."""
    total = 0
    for run in range(len(edges) // 2):
        total += edges[2 * run + 1] - edges[2 * run]
    return total


@kernel
def _intersect(first: np.ndarray, second: np.ndarray, shift: int) -> np.ndarray:
    """What two sets share once the second is moved. Steps by runs, so twice as fast as `combine`."""
    edges = np.empty(len(first) + len(second) + 2, np.int64)
    one, two = np.uint64(1), np.uint64(2)
    i = j = count = np.uint64(0)
    while i < np.uint64(len(first)) and j < np.uint64(len(second)):
        a, b = first[i + one], second[j + one] + shift
        start, stop = max(first[i], second[j] + shift), min(a, b)
        edges[count], edges[count + one] = start, stop
        count += two * np.uint64(start < stop)
        i += two * np.uint64(a <= b)
        j += two * np.uint64(b <= a)
    return edges[:count]


@kernel
def overlap(first: np.ndarray, second: np.ndarray) -> tuple[int, int, int]:
    """The sizes of the first set, the second, and their intersection."""
    return size(first), size(second), size(_intersect(first, second, np.int64(0)))


@kernel
def _reach(edges: np.ndarray, at: int, key: int) -> int:
    """The first run from ``at`` that ends after a key. The last run must be one that ends after all."""
    at += np.uint64(2 * (edges[at + np.uint64(1)] <= key))
    at += np.uint64(2 * (edges[at + np.uint64(1)] <= key))
    while edges[at + np.uint64(1)] <= key:
        at += np.uint64(2)
    return at


@kernel
def boundary(edges: np.ndarray, across: int) -> np.ndarray:
    """The voxels that end a run or lack a neighbour in the next rows, which lie `ROW` and ``across`` keys away."""
    runs = np.empty(len(edges) + 2, np.int64)
    for n in range(len(edges)):
        runs[n] = edges[n]
    runs[-2] = runs[-1] = np.iinfo(np.int64).max - PLANE
    found = np.empty(5 * len(edges) + 2, np.int64)
    one = np.uint64(1)
    a = b = c = d = count = np.uint64(0)
    for run in range(len(edges) // 2):
        start, stop = edges[2 * run], edges[2 * run + 1]
        key = start + 1
        found[count] = start
        # Each round takes the stretch from the key that the four neighbouring runs share: it is interior.
        while key < stop - 1:
            a, b = _reach(runs, a, key - ROW), _reach(runs, b, key + ROW)
            c, d = _reach(runs, c, key - across), _reach(runs, d, key + across)
            low = max(key, runs[a] + ROW, runs[b] - ROW, runs[c] + across, runs[d] - across)
            key = min(
                stop - 1, runs[a + one] + ROW, runs[b + one] - ROW, runs[c + one] + across, runs[d + one] - across
            )
            found[count + one], found[count + one + one] = low, key
            count += np.uint64(2 * (low < key))
            key = max(key, low)
        found[count + one] = stop
        count += one + one
    return found[:count].copy()


@kernel
def keys(edges: np.ndarray) -> np.ndarray:
    """The key of every voxel, in order."""
    found = np.empty(size(edges), np.int64)
    count = 0
    for run in range(len(edges) // 2):
        for key in range(edges[2 * run], edges[2 * run + 1]):
            found[count] = key
            count += 1
    return found


@kernel
def from_keys(voxel_keys: np.ndarray) -> np.ndarray:
    """The edges of distinct keys in rising order."""
    edges, count = np.empty(2 * len(voxel_keys), np.int64), 0
    for key in voxel_keys:
        if not count or edges[count - 1] != key:
            edges[count] = key
            count += 2
        edges[count - 1] = key + 1
    return edges[:count].copy()


@kernel
def widened(edges: np.ndarray, source: np.ndarray, step: int) -> np.ndarray:
    """A set, with another that is moved a step forwards and a step back."""
    return combine(combine(edges, source + step, np.int64(UNION)), source + -step, np.int64(UNION))


@kernel
def bounds(edges: np.ndarray) -> tuple[int, int, int, int, int, int]:
    """The first index along each axis of a set that is not empty, then the index past the last."""
    j0 = k0 = FIELD
    j1 = k1 = 0
    for run in range(len(edges) // 2):
        j = (edges[2 * run] >> BITS) & FIELD
        j0, j1 = min(j0, j), max(j1, j + 1)
        k0, k1 = min(k0, edges[2 * run] & FIELD), max(k1, edges[2 * run + 1] & FIELD)
    i0, i1 = edges[0] >> (2 * BITS), (edges[-1] >> (2 * BITS)) + 1
    return i0 - BIAS, j0 - BIAS, k0 - BIAS, i1 - BIAS, j1 - BIAS, k1 - BIAS


@kernel
def paint(canvas: np.ndarray, edges: np.ndarray, value: int) -> None:
    """Write a value into the voxels of a set that fall on the canvas."""
    for run in range(len(edges) // 2):
        key = edges[2 * run]
        i, j = (key >> (2 * BITS)) - BIAS, ((key >> BITS) & FIELD) - BIAS
        if 0 <= i < canvas.shape[0] and 0 <= j < canvas.shape[1]:
            row = canvas[i, j]
            stop = min((edges[2 * run + 1] & FIELD) - BIAS, len(row))
            for k in range(max((key & FIELD) - BIAS, 0), stop):
                row[np.uint64(k)] = value


@kernel
def _root(parents: np.ndarray, run: int) -> int:
    while parents[run] != run:
        parents[run] = parents[parents[run]]
        run = parents[run]
    return run


@kernel
def components(edges: np.ndarray, corners: bool) -> np.ndarray:
    """Number each run by its connected part, from 0. Voxels join by faces, or also by edges and corners."""
    count = len(edges) // 2
    parents = np.arange(count)
    reach = 1 if corners else 0
    shifts = (ROW, PLANE, PLANE - ROW, PLANE + ROW)
    for neighbour in range(4 if corners else 2):
        first = 0
        for run in range(count):
            start = edges[2 * run] - shifts[neighbour] - reach
            stop = edges[2 * run + 1] - shifts[neighbour] + reach
            while edges[2 * first + 1] <= start:
                first += 1
            other = first
            while edges[2 * other] < stop:
                a, b = _root(parents, run), _root(parents, other)
                parents[max(a, b)] = min(a, b)
                other += 1
    numbers = np.empty(count, np.int64)
    parts = 0
    for run in range(count):
        if parents[run] == run:
            numbers[run] = parts
            parts += 1
        else:
            numbers[run] = numbers[_root(parents, run)]
    return numbers


@kernel
def positions(voxel_keys: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """The 3×n product of a matrix and the voxels' indices."""
    points = np.empty((3, len(voxel_keys)))
    for axis in range(3):
        a, b, c = matrix[axis, 0], matrix[axis, 1], matrix[axis, 2]
        for n in range(len(voxel_keys)):
            key = voxel_keys[n]
            i, j, k = (key >> (2 * BITS)) - BIAS, ((key >> BITS) & FIELD) - BIAS, (key & FIELD) - BIAS
            points[axis, n] = a * np.int32(i) + b * np.int32(j) + c * np.int32(k)
    return points


@kernel
def ranks(queries: np.ndarray, edges: np.ndarray, shift: int, out: np.ndarray) -> None:
    """For each query voxel, moved by a key shift, its place among a set's voxels, or -1 if it is not one of them."""
    count = run = before = 0
    for query in range(len(queries) // 2):
        for key in range(queries[2 * query] + shift, queries[2 * query + 1] + shift):
            while run < len(edges) and edges[np.uint64(run + 1)] <= key:
                before += edges[np.uint64(run + 1)] - edges[np.uint64(run)]
                run += 2
            is_in = run < len(edges) and edges[np.uint64(run)] <= key
            out[np.uint64(count)] = before + key - edges[np.uint64(run)] if is_in else -1
            count += 1


@kernel
def block_codes(corners: np.ndarray, edges: np.ndarray, shifts: np.ndarray) -> np.ndarray:
    """For each corner, bit n says whether the voxel at ``shifts[n]`` from it is in the set."""
    codes = np.zeros(size(corners), np.uint8)
    for bit in range(len(shifts)):
        count = run = 0
        for corner in range(len(corners) // 2):
            start, stop = corners[2 * corner] + shifts[bit], corners[2 * corner + 1] + shifts[bit]
            while run < len(edges) and edges[np.uint64(run + 1)] <= start:
                run += 2
            other = run
            while other < len(edges) and edges[np.uint64(other)] < stop:
                for key in range(max(start, edges[np.uint64(other)]), min(stop, edges[np.uint64(other + 1)])):
                    codes[np.uint64(count + key - start)] |= 1 << bit
                other += 2
            count += stop - start
    return codes


@kernel
def eroded(edges: np.ndarray, reaches: np.ndarray) -> np.ndarray:
    """The voxels v for which the set holds all from ``v + first`` to ``v + last``, for each pair of key shifts."""
    kept, fitting = edges, np.empty_like(edges)
    for first, last in reaches:
        count = 0
        for run in range(len(edges) // 2):
            fitting[count], fitting[count + 1] = edges[2 * run] - first, edges[2 * run + 1] - last
            count += 2 * (fitting[count] < fitting[count + 1])
        kept = _intersect(kept, fitting[:count], np.int64(0))
        if not len(kept):
            break
    return kept.copy()


@kernel
def mixed_corners(edges: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """The voxels whose block, reaching one step back along each axis, is partly in the set."""
    some = every = edges
    for step in steps:
        some, every = combine(some, some + step, np.int64(UNION)), _intersect(every, every, step)
    return combine(some, every, np.int64(DIFFERENCE))
