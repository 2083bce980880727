"""What the Registration page says. What it draws is in tests/browser/test_registration_page.py."""

import numpy as np
from phantoms import save
from registered import shifted_landmarks
from test_registration import FIXED, LABELS, MOVING, field, pulled
from test_tool_outputs import OUTPUTS


def overlay(tab):
    return tab.data("registration-viewer")["chosen"]["overlay"]


def test_a_structure_and_the_headline_lead_to_their_errors(app):
    tab = app.tab("registration?pair=t1-t2&method=folding")
    assert [line["name"] for line in tab.chart("histogram")["layout"]["shapes"]] == ["HD95 before", "HD95 folding"]
    tab.click_row("structures", "left caudate")
    assert "structure=3" in tab.address
    assert overlay(tab) == "Labels"
    first_link = next(number for _, number in tab.data("finding")["parts"] if number is not None)
    tab.event("finding", first_link)
    assert overlay(tab) == "Surface error"
    assert any("Over-segmentation" in row for row in tab.rows("regions"))


def test_the_page_asks_for_a_format_and_offers_the_reading_that_fits(app, tmp_path):
    tab = app.tab("open")
    tab.click("Registrations")
    tab.drop("fixed_labels", save(tmp_path / "fixed.nii", pulled(), FIXED))
    tab.drop("moving_labels", save(tmp_path / "moving.nii", LABELS, MOVING))
    tab.drop("transform", field(tmp_path / "flow.nii", "voxel", np.negative))
    assert "does not say what its vectors mean" in tab.text()
    tab.click("voxel")
    tab.click("Score and inspect")
    assert "with the sign flipped" in tab.text()
    assert "→ 1.000" not in tab.text()
    tab.click("Read it that way")
    assert "→ 1.000" in tab.text()
    assert tab.value("The field is also") == ["negated"]
    tab.type("The field is also", [])
    assert "→ 1.000" not in tab.text()


def test_a_shift_landmarks_alone_and_one_bad_field(app, tmp_path):
    (tmp_path / "cut.nii").write_bytes(field(tmp_path / "f.nii", "itk").read_bytes()[:900])
    arguments = shifted_landmarks(tmp_path, tmp_path / "cut.nii")
    tab = app.start(*arguments, "--view", command=("registration",)).tab()
    assert "cut could not be scored" in tab.text()
    assert "30.00 → 0.00 mm" in tab.text()
    assert "none was given" not in tab.text()
    assert [one.label for one in tab.test.tabs] == ["Landmarks"]
    grid = next(one for one in tab.data("registration-viewer")["overlays"] if one["name"] == "Grid")
    _, words = grid["keys"][0]
    assert "less the mean shift of 30.0 mm" in words


def test_the_files_of_one_ants_run_are_dropped_together(app):
    tab = app.tab("open")
    tab.click("Registrations")
    tab.drop("fixed_labels", OUTPUTS / "ants_labels.nii.gz")
    tab.drop("moving_labels", OUTPUTS / "moving_labels.nii.gz")
    tab.drop("transform", *(OUTPUTS / "ants").iterdir())
    tab.click("Score and inspect")
    for words in ("→ 1.000", "Mean inverse error", "then an ITK affine"):
        assert words in tab.text()
