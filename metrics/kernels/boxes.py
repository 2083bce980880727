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
def first_known(codes: np.ndarray, columns: np.ndarray, values: np.ndarray) -> np.ndarray:
    """For each row of codes and each list of columns, the first of those codes' values that is not NaN."""
    found = np.empty((len(codes), len(columns)), np.float32)
    for row in range(len(codes)):
        for place in range(len(columns)):
            for column in columns[place]:
                found[row, place] = values[codes[row, column]]
                if not np.isnan(found[row, place]):
                    break
    return found
