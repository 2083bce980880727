"""Reading a CT-sized label map."""

from pathlib import Path

import nibabel
import numpy as np

from segsight import Protocol
from segsight.io.interpreter import read_segmentation

from . import cases
from .timing import at_least, duration, heading, race, row


def run(folder: Path) -> None:
    labels = cases.organ().reference
    path = cases.save(folder / "labels.nii.gz", labels, cases.CT_SPACING)

    def ours() -> int:
        return read_segmentation(path, "", Protocol()).masks[1].size  # type: ignore[union-attr]

    def plain() -> np.ndarray:
        return np.asarray(nibabel.Nifti1Image.from_filename(path).dataobj)

    assert ours() == plain().sum()
    mine, theirs = race(ours, plain)
    heading("Loading", "File", "segsight, to structures", "nibabel, to an array", "Faster by")
    row("512×512×300 .nii.gz", duration(mine), duration(theirs), at_least(theirs / mine, 2))
