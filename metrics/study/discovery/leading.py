"""Telling a cohort from one case, and choosing the folder that leads: its files say which cases there are."""

from pathlib import Path
from typing import NamedTuple

from ...io import files, patterns
from ..roles import Content, find_role
from ..study import Sources
from .outputs import only_output


class Given(NamedTuple):
    """One input as it was given: its role's key, and its file, folder or pattern."""

    key: str
    path: Path


def holds_cases(path: Path, *, per_structure: bool) -> bool:
    """Whether a path is a cohort's folder or pattern, and not one case as DICOM or as a file for each structure."""
    with files.reading(path):
        if patterns.is_pattern(path):
            return "case" in patterns.fields_of(path)
        if not path.is_dir():
            return False
        members = files.data_files(path)
        if files.is_dicom_folder(path):
            from ...io.formats.dicom_index import entry

            return sum(entry(member).is_segmentation for member in members) > 1
        return not (per_structure and members)


def leading_folder(sources: Sources, *, per_structure: bool) -> Given | None:
    """The input that leads, or None for one case. It is the reference if the task needs one, or else the first."""
    inputs = [Given(key, path) for given in (sources.shared, *sources.methods.values()) for key, path in given.items()]
    if sources.task.needs_reference:
        candidates = inputs[:1]
    else:
        candidates = [given for given in inputs if not _is_one_run(given)]
    return next((given for given in candidates if holds_cases(given.path, per_structure=per_structure)), None)


def _is_one_run(given: Given) -> bool:
    """Whether it is the folder that a registration tool wrote for one pair."""
    return find_role(given.key).content is Content.TRANSFORM and only_output(given.path) is not None
