import io

import nibabel
import numpy as np
import pandas
import planted
import pytest
from driver import coloured, dashboard
from PIL import Image
from planted import cohort_folders, named

import segsight
from segsight.plots import style


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    truth, model = cohort_folders(folder := tmp_path_factory.mktemp("planted"), scans=True)
    given = {"names": planted.NAMES, "image": folder / "scans", "metadata": folder / "cases.csv"}
    segsight.evaluate_cohort(truth, model, save=folder / "s.segsight", **given)
    return folder


@pytest.fixture(scope="module")
def served(root):
    with dashboard(root / "s.segsight") as server:
        yield server


def click_row(tab, words):
    tab.page.locator(".place", has_text=words).first.click()
    tab.settle()


def listed_cases(tab):
    return sorted({row.split()[0] for row in tab.page.locator(".place").all_inner_texts()})


def tiles(tab, part="small"):
    return tab.page.locator(f".tile {part}").all_inner_texts()


@pytest.mark.long
def test_each_finding_is_a_click_from_its_cases(root, served, open_tab):
    tab, cohort = open_tab(served.url), segsight.Cohort.open(root / "s.segsight")
    rows = tab.page.locator(".place b").all_inner_texts()
    assert rows == [text.partition(". ")[0].removesuffix(".") + "." for text in cohort.findings()["text"]]
    click_row(tab, "Stray islands")
    assert sorted(tiles(tab)) == named(planted.ISLANDS)
    picture = np.asarray(Image.open(io.BytesIO(tab.page.locator(".tile img").first.screenshot())).convert("RGB"))
    assert (picture[..., 0].astype(int) - picture[..., 2] > 80).sum() > 30  # The island is red.
    assert coloured(picture.astype(int), style.BACKDROP, 3).mean() < 0.1  # And lies on its scan.
    case = tiles(tab)[0]
    tab.page.keyboard.press("Enter")
    tab.page.wait_for_url(f"**{case}**")
    tab.settle()
    place = nibabel.affines.apply_affine(nibabel.load(root / f"truth/{case}.nii.gz").affine, tab.viewer("v.cursor"))
    assert np.linalg.norm(place - [6, 49, 6]) <= 4

    tab.go("cohort")
    click_row(tab, "site D")
    assert listed_cases(tab) == named(planted.BAD_SITE)
    tab.page.go_back()
    tab.settle()
    click_row(tab, "at the left end")
    assert listed_cases(tab) == named(planted.DENTED)
    tab.click("Right")
    box = tab.page.locator(".shape canvas").first.bounding_box()
    tab.click_at(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    tab.page.reload()
    tab.settle()
    assert ("wrong in 0 of 24 cases" in tab.text(), listed_cases(tab)) == (True, [])
    with tab.page.expect_download() as download:
        tab.click("Standard views, PDF", exact=False)
    assert download.value.path().read_bytes().startswith(b"%PDF")


def test_failures_are_marked_from_the_keyboard(root, served, open_tab):
    tab = open_tab(f"{served.url}/cohort")
    tab.click("What do the failures look like?", "radio")
    first = tiles(tab)
    for key in ("r", "a", "ArrowLeft", "u", "PageDown"):
        tab.page.keyboard.press(key)
    tab.page.wait_for_url("**from=24**")
    tab.settle()
    marks = {case: review.mark for (case, _), review in segsight.Cohort.open(root / "s.segsight").reviews().items()}
    assert marks == {first[0]: "Reject", first[1]: "Unsure"}
    tab.page.keyboard.press("PageUp")
    tab.page.wait_for_function("!location.search.includes('from')")
    tab.settle()
    assert tiles(tab, "mark")[:2] == ["Reject", "Unsure"]
    address = tab.page.locator(".gallery").evaluate("box => box.getRootNode().gallery.data.save")
    stranger = open_tab(served.url, owner=False)
    assert stranger.context.request.post(f"{served.url}/{address}?case={first[0]}&method=model&mark=").status == 404


def test_marking_one_thumbnail_after_another_replaces_no_mark(root, served, open_tab):
    tab = open_tab(f"{served.url}/cohort")
    tab.click("What do the failures look like?", "radio")
    shown, given = tiles(tab), {}
    for mark in ["Reject", "Unsure", "Accept"] * 3:
        at = tab.page.locator(".tile:focus").evaluate("tile => [...tile.parentElement.children].indexOf(tile)")
        assert shown[at] not in given
        given[shown[at]] = mark
        tab.page.keyboard.press(mark[0])
    assert at >= len(given)  # So some were passed over.
    assert given.items() <= set(zip(shown, tiles(tab, "mark"), strict=True))


@pytest.mark.long
def test_bars_cells_and_steps_lead_on(served, open_tab):
    tab = open_tab(f"{served.url}/cohort")
    kinds = tab.chart("budget").evaluate("chart => chart.data[0].customdata.map((bar) => bar[1])")
    tab.click_point("budget", 0, kinds.index("stray island"))
    assert tiles(tab, "span") == ["stray island"] * 2
    tab.click("What should I fix first?", "radio")
    tab.click("Confusion", "tab")
    cells, box = (
        tab.chart("confusion").evaluate("c => c.data[0].customdata"),
        tab.chart("confusion").locator(".nsewdrag"),
    )
    column, box = next(n for n, cell in enumerate(cells[0]) if cell[0]), box.bounding_box()
    across, down = tab.chart("confusion").evaluate("c => [c.layout.xaxis.range[1], c.layout.yaxis.range[0]]")
    tab.click_at(box["x"] + box["width"] * (column + 0.5) / (across + 0.5), box["y"] + box["height"] / (2 * down + 1))
    assert (sorted(tiles(tab)), set(tiles(tab, "span"))) == (named(planted.SWAPPED), {"taken for right rib"})

    tab.click("What should I fix first?", "radio")
    click_row(tab, "on other methods and structures")
    tab.click("What if", "tab")
    tab.pick("Steps to try", "largest-component")
    tab.page.reload()
    tab.settle()
    click_row(tab, "kidney: helps")
    assert "model+largest-component minus model is -" in tab.text()
    click_row(tab, "model+largest-component")
    assert "takes no marks" in tab.text()
    tab.click("Cohort", exact=False)
    tab.click("Undo")
    assert "largest-component" not in tab.text()


def test_a_dropped_table_says_which_cases_are_one_patient(root, tmp_path, open_tab):
    table = pandas.read_csv(root / "cases.csv").assign(patient=[f"<b>p{number // 2}" for number in range(24)])
    table.to_csv(tmp_path / "cases.csv", index=False)
    with dashboard(root / "truth", root / "model", "--metrics", "dice") as server:
        tab = open_tab(f"{server.url}/cohort?ask=better")
        tab.click("Cases", exact=False)
        tab.page.locator("input[type=file]").set_input_files(tmp_path / "cases.csv")
        tab.page.get_by_text("The 24 cases count as 12 patients").first.wait_for()


@pytest.mark.long
def test_a_flat_cohort_has_its_outline(tmp_path, open_tab):
    for number in range(9):
        disc = np.hypot(*np.ogrid[-20:20, -30:30]) < 12 + number / 3
        for side, mask in (("truth", disc), ("model", disc & (np.arange(60) > 24))):
            (tmp_path / side).mkdir(exist_ok=True)
            Image.fromarray(mask).save(tmp_path / f"{side}/{number}.png")
    with dashboard(tmp_path / "truth", tmp_path / "model") as server:
        tab = open_tab(server.url)
        click_row(tab, "at the left end")
        assert "wrong in 9 of 9" in tab.text()
        tab.click_point(
            "outline", 0, tab.chart("outline").evaluate("c => [...c._fullData[0].x].findIndex((x) => x > 12)")
        )
        assert "wrong in 0 of 9" in tab.text()
        tab.click("What do the failures look like?", "radio")
        assert tab.page.locator(".tile img").evaluate_all("all => all.map((one) => one.naturalWidth)") == [288] * 9
