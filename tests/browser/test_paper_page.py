import numpy as np
import pytest
from driver import coloured, dashboard
from phantoms import ball, folders, save

import segsight
from segsight.cohort.raters.against_humans import against_humans
from segsight.cohort.statistics.leaderboard import RankBy
from segsight.library.rating import humans_range, inter_rater
from segsight.plots import style
from segsight.report.paper import summary_file
from segsight.wording import raters


@pytest.mark.long
def test_raters_are_opened_compared_and_drawn(tmp_path, server, open_tab):
    shape = (60, 40, 30)
    for number in range(6):
        organ, lobe = ball(shape, (30, 20, 15), 10 + number / 3), ball(shape, (44, 20, 15), 7)
        drawn = {
            "ann": organ,
            "bo": organ | lobe,
            "cy": np.roll(organ, 1, 1),
            "net": organ | lobe | ball(shape, (16, 20, 15), 6),
        }
        for name, mask in drawn.items():
            save(tmp_path / f"{name}/c{number}.nii", mask, np.eye(4))
    tab = open_tab(f"{server.url}/open")
    tab.type("Reference: path", tmp_path / "ann")
    tab.type("Other raters (optional): path", f"{tmp_path / 'bo'}; {tmp_path / 'cy'}")
    assert "--raters bo=" in tab.text()
    tab.type("Predictions: path", tmp_path / "net")
    tab.click("Score and inspect")
    cohort = segsight.evaluate_cohort(tmp_path / "ann", tmp_path / "net", raters=[tmp_path / "bo", tmp_path / "cy"])
    humans = inter_rater(cohort, "hd95")
    (verdict,) = (" ".join(raters.verdict(one, humans.values)) for one in against_humans(humans))
    assert tab.page.locator(".ss-lead").inner_text().startswith(verdict)
    tab.compare()
    band = tab.chart("distributions").evaluate("chart => [chart.layout.shapes[0].y0, chart.layout.shapes[0].y1]")
    assert band == pytest.approx(humans_range(cohort, "hd95"))
    tab.page.locator(".place").first.click()
    tab.settle()
    listed = tab.page.locator(".st-key-regions .places").inner_text()
    assert ("within the raters' disagreement" in listed, "100% against all raters" in listed) == (True, True)
    pixels = tab.pixels()
    assert ((pixels[..., 1] - pixels[..., 0] > 40) & (pixels[..., 1] - pixels[..., 2] > 20)).sum() > 500  # The zone.
    assert coloured(pixels, style.PREDICTION).any()
    tab.click("Cohort", exact=False)
    tab.click("As good as a human?", "radio")
    tab.click("Use these tolerances")
    assert f"{cohort.suggested_tolerances()['label 1']:g} mm for label 1" in tab.text()


@pytest.mark.long
def test_the_leaderboard_and_the_paper_follow_the_library(tmp_path, open_tab):
    truth, *methods = folders(tmp_path, 8, "abc")
    cohort = segsight.evaluate_cohort(truth, methods[::-1])
    with dashboard(truth, *methods[::-1]) as server:
        tab = open_tab(server.url)
        tab.compare()
        assert tab.page.locator(".ss-lead").inner_text() == cohort.leaderboard().words
        tab.click("Rank then aggregate", "radio")
        tab.pick("Metrics to rank by", "NSD")
        tab.page.keyboard.press("Escape")
        tab.click("Who beats whom", "radio")
        tab.page.reload()
        tab.settle()
        assert (
            tab.page.locator(".ss-lead").inner_text()
            == cohort.leaderboard(["dice", "hd95", "nsd"], scheme="rank-then-aggregate").words
        )
        box = tab.chart("duels").locator(".nsewdrag").bounding_box()
        tab.click_at(box["x"] + 5 * box["width"] / 6, box["y"] + box["height"] / 6)
        assert "across=a&up=c" in tab.page.url
        tab.click("What goes into the paper?", "radio")
        tab.click("Median", "radio")
        tab.click("Structures across", "radio")
        with tab.page.expect_download() as download:
            tab.click("LaTeX", exact=False)
        ranked = cohort.ranked(RankBy(("dice", "hd95", "nsd"), scheme="rank-then-aggregate"))
        assert download.value.path().read_bytes() == summary_file(ranked, ".tex", median=True, across="structures")
        for name in ("Best, median and worst case", "Stability of the ranks", "Error budget"):
            tab.pick("Figure", name)
            tab.page.wait_for_function(
                "() => (({ complete, naturalWidth }) => complete && naturalWidth)(document.querySelector('.ss-fitted'))"
            )
        with tab.page.expect_download() as download:
            tab.click("Figure, PDF", exact=False)
        assert download.value.path().read_bytes().startswith(b"%PDF")
