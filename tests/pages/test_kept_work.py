"""The pages keep marks and tables, say when files have changed, and export what they show."""

import shutil

import numpy as np
import pytest
from phantoms import folders, organs, save

import segsight
from segsight import InputError

OLDER = "Older than its files"


def inspect(tab, case, method):
    study = tab.test.query_params["study"]
    tab.go(f"case?case={study}/{case}&method={method}")


def mark_on(tab):
    return tab.value("Mark")


def test_a_full_stop_in_a_name_does_not_end_the_headline(tmp_path, app):
    truth, model = folders(tmp_path, 4, "a")
    for number in (1, 2):
        save(model / f"case00{number}.nii.gz", organs() * (organs() == 1))
    (tmp_path / "names.csv").write_text("label,name\n2,M. psoas\n")
    tab = app.start(truth, model, "--names", tmp_path / "names.csv").tab()
    first = segsight.evaluate_cohort(truth, model, names=tmp_path / "names.csv").findings()["text"][0]
    assert (tab.data("findings")["rows"][0]["title"], "M. psoas" in first) == (first, True)


def test_a_mark_follows_its_files_into_a_study_with_another_method_and_back(tmp_path, app):
    truth, a, b = folders(tmp_path, 3)
    first = app.start(truth, a).tab()
    inspect(first, "case001", "a")
    first.click("Reject")
    second = app.tab()
    second.open_files(truth, f"{b};{a}")
    inspect(second, "case001", "a")
    assert mark_on(second) == "Reject"
    second.click("Accept")
    first.reload()
    assert mark_on(first) == "Accept"

    later = app.start(truth, f"renamed={a}").tab()
    inspect(later, "case001", "renamed")
    assert mark_on(later) == "Accept"


def test_a_mark_shows_that_it_is_older_than_its_file_until_it_is_confirmed(tmp_path, app):
    truth, a = folders(tmp_path, 3, "a")
    tab = app.start(truth, a).tab()
    inspect(tab, "case001", "a")
    tab.click("Reject")
    assert OLDER not in tab.text()
    save(a / "case001.nii.gz", organs(shift=3))

    tab = app.start(truth, a).tab()
    tab.click("How good is it?")
    assert "Reject (older than its files)" in tab.rows("worst")[0]
    tab.click_row("worst", "case001")
    assert (mark_on(tab), OLDER in tab.text()) == ("Reject", True)
    tab.click(OLDER)
    assert (mark_on(tab), OLDER in tab.text()) == ("Reject", False)


def test_exports_rank_as_the_page_does(tmp_path, app):
    truth, *shifted = folders(tmp_path, 12, ["a", "b"])
    for path in truth.iterdir():
        save(tmp_path / "small" / path.name, organs() * (np.arange(12) % 2 == 0).astype("u1"))
    tab = app.start(truth, *shifted, tmp_path / "small").tab()
    tab.visit("cohort", tab.test.query_params | {"ask": "better", "ranked": "precision", "pooled": "label 2"})
    winner = "Over Precision of label 2, small is first"
    assert tab.words("lead")[0].startswith(winner)
    for label in ("Report, HTML", "Summary, Markdown", "Summary, LaTeX"):
        assert winner in tab.download(label).decode(), label
    assert ",small," in tab.download("Summary, CSV").decode().splitlines()[1]


@pytest.mark.parametrize("is_saved", [True, False])
def test_a_table_of_the_cases_outlasts_the_same_command(tmp_path, app, is_saved):
    given = folders(tmp_path, 4, "a")
    if is_saved:
        segsight.evaluate_cohort(*given, save=tmp_path / "s.segsight")
        given = [tmp_path / "s.segsight"]
    tab = app.start(*given).tab()
    table = b"case,site\ncase000,A\ncase001,A\ncase002,B\ncase003,B\n"
    tab.widget("Add a table of the cases").set_value(("cases.csv", table, "text/csv"))
    tab.run()
    assert "site" in app.start(*given).tab().widget("Group by").options


def test_a_step_that_is_tried_changes_no_file(tmp_path, app):
    truth, a = folders(tmp_path, 3, "a")
    tab = app.start(truth, a).tab()
    tab.choose_tab("What if")
    tab.pick("Steps to try", "largest-component")
    tab.visit("case")
    assert (tab.words("problem"), "largest-component" in " ".join(tab.words("note"))) == ([], True)
    save(a / f"{tab.test.query_params['case'].partition('/')[2]}.nii.gz", organs(shift=3))
    tab.run()
    assert tab.words("problem") == ["Its files have changed since the cohort was scored."]


def test_the_raters_tolerances_are_a_change_that_is_told_and_can_be_undone(tmp_path, app):
    truth, a, rater = folders(tmp_path, 4, ["a", "rater"])
    tab = app.start(truth, a, "--raters", rater).tab()
    suggested = segsight.evaluate_cohort(truth, a, raters=[rater]).suggested_tolerances()["label 1"]
    tab.click("Use these tolerances")
    for page in ("cohort", "case"):
        tab.visit(page)
        assert [f"{suggested:g} mm" in note for note in tab.words("note") if note.startswith("Changed")] == [True]
    tab.click("Undo")
    assert ("Changed on all" in tab.text(), "tolerance" in tab.address) == (False, False)


def test_an_export_of_changed_files_says_so(tmp_path, app):
    truth, a, b = folders(tmp_path, 3)
    tab = app.start(truth, a).tab()
    shutil.copy(b / "case001.nii.gz", a)
    with pytest.raises(InputError, match="case001 have changed or moved"):
        tab.download("Every lesion or object, CSV")


def test_exported_results_keep_their_diagnosis_and_without_one_claim_nothing(tmp_path, app):
    truth, a = folders(tmp_path / "data", 3, "a")
    save(a / "case001.nii.gz", organs() * (organs() == 1))
    segsight.evaluate_cohort(truth, a, save=tmp_path / "bare.segsight")
    tab = app.start(truth, a).tab()
    findings = tab.rows("findings")
    (tmp_path / "exported.segsight").write_bytes(tab.download("Results and marks, to open again"))
    (tmp_path / "data").rename(tmp_path / "moved")

    tab = app.start(tmp_path / "exported.segsight").tab()
    assert (tab.rows("findings"), tab.words("problem"), bool(findings)) == (findings, [], True)
    tab = app.start(tmp_path / "bare.segsight").tab()
    assert ("have changed or moved" in tab.words("problem")[0], "Nothing stands out" in tab.text()) == (True, False)
