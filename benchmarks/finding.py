"""Pairing many files, and matching many objects."""

import contextlib
import io
from functools import partial
from pathlib import Path

import numpy as np
from scipy import ndimage

import segsight
from segsight.study.build import make_study
from segsight.study.discovery import methods
from segsight.study.tasks import SEGMENTATION

from . import cases
from .timing import at_least, duration, heading, race, row, within

_PAIRS = 5000
_CELLS = 5000
_LAYOUTS = {
    "Two flat folders": ("case_{n:04}", "case_{n:04}"),
    "A folder for each case, against five folds": ("case_{n:04}/segmentation", "fold_{fold}/validation/case_{n:04}"),
    "Names that share only their numbers": ("subject{n:04}_manual1", "unet_{n}_out"),
}


def _pairing(folder: Path) -> None:
    heading(f"Pairing {2 * _PAIRS:,} files", "Layout", "Time")
    cases.save(folder / "one.nii.gz", np.ones((4, 4, 4), np.uint8), (1, 1, 1))
    content = (folder / "one.nii.gz").read_bytes()
    for number, (title, names) in enumerate(_LAYOUTS.items()):
        sides = [folder / f"{side}{number}" for side in ("truth", "model")]
        for side, name in zip(sides, names, strict=True):
            for n in range(_PAIRS):
                path = side / f"{name.format(n=n, fold=n % 5)}.nii.gz"
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content)
        pair = partial(make_study, SEGMENTATION, {"reference": sides[0]}, methods.from_predictions(sides[1]), {})
        assert sum(case.is_predicted for case in pair().cases) == _PAIRS
        row(title, within(race(pair)[0], 3))


def _touching_cells(shape: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    """Each pixel belongs to its nearest seed. The prediction's seeds are moved a little, renumbered, and 3% fewer."""
    rng = np.random.default_rng(0)
    seeds = np.column_stack(np.unravel_index(rng.choice(np.prod(shape), _CELLS, replace=False), shape))
    moved = np.clip(
        rng.permutation(seeds)[: int(0.97 * _CELLS)] + rng.integers(-1, 2, (int(0.97 * _CELLS), len(shape))),
        0,
        np.subtract(shape, 1),
    )
    maps = []
    for points in (seeds, moved):
        labels = np.zeros(shape, np.uint16)
        labels[tuple(points.T)] = np.arange(1, len(points) + 1)
        maps.append(
            labels[tuple(ndimage.distance_transform_edt(labels == 0, return_distances=False, return_indices=True))]
        )
    return maps[0], maps[1]


def _objects() -> None:
    import panoptica

    heading(
        f"{_CELLS:,} touching cells: F1, panoptic quality, Dice and HD95",
        "Picture",
        "segsight",
        "panoptica",
        "Faster by",
    )
    evaluator = panoptica.Panoptica_Evaluator(
        expected_input=panoptica.InputType.UNMATCHED_INSTANCE,
        instance_matcher=panoptica.NaiveThresholdMatching(),
        instance_metrics=[panoptica.Metric.DSC, panoptica.Metric.IOU, panoptica.Metric.HD95],
        global_metrics=[],
    )
    reference, prediction = _touching_cells((1024, 1024))
    keys, answers = ["lesion_f1", "panoptic_quality", "lesion_dice", "lesion_hd95"], {}

    def ours() -> None:
        table = segsight.evaluate(reference, prediction, instances=True, convention="panoptica", metrics=keys).table
        answers["ours"] = table.loc[0, keys].to_numpy(float)

    def theirs() -> None:
        with contextlib.redirect_stdout(io.StringIO()):
            found = evaluator.evaluate(prediction, reference, verbose=False)["ungrouped"]
        answers["theirs"] = np.array([found.rq, found.pq, found.sq_dsc, found.sq_hd95])

    ours()
    times = race(ours, theirs)
    np.testing.assert_allclose(answers["ours"], answers["theirs"], atol=1e-3)
    row("1024×1024", *map(duration, times), at_least(times[1] / times[0], 5))


def run(folder: Path) -> None:
    _pairing(folder)
    _objects()
