"""Each section is written once, so that every layout says the same under the same choices."""

import html
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from phantoms import folders, organs, save

import segsight
from segsight.cohort.diagnosis import findings
from segsight.report.documents import SECTIONS
from segsight.study.tasks import TASKS
from segsight.wording.findings import sentences

HOSTILE = r"<b>a_1 & $x$ \emph{%"


def words_in(path):
    """Without what the layout adds to keep text as text."""
    text = path.read_text("utf-8")
    if path.suffix == ".html":
        return html.unescape(text.rpartition("<body>")[2])
    return text.replace("\\allowbreak{}", "").replace("\\", "")


def reports(command, folder, *arguments):
    """The terminal's, and each file's."""
    texts = [" ".join(command("score", *arguments, "--failures")[1].split())]
    for ending in ("html", "md", "tex"):
        assert command("report", *arguments, "-o", folder / f"r.{ending}")[0] == 0
        texts.append(words_in(folder / f"r.{ending}"))
    return texts


def test_every_section_belongs_to_a_task():
    assert {name for task in TASKS.values() for name in task.sections} == {*SECTIONS, "metrics"}


def test_a_new_kind_of_finding_is_one_record_and_one_wording(tmp_path, command, app, monkeypatch):
    """The example in the manual's page on the architecture."""
    monkeypatch.setattr(findings, "KINDS_OF_FINDING", list(findings.KINDS_OF_FINDING))
    page = (Path(__file__).parents[2] / "docs/architecture.md").read_text("utf-8")
    example = page.partition("### A kind of finding")[2].partition("```text\n")[2].partition("```")[0]
    exec(example, {**vars(findings), "sentences": sentences, "__name__": __name__})
    truth, model = folders(tmp_path, 4, "a")
    for number in (1, 2):
        save(model / f"case00{number}.nii.gz", organs() * (organs() == 1))

    said = "It fails on label 2 in 2 cases."
    table = segsight.evaluate_cohort(truth, model).findings().query("kind == 'failing'")
    assert table[["text", "cases"]].to_numpy().tolist() == [[said, ["case001", "case002"]]]
    assert [said in text for text in reports(command, tmp_path, truth, model)] == [True] * 4
    tab = app.start(truth, model).tab()
    tab.click_row("findings", said)
    assert (tab.page, "case001" in tab.address) == ("case", True)


def test_the_chosen_ranking_is_that_of_every_output(tmp_path, command):
    """One method is too small, which costs it Dice and no precision."""
    truth, *shifted = folders(tmp_path, 12, ["a", "b"])
    for path in truth.iterdir():
        save(tmp_path / "small" / path.name, organs() * (np.arange(12) % 2 == 0).astype("u1"))
    given = truth, *shifted, tmp_path / "small"
    assert all("Over Dice and HD95 of 2 structures, a is first" in text for text in reports(command, tmp_path, *given))

    texts = reports(command, tmp_path, *given, "--rank-by", "precision", "--summary", tmp_path / "t.md")
    table = words_in(tmp_path / "t.md")
    assert ["Over Precision of 2 structures, small is first" in text for text in (*texts, table)] == [True] * 5
    assert table.index("small") < table.index(": a")


def test_users_words_stay_words_in_every_layout(tmp_path, command):
    truth, a, b = folders(tmp_path, 3)
    (tmp_path / "cases.csv").write_text("case,=1+1\n" + "".join(f"case00{number},x\n" for number in range(3)))
    given = truth, f"{HOSTILE}={a}", b, "--metadata", tmp_path / "cases.csv"
    reports(command, tmp_path, *given)
    assert [name for name in ("r.html", "r.md", "r.tex") if HOSTILE in (tmp_path / name).read_text("utf-8")] == []
    assert (HOSTILE in words_in(tmp_path / "r.html"), "a_1 & $x$" in words_in(tmp_path / "r.md")) == (True, True)
    command("score", *given, "-o", tmp_path / "s.csv")
    assert "'=1+1" in (tmp_path / "s.csv").read_text("utf-8").splitlines()[0].split(",")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not on the PATH")
def test_a_latex_report_is_set_within_its_margins(tmp_path, command):
    truth, a, b, rater = folders(tmp_path, 4, ["a", "b", "rater"])
    (b / "case001.nii.gz").write_bytes(b"spoilt")
    command("report", truth, f"{HOSTILE}={a}", b, "--raters", rater, "--tolerance", 0.5, "-o", tmp_path / "r.tex")
    run = subprocess.run(["pdflatex", "-halt-on-error", "r.tex"], cwd=tmp_path, capture_output=True, text=True)
    assert (run.returncode, "Overfull" in run.stdout) == (0, False), run.stdout
