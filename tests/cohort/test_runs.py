"""Several runs of one method, and the verdicts on real models."""

import numpy as np
import pytest
from bars import bar, dice_of, saved
from scipy import stats

import segsight
from segsight.cohort.misses import Misses
from segsight.report.methods import methods_paragraph

LEVELS = {"net_seed1": 0, "net_seed2": 3, "net_seed3": -2, "old_seed1": -4, "old_seed2": -5, "single": -3}


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    root = tmp_path_factory.mktemp("runs")
    random = np.random.default_rng(0)
    difficulty = random.normal(75, 5, 20)
    lengths = {name: difficulty + level + random.normal(0, 1, 20) for name, level in LEVELS.items()}
    saved(root, lengths)
    return root, {name: dice_of(row) for name, row in lengths.items()}


def cohort_of(root, *methods, **options):
    paths = [root / (name if name == "single" else name + "_seed{seed}/{case}.npy") for name in methods]
    return segsight.evaluate_cohort(root / "truth", paths, metrics="dice", **options)


def scores_of(dice, method):
    return np.array([row for name, row in dice.items() if name.startswith(method)])


def satterthwaite(differences, of_runs):
    """The end nearer to 0, which has no allowance for skewness."""
    of_units = (stats.sem(differences) ** 2, len(differences) - 1)
    variance = of_units[0] + sum(part for part, _ in of_runs)
    bounds = [of_units, *((part * own / stats.chi2.ppf(0.2, own), own) for part, own in of_runs)]
    freedom = sum(part for part, _ in bounds) ** 2 / sum(part**2 / own for part, own in bounds)
    return stats.t.interval(0.95, freedom, differences.mean(), np.sqrt(variance))[0]


def test_runs_are_one_method_and_each_can_be_inspected(runs):
    root, dice = runs
    cohort = cohort_of(root, "net")
    net = scores_of(dice, "net")
    (row,) = cohort.summary("dice").itertuples()
    assert (row.method, row.n, row.runs) == ("net", 20, 3)
    assert (row.mean, row.run_low, row.run_high) == pytest.approx((net.mean(), net[2].mean(), net[1].mean()))
    assert cohort.verdict("dice") == ""
    assert cohort.table.query("method == 'net (seed 2)'")["dice"].tolist() == pytest.approx(net[1])
    assert list(cohort.open_case("c003", ["net"]).case.predictions) == list(cohort.runs["net"])


def test_a_comparison_allows_for_the_runs_and_a_single_run_borrows_their_variance(runs):
    root, dice = runs
    net, old, single = (scores_of(dice, name) for name in ("net", "old", "single"))
    of_net, of_old = (scores.mean(axis=1).var(ddof=1) for scores in (net, old))

    (row,) = cohort_of(root, "net", "old").compare().itertuples()
    expected = satterthwaite(net.mean(axis=0) - old.mean(axis=0), [(of_net / 3, 2), (of_old / 2, 1)])
    assert row.ci_low == pytest.approx(expected)
    assert row.ci_high == pytest.approx(2 * row.difference - expected, rel=0.02)

    cohort = cohort_of(root, "net", "single")
    (row,) = cohort.compare().itertuples()
    assert row.ci_low == pytest.approx(satterthwaite(net.mean(axis=0) - single[0], [(of_net * 4 / 3, 2)]))
    assert (row.verdict, row.p < 0.001) == ("cannot be told apart", True)
    assert "single has one run, and is taken to vary as the runs of net do." in cohort.verdict("dice")


def test_a_post_processed_run_is_paired_with_its_original(tmp_path):
    """The runs lie far apart, and the step removes the same speck from each."""
    lengths = {f"net_seed{seed}": np.arange(12) + level for seed, level in enumerate([50, 65, 80])}
    for folder in saved(tmp_path, lengths)[1:]:
        for path in folder.iterdir():
            mask = np.load(path)
            mask[1:3, 120:122] = 1
            np.save(path, mask)
    cohort = cohort_of(tmp_path, "net", postprocess="largest-component")
    (row,) = cohort.compare().itertuples()
    assert (row.method, row.verdict) == ("net", "worse")
    assert "A post-processed run is paired with its original." in methods_paragraph(cohort, Misses())


def test_a_structure_that_one_run_invents_counts_for_that_run_alone(tmp_path):
    """Label 2 is in 6 of 12 references. Each run invents it in another 2 cases, and the single one never."""
    for name, invented in {
        "truth": (),
        "single": (),
        "net_seed1": (6, 7),
        "net_seed2": (8, 9),
        "net_seed3": (10, 11),
    }.items():
        (tmp_path / name).mkdir()
        for case in range(12):
            mask = bar(100)
            mask[1:3, 110:120] = 2 * (case < 6 or case in invented)
            np.save(tmp_path / name / f"c{case:02}.npy", mask)
    cohort = cohort_of(tmp_path, "net", "single")
    summary = cohort.summary("dice").set_index(["structure", "method"]).loc["label 2", "net"]
    assert summary[["mean", "run_low", "run_high"]].tolist() == pytest.approx([6 / 8] * 3)
    assert cohort.compare().set_index("structure")["difference"]["label 2"] == pytest.approx(-2 / 12)


def test_saved_results_and_the_command_keep_the_runs_together(runs, tmp_path, command):
    root, _ = runs
    given = root / "truth", f"n={root}/net_seed{{seed}}/{{case}}.npy", root / "single"
    flags = "--baseline", "single", "--margin", "dice=0.2", "--metrics", "dice"
    out = " ".join(command("score", *given, *flags, "-o", tmp_path / "r.segsight")[1].split())
    assert ("n is the mean of 3 runs (seeds 1, 2 and 3)" in out, "they are equivalent within 0.2" in out) == (
        True,
        True,
    )
    opened = segsight.Cohort.open(tmp_path / "r.segsight")
    assert (opened.methods, opened.verdict("dice", baseline="single", margin=0.2)[:90] in out) == (
        ["n", "single"],
        True,
    )


def test_the_methods_paragraph_says_what_was_done_and_nothing_else(runs):
    root, _ = runs
    topics = [
        "Satterthwaite",
        "permutation",
        "Bonferroni",
        "equivalent",
        "Surface",
        "humans",
        "missed",
        "runs of",
        "ranked",
    ]

    def mentioned(cohort):
        paragraph = methods_paragraph(cohort, Misses())
        return [topic for topic in topics if topic in paragraph]

    plain = segsight.evaluate_cohort(root / "truth", [root / "single", root / "net_seed1"], metrics="dice")
    assert mentioned(cohort_of(root, "single")) == []
    assert mentioned(plain) == ["permutation"]
    assert mentioned(plain.compared(margin="dice=0.01")) == ["permutation", "equivalent"]
    assert mentioned(cohort_of(root, "net", "old", "single")) == ["Satterthwaite", "Bonferroni", "runs of", "ranked"]
    assert mentioned(segsight.evaluate_cohort(root / "truth", root / "single", metrics="hd95")) == ["Surface"]


def test_real_models_get_the_verdicts_of_numpy_and_scipy(data, tmp_path):
    root = data / "hippocampus_models"

    def scored(*methods):
        return segsight.evaluate_cohort(root / "labels", [root / name for name in methods], metrics="dice")

    def overall(cohort, **options):
        return cohort.compare(**options).iloc[0]

    row = overall(scored("unet3d_dice", "unet3d_ce"))
    assert row[["difference", "ci_low", "ci_high"]].tolist() == pytest.approx([0.091, 0.081, 0.101], abs=0.001)
    assert row["verdict"] == "better"

    pooled = scored("unet2d_seed{seed}/{case}.nii.gz", "unet3d_dice")
    summary = pooled.summary("dice").iloc[0]
    assert summary[["mean", "run_low", "run_high"]].tolist() == pytest.approx([0.854, 0.851, 0.855], abs=0.0005)
    assert overall(pooled)[["difference", "verdict"]].tolist() == [
        pytest.approx(0.004, abs=0.0005),
        "cannot be told apart",
    ]

    one_run = scored("unet2d_seed1", "unet3d_dice")
    assert overall(one_run)["p"] == pytest.approx(0.04, abs=0.005)
    assert one_run.verdict("dice").startswith("unet2d_seed1 minus unet3d_dice is 0.005 in mean Dice (95% interval")

    seeds = scored("unet2d_seed1", "unet2d_seed2")
    assert overall(seeds)[["difference", "p"]].tolist() == pytest.approx([0.0045, 0.0007], abs=0.0001)
    assert seeds.verdict("dice").endswith("unet2d_seed1 is better. This is about these trained models only.")
    assert overall(scored("unet2d_seed1", "unet2d_seed3"), margin=0.003)["verdict"] == "equivalent"
