"""The Cohort page's controls for the unit, the baseline and the margin, against the library."""

import numpy as np
from bars import saved

import segsight


def test_the_page_and_its_exports_follow_the_unit_the_baseline_and_the_margin(tmp_path, app):
    random = np.random.default_rng(0)
    difficulty = random.normal(80, 5, 24)
    lengths = {name: difficulty + gain + random.normal(0, 1, 24) for name, gain in {"a": 0, "b": 0, "c": -9}.items()}
    truth, *methods = saved(tmp_path, lengths, [f"patient{number // 3}_slice{number % 3}" for number in range(24)])
    cohort = segsight.evaluate_cohort(truth, methods)
    tab = app.start(truth, *methods).tab()
    tab.visit("cohort", tab.test.query_params | {"ask": "better", "tab": "Distributions", "metric": "dice"})
    assert ("The 24 cases count as 8 patients" in tab.text(), tab.words("lead")) == (True, [cohort.verdict("dice")])

    tab.click("Count each case")
    tab.pick("Baseline", "b")
    tab.type("Margin for Dice", 0.02)
    tab.reload()
    expected = cohort.per("case").verdict("dice", baseline="b", margin=0.02)
    assert ("24 cases): they are equivalent within 0.02" in expected, tab.words("lead")) == (True, [expected])
    assert expected.partition(". ")[0] in tab.download("Summary, Markdown").decode()


def test_a_case_opens_under_each_run(tmp_path, app):
    truth, *_ = saved(tmp_path, {f"net_seed{seed}": [50 + 10 * seed] * 3 for seed in (1, 2)})
    tab = app.start(truth, tmp_path / "net_seed{seed}/{case}.npy").tab()
    tab.visit("cohort", tab.test.query_params | {"ask": "better"})
    assert "net is the mean of 2 runs" in tab.text()
    tab.click_row("worst", "net (seed 2)")
    assert (tab.page, tab.test.query_params["method"]) == ("case", "net (seed 2)")
