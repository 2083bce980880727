"""Order statistics without sorting.

Distances on a grid are mostly ties, which counting settles at once. NumPy's `partition` moves them all, and on some
processors with AVX-512 it is slower than a sort.
"""

import numpy as np

from .jit import kernel

_SAMPLE = 15


@kernel
def _guess(values: np.ndarray, rank: int) -> float:
    """From an evenly spread sample, a value a little nearer the median than that rank, so few lie on its side."""
    step = len(values) // _SAMPLE + 1
    wanted, best, least = rank // step + (1 if 2 * rank < len(values) else -2), values[0], len(values) + 3
    for n in range(step // 2, len(values), step):
        lower = 0
        for other in range(step // 2, len(values), step):
            lower += values[other] < values[n]
        if abs(lower - wanted) < least:
            best, least = values[n], abs(lower - wanted)
    return best


@kernel
def ranked(values: np.ndarray, rank: int) -> tuple[float, float]:
    """The value of a rank counted from 0, and that of the next rank, which is infinite after the last."""
    kept, ceiling = np.empty(len(values)), np.inf
    while True:
        pivot, lower, higher = _guess(values, rank), 0, 0
        for n in range(len(values)):
            lower += values[n] < pivot
            higher += values[n] > pivot
        reached = len(values) - higher
        if lower <= rank < reached - 1:
            return pivot, pivot
        sign, count = -1.0 if rank < lower else 1.0, np.uint64(0)
        for value in values:
            if sign * value > sign * pivot:
                kept[count] = value
                count += np.uint64(1)
        values = kept[:count]
        if rank < lower:
            ceiling = pivot
        elif rank < reached:
            for value in values:
                ceiling = min(ceiling, value)
            return pivot, ceiling
        else:
            rank -= reached
