"""Every convention and the remaining metrics, against brute force and shapes with known answers."""

import math

import brute_force
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from phantoms import affine, ball, image, mask_pairs, organs, save
from scipy import ndimage
from scipy.spatial.distance import cdist
from scipy.spatial.transform import Rotation

import segsight
from segsight.case.conventions import ConventionScores
from segsight.kernels.triangles import fans, nearest_triangles
from segsight.surfaces.conventions import CONVENTIONS
from segsight.surfaces.percentiles import Rank

BALL = ball((70, 40, 40), (20, 20, 20), 14)
ISLAND = np.roll(BALL, 1, 0) | ball(BALL.shape, (60, 20, 20), 4)


def open_surface(mask, connectivity):
    found = mask & ~ndimage.binary_erosion(
        mask, ndimage.generate_binary_structure(mask.ndim, connectivity), border_value=1
    )
    return found if found.any() else brute_force.face_surface(mask)


def ranked(values, rank):
    return np.sort(values)[max(rank, 1) - 1]


FACE, SOLID = brute_force.face_surface, np.asarray
DEFINITIONS = {
    "panoptica": (FACE, FACE, lambda a, b: np.percentile([*a, *b], 95)),
    "seg-metrics": (*[lambda mask: open_surface(mask, 3)] * 2, lambda a, b: np.percentile([*a, *b], 95)),
    "mikan": (
        *[lambda mask: open_surface(mask, 1)] * 2,
        lambda *sides: max(ranked(one, (95 * len(one) + 50) // 100) for one in sides),
    ),
    "simpleitk": (SOLID, SOLID, lambda *sides: max(np.percentile(one, 95) for one in sides)),
    "slicer": (FACE, FACE, lambda *sides: np.mean([ranked(one, 95 * len(one) // 100) for one in sides])),
    "all-voxels": (SOLID, SOLID, lambda a, b: ranked([*a, *b], -(-95 * (len(a) + len(b)) // 100))),
    "boundary-to-region": (FACE, SOLID, lambda a, b: np.percentile([*a, *b], 95)),
}


@pytest.mark.parametrize("name", DEFINITIONS)
@given(mask_pairs())
@settings(max_examples=40)
def test_voxel_conventions_equal_brute_force(name, pair):
    (source, target, percentile), (a, b, spacing) = DEFINITIONS[name], pair
    sides = brute_force.distances(source(a), target(b), spacing), brute_force.distances(source(b), target(a), spacing)
    result = segsight.evaluate(a, b, spacing=spacing, convention=name)
    expected = [
        max(map(max, sides)),
        percentile(*sides),
        np.concatenate(sides).mean(),
        np.mean([side.mean() for side in sides]),
    ]
    assert [result.score(key) for key in ("hd", "hd95", "assd", "masd")] == pytest.approx(expected)


@given(st.integers(0, 999), st.sampled_from([0, 37, 95, 99.9, 100]))
def test_the_weighted_percentile(seed, percentile):
    rng = np.random.default_rng(seed)
    distances, weights = (
        rng.integers(rng.integers(2, 99), size=(count := rng.integers(1, 400))) * 1.0,
        rng.random(count) ** 4 + 1e-3,
    )
    assert Rank.CUMULATIVE.read(distances, weights, percentile) == np.percentile(
        distances, percentile, weights=weights, method="inverted_cdf"
    )


@given(mask_pairs(), st.sampled_from(list(CONVENTIONS)))
def test_every_convention_is_symmetric_scales_and_draws(pair, name):
    (a, b, spacing), keys = pair, ["hd", "hd95", "assd", "rmsd"]

    def scores(first, second, scale=1):
        return (
            segsight.evaluate(first, second, spacing=np.multiply(spacing, scale), convention=name, metrics=keys)
            .table.loc[0, keys]
            .astype(float)
        )

    np.testing.assert_allclose(scores(a, b), scores(b, a), atol=1e-6)
    np.testing.assert_allclose(scores(a, b, 4), 4 * scores(a, b), atol=1e-6)
    assert not scores(a, a).any()
    result = segsight.evaluate(a, b, spacing=spacing, convention=name, tolerance=1)
    errors = result.surfaces().error_field()
    assert np.abs(errors.values).max() == result.score("hd")
    assert (a | b)[tuple(errors.mask.voxels().T[: a.ndim])].all()
    assert len(result.summary()) > 10


@pytest.mark.parametrize("name", CONVENTIONS)
def test_regions_and_signs_under_each_convention(name):
    result = segsight.evaluate(BALL, ISLAND, convention=name)
    first = result.failures()[0]
    assert (first.kind, first.largest_error) == ("stray island", result.score("hd"))
    assert first.if_corrected("hd") == segsight.evaluate(BALL, np.roll(BALL, 1, 0), convention=name).score("hd")


@pytest.mark.parametrize("shape", [(44, 44, 44), (44, 44, 1), (1, 44, 44), (44, 1, 44)])
@pytest.mark.parametrize("flip", [1, -1])
def test_smooth_sees_a_fraction_of_a_voxel_and_its_sign(shape, flip):
    small, large = (
        image(ball(shape, np.array(shape) // 2 * 0.99, radius), affine((flip, 1, 1))) for radius in (15, 15.6)
    )
    result = segsight.evaluate(small, large, convention="smooth")
    assert [result.score("assd"), result.score("bias")] == pytest.approx([0.6, 0.6], abs=0.06)
    assert result.surfaces().reference.weights.sum() == pytest.approx(
        2 * math.pi * 15 if 1 in shape else 4 * math.pi * 15**2, rel=0.02
    )


def test_a_single_voxel_and_a_sheet_keep_a_smooth_surface():
    voxel, sheet = np.zeros((2, 12, 12, 12), bool)
    voxel[4, 4, 4], sheet[2:10, 2:10, 4] = True, True
    # The voxel is an octahedron, from the middle of whose faces the other one's tip is nearest.
    for mask, distance, slack in ((voxel, math.hypot(1 / 6, 1 / 6, 2.5 + 1 / 6), 1e-6), (sheet, 3, 0.05)):
        result = segsight.evaluate(mask, np.roll(mask, 3, 2), convention="smooth")
        assert (result.surfaces().reference.weights > 0).all()
        assert result.score("hd") == pytest.approx(distance, abs=slack)


def test_a_box_at_an_angle_gets_flat_faces():
    turn = Rotation.from_rotvec([0.3, 0.5, 0.7]).as_matrix()

    def beyond(points):
        return (np.abs((points - 19.6) @ turn) - (11, 9, 8)).max(axis=-1)

    box = beyond(np.moveaxis(np.indices((40, 40, 40)), 0, 3)) < 0
    smooth, surfels = (
        np.median(np.abs(beyond(segsight.evaluate(box, box, convention=name).surfaces().reference.points)))
        for name in ("smooth", "deepmind")
    )
    assert smooth < surfels / 5


def test_a_face_along_the_grid_stays_between_its_voxels():
    cube = np.pad(np.ones((16, 16, 16), bool), 3)
    points = segsight.evaluate(cube, cube, convention="smooth").surfaces().reference.points
    assert np.abs(points - 10.5).max() == pytest.approx(8, abs=0.1)


@given(mask_pairs())
@settings(max_examples=25)
def test_the_smooth_surface_does_not_depend_on_place_or_memory_layout(pair):
    a, b, spacing = pair
    moved = (np.asfortranarray(np.pad(mask, [(3, 0)] * mask.ndim)) for mask in (a, b))
    first, second = (
        segsight.evaluate(*masks, spacing=spacing, convention="smooth", metrics="hd,assd").table[["hd", "assd"]]
        for masks in ((a, b), moved)
    )
    np.testing.assert_allclose(first, second, atol=1e-5)


@given(st.integers(0, 999))
@settings(max_examples=20)
def test_distances_to_triangles_equal_dense_sampling(seed):
    rng = np.random.default_rng(seed)
    triangles, points = rng.normal(0, 0.5, (30, 3, 3)) + rng.normal(0, 2, (30, 1, 3)), rng.normal(0, 3, (400, 3))
    triangles[:5, 2] = triangles[:5, 1]
    mixes = np.array([(a, b, 60 - a - b) for a in range(61) for b in range(61 - a)]) / 60
    sampled = cdist(points, (mixes @ triangles).reshape(-1, 3)).min(axis=1)
    soup = triangles.reshape(-1, 3), np.arange(90, dtype=np.uint32).reshape(-1, 3)
    exact = np.linalg.norm(nearest_triangles(points, *soup, fans(*soup))[0], axis=1)
    assert (exact <= sampled + 1e-9).all() and (exact > sampled - 0.02).all()


def test_the_causes_of_a_gap_add_up_and_are_named():
    conventions = ConventionScores.of(segsight.evaluate(BALL, ISLAND, spacing=(1, 1.2, 2)).select())
    table = conventions.table()
    assert table.loc["medpy", "hd95"] < 2 < 10 < table.loc["slicer", "hd95"] < 20 < table.loc["monai", "hd95"]
    for first in CONVENTIONS:
        assert table.loc[first, "hd95"] == segsight.evaluate(BALL, ISLAND, spacing=(1, 1.2, 2), convention=first).score(
            "hd95"
        )
        for second, key in ((second, key) for second in CONVENTIONS for key in ("hd95", "assd", "nsd")):
            assert sum(conventions.gap(first, second, key).values()) == pytest.approx(
                table.loc[second, key] - table.loc[first, key], abs=1e-9
            )
    for pair, cause in ((("monai", "medpy"), "pooling"), (("deepmind", "smooth"), "surface model")):
        assert [name for name, size in conventions.gap(*pair).items() if size] == [cause]


def test_a_reported_number_is_traced_to_its_convention_or_its_slip():
    spacing = (0.7, 1.3, 3.1)
    conventions = ConventionScores.of(segsight.evaluate(BALL, ISLAND, spacing=spacing).select())

    def first(value, key):
        return conventions.identify(f"{value:.4f}", key).iloc[0][["conventions", "slips"]].tolist()

    assert first(segsight.evaluate(BALL, ISLAND, spacing=spacing, convention="deepmind").score("assd"), "assd") == [
        "deepmind",
        "",
    ]
    assert first(segsight.evaluate(BALL, ISLAND, convention="deepmind").score("assd"), "assd") == [
        "deepmind",
        "no spacing",
    ]
    assert first(
        segsight.evaluate(BALL, ISLAND, spacing=spacing[::-1], convention="deepmind").score("assd"), "assd"
    ) == ["deepmind", "spacing reversed"]
    assert first(conventions.score("asd_prediction", CONVENTIONS["deepmind"]), "assd") == [
        "deepmind",
        "one direction only, prediction to reference",
    ]
    assert conventions.identify("777.123").empty
    assert first(conventions.score("masd", CONVENTIONS["monai"]), "assd")[1].startswith("MASD called ASSD")
    with pytest.raises(segsight.InputError, match="does not depend"):
        conventions.identify("0.9", "dice")


def test_the_command_on_a_case_and_on_a_cohort(tmp_path, command):
    for number in range(3):
        for name, mask in (("truth", BALL), ("island", ISLAND), ("shifted", np.roll(BALL, 3, 0))):
            save(tmp_path / name / f"{number}.nii", mask, np.eye(4))
    out = command(
        "conventions",
        tmp_path / "truth/0.nii",
        tmp_path / "island/0.nii",
        "--between",
        "monai",
        "medpy",
        "--reported",
        "1.00",
    )[1]
    assert all(
        words in " ".join(out.split())
        for words in (*CONVENTIONS, "under medpy. The gap comes from the pooling (−", "These give 1.00")
    )
    out = " ".join(command("conventions", *(tmp_path / name for name in ("truth", "island", "shifted")))[1].split())
    assert "depends on the convention" in out and "medpy 1.00 (1) 3.00 (2)" in out


@given(mask_pairs(), st.sampled_from([0.1, 1.7, 4.0]))
def test_shape_metrics_equal_brute_force(pair, tolerance):
    a, b, spacing = pair

    def band(mask):
        depth = ndimage.distance_transform_edt(np.pad(mask, 1), spacing)[(slice(1, -1),) * mask.ndim]
        return mask & (depth <= tolerance + 1e-9) if tolerance >= min(spacing) else FACE(mask)

    result = segsight.evaluate(
        image(a, affine((*spacing, 1)[:3])), image(b, affine((*spacing, 1)[:3])), tolerance=tolerance
    )
    assert result.score("boundary_iou") == pytest.approx((band(a) & band(b)).sum() / (band(a) | band(b)).sum())
    assert (
        result.score("components_error")
        == abs(np.diff([ndimage.label(mask, np.ones((3,) * a.ndim))[1] for mask in (a, b)])).item()
    )
    added = 0
    for ours, theirs in zip(np.moveaxis(np.atleast_3d(a), 2, 0), np.moveaxis(np.atleast_3d(b), 2, 0), strict=True):
        if ours.any():
            added += (
                (brute_force.distances(FACE(ours), FACE(theirs), spacing[:2]) > tolerance + 1e-9).sum()
                if theirs.any()
                else FACE(ours).sum()
            )
    assert result.score("apl") == pytest.approx(added * np.mean(spacing[:2]))
    assert segsight.evaluate(a, a).score("cldice") == 1


def test_cldice_counts_length_not_width():
    reference = np.zeros((9, 9, 100), bool)
    reference[4, 4], reference[1:8, 1:8, :50] = True, True
    result = segsight.evaluate(reference, reference & (np.arange(100) < 50))
    assert (result.score("cldice"), result.score("dice")) == (
        pytest.approx(2 / 3, abs=0.03),
        pytest.approx(0.99, abs=0.005),
    )


def test_a_tolerance_for_each_structure():
    result = segsight.evaluate(organs(), organs(shift=2), names={2: "liver"}, tolerance={"Liver": 2, "default": 0.5})
    expected = [
        segsight.evaluate(organs(), organs(shift=2), tolerance=tolerance).score("nsd", label)
        for label, tolerance in ((1, 0.5), (2, 2))
    ]
    assert result.table["nsd"].tolist() == expected
    assert segsight.Protocol(tolerance="0.5,Liver=2").tolerances == result.protocol.tolerances


def test_lesions_by_hand():
    reference, prediction = np.zeros((2, 60, 12, 12), bool)
    reference[0:4, :4, :4] = reference[6:10, :4, :4] = reference[25:29, :4, :4] = reference[40:42, :2, :2] = True
    prediction[1:4, :4, :4] = prediction[9:12, :4, :4] = prediction[40:42, :2, :2] = prediction[55:57, :2, :2] = True
    keys = ["lesion_precision", "lesion_recall", "lesion_f1", "panoptic_quality", "lesion_dice", "lesion_hd95"]
    by_iou = segsight.evaluate(reference, prediction, spacing=1, metrics=keys)
    assert by_iou.table.loc[0, keys].tolist() == pytest.approx([0.5, 0.5, 0.5, 0.5 * 0.875, (6 / 7 + 1) / 2, 0.5])
    # BraTS merges the first two, drops the tiny one and its answer, misses the third, and has one false lesion.
    brats = segsight.evaluate(reference, prediction, spacing=1, lesion_rule="brats")
    assert [len(getattr(brats.lesions(), kind)) for kind in ("found", "missed", "false")] == [1, 1, 1]
    assert brats.score("lesion_dice") == pytest.approx(2 * 64 / (128 + 96) / 3)
    assert brats.score("lesion_hd95") == pytest.approx((2 * 374 + brats.lesions().hd95[0]) / 3)
    assert len(segsight.evaluate(reference, prediction, spacing=1, lesion_rule="brats-metastases").lesions().found) == 2
    missed = segsight.evaluate(reference, prediction & False)
    assert [missed.score(key) for key in ("lesion_f1", "lesion_dice", "lesion_hd95")] == [0, 0, math.inf]


def test_a_structure_with_no_matched_lesion_is_a_failure_of_its_cohort(tmp_path, command):
    for number, shift in enumerate((1, 1, 12)):
        save(tmp_path / "truth" / f"{number}.nii", BALL, np.eye(4))
        for name, more in (("a", 0), ("b", 1)):
            save(tmp_path / name / f"{number}.nii", np.roll(BALL, shift + more, 0), np.eye(4))
    cohort = segsight.evaluate_cohort(tmp_path / "truth", tmp_path / "a", metrics=["hd95", "lesion_hd95"])
    assert cohort.summary(misses="exclude")[["n", "failures"]].to_numpy().tolist() == [[3, 0], [2, 1]]
    options = ("--metrics", "hd95,lesion_hd95", "-o", tmp_path / "s.csv", "--summary", tmp_path / "s.md")
    out = command("score", tmp_path / "truth", tmp_path / "a", tmp_path / "b", *options)[1]
    for words, failed in ((out, "(1 failed)"), ((tmp_path / "s.md").read_text("utf-8"), "(a in 1 case")):
        assert failed in words and "a minus b is -0.99 mm in mean HD95" in words


def test_brats_scores_a_structure_with_only_dropped_lesions_as_perfect():
    cube = np.pad(np.ones((3, 3, 3), bool), 4)
    result = segsight.evaluate(cube, cube, spacing=1, lesion_rule="BraTS")
    assert (result.score("lesion_dice"), result.score("lesion_hd95")) == (1, 0)


def test_the_command_refuses_options_before_it_prints(tmp_path, command):
    path = save(tmp_path / "a.nii", BALL, np.eye(4))
    for options in (("--metric", "nonsense"), ("--between", "monai", "foo"), ("--summary", "x.csv")):
        assert command("conventions", path, path, *options)[:2] == (2, "")
    assert command("conventions", path, path, "--between", "MONAI", "MedPy")[0] == 0


@pytest.mark.parametrize("shape", [(40, 44, 36), (260, 240)])
def test_specks_of_one_shape_get_the_surface_that_each_would_get_alone(shape, monkeypatch):
    specks = np.random.default_rng(0).random(shape) < 0.04
    organ = ball(shape, np.divide(shape, 2), 12)
    assert (
        segsight.evaluate(organ, organ | specks).select().structure.prediction.without_repeats()[0].size
        < (organ | specks).sum() - 500
    )
    shared = segsight.evaluate(organ, organ | specks, convention="smooth").surfaces()
    monkeypatch.setattr("segsight.surfaces.smooth._REPEATS_FROM", np.inf)
    alone = segsight.evaluate(organ, organ | specks, convention="smooth").surfaces()
    for ours, theirs in zip(shared.directions, alone.directions, strict=True):
        np.testing.assert_allclose([ours.distances, ours.weights], [theirs.distances, theirs.weights], atol=1e-9)
