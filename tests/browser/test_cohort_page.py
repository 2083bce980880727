import io

import pandas
import pytest
from driver import Tab, dashboard
from phantoms import organs, save

import segsight
from segsight.sample_data import FOLDER


def clicked_case(tab, key, trace, point):
    if key == "heatmap":
        cells, plot = tab.chart(key).evaluate("chart => chart.data[0].customdata"), tab.chart(key).locator(".nsewdrag")
        box = plot.bounding_box()
        tab.click_at(
            box["x"] + box["width"] * (point + 0.5) / len(cells[0]), box["y"] + box["height"] * 1.5 / len(cells)
        )
        return cells[1][point][:3]
    carried = tab.chart(key).evaluate(
        f"chart => chart._fullData.filter((one) => one.customdata)[{trace}].customdata.at({point})"
    )
    tab.click_point(key, trace, point)
    return carried[:3]


def check_opened_at_its_worst_place(tab, case, method, label):
    result = segsight.evaluate(FOLDER / f"cohort/labels/{case}.nii.gz", FOLDER / f"cohort/{method}/{case}.nii.gz")
    assert all(part in tab.page.url for part in (case, f"method={method}", f"structure={label}"))
    assert tab.viewer("v.cursor") == list(result.select(label).opening().voxel)


@pytest.mark.long
def test_a_point_or_a_cell_leads_to_its_case_and_back(server, open_tab):
    tab = open_tab(f"{server.url}/cohort?study=abdomen&ask=better")
    assert all(words in tab.text() for words in ("n = 20 cases", "1 missed structure", "diagonal", "95% interval"))
    for name, key, trace, point in (
        ("Distributions", "distributions", 1, -2),
        ("Heatmap", "heatmap", 0, 4),
        ("Dice against HD95", "boundary", 1, -3),
        ("Method against method", "versus", 0, -2),
    ):
        tab.click(name, "tab")
        check_opened_at_its_worst_place(tab, *clicked_case(tab, key, trace, point))
        tab.page.go_back() if trace else tab.click("Cohort", exact=False)
        tab.settle()
        assert tab.page.get_by_role("tab", name=name).get_attribute("aria-selected") == "true"
    tab.click("Statistics", "tab")
    assert "Wilcoxon's p (Holm)" in tab.text()


@pytest.mark.long
def test_marks_are_saved_with_the_results_and_exported(tmp_path, open_tab, command):
    for number in range(3):
        save(tmp_path / f"truth/c{number}.nii", organs()), save(tmp_path / f"model/c{number}.nii", organs(shift=number))
    command("score", tmp_path / "truth", tmp_path / "model", "-o", tmp_path / "scores.csv")
    with dashboard(tmp_path / "scores.segsight") as server:
        tab = open_tab(server.url)
        assert "/cohort" in tab.page.url
        tab.compare()
        tab.page.locator(".place").first.click()
        tab.settle()
        tab.click("Reject", "radio")
        tab.type("Note", "leaks at the top")
        tab.click("Cohort", exact=False)
        assert "Reject · leaks at the top" in tab.page.locator(".place[aria-pressed=true]").inner_text()
    with dashboard(tmp_path / "scores.segsight") as server:
        tab, files = open_tab(server.url), {}
        tab.click("Export", exact=False)
        for label in ("Every case, CSV", "Summary, LaTeX", "Report, HTML"):
            with tab.page.expect_download() as download:
                tab.click(label, exact=False)
            files[label] = download.value.path().read_text("utf-8")
    marked = pandas.read_csv(io.StringIO(files["Every case, CSV"])).dropna(subset="mark")
    assert (set(marked["case"]), set(marked["review"])) == ({"c2"}, {"leaks at the top"})
    assert r"\begin{tabular}" in files["Summary, LaTeX"]

    (tmp_path / "report.html").write_text(files["Report, HTML"], "utf-8")
    tab.page.goto("about:blank")  # The dashboard's page would go on asking for its server.
    tab.context.set_offline(True)
    tab.requests.clear()
    tab.page.goto((tmp_path / "report.html").as_uri())
    assert tab.page.locator(".js-plotly-plot .point").count() > 10
    tab.page.locator(".viewer[data-ready]:not([data-ready=''])").nth(2).wait_for()
    assert tab.requests.pop(0).startswith("file:")


@pytest.mark.long
def test_a_reload_during_scoring(tmp_path, open_tab):
    for number in range(400):
        save(tmp_path / f"truth/c{number}.nii", organs()), save(tmp_path / f"model/c{number}.nii", organs(shift=1))
    (tmp_path / "model/c7.nii").unlink()
    with dashboard(tmp_path / "truth", tmp_path / "model", "--metrics", "all") as server:
        tab: Tab = open_tab(f"{server.url}/open")
        tab.page.goto(f"{server.url}/cohort")
        tab.page.get_by_text("s left").wait_for()
        tab.page.reload()
        tab.settle()
        assert "n = 400 cases. Failures: 1 missing prediction" in tab.text()


def test_a_lesion_in_the_list_moves_the_crosshair(server, open_tab):
    tab = open_tab(f"{server.url}/?case=retina&structure=2&convention=smooth")
    tab.click("Lesions", "tab")
    before = tab.viewer("v.cursor")
    tab.page.locator(".st-key-lesions .place").first.click()
    tab.settle()
    assert tab.viewer("v.cursor") != before


def two_methods(root, cases=3):
    for number in range(cases):
        save(root / f"truth/c{number}.nii.gz", organs())
        for method, shift in (("a", 1), ("b", 2)):
            save(root / f"{method}/c{number}.nii.gz", organs(shift=shift))
    return [root / name for name in ("truth", "a", "b")]


@pytest.mark.long
def test_no_tab_and_no_way_back_erases_a_note(tmp_path, open_tab):
    truth, *methods = two_methods(tmp_path)
    cohort = segsight.evaluate_cohort(truth, methods, save=tmp_path / "kept.segsight")
    with dashboard(tmp_path / "kept.segsight") as server:
        first = open_tab(server.url)
        first.compare()
        first.page.locator(".place").first.click()
        first.settle()
        second = open_tab(first.page.url)
        first.type("Note", "leaks")
        second.click("Reject", "radio")
        assert cohort.reviews() == {("c0", "b"): ("Reject", "leaks")}
        assert second.page.get_by_label("Note").input_value() == "leaks"
        second.pick("Method", "a")
        assert second.page.get_by_label("Note").input_value() == ""
        first.page.get_by_label("Note").press_sequentially(" at the top")
        first.page.go_back()
        first.settle()
        assert "Reject · leaks at the top" in first.page.locator(".place").first.inner_text()
