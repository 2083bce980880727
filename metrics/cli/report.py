"""``segsight report``"""

from argparse import Namespace
from pathlib import Path

from ..io import files, writing
from ..library.cohort import Cohort
from ..report import documents
from ..study.running.loading import load_one
from ..study.study import Study
from . import cohorts, inputs


def run(options: Namespace) -> int:
    cohorts.check_options(options)
    path = files.as_path(options.output)
    writing.check_destination(path, documents.ENDINGS)
    report = cohorts.as_chosen(_cohort(options, path), options)
    if _is_diagnosed(report.cohort.study):
        cohorts.diagnose(report.cohort, options)
    writing.write_whole(path, documents.report_file(report, path.suffix.lower()))
    return cohorts.finish(report, options)


def _cohort(options: Namespace, path: Path) -> Cohort:
    if inputs.names_saved_results(options):
        cohort = inputs.open_saved(options)
        cohorts.check_outputs(options, cohort.study, path)
        return cohort
    study = inputs.segmentations(options)
    cohorts.check_outputs(options, study, path)
    if not study.is_cohort:
        load_one(study)  # One case that cannot be read is bad input, not a row of errors.
    beside = path.with_suffix(".report.html") if study.is_cohort else None
    return cohorts.score_cohort(study, options, beside, diagnose=_is_diagnosed(study))


def _is_diagnosed(study: Study) -> bool:
    return study.is_diagnosable and len(study.cases) > 1
