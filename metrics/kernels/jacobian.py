"""Differentiating a field. Vectors are tuples, which stay in registers, so that the loop over a row is vectorised."""

import numpy as np

from .jit import Function, kernel

Vector = tuple[float, float, float]
_ZERO = np.float32(0)


def _small(function: Function) -> Function:
    return kernel(function, fastmath={"contract"}, forceinline=True)


@_small
def _at(parts: tuple, place: int) -> Vector:
    index = np.uint64(place)
    return parts[0][index], parts[1][index], parts[2][index]


@_small
def _plus(a: Vector, b: Vector) -> Vector:
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


@_small
def _minus(a: Vector, b: Vector) -> Vector:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@_small
def _times(a: Vector, factor: float) -> Vector:
    return a[0] * factor, a[1] * factor, a[2] * factor


@_small
def _cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@_small
def _dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@_small
def _negative(a: Vector, b: Vector, sign: float) -> float:
    """How far their signed product is below 0. NaN is not."""
    product = sign * _dot(a, b)
    return -product if product < _ZERO else _ZERO


@_small
def _both(normal: Vector, forwards: Vector, backwards: Vector, sign: float) -> float:
    return _negative(normal, forwards, sign) + _negative(normal, backwards, sign)


@_small
def _reach(index: int, length: int, stride: int) -> tuple[int, int, float]:
    """The offsets of the neighbours before and after, and 1 over their distance. At the border, one is itself."""
    before, after = int(index > 0), int(index < length - 1)
    return before * stride, after * stride, np.float32(1 / max(before + after, 1))


@_small
def differentiate(
    parts: tuple, linear: np.ndarray, scale: float, first: int, determinants: np.ndarray, lost: np.ndarray
) -> None:
    """For the planes from ``first`` of a field's three ``parts``, with J = ``linear`` + ∂parts/∂index.

    ``determinants`` gets ``scale`` × det J by central differences, or NaN if any of those values is. At inner voxels,
    ``lost`` gets the volume of the tetrahedra that are turned inside out, averaged over the two ways to cut the cubes.
    """
    n0, n1, n2 = parts[0].shape
    flat = parts[0].ravel(), parts[1].ravel(), parts[2].ravel()
    x, y, z = [(np.float32(linear[0, n]), np.float32(linear[1, n]), np.float32(linear[2, n])) for n in range(3)]
    xy, xz, yz = _plus(x, y), _plus(x, z), _plus(y, z)
    # In a plane, there are four triangles, of which each comes twice, and no middle ones.
    factor, sign, middle_sign = np.float32(scale), np.float32(np.sign(scale)), np.float32(np.sign(scale) * (n0 > 1))
    share = np.float32(abs(scale) / (12 if n0 > 1 else 8))
    for plane in range(len(determinants)):
        i0, i1, per_i = _reach(first + plane, n0, n1 * n2)
        for j in range(n1):
            j0, j1, per_j = _reach(j, n1, n2)
            row, central, inside_out = ((first + plane) * n1 + j) * n2, determinants[plane, j], lost[plane, j]
            for start, stop in ((0, 1), (1, n2 - 1), (max(n2 - 1, 1), n2)):
                k0, k1, per_k = _reach(start, n2, 1)
                for k in range(start, stop):
                    at = row + k
                    here = _at(flat, at)
                    a0, a1 = _minus(here, _at(flat, at - i0)), _minus(_at(flat, at + i1), here)
                    b0, b1 = _minus(here, _at(flat, at - j0)), _minus(_at(flat, at + j1), here)
                    c0, c1 = _minus(here, _at(flat, at - k0)), _minus(_at(flat, at + k1), here)
                    a, b = _plus(x, _times(_plus(a0, a1), per_i)), _plus(y, _times(_plus(b0, b1), per_j))
                    central[np.uint64(k)] = factor * _dot(_cross(a, b), _plus(z, _times(_plus(c0, c1), per_k)))

                    a0, a1, b0, b1 = _plus(a0, x), _plus(a1, x), _plus(b0, y), _plus(b1, y)
                    c0, c1 = _plus(c0, z), _plus(c1, z)
                    volume = _both(_cross(a0, b0), c0, c1, sign) + _both(_cross(a0, b1), c0, c1, sign)
                    volume += _both(_cross(a1, b0), c0, c1, sign) + _both(_cross(a1, b1), c0, c1, sign)
                    # The tetrahedra in the middles of the cubes before and behind it are spanned by diagonals.
                    a, b = _minus(_at(flat, at + i1 + j1), here), _minus(_at(flat, at + j1 + k1), here)
                    c = _minus(_at(flat, at + i1 + k1), here)
                    volume += _negative(_cross(_plus(a, xy), _plus(b, yz)), _plus(c, xz), middle_sign)
                    a, b = _minus(here, _at(flat, at - i0 - j0)), _minus(here, _at(flat, at - j0 - k0))
                    c = _minus(here, _at(flat, at - i0 - k0))
                    volume += _negative(_cross(_plus(a, xy), _plus(b, yz)), _plus(c, xz), middle_sign)
                    inside_out[np.uint64(k)] = share * volume
