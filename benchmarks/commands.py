"""The command line: starting up, and cohorts of CT-sized files."""

import os
import shutil
import subprocess
import sys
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
_INFLATE = """
import sys, os, pathlib, concurrent.futures
from isal import igzip
def inflate(path):
    buffer = bytearray(1 << 21)
    with igzip.open(path) as stream:
        while stream.readinto(buffer):
            pass
with concurrent.futures.ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
    list(pool.map(inflate, pathlib.Path(sys.argv[1]).glob("*/*.gz")))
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


def copies(folder: Path, count: int, pair: cases.LabelMaps, kind: type = np.uint8) -> Path:
    for side, array in (("truth", pair.reference), ("model", pair.prediction)):
        original = cases.save(folder / side / "case000.nii.gz", array.astype(kind), pair.spacing)
        for number in range(1, count):
            shutil.copy(original, folder / side / f"case{number:03}.nii.gz")
    return folder


def score(folder: Path, *before: object, **environment: str) -> str:
    (folder / "scores.segsight").unlink(missing_ok=True)
    options = ("--metrics", ",".join(engine.KEYS), "-o", folder / "scores.csv")
    return call(*before, *SEGSIGHT, "score", folder / "truth", folder / "model", *options, **environment)


def peak(folder: Path, **environment: str) -> float:
    return float(score(folder, sys.executable, "-c", _PEAK, **environment))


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
    forty, many = copies(folder / "40", 40, pair), copies(folder / "400", 400, pair)
    mine, loop, unpack = race(
        partial(score, forty),
        partial(call, sys.executable, "-c", _LOOP, forty),
        partial(call, sys.executable, "-c", _INFLATE, forty),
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
    row("The same", duration(mine), f"only inflating: {duration(unpack)}", at_most(mine / unpack, 2))
    peaks = [peak(forty)]
    longer = seconds(lambda: peaks.append(peak(many)))
    row("400 such pairs", duration(longer), f"40: {duration(mine)}", at_most(longer / mine, 12))
    row("Their peak memory", f"{peaks[1]:.0f} MB", f"40: {peaks[0]:.0f} MB", at_most(peaks[1] / peaks[0], 1.2))
    doubles = copies(folder / "doubles", 36, pair, np.float64)
    mine, unpack = race(partial(score, doubles), partial(call, sys.executable, "-c", _INFLATE, doubles), patience=15)
    row("36 such pairs as float64", duration(mine), f"only inflating: {duration(unpack)}", at_most(mine / unpack, 2))
    row("Their peak memory", f"{(memory := peak(doubles)):.0f} MB", "600 MB", at_most(memory / 600, 1))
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
