"""Methods beside humans, and places and groups that other things would explain."""

import re

import numpy as np
import pandas
import pytest
from bars import scored
from phantoms import ball, save

import segsight
from segsight.cohort.misses import Misses
from segsight.report.methods import methods_paragraph

HUMANS = ["r0", "r1", "r2", "r3"]


@pytest.fixture(scope="module")
def drawn(tmp_path_factory):
    """Four alike raters, who each leave out the small disc in 3 of 24 cases; a careless one; and two methods."""
    root = tmp_path_factory.mktemp("drawn")
    random = np.random.default_rng(0)
    spreads = dict.fromkeys([*HUMANS, "alike"], 1.0) | {"poor": 2.5, "careless": 5.0}
    for number, (name, spread) in enumerate(spreads.items()):
        (root / name).mkdir()
        for case in range(24):
            large = ball((90, 90), random.normal(30, spread, 2), 18)
            small = ball((90, 90), random.normal(72, 0.5, 2), 6) * (case % 8 != number)
            np.save(root / name / f"c{case:02}.npy", (large + 2 * small).astype(np.uint8))
    return root


def against(root, method, humans, **options):
    reference, *raters = (root / name for name in humans)
    cohort = segsight.evaluate_cohort(reference, root / method, raters=raters, metrics="dice", **options)
    return cohort.against_raters().set_index("structure")


@pytest.mark.parametrize("method", HUMANS)
def test_a_human_s_omission_counts_as_a_method_s_does(drawn, method):
    row = against(drawn, method, [one for one in HUMANS if one != method]).loc["label 2"]
    assert (row["verdict"], row["mean"]) == ("cannot be told apart", pytest.approx(row["humans_mean"], abs=0.02))


@pytest.mark.parametrize("consensus", ["majority", "staple"])
def test_a_method_that_draws_as_the_humans_do_is_level_with_them_under_a_consensus(drawn, consensus):
    row = against(drawn, "alike", HUMANS, consensus=consensus).loc["label 1"]
    assert (row["verdict"], row["mean"]) == ("cannot be told apart", pytest.approx(row["humans_mean"], abs=0.01))


def test_one_careless_rater_is_named_and_does_not_let_a_method_pass(drawn, command):
    before, after = (against(drawn, "poor", humans).loc["label 1"] for humans in (HUMANS, [*HUMANS, "careless"]))
    assert (before["verdict"], after["verdict"], after["excess"]) == ("worse", "worse", pytest.approx(before["excess"]))
    assert (list(before["set_aside"]), list(after["set_aside"])) == ([], ["careless"])
    raters = [drawn / name for name in (*HUMANS[1:], "careless")]
    assert (
        "careless is set aside"
        in command("score", drawn / "r0", drawn / "poor", "--raters", *raters, "--labels", "1")[1]
    )


def test_a_careless_rater_does_not_widen_the_suggested_tolerance_and_is_in_the_methods(drawn):
    def rated(humans):
        return segsight.evaluate_cohort(drawn / humans[0], raters=[drawn / name for name in humans[1:]], metrics="dice")

    careful = rated(HUMANS)
    mixed = rated([*HUMANS, "careless"])
    assert mixed.suggested_tolerances()["label 1"] == careful.suggested_tolerances()["label 1"]
    assert "set aside" not in methods_paragraph(careful, Misses())
    assert re.search(r"We set aside careless for Dice \(.*for label 1\)", methods_paragraph(mixed, Misses()))


def test_a_human_who_never_drew_a_structure_does_not_empty_the_consensus(drawn, tmp_path):
    for path in (drawn / "r2").iterdir():
        (tmp_path / "unasked").mkdir(exist_ok=True)
        np.save(tmp_path / "unasked" / path.name, np.load(path) * (np.load(path) == 2))
    humans = ["r0", "r1", tmp_path / "unasked"]
    by_consensus = against(drawn, "poor", humans, consensus="majority").loc["label 1"]
    in_pairs = against(drawn, "poor", humans[:2]).loc["label 1"]
    assert (by_consensus["verdict"], by_consensus["excess"]) == ("worse", pytest.approx(in_pairs["excess"]))


def test_attributes_that_coincide_make_one_finding_that_names_both():
    random = np.random.default_rng(0)
    is_far = np.arange(40) % 2
    cohort = scored({"a": random.normal(85 - 20 * is_far, 3)})
    columns = {"site": np.take(["near", "far"], is_far), "scanner": np.take(["new", "old"], is_far)}
    table = pandas.DataFrame({"case": list(cohort.cases), **columns, "sex": random.choice(["F", "M"], 40)})
    (row,) = cohort.with_metadata(table).subgroups("dice").itertuples()
    assert (row.attribute, row.group, list(row.also)) == ("site", "far", ["scanner"])


def ellipsoids(root, thickness_of, grow):
    """``grow`` gives the prediction's margin in mm from each voxel's direction."""
    random = np.random.default_rng(0)
    for case in range(30):
        spacing = (1, 1, thickness_of(case))
        axes = [np.arange(-27, 27, step) + random.uniform(0, step) for step in spacing]
        places = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1)
        lengths = np.linalg.norm(places, axis=-1)
        directions = places / lengths[..., None]
        beyond = lengths - 1 / np.linalg.norm(directions / [16, 13, 18], axis=-1)
        save(root / f"truth/c{case:02}.nii", (beyond < 0).astype("u1"), np.diag([*spacing, 1]))
        save(root / f"model/c{case:02}.nii", (beyond < grow(directions)).astype("u1"), np.diag([*spacing, 1]))
    return segsight.evaluate_cohort(root / "truth", root / "model", metrics="dice,hd95")


def test_an_even_error_on_thick_slices_has_no_place_but_those_slices(tmp_path):
    cohort = ellipsoids(tmp_path, lambda case: 3, lambda directions: 1.4)
    assert cohort.patterns().findings["place"].tolist() == ["on its thick end slices"]
    assert cohort.subgroups("dice").empty


def test_one_end_is_still_found_on_thick_slices(tmp_path):
    cohort = ellipsoids(tmp_path, lambda case: 3, lambda directions: 4 * (directions[..., 2] > 0.8))
    assert cohort.patterns().findings["place"].tolist() == ["at the superior end"]


def test_a_site_with_thicker_slices_is_not_blamed_alone(tmp_path):
    cohort = ellipsoids(tmp_path, lambda case: 1 + 3 * (case % 2), lambda directions: 1.4)
    table = pandas.DataFrame({"case": list(cohort.cases), "site": ["A", "B"] * 15})
    (row,) = cohort.with_metadata(table).subgroups("hd95").itertuples()
    assert {row.attribute, *row.also} == {"site", "slice thickness"}
