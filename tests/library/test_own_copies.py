"""What the library returns is the caller's own: editing it changes no later answer."""

import pandas
import pytest
from phantoms import folders, organs

import segsight

TABLES = {
    "table": lambda cohort: cohort.table,
    "attributes": lambda cohort: cohort.attributes,
    "problems": lambda cohort: cohort.problems,
    "summary": lambda cohort: cohort.summary(),
    "compare": lambda cohort: cohort.compare(),
    "ranking": lambda cohort: cohort.ranking(["dice", "hd95"]),
    "leaderboard": lambda cohort: cohort.leaderboard().table,
    "duels": lambda cohort: cohort.leaderboard().duels,
    "findings": lambda cohort: cohort.findings(),
    "error_budget": lambda cohort: cohort.error_budget(),
    "confusions": lambda cohort: cohort.confusions(),
    "failures": lambda cohort: cohort.failures(),
    "kinds": lambda cohort: cohort.patterns().kinds,
    "patterns": lambda cohort: cohort.patterns().findings,
    "subgroups": lambda cohort: cohort.subgroups(),
    "volume_agreement": lambda cohort: cohort.volume_agreement(),
    "agreement": lambda cohort: cohort.agreement(),
    "against_raters": lambda cohort: cohort.against_raters(),
    "skipped": lambda cohort: cohort.skipped,
    "pairs": lambda cohort: cohort.pairs,
    "of some cases": lambda cohort: cohort.where(volume="smallest third").table,
}


@pytest.fixture(scope="module")
def cohort(tmp_path_factory):
    truth, a, b, rater = folders(tmp_path_factory.mktemp("copies"), 6, ["a", "b", "rater"])
    return segsight.evaluate_cohort(truth, [a, b], raters=[rater], tolerance=0.5)


@pytest.mark.parametrize("name", TABLES)
def test_an_edited_table_is_not_the_next_answer(cohort, name):
    returned = TABLES[name](cohort)
    before = returned.map(lambda cell: list(cell) if isinstance(cell, list) else cell)
    for cell in returned.to_numpy().ravel():
        if isinstance(cell, list):
            cell.clear()
    returned["mine"] = 1
    pandas.testing.assert_frame_equal(TABLES[name](cohort), before, check_dtype=False)


def test_scores_in_percent_change_no_mean(tmp_path):
    cohort = segsight.evaluate_cohort(*folders(tmp_path, 3, "a"))
    table = cohort.table
    mean = table["dice"].mean()
    table["dice"] *= 100
    cohort.structures.clear()
    assert cohort.summary("dice")["mean"][0] == pytest.approx(mean)


def test_one_case_s_table_is_the_caller_s_too():
    result = segsight.evaluate(organs(), organs())
    table = result.table
    table["dice"] *= 100
    assert result.table["dice"].tolist() == [1, 1]
