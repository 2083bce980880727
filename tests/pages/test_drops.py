"""Dropped files: what they are taken for, and how long they and their marks last."""

import time

import pytest
import writers
from phantoms import affine, folders, organs, save

import segsight
from segsight.pages.state import uploads, workspace


def latest():
    return workspace.owners().in_use()[0].study


def cases(folder):
    return sorted(folder.iterdir())


def test_drops_survive_a_change_of_task_and_of_page(app, tmp_path):
    tab = app.tab("open")
    tab.type("Reference: path", save(tmp_path / "truth.nii", organs()))
    tab.type("Predictions: path", save(tmp_path / "typed.nii", organs(shift=1)))
    tab.drop("prediction", save(tmp_path / "dropped.nii", organs()))
    tab.click("Registrations")
    tab.click("Segmentations")
    tab.visit("Learn")
    tab.visit("Open")
    assert "The dropped files are used, and the path is not." in tab.text()
    tab.click("Score and inspect")
    assert latest().methods == ["dropped"]


def test_a_drop_that_is_taken_out_is_deleted(app, tmp_path):
    tab = app.tab("open")
    tab.drop("prediction", save(tmp_path / "dropped.nii", organs()))
    (drop,) = tab.test.session_state["drafts"]["segmentation"]["prediction"].drops
    tab.click("Take out dropped.nii")
    assert "dropped.nii" not in tab.text()
    assert not drop.folder.exists()


def test_beside_a_typed_folder_a_drop_is_one_method(app, tmp_path):
    truth, a = folders(tmp_path, 4, ["a"])
    tab = app.tab("open")
    tab.type("Reference: path", truth)
    tab.drop("prediction", *cases(a)[:3])
    tab.click("Score and inspect")
    assert latest().methods == ["prediction"]
    assert sum(case.is_predicted for case in latest().cases) == 3


def test_each_dropped_set_of_cases_is_a_method_and_references_add_up(app, tmp_path):
    truth, a, b = folders(tmp_path, 3)
    tab = app.tab("open")
    tab.drop("reference", *cases(truth)[:2])
    tab.drop("reference", *cases(truth)[1:])
    tab.drop("prediction", *cases(a))
    tab.drop("prediction", *cases(b))
    tab.click("Score and inspect")
    assert latest().methods == ["prediction", "prediction 2"]
    assert len(latest().cases) == 3
    for case in latest().cases:
        assert case.methods["prediction 2"]["prediction"].read_bytes() == (b / f"{case.name}.nii.gz").read_bytes()


def test_two_methods_cases_in_one_drop_are_refused(app, tmp_path):
    truth, a, b = folders(tmp_path, 2)
    tab = app.tab("open")
    tab.drop("reference", *cases(truth))
    tab.drop("prediction", *cases(a), *cases(b))
    assert "Several files of one drop are called case000.nii.gz" in tab.text()
    assert not tab.widgets("Score and inspect")


def test_a_header_and_its_data_may_be_dropped_one_after_the_other(app, tmp_path):
    header = writers.write(tmp_path / "model.mhd", organs(), affine())
    tab = app.tab("open")
    tab.drop("reference", save(tmp_path / "truth.nii", organs()))
    tab.drop("prediction", header)
    tab.drop("prediction", header.with_suffix(".zraw"))
    tab.click("Score and inspect")
    assert latest().methods == ["model"]
    assert tab.tiles()[0] == "1.000"


def test_each_dropped_prediction_of_one_case_is_a_method(app, tmp_path):
    nifti = [save(tmp_path / f"{folder}/pred.nii.gz", organs(shift=shift) == 1) for shift, folder in enumerate("ab")]
    segs = [writers.dicom_seg(tmp_path / f"{name}.dcm", organs(), affine()) for name in ("left", "right")]
    square = ("CLOSED_PLANAR", [(x, y, 4) for x, y in ((3, 4), (8, 4), (8, 13), (3, 13))])
    contours = writers.rtstruct(tmp_path / "rs.dcm", {"body": [square]}, affine())
    tab = app.tab("open")
    for reference, predictions, methods in (
        (contours, nifti, ["pred", "pred 2"]),
        (save(tmp_path / "truth.nii", organs()), segs, ["left", "right"]),
    ):
        tab.visit("Open")
        tab.drop("reference", reference)
        tab.drop("prediction", *predictions)
        tab.click("Score and inspect")
        assert sorted(tab.widget("Method").options) == methods


@pytest.mark.parametrize("way", ["the command", "the Open page", "its address"])
def test_results_of_uploads_open_with_their_scores_and_marks(app, tmp_path, way):
    truth, a = folders(tmp_path, 3, ["a"])
    results = tmp_path / "up.segsight"
    tab = app.tab("open")
    tab.drop("reference", *cases(truth))
    tab.drop("prediction", *cases(a))
    tab.type("Results file", results)
    tab.click("Score and inspect")
    address = tab.address
    tab.click("How good is it?")
    verdict = tab.words("lead")
    tab.click_row("worst", "case002")
    tab.click("Reject")

    if way == "the command":
        tab = app.start(results).tab()
    elif way == "its address":
        tab = app.start().tab(address)
    else:
        tab = app.start().tab("open")
        tab.click("Saved results")
        tab.type("Saved results: path", results)
        tab.click("Open")
    assert tab.page == "cohort"
    tab.click("How good is it?")
    assert tab.words("lead") == verdict
    assert "Reject" in next(row for row in tab.rows("worst") if "case002" in row)
    assert segsight.Cohort.open(results).reviews()["case002", "prediction"].mark == "Reject"


def test_the_list_says_that_the_marks_of_uploads_do_not_last(app, tmp_path):
    truth, a = folders(tmp_path, 2, ["a"])
    tab = app.tab("open")
    tab.drop("reference", *cases(truth))
    tab.drop("prediction", *cases(a))
    tab.click("Score and inspect")
    tab.visit("Open")
    assert "Their files, scores and marks last only until the dashboard ends." in tab.text()
    assert "are kept in" not in tab.text()


def test_an_upload_goes_once_no_tab_has_used_it_for_a_while(monkeypatch):
    folder = uploads.store([], "reference")
    uploads.remove_unused()
    assert folder.exists()
    later = time.monotonic() + uploads.GRACE + 1
    monkeypatch.setattr(uploads.time, "monotonic", lambda: later)
    uploads.remove_unused()
    assert not folder.parent.exists()


def test_the_owner_s_uploads_outlast_their_tabs(monkeypatch):
    folder = uploads.store([], "reference")
    later = time.monotonic() + 2 * uploads.GRACE
    uploads.hold([folder])
    monkeypatch.setattr(uploads.time, "monotonic", lambda: later)
    uploads.remove_unused()
    assert folder.exists()
    uploads.remove_all()
    assert not folder.exists()
