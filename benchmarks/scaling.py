"""Ten times the voxels, or the labels."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

import segsight

from . import cases, engine
from .cases import LabelMaps
from .timing import at_most, duration, heading, peak_megabytes, race, row

_ONES = (1.0, 1.0, 1.0)


def _regions(pair: LabelMaps) -> object:
    result = segsight.evaluate(pair.reference, pair.prediction, spacing=pair.spacing, tolerance=1)
    return result.summary(), result.failures()


def _renumbered(pair: LabelMaps) -> LabelMaps:
    numbers = np.append(0, np.random.default_rng(0).permutation(pair.classes - 1) + 1).astype(pair.prediction.dtype)
    return LabelMaps(pair.reference, numbers[pair.prediction], pair.spacing)


def _with_notes(pair: LabelMaps) -> object:
    result = segsight.evaluate(pair.reference, pair.prediction, spacing=pair.spacing, metrics=engine.KEYS)
    return result.table, result.notes


def _grow(name: str, work: Callable[[LabelMaps], object], pairs: list[LabelMaps]) -> None:
    jobs = [partial(work, pair) for pair in pairs]
    memory, times = [peak_megabytes(one) for one in jobs * 2][2:], race(*jobs)
    row(name, duration(times[1]), at_most(times[1] / times[0], 12), at_most(memory[1] / memory[0], 12))


def run(folder: Path) -> None:
    heading("Growth. Memory leaves out PyTorch's", "Ten times the", "The larger", "Time", "Memory")
    cubes = [cases.blobs((side,) * 3, _ONES) for side in (128, 276)]
    _grow("Voxels, from 128³", engine.ours, cubes)
    _grow("Pixels, from 1024²", engine.ours, [cases.blobs((side,) * 2, _ONES[:2]) for side in (1024, 3238)])
    _grow("Labels, from 70", engine.ours, [cases.blobs((1000, 96, 96), _ONES, count) for count in (100, 1000)])
    features: dict[str, Callable[[LabelMaps], object]] = {
        "cldice": partial(engine.ours, metrics="cldice"),
        "smooth": partial(engine.ours, convention="smooth"),
        "failure regions": _regions,
        'device="cpu"': partial(engine.ours, device="cpu"),
    }
    slabs = [cases.blobs((count * 4, 64, 64), _ONES, count) for count in (100, 1000)]
    for kind, change in (("clean", lambda pair: pair), ("speckled", cases.speckled)):
        for name, work in features.items():
            _grow(f"Voxels, {kind}: {name}", work, list(map(change, cubes)))
        _grow(f"Voxels and labels, {kind}: renumbered", _with_notes, [_renumbered(change(pair)) for pair in slabs])
