"""The leaderboard, and the tables and figures for a paper."""

import re
import shutil
import subprocess
from fractions import Fraction

import numpy as np
import pytest
import python_calamine
from pdfminer.high_level import extract_pages
from pdfminer.layout import LTChar, LTContainer
from phantoms import folders, organs, save

import segsight
from segsight.report.paper import paper_table
from segsight.sample_data import FOLDER

# By how many pixels each method's bar is too long, for two structures in four cases. None is a miss.
EXCESS = {
    "steady": [[2, 2, 2, 2], [1, 1, 1, 1]],
    "gambler": [[0, 0, 0, None], [0, 0, 1, 9]],
    "twin": [[2, 2, 2, 2], [1, 1, 1, 1]],
    "weak": [[3, 1, 4, 2], [2, 1, None, None]],
}
LENGTH = 10


def bars(excesses):
    picture = np.zeros((4, 30), np.uint8)
    for label, excess in enumerate(excesses, 1):
        picture[2 * label - 2, : 0 if excess is None else LENGTH + excess] = label
    return picture


def cost(excess, key):
    """In closed form. A miss has a Dice of 0, and here a distance of 20."""
    if key == "dice":
        return 0 if excess is None else -Fraction(2 * LENGTH, 2 * LENGTH + excess)
    return 20 if excess is None else excess


def ranked(costs):
    return {name: 1 + sum(other < own for other in costs.values()) for name, own in costs.items()}


def test_both_schemes_follow_a_worked_example(tmp_path):
    for case in range(4):
        for name, excesses in {"truth": [[0] * 4] * 2, **EXCESS}.items():
            (tmp_path / name).mkdir(exist_ok=True)
            np.save(tmp_path / f"{name}/{case}.npy", bars([row[case] for row in excesses]))
    (tmp_path / "weak/3.npy").unlink()
    excess = {**EXCESS, "weak": [[3, 1, 4, None], [2, 1, None, None]]}
    cohort = segsight.evaluate_cohort(tmp_path / "truth", [tmp_path / name for name in EXCESS], metrics="dice,hd")
    tasks = [(key, label) for key in ("dice", "hd") for label in (0, 1)]

    def mean_ranks(rankings):
        return {name: Fraction(sum(one[name] for one in rankings), len(rankings)) for name in excess}

    def by_means(cases):
        return mean_ranks(
            [
                ranked({name: sum(cost(own[label][case], key) for case in cases) for name, own in excess.items()})
                for key, label in tasks
            ]
        )

    def by_cases(cases):
        return mean_ranks(
            [
                ranked({name: cost(own[label][case], key) for name, own in excess.items()})
                for key, label in tasks
                for case in cases
            ]
        )

    draws = np.random.default_rng(0).integers(0, 4, (2000, 4)).tolist()
    for scheme, worked in (("aggregate-then-rank", by_means), ("rank-then-aggregate", by_cases)):
        table = cohort.ranking(["dice", "hd"], scheme=scheme, misses=20).set_index("method")
        assert table["rank"].to_dict() == ranked(worked(range(4)))
        assert table["mean_rank"].to_dict() == pytest.approx(
            {name: float(one) for name, one in worked(range(4)).items()}
        )
        winners = {key: ranked(worked(key)) for key in {tuple(sorted(draw)) for draw in draws}}
        firsts = ([name for name, rank in winners[tuple(sorted(draw))].items() if rank == 1] for draw in draws)
        assert table["comes_first"]["gambler"] == np.mean([names == ["gambler"] for names in firsts])
    assert cohort.ranking(["dice", "hd"], misses=20)[["method", "rank"]].to_numpy().tolist() == [
        ["steady", 1],
        ["twin", 1],
        ["gambler", 3],
        ["weak", 4],
    ]
    board = cohort.leaderboard(["dice", "hd"], misses=20)
    assert board.table.query("other_scheme == 1")["method"].tolist() == ["gambler"]
    assert board.words.endswith("there are too few to tell ranks apart, which takes 9 cases.")
    # Left out of the means, a miss still comes last in its case.
    assert cohort.ranking(["hd"], scheme="rank-then-aggregate", misses="exclude")[
        "mean_rank"
    ].tolist() == pytest.approx(cohort.ranking(["hd"], scheme="rank-then-aggregate", misses=1000)["mean_rank"].tolist())


def crowded(root, methods, structures, cases=12):
    """Bars that each method draws longer than the one before. The last misses a structure, and a file."""
    rng = np.random.default_rng(0)
    stems = ["a_b & c", "vertebrae_L5", "iliac_artery_left_and_then_some_more", "Ösophagus 左"]
    names = {label: f"{stems[label % 4]} {label}" for label in range(1, structures + 1)}
    given = [
        "λ=0.5",
        "a_b & c",
        "100% $ure #1 {x}^~",
        "nnUNetTrainerDA5__nnUNetPlans__3d_fullres",
        *(f"net{n}" for n in range(methods)),
    ][:methods]
    for number in range(methods + 1):
        (root / str(number)).mkdir(parents=True)
        for case in range(cases - (number == methods)):
            picture = np.zeros((2 * structures, 400), np.uint8)
            for label in list(names)[number == methods and case == 0 :]:
                picture[2 * label - 2, : 40 + (3 * number + rng.integers(4)) * bool(number)] = label
            np.save(root / f"{number}/c{case}.npy", picture)
    given = {name: root / str(number) for number, name in reversed(list(enumerate(given, 1)))}
    return segsight.evaluate_cohort(root / "0", given, names=names, spacing=1)


def letters(item):
    if isinstance(item, LTChar):
        yield item
    for child in item if isinstance(item, LTContainer) else ():
        yield from letters(child)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not on the PATH")
@pytest.mark.parametrize(("methods", "structures"), [(2, 41), (12, 3), (1, 1)])
def test_tables_compile_to_legible_type_within_the_margins(tmp_path, methods, structures):
    cohort = crowded(tmp_path, methods, structures)
    layouts = [{}, {"median": True}, {"across": "methods"}, {"across": "structures"}]
    for number, layout in enumerate(layouts):
        segsight.save_table(cohort, tmp_path / f"t{number}.tex", **layout)
    body = "".join(rf"\input{{t{number}}}\clearpage" for number in range(len(layouts)))
    (tmp_path / "paper.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{array,booktabs,longtable}}\begin{{document}}{body}\end{{document}}"
    )
    run = subprocess.run(
        ["pdflatex", "-halt-on-error", "paper"], cwd=tmp_path, capture_output=True, stdin=subprocess.DEVNULL
    )
    log = run.stdout.decode(errors="replace")
    assert (run.returncode, re.findall("Overfull.*|Float too large.*", log)) == (0, [])
    pages = [(page, list(letters(page))) for page in extract_pages(tmp_path / "paper.pdf")]
    for page, found in pages:  # The article class's text is 345 pt wide, and starts 134 pt from the paper's edge.
        assert min(letter.size for letter in found) >= 8
        assert (min(letter.x0 for letter in found) > 133, max(letter.x1 for letter in found) < 134 + 345) == (
            True,
            True,
        )
        assert min(letter.y0 for letter in found) > page.height - 72 - 650
    text = "".join(letter.get_text() for _, found in pages for letter in found)
    assert re.findall(r"Table(\d):", text) == list("1234")
    for row in cohort.summary(["dice", "hd95", "nsd"]).itertuples():
        digits = 2 if row.metric == "hd95" else 3
        assert f"{row.mean:.{digits}f}±{row.sd:.{digits}f}" in text
    assert "λ=0.5" in text


def test_the_table_marks_what_is_best_significant_and_failed_in_each_format(tmp_path):
    cohort = crowded(tmp_path, 3, 2)
    table = paper_table(cohort, across="methods")
    assert (table.columns, [block.heading for block in table.blocks]) == (
        cohort.methods[::-1],
        ["Dice", "HD95 (mm)", "NSD at 2 mm"],
    )
    assert [(cell.is_best, cell.marks) for cell in table.blocks[0].cells[1]] == [
        (True, ""),
        (False, "*"),
        (False, "*†"),
    ]
    assert "λ=0.5 is better than all others in Dice, HD95 and NSD (overall and for each" in table.caption
    assert "(100% $ure #1 {x}^~ in 2 cases)" in table.note
    (row,) = cohort.summary("dice").query("method == 'λ=0.5'")[:1].itertuples()
    assert (
        paper_table(cohort, "dice", median=True, across="methods").blocks[0].cells[0][0].text
        == f"{row.median:.3f} [{row.q1:.3f}, {row.q3:.3f}]"
    )
    cohort.review("c1", "λ=0.5", "note", "=SUM(A1:A2)")
    for ending in ("md", "xlsx"):
        segsight.save_table(cohort, tmp_path / f"t.{ending}", across="methods")
    assert f"**{row.mean:.3f} ± {row.sd:.3f}** |" in (tmp_path / "t.md").read_text("utf-8")
    book = python_calamine.CalamineWorkbook.from_path(tmp_path / "t.xlsx")
    first, cases = (book.get_sheet_by_name(name, load_merged_cells=False).to_python() for name in ("Table", "Cases"))
    assert first[1][:2] == ["All structures", f"{row.mean:.3f} ± {row.sd:.3f}"]
    assert [line[cases[0].index("dice")] for line in cases[1:]] == pytest.approx(cohort.table["dice"].tolist())
    assert "=SUM(A1:A2)" in [line[cases[0].index("review")] for line in cases]


def test_thirty_methods_are_sorted_by_rank_and_told_apart(tmp_path, command):
    cohort = crowded(tmp_path, 30, 1, cases=4)
    figure = segsight.plots.distributions(cohort, "dice")
    assert len(figure.axes[0].get_yticklabels()) == 30
    assert (cohort.ranked_methods[0], cohort.ranked_methods[-1]) == ("λ=0.5", "net25")
    assert len({tuple(dots.get_facecolor()[0]) for dots in figure.axes[0].collections}) == 30
    out = command("score", *(tmp_path / str(number) for number in (0, 9, 1, 5)), "--scheme", "rank-then-aggregate")[1]
    assert re.findall(r"(?m)^label 1 +(\d)", out) == re.findall(r"(?m)^ *1 to 3 +(\d) +\d\.00", out) == ["1", "5", "9"]


def test_the_qualitative_figure_has_the_best_median_and_worst_case_on_one_scale(tmp_path, command):
    given = [FOLDER / f"cohort/{name}" for name in ("labels", "unet", "swin")]
    cohort = segsight.evaluate_cohort(given[0], given[1:], labels=[1], image=FOLDER / "cohort/images", metrics="hd95")
    figure, order = segsight.plots.qualitative(cohort), cohort.table.groupby("case")["hd95"].mean().sort_values().index
    panels = np.reshape(figure.axes[:9], (3, 3))
    assert [" ".join(axes.get_ylabel().split()) for axes in panels[:, 0]] == [
        f"Best: {order[0]}",
        f"Median: {order[9]}",
        f"Worst: {order[-1]}",
    ]
    assert [axes.get_title() for axes in panels[0]] == ["Reference", *cohort.ranked_methods]
    (worst,) = cohort.table.query("case == @order[-1] and method == 'unet'")["hd95"]
    assert panels[2, 1 + cohort.ranked_methods.index("unet")].texts[-1].get_text() == f"HD95 {worst:.2f} mm"
    assert (len(figure.axes), figure.get_figwidth()) == (10, pytest.approx(180 / 25.4))
    assert command("score", *given, "--cases", "case_01,case_13", "--figure", tmp_path / "f.pdf")[0] == 0
    assert b"/Type3" not in (tmp_path / "f.pdf").read_bytes()


def test_every_chart_is_set_at_a_column_s_width_in_vectors(tmp_path):
    truth, a, b, rater = folders(tmp_path, 6, "abc")
    (a / "case001.nii.gz").write_bytes(b"spoilt")
    (truth / "case002.nii.gz").write_bytes(b"spoilt")
    cohort, plots = segsight.evaluate_cohort(truth, {"_$a^": a, "b": b}, raters=rater), segsight.plots
    figures = [
        draw(cohort)
        for draw in (
            plots.distributions,
            plots.heatmap,
            plots.overlap_against_boundary,
            plots.agreement,
            plots.bland_altman,
            plots.error_budget,
        )
    ]
    figures += [plots.method_against_method(cohort, cohort.methods), plots.confusion_matrix(cohort, "b")]
    for figure in [*figures, plots.stability(cohort.leaderboard()), plots.duels(cohort.leaderboard())]:
        figure.savefig(tmp_path / "f.svg")
        assert ("<image" in (tmp_path / "f.svg").read_text("utf-8"), figure.get_figwidth()) == (False, 88 / 25.4)
    drawn = np.concatenate([dots.get_offsets()[:, 1] for dots in figures[0].axes[0].collections])
    assert sorted(drawn) == sorted(cohort.values("hd95", segsight.cohort.misses.Misses()).rows["value"])


def test_a_report_on_one_case_is_about_that_case(tmp_path, command):
    paths = save(tmp_path / "liver7.nii", organs()), save(tmp_path / "model.nii", organs(shift=3))
    assert command("report", *paths, "-o", tmp_path / "r.html", "--summary", tmp_path / "t.md")[0] == 0
    page = re.sub("(?s)<script.*?</script>", "", (tmp_path / "r.html").read_text("utf-8"))
    assert ("±" in page, "± –" in (tmp_path / "t.md").read_text("utf-8"), page.count('class="segsight"')) == (
        False,
        False,
        2,
    )
    assert all(words in page for words in ("liver7, by model", segsight.evaluate(*paths).summary(1)))
