"""Further passes: files that have changed are said to be so and count as nothing, and what was found is kept."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from phantoms import folders, organs, save

import segsight
from segsight import Cohort, InputError
from segsight.library.conventions import under_each_convention
from segsight.study.running import analyses, loading

CUBE = np.pad(np.ones((10, 10, 10), "u1"), (6, 16))


@pytest.fixture
def islands(tmp_path):
    """Saved results of eight cubes of 1,000 voxels, each predicted with an island of 64."""
    predicted = CUBE.copy()
    predicted[26:30, 26:30, 26:30] = 1
    for number in range(8):
        save(tmp_path / f"truth/case{number}.nii.gz", CUBE, np.eye(4))
        save(tmp_path / f"unet/case{number}.nii.gz", predicted, np.eye(4))
    segsight.evaluate_cohort(tmp_path / "truth", tmp_path / "unet", save=tmp_path / "s.segsight")
    return tmp_path


def island_row(cohort):
    row = cohort.error_budget("dice").query("kind == 'stray island'").iloc[0]
    return [row["cases"], row["n"], row["score"], row["if_corrected"]]


def test_predictions_that_were_written_again_are_left_out_of_the_budget_and_named(islands, command):
    for number in range(4):
        save(islands / f"unet/case{number}.nii.gz", np.roll(CUBE, 4, 0), np.eye(4))
    cohort = Cohort.open(islands / "s.segsight")
    with pytest.warns(UserWarning, match="case0, case1, case2, case3 have changed or moved"):
        assert island_row(cohort) == pytest.approx([4, 4, 2000 / 2064, 1])
    status, out, err = command("score", islands / "s.segsight", "--failures")
    assert (status, out.count("have changed or moved"), "in 4 of 4 cases" in " ".join(out.split())) == (0, 1, True)
    assert "Warning" not in err


@pytest.mark.parametrize(
    "ask",
    [
        Cohort.error_budget,
        Cohort.findings,
        Cohort.patterns,
        Cohort.failures,
        Cohort.confusions,
        Cohort.lesion_recall,
        Cohort.lesions,
        Cohort.show,
        segsight.plots.qualitative,
        under_each_convention,
    ],
    ids=lambda ask: ask.__name__,
)
def test_predictions_that_have_moved_give_no_answer(islands, ask):
    (islands / "unet").rename(islands / "elsewhere")
    with pytest.raises(InputError, match="have changed or moved since they were scored") as refusal:
        ask(Cohort.open(islands / "s.segsight"))
    assert str(pickle.loads(pickle.dumps(refusal.value))) == str(refusal.value)


def test_a_report_on_moved_files_has_the_scores_and_says_why_it_has_no_findings(islands, command):
    (islands / "unet").rename(islands / "elsewhere")
    assert command("report", islands / "s.segsight", "-o", islands / "r.md")[0] == 0
    text = (islands / "r.md").read_text("utf-8")
    findings = text.partition("## What to fix first")[2].partition("##")[0]
    assert ("0.969" in text, "have changed or moved" in findings, "Nothing stands out" in text) == (True, True, False)


def test_a_copy_of_the_results_holds_every_further_pass(tmp_path):
    truth, a, rater = folders(tmp_path / "data", 4, ["a", "rater"])
    cohort = segsight.evaluate_cohort(truth, a, raters=[rater])

    def answers(one):
        return one.error_budget(), one.lesions(), one.agreement(), under_each_convention(one)["medpy"].table

    before = answers(cohort)
    (tmp_path / "copy.segsight").write_bytes(cohort.to_bytes())
    (tmp_path / "data").rename(tmp_path / "moved")
    assert all(map(lambda old, new: old.equals(new), before, answers(Cohort.open(tmp_path / "copy.segsight"))))


def test_an_analysis_of_another_revision_is_made_again_once(tmp_path, monkeypatch):
    saved = tmp_path / "s.segsight"
    segsight.evaluate_cohort(*folders(tmp_path, 3, "a"), save=saved).lesions()
    read, load_case = [], loading.load_case
    monkeypatch.setattr(loading, "load_case", lambda *given, **more: read.append(1) or load_case(*given, **more))

    def reads():
        read.clear()
        Cohort.open(saved).lesions()
        return len(read)

    counts = [reads()]
    monkeypatch.setattr(analyses, "LESIONS", replace(analyses.LESIONS, revision=analyses.LESIONS.revision + 1))
    assert [*counts, reads(), reads()] == [0, 3, 0]


def test_only_the_method_whose_file_changed_cannot_be_opened(tmp_path):
    truth, a, b = folders(tmp_path, 2)
    cohort = segsight.evaluate_cohort(truth, [a, b])
    save(b / "case001.nii.gz", organs(shift=3))
    assert cohort.open_case("case001", ["a"]).table["dice"].tolist() == cohort.table["dice"][4:6].tolist()
    with pytest.raises(InputError, match="case001 have changed"):
        cohort.open_case("case001")
