"""What people wait for, beside the last release, which is taken from this repository's history."""

import io
import pickle
import shutil
import subprocess
import sys
import tarfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas

from . import cases, structure_sets
from .commands import call, copies, peak, score
from .timing import at_least, duration, heading, race, row

RELEASE = "59f75fb"
_TIMED = """
import pickle, sys, time, segsight
reference, prediction, options, rounds = pickle.load(open(sys.argv[1], "rb"))
times = []
for _ in range(rounds):
    start = time.perf_counter()
    table = segsight.evaluate(reference, prediction, **options).table
    times.append(time.perf_counter() - start)
print(min(times), table[options["metrics"]].sum())
"""


def _unpacked(folder: Path) -> str:
    """A folder from which it imports."""
    archive = subprocess.run(
        ["git", "archive", RELEASE, "metrics"], check=True, capture_output=True, cwd=Path(__file__).parents[1]
    )
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
    shutil.move(folder / "metrics", folder / "segsight")
    return str(folder)


def run(folder: Path) -> None:
    earlier = _unpacked(folder / "release")
    heading("Beside the release", "Job", "Now", "The release", "Faster by")
    organ, (manual, automatic, scan) = cases.organ(), structure_sets.save_pair(folder)
    open_ended = [structure_sets.save(folder / f"{seed}.dcm", seed, states_lengths=False) for seed in (1, 2)]
    strays, specks, ball = cases.with_strays(organ), cases.speckled(organ), cases.blobs((160,) * 3, (1, 1, 1))
    jobs: dict[str, tuple[Any, dict[str, Any], int]] = {
        "cldice of an organ with two stray voxels": (strays, {"metrics": "cldice"}, 10),
        "smooth, with 79,000 specks": (specks, {"metrics": "hd95", "convention": "smooth"}, 10),
        'device="cpu", on a ball of radius 56': (ball, {"metrics": "hd95", "device": "cpu"}, 1),
        "Two RTSTRUCTs of 40 organs": ((manual, automatic), {"metrics": "hd95", "image": scan}, 4),
        "The same, with sequences of unstated length": (open_ended, {"metrics": "hd95", "image": scan}, 4),
    }
    job = folder / "job.pickle"
    for name, (given, options, aim) in jobs.items():
        if isinstance(given, cases.LabelMaps):
            job.write_bytes(pickle.dumps((given.reference, given.prediction, options | {"spacing": given.spacing}, 3)))
        else:
            job.write_bytes(pickle.dumps((*given, options, 3)))
        now, then = (
            list(map(float, call(sys.executable, "-c", _TIMED, job, **environment).split()))
            for environment in ({}, {"PYTHONPATH": earlier})
        )
        np.testing.assert_allclose(now[1], then[1], rtol=1e-6)
        row(name, duration(now[0]), duration(then[0]), at_least(then[0] / now[0], aim))

    for kind, count in ((np.uint8, 40), (np.float64, 12)):
        cohort = copies(folder / kind.__name__, count, cases.abdomen(), kind)
        peaks, tables = [], []
        for environment in ({}, {"PYTHONPATH": earlier}):
            score(cohort, **environment)
            peaks.append(peak(cohort, **environment))
            tables.append(pandas.read_csv(cohort / "scores.csv")["hd95"])
        np.testing.assert_allclose(*tables)
        times = race(partial(score, cohort), partial(score, cohort, PYTHONPATH=earlier), patience=20)
        cells = (f"{duration(time)}, {memory:.0f} MB" for time, memory in zip(times, peaks, strict=True))
        row(f"segsight score on {count} CT-sized pairs of {kind.__name__}", *cells, at_least(times[1] / times[0], 1))
