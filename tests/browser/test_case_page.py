import numpy as np
import psutil
import pytest
from driver import coloured, dashboard
from phantoms import ball, save
from scipy import ndimage

import segsight
from segsight.plots import style
from segsight.sample_data import FOLDER

BRAIN = FOLDER / "brain/reference.nii.gz", FOLDER / "brain/model_a.nii.gz"


def lines(tab):
    return tab.chart("histogram").evaluate(
        "chart => Object.fromEntries(chart.layout.shapes.map((one) => [one.name, one.x0]))"
    )


def yellow(pixels):
    return coloured(pixels, style.ERRORS[-1], 50).sum()


def check_overlay_heatmap_and_histogram(tab, result, label):
    assert tab.viewer("v.cursor") == list(result.select(label).opening().voxel)
    assert "Surface error (mm) from 2" in tab.page.locator("canvas.legend").get_attribute("aria-label")
    assert np.any([coloured(tab.pixels(), colour) for colour in style.colour_stops("error")], axis=0).sum() > 20
    assert lines(tab)["HD95"] == result.score("hd95", label)
    assert f"{result.score('hd95', label):.2f} mm" in tab.page.locator(".ss-tiles").inner_text()
    tab.click("None")
    pixels = tab.pixels()
    assert min(coloured(pixels, colour, 50).sum() for colour in (style.REFERENCE, style.PREDICTION)) > 50
    assert len(np.unique(pixels[np.ptp(pixels, axis=2) == 0])) > 100  # The scan is under them.


def test_it_opens_on_a_sample_with_nothing_to_fill_in(open_tab):
    with dashboard() as server:
        tab = open_tab(server.url)
        check_overlay_heatmap_and_histogram(tab, segsight.evaluate(*BRAIN), 1)
        tab.pick("Convention", "medpy")
        assert lines(tab)["HD95"] == segsight.evaluate(*BRAIN, convention="medpy").score("hd95", 1) < 2
        for kind, start in (("PNG", b"\x89PNG"), ("SVG", b"<?xm"), ("PDF", b"%PDF"), ("CSV", b"case")):
            with tab.page.expect_download() as download:
                tab.page.get_by_text(kind, exact=True).click()
            assert download.value.path().read_bytes()[:4] == start


@pytest.mark.long
def test_the_totalseg_ct(data, open_files):
    paths = [data / f"totalseg/example_{name}.nii.gz" for name in ("seg", "seg_fast", "ct_sm")]
    tab, result = open_files(*paths), segsight.evaluate(*paths[:2])
    tab.pick("Structure", "liver")
    check_overlay_heatmap_and_histogram(tab, result, "liver")
    tab.pick("Structure", "kidney_right")
    tab.click("Stray island", exact=False)
    assert tab.viewer("v.cursor") == list(result.failures(2)[0].index)
    assert "HU" in tab.readout()


@pytest.mark.long
def test_the_views_are_linked(server, open_tab):
    tab, result = open_tab(f"{server.url}/?case=brain&structure=1"), segsight.evaluate(*BRAIN)
    assert not coloured(tab.pixels(), style.HIGHLIGHT).any()
    tab.drag(tab.chart("histogram").locator(".nsewdrag"), (0.55, 0.6), (0.999, 0.6))
    assert coloured(tab.pixels(), style.HIGHLIGHT).sum() > 100
    tab.complete()
    red, green, blue = np.moveaxis(tab.pixels(3, ".view"), 2, 0)
    assert (np.minimum(red, blue) > green + 50).sum() > 50  # The island is lit in 3D too.

    tab.click_point("histogram", 1, -2)  # It is lit, so this ends the selection.
    assert not coloured(tab.pixels(), style.HIGHLIGHT).any()
    tab.click_point("histogram", 1, -2)
    assert coloured(tab.pixels(), style.HIGHLIGHT).any()
    plot = tab.chart("histogram").locator(".nsewdrag")
    tab.drag(plot, (0.5, 0.5), (0.99, 0.5))
    plot.dblclick(position={"x": 120, "y": 50}, force=True)
    tab.page.wait_for_timeout(400)
    tab.settle()
    assert not coloured(tab.pixels(), style.HIGHLIGHT).any()

    tab.click("Per slice", "tab")
    tab.click_point("profile", 0, 30)
    assert tab.viewer("v.cursor[2]") == tab.chart("profile").evaluate("chart => chart._fullData[0].x[30]")

    tab.click("Failure regions", "tab")
    tab.click("Under-segmentation", exact=False)
    index = result.failures(1)[1].index
    assert (tab.viewer("v.cursor"), tab.viewer("v.centre")) == (list(index), [place + 0.5 for place in index])


def test_two_methods_move_together(server, open_tab):
    tab = open_tab(f"{server.url}/?case=brain&structure=1")
    tab.pick("Side by side", "model_b")
    before = tab.pixels(3)
    assert yellow(tab.pixels(0)) > 50 and yellow(before) == 0  # Only model_a has the island.
    tab.page.locator(".view canvas").first.press("PageUp")
    assert not np.array_equal(tab.pixels(3), before)


def test_the_viewer_keeps_its_place_and_back_undoes_a_choice(server, open_tab):
    tab = open_tab(f"{server.url}/?case=brain")
    tab.page.locator(".st-key-step1 button").first.click()
    tab.settle()
    tab.pick("Structure", "myocardium")
    tab.click("Overlap")
    tab.viewer("v.moveTo([70, 80, 4])")
    sentence = tab.page.locator(".ss-lead").inner_text()
    tab.visit("Open")
    tab.visit("Case")
    assert tab.viewer("[v.overlay.name, v.cursor]") == ["Overlap", [70, 80, 4]]
    tab.pick("Structure", "right ventricle")
    tab.page.go_back()
    tab.settle()
    assert tab.page.locator(".ss-lead").inner_text() == sentence


def test_a_point_on_the_curve_over_the_threshold_can_be_clicked(tmp_path, open_files):
    disc = ball((40, 40, 20), (20, 20, 10), 8)
    soft = ndimage.gaussian_filter(disc.astype(np.float32), 2)
    tab = open_files(save(tmp_path / "r.nii", disc), save(tmp_path / "p.nii", soft))
    tab.click("Threshold", "tab")
    tab.click_point("threshold", 0, 3)
    assert "thresholded at 0.2" in tab.text()


@pytest.mark.long
def test_four_tabs_keep_to_their_cases_and_memory_levels_off(tmp_path, open_tab):
    shape, scores = (160, 160, 200), []
    truth = ball(shape, (80, 80, 50), 30)
    for number in range(30):
        scores.append(f"HD{0.8 * (number % 7 + 1):.2f} mm")
        save(tmp_path / f"truth/c{number:02}.nii.gz", truth)
        save(tmp_path / f"model/c{number:02}.nii.gz", np.roll(truth, number % 7 + 1, axis=0))
        save(tmp_path / f"scans/c{number:02}.nii.gz", truth * np.float32(number))
    with dashboard(tmp_path / "truth", tmp_path / "model", "--image", tmp_path / "scans") as server:
        tabs = [open_tab(f"{server.url}/?convention=monai") for _ in range(4)]
        for number, tab in enumerate(tabs):
            tab.pick("Case", f"c{number:02}")
        memory = []
        for _ in range(4):  # All four move on at the same moment.
            for tab in tabs:
                tab.page.locator(".st-key-step1 button").first.click()
            for tab in tabs:
                tab.settle()
        assert [scores[4 + number] in tab.text() for number, tab in enumerate(tabs)] == [True] * 4
        for _ in range(8, 30):
            tabs[3].page.locator(".st-key-step1 button").first.click()
            tabs[3].settle()
            memory.append(psutil.Process(server.pid).memory_info().rss)
        assert "c29" in tabs[3].page.url
        # Each case's scan is 20 MB, so keeping them would add 200 MB between these two.
        assert np.median(memory[-5:]) - np.median(memory[7:12]) < 50e6
