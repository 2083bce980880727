"""What a file's values mean."""

import os
from pathlib import Path

import nibabel
import numpy as np
import pytest
import writers
from phantoms import affine, ball, image, organs, save
from PIL import Image
from scipy import ndimage

import segsight
from segsight import InputError
from segsight.case.thresholds import threshold_scores

DISC = ball((90, 120), (40, 55), 25)
CORE = ball((90, 120), (40, 55), 12)


def dice(reference, prediction, **options):
    return segsight.evaluate(reference, prediction, **options).table.set_index("label")["dice"].to_dict()


def picture(path, array, mode=None, **options):
    made = array if isinstance(array, Image.Image) else Image.fromarray(array)
    (made.convert(mode) if mode else made).save(path, **options)
    return path


@pytest.mark.parametrize(
    ("labels", "stored"), [((3, 7015), (2.9999999993, 7014.9999)), ((1, 2), (1.0196, 1.988)), ((2, 3), (1.988, 3.008))]
)
def test_float_labels_are_rounded(labels, stored):
    assert dice(np.choose(organs(), (0, *labels)), np.choose(organs(), (0, *stored))) == dict.fromkeys(labels, 1)


def test_labels_behind_a_scale_factor(tmp_path):
    scaled = nibabel.Nifti1Image(organs() * 3.5 // 2, affine(), dtype=np.uint8)
    path = save(tmp_path / "scaled.nii.gz", scaled)
    assert nibabel.load(path).dataobj.slope != 1
    assert dice(np.choose(organs(), (0, 1, 3)), path) == {1: 1, 3: 1}


def test_probabilities_are_thresholded():
    soft = ndimage.gaussian_filter(DISC.astype(float), 3)
    result = segsight.evaluate(soft * 1.04 - 0.02 >= 0.5, soft * 1.04 - 0.02)
    assert (result.score("dice"), "thresholded at 0.5" in result.notes[0]) == (1, True)
    assert dice(soft >= 0.8, soft, threshold=0.8) == {1: 1}
    faint = np.where(DISC, 0.3, 0.05) + np.random.default_rng(0).uniform(-0.03, 0.03, DISC.shape)
    assert dice(DISC, faint) == {1: 0}
    assert dice(DISC, faint, threshold="otsu") == {1: 1}
    assert dice(soft * 255 >= 200, (soft * 255).astype(np.uint8), threshold=200) == {1: 1}
    curve = threshold_scores(result, result.select(), soft, ["dice", "sensitivity"])
    assert (curve["dice"].idxmax(), curve["sensitivity"].is_monotonic_decreasing) == (0.5, True)


@pytest.mark.parametrize(
    "logits", [np.where(DISC, 6.3, -4.2), np.where(DISC, 10, -10), ndimage.gaussian_filter(DISC * 2.0 - 1, 0.4)]
)
def test_logits_need_a_threshold(logits):
    with pytest.raises(InputError, match=r"logits.*threshold=0"):
        dice(DISC, logits)
    assert dice(DISC, logits, threshold=0) == {1: 1}


def test_255_and_1_are_one_structure_only_in_binary_masks():
    assert list(dice(DISC * np.uint8(255), DISC).values()) == list(dice(DISC * 1, DISC * 255).values()) == [1]
    assert dice(DISC * 255, DISC * 1 + CORE) == {1: 0, 2: 0, 255: 0}


@pytest.mark.parametrize("quality", [40, 75, 95])
def test_a_jpeg_mask_is_one_structure(tmp_path, quality):
    result = segsight.evaluate(DISC, picture(tmp_path / "m.jpg", DISC * np.uint8(255), quality=quality))
    assert result.table["dice"].tolist() == [1]
    assert "mid-grey" in result.notes[0]


@pytest.mark.parametrize("size", [(60, 45), (200, 150), (600, 450)])
@pytest.mark.parametrize("method", [Image.Resampling.BILINEAR, Image.Resampling.LANCZOS, Image.Resampling.BOX])
def test_a_smoothly_resized_mask_is_one_structure(tmp_path, size, method):
    resized = Image.fromarray(DISC * np.uint8(255)).resize(size, method)
    assert dice(np.asarray(resized) >= 128, picture(tmp_path / "m.png", resized)) == {1: 1}


def test_a_smoothly_resized_volume_is_one_structure():
    soft = ndimage.zoom(ball((20, 20, 20), (10, 10, 10), 7) * 255.0, 2.3, order=1)
    assert dice(np.rint(soft) >= 128, soft) == dice(np.rint(soft) >= 128, np.rint(soft).astype(np.uint8)) == {1: 1}


def test_stray_greys_go_to_their_level_in_pictures_only(tmp_path):
    clean = np.select([CORE, DISC], [255, 128]).astype(np.uint8)
    strays = clean.copy()
    strays[40, 55], strays[40, 35], strays[2, 2] = 240, 120, 30
    result = segsight.evaluate(clean, picture(tmp_path / "m.png", strays))
    assert result.table[["label", "dice"]].to_numpy().tolist() == [[128, 1], [255, 1]]
    assert "grey levels 0, 128, 255, and others that go to the nearest" in result.notes[0]
    assert list(dice(image(clean), image(strays))) == [30, 120, 128, 240, 255]
    assert list(dice(clean, picture(tmp_path / "m.jpg", clean, quality=90))) == [128, 255]


def test_small_labels_in_a_picture_stay_labels(tmp_path):
    few = DISC.astype(np.uint8)
    few[0, 0], few[5, 5:8] = 2, 3
    cells = np.kron(np.arange(256).reshape(16, 16), np.pad(np.ones((5, 5)), 1)).astype(np.uint8)
    specks = np.kron(np.arange(256).reshape(16, 16), np.pad(np.ones((2, 2)), 2)).astype(np.uint8)
    for labels in (few, cells, specks):
        assert dice(labels, picture(tmp_path / "m.png", labels)) == dict.fromkeys(np.unique(labels)[1:].tolist(), 1)


def test_picture_modes(tmp_path):
    labels = (DISC * 1 + CORE).astype(np.uint8)
    palette = Image.fromarray(labels)
    palette.putpalette([9, 9, 9, 200, 0, 0, 0, 200, 0])
    assert dice(labels, picture(tmp_path / "p.png", palette)) == {1: 1, 2: 1}
    assert dice(DISC, picture(tmp_path / "1.png", DISC)) == dice(DISC, picture(tmp_path / "1.bmp", DISC)) == {1: 1}
    assert dice(labels * np.uint16(300), picture(tmp_path / "16.png", labels * np.uint16(300))) == {300: 1, 600: 1}
    for mode in ("RGB", "RGBA", "LA"):
        assert dice(labels, picture(tmp_path / "grey.png", labels, mode)) == {1: 1, 2: 1}
    colours = np.array([[0, 0, 0], [255, 0, 0], [0, 128, 255]], np.uint8)
    pair = picture(tmp_path / "a.png", colours[labels]), picture(tmp_path / "b.tif", colours[labels * CORE])
    assert dice(*pair) == {0x0080FF: 1, 0xFF0000: 0}


def test_255_stays_a_label_unless_it_is_ignored(tmp_path):
    reference = np.kron(np.array([[0, 1, 2, 3], [4, 5, 6, 255]], np.uint8), np.ones((8, 8), np.uint8))
    prediction = np.where(reference == 255, 6, reference).astype(np.uint8)
    path = picture(tmp_path / "r.png", reference)
    assert dice(path, prediction) == {1: 1, 2: 1, 3: 1, 4: 1, 5: 1, 6: pytest.approx(2 / 3), 255: 0}
    result = segsight.evaluate(path, prediction, ignore=255, metrics="dice,tn")
    assert result.table[["dice", "tn"]].to_numpy().tolist() == [[1, 6 * 64]] * 6


@pytest.mark.parametrize("axis", [0, -1])
@pytest.mark.parametrize("labels", [organs(), DISC * 1 + CORE])
def test_channels_that_sum_to_one_take_the_argmax(axis, labels):
    one_hot = np.eye(3)[labels]
    for channels in (one_hot, one_hot.astype(bool), one_hot * 0.1 + 0.3):
        channels = np.moveaxis(channels, -1, axis)
        assert dice(labels, channels) == dice(channels, channels) == {1: 1, 2: 1}


def test_an_ambiguous_channel_axis_is_asked_for():
    channels = np.random.default_rng(0).random((3, 8, 8, 3))
    with pytest.raises(InputError, match="channel_axis='first'"):
        dice(channels, channels)
    assert dice(channels, channels, channel_axis=0) == {1: 1, 2: 1, 3: 1}


def test_other_channels_are_overlapping_structures():
    masks = np.stack([organs() > 0, organs() == 1], axis=-1)
    result = segsight.evaluate(image(masks), image(np.where(masks, 0.9, 0.2)), metrics="dice,tp")
    assert result.table[["dice", "tp"]].to_numpy().tolist() == [[1, masks[..., 0].sum()], [1, masks[..., 1].sum()]]


@pytest.mark.parametrize("kind", [">i4", "<i8", ">f8", "<u8"])
def test_large_labels_in_any_type(kind):
    labels = np.choose(organs(), (0, 2035, 1_000_000))
    assert dice(labels, labels.astype(kind)) == {2035: 1, 1_000_000: 1}
    assert dice(organs() * np.int64(2**50), organs() * np.int64(2**50)) == {2**50: 1, 2**51: 1}


def test_images_and_nan_are_refused_for_what_they_look_like():
    rng = np.random.default_rng(0)
    body = ndimage.gaussian_filter(ball((40, 40, 40), (20, 20, 20), 15) * 1.0, 3)
    cases = {
        "CT scan": (body * 1100 - 1024).astype(np.int16),
        "an image": (body * 700 + rng.integers(1, 20, body.shape)).astype(np.uint16),
        "NaN": np.where(body > 0.5, 1, np.nan),
        "interpolated": body * 3,
        "ignore='-1'": np.where(body > 0.5, 1, -1),
    }
    for words, array in cases.items():
        with pytest.raises(InputError, match=words):
            dice(body > 0.5, array)


def test_exchanged_labels_are_scored_as_given_and_pointed_out():
    result = segsight.evaluate(organs(), np.choose(organs(), (0, 2, 1)), names={1: "left", 2: "right"})
    assert result.table["dice"].tolist() == [0, 0]
    assert "the reference's left is the prediction's right" in result.notes[0]
    assert "label 1 is the prediction's label 5" in segsight.evaluate(organs(), organs() * 5).notes[0]
    assert dice(organs(), np.choose(organs(), (0, 2, 1)), mapping={1: 2, 2: 1}) == {1: 1, 2: 1}


def test_a_threshold_leaves_the_reference_alone(tmp_path):
    logits = np.where(DISC, 3.5, -2.5)
    references = (
        DISC * 1.00000006,
        ndimage.gaussian_filter(DISC * 1.0, 0.4),
        picture(tmp_path / "r.jpg", DISC * np.uint8(255)),
    )
    assert [list(dice(reference, logits, threshold=0).values()) for reference in references] == [[1]] * 3
    assert dice(logits, logits, threshold=0) == dice(DISC, references[2], threshold=0.5) == {1: 1}
    with pytest.raises(InputError, match="every voxel"):
        dice(DISC, references[1], threshold=0)


def test_a_background_channel_is_never_a_structure():
    one_hot = np.eye(3)[organs()]
    gap = one_hot.copy()
    gap[0, 0, 0] = 0
    assert dice(organs(), gap) == dice(organs(), one_hot * 8.5 - 4, threshold=0) == {1: 1, 2: 1}
    assert dice(organs(), one_hot * 2.5 + 7, threshold="argmax") == {1: 1, 2: 1}
    with pytest.raises(InputError, match="threshold='argmax'"):
        dice(organs(), one_hot * 8.5 - 4)


def test_a_binary_structure_can_be_chosen_by_either_value():
    assert [list(dice(DISC * 255, DISC, labels=[label]).values()) for label in (1, 255)] == [[1], [1]]


@pytest.mark.parametrize(("most", "level"), [(5, 3), (5, 1), (100, 50)])
@pytest.mark.parametrize("kind", [np.uint8, np.float32])
def test_a_threshold_cuts_whole_numbers(most, level, kind):
    votes = np.rint(ndimage.gaussian_filter(DISC * 1.0, 4) * most).astype(kind)
    assert dice(votes >= level, votes, threshold=level) == {1: 1}
    assert dice(DISC, np.minimum(votes, 1), threshold=3, values="scores") == {1: 0}


def test_a_threshold_is_obeyed_or_refused(tmp_path):
    labels = DISC * 1 + CORE
    with pytest.raises(InputError, match=r"would merge.*give no threshold"):
        dice(labels, labels, threshold=0.5)
    assert dice(DISC, labels, values="scores") == dice(DISC, DISC * 1, threshold=0.5) == {1: 1}
    assert dice(CORE, np.select([CORE, DISC], [90, 10]), threshold="otsu", values="scores") == {1: 1}
    assert dice(labels, np.eye(3)[labels] * 0.4 + 0.2, threshold=0.7) == {1: 0, 2: 0}
    named = writers.slicer(tmp_path / "s.seg.nrrd", [organs()], affine(), [("a", 0, 1)])
    with pytest.raises(InputError, match="no scores to cut at 3"):
        dice(named, named, threshold=3)
    with pytest.raises(InputError, match="no threshold"):
        dice(labels, labels, threshold=2, values="labels")


@pytest.mark.parametrize("order", "CF")
def test_thousands_of_touching_cells_are_labels(order):
    seeds = np.zeros((64,) * 3, np.int32)
    seeds.flat[np.sort(np.random.default_rng(0).choice(seeds.size, 5000, replace=False))] = np.arange(1, 5001)
    cells = seeds[tuple(ndimage.distance_transform_edt(seeds == 0, return_distances=False, return_indices=True))]
    assert dice(np.asarray(cells, order=order), cells, metrics="dice") == dict.fromkeys(range(1, 5001), 1)


@pytest.mark.parametrize(("name", "step"), [("AICHAmc", 2), ("inia19-NeuroMaps", 3)])
@pytest.mark.parametrize("order", "CF")
def test_coarse_atlases_are_labels(name, step, order):
    path = Path(os.environ.get("SEGSIGHT_ATLASES", "/usr/share/mricron/templates")) / f"{name}.nii.gz"
    if not path.exists():
        pytest.skip("Debian's mricron-data is not installed, and SEGSIGHT_ATLASES does not name its folder")
    labels = np.asarray(np.asarray(nibabel.load(path).dataobj)[::step, ::step, ::step], order=order)
    assert dice(labels, labels, metrics="dice") == dict.fromkeys(np.unique(labels)[1:].tolist(), 1)


def test_any_map_can_be_taken_as_stored():
    ramp = np.arange(1, 601).reshape(20, 30)
    with pytest.raises(InputError, match="values='labels'"):
        dice(ramp, ramp)
    assert dice(ramp, ramp, values="labels", metrics="dice") == dict.fromkeys(range(1, 601), 1)


@pytest.mark.filterwarnings("error")
def test_the_largest_label_and_the_smallest_floats():
    labels = np.choose(organs(), np.array([0, 1, 2**64 - 1], np.uint64))
    assert dice(labels, labels) == {1: 1, 2**64 - 1: 1}
    assert dice(organs(), organs().astype(np.float16)) == {1: 1, 2: 1}
