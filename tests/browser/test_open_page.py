"""Opening files."""

import os
import shlex
import time

import clinic
import numpy as np
import pandas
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


def test_a_refusal_offers_its_way_out_as_a_button(tmp_path, server, open_tab):
    tab = open_tab(f"{server.url}/open")
    tab.type("Reference: path", save(tmp_path / "truth.nii", organs()))
    tab.type("Predictions: path", f'"{save(tmp_path / "bare.nii", organs(), np.eye(4))}"')
    assert "identity affine" in tab.text()
    assert not tab.page.get_by_role("button", name="Score and inspect").count()
    tab.click("Take the reference's geometry")
    assert all(words in tab.text() for words in ("20×24×12 at 0.8×1.1×2.5 mm", "2: 1, 2", "took the geometry"))
    tab.click("Score and inspect")
    assert "Dice1.000" in tab.text()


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


def test_an_upload_goes_once_no_tab_has_used_it_for_a_while(monkeypatch):
    from segsight.pages.state import uploads

    folder = uploads.store([], "reference")
    uploads.remove_unused()
    assert folder.exists()
    later = time.monotonic() + uploads.GRACE + 1
    monkeypatch.setattr(uploads.time, "monotonic", lambda: later)
    uploads.remove_unused()
    assert not folder.parent.exists()


def test_names_stay_text(tmp_path, open_files):
    path = writers.slicer(tmp_path / "_a_ *b*.seg.nrrd", [organs()], affine(), [(NAME, 0, 1)])
    tab = open_files(path, save(tmp_path / "<b>$x$.nii", np.roll(organs() == 1, 5, axis=0)))
    assert NAME in tab.page.locator(".ss-lead").inner_text()
    assert NAME in tab.readout() or NAME in tab.page.locator(".places").inner_text()
    tab.click("Export")
    assert f"{NAME}, on the reference's grid" in tab.page.get_by_test_id("stPopoverBody").inner_text()


@pytest.mark.long
def test_five_patients_go_from_their_export_folders_to_one_table(tmp_path, server, open_tab, command):
    export = clinic.export(tmp_path / "export")
    tab = open_tab(f"{server.url}/open")
    for role in ("Reference", "Predictions"):
        tab.type(f"{role}: path", export)
    assert f"{export}/{{case}}/DL v2" in tab.text()
    tab.type("Reference: path", f"{export}/{{case}}/Approved")
    tab.type("Predictions: path", f"{export}/{{case}}/DL")
    tab.page.get_by_label("Predictions: path").press_sequentially("*")  # The table follows, with no Enter.
    tab.page.get_by_text("5 cases found").wait_for()
    tab.click("Suggest aliases")
    tab.page.get_by_text("Myelon is SpinalCord").wait_for()
    assert "--aliases" not in tab.text()
    tab.click("Accept 7 spellings")
    with tab.page.expect_download() as download:
        tab.click("Save aliases.csv", exact=False)
    download.value.save_as(tmp_path / "aliases.csv")
    for organ in clinic.ORGANS:
        tab.pick("Only these structures", organ)
    typed = tab.page.locator("[data-testid=stCode]").inner_text().replace("aliases.csv", str(tmp_path / "aliases.csv"))
    tab.page.keyboard.press("Escape")
    tab.click("Score and inspect")
    tab.click("Export", exact=False)
    with tab.page.expect_download() as download:
        tab.click("Every case, CSV", exact=False)
    assert command(*shlex.split(typed)[1:], "-o", tmp_path / "again.csv")[0] == 0
    table, again = (pandas.read_csv(path) for path in (download.value.path(), tmp_path / "again.csv"))
    assert table.pivot(index="case", columns="structure", values="dice").notna().sum().to_dict() == dict.fromkeys(
        clinic.ORGANS, 5
    )
    assert table["hd95"].equals(again["hd95"])
