"""Simulated tables of scores. The first method is as good as the others, or better by the ``effect``."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
import pandas

from segsight.cohort import units
from segsight.cohort.misses import Misses
from segsight.cohort.units import Sampling
from segsight.cohort.values import Values
from segsight.options.runs import by_method, run_name
from segsight.scores.catalog import find_metric

Design = Callable[[np.random.Generator, int, float], Values]
_SLICES = 12
_PARTNERS = 4
_STEPS = np.sqrt([1, 2, 4])


def as_values(
    scores: Mapping[str, np.ndarray], cases: Sequence[str] = (), key: str = "dice", sampling: Sampling | None = None
) -> Values:
    """From each run's cases, or cases by structures. The cases' names say what is one unit, as in a real study."""
    table = np.array([np.reshape(one, (len(one), -1)) for one in scores.values()])
    _, count, labels = table.shape
    names = list(cases) or [f"c{number:04}" for number in range(count)]
    structures = [f"label {label + 1}" for label in range(labels)]
    run, case, label = np.indices(table.shape).reshape(3, -1)
    rows = pandas.DataFrame(
        {
            "case": np.take(names, case),
            "method": np.take(list(scores), run),
            "structure": np.take(structures, label),
            "label": label + 1,
            "status": np.where(table.ravel() == 0, "missed", "ok"),
            "at_fault": "",
            "diagonal": 300.0,
            key: table.ravel(),
        }
    )
    runs = by_method(scores)
    return Values(
        rows,
        find_metric(key),
        list(runs),
        structures,
        "mm",
        Misses(),
        sampling=sampling or units.by_names(pandas.Series(names, names)) or Sampling(),
        runs={method: own for method, own in runs.items() if len(own) > 1},
    )


def _difficulty(random: np.random.Generator, shape: int | tuple[int, int]) -> np.ndarray:
    return random.normal(0.8, 0.04, shape)


def _two(draw: Callable[[], np.ndarray], effect: float) -> dict[str, np.ndarray]:
    return {"a": draw() + effect, "b": draw()}


def independent(random: np.random.Generator, n: int, effect: float) -> Values:
    difficulty = _difficulty(random, n)
    return as_values(_two(lambda: random.normal(difficulty, 0.02), effect))


def clustered(random: np.random.Generator, n: int, effect: float) -> Values:
    """Each method has its own luck with each patient, whose slices differ little."""
    difficulty = _difficulty(random, n)
    cases = [f"patient{patient}_slice{number:02}" for patient in range(n) for number in range(_SLICES)]

    def draw() -> np.ndarray:
        return random.normal(random.normal(difficulty, 0.02).repeat(_SLICES), 0.005)

    return as_values(_two(draw, effect), cases)


def _skewed(random: np.random.Generator, n: int) -> np.ndarray:
    return (0.95 - random.lognormal(np.log(0.03), 1, n)).clip(0.01)


def skewed(random: np.random.Generator, n: int, effect: float) -> Values:
    return as_values(_two(lambda: _skewed(random, n), effect))


def unlike(random: np.random.Generator, n: int, effect: float) -> Values:
    """A steady method, and a skewed one with the same mean."""
    mean = 0.95 - 0.03 * np.exp(0.5)
    return as_values({"a": random.normal(mean + effect, 0.01, n), "b": _skewed(random, n)})


def tied(random: np.random.Generator, n: int, effect: float) -> Values:
    """HD95 on a grid, which takes three values. An effect of 0.02 makes the least a third commoner."""
    gain = 10 * effect
    scores = {
        "a": random.choice(_STEPS, n, p=[0.6 + gain, 0.3 - gain, 0.1]),
        "b": random.choice(_STEPS, n, p=[0.6, 0.3, 0.1]),
    }
    return as_values(scores, key="hd95")


def tied_difference(effect: float) -> float:
    """What an effect comes to in `tied`, in mm."""
    return float(10 * effect * (_STEPS[1] - _STEPS[0]))


def with_failures(random: np.random.Generator, n: int, effect: float, share: float = 0.1) -> Values:
    """Each method misses the structure in this share of the cases."""
    difficulty = _difficulty(random, n)
    scores = _two(lambda: random.normal(difficulty, 0.02), effect)
    return as_values({method: own * (random.random(n) > share) for method, own in scores.items()})


def fails_alone(random: np.random.Generator, n: int, effect: float) -> Values:
    """The second method loses the whole ``effect`` in one case of ten."""
    difficulty = _difficulty(random, n)
    scores = _two(lambda: random.normal(difficulty, 0.005), 0)
    scores["b"] -= 10 * effect * (random.random(n) < 0.1)
    return as_values(scores)


def with_runs(
    random: np.random.Generator, n: int, effect: float, runs: tuple[int, int] = (3, 3), between: float = 0.005
) -> Values:
    """Each run has its own level, with the deviation ``between`` them, and its own luck with each case."""
    difficulty = _difficulty(random, n)
    scores = {}
    for method, count, gain in zip("ab", runs, (effect, 0), strict=True):
        of_method = random.normal(difficulty + gain, 0.015)
        for seed in range(count):
            name = run_name(method, str(seed)) if count > 1 else method
            scores[name] = random.normal(of_method + random.normal(0, between), 0.015)
    return as_values(scores)


def shared_subjects(random: np.random.Generator, n: int, effect: float) -> Values:
    """Each of ``n`` subjects is registered to the next four, and each method has its own luck with each subject."""
    moving = np.arange(n).repeat(_PARTNERS)
    fixed = (moving + np.tile(np.arange(_PARTNERS) + 1, n)) % n
    cases = [f"sub{one}_to_sub{other}" for one, other in zip(moving, fixed, strict=True)]
    difficulty = _difficulty(random, n)

    def draw() -> np.ndarray:
        of_subjects = random.normal(difficulty, 0.02)
        return random.normal((of_subjects[moving] + of_subjects[fixed]) / 2, 0.01)

    sampling = units.by_shared_subjects({case: units.subjects_named(case) for case in cases})
    return as_values(_two(draw, effect), cases, sampling=sampling)


def with_atlases(random: np.random.Generator, n: int, effect: float) -> Values:
    """Each subject is registered to three atlases, and each method has its own luck with each of those too."""
    cases = [f"sub{subject}_to_sub{n + atlas}" for subject in range(n) for atlas in range(3)]

    def draw() -> np.ndarray:
        means = random.normal(0.8, 0.02, (n, 1)) + random.normal(0, 0.01, 3)
        return random.normal(means.ravel(), 0.01)

    sampling = units.by_shared_subjects({case: units.subjects_named(case) for case in cases})
    return as_values(_two(draw, effect), cases, sampling=sampling)


def many(random: np.random.Generator, n: int, effect: float) -> Values:
    """Four methods and five structures."""
    difficulty = _difficulty(random, (n, 5))
    gains = {"a": effect, "b": 0, "c": 0, "d": 0}
    return as_values({method: random.normal(difficulty + gain, 0.02) for method, gain in gains.items()})
