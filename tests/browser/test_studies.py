"""What belongs to a study, what stands in the address, and what is still there the next day."""

import os
import shutil
import signal
import stat
import subprocess
import time

import numpy as np
import pytest
import writers
from driver import dashboard, free_port
from phantoms import affine, ball, folders, organs, save

import segsight
from segsight.options import OPTIONS
from segsight.study.tasks import SEGMENTATION


def tiles(tab):
    return tab.page.locator(".ss-tile b").all_inner_texts()


def reload(tab):
    tab.page.reload()
    tab.settle()


def back(tab):
    tab.page.go_back()
    tab.settle()


def give(tab, reference, predictions):
    tab.visit("Open")
    tab.type("Reference: path", reference)
    tab.type("Predictions: path", predictions)


@pytest.mark.long
def test_a_clicked_threshold_holds_on_every_page_and_after_a_reload(tmp_path, open_files):
    soft = sum(ball((30, 30, 20), (15, 15, 10), radius) for radius in range(3, 10)) / 7
    paths = save(tmp_path / "r.nii", soft > 0.5), save(tmp_path / "p.nii", soft)
    tab = open_files(*paths)
    tab.click("Threshold", "tab")
    tab.click_point("threshold", 0, 2)
    hd95 = segsight.evaluate(*paths, threshold=0.15).score("hd95")
    assert hd95 > 0
    assert (tiles(tab)[1], "for p, threshold: 0.15" in tab.text()) == (f"{hd95:.2f} mm", True)
    tab.visit("Conventions")
    reload(tab)
    assert f"HD95 is {hd95:.2f} mm under monai" in tab.text()
    tab.visit("Case")
    assert tiles(tab)[1] == f"{hd95:.2f} mm"
    tab.click("Undo")
    assert tiles(tab)[1] == "0.00 mm"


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


@pytest.mark.long
def test_the_next_pair_starts_clean_and_is_told_apart(tmp_path, server, open_tab):
    reference, image = save(tmp_path / "truth.nii", organs()), save(tmp_path / "scan.nii", organs() * 50)
    first, second, third = (save(tmp_path / f"{name}/p.nii", organs(shift=2)) for name in ("one", "two", "three"))
    tab = open_tab(f"{server.url}/open")
    tab.type("Image (optional): path", image)
    for fold in tab.page.locator("[data-testid=stExpander] summary").all():
        fold.click()
        tab.settle()
    labels = {option.label for option in SEGMENTATION.options}
    assert labels <= set(map(str.strip, tab.text().splitlines()))
    tab.type(f"{OPTIONS['spacing'].label}, first axis", 9)
    tab.type("Reference: path", reference)
    tab.type("Predictions: path", first)
    tab.click("Score and inspect")
    tab.pick("Convention", "medpy")
    tab.visit("Open")
    assert [field.input_value() for field in tab.page.locator("input[aria-label$=': path']").all()] == [""] * 7
    for prediction in (second, third):
        give(tab, reference, prediction)
        tab.click("Score and inspect")
    assert tiles(tab)[1] == f"{segsight.evaluate(reference, second).score('hd95', 2):.2f} mm"
    assert (tab.page.get_by_role("combobox", name="Convention").input_value(), tab.viewer("v.hasImage")) == (
        "monai",
        False,
    )
    tab.pick("Case", "truth · one")
    assert tab.page.get_by_role("combobox", name="Convention").input_value() == "medpy"
    assert tiles(tab)[2] == "18.00 mm"


@pytest.mark.long
def test_studies_and_marks_outlast_the_server_until_they_are_removed(tmp_path, open_tab):
    truth, a, b = folders(tmp_path, 3)
    studies, port = tmp_path / "studies", free_port()
    with dashboard(truth, a, b, studies=studies, port=port) as server:
        tab = open_tab(server.url)
        tab.compare()
        cohort, verdict = tab.page.url, tab.page.locator(".ss-lead").inner_text()
        tab.page.locator(".place").first.click()
        tab.settle()
        tab.click("Reject", "radio")
        tab.click("chevron_right", exact=False)
        tab.click("chevron_right", exact=False)
        assert ("Case 3 of 3" in tab.text(), tab.page.locator(".st-key-step1 button").first.is_disabled()) == (
            True,
            True,
        )
        tab.visit("Open")
        tab.drop("reference", truth / "case000.nii.gz")
        tab.drop("prediction", a / "case000.nii.gz")
        tab.click("Score and inspect")
        uploaded = tab.page.url
        visitor = open_tab(cohort, owner=False)
        assert "not open here" in visitor.text()
        visitor.visit("Open")
        visitor.drop("reference", truth / "case001.nii.gz")
        visitor.drop("prediction", a / "case001.nii.gz")
        visitor.click("Score and inspect")
    assert stat.S_IMODE(studies.stat().st_mode) == 0o700
    assert sorted(path.suffix for path in studies.iterdir()) == [".json", ".segsight"]
    with dashboard(studies=studies, port=port) as server:
        tab = open_tab(cohort)
        assert tab.page.locator(".ss-lead").inner_text() == verdict
        assert "Reject" in tab.page.locator(".place").first.inner_text()
        tab.page.goto(uploaded)
        reload(tab)
        assert ("not open here" in tab.text(), tiles(tab)) == (True, [])
        give(tab, truth, f"{a}; {b}")
        tab.type("Results file", tmp_path / "kept.segsight")
        tab.click("Score and inspect")
        assert [review.mark for review in segsight.Cohort.open(tmp_path / "kept.segsight").reviews().values()] == [
            "Reject"
        ]
        tab.visit("Open")
        for _ in range(2):
            tab.click("Remove", exact=False)
            tab.click("Remove it")
        assert (list(studies.iterdir()), (tmp_path / "kept.segsight").exists()) == ([], True)


def test_the_owner_s_uploads_outlast_their_tabs(monkeypatch):
    from segsight.pages.state import uploads

    folder, later = uploads.store([], "reference"), time.monotonic() + 2 * uploads.GRACE
    uploads.hold([folder])
    monkeypatch.setattr(uploads.time, "monotonic", lambda: later)
    uploads.remove_unused()
    assert folder.exists()
    uploads.remove_all()
    assert not folder.exists()


@pytest.mark.long
def test_saved_results_take_new_files_only_on_a_refresh_and_bad_ones_are_named(tmp_path, open_tab, command):
    truth, a, b = folders(tmp_path, 3)
    late = (a / "case001.nii.gz").rename(tmp_path / "late.nii.gz")
    (b / "case000.nii.gz").write_bytes(b"no image")
    command("score", truth, a, b, "-o", tmp_path / "s.csv")
    late.rename(a / "case001.nii.gz")
    save(b / "case002.nii.gz", organs())
    with dashboard(tmp_path / "s.segsight") as server:
        tab = open_tab(server.url)
        assert all(
            words in tab.text()
            for words in ("1 missing prediction", "case002 have changed or moved, so they are left out")
        )
        tab.click("refresh", exact=False)
        assert not any(words in tab.text() for words in ("1 missing prediction", "have changed"))
        tab.compare()
        assert tab.page.locator(".ss-lead").inner_text() == segsight.evaluate_cohort(truth, [a, b]).verdict("hd95")
        tab.click("case000 (unusable prediction)", exact=False)
        assert ("b could not be scored" in tab.text(), tiles(tab)) == (True, [])
        tab.click("Reject", "radio")
        tab.visit("Conventions")
        assert ("b could not be scored" in tab.text(), "HD95 is" in tab.text()) == (True, False)
    assert list(segsight.Cohort.open(tmp_path / "s.segsight").reviews()) == [("case000", "b")]


def test_each_dropped_prediction_is_a_method(tmp_path, server, open_tab):
    nifti = [save(tmp_path / f"{folder}/pred.nii.gz", organs(shift=shift) == 1) for shift, folder in enumerate("ab")]
    segs = [writers.dicom_seg(tmp_path / f"{name}.dcm", organs(), affine()) for name in ("left", "right")]
    square = ("CLOSED_PLANAR", [(x, y, 4) for x, y in ((3, 4), (8, 4), (8, 13), (3, 13))])
    contours = writers.rtstruct(tmp_path / "rs.dcm", {"body": [square]}, affine())
    tab = open_tab(server.url)
    for reference, predictions, methods in (
        (contours, nifti, ["pred", "pred 2"]),
        (save(tmp_path / "truth.nii", organs()), segs, ["left", "right"]),
    ):
        tab.visit("Open")
        tab.drop("reference", reference)
        tab.drop("prediction", *predictions)
        tab.click("Score and inspect")
        tab.page.get_by_role("combobox", name="Method").click()
        assert sorted(tab.page.get_by_role("option").all_inner_texts()) == methods
        tab.page.keyboard.press("Escape")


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


def test_messages_name_the_dashboard_s_controls(tmp_path, open_tab):
    truth, a = folders(tmp_path, 2, ["a"])
    save(a / "case001.nii.gz", organs(), np.eye(4))
    shutil.copy(truth / "case000.nii.gz", a)
    with dashboard(truth, a) as server:
        text = open_tab(server.url).text()
    assert (f"(“{OPTIONS['reference_geometry'].label}”)" in text, "--" in text, "=True" in text) == (True, False, False)


@pytest.mark.long
def test_a_results_file_is_followed_and_its_marks_stay_its_own(tmp_path, open_tab):
    truth, a, b = folders(tmp_path, 3)
    results = tmp_path / "rater.segsight"

    def mark(word):
        tab.compare()
        tab.page.locator(".place", has_text="case002a ·").first.click()
        tab.settle()
        tab.click(word, "radio")
        tab.visit("Cohort")

    with dashboard(truth, a, b) as server:
        tab = open_tab(server.url)
        private = tab.page.url
        mark("Reject")
        give(tab, truth, f"{b}; {a}")
        tab.type("Results file", results)
        tab.click("Score and inspect")
        assert segsight.Cohort.open(results).reviews()["case002", "a"].mark == "Reject"
        mark("Accept")
        later = segsight.evaluate_cohort(truth, {"a": a, "b": b, "c": truth}, save=results, convention="medpy")
        later.review("case002", "a", "mark", "")
        tab.click("refresh", exact=False)
        tab.click("Distributions", "tab")
        assert tab.page.locator(".ss-lead").inner_text() == later.verdict("hd95")
        saved = segsight.Cohort.open(results)
        assert (saved.methods, saved.protocol.convention, saved.reviews()) == (["a", "b", "c"], "medpy", {})

        save(a / "case001.nii.gz", organs(shift=3))
        tab.go(f"cohort?{private.partition('?')[2]}&tolerance=3")
        assert "case001 have changed" in tab.text()
        tab.click("Refresh", exact=False)
        tab.compare()
        assert tab.page.locator(".ss-lead").inner_text() == segsight.evaluate_cohort(truth, [a, b]).verdict("hd95")
        assert "Reject" in tab.page.locator(".place", has_text="case002a ·").first.inner_text()


def test_a_pair_opens_with_one_bad_method_and_under_any_spelling_of_a_convention(tmp_path, open_files):
    (bad := tmp_path / "bad.nii").write_bytes(b"no image")
    tab = open_files(save(tmp_path / "r.nii", organs()), f"{bad}; {save(tmp_path / 'good.nii', organs())}")
    assert (tiles(tab)[0], "bad could not be scored" in tab.text()) == ("1.000", True)
    tab.go(f"?{tab.page.url.partition('?')[2]}&convention=DeepMind")
    assert tab.page.get_by_role("combobox", name="Convention").input_value() == "deepmind"


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGHUP])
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
