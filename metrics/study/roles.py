"""The tasks, and the part that each input plays in them. The flags and the Open page's fields are made from these."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, StrEnum
from functools import cache
from typing import Any

from ..options import OPTIONS, Group, Option

OF_THE_CASES = ("cases", "metadata")  # The options for cohorts that a study holds. The others say how it is run.


class Task(StrEnum):
    SEGMENTATION = "segmentation"
    REGISTRATION = "registration"


class Content(Enum):
    LABELS = "labels"
    PREDICTION = "prediction"
    IMAGE = "image"
    LANDMARKS = "landmarks"
    TRANSFORM = "transform"


@dataclass(frozen=True)
class Role:
    """One that is ``of_method`` is given for each method. A case may lack one that ``is_optional``."""

    name: str
    task: Task
    content: Content
    label: str
    help: str
    of_method: bool = False
    is_optional: bool = False


_SEGMENTATION, _REGISTRATION = Task
ROLES = {
    role.name: role
    for role in (
        Role(
            "reference",
            _SEGMENTATION,
            Content.LABELS,
            "Reference",
            "The labels taken as right: one file, or one for each case.",
        ),
        Role(
            "prediction",
            _SEGMENTATION,
            Content.PREDICTION,
            "Predictions",
            "The labels to judge: one for each method.",
            of_method=True,
        ),
        Role(
            "image",
            _SEGMENTATION,
            Content.IMAGE,
            "Image (optional)",
            "The scan to draw them on. For DICOM, all of its files.",
            is_optional=True,
        ),
        Role(
            "raters",
            _SEGMENTATION,
            Content.LABELS,
            "Other raters (optional)",
            "Further humans' labels, as a yardstick.",
            is_optional=True,
        ),
        Role("fixed_labels", _REGISTRATION, Content.LABELS, "Fixed labels", "The structures in the fixed image."),
        Role("fixed", _REGISTRATION, Content.IMAGE, "Fixed image", "The image that stays in place."),
        Role("fixed_landmarks", _REGISTRATION, Content.LANDMARKS, "Fixed landmarks", "Points in the fixed image."),
        Role("moving_labels", _REGISTRATION, Content.LABELS, "Moving labels", "The structures in the moving image."),
        Role("moving", _REGISTRATION, Content.IMAGE, "Moving image", "The image that is moved."),
        Role("moving_landmarks", _REGISTRATION, Content.LANDMARKS, "Moving landmarks", "Their partners."),
        Role("mask", _REGISTRATION, Content.LABELS, "Mask (optional)", "Confines the Jacobian and the image scores."),
        Role(
            "transform",
            _REGISTRATION,
            Content.TRANSFORM,
            "Transforms",
            "A field, an affine, or a folder that ANTs or elastix wrote. A+B is a chain, as for antsApplyTransforms.",
            of_method=True,
        ),
        Role(
            "inverse",
            _REGISTRATION,
            Content.TRANSFORM,
            "Inverses",
            "From moving points to fixed ones, for the inverse error.",
            of_method=True,
        ),
        Role("warped_labels", _REGISTRATION, Content.LABELS, "Warped labels", "On the fixed grid.", of_method=True),
        Role("warped", _REGISTRATION, Content.IMAGE, "Warped images", "On the fixed grid.", of_method=True),
    )
}


def roles_of(task: Task, *, of_method: bool) -> list[Role]:
    return [role for role in ROLES.values() if role.task is task and role.of_method == of_method]


def find_role(key: str) -> Role:
    """The steps of a chain have the keys ``transform 0``, ``transform 1`` and so on, and a rater ``raters NAME``."""
    return ROLES[key.partition(" ")[0]]


def raters_in(shared: Mapping[str, Any]) -> dict[str, Any]:
    """By name."""
    return {key.partition(" ")[2]: one for key, one in shared.items() if key.startswith("raters ")}


def keyed(role: Role, steps: Sequence[Any]) -> dict[str, Any]:
    """One method's inputs for one role. Only a transform and its inverse have several, as the steps of a chain."""
    if role.content is Content.TRANSFORM:
        return {f"{role.name} {number}": step for number, step in enumerate(steps)}
    return {role.name: steps[0]}


@cache
def options_of(task: Task) -> tuple[Option, ...]:
    """Those that a study of this task holds."""
    others = {Group.COHORT} if task is Task.REGISTRATION else {Group.COHORT, Group.TRANSFORMS}
    return tuple(option for option in OPTIONS.values() if option.group not in others or option.name in OF_THE_CASES)
