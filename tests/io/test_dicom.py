import numpy as np
import pydicom
import pytest
import writers
from matplotlib.path import Path as Polygon
from phantoms import affine, image, organs, save
from PIL import Image
from pydicom.fileset import FileSet
from pydicom.uid import JPEGLSLossless, generate_uid

import segsight
from segsight import InputError
from segsight.io.read import read_image

OBLIQUE = affine(angles=(8, -5, 20))
SCAN = np.random.default_rng(0).integers(-1000, 1000, organs().shape).astype(np.int16)


def square(low, high, height):
    return "CLOSED_PLANAR", [(low, low, height), (high, low, height), (high, high, height), (low, high, height)]


@pytest.mark.parametrize("tilt", [0, 0.3])
def test_a_series_is_ordered_by_position_with_the_right_axes(tmp_path, tilt):
    matrix = OBLIQUE.copy()
    matrix[:3, 2] += tilt * matrix[:3, 1]
    scan = read_image(writers.dicom_series(tmp_path / "ct", writers.slices(SCAN, matrix)))
    assert np.array_equal(scan.array, SCAN)
    np.testing.assert_allclose(scan.grid.affine, matrix, atol=1e-5)


def test_a_broken_series_names_its_cause(tmp_path):
    datasets = writers.slices(SCAN, OBLIQUE)
    with pytest.raises(InputError, match=r"unevenly spaced, from 2\.5 to 5 mm"):
        read_image(writers.dicom_series(tmp_path / "gap", datasets[:4] + datasets[5:]))
    with pytest.raises(InputError, match="2 DICOM series"):
        read_image(writers.dicom_series(tmp_path / "two", datasets + writers.slices(SCAN, OBLIQUE)))


def test_another_frame_of_reference_is_refused(tmp_path):
    ours = writers.dicom_seg(tmp_path / "a.dcm", organs(), OBLIQUE)
    with pytest.raises(InputError, match="frame of reference"):
        segsight.evaluate(ours, writers.dicom_seg(tmp_path / "b.dcm", organs(), OBLIQUE, frame=generate_uid()))
    scan = writers.dicom_series(tmp_path / "ct", writers.slices(SCAN, OBLIQUE, generate_uid()))
    with pytest.raises(InputError, match="frame of reference"):
        segsight.plots.error_components(segsight.evaluate(ours, ours, image=scan), 1)


def test_rtstruct_keeps_holes_and_skips_points_and_lines(tmp_path):
    structures = {
        "ring": [square(2.5, 12.5, 3), square(5.6, 8.4, 3), square(2.5, 4.5, 4)],
        "marker": [("POINT", [(1, 1, 1)])],
        "wire": [("OPEN_PLANAR", [(1, 1, 1), (5, 1, 1), (5, 5, 1)])],
    }
    expected = np.zeros(SCAN.shape, bool)
    expected[3:13, 3:13, 3], expected[6:9, 6:9, 3], expected[3:5, 3:5, 4] = True, False, True
    contours = writers.rtstruct(tmp_path / "rs.dcm", structures, OBLIQUE)
    result = segsight.evaluate(contours, image(expected, OBLIQUE))
    assert result.table[["name", "dice"]].to_numpy().tolist() == [["ring", 1]]
    assert "skipped: marker, wire" in result.notes[0]
    assert segsight.evaluate(contours, contours).table["dice"].tolist() == [1]
    scan = writers.dicom_series(tmp_path / "ct", writers.slices(SCAN, OBLIQUE))
    assert segsight.evaluate(contours, contours, image=scan).score("tp") == expected.sum()
    with pytest.raises(InputError, match="do not lie on the slices"):
        segsight.evaluate(contours, image(expected, affine(angles=(30, 0, 0))))
    whole = contours.read_bytes()
    for share in (0.3, 0.6, 0.8, 0.95):
        contours.write_bytes(whole[: int(share * len(whole))])
        with pytest.raises(InputError, match=r"rs\.dcm"):
            segsight.evaluate(contours, image(expected, OBLIQUE))


def test_voxel_centres_decide_in_any_polygon(tmp_path):
    rng = np.random.default_rng(0)
    outlines = [
        np.column_stack([10 + radii * np.cos(angles), 12 + radii * np.sin(angles), np.full(15, height)])
        for height, radii, angles in zip(
            range(12), rng.uniform(2, 9, (12, 15)), np.sort(rng.uniform(0, 6.28, (12, 15))), strict=True
        )
    ]
    centres = np.argwhere(np.ones(SCAN.shape[:2]))
    expected = np.stack(
        [Polygon(points[:, :2]).contains_points(centres).reshape(20, 24) for points in outlines], axis=2
    )
    contours = writers.rtstruct(
        tmp_path / "rs.dcm", {"star": [("CLOSED_PLANAR", points) for points in outlines]}, OBLIQUE
    )
    assert segsight.evaluate(image(expected, OBLIQUE), contours).score("dice") == 1


@pytest.mark.parametrize("kind", ["BINARY", "LABELMAP", "FRACTIONAL"])
def test_each_kind_of_seg_with_gaps_between_its_slices(tmp_path, kind):
    labels = organs()
    labels[..., 4:7] = 0
    stored = np.stack([(labels == 1) * 0.6, (labels == 2) * 0.9], axis=3) if kind == "FRACTIONAL" else labels
    path = writers.dicom_seg(tmp_path / "seg.dcm", stored, OBLIQUE, kind)
    table = segsight.evaluate(image(labels, OBLIQUE), path).table
    assert table[["name", "dice"]].to_numpy().tolist() == [["part 1", 1], ["part 2", 1]]
    if kind == "FRACTIONAL":
        assert segsight.evaluate(image(labels, OBLIQUE), path, threshold=0.7).table["dice"].tolist() == [0, 1]


def test_overlapping_segments_of_two_crops(tmp_path):
    channels = np.stack([organs() > 0, organs() == 1], axis=3)
    low, high = channels.copy(), channels.copy()
    low[:, :, 8:], high[:, :, :4] = False, False
    paths = [
        writers.dicom_seg(tmp_path / f"{n}.dcm", side.astype(np.uint8), OBLIQUE) for n, side in enumerate((low, high))
    ]
    table = segsight.evaluate(*paths, metrics="tp,fn").table
    assert table["tp"].tolist() == (low & high).sum(axis=(0, 1, 2)).tolist()
    assert table["fn"].tolist() == (low & ~high).sum(axis=(0, 1, 2)).tolist()


@pytest.mark.parametrize("ending", ["csv", "json", "html"])
def test_no_identifier_reaches_an_export(tmp_path, command, ending):
    reference = writers.dicom_seg(tmp_path / "case7.dcm", organs(), OBLIQUE)
    scan = writers.dicom_series(tmp_path / "ct", writers.slices(SCAN, OBLIQUE))
    output = tmp_path / f"out.{ending}"
    arguments = reference, save(tmp_path / "p.nii", organs(), OBLIQUE), "--image", scan, "-o", output
    status, *printed = command("report" if ending == "html" else "score", *arguments)
    text = output.read_text("utf-8") + "".join(printed).replace(str(tmp_path), "")
    assert (status, "case7" in text) == (0, True)
    assert not any(secret in text for secret in ("Secret", "ID-77123", writers.FRAME, str(tmp_path)))


def test_a_series_is_read_among_its_clutter_and_without_preambles(tmp_path):
    datasets = writers.slices(SCAN, OBLIQUE)
    folder = writers.dicom_series(tmp_path / "ct", datasets)
    portal, listing = writers.slices(SCAN[:5, :5, :1], OBLIQUE)[0], FileSet()
    portal.Modality = "RTIMAGE"
    writers.dicom_series(folder, [portal])
    Image.new("L", (9, 9)).save(folder / "preview.jpg")
    listing.write(folder)
    assert np.array_equal(read_image(folder).array, SCAN)
    (bare := tmp_path / "bare").mkdir()
    for number, dataset in enumerate(datasets):
        del dataset.file_meta
        dataset.preamble = None
        dataset.save_as(bare / f"IM{number}", implicit_vr=bool(number % 2), little_endian=True)
    assert np.array_equal(read_image(bare).array, SCAN)


def changed_seg(path, labels, change, kind="BINARY"):
    dataset = pydicom.dcmread(writers.dicom_seg(path, labels, affine(), kind))
    change(dataset)
    dataset.save_as(path)
    return path


def test_a_seg_in_jpeg_ls(tmp_path):
    path = changed_seg(tmp_path / "s.dcm", organs(), lambda dataset: dataset.compress(JPEGLSLossless), "LABELMAP")
    assert segsight.evaluate(image(organs()), path).table["dice"].tolist() == [1, 1]


def test_a_seg_on_every_fourth_slice_keeps_its_thickness(tmp_path):
    labels = np.zeros(SCAN.shape, np.uint8)
    labels[2:12, 2:12, ::4] = 1

    def forget_spacing(dataset):
        dataset.SharedFunctionalGroupsSequence[0].PixelMeasuresSequence[0].pop("SpacingBetweenSlices", None)

    result = segsight.evaluate(changed_seg(tmp_path / "s.dcm", labels, forget_spacing), image(labels))
    assert (result.score("dice"), result.score("reference_volume")) == (1, pytest.approx(300 * 0.8 * 1.1 * 2.5e-3))
    assert "their thickness, 2.5 mm" in result.notes[0]


def test_a_seg_of_an_x_ray_is_a_picture(tmp_path):
    def forget_place(dataset):
        del dataset.SharedFunctionalGroupsSequence[0].PlaneOrientationSequence
        for frame in dataset.PerFrameFunctionalGroupsSequence:
            del frame.PlanePositionSequence

    labels = organs()[..., 5:6]
    result = segsight.evaluate(changed_seg(tmp_path / "s.dcm", labels, forget_place), labels[..., 0].T)
    assert (result.table["dice"].tolist(), result.score("reference_volume", 2)) == ([1, 1], pytest.approx(48 * 0.88))


def test_the_phases_of_a_cine_seg_are_never_merged(tmp_path):
    def stand_still(dataset):
        frames = dataset.PerFrameFunctionalGroupsSequence
        for frame in frames:
            frame.PlanePositionSequence = frames[0].PlanePositionSequence

    with pytest.raises(InputError, match="5 time points"):
        segsight.evaluate(*[changed_seg(tmp_path / "s.dcm", organs(), stand_still)] * 2)
