import brute_force
import numpy as np
import pytest
from hypothesis import given
from phantoms import ball, image, mask_pairs, stored_as

import segsight
from segsight.report import display

SHAPE = (90, 70, 80)
LIVER = ball(SHAPE, (40, 35, 30), 18)
LOBE = ball(SHAPE, (8, 35, 30), 4)
KIDNEY = ball(SHAPE, (75, 35, 30), 8)
NAMES = {1: "liver", 2: "kidney"}


def planted(kind):
    """A prediction with one failure, the voxels that it made wrong, and words for its place."""
    prediction = np.select([LIVER | LOBE, KIDNEY], [1, 2]).astype(np.uint8)
    change, value, place = {
        "over-segmentation": (ball(SHAPE, (40, 55, 30), 7) & ~LIVER, 1, "on the anterior side of the liver"),
        "under-segmentation": (ball(SHAPE, (40, 35, 12), 8) & LIVER, 0, "on the inferior side of the liver"),
        "stray island": (ball(SHAPE, (40, 35, 71), 3), 1, "20 mm above the liver"),
        "missed part": (LOBE, 0, "10 mm to the left of the rest of the liver"),
        "hole": (ball(SHAPE, (36, 35, 30), 3), 0, "in the middle of the liver"),
        "taken for another structure": (ball(SHAPE, (58, 35, 30), 8) & LIVER, 2, "on the right side of the liver"),
    }[kind]
    reference = prediction.copy()
    prediction[change] = value
    return reference, prediction, change, place


KINDS = [
    "over-segmentation",
    "under-segmentation",
    "stray island",
    "missed part",
    "hole",
    "taken for another structure",
]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("codes", ["RAS", "PIL"])
def test_a_planted_failure_is_found_named_and_located(kind, codes):
    reference, prediction, change, place = planted(kind)
    result = segsight.evaluate(
        *(stored_as(image(side, np.eye(4)), codes) for side in (reference, prediction)), names=NAMES
    )
    (failure,) = result.failures("liver")
    assert (failure.kind, failure.where) == (kind, place)
    assert change[tuple(np.rint(failure.position).astype(int))]
    assert failure.largest_error == result.score("hd", "liver")
    assert 0.9 * change.sum() <= failure.voxels <= change.sum()
    assert failure.if_corrected("hd") <= 2
    assert (failure.other and failure.other.name) == ("kidney" if "another" in kind else None)


@given(mask_pairs())
def test_if_corrected_is_the_score_of_the_corrected_mask(pair):
    reference, prediction, spacing = pair
    result = segsight.evaluate(reference, prediction, spacing=spacing, tolerance=1)
    failures, taken = result.failures(), np.zeros(reference.shape, int)
    for failure in failures:
        taken[tuple(failure.mask.voxels().T[: reference.ndim])] += 1
    assert (taken <= (reference != prediction)).all()
    if result.score("hd") > 1.001:
        assert max(failure.largest_error for failure in failures) >= result.score("hd")
    for failure in failures[:2] + failures[-1:]:
        voxels, corrected = tuple(failure.mask.voxels().T[: reference.ndim]), prediction.copy()
        corrected[voxels] = reference[voxels]
        if corrected.any():
            expected = brute_force.scores(reference, corrected, spacing)
            assert [failure.if_corrected(key) for key in ("dice", "hd95")] == pytest.approx(
                [expected["dice"], expected["hd95"]]
            )


def test_regions_come_largest_first_and_single_voxels_are_folded():
    prediction = np.roll(LIVER, 1, axis=0) | ball(SHAPE, (40, 35, 58), 1) | ball(SHAPE, (40, 35, 75), 1)
    failures = segsight.evaluate(LIVER, prediction, spacing=3).failures()
    assert [failure.kind for failure in failures] == ["stray island", "stray island", "off by one voxel"]
    assert [failure.largest_error for failure in failures] == [84, 33, 3]


def test_the_sentence_names_the_cause():
    result = segsight.evaluate(
        image(LIVER, np.eye(4)), image(LIVER | ball(SHAPE, (40, 35, 71), 7), np.eye(4)), names=NAMES
    )
    value = result.score("hd95")
    assert (
        result.summary()
        == f"HD95 is {value:.1f} mm because of one stray island 16 mm above the liver; without it, 0.0 mm."
    )
    assert segsight.evaluate(LIVER, LIVER & False).summary() == "The prediction misses label 1 entirely."


def test_the_fewest_regions_that_explain_a_score_are_marked_and_always_listed():
    prediction = LIVER | ball(SHAPE, (40, 35, 66), 7) | KIDNEY
    prediction[0, ::9, 0] = True  # Single voxels, which lie further off than the two islands.
    scored = segsight.evaluate(LIVER, prediction).select()
    assert "because of 2 regions together" in scored.summary()
    cells = display.failure_cells(scored, display.first_failures(scored, 3))
    assert cells["Kind"].tolist() == ["stray island"] * 3 + ["stray island, a cause of HD95"] * 2


def test_arrays_get_no_anatomical_words():
    reference, prediction, _, _ = planted("stray island")
    assert segsight.evaluate(reference, prediction).failures(1)[0].where == "20 px up axis 2 from label 1"


def test_fragile_scores():
    def topics(reference, prediction):
        return [caution.topic for caution in segsight.evaluate(reference, prediction).cautions()]

    assert topics(LIVER, np.roll(LIVER, 2, 0)) == []
    assert topics(LIVER, LIVER | ball(SHAPE, (40, 35, 71), 4.5)) == ["cliff"]
    assert topics(LIVER, LIVER | ball(SHAPE, (40, 35, 71), 7)) == []
    assert topics(ball(SHAPE, (9, 9, 9), 1.8), ball(SHAPE, (9, 9, 9), 1.8)) == ["small"]
    assert topics(LIVER[30:], LIVER[30:]) == ["edge"]


def test_the_kidney_s_island_in_totalseg(data):
    result = segsight.evaluate(data / "totalseg/example_seg.nii.gz", data / "totalseg/example_seg_fast.nii.gz")
    first = result.failures(2)[0]
    assert (round(result.score("hd", 2)), result.score("hd95", 2)) == (24, 3)
    assert (first.kind, first.voxels, round(first.if_corrected("hd"), 2)) == ("stray island", 3, 7.35)


def test_a_correction_is_scored_at_the_result_s_tolerance():
    reference = ball((40, 40), (15, 15), 9)
    shifted = np.roll(reference, 1, axis=0)
    result = segsight.evaluate(reference, shifted | ball((40, 40), (34, 34), 2), tolerance=0.5)
    assert (
        result.failures()[0].if_corrected("nsd")
        == segsight.evaluate(reference, shifted, tolerance=0.5).score("nsd")
        < 1
    )


def test_a_distance_or_a_tolerance_of_one_voxel_has_a_caution():
    reference = ball((40, 40), (15, 15), 9)

    def told(shift, **options):
        cautions = segsight.evaluate(reference, np.roll(reference, shift, axis=0), **options).cautions()
        return [caution.text.partition(" one voxel")[0] for caution in cautions if caution.topic == "steps"]

    assert [told(1), told(4), told(0, spacing=3)] == [["HD95 is"], [], []]
    assert [told(4, spacing=3), told(1, spacing=3)] == [["The tolerance is"], ["HD95 and the tolerance are"]]


@pytest.mark.parametrize("side", [4, 5])
def test_a_structure_that_is_missed_whole_has_an_infinite_error(side):
    cube = np.pad(np.ones((side,) * 3, bool), 3)
    for pair in ((cube, cube & False), (cube & False, cube)):
        assert segsight.evaluate(*pair).failures(1)[0].largest_error == np.inf


def test_the_region_with_the_second_largest_error_is_tried_though_it_is_small():
    reference = np.zeros((120, 200), bool)
    reference[20:100, 20:100] = True
    prediction = reference.copy()
    prediction[17:20, 20:100] = prediction[100:103, 20:100] = prediction[60, 199] = True
    prediction[50:70, 130] = True
    assert "HD95 is 31.0 px because of one stray island 31 px" in segsight.evaluate(reference, prediction).summary()


def test_of_two_regions_that_each_explain_hd95_the_sentence_names_the_one_that_costs_more(data):
    folder = data / "brats_algos"
    result = segsight.evaluate(folder / "fusion/mav.nii.gz", folder / "segmentation/isen-20.nii.gz", labels=[2])
    least, second = sorted(one.if_corrected("hd95") for one in result.failures(2)[:10])[:2]
    assert least < second <= 2 / 3 * result.score("hd95", 2)
    assert result.summary(2).endswith(f"without it, {least:.1f} mm.")
