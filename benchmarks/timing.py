"""Timing, and printing the results."""

import statistics
import time
import tracemalloc
from collections.abc import Callable

ROUNDS = 7
PATIENCE = 6.0  # Seconds, after which a slow contender gets no more rounds.


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def race(*contenders: Callable[[], object], patience: float = PATIENCE) -> list[float]:
    """Each one's median time. They take turns, so that a busy moment hits them alike. Warm them up first."""
    times: list[list[float]] = [[] for _ in contenders]
    for _ in range(ROUNDS):
        for taken, work in zip(times, contenders, strict=True):
            if sum(taken) < patience:
                time.sleep(0.05)  # OpenMP's threads spin for a while after their work.
                taken.append(seconds(work))
    return [statistics.median(taken) for taken in times]


def peak_megabytes(work: Callable[[], object]) -> float:
    """The most that Python, NumPy and Numba held at once, beyond what existed before."""
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def duration(value: float) -> str:
    return f"{value:.2f} s" if value >= 1 else f"{1000 * value:.{0 if value >= 0.02 else 1}f} ms"


def at_least(ratio: float, target: float) -> str:
    return f"{ratio:.1f}× ({'meets' if ratio >= target else 'MISSES'} {target:g}×)"


def at_most(ratio: float, target: float) -> str:
    return f"{ratio:.2f}× ({'meets' if ratio <= target else 'MISSES'} {target:g}×)"


def within(value: float, target: float) -> str:
    return f"{duration(value)} ({'meets' if value <= target else 'MISSES'} {duration(target)})"


def heading(title: str, *columns: str) -> None:
    print(f"\n### {title}\n")
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)
