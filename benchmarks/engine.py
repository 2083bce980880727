"""Dice, HD, HD95 and ASSD of arrays in memory, beside exacta."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import segsight

from . import cases
from .cases import LabelMaps
from .timing import at_least, duration, heading, peak_megabytes, race, row

KEYS = ["dice", "hd", "hd95", "assd"]
TARGETS = {"atlas": 20, "organ": 40, "far": 20}


def ours(pair: LabelMaps, **options: Any) -> Any:
    return segsight.evaluate(
        pair.reference, pair.prediction, spacing=pair.spacing, **{"metrics": KEYS, **options}
    ).table


def exacta(pair: LabelMaps, **options: Any) -> np.ndarray:
    """One row for each label from 1."""
    from exacta import functional

    metrics = {"dice": {}, "hausdorff_distance": options, "hd95": options, "assd": options}
    scores = functional.evaluate(
        pair.prediction[None],
        pair.reference[None],
        num_classes=pair.classes,
        include_background=False,
        spacing=pair.spacing,
        metrics=metrics,
    )
    return np.stack([scores[key][0] for key in metrics], axis=1)


def check_agreement(pair: LabelMaps, table: Any, theirs: np.ndarray) -> None:
    np.testing.assert_allclose(table[KEYS], theirs[table["label"] - 1], rtol=1e-5, atol=1e-4)


def run(folder: Path) -> None:
    heading("Scoring", "Input", "segsight", "exacta", "Faster by", "segsight's memory")
    for name, make in cases.CASES.items():
        pair = make()
        check_agreement(pair, ours(pair), exacta(pair))
        mine, theirs = race(partial(ours, pair), partial(exacta, pair))
        ratio = at_least(theirs / mine, TARGETS.get(name, 2)) if theirs > 0.01 else f"{theirs / mine:.1f}×"
        row(name, duration(mine), duration(theirs), ratio, f"{peak_megabytes(partial(ours, pair)):.0f} MB")
