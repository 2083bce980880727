"""A mark belongs to its files: it follows them into other studies, and shows when it is older than they are."""

import hashlib
import json
import sqlite3
from pathlib import Path

import format_2_inputs
import pandas
import pytest
from phantoms import folders, organs, save

import segsight
from segsight import Cohort
from segsight.library import dashboard
from segsight.study.storage.recent_studies import RecentStudies

STORED = Path(__file__).parents[1] / "stored"
KEY = ("case001", "b")


@pytest.fixture
def recent(tmp_path, monkeypatch):
    studies = RecentStudies(tmp_path / "recent")
    monkeypatch.setattr(dashboard, "users_recent_studies", lambda: studies)
    monkeypatch.setattr(dashboard, "_start", lambda settings, variables: None)
    return studies


def taken(recent, cohort):
    """The marks that a cohort gets from the recent studies."""
    cohort.store.take_later(recent.reviews_elsewhere(cohort.run, cohort.store))
    return cohort.reviews()


def test_the_dashboard_gets_a_cohort_s_marks_diagnosis_and_table_of_cases(tmp_path, recent):
    cohort = segsight.evaluate_cohort(*folders(tmp_path, 3, "a"))
    cohort.review("case001", "a", "note", "Look at the edge.")
    budget = cohort.error_budget()
    segsight.view(cohort.with_metadata(pandas.DataFrame({"case": ["case000", "case002"], "site": ["A", "B"]})))
    (tmp_path / "a").rename(tmp_path / "moved")
    (entry,) = RecentStudies(recent.folder).entries()
    store = recent.store(entry.study)
    shown = Cohort(entry.run, store.records(entry.run.all_keys), store).described(entry.metadata)
    assert (shown.reviews(), shown.attributes["site"].tolist()) == (cohort.reviews(), ["A", "", "B"])
    assert shown.error_budget().equals(budget)


def test_a_mark_follows_its_files_under_any_name_and_no_others(tmp_path, recent):
    truth, a, b = folders(tmp_path, 3)
    first = segsight.evaluate_cohort(truth, b, save=tmp_path / "first.segsight")
    first.review(*KEY, "mark", "Reject")
    segsight.view(first)
    renamed = segsight.evaluate_cohort(truth, {"b": a, "new": b}, postprocess="largest-component")
    assert taken(recent, renamed) == {("case001", "new"): ("Reject", "")}
    assert taken(recent, segsight.evaluate_cohort(a, b)) == {}  # Against another reference.
    assert taken(recent, segsight.evaluate_cohort(truth, b, raters=[a])) == {KEY: ("Reject", "")}


def test_the_later_of_two_marks_wins_and_so_does_clearing_one(tmp_path, recent):
    truth, a, b = folders(tmp_path, 3)
    alone, both = (
        segsight.evaluate_cohort(truth, methods, save=tmp_path / f"{len(methods)}.segsight")
        for methods in ([b], [a, b])
    )
    segsight.view(alone), segsight.view(both)
    alone.review(*KEY, "mark", "Reject")
    both.review(*KEY, "mark", "Accept")
    assert [taken(recent, both), taken(recent, alone)] == [{KEY: ("Accept", "")}] * 2
    alone.review(*KEY, "mark", "")
    assert [taken(recent, alone), taken(recent, both)] == [{}, {}]


def test_marks_go_with_their_files_when_two_methods_change_names(tmp_path):
    (truth, a, b), saved = folders(tmp_path, 3), tmp_path / "s.segsight"
    segsight.evaluate_cohort(truth, [a, b], save=saved).review(*KEY, "mark", "Reject")
    assert segsight.evaluate_cohort(truth, {"a": b, "b": a}, save=saved).reviews() == {("case001", "a"): ("Reject", "")}


@pytest.mark.parametrize("folder", ["b", "truth"])
def test_a_mark_stays_and_says_so_when_its_file_is_written_again(tmp_path, command, folder):
    (truth, a, b), saved = folders(tmp_path, 3), tmp_path / "s.segsight"
    cohort = segsight.evaluate_cohort(truth, [a, b], save=saved)
    cohort.review(*KEY, "mark", "Reject")
    cohort.review("case002", "b", "mark", "Accept")
    save(a / "case001.nii.gz", organs(shift=1))
    assert cohort.outdated_reviews() == set()

    save(tmp_path / folder / "case001.nii.gz", organs(shift=3))
    assert cohort.outdated_reviews() == {KEY}
    command("score", truth, a, b, "-o", tmp_path / "s.csv")
    rows = pandas.read_csv(tmp_path / "s.csv").query("review_is_outdated")
    assert rows[["case", "method", "mark"]].drop_duplicates().to_numpy().tolist() == [[*KEY, "Reject"]]
    command("report", saved, "-o", tmp_path / "r.md")
    assert "Reject (older than its files)" in (tmp_path / "r.md").read_text("utf-8")

    again = Cohort.open(saved)
    again.review(*KEY, "note", "A note does not confirm the mark.")
    assert again.outdated_reviews() == {KEY}
    again.review(*KEY, "mark", "Reject")
    assert again.outdated_reviews() == set()


def test_a_mark_is_not_outdated_by_a_folder_that_moves(tmp_path):
    truth, a, b = folders(tmp_path, 3)
    cohort = segsight.evaluate_cohort(truth, [a, b])
    cohort.review(*KEY, "mark", "Reject")
    b.rename(tmp_path / "moved")
    assert (cohort.reviews(), cohort.outdated_reviews()) == ({KEY: ("Reject", "")}, set())


def test_a_mark_of_format_2_is_known_to_be_older_after_a_new_run(tmp_path):
    format_2_inputs.write(tmp_path)
    with sqlite3.connect(tmp_path / "s.segsight") as database:
        database.executescript((STORED / "format_2.sql").read_text("utf-8"))
    assert Cohort.open(tmp_path / "s.segsight").outdated_reviews() == set()
    (tmp_path / "model/c1.bmp").write_bytes((tmp_path / "model/c2.bmp").read_bytes())
    again = segsight.evaluate_cohort(tmp_path / "truth", tmp_path / "model", save=tmp_path / "s.segsight")
    assert (again.reviews(), again.outdated_reviews()) == (
        {("c1", "model"): ("Reject", "too small")},
        {("c1", "model")},
    )


def test_a_recent_study_of_format_1_opens_whole_with_its_marks(tmp_path, recent):
    """Release 0.2.0.dev0 wrote both files. It named a store by this hash of the folders."""
    truth, a, b = folders(tmp_path, 3)
    inputs = [{"reference": str(truth)}, {"a": {"prediction": str(a)}, "b": {"prediction": str(b)}}, "None", []]
    name = hashlib.sha256(json.dumps(inputs, sort_keys=True).encode()).hexdigest()[:32]
    with sqlite3.connect(recent.folder / f"{name}.segsight") as database:
        database.executescript((STORED / "recent_1.sql").read_text("utf-8"))
    text = (STORED / "recent_1.json").read_text("utf-8").replace("ROOT", json.dumps(str(tmp_path))[1:-1])
    (recent.folder / "0123456789.json").write_text(text, "utf-8")

    (entry,) = recent.entries()
    store = recent.store(entry.study)
    cohort = Cohort(entry.run, store.records(entry.run.all_keys), store).described(entry.metadata)
    fresh = segsight.evaluate_cohort(truth, [a, b], metrics="dice,hd95")
    marks = {KEY: ("Reject", "leaks, 左")}
    assert (cohort.reviews(), entry.changes, cohort.attributes["site"].tolist()) == (
        marks,
        {"tolerance": "3"},
        [*"AAB"],
    )
    pandas.testing.assert_frame_equal(cohort.table, fresh.table)
    assert taken(recent, segsight.evaluate_cohort(truth, b)) == marks
    diagnosed = fresh.failures()
    a.rename(tmp_path / "moved")
    pandas.testing.assert_frame_equal(cohort.failures(), diagnosed)
