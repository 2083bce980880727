"""``segsight registration``"""

from argparse import Namespace
from pathlib import Path
from typing import cast

from ..cohort.misses import Misses
from ..errors import InputError
from ..io import files, writing
from ..registration.result import Registration
from ..registration.sides import BEFORE
from ..report import display, export, registration, text
from ..scores.registration import SIMILARITY_CAUTION
from ..study.cohort import Cohort
from ..study.running.loading import load_one
from ..study.storage.recent_studies import Entry
from ..study.study import Study
from . import cohorts, inputs, view
from .failures import print_regions
from .output import paragraph, say_notes

_NEEDS = {"structures.csv": "fixed_labels", "volumes.csv": "fixed_labels", "landmarks.csv": "fixed_landmarks"}


def run(options: Namespace) -> int:
    study, misses = inputs.registrations(options), cohorts.check_options(options)
    folder = options.output and files.as_path(options.output)
    if not study.is_cohort:
        cohorts.refuse_options(options)
    elif options.failures:
        raise InputError("--failures is for one pair.", "For many, open the dashboard with --view.")
    if options.view and (folder or options.summary):
        raise InputError("--view writes no files, so it cannot be given with -o or --summary.")
    tables = [folder / name for name in _tables(study)] if folder else []
    others = _of_other_runs(folder, tables) if folder else []
    cohorts.check_outputs(options, study, *tables, *others)
    for path in tables:
        _check_ours(path, overwrite=options.overwrite)
    if others and not options.overwrite:
        raise InputError(
            f"{others[0]} is from another run, and this one has no such table.",
            fix="Write to another folder, or remove it.",
            remedies=[{"overwrite": True}],
        )
    if folder:
        folder.mkdir(parents=True, exist_ok=True)
    if options.view:
        return view.serve(options, Entry.of(study))
    if study.is_cohort:
        cohort = cohorts.score_cohort(study, options, folder and folder / "results")
        if folder:
            _write(tables, cohort, misses)
        cohort = cohorts.summarised(cohort, options)
        cohorts.print_summary(cohort, misses, options)
        if cohort.has_scores and len(cohort.cases) > 2:
            print()
            paragraph(registration.outliers(cohort))
        return cohorts.finish(cohort, options)

    result = cast(Registration, load_one(study))
    say_notes(result.notes)
    if folder:
        _write(tables, result, misses)
        if not options.failures:
            return 0
    print(text.plain(display.registration_cells(result.summary, result.unit)), end="\n\n")
    if result.summary["mse"].notna().any():
        paragraph(SIMILARITY_CAUTION)
    if result.aligned:
        print(f"\n{text.plain(display.score_cells(result.labels))}\n")
        paragraph(display.definition(result.labels))
    for method in (method for method in result.methods if method != BEFORE):
        print()
        paragraph(result.finding(method))
        if options.failures:
            print_regions(result.judged(method))
    return 0


def _tables(study: Study) -> list[str]:
    """The names of those that these inputs can fill."""
    roles = {role for case in study.cases for role in case.shared}
    return ["summary.csv", *(name for name, role in _NEEDS.items() if role in roles)]


def _is_ours(path: Path) -> bool:
    with path.open("rb") as stream:
        return stream.readline(1 << 16).rstrip().endswith(b",protocol")


def _check_ours(path: Path, *, overwrite: bool) -> None:
    """The user named the folder and not this file, so it may be replaced only if it is an earlier result."""
    if path.exists() and not overwrite and not _is_ours(path):
        raise InputError(
            f"{path} was not written by segsight, and would be replaced.",
            fix="Write to another folder, or replace it.",
            remedies=[{"overwrite": True}],
        )


def _of_other_runs(folder: Path, tables: list[Path]) -> list[Path]:
    """Tables that this run does not write, and that would pass for its own."""
    paths = (folder / name for name in _NEEDS)
    return [path for path in paths if path not in tables and path.is_file() and _is_ours(path)]


def _write(tables: list[Path], scores: Registration | Cohort, misses: Misses) -> None:
    """An earlier table that has no rows now is removed. One of another kind is here only under ``--overwrite``."""
    contents = export.registration_files(scores, misses)
    for path in (tables[0].with_name(name) for name in ("summary.csv", *_NEEDS)):
        if path in tables and path.name in contents:
            writing.write_whole(path, contents[path.name])
        elif path.is_file() and _is_ours(path):
            path.unlink()
