"""From folders to statistics and reports."""

import json
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import numpy as np
import pandas
import pytest
from brute_force import mean_interval
from phantoms import ball, folders, image, organs, save, stored_as
from PIL import Image
from scipy import stats

import segsight
from segsight import InputError
from segsight.cohort.misses import Misses
from segsight.library.cohort import Cohort
from segsight.report.methods import methods_paragraph
from segsight.study.running import analyses
from segsight.study.storage.store import Store


def saved_records(path):
    with closing(sqlite3.connect(path, timeout=30)) as database:
        return database.execute("SELECT count(*) FROM records").fetchone()[0]


def paired(reference, prediction, **options):
    cohort = segsight.evaluate_cohort(reference, {"m": prediction}, **options)
    return {case: [path.name for path in job.paths] for case, job in cohort.cases.items()}


def test_nnunet_s_layout_suffixes_letter_case_and_clutter(tmp_path):
    for path in (
        "labelsTs/A_01.nii.gz",
        "labelsTs/b_seg.nii.gz",
        "imagesTs/A_01_0000.nii.gz",
        "imagesTs/A_01_0001.nii.gz",
        "out/a_01_pred.nii",
        "out/B_mask.nii.gz",
    ):
        save(tmp_path / path, organs())
    for clutter in (".DS_Store", "._a_01.nii.gz", "plans.json", "a_01_pred.npz", "a_01_pred.pkl"):
        (tmp_path / "out" / clutter).write_text("clutter")
    expected = {"A_01": ["A_01.nii.gz", "A_01_0000.nii.gz", "a_01_pred.nii"], "b": ["b_seg.nii.gz", "B_mask.nii.gz"]}
    assert paired(tmp_path / "labelsTs", tmp_path / "out") == expected


def test_every_pairing_problem_is_listed_before_scoring(tmp_path):
    truth, a, b = folders(tmp_path, 3)
    save(a / "case000_pred.nii.gz", organs()), save(b / "case001.nii", organs())
    (b / "case002.nii.gz").unlink()
    with pytest.raises(
        InputError, match=r"(?s)case000 has 2 candidates in a.*case001 has 2 candidates in b.*no prediction for case002"
    ):
        segsight.evaluate_cohort(truth, [a, b])


def test_a_folder_per_case_never_scores_the_reference_against_itself(tmp_path):
    for case in ("s1", "s2"):
        (
            save(tmp_path / f"all/{case}/{case}_seg.nii.gz", organs()),
            save(tmp_path / f"all/{case}/imaging.nii.gz", organs()),
        )
    save(tmp_path / "all/s1/s1_pred.nii.gz", organs(shift=1))
    assert paired(tmp_path / "all", tmp_path / "all") == {
        "s1": ["s1_seg.nii.gz", "imaging.nii.gz", "s1_pred.nii.gz"],
        "s2": ["s2_seg.nii.gz", "imaging.nii.gz"],
    }
    save(tmp_path / "run/s1/label.nii.gz", organs()), save(tmp_path / "run/s1/output.nii.gz", organs(shift=1))
    with pytest.raises(InputError, match="2 candidates"):
        paired(tmp_path / "all", tmp_path / "run")


def test_missing_and_corrupt_cases_show_in_every_summary(tmp_path, command):
    truth, model = folders(tmp_path, 50, ["a"])
    for number in (3, 17, 40):
        (model / f"case{number:03}.nii.gz").unlink()
    (model / "case005.nii.gz").write_bytes((model / "case005.nii.gz").read_bytes()[:90])
    summaries = [part for ending in ("csv", "md", "tex") for part in ("--summary", tmp_path / f"summary.{ending}")]
    status, out, err = command("score", truth, model, *summaries)
    assert (status, all(f"case{number:03}" in err for number in (3, 5, 17, 40))) == (1, True)
    assert "All structures a 50 4 0" in " ".join(out.split())
    assert pandas.read_csv(tmp_path / "summary.csv")[
        ["n", "failures", "errors"]
    ].drop_duplicates().to_numpy().tolist() == [[50, 4, 0]]
    for ending in ("md", "tex"):
        assert all(
            words in (tmp_path / f"summary.{ending}").read_text() for words in ("over 50 cases", "(a in 4 cases)")
        )
    assert command("report", truth, model, "-o", tmp_path / "report.html")[0] == 1
    assert all(
        f"<td>case{number:03}</td>" in (tmp_path / "report.html").read_text("utf-8") for number in (3, 5, 17, 40)
    )
    assert command("score", truth, model, "-o", tmp_path / "scores.csv")[0] == 1
    table = pandas.read_csv(tmp_path / "scores.csv")
    assert table["status"].value_counts().to_dict() == {"ok": 92, "no_prediction": 6, "error": 2}
    assert "case005.nii.gz is truncated" in table["notes"][table["status"] == "error"].iloc[0]
    assert command("score", truth, model, "--cases", "case001,case002", "-o", tmp_path / "two.csv")[0] == 0
    assert "2 chosen" in pandas.read_csv(tmp_path / "two.csv")["protocol"][0]


def test_cases_that_no_method_has_can_be_left_out_but_not_one_method_s_gaps(tmp_path, command):
    truth, *models = folders(tmp_path, 4)
    for path in (models[0] / "case000.nii.gz", models[1] / "case000.nii.gz", models[1] / "case002.nii.gz"):
        path.unlink()
    whole, chosen = (segsight.evaluate_cohort(truth, models, cases=cases) for cases in ((), "predicted"))
    assert (len(whole.cases), len(whole.problems), "cases='predicted'" in whole.notes[1]) == (4, 3, True)
    assert chosen.problems[["case", "method"]].to_numpy().tolist() == [["case002", "b"]]
    assert chosen.notes == whole.only_predicted.notes == (chosen.notes[0], whole.notes[0])
    assert "left out: case000" in chosen.notes[0]
    by_name = segsight.evaluate_cohort(truth, models, cases=["case001", "case002", "case003"])
    for cohort in (chosen, whole.only_predicted):
        pandas.testing.assert_frame_equal(cohort.summary(), by_name.summary())
        assert all(words in methods_paragraph(cohort, Misses.of("diagonal")) for words in ("3 chosen", "out 1 more"))
    (saved := tmp_path / "all.segsight").write_bytes(whole.to_bytes())
    command("report", saved, "--cases", "predicted", "-o", tmp_path / "report.html")
    assert "a, b on 3 cases" in (tmp_path / "report.html").read_text("utf-8")
    assert len(Cohort.open(saved).cases) == 4
    pairs = segsight.evaluate_registration(truth, truth, warped_labels=models[0], cases=["predicted"])
    assert list(pairs.cases) == list(chosen.cases)


@pytest.mark.filterwarnings("error")
def test_a_method_comes_last_in_resamples_that_leave_it_no_value(tmp_path):
    truth, *models = folders(tmp_path, 3)
    for case in ("case000", "case001"):
        (models[1] / f"{case}.nii.gz").unlink()
    shutil.copy(truth / "case002.nii.gz", models[1])
    ranking = segsight.evaluate_cohort(truth, models).ranking("hd95", misses="exclude").set_index("method")
    assert ranking["comes_first"]["b"] == pytest.approx(1 - (2 / 3) ** 3, abs=0.03)


def test_a_missing_file_fails_even_where_the_reference_is_empty(tmp_path):
    truth, model = folders(tmp_path, 2, ["a"])
    save(truth / "healthy.nii.gz", organs() * 0)
    assert segsight.evaluate_cohort(truth, model).summary(["dice"]).loc[0, ["n", "failures"]].tolist() == [3, 1]


def test_a_cohort_in_which_every_case_fails_says_so(tmp_path, command):
    truth, model = folders(tmp_path, 2, ["a"])
    for path in model.iterdir():
        path.write_bytes(b"")
    status, out, _ = command("score", truth, model, "--metrics", "dice")
    assert (status, "All structures a 2 2 0" in " ".join(out.split())) == (1, True)
    assert command("report", truth, model, "-o", tmp_path / "report.html")[0] == 1


def test_255_is_decided_once_for_all_cases(tmp_path):
    disc = ball((20, 20), (10, 10), 5).astype(np.uint8)

    def scores(pairs, **options):
        for name in ("r", "p"):
            shutil.rmtree(tmp_path / name, ignore_errors=True), (tmp_path / name).mkdir()
        for number, pair in enumerate(pairs):
            for name, array in zip(("r", "p"), pair, strict=True):
                Image.fromarray(array).save(tmp_path / name / f"{number}.png")
        return (
            segsight.evaluate_cohort(tmp_path / "r", tmp_path / "p", **options)
            .table[["label", "status"]]
            .to_numpy()
            .tolist()
        )

    assert scores([(disc * 255, disc), (disc, disc), (disc * 255, disc * 0)]) == [[1, "ok"], [1, "ok"], [1, "missed"]]
    assert scores([(disc * 255, disc), (disc, disc)], labels=[255]) == [[1, "ok"], [1, "ok"]]
    assert scores([(disc * 255, disc), (disc * 2, disc * 2)]) == [[1, "spurious"], [255, "missed"], [2, "ok"]]
    assert scores([(disc * 255, 1 - disc), (disc, disc)], ignore=255, background=0) == [[1, "spurious"], [1, "ok"]]


def check_against_scipy(cohort, key, structure, label):
    table = cohort.table[cohort.table["label"] == label].pivot(index="case", columns="method", values=key)
    summary = cohort.summary([key]).set_index(["structure", "method"])
    for method in cohort.methods:
        values = table[method].to_numpy()
        ends = mean_interval(values, key)
        expected = [
            len(values),
            np.mean(values),
            stats.tstd(values),
            *stats.scoreatpercentile(values, [50, 25, 75]),
            *ends,
        ]
        assert summary.loc[
            (structure, method), ["n", "mean", "sd", "median", "q1", "q3", "ci_low", "ci_high"]
        ].tolist() == pytest.approx(expected)
    tests = cohort.compare([key])
    for test in tests[tests["structure"] == structure].itertuples():
        differences = table[test.method] - table[test.other]
        expected = [differences.mean(), stats.wilcoxon(table[test.method], table[test.other]).pvalue]
        assert [test.difference, test.p] == pytest.approx(expected)
        # At the end that is nearer to 0, the permutation test has the family's level.
        for_zero = min(test.ci_low, test.ci_high, key=abs)
        p_inside, p_outside = (
            stats.permutation_test((differences - shift,), np.mean, permutation_type="samples", rng=0).pvalue
            for shift in for_zero + np.array([1e-6, -1e-6]) * np.sign(test.difference - for_zero)
        )
        assert p_outside < 2 * 0.05 / test.family and p_inside > 0.5 * 0.05 / test.family
    for _, family in tests.groupby(tests["structure"] == "All structures"):
        ordered = family.sort_values("p")
        raised = [min(1, (len(family) - place) * p) for place, p in enumerate(ordered["p"])]
        assert ordered["p_holm"].tolist() == pytest.approx(np.maximum.accumulate(raised))


def test_statistics_equal_scipy_s(tmp_path):
    truth, *methods = folders(tmp_path, 12, "abc")
    cohort = segsight.evaluate_cohort(truth, methods)
    check_against_scipy(cohort, "hd95", "label 2", 2)
    ranking = cohort.ranking("dice")
    assert ranking[["method", "rank", "comes_first"]].to_numpy().tolist() == [["a", 1, 1], ["b", 2, 0], ["c", 3, 0]]
    per_case = cohort.table.query("method == 'a'").groupby("case")["dice"].mean()
    assert cohort.summary(["dice"]).loc[0, ["structure", "n", "sd"]].tolist() == [
        "All structures",
        12,
        pytest.approx(per_case.std()),
    ]


@pytest.mark.parametrize("name", ["lidc_raters", "msd_hippocampus"])
def test_real_cohorts_from_folders_to_a_report(data, tmp_path, command, name):
    if name == "lidc_raters":
        arguments = [data / name / f"reader{number}" for number in (1, 2, 3, 4)]
    else:
        cases = ",".join(path.name for path in (data / name / "derived/fields").iterdir())
        arguments = [data / name / part for part in ("labels", "derived/affine_labels", "derived/demons_labels")] + [
            "--cases",
            cases,
        ]
    assert command("report", *arguments, "-o", tmp_path / "out.html")[0] == 0
    cohort = Cohort.open(tmp_path / "out.report.segsight")
    assert (len(cohort.cases), len(cohort.methods)) == ((20, 3) if name == "lidc_raters" else (9, 2))
    for key in ("dice", "hd95"):
        check_against_scipy(cohort, key, "label 1", 1)
    page = (tmp_path / "out.html").read_text("utf-8")
    assert (f"{cohort.summary(['dice'])['mean'][0]:.3f} ±" in page, page.count('class="segsight"')) == (True, 6)


def test_the_rule_for_misses_can_change_the_order(tmp_path):
    truth, careful, timid = folders(tmp_path, 6)
    for number in range(6):
        save(careful / f"case{number:03}.nii.gz", np.roll(organs(), 1 + 3 * (number == 0), axis=1))
        save(timid / f"case{number:03}.nii.gz", np.roll(organs(), 1, axis=1) * (number > 0))
    cohort = segsight.evaluate_cohort(truth, [careful, timid])
    means = [
        cohort.summary(["hd"], misses=rule).loc[1, ["n", "mean"]].tolist() for rule in ("diagonal", "exclude", 100)
    ]
    diagonal = np.linalg.norm(np.multiply(organs().shape, (0.8, 1.1, 2.5)))
    np.testing.assert_allclose(means, [[6, (5.5 + diagonal) / 6], [5, 1.1], [6, 105.5 / 6]], rtol=1e-6)
    assert [cohort.ranking("hd", misses=rule)["method"][0] for rule in ("diagonal", "exclude")] == ["a", "b"]
    assert all("is better" not in cohort.verdict("hd", misses=rule) for rule in ("diagonal", "exclude"))


@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGINT])
@pytest.mark.long
def test_a_run_that_is_stopped_half_way_carries_on(tmp_path, command, blow):
    arguments = [*folders(tmp_path, 300), "--metrics", "all"]
    command("score", *arguments, "--cases", "case000", "-o", tmp_path / "broken.csv")
    earlier = (tmp_path / "broken.csv").read_bytes()
    process = subprocess.Popen(
        [sys.executable, "-m", "segsight", "score", *arguments, "-o", tmp_path / "broken.csv"],
        stderr=subprocess.PIPE,
        text=True,
        # A shell starts background jobs with Ctrl-C ignored, and their children inherit that.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    store = Store(tmp_path / "broken.segsight")
    while saved_records(store.path) < 20:
        assert process.poll() is None
        time.sleep(0.02)
    process.send_signal(blow)
    assert "Traceback" not in process.communicate()[1]
    assert 20 <= saved_records(store.path) < 600
    assert ((tmp_path / "broken.csv").read_bytes(), len(Cohort.open(store.path).cases)) == (earlier, 1)
    assert "cases are done already" in command("score", *arguments, "-o", tmp_path / "broken.csv")[2]
    command("score", *arguments, "-o", tmp_path / "whole.csv")
    assert (tmp_path / "broken.csv").read_bytes() == (tmp_path / "whole.csv").read_bytes()


def test_dask_gives_the_same_table_with_a_worker_lost(tmp_path, monkeypatch):
    from distributed import Client, LocalCluster

    truth, *methods = folders(tmp_path, 80)
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster,
        Client(cluster) as client,
    ):
        victims = list(client.run(os.getpid).values())[:1]

        def lose_a_worker(done, total):
            if done == 10:
                os.kill(victims.pop(), signal.SIGKILL)

        remote = segsight.evaluate_cohort(truth, methods, scheduler=cluster.scheduler_address, progress=lose_a_worker)
        with monkeypatch.context() as here:
            here.setattr(analyses, "examine", None)  # So that only the cluster can do it.
            remote.findings()
    assert not victims
    local = segsight.evaluate_cohort(truth, methods)
    pandas.testing.assert_frame_equal(remote.table, local.table)
    pandas.testing.assert_frame_equal(remote.error_budget(), local.error_budget())


def test_a_full_disk_loses_nothing(tmp_path, command, monkeypatch):
    truth, model = folders(tmp_path, 2, ["a"])
    (tmp_path / "scores.csv").write_text("earlier")

    def full(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    status, _, err = command("score", truth, model, "-o", tmp_path / "scores.csv")
    assert (status, "No space left" in err, (tmp_path / "scores.csv").read_text()) == (2, True, "earlier")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a", "scores.csv", "scores.segsight", "truth"]


def bitten(root, seed, planted):
    """Ellipsoids of varying size and place, each stored in its own orientation, each with one bite out of it."""
    rng = np.random.default_rng(seed)
    for number in range(20):
        centre, radii = rng.uniform(28, 36, 3), rng.uniform(0.85, 1.15) * np.array([22, 13, 11])
        direction = np.array([1, 0, 0]) if planted and number < 14 else stats.uniform_direction(3).rvs(random_state=rng)
        organ, bite = ball((64,) * 3, centre, radii), ball((64,) * 3, centre + direction * radii, 9)
        codes = rng.choice(["RAS", "LPS", "PIR", "SLA"])
        wrong = organ & ~bite if planted or rng.random() < 0.7 else organ | bite
        for side, mask in (("truth", organ), ("model", organ if planted and number >= 14 else wrong)):
            save(root / side / f"{number}.nii", stored_as(image(mask, np.eye(4)), codes))
    return segsight.evaluate_cohort(root / "truth", root / "model").patterns()


def test_a_planted_recurring_error_is_found_at_its_place(tmp_path):
    patterns = bitten(tmp_path, 0, planted=True)
    assert patterns.findings["text"].tolist() == ["under-segmented at the right end in 14 of 20 cases"]
    assert patterns.kinds.loc["model"].to_dict() == dict.fromkeys(patterns.kinds, 0) | {"under-segmentation": 14}


@pytest.mark.parametrize("seed", range(6))
def test_none_is_claimed_for_random_errors(tmp_path, seed):
    patterns = bitten(tmp_path, seed, planted=False)
    assert (patterns.findings.empty, patterns.kinds.to_numpy().sum() >= 20) == (True, True)


def test_names_stay_text_in_every_export(tmp_path, command):
    truth, model = folders(tmp_path, 3, ["a"])
    name = r"<script>x</script> \input{a}_$%|*b*"
    (tmp_path / "names.json").write_text(json.dumps({"1": name}))
    summaries = ["--summary", tmp_path / "s.md", "--summary", tmp_path / "s.tex"]
    command(
        "report", truth, f"m&<i>={model}", "--names", tmp_path / "names.json", "-o", tmp_path / "r.html", *summaries
    )
    page = (tmp_path / "r.html").read_text("utf-8").partition("<body>")[2]
    assert ("<script>x" in page, "<i>" in page, "&lt;script&gt;x" in page) == (False, False, True)
    latex = (tmp_path / "s.tex").read_text().replace(r"\allowbreak{}", "")
    assert all(words in latex for words in (r"\textbackslash{}input\{a\}\_\$\%\textbar{}{*}b{*} & ", r"m\&"))
    assert r"\<script\>x\</script\> \\input{a}\_\$%\|\*b\* |" in (tmp_path / "s.md").read_text()


def test_the_methods_paragraph_states_the_protocol(tmp_path):
    truth, model = folders(tmp_path, 2, ["a"])
    (model / "case001.nii.gz").unlink()
    cohort = segsight.evaluate_cohort(truth, model, convention="medpy", tolerance={2: 3, "default": 1.5})
    words = methods_paragraph(cohort, Misses(50.0))
    assert all(
        part in words
        for part in ("medpy", "3 mm for label 2, otherwise 1.5 mm", "count as 50 mm", segsight.__version__)
    )


def test_a_miss_costs_the_same_however_a_prediction_is_padded(tmp_path):
    save(tmp_path / "truth/c.nii", organs(), np.eye(4))
    for method, room in (("plain", 0), ("padded", 30)):
        save(tmp_path / f"{method}/c.nii", np.pad(organs() * (organs() == 1), (0, room)), np.eye(4))
    for methods in (["padded"], ["plain", "padded"]):
        cohort = segsight.evaluate_cohort(tmp_path / "truth", [tmp_path / method for method in methods])
        assert cohort.details["diagonal"].unique() == pytest.approx([np.linalg.norm(organs().shape)])
