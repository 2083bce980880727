"""A lesson's shapes go through the same study as a user's files."""

from typing import Any, cast

from ..case.result import Result
from ..registration.result import Registration
from ..study import given
from ..study.roles import ROLES
from ..study.running.loading import load_one


def evaluate(reference: Any, prediction: Any, *, image: Any = None, raters: Any = (), **options: Any) -> Result:
    return cast(Result, load_one(given.segmentations(reference, prediction, options, image=image, raters=raters)))


def evaluate_registration(**inputs: Any) -> Registration:
    """By role, with any options."""
    options = {name: value for name, value in inputs.items() if name not in ROLES}
    return cast(Registration, load_one(given.registrations(inputs, options)))
