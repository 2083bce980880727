"""Post-processed methods, against SciPy's version of each step."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from phantoms import folders, organs, random_mask, save
from scipy import ndimage

import segsight
from segsight.study.running import analyses


def by_scipy(mask, step, voxel):
    if step == "fill-holes":
        return ndimage.binary_fill_holes(mask)
    parts, _ = ndimage.label(mask, np.ones((3,) * mask.ndim))
    sizes = np.bincount(parts.ravel())[1:]
    kept = [sizes.argmax()] if step == "largest-component" else np.flatnonzero(sizes * voxel >= float(step[9:]))
    return np.isin(parts, np.add(kept, 1))


@given(st.integers(0, 10**6), st.sampled_from([(14, 11), (9, 10, 8)]), st.sampled_from("CF"))
def test_each_step_scores_as_scipy_s(seed, shape, order):
    rng = np.random.default_rng(seed)
    reference, prediction = (np.asarray(random_mask(rng, shape), order=order) for _ in "ab")
    voxel = 4 if len(shape) == 2 else 0.008
    steps, keys = ["largest-component", "fill-holes", f"min-size={3 * voxel:g}"], ["dice", "hd95", "fp", "fn"]
    table = segsight.evaluate(reference, prediction, postprocess=steps, spacing=2, metrics=keys).table
    expected = segsight.evaluate(
        reference, [prediction, *(by_scipy(prediction, step, voxel) for step in steps)], spacing=2, metrics=keys
    ).table
    assert table["method"].tolist() == ["prediction", *(f"prediction+{step}" for step in steps)]
    np.testing.assert_allclose(table[keys], expected[keys])


def test_a_step_cleans_each_label_before_regions_and_follows_the_method_s_options():
    prediction = organs()
    prediction[0, 0, 0], prediction[5, 9, 4] = 2, 0
    options = {"regions": {"both": [1, 2]}, "postprocess": "Largest_Component+fill-holes"}
    table = segsight.evaluate(
        organs(), {"a": 7 * prediction}, by_method={"a": {"mapping": {7: 1, 14: 2}}}, **options
    ).table
    assert table.groupby("method")["dice"].agg(lambda scores: (scores == 1).sum()).to_dict() == {
        "a": 0,
        "a+largest-component+fill-holes": 3,
    }


def test_steps_join_saved_results_without_scoring_the_rest_again(tmp_path, command, monkeypatch):
    truth, model = folders(tmp_path, 4, ["a"])
    stray, halved = organs(), organs()
    stray[18:, :3, :3], halved[13] = 1, 0
    save(model / "case000.nii.gz", stray), save(model / "case001.nii.gz", halved)
    cohort = segsight.evaluate_cohort(truth, model, save=tmp_path / "s.segsight")
    cohort.review("case000", "a", "mark", "Reject")
    loaded, load = [], analyses.load
    monkeypatch.setattr(analyses, "load", lambda *given, **more: loaded.append(given[3]) or load(*given, **more))
    status, out, _ = command("score", truth, model, "--postprocess", "largest-component", "-o", tmp_path / "s.csv")
    assert (status, loaded, "flatters" in out) == (0, [["a+largest-component"]] * 4, True)
    saved = segsight.Cohort.open(tmp_path / "s.segsight")
    assert saved.reviews() == {("case000", "a"): ("Reject", "")}
    assert saved.step_effects("dice")[["structure", "effect"]][1:].to_numpy().tolist() == [
        ["label 1", "helps"],
        ["label 2", "harms"],
    ]
    assert set(saved.findings()["method"]) == {"a"}


@pytest.mark.parametrize("step", ["largest", "min-size", "min-size=-1", "fill-holes=2"])
def test_a_wrong_step_is_refused(step):
    with pytest.raises(segsight.InputError, match="not a valid postprocess"):
        segsight.evaluate(organs(), organs(), postprocess=step)


def test_a_method_cannot_pass_for_a_processed_one():
    with pytest.raises(segsight.InputError, match="another name"):
        segsight.evaluate(organs(), {"a+fill-holes": organs()}, postprocess="fill-holes")
