"""Files that hold several cases in time, or several arrays."""

import h5py
import nrrd
import numpy as np
import pandas
import pydicom
import pytest
import tifffile
import writers
from phantoms import affine, organs, save

import segsight
from segsight import InputError

SERIES = np.stack([organs(shift=shift) for shift in (0, 1, 2)], axis=-1)
SCAN = np.random.default_rng(0).normal(size=organs().shape).astype(np.float32)


def cine_seg(path, series):
    """One SEG of every time point's frames."""
    parts = [pydicom.dcmread(writers.dicom_seg(path, series[..., time], affine())) for time in range(3)]
    for time, part in enumerate(parts):
        for frame in part.PerFrameFunctionalGroupsSequence:
            frame.FrameContentSequence[0].TemporalPositionIndex = 10 * time + 1
    whole = parts[0]
    whole.PixelData = b"".join(part.PixelData for part in parts)
    whole.PerFrameFunctionalGroupsSequence = [
        frame for part in parts for frame in part.PerFrameFunctionalGroupsSequence
    ]
    whole.NumberOfFrames = len(whole.PerFrameFunctionalGroupsSequence)
    whole.save_as(path)


def sequence(path, series):
    directions = np.vstack([np.full(3, np.nan), np.eye(3)])
    header = {"space": "left-posterior-superior", "space directions": directions, "kinds": ["time", *["domain"] * 3]}
    nrrd.write(str(path), np.moveaxis(series, -1, 0), header)


WRITERS = {
    "nii.gz": save,
    "dcm": cine_seg,
    "nrrd": sequence,
    "tif": lambda path, series: tifffile.imwrite(path, series.T, imagej=True, metadata={"axes": "TZYX"}),
}


@pytest.mark.parametrize("ending", WRITERS)
def test_each_time_point_is_a_case(tmp_path, ending, command):
    paths = [tmp_path / f"{name}.{ending}" for name in ("heart", "model")]
    WRITERS[ending](paths[0], SERIES)
    WRITERS[ending](paths[1], SERIES[..., ::-1])
    assert command("score", *paths, "--labels", 1, "-o", tmp_path / "s.csv")[0] == 0
    table, apart = pandas.read_csv(tmp_path / "s.csv"), segsight.evaluate(organs(), organs(shift=2)).score("dice", 1)
    assert table[["case", "frame"]].to_numpy().tolist() == [[f"heart frame {time}", time] for time in range(3)]
    assert table["dice"].tolist() == pytest.approx([apart, 1, apart])
    assert segsight.Cohort.open(tmp_path / "s.segsight").cases["heart frame 2"].frame == 2
    assert segsight.evaluate(*paths, frames=2).score("dice", 1) == pytest.approx(apart)
    with pytest.raises(InputError, match="3 time points"):
        segsight.evaluate(*paths)


def test_folders_of_series_with_their_scans_and_one_that_is_too_short(tmp_path):
    for case, length in (("a", 3), ("b", 2)):
        save(tmp_path / f"truth/{case}.nii", SERIES == 1)
        save(tmp_path / f"model/{case}.nii", SERIES[..., :length] == 1)
        save(tmp_path / f"scans/{case}.nii", SCAN[..., None] + np.arange(3, dtype=np.float32))
    folders = tmp_path / "truth", tmp_path / "model"
    assert "frames='all'" in " ".join(segsight.evaluate_cohort(*folders).case_notes("a", "model"))
    cohort = segsight.evaluate_cohort(*folders, frames=[0, 2])
    assert cohort.table["status"].tolist() == ["ok", "ok", "error", "error"]
    assert "has 3 time points, but b.nii has 2" in cohort.problems["reason"][0]
    one = segsight.evaluate(*(folder / "a.nii" for folder in folders), image=tmp_path / "scans/a.nii", frames=2)
    assert np.array_equal(one.case.image.array, SCAN + 2)
    assert segsight.evaluate(SERIES.T, SERIES.T[::-1], frames=1).table["dice"].tolist() == [1, 1]
    with pytest.raises(InputError, match="No reference has frame 7"):
        segsight.evaluate_cohort(*folders, frames=7)


def hdf5(path, **arrays):
    with h5py.File(path, "w") as file:
        file.update(arrays)


@pytest.mark.parametrize(("ending", "write"), [("h5", hdf5), ("npz", np.savez)])
def test_the_labels_and_the_scan_are_found_in_a_container_or_named(tmp_path, ending, write):
    one, other, unclear = (tmp_path / f"{name}.{ending}" for name in ("one", "other", "unclear"))
    write(one, image=SCAN, label=organs(), pred=organs(shift=1), spacing=np.ones(3))
    write(other, x=SCAN, y=organs(shift=2))
    write(unclear, first=organs(shift=2), second=organs())
    shifted = [segsight.evaluate(organs(), organs(shift=shift)).score("dice", 1) for shift in range(3)]
    result = segsight.evaluate(one, [one, other])
    assert [result.score("dice", 1, method) for method in ("one", "other")] == shifted[1:]
    assert np.array_equal(result.case.image.array, SCAN)
    with pytest.raises(InputError, match=r"none is plainly the prediction.*key='first' or key='second'"):
        segsight.evaluate(one, unclear)
    assert segsight.evaluate(one, unclear, by_method={"unclear": {"key": "second"}}).score("dice", 1) == 1
    assert segsight.evaluate(unclear, organs(), key="first").score("dice", 1) == shifted[2]
    assert "both the reference and the prediction" in " ".join(segsight.evaluate_cohort(one, one, key="label").notes)
    write(other, label=organs(), result=organs(shift=1))
    with pytest.raises(InputError, match="none is plainly the prediction"):
        segsight.evaluate(one, other)
    with pytest.raises(InputError, match="has no array third"):
        segsight.evaluate(unclear, unclear, key="third")


def test_hdf5_gives_its_voxel_size_and_leads_to_no_other_file(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["volumes/labels/cells"] = organs()
        file["volumes/labels/cells"].attrs["element_size_um"] = (2000, 500, 500)
        file["link"] = h5py.ExternalLink("b.h5", "/")
    assert segsight.evaluate(tmp_path / "a.h5", tmp_path / "a.h5").scored[0].aligned.grid.spacing.tolist() == [
        2,
        0.5,
        0.5,
    ]
    (tmp_path / "private").write_bytes(bytes(64))
    with h5py.File(tmp_path / "b.h5", "w") as file:
        file.create_dataset("label", (8, 8), "u1", external=[(str(tmp_path / "private"), 0, 64)])
    with pytest.raises(InputError, match="data in other files"):
        segsight.evaluate(tmp_path / "b.h5", tmp_path / "b.h5")
