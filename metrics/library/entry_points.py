"""The library's entry points."""

import inspect
import textwrap
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar, Unpack, get_args

import pandas

from ..errors import InputError
from ..io import files
from ..io.read import Source, is_path
from ..options import OPTIONS, CohortOptions, Group, Options, RegistrationOptions, as_text, parse_options
from ..study import given
from ..study.aliases import suggested_aliases
from ..study.running.loading import load_one
from ..study.running.runner import score_and_save
from ..study.running.workers import Progress, Resources
from ..study.sampling import check_unit
from ..study.storage.store import Store
from ..study.study import Study
from ..study.tasks import OF_THE_CASES
from .arrays import without_arrays
from .cohort import Cohort
from .contest import Contest
from .results import Registration, Result, shown_as

Function = TypeVar("Function", bound=Callable[..., Any])
_FOR_THE_RUN = {
    name: option for name, option in OPTIONS.items() if option.group is Group.COHORT and name not in OF_THE_CASES
}


class CohortKeywords(Options, CohortOptions, total=False):
    pass


class RegistrationKeywords(CohortKeywords, RegistrationOptions, total=False):
    pass


def with_keywords(function: Function) -> Function:
    """Spell the options out, in the signature that notebooks show and in what `help` prints."""
    signature = inspect.signature(function)
    *named, rest = signature.parameters.values()
    options = [OPTIONS[name] for name in get_args(rest.annotation)[0].__annotations__]
    keywords = [
        inspect.Parameter(option.name, rest.KEYWORD_ONLY, default=option.default, annotation=option.type)
        for option in options
    ]
    function.__signature__ = signature.replace(parameters=[*named, *keywords])  # type: ignore[attr-defined]
    entries = []
    for option in options:
        default = f" By default, {as_text(option.default)}." if option.default else ""
        example = f"{option.name}={True if option.is_switch else option.example!r}"
        explained = textwrap.fill(option.help + default, 100, initial_indent="    ", subsequent_indent="    ")
        entries.append(f"{option.name}\n{explained}\n    For example: {example}")
    function.__doc__ = "\n".join([inspect.cleandoc(function.__doc__ or ""), "", "Options", "-------", *entries])
    return function


@with_keywords
def evaluate(
    reference: Source,
    prediction: Source | Sequence[Source] | Mapping[str, Source] = (),
    *,
    image: Source = None,
    raters: Source | Sequence[Source] | Mapping[str, Source] = (),
    **options: Unpack[Options],
) -> Result:
    """Score one or more predictions against a reference.

    Input that cannot be scored safely raises `InputError`, which says how to go on.

    Parameters
    ----------
    reference
        A path, an array, a tensor, or a nibabel, SimpleITK or ANTsPy image.
    prediction
        The same. Several methods come as a dictionary from name to prediction, or as a list.
    image
        The scan, which is drawn under the figures. An RTSTRUCT is filled on its grid.
    raters
        Further humans' labels, given like the predictions. With them, no prediction is needed.

    Examples
    --------
    >>> import numpy as np
    >>> square = np.pad(np.ones((8, 8), bool), 4)
    >>> evaluate(square, np.roll(square, 2, axis=0), spacing=(0.5, 1.0)).score("hd")
    1.0
    """
    study = given.segmentations(reference, prediction, options, image=image, raters=raters, one_case=True)
    return shown_as(Result, load_one(study), study=without_arrays(study))


@with_keywords
def evaluate_cohort(
    references: Source = None,
    predictions: Source | Sequence[Source] | Mapping[str, Source] = (),
    *,
    image: Source = None,
    raters: Source | Sequence[Source] | Mapping[str, Source] = (),
    manifest: Source = None,
    save: Source = None,
    progress: Progress | None = None,
    **options: Unpack[CohortKeywords],
) -> Cohort:
    """Score folders of predictions against a folder of references.

    A bad file does not stop the run: it becomes rows of status ``error``.

    Parameters
    ----------
    references
        A folder, which is searched with its subfolders, or a pattern such as ``data/{case}/gt.nii.gz``.
    predictions
        A folder or a pattern for each method: one, a list, or a dictionary by name.
    image
        A folder or a pattern of the scans, unless they lie beside the references.
    raters
        A folder or a pattern for each further human, who may have only some cases. With them, no method is needed.
    manifest
        A table with a row for each case and method, in place of the above.
    save
        A results file, which keeps each case as it finishes. The same call then carries on from it.
    progress
        A function that is given the number of cases done, and their total.

    Examples
    --------
    >>> from segsight.sample_data import FOLDER
    >>> cohort = evaluate_cohort(FOLDER / "cohort/labels", FOLDER / "cohort/unet", metrics="dice", labels=[1])
    >>> int(cohort.summary()["n"][0])
    20
    """
    for_study, for_run = _split(options)
    study = given.segmentations(references, predictions, for_study, image=image, raters=raters, manifest=manifest)
    return _run(study, save, progress, for_run)


@with_keywords
def evaluate_registration(
    fixed_labels: Source = None,
    moving_labels: Source = None,
    *,
    transform: Source = None,
    inverse: Source = None,
    warped_labels: Source = None,
    warped: Source = None,
    fixed: Source = None,
    moving: Source = None,
    fixed_landmarks: Source = None,
    moving_landmarks: Source = None,
    mask: Source = None,
    manifest: Source = None,
    save: Source = None,
    progress: Progress | None = None,
    **options: Unpack[RegistrationKeywords],
) -> Registration | Cohort:
    """Judge how well a moving image was registered to a fixed one. Any useful subset of the inputs works.

    With folders or a manifest it returns a `Cohort`, whose ``pairs`` is the table of each pair's summary.

    Parameters
    ----------
    fixed_labels, moving_labels, fixed, moving
        Each side's labels and image, as `evaluate` takes them.
    transform
        From fixed points to moving points: a field, an affine, a folder that ANTs or elastix wrote, or a list of
        them in the order of antsApplyTransforms. Several methods come as a dictionary by name.
    inverse
        The same from moving points to fixed ones, for the inverse error. An ANTs folder has its own.
    warped_labels, warped
        The moving labels and image on the fixed grid, if a tool has written them. These may be dictionaries too.
    fixed_landmarks, moving_landmarks
        Files of points, or arrays with a row for each.
    mask
        It confines the Jacobian and the image scores.
    manifest
        A table with a row for each pair and method, in place of all the above. Or Learn2Reg's ``dataset.json``,
        with a folder of fields as each ``transform``.
    save, progress
        For many pairs, as in `evaluate_cohort`.

    Examples
    --------
    >>> import numpy as np
    >>> shift = np.eye(4)
    >>> shift[0, 3] = 3
    >>> points = {"fixed_landmarks": [[0, 0, 0]], "moving_landmarks": [[3, 4, 0]], "landmark_space": "ras"}
    >>> evaluate_registration(transform=shift, matrix_format="ras", **points).summary["tre_mean"].tolist()
    [5.0, 4.0]
    """
    for_study, for_run = _split(options)
    shared = {"fixed_labels": fixed_labels, "fixed": fixed, "fixed_landmarks": fixed_landmarks, "mask": mask}
    shared |= {"moving_labels": moving_labels, "moving": moving, "moving_landmarks": moving_landmarks}
    results = {"transform": transform, "inverse": inverse, "warped_labels": warped_labels, "warped": warped}
    study = given.registrations(shared | results, for_study, manifest)
    if study.is_cohort:
        return _run(study, save, progress, for_run)
    if save is not None or for_run.get("scheduler"):
        raise InputError("Only folders of pairs are saved, or scored on a cluster, and this is one pair.")
    return shown_as(Registration, load_one(study), study=without_arrays(study))


@with_keywords
def suggest_aliases(
    references: Source = None,
    predictions: Source | Sequence[Source] | Mapping[str, Source] = (),
    *,
    image: Source = None,
    manifest: Source = None,
    **options: Unpack[Options],
) -> pandas.DataFrame:
    """Which differently named structures seem to be the same, by their overlap and their names. None is applied.

    The inputs are those of `evaluate_cohort`. Each row has a ``structure``, a further ``spelling`` of it, the number of
    ``pairs`` of files in which that was matched, and their median ``dice``. To accept them all, give
    ``aliases=table.groupby("structure")["spelling"].agg(list).to_dict()``.
    """
    return suggested_aliases(given.segmentations(references, predictions, options, image=image, manifest=manifest))


def _split(options: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Those that the study holds, and those that say how it is run."""
    for_run = {name: value for name, value in options.items() if name in _FOR_THE_RUN}
    for_study = {name: value for name, value in options.items() if name not in for_run}
    return for_study, parse_options(for_run, _FOR_THE_RUN.values())


def _run(study: Study, save: Source, progress: Progress | None, options: dict[str, Any]) -> Cohort:
    if not all(map(is_path, study.sources.paths)):
        raise InputError("A cohort is a folder of references and at least one folder of predictions.")
    overwrite = options.pop("overwrite", False)
    per = options.pop("per", None) or ""
    check_unit(study, per)
    contest = Contest().changed(study, options.pop("baseline", None), options.pop("margin", None))
    store = Store(None if save is None else files.as_path(save))
    scored = score_and_save(study, store, Resources(**options, progress=progress), overwrite=overwrite)
    return Cohort(*scored, store, unit_attribute=per, contest=contest, resources=Resources(**options))
