"""Reading a volume at other places than its own voxels."""

import numpy as np

from .jit import kernel


@kernel
def pull(
    source: np.ndarray, affine: np.ndarray, shifts: np.ndarray, to_index: np.ndarray, linear: bool, out: np.ndarray
) -> None:
    """Fill ``out[v]`` from the source at index ``affine @ v + to_index @ shifts[v]``.

    ``shifts`` may be empty. A place more than half a voxel outside the source, or with a NaN shift, keeps
    the value that ``out`` has. Nearest-neighbour rounds halves up, as ITK does.
    """
    n0, n1, n2 = source.shape
    for i in range(out.shape[0]):
        for j in range(out.shape[1]):
            x0 = affine[0, 0] * i + affine[0, 1] * j + affine[0, 3]
            y0 = affine[1, 0] * i + affine[1, 1] * j + affine[1, 3]
            z0 = affine[2, 0] * i + affine[2, 1] * j + affine[2, 3]
            for k in range(out.shape[2]):
                x, y, z = x0 + affine[0, 2] * k, y0 + affine[1, 2] * k, z0 + affine[2, 2] * k
                if len(shifts):
                    u, v, w = shifts[i, j, k, 0], shifts[i, j, k, 1], shifts[i, j, k, 2]
                    x += to_index[0, 0] * u + to_index[0, 1] * v + to_index[0, 2] * w
                    y += to_index[1, 0] * u + to_index[1, 1] * v + to_index[1, 2] * w
                    z += to_index[2, 0] * u + to_index[2, 1] * v + to_index[2, 2] * w
                if not (0 <= x + 0.5 < n0 and 0 <= y + 0.5 < n1 and 0 <= z + 0.5 < n2):
                    continue
                if not linear:
                    out[i, j, k] = source[np.uint32(x + 0.5), np.uint32(y + 0.5), np.uint32(z + 0.5)]
                    continue
                x, y, z = max(x, 0.0), max(y, 0.0), max(z, 0.0)
                a, b, c = int(x), int(y), int(z)
                x, y, z = x - a, y - b, z - c
                # A neighbour with no weight is not read, so that its NaN cannot spread.
                d, e, f = min(a + (x > 0), n0 - 1), min(b + (y > 0), n1 - 1), min(c + (z > 0), n2 - 1)
                low = (source[a, b, c] * (1 - z) + source[a, b, f] * z) * (1 - y)
                low += (source[a, e, c] * (1 - z) + source[a, e, f] * z) * y
                high = (source[d, b, c] * (1 - z) + source[d, b, f] * z) * (1 - y)
                high += (source[d, e, c] * (1 - z) + source[d, e, f] * z) * y
                out[i, j, k] = low * (1 - x) + high * x
