"""Masks saved as pictures, and TIFF as microscopy's tools write it."""

import logging
import warnings

import imagecodecs
import numpy as np
import pytest
import tifffile
from phantoms import affine, ball, image
from PIL import Image, ImageOps

import segsight
from segsight import InputError
from segsight.io.read import read_image

DISC = ball((90, 120), (40, 55), 25)
CORE = ball((90, 120), (40, 55), 12)
LABELS = (DISC * 1 + CORE).astype(np.uint8)
STACK = np.stack([ball((40, 50), (20, 22), radius) for radius in (1, 6, 9, 12, 9, 4)]).astype(np.uint8)
STACK[2:4, 2:6, 3:9] = 2
MICRONS = {"imagej": True, "resolution": (5, 4), "metadata": {"axes": "ZYX", "spacing": 2.0, "unit": "um"}}


def dice(reference, prediction, **options):
    return segsight.evaluate(reference, prediction, **options).table.set_index("label")["dice"].to_dict()


def tiff(path, array, **options):
    tifffile.imwrite(path, array, **options)
    return path


def picture(path, array, **options):
    (array if isinstance(array, Image.Image) else Image.fromarray(array)).save(path, **options)
    return path


def test_white_is_zero_does_not_invert_a_mask(tmp_path):
    assert dice(tiff(tmp_path / "bool.tif", DISC), DISC) == {1: 1}
    assert dice(tiff(tmp_path / "lut.tif", DISC * np.uint8(255), photometric="miniswhite"), DISC) == {255: 1}


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize(
    ("array", "options"),
    [
        (STACK.astype(np.int64), {}),
        (STACK[1:4].astype(np.uint16), {}),
        (STACK[1:5], {}),
        (STACK, {"compression": "lzw"}),
        (STACK, {"bigtiff": True, "byteorder": ">", "tile": (16, 16)}),
        (STACK, {"imagej": True, "truncate": True, "metadata": {"axes": "ZYX"}}),
        (STACK[None, :, None], {"imagej": True, "metadata": {"axes": "TZCYX"}}),
        (STACK, {"ome": True, "metadata": {"axes": "ZYX"}}),
    ],
)
def test_stacks_are_read_as_stored(tmp_path, array, options):
    assert dice(array.squeeze(), tiff(tmp_path / "m.tif", array, **options)) == {1: 1, 2: 1}


def test_appended_slices_pyramids_and_turned_pictures(tmp_path):
    for plane in STACK:
        tiff(tmp_path / "appended.tif", plane, append=True)
    assert dice(STACK, tmp_path / "appended.tif") == {1: 1, 2: 1}
    for options in ({"subifds": 1}, {}):
        with tifffile.TiffWriter(tmp_path / "pyramid.tif") as writer:
            writer.write(LABELS, **options)
            writer.write(LABELS[::2, ::2], subfiletype=1)
        assert dice(LABELS, tmp_path / "pyramid.tif") == {1: 1, 2: 1}
    for orientation in range(1, 9):
        path = tiff(tmp_path / "turned.tif", LABELS, extratags=[(274, "H", 1, orientation)])
        shown = Image.fromarray(LABELS)
        shown.getexif()[274] = orientation
        assert dice(np.asarray(ImageOps.exif_transpose(shown)), path) == {1: 1, 2: 1}


def test_a_stack_that_lost_its_last_pages_is_refused(tmp_path):
    for options in ({}, {"imagej": True}, {"imagej": True, "truncate": True}, {"compression": "zlib"}):
        whole = tiff(tmp_path / "m.tif", STACK, **options).read_bytes()
        for share in (0.4, 0.7, 0.97):
            (tmp_path / "m.tif").write_bytes(whole[: int(share * len(whole))])
            with pytest.raises(InputError, match=r"m\.tif"):
                dice(tmp_path / "m.tif", tmp_path / "m.tif")


def test_the_voxel_size_that_imagej_and_ome_state(tmp_path, command):
    sizes = {"axes": "ZYX", "PhysicalSizeX": 200, "PhysicalSizeXUnit": "nm", "PhysicalSizeY": 0.25, "PhysicalSizeZ": 2}
    moved = np.roll(STACK, 1, axis=1)
    paths = tiff(tmp_path / "a.tif", STACK, **MICRONS), tiff(tmp_path / "b.ome.tif", moved, metadata=sizes)
    expected = segsight.evaluate(STACK, moved, spacing=(0.002, 0.00025, 0.0002)).table[["hd", "assd", "unit"]]
    for pair in (paths, (paths[0], moved), (STACK, paths[1])):
        table = segsight.evaluate(*pair).table
        assert table["unit"].tolist() == ["mm", "mm"]
        np.testing.assert_allclose(table[["hd", "assd"]], expected[["hd", "assd"]])
    assert "0.00025" in command("score", *paths, "--failures")[1]
    assert segsight.evaluate(*[tiff(tmp_path / "dpi.tif", STACK, resolution=(72, 72))] * 2).table["unit"][0] == "px"
    for other in (tiff(tmp_path / "c.tif", STACK, **MICRONS | {"resolution": (1, 1)}), image(STACK, affine())):
        with pytest.raises(InputError, match="another voxel size"):
            dice(paths[0], other)
        assert dice(paths[0], other, reference_geometry=True) == {1: 1, 2: 1}


def test_time_points_are_refused_and_channels_are_structures(tmp_path):
    frames = [Image.fromarray(DISC * np.uint8(255)), Image.fromarray(CORE * np.uint8(255))]
    for path in (
        tiff(tmp_path / "t.tif", np.stack([STACK, STACK]), imagej=True, metadata={"axes": "TZYX"}),
        tiff(tmp_path / "flat.tif", STACK, imagej=True, metadata={"axes": "TYX"}),
        picture(tmp_path / "t.gif", frames[0], save_all=True, append_images=frames[1:]),
    ):
        with pytest.raises(InputError, match="time points"):
            dice(path, path)
        assert read_image(path).grid.size > 1
    channels = np.stack([STACK == 1, STACK == 2], axis=1).astype(np.uint8)
    assert dice(STACK, tiff(tmp_path / "c.tif", channels, imagej=True, metadata={"axes": "ZCYX"})) == {1: 1, 2: 1}
    flat = tiff(tmp_path / "c.tif", channels[2], imagej=True, metadata={"axes": "CYX"})
    assert dice(STACK[2], flat) == {1: 1, 2: 1}


def fundus(path, cup):
    return picture(path, np.select([ball((90, 120), (40, 55), cup), DISC], [0, 128], 255).astype(np.uint8))


def test_a_border_of_another_value_asks_for_the_background(tmp_path, command):
    pair = fundus(tmp_path / "a.bmp", 12), fundus(tmp_path / "b.bmp", 6)
    small = ball((90, 120), (40, 55), 6).sum()
    cup = 2 * small / (small + CORE.sum())
    with pytest.raises(InputError, match="background=255"):
        dice(*pair)
    assert list(dice(*pair, background=255)) == [0, 128]
    assert dice(*pair, background=255)[0] == dice(*pair, regions={"cup": [0]})["0"] == pytest.approx(cup)
    assert list(dice(*pair, background=0)) == [128, 255]
    assert f"{cup:.3f}" in command("score", *pair, "--background", 255, "--failures")[1]
    assert "255" not in command("score", *pair, "--background", 0, "--labels", 128)[1]
    inverted = picture(tmp_path / "c.png", ~DISC * np.uint8(255))
    assert list(dice(inverted, DISC, background=255).values()) == [1]
    assert list(dice(inverted, DISC & False, background=255).values()) == [0]
    with pytest.raises(InputError, match=r"Neither .* has the background value 7"):
        dice(LABELS, LABELS, background=7)
    white = picture(tmp_path / "w.png", np.array([[255, 255, 255], [255, 0, 0], [0, 0, 0]], np.uint8)[LABELS])
    with pytest.raises(InputError, match="0xffffff"):
        dice(white, white)
    assert dice(white, white, background="#ffffff") == {0: 1, 0xFF0000: 1}


def test_label_0_is_scored_when_it_is_asked_for():
    assert segsight.evaluate(DISC, CORE, labels=[0]).score("tp") == (~DISC).sum()


@pytest.mark.parametrize("ending", ["png", "tif", "bmp"])
def test_a_palette_s_indices_are_labels_however_small(tmp_path, ending):
    labels = DISC * np.uint8(85)
    labels[2:10, 2:10], labels[2:4, 100:104], labels[85, 100:102] = 213, 43, 171
    indexed = Image.fromarray(labels)
    indexed.putpalette(np.random.default_rng(0).integers(0, 255, 768).astype(np.uint8).tobytes())
    path = picture(tmp_path / f"m.{ending}", indexed, optimize=False)
    assert dice(path, labels) == dict.fromkeys((43, 85, 171, 213), 1)


def test_greys_in_a_gif_and_16_bits_in_colour(tmp_path):
    assert dice(LABELS * 7, picture(tmp_path / "m.gif", LABELS * np.uint8(7))) == {7: 1, 14: 1}
    (tmp_path / "grey.png").write_bytes(imagecodecs.png_encode(np.dstack([LABELS] * 3).astype(np.uint16)))
    assert dice(LABELS, tmp_path / "grey.png") == {1: 1, 2: 1}
    colours = np.array([[0, 0, 0], [255, 0, 0], [0, 128, 255]], np.uint8)[LABELS]
    (tmp_path / "deep.png").write_bytes(imagecodecs.png_encode(colours * np.uint16(257)))
    assert dice(picture(tmp_path / "c.png", colours), tmp_path / "deep.png") == {0x0080FF: 1, 0xFF0000: 1}


@pytest.mark.parametrize("size", [(80, 60), (205, 171), (480, 360)])
@pytest.mark.parametrize("method", [Image.Resampling.BILINEAR, Image.Resampling.LANCZOS])
def test_a_resized_colour_mask_keeps_its_structures(tmp_path, size, method):
    colours = np.array([[0, 0, 0], [255, 0, 0], [255, 255, 0]], np.uint8)
    path = picture(tmp_path / "m.png", Image.fromarray(colours[LABELS]).resize(size, method))
    core, disc = (np.asarray(Image.fromarray(one * np.uint8(255)).resize(size, method)) >= 128 for one in (CORE, DISC))
    assert dice(np.select([core, disc], [0xFFFF00, 0xFF0000]), path) == {0xFF0000: 1, 0xFFFF00: 1}


def test_thin_structures_in_a_sharp_colour_mask_stay(tmp_path):
    colours = np.array([[0, 0, 0], [192, 0, 0], [0, 128, 0], [64, 0, 0], [128, 0, 0], [0, 64, 0]], np.uint8)
    labels = LABELS.copy()
    labels[2, 5:30], labels[4, 5:30], labels[80, 80] = 3, 4, 5
    assert len(dice(*[picture(tmp_path / "m.png", colours[labels])] * 2)) == 5


def test_reading_leaves_the_caller_s_warnings_and_loggers_alone(tmp_path):
    paths = [picture(tmp_path / f"{number}.png", LABELS) for number in range(8)]
    segsight.evaluate(image(STACK), STACK), segsight.evaluate(paths[0], paths[1:])
    filters = list(warnings.filters)
    for _ in range(20):
        segsight.evaluate(paths[0], paths[1:])
    assert warnings.filters == filters
    assert logging.getLogger("nibabel.global").isEnabledFor(logging.ERROR)
