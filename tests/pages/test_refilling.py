"""Opening a study again, with its form filled in."""

import shlex

import pytest
from phantoms import folders, organs, save

from segsight.pages.state import workspace
from segsight.sample_data import FOLDER

BRAIN = FOLDER / "brain"
PAIR = FOLDER / "registration"


def latest():
    return workspace.owners().in_use()[0].study


def test_a_study_of_an_earlier_day_takes_another_option_and_a_further_method(app, tmp_path):
    truth, a, b = folders(tmp_path, 2)
    app.tab().open_files(truth, a)
    tab = app.start().tab("open")
    tab.click("Edit")
    assert tab.value("Reference: path") == str(truth)
    assert tab.value("Predictions: path") == str(a)
    tab.type("Predictions: path", f"{a}; {b}")
    tab.pick("Convention", "medpy")
    tab.click("Score and inspect")
    assert latest().methods == ["a", "b"]
    assert latest().protocol.convention == "medpy"
    assert len(workspace.owners().recent()) == 2


@pytest.mark.parametrize(
    "typed",
    [
        "view {root}/truth {root}/a {root}/b --cases case000,case001 --tolerance 1,2=3 --metrics dice,hd99",
        "view {root}/truth one={root}/a --raters ann={root}/b --consensus majority --postprocess fill-holes",
        "view {root}/truth {root}/a {root}/b --by-method 'a:resample=true; b:mapping=2=1' --region both=1,2 --ignore 3",
        "view {root}/truth/{{case}}.nii.gz {root}/a --spacing 1,2,3 --aliases {root}/aliases.csv --channel-axis last",
        "view --manifest {root}/manifest.csv --labels 1 --metadata {root}/sites.csv",
        "view {brain}/reference.nii.gz {brain}/model_a.nii.gz --image {brain}/image.nii.gz --names {brain}/names.csv",
        "registration --view --fixed-labels {pair}/fixed_labels.nii.gz --moving-labels {pair}/moving_labels.nii.gz"
        " --transform {pair}/affine.tfm --transform both={pair}/affine.tfm+{pair}/deformable.nii.gz --reverse-chain",
    ],
)
def test_a_refilled_form_gives_the_same_study(app, tmp_path, typed):
    folders(tmp_path, 3)
    (tmp_path / "aliases.csv").write_text("liver,Leber\nspleen\n")
    (tmp_path / "sites.csv").write_text("case,site\nc0,north\nc1,south\n")
    rows = [f"c{number},a,truth/case00{number}.nii.gz,a/case00{number}.nii.gz" for number in range(2)]
    (tmp_path / "manifest.csv").write_text("\n".join(["case,method,reference,prediction", *rows]))
    app.start(command=shlex.split(typed.format(root=tmp_path, brain=BRAIN, pair=PAIR)))
    (launched,) = workspace.owners().recent()
    tab = app.tab("open")
    tab.click("Edit")
    tab.unfold(*(fold.label for fold in tab.test.expander if fold.key))
    tab.click("Score and inspect")
    assert tab.page != "open"
    assert [study.key for study in workspace.owners().recent()] == [launched.key]


def test_the_form_has_what_was_changed_on_the_study_s_pages(app, tmp_path):
    tab = app.tab()
    tab.open_files(save(tmp_path / "truth.nii", organs()), save(tmp_path / "model.nii", organs()))
    tab.pick("Convention", "medpy")
    tab.visit("Open")
    tab.click("Edit")
    assert tab.value("Convention") == "medpy"


def test_an_earlier_study_s_names_scan_and_spacing_do_not_reach_other_files(app):
    given = ["--image", BRAIN / "image.nii.gz", "--names", BRAIN / "names.csv", "--spacing", 2]
    tab = app.start(BRAIN / "reference.nii.gz", BRAIN / "model_a.nii.gz", *given).tab("open")
    tab.click("Edit")
    tab.open_files(FOLDER / "heart/reference.nii.gz", FOLDER / "heart/model.nii.gz")
    assert latest().protocol.names == ()
    assert latest().protocol.spacing is None
    assert "brain" not in str(latest().sources.paths)


def test_a_visitor_adds_a_method_to_their_uploads_and_the_first_study_keeps_its_files(app, tmp_path):
    truth, a, b = folders(tmp_path, 2)
    tab = app.tab("open", browser="visitor-1")
    tab.drop("reference", *truth.iterdir())
    tab.drop("prediction", *a.iterdir())
    tab.click("Score and inspect")
    first = tab.address
    tab.visit("Open")
    tab.click("Edit")
    tab.drop("prediction", *b.iterdir())
    tab.drop("reference", truth / "case000.nii.gz")
    tab.click("Score and inspect")
    assert "Who is better?" in tab.widget("Question").options
    tab.go(first)
    assert "n = 2 cases" in tab.text()


@pytest.mark.parametrize("fault", ["scans", "damaged"])
def test_after_a_run_without_any_score_the_form_is_filled_in_and_shows_why(app, tmp_path, fault):
    reference, predictions = FOLDER / "cohort/labels", FOLDER / "cohort/images"
    if fault == "damaged":
        reference, predictions = folders(tmp_path, 2, ["a"])
        for path in predictions.iterdir():
            path.write_bytes(b"no image")
    tab = app.tab("open")
    tab.type("Reference: path", reference)
    tab.type("Predictions: path", predictions)
    problems = tab.words("problem")
    tab.click("Score and inspect")
    tab.visit("Open")
    assert tab.value("Predictions: path") == str(predictions)
    assert tab.words("problem") == problems != []
    tab.click("Clear the form")
    assert tab.value("Predictions: path") == ""
