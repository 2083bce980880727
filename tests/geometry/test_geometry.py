"""Grids that differ, and headers that disagree with themselves."""

import brute_force
import nibabel
import numpy as np
import pytest
from phantoms import affine, ball, image, organs, save, stored_as
from PIL import Image

import segsight
from segsight import InputError

SPACING = (0.8, 1.1, 2.5)


def dice(reference, prediction, **options):
    return segsight.evaluate(reference, prediction, **options).table["dice"].tolist()


@pytest.mark.parametrize("codes", ["LAS", "LPI", "PIR", "SRA"])
def test_flipped_or_permuted_storage_is_reoriented(tmp_path, codes):
    result = segsight.evaluate(image(organs()), save(tmp_path / "p.nii.gz", stored_as(image(organs()), codes)))
    assert result.table["dice"].tolist() == [1, 1]
    assert "reoriented" in result.notes[0]


def test_rounding_in_headers_is_the_same_grid():
    nearly = [
        affine(origin=(-30.0001, 12, 70)),
        affine((0.8, 1.1, 2.499999)),
        affine() + np.pad(np.full((3, 4), 6e-4), ((0, 1), (0, 0))),
    ]
    for matrix in nearly:
        result = segsight.evaluate(image(organs()), image(organs(), matrix))
        assert (result.table["dice"].tolist(), result.notes) == ([1, 1], ())
    with pytest.raises(InputError, match=r"0\.4 mm"):
        dice(image(organs()), image(organs(), affine(origin=(-29.6, 12, 70))))


def test_a_crop_is_padded_on_either_side():
    whole, other = image(organs()), image(organs(shift=1))
    crop = stored_as(other.slicer[2:18, 3:22, 1:11], "LIP")
    for cropped, full in (((whole, crop), (whole, other)), ((crop, whole), (other, whole))):
        ours, expected = (segsight.evaluate(*pair, metrics="dice,tn,hd95,assd").table for pair in (cropped, full))
        np.testing.assert_allclose(
            ours[["dice", "tn", "hd95", "assd"]], expected[["dice", "tn", "hd95", "assd"]], rtol=1e-6
        )


def test_distant_origins_are_refused_with_both_grids_and_the_gap():
    with pytest.raises(InputError) as refusal:
        dice(image(organs()), image(organs(), affine(origin=(-30, 12, 120))))
    message = str(refusal.value)
    assert all(
        words in message
        for words in ("50.0 mm", "20×24×12 at 0.8×1.1×2.5 mm", "12.0, 70.0", "12.0, 120.0", "resample=True")
    )


def test_other_voxel_sizes_are_refused_until_resampling_is_asked_for():
    finer = image(organs().repeat(3, axis=2), affine((0.8, 1.1, 2.5 / 3), (-30, 12, 70 - 2.5 / 3)))
    with pytest.raises(InputError, match="another voxel size"):
        dice(image(organs()), finer)
    result = segsight.evaluate(image(organs()), finer, resample=True)
    assert result.table["dice"].tolist() == [1, 1]
    assert "resampled" in result.notes[0]
    assert result.protocol.record()["resample"]


def test_transposed_axes_are_named():
    for reference, prediction in (
        (image(organs()), image(organs().T)),
        (organs(), organs().T),
        (image(organs()), organs().T),
    ):
        with pytest.raises(InputError, match="transposed"):
            dice(reference, prediction)


def test_an_identity_affine_is_refused_with_the_way_out():
    pair = image(organs()), image(organs(), np.eye(4))
    with pytest.raises(InputError, match=r"(?s)identity affine.*reference_geometry=True") as refusal:
        dice(*pair)
    assert refusal.value.remedies == ({"reference_geometry": True},)
    assert dice(*pair, reference_geometry=True) == [1, 1]


@pytest.mark.parametrize("shear", [0, 0.6])
def test_oblique_and_sheared_grids_give_true_world_distances(tmp_path, shear):
    matrix = affine(angles=(12, -25, 40))
    matrix[:3, 2] += shear * matrix[:3, 1]
    pair = [save(tmp_path / f"{shift}.nii", organs(shift=shift) == 2, matrix) for shift in (0, 2)]
    expected = brute_force.scores(organs() == 2, organs(shift=2) == 2, matrix[:3, :3])
    result = segsight.evaluate(*pair)
    assert {key: result.score(key) for key in expected} == pytest.approx(expected, abs=1e-5)


def with_header(tmp_path, change):
    paths = []
    for shift in (0, 1):
        paths.append(save(tmp_path / f"{shift}.nii", organs(shift=shift) == 1, np.eye(4)))
        header = nibabel.load(paths[-1]).header
        header["vox_offset"] = 352
        change(header)
        with paths[-1].open("r+b") as stream:
            stream.write(header.binaryblock)
    return segsight.evaluate(*paths)


def test_pixdim_wins_over_an_sform_of_unit_scale(tmp_path):
    result = with_header(tmp_path, lambda header: header.set_zooms((1.4, 1.4, 13)))
    assert result.score("hd") == pytest.approx(1.4)
    assert "pixdim" in result.notes[0]


def test_the_sform_wins_over_the_qform(tmp_path):
    result = with_header(tmp_path, lambda header: header.set_qform(affine((1, 1, 1), (30, 0, 0)), code=1))
    assert result.select().aligned.grid.affine[0, 3] == 0
    assert "30.0 mm apart. The sform was used" in result.notes[0]


@pytest.mark.parametrize(("unit", "size"), [("meter", 1000), ("micron", 0.001)])
def test_header_units_become_millimetres(tmp_path, unit, size):
    result = with_header(tmp_path, lambda header: header.set_xyzt_units(unit))
    assert (result.score("hd"), result.table["unit"][0]) == (pytest.approx(size), "mm")


@pytest.mark.parametrize("axes", [(2,), (0,), (1,), (2, 3), (0, 1)])
def test_axes_of_length_one_change_nothing(axes):
    reference, prediction = ball((30, 40), (14, 20), 9), ball((30, 40), (16, 21), 10)
    expected = brute_force.scores(reference, prediction, (0.5, 2))
    for first in (reference, np.expand_dims(reference, axes)):
        result = segsight.evaluate(first, np.expand_dims(prediction, axes), spacing=(0.5, 2))
        assert {key: result.score(key) for key in expected} == pytest.approx(expected)


def test_a_single_slice_in_a_file_is_2d(tmp_path):
    masks = ball((30, 40), (14, 20), 9), ball((30, 40), (16, 21), 10)
    files = save(tmp_path / "a.nii", masks[0]), save(tmp_path / "b.nii", masks[1][..., None, None])
    assert segsight.evaluate(*files).score("assd") == pytest.approx(brute_force.scores(*masks, SPACING[:2])["assd"])


def test_without_a_spacing_the_unit_is_pixels(tmp_path):
    square = np.pad(np.ones((6, 6), np.uint8), 5)
    Image.fromarray(square).save(tmp_path / "a.png")
    np.save(tmp_path / "b.npy", np.roll(square, 2, axis=0))
    for spacing, expected in ((None, [2, "px"]), ((0.25, 9), [0.5, "mm"])):
        table = segsight.evaluate(tmp_path / "a.png", tmp_path / "b.npy", spacing=spacing).table
        assert table.loc[0, ["hd", "unit"]].tolist() == expected


def test_an_array_takes_the_other_side_s_geometry():
    expected = segsight.evaluate(image(organs()), image(organs(shift=1))).table["hd"].tolist()
    for pair in ((image(organs()), organs(shift=1)), (organs(), image(organs(shift=1)))):
        result = segsight.evaluate(*pair)
        assert result.table["hd"].tolist() == expected
        assert "took the geometry" in result.notes[0]


def test_a_square_picture_beside_a_volume_file_is_ambiguous(tmp_path):
    for shape in ((30, 30), (30, 40)):
        disc = ball(shape, (10, 20), 6)
        Image.fromarray(disc).save(tmp_path / "a.png")
        if shape == (30, 40):
            assert dice(image(disc.T), tmp_path / "a.png") == dice(image(disc), tmp_path / "a.png") == [1]
        else:
            with pytest.raises(InputError, match="square"):
                dice(image(disc.T), tmp_path / "a.png")


def test_an_image_on_another_grid_is_resampled_for_display_only():
    indices = np.moveaxis(np.indices((40, 40, 40)), 0, 3)
    matrix = affine((1, 1, 1), (-35.3, 5.2, 65.4))
    scan = image((indices @ [1, 2, 3] + matrix[:3, 3] @ [1, 2, 3]).astype(np.float32), matrix)
    result = segsight.evaluate(image(organs()), image(organs()), image=scan)
    grid = result.select(1).aligned.grid
    assert grid.shape == organs().shape
    assert result.case.image.on(grid)[5, 6, 7] == pytest.approx(grid.to_world((5, 6, 7)) @ [1, 2, 3], abs=1e-3)
