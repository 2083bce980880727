"""The names of a method's runs. Each is scored by itself, and the statistics count them as one method."""

import re
from collections.abc import Iterable

_SEED = re.compile(r"(?<=.) \(seed [^()]+\)(?=$|\+)")  # A post-processing step may follow.


def run_name(method: str, seed: str) -> str:
    return f"{method} (seed {seed})"


def method_of_run(name: str) -> str:
    """Any other name is its own method."""
    return _SEED.sub("", name, count=1)


def by_method(names: Iterable[str]) -> dict[str, tuple[str, ...]]:
    runs: dict[str, tuple[str, ...]] = {}
    for name in names:
        method = method_of_run(name)
        runs[method] = (*runs.get(method, ()), name)
    return runs
