"""What only a browser shows of a study: its history, what its scripts report, and the end of its server."""

import os
import signal
import subprocess

import pytest
from driver import dashboard
from phantoms import ball, folders, save


def tiles(tab):
    return tab.page.locator(".ss-tile b").all_inner_texts()


def reload(tab):
    tab.page.reload()
    tab.settle()


def back(tab):
    tab.page.go_back()
    tab.settle()


def test_a_click_on_the_threshold_chart_reports_its_level(tmp_path, open_files):
    soft = sum(ball((30, 30, 20), (15, 15, 10), radius) for radius in range(3, 10)) / 7
    tab = open_files(save(tmp_path / "r.nii", soft > 0.5), save(tmp_path / "p.nii", soft))
    tab.click("Threshold", "tab")
    tab.click_point("threshold", 0, 2)
    assert "for p, threshold: 0.15" in tab.text()


@pytest.mark.long
def test_the_view_survives_a_reload_and_back(server, open_tab):
    def shown():
        selected = tab.page.locator("[role=tab][aria-selected=true]").inner_text()
        lit = tab.viewer("v.shown[0].some((layer) => layer.key?.includes(' to '))")
        return selected, lit, tab.viewer("[v.scene.panes.length, v.overlay.name, v.cursor, v.large[0].name]")

    tab = open_tab(f"{server.url}/?case=brain")
    views = [shown()]
    for step in (
        lambda: tab.pick("Side by side", "model_b"),
        lambda: tab.drag(tab.chart("histogram").locator(".nsewdrag"), (0.05, 0.5), (0.4, 0.5)),
        lambda: tab.click("Signed"),
        lambda: (tab.page.locator(".st-key-regions .place").nth(1).click(), tab.settle()),
        lambda: tab.click("Per slice", "tab"),
        lambda: tab.click("3D"),
    ):
        step()
        assert shown() != views[-1]
        views.append(shown())
    reload(tab)
    assert shown() == views.pop()
    while views:
        back(tab)
        assert shown() == views.pop()


def test_sorting_the_structures_only_sorts(server, open_tab):
    tab = open_tab(f"{server.url}/?case=brain")
    table = tab.page.locator(".st-key-every-structure")
    table.locator(".place").nth(3).click()
    tab.settle()
    heading = table.get_by_role("button", name="HD95 (mm)")
    heading.scroll_into_view_if_needed()
    tab.page.wait_for_timeout(1000)
    before = tab.page.url, tiles(tab), heading.bounding_box()["y"]
    for sign in (1, -1):
        heading.click()
        tab.settle()
        values = [float(row.split("\n")[-3]) for row in table.locator(".place").all_inner_texts()]
        assert (len(set(values)) > 2, values) == (True, sorted(values)[::sign])
    assert (tab.page.url, tiles(tab), heading.bounding_box()["y"]) == before
    table.locator(".place").first.click()
    tab.settle()
    assert tiles(tab)[1] == f"{max(values):.2f} mm"


def test_back_leaves_the_choice_of_metrics(server, open_tab):
    tab = open_tab(f"{server.url}/learn?lesson=outlier")
    tab.click("Which metric to report?")
    tab.page.locator("[data-testid=stCheckbox]").first.click()
    tab.settle()
    back(tab)
    assert not tab.page.get_by_role("checkbox", checked=True).count()
    back(tab)
    assert tab.page.url.endswith("learn?lesson=outlier")


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGHUP])
@pytest.mark.long
def test_however_the_server_is_ended_it_goes_quietly_and_leaves_nothing(tmp_path, open_tab, ending):
    (temporary := tmp_path / "temporary").mkdir()
    settings = {"env": os.environ | {"TMPDIR": str(temporary)}, "stderr": subprocess.PIPE, "studies": tmp_path / "kept"}
    # A shell may start the tests with these signals ignored, and children inherit that.
    settings["preexec_fn"] = lambda: signal.signal(ending, signal.SIG_DFL)
    with dashboard(*folders(tmp_path, 2), "--forget", **settings) as server:
        tab = open_tab(server.url)
        assert "n = 2 cases" in tab.text()
        tab.visit("Open")
        tab.drop("reference", tmp_path / "truth/case000.nii.gz")
        assert list(temporary.glob("segsight*"))
        server.send_signal(ending)
        assert "Traceback" not in server.stderr.read()
    assert (list(temporary.glob("segsight*")), (tmp_path / "kept").exists()) == ([], False)
