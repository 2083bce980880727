"""What belongs to a study, and what is still there the next day."""

import shutil
import stat

import numpy as np
import pytest
from phantoms import ball, folders, organs, save

import segsight
from segsight.options import OPTIONS

COMPARE = "Who is better?"


def test_a_clicked_threshold_holds_on_every_page_and_after_a_reload(app, tmp_path):
    soft = sum(ball((30, 30, 20), (15, 15, 10), radius) for radius in range(3, 10)) / 7
    paths = save(tmp_path / "r.nii", soft > 0.5), save(tmp_path / "p.nii", soft)
    tab = app.tab("open")
    tab.open_files(*paths)
    tab.choose_tab("Threshold")
    tab.event("threshold", {"kind": "click", "value": {"x": 0.15}})
    hd95 = segsight.evaluate(*paths, threshold=0.15).score("hd95")
    assert hd95 > 0
    assert tab.tiles()[1] == f"{hd95:.2f} mm"
    assert "for p, threshold: 0.15" in tab.text()
    tab.visit("Conventions")
    tab.reload()
    assert f"HD95 is {hd95:.2f} mm under monai" in tab.text()
    tab.visit("Case")
    assert tab.tiles()[1] == f"{hd95:.2f} mm"
    tab.click("Undo")
    assert tab.tiles()[1] == "0.00 mm"


def test_studies_and_marks_outlast_the_server_until_they_are_removed(app, tmp_path):
    truth, a, b = folders(tmp_path, 3)
    tab = app.start(truth, a, b).tab()
    tab.click(COMPARE)
    cohort = tab.address
    verdict = tab.words("lead")
    tab.click_row("worst")
    tab.click("Reject")
    tab.click("step1")
    tab.click("step1")
    assert "Case 3 of 3" in tab.text()
    assert tab.widget("step1").disabled
    tab.visit("Open")
    tab.drop("reference", truth / "case000.nii.gz")
    tab.drop("prediction", a / "case000.nii.gz")
    tab.click("Score and inspect")
    uploaded = tab.address
    visitor = app.tab(cohort, "visitor-1")
    assert "not open here" in visitor.text()
    visitor.visit("Open")
    visitor.drop("reference", truth / "case001.nii.gz")
    visitor.drop("prediction", a / "case001.nii.gz")
    visitor.click("Score and inspect")
    assert stat.S_IMODE(app.studies.stat().st_mode) == 0o700
    assert sorted(path.suffix for path in app.studies.iterdir()) == [".json", ".segsight"]

    tab = app.start().tab(cohort)
    assert tab.words("lead") == verdict != []
    assert "Reject" in tab.rows("worst")[0]
    tab.go(uploaded)
    assert "not open here" in tab.text()
    assert tab.tiles() == []
    tab.visit("Open")
    tab.type("Reference: path", truth)
    tab.type("Predictions: path", f"{a}; {b}")
    tab.type("Results file", tmp_path / "kept.segsight")
    tab.click("Score and inspect")
    assert [review.mark for review in segsight.Cohort.open(tmp_path / "kept.segsight").reviews().values()] == ["Reject"]
    tab.visit("Open")
    for _ in range(2):
        tab.click("Remove it")
    assert list(app.studies.iterdir()) == []
    assert (tmp_path / "kept.segsight").exists()


@pytest.mark.parametrize("folder", ["truth", "a"])
def test_a_file_that_moved_overnight_counts_only_after_a_refresh(app, tmp_path, folder):
    tab = app.start(*folders(tmp_path, 3)).tab()
    tab.click(COMPARE)
    verdict = tab.words("lead")
    (tmp_path / folder / "case001.nii.gz").rename(tmp_path / "moved.nii.gz")
    tab = app.start().tab(tab.address)
    assert tab.words("lead") == verdict != []
    tab.click(":material/refresh:")
    assert tab.words("lead") != verdict


def test_saved_results_take_new_files_only_on_a_refresh_and_bad_ones_are_named(app, tmp_path, command):
    truth, a, b = folders(tmp_path, 3)
    late = (a / "case001.nii.gz").rename(tmp_path / "late.nii.gz")
    (b / "case000.nii.gz").write_bytes(b"no image")
    command("score", truth, a, b, "-o", tmp_path / "s.csv")
    late.rename(a / "case001.nii.gz")
    save(b / "case002.nii.gz", organs())
    tab = app.start(tmp_path / "s.segsight").tab()
    assert "1 missing prediction" in tab.text()
    assert "case002 have changed or moved, so they are left out" in tab.text()
    tab.click(":material/refresh:")
    assert not any(words in tab.text() for words in ("1 missing prediction", "have changed"))
    tab.click(COMPARE)
    assert tab.words("lead") == [segsight.evaluate_cohort(truth, [a, b]).verdict("hd95")]
    tab.click_row("worst", "case000 (unusable prediction)")
    assert "b could not be scored" in tab.text()
    assert tab.tiles() == []
    tab.click("Reject")
    tab.visit("Conventions")
    assert "b could not be scored" in tab.text()
    assert "HD95 is" not in tab.text()
    assert list(segsight.Cohort.open(tmp_path / "s.segsight").reviews()) == [("case000", "b")]


def test_messages_name_the_dashboard_s_controls(app, tmp_path):
    truth, a = folders(tmp_path, 2, ["a"])
    save(a / "case001.nii.gz", organs(), np.eye(4))
    shutil.copy(truth / "case000.nii.gz", a)
    text = app.start(truth, a).tab().text()
    assert f"(“{OPTIONS['reference_geometry'].label}”)" in text
    assert "--" not in text
    assert "=True" not in text


def test_a_results_file_is_followed_and_its_later_marks_reach_the_same_files_elsewhere(app, tmp_path):
    truth, a, b = folders(tmp_path, 3)
    results = tmp_path / "rater.segsight"

    def mark(word):
        tab.click(COMPARE)
        tab.click_row("worst", "case002 a ·")
        tab.click(word)
        tab.visit("Cohort")

    tab = app.start(truth, a, b).tab()
    private = tab.address
    mark("Reject")
    tab.visit("Open")
    tab.type("Reference: path", truth)
    tab.type("Predictions: path", f"{b}; {a}")
    tab.type("Results file", results)
    tab.click("Score and inspect")
    assert segsight.Cohort.open(results).reviews()["case002", "a"].mark == "Reject"
    mark("Accept")
    later = segsight.evaluate_cohort(truth, {"a": a, "b": b, "c": truth}, save=results, convention="medpy")
    later.review("case002", "a", "mark", "")
    tab.click(":material/refresh:")
    tab.choose_tab("Distributions")
    assert tab.words("lead") == [later.verdict("hd95")]
    saved = segsight.Cohort.open(results)
    assert (saved.methods, saved.protocol.convention, saved.reviews()) == (["a", "b", "c"], "medpy", {})

    save(a / "case001.nii.gz", organs(shift=3))
    tab.go(f"{private}&tolerance=3")
    assert "case001 have changed" in tab.text()
    tab.click("Refresh")
    tab.click(COMPARE)
    assert tab.words("lead") == [segsight.evaluate_cohort(truth, [a, b]).verdict("hd95")]
    assert "Reject" not in next(row for row in tab.rows("worst") if "case002 a ·" in row)  # It was taken back.
    later.review("case002", "a", "mark", "Unsure")
    tab = app.tab(private)
    tab.click(COMPARE)
    assert "Unsure" in next(row for row in tab.rows("worst") if "case002 a ·" in row)


def test_a_pair_opens_with_one_bad_method_and_under_any_spelling_of_a_convention(app, tmp_path):
    (bad := tmp_path / "bad.nii").write_bytes(b"no image")
    tab = app.tab("open")
    tab.open_files(save(tmp_path / "r.nii", organs()), f"{bad}; {save(tmp_path / 'good.nii', organs())}")
    assert tab.tiles()[0] == "1.000"
    assert "bad could not be scored" in tab.text()
    tab.go(f"{tab.address}&convention=DeepMind")
    assert tab.value("Convention") == "deepmind"
