"""A large label map is scanned while it is inflated. That must give what reading it whole gives."""

import gzip

import nibabel
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from phantoms import affine, organs, save

import segsight
from segsight import InputError, Protocol
from segsight.io.decoding import voxels
from segsight.io.formats import nifti
from segsight.io.interpreter import read_segmentation

LABELS = np.kron(organs(), np.ones((6, 2, 1), np.uint8))


def read(path, *, streamed, piece=1000, **options):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(nifti, "STREAMED_FROM", 0 if streamed else 1 << 40)
        patch.setattr(voxels, "_PIECE", piece)
        found = read_segmentation(path, "", Protocol(**options))
    return {label: mask.voxels().tolist() for label, mask in found.masks.items()}, found.notes, str(found.grid)


@settings(max_examples=40)
@given(
    st.sampled_from(["u1", "i2", ">i2", "i4", "f4", ">f4", "f8", ">f8"]),
    st.sampled_from([".nii", ".nii.gz"]),
    st.sampled_from([1, 0.5]),
    st.sampled_from([136, 1000, 1 << 19]),
)
def test_any_type_byte_order_and_scale(tmp_path_factory, kind, ending, slope, piece):
    header = nibabel.Nifti1Header(endianness=">" if ">" in kind else "<")
    stored = nibabel.Nifti1Image((LABELS[:, :, 3:7] / slope).astype(kind), affine(), header, dtype=kind)
    stored.header.set_slope_inter(slope, 0)
    path = save(tmp_path_factory.mktemp("streamed") / f"a{ending}", stored)
    found = read(path, streamed=True, piece=piece)
    assert (found, list(found[0])) == (read(path, streamed=False), [1, 2])


def test_it_is_never_held_as_an_array(tmp_path, monkeypatch):
    path = save(tmp_path / "a.nii.gz", np.kron(LABELS, np.ones((1, 4, 3))))
    monkeypatch.setattr(nifti, "_voxels", None)
    monkeypatch.setattr(voxels.Voxels, "array", None)
    assert segsight.evaluate(path, path).table["dice"].tolist() == [1, 1]


@pytest.mark.parametrize(
    ("values", "options"),
    [
        (np.random.default_rng(0).random(LABELS.shape), {}),
        (LABELS * 0.35, {}),
        (LABELS * 1.0, {"threshold": 2}),
        (LABELS + 1e-4 * (LABELS > 0), {}),
        (LABELS.astype(np.int16) - (LABELS == 2) * 3, {"ignore": -1}),
    ],
)
def test_one_path_decides_what_the_values_are(tmp_path, values, options):
    path = save(tmp_path / "a.nii.gz", values.astype(np.float32))
    assert read(path, streamed=True, **options) == read(path, streamed=False, **options)


def test_damage_is_found_and_several_members_are_one_file(tmp_path):
    whole = save(tmp_path / "a.nii", LABELS).read_bytes()
    packed = gzip.compress(whole)
    (tmp_path / "b.nii.gz").write_bytes(gzip.compress(whole[:9000]) + gzip.compress(whole[9000:]))
    assert read(tmp_path / "b.nii.gz", streamed=True)[0] == read(tmp_path / "a.nii", streamed=False)[0]
    for damaged in (packed[:-40], packed[:-8] + bytes(4) + packed[-4:], gzip.compress(whole[:-100])):
        (tmp_path / "b.nii.gz").write_bytes(damaged)
        with pytest.raises(InputError, match=r"truncated|damaged"):
            read(tmp_path / "b.nii.gz", streamed=True)
