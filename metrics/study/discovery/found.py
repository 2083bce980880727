"""The result of discovery, and the steps that all its ways share."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from immutabledict import immutabledict

from ...errors import InputError, listed
from ...io import files
from ...registration.baseline import BEFORE
from ..study import CaseFiles, Files, Inputs, Sources
from .frames import series_of
from .names import without_ending


class Found(NamedTuple):
    """The chosen ``cases``, out of so many ``available``, with ``remarks`` on how the files were understood.

    ``unused`` has the reason for each file that is in no case. A method whose files could not be paired is in no case
    either, and has one of the ``questions``.
    """

    cases: tuple[CaseFiles, ...]
    available: int
    remarks: tuple[str, ...] = ()
    unused: Mapping[Path, str] = immutabledict()
    questions: Mapping[str, str] = immutabledict()
    is_cohort: bool = True


def with_before(inputs: Inputs) -> dict[str, Files]:
    """The methods, led by the unregistered pair wherever there is a moving side."""
    if any(role.startswith("moving") for role in inputs.shared):
        return {BEFORE: {}, **inputs.methods}
    return dict(inputs.methods)


def choose(names: Mapping[str, str], sources: Sources, place: str) -> list[str]:
    """The keys of the cases that the user chose, or of all. ``names`` has each case's name by its key.

    A case may be typed as its file's name. Choosing one time point chooses its whole series.
    """
    if not names:
        raise InputError(f"{place} holds no label maps.")

    def key_of(case: str) -> str:
        if case.casefold() in names:
            return case.casefold()
        series = series_of(files.stem(Path(case)))
        return without_ending(series, sources.task).casefold()

    wanted = dict.fromkeys(map(key_of, sources.named_cases))
    if unknown := [case for case in wanted if case not in names]:
        raise InputError(f"{place} has no case {listed(unknown)}.", f"Its cases are {listed(names.values())}.")
    return [key for key in names if not wanted or key in wanted]
