"""The whole diagnosis and the report, beside only scoring: 16 cases of an atlas's 116 structures, by two methods."""

from functools import partial
from pathlib import Path

from . import cases
from .commands import SEGSIGHT, call
from .timing import at_most, duration, heading, race, row

CASES = 16


def run(folder: Path) -> None:
    heading("A cohort's diagnosis, start-up included", "Job", "Time", "Beside `segsight score`", "Ratio")
    for number in range(CASES):
        for method, length in (("a", 2), ("b", 1.5)):
            pair = cases.warped_atlas("aal.nii.gz", length, seed=2 * number + (method == "b"))
            cases.save(folder / method / f"{number}.nii.gz", pair.prediction, pair.spacing)
        cases.save(folder / "truth" / f"{number}.nii.gz", pair.reference, pair.spacing)
    folders = [folder / name for name in ("truth", "a", "b")]

    def report() -> None:
        (folder / "report.report.segsight").unlink(missing_ok=True)
        call(*SEGSIGHT, "report", *folders, "-o", folder / "report.html")

    report()
    score = partial(call, *SEGSIGHT, "score", *folders)
    scoring, *others = race(score, report, partial(score, "--failures"), patience=40)
    for name, time in zip(("report", "score --failures"), others, strict=True):
        row(name, duration(time), duration(scoring), at_most(time / scoring, 4))
