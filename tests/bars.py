"""Cohorts of bars. Beside the reference's length of 100, a bar of length L has a Dice of 2L / (100 + L)."""

import numpy as np

import segsight


def bar(length):
    mask = np.zeros((4, 130), np.uint8)
    mask[1:3, 2 : 2 + round(length)] = 1
    return mask


def dice_of(lengths):
    lengths = np.round(lengths)
    return 2 * lengths / (100 + lengths)


def scored(lengths, cases=None):
    """From each method's lengths."""
    count = len(next(iter(lengths.values())))
    evaluator = segsight.Evaluator(metrics=["dice"])
    predictions = {method: [bar(length) for length in row] for method, row in lengths.items()}
    evaluator.update([bar(100)] * count, predictions, spacing=(1, 1), cases=cases or [f"c{n:03}" for n in range(count)])
    return evaluator.compute()


def saved(root, lengths, cases=None):
    """As files, in a folder for each method and one called truth."""
    count = len(next(iter(lengths.values())))
    for method, row in {"truth": [100] * count, **lengths}.items():
        (root / method).mkdir(parents=True)
        for case, length in zip(cases or [f"c{n:03}" for n in range(count)], row, strict=True):
            np.save(root / method / f"{case}.npy", bar(length))
    return [root / name for name in ("truth", *lengths)]
