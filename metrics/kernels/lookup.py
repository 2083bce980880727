"""Finding voxels and runs in a set of runs. Any order of queries is right, and a rising one is quickest."""

import numpy as np

from .jit import kernel
from .runs import FIELD, ROW

_STEPS = 4  # Edges that are tried in turn before a bisection.


@kernel
def _passed(edges: np.ndarray, key: int, guess: int) -> int:
    """How many edges are at or before a key."""
    low, high = guess, len(edges)
    if guess and edges[guess - 1] > key:
        low, high = 0, guess
    for _ in range(_STEPS):
        if low == high or edges[low] > key:
            return low
        low += 1
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if edges[middle] > key else (middle + 1, high)
    return low


@kernel
def passed(edges: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """For each key, how many edges are at or before it. The count is odd inside the set."""
    counts, count = np.empty(len(keys), np.int64), np.int64(0)
    for n in range(len(keys)):
        counts[n] = count = _passed(edges, keys[n], count)
    return counts


@kernel
def beside(edges: np.ndarray, keys: np.ndarray, across: int) -> np.ndarray:
    """Whether each voxel, or any of its neighbours, is in the set. The next plane lies ``across`` keys away."""
    found = np.zeros(len(keys), np.bool_)
    for row in range(9):
        shift, count = (row // 3 - 1) * across + (row % 3 - 1) * ROW, np.int64(0)
        for n in range(len(keys)):
            if not found[n]:
                count = _passed(edges, keys[n] + shift - 1, count)
                found[n] = count % 2 == 1 or (count < len(edges) and edges[count] <= keys[n] + shift + 1)
    return found


@kernel
def shared(edges: np.ndarray, numbers: np.ndarray, starts: np.ndarray, stops: np.ndarray, owners: np.ndarray) -> list:
    """Which numbered runs share voxels with which owners' runs, as triples of a number, an owner and a count.

    The owners' runs rise by their starts, and may overlap. One pair may have several triples.
    """
    found = [(np.int64(0), np.int64(0), np.int64(0)) for _ in range(0)]
    first = np.int64(0)
    for run in range(len(numbers)):
        start, stop = edges[2 * run], edges[2 * run + 1]
        first = other = _passed(starts, start & ~FIELD, first)
        while other < len(starts) and starts[other] < stop:
            count = min(stop, stops[other]) - max(start, starts[other])
            if count > 0:
                if len(found) and found[-1][0] == numbers[run] and found[-1][1] == owners[other]:
                    count += found.pop()[2]
                found.append((numbers[run], owners[other], count))
            other += 1
    return found
