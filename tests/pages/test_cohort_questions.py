"""The Cohort page with missing and unreadable files, with a table of the cases, and beside another tab."""

import json

import pandas
from phantoms import folders, organs, save
from planted import cohort_folders

import segsight


def test_a_missing_prediction_is_left_out_counted_again_and_found_on_a_refresh(app, tmp_path):
    truth, model = folders(tmp_path, 4, "a")
    late = (model / "case001.nii.gz").rename(tmp_path / "late.nii.gz")
    tab = app.start(truth, model).tab()
    assert "n = 4 cases. Failures: 1 missing prediction" in tab.text()
    tab.click("Leave out")
    tab.reload()
    assert "n = 3 cases. Failures: none" in tab.text()
    tab.click("Count as failures")
    assert ("n = 4 cases" in tab.text(), "--cases" in tab.text()) == (True, False)
    late.rename(model / "case001.nii.gz")
    tab.click(":material/refresh:")
    assert "Failures: none" in tab.text()


def test_refreshing_keeps_saved_scores_whose_files_are_gone(app, tmp_path):
    for side in ("truth", "model"):
        for case in "ab":
            save(tmp_path / f"{side}/{case}.nii", organs())
    saved = tmp_path / "scores.segsight"
    before = segsight.evaluate_cohort(tmp_path / "truth", tmp_path / "model", save=saved).table
    (tmp_path / "model").rename(tmp_path / "elsewhere")
    tab = app.start(saved).tab("cohort")
    tab.click(":material/refresh:")
    assert all(words in tab.text() for words in ("not where it was: model.", "Failures: none"))
    pandas.testing.assert_frame_equal(segsight.Cohort.open(saved).table, before)


def test_each_side_s_unreadable_file_is_shown_as_that(app, tmp_path):
    given = folders(tmp_path, 4)
    for path in (tmp_path / "truth/case001.nii.gz", tmp_path / "a/case002.nii.gz"):
        path.write_bytes(path.read_bytes()[:60])
    tab = app.start(*given).tab("cohort")
    assert all(words in tab.text() for words in ("case001: The reference cannot", "case002, a: The prediction cannot"))
    tab.click("Who is better?")
    listed = [row["title"] for row in tab.data("worst")["rows"]]
    assert listed[:2] == ["case001 (unusable reference)", "case002 (unusable prediction)"]
    assert "unusable reference: case001" in json.dumps(tab.chart("distributions"))
    tab.choose_tab("Heatmap")
    assert "unusable reference" in json.dumps(tab.chart("heatmap"))


def test_a_mark_on_a_study_that_another_tab_removed_keeps_nothing(app, tmp_path):
    first = app.start(*folders(tmp_path, 3)).tab()
    first.click("Who is better?")
    first.click_row("worst")
    app.tab("open").click("Remove it")
    first.click("Reject")
    assert ("not open here" in first.text(), list(app.studies.iterdir())) == (True, [])
    first.go('?case=brain&by_method={"nobody":{"threshold":0.3}}')
    assert "There is no method nobody" in first.text()


def test_the_open_page_asks_before_it_replaces_marks(app, tmp_path):
    truth, *methods = folders(tmp_path, 3)
    saved = tmp_path / "kept.segsight"
    segsight.evaluate_cohort(truth, methods, save=saved).review("case000", "b", "mark", "Reject")
    tab = app.tab("open")
    for label, value in (("Reference: path", truth), ("Predictions: path", methods[0]), ("Results file", saved)):
        tab.type(label, value)
    assert ("holds marks on case000" in tab.text(), "Score and inspect" in tab.text()) == (True, False)
    tab.click("Replace these results")
    tab.click("Score and inspect")
    assert (segsight.Cohort.open(saved).methods, segsight.Cohort.open(saved).reviews()) == (["a"], {})


def test_a_dropped_table_filters_and_groups_every_question(app, tmp_path):
    given = cohort_folders(tmp_path)
    table = pandas.read_csv(tmp_path / "cases.csv").assign(patient=[f"<b>p{number // 2}" for number in range(24)])
    text = table.assign(site=table["site"] + " *$x$*").to_csv(index=False)
    tab = app.start(*given, "--metrics", "dice,hd95").tab("cohort")
    tab.widget("Add a table of the cases").set_value(("cases.csv", text.encode(), "text/csv"))
    tab.run()
    tab.click("Count each case")
    assert any("site D" in row for row in tab.rows("findings"))
    tab.pick("Cases are one patient if they share", "patient")
    assert "n = 12 patients" in tab.text()

    address = tab.address
    only = json.dumps([["site", "A *$x$*"], ["site", "D *$x$*"]])
    tab = app.start().tab(address)
    for question, names in {
        "why": ["Error budget", "Confusion"],
        "where": [""],
        "whom": ["Groups", "Volumes", "Lesions by size"],
        "failures": [""],
        "better": ["Distributions", "Heatmap", "Dice against HD95", "Statistics"],
    }.items():
        for name in names:
            tab.go(f"{address}&only={only}&by=site&ask={question}&tab={name}")
            assert ("of which there are 12" in tab.text(), tab.words("problem")) == (True, [])
    assert "D *$x$*\tmodel\t6" in tab.text()
