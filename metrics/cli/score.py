"""``segsight score``"""

import sys
from argparse import Namespace
from contextlib import redirect_stdout
from pathlib import Path

from ..case.result import Result
from ..cohort.misses import Misses
from ..errors import InputError, counted
from ..io import files, writing
from ..library.cohort import Cohort
from ..report import export
from ..report.choices import Report
from ..report.parts import Text
from ..report.sections import case, diagnosis
from ..study.running.loading import labels_of, load_one
from ..study.storage.store import SUFFIX
from ..study.study import Study
from . import cohorts, inputs
from .output import progress_bar, say, say_notes, show

_MOST_NOTES = 8
_TABLES = {".csv": export.scores_csv, ".json": export.scores_json}


def run(options: Namespace) -> int:
    saved = inputs.open_saved(options) if inputs.names_saved_results(options) else None
    study = saved.study if saved else inputs.segmentations(options)
    misses = cohorts.check_options(options)
    path = _checked_outputs(options, study, can_save=study.is_cohort and not saved)
    if study.is_cohort:
        cohort = saved or cohorts.score_cohort(study, options, path, diagnose=options.failures)
        return _of_cohort(cohort, options, path, misses)
    cohorts.refuse_options(options)
    result = labels_of(load_one(study))
    say_notes(result.notes)
    if not _write(result, options.output, path, misses):
        show(case.scores(result), is_first=True)
    if study.raters and options.output != "-":
        show(case.agreement(result))
    if options.failures:
        show(case.overviews(result))
        show(case.failures(result, result.scored, with_method=len(result.case.predictions) > 1))
    _export(result, options)
    return 0


def _checked_outputs(options: Namespace, study: Study, *, can_save: bool) -> Path | None:
    """Returns the file for the scores, if there is one."""
    path = None
    if options.output not in (None, "-"):
        path = files.as_path(options.output)
        writing.check_destination(path, (*_TABLES, SUFFIX) if can_save else tuple(_TABLES))
    lesions = None
    if options.lesions:
        lesions = files.as_path(options.lesions)
        writing.check_destination(lesions, (".csv",))
    cohorts.check_outputs(options, study, path, lesions, *_planned_exports(options, study))
    return path


def _of_cohort(cohort: Cohort, options: Namespace, path: Path | None, misses: Misses) -> int:
    """The summary is printed too, unless the scores go to standard output."""
    _write(cohort, options.output, path, misses)
    report = cohorts.as_chosen(cohort, options)
    if options.output != "-":
        cohorts.print_summary(report)
        show(diagnosis.steps(report))
    if options.failures:
        cohorts.diagnose(cohort, options)
        with redirect_stdout(sys.stderr if options.output == "-" else sys.stdout):
            _print_findings(report)
    _export(cohort, options)
    return cohorts.finish(report, options)


def _print_findings(report: Report) -> None:
    if not report.weighed:
        say_notes(["None of these metrics is better or worse for a failure, so there are no findings."])
        return
    show([Text("What to fix first"), *diagnosis.findings(report), *diagnosis.budget(report)])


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
        writing.write_whole(path, _TABLES[path.suffix.lower()](scores, misses))
    return output is not None
