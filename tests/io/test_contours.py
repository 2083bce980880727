"""RTSTRUCT, as planning systems and tracers write it."""

import nibabel
import numpy as np
import pydicom
import pytest
import writers
from hypothesis import given, settings
from hypothesis import strategies as st
from phantoms import affine, image, save
from pydicom.uid import generate_uid
from scipy import ndimage

import segsight
from segsight import InputError
from segsight.io.read import open_source, read_image

SHAPE = (20, 24, 12)
GRID = affine()


def square(low, high, height, kind="CLOSED_PLANAR"):
    return kind, [(low, low, height), (high, low, height), (high, high, height), (low, high, height)]


def box(low, high, slices):
    mask = np.zeros(SHAPE, bool)
    mask[low:high, low:high, slices] = True
    return mask


def through_rt_utils(folder, masks, matrix, **options):
    """A series and the structure set that rt-utils makes on it. Its masks are rows, columns and slices."""
    from rt_utils import RTStructBuilder

    shape = next(iter(masks.values())).shape
    series = writers.dicom_series(folder / "ct", writers.slices(np.zeros(shape), matrix))
    made = RTStructBuilder.create_new(str(series))
    is_reversed = np.linalg.det(matrix) < 0  # rt-utils orders slices along the normal of their rows and columns.
    for name, mask in masks.items():
        # It holds a mask's first axis against the number of columns, but traces that axis as the rows.
        made.validate_mask = lambda mask: True
        made.add_roi(mask.swapaxes(0, 1)[..., :: -1 if is_reversed else 1], name=name, **options)
    made.save(str(folder / "rs.dcm"))
    return folder / "rs.dcm", series


@given(st.integers(0, 10_000), st.booleans())
@settings(max_examples=12)
def test_any_mask_comes_back_from_rt_utils(tmp_path_factory, seed, approximate):
    """Noise has single voxels, lines, holes in walls one voxel thick, and islands in holes."""
    rng, matrix = np.random.default_rng(seed), affine((0.9, 0.9, 2.5), angles=(0, 0, 20 * (seed % 2)))
    mask = ndimage.gaussian_filter(rng.random(SHAPE), rng.choice([0, 0.6, 1.5]))
    mask = mask > np.quantile(mask, rng.uniform(0.15, 0.8))
    folder = tmp_path_factory.mktemp("rt")
    contours, series = through_rt_utils(folder, {"m": mask}, matrix, approximate_contours=approximate)
    for scan in (None, series):
        result = segsight.evaluate(image(mask, matrix), contours, image=scan, metrics="fp,fn")
        assert result.table[["fp", "fn"]].to_numpy().tolist() == [[0, 0]]


def test_41_real_structures_come_back_from_rt_utils(data, tmp_path):
    path = data / "totalseg/example_seg.nii.gz"
    labels, structures = nibabel.load(path), segsight.evaluate(path, path).table
    masks = {row.name: np.asarray(labels.dataobj) == row.label for row in structures.itertuples()}
    contours, series = through_rt_utils(tmp_path, masks, labels.affine)
    for scan in (None, series):
        assert segsight.evaluate(path, contours, image=scan, metrics="dice").table["dice"].tolist() == [1] * 41


def errors(tmp_path, contours, expected, matrix=GRID):
    result = segsight.evaluate(image(expected, matrix), writers.rtstruct(tmp_path / "rs.dcm", {"a": contours}, matrix))
    return result.score("fp") + result.score("fn")


@pytest.mark.parametrize(("gap", "slices"), [(3, slice(1, 10)), (2, slice(1, 7)), (2.5, slice(1, 9))])
def test_each_contour_stands_for_its_slab_on_a_finer_grid(tmp_path, gap, slices):
    contours = [square(2.5, 12.5, 2 + gap * number) for number in range(3)]
    assert errors(tmp_path, contours, box(3, 13, slices), affine((1, 1, 1))) == 0


def test_empty_slices_stay_empty(tmp_path):
    assert errors(tmp_path, [square(2.5, 6.5, height) for height in (2, 3, 6, 9)], box(3, 7, [2, 3, 6, 9])) == 0
    assert errors(tmp_path, [square(3, 6, 2), square(3, 6, 5)], box(3, 7, [2, 5])) == 0
    assert errors(tmp_path, [square(2.5, 6.5, height) for height in (0, 5, 10)], box(3, 7, [0, 5, 10])) == 0


def test_contours_add_up_and_only_a_nested_one_is_a_hole(tmp_path):
    first, second, inner = square(2.5, 9.5, 3), square(6.5, 13.5, 3), square(3.5, 5.5, 3)
    a, b = box(3, 10, 3), box(7, 14, 3)
    assert errors(tmp_path, [first, first], a) == errors(tmp_path, [first, (first[0], first[1][::-1])], a) == 0
    assert errors(tmp_path, [first, second], a | b) == 0
    assert errors(tmp_path, [inner, first, second, first], (a | b) & ~box(4, 6, 3)) == 0
    nested = [square(1.5, 15.5, 3), square(3.5, 13.5, 3), square(5.5, 11.5, 3)]
    assert errors(tmp_path, nested, box(2, 16, 3) ^ box(4, 14, 3) ^ box(6, 12, 3)) == 0
    assert errors(tmp_path, [("CLOSEDPLANAR_XOR", points) for _, points in (first, second)], a ^ b) == 0


@pytest.mark.parametrize("names", [("Lung-GTV", "Lung+GTV"), ("PTV_5.4", "PTV_54"), ("PTV 1", "PTV_1"), ("gtv", "GTV")])
def test_exact_names_match_first_and_never_by_order(tmp_path, names):
    structures = dict(zip(names, ([square(2.5, 9.5, 3)], [square(6.5, 13.5, 3)]), strict=True))
    scan = writers.dicom_series(tmp_path / "ct", writers.slices(np.zeros(SHAPE), GRID))
    for side, own in (("a", structures), ("b", dict(reversed(structures.items())))):
        (tmp_path / side).mkdir()
        for case in "12":
            writers.rtstruct(tmp_path / side / f"{case}.dcm", own, GRID)
    result = segsight.evaluate(tmp_path / "a/1.dcm", tmp_path / "b/1.dcm", image=scan)
    assert result.table[["name", "dice"]].to_numpy().tolist() == [[name, 1] for name in names]
    assert [result.select(name).structure.name for name in names] == list(names)


def test_names_that_could_be_either_are_refused(tmp_path):
    shapes = [square(2.5, 9.5, 3)], [square(6.5, 13.5, 3)]
    scan = writers.dicom_series(tmp_path / "ct", writers.slices(np.zeros(SHAPE), GRID))
    sides = [
        writers.rtstruct(tmp_path / f"{side}.dcm", dict(zip(names, shapes, strict=True)), GRID)
        for side, names in enumerate((("PTV 1", "PTV_1"), ("PTV-1", "PTV1")))
    ]
    with pytest.raises(InputError, match=r"(?s)Several structures are called.*mapping="):
        segsight.evaluate(*sides, image=scan)
    mapped = segsight.evaluate(*sides, image=scan, mapping={"PTV-1": "PTV 1"})
    assert mapped.table["dice"].tolist() == [1, 1]


def test_one_odd_contour_spoils_no_other(tmp_path):
    angles = np.linspace(0, 2 * np.pi, 4000, endpoint=False)
    circle = np.column_stack([10 + 6.3 * np.cos(angles), 12 + 6.3 * np.sin(angles), np.full(4000, 5)])
    structures = {
        "good": [square(2.5, 9.5, height) for height in (2, 3, 4)],
        "odd": [square(2.5, 9.5, 7.4), ("CLOSED_PLANAR", np.empty((0, 3)))],
        "tilted": [("CLOSED_PLANAR", [(1, 1, 1), (9, 1, 1), (9, 9, 4)])],
        "long": [("CLOSED_PLANAR", circle)],
    }
    with pytest.warns(UserWarning, match="UN"):
        path = writers.rtstruct(tmp_path / "rs.dcm", structures, GRID)
    result = segsight.evaluate(path, path, image=save(tmp_path / "scan.nii", np.zeros(SHAPE, np.int16)))
    disc = (np.hypot(*np.ogrid[-10:10, -12:12]) < 6.3).sum()
    assert [result.score("tp", name) for name in structures] == [147, 49, 0, disc]
    assert all(words in " ".join(result.notes) for words in ("nearest: odd", "skipped: odd", "skipped: tilted"))


def test_references_to_the_very_slices_overrule_an_invented_frame(tmp_path):
    datasets = writers.slices(np.zeros(SHAPE), GRID)
    scan = writers.dicom_series(tmp_path / "ct", datasets)
    path = writers.rtstruct(tmp_path / "rs.dcm", {"a": [square(2.5, 9.5, 3)]}, GRID, frame=generate_uid())
    with pytest.raises(InputError, match="frame of reference"):
        segsight.evaluate(path, image(box(3, 10, 3)), image=scan)
    stored, link = pydicom.dcmread(path), pydicom.Dataset()
    link.ReferencedSOPInstanceUID = datasets[3].SOPInstanceUID
    stored.ROIContourSequence[0].ContourSequence[0].ContourImageSequence = [link]
    stored.save_as(path)
    result = segsight.evaluate(path, image(box(3, 10, 3)), image=scan)
    assert (result.score("dice"), result.case.image.name) == (1, "ct")
    assert "its own frame of reference was not used" in " ".join(result.notes)


@pytest.mark.parametrize("wider", [1, 0.4])
@pytest.mark.parametrize(("heights", "is_certain"), [((1, 2), True), ((8, 9), True), ((2, 5), False), ((6, 7), False)])
def test_a_wider_gap_matters_only_beside_a_contour(tmp_path, wider, heights, is_certain):
    shifted = affine(origin=(-30, 12, 70 + 2.5 * wider))
    datasets = writers.slices(np.zeros(SHAPE), GRID)
    for dataset, moved in zip(datasets[6:], writers.slices(np.zeros(SHAPE), shifted)[6:], strict=True):
        dataset.ImagePositionPatient = moved.ImagePositionPatient
    scan = writers.dicom_series(tmp_path / "ct", datasets)
    contours = [square(2.5, 9.5, height + wider * (height > 5)) for height in heights]
    path = writers.rtstruct(tmp_path / "rs.dcm", {"a": contours}, GRID)
    if not is_certain:
        with pytest.raises(InputError, match="unevenly spaced where"):
            segsight.evaluate(path, path, image=scan)
        return
    result = segsight.evaluate(path, path, image=scan)
    assert result.score("reference_volume") == pytest.approx(2 * 49 * 0.8 * 1.1 * 2.5 / 1000)
    assert ("uneven" in " ".join(result.notes), "nearest is shown" in result.case.image.notes[0]) == (True, True)
    with pytest.raises(InputError, match="unevenly spaced"):
        read_image(scan)


@pytest.mark.parametrize("syntax", ["ImplicitVRLittleEndian", "ExplicitVRLittleEndian"])
@pytest.mark.parametrize(("open_sequences", "open_items"), [(False, False), (False, True), (True, True)])
def test_contours_are_read_alike_whether_or_not_their_lengths_are_stated(
    data, tmp_path, syntax, open_sequences, open_items
):
    path = data / "ibsi_rtstruct/dicom/STS_019/CT/mask/RS.dcm"
    dataset = pydicom.dcmread(path)
    expected = [
        np.reshape(one.ContourData, (-1, 3)) * [-1, -1, 1]
        for roi in dataset.ROIContourSequence
        for one in roi.ContourSequence
    ]
    for element in (one for one in dataset.iterall() if one.VR == "SQ"):
        element.is_undefined_length = open_sequences
        for item in element.value:
            item.is_undefined_length_sequence_item = open_items
    dataset.file_meta.TransferSyntaxUID = getattr(pydicom.uid, syntax)
    pydicom.dcmwrite(tmp_path / "rs.dcm", dataset, implicit_vr="Imp" in syntax, little_endian=True, force_encoding=True)
    found, original = (open_source(one, "", segsight.Protocol()) for one in (tmp_path / "rs.dcm", path))
    np.testing.assert_allclose(np.concatenate(found.rings), np.concatenate(expected), rtol=1e-15)
    assert (found.drawn_on, list(found.on_images), len(found.drawn_on) > 1) == (
        original.drawn_on,
        list(original.on_images),
        True,
    )
