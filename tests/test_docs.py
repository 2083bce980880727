"""The manual's code runs, and its tables follow the catalog."""

import re
import runpy
import shlex
import shutil
from pathlib import Path

import pytest

from segsight.cli.parser import build_parser
from segsight.geometry import limits
from segsight.io.transforms.fields import FORMATS
from segsight.lessons.course import COURSE
from segsight.sample_data import FOLDER
from segsight.scores import sources
from segsight.scores.catalog import CATALOG, pair_metrics, structure_metrics
from segsight.scores.lesions import RULES
from segsight.surfaces.conventions import CONVENTIONS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
# The README speaks of a user's own files, for which samples stand in.
STAND_INS = {
    "reference.nii.gz": "brain/reference.nii.gz",
    "prediction.nii.gz": "brain/model_a.nii.gz",
    "fixed.nii.gz": "registration/fixed_labels.nii.gz",
    "moving.nii.gz": "registration/moving_labels.nii.gz",
    "warp.nii.gz": "registration/deformable.nii.gz",
    "labelsTs": "cohort/labels",
    "unet": "cohort/unet",
    "swin": "cohort/swin",
    "reader1": "cohort/labels",
    "reader2": "cohort/unet",
    "reader3": "cohort/swin",
    "model": "cohort/unet",
}


def metric_rows():
    return [
        f"| `{one.key}` | {one.name} | {one.formula.replace('|', chr(92) + '|')} | {one.meaning} |"
        for one in structure_metrics()
    ]


def convention_rows():
    return [
        f"| `{name}` | {one.surface_name} | {one.pooling.value}, {one.rank.value} |"
        f" {f'{one.used_by}. {one.note}'.strip()} |"
        for name, one in CONVENTIONS.items()
    ]


def test_the_tables_follow_the_code():
    pages = {page.stem: page.read_text("utf-8") for page in PAGES}
    rows = [line for line in pages["metrics"].splitlines() if line.startswith("| `") and line.count(" | ") == 3]
    assert rows == metric_rows() + convention_rows()
    for page, keys in {
        "metrics": RULES,
        "registration": [metric.key for metric in pair_metrics()],
        "transforms": FORMATS,
        "teaching": COURSE,
    }.items():
        assert [key for key in keys if f"`{key}`" not in pages[page]] == []
    assert {metric.source for metric in CATALOG.values()} - {sources.FORMULA} == set(
        re.findall(r"(?m)^\| (.*\(\d{4}\), \S+) \|", pages["metrics"])
    )
    assert all(
        f"{limit:,}" in pages["inputs"] for limit in (limits.MOST_VOXELS, limits.LONGEST_AXIS, limits.MOST_STRUCTURES)
    )


def test_the_generated_pages_are_current_and_leave_nothing_unexplained():
    for page, lines in runpy.run_path(str(ROOT / "docs/generate.py"))["PAGES"].items():
        assert (ROOT / "docs" / page).read_text("utf-8") == "\n".join(lines()) + "\n"
        assert [line for line in lines() if line.endswith(("|  |", "| . |"))] == []


def test_each_link_to_a_heading_finds_it():
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#([^)]+)", page.read_text("utf-8")):
            headings = re.findall(r"(?m)^#+ (.*)", (page.parent / path if path else page).read_text("utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", one).lower().replace(" ", "-") for one in headings], page.name


@pytest.mark.parametrize(
    "page", [*PAGES, ROOT / "tests/stored/manual_0_1_0.md"], ids=lambda page: f"{page.parent.name}/{page.name}"
)
def test_links_lead_somewhere_and_code_blocks_run(page, tmp_path, monkeypatch, command):
    text = page.read_text("utf-8")
    assert [link for link in re.findall(r"\]\((?!https:)([^)#]+)", text) if not (page.parent / link).exists()] == []
    shutil.copytree(FOLDER, tmp_path / "sample_data")
    for name, sample in STAND_INS.items():
        (shutil.copytree if (FOLDER / sample).is_dir() else shutil.copy)(FOLDER / sample, tmp_path / name)
    monkeypatch.chdir(tmp_path)
    for language, code in re.findall(r"```(\w+)\n(.*?)```", text, re.DOTALL):
        if language == "python" or code.startswith("cd "):  # A shell stays where it was.
            monkeypatch.chdir(tmp_path)
        if language == "python":
            exec(code, {})
        for line in code.replace("\\\n", "").splitlines() if language == "sh" else ():
            program, *arguments = shlex.split(line, comments=True)
            if program == "cd":
                monkeypatch.chdir(arguments[0])
            elif program == "segsight" and arguments[0] == "view":
                assert build_parser().parse_args(arguments).command == "view"  # The browser tests run it.
            elif program == "segsight":
                assert command(*arguments)[0] == 0, line
