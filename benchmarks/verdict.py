"""The statistics of a challenge: 20 methods, 100 structures and 30 cases."""

from functools import partial
from pathlib import Path

import numpy as np
from scipy import stats

import segsight
from segsight.cohort.misses import Misses

from . import cases
from .timing import at_least, duration, heading, race, row, seconds, within

METHODS, STRUCTURES, CASES = 20, 100, 30


def _saved(folder: Path) -> Path:
    rng = np.random.default_rng(0)
    labels = np.where(np.abs(np.arange(40) - 20) < 12, np.arange(10 * STRUCTURES)[:, None] // 10 + 1, 0).astype(
        np.uint8
    )
    for method in range(METHODS + 1):
        for case in range(CASES):
            shifts = (
                cases.smooth_noise((len(labels), 2), 40, 1000 * method + case)[:, 0] * bool(method) * (2 + method / 8)
            )
            columns = (
                np.arange(40) + np.rint(shifts + rng.normal(0, 0.4 * bool(method), len(labels))).astype(int)[:, None]
            ) % 40
            cases.save(folder / f"m{method}/{case}.nii", np.take_along_axis(labels, columns, 1)[..., None], (1, 1, 1))
    methods = [folder / f"m{method + 1}" for method in range(METHODS)]
    segsight.evaluate_cohort(folder / "m0", methods, save=folder / "s.segsight")
    return folder / "s.segsight"


def run(folder: Path) -> None:
    heading("A challenge's statistics, each from results just opened", "Job", "Time", "Beside", "Ratio")
    saved = _saved(folder)

    def verdict() -> str:
        return segsight.Cohort.open(saved).verdict("hd95")

    cohort = segsight.Cohort.open(saved)
    values, tests = cohort.values("hd95", Misses()), cohort.compare("hd95")

    def one_by_one() -> None:
        for test in tests.itertuples():
            pairs = values.paired(test.structure, test.method, test.other)[0]
            np.testing.assert_allclose(test.p, stats.wilcoxon(*pairs.T).pvalue)

    ours, scipy = race(verdict, one_by_one)
    row("The verdict", within(ours, 2), f"SciPy's {len(tests):,} tests: {duration(scipy)}", at_least(scipy / ours, 5))
    for name, job in {
        "The leaderboard, with its stability and both schemes": lambda cohort: cohort.leaderboard().words,
        "The paper's table": partial(segsight.save_table, path=folder / "table.tex"),
    }.items():
        row(name, duration(seconds(lambda job=job: job(segsight.Cohort.open(saved)))), "", "")  # type: ignore[misc]
