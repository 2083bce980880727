"""Folders as ANTs, elastix and Learn2Reg leave them. `make_tool_outputs.py` ran the tools."""

import itertools
import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from phantoms import ball, save

import segsight
from segsight import InputError
from segsight.library.registering import open_pair

OUTPUTS = Path(__file__).parents[1] / "tool_outputs"
MOVING = OUTPUTS / "moving_labels.nii.gz"


def against_its_own(name, transform=None, **options):
    ending, flat = (".mha", "_2d") if name.endswith("2d") else (".nii.gz", "")
    sides = OUTPUTS / f"{name}_labels{ending}", OUTPUTS / f"moving_labels{flat}{ending}"
    return segsight.evaluate_registration(*sides, transform=transform or OUTPUTS / name, **options)


@pytest.mark.parametrize("name", ["ants", "ants_rigid", "ants_composite", "elastix", "elastix_linear", "elastix_2d"])
def test_a_tool_s_folder_opens_with_no_option_and_warps_the_labels_as_the_tool_does(name):
    result = against_its_own(name)
    before, after = result.scores.values()
    assert (after["dice_mean"], before["dice_mean"] < 0.9, result.advice) == (1, True, {})
    assert f"The transform of {name} is read as" in result.notes[0]
    if name in ("ants", "ants_composite"):
        assert 0 < after["ice_mean"] < 0.1
    assert ("translation, then rigid, then affine, then B-spline" in result.notes[0]) == (name == "elastix")


def test_the_warped_image_of_a_folder_is_no_field_and_serves_without_the_moving_one():
    fixed = {"fixed": OUTPUTS / "fixed.nii.gz", "transform": OUTPUTS / "ants"}
    alone = segsight.evaluate_registration(**fixed)
    both = segsight.evaluate_registration(**fixed, moving=OUTPUTS / "moving.nii.gz")
    assert (alone.methods["ants"].image.name, both.methods["ants"].image) == ("out_Warped.nii.gz", None)
    assert alone.scores["ants"]["ncc"] == pytest.approx(both.scores["ants"]["ncc"], abs=0.005)


@pytest.mark.parametrize(
    ("files", "reading"),
    [
        (["out_0GenericAffine.mat", "out_1Warp.nii.gz"], {"reverse_chain": True}),
        (["out_1InverseWarp.nii.gz", "out_0GenericAffine.mat"], {"field_format": "itk+inverted"}),
    ],
)
def test_a_chain_in_the_wrong_order_and_an_inverse_warp_are_diagnosed(files, reading):
    chain = {"m": [OUTPUTS / "ants" / name for name in files]}
    given = against_its_own("ants", chain, warped_labels={"m": OUTPUTS / "ants_labels.nii.gz"})
    assert reading in given.advice["m"].readings
    wrong, right = (against_its_own("ants", chain, **options).scores["m"]["dice_mean"] for options in ({}, reading))
    assert wrong < 0.95 < 0.99 < right


def test_many_runs_are_paired_by_folder_prefix_or_pattern(tmp_path, command):
    for case in ("sub1", "sub10"):
        for tool in ("ants", "elastix"):
            shutil.copytree(OUTPUTS / tool, tmp_path / tool / case)
            shutil.copy(OUTPUTS / f"{tool}_labels.nii.gz", tmp_path / tool / case / "by_the_tool.nii.gz")
        (tmp_path / "flat").mkdir(exist_ok=True), (tmp_path / "fixed").mkdir(exist_ok=True)
        for path in (OUTPUTS / "ants").iterdir():
            shutil.copy(path, tmp_path / "flat" / path.name.replace("out_", case))
        shutil.copy(OUTPUTS / "ants_labels.nii.gz", tmp_path / f"fixed/{case}.nii.gz")
    (tmp_path / "pairs.csv").write_text(
        f"case,fixed_labels,moving_labels,transform\nc,fixed/sub1.nii.gz,{MOVING},ants/sub1"
    )
    transforms = {"nested": "ants", "flat": "flat", "folders": "ants/{case}", "files": "ants/{case}/out_*"}
    cohort = segsight.evaluate_registration(
        tmp_path / "fixed", MOVING, transform={name: tmp_path / path for name, path in transforms.items()}
    )
    listed = segsight.evaluate_registration(manifest=tmp_path / "pairs.csv")
    for pairs, count in ((cohort.pairs, 8), (listed.pairs, 1)):
        assert pairs.query("method != 'before' and ice_mean < 0.1")["dice_mean"].tolist() == [1] * count

    def scores():
        arguments = ["--moving-labels", MOVING, "--transform", tmp_path / "elastix", "-o", tmp_path / "out"]
        assert (
            command("registration", "--fixed-labels", tmp_path / "elastix/{case}/by_the_tool.nii.gz", *arguments)[0]
            == 0
        )
        return segsight.Cohort.open(tmp_path / "out/results.segsight").pairs.query("method == 'elastix'")["dice_mean"]

    assert scores().tolist() == [1, 1]
    first = tmp_path / "elastix/sub1/TransformParameters.0.txt"
    first.write_text(first.read_text().replace("(TransformParameters ", "(TransformParameters 9 9 9)\n(Former "))
    assert (scores() == 1).tolist() == [False, True]


def test_fields_that_are_numbered_by_case_are_no_chain(tmp_path):
    for number in (0, 1):
        shutil.copy(OUTPUTS / "ants/out_1Warp.nii.gz", tmp_path / f"case_{number}Warp.nii.gz")
    assert list(segsight.evaluate_registration(transform=tmp_path).cases) == ["case_0Warp", "case_1Warp"]


def test_what_elastix_started_from_must_be_at_hand(tmp_path):
    shutil.copytree(OUTPUTS / "elastix", tmp_path / "late", ignore=lambda *_: ["TransformParameters.1.txt"])
    with pytest.raises(InputError, match=r"starts from \S*TransformParameters.1.txt, which does not lie beside"):
        against_its_own("elastix", tmp_path / "late")
    chain = [OUTPUTS / "elastix/TransformParameters.1.txt", tmp_path / "late"]
    assert against_its_own("elastix", {"m": chain}).scores["m"]["dice_mean"] == 1
    text = (OUTPUTS / "elastix/TransformParameters.1.txt").read_text()
    shutil.copy(OUTPUTS / "elastix/TransformParameters.0.txt", tmp_path)
    for old, new, cause in (
        ('"Compose"', '"Add"', "is added"),
        ("EulerTransform", "SplineKernelTransform", "SplineKernelTransform"),
        ("(TransformParameters ", "(TransformParameters 1 ", "6 numbers"),
        ("(TransformParameters ", "(Other ", "has no TransformParameters"),
    ):
        (tmp_path / "t.txt").write_text(text.replace(old, new))
        with pytest.raises(InputError, match=cause):
            against_its_own("elastix", tmp_path / "t.txt")


def learn2reg(root):
    """Subject n's second scan is its first, moved by n voxels. The third subject has no field."""
    for subject in (1, 2, 3):
        for modality in (0, 1):
            name, shift = f"Lung_000{subject}_000{modality}", subject * modality
            lung = np.roll(ball((16, 14, 12), (6, 7, 6), 4), shift, 0)
            save(root / f"labelsTr/{name}.nii.gz", lung), save(root / f"imagesTr/{name}.nii.gz", 100.0 * lung)
            (root / "keypointsTr").mkdir(exist_ok=True)
            (root / f"keypointsTr/{name}.csv").write_text(f"{5 + shift},6,7\n{6.5 + shift},8,4\n")
    for name, shift in (("0001_0001", 1), ("0002_0002", 2), ("0001_0001_0002_0000", -1)):
        save(root / f"fields/disp_{name}.nii.gz", np.broadcast_to(np.float32([shift, 0, 0]), (16, 14, 12, 3)))


def test_learn2reg_s_fields_say_which_pairs_there_are(tmp_path):
    learn2reg(tmp_path)
    labels = tmp_path / "labelsTr"
    cohort = segsight.evaluate_registration(labels, labels, transform=tmp_path / "fields", field_format="voxel")
    assert list(cohort.cases) == ["0001_0001", "0001_0001_0002_0000", "0002_0002"]
    assert (cohort.pairs["dice_mean"] == 1).tolist() == [False, True] * 3
    (labels / "Lung_0002_0001.nii.gz").unlink()
    with pytest.raises(InputError, match=r"there is no labelsTr/\*_0002_0001"):
        segsight.evaluate_registration(labels, labels, transform=tmp_path / "fields", field_format="voxel")


def test_learn2reg_s_description_opens_with_no_option(tmp_path, command):
    learn2reg(tmp_path)
    pairs = [
        {"fixed": f"./imagesTr/Lung_000{n}_0000.nii.gz", "moving": f"./imagesTr/Lung_000{n}_0001.nii.gz"}
        for n in (1, 2, 3, 4)
    ]
    described = {"registration_val": pairs[:3], "training_paired_images": pairs, "registration_test": []}
    (tmp_path / "Lung_dataset.json").write_text(json.dumps(described))
    arguments = [
        "--manifest",
        tmp_path / "Lung_dataset.json",
        "--transform",
        tmp_path / "fields",
        "-o",
        tmp_path / "out",
    ]
    assert command("registration", *arguments)[0] == 1
    own = segsight.Cohort.open(tmp_path / "out/results.segsight").pairs.query("method == 'fields'")
    assert own["status"].tolist() == ["ok", "ok", "no_prediction"]
    np.testing.assert_allclose(own[["dice_mean", "tre_max", "ncc"]][:2], [[1, 0, 1]] * 2, atol=1e-5)
    for text in ("[1]", '{"registration_val": [{"fixed": 1}]}', "{"):
        (tmp_path / "Lung_dataset.json").write_text(text)
        assert command("registration", *arguments)[0] == 2


def test_patterns_serve_every_role(tmp_path):
    learn2reg(tmp_path)
    for number in (1, 2):
        save(tmp_path / f"back/{number}.nii", np.broadcast_to(np.float32([-number, 0, 0]), (16, 14, 12, 3)))
    kinds = {"": "imagesTr/Lung_000{case}_000%d.nii.gz", "_labels": "labelsTr/Lung_000{case}_000%d.nii.gz"}
    kinds["_landmarks"] = "keypointsTr/Lung_000{case}_000%d.csv"
    given = {f"{side}{kind}": path % n for n, side in enumerate(["fixed", "moving"]) for kind, path in kinds.items()}
    given |= {"mask": given["fixed_labels"], "warped": given["fixed"], "warped_labels": given["fixed_labels"]}
    given |= {"transform": "fields/disp_000{case}_000{case}.nii.gz", "inverse": "back/{case}.nii"}
    options = {"field_format": "voxel", "landmark_space": "voxel", "cases": ["1", "2"]}
    cohort = segsight.evaluate_registration(**{role: tmp_path / path for role, path in given.items()}, **options)
    own = cohort.pairs.query("method != 'before'")
    np.testing.assert_allclose(own[["dice_mean", "tre_max", "ice_max", "mse"]], [[1, 0, 0, 0]] * 2, atol=1e-5)


def test_a_run_of_ants_with_two_warps_is_one_chain(tmp_path):
    shutil.copytree(OUTPUTS / "ants", tmp_path / "m")
    shutil.copy(tmp_path / "m/out_1Warp.nii.gz", tmp_path / "m/out_2Warp.nii.gz")
    chain = [tmp_path / f"m/out_{name}" for name in ("2Warp.nii.gz", "1Warp.nii.gz", "0GenericAffine.mat")]
    found, written = (against_its_own("ants", {"m": one}).scores["m"]["dice_mean"] for one in (tmp_path / "m", chain))
    assert found == written < 1


def test_a_damaged_inverse_costs_only_the_inverse_error(tmp_path):
    shutil.copytree(OUTPUTS / "ants", tmp_path / "m")
    (tmp_path / "m/out_1InverseWarp.nii.gz").write_bytes((OUTPUTS / "ants/out_1InverseWarp.nii.gz").read_bytes()[:900])
    result = against_its_own("ants", tmp_path / "m")
    assert (result.scores["m"]["dice_mean"], np.isnan(result.scores["m"]["ice_mean"])) == (1, True)
    assert "m has no inverse error. out_1InverseWarp.nii.gz" in " ".join(result.notes)


def test_a_stage_that_an_earlier_run_left_is_named_and_a_b_spline_is_not_inverted(tmp_path):
    shutil.copytree(OUTPUTS / "elastix", tmp_path / "m", copy_function=shutil.copy)
    assert "older" not in against_its_own("elastix", tmp_path / "m").reading("m")
    os.utime(tmp_path / "m/TransformParameters.3.txt", (1e9, 1e9))
    assert "TransformParameters.3.txt is older" in against_its_own("elastix", tmp_path / "m").reading("m")
    with pytest.raises(InputError, match="Only affines can be inverted"):
        against_its_own("elastix", invert=True)


def test_a_method_without_inverses_does_not_fail_at_them_and_another_s_change_is_not_its_own(tmp_path):
    for case in ("a", "b"):
        shutil.copytree(OUTPUTS / "ants", tmp_path / "ants" / case)
        (tmp_path / "labels").mkdir(exist_ok=True)
        shutil.copy(OUTPUTS / "fixed_labels.nii.gz", tmp_path / f"labels/{case}.nii.gz")
    shutil.copytree(OUTPUTS / "elastix", tmp_path / "elastix/a")
    transforms = {name: tmp_path / name for name in ("ants", "elastix")}
    cohort = segsight.evaluate_registration(tmp_path / "labels", MOVING, transform=transforms)
    assert cohort.summary("ice_mean").query("n > 0")["method"].tolist() == ["ants"]
    (tmp_path / "ants/a/out_1Warp.nii.gz").write_bytes(b"")
    assert "elastix" in open_pair(cohort, "a", "elastix").scores
    with pytest.raises(InputError, match="have changed"):
        open_pair(cohort, "a", "ants")


def test_learn2reg_s_pairs_may_differ_only_in_their_modalities(tmp_path):
    learn2reg(tmp_path)
    shifts = {"0001_0000_0002_0000": 0, "0001_0000_0002_0001": 2, "0001_0001_0002_0001": 1}
    for name, shift in shifts.items():
        save(tmp_path / f"four/disp_{name}.nii.gz", np.broadcast_to(np.float32([shift, 0, 0]), (16, 14, 12, 3)))
    labels = tmp_path / "labelsTr"
    cohort = segsight.evaluate_registration(labels, labels, transform=tmp_path / "four", field_format="voxel")
    assert dict(cohort.pairs.query("method == 'four'")[["case", "dice_mean"]].to_numpy()) == dict.fromkeys(shifts, 1)


def test_antspy_s_list_of_inverse_transforms_gives_the_folder_s_inverse_error():
    affine, warp, back = (
        OUTPUTS / f"ants/out_{n}" for n in ("0GenericAffine.mat", "1Warp.nii.gz", "1InverseWarp.nii.gz")
    )
    listed = against_its_own("ants", {"m": [warp, affine]}, inverse={"m": [affine, back]}).scores["m"]
    assert listed["ice_mean"] == against_its_own("ants", {"m": OUTPUTS / "ants"}).scores["m"]["ice_mean"] < 0.5


def labels_of(folder, *cases):
    (folder / "labels").mkdir()
    for case in cases:
        shutil.copy(OUTPUTS / "fixed_labels.nii.gz", folder / f"labels/{case}.nii.gz")
    return folder / "labels"


@pytest.mark.parametrize(
    ("tool", "lost"),
    [
        ("ants", ["out_0GenericAffine.mat"]),
        ("ants", ["out_1Warp.nii.gz"]),
        ("ants", ["out_1Warp.nii.gz", "out_1InverseWarp.nii.gz"]),
        ("elastix", ["TransformParameters.3.txt"]),
    ],
)
def test_a_run_with_a_stage_less_than_the_others_fails_with_its_name(tmp_path, tool, lost):
    for case in "abc":
        shutil.copytree(OUTPUTS / tool, tmp_path / "m" / case)
    for name in lost:
        (tmp_path / "m/b" / name).unlink()
    cohort = segsight.evaluate_registration(labels_of(tmp_path, *"abc"), MOVING, transform=tmp_path / "m")
    assert cohort.pairs.query("method == 'm'")["status"].tolist() == ["ok", "error", "ok"]
    assert f"{lost[0]} does not exist" in cohort.problems["reason"][0]


def test_warps_that_are_numbered_by_case_keep_their_inverses(tmp_path):
    (tmp_path / "m").mkdir()
    for number, kind in itertools.product("12", ("Warp", "InverseWarp")):
        shutil.copy(OUTPUTS / f"ants/out_1{kind}.nii.gz", tmp_path / f"m/case{number}{kind}.nii.gz")
    cohort = segsight.evaluate_registration(labels_of(tmp_path, "case1", "case2"), MOVING, transform=tmp_path / "m")
    own = cohort.pairs.query("method == 'm'")
    assert (own["case"].tolist(), (own["ice_mean"] < 0.5).all()) == (["case1", "case2"], True)
