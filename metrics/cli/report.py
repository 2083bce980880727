"""``segsight report``"""

from argparse import Namespace

from ..io import files, writing
from ..report.html import report
from ..study.loading import load_one
from ..study.roles import Task
from . import cohorts, inputs
from .output import progress_bar


def run(options: Namespace) -> int:
    misses, path = cohorts.check_options(options), files.as_path(options.output)
    writing.check_destination(path, (".html",))
    if inputs.names_saved_results(options):
        cohort = inputs.open_saved(options)
        cohorts.check_outputs(options, cohort.study, path)
    else:
        study = inputs.segmentations(options)
        cohorts.check_outputs(options, study, path)
        if not study.is_cohort:
            load_one(study)  # One case that cannot be read is bad input, not a row of errors.
        cohort = cohorts.score_cohort(study, options, path.with_suffix(".report.html") if study.is_cohort else None)
    cohort = cohorts.summarised(cohort, options)
    if cohort.study.task is Task.SEGMENTATION and len(cohort.cases) > 1 and not cohort.study.has_only_raters:
        with progress_bar("Finding failures") as progress:
            cohort.diagnose(cohorts.resources(options, progress))
    writing.write_whole(path, report(cohort, misses, options.by))
    return cohorts.finish(cohort, options)
