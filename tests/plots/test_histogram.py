"""The histogram and its curves say what the table says."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from phantoms import ball, mask_pairs

import segsight
from segsight import plots
from segsight.plots.histogram import compared_histogram, distance_histogram
from segsight.sample_data import FOLDER
from segsight.surfaces.conventions import CONVENTIONS
from segsight.surfaces.distances import between

BRAIN = FOLDER / "brain/reference.nii.gz", FOLDER / "brain/model_a.nii.gz"


def traces(figure):
    return {trace["name"]: trace for trace in figure["data"]}


def height(curve, distance):
    return curve["y"][np.searchsorted(curve["x"], distance, side="right") - 1]


def crossing(curve, share):
    return curve["x"][np.searchsorted(curve["y"], share - 1e-9)]


def bins(figure):
    """The ranges of all bars, from the left."""
    return np.array(sorted(bar[:2] for name in ("Surface", "Tail") for bar in traces(figure)[name]["customdata"]))


def gaps(figure):
    low, high = bins(figure).T
    return [gap for gap in low[1:] - np.maximum.accumulate(high)[:-1] if gap > 1e-9]


def lopsided(**options):
    """The two directions differ in size and in their distances, so that no two ways of combining them agree."""
    reference = ball((70, 40, 30), (18, 20, 15), 9)
    prediction = ball((70, 40, 30), (21, 20, 15), 12) | ball((70, 40, 30), (55, 20, 15), 7)
    return segsight.evaluate(reference, prediction, spacing=(0.9, 1.1, 1.3), tolerance=2.5, **options)


@pytest.mark.parametrize("convention", CONVENTIONS)
def test_the_histogram_s_lines_are_the_table_s_numbers(convention):
    result = segsight.evaluate(*BRAIN, convention=convention, labels=[1])
    lines = {shape.name: shape.x0 for shape in plots.distance_histogram(result).layout.shapes}
    assert [lines[name] for name in ("mean", "HD95", "max")] == result.table.loc[0, ["assd", "hd95", "hd"]].tolist()


@pytest.mark.parametrize("convention", CONVENTIONS)
def test_the_curves_are_the_convention_s_scores_everywhere(convention):
    result = lopsided(convention=convention)
    drawn, surfaces = traces(distance_histogram(result)), result.surfaces()
    for tolerance, share in zip(drawn["NSD"]["x"][1:], drawn["NSD"]["y"][1:], strict=True):
        assert share == pytest.approx(100 * surfaces.share_within(tolerance))
    curve = drawn.get("Percentiles", drawn["NSD"])
    for percentile in (60, 80, 90, 99):
        low, high = surfaces.percentile(percentile - 0.2), surfaces.percentile(percentile + 0.2)
        assert low - 1e-4 <= crossing(curve, percentile) <= high + result.score("hd") / 500


@given(mask_pairs(), st.sampled_from(list(CONVENTIONS)), st.sampled_from([50, 95, 99.5]), st.sampled_from([0, 1.7, 80]))
@settings(max_examples=60)
def test_each_score_is_a_dot_on_its_curve(pair, convention, percentile, tolerance):
    result = segsight.evaluate(*pair[:2], spacing=pair[2], convention=convention, tolerance=tolerance)
    if not result.surfaces().measurable:
        return
    figure = distance_histogram(result, percentile=percentile)
    drawn, cut, nsd = traces(figure), result.score(f"hd{percentile}"), 100 * result.score("nsd")
    assert (drawn["NSD at the tolerance"]["x"], drawn["NSD at the tolerance"]["y"]) == ([tolerance], [nsd])
    assert height(drawn["NSD"], tolerance) == pytest.approx(nsd)
    assert (drawn[f"HD{percentile}"]["x"], drawn[f"HD{percentile}"]["y"]) == ([cut], [percentile])
    curve = drawn.get("Percentiles", drawn["NSD"])
    assert height(curve, cut) >= percentile - 1e-9
    assert cut == 0 or height(curve, np.nextafter(cut, 0)) <= percentile + 1e-9
    assert figure["layout"]["xaxis"]["range"][1] > max(tolerance, result.score("hd"))


@given(mask_pairs(), st.sampled_from(["monai", "deepmind", "smooth"]))
@settings(max_examples=25)
def test_the_bars_hold_every_point_and_the_tail_is_set_apart(pair, convention):
    result = segsight.evaluate(*pair[:2], spacing=pair[2], convention=convention)
    distances, weights = result.surfaces().pooled()
    figure = distance_histogram(result)
    assert np.any([between(distances, *ends) for ends in bins(figure)], axis=0).all()
    for bars in figure["data"][:2]:
        for share, carried in zip(bars["y"], bars["customdata"], strict=True):
            assert share == pytest.approx(100 * np.average(between(distances, *carried[:2]), weights=weights))
            assert np.log10(share) > figure["layout"]["yaxis"]["range"][0]
    beyond = between(distances, result.score("hd95"), np.inf)
    assert sum(traces(figure)["Tail"]["y"]) == pytest.approx(100 * np.average(beyond, weights=weights))


@pytest.mark.parametrize("spacing", [(3, 3, 3), (0.7, 0.7, 5), (0.8, 1.1, 2.5)])
def test_the_grid_s_steps_leave_no_gap_between_bars(spacing):
    box = np.pad(np.ones((9, 9, 5), bool), 6)
    for shift in ((1, 0, 0), (0, 0, 3), (4, 2, 1)):
        assert not gaps(distance_histogram(segsight.evaluate(box, np.roll(box, shift, (0, 1, 2)), spacing=spacing)))


def test_a_far_island_stands_apart_and_identical_masks_are_one_bar():
    assert len(gaps(distance_histogram(segsight.evaluate(*BRAIN), 1))) == 1
    assert traces(distance_histogram(segsight.evaluate(BRAIN[0], BRAIN[0]), 1))["Surface"]["y"] == [100]


def test_real_coarse_voxels_make_one_silhouette(data):
    result = segsight.evaluate(data / "totalseg/example_seg.nii.gz", data / "totalseg/example_seg_fast.nii.gz")
    for structure in ("liver", "spleen", "aorta"):
        figure = distance_histogram(result, structure)
        assert not gaps(figure)
        assert min(traces(figure)["Surface"]["width"]) == pytest.approx(3)


def test_compared_methods_each_have_their_crossing_and_names_stay_text():
    disc = ball((40, 40), (20, 20), 9)
    result = segsight.evaluate(disc, {"<b>": np.roll(disc, 1, 0), "far": np.roll(disc, 7, 0)})
    figure = compared_histogram(result, None, ["<b>", "far"])
    curves = [trace for trace in figure["data"] if trace.get("mode") == "lines"]
    assert [crossing(curve, 95) for curve in curves] == result.table["hd95"].tolist()
    assert "&lt;b&gt;" in figure["layout"]["annotations"][0]["text"]
