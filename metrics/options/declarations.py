"""Each option's type, default, help and example.

An editor reads these classes as the entry points' keywords. The flags, the dashboard's controls, the keywords'
documentation, the saved record and the methods paragraph are all made from them.
"""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from typing import Annotated, Any, Literal, TypedDict, get_type_hints

from . import parsing
from .parsing import Key
from .steps import steps

DEFAULT_METRICS = ("dice", "iou", "sensitivity", "precision", "hd", "hd95", "assd", "nsd")
OBJECT_METRICS: tuple[str, ...] = (
    "dice",
    "lesion_f1",
    "lesion_precision",
    "lesion_recall",
    "panoptic_quality",
    "lesion_dice",
)
OBJECT_METRICS += ("lesion_hd95",)
Keys = Key | Sequence[Key]
File = str | os.PathLike[str]


class Group(Enum):
    SCORING = "scoring"
    STRUCTURES = "structures"
    READING = "reading"
    TRANSFORMS = "what a registration's files do not say"
    COHORT = "cohorts"


@dataclass(frozen=True)
class Option:
    """``label`` names its control, and ``example`` is a value as it is typed.

    One that is ``by_method`` may differ between methods. One with a ``separator`` may be given several times on the
    command line, where its flag is its name unless ``flag`` is another. One that ``is_file`` may name a table.
    """

    group: Group
    label: str
    help: str
    parse: Callable[[Any], Any]
    example: str = ""
    default: Any = None
    choices: tuple[str, ...] = ()
    by_method: bool = False
    separator: str = ""
    flag: str = ""
    is_file: bool = False
    changes_numbers: bool = True
    name: str = ""
    type: Any = Any

    @property
    def is_switch(self) -> bool:
        return self.parse is parsing.switch


def _switch(group: Group, label: str, help: str, **settings: Any) -> Option:
    return Option(group, label, help, parsing.switch, default=False, **settings)


def _choice(group: Group, label: str, help: str, *choices: str, **settings: Any) -> Option:
    return Option(group, label, help, parsing.one_of(*choices), choices[0], choices=choices, **settings)


def _as_given(value: Any) -> Any:
    return value


# fmt: off
class Options(TypedDict, total=False):
    """The keywords of every entry point."""

    metrics: Annotated[str | Sequence[str], Option(
        Group.SCORING, "Metrics", "Their keys, such as hd99, or all.",
        parsing.words, "dice,hd95,nsd", DEFAULT_METRICS)]
    convention: Annotated[str, Option(
        Group.SCORING, "Convention", "Whose surface and percentile rule to use.",
        parsing.word, "medpy", "monai")]
    tolerance: Annotated[float | str | Mapping[Key, float], Option(
        Group.SCORING, "Tolerance", "For NSD and failure regions, in mm or px. It may differ by structure.",
        parsing.distance, "2,liver=5", 2.0)]
    lesion_rule: Annotated[str, Option(
        Group.SCORING, "Lesion rule",
        "How lesions are matched: iou, nearby, brats, brats-meningioma or brats-metastases.",
        parsing.word, "brats", "iou")]
    device: Annotated[str | None, Option(
        Group.SCORING, "Device", "Search for nearest points through PyTorch, such as on cuda.",
        str, "cpu", changes_numbers=False)]

    labels: Annotated[Keys, Option(
        Group.STRUCTURES, "Only these structures", "Score only these labels, names or regions.",
        parsing.keys, "1,2", (), separator=",")]
    regions: Annotated[str | Mapping[str, Keys], Option(
        Group.STRUCTURES, "Merge labels into regions", "Further structures, each a name and its labels.",
        parsing.regions, "core=1,2", (), separator=";", flag="region")]
    ignore: Annotated[Keys, Option(
        Group.STRUCTURES, "Ignore a label", "Leave out the voxels that have these labels in the reference.",
        parsing.keys, "255", ())]
    mapping: Annotated[str | Mapping[Key, Key], Option(
        Group.STRUCTURES, "Match labels", "A label or name of the prediction, then the reference's that it answers.",
        parsing.mapping, "2=1", (), by_method=True, separator=";", flag="map")]
    names: Annotated[File | Mapping[int, str] | None, Option(
        Group.STRUCTURES, "Names", "Name the labels, from a dataset.json, an ITK-SNAP or FreeSurfer table, or a CSV.",
        parsing.names, "names.csv", (), is_file=True)]
    aliases: Annotated[File | Mapping[str, Sequence[str]] | None, Option(
        Group.STRUCTURES, "Aliases", "A table with a row for each structure: its name, then its other spellings.",
        parsing.aliases, "aliases.csv", (), is_file=True)]
    common_slices: Annotated[Keys, Option(
        Group.STRUCTURES, "Only on common slices", "Score these structures only on the slices that both sides have.",
        parsing.keys, "cord,oesophagus", (), separator=",")]
    instances: Annotated[bool, _switch(
        Group.STRUCTURES, "Labels are objects", "Match cells, lesions or vertebrae by overlap, not by their numbers.")]
    consensus: Annotated[Literal["majority", "staple"] | None, _choice(
        Group.STRUCTURES, "Consensus", "Judge by the consensus of the reference and the raters.",
        "majority", "staple")]
    postprocess: Annotated[str | Sequence[str], Option(
        Group.STRUCTURES, "Post-processing",
        "Add each method again after a step: largest-component, fill-holes or min-size=ML.",
        steps, "largest-component", (), separator=",")]

    threshold: Annotated[float | Literal["otsu", "argmax"] | None, Option(
        Group.READING, "Threshold", "Where a prediction's scores are cut: a number, otsu or argmax.",
        parsing.threshold, "0.5", by_method=True)]
    values: Annotated[Literal["labels", "scores"] | None, _choice(
        Group.READING, "Values are", "Take values as stored labels, or the predictions' as scores.",
        "labels", "scores", by_method=True)]
    background: Annotated[int | str | None, Option(
        Group.READING, "Background value", "The value or colour that is no structure, if it is not 0.",
        parsing.stored_value, "255", by_method=True)]
    spacing: Annotated[float | str | Sequence[float] | None, Option(
        Group.READING, "Spacing in mm", "The voxel size, in the order of the reference's axes.",
        parsing.spacing, "1.5,0.8,0.8")]
    resample: Annotated[bool, _switch(
        Group.READING, "Resample the prediction", "Resample a prediction that lies on another grid.",
        by_method=True)]
    reference_geometry: Annotated[bool, _switch(
        Group.READING, "Take the reference's geometry", "Ignore a prediction's header, and match it voxel for voxel.",
        by_method=True)]
    channel_axis: Annotated[Literal["first", "last", 0, -1] | None, Option(
        Group.READING, "Channel axis", "Where an array's channels are.",
        parsing.channel_axis, "first", choices=("first", "last"), by_method=True)]
    axis_order: Annotated[Literal["same", "reversed"] | None, _choice(
        Group.READING, "Order of axes", "A prediction's axes beside the reference's, where no two headers place them.",
        "same", "reversed", by_method=True)]
    key: Annotated[str | None, Option(
        Group.READING, "Array's key", "Which array of an HDF5 or .npz file holds the labels.",
        parsing.text, "label", by_method=True)]
    frames: Annotated[Literal["all"] | int | Sequence[int] | None, Option(
        Group.READING, "Time points", "The last axis is time. Score all its frames, or these, counted from 0.",
        parsing.frames, "all")]
    contour_grid: Annotated[float | None, Option(
        Group.READING, "Contour grid in mm", "The pixel size at which two sets of contours are filled.",
        parsing.positive, "0.1")]
    per_structure: Annotated[bool, _switch(
        Group.READING, "Read as one file per structure", "A folder is one case, with a file for each structure.")]
    by_method: Annotated[str | Mapping[str, Mapping[str, Any]], Option(
        Group.READING, "For one method only", "Options for reading one method's files, in place of the common ones.",
        _as_given, "unet:threshold=0.3", (), separator=";")]


class RegistrationOptions(TypedDict, total=False):
    """The further keywords of `evaluate_registration`."""

    field_format: Annotated[str | None, Option(
        Group.TRANSFORMS, "Field format", "What a field's vectors mean, such as itk, voxel, fsl or voxel+negated.",
        parsing.word, "voxel", by_method=True)]
    matrix_format: Annotated[Literal["fsl", "ras", "lps"] | None, _choice(
        Group.TRANSFORMS, "Bare matrices are", "What a 4×4 matrix with no header means.",
        "fsl", "ras", "lps", by_method=True)]
    directions: Annotated[Literal["ignored", "used"] | None, _choice(
        Group.TRANSFORMS, "Image directions were", "What elastix did with them under UseDirectionCosines false.",
        "ignored", "used", by_method=True)]
    landmark_space: Annotated[Literal["ras", "lps", "voxel", "voxel1"] | None, _choice(
        Group.TRANSFORMS, "Landmarks are in", "Millimetres, or indices from 0 or from 1.",
        "ras", "lps", "voxel", "voxel1")]
    invert: Annotated[bool, _switch(
        Group.TRANSFORMS, "Invert the affines", "The affines run from moving to fixed.",
        by_method=True)]
    reverse_chain: Annotated[bool, _switch(
        Group.TRANSFORMS, "Reverse the chain", "A chain's files are given in the opposite order.",
        by_method=True)]
    reverse_landmarks: Annotated[bool, _switch(
        Group.TRANSFORMS, "Reverse the landmarks' columns", "Their columns are z, y, x, or row and column.")]


class CohortOptions(TypedDict, total=False):
    """The further keywords for folders of cases. They say which cases are scored, and how the work is done."""

    cases: Annotated[File | Sequence[str], Option(
        Group.COHORT, "Only these cases", "Their names, a table of them, or predicted for those that any method has.",
        _as_given, "case_01,case_02", ())]
    metadata: Annotated[File | None, Option(
        Group.COHORT, "Table of the cases", "A CSV or Excel table with a row for each case, such as its site and age.",
        _as_given, "cases.csv", is_file=True)]
    per: Annotated[str | None, Option(
        Group.COHORT, "Unit", "Count the cases that share this attribute as one patient, or with case each by itself.",
        str, "patient")]
    baseline: Annotated[str | None, Option(
        Group.COHORT, "Baseline", "Compare each method with this one, and make no other comparison.",
        str, "unet")]
    margin: Annotated[str | Mapping[str, float] | None, Option(
        Group.COHORT, "Margin", "The smallest difference that matters. Within it, two methods are equivalent.",
        parsing.margins, "dice=0.01,hd95=1")]
    overwrite: Annotated[bool, _switch(
        Group.COHORT, "Replace these results", "Replace saved results, though marks or cases in them are lost.")]
    jobs: Annotated[int | None, Option(
        Group.COHORT, "Cases at a time", "How many cases are scored at a time; by default, one for each core.",
        parsing.count, "2")]
    memory: Annotated[float | None, Option(
        Group.COHORT, "Memory in GB", "The gigabytes to stay within; by default, half of what is free.",
        parsing.positive, "8")]
    scheduler: Annotated[str | None, Option(
        Group.COHORT, "Dask scheduler", "Score on the Dask cluster at this address.",
        str, "tcp://127.0.0.1:8786")]
# fmt: on


def _declared(keywords: type) -> dict[str, Option]:
    hints = get_type_hints(keywords, include_extras=True)
    return {name: replace(hint.__metadata__[0], name=name, type=hint.__origin__) for name, hint in hints.items()}


OPTIONS = _declared(Options) | _declared(RegistrationOptions) | _declared(CohortOptions)
