"""Many registered pairs: the convention check over all of them, and which went wrong."""

import io
import itertools
import re
import shutil

import nibabel
import numpy as np
import pandas
import pytest
import SimpleITK
from phantoms import ball, save
from PIL import Image
from registered import SPOILT, field, subjects
from scipy import ndimage, stats

import segsight
from segsight.library.comparing import worst_first
from segsight.plots import style
from segsight.plots.pair_pictures import pair_picture
from segsight.registration.check import advise

FAULTS = {
    "in voxels": lambda vectors: vectors * [-1, -1, 1],
    "negated": np.negative,
    "reversed": lambda one: one[..., ::-1],
}


def rewritten(source, folder, faults):
    for path in source.iterdir():
        stored = nibabel.load(path)
        vectors = stored.get_fdata(dtype=np.float32)
        for fault in faults:
            vectors = FAULTS[fault](vectors)
        save(folder / path.name, nibabel.Nifti1Image(vectors.astype(np.float32), stored.affine, stored.header))
    return folder


@pytest.mark.parametrize("evidence", ["labels", "images"])
def test_real_fields_are_restored_by_the_reading_that_is_offered(data, tmp_path, evidence):
    folder = data / "msd_hippocampus"
    mistakes = [faults for count in (1, 2) for faults in itertools.combinations(FAULTS, count)]
    transforms = {"true": folder / "derived/fields", "affine": folder / "derived/affines"}
    transforms |= {", ".join(one): rewritten(transforms["true"], tmp_path / "+".join(one), one) for one in mistakes}
    sides = dict(
        zip(("fixed", "moving"), (folder / evidence, folder / evidence / "hippocampus_001.nii.gz"), strict=True)
    )
    sides = {f"{side}_labels" if evidence == "labels" else side: path for side, path in sides.items()}
    cohort = segsight.evaluate_registration(**sides, transform=transforms)
    assert (len(cohort.cases), list(cohort.advice)) == (9, list(transforms)[2:])
    assert "hippocampus_001 is the other side of every pair" in cohort.notes[0]

    readings = {method: advice.options for method, advice in cohort.advice.items()}
    again = segsight.evaluate_registration(**sides, transform=transforms, by_method=readings)
    scores = again.pairs.pivot(index="case", columns="method", values="dice_mean" if evidence == "labels" else "nmi")
    for method in readings:
        np.testing.assert_allclose(scores[method], scores["true"], atol=1e-6)
    assert again.advice == {}


def test_each_real_field_alone_is_diagnosed_if_negated_and_not_if_true(data, tmp_path):
    folder = data / "msd_hippocampus"
    for path in rewritten(folder / "derived/fields", tmp_path, ["negated"]).iterdir():
        sides = folder / "labels" / path.name, folder / "labels/hippocampus_001.nii.gz"
        transforms = {"true": folder / "derived/fields" / path.name, "negated": path}
        advice = segsight.evaluate_registration(*sides, transform=transforms).advice
        assert (list(advice), {"field_format": "itk+negated"} in advice["negated"].readings) == (["negated"], True), (
            path
        )


def test_landmarks_as_row_and_column_are_diagnosed(tmp_path):
    SimpleITK.WriteTransform(SimpleITK.TranslationTransform(2, (7, -3)), tmp_path / "t.tfm")
    points, given = np.array([[80, 100], [95, 130], [60, 120], [100, 90.0]]), {"transform": tmp_path / "t.tfm"}
    for side, step in (("fixed", (0, 0)), ("moving", (-3, 7))):
        Image.fromarray(np.roll(ball((200, 240), (90, 120), 50), step, (0, 1))).save(tmp_path / f"{side}.png")
        given |= {f"{side}_labels": tmp_path / f"{side}.png", f"{side}_landmarks": points + step}
    result = segsight.evaluate_registration(**given)
    assert result.advice["t"].readings == ({"reverse_landmarks": True},)
    assert "the landmarks' columns swapped, it would be 0.00 px" in result.notes[-1]
    assert segsight.evaluate_registration(**given, reverse_landmarks=True).scores["t"]["tre_max"] == 0


def test_two_readings_that_fit_alike_are_both_offered():
    """With a shift along a diagonal, a flipped sign and reversed components undo each other."""
    points = np.random.default_rng(0).uniform(3, 9, (6, 3))
    sides = {"fixed_landmarks": points, "moving_landmarks": np.add(points, [2, 0, -1.9]), "landmark_space": "voxel"}
    vectors = np.broadcast_to(np.float32([-2, 0, 2]), (12, 13, 14, 3))
    advice = segsight.evaluate_registration(**sides, transform=vectors, field_format="voxel").advice["after"]
    assert (len(advice.readings), "fits alike" in advice.text) == (2, True)


@pytest.mark.parametrize("seed", range(3))
def test_without_labels_the_three_spoilt_pairs_of_thirty_come_first(tmp_path, seed):
    cohort = segsight.evaluate_registration(**subjects(tmp_path, seed=seed))
    worst = cohort.worst_pairs()
    assert set(worst["case"][:3]) == set(worst_first(cohort)[:3]) == set(SPOILT)
    why = dict(zip(worst["case"], worst["why"], strict=True))
    assert ("images less" in why["s04"], why["s17"] in ("more uneven deformation", "more folding")) == (True, True)
    assert (cohort.advice, cohort.headline_metrics) == ({}, ["nmi"])


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    subjects(root := tmp_path_factory.mktemp("subjects"), 8)
    return root


def labelled(root):
    images = {"fixed": root / "template.nii", "moving": root / "images"}
    return images | {"fixed_labels": root / "template_labels.nii", "moving_labels": root / "labels"}


def test_the_mean_warped_image_and_the_labels_disagreement_equal_scipy_s(root):
    cohort = segsight.evaluate_registration(**labelled(root), transform=root / "warps")
    space, labels, scans = cohort.common_space(), [], []
    for case in cohort.cases:
        vectors, moving, scan = (
            nibabel.load(root / kind / f"{case}.nii").get_fdata() for kind in ("warps", "labels", "images")
        )
        places = np.indices(moving.shape) + np.moveaxis(vectors[:, :, :, 0], 3, 0)
        labels.append(ndimage.map_coordinates(moving, places, order=0, mode="grid-constant"))
        ends = np.percentile(scan, [0.5, 99.7])
        scans.append(np.interp(ndimage.map_coordinates(scan, places, order=1, cval=np.nan), ends, [0, 1]))
    np.testing.assert_allclose(space.disagreement.array, 1 - stats.mode(labels).count / 8, atol=1e-6)
    inside = ~np.isnan(np.sum(scans, axis=0))
    np.testing.assert_allclose(space.mean.array[inside], np.mean(scans, axis=0)[inside], atol=1e-4)


def test_a_pair_s_picture_has_the_warped_edges_where_they_lie(tmp_path):
    """The moving cube lands 6 mm to the patient's right of the fixed one, which is on the picture's left."""
    cube = np.pad(np.ones((12, 12, 12), np.float32), 12)
    sides = {side: save(tmp_path / f"{side}.nii", cube, np.eye(4)) for side in ("fixed", "moving")}
    result = segsight.evaluate_registration(
        **sides, transform=field(tmp_path / "f.nii", np.zeros((36, 36, 36, 3)) - [6, 0, 0])
    )
    pixels = np.asarray(Image.open(io.BytesIO(pair_picture(result, "f"))), int)
    rows, columns = np.nonzero(
        np.abs(pixels - Image.new("RGB", (1, 1), style.PREDICTION).getpixel((0, 0))).max(axis=2) < 60
    )
    assert [columns.min(), columns.max(), rows.min(), rows.max()] == pytest.approx(
        np.multiply([6, 18, 12, 24], 8), abs=4
    )
    assert Image.open(io.BytesIO(pair_picture(result, "f", "flicker"))).n_frames == 2


def test_the_command_the_report_the_leaderboard_and_the_table_serve_pairs(root, tmp_path, command):
    negated = rewritten(root / "warps", tmp_path / "negated", ["negated"])
    (negated / "s01.nii").write_bytes(b"spoilt")
    (tmp_path / "cases.csv").write_text("case,site\n" + "".join(f"s0{n},{'AB'[n % 2]}\n" for n in range(8)))
    arguments = [f"--{role.replace('_', '-')}={path}" for role, path in labelled(root).items()]
    arguments += ["--transform", root / "warps", negated, "--metadata", tmp_path / "cases.csv", "--by", "site"]
    status, out, err = command("registration", *arguments, "-o", tmp_path / "out", "--summary", tmp_path / "t.md")
    assert (status, "warps is first" in " ".join(out.split()), "s04 (warps: images less" in " ".join(out.split())) == (
        1,
        True,
        True,
    )
    assert "--by-method negated:field_format=nifti+negated" in err
    assert ("SDlogJ" in (tmp_path / "t.md").read_text("utf-8"), err.count("The transform of warps is read as")) == (
        True,
        1,
    )
    assert len(pandas.read_csv(tmp_path / "out/volumes.csv")) == 2 * 15
    assert command("report", tmp_path / "out/results.segsight", "-o", tmp_path / "r.html")[0] == 1
    page = re.sub("(?s)<script.*?</script>", "", (tmp_path / "r.html").read_text("utf-8"))
    tiles = re.findall("<figure><div>(<img)?.*?<b>(.*?)</b>", page)
    assert (len(tiles), tiles[0], "On the fixed image" in page, "nifti+negated" in page) == (
        16,
        ("", "s01"),
        True,
        True,
    )

    one = [
        argument.replace(str(root / kind), str(root / kind / "s04.nii"))
        for argument in arguments[:4]
        for kind in ["labels" if "moving-l" in argument else "images"]
    ]
    out = command("registration", *one, "--transform", root / "warps/s04.nii", "--failures")[1]
    result = segsight.evaluate_registration(
        root / "template_labels.nii", root / "labels/s04.nii", transform=root / "warps/s04.nii"
    )
    assert all(words in " ".join(out.split()) for words in (result.finding("s04"), result.labels.summary(1, "s04")))


def test_without_labels_the_methods_paragraph_speaks_of_what_was_scored(root, tmp_path, command):
    shutil.copytree(root / "warps", tmp_path / "warps")
    next((tmp_path / "warps").iterdir()).write_bytes(b"spoilt")
    sides = "--fixed", root / "template.nii", "--moving", root / "images", "--transform", tmp_path / "warps"
    _, out, _ = command("registration", *sides, "--summary", tmp_path / "t.md")
    for words in (" ".join(out.split()), (tmp_path / "t.md").read_text("utf-8")):
        assert re.search("no usable result, its values of NMI, NCC.* are left out", words)
        assert not re.search("HD95|overlap|tolerance", words)


def test_with_labels_alone_a_pair_with_another_s_transform_stands_out(root, tmp_path):
    shutil.copytree(root / "warps", tmp_path / "m")
    shutil.copy(root / "warps/s01.nii", tmp_path / "m/s04.nii")
    cohort = segsight.evaluate_registration(root / "template_labels.nii", root / "labels", transform=tmp_path / "m")
    assert cohort.worst_pairs().loc[0, ["case", "why"]].tolist() == ["s04", "labels overlap less"]


def test_undefined_vectors_fail_a_pair_only_if_no_landmark_lands():
    points = np.column_stack([np.arange(1, 11), np.full((10, 2), 5)])
    sides = {"fixed_landmarks": points, "moving_landmarks": np.add(points, [0, 2, 0]), "landmark_space": "voxel"}
    vectors = np.tile(np.float32([0, 2, 0]), (14, 13, 12, 1))
    vectors[:7] = np.nan
    partly = segsight.evaluate_registration(**sides, transform=vectors, field_format="voxel")
    assert (partly.scores["after"]["tre_mean"], partly.advice) == (0, {})
    vectors[:13] = np.nan
    lost = segsight.evaluate_registration(**sides, transform=vectors, field_format="voxel")
    assert lost.scores["after"]["tre_mean"] == np.inf
    with pytest.raises(segsight.InputError, match="All vectors"):
        segsight.evaluate_registration(**sides, transform=vectors * np.nan, field_format="voxel")


def test_one_failed_pair_does_not_hide_the_reading_that_the_others_show():
    def trial(given, negated):
        return {
            "readings": ["given", "unmoved", '{"field_format": "itk+negated"}'],
            "the labels": [given, 0.3, negated],
        }

    trials = [trial(0.3 + 0.002 * number, 0.22) for number in range(7)]
    for more in ([], [trial(0.4, 0.9)]):
        assert advise("m", trials + more, "mm", is_alone=True).options == {"field_format": "itk+negated"}
    assert advise("m", [trial(0.2, 0.2 + 0.02 * (-1) ** number) for number in range(8)], "mm", is_alone=True) is None
