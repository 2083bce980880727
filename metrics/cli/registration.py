"""``segsight registration``"""

from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import cast

from ..cohort.misses import Misses
from ..errors import InputError
from ..io import files, writing
from ..library.cohort import Cohort
from ..registration.baseline import BEFORE
from ..registration.result import Registration
from ..report import display, export
from ..report.parts import Cells, Part, Text, quiet
from ..report.sections import case, pairs
from ..scores.registration import SIMILARITY_CAUTION
from ..study.running.loading import load_one
from ..study.storage.recent_studies import Entry
from ..study.study import Study
from . import cohorts, inputs, view
from .output import say_notes, show

_NEEDS = {"structures.csv": "fixed_labels", "volumes.csv": "fixed_labels", "landmarks.csv": "fixed_landmarks"}


def run(options: Namespace) -> int:
    study = inputs.registrations(options)
    misses = cohorts.check_options(options)
    folder = files.as_path(options.output) if options.output else None
    if not study.is_cohort:
        cohorts.refuse_options(options)
    elif options.failures:
        raise InputError("--failures is for one pair.", "For many, open the dashboard with --view.")
    if options.view and (folder or options.summary):
        raise InputError("--view writes no files, so it cannot be given with -o or --summary.")
    tables = _prepared_tables(study, options, folder)
    if options.view:
        return view.serve(options, Entry.of(study))
    if study.is_cohort:
        cohort = cohorts.score_cohort(study, options, folder and folder / "results")
        _write(tables, cohort, misses)
        return _of_cohort(cohort, options)
    result = cast(Registration, load_one(study))
    say_notes(result.notes)
    _write(tables, result, misses)
    if options.failures or not folder:
        show(_of_one_pair(result, with_failures=options.failures), is_first=True)
    return 0


def _of_cohort(cohort: Cohort, options: Namespace) -> int:
    report = cohorts.as_chosen(cohort, options)
    cohorts.print_summary(report)
    if len(report.cohort.cases) > 2:
        show(pairs.every_pair(report))
    return cohorts.finish(report, options)


def _of_one_pair(result: Registration, *, with_failures: bool) -> Iterator[Part]:
    yield Cells(display.registration_cells(result.summary, result.unit))
    if result.summary["mse"].notna().any():
        yield quiet(SIMILARITY_CAUTION)
    if result.aligned:
        yield from case.scores(result.labels)
    for method in result.methods:
        if method == BEFORE:
            continue
        yield Text(result.finding(method))
        if with_failures:
            yield from case.failures(result.labels, result.judged(method), with_method=False)


def _prepared_tables(study: Study, options: Namespace, folder: Path | None) -> list[Path]:
    """The files that will be written, once it is sure that they replace nothing of the user's."""
    if not folder:
        cohorts.check_outputs(options, study)
        return []
    tables = [folder / name for name in _tables(study)]
    others = _of_other_runs(folder, tables)
    cohorts.check_outputs(options, study, *tables, *others)
    for path in tables:
        _check_ours(path, overwrite=options.overwrite)
    if others and not options.overwrite:
        raise InputError(
            f"{others[0]} is from another run, and this one has no such table.",
            fix="Write to another folder, or remove it.",
            remedies=[{"overwrite": True}],
        )
    folder.mkdir(parents=True, exist_ok=True)
    return tables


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
    if not tables:
        return
    contents = export.registration_files(scores, misses)
    for path in (tables[0].with_name(name) for name in ("summary.csv", *_NEEDS)):
        if path in tables and path.name in contents:
            writing.write_whole(path, contents[path.name])
        elif path.is_file() and _is_ours(path):
            path.unlink()
