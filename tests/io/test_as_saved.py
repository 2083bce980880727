"""Files as common tools save them when they are told nothing."""

import numpy as np
import pydicom
import pytest
import tifffile
import writers
from phantoms import affine, ball, image
from PIL import Image

import segsight
from segsight import InputError

BALL = ball((12, 48, 56), (6, 24, 28), (4, 12, 12)).astype(np.uint8)
MOVED = np.roll(BALL, 2, axis=0)
DISC = ball((96, 120), (48, 60), 30)
CORE = ball((96, 120), (48, 60), 12)
LABELS = (DISC * 1 + CORE).astype(np.uint8)
MICRONS = {"imagej": True, "resolution": (2, 2), "metadata": {"axes": "ZYX", "unit": "um", "spacing": 2}}


def dice(reference, prediction, **options):
    return segsight.evaluate(reference, prediction, **options).table.set_index("label")["dice"].to_dict()


def notes(reference, prediction, **options):
    return " ".join(segsight.evaluate(reference, prediction, **options).notes)


def tiff(path, array, **options):
    path.parent.mkdir(exist_ok=True)
    tifffile.imwrite(path, array, **options)
    return path


@pytest.mark.parametrize("kind", ["imagej", "ome"])
def test_a_volume_saved_without_axes_is_a_volume(tmp_path, kind):
    pair = tiff(tmp_path / "a.tif", BALL, **{kind: True}), tiff(tmp_path / "b.tif", MOVED, **{kind: True})
    assert dice(*pair) == dice(BALL, pair[1]) == dice(pair[0], MOVED) == dice(BALL, MOVED)
    assert segsight.evaluate(*pair, image=pair[0]).case.image.grid.shape == BALL.shape
    assert len(dice(*pair, channel_axis="first")) == (BALL | MOVED).any(axis=(1, 2)).sum()
    one_hot = tiff(tmp_path / "c.tif", np.stack([label == LABELS for label in range(3)]).astype("u1"), **{kind: True})
    assert dice(one_hot, LABELS) == dice(one_hot, one_hot) == {1: 1, 2: 1}


def test_microscopy_is_told_what_was_assumed(tmp_path):
    path = tiff(tmp_path / "a.tif", BALL, **MICRONS | {"metadata": {"axes": "ZYX", "unit": "um"}})
    said = notes(path, MOVED)
    assert "no distance between slices" in said
    assert "states its voxel size" not in said
    assert "tolerance of 2 mm exceeds the whole image" in said
    assert "exceeds" not in notes(path, MOVED, tolerance=0.001) + notes(BALL, MOVED)


def square(low, high, height):
    return "CLOSED_PLANAR", [(low, low, height), (high, low, height), (high, high, height), (low, high, height)]


@pytest.mark.parametrize("gap", [0.5, 0.2])
def test_a_slice_takes_the_nearest_plane_of_contours(tmp_path, gap):
    pyramid = np.zeros((30, 30, 8), bool)
    for height in range(1, 6):
        pyramid[2 * height : 29 - 2 * height, 2 * height : 29 - 2 * height, height] = True
    pyramid[14, 14, 3] = False
    contours = [square(2 * height - 0.5, 28.5 - 2 * height, height) for height in np.arange(1, 5.01, gap)]
    grid = affine((1, 1, 5))
    path = writers.rtstruct(tmp_path / "rs.dcm", {"a": [*contours, square(13.5, 14.5, 3)]}, grid)
    assert dice(image(pyramid, grid), path) == {1: 1}


def test_islands_of_a_slightly_tilted_plane_stay_together(tmp_path):
    islands = np.zeros((60, 60, 6), bool)
    islands[3:9, 3:9, 3] = islands[50:56, 50:56, 3] = True
    contours = [
        (kind, [(x, y, z + (x - 30) / 150) for x, y, z in corners])
        for kind, corners in (square(2.5, 8.5, 3), square(49.5, 55.5, 3))
    ]
    assert dice(image(islands), writers.rtstruct(tmp_path / "rs.dcm", {"a": contours}, affine())) == {1: 1}


def test_slices_that_the_structure_set_lists_between_contours_stay_empty(tmp_path):
    from rt_utils import RTStructBuilder

    grid, path = affine((1, 1, 2.5)), tmp_path / "rs.dcm"
    sparse = ball((24, 24, 16), (12, 12, 8), 7) & (np.arange(16) % 3 == 0)
    made = RTStructBuilder.create_new(str(writers.dicom_series(tmp_path / "ct", writers.slices(sparse, grid))))
    made.add_roi(sparse.swapaxes(0, 1), name="a")
    made.save(str(path))
    assert dice(image(sparse, grid), path) == {1: 1}
    stored = pydicom.dcmread(path)
    del stored.ReferencedFrameOfReferenceSequence
    stored.save_as(path)
    assert "its DICOM series as the image" in notes(image(sparse, grid), path)
    assert dice(image(sparse, grid), path, image=tmp_path / "ct") == {1: 1}


def test_a_note_counts_the_contours_that_were_skipped(tmp_path):
    odd = [("POINT", [(1, 1, 1)]), ("CLOSED_PLANAR", [(1, 1, 1), (9, 1, 1), (9, 9, 4)])]
    path = writers.rtstruct(tmp_path / "rs.dcm", {"a": [square(2.5, 9.5, 3), square(2.5, 9.5, 4), *odd]}, affine())
    said = notes(image(np.ones((12, 12, 6), bool)), path)
    assert "rs.dcm were skipped: a (1 of 4 contours)" in said
    assert "across slices were skipped: a (1 of 3 contours)" in said


def test_a_threshold_for_scores_leaves_finished_masks_alone():
    votes = LABELS * np.uint8(2)
    table = segsight.evaluate(CORE, {"votes": votes, "mask": CORE * 1, "flags": CORE}, threshold=3).table
    assert table["dice"].tolist() == [1, 1, 1]
    assert dice(LABELS, LABELS, threshold="otsu") == {1: 1, 2: 1}
    assert dice(CORE, CORE * 1, threshold=3, values="scores") == {1: 0}


PALETTE = np.array([[0, 0, 0], [255, 0, 0], [0, 255, 0]], np.uint8)


def picture(path, array, palette=None):
    path.parent.mkdir(exist_ok=True)
    drawn = Image.fromarray(array)
    if palette is not None:
        drawn.putpalette(palette.tobytes())
    drawn.save(path)
    return path


def on_white(mask):
    return ~mask * np.uint8(255)


def test_a_colour_gif_is_labelled_by_its_colours(tmp_path):
    core = CORE * np.uint8(2)
    indexed = picture(tmp_path / "a.gif", LABELS, PALETTE), picture(tmp_path / "b.gif", core, PALETTE)
    coloured = picture(tmp_path / "c.gif", PALETTE[LABELS]), picture(tmp_path / "d.gif", PALETTE[core])
    assert dice(*indexed) == dice(*coloured) == {0x00FF00: 1, 0xFF0000: 0}
    png = picture(tmp_path / "a.png", LABELS, PALETTE)
    assert dice(png, indexed[1]) == {1: 0, 2: 1}
    assert dice(indexed[0], png) == {0x00FF00: 1, 0xFF0000: 1}


def test_tiny_structures_in_a_gif_stay(tmp_path):
    labels = DISC * np.uint8(85)
    labels[2:10, 2:10], labels[2:4, 100:104], labels[85, 100:102] = 213, 43, 171
    palette = np.random.default_rng(0).integers(0, 255, (256, 3)).astype(np.uint8)
    palette[0] = 0
    found = dice(picture(tmp_path / "m.png", labels, palette), picture(tmp_path / "m.gif", labels, palette))
    assert found == dict.fromkeys((43, 85, 171, 213), 1)


def test_black_discs_that_touch_the_edge_ask_for_the_background(tmp_path):
    pair = [picture(tmp_path / f"{x}.png", on_white(ball(DISC.shape, (48, x), 12))) for x in (10, 110)]
    with pytest.raises(InputError) as refusal:
        dice(*pair)
    assert refusal.value.is_remedied_by("background")
    assert dice(*pair, background=255) == {0: 0}


def test_a_tile_of_one_value_is_all_foreground(tmp_path):
    full, half = np.full((20, 20), 255, np.uint8), np.repeat(np.uint8([255, 0]), 200).reshape(20, 20)
    for case, sides in enumerate([(half, half), (full, full), (half, full), (full, half)]):
        for folder, tile in zip(("truth", "method"), sides, strict=True):
            picture(tmp_path / folder / f"{case}.png", tile)
    table = segsight.evaluate_cohort(tmp_path / "truth", tmp_path / "method", jobs=1).table
    assert table["dice"].tolist() == pytest.approx([1, 1, 2 / 3, 2 / 3])


def test_white_names_the_background_however_it_is_stored(tmp_path):
    white_first = np.array([[255, 255, 255], [255, 0, 0]], np.uint8)
    red = picture(tmp_path / "red.png", white_first[DISC * 1])
    for path in (
        picture(tmp_path / "grey.png", on_white(DISC)),
        picture(tmp_path / "bit.png", ~DISC),
        picture(tmp_path / "first.png", DISC * np.uint8(1), white_first),
        picture(tmp_path / "last.png", ~DISC * np.uint8(1), white_first[::-1]),
    ):
        result = segsight.evaluate(path, path, background="#ffffff")
        assert result.score("tp") == DISC.sum()
    empty = picture(tmp_path / "empty.png", white_first[DISC * 0])
    assert segsight.evaluate(red, empty, background="#ffffff").table["status"].tolist() == ["missed"]


def test_a_seg_without_a_spacing_takes_that_of_a_scan_with_gaps(tmp_path):
    labels, grid = BALL.T, affine((1, 1, 5))
    path = writers.dicom_seg(tmp_path / "seg.dcm", labels, grid)
    stored = pydicom.dcmread(path)
    measures = stored.SharedFunctionalGroupsSequence[0].PixelMeasuresSequence[0]
    measures.pop("SpacingBetweenSlices", None)
    measures.SliceThickness = 2.5
    stored.save_as(path)
    scan = writers.dicom_series(tmp_path / "ct", writers.slices(labels, grid))
    mask = image(labels, grid)
    for pair, given in (((path, path), scan), ((mask, path), None), ((path, mask), None)):
        result = segsight.evaluate(*pair, image=given)
        assert result.score("dice") == 1
        assert result.score("reference_volume") == pytest.approx(labels.sum() * 5 / 1000)
        assert "thickness" not in " ".join(result.notes)


def test_the_reference_decides_the_unit(tmp_path):
    for case in "ab":
        tiff(tmp_path / f"truth/{case}.tif", BALL)
        tiff(tmp_path / f"plain/{case}.tif", MOVED)
        tiff(tmp_path / f"sized/{case}.tif", MOVED, **MICRONS)
    cohort = segsight.evaluate_cohort(tmp_path / "truth", [tmp_path / "plain", tmp_path / "sized"], jobs=1)
    case = segsight.evaluate(BALL, [MOVED, tmp_path / "sized/a.tif"])
    for table in (cohort.table, case.table):
        assert table[["status", "hd", "unit"]].drop_duplicates().to_numpy().tolist() == [["ok", 2, "px"]]
