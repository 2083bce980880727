"""Reading a volume between its voxels."""

import numpy as np

from .jit import kernel

NO_SHIFTS = (np.empty((0, 2, 2), np.float32),) * 3


@kernel
def _place(
    start: np.ndarray, step: np.ndarray, to_index: np.ndarray, shifts: tuple, shape: tuple, places: tuple
) -> None:
    """Where a row's voxels lie, counted from the source's corner. The first coordinate is -1 outside it."""
    (x0, y0, z0), (dx, dy, dz), (a, b, c, d, e, f, g, h, m) = start, step, to_index.ravel()
    for k in range(len(places[0])):
        u, v, w = shifts[0][k], shifts[1][k], shifts[2][k]
        x = x0 + dx * k + (a * u + b * v + c * w) + 0.5
        y = y0 + dy * k + (d * u + e * v + f * w) + 0.5
        z = z0 + dz * k + (g * u + h * v + m * w) + 0.5
        is_inside = (x >= 0) & (x < shape[0]) & (y >= 0) & (y < shape[1]) & (z >= 0) & (z < shape[2])
        places[0][k], places[1][k], places[2][k] = x if is_inside else -1.0, y, z


@kernel
def _nearest(source: np.ndarray, places: tuple, out: np.ndarray) -> None:
    for k in range(len(out)):
        if places[0][k] >= 0:
            out[k] = source[np.uint32(places[0][k]), np.uint32(places[1][k]), np.uint32(places[2][k])]


@kernel
def _linear(source: np.ndarray, places: tuple, out: np.ndarray) -> None:
    n0, n1, n2 = source.shape
    for k in range(len(out)):
        if places[0][k] < 0:
            continue
        x, y, z = max(places[0][k] - 0.5, 0.0), max(places[1][k] - 0.5, 0.0), max(places[2][k] - 0.5, 0.0)
        a, b, c = int(x), int(y), int(z)
        x, y, z = x - a, y - b, z - c
        # A neighbour with no weight is not read, so that its NaN cannot spread.
        d, e, f = min(a + (x > 0), n0 - 1), min(b + (y > 0), n1 - 1), min(c + (z > 0), n2 - 1)
        low = (source[a, b, c] * (1 - z) + source[a, b, f] * z) * (1 - y)
        low += (source[a, e, c] * (1 - z) + source[a, e, f] * z) * y
        high = (source[d, b, c] * (1 - z) + source[d, b, f] * z) * (1 - y)
        high += (source[d, e, c] * (1 - z) + source[d, e, f] * z) * y
        out[k] = low * (1 - x) + high * x


@kernel
def pull(
    source: np.ndarray, affine: np.ndarray, shifts: tuple, to_index: np.ndarray, linear: bool, out: np.ndarray
) -> None:
    """Fill ``out[v]`` from the source at index ``affine @ v + to_index @ shifts[v]``.

    The shifts are three arrays, which may be empty. A place more than half a voxel outside the source, or with a NaN
    shift, keeps the value that ``out`` has. Nearest-neighbour rounds halves up, as ITK does.
    """
    length = out.shape[2]
    places, still = (np.empty(length), np.empty(length), np.empty(length)), np.zeros(length, np.float32)
    start, step = np.empty(3), affine[:, 2]
    for i in range(out.shape[0]):
        for j in range(out.shape[1]):
            for axis in range(3):
                start[axis] = affine[axis, 0] * i + affine[axis, 1] * j + affine[axis, 3]
            rows = (shifts[0][i, j], shifts[1][i, j], shifts[2][i, j]) if len(shifts[0]) else (still, still, still)
            _place(start, step, to_index, rows, source.shape, places)
            if linear:
                _linear(source, places, out[i, j])
            else:
                _nearest(source, places, out[i, j])
