"""What only a browser shows of the Open page: keys, quick clicks, uploads, and names that might be markup."""

import os

import clinic
import numpy as np
import pytest
import writers
from driver import dashboard
from phantoms import affine, organs, save

import segsight

NAME = "![x](http://127.0.0.1:9/x.png) <img src=http://127.0.0.1:9/y> $a_b$ **c**"


def choose(tab, label, words):
    """By the keyboard alone. The list closes if its field is still being scrolled to."""
    box = tab.page.get_by_role("combobox", name=label)
    box.scroll_into_view_if_needed()
    box.focus()
    tab.settle()
    box.press_sequentially(words)
    tab.page.get_by_role("option", name=words).first.wait_for()
    box.press("Enter")
    tab.settle()


@pytest.mark.long
def test_browsing_and_giving_a_spacing(tmp_path, server, open_tab):
    (tmp_path / "inner").mkdir()
    np.save(tmp_path / "inner/a.npy", organs())
    np.save(tmp_path / "b.npy", organs(shift=1))
    tab = open_tab(f"{server.url}/open")
    tab.click("Browse")
    tab.type("Folder", tmp_path)
    tab.click("inner", exact=False)
    tab.click("a.npy", exact=False)
    tab.type("Predictions: path", tmp_path / "b.npy")
    tab.type("Spacing in mm, first axis", 2)
    assert "distances will be in pixels" in tab.text()
    tab.click("Use this spacing")
    tab.click("Score and inspect")
    assert f"HD{segsight.evaluate(organs(), organs(shift=1), spacing=2).score('hd', 2):.2f} mm" in tab.text()


@pytest.mark.long
def test_structures_are_matched_and_merged_from_the_keyboard(tmp_path, server, open_tab):
    ours = [("wall, left", 0, 1), (NAME, 0, 2)]
    reference = writers.slicer(tmp_path / "truth.seg.nrrd", [organs()], affine(), ours)
    prediction = writers.slicer(tmp_path / "model.seg.nrrd", [organs(shift=1)], affine(), [("a", 0, 1), ("b", 0, 2)])
    tab = open_tab(f"{server.url}/open")
    tab.type("Reference: path", reference)
    tab.type("Predictions: path", prediction)
    choose(tab, "Prediction's structure, row 1", "a")
    choose(tab, "Reference's structure, row 1", "wall")
    tab.click("Use this mapping")
    tab.page.locator("summary", has_text="Merge, match").press("Enter")
    tab.settle()
    choose(tab, "Prediction's structure, row 2", "b")
    choose(tab, "Reference's structure, row 2", "img")
    tab.type("Region's name, row 1", "both; all")
    choose(tab, "Region's labels, row 1", "wall")
    rows = tab.page.locator(".st-key-open-structures tbody tr td:first-child")
    assert rows.all_inner_texts() == ["1 wall, left", f"2 {NAME}", "1 both; all"]
    tab.page.keyboard.press("Escape")
    tab.page.get_by_role("button", name="Delete row 1").first.press("Enter")
    tab.settle()
    assert rows.count() == 2


@pytest.mark.long
def test_dropped_sets_of_files_open_and_are_removed_again(tmp_path, open_tab):
    (temporary := tmp_path / "temporary").mkdir()
    header = writers.write(tmp_path / "truth.mhd", organs(), affine())
    series = writers.dicom_series(tmp_path / "ct", writers.slices(organs() * 50, affine()))
    with dashboard(env=os.environ | {"TMPDIR": str(temporary)}) as server:
        tab = open_tab(f"{server.url}/open")
        tab.drop("prediction", writers.dicom_seg(tmp_path / "model.dcm", organs(), affine()))
        tab.drop("reference", header)
        assert "needs its data file truth.zraw" in tab.text()
        tab.drop("reference", tmp_path / "truth.zraw")
        tab.drop("image", *series.iterdir())
        tab.click("Score and inspect")
        tab.page.reload()
        tab.settle()
        assert ("Dice1.000" in tab.text(), "Value 50" in tab.readout()) == (True, True)
        assert len(list(temporary.glob("segsight-*"))) == 3
        tab.visit("Open")
        tab.click("Remove", exact=False)
        tab.click("Remove it")
        assert not list(temporary.glob("segsight-*"))
        tab.drop("reference", header)
        assert list(temporary.glob("segsight-*"))
    assert not list(temporary.glob("segsight-*"))


def test_names_stay_text(tmp_path, open_files):
    path = writers.slicer(tmp_path / "_a_ *b*.seg.nrrd", [organs()], affine(), [(NAME, 0, 1)])
    tab = open_files(path, save(tmp_path / "<b>$x$.nii", np.roll(organs() == 1, 5, axis=0)))
    assert NAME in tab.page.locator(".ss-lead").inner_text()
    assert NAME in tab.readout() or NAME in tab.page.locator(".places").inner_text()
    tab.click("Export")
    assert f"{NAME}, on the reference's grid" in tab.page.get_by_test_id("stPopoverBody").inner_text()


def test_a_click_scores_what_was_typed_a_moment_before(tmp_path, server, open_tab):
    reference = save(tmp_path / "truth.nii", organs())
    tab = open_tab(f"{server.url}/open")
    tab.type("Reference: path", reference)
    tab.type("Predictions: path", save(tmp_path / "first.nii", organs(shift=1)))
    tab.write("Tolerance", 0.5)
    tab.write("Predictions: path", save(tmp_path / "second.nii", organs()))
    tab.click_at_once("Score and inspect")
    tab.page.locator(".ss-tile").first.wait_for()
    tab.settle()
    assert "Dice1.000" in tab.text()
    assert tab.page.get_by_label("Tolerance", exact=True).input_value() == "0.5"


def test_the_table_follows_a_pattern_as_it_is_typed(tmp_path, server, open_tab):
    export = clinic.export(tmp_path / "export")
    tab = open_tab(f"{server.url}/open")
    tab.type("Reference: path", f"{export}/{{case}}/Approved")
    tab.type("Predictions: path", f"{export}/{{case}}/DL")
    tab.page.get_by_label("Predictions: path").press_sequentially("*")
    tab.page.get_by_text("5 cases found").wait_for()


def test_a_threshold_can_be_typed_into_its_list(server, open_tab):
    tab = open_tab(f"{server.url}/open")
    tab.page.locator("summary", has_text="How the files are read").press("Enter")
    tab.settle()
    choose(tab, "Threshold", "0.3")
    assert "Set: Threshold: 0.3" in tab.text()


@pytest.mark.parametrize(("label", "typed"), [("Only these structures", "2"), ("Metrics", "hd90")])
@pytest.mark.long
def test_a_click_scores_what_is_still_being_typed_into_a_list(tmp_path, server, open_tab, label, typed):
    tab = open_tab(f"{server.url}/open")
    tab.type("Reference: path", save(tmp_path / "truth.nii", organs()))
    tab.type("Predictions: path", save(tmp_path / "model.nii", organs(shift=1)))
    tab.page.get_by_role("combobox", name=label).press_sequentially(typed)
    tab.page.get_by_role("option", name=typed).first.wait_for()
    tab.click_at_once(tab.page.locator(".st-key-score button"))
    tab.page.locator(".ss-tile").first.wait_for()
    tab.settle()
    tab.visit("Open")
    tab.click("Edit")
    assert typed in tab.page.get_by_text(f"Set: {label}").inner_text()


def test_a_click_scores_a_typed_threshold_whose_list_was_closed_by_scrolling(tmp_path, server, open_tab):
    tab = open_tab(f"{server.url}/open")
    tab.type("Reference: path", save(tmp_path / "truth.nii", organs() > 0))
    tab.type("Predictions: path", save(tmp_path / "model.nii", np.where(organs() > 0, 0.4, 0.1)))
    tab.page.locator("summary", has_text="How the files are read").press("Enter")
    box = tab.page.get_by_role("combobox", name="Threshold")
    box.focus()
    tab.settle()
    box.press_sequentially("0.3")
    entry = tab.page.get_by_role("option", name="0.3")
    entry.wait_for()
    tab.page.get_by_test_id("stMain").evaluate("main => main.scrollTo(0, 0)")
    entry.wait_for(state="detached")
    tab.click_at_once("Score and inspect")
    tab.page.locator(".ss-tile").first.wait_for()
    tab.settle()
    assert "Dice1.000" in tab.text()
