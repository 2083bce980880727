"""The names of a method's runs. Each is scored by itself, and the statistics count them as one method."""

import re
from collections.abc import Iterable

_SEED = re.compile(r"(?<=.) \(seed ([^()]+)\)(?=$|\+)")  # A post-processing step may follow.


def run_name(method: str, seed: str) -> str:
    return f"{method} (seed {seed})"


def method_of_run(name: str) -> str:
    """Any other name is its own method."""
    return _SEED.sub("", name, count=1)


def seed_of_run(name: str) -> str:
    seed = _SEED.search(name)
    return seed[1] if seed else ""


def unprocessed(name: str) -> str:
    """A run's name without the post-processing step that may follow it."""
    seed = _SEED.search(name)
    return name[: seed.end()] if seed else name


def by_method(names: Iterable[str]) -> dict[str, tuple[str, ...]]:
    runs: dict[str, tuple[str, ...]] = {}
    for name in names:
        method = method_of_run(name)
        runs[method] = (*runs.get(method, ()), name)
    return runs
