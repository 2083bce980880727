"""Remakes tool_outputs/: a simulated pair, registered by ANTsPy and by itk-elastix, with the labels that each warps.

It needs ``pip install antspyx itk-elastix nibabel``, and nothing of segsight.
"""

import os
import shutil
from pathlib import Path

import ants
import itk
import nibabel
import numpy as np
from scipy import ndimage
from scipy.spatial.transform import Rotation

FOLDER = Path(__file__).with_name("tool_outputs")


def write_side(name, shape, spacing, angles, bend):
    """Three nested blobs on an oblique grid, which ``bend`` moves."""
    affine = np.eye(4)
    affine[:3, :3] = Rotation.from_euler("xyz", angles, degrees=True).as_matrix() * spacing
    affine[:3, 3] = np.array([5, -8, 12]) - affine[:3, :3] @ np.array(shape) / 2
    x, y, z = np.moveaxis(bend(nibabel.affines.apply_affine(affine, np.moveaxis(np.indices(shape), 0, 3))), 3, 0)
    labels = np.zeros(shape, np.uint8)
    for label, (middle, radii) in enumerate(
        [((5, -8, 12), (17, 13, 11)), ((11, -6, 13), (6, 7, 5)), ((-3, -10, 10), (4, 4, 6))], 1
    ):
        labels[
            sum(((one - at) / radius) ** 2 for one, at, radius in zip((x, y, z), middle, radii, strict=True)) < 1
        ] = label
    scan = ndimage.gaussian_filter(np.array([0, 100, 220, 30], np.float32)[labels], 0.7).round().astype(np.uint8)
    for ending, array in (("", scan), ("_labels", labels)):
        nibabel.Nifti1Image(array, affine).to_filename(f"{name}{ending}.nii.gz")
        middle = array[:, :, shape[2] // 2]
        picture = itk.image_from_array(np.ascontiguousarray(middle.T))
        picture.SetSpacing(np.abs(spacing[:2]).tolist())
        picture.SetDirection(Rotation.from_euler("z", angles[2], degrees=True).as_matrix()[:2, :2].copy())
        itk.imwrite(picture, f"{name}{ending}_2d.mha", compression=True)


def by_ants(name, kind, **settings):
    Path(name).mkdir()
    fixed, moving, labels = (ants.image_read(f"{one}.nii.gz") for one in ("fixed", "moving", "moving_labels"))
    found = ants.registration(fixed, moving, kind, outprefix=f"{name}/out_", random_seed=1, **settings)
    ants.image_write(found["warpedmovout"].astype("uint8"), f"{name}/out_Warped.nii.gz")
    warped = ants.apply_transforms(fixed, labels, found["fwdtransforms"], "nearestNeighbor")
    ants.image_write(warped.astype("uint8"), f"{name}_labels.nii.gz")


def by_elastix(name, kinds, ending=".nii.gz", **settings):
    Path(name).mkdir()
    fixed, moving, labels = (itk.imread(f"{one}{ending}", itk.F) for one in ("fixed", "moving", "moving_labels"))
    parameters = itk.ParameterObject.New()
    for kind in kinds:
        stage = parameters.GetDefaultParameterMap("rigid" if kind == "similarity" else kind, 1, 12.0)
        stage["MaximumNumberOfIterations"] = ["60"]
        for key, value in (settings | ({"Transform": "SimilarityTransform"} if kind == "similarity" else {})).items():
            stage[key] = [value]
        parameters.AddParameterMap(stage)
    _, found = itk.elastix_registration_method(fixed, moving, parameter_object=parameters, output_directory=name)
    for path in Path(name).glob("result.*"):
        path.unlink()
    for number in range(len(kinds)):
        found.SetParameter(number, "FinalBSplineInterpolationOrder", "0")
    warped = itk.transformix_filter(labels, found).astype(itk.UC)
    itk.imwrite(warped, f"{name}_labels{ending[-4:] if 'mha' in ending else ending}", compression=True)


if __name__ == "__main__":
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir()
    os.chdir(FOLDER)
    write_side("fixed", (24, 20, 16), np.array([-2.0, 2.1, 2.4]), (8, -5, 14), lambda points: points)
    turn = 1.06 * Rotation.from_euler("xyz", (6, -4, 9), degrees=True).as_matrix()
    write_side(
        "moving",
        (26, 22, 18),
        np.array([2.1, 2.0, 2.2]),
        (-4, 6, -7),
        lambda points: (points + 2 * np.sin(points[..., [1, 2, 0]] / 7)) @ turn + (3, -2, 1),
    )
    by_ants("ants", "SyN")
    by_ants("ants_rigid", "Rigid")
    by_ants("ants_composite", "SyN", write_composite_transform=True)
    by_elastix("elastix", ["translation", "rigid", "affine", "bspline"])
    by_elastix("elastix_linear", ["rigid", "similarity"], ComputeZYX="true")
    by_elastix("elastix_2d", ["rigid", "similarity", "affine", "bspline"], "_2d.mha")
