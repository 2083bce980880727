"""The Conventions page, against the library."""

import json

import segsight
from segsight.sample_data import FOLDER


def test_a_gap_is_explained_and_a_reported_number_is_traced(app):
    pair = FOLDER / "brain/reference.nii.gz", FOLDER / "brain/model_a.nii.gz"
    deepmind = segsight.evaluate(*pair, convention="deepmind")
    tab = app.tab("conventions?case=brain&structure=1&against=medpy")
    assert "under medpy. The gap comes from the pooling (−" in tab.text()
    lines = {shape["name"]: shape["x0"] for shape in tab.chart("marks")["layout"]["shapes"]}
    assert (len(lines), lines["deepmind"]) == (11, deepmind.score("hd95", 1))
    tab.choose_tab("The gap's causes")
    assert "percentile rule" in json.dumps(tab.chart("gap"))
    tab.choose_tab("Whose number is this?")
    tab.type("A number that someone reported for this structure", f"{deepmind.score('masd', 1):.4f}")
    assert "MASD\tdeepmind\tnone" in tab.text()
    tab.pick("Case", "case_04")
    tab.choose_tab("The cohort's ranking")
    assert "by mean HD95" in tab.text()
