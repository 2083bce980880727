"""``segsight report``"""

from argparse import Namespace

from ..io import files, writing
from ..report.html import report
from ..study.running.loading import load_one
from ..study.study import Study
from ..study.tasks import SEGMENTATION
from . import cohorts, inputs
from .output import progress_bar


def _is_diagnosed(study: Study) -> bool:
    return study.task is SEGMENTATION and len(study.cases) > 1 and not study.has_only_raters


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
        beside = path.with_suffix(".report.html") if study.is_cohort else None
        cohort = cohorts.score_cohort(study, options, beside, diagnose=_is_diagnosed(study))
    cohort = cohorts.summarised(cohort, options)
    if _is_diagnosed(cohort.study):
        with progress_bar("Finding failures", tells_done=False) as progress:
            cohort.diagnose(cohorts.resources(options, progress))
    writing.write_whole(path, report(cohort, misses, options.by))
    return cohorts.finish(cohort, options)
