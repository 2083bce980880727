"""The Open page scores what its form shows at the click."""

import io
import shlex

import clinic
import numpy as np
import pandas
import pytest
from phantoms import ball, folders, organs, save

import segsight
from segsight.options import OPTIONS
from segsight.pages.state import workspace
from segsight.sample_data import FOLDER
from segsight.study.tasks import SEGMENTATION

EXAMPLE = "Two models on a brain MRI"
HEART = FOLDER / "heart"


def latest():
    return workspace.owners().in_use()[0].study


def give(tab, reference, predictions):
    tab.type("Reference: path", reference)
    tab.type("Predictions: path", predictions)


def test_a_path_that_comes_with_the_click_is_scored(app, tmp_path):
    tab = app.tab("open")
    give(tab, save(tmp_path / "truth.nii", organs()), save(tmp_path / "first.nii", organs(shift=1)))
    tab.write("Predictions: path", save(tmp_path / "second.nii", organs()))
    tab.click("Score and inspect")
    assert latest().methods == ["second"]
    assert tab.tiles()[0] == "1.000"


def test_options_that_come_with_the_click_are_applied(app, tmp_path):
    soft = sum(ball((30, 30, 20), (15, 15, 10), radius) for radius in range(3, 10)) / 7
    tab = app.tab("open")
    give(tab, save(tmp_path / "r.nii", soft > 0.5), save(tmp_path / "p.nii", soft))
    tab.unfold("How the files are read")
    tab.pick("Threshold", "A level")
    tab.write("Level", 0.9)
    tab.write("Tolerance", 0.5)
    tab.click("Score and inspect")
    assert latest().protocol.threshold == 0.9
    assert latest().protocol.tolerance == 0.5


def test_a_results_file_that_comes_with_the_click_is_written(app, tmp_path):
    tab = app.tab("open")
    give(tab, *folders(tmp_path, 2, ["a"]))
    tab.write("Results file", tmp_path / "kept.segsight")
    tab.click("Score and inspect")
    assert segsight.Cohort.open(tmp_path / "kept.segsight").methods == ["a"]


def test_a_method_that_is_deleted_with_the_click_is_not_scored(app):
    tab = app.tab("open")
    tab.click(EXAMPLE)
    tab.write("Predictions: path", FOLDER / "brain/model_a.nii.gz")
    tab.click("Score and inspect")
    assert latest().methods == ["model_a"]


def test_a_click_on_a_form_that_cannot_be_scored_says_why_and_lapses(app, tmp_path):
    reference = save(tmp_path / "truth.nii", organs())
    tab = app.tab("open")
    tab.click("Score and inspect")
    assert tab.words("problem") == ["First give a reference and a prediction."]
    give(tab, reference, reference)
    tab.write("Predictions: path", tmp_path / "nothing.nii")
    tab.click("Score and inspect")
    assert "nothing.nii does not exist" in tab.text()
    tab.type("Predictions: path", reference)
    assert tab.page == "open"
    assert not workspace.owners().in_use()


def test_saved_results_open_from_a_path_that_comes_with_the_click(app, tmp_path):
    truth, a, b = folders(tmp_path, 2)
    for method in (a, b):
        segsight.evaluate_cohort(truth, [method], save=tmp_path / f"{method.name}.segsight")
    tab = app.tab("open")
    tab.click("Saved results")
    tab.type("Saved results: path", tmp_path / "a.segsight")
    assert "a on 2 cases" in tab.text()
    tab.write("Saved results: path", tmp_path / "b.segsight")
    tab.click("Open")
    assert latest().methods == ["b"]


def test_an_example_s_names_and_scan_go_with_its_reference(app):
    tab = app.tab("open")
    tab.click(EXAMPLE)
    tab.type("Tolerance", 1.0)
    give(tab, HEART / "reference.nii.gz", HEART / "model.nii.gz")
    assert "Cleared with the earlier reference: Image, Names." in tab.text()
    tab.click("Score and inspect")
    assert latest().protocol.names == ()
    assert "brain" not in str(latest().sources.paths)
    assert latest().protocol.tolerance == 1


def test_an_example_s_names_do_not_reach_the_other_form(app):
    tab = app.tab("open")
    tab.click(EXAMPLE)
    tab.click("Registrations")
    assert tab.value("Names: path") == ""
    tab.click("Segmentations")
    assert tab.value("Names: path").endswith("names.csv")


def test_a_spacing_goes_with_the_files_that_it_was_given_for(app):
    tab = app.tab("open")
    give(tab, FOLDER / "retina/reference.png", FOLDER / "retina/model.png")
    tab.write("Spacing in mm, first axis", 0.05)
    tab.click("Use this spacing")
    assert "Set: Spacing in mm: 0.05" in tab.text()
    tab.write("Reference: path", HEART / "reference.nii.gz")
    tab.write("Predictions: path", HEART / "model.nii.gz")
    tab.click("Score and inspect")
    assert latest().protocol.spacing is None
    assert tab.tiles()[1] == "4.51 mm"


def test_only_another_reference_clears_anything_and_that_can_be_put_back(app, tmp_path):
    reference = save(tmp_path / "truth.nii", organs())
    tab = app.tab("open")
    tab.unfold("How the files are read")
    tab.type("Spacing in mm, first axis", 2)
    tab.type("Image (optional): path", reference)
    give(tab, reference, reference)
    tab.type("Reference: path", tmp_path / "mistyped.nii")
    tab.type("Reference: path", reference)
    assert "Set: Spacing in mm: 2" in tab.text()
    tab.type("Reference: path", save(tmp_path / "other.nii", organs()))
    assert "Set: Spacing" not in tab.text()
    assert tab.value("Image (optional): path") == str(reference)
    tab.click("Put back")
    assert "Set: Spacing in mm: 2" in tab.text()
    assert "Cleared" not in tab.text()


def test_browsing_replaces_a_path_unless_asked_to_add(app):
    tab = app.tab("open")
    tab.type("Predictions: path", FOLDER / "brain/model_a.nii.gz")
    tab.click("browse-prediction")
    tab.type("Folder", FOLDER / "brain")
    tab.click_row("folder-entries", "model_b")
    assert tab.value("Predictions: path") == str(FOLDER / "brain/model_b.nii.gz")
    tab.click("browse-prediction")
    tab.click("Add to the paths that are there, and do not replace them")
    tab.click_row("folder-entries", "model_a")
    assert tab.value("Predictions: path") == f"{FOLDER}/brain/model_b.nii.gz; {FOLDER}/brain/model_a.nii.gz"


def test_accepted_spellings_and_a_file_of_aliases_both_apply(app, tmp_path):
    shapes = [ball((30, 30, 12), (x, 15, 6), 4) for x in (5, 15, 25)]
    for side, names in (("truth", ("liver", "spleen", "stomach")), ("model", ("Leber", "Milz", "stomach"))):
        for name, shape in zip(names, shapes, strict=True):
            save(tmp_path / side / f"{name}.nii", shape)
    (table := tmp_path / "aliases.csv").write_text("spleen,Milz\n")
    tab = app.tab("open")
    tab.unfold("How the files are read")
    tab.click("Read as one file per structure")
    give(tab, tmp_path / "truth", tmp_path / "model")
    tab.click("Suggest aliases")
    tab.click("spleen is Milz: Dice 1.00 in 1 pair")
    tab.click("Accept 1 spelling")
    tab.type("Aliases: path", table)
    tab.click("Score and inspect")
    rows = {frozenset([name, *spellings]) for name, spellings in latest().protocol.aliases}
    assert rows == {frozenset(["liver", "Leber"]), frozenset(["spleen", "Milz"])}


def test_a_refusal_offers_its_way_out_as_a_button(app, tmp_path):
    tab = app.tab("open")
    give(tab, save(tmp_path / "truth.nii", organs()), f'"{save(tmp_path / "bare.nii", organs(), np.eye(4))}"')
    assert "identity affine" in tab.text()
    assert not tab.widgets("Score and inspect")
    tab.click("Take the reference's geometry")
    assert all(words in tab.text() for words in ("20×24×12 at 0.8×1.1×2.5 mm", "2: 1, 2", "took the geometry"))
    tab.click("Score and inspect")
    assert "Dice1.000" in tab.text()


def test_the_next_pair_starts_clean_and_is_told_apart(app, tmp_path):
    reference = save(tmp_path / "truth.nii", organs())
    first, second, third = (save(tmp_path / f"{name}/p.nii", organs(shift=2)) for name in ("one", "two", "three"))
    tab = app.tab("open")
    tab.type("Image (optional): path", save(tmp_path / "scan.nii", organs() * 50))
    tab.unfold(*(fold.label for fold in tab.test.expander))
    shown = {line.removeprefix(":small[").removesuffix("]") for line in tab.text().splitlines()}
    assert {option.label for option in SEGMENTATION.options} <= shown
    tab.type(f"{OPTIONS['spacing'].label}, first axis", 9)
    give(tab, reference, first)
    tab.click("Score and inspect")
    tab.pick("Convention", "medpy")
    tab.visit("Open")
    assert [field.value for field in tab.test.text_input if field.label.endswith(": path")] == [""] * 7
    for prediction in (second, third):
        tab.open_files(reference, prediction)
    assert tab.tiles()[1] == f"{segsight.evaluate(reference, second).score('hd95', 2):.2f} mm"
    assert tab.value("Convention") == "monai"
    assert "image" not in latest().cases[0].shared
    tab.pick("Case", "truth · one")
    assert tab.value("Convention") == "medpy"
    assert tab.tiles()[2] == "18.00 mm"


@pytest.mark.long
def test_five_patients_go_from_their_export_folders_to_one_table(app, tmp_path, command):
    export = clinic.export(tmp_path / "export")
    tab = app.tab("open")
    give(tab, export, export)
    assert f"{export}/{{case}}/DL v2" in tab.text()
    give(tab, f"{export}/{{case}}/Approved", f"{export}/{{case}}/DL*")
    assert "5 cases found" in tab.text()
    tab.click("Suggest aliases")
    assert "Myelon is SpinalCord" in tab.text()
    assert "--aliases" not in tab.text()
    tab.click("Accept 7 spellings")
    (tmp_path / "aliases.csv").write_bytes(tab.download("Save aliases.csv"))
    for organ in clinic.ORGANS:
        tab.pick("Only these structures", organ)
    typed = tab.test.code[0].value.replace("aliases.csv", str(tmp_path / "aliases.csv"))
    tab.click("Score and inspect")
    table = pandas.read_csv(io.BytesIO(tab.download("Every case, CSV")))
    assert command(*shlex.split(typed)[1:], "-o", tmp_path / "again.csv")[0] == 0
    scored = table.pivot(index="case", columns="structure", values="dice").notna().sum()
    assert scored.to_dict() == dict.fromkeys(clinic.ORGANS, 5)
    assert table["hd95"].equals(pandas.read_csv(tmp_path / "again.csv")["hd95"])
