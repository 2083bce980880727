"""Every format gives the same scores, and no damaged file gives a crash or a wrong one."""

import gzip
import importlib
import itertools
import subprocess
import sys
import tracemalloc

import brute_force
import nibabel
import nrrd
import numpy as np
import pandas
import pytest
import SimpleITK
import writers
from hypothesis import given, settings
from hypothesis import strategies as st
from phantoms import affine, image, organs, save, stored_as
from PIL import Image
from scipy import ndimage

import segsight
from segsight import InputError

CODES = ["".join(codes) for pairs in itertools.permutations(("LR", "PA", "IS")) for codes in itertools.product(*pairs)]
BARE_FORMATS = ("npy", "npz", "tif")
KEYS = ["dice", "hd", "hd95", "assd"]


def write(path, array, matrix):
    if path.suffix == ".npy":
        np.save(path, array)
    elif path.suffix == ".npz":
        np.savez_compressed(path, array)
    elif path.suffix == ".tif":
        first, *others = map(Image.fromarray, array)
        first.save(path, save_all=True, append_images=others)
    elif path.suffix in (".png", ".jpg", ".bmp"):
        Image.fromarray((array[..., 5] > 0) * np.uint8(255)).save(path)
    else:
        writers.write(path, array, matrix)
    return path


@given(st.integers(0, 10_000), st.permutations(CODES))
@settings(max_examples=12)
def test_every_format_and_axis_order_gives_the_same_scores(tmp_path_factory, seed, codes):
    rng, folder = np.random.default_rng(seed), tmp_path_factory.mktemp("formats")
    shape = rng.choice(range(6, 14), 3, replace=False)
    fields = ndimage.gaussian_filter(rng.random((2, *shape)), (0, 1, 1, 1))
    sides = [np.digitize(field, np.quantile(field, [0.4, 0.7])).astype(np.uint8) for field in fields]
    matrix = affine(rng.uniform(0.4, 4, 3), rng.uniform(-200, 200, 3), rng.uniform(-30, 30, 3))
    expected = [[brute_force.scores(sides[0] == n, sides[1] == n, matrix[:3, :3])[key] for key in KEYS] for n in (1, 2)]
    orders, paths = iter(codes), [[], []]
    for ending, (number, side) in itertools.product(writers.VOLUME_FORMATS, enumerate(sides)):
        turned = stored_as(image(side, matrix), next(orders))
        paths[number].append(
            write(folder / f"{number}_{ending.replace('.', '')}.{ending}", np.asarray(turned.dataobj), turned.affine)
        )
    pairs = [*zip(*paths, strict=True), *zip(paths[0], rng.permutation(paths[1]), strict=True)]
    pairs += [(image(sides[0], matrix), write(folder / f"bare.{ending}", sides[1], matrix)) for ending in BARE_FORMATS]
    pairs.append((writers.itk_image(sides[0], matrix), nibabel.load(paths[1][1])))
    for pair in pairs:
        np.testing.assert_allclose(segsight.evaluate(*pair).table[KEYS], expected, atol=1e-4, err_msg=str(pair))


ALL_FORMATS = (*writers.VOLUME_FORMATS, *BARE_FORMATS, "png", "jpg", "bmp")


@pytest.mark.parametrize("ending", ALL_FORMATS)
def test_a_truncated_file_is_refused_by_name(tmp_path, ending):
    path = write(tmp_path / f"case.{ending}", organs(), affine())
    for part in list(tmp_path.iterdir()):
        whole = part.read_bytes()
        for share in (0, 0.05, 0.3, 0.6, 0.9):
            part.write_bytes(whole[: int(share * len(whole))])
            with pytest.raises(InputError, match="case"):
                segsight.evaluate(path, path)
        part.write_bytes(whole)


@pytest.mark.parametrize("ending", ALL_FORMATS)
def test_a_corrupted_file_is_refused_or_read_and_never_crashes(tmp_path, ending):
    """A format with no checksum cannot notice every changed byte. One with a checksum must give no wrong score."""
    rng, good = np.random.default_rng(0), write(tmp_path / f"good.{ending}", organs(), affine())
    (tmp_path / "bad").mkdir()
    path, refusals = write(tmp_path / f"bad/case.{ending}", organs(), affine()), 0
    for part in list(path.parent.iterdir()):
        whole = np.frombuffer(part.read_bytes(), np.uint8)
        for trial in range(40):
            damaged, start = whole.copy(), rng.integers(min(len(whole), 400) if trial % 2 else len(whole)) * (trial > 0)
            damaged[start : start + 12] = rng.integers(256, size=len(damaged[start : start + 12]))
            part.write_bytes(damaged.tobytes())
            try:
                scores = segsight.evaluate(good, path).table["dice"]
            except InputError:
                refusals += 1
            else:
                assert (scores == 1).all() or ending not in ("nii.gz", "mgz", "npz", "png")
        part.write_bytes(whole.tobytes())
    assert refusals


def test_files_that_are_not_data_name_their_cause(tmp_path):
    header = image(organs()).header
    header.set_data_shape((10_000,) * 3)
    under_limit = image(organs()).header
    under_limit.set_data_shape((2000,) * 3)
    contents = {
        "empty.nii.gz": (b"", "is empty"),
        "pointer.nii.gz": (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\n", "Git LFS"),
        "huge.nii": (header.binaryblock + bytes(99), "claims 10000×10000×10000"),
        "hollow.nii.gz": (gzip.compress(under_limit.binaryblock + bytes(99)), "truncated"),
        "huge.nrrd": (b"NRRD0004\ntype: uchar\ndimension: 3\nsizes: 10000 10000 10000\nencoding: raw\n\n0", "claims"),
        "huge.mha": (
            b"NDims = 3\nDimSize = 10000 10000 10000\nElementType = MET_UCHAR\nElementDataFile = LOCAL\n0",
            "claims",
        ),
        "notes.txt": (b"hello", "no format"),
    }
    for name, (content, cause) in contents.items():
        (tmp_path / name).write_bytes(content)
        with pytest.raises(InputError, match=f"{name}.*{cause}"):
            segsight.evaluate(tmp_path / name, organs())
    with pytest.raises(InputError, match="does not exist"):
        segsight.evaluate(tmp_path / "nothing.nii", organs())


def test_too_many_structures_are_refused():
    labels = np.random.default_rng(0).permutation(100_002).reshape(2, -1)
    with pytest.raises(InputError, match="limit is 100,000"):
        segsight.evaluate(labels, labels)


def test_nothing_is_unpickled(tmp_path):
    np.save(tmp_path / "objects.npy", np.array([[{}, {}]], dtype=object))
    np.savez(tmp_path / "objects.npz", np.array([[{}, {}]], dtype=object))
    for name in ("objects.npy", "objects.npz"):
        with pytest.raises(InputError, match="pickled"):
            segsight.evaluate(tmp_path / name, organs())


@pytest.mark.parametrize("ending", ["mhd", "nhdr"])
def test_a_header_cannot_point_outside_its_folder(tmp_path, ending):
    (folder := tmp_path / "upload").mkdir()
    header = write(folder / f"case.{ending}", organs(), affine())
    (stored,) = (path for path in folder.iterdir() if path != header)
    text, outside = header.read_text(), stored.rename(tmp_path / stored.name)
    for pointer in (f"../{outside.name}", str(outside), f"= ../{outside.name}", "LIST"):
        header.write_text(text.replace(stored.name, pointer))
        with pytest.raises(InputError, match=r"outside its own folder|is missing"):
            segsight.evaluate(image(organs()), header)


def test_gzip_in_several_members(tmp_path):
    content = image(organs()).to_bytes()
    (tmp_path / "parts.nii.gz").write_bytes(gzip.compress(content[:2000]) + gzip.compress(content[2000:]))
    assert segsight.evaluate(image(organs()), tmp_path / "parts.nii.gz").table["dice"].tolist() == [1, 1]


def test_analyze_has_no_orientation(tmp_path):
    nibabel.AnalyzeImage(organs(), affine()).to_filename(path := tmp_path / "old.hdr")
    with pytest.raises(InputError, match="left and right"):
        segsight.evaluate(image(organs()), path)
    assert segsight.evaluate(path, path.with_suffix(".img")).table["dice"].tolist() == [1, 1]


def test_slicer_layers_names_colours_and_crops(tmp_path):
    whole, core = (organs() > 0).astype(np.uint8), (organs() == 1).astype(np.uint8)
    paths = []
    for name, start, stop in (("a", 0, 18), ("b", 2, 20)):
        matrix = affine(origin=(-30 + 0.8 * start, 12, 70))
        layers, segments = [whole[start:stop], core[start:stop]], [("Whole", 0, 1), ("Core", 1, 1)]
        paths.append(writers.slicer(tmp_path / f"{name}.seg.nrrd", layers, matrix, segments[:: 1 if start else -1]))
    paths[1].write_bytes(paths[1].read_bytes().replace(b"Whole", "肝".encode()))
    result = segsight.evaluate(*paths, mapping={"肝": "whole"}, metrics="dice,tp")
    assert result.table[["name", "dice", "tp"]].to_numpy().tolist() == [
        ["Core", 1, core.sum()],
        ["Whole", 1, whole.sum()],
    ]
    assert result.select("core").structure.colour == "#ff0033"


def test_2d_files_of_simpleitk(tmp_path):
    flat = SimpleITK.GetImageFromArray(organs()[..., 5].T)
    flat.SetSpacing((0.5, 2))
    for ending in ("nrrd", "mha", "nii.gz"):
        SimpleITK.WriteImage(flat, tmp_path / f"flat.{ending}")
        result = segsight.evaluate(tmp_path / f"flat.{ending}", flat)
        assert (result.table["dice"].tolist(), result.score("reference_volume", 2)) == ([1, 1], 48)


def test_tensors():
    torch = pytest.importorskip("torch")
    scores = torch.nn.functional.one_hot(torch.tensor(organs()).long()).permute(3, 0, 1, 2)[None] * 9.0
    for kind in (torch.float32, torch.bfloat16):
        prediction = scores.requires_grad_().softmax(1).to(kind)
        assert segsight.evaluate(torch.tensor(organs()), prediction).table["dice"].tolist() == [1, 1]


def test_libraries_are_imported_only_when_needed(tmp_path):
    path = save(tmp_path / "a.nii.gz", organs())
    script = f"import sys, segsight; segsight.evaluate({str(path)!r}, {str(path)!r}).table; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert not {"torch", "SimpleITK", "nrrd", "streamlit", "matplotlib", "plotly"} & set(loaded)


def test_endings_that_say_nothing_of_compression_and_freesurfer_s_intent(tmp_path):
    plain, mgh = image(organs()).to_bytes(), nibabel.MGHImage(organs(), affine()).to_bytes()
    with_intent = (1 + 256 * 1).to_bytes(4) + mgh[4:]
    contents = {"a.nii.gz": plain, "b.nii": gzip.compress(plain), "c.mgz": gzip.compress(with_intent), "d.mgz": mgh}
    for name, content in contents.items():
        (tmp_path / name).write_bytes(content)
        assert segsight.evaluate(image(organs()), tmp_path / name).table["dice"].tolist() == [1, 1]


def test_a_nrrd_s_header_bounds_what_is_inflated(tmp_path):
    header = b"NRRD0004\ntype: uchar\ndimension: 3\nsizes: 10 10 10\nencoding: gzip\n\n"
    (tmp_path / "a.nrrd").write_bytes(header + gzip.compress(bytes(100_000_000), 1))
    importlib.import_module("segsight.io.formats.nrrd")
    tracemalloc.start()
    with pytest.raises(InputError, match="more than the 1,000 bytes"):
        segsight.evaluate(tmp_path / "a.nrrd", tmp_path / "a.nrrd")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20_000_000


def test_a_nrrd_s_time_axis_is_no_space(tmp_path):
    nrrd.write(str(tmp_path / "t.nrrd"), organs(), {"kinds": ["domain", "domain", "time"], "spacings": [1, 1, 40]})
    with pytest.raises(InputError, match="12 time points"):
        segsight.evaluate(tmp_path / "t.nrrd", tmp_path / "t.nrrd")


def test_damaged_is_said_only_of_a_damaged_file(tmp_path, monkeypatch):
    path = save(tmp_path / "a.nii.gz", organs())
    (tmp_path / "cut.nii.gz").write_bytes(path.read_bytes()[:-30])
    with pytest.raises(InputError, match="truncated or damaged"):
        segsight.evaluate(path, tmp_path / "cut.nii.gz")
    monkeypatch.setattr("segsight.io.formats.nifti.from_image", lambda image, name, mapped=False: image.no_such_field)
    with pytest.raises(InputError, match="the fault is segsight's") as raised:
        segsight.evaluate(path, path)
    assert ("damaged" in str(raised.value), type(raised.value.__cause__)) == (False, AttributeError)


def test_a_list_of_arrays_is_several_methods():
    for kind in (np.asarray, image):
        table = segsight.evaluate(kind(organs()), [kind(organs()), kind(organs(shift=1))], labels=[1]).table
        assert (table["method"].tolist(), (table["dice"] == 1).tolist()) == (
            ["prediction 1", "prediction 2"],
            [True, False],
        )
    assert segsight.evaluate([[0, 1], [0, 1]], [[0, 1], [0, 0]]).score("dice") == pytest.approx(2 / 3)


@pytest.mark.filterwarnings("ignore")
def test_a_metatensor_brings_its_geometry(tmp_path):
    monai = pytest.importorskip("monai")
    paths = [save(tmp_path / f"{shift}.nii.gz", organs(shift=shift), affine(angles=(5, 0, 20))) for shift in (0, 2)]
    expected = segsight.evaluate(*paths).table[["hd", "assd", "unit"]]
    loaded = [monai.transforms.LoadImage()(path) for path in paths]
    turned = monai.transforms.Orientation("PIL")(loaded[1][None])
    one_hot = monai.transforms.AsDiscrete(to_onehot=3)(turned)
    bare = monai.data.MetaTensor(organs(shift=2))
    for pair in (loaded, (paths[0], turned), (loaded[0], one_hot), (paths[0], monai.data.list_data_collate([one_hot]))):
        pandas.testing.assert_frame_equal(segsight.evaluate(*pair).table[["hd", "assd", "unit"]], expected, atol=1e-5)
    assert segsight.evaluate(organs(), bare).table["unit"][0] == "px"
    flat = [monai.data.MetaTensor(organs(shift=shift)[None, ..., 5], np.diag([3.0, 3, 1])) for shift in (0, 2)]
    assert segsight.evaluate(*flat).score("hd", 2) == 6


def test_an_ants_image_brings_its_geometry(tmp_path):
    ants = pytest.importorskip("ants")
    paths = [save(tmp_path / f"{shift}.nii.gz", organs(shift=shift), affine(angles=(5, 0, 20))) for shift in (0, 2)]
    table = segsight.evaluate(paths[0], ants.image_read(str(paths[1]))).table
    np.testing.assert_allclose(table[KEYS], segsight.evaluate(*paths).table[KEYS], atol=1e-5)


def test_a_sheared_grid_has_a_note():
    sheared = affine()
    sheared[0, 2] = 0.1
    assert "sheared by 2.3°" in segsight.evaluate(*[image(organs(), sheared)] * 2).notes[0]
    assert segsight.evaluate(*[image(organs(), affine(angles=(9, 3, 40)))] * 2).notes == ()
