"""Tables of the cases, groups, the patient as the unit, and the agreement of volumes."""

import pickle

import numpy as np
import pandas
import pytest
import xlsxwriter
from phantoms import folders, save
from scipy import stats

import segsight
from segsight.cohort.groups import Attributes
from segsight.cohort.statistics.volumes import icc
from segsight.study.running import analyses

SITES = ["A", "B"] * 4
ROWS = [(f"case{number:03}", site, 30 + 5 * number, f"p{number // 2}") for number, site in enumerate(SITES)]
TABLE = pandas.DataFrame(ROWS, columns=["case", "site", "age", "patient"])


@pytest.fixture(scope="module")
def cohort(tmp_path_factory):
    truth, *methods = folders(tmp_path_factory.mktemp("groups"))
    return segsight.evaluate_cohort(truth, methods, metrics="dice,hd95")


@pytest.mark.parametrize(
    "text",
    [
        TABLE.to_csv(index=False),
        "Our study;;;\r\n\r\n" + TABLE.to_csv(index=False, sep=";", lineterminator="\r\n") + ";;;\r\n",
        TABLE[["site", "age", "patient", "case"]].to_csv(sep="\t"),
        TABLE.assign(case="labels/" + TABLE["case"].str.upper() + "_seg.nii.gz").to_csv(index=False),
        TABLE.assign(case=range(8)).rename(columns={"case": "Subject ID"})[::-1].to_csv(index=False),
        TABLE.assign(site=["A", "B", "a", "b ", "A", "B", "A", "B"]).to_csv(index=False),
    ],
)
def test_a_table_is_read_as_people_save_it(cohort, tmp_path, text):
    (tmp_path / "cases.csv").write_text(text, "utf-8-sig", newline="")
    described = cohort.with_metadata(tmp_path / "cases.csv")
    assert described.attributes.to_dict() == TABLE.set_index("case").astype(str).to_dict()
    assert len(described.notes) == len(cohort.notes) + 1 + ("Subject" in text)
    assert described.notes[-1].startswith("The 8 cases count as 4 patients")


@pytest.mark.parametrize("numbers", ["ID", "patient ID", "Patient"])
@pytest.mark.parametrize("names", ["image", "case", "Name"])
def test_names_count_for_more_than_row_numbers(cohort, numbers, names):
    table = pandas.DataFrame({numbers: range(7), names: TABLE["case"][:0:-1], "HER2": list("+-+-+--")})
    assert cohort.with_metadata(table).attributes["HER2"].tolist() == ["", *"--+-+-+"]


def test_a_workbook_s_table_is_found_on_any_sheet_and_strangers_are_listed(cohort, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "cases.xlsx") as book:
        book.add_worksheet().write_row(0, 0, ["Read me", "first"])
        sheet = book.add_worksheet()
        sheet.write(0, 1, "Demographics")
        for number, row in enumerate([TABLE.columns, *ROWS[1:], ("case099", "C", 50, "p9")]):
            sheet.write_row(number + 2, 1, row)
        sheet.merge_range(4, 4, 5, 4, "p1")
    described = cohort.with_metadata(tmp_path / "cases.xlsx")
    assert described.attributes["patient"].tolist() == ["", *TABLE["patient"][1:]]
    assert described.attributes.loc["case001"].tolist() == ["B", "35", "p0"]
    assert described.notes[-3:-1] == (
        "These rows of cases.xlsx match no case: case099.",
        "cases.xlsx has no row for case000.",
    )
    assert described.summary("dice", by="site")["site"].unique().tolist() == ["A", "B", "unknown"]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("t.csv", "age,site\n1,A\n2,B\n", "No column of t.csv names the cases"),
        ("t.csv", "case,site\ncase001,A\ncase001,B\n", "Line 3 of t.csv describes case001 otherwise"),
        ("t.csv", "case,site,site\ncase001,A,B\n", "two columns called site"),
        ("t.csv", "case,site\ncase001,A\ncase002,A\ncase003,Boston, MA\n", "Line 4 of t.csv has more cells"),
        ("t.csv", "ID,subject,site\n1,2,A\n2,1,B\n", "ID and subject of t.csv both seem"),
        ("t.csv", "", "empty|No column"),
        ("t.xlsx", "not a workbook", "cannot be read as a workbook"),
    ],
)
def test_a_table_that_cannot_be_used_says_why(cohort, tmp_path, name, text, cause):
    (tmp_path / name).write_text(text)
    with pytest.raises(segsight.InputError, match=cause):
        cohort.with_metadata(tmp_path / name)


def test_groups_filters_and_units_are_those_of_the_table_of_cases(cohort):
    described = cohort.with_metadata(TABLE)
    rows = cohort.details.merge(TABLE)
    by_site = described.summary("hd95", by="Site").set_index(["structure", "site", "method"])["mean"]
    expected = rows.groupby(["structure", "site", "method"])["hd95"].mean()
    np.testing.assert_allclose(by_site[expected.index], expected)
    only = described.where(site="B")
    assert only.summary("hd95")["mean"].tolist() == by_site[:, "B"].tolist()
    assert set(only.failures()["case"]) <= set(only.cases) == set(TABLE["case"][1::2])
    assert described.summary("dice", by="age")["age"].unique().tolist() == ["30 to 40", "45 to 50", "55 to 65"]
    assert list(described.where(age=[30, "45 to 50"], site="A").cases) == ["case000", "case004"]

    patients = pickle.loads(pickle.dumps(described.per("patient")))
    means = rows.groupby(["patient", "method"])["dice"].mean().unstack()
    summary, (test, *_) = patients.summary("dice"), patients.compare("dice").itertuples()
    assert (summary["n"][0], summary["sd"][0]) == (4, pytest.approx(means["a"].std()))
    assert (test.n, test.p) == (4, stats.wilcoxon(means["a"], means["b"]).pvalue)
    assert "patients" in patients.verdict("dice")
    for ask, cause in (
        (lambda: described.where(site="Z"), "Choose from A, B"),
        (lambda: cohort.per("site"), "no attribute"),
    ):
        with pytest.raises(segsight.InputError, match=cause):
            ask()


def test_the_command_groups_saved_results_without_scoring_again(tmp_path, command, monkeypatch):
    given, table = folders(tmp_path), tmp_path / "cases.csv"
    TABLE.to_csv(table, index=False)
    status, _, err = command("score", *given, "--by", "site")
    assert (status, "--metadata" in err) == (2, True)
    assert command("score", *given, "--metadata", table, "-o", table)[0] == 2
    command("score", *given, "--failures", "-o", tmp_path / "s.csv")
    monkeypatch.setattr(analyses, "load", None)
    grouped = "--metadata", table, "--by", "site", "--per", "patient", "--where", "patient=p0,p1,p2"
    status, out, _ = command("score", *given, *grouped, "-o", tmp_path / "s.csv", "--summary", tmp_path / "t.csv")
    assert (status, "n = 3 patients" in out) == (0, True)
    assert pandas.read_csv(tmp_path / "t.csv").groupby("site")["n"].max().to_dict() == {"A": 3, "B": 3}
    assert pandas.read_csv(tmp_path / "s.csv").groupby("case")["site"].first().tolist() == SITES
    assert command("report", tmp_path / "s.segsight", *grouped, "-o", tmp_path / "r.html")[0] == 0


def test_the_limits_of_agreement_are_bland_and_altman_s(tmp_path):
    """Their peak flows (Lancet 1986, 327:307), as volumes: a mean difference of -2.1 with an SD of 38.8."""
    large = [494, 395, 516, 434, 476, 557, 413, 442, 650, 433, 417, 656, 267, 478, 178, 423, 427]
    mini = [512, 430, 520, 428, 500, 600, 364, 380, 658, 445, 432, 626, 260, 477, 259, 350, 451]
    for side, flows in (("truth", mini), ("model", large)):
        for number, flow in enumerate(flows):
            save(
                tmp_path / f"{side}/{number}.nii", np.arange(1000).reshape(10, 10, 10) < flow, np.diag([10, 10, 10, 1])
            )
    (row,) = segsight.evaluate_cohort(tmp_path / "truth", tmp_path / "model").volume_agreement().itertuples()
    assert (row.n, round(row.bias, 1), round(row.sd, 1)) == (17, -2.1, 38.8)
    assert (row.lower_limit, row.upper_limit) == pytest.approx((-2.1 - 1.96 * 38.8, -2.1 + 1.96 * 38.8), abs=0.1)
    assert row.icc == pytest.approx(icc(np.column_stack([large, mini]))[0])


def test_icc_is_shrout_and_fleiss_s():
    """Their six targets and four judges (Psychological Bulletin 1979, 86:420). The interval is that of R's psych."""
    ratings = np.array([[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]])
    assert icc(ratings) == pytest.approx((0.29, 0.019, 0.76), abs=0.002)
    assert icc(ratings[:, [0, 0]]) == (1, 1, 1)


@pytest.mark.parametrize(
    ("cells", "meant"),
    [(["950", "1,200", "47.5"], "1200"), (["950", "1 200", "47,5"], "1200"), (["950", "1,200", "47,5"], "1.2")],
)
def test_thousands_are_told_from_decimal_commas_by_the_whole_column(cells, meant):
    attributes = Attributes(pandas.DataFrame({"dose": cells}), pandas.DataFrame())
    assert attributes.groups("dose").tolist() == ["950", meant, "47.5"]
