"""The scores of a deformation, against closed forms and brute force."""

import itertools
import os
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from phantoms import affine, ball, image, save
from registered import field
from test_registration import FIXED, INDICES, LABELS, POINTS, SHAPE, alone

import segsight
from segsight import InputError
from segsight.io.transforms import fields


def in_voxels(vectors, **options):
    return segsight.evaluate_registration(transform=np.float32(vectors), field_format="voxel", **options)


@pytest.mark.parametrize("step", [0.4, 0.5, 0.8, 1.5])
def test_a_checkerboard_folds_where_central_differences_see_nothing(step):
    """Along the first axis, each edge is 1 ± 2 × step long. Half of the voxels have both of theirs turned round, and
    with them their eight corner tetrahedra. The middle ones' corners all move alike."""
    vectors = np.zeros((*SHAPE, 3))
    vectors[..., 0] = step * (-1.0) ** INDICES.sum(axis=3)
    inside = np.pad(np.ones(np.subtract(SHAPE, 2), bool), 1)
    scores = in_voxels(vectors, mask=inside).scores["after"]
    assert (scores["folding"], scores["jacobian_min"], scores["jacobian_max"]) == pytest.approx((0, 1, 1))
    assert scores["ndv"] == pytest.approx(max(2 * step - 1, 0) / 3, abs=1e-6)
    flat = in_voxels(vectors[:, :, 0, :2], mask=inside[:, :, 1])
    assert flat.scores["after"]["ndv"] == pytest.approx(max(2 * step - 1, 0) / 2, abs=1e-6)
    assert ("between voxels" in flat.finding("after")) == (step > 0.5)


def test_a_mirror_is_all_inside_out_on_any_grid():
    points = segsight.evaluate_registration(transform=np.diag([-0.5, 1, 1, 1]), matrix_format="ras").scores["after"]
    mirrored = alone(INDICES @ FIXED[:3, :3].T * [-1.5, 0, 0]).scores["after"]
    assert [(one["ndv"], one["folding"]) for one in (points, mirrored)] == [pytest.approx((0.5, 1), abs=1e-5)] * 2


@given(st.integers(0, 10**6), st.sampled_from("CF"))
def test_ndv_is_the_volume_of_the_tetrahedra_that_are_turned_inside_out(seed, order):
    shape = (5, 6, 4)
    vectors = np.random.default_rng(seed).normal(0, 0.5, (*shape, 3)).astype(np.float32)
    corners = [np.diag(signs) for signs in itertools.product((1, -1), repeat=3)]
    lost = 0
    for voxel in itertools.product(*(range(1, length - 1) for length in shape)):
        for steps in [*corners, 1 - np.eye(3, dtype=int), np.eye(3, dtype=int) - 1]:
            moved = steps + vectors[tuple((voxel + steps).T)] - vectors[voxel]
            lost += max(-np.linalg.det(moved) * np.sign(np.linalg.det(steps)), 0) / 6 / 2
    result = in_voxels(np.asarray(vectors, order=order))
    assert result.scores["after"]["ndv"] == pytest.approx(lost / (3 * 4 * 2), abs=1e-5)
    slopes = np.stack(np.gradient(vectors.astype(float), axis=(0, 1, 2)), axis=-1)
    np.testing.assert_allclose(result.jacobian("after").array, np.linalg.det(np.eye(3) + slopes), atol=1e-4)


def test_the_inverse_error_and_the_distance_between_methods_meet_closed_forms(tmp_path):
    """Scaling by 0.9 and then by 1.05 misses by 5.5% of the distance from the origin."""
    radii = np.linalg.norm(INDICES, axis=3)
    there, back = field(tmp_path / "a.nii", -0.1 * INDICES), field(tmp_path / "b.nii", 0.05 * INDICES)
    transforms = {"fields": there, "matrices": np.diag([0.9, 0.9, 0.9, 1]), "other": np.diag([0.8, 0.8, 0.8, 1])}
    inverses = {"fields": back, "matrices": np.diag([1.05, 1.05, 1.05, 1])}
    result = segsight.evaluate_registration(transform=transforms, inverse=inverses, matrix_format="ras")
    for method in inverses:
        np.testing.assert_allclose(result.inverse_error(method).array, 0.055 * radii, atol=1e-4)
        scores = result.scores[method]
        assert (scores["ice_mean"], scores["ice_max"]) == pytest.approx(
            (0.055 * radii.mean(), 0.055 * radii.max()), 1e-4
        )
        np.testing.assert_allclose(result.distance(method, "other").array, 0.1 * radii, atol=1e-4)
    np.testing.assert_allclose(result.distance("other").array, 0.2 * radii, atol=1e-4)
    assert (result.inverse_error("other"), np.isnan(result.scores["other"]["ice_mean"])) == (None, True)
    undone = segsight.evaluate_registration(transform=back, field_format="nifti+inverted")
    np.testing.assert_allclose(undone.distance("b").array, (1 - 1 / 1.05) * radii, atol=5e-3)


def test_tre_s_percentiles_and_curve():
    errors = np.arange(1.0, 10)
    moving = POINTS + errors[:, None] * [0.6, 0, 0.8]
    result = segsight.evaluate_registration(fixed_landmarks=POINTS, moving_landmarks=moving, landmark_space="ras")
    assert [result.scores["before"][key] for key in ("tre_median", "tre_p75", "tre_p95")] == pytest.approx([5, 7, 8.6])
    (line,) = segsight.plots.tre_curve(result).axes[0].lines
    np.testing.assert_allclose(line.get_xydata(), np.column_stack([errors, 100 * errors / 9]))


def test_a_structure_s_volume_changes_by_the_inverse_of_det_j():
    moving = np.pad(np.ones((12, 12, 8), np.uint8), 4)
    stretch = np.diag([2.0, 1, 1, 1])
    result = segsight.evaluate_registration(
        image(moving, np.eye(4)), image(moving, np.eye(4)), transform=stretch, matrix_format="ras"
    )
    assert result.volume_changes.loc[0, ["fixed", "moving", "warped", "change"]].tolist() == pytest.approx(
        [1.152, 1.152, 0.576, -0.5]
    )
    assert "makes worse label 1 (Dice 1.000 → 0.444)" in result.finding("after")


def test_a_label_on_one_side_only_is_counted_and_named_beside_the_mean_of_the_rest(tmp_path):
    matrix = affine((1, 1, 3), (0, 0, 0), (0, 0, 0))
    fixed = np.where(ball(SHAPE, (30, 5, 5), 3), 3, LABELS)
    moving = np.roll(np.where(LABELS == 2, 4, LABELS), 2, axis=2)
    paths = save(tmp_path / "f/a.nii", fixed, matrix), save(tmp_path / "m/a.nii", moving, matrix)
    result, rest = segsight.evaluate_registration(*paths), segsight.evaluate(*paths, labels=[1])
    in_voxels = segsight.evaluate(fixed == 1, moving == 1, convention="deepmind").score("hd95")
    scores = [result.scores["before"][key] for key in ("dice_mean", "hd95_mean", "hd95_learn2reg", "one_sided")]
    assert scores == [rest.score("dice"), rest.score("hd95"), in_voxels, 3]
    assert "label 2 (fixed), label 3 (fixed), label 4 (moving)" in result.notes[-1]
    cohort = segsight.evaluate_registration(tmp_path / "f", tmp_path / "m")
    assert cohort.summary("hd95")[["mean", "failures"]].to_numpy().tolist() == [[rest.score("hd95"), 0]]
    assert "label 4 (moving)" in cohort.gathered_notes(9)[-1]


def test_a_structure_that_a_method_loses_is_its_failure():
    away = np.eye(4)
    away[0, 3] = 500
    scores = segsight.evaluate_registration(LABELS, LABELS, transform=away, matrix_format="ras").scores["after"]
    assert (scores["dice_mean"], scores["hd95_mean"], scores["one_sided"]) == (0, np.inf, 0)


@pytest.mark.skipif(not fields.mapped.IS_POSSIBLE, reason="This system cannot give a file's pages back")
def test_a_field_that_stays_in_its_file_gives_the_same_and_is_never_mixed_with_a_later_one(tmp_path, monkeypatch):
    vectors = np.random.default_rng(0).normal(0, 0.4, (*SHAPE, 3))
    sides, path = [image(LABELS, np.eye(4))] * 2, field(tmp_path / "f.nii", vectors)
    whole = segsight.evaluate_registration(*sides, transform=path)
    monkeypatch.setattr(fields, "MAPPED_FROM", 0)
    mapped = segsight.evaluate_registration(*sides, transform=path)
    assert fields.mapped.file_of(mapped.methods["f"].stored[0].vectors)
    kept = pickle.loads(pickle.dumps(mapped))
    field(path, 0 * vectors)
    os.utime(path, (1, 1))
    assert mapped.summary.equals(whole.summary)
    assert len(kept.folds("f")) == len(whole.folds("f")) > 0
    with pytest.raises(InputError, match="was written after it was opened"):
        mapped.folds("f")
