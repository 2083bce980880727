"""Files that look like labels, or like another source's, and are not."""

import numpy as np
import pytest
from phantoms import affine, ball, organs, save
from PIL import Image
from scipy import ndimage, special

import segsight
from segsight import Question

SHAPE = (96, 96)
DISTANCE = np.hypot(*(np.indices(SHAPE) - 48))
TRUTH = DISTANCE <= 20
CLASSES = np.uint8(TRUTH + 2 * ball(SHAPE, (12, 12), 8) + 3 * ball(SHAPE, (84, 84), 8))
COLOURS = np.uint8([[0, 0, 0], [255, 0, 0], [0, 255, 0], [0, 0, 255]])


def picture(path, array, **options):
    Image.fromarray(np.uint8(array)).save(path, **options)
    return path


def dice(*sides, **options):
    return segsight.evaluate(*sides, metrics="dice", **options).table["dice"].tolist()


@pytest.mark.parametrize("step", [1, 85])
def test_the_votes_of_three_models_are_a_question(tmp_path, step):
    votes = step * sum(radius >= DISTANCE for radius in (19, 20, 21))
    sides = picture(tmp_path / "truth.png", TRUTH * (255 if step > 1 else 1)), picture(tmp_path / "votes.png", votes)
    with pytest.raises(Question, match="If they are scores"):
        dice(*sides)
    assert dice(*sides, threshold=1.5 * step) == [1]


@pytest.mark.parametrize(("total", "slope"), [(100, 1), (255, 1), (255, 5)])
def test_a_softmax_in_whole_numbers_is_classes(total, slope):
    inside = np.rint(total * special.expit(slope * (20.01 - DISTANCE)))
    expected = 2 * inside > total
    assert dice(expected, np.uint8([total - inside, inside])) == [1]


def test_a_level_for_8_bits_does_not_empty_probabilities():
    with pytest.raises(Question, match="would select none") as question:
        dice(TRUTH, special.expit(20.01 - DISTANCE), threshold=127.5)
    assert question.value.remedies == ({"threshold": 0.5},)


def test_blue_is_not_white_and_colours_are_mapped_as_they_are_written(tmp_path):
    sides = picture(tmp_path / "greys.png", 85 * CLASSES), picture(tmp_path / "colours.png", COLOURS[CLASSES])
    with pytest.raises(Question, match="#0000ff, #00ff00, #ff0000 is which of the reference's 85, 170, 255"):
        dice(*sides)
    assert dice(*sides, mapping="#ff0000=85, #00FF00=170, #0000ff=255") == [1, 1, 1]


def test_a_small_class_survives_a_jpeg(tmp_path):
    drawn = COLOURS[TRUTH + 2 * ball(SHAPE, (12, 12), 3)]
    sides = picture(tmp_path / "truth.png", drawn), picture(tmp_path / "model.jpg", drawn, quality=90, subsampling=0)
    assert dice(*sides) == pytest.approx([1, 1], abs=0.02)


def test_a_smooth_scan_among_label_maps_is_a_failure(tmp_path):
    scan = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=organs().shape), 3)
    scan = np.uint8(1 + 110 * (scan - scan.min()) / np.ptp(scan))
    for case in range(4):
        save(tmp_path / f"truth/c{case}.nii", organs())
        save(tmp_path / f"model/c{case}.nii", scan if case == 2 else organs())
    cohort = segsight.evaluate_cohort(tmp_path / "truth", tmp_path / "model")
    assert cohort.problems["case"].tolist() == ["c2"]


def test_arrays_that_were_saved_reversed_and_without_their_geometry_are_one_question(tmp_path):
    for case in range(3):
        save(tmp_path / f"truth/c{case}.nii", organs(), affine((1, 1, 2)))
        save(tmp_path / f"model/c{case}.nii", organs().T, np.eye(4))
    with pytest.raises(Question, match="look transposed") as question:
        segsight.evaluate_cohort(tmp_path / "truth", tmp_path / "model")
    (answer,) = question.value.remedies
    assert set(segsight.evaluate_cohort(tmp_path / "truth", tmp_path / "model", **answer).table["dice"]) == {1}
