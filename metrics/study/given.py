"""From the library's arguments to a study."""

from collections.abc import Mapping
from typing import Any

from ..io.read import Source
from .build import make_study
from .discovery import methods
from .study import Study
from .tasks import REGISTRATION, SEGMENTATION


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
    shared = {"reference": reference, "image": image, "raters": raters}
    given = methods.from_predictions(predictions)
    return make_study(SEGMENTATION, shared, given, options, manifest=manifest, one_case=one_case)


def registrations(by_role: Mapping[str, Source], options: Mapping[str, Any], manifest: Source = None) -> Study:
    results = {role.name: by_role.get(role.name) for role in REGISTRATION.method_roles}
    return make_study(REGISTRATION, by_role, methods.from_results(results), options, manifest=manifest)
