"""Intervals and verdicts, against brute force, SciPy and closed forms."""

import itertools

import numpy as np
import pytest
from bars import dice_of, scored
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import segsight
from segsight.cohort.statistics import bootstrap, paired

DIFFERENCES = st.lists(st.integers(-20, 40), min_size=6, max_size=10).map(np.array)


@given(DIFFERENCES, st.sampled_from([0.05, 0.025]))
def test_an_interval_excludes_zero_just_where_the_exact_permutation_test_rejects(differences, level):
    ((low, high),) = paired.by_permutation([differences.astype(float)], level)
    p = stats.permutation_test((differences,), np.sum, permutation_type="samples", n_resamples=np.inf).pvalue
    assert (low > 0 or high < 0) == (p <= level)
    assert np.isnan(low) or low <= differences.mean() <= high


def test_exchanging_with_rivals_rejects_where_brute_force_does():
    """Of a method and two rivals, each in turn is set against the mean of the other two."""
    random = np.random.default_rng(0)
    verdicts = set()
    for gain in np.linspace(0, 2, 30):
        scores = random.normal(size=(7, 3)) + np.array([gain, 0, 0])
        leads = 1.5 * (scores - scores.mean(axis=1, keepdims=True))
        sums = np.array([leads[range(7), roles].sum() for roles in itertools.product(range(3), repeat=7)])
        p = 2 * min(np.mean(sums >= sums[0]), np.mean(sums <= sums[0]))
        low, high = paired.by_exchange(scores[:, :1] - scores[:, 1:], 0.05)
        if not 0.035 < p < 0.07:
            assert (low > 0 or high < 0) == (p < 0.05)
            verdicts.add(p < 0.05)
    assert verdicts == {True, False}


@pytest.mark.parametrize("n", [5, 10, 20])
def test_the_interval_of_a_skewed_dice_covers_85_percent(n):
    population = dice_of((100 - np.random.default_rng(0).lognormal(2, 1, (10**6 // n, n))).clip(1, 100))
    low, high = bootstrap.intervals(list(population[:4000])).T
    assert np.mean((low <= population.mean()) & (population.mean() <= high)) >= 0.85


def test_an_interval_is_students_with_ties_stays_in_range_and_takes_five_units():
    def ends(lengths):
        return scored({"a": lengths}).summary("dice").loc[0, ["ci_low", "ci_high"]].tolist()

    tied = [60, 60, 60, 60, 60, 70]
    assert ends(tied) == pytest.approx(stats.t.interval(0.95, 5, dice_of(tied).mean(), stats.sem(dice_of(tied))))
    assert (ends([100, 100, 100, 100, 40])[1], ends([1, 2, 3, 99, 100])[0]) == (1, 0)
    assert np.isnan(ends([60, 70, 80, 90])).all()


def test_the_comparison_over_all_structures_is_a_family_of_its_own():
    stack = np.arange(1, 31, dtype=np.uint8).repeat(2)[:, None]
    cuts = {"a": 1, "b": 15}
    shortened = {name: [stack * (np.arange(60) < 60 - cut - case) for case in range(10)] for name, cut in cuts.items()}
    evaluator = segsight.Evaluator(metrics=["dice"])
    evaluator.update([stack * np.ones(60, np.uint8)] * 10, shortened, spacing=(1, 1))
    cohort = evaluator.compute()
    overall, *single = cohort.compare().itertuples()
    assert (overall.verdict, overall.family, overall.p_holm) == ("better", 1, pytest.approx(2 / 2**10))
    assert {(one.verdict, one.family) for one in single} == {("too few", 30)}
    assert "too few for any verdict, which takes 11 cases" in cohort.verdict("dice", "label 30")


@pytest.fixture(scope="module")
def three():
    """Two methods that are alike, and one that is worse."""
    random = np.random.default_rng(1)
    difficulty = random.normal(80, 5, 30)
    return scored(
        {name: difficulty + gain + random.normal(0, 1, 30) for name, gain in {"a": 0, "b": 0, "c": -9}.items()}
    )


def test_a_margin_makes_methods_equivalent_only_if_the_whole_interval_is_within_it(three):
    row = three.compare().iloc[0]
    reach = max(-row["ci_low"], row["ci_high"])
    assert "they cannot be told apart" in three.verdict("dice", margin=0.99 * reach)
    assert "they are equivalent within" in three.verdict("dice", margin=1.01 * reach)
    assert three.compare(margin="dice=0.02")["verdict"].tolist() == ["equivalent", "better", "better"]
    with pytest.raises(segsight.InputError):
        three.compare(margin={"dice": -1})


def test_with_a_baseline_only_comparisons_with_it_are_made(three):
    table = three.compare(baseline="c")
    assert table[["method", "other", "family"]].to_numpy().tolist() == [["a", "c", 2], ["b", "c", 2]]
    every = three.compare().query("other == 'c'")
    assert (table["ci_low"].to_numpy() > every["ci_low"].to_numpy()).all()
    assert three.verdict("dice", baseline="c").count(" minus c is ") == 2
    with pytest.raises(segsight.InputError, match="a, b, c"):
        three.compare(baseline="d")


def test_nothing_is_first_or_bold_unless_it_is_told_from_the_next(three, tmp_path):
    assert three.ranking("dice")[["rank_low", "rank_high"]].to_numpy().tolist() == [[1, 2], [1, 2], [3, 3]]
    assert "no method is first" in three.leaderboard().words
    segsight.save_table(three, tmp_path / "t.md")
    text = (tmp_path / "t.md").read_text("utf-8")
    assert ("**" in text, text.partition("\n\n")[0].count("\\*")) == (False, 1)


def test_a_region_does_not_enter_the_mean_beside_its_parts(tmp_path):
    reference = np.repeat([[1, 2]], 10, axis=1)
    for case in "abcdef":
        for name, array in {"truth": reference, "model": reference * (np.arange(20) > 4)}.items():
            (tmp_path / name).mkdir(exist_ok=True)
            np.save(tmp_path / name / f"{case}.npy", np.vstack([array, 0 * array]))

    def overall(**options):
        cohort = segsight.evaluate_cohort(tmp_path / "truth", tmp_path / "model", **options)
        return cohort.summary("dice")["mean"][0]

    assert overall(regions={"whole": [1, 2]}) == pytest.approx(overall()) == pytest.approx((2 / 3 + 1) / 2)
    regions = {"whole": [1, 2], "core": [1]}
    assert overall(regions=regions, labels=list(regions)) == pytest.approx((30 / 35 + 2 / 3) / 2)


def test_nothing_but_ties_shows_no_equivalence():
    cohort = scored({"a": range(60, 70), "b": range(60, 70)})
    (row,) = cohort.compare(margin="dice=0.001").itertuples()
    assert (row.verdict, np.isnan(row.ci_low)) == ("cannot be told apart", True)
    assert "(a tie in all 10 cases)" in cohort.verdict("dice")


@pytest.mark.parametrize(
    ("margin", "cause"), [("hd95=1", "not scored"), ("dice=5", "holds any"), ("dice=0.01,dice=0.02", "two margins")]
)
def test_a_margin_that_cannot_be_meant_is_refused(margin, cause):
    with pytest.raises(segsight.InputError, match=cause):
        scored({"a": [60], "b": [70]}).compared(margin=margin)


@pytest.mark.parametrize("n", [3, 6])
def test_too_few_cases_are_told_how_many_the_family_takes(n):
    cohort = scored({name: np.arange(n) + level for name, level in {"a": 60, "b": 70, "c": 80}.items()})
    assert "which takes 7 cases" in cohort.verdict("dice")
    assert "which takes 7 cases" in cohort.leaderboard().words
