"""Raters as the yardstick, against direct scoring and SimpleITK's STAPLE."""

import itertools
import shutil

import nibabel
import numpy as np
import pandas
import pytest
import SimpleITK
from hypothesis import given
from hypothesis import strategies as st
from phantoms import ball, folders, organs, random_mask, save, stored_as

import segsight
from segsight.library.rating import humans_range
from segsight.masks.consensus import consensus
from segsight.masks.mask import Mask
from segsight.wording.raters import skipped

KEYS = ["dice", "sensitivity", "hd95", "assd", "nsd"]


def by_simpleitk(arrays):
    images = [SimpleITK.GetImageFromArray(np.ascontiguousarray(one, np.uint8)) for one in arrays]
    return SimpleITK.GetArrayFromImage(SimpleITK.STAPLE(images, 1.0, 1.0))


@given(st.integers(0, 10**6), st.integers(3, 6))
def test_the_consensus_is_the_majority_or_simpleitk_s_staple(seed, count):
    rng, shape = np.random.default_rng(seed), (9, 10, 11)
    truth = ball(shape, (4, 5, 5), 3.5)
    arrays = [truth ^ (random_mask(rng, shape) & (rng.random(shape) < rng.uniform(0, 0.4))) for _ in range(count)]
    masks, probabilities = list(map(Mask.from_array, arrays)), by_simpleitk(arrays)
    found = {rule: consensus(masks, rule, truth.size).to_array((0, 0, 0), shape) for rule in ("majority", "staple")}
    assert np.array_equal(found["majority"], np.sum(arrays, axis=0) > count / 2)
    assert np.array_equal(found["staple"], (probabilities > 0.5) & np.any(arrays, axis=0))


def test_on_real_raters_each_pair_is_scored_as_it_would_be_directly(data):
    readers = {f"reader{number}": data / f"lidc_raters/reader{number}" for number in range(1, 5)}
    first, *others, last = readers.values()
    cohort = segsight.evaluate_cohort(first, last, raters=others, metrics=KEYS, consensus="staple")
    table = cohort.agreement()
    for rater, other in itertools.combinations(readers, 2):
        direct = segsight.evaluate_cohort(readers[rater], readers[other], metrics=KEYS).table
        np.testing.assert_array_equal(table.query("rater == @rater and other == @other")[KEYS], direct[KEYS])

    for case, score in zip(cohort.cases, cohort.table["dice"], strict=True):
        arrays = [nibabel.load(folder / f"{case}.nii.gz").get_fdata() > 0 for folder in readers.values()]
        assert score == segsight.evaluate(by_simpleitk(arrays[:3]) > 0.5, arrays[3]).score("dice")
        (left_out,) = table.query("case == @case and rater == 'consensus of the others' and other == 'reader2'")["dice"]
        assert left_out == segsight.evaluate(by_simpleitk([arrays[0], arrays[2]]) > 0.5, arrays[1]).score("dice")

    # The fourth reader and each of the three in turn meet the consensus of the other two.
    own, theirs = [], []
    for case, rival in itertools.product(cohort.cases, range(3)):
        *drawn, model = (nibabel.load(folder / f"{case}.nii.gz").get_fdata() > 0 for folder in readers.values())
        without = by_simpleitk(drawn[:rival] + drawn[rival + 1 :]) > 0.5
        own.append(segsight.evaluate(without, model).score("dice"))
        theirs.append(segsight.evaluate(without, drawn[rival]).score("dice"))
    (row,) = cohort.against_raters("dice").itertuples()
    assert (row.mean, row.humans_mean) == pytest.approx((np.mean(own), np.mean(theirs)))

    # Without a consensus, it is set beside each of the three, as they are beside each other.
    means = table[table["rater"].isin(readers)].groupby(["other", "rater"])["dice"].mean()
    among = means.drop("reader4")
    (row,) = segsight.evaluate_cohort(first, last, raters=others, metrics="dice").against_raters().itertuples()
    expected = (means["reader4"].mean(), among.mean(), among.max(), among.min())
    assert (row.mean, row.humans_mean, row.humans_best, row.humans_worst) == pytest.approx(expected)
    assert (row.ci_low < 0 < row.ci_high, row.is_shown) == (True, False)

    distances = [
        segsight.evaluate(readers[one] / f"{case}.nii.gz", readers[other] / f"{case}.nii.gz").surfaces().pooled()[0]
        for one, other in itertools.combinations(list(readers)[:3], 2)
        for case in cohort.cases
    ]
    expected = np.percentile(np.concatenate(distances), 95, method="inverted_cdf")
    assert cohort.suggested_tolerances() == {"label 1": pytest.approx(expected, abs=0.01)}


@pytest.fixture(scope="module")
def discs(tmp_path_factory):
    """Humans who draw a disc 0, 2 and 4 px too large, and methods that miss its place by more and more."""
    root, rng = tmp_path_factory.mktemp("discs"), np.random.default_rng(0)
    habits = {"ann": (0, 0), "bo": (2, 0), "cy": (4, 0), "just": (2, 0), "far": (2, 12), "edge": (2, 3)}
    for number in range(24):
        radius = rng.uniform(24, 27)
        for name, (excess, shift) in habits.items():
            (root / name).mkdir(exist_ok=True)
            noise = rng.normal(0, 2.5 if name == "edge" else 0.2)
            np.save(root / f"{name}/c{number}.npy", ball((100, 90), (45 + shift + noise, 45), radius + excess))
    return root


def test_a_method_is_called_better_worse_undecided_or_equivalent(discs):
    methods, humans = [discs / name for name in ("just", "far", "edge")], [discs / "bo", discs / "cy"]
    cohort = segsight.evaluate_cohort(discs / "ann", methods, raters=humans, metrics="dice")
    table = cohort.against_raters().set_index("method")
    assert table["verdict"].to_dict() == {"just": "better", "far": "worse", "edge": "cannot be told apart"}
    assert (table["is_shown"] == ((table["ci_low"] > 0) | (table["ci_high"] < 0))).all()
    with_margin = cohort.compared(margin={"dice": 0.08}).against_raters().set_index("method")
    assert with_margin["verdict"][["far", "edge"]].tolist() == ["worse", "equivalent"]
    just = table.loc["just"]
    span = just["humans_best"] - just["humans_worst"]
    (band,) = [one for one in segsight.plots.distributions(cohort, "dice").axes[0].patches if one.get_zorder() == 0]
    assert (band.get_y(), band.get_height()) == pytest.approx((just["humans_worst"], span))


def test_raters_alone_are_no_contest_and_may_have_only_some_cases(discs, tmp_path, command):
    shutil.copytree(discs / "cy", tmp_path / "cy", ignore=shutil.ignore_patterns("c1*"))
    raters = "--raters", discs / "ann", discs / "bo", tmp_path / "cy", "--metrics", "dice,hd95"
    status, out, err = command("score", *raters, "-o", tmp_path / "s.csv", "--summary", tmp_path / "t.md")
    assert (status, "best" in out + (tmp_path / "t.md").read_text(), "cy has 13 of the 24" in err) == (0, False, True)
    assert all(
        words in " ".join(out.split()) for words in ("ann bo 24", "bo cy 13", "Failures: none", "--tolerance 1=")
    )
    assert segsight.Cohort.open(tmp_path / "s.segsight").agreement().groupby("other").size().to_dict() == {
        "bo": 24,
        "cy": 26,
    }
    assert command("report", tmp_path / "s.segsight", "-o", tmp_path / "r.html")[0] == 0
    page = (tmp_path / "r.html").read_text("utf-8").partition("<body>")[2]
    assert ("Agreement with the raters" in page, "has the best" in page) == (True, False)


def test_nobody_is_judged_by_a_consensus_that_contains_them(tmp_path):
    drawn = {name: np.roll(organs(), shift, 0) for shift, name in enumerate("abcd")}
    paths = {name: save(tmp_path / f"{name}.nii", array) for name, array in drawn.items()}

    def expected(name, others):
        majority = np.sum([drawn[other] == 1 for other in others], axis=0) > len(others) / 2
        return segsight.evaluate(majority, drawn[name] == 1).score("dice")

    alone = segsight.evaluate(paths["a"], raters=[paths[name] for name in "bcd"], consensus="majority")
    assert alone.table.query("label == 1")["dice"].tolist() == [expected(one, set("abcd") - {one}) for one in "abcd"]
    twice = segsight.evaluate(paths["a"], {"m": paths["d"], "first": paths["a"]}, raters=paths, consensus="majority")
    assert (twice.score("dice", 1, "m"), twice.score("dice", 1, "first")) == (expected("d", "abc"), expected("a", "bc"))
    assert twice.notes[0] == "d is judged as a method, so it is not among the raters."


def test_a_failure_stays_in_the_disputed_zone_or_leaves_it(tmp_path):
    shape = (60, 40, 30)
    organ, lobe, leak = ball(shape, (30, 20, 15), 12), ball(shape, (44, 20, 15), 7), ball(shape, (16, 20, 15), 6)
    reference, prediction = (
        save(tmp_path / f"{n}.nii", one, np.eye(4)) for n, one in enumerate((organ, organ | lobe | leak))
    )
    moved = np.eye(4)
    moved[:3, 3] = -3  # The rater's file is padded, and stored the other way round.
    rater = save(
        tmp_path / "rater.nii", stored_as(nibabel.Nifti1Image(np.pad(organ | lobe, 3).view("u1"), moved), "LPI")
    )
    result = segsight.evaluate(reference, prediction, raters=rater)
    assert {failure.position[0] > 30: failure.undisputed for failure in result.failures()} == {True: 0, False: 1}
    assert result.table[KEYS].equals(segsight.evaluate(reference, prediction).table[KEYS])
    assert result.agreement()["dice"].iloc[-1] == segsight.evaluate(rater, prediction).score("dice")


def test_a_method_s_options_and_bad_files_stay_their_own(tmp_path):
    truth, rater, model = folders(tmp_path, 4)
    for path in model.iterdir():
        save(path, 3 * organs())
    (rater / "case001.nii.gz").write_bytes(b"spoilt")
    (model / "case002.nii.gz").unlink()
    options = {"raters": rater, "mapping": {3: 1, 6: 2}, "metrics": "dice"}
    cohort = segsight.evaluate_cohort(truth, model, **options)
    assert cohort.table.groupby("case")["dice"].mean().tolist() == [1, 1, 0, 1]
    assert "The rater a cannot be used" in cohort.case_notes("case001", "b")[0]
    rows = cohort.agreement().query("label == 1").pivot(index="case", columns=["rater", "other"], values="dice")
    assert (rows["truth", "a"].isna().tolist(), rows["a", "b"]["case002"]) == ([False, True, False, False], 0)
    problems = segsight.evaluate_cohort(truth, model, consensus="majority", **options).problems
    assert problems[["case", "at_fault"]].to_numpy().tolist() == [["case001", "reference"], ["case002", "prediction"]]
    with pytest.raises(segsight.InputError, match="takes several raters"):
        segsight.evaluate_cohort(truth, model, consensus="staple")
    pandas.testing.assert_frame_equal(cohort.where(volume="smallest third").agreement(), cohort.agreement())


def test_neither_skipped_structures_nor_missing_files_make_a_method_look_human(tmp_path, command):
    truth, near, poor = folders(tmp_path, 6, ["near", "poor"])
    for path in truth.iterdir():
        save(poor / path.name, organs(shift=4))
        save(tmp_path / "skips" / path.name, organs() * (organs() == 1))
    for path in sorted(truth.iterdir())[:2]:
        save(tmp_path / "lazy" / path.name, nibabel.load(path))
    methods = [poor, tmp_path / "lazy"]
    plain, partly = (
        segsight.evaluate_cohort(truth, methods, raters=[near, *more]) for more in ([], [tmp_path / "skips"])
    )
    tables = [
        one.against_raters("hd95").query("structure != 'label 1'").reset_index(drop=True) for one in (plain, partly)
    ]
    pandas.testing.assert_frame_equal(*tables)
    assert "skips lacks label 2 in 6 cases" in skipped(partly.skipped)
    lazy = plain.against_raters("hd95", misses="exclude").query("method == 'lazy'")
    assert (set(lazy["n"]), lazy["is_shown"].any()) == ({2}, False)
    ranks = segsight.evaluate_cohort(truth, [tmp_path / "lazy", near, poor]).ranking(["hd95"], misses="exclude")
    assert ranks["method"].tolist() == ["near", "lazy", "poor"]

    (near / "case001.nii.gz").write_bytes(b"spoilt")
    assert command("score", truth, poor, "--raters", near)[0] == 1
    alone = segsight.evaluate_cohort(raters=[tmp_path / "lazy", truth, near])
    assert alone.summary("dice").query("structure == 'label 1'")[["n", "failures"]].to_numpy().tolist() == [
        [2, 0],
        [5, 0],
    ]


def test_a_rater_with_few_cases_marks_the_range_as_with_all(discs, tmp_path):
    shutil.copytree(discs / "cy", tmp_path / "cy", ignore=shutil.ignore_patterns("c1*", "c2*"))
    every, few = (
        humans_range(
            segsight.evaluate_cohort(raters=[discs / "ann", discs / "bo", folder / "cy"], metrics="dice"), "dice"
        )
        for folder in (discs, tmp_path)
    )
    assert few == pytest.approx(every, abs=0.004)
