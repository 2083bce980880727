"""The part that each input plays in a study. The flags and the Open page's fields are made from these."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import TypeVar

Given = TypeVar("Given")  # A path or an image. Naming `Source` would make the command's help wait for NumPy.


class Content(Enum):
    LABELS = "labels"
    PREDICTION = "prediction"
    IMAGE = "image"
    LANDMARKS = "landmarks"
    TRANSFORM = "transform"


@dataclass(frozen=True)
class Role:
    """One kind of input. It is ``of_method`` if each method has its own, and ``is_optional`` if a case may lack it."""

    name: str
    content: Content
    label: str
    help: str
    of_method: bool = False
    is_optional: bool = False


SEGMENTATION_ROLES = (
    Role("reference", Content.LABELS, "Reference", "The labels taken as right: one file, or one for each case."),
    Role("prediction", Content.PREDICTION, "Predictions", "The labels to judge: one for each method.", of_method=True),
    Role(
        "image",
        Content.IMAGE,
        "Image (optional)",
        "The scan to draw them on. For DICOM, all of its files.",
        is_optional=True,
    ),
    Role(
        "raters", Content.LABELS, "Other raters (optional)", "Further humans' labels, as a yardstick.", is_optional=True
    ),
)
REGISTRATION_ROLES = (
    Role("fixed_labels", Content.LABELS, "Fixed labels", "The structures in the fixed image."),
    Role("fixed", Content.IMAGE, "Fixed image", "The image that stays in place."),
    Role("fixed_landmarks", Content.LANDMARKS, "Fixed landmarks", "Points in the fixed image."),
    Role("moving_labels", Content.LABELS, "Moving labels", "The structures in the moving image."),
    Role("moving", Content.IMAGE, "Moving image", "The image that is moved."),
    Role("moving_landmarks", Content.LANDMARKS, "Moving landmarks", "Their partners."),
    Role("mask", Content.LABELS, "Mask (optional)", "Confines the Jacobian and the image scores."),
    Role(
        "transform",
        Content.TRANSFORM,
        "Transforms",
        "A field, an affine, or a folder that ANTs or elastix wrote. A+B is a chain, as for antsApplyTransforms.",
        of_method=True,
    ),
    Role(
        "inverse",
        Content.TRANSFORM,
        "Inverses",
        "From moving points to fixed ones, for the inverse error.",
        of_method=True,
    ),
    Role("warped_labels", Content.LABELS, "Warped labels", "On the fixed grid.", of_method=True),
    Role("warped", Content.IMAGE, "Warped images", "On the fixed grid.", of_method=True),
)
ROLES = {role.name: role for role in (*SEGMENTATION_ROLES, *REGISTRATION_ROLES)}


def find_role(key: str) -> Role:
    """The role of an input's key. A chain's steps have keys like ``transform 0``, and a rater ``raters NAME``."""
    return ROLES[key.partition(" ")[0]]


def raters_in(shared: Mapping[str, Given]) -> dict[str, Given]:
    """The raters' inputs among those that all methods share, by each rater's name."""
    return {key.partition(" ")[2]: one for key, one in shared.items() if key.startswith("raters ")}


def keyed(role: Role, steps: Sequence[Given]) -> dict[str, Given]:
    """One method's inputs for one role, by their keys. Only transforms have several, as the steps of a chain."""
    if role.content is Content.TRANSFORM:
        return {f"{role.name} {number}": step for number, step in enumerate(steps)}
    return {role.name: steps[0]}
