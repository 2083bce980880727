"""What the Case page says. What it draws is in tests/browser/test_case_page.py."""

import io

import numpy as np
import pandas
from phantoms import ball, save
from scipy import ndimage

import segsight
from segsight.sample_data import FOLDER

BRAIN = FOLDER / "brain/reference.nii.gz", FOLDER / "brain/model_a.nii.gz"


def lines(tab):
    return {shape.get("name"): shape["x0"] for shape in tab.chart("histogram")["layout"]["shapes"]}


def test_it_opens_on_a_sample_and_its_table_follows_the_convention(app):
    tab = app.tab()
    assert "because of one stray island" in tab.text()
    tab.pick("Convention", "medpy")
    assert set(pandas.read_csv(io.BytesIO(tab.download("CSV")))["convention"]) == {"medpy"}


def test_the_table_s_columns_are_chosen_by_their_names_and_outlast_a_reload(app):
    tab = app.tab("case?case=brain")
    tab.click("Lesion-wise HD95")
    tab.reload()
    assert tab.data("every-structure")["headings"] == ["Structure", "Lesion-wise HD95 (mm)"]


def test_the_percentile_and_the_tolerance_change_the_scores(app):
    tab = app.tab("case?case=brain&structure=1")
    tab.type("Percentile", 90)
    tab.type("Tolerance", 1)
    assert lines(tab)["HD90"] == segsight.evaluate(*BRAIN).score("hd90", 1)
    assert f"NSD at 1 mm{segsight.evaluate(*BRAIN, tolerance=1).score('nsd', 1):.3f}" in tab.text()


def test_the_choices_outlast_another_page_and_are_in_the_address(app):
    tab = app.tab("case?case=brain")
    tab.click("step1")
    tab.pick("Structure", "myocardium")
    tab.type("Tolerance", 3)
    (sentence,) = tab.words("lead")
    tab.visit("Open")
    tab.visit("Case")
    assert "NSD at 3 mm" in tab.text()
    assert "case=heart" in tab.address
    assert app.tab(tab.address).words("lead") == [sentence]


def test_a_probability_map_is_scored_at_the_threshold_that_was_clicked(app, tmp_path):
    disc = ball((40, 40, 20), (20, 20, 10), 8)
    soft = ndimage.gaussian_filter(disc.astype(np.float32), 2)
    tab = app.tab()
    tab.open_files(save(tmp_path / "r.nii", disc), save(tmp_path / "p.nii", soft))
    tab.choose_tab("Threshold")
    fourth = tab.chart("threshold")["data"][0]["x"][3]
    tab.event("threshold", {"kind": "click", "value": {"x": fourth}})
    assert "thresholded at 0.2" in tab.text()
    assert f"Dice{segsight.evaluate(disc, soft, threshold=0.2).score('dice'):.3f}" in tab.text()
