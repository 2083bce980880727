"""A tool's folder is one chain. Its stages and its settings are obeyed, or named. Landmarks are by closed form."""

import json

import numpy as np
import pydicom
import pytest
import SimpleITK
import writers
from phantoms import ball, save

import segsight
from segsight import InputError, Question

INDICES = np.array([(15, 15, 15), (10, 12, 14), (18, 16, 12)])
ORIGIN, SHIFT = np.array([10, 20, 30]), np.array([6, 4, 2])
STRAIGHT, FLIPPED = np.eye(3), np.diag([-1.0, -1, 1])
OBLIQUE = np.reshape(SimpleITK.VersorTransform((0, 0, 1), 0.3).GetMatrix(), (3, 3))
COMMON = {"FixedImageDimension": [3], "HowToCombineTransforms": ["Compose"], "UseDirectionCosines": ["true"]}
TRANSLATION = COMMON | {"Transform": ["TranslationTransform"], "TransformParameters": SHIFT.tolist()}
SCALING = COMMON | {"Transform": ["AffineTransform"], "CenterOfRotationPoint": [0] * 3}
SCALING |= {"TransformParameters": [*(1.02 * np.eye(3)).ravel().tolist(), 0, 0, 0]}


def elastix_run(folder, *stages):
    folder.mkdir()
    for number, stage in enumerate(stages):
        lines = [f"({key} {' '.join(map(json.dumps, values))})\n" for key, values in stage.items()]
        (folder / f"TransformParameters.{number}.txt").write_text("".join(lines))
    return folder


def itk_image(array, direction=STRAIGHT, spacing=2.0, origin=ORIGIN):
    image = SimpleITK.GetImageFromArray(array, isVector=array.ndim == 4)
    image.SetSpacing([spacing] * 3)
    image.SetOrigin(np.array(origin, float).tolist())
    image.SetDirection(direction.ravel())
    return image


def tre(transform, ours, theirs, fixed=None, moving=None, **options):
    sides = {"fixed": fixed, "moving": moving, "fixed_landmarks": ours, "moving_landmarks": theirs}
    result = segsight.evaluate_registration(transform=transform, landmark_space="lps", **sides, **options)
    return result.summary["tre_mean"].iloc[-1]


def blob(direction=STRAIGHT, **placing):
    return itk_image(np.exp(-((np.indices((32, 32, 32)) - 15.0) ** 2).sum(0) / 25).astype("f"), direction, **placing)


POINTS = ORIGIN + 2.0 * INDICES


@pytest.mark.parametrize("initial", ["TransformParameters.0.txt", "", "NoInitialTransform"])
def test_all_of_elastix_s_stages_are_used_whether_or_not_they_name_each_other(tmp_path, initial):
    folder = elastix_run(tmp_path / "m", TRANSLATION, SCALING | {"InitialTransformParameterFileName": [initial]})
    assert tre(folder, POINTS, 1.02 * (POINTS + SHIFT)) == pytest.approx(0, abs=1e-6)
    (folder / "TransformParameters.0.txt").unlink()
    with pytest.raises(InputError, match=r"TransformParameters\.0\.txt"):
        tre(folder, POINTS, POINTS)


@pytest.mark.parametrize(("fixed", "moving"), [(STRAIGHT, OBLIQUE), (STRAIGHT, FLIPPED), (FLIPPED, FLIPPED)])
def test_use_direction_cosines_false_is_a_question_with_an_answer_for_each_tool(tmp_path, fixed, moving):
    folder = elastix_run(tmp_path / "m", TRANSLATION | {"UseDirectionCosines": ["false"]})
    ours, images = ORIGIN + 2 * INDICES @ fixed.T, (blob(fixed), blob(moving))
    by_the_program = ORIGIN + (2 * INDICES + SHIFT) @ moving.T
    with pytest.raises(Question, match="UseDirectionCosines false"):
        tre(folder, ours, by_the_program, *images)
    assert tre(folder, ours, by_the_program, *images, directions="ignored") == pytest.approx(0, abs=1e-4)
    assert tre(folder, ours, ours + SHIFT, *images, directions="used") == pytest.approx(0, abs=1e-4)
    assert tre(folder, POINTS, POINTS + SHIFT, blob(), blob()) == pytest.approx(0, abs=1e-4)


def test_elastix_s_toml(tmp_path):
    lines = [f"{key} = {json.dumps(values if values[1:] else values[0])}\n" for key, values in TRANSLATION.items()]
    (path := tmp_path / "TransformParameters.0.toml").write_text("".join(lines).replace('"true"', "true"))
    assert [tre(given, POINTS, POINTS + SHIFT) for given in (tmp_path, path)] == pytest.approx([0, 0], abs=1e-6)
    path.write_text("Transform = [")
    with pytest.raises(InputError, match=r"TransformParameters\.0\.toml"):
        tre(tmp_path, POINTS, POINTS)


@pytest.fixture
def stages(tmp_path):
    """A warp and an affine, as files, and where SimpleITK takes the points through them."""
    warp = itk_image(1.5 * np.sin(np.indices((32, 32, 32)) / 5).transpose(1, 2, 3, 0))
    affine = SimpleITK.AffineTransform([1.05, 0.05, 0, -0.05, 1, 0, 0, 0, 0.95], (8, -6, 4))
    SimpleITK.WriteImage(warp, tmp_path / "1Warp.nii.gz")
    SimpleITK.WriteTransform(affine, tmp_path / "0GenericAffine.mat")
    np.save(tmp_path / "flow.npy", SimpleITK.GetArrayFromImage(warp).transpose(2, 1, 0, 3) / 2)
    both = SimpleITK.CompositeTransform([affine, SimpleITK.DisplacementFieldTransform(warp)])
    return np.array([both.TransformPoint(point) for point in POINTS.tolist()])


def test_a_chain_as_the_command_takes_it(tmp_path, stages, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for chain in ("1Warp.nii.gz+0GenericAffine.mat", {"m": f"{tmp_path}/1Warp.nii.gz+{tmp_path}/0GenericAffine.mat"}):
        assert tre(chain, POINTS, stages) == pytest.approx(0, abs=1e-4)


def test_ants_without_its_affine_is_named(tmp_path, stages):
    (tmp_path / "1InverseWarp.nii.gz").write_bytes((tmp_path / "1Warp.nii.gz").read_bytes())
    (tmp_path / "0GenericAffine.mat").unlink()
    with pytest.raises(InputError, match=r"0GenericAffine\.mat does not exist"):
        tre(tmp_path, POINTS, stages)


def test_an_affine_and_a_warp_are_not_two_pairs(tmp_path, stages):
    (folder := tmp_path / "greedy").mkdir()
    (tmp_path / "1Warp.nii.gz").rename(folder / "warp.nii.gz")
    (tmp_path / "0GenericAffine.mat").rename(folder / "affine.mat")
    for name, points in (("fixed.csv", POINTS), ("moving.csv", stages)):
        np.savetxt(tmp_path / name, points, delimiter=",")
    with pytest.raises(Question, match="one pair's stages") as question:
        tre(folder, tmp_path / "fixed.csv", tmp_path / "moving.csv")
    chain = str(question.value).partition("greedy: ")[2].partition(". ")[0]
    assert tre(chain, POINTS, stages) == pytest.approx(0, abs=1e-4)


def test_a_flow_in_voxels_before_an_affine_stays_on_the_fixed_grid(tmp_path, stages):
    chain, moving = [tmp_path / "flow.npy", tmp_path / "0GenericAffine.mat"], blob(spacing=2.5, origin=(6, -12, 3))
    assert tre(chain, POINTS, stages, blob(), moving, field_format="voxel") == pytest.approx(0, abs=1e-4)


def test_transforms_that_are_not_read_are_named_with_a_way_to_convert_them(tmp_path):
    (tmp_path / "m.aff12.1D").write_text(
        "# 3dAllineate matrices (DICOM-to-DICOM, row-by-row):\n1 0 0 0 0 1 0 0 0 0 1 0\n"
    )
    (tmp_path / "bspline.txt").write_text("MGH_GPUIT_BSP <experimental>\nimg_origin = 0 0 0\n")
    registration = pydicom.dcmread(writers.rtstruct(tmp_path / "reg.dcm", {}, np.eye(4)))
    registration.Modality = "REG"
    registration.save_as(tmp_path / "reg.dcm")
    for name, words in (
        ("m.aff12.1D", "AFNI matrix.*cat_matvec"),
        ("bspline.txt", "plastimatch.*--output-vf"),
        ("reg.dcm", "DICOM's registration objects.*Slicer"),
    ):
        with pytest.raises(InputError, match=words):
            tre(tmp_path / name, POINTS, POINTS)


GRID = np.indices((24, 24, 24)).astype(float)
BALL = ball((24, 24, 24), (12, 12, 12), 6)
FLOW = np.float32(np.moveaxis(np.sin(GRID / 2.5) * np.where(GRID[0] < 12, 0.2, 1.5), 0, -1))


def sdlogj_by_numpy(mask):
    slopes = np.stack(np.gradient(FLOW, axis=(0, 1, 2)), -1)
    return np.log(np.linalg.det(np.eye(3) + slopes) + 3)[2:-2, 2:-2, 2:-2][mask[2:-2, 2:-2, 2:-2]].std()


def test_learn2reg_s_configuration_says_which_labels_and_whether_masks(tmp_path):
    mask = GRID[0] < 10
    for modality, start in (("0000", 0), ("0001", 2)):
        labels = np.uint8(BALL)
        labels[start : start + 4, :4, :4] = 2
        for folder, array in (("images", labels + GRID[1] / 24), ("labels", labels), ("masks", mask)):
            save(tmp_path / f"{folder}Tr/Task_0001_{modality}.nii.gz", array)
    save(tmp_path / "still/disp_0001_0001.nii.gz", 0 * FLOW)
    save(tmp_path / "wavy/disp_0001_0001.nii.gz", FLOW)
    pair = {"fixed": "./imagesTr/Task_0001_0000.nii.gz", "moving": "./imagesTr/Task_0001_0001.nii.gz"}
    methods = [{"metric": "sdlogj"}, {"metric": "dice", "labels": [1]}]
    manifest = tmp_path / "config.json"
    manifest.write_text(json.dumps({"evaluation_methods": methods, "masked_evaluation": True, "eval_pairs": [pair]}))
    transforms = {name: tmp_path / name for name in ("still", "wavy")}
    pairs = segsight.evaluate_registration(manifest=manifest, transform=transforms).pairs.set_index("method")
    assert pairs["dice_mean"]["still"] == 1
    assert pairs["sdlogj_learn2reg"]["wavy"] == pytest.approx(sdlogj_by_numpy(mask), rel=1e-4)
    (tmp_path / "masksTr/Task_0001_0000.nii.gz").unlink()
    with pytest.raises(InputError, match="has masked_evaluation, but masksTr has no"):
        segsight.evaluate_registration(manifest=manifest, transform=transforms)


@pytest.mark.parametrize("sides", [(-1.25, 1.875, 3.75), (1, 1.5, 3)])
def test_learn2reg_s_sdlogj_is_in_indices_whatever_the_moving_grid(tmp_path, sides):
    fixed = save(tmp_path / "fixed.nii", BALL, np.diag([-1, 1.5, 3, 1]))
    moving = save(tmp_path / "moving.nii", BALL, np.diag([*sides, 1]))
    result = segsight.evaluate_registration(fixed, moving, transform=FLOW, field_format="voxel")
    assert result.summary["sdlogj_learn2reg"].iloc[-1] == pytest.approx(sdlogj_by_numpy(GRID[0] >= 0), rel=1e-4)


def test_one_bids_folder_gives_the_moving_images_and_their_labels(tmp_path):
    scan = BALL * 100 + np.random.default_rng(0).normal(300, 50, BALL.shape)
    for subject in ("sub-01", "sub-02"):
        save(tmp_path / f"bids/{subject}/anat/{subject}_T1w.nii.gz", scan)
        save(tmp_path / f"bids/{subject}/anat/{subject}_dseg.nii.gz", BALL)
        save(tmp_path / f"fields/{subject}.nii.gz", 0 * FLOW)
    fixed = {"fixed": save(tmp_path / "template.nii", scan), "fixed_labels": save(tmp_path / "atlas.nii", BALL)}
    moving = dict.fromkeys(["moving", "moving_labels"], tmp_path / "bids")
    cohort = segsight.evaluate_registration(**fixed, **moving, transform=tmp_path / "fields", field_format="voxel")
    assert cohort.cases["sub-01"].shared["moving"].name == "sub-01_T1w.nii.gz"
    assert cohort.pairs["ncc"].tolist() == pytest.approx([1] * 4)


def test_moving_labels_of_1_meet_fixed_ones_of_255_in_every_pair(tmp_path):
    for case, fixed in enumerate([BALL, BALL & False]):
        save(tmp_path / f"fixed/c{case}.nii", fixed * np.uint8(255))
        save(tmp_path / f"moving/c{case}.nii", BALL)
    table = segsight.evaluate_registration(tmp_path / "fixed", tmp_path / "moving").table
    assert table[["label", "dice"]].to_numpy().tolist() == [[255, 1]]
