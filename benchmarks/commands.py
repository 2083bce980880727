"""The command line: starting up, and cohorts of CT-sized files."""

import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import pandas

from segsight.sample_data import FOLDER

from . import cases, engine
from .timing import at_least, at_most, duration, heading, race, row, seconds, within

SEGSIGHT = (sys.executable, "-m", "segsight")
_LOOP = """
import sys, pathlib, nibabel, numpy
from exacta import functional
scores = []
for path in sorted(pathlib.Path(sys.argv[1], "truth").iterdir()):
    images = [nibabel.load(path.parents[1] / side / path.name) for side in ("model", "truth")]
    arrays = [numpy.asarray(image.dataobj).T[None] for image in images]
    spacing = tuple(map(float, images[0].header.get_zooms()[::-1]))
    metrics = ["dice", "hausdorff_distance", "hd95", "assd"]
    found = functional.evaluate(*arrays, num_classes=14, include_background=False, spacing=spacing, metrics=metrics)
    scores.append(numpy.stack([found[key][0] for key in metrics], axis=1))
numpy.save(pathlib.Path(sys.argv[1], "loop.npy"), numpy.concatenate(scores))
"""
_DECOMPRESS = """
import sys, os, pathlib, deflate, concurrent.futures
with concurrent.futures.ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
    paths = pathlib.Path(sys.argv[1]).glob("*/*.gz")
    list(pool.map(lambda path: len(deflate.gzip_decompress(path.read_bytes())), paths))
"""
# A child counts the memory of the process that forked it, so a small process in between measures the peak.
_PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1000)
"""


def call(*command: object, **environment: str) -> str:
    return subprocess.run(
        list(map(str, command)), check=True, capture_output=True, text=True, env=os.environ | environment
    ).stdout


def _cohort(folder: Path, count: int, originals: Sequence[Path]) -> Path:
    for side, original in zip(("truth", "model"), originals, strict=True):
        (folder / side).mkdir(parents=True)
        for number in range(count):
            shutil.copy(original, folder / side / f"case{number:03}.nii.gz")
    return folder


def _score(folder: Path, *before: object) -> str:
    (folder / "scores.segsight").unlink(missing_ok=True)
    options = ("--metrics", ",".join(engine.KEYS), "-o", folder / "scores.csv")
    return call(*before, *SEGSIGHT, "score", folder / "truth", folder / "model", *options)


def run(folder: Path) -> None:
    heading("The command line, start-up included", "Job", "segsight", "Beside", "Ratio")
    small = partial(call, *SEGSIGHT, "score", FOLDER / "heart/reference.nii.gz", FOLDER / "heart/model.nii.gz")
    row(
        "The very first run, compiling",
        within(seconds(partial(small, NUMBA_CACHE_DIR=str(folder / "cache"))), 20),
        "",
        "",
    )
    small()
    mine, imports = race(small, partial(call, sys.executable, "-c", "import numpy, numba, nibabel, pandas"))
    row("A small pair", duration(mine), f"importing four libraries: {duration(imports)}", at_most(mine / imports, 1.5))
    row("--help", duration(race(partial(call, *SEGSIGHT, "--help"))[0]), "", "")

    pair = cases.abdomen()
    originals = [
        cases.save(folder / f"{n}.nii.gz", array, pair.spacing)
        for n, array in enumerate((pair.reference, pair.prediction))
    ]
    forty, many = _cohort(folder / "40", 40, originals), _cohort(folder / "400", 400, originals)
    mine, loop, unpack = race(
        partial(_score, forty),
        partial(call, sys.executable, "-c", _LOOP, forty),
        partial(call, sys.executable, "-c", _DECOMPRESS, forty),
    )
    np.testing.assert_allclose(
        pandas.read_csv(forty / "scores.csv")[engine.KEYS], np.load(forty / "loop.npy"), atol=1e-4
    )
    row(
        "40 CT-sized pairs, 13 labels",
        duration(mine),
        f"a nibabel and exacta loop: {duration(loop)}",
        at_least(loop / mine, 5),
    )
    row("The same", duration(mine), f"only decompressing: {duration(unpack)}", at_most(mine / unpack, 2))
    peaks = [float(_score(forty, sys.executable, "-c", _PEAK))]
    longer = seconds(lambda: peaks.append(float(_score(many, sys.executable, "-c", _PEAK))))
    row("400 such pairs", duration(longer), f"40: {duration(mine)}", at_most(longer / mine, 12))
    row("Their peak memory", f"{peaks[1]:.0f} MB", f"40: {peaks[0]:.0f} MB", at_most(peaks[1] / peaks[0], 1.2))
    sample = [FOLDER / "cohort" / name for name in ("labels", "unet", "swin")]
    brain = [FOLDER / f"brain/{name}.nii.gz" for name in ("reference", "model_a")]
    registered = [f"--{side}-labels={FOLDER}/registration/{side}_labels.nii.gz" for side in ("fixed", "moving")]
    for name, arguments in {
        "report, on the sample cohort": ("report", *sample, "-o", folder / "report.html"),
        "conventions, on the sample brain": ("conventions", *brain),
        "score --failures, on the same": ("score", *brain, "--failures"),
        "registration, on its sample": (
            "registration",
            *registered,
            "--transform",
            FOLDER / "registration/folding.nii.gz",
        ),
    }.items():
        call(*SEGSIGHT, *arguments)
        (folder / "report.report.segsight").unlink(missing_ok=True)
        row(name, duration(seconds(partial(call, *SEGSIGHT, *arguments))), "", "")
