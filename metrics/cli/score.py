"""``segsight score``"""

import sys
from argparse import Namespace
from contextlib import redirect_stdout
from pathlib import Path
from typing import cast

from ..case.result import Result
from ..cohort.misses import Misses
from ..errors import InputError, counted
from ..io import files, writing
from ..report import display, export, text
from ..study.cohort import Cohort
from ..study.running.loading import load_one
from ..study.storage.store import SUFFIX
from ..study.study import Study
from . import cohorts, diagnosis, inputs
from .failures import print_failures
from .output import paragraph, progress_bar, say, say_notes, table

_MOST_NOTES = 8


def run(options: Namespace) -> int:
    saved = inputs.open_saved(options) if inputs.names_saved_results(options) else None
    study, misses = saved.study if saved else inputs.segmentations(options), cohorts.check_options(options)
    path = files.as_path(options.output) if options.output not in (None, "-") else None
    if path:
        writing.check_destination(
            path, (".csv", ".json", SUFFIX) if study.is_cohort and not saved else (".csv", ".json")
        )
    lesions = files.as_path(options.lesions) if options.lesions else None
    if lesions:
        writing.check_destination(lesions, (".csv",))
    cohorts.check_outputs(options, study, path, lesions, *_planned_exports(options, study))
    if study.is_cohort:
        cohort = saved or cohorts.score_cohort(study, options, path, diagnose=options.failures)
        return _report(cohort, options, path, misses)

    cohorts.refuse_options(options)
    result = cast(Result, load_one(study))
    say_notes(result.notes)
    if not _write(result, options.output, path, misses):
        print(text.plain(display.score_cells(result)), end="\n\n")
        paragraph(display.definition(result))
    if study.raters and options.output != "-":
        table("Agreement of each two", display.agreement_cells(result))
    if options.failures:
        print_failures(result)
    _export(result, options)
    return 0


def _report(cohort: Cohort, options: Namespace, path: Path | None, misses: Misses) -> int:
    """The summary is printed too, unless the scores go to standard output."""
    _write(cohort, options.output, path, misses)
    counted_ones = cohorts.summarised(cohort, options)
    if options.output != "-":
        cohorts.print_summary(counted_ones, misses, options)
        diagnosis.print_steps(counted_ones, misses)
    if options.failures:
        with progress_bar("Finding failures", tells_done=False) as progress:
            cohort.diagnose(cohorts.resources(options, progress))
        with redirect_stdout(sys.stderr if options.output == "-" else sys.stdout):
            diagnosis.print_findings(counted_ones, misses, options.by)
    _export(cohort, options)
    return cohorts.finish(counted_ones, options)


def _planned_exports(options: Namespace, study: Study) -> list[Path]:
    if options.export is None:
        if options.mesh:
            raise InputError("--mesh says how to export, but nothing is exported.", fix="Add --export FOLDER.")
        return []
    from ..report.saving import planned_files

    folder = files.as_path(options.export)
    writing.check_folder(folder)
    return planned_files(study, folder)


def _export(scores: Result | Cohort, options: Namespace) -> None:
    if options.lesions:
        with progress_bar("Listing lesions") as progress:
            content = export.lesions_csv(scores, cohorts.resources(options, progress))
        writing.write_whole(files.as_path(options.lesions), content)
    if options.export is None:
        return
    from ..report.saving import export_errors

    with progress_bar("Exporting") as progress:
        exported = export_errors(scores, options.export, mesh=options.mesh or "vtp", progress=progress)
    say_notes(exported.notes[:_MOST_NOTES])
    if more := len(exported.notes[_MOST_NOTES:]):
        say(f"... and {counted(more, 'such note')}.")
    say(f"Wrote {counted(len(exported.files), 'file')} into {options.export}.")


def _write(scores: Result | Cohort, output: str | None, path: Path | None, misses: Misses) -> bool:
    if output == "-":
        sys.stdout.buffer.write(export.scores_csv(scores, misses))
    elif path and path.suffix.lower() != SUFFIX:
        layout = export.scores_csv if path.suffix.lower() == ".csv" else export.scores_json
        writing.write_whole(path, layout(scores, misses))
    return output is not None
