from itertools import combinations

import brute_force
import numpy as np
import pytest
from colorspacious import cspace_convert
from hypothesis import given, settings
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.path import Path
from phantoms import ball, mask_pairs
from scipy.spatial.distance import cdist

import segsight
from segsight import plots
from segsight.geometry.anatomy import planes
from segsight.plots import style
from segsight.plots.cuts import Cut
from segsight.plots.slices import to_bytes
from segsight.sample_data import FOLDER


def sample(name, *methods, **options):
    folder = FOLDER / name
    predictions = [folder / f"{method}.nii.gz" for method in methods]
    return segsight.evaluate(folder / "reference.nii.gz", predictions, names=folder / "names.csv", **options)


def test_the_third_panel_is_the_filled_component_map():
    reference, prediction = ball((40, 40), (16, 20), 16), ball((40, 40), (22, 19), 17)
    figure = plots.error_components(segsight.evaluate(reference, prediction, spacing=(1, 1.05)))
    panels = figure.axes[:3]
    assert [axes.get_title() for axes in panels] == ["Reference", "Prediction", "Local HD95 components"]
    expected = np.full(reference.shape, np.nan)
    expected[prediction] = brute_force.distances(prediction, reference, (1, 1.05))
    expected[reference & ~prediction] = brute_force.distances(reference & ~prediction, prediction, (1, 1.05))
    shown = panels[2].images[-1]
    np.testing.assert_allclose(shown.get_array().filled(np.nan), expected)
    assert (shown.cmap.name, shown.colorbar.ax.get_ylabel()) == ("hot", "Distance to the other mask (mm)")
    assert [to_bytes(figure, kind)[:4] for kind in ("png", "svg", "pdf")] == [b"\x89PNG", b"<?xm", b"%PDF"]


def test_figures_take_names_as_text_and_survive_empty_masks():
    disc = ball((30, 30, 30), (15, 15, 15), 8)
    for prediction in (np.roll(disc, 2, 0), disc & False):
        result = segsight.evaluate(disc, prediction, names={1: r"$\frac{ <b>"})
        for draw in (plots.error_components, plots.slice_overlay):
            assert r"$\frac{" in to_bytes(draw(result), "svg").decode()
        for draw in (plots.distance_histogram, plots.slice_profile, plots.surface_3d, plots.tolerance_curve):
            assert bool(draw(result).data) == prediction.any()


def test_linked_views_agree_with_the_scores():
    result = sample("brain", "model_a", labels=[1])
    largest = result.score("hd")
    mesh, worst, lit = plots.surface_3d(result, lit=(20, 99)).data
    assert mesh.intensity.max() == pytest.approx(largest)
    assert np.linalg.norm([np.diff(worst[axis]) for axis in "xyz"]) == pytest.approx(largest)
    assert len(lit.x) == (result.surfaces().prediction.distances > 20).sum()
    assert max(plots.slice_profile(result).data[0].y) == largest
    curve = plots.tolerance_curve(result).data[0]
    assert curve.y[list(curve.x).index(2)] == result.score("nsd")


def test_the_samples_show_what_they_claim():
    means = sample("brain", "model_a", "model_b").table.groupby("method")[["dice", "hd95"]].mean()
    assert abs(means["dice"].diff().iloc[1]) < 0.005
    assert means["hd95"]["model_a"] > 5 * means["hd95"]["model_b"]
    heart = sample("heart", "model")
    assert heart.score("dice", "myocardium") > 0.9
    assert heart.score("hd", "myocardium") > 7


@pytest.mark.parametrize("vision", ["normal", "deuteranomaly", "protanomaly", "tritanomaly"])
def test_the_errors_the_masks_and_the_scan_share_no_colour(vision):
    def seen(colours):
        colours = to_rgba_array(colours)[:, :3]
        if vision != "normal":
            colours = cspace_convert(colours, {"name": "sRGB1+CVD", "cvd_type": vision, "severity": 100}, "sRGB1")
        return cspace_convert(colours.clip(0, 1), "sRGB1", "CAM02-UCS")

    errors, greys = seen(style.colour_stops("error")), seen(np.linspace(0, 1, 64)[:, None].repeat(3, 1))
    for one, other in combinations([errors, greys, seen(style.REFERENCE), seen(style.PREDICTION)], 2):
        assert cdist(one, other).min() > 10  # A difference of 1 can just be seen.
    assert (np.diff(errors[:, 0]) > 0).all()


@pytest.mark.parametrize("voxel_edges", [False, True])
def test_a_figure_colours_only_beyond_the_tolerance_and_by_the_distance(voxel_edges):
    masks = ball((40, 40), (18, 20), 13), ball((40, 40), (21, 20), (16, 13))
    result = segsight.evaluate(masks[0], {"unet": masks[1]}, spacing=1)
    figure = plots.slice_overlay(result, scale=8, voxel_edges=voxel_edges)
    assert figure.get_suptitle().startswith("label 1 by unet:")
    shown = figure.axes[0].images[-1]
    picture, (_, width, height, _) = shown.get_array(), shown.get_extent()
    assert (width, height) == (35, 40)  # It starts at column 3.
    rims = [brute_force.face_surface(mask) for mask in masks]
    for rim, other in (rims, rims[::-1]):
        distances = brute_force.distances(rim, other, (1, 1))
        rows, columns = ((np.argwhere(rim) + 0.5 - (0, 3)) * picture.shape[:2] / (height, width)).astype(int).T
        drawn, beyond = picture[rows, columns], distances > 2
        assert beyond.sum() > 10 and drawn[~beyond, 3].max() == 0
        np.testing.assert_allclose(drawn[beyond], style.COLOUR_MAPS["error"]((distances[beyond] - 2) / 6), atol=0.02)


@given(mask_pairs())
@settings(max_examples=15)
def test_a_smooth_outline_leaves_every_voxel_on_its_side(pair):
    scored = segsight.evaluate(*pair[:2], spacing=pair[2]).select()
    grid, mask = scored.aligned.grid, scored.structure.reference
    view = planes(grid)[0]
    cut = Cut.of(grid, view, (np.zeros(3), np.array(grid.shape)), mask.voxels()[0, view.across], voxel_edges=False)
    axes = Figure().subplots()
    cut.outlines(axes, [([mask], "red", 1)])
    path, pixels = axes.patches[0].get_path(), view.picture(mask.to_array(cut.start, cut.stop))
    centres = np.indices(pixels.shape).reshape(2, -1).T[:, ::-1] + 0.5
    loops = Path(100 * path.vertices / cut.pixel, path.codes).to_polygons()
    crossings = sum(Path(loop).contains_points(100 * centres).astype(int) for loop in loops)
    assert np.array_equal(crossings % 2, pixels.ravel())


@pytest.mark.parametrize(
    "wrong", [{"voxel": (500, 0, 0)}, {"voxel": (-1, 1, 1)}, {"voxel": (1, 1)}, {"scale": -1}, {"plane": 3}]
)
def test_a_figure_refuses_a_place_or_a_scale_that_cannot_be(wrong):
    for draw in (plots.error_components, plots.slice_overlay):
        with pytest.raises(segsight.InputError):
            draw(sample("heart", "model", labels=[1]), **wrong)
