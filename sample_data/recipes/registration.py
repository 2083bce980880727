"""The registration sample: the brain against a simulated second modality, really registered in three ways."""

from pathlib import Path
from typing import Any

import nibabel
import numpy as np
import SimpleITK
from scipy import ndimage

from .brain import NAMES, Brain, noise, save, save_names

_LANDMARKS = {
    "anterior commissure": (0, 2, -5),
    "posterior commissure": (0, -25, -2),
    "genu": (0, 30, 6),
    "splenium": (0, -41, 13),
    "fourth ventricle": (0, -48, -32),
    "left frontal horn": (-16, 28, 6),
    "right frontal horn": (16, 28, 6),
    "left atrium": (-28, -46, 10),
    "right atrium": (28, -46, 10),
    "left insula": (-40, 0, 4),
    "right insula": (40, 0, 4),
    "occipital pole": (-12, -94, 2),
}


def _pair(brain: Brain, folder: Path) -> None:
    """The moving side is the template at 2 mm. The fixed side is a T2-like image of it under a known warp."""
    affine = brain.affine @ np.diag([2, 2, 2, 1])
    shape = brain.labels[::2, ::2, ::2].shape
    turn = np.radians(7)
    linear = np.array([[np.cos(turn), -np.sin(turn), 0], [np.sin(turn), np.cos(turn), 0], [0, 0, 1]]) * [
        1.07,
        1.1,
        1.05,
    ]
    points = nibabel.affines.apply_affine(affine, np.moveaxis(np.indices(shape), 0, 3))
    middle = np.array([0, -18, 8])
    moved = (
        (points - middle) @ linear.T
        + middle
        + [3, -3, 2]
        + 1.9 * np.stack([noise(shape, 8, seed) for seed in (11, 12, 13)], 3)
    )
    places = np.moveaxis(moved - brain.affine[:3, 3], 3, 0)
    fluid = (brain.t1 > 0) * np.clip(1 - brain.grey - brain.white, 0, 1)
    second = ndimage.gaussian_filter(240 * fluid + 125 * brain.grey + 70 * brain.white, 0.6)
    second = ndimage.map_coordinates(second, places, order=1) * (1 + 0.025 * noise(shape, 0.5, 14))
    images = {"fixed": second, "moving": 255 * ndimage.gaussian_filter(brain.t1, 0.6)[::2, ::2, ::2]}
    for side, image in images.items():
        save(image.clip(0, 255).astype(np.uint8), affine, folder / f"{side}.nii.gz")
    save(ndimage.map_coordinates(brain.labels, places, order=0), affine, folder / "fixed_labels.nii.gz")
    save(brain.labels[::2, ::2, ::2], affine, folder / "moving_labels.nii.gz")
    nearest = [np.linalg.norm(moved - place, axis=3).argmin() for place in _LANDMARKS.values()]
    for side, all_points in (("fixed", points), ("moving", moved)):
        rows = [
            f"{name},{r:.2f},{a:.2f},{s:.2f}\n"
            for name, (r, a, s) in zip(_LANDMARKS, all_points.reshape(-1, 3)[nearest], strict=True)
        ]
        (folder / f"{side}_landmarks.csv").write_text("name,R,A,S\n" + "".join(rows))


def _affine(fixed: Any, moving: Any) -> Any:
    method = SimpleITK.ImageRegistrationMethod()
    method.SetMetricAsMattesMutualInformation(48)
    method.SetInterpolator(SimpleITK.sitkLinear)
    method.SetOptimizerAsRegularStepGradientDescent(2, 0.01, 120)
    method.SetOptimizerScalesFromPhysicalShift()
    method.SetShrinkFactorsPerLevel([4, 2])
    method.SetSmoothingSigmasPerLevel([4, 2])
    method.SetInitialTransform(SimpleITK.CenteredTransformInitializer(fixed, moving, SimpleITK.AffineTransform(3)))
    return method.Execute(fixed, moving)


def _demons(fixed: Any, moving: Any, start: Any, smoothing: float, rounds: int) -> Any:
    demons = SimpleITK.FastSymmetricForcesDemonsRegistrationFilter()
    demons.SetNumberOfIterations(rounds)
    demons.SetMaximumRMSError(0)
    demons.SetStandardDeviations(smoothing)
    return demons.Execute(fixed, moving, start)


def _save_field(field: Any, like: Path, path: Path) -> None:
    """In ITK's format, rounded to 1/16 mm so that it is small."""
    vectors = SimpleITK.GetArrayFromImage(field).swapaxes(0, 2)[:, :, :, None]
    image = nibabel.Nifti1Image(np.rint(16 * vectors).astype(np.int16), nibabel.Nifti1Image.from_filename(like).affine)
    image.header.set_intent("vector")
    image.header.set_slope_inter(1 / 16, 0)
    image.to_filename(path)


def make(brain: Brain, folder: Path) -> None:
    _pair(brain, folder)
    save_names(NAMES, folder)
    fixed, moving, fixed_labels, moving_labels = (
        SimpleITK.ReadImage(folder / f"{name}.nii.gz", SimpleITK.sitkFloat32)
        for name in ("fixed", "moving", "fixed_labels", "moving_labels")
    )
    affine = _affine(fixed, moving)
    SimpleITK.WriteTransform(affine, folder / "affine.tfm")

    # Demons needs one contrast, so each moving intensity becomes the fixed intensity that it mostly lies on.
    geometry = fixed.GetSize(), fixed.GetOrigin(), fixed.GetSpacing(), fixed.GetDirection()
    field = SimpleITK.TransformToDisplacementField(affine, SimpleITK.sitkVectorFloat64, *geometry)
    for _ in range(3):
        warped = SimpleITK.Resample(moving, fixed, SimpleITK.DisplacementFieldTransform(SimpleITK.Image(field)))
        bins, targets = (SimpleITK.GetArrayFromImage(image) for image in (warped, fixed))
        table = np.nan_to_num(ndimage.median(targets, (bins // 8).astype(int), range(32)))
        alike = SimpleITK.GetImageFromArray(
            np.interp(SimpleITK.GetArrayFromImage(moving), np.arange(32) * 8 + 4, table).astype(np.float32)
        )
        alike.CopyInformation(moving)
        field = _demons(fixed, alike, field, 1.3, 25)
    _save_field(field, folder / "fixed.nii.gz", folder / "deformable.nii.gz")

    # This one is shown the labels, and is hardly smoothed: it wins on Dice by tearing the tissue.
    for rounds in (40, 20):
        field = _demons(100 * fixed_labels, 100 * moving_labels, field, 0.3, rounds)
    _save_field(field, folder / "fixed.nii.gz", folder / "folding.nii.gz")
