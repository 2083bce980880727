"""Ten times the voxels, or the labels."""

from functools import partial
from pathlib import Path

from . import cases, engine
from .timing import at_most, heading, peak_megabytes, race, row


def run(folder: Path) -> None:
    heading("Growth", "From, to", "Time", "Memory")
    cube, ones = (128, 128, 128), (1.0, 1.0, 1.0)
    steps = {
        "128³ to 276³ voxels": (cases.blobs(cube, ones), cases.blobs((276, 276, 276), ones)),
        "1024² to 3238² pixels": (cases.blobs((1024, 1024), ones[:2]), cases.blobs((3238, 3238), ones[:2])),
        "70 to 700 labels": (cases.blobs((1000, 96, 96), ones, 100), cases.blobs((1000, 96, 96), ones, 1000)),
    }
    for name, pairs in steps.items():
        work = [partial(engine.ours, pair) for pair in pairs]
        memory, times = [peak_megabytes(one) for one in work * 2][2:], race(*work)
        row(name, at_most(times[1] / times[0], 12), at_most(memory[1] / memory[0], 12))
