"""From parsed arguments to a study."""

from argparse import Namespace

from ..errors import InputError
from ..library.cohort import Cohort
from ..report.command import flag
from ..study.build import make_study
from ..study.discovery import methods
from ..study.metadata import read_metadata
from ..study.storage.store import SUFFIX
from ..study.study import PREDICTED, Study
from ..study.tasks import REGISTRATION, SEGMENTATION
from .flags import given_options
from .output import say_notes


def segmentations(arguments: Namespace) -> Study:
    if not (arguments.manifest or arguments.raters or (arguments.reference and arguments.predictions)):
        raise InputError("Give a reference and at least one prediction, a manifest, or saved results.")
    shared = {
        "reference": arguments.reference,
        "image": arguments.image,
        "raters": methods.raters_from_text(arguments.raters),
    }
    predictions = methods.from_text({"prediction": arguments.predictions})
    options = given_options(arguments, SEGMENTATION.options)
    return make_study(SEGMENTATION, shared, predictions, options, manifest=arguments.manifest)


def registrations(arguments: Namespace) -> Study:
    task = REGISTRATION
    results = methods.from_text({role.name: getattr(arguments, role.name) for role in task.method_roles})
    options = given_options(arguments, task.options)
    return make_study(task, vars(arguments), results, options, manifest=arguments.manifest)


def names_saved_results(arguments: Namespace) -> bool:
    return (arguments.reference or "").lower().endswith(SUFFIX)


def open_saved(arguments: Namespace) -> Cohort:
    options = given_options(arguments, SEGMENTATION.options)
    table = options.pop("metadata", None)
    given = [flag(name) for name, value in options.items() if (name, value) != ("cases", PREDICTED)]
    given += [name for name in ("predictions", "image", "raters", "manifest") if getattr(arguments, name)]
    if given:
        raise InputError(
            f"Saved results are opened as they were scored, so {', '.join(given)} cannot be given.",
            fix="To change that, give the folders.",
        )
    cohort = Cohort.open(arguments.reference)
    if table:
        metadata = read_metadata(table, cohort.study)
        say_notes(metadata.notes)
        cohort = cohort.described(metadata)
    return cohort.only_predicted if arguments.cases else cohort
