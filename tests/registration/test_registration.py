"""Transforms in every format, against closed forms and SimpleITK."""

import json
import re

import nibabel
import numpy as np
import pandas
import pytest
import SimpleITK
import writers
from nibabel.affines import apply_affine
from phantoms import affine, ball, image, save
from PIL import Image
from scipy import stats

import segsight
from segsight import InputError
from segsight.io.tables.landmarks import read_landmarks
from segsight.sample_data import FOLDER

SHAPE = (36, 30, 22)
FIXED = affine((-1.1, 1.4, 2.0), (18, -20, -22), (9, -6, 14))
MOVING = affine((1.2, 1.3, 1.8), (-21, -18, -18), (-4, 3, 5))
LINEAR = affine((1.08, 0.95, 1.1), (2.3, -1.7, 3.1), (3, 2, -5))
LABELS = np.select([ball(SHAPE, (12, 14, 11), 6), ball(SHAPE, (25, 16, 10), (5, 8, 5))], [1, 2]).astype(np.uint8)
INDICES = np.moveaxis(np.indices(SHAPE), 0, 3)
POINTS = apply_affine(FIXED, np.random.default_rng(0).uniform(4, 18, (9, 3)))
FIELD_FORMATS = ("itk", "nifti", "niftyreg", "niftyreg positions", "fsl", "fsl absolute", "voxel", "voxel first")


def truth(points):
    """An affine and a bend. Its determinant, and its derivative by central differences, are known exactly."""
    return apply_affine(LINEAR, points + 0.004 * points[..., [0]] ** 2 * [1, 0, 0])


def determinant(points):
    return np.linalg.det(LINEAR) * (1 + 0.008 * points[..., 0])


def pulled(labels=LABELS):
    places = np.floor(apply_affine(np.linalg.inv(MOVING), truth(apply_affine(FIXED, INDICES))) + 0.5).astype(int)
    inside = ((places >= 0) & (places < SHAPE)).all(axis=3)
    return labels[tuple(np.moveaxis(places.clip(0, np.array(SHAPE) - 1), 3, 0))] * inside


def fsl(indices, matrix):
    sizes = np.linalg.norm(matrix[:3, :3], axis=0)
    flipped = np.concatenate([SHAPE[0] - 1 - indices[..., :1], indices[..., 1:]], axis=-1)
    return (flipped if np.linalg.det(matrix) > 0 else indices) * sizes


def field(path, kind, change=lambda vectors: vectors):
    here = apply_affine(FIXED, INDICES)
    there, moving_indices = truth(here), apply_affine(np.linalg.inv(MOVING), truth(here))
    vectors, intent = {
        "itk": ((there - here) * [-1, -1, 1], (1007,)),
        "nifti": (there - here, (1006,)),
        "niftyreg": (there - here, (1007, (), "NREG_TRANS")),
        "niftyreg positions": (there, (1007, (), "NREG_TRANS")),
        "fsl": (fsl(moving_indices, MOVING) - fsl(INDICES, FIXED), (2006,)),
        "fsl absolute": (fsl(moving_indices, MOVING), (2006,)),
    }.get(kind, (moving_indices - INDICES, (0,)))
    vectors = change(vectors).astype(np.float32)
    if kind == "voxel first":
        np.save(path := path.with_suffix(".npy"), np.moveaxis(vectors, 3, 0))
        return path
    stored = nibabel.Nifti1Image(vectors[:, :, :, None] if intent[0] in (1006, 1007) else vectors, FIXED)
    stored.header.set_intent(*intent)
    stored.header["intent_p1"] = kind == "niftyreg"
    return save(path, stored)


def judge(transform, *, landmarks=True, **options):
    points = {
        "fixed_landmarks": POINTS,
        "moving_landmarks": truth(POINTS) + np.array([0, 0, 0.5]),
        "landmark_space": "ras",
    }
    return segsight.evaluate_registration(
        image(pulled(), FIXED),
        image(LABELS, MOVING),
        transform={"m": transform},
        **(points if landmarks else {}),
        **options,
    )


@pytest.mark.parametrize("kind", FIELD_FORMATS)
def test_one_transform_in_each_format_equals_its_closed_form(tmp_path, kind):
    result = judge(field(tmp_path / "f.nii", kind), field_format="voxel" if "voxel" in kind else None)
    scores, expected = result.summary.set_index("method").loc["m"], determinant(apply_affine(FIXED, INDICES))
    assert (scores["dice_mean"], scores["folding"], result.advice) == (1, 0, {})
    assert result.landmarks.query("method == 'm'")["tre"].tolist() == pytest.approx([0.5] * 9, abs=3e-3)
    np.testing.assert_allclose(result.jacobian("m").array[1:-1, 1:-1, 1:-1], expected[1:-1, 1:-1, 1:-1], atol=1e-4)
    assert scores["sdlogj"] == pytest.approx(np.log(expected).std(), abs=1e-3)
    if "voxel" in kind:  # Learn2Reg's script differentiates the indices that such a field holds.
        expected = expected * np.linalg.det(FIXED) / np.linalg.det(MOVING)
    assert scores["sdlogj_learn2reg"] == pytest.approx(np.log(expected[2:-2, 2:-2, 2:-2] + 3).std(), abs=1e-5)


def itk_labels(transform):
    moved = SimpleITK.Resample(
        writers.itk_image(LABELS, MOVING), writers.itk_image(LABELS, FIXED), transform, SimpleITK.sitkNearestNeighbor
    )
    return SimpleITK.GetArrayFromImage(moved).T


def itk_affine(matrix):
    lps = writers.FLIP @ matrix @ writers.FLIP
    return SimpleITK.AffineTransform(lps[:3, :3].ravel(), lps[:3, 3])


def check_against_itk(paths, transform):
    result = segsight.evaluate_registration(
        image(itk_labels(transform), FIXED),
        image(LABELS, MOVING),
        transform={"m": paths},
        fixed_landmarks=POINTS,
        moving_landmarks=[np.multiply(transform.TransformPoint(point), (-1, -1, 1)) for point in POINTS * (-1, -1, 1)],
        landmark_space="ras",
    )
    assert result.summary.iloc[1][["dice_mean", "tre_max"]].tolist() == pytest.approx([1, 0], abs=1e-3)


@pytest.mark.parametrize("ending", ["nii.gz", "mha", "nrrd"])
def test_itk_s_fields_against_simpleitk(tmp_path, ending):
    vectors = SimpleITK.ReadImage(field(tmp_path / "ours.nii", "itk"), SimpleITK.sitkVectorFloat64)
    SimpleITK.WriteImage(vectors, path := tmp_path / f"theirs.{ending}")
    transform = SimpleITK.DisplacementFieldTransform(vectors)
    assert np.array_equal(itk_labels(transform), pulled())
    check_against_itk(path, transform)
    SimpleITK.WriteTransform(after := itk_affine(affine((1, 1.05, 1), (1, -2, 0.5), (0, 0, 4))), tmp_path / "a.mat")
    check_against_itk([path, tmp_path / "a.mat"], SimpleITK.CompositeTransform([after, transform]))


@pytest.mark.parametrize("ending", ["tfm", "mat", "h5"])
def test_itk_s_transform_files_against_simpleitk(tmp_path, ending):
    transforms = [SimpleITK.Euler3DTransform((3, 4, 5), 0.1, -0.05, 0.08, (1, 2, -1)), itk_affine(LINEAR)]
    if ending != "mat":
        spline = SimpleITK.BSplineTransformInitializer(writers.itk_image(LABELS, FIXED), [2, 2, 2])
        spline.SetParameters(np.random.default_rng(0).normal(0, 2, spline.GetNumberOfParameters()))
        transforms.append(SimpleITK.CompositeTransform([transforms[1], spline]))
    for transform in transforms:
        SimpleITK.WriteTransform(transform, path := tmp_path / f"t.{ending}")
        check_against_itk(path, transform)


def test_fsl_and_freesurfer_affines_as_nitransforms_writes_them(tmp_path):
    from nitransforms.io import fsl as flirt
    from nitransforms.io import lta

    sides = {"moving": image(LABELS, MOVING), "reference": image(LABELS, FIXED)}
    flirt.FSLLinearTransform.from_ras(LINEAR, **sides).to_filename(tmp_path / "a.mat")
    lta.FSLinearTransformArray.from_ras(LINEAR[None], **sides).to_filename(tmp_path / "a.lta")
    for name in ("a.mat", "a.lta"):
        check_against_itk(tmp_path / name, itk_affine(LINEAR))
    np.savetxt(tmp_path / "a.txt", np.linalg.inv(LINEAR))
    with pytest.raises(InputError, match="matrix_format="):
        judge(tmp_path / "a.txt")
    assert judge(tmp_path / "a.txt", matrix_format="ras").advice["m"].options == {"invert": True}
    assert not judge(tmp_path / "a.txt", matrix_format="ras", invert=True).advice


def alone(vectors, **options):
    stored = nibabel.Nifti1Image(vectors[:, :, :, None].astype(np.float32), FIXED)
    stored.header.set_intent(1006)
    return segsight.evaluate_registration(transform=stored, **options)


def test_a_zero_field_a_shrink_and_a_planted_fold():
    points, keys = apply_affine(FIXED, INDICES), ["jacobian_min", "jacobian_max", "folding", "sdlogj"]
    assert alone(0 * points).summary.loc[0, keys].tolist() == pytest.approx([1, 1, 0, 0], abs=1e-6)
    assert alone(-0.6 * points).summary.loc[0, keys].tolist() == pytest.approx([0.4**3, 0.4**3, 0, 0], abs=1e-5)
    steps = np.zeros(SHAPE)
    steps[20:, 5:9, 10:13] = -3  # The difference across the step is -1.5 at two planes.
    result = alone(steps[..., None] * FIXED[:3, 0])
    (fold,) = result.folds("after")
    assert (result.summary["folding"][0], fold.voxels, fold.least) == (
        pytest.approx(24 / steps.size),
        24,
        pytest.approx(-0.5),
    )
    assert np.abs(apply_affine(np.linalg.inv(FIXED), fold.position) - (19.5, 6.5, 11)).max() <= 1.501
    assert alone(steps[..., None] * FIXED[:3, 0], mask=image(INDICES[..., 0] < 20, FIXED)).summary["folding"][
        0
    ] == pytest.approx(12 / (20 * 30 * 22))


FAULTS = {
    "sign": ("itk", np.negative, "itk+negated"),
    "axes": ("nifti", lambda vectors: vectors[..., ::-1], "nifti+reversed"),
    "frame": ("nifti", lambda vectors: vectors * [-1, -1, 1], "itk"),
    "units": (
        "itk",
        lambda _: apply_affine(np.linalg.inv(MOVING), truth(apply_affine(FIXED, INDICES))) - INDICES,
        "voxel",
    ),
}


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("evidence", ["warped labels", "labels", "landmarks"])
def test_a_wrong_convention_is_diagnosed_and_never_chosen(tmp_path, fault, evidence):
    kind, change, reading = FAULTS[fault]
    path = field(tmp_path / "f.nii", kind, change)
    options = {"warped_labels": {"m": image(pulled(), FIXED)}} if evidence == "warped labels" else {}
    result = judge(path, landmarks=evidence == "landmarks", **options)
    assert result.advice["m"].options == {"field_format": reading}
    assert f"field_format={reading!r}" in result.notes[-1]
    assert (result.summary["dice_mean"][1] < 0.9) == (evidence != "warped labels")
    assert judge(path, field_format=reading).summary["dice_mean"][1] == 1


def test_what_a_file_does_not_say_is_asked(tmp_path):
    with pytest.raises(InputError, match="field_format="):
        judge(field(tmp_path / "f.nii", "voxel"))
    np.save(tmp_path / "t.npy", np.load(field(tmp_path / "f.nii", "voxel first")).T)
    with pytest.raises(InputError, match=r"\+transposed"):
        judge(tmp_path / "t.npy", field_format="voxel")
    assert judge(tmp_path / "t.npy", field_format="voxel+transposed").summary["dice_mean"][1] == 1
    with pytest.raises(InputError, match="landmark_space="):
        segsight.evaluate_registration(fixed_landmarks=POINTS, moving_landmarks=POINTS)
    with pytest.raises(InputError, match=r"has 9 landmarks, but .* has 7"):
        segsight.evaluate_registration(fixed_landmarks=POINTS, moving_landmarks=POINTS[:7], landmark_space="ras")


LANDMARK_FILES = {
    "plain.txt": "1.5 -2 30\n4 5.25 6\n",
    "excel.csv": "\ufeffName;X;Y;Z\r\n\r\nAC;1,5;-2;30\r\nPC;4;5,25;6\r\n;;;\r\n",
    "index.csv": ",x,y,z\n0,1.5,-2,30\n1,4,5.25,6\n",
    "reordered.csv": "z (mm),y (mm),x (mm),error\n30,-2,1.5,0.1\n6,5.25,4,0.2\n",
    "commas.txt": "1,5 -2 30\n4 5,25 6\n",
    "elastix.txt": "point\n2\n-1.5 2 30\n-4 -5.25 6\n",
    "old.fcsv": (
        "# Markups fiducial file version = 4.6\n# CoordinateSystem ="
        " 0\nn0,1.5,-2,30,0,0,0,1,1,1,0,AC,,\nn1,4,5.25,6,0,0,0,1,1,1,0,PC,,\n"
    ),
    "new.mrk.json": json.dumps(
        {
            "markups": [
                {
                    "coordinateSystem": "LPS",
                    "controlPoints": [{"position": [-1.5, 2, 30]}, {"position": [-4, -5.25, 6]}],
                }
            ]
        }
    ),
}


@pytest.mark.parametrize("name", LANDMARK_FILES)
def test_landmark_files_as_people_save_them(tmp_path, name):
    (tmp_path / name).write_text(LANDMARK_FILES[name], "utf-8", newline="")
    landmarks = read_landmarks(tmp_path / name, "")
    assert landmarks.in_world(landmarks.stated or "ras", None).tolist() == [[1.5, -2, 30], [4, 5.25, 6]]


def test_landmarks_are_paired_by_name_or_refused(tmp_path):
    def tre(fixed, moving):
        (tmp_path / "f.csv").write_text(fixed), (tmp_path / "m.csv").write_text(moving)
        return segsight.evaluate_registration(
            fixed_landmarks=tmp_path / "f.csv", moving_landmarks=tmp_path / "m.csv", landmark_space="ras"
        ).summary["tre_max"][0]

    assert tre("id,x,y,z\n1,0,0,0\n2,9,9,9\n", "id,x,y,z\n2,9,9,9\n1,0,0,0\n") == 0
    for fixed, moving, cause in (
        ("a,0,0,0\nb,1,1,1\n", "b,1,1,1\nc,2,2,2\n", "different lines"),
        ("X,Y,Slice\n1,1,1\n2,2,9\n",) * 2 + ("Slice",),
        ("1,2,3\n4,x,6\n",) * 2 + ("Line 2",),
    ):
        with pytest.raises(InputError, match=cause):
            tre(fixed, moving)


@pytest.mark.parametrize(
    ("space", "stored"),
    [
        ("lps", lambda points, _: points * (-1, -1, 1)),
        ("voxel1", lambda points, matrix: apply_affine(np.linalg.inv(matrix), points) + 1),
    ],
)
def test_landmark_spaces(tmp_path, space, stored):
    result = judge(
        field(tmp_path / "f.nii", "itk"),
        landmarks=False,
        fixed_landmarks=stored(POINTS, FIXED),
        moving_landmarks=stored(truth(POINTS), MOVING),
        landmark_space=space,
    )
    assert result.summary["tre_max"][1] < 3e-3


def test_pictures_lie_where_itk_puts_them(tmp_path):
    Image.fromarray(ball((50, 70), (20, 30), 9)).save(tmp_path / "fixed.png")
    Image.fromarray(ball((60, 60), (23, 41), 9)).save(tmp_path / "moving.png")
    SimpleITK.WriteTransform(SimpleITK.TranslationTransform(2, (11, 3)), tmp_path / "t.tfm")
    np.save(tmp_path / "flow.npy", np.broadcast_to([3.0, 11.0], (50, 70, 2)))
    transforms = {"itk": tmp_path / "t.tfm", "flow": tmp_path / "flow.npy"}
    result = segsight.evaluate_registration(
        tmp_path / "fixed.png",
        tmp_path / "moving.png",
        transform=transforms,
        field_format="voxel",
        fixed_landmarks=[[30, 20]],
        moving_landmarks=[[41, 23]],
    )
    assert (
        result.summary.loc[1:, ["dice_mean", "tre_mean", "jacobian_min", "unit"]].to_numpy().tolist()
        == [[1, 0, 1, "px"]] * 2
    )


def test_image_scores_equal_their_definitions():
    from skimage.metrics import normalized_mutual_information

    rng = np.random.default_rng(0)
    fixed = rng.random(SHAPE).astype(np.float32)
    moving = (1 - fixed) ** 2 + rng.normal(0, 0.05, SHAPE).astype(np.float32)
    scores = segsight.evaluate_registration(fixed=image(fixed), moving=image(moving)).summary.loc[
        0, ["mse", "ncc", "nmi"]
    ]
    expected = [
        np.mean((fixed - moving) ** 2),
        stats.pearsonr(fixed.ravel(), moving.ravel())[0],
        normalized_mutual_information(fixed, moving, bins=64),
    ]
    assert scores.tolist() == pytest.approx(expected, abs=1e-4)


def test_the_command_writes_its_tables_and_points_out_what_got_worse(tmp_path, command):
    fixed, moving = (
        save(tmp_path / "fixed.nii", LABELS),
        save(tmp_path / "moving.nii", np.where(LABELS == 1, 1, np.roll(LABELS, 2, 1) // 2 * 2).astype(np.uint8)),
    )
    status, _, err = command(
        "registration",
        "--fixed-labels",
        fixed,
        "--moving-labels",
        moving,
        "--warped-labels",
        f"mine={save(tmp_path / 'w.nii', np.roll(np.asarray(nibabel.load(moving).dataobj), -2, 1))}",
        "-o",
        tmp_path / "out",
    )
    assert (status, "Under mine, these structures got worse: label 1." in err) == (0, True)
    assert pandas.read_csv(tmp_path / "out/structures.csv").query("dice == 1")[
        ["method", "label"]
    ].to_numpy().tolist() == [["before", 1], ["mine", 2]]
    assert {"case", "method", "tre_mean", "folding", "sdlogj", "protocol"} <= set(
        pandas.read_csv(tmp_path / "out/summary.csv")
    )


def test_many_pairs_from_a_manifest_count_a_missing_one_as_a_failure(tmp_path, command):
    rows = ["case;method;fixed_landmarks;moving_landmarks;transform"]
    SimpleITK.WriteTransform(SimpleITK.TranslationTransform(3, (0, 0, 1)), tmp_path / "t.tfm")
    for number, gap in enumerate((2, 3, 30)):
        (
            np.savetxt(tmp_path / f"f{number}.txt", POINTS),
            np.savetxt(tmp_path / f"m{number}.txt", POINTS + np.array([0, 0, gap])),
        )
        rows.append(f"p{number};rigid;f{number}.txt;m{number}.txt;{'t.tfm' * (gap < 30)}")
    (tmp_path / "pairs.csv").write_text("\r\n".join(rows))
    arguments = [
        "--manifest",
        tmp_path / "pairs.csv",
        "--landmark-space",
        "ras",
        "--summary",
        tmp_path / "s.csv",
        "--misses",
        60,
    ]
    assert command("registration", *arguments, "-o", tmp_path / "out")[0] == 1
    summary = pandas.read_csv(tmp_path / "s.csv").query("metric == 'tre_mean'")
    np.testing.assert_allclose(summary[["n", "failures", "mean"]], [[3, 0, 35 / 3], [3, 1, 21]], rtol=1e-5)
    assert command("report", tmp_path / "out/results.segsight", "-o", tmp_path / "r.html")[0] == 1
    assert "Mean TRE (mm)" in (tmp_path / "r.html").read_text("utf-8")


def test_the_sample_has_a_good_method_and_one_that_folds():
    folder = FOLDER / "registration"
    transforms = {name: next(folder.glob(f"{name}.*")) for name in ("affine", "deformable", "folding")}
    summary = segsight.evaluate_registration(
        folder / "fixed_labels.nii.gz", folder / "moving_labels.nii.gz", transform=transforms
    ).summary
    assert summary["dice_mean"].is_monotonic_increasing
    assert (summary["folding"] > 0).tolist() == [False, False, False, True]


def test_the_spinal_field_and_its_undefined_vectors(data):
    folder, names = (
        data / "sct_spinalcord",
        {"fixed": "t2/t2", "moving": "template/template/PAM50_small_t2", "transform": "t2/warp_template2anat"},
    )
    result = segsight.evaluate_registration(
        folder / "t2/t2_seg-manual.nii.gz",
        folder / "template/template/PAM50_small_cord.nii.gz",
        **{role: folder / f"{name}.nii.gz" for role, name in names.items()},
    )
    assert result.table["dice"].tolist() == pytest.approx([0.202621, 0.942358], abs=1e-6)
    after = result.summary.iloc[1]
    assert after["undefined"] > 0.01 * result.grid.size
    assert (
        np.abs(
            after[["folding", "sdlogj", "sdlogj_learn2reg", "jacobian_min", "jacobian_max", "ncc", "nmi"]].astype(float)
        ).max(skipna=False)
        < 50
    )


def test_the_hippocampus_cohort(data):
    folder, derived = data / "msd_hippocampus", data / "msd_hippocampus/derived"
    cohort = segsight.evaluate_registration(
        folder / "labels",
        folder / "labels/hippocampus_001.nii.gz",
        transform={"affine": derived / "affines", "demons": derived / "fields"},
        cases=[path.name for path in (derived / "fields").iterdir()],
    )
    assert cohort.table.groupby("method")["dice"].mean()[["affine", "demons"]].tolist() == pytest.approx(
        [0.674, 0.742], abs=5e-4
    )
    for case, job in cohort.cases.items():
        transforms = {method: own["transform 0"] for method, own in job.methods.items() if own}
        for method, transform in transforms.items():
            own = segsight.evaluate_registration(
                derived / f"{method}_labels/{case}.nii.gz", job.shared["moving_labels"], transform=transform
            )
            assert own.summary["dice_mean"][1] == 1


def test_real_landmarks(data):
    lung = [data / f"elastix_lung/CT_3D_lung_{side}_point_set.txt" for side in ("fixed", "moving")]
    assert segsight.evaluate_registration(fixed_landmarks=lung[0], moving_landmarks=lung[1]).summary["tre_mean"][
        0
    ] == pytest.approx(34.2718, abs=1e-4)
    kidney = [
        data / f"birl_histology/rat-kidney_/scale-5pc/Rat-Kidney_{stain}.csv" for stain in ("HE", "PanCytokeratin")
    ]
    with pytest.raises(InputError, match=r"71 landmarks.*69"):
        segsight.evaluate_registration(fixed_landmarks=kidney[0], moving_landmarks=kidney[1])


def test_spm_s_field_holds_positions_and_every_header_s_reading_is_said(tmp_path):
    stored = nibabel.load(field(tmp_path / "f.nii", "niftyreg positions"))
    stored.header.set_intent(1007, name="Mapping")
    result = judge(save(tmp_path / "y_f.nii", stored))
    assert result.summary.loc[1, ["dice_mean", "folding"]].tolist() == [1, 0]
    assert "mm in LPS" in judge(field(tmp_path / "f.nii", "itk"), landmarks=False).notes[0]


def test_an_fsl_field_needs_the_moving_grid(tmp_path):
    with pytest.raises(InputError, match="depends on the moving grid"):
        segsight.evaluate_registration(
            transform=field(tmp_path / "f.nii", "fsl"),
            fixed_landmarks=POINTS,
            moving_landmarks=truth(POINTS),
            landmark_space="ras",
        )


@pytest.mark.parametrize("aligned", [False, True])
@pytest.mark.parametrize("is_flow", [False, True])
@pytest.mark.parametrize("axes", [2, 3])
def test_grids_for_pytorch_warp_as_pytorch_does(aligned, is_flow, axes):
    torch = pytest.importorskip("torch")
    moving = LABELS if axes == 3 else LABELS[..., 11]
    shape = (31, 27, 19)[:axes]
    identity = torch.nn.functional.affine_grid(torch.eye(axes, axes + 1)[None], (1, 1, *shape), align_corners=aligned)
    flow = 0.13 * torch.sin(3 * identity.roll(1, -1) + 1)
    warped = torch.nn.functional.grid_sample(
        torch.tensor(moving)[None, None].float(), identity + flow, "nearest", align_corners=aligned
    )
    name = "grid-sample" + "-flow" * is_flow + "-aligned" * aligned
    result = segsight.evaluate_registration(
        warped[0, 0], moving, transform=flow if is_flow else identity + flow, field_format=name
    )
    assert result.summary.loc[1, ["dice_mean", "folding"]].tolist() == [1, 0]


def without_orientation(path, array):
    stored = nibabel.Nifti1Image(array, None)
    stored.header.set_zooms((1.2, 1.3, 1.8))
    return save(path, stored)


def test_a_header_without_orientation_lies_where_each_tool_puts_it(tmp_path):
    moving = SimpleITK.ReadImage(without_orientation(tmp_path / "m.nii", LABELS))
    SimpleITK.WriteTransform(shift := SimpleITK.TranslationTransform(3, (3.6, -2.6, 1.8)), tmp_path / "t.tfm")
    moved = SimpleITK.GetArrayFromImage(SimpleITK.Resample(moving, shift, SimpleITK.sitkNearestNeighbor)).T
    sides = without_orientation(tmp_path / "f.nii", moved), tmp_path / "m.nii"
    assert segsight.evaluate_registration(*sides, transform=tmp_path / "t.tfm").summary["dice_mean"][1] == 1
    # NIfTI's own rule, which NiftyReg follows, is the voxel size times the index.
    by_nifti = affine((1, 1, 1), (3.6, -2.6, 1.8))
    assert segsight.evaluate_registration(*sides, transform=by_nifti, matrix_format="ras").summary["dice_mean"][1] == 1


def test_an_lta_may_name_files_with_blanks(tmp_path):
    from nitransforms.io import lta

    sides = {"moving": image(LABELS, MOVING), "reference": image(LABELS, FIXED)}
    text = lta.FSLinearTransformArray.from_ras(LINEAR[None], **sides).to_string()
    (tmp_path / "a.lta").write_text(re.sub("filename =.*", "filename = /My Data/sub 1.mgz", text))
    check_against_itk(tmp_path / "a.lta", itk_affine(LINEAR))
