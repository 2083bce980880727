"""No output replaces an input, no mark is lost or misplaced, and saved scores stand for the bytes that were scored."""

import io
import os
import shutil
import sqlite3
from pathlib import Path

import format_1_inputs
import format_2_inputs
import numpy as np
import pandas
import pytest
import SimpleITK
import writers
from phantoms import affine, folders, organs, save

import segsight
from segsight import Cohort, InputError
from segsight.report import export
from segsight.study.running import loading

STORED = Path(__file__).parents[1] / "stored"


def contents(root):
    return {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "line",
    [
        "registration --fixed-landmarks fixed/landmarks.csv --moving-landmarks t.csv --landmark-space ras -o fixed",
        "registration --manifest out/summary.csv -o out",
        "registration --fixed-labels truth/case000.nii.gz --moving-labels a/case000.nii.gz -o out",
        "score truth a --cases t.csv -o t.csv",
        "score truth a --cases t.csv -o link.csv",
        "score truth a --names n.csv --summary n.csv",
        "score truth/case000.nii.gz a/case000.nii.gz --names n.csv -o ./fixed/../n.csv",
        "score truth a -o truth/dataset.json",
        "score truth/case000.nii.gz a/case000.nii.gz -o truth/dataset.json",
        "score truth a -o s.csv --summary s.csv",
        "score truth a --summary s.md --summary s.md",
        "report truth a --names n.csv -o r.html --summary n.csv",
        "conventions truth a --names n.csv --summary n.csv",
        "conventions truth a --summary out.docx",
    ],
)
def test_no_output_replaces_an_input_or_another_output(tmp_path, monkeypatch, command, line):
    monkeypatch.chdir(tmp_path)
    folders(tmp_path, 2, "a")
    texts = {"t.csv": "case000\n", "n.csv": "1,liver\n", "truth/dataset.json": '{"labels": {"liver": 1}}'}
    texts |= {"fixed/landmarks.csv": "1,2,3\n", "out/summary.csv": "case,fixed_labels\nc,../truth/case000.nii.gz\n"}
    for name, text in texts.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)
    os.link("t.csv", "link.csv")
    before = contents(tmp_path)
    status, _, err = command(*line.split())
    assert any(words in err for words in ("would be replaced", "would both be written", "does not end in")), err
    assert (status, contents(tmp_path)) == (2, before)


def test_a_registration_writes_only_the_tables_that_it_has(tmp_path, command):
    (tmp_path / "landmarks.csv").write_text("mine")
    sides = "--fixed-labels", save(tmp_path / "f.nii", organs()), "--moving-labels", save(tmp_path / "m.nii", organs())
    assert [command("registration", *sides, "-o", tmp_path)[0] for _ in range(2)] == [0, 0]
    assert ((tmp_path / "landmarks.csv").read_text(), (tmp_path / "structures.csv").exists()) == ("mine", True)


def test_a_registration_neither_keeps_nor_removes_another_run_s_tables_unasked(tmp_path, command):
    fixed, moving = save(tmp_path / "f.nii", organs()), save(tmp_path / "m.nii", organs(shift=1))
    command("registration", "--fixed-labels", fixed, "--moving-labels", moving, "-o", tmp_path / "out")
    again, before = ("registration", "--fixed", fixed, "--moving", moving, "-o", tmp_path / "out"), contents(tmp_path)
    status, _, err = command(*again)
    assert (status, "structures.csv is from another run" in err, contents(tmp_path)) == (2, True, before)
    assert command(*again, "--overwrite")[0] == 0
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["summary.csv"]


def test_marks_follow_a_method_that_is_renamed_and_a_dropped_one_is_named(tmp_path, command):
    (truth, a, b), saved = folders(tmp_path, 3), tmp_path / "s.segsight"
    segsight.evaluate_cohort(truth, [a, b], save=saved).review("case001", "b", "mark", "Reject")
    assert command("score", truth, f"First={a}", f"Second={b}", "-o", saved)[0] == 0
    assert Cohort.open(saved).reviews() == {("case001", "Second"): ("Reject", "")}
    assert command("score", truth, f"Third={a}", "-o", saved)[0] == 2
    assert "no method called First any more" in command("score", truth, f"Second={b}", "-o", saved)[2]


def test_a_private_output_stays_private(tmp_path, command):
    (tmp_path / "s.csv").touch(0o600)
    command("score", *folders(tmp_path, 2, "a"), "-o", tmp_path / "s.csv")
    assert (tmp_path / "s.csv").stat().st_mode & 0o777 == 0o600


def test_marks_never_pass_to_other_files_and_go_only_when_asked(tmp_path, command):
    ours, saved = folders(tmp_path / "ours", 3), tmp_path / "s.segsight"
    theirs = folders(tmp_path / "theirs", 3)
    save(theirs[2] / "case001.nii.gz", organs(shift=3))
    cohort = segsight.evaluate_cohort(ours[0], ours[1:], save=saved)
    cohort.review("case001", "b", "mark", "Reject")
    before = saved.read_bytes()
    for others in (theirs, ours[:2]):
        status, _, err = command("score", *others, "-o", tmp_path / "s.csv")
        assert (status, "holds marks on case001" in err, "--overwrite" in err) == (2, True, True)
    assert saved.read_bytes() == before

    command("score", *ours, "--tolerance", 1, "-o", tmp_path / "s.csv")
    table = pandas.read_csv(tmp_path / "s.csv").dropna(subset="mark")
    assert set(zip(table["case"], table["method"], strict=True)) == {("case001", "b")}
    assert command("score", *theirs, "-o", tmp_path / "s.csv", "--overwrite")[0] == 0
    assert (Cohort.open(saved).reviews(), "mark" in pandas.read_csv(tmp_path / "s.csv")) == ({}, False)
    with pytest.raises(InputError, match="now holds other results"):
        cohort.review("case001", "b", "note", "from a dashboard that is still open")


def test_a_mark_made_during_a_run_is_kept(tmp_path):
    truth, *methods = folders(tmp_path, 2)
    cohort = segsight.evaluate_cohort(truth, methods, save=tmp_path / "s.segsight")

    def mark(done, total):
        cohort.review("case000", "a", "note", "seen")

    again = segsight.evaluate_cohort(truth, methods, save=tmp_path / "s.segsight", tolerance=1, progress=mark)
    assert again.reviews() == {("case000", "a"): ("", "seen")}


def test_scoring_some_cases_keeps_the_others(tmp_path, command):
    arguments, saved = folders(tmp_path, 4), tmp_path / "scores.segsight"
    command("score", *arguments, "-o", tmp_path / "scores.csv")
    Cohort.open(saved).review("case003", "a", "mark", "Accept")
    save(arguments[1] / "case001.nii.gz", organs())
    assert command("score", *arguments, "--cases", "case001", "-o", tmp_path / "scores.json")[0] == 0
    pandas.testing.assert_frame_equal(
        Cohort.open(saved).table, segsight.evaluate_cohort(arguments[0], arguments[1:]).table
    )
    assert ((tmp_path / "scores.json").read_text().count('"case":'), len(Cohort.open(saved).reviews())) == (4, 1)
    status, _, err = command(
        "score", *arguments, "--cases", "case001", "--tolerance", 1, "-o", tmp_path / "scores.json"
    )
    assert (status, "also holds case000, case002, case003" in err, len(Cohort.open(saved).cases)) == (2, True, 4)


def test_a_second_run_into_one_file_is_refused(tmp_path, command):
    (truth, *methods), answers = folders(tmp_path, 2), []

    def intrude(done, total):
        answers.append(command("score", truth, *methods, "-o", tmp_path / "t.json", "--tolerance", 1))

    first = segsight.evaluate_cohort(truth, methods, save=tmp_path / "t.segsight", progress=intrude)
    assert {(status, "Another run is writing" in err) for status, _, err in answers} == {(2, True)}
    pandas.testing.assert_frame_equal(Cohort.open(tmp_path / "t.segsight").table, first.table)


def test_only_what_changed_is_scored_again(tmp_path, monkeypatch):
    truth, a, b = folders(tmp_path, 4)
    read, load_case = [], loading.load_case

    def spy(name, reference, predictions, *rest, **more):
        read.append((name, *predictions))
        return load_case(name, reference, predictions, *rest, **more)

    def scored(**options):
        read.clear()
        segsight.evaluate_cohort(truth, [a, b], save=tmp_path / "kept.segsight", **options)
        return sorted(read)

    monkeypatch.setattr(loading, "load_case", spy)
    assert scored() == [(f"case00{number}", "a", "b") for number in range(4)]
    (a / "case000.nii.gz").touch()
    assert scored() == []
    save(b / "case002.nii.gz", organs())
    opened = Cohort.open(tmp_path / "kept.segsight")
    assert [opened.run.has_changed(job) for job in opened.cases] == [False, False, True, False]
    assert scored() == [("case002", "b")]
    assert len(scored(tolerance=1)) == 4
    read.clear()
    opened = Cohort.open(tmp_path / "kept.segsight")
    assert (opened.protocol.tolerance, len(opened.table), read) == (1, 16, [])


def test_other_bytes_of_the_same_size_and_time_are_scored_again(tmp_path):
    def write(folder, shift):
        (tmp_path / folder).mkdir(parents=True, exist_ok=True)
        for case in "ab":
            header = tmp_path / f"{folder}/{case}.mhd"
            SimpleITK.WriteImage(writers.itk_image(organs(shift=shift), affine()), header)
            header.write_text(header.read_text().replace(f"{case}.raw", f"voxels_{case}.raw"))
            header.with_suffix(".raw").replace(header.with_name(f"voxels_{case}.raw"))
        for path in (tmp_path / folder).iterdir():
            os.utime(path, (1e9, 1e9))
        return tmp_path / folder

    def is_perfect(predictions):
        return (segsight.evaluate_cohort(truth, predictions, save=tmp_path / "s.segsight").table["dice"] == 1).all()

    truth = write("truth", 0)
    assert [is_perfect(write(*run)) for run in (("1/pred", 0), ("2/pred", 1), ("2/pred", 0))] == [True, False, True]


@pytest.mark.parametrize("back", [False, True])
def test_a_file_swapped_during_the_run_is_scored_again(tmp_path, monkeypatch, back):
    truth, model = folders(tmp_path, 2, "a")
    path, load_case, swaps = model / "case000.nii.gz", loading.load_case, [organs(shift=2)]
    original = shutil.copy(path, tmp_path / "original")

    def swap(name, reference, *rest, **more):
        if reference.name != path.name or not swaps:
            return load_case(name, reference, *rest, **more)
        save(tmp_path / "other.nii.gz", swaps.pop()).replace(path)
        case = load_case(name, reference, *rest, **more)
        if back:
            original.replace(path)
        return case

    monkeypatch.setattr(loading, "load_case", swap)
    saved = segsight.evaluate_cohort(truth, model, save=tmp_path / "s.segsight").table
    pandas.testing.assert_frame_equal(saved, segsight.evaluate_cohort(truth, model).table)
    assert (saved["dice"][0] == 1) == back


def test_saved_results_move_with_their_folder_and_have_a_version(tmp_path, command):
    truth, a, b = folders(tmp_path / "old", 3)
    cohort = segsight.evaluate_cohort(truth, [a, b], save=tmp_path / "old/kept.segsight")
    cohort.review("case001", "b", "mark", "Reject"), cohort.review("case001", "b", "note", "=leak")
    path = (tmp_path / "old").rename(tmp_path / "new") / "kept.segsight"
    assert command("report", path, "-o", tmp_path / "r.html")[0] == 0
    assert all(words in (tmp_path / "r.html").read_text("utf-8") for words in ("<td>Reject</td>", 'class="segsight"'))
    assert command("report", path, "--labels", 1, "-o", tmp_path / "r.html")[0] == 2
    command("score", *(path.parent / name for name in ("truth", "a", "b")), "-o", path.with_suffix(".csv"))
    marked = pandas.read_csv(path.with_suffix(".csv")).dropna(subset="mark")[["case", "method", "review"]]
    assert marked.drop_duplicates().to_numpy().tolist() == [["case001", "b", "'=leak"]]
    with sqlite3.connect(path) as database:
        assert database.execute("PRAGMA user_version").fetchone() == (3,)
        database.execute("PRAGMA user_version = 4")
    with pytest.raises(InputError, match="newer segsight"):
        Cohort.open(path)


def restored(folder, name):
    with sqlite3.connect(folder / f"{name}.segsight") as database:
        database.executescript((STORED / f"{name}.sql").read_text("utf-8"))
    return folder / f"{name}.segsight"


def test_the_smallest_results_of_format_1_open(tmp_path):
    cohort = Cohort.open(restored(tmp_path, "format_1"))
    assert cohort.table[["case", "method", "label", "dice"]].to_numpy().tolist()[0] == ["case000", "a", 1, 1]
    assert (cohort.protocol.convention, cohort.reviews()) == ("medpy", {("case001", "a"): ("Accept", "fine")})


def check_holds(exported, name):
    """Every row that release 0.1.0 exported. A prediction's one row of error is now one for each structure."""
    now, then = pandas.read_csv(io.BytesIO(exported)), pandas.read_csv(STORED / name).drop(columns="protocol")
    if "label" in now:
        now["label"] = now["label"].mask(now["status"] == "error")
    pandas.testing.assert_frame_equal(now[then.columns].drop_duplicates(ignore_index=True), then, check_dtype=False)


@pytest.mark.parametrize("name", ["cohort", "registrations"])
def test_results_of_format_1_open_with_every_row_and_mark(tmp_path, command, name):
    format_1_inputs.write(tmp_path)
    path = restored(tmp_path, f"format_1_{name}")
    before, cohort = path.read_bytes(), Cohort.open(path)
    check_holds(export.scores_csv(cohort), f"format_1_{name}.csv")
    if name == "registrations":
        check_holds(export.registration_files(cohort)["summary.csv"], "format_1_pairs.csv")
        check_holds(export.registration_files(cohort)["landmarks.csv"], "format_1_landmarks.csv")
    assert cohort.summary(["dice"]).loc[1, ["n", "failures", "errors"]].tolist() == [4, 1, 0]
    assert (any(map(cohort.run.has_changed, cohort.cases)), path.read_bytes()) == (False, before)
    assert command("report", path, "-o", tmp_path / "r.html")[0] == 1
    assert all(words in (tmp_path / "r.html").read_text("utf-8") for words in ("leaks, 左", 'class="segsight"'))

    marks = cohort.reviews()
    cohort.review("c1", cohort.methods[1], "mark", "Unsure")
    assert (len(marks), Cohort.open(path).reviews()) == (4, marks | {("c1", cohort.methods[1]): ("Unsure", "")})
    np.testing.assert_array_equal(Cohort.open(path).table["dice"], cohort.table["dice"])


def test_results_of_format_2_open_whole_and_keep_their_marks_in_a_new_run(tmp_path):
    format_2_inputs.write(tmp_path)
    cohort = Cohort.open(path := restored(tmp_path, "format_2"))
    marks = {("c1", "model"): ("Reject", "too small")}
    assert (cohort.table["label"].tolist(), cohort.reviews()) == ([1, 1, 1], marks)
    assert cohort.lesions()["dice"].tolist() == pytest.approx(cohort.table["dice"].tolist())
    again = segsight.evaluate_cohort(tmp_path / "truth", tmp_path / "model", metrics="dice,hd95", save=path)
    assert (again.table["label"].tolist(), again.reviews()) == ([255] * 3, marks)
    assert again.table[["dice", "hd95"]].equals(cohort.table[["dice", "hd95"]])


def test_marks_of_format_1_outlast_a_new_run(tmp_path):
    format_1_inputs.write(tmp_path)
    marks = Cohort.open(path := restored(tmp_path, "format_1_cohort")).reviews()
    with pytest.raises(InputError, match="holds marks"):
        segsight.evaluate_cohort(tmp_path / "truth", {"a": tmp_path / "b", "b": tmp_path / "truth"}, save=path)
    assert segsight.evaluate_cohort(tmp_path / "truth", [tmp_path / "a", tmp_path / "b"], save=path).reviews() == marks


def test_a_fold_that_is_scored_alone_never_drops_the_saved_cases(tmp_path, command):
    truth, a, b = folders(tmp_path, 4)
    output = tmp_path / "s.csv"
    command("score", truth, a, b, "-o", output)
    (fold := tmp_path / "fold").mkdir()
    shutil.copy(a / "case001.nii.gz", fold)
    status, _, messages = command("score", truth, fold, "--cases", "predicted", "-o", output)
    assert (status, "also holds case000, case002, case003" in messages) == (2, True)
    assert command("score", truth, b, a, "--cases", "case001", "-o", output)[0] == 0
    assert len(Cohort.open(output.with_suffix(".segsight")).outcomes) == 8


def test_a_mark_on_a_missing_prediction_does_not_pass_to_another_folder_s(tmp_path):
    truth, a, b = folders(tmp_path, 2)
    (a / "case001.nii.gz").rename(tmp_path / "late.nii.gz")
    results = tmp_path / "s.segsight"
    segsight.evaluate_cohort(truth, {"m": a}, save=results).review("case001", "m", "mark", "Reject")
    with pytest.raises(segsight.InputError, match="holds marks on case001"):
        segsight.evaluate_cohort(truth, {"m": b}, save=results)
    (tmp_path / "late.nii.gz").rename(a / "case001.nii.gz")
    assert segsight.evaluate_cohort(truth, {"m": a}, save=results).reviews()["case001", "m"].mark == "Reject"


def test_methods_in_different_units_are_refused_and_neither_fails(tmp_path):
    for case in "xy":
        for folder in ("truth", "bare"):
            (tmp_path / folder).mkdir(exist_ok=True)
            np.save(tmp_path / folder / f"{case}.npy", organs())
        save(tmp_path / f"placed/{case}.nii.gz", organs())
    methods = [tmp_path / "bare", tmp_path / "placed"]
    with pytest.raises(segsight.InputError, match=r"placed states one, but bare does not.*spacing="):
        segsight.evaluate(tmp_path / "truth/x.npy", {folder.name: min(folder.iterdir()) for folder in methods})
    assert segsight.evaluate_cohort(tmp_path / "truth", methods).problems["at_fault"].tolist() == ["reference"] * 2
    assert set(segsight.evaluate_cohort(tmp_path / "truth", methods, spacing=1).table["dice"]) == {1}
