"""Batches of a training loop, beside exacta and PyTorch."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from exacta import functional

import segsight
from segsight.io.tensors import argmax

from . import cases
from .timing import at_least, duration, heading, race, row

KEYS = ["dice", "hd95"]
# The items, their shape, the classes with the background, and the aim.
BATCHES = [(256, (64, 64), 2, 3), (64, (224, 224), 4, 6), (4, (96, 96, 96), 4, 3)]


def batch(count: int, shape: tuple[int, ...], classes: int) -> list[Any]:
    """Nested lumpy shapes, other ones in each item, as references and predictions."""
    sides = np.zeros((2, count, *shape), np.int64)
    for item in range(count):
        radius = cases.from_middle(shape) + 0.08 * cases.smooth_noise(shape, 5, 2 * item)
        for side, error in zip(sides, (0, 0.03), strict=True):
            wrong = radius + error * cases.smooth_noise(shape, 12, 2 * item + 1)
            side[item] = sum(wrong < 0.6 * (1 - inner / classes) for inner in range(classes - 1))
    return [torch.from_numpy(side) for side in sides]


def ours(sides: list[Any]) -> Any:
    evaluator = segsight.Evaluator(metrics=KEYS)
    evaluator.update(sides[0], sides[1], spacing=(1.0,) * (sides[0].ndim - 1))
    return evaluator


def with_table(sides: list[Any]) -> Any:
    return ours(sides).compute().table


def exacta(sides: list[Any], classes: int) -> Any:
    references, predictions = sides
    spacing = (1.0,) * (references.ndim - 1)
    options = {"num_classes": classes, "include_background": False, "spacing": spacing}
    return functional.evaluate(predictions, references, metrics=KEYS, **options)


def run(folder: Path) -> None:
    heading("Batches", "Batch", "update", "exacta", "Faster by", "With compute's table")
    for count, shape, classes, aim in BATCHES:
        sides = batch(count, shape, classes)
        table, theirs = with_table(sides), exacta(sides, classes)
        for key in KEYS:
            np.testing.assert_allclose(table[key], np.ravel(theirs[key]), rtol=1e-5, atol=1e-4)
        times = race(partial(ours, sides), partial(exacta, sides, classes), partial(with_table, sides))
        name = f"{count} of {'×'.join(map(str, shape))}, {classes} classes"
        row(name, *map(duration, times[:2]), at_least(times[1] / times[0], aim), f"{times[1] / times[2]:.1f}×")

    heading("The argmax of logits", "Logits", "segsight", "PyTorch's argmax", "Its max", "Faster than the better by")
    for shape in ((256, 2, 64, 64), (64, 4, 224, 224), (2, 14, 128, 128, 128)):
        logits = torch.randn(shape, generator=torch.Generator().manual_seed(0))
        np.testing.assert_array_equal(argmax(logits.numpy(), ""), logits.argmax(1))
        times = race(partial(argmax, logits.numpy(), ""), partial(logits.argmax, 1), partial(logits.max, 1))
        row("×".join(map(str, shape)), *map(duration, times), at_least(min(times[1:]) / times[0], 1))
