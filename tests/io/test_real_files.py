"""The readers on real public files, against their twins in other formats."""

import nibabel
import numpy as np
import pytest
from PIL import Image

import segsight
from segsight import InputError, Protocol
from segsight.io import files
from segsight.io.interpreter import read_segmentation
from segsight.io.read import read_image


def test_every_file_opens_as_labels_or_as_an_image(data):
    paths = [path for path in sorted(data.rglob("*")) if path.is_file() and files.format_of(path)]
    paths = [path for path in paths if path.suffix != ".h5"]  # These are ITK's transforms.
    assert len(paths) > 500
    for path in paths:
        try:
            read_segmentation(path, "", Protocol())
        except InputError as error:
            assert any(words in str(error) for words in ("looks like", "time points")), str(error)
            assert not any(word in path.name.lower() for word in ("seg", "mask", "label", "_gt")), str(error)
            assert read_image(path).grid.size > 1


def test_every_copy_of_one_label_map_scores_dice_1(data):
    reference = data / "totalseg/example_seg.nii.gz"
    copies = files.data_files(data / "totalseg/derived_formats")
    assert len(copies) == 9
    for path in copies:
        if "analyze" in path.name:
            with pytest.raises(InputError, match="which way its axes point"):
                segsight.evaluate(reference, path)
        else:
            assert segsight.evaluate(reference, path).table["dice"].tolist() == [1] * 41


def test_a_file_per_structure_equals_its_label_map(data):
    result = segsight.evaluate(
        data / "totalseg/example_seg_fast.nii.gz", data / "totalseg/example_seg_fast", per_structure=True
    )
    assert result.table["status"].value_counts().to_dict() == {"absent": 77, "ok": 40}
    assert (result.table["dice"].dropna() == 1).all()
    assert result.select("liver").structure.label == 5


@pytest.mark.parametrize(
    ("seg", "twins"),
    [
        ("liver", ["liver_seg"]),
        ("partial_overlaps", ["partial_overlaps-1", "partial_overlaps-2", "partial_overlaps-3"]),
        ("sparse-labelmap-noppv", ["sparse_labelmap_noppv_seg"]),
        ("sparse-labelmap-ppv5", ["sparse_labelmap_ppv5_seg"]),
    ],
)
def test_each_dicom_segment_equals_its_nrrd_twin(data, seg, twins):
    def voxels(path):
        found = read_segmentation(path, "", Protocol())
        points = (found.grid.to_world(mask.voxels()).round(1) for mask in found.masks.values() if mask)
        return [np.unique(one, axis=0) for one in points]

    folder = data / "dcmqi_seg"
    expected = [points for twin in twins for points in voxels(folder / f"{twin}.nrrd")]
    segments = voxels(folder / f"{seg}.dcm")
    assert segments
    for points in segments:
        assert any(points.shape == twin.shape and np.abs(points - twin).max() < 0.11 for twin in expected)


@pytest.mark.parametrize("modality", ["CT", "MR_T1", "PET"])
@pytest.mark.parametrize("with_series", [False, True])
def test_each_rtstruct_matches_its_nifti_mask(data, modality, with_series):
    folder, nifti = data / "ibsi_rtstruct/dicom/STS_019" / modality, data / "ibsi_rtstruct/nifti/STS_019"
    image = folder / "image" if with_series else None
    result = segsight.evaluate(folder / "mask", nifti / f"{modality}_mask.nii.gz", image=image)
    assert result.score("dice") >= 0.999
    if with_series:
        twin = read_image(nifti / f"{modality}_image.nii.gz")
        assert np.corrcoef(result.case.image.on(twin.grid).ravel(), twin.array.ravel())[0, 1] > 0.999


def test_slicer_s_own_overlapping_file(data):
    folder = data / "slicer_segnrrd"
    result = segsight.evaluate(folder / "Segmentation.seg.nrrd", folder / "SegmentationOverlapping.seg.nrrd")
    table = result.table.set_index("name")
    assert (table.loc["ribs", "dice"], table.loc["overlapping sphere", "status"]) == (1, "spurious")


def test_stray_greys_and_overlapping_channels(data):
    for path in (data / "axon_png/labels").rglob("*.png"):
        assert len(read_segmentation(path, "", Protocol()).masks) == (2 if "axonmyelin" in path.name else 1)
    prostate = read_segmentation(data / "deepreg_prostate/fixed_labels/case000025.nii.gz", "", Protocol())
    assert list(prostate.masks) == [1, 2, 3]
    assert prostate.masks[1] & (prostate.masks[2] | prostate.masks[3])


def dice_by_numpy(first, second):
    total = first.sum() + second.sum()
    return 2 * (first & second).sum() / total if total else np.nan


def voxels(path):
    return np.asarray(nibabel.load(path).dataobj)


def test_real_probabilities_and_a_challenge_s_example_need_no_option(data):
    for folders in (
        (data / "hippocampus_models/labels", data / "hippocampus_models/unet3d_dice_probabilities"),
        (data / "hntsmrg/groundtruth_masks", data / "hntsmrg/prediction_masks"),
    ):
        cohort = segsight.evaluate_cohort(*folders, metrics="dice")
        assert len(cohort.cases) == len(list(folders[0].iterdir())) == cohort.table["case"].nunique()
        for case, rows in cohort.table.groupby("case"):
            truth, answer = map(voxels, cohort.cases[case].paths)
            answer = answer.argmax(-1) if answer.ndim == 4 else answer
            expected = [dice_by_numpy(truth == label, answer == label) for label in rows["label"]]
            assert rows["dice"].tolist() == pytest.approx(expected, nan_ok=True)


def test_a_real_model_s_probabilities_as_grey_slices(data, tmp_path):
    root, expected = data / "hippocampus_models", {}
    for side in ("truth", "model"):
        (tmp_path / side).mkdir()
    for path in sorted((root / "labels").iterdir())[:6]:
        truth = voxels(path) > 0
        greys = np.rint(255 * (1 - voxels(root / "unet3d_dice_probabilities" / path.name)[..., 0])).astype(np.uint8)
        for number in range(len(truth)):
            name = f"{path.name[:-7]}_{number:02}"
            Image.fromarray(truth[number] * np.uint8(255)).save(tmp_path / f"truth/{name}.png")
            Image.fromarray(greys[number]).save(tmp_path / f"model/{name}.png")
            expected[name] = dice_by_numpy(truth[number], greys[number] > 127.5)
    table = segsight.evaluate_cohort(tmp_path / "truth", tmp_path / "model", metrics="dice").table
    assert (len(table), set(table["label"])) == (len(expected), {255})
    assert table.set_index("case")["dice"].to_dict() == pytest.approx(expected, nan_ok=True)
