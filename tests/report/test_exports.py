"""Error maps, meshes and markups, read back by other readers, lie on the reference."""

import base64
import io
import json
from xml.etree import ElementTree

import nibabel
import numpy as np
import pytest
import SimpleITK
import trimesh
import writers
from nibabel.affines import apply_affine
from phantoms import affine, ball, folders, image, organs, save, stored_as
from PIL import Image, ImageColor
from scipy import ndimage

import segsight
from segsight.io.tables.landmarks import read_landmarks
from segsight.plots import style
from segsight.report import overlays
from segsight.report.saving import file_names
from segsight.surfaces.conventions import CONVENTIONS

TO_RAS = [-1, -1, 1]
SHAPE = (30, 24, 16)
ISLAND = (25, 19, 12)
BODY = ball(SHAPE, (9, 10, 7), (6, 5, 4))
WRONG = BODY | ball(SHAPE, ISLAND, 0.5)
OBLIQUE = affine(angles=(20, -10, 35))
GRIDS = {"plain": affine(), "oblique": OBLIQUE, "mirrored": OBLIQUE[:, [2, 0, 1, 3]] * [1, -1, 1, 1]}


def read_map(result, folder, *chosen):
    segsight.save_error_map(result, folder / "map.nii.gz", *chosen)
    return nibabel.load(folder / "map.nii.gz")


def read_ply(result, *chosen, **options):
    content = overlays.error_mesh_bytes(result, *chosen, kind="ply", **options)
    assert b"\ncomment SPACE=LPS\n" in content
    mesh = trimesh.load(io.BytesIO(content), "ply", process=False)
    return mesh, mesh.metadata["_ply_raw"]["vertex"]["data"]["quality"]


def read_points(result, *chosen):
    (markup,) = json.loads(overlays.failure_markups_bytes(result, *chosen))["markups"]
    assert (markup["type"], markup["coordinateSystem"]) == ("Fiducial", "LPS")
    return markup["controlPoints"]


def itk_value(path, lps):
    volume = SimpleITK.ReadImage(path)
    return volume[volume.TransformPhysicalPointToIndex(lps[: volume.GetDimension()])]


@pytest.mark.parametrize("grid", GRIDS)
def test_all_three_lie_on_the_reference_however_the_prediction_is_stored(grid, tmp_path):
    matrix = GRIDS[grid]
    larger = image(np.pad(WRONG, [(2, 1), (3, 0), (1, 4)]), matrix @ affine((1, 1, 1), (-2, -3, -1)))
    reference = save(tmp_path / "truth.nii", BODY, matrix)
    result = segsight.evaluate(reference, save(tmp_path / "model.nii", stored_as(larger, "SLP")))
    island = apply_affine(matrix, ISLAND)
    gap = np.linalg.norm(apply_affine(matrix, np.argwhere(BODY)) - island, axis=1).min()

    errors = read_map(result, tmp_path)
    np.testing.assert_array_equal(errors.affine, nibabel.load(reference).affine)
    np.testing.assert_allclose(errors.get_fdata(), gap * (WRONG & ~BODY), rtol=1e-5)
    assert itk_value(tmp_path / "map.nii.gz", (island * TO_RAS).tolist()) == pytest.approx(gap)
    assert overlays.left_out(result) == []

    (point,) = read_points(result)
    assert point["position"] == pytest.approx(island * TO_RAS, abs=1e-4)
    assert point["label"] == "label 1 #1: stray island"
    assert f"Largest error {gap:.2f} mm" in point["description"]
    segsight.save_failure_markups(result, tmp_path / "points.mrk.json")
    assert read_landmarks(tmp_path / "points.mrk.json", "points").points[0] == pytest.approx(point["position"])

    body, _ = read_ply(result, of="reference")
    assert body.is_watertight
    assert body.volume == pytest.approx(BODY.sum() * abs(np.linalg.det(matrix)), rel=0.1)  # Negative if inside out.
    assert body.center_mass * TO_RAS == pytest.approx(apply_affine(matrix, (9, 10, 7)), abs=0.05)
    mesh, distances = read_ply(result)
    far = distances > 2
    assert mesh.vertices[far].mean(axis=0) * TO_RAS == pytest.approx(island, abs=0.05)
    assert distances.max() == pytest.approx(gap)
    for chosen, colour in ((far, style.ERRORS[-1]), (~far, style.QUIET_SURFACE)):
        assert (mesh.visual.vertex_colors[chosen, :3] == ImageColor.getrgb(colour)).all()


def test_the_vtp_holds_the_same_mesh_as_the_ply():
    result = segsight.evaluate(image(organs(), OBLIQUE), image(organs(shift=2), OBLIQUE), tolerance=1)
    mesh, distances = read_ply(result)
    assert (mesh.body_count, mesh.is_watertight) == (2, True)
    document, arrays = ElementTree.fromstring(overlays.error_mesh_bytes(result)), {}
    for element in document.iter("DataArray"):
        content = base64.b64decode(element.text)
        assert int.from_bytes(content[:4], "little") == len(content) - 4
        arrays[element.get("Name")] = np.frombuffer(content[4:], element.get("type").lower())
    assert bytes(map(int, document.find(".//Array[@Name='SPACE']").text.split())) == b"LPS\0"
    expected = {
        "Points": mesh.vertices,
        "connectivity": mesh.faces,
        "offsets": range(3, 3 * len(mesh.faces) + 1, 3),
        "Distance": np.abs(distances),
        "SignedDistance": distances,
        "RGB": mesh.visual.vertex_colors[:, :3],
    }
    for name, values in expected.items():
        np.testing.assert_array_equal(arrays[name], np.ravel(values))


@pytest.mark.parametrize("convention", CONVENTIONS)
def test_the_map_s_sign_and_peak_are_the_scores(convention, tmp_path):
    small = ndimage.binary_erosion(BODY, iterations=2)
    for pair, sign in (((small, BODY), 1), ((BODY, small), -1)):
        result = segsight.evaluate(*pair, spacing=(1, 1, 2), convention=convention)
        errors = sign * read_map(result, tmp_path).get_fdata()
        assert (errors.min(), errors.max()) == (0, pytest.approx(result.score("hd")))


def test_an_error_beyond_the_reference_s_grid_is_only_left_out_of_the_map(tmp_path):
    result = segsight.evaluate(image(BODY[:20]), image(WRONG))
    errors = read_map(result, tmp_path)
    assert (errors.shape, errors.get_fdata().any()) == ((20, 24, 16), False)
    assert "beyond the reference's grid" in overlays.left_out(result)[0]
    assert read_points(result)[0]["position"] == pytest.approx(apply_affine(affine(), ISLAND) * TO_RAS)


def test_a_given_spacing_changes_the_distances_and_not_the_place(tmp_path):
    larger = image(np.pad(WRONG, 2), OBLIQUE @ affine((1, 1, 1), (-2, -2, -2)))
    result = segsight.evaluate(image(BODY, OBLIQUE), larger, spacing=10)
    errors = read_map(result, tmp_path)
    np.testing.assert_allclose(errors.affine, OBLIQUE, atol=1e-5)
    assert errors.get_fdata()[ISLAND] == pytest.approx(result.score("hd"))


def test_a_dicom_reference(tmp_path):
    reference = writers.dicom_seg(tmp_path / "truth.dcm", BODY.astype(np.uint8), OBLIQUE)
    wrong = BODY | ball(SHAPE, (25, 19, 7), 0.5)
    result = segsight.evaluate(reference, image(wrong, OBLIQUE))
    read_map(result, tmp_path)
    island = apply_affine(OBLIQUE, (25, 19, 7)) * TO_RAS
    assert itk_value(tmp_path / "map.nii.gz", island.tolist()) == pytest.approx(result.score("hd"))
    assert read_points(result)[0]["position"] == pytest.approx(island, abs=1e-3)


@pytest.mark.parametrize("kind", ["png", "tif stack", "plane", "slice", "unoriented"])
def test_itk_lays_the_map_and_the_points_over_pictures_and_planes(kind, tmp_path):
    arrays = [BODY[..., 7], BODY[..., 7] | WRONG[..., 12]] if kind in ("png", "plane") else [BODY, WRONG]
    arrays = [BODY[..., 7:8], BODY[..., 7:8] | WRONG[..., 12:13]] if kind == "slice" else arrays
    paths = [tmp_path / f"{name}.{kind[:3] if kind in ('png', 'tif stack') else 'nii'}" for name in ("truth", "model")]
    for path, array in zip(paths, arrays, strict=True):
        if kind == "png":
            Image.fromarray(array.astype(np.uint8)).save(path)
        elif kind == "tif stack":
            pages = [Image.fromarray(page) for page in array.astype(np.uint8)]
            pages[0].save(path, save_all=True, append_images=pages[1:])
        else:
            save(path, nibabel.Nifti1Image(array.astype(np.uint8), None if kind == "unoriented" else affine()))
    result = segsight.evaluate(*paths)
    assert read_map(result, tmp_path).shape == arrays[0].shape
    position = read_points(result)[0]["position"]
    values = [itk_value(path, position) for path in (*paths, tmp_path / "map.nii.gz")]
    assert values == [0, 1, pytest.approx(result.score("hd"))]


def test_missed_identical_and_flat_cases(tmp_path):
    missed = segsight.evaluate(organs(), organs() * (organs() == 1))
    for export in (overlays.error_map_bytes, overlays.error_mesh_bytes):
        with pytest.raises(segsight.InputError, match="no distances for label 2"):
            export(missed, 2)
    assert [point["label"] for point in read_points(missed)] == ["label 2 #1: missed part"]
    assert "inf" not in read_points(missed)[0]["description"]
    assert "only one side has: label 2" in overlays.left_out(missed)[0]
    assert not read_map(missed, tmp_path).get_fdata().any()
    assert (read_points(missed, 1), read_ply(missed)[1].any()) == ([], False)

    flat = segsight.evaluate(BODY[..., 7], BODY[..., 5])
    with pytest.raises(segsight.InputError, match="2D"):
        overlays.error_mesh_bytes(flat)
    written = segsight.export_errors(flat, tmp_path / "flat").files
    assert sorted(path.name for path in written) == ["errors.nii.gz", "failures.mrk.json"]
    with pytest.raises(segsight.InputError, match=r"does not end in \.vtp or \.ply"):
        segsight.save_error_mesh(missed, tmp_path / "mesh.stl")


def test_names_become_safe_and_distinct_file_names():
    names = ["../../up", "a/b", "a:b", "A b", "..", "NUL", "Läsion", "é" * 300]
    expected = ["up", "a_b", "a_b_2", "A_b_3", "unnamed", "_NUL", "Läsion", "é" * 60]
    assert list(file_names(names).values()) == expected


def test_the_command_exports_a_cohort_and_replaces_no_input(command, tmp_path):
    truth, first, second = folders(tmp_path, 2)
    (second / "case001.nii.gz").unlink()
    out = tmp_path / "new/out"
    _, _, messages = command("score", truth, first, second, "--export", out, "--region", "../all=1,2", "--mesh", "ply")
    assert "Wrote 24 files" in messages
    assert sorted(str(path.relative_to(out)) for path in out.glob("*/*")) == ["case000/a", "case000/b", "case001/a"]
    assert (out / "case000/b/1+2_.._all_reference.ply").exists()
    assert nibabel.load(out / "case000/b/errors.nii.gz").get_fdata().max() == pytest.approx(0.8)

    taken = save(tmp_path / "again/case000/a/errors.nii.gz", organs())
    before = taken.read_bytes()
    status, _, messages = command("score", truth / "case000.nii.gz", f"a={taken}", "--export", tmp_path / "again")
    assert (status, "is an input" in messages, taken.read_bytes()) == (2, True, before)
    assert command("score", truth, first, "--export", taken)[0] == 2


def test_a_case_that_changed_since_it_was_scored_is_not_exported(tmp_path):
    truth, first, _ = folders(tmp_path, 2)
    cohort = segsight.evaluate_cohort(truth, first)
    save(first / "case000.nii.gz", organs(shift=2))
    exported = segsight.export_errors(cohort, tmp_path / "out", mesh="none")
    assert {path.parts[-3] for path in exported.files} == {"case001"}
    assert "case000 is not exported" in exported.notes[0]


@pytest.mark.parametrize(
    "pair",
    [
        ("panoptica_spine/semantic/ref.nii.gz", "panoptica_spine/semantic/pred.nii.gz", 41),
        ("totalseg/example_seg.nii.gz", "totalseg/example_seg_fast.nii.gz", 5),
    ],
)
def test_real_exports_lie_on_the_wrong_voxels(data, pair, tmp_path):
    paths, label = [data / name for name in pair[:2]], pair[2]
    result, reference = segsight.evaluate(*paths, labels=[label]), nibabel.load(paths[0])
    masks = [np.asarray(nibabel.load(path).dataobj) == label for path in paths]
    errors = read_map(result, tmp_path)
    np.testing.assert_array_equal(errors.affine, reference.affine)
    assert np.abs(errors.get_fdata()).max() == pytest.approx(result.score("hd"))
    assert not errors.get_fdata()[~(masks[0] | masks[1])].any()
    to_index = np.linalg.inv(reference.affine)
    points = np.array([point["position"] for point in read_points(result)]) * TO_RAS
    assert (masks[0] != masks[1])[tuple(np.rint(apply_affine(to_index, points)).astype(int).T)].all()
    mesh, _ = read_ply(result, of="reference")
    vertices = apply_affine(to_index, mesh.vertices * TO_RAS)
    between_voxels = ndimage.map_coordinates(masks[0], vertices.T, float, order=1, mode="grid-constant")
    assert 0 < between_voxels.min() <= between_voxels.max() < 1
    assert mesh.volume > 0


def test_a_real_rtstruct_s_map_lies_on_its_series(data, tmp_path):
    folder = data / "ibsi_rtstruct/dicom/STS_019/PET"
    twin = nibabel.load(data / "ibsi_rtstruct/nifti/STS_019/PET_mask.nii.gz")
    grown = image(ndimage.binary_dilation(twin.get_fdata()), twin.affine)
    read_map(segsight.evaluate(folder / "mask", grown, image=folder / "image"), tmp_path)
    series = SimpleITK.ReadImage(SimpleITK.ImageSeriesReader.GetGDCMSeriesFileNames(str(folder / "image")))
    errors = SimpleITK.ReadImage(tmp_path / "map.nii.gz")
    assert errors.IsSameImageGeometryAs(series, 1e-4, 1e-4)
