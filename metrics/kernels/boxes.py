"""Sorting 3×n places in a box from -1 to 1: into cells, and into cones around directions."""

import numpy as np

from .jit import kernel, rough_kernel


@kernel
def cells(places: np.ndarray, count: int, ndim: int) -> np.ndarray:
    """Each place's cell among ``count`` along each of its first axes. Beyond the box, it is the nearest."""
    numbers = np.zeros(places.shape[1], np.int64)
    for axis in range(ndim):
        for n in range(len(numbers)):
            numbers[n] = numbers[n] * count + min(max(int((places[axis, n] + 1) * count / 2 + 1e-9), 0), count - 1)
    return numbers


@rough_kernel
def tally(places: np.ndarray, signed: np.ndarray, limit: float, directions: np.ndarray, cosine: float) -> np.ndarray:
    """For the cone around each direction: how many of the places it holds, and how many of those have a value
    below minus the limit, and above the limit."""
    counts, least = np.zeros((3, len(directions))), np.empty(len(signed))
    x, y, z = places[0], places[1], places[2]
    for n in range(len(signed)):
        least[n] = cosine * np.sqrt(x[n] * x[n] + y[n] * y[n] + z[n] * z[n])
    for cone in range(len(directions)):
        a, b, c = directions[cone, 0], directions[cone, 1], directions[cone, 2]
        held = below = above = 0
        for n in range(len(signed)):
            is_inside = a * x[n] + b * y[n] + c * z[n] > least[n]
            held += is_inside
            below += is_inside & (signed[n] < -limit)
            above += is_inside & (signed[n] > limit)
        counts[0, cone], counts[1, cone], counts[2, cone] = held, below, above
    return counts


@kernel
def first_known(halves: np.ndarray, choices: np.ndarray) -> np.ndarray:
    """For each list of rows, and in each column, the first value that is not NaN.

    The values are the bits of half floats, which Numba lacks. With no branch, many columns take one instruction.
    """
    found = np.empty((len(choices), halves.shape[1]), np.uint16)
    for place in range(len(choices)):
        known = found[place]
        known[:] = halves[choices[place, 0]]
        for row in choices[place, 1:]:
            other = halves[row]
            for column in range(len(known)):
                first, second = known[column], other[column]
                is_nan = np.uint16(first & np.uint16(0x7FFF)) > np.uint16(0x7C00)
                known[column] = second if is_nan else first
    return found
