"""Reading a volume between its voxels, and differentiating a field."""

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


@kernel
def determinants(vectors: np.ndarray, constant: np.ndarray, basis: np.ndarray, first: int, out: np.ndarray) -> None:
    """Fill ``out`` with det(constant + basis @ ∂vectors/∂index), for the planes from ``first``.

    The differences are central, and one-sided at the edges. Any NaN among them, or at the voxel, gives NaN.
    """
    n0, n1, n2 = vectors.shape[:3]
    c00, c01, c02, c10, c11, c12, c20, c21, c22 = constant.ravel()
    b00, b01, b02, b10, b11, b12, b20, b21, b22 = basis.ravel()
    rows = np.empty((3, 3, n2), np.float32)
    for plane in range(out.shape[0]):
        i = first + plane
        i0, i1 = max(i - 1, 0), min(i + 1, n0 - 1)
        for j in range(n1):
            j0, j1 = max(j - 1, 0), min(j + 1, n1 - 1)
            per_i, per_j = np.float32(1 / max(i1 - i0, 1)), np.float32(1 / max(j1 - j0, 1))
            for part in range(3):
                for k in range(n2):
                    rows[part, 0, k] = (vectors[i1, j, k, part] - vectors[i0, j, k, part]) * per_i
                    rows[part, 1, k] = (vectors[i, j1, k, part] - vectors[i, j0, k, part]) * per_j
                line = vectors[i, j, :, part]
                for k in range(n2 - 2):
                    rows[part, 2, k + 1] = (line[k + 2] - line[k]) * np.float32(0.5) + np.float32(0) * line[k + 1]
                rows[part, 2, 0] = line[min(1, n2 - 1)] - line[0]
                rows[part, 2, n2 - 1] = line[n2 - 1] - line[max(n2 - 2, 0)]
            for k in range(n2):
                u, v, w = rows[0, 0, k], rows[1, 0, k], rows[2, 0, k]
                a, d, g = (
                    c00 + b00 * u + b01 * v + b02 * w,
                    c10 + b10 * u + b11 * v + b12 * w,
                    c20 + b20 * u + b21 * v + b22 * w,
                )
                u, v, w = rows[0, 1, k], rows[1, 1, k], rows[2, 1, k]
                b, e, h = (
                    c01 + b00 * u + b01 * v + b02 * w,
                    c11 + b10 * u + b11 * v + b12 * w,
                    c21 + b20 * u + b21 * v + b22 * w,
                )
                u, v, w = rows[0, 2, k], rows[1, 2, k], rows[2, 2, k]
                c, f, m = (
                    c02 + b00 * u + b01 * v + b02 * w,
                    c12 + b10 * u + b11 * v + b12 * w,
                    c22 + b20 * u + b21 * v + b22 * w,
                )
                out[plane, j, k] = a * (e * m - f * h) - b * (d * m - f * g) + c * (d * h - e * g)
