"""Every figure and sentence of a summary, recomputed with SciPy from the exported table of cases."""

import functools
import io
import itertools
import re
import shutil

import numpy as np
import pandas
import pytest
import writers
from brute_force import mean_interval
from hypothesis import event, given, settings
from hypothesis import strategies as st
from phantoms import affine, folders, organs, save
from scipy import stats

import segsight
from segsight.cohort.misses import Misses
from segsight.cohort.statistics import significance
from segsight.io.formats import nifti
from segsight.library.comparing import worst_first
from segsight.plots.case_grid import heatmap
from segsight.report import export, paper, summaries
from segsight.report.methods import methods_paragraph
from segsight.sample_data import FOLDER
from segsight.scores.catalog import find_metric

KEYS = ("dice", "hd95", "rvd")
ALL = "All structures"


def random_cohort(root, rng):
    """Boxes that are off by a pixel or two, so that scores tie; with every kind of failure, on both sides."""
    methods, trouble = "abc"[: rng.integers(2, 4)], rng.choice([0.02, 0.05, 0.2])
    for name in ("truth", *methods):
        (root / name).mkdir()
    for number in range(rng.choice([2, 7, 16, 30])):
        has = rng.random(2) > trouble if number else [True, True]
        for worse, name in enumerate(("truth", *methods)):
            labels = np.zeros((20 + number, 30), np.uint8)
            for label in (1, 2):
                grown = 0 if name == "truth" else rng.integers(-1, worse + 1) + worse // 2
                is_drawn = has[label - 1] != (name != "truth" and rng.random() < trouble)
                labels[3 : 9 + grown, 12 * label - 8 : 12 * label] = label * is_drawn
            path, fate = root / f"{name}/c{number:02}.npy", rng.random() if number else 1
            if fate > trouble / 2 or name == "truth":
                np.save(path, labels)
            if trouble / 2 < fate < trouble:
                path.write_bytes(b"spoilt")
    return segsight.evaluate_cohort(root / "truth", [root / name for name in methods], metrics=KEYS)


class Reader:
    """Someone who has only the exported table, and the manual."""

    def __init__(self, exported, key):
        rows = pandas.read_csv(io.BytesIO(exported), float_precision="round_trip")
        self.key, self.errors = key, rows["case"][rows["at_fault"] == "reference"].nunique()
        rows = rows[rows["at_fault"] != "reference"]
        lacking, rule = rows["status"].isin(["no_prediction", "error"]), str(rows["misses"].iloc[0])
        failed, values = ~rows["status"].isin(["ok", "absent"]), rows[key]
        if key == "dice":
            values = values.mask(failed, 0)
        elif key == "hd95":
            values = values.mask(failed, {"diagonal": rows["diagonal"], "exclude": np.nan}.get(rule, 50))
        self.rows = rows.assign(value=values.replace(np.inf, np.nan), failed=failed, lacking=lacking)
        self.methods, self.structures = sorted(set(rows["method"])), [ALL, "label 1", "label 2"]
        self.by_case = functools.cache(self.by_case)
        self.differences = functools.cache(self.differences)

    def by_case(self, structure, method, absolute=False):
        rows = self.rows[
            (self.rows["method"] == method) & (self.rows["structure"] == structure if structure != ALL else True)
        ]
        rows = rows.assign(value=rows["value"].abs() if absolute else rows["value"], present=rows["status"] != "absent")
        cases = rows.groupby("case").agg({"value": "mean", "failed": "any", "present": "any"})
        lacking = self.rows[self.rows["method"] == method].groupby("case")["lacking"].any()
        cases = cases.reindex(lacking.index)
        return cases.assign(failed=cases["failed"].eq(True), empty=cases["present"].ne(True) & ~lacking)

    def mean(self, structure, method):
        return self.by_case(structure, method, self.key == "rvd")["value"].dropna()

    def differences(self, structure, *methods):
        sides = [self.by_case(structure, method, self.key == "rvd") for method in methods]
        first, second = (
            own["value"].mask(own["empty"] & other["failed"], float(self.key == "dice"))
            for own, other in (sides, sides[::-1])
        )
        return (first - second).dropna()

    def tests(self):
        found = {}
        for structure, methods in itertools.product(self.structures, itertools.combinations(self.methods, 2)):
            differences = self.differences(structure, *methods)
            p = stats.wilcoxon(differences).pvalue if differences.any() and len(differences) > 1 else 1
            found[structure, *methods] = p if len(differences) else np.nan
        holm = {}
        for is_overall in (True, False):
            family = {cell: p for cell, p in found.items() if (cell[0] == ALL) == is_overall and not np.isnan(p)}
            ordered = sorted(family, key=family.get)
            raised = [min(1, family[cell] * (len(ordered) - at)) for at, cell in enumerate(ordered)]
            holm.update(zip(ordered, np.maximum.accumulate(raised), strict=True))
        return found, holm

    def family(self, structure):
        structures = [ALL] if structure == ALL else self.structures[1:]
        cells = list(itertools.product(structures, itertools.combinations(self.methods, 2)))
        return sum(len(self.differences(one, *methods)) >= 5 for one, methods in cells) or len(cells)


def check_difference(row, reader):
    """The verdict follows from the interval, and from SciPy's permutation test up to the noise of both."""
    gains = reader.differences(row.structure, row.method, row.other) * (1 if reader.key == "dice" else -1)
    level = 0.05 / reader.family(row.structure)
    assert (row.family, row.wins, row.losses) == (reader.family(row.structure), sum(gains > 0), sum(gains < 0))
    if len(gains) < 5 or 2 / 2 ** len(gains) > level:
        assert (row.verdict, np.isnan(row.ci_low)) == ("too few", True)
        return
    if not gains.any():
        assert (row.verdict, np.isnan(row.ci_low)) == ("cannot be told apart", True)
        return
    is_shown = row.verdict != "cannot be told apart"
    assert is_shown == (row.ci_low > 1e-12 or row.ci_high < -1e-12)
    assert not is_shown or row.verdict == ("better" if gains.mean() > 0 else "worse")
    p = stats.permutation_test((gains,), np.mean, permutation_type="samples", rng=0).pvalue
    assert p < 2 * level if is_shown else p > level / 2
    event(row.verdict)


def check_verdict(words, reader, structure, compared):
    sign = 1 if reader.key == "dice" else -1
    means = {method: sign * own.mean() for method in reader.methods if len(own := reader.mean(structure, method))}
    if len(means) < 2:
        assert words == ""
        return
    if words.startswith("No case has a value under both"):
        assert reader.differences(structure, *re.findall(r"\b[abc]\b", words.partition("both")[2])[:2]).empty
        return
    told = re.match(
        r"(\w) minus (\w) is (\S+).*? \((?:95% interval (\S+) to (\S+); |a tie in all )?(\d+) cases?\): (.*?)\.", words
    )
    first, second, size, low, high, n, outcome = told.groups()
    assert [means[first], means[second]] == pytest.approx(sorted(means.values(), reverse=True)[:2])
    assert ("absolute" in words) == (reader.key == "rvd")
    differences = reader.differences(structure, first, second)
    assert (float(size), int(n)) == (pytest.approx(differences.mean(), abs=0.005), len(differences))

    row = compared.loc[structure, *sorted([first, second])]
    winner = {"better": min(first, second), "worse": max(first, second)}.get(row["verdict"])
    if row["verdict"] == "too few":
        assert (outcome.startswith("that is too few"), low) == (True, None)
        return
    if not differences.any():
        assert (outcome, low) == ("they cannot be told apart", None)
        return
    ends = [row["ci_low"], row["ci_high"]] if first < second else [-row["ci_high"], -row["ci_low"]]
    assert [float(low), float(high)] == pytest.approx(ends, abs=0.005)
    assert (float(low) > 0 or float(high) < 0) == bool(winner)
    assert (
        outcome == {first: f"{first} is better", second: f"{first} is worse", None: "they cannot be told apart"}[winner]
    )


@pytest.mark.filterwarnings("ignore::scipy.stats.DegenerateDataWarning", "ignore:.*float_precision")
@given(st.integers(0, 10**6), st.sampled_from(["diagonal", "diagonal", "exclude", 50]))
@settings(max_examples=16)
@pytest.mark.long
def test_every_verdict_caption_and_table_follows_from_the_export(tmp_path_factory, seed, rule):
    cohort = random_cohort(tmp_path_factory.mktemp("cohort"), np.random.default_rng(seed))
    exported = export.scores_csv(cohort, Misses.of(rule))
    markdown, latex = (
        paper.summary_file(cohort, ending, misses=rule, across="methods").decode() for ending in (".md", ".tex")
    )
    head, _, *lines = (
        [cell.strip(" *\\†") for cell in line.split("|")[1:-1]] for line in markdown.split("\n\n")[0].splitlines()
    )
    for key in KEYS:
        reader, show = Reader(exported, key), find_metric(key).format
        for row in cohort.summary([key], misses=rule).itertuples():
            cases = reader.by_case(row.structure, row.method)
            values = cases["value"].dropna()
            assert (row.n, row.failures, row.errors) == (len(values), cases["failed"].sum(), reader.errors)
            expected = [values.mean(), values.std(), *values.quantile([0.5, 0.25, 0.75]), *mean_interval(values, key)]
            assert list(row[7:14]) == pytest.approx(expected, nan_ok=True)
            (line,) = (line for line in lines if re.fullmatch(rf"{row.structure}( \(n = .*)?", line[0]))
            told = line[head.index(f"{cohort.heading(find_metric(key))}: {row.method}")]
            assert told == (f"{show(row.mean)} ± {show(row.sd)}" if len(values) > 1 else show(row.mean))
            assert told.replace(" ± ", r"\,$\pm$\,").replace("–", "--") in latex
            counts = re.findall(r"\d+", line[0].partition("(")[2]) or re.findall(r"over (\d+) case", markdown)
            assert int(counts[0]) <= len(values) <= int(counts[-1])
        p_values, holm = reader.tests()
        compared = cohort.compare([key], misses=rule)
        for test in compared.itertuples():
            cell = test.structure, test.method, test.other
            differences = reader.differences(*cell)
            expected = [len(differences), differences.mean(), p_values[cell], holm.get(cell, np.nan)]
            assert [test.n, test.difference, test.p, test.p_holm] == pytest.approx(expected, nan_ok=True)
            check_difference(test, reader)
        compared = compared.set_index(["structure", "method", "other"])
        for structure in reader.structures:
            check_verdict(cohort.verdict(key, structure, misses=rule), reader, structure, compared)
            for row in cohort.ranking(key, structure, misses=rule).itertuples():
                own = reader.mean(structure, row.method)
                assert (row.mean, row.n) == (pytest.approx(own.mean()), len(own))
        if key != "rvd":
            verdict = cohort.verdict(key, misses=rule).partition(". ")[0]
            assert (verdict in markdown, verdict.replace("%", r"\%") in latex) == (True, True)


@given(
    st.lists(st.integers(-3, 3), min_size=2, max_size=9)
    | st.lists(st.floats(-5, 5), min_size=2, max_size=9)
    | st.lists(st.integers(-9, 99), min_size=14, max_size=70, unique_by=abs)
    | st.lists(st.integers(-9, 19), min_size=14, max_size=70)
)
@settings(max_examples=120)
def test_every_sample_gets_scipy_s_p(differences):
    expected = stats.wilcoxon(differences).pvalue if any(differences) else 1
    assert significance.wilcoxon(np.array([[np.nan, *differences]])).p[0] == pytest.approx(expected)


def test_a_p_is_printed_on_its_side_of_the_level():
    assert [significance.p_text(p) for p in (0.04996, 0.0501, 0.0123)] == ["0.04996", "0.05", "0.012"]


def test_a_mean_that_hangs_on_one_failure_names_no_winner_and_says_why(tmp_path):
    root = shutil.copytree(FOLDER / "cohort", tmp_path / "cohort")
    (root / "swin/case_18.nii.gz").unlink()
    cohort = segsight.evaluate_cohort(root / "labels", [root / "unet", root / "swin"], labels=[1], metrics="hd95")

    # By brute force, unet has the smaller HD95 in cases 7, 9, 18 and 19, and case 17 is a tie. SciPy's p is 0.030.
    claims, _, _ = cohort.verdict("hd95").partition(" This is about")
    assert claims.endswith(
        "they cannot be told apart. swin is ahead in 15 cases and behind in 4, but loses the mean by 1 case in which"
        " it fails. If misses are left out, unet is worse."
    )
    assert claims in paper.summary_file(cohort, ".md").decode()
    (row,) = cohort.compare().itertuples()
    assert (row.p, row.favours) == (pytest.approx(0.030, abs=0.001), "swin")


def test_nobody_gains_by_a_corrupt_file(tmp_path):
    truth, *methods = folders(tmp_path, 5, "abcdefghijkl")
    for method in methods[-2:]:
        shutil.copytree(methods[0], method, dirs_exist_ok=True)
    (methods[-1] / "case002.nii.gz").write_bytes(b"corrupt")
    (methods[-2] / "case002.nii.gz").unlink()
    cohort = segsight.evaluate_cohort(truth, methods, metrics="all")
    summary = cohort.summary().set_index("method")
    pandas.testing.assert_frame_equal(*(summary.loc[one].reset_index(drop=True) for one in "kl"))
    ranking = cohort.ranking("dice").set_index("method")
    assert (set(ranking["n"]), ranking["rank"]["a"], ranking["rank"]["l"] > 1) == ({5}, 1, True)

    (truth / "case003.nii.gz").write_bytes(b"corrupt")
    cohort = segsight.evaluate_cohort(truth, methods)
    assert cohort.summary()[["n", "errors"]].drop_duplicates().to_numpy().tolist() == [[4, 1]]
    assert cohort.problems[["case", "method", "at_fault"]].to_numpy().tolist() == [
        ["case002", "k", "prediction"],
        ["case002", "l", "prediction"],
        ["case003", "", "reference"],
    ]
    sides = [reason.partition(" cannot be read")[0] for reason in cohort.problems["reason"][1:]]
    assert (sides, worst_first(cohort)[:2]) == (["The prediction", "The reference"], ["case003", "case002"])
    counts = "Failures: 1 missing prediction, 1 unusable prediction. Left out: 1 case with an unusable reference."
    assert all(counts in words(cohort, Misses()) for words in (summaries.counts, methods_paragraph))


def test_contours_without_a_scan_still_fail_a_missing_prediction(tmp_path):
    (tmp_path / "truth").mkdir()
    square = [("CLOSED_PLANAR", [(2.5, 2.5, z), (9.5, 2.5, z), (9.5, 9.5, z), (2.5, 9.5, z)]) for z in (3, 4)]
    for case in "ab":
        writers.rtstruct(tmp_path / f"truth/{case}.dcm", {"gtv": square}, affine(angles=(10, 20, 0)))
    save(tmp_path / "model/a.nii", organs() == 1, affine(angles=(10, 20, 0)))
    cohort = segsight.evaluate_cohort(tmp_path / "truth", tmp_path / "model")
    assert cohort.table[["name", "status"]].to_numpy().tolist() == [["gtv", "ok"], ["gtv", "no_prediction"]]


@pytest.mark.parametrize("side", ["truth", "a"])
def test_a_case_too_large_for_memory_is_an_error_of_its_own(tmp_path, monkeypatch, command, side):
    arguments, read = folders(tmp_path, 3, "a"), nifti.read_labels

    def read_huge(path):
        raster = read(path)
        if path == tmp_path / f"{side}/case001.nii.gz":
            object.__setattr__(raster, "array", np.broadcast_to(np.uint8(0), (2**19,) * 3))
        return raster

    monkeypatch.setattr(nifti, "read_labels", read_huge)
    status, _, err = command("score", *arguments, "-o", tmp_path / "s.csv")
    table = pandas.read_csv(tmp_path / "s.csv").groupby("case")["status"].first()
    assert (status, table.tolist(), "does not fit in" in err) == (1, ["ok", "error", "ok"], True)


def test_signed_metrics_are_compared_by_size_and_a_miss_is_the_worst(tmp_path):
    truth, large, small = folders(tmp_path, 4)
    for number in range(4):
        for folder, stop in ((truth, 10), (large, 11), (small, 6 if number else 0)):
            save(folder / f"case00{number}.nii.gz", (np.indices((20, 4, 4))[0] < stop).astype(np.uint8))
    cohort = segsight.evaluate_cohort(truth, [large, small], metrics="rvd")
    cells = summaries.comparison_cells(cohort, cohort.values("rvd", Misses())).iloc[0]
    assert cells[["Methods", "Difference of absolute values", "Won : lost"]].tolist() == [
        "|a| − |b|",
        "-0.450",
        "4 : 0",
    ]
    assert cohort.verdict("rvd").startswith("a minus b is -0.450 in mean absolute RVD (4 cases): that is too few")
    heat = heatmap(cohort, "rvd")["data"][0]
    assert (heat["z"][1, 0], heat["z"].min()) == (heat["zmax"], pytest.approx(0.1))


def test_before_is_a_method_like_any_other_among_segmentations(tmp_path):
    truth, first, second = folders(tmp_path, 3)
    save(first / "case001.nii.gz", organs() * 0)
    assert worst_first(segsight.evaluate_cohort(truth, {"before": first, "after": second}))[0] == "case001"


def test_names_that_differ_only_in_a_separator_are_pooled_unless_they_meet(tmp_path):
    def structures(*cases):
        shutil.rmtree(tmp_path / "all", ignore_errors=True), (tmp_path / "all").mkdir()
        for number, names in enumerate(cases):
            segments = [(name, 0, label) for label, name in enumerate(names, 1)]
            writers.slicer(tmp_path / f"all/{number}.seg.nrrd", [organs()], affine(), segments)
        return segsight.evaluate_cohort(tmp_path / "all", tmp_path / "all").structures

    assert structures(["PTV 1", "cord"], ["ptv_1", "Cord"]) == ["PTV 1", "cord"]
    assert structures(["PTV 1", "PTV_1"], ["PTV 1", "PTV_1"]) == ["PTV 1", "PTV_1"]


def test_a_tie_in_a_resample_is_no_win(tmp_path):
    truth, a = folders(tmp_path, 10, ["a"])
    shutil.copytree(a, tmp_path / "b")
    shutil.copy(truth / "case001.nii.gz", tmp_path / "b")
    cohort = segsight.evaluate_cohort(truth, [a, tmp_path / "b"])
    for ranking in (cohort.ranking("dice"), cohort.ranking(["dice"])):
        assert ranking["comes_first"].tolist() == [pytest.approx(1 - 0.9**10, abs=0.03), 0]
