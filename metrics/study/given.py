"""From the library's arguments to a study."""

from collections.abc import Mapping
from typing import Any

from ..io.read import Source
from . import methods
from .build import make_study
from .roles import Task, roles_of
from .study import Study


def segmentations(
    reference: Source,
    predictions: Source,
    options: Mapping[str, Any],
    *,
    image: Source = None,
    raters: Source = (),
    manifest: Source = None,
    one_case: bool = False,
) -> Study:
    shared, given = {"reference": reference, "image": image, "raters": raters}, methods.from_predictions(predictions)
    return make_study(Task.SEGMENTATION, shared, given, options, manifest=manifest, one_case=one_case)


def registrations(by_role: Mapping[str, Source], options: Mapping[str, Any], manifest: Source = None) -> Study:
    results = {role.name: by_role.get(role.name) for role in roles_of(Task.REGISTRATION, of_method=True)}
    return make_study(Task.REGISTRATION, by_role, methods.from_results(results), options, manifest=manifest)
