"""Where the viewer and the figures open, and the line on a whole case."""

import re

import numpy as np
import pytest
from hypothesis import given, settings
from phantoms import ball, mask_pairs

import segsight
from segsight import plots
from segsight.failures import framing
from segsight.geometry.anatomy import planes

REAL = {
    "totalseg": ("example_seg.nii.gz", "example_seg_fast.nii.gz"),
    "brats_algos": ("fusion/mav.nii.gz", "segmentation/*.nii.gz"),
    "panoptica_spine": ("semantic/ref.nii.gz", "semantic/pred.nii.gz"),
}


def areas(mask, axis, shape):
    return np.bincount(mask.voxels()[:, axis], minlength=shape[axis])


def good_slices(scored, axis):
    """Those that show a fifth of each mask's largest section; and of them, those that hold a blamed region."""
    shape = scored.aligned.grid.shape
    masks = [areas(mask, axis, shape) for mask in (scored.structure.reference, scored.structure.prediction) if mask]
    both = np.all([5 * counts >= counts.max() for counts in masks], axis=0)
    return both, both & np.any([areas(cause.mask, axis, shape) > 0 for cause in scored.causes(95)], axis=0)


def is_well_framed(scored, axis, index):
    good = {plane.across: good_slices(scored, plane.across) for plane in planes(scored.aligned.grid)}
    for demand in (1, 0):
        if any(slices[demand].any() for slices in good.values()):
            return good[axis][demand][index]
    return True


@given(mask_pairs())
@settings(max_examples=60)
def test_the_opening_slice_shows_all_that_one_slice_can(pair):
    scored = segsight.evaluate(*pair[:2], spacing=pair[2], tolerance=1).select()
    opening = scored.opening()
    axis = planes(scored.aligned.grid)[opening.plane].across
    assert is_well_framed(scored, axis, opening.voxel[axis])
    start, stop = framing.legible(scored.comparison, opening.plane, opening.voxel)
    assert ((start <= opening.voxel) & (opening.voxel < stop)).all()


@pytest.mark.parametrize("name", REAL)
def test_every_real_structure_opens_on_its_cause_and_both_masks(data, name):
    reference, predictions = REAL[name]
    result = segsight.evaluate(data / name / reference, sorted((data / name).glob(predictions)))
    for scored in result.scored:
        title = plots.error_components(result, scored.structure.label, scored.method).get_suptitle()
        plane, index = re.fullmatch(rf".+ by {scored.method}, (\w+) slice (\d+): .+", title).groups()
        views, opening = planes(scored.aligned.grid), scored.opening()
        assert (views[opening.plane].name.lower(), opening.voxel[views[opening.plane].across]) == (plane, int(index))
        assert is_well_framed(scored, views[opening.plane].across, int(index)), title
        start, stop = framing.legible(scored.comparison, opening.plane, opening.voxel)
        voxels = (scored.structure.reference | scored.structure.prediction).voxels()
        assert ((start <= voxels) & (voxels < stop)).all(), title


def test_a_cause_that_shares_no_slice_with_its_structure_is_marked_and_in_the_other_two():
    reference = ball((60, 60, 60), (20, 20, 20), 10)
    prediction = reference.copy()
    prediction[48:52, 48:52, 48:52] = True
    result = segsight.evaluate(reference, prediction)
    opening = result.select().opening()
    assert (opening.voxel, opening.cause) == ((20, 51, 51), (51, 51, 51))
    assert "stray island,\nin slice 51" in [text.get_text() for text in plots.slice_overlay(result).axes[0].texts]


def test_hundreds_of_cells_open_on_a_part_around_the_cause():
    cells = np.tile(ball((20, 20), (10, 10), 6), (40, 40))
    prediction = cells.copy()
    prediction[600:620, 200:220] = False
    scored = segsight.evaluate(cells, prediction).select()
    start, stop = framing.legible(scored.comparison, 0, scored.opening().voxel)
    assert (start[:2] < (600, 200)).all() and (stop[:2] > (620, 220)).all() and (stop - start).max() < 200


def test_the_overview_names_what_is_missed_invented_and_far_off(command, tmp_path):
    reference, prediction = np.zeros((2, 60, 90), np.uint8)
    for label in range(1, 5):
        reference[10:30, 20 * label - 15 : 20 * label] = label
    prediction[:] = np.where(reference == 1, 0, reference)
    prediction[10:34, 25:40] = 2
    prediction[59, 50], prediction[50:55, 5:9] = 3, 9
    result = segsight.evaluate(reference, prediction, names={1: "liver", 2: "spleen", 3: "kidney"})
    assert result.overview() == (
        "Missed: liver. Not in the reference: label 9. Largest error: kidney, 30.0 px."
        " Worst HD95: spleen, 4.0 px; 1 of 3 beyond the tolerance."
    )
    assert segsight.evaluate(reference, reference).overview() == "No error in 4 structures is beyond the tolerance."
    for name, labels in (("r", reference), ("p", prediction)):
        np.save(tmp_path / f"{name}.npy", labels)
    assert "Missed: label 1." in command("score", tmp_path / "r.npy", tmp_path / "p.npy", "--failures")[1]
