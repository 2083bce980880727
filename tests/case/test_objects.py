"""Labels as objects."""

import nibabel
import numpy as np
import pandas
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from phantoms import save

import segsight
from segsight import InputError

CELLS = np.pad(np.kron(np.arange(1, 13).reshape(3, 4), np.ones((10, 10), int)), 5)
# From panoptica 2.1.7, on the unmatched instances of its spine example: F1, panoptic quality, Dice and HD95 in voxels.
PANOPTICA = (0.8636364, 0.7192523, 0.9002926, 1.0)


def test_numbers_mean_nothing_and_touching_objects_stay_apart():
    renumbered = np.where(CELLS > 0, CELLS % 12 + 1, 0)
    assert "instances=True" in segsight.evaluate(CELLS, renumbered).notes[0]
    result = segsight.evaluate(CELLS, renumbered, instances=True)
    assert (len(result.table), result.table["panoptic_quality"][0], result.notes) == (1, 1, ())
    assert result.lesions().table["prediction_label"].tolist() == [*range(2, 13), 1]
    as_one = segsight.evaluate(CELLS, (CELLS > 0) * 1, instances=True, regions={"all": range(1, 13)}, labels=["all"])
    assert (as_one.score("panoptic_quality"), as_one.score("dice")) == (0, 1)
    with pytest.raises(InputError, match="cannot be chosen"):
        segsight.evaluate(CELLS, CELLS, instances=True, labels=[3])


def faulty():
    """Cell 1 is missed, 2 is cut in three, 5, 6 and 7 are one, and there is a false one."""
    prediction = np.where(np.isin(CELLS, (5, 6, 7)), 50, np.where(CELLS == 1, 0, CELLS))
    prediction[5:8, 15:25], prediction[8:11, 15:25], prediction[:3, :3] = 20, 21, 30
    return prediction


def test_objects_are_found_missed_false_split_or_merged():
    result = segsight.evaluate(CELLS, faulty(), instances=True)
    table = result.lesions().table
    ours, theirs = (
        table.groupby("kind")[f"{side}_label"].agg(lambda labels: labels.dropna().tolist()).to_dict()
        for side in ("reference", "prediction")
    )
    assert ours == {"found": [3, 4, 8, 9, 10, 11, 12], "missed": [1], "split": [2], "merged": [5, 6, 7], "false": []}
    assert (theirs["split"], theirs["merged"], theirs["false"]) == ([2, 20, 21], [50], [30])
    assert all(
        CELLS[int(row.x), int(row.y)] == row.reference_label
        for row in table.dropna(subset="reference_label").itertuples()
    )
    assert (
        result.summary()
        == "Of the reference's 12 objects: 7 found, 1 missed, 1 split, 3 merged. The prediction has 1 false one."
    )
    assert result.score("lesion_f1") == 14 / 24


@given(st.integers(0, 2**32 - 1))
@settings(max_examples=30)
def test_matches_are_those_of_comparing_every_two(seed):
    rng = np.random.default_rng(seed)
    reference = np.kron(rng.integers(0, 9, (4, 3, 2)), np.ones((3, 4, 3), int))
    prediction = np.asfortranarray(
        rng.permutation(40)[np.roll(reference, 1, rng.integers(3))] * (rng.random(reference.shape) < 0.9)
    )
    table = segsight.evaluate(reference, prediction, instances=True, values="labels", spacing=1).lesions().table
    expected = {
        (ours, theirs): iou
        for ours in np.unique(reference[reference > 0])
        for theirs in np.unique(prediction[prediction > 0])
        if (
            iou := ((reference == ours) & (prediction == theirs)).sum()
            / ((reference == ours) | (prediction == theirs)).sum()
        )
        > 0.5
    }
    found = table.query("kind == 'found' and iou > 0.5")
    assert {(row.reference_label, row.prediction_label): row.iou for row in found.itertuples()} == pytest.approx(
        expected
    )
    assert table["reference_label"].count() == len(np.unique(reference[reference > 0]))


def test_a_cohort_exports_a_row_for_each_object(tmp_path, command):
    for case, prediction in (("a", faulty()), ("b", CELLS * 0)):
        save(tmp_path / f"truth/{case}.nii", CELLS.astype(np.uint8))
        save(tmp_path / f"model/{case}.nii", prediction.astype(np.uint8))
    arguments = "score", tmp_path / "truth", tmp_path / "model", "--instances", "-o", tmp_path / "s.csv"
    for _ in range(2):  # The second time, they come from the saved results.
        assert (
            command(*arguments, "--lesions", tmp_path / "objects.csv", "--failures", "--summary", tmp_path / "t.tex")[0]
            == 0
        )
        assert pandas.read_csv(tmp_path / "s.csv")["lesion_recall"].tolist() == pytest.approx([7 / 12, 0])
        objects = pandas.read_csv(tmp_path / "objects.csv")
        assert objects.groupby("case").size().to_dict() == {"a": 17, "b": 12}
    assert command("report", tmp_path / "s.segsight", "-o", tmp_path / "r.html")[0] == 0


def test_the_spine_has_panoptica_s_scores_however_it_is_numbered(data):
    reference, prediction = (
        np.asarray(nibabel.load(data / f"panoptica_spine/matched_instance/{name}.nii.gz").dataobj)
        for name in ("ref", "pred")
    )
    renumbered = np.append(0, np.random.default_rng(0).permutation(300) + 1)[prediction.astype(int)]
    result = segsight.evaluate(reference, renumbered, instances=True, convention="panoptica", spacing=1)
    keys = "lesion_f1", "panoptic_quality", "lesion_dice", "lesion_hd95"
    assert [result.score(key) for key in keys] == pytest.approx(PANOPTICA, abs=1e-6)


def test_an_object_s_point_lies_in_it_far_out_in_a_large_picture():
    reference = np.zeros((1024, 1024), np.uint8)
    reference[1000:1010, 990:1020] = 1
    for array in (reference, reference.T, np.broadcast_to(reference[..., None], (1024, 1024, 5))):
        (lesion,) = segsight.evaluate(array, array, instances=True, spacing=1, values="labels").lesions().found
        assert array[lesion.voxel[: array.ndim]] == 1
