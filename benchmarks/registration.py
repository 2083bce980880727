"""Warping, the Jacobian and all label scores: of a pair with 35 labels in memory, and of a CT-sized one in files."""

import json
import statistics
import subprocess
import sys
from pathlib import Path
from typing import Any

import nibabel
import numpy as np
import SimpleITK
from scipy import ndimage

import segsight

from . import cases, engine
from .timing import at_least, duration, heading, race, row, within

SHAPE = (160, 192, 224)
# Each prints its CPU time, the second time, its peak memory in kB, and its SDlogJ.
_OURS = """
import segsight
def work():
    result = segsight.evaluate_registration("fixed.nii.gz", "moving.nii.gz", transform="warp.nii")
    return result.notes and result.summary["sdlogj"][1]
"""
_THEIRS = """
import numpy, SimpleITK as itk
def work():
    fixed, moving, field = (itk.ReadImage(name) for name in ("fixed.nii.gz", "moving.nii.gz", "warp.nii"))
    values = itk.GetArrayFromImage(itk.DisplacementFieldJacobianDeterminant(field))
    transform = itk.DisplacementFieldTransform(itk.Cast(field, itk.sitkVectorFloat64))
    warped = itk.Resample(moving, fixed, transform, itk.sitkNearestNeighbor)
    itk.LabelOverlapMeasuresImageFilter().Execute(fixed, warped)
    return numpy.log(values[values > 0]).std(dtype=float)
"""
_MEASURE = """
import json, re, time
work()
start = time.process_time()
answer = work()
took, peak = time.process_time() - start, re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]
print(json.dumps([took, int(peak), answer]))
"""


def run(folder: Path) -> None:
    _in_memory()
    _large(folder)


def _large(folder: Path) -> None:
    pair = cases.abdomen()
    spacing = (-pair.spacing[0], -pair.spacing[1], pair.spacing[2])  # In LPS, ITK's Jacobian filter is right too.
    cases.save(folder / "fixed.nii.gz", pair.reference, spacing)
    cases.save(folder / "moving.nii.gz", pair.prediction, spacing)
    vectors = np.empty((*pair.reference.shape, 1, 3), np.float32, order="F")
    for axis in range(3):
        vectors[..., 0, axis] = 4 * cases.smooth_noise(pair.reference.shape, 8, axis)
    field = nibabel.Nifti1Image(vectors, np.diag([*spacing, 1]))
    field.header.set_intent("vector")
    field.to_filename(folder / "warp.nii")

    def measured(script: str) -> list[float]:
        return json.loads(subprocess.check_output([sys.executable, "-c", script + _MEASURE], cwd=folder))

    ours = [measured(_OURS), measured(_OURS)]
    theirs = measured(_THEIRS)
    ours.append(measured(_OURS))
    np.testing.assert_allclose(ours[0][2], theirs[2], atol=1e-3)
    time, peak = (statistics.median(run[column] for run in ours) for column in (0, 1))
    heading("A 512×512×300 field in a .nii file, with 13 labels", "What", "segsight", "SimpleITK, Dice alone", "Ratio")
    row("CPU time", within(time, 2.1), duration(theirs[0]), f"{theirs[0] / time:.1f}×")
    verdict = "meets" if peak <= 800_000 else "MISSES"
    row(
        "Peak memory",
        f"{peak / 1e3:,.0f} MB ({verdict} 800 MB)",
        f"{theirs[1] / 1e3:,.0f} MB",
        f"{theirs[1] / peak:.1f}×",
    )


def _in_memory() -> None:
    atlas = cases.atlas().reference
    moving = ndimage.zoom(
        np.where(atlas, (atlas - 1) * np.int16(35) // 116 + 1, 0), np.divide(SHAPE, atlas.shape), order=0
    ).astype(np.uint8)
    vectors = np.stack([1.5 * cases.smooth_noise(SHAPE, 8, seed) for seed in range(3)], axis=3)
    truth = np.moveaxis(vectors, 3, 0) + np.stack([0.7 * cases.smooth_noise(SHAPE, 10, seed) for seed in range(3, 6)])
    fixed = ndimage.map_coordinates(moving, np.indices(SHAPE) + truth, order=0)
    # Each tool gets the data in memory as its own reader leaves it. In LPS, ITK's Jacobian filter is right too.
    lps = np.diag([-1.0, -1, 1, 1])
    field = nibabel.Nifti1Image(np.asfortranarray(vectors[:, :, :, None]), lps)
    field.header.set_intent("vector")
    labels = [nibabel.Nifti1Image(np.asfortranarray(array), lps) for array in (fixed, moving)]
    itk_fixed, itk_moving = (SimpleITK.GetImageFromArray(array.T) for array in (fixed, moving))
    itk_field = SimpleITK.GetImageFromArray(vectors.transpose(2, 1, 0, 3).astype(float), isVector=True)
    transform = SimpleITK.DisplacementFieldTransform(SimpleITK.Image(itk_field))

    def ours() -> Any:
        result: Any = segsight.evaluate_registration(*labels, transform=field, metrics=engine.KEYS)
        return result.table.query("method == 'after'"), result.summary["sdlogj"][1]

    def theirs() -> Any:
        warped = SimpleITK.Resample(itk_moving, itk_fixed, transform, SimpleITK.sitkNearestNeighbor)
        determinants = SimpleITK.GetArrayFromImage(SimpleITK.DisplacementFieldJacobianDeterminant(itk_field))
        pair = cases.LabelMaps(
            SimpleITK.GetArrayViewFromImage(itk_fixed).copy(), SimpleITK.GetArrayFromImage(warped), (1, 1, 1)
        )
        return engine.exacta(pair), np.log(determinants[determinants > 0]).std()

    (table, spread), (scores, their_spread) = ours(), theirs()
    np.testing.assert_allclose(table[engine.KEYS], scores, atol=1e-4)
    np.testing.assert_allclose(spread, their_spread, atol=1e-3)
    mine, other = race(ours, theirs)
    heading("Registration", "Input", "segsight, with the scores before too", "SimpleITK and exacta", "Faster by")
    row("160×192×224, 35 labels", duration(mine), duration(other), at_least(other / mine, 3))
