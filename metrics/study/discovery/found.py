"""What finding ends in, however it was done."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from immutabledict import immutabledict

from ...errors import InputError, listed
from ...io import files
from ...registration.sides import BEFORE
from ..study import CaseFiles, Files, Inputs, Sources
from .names import without_ending


class Found(NamedTuple):
    """The chosen cases, of how many; what there is to say of the files; and why each other file is not used.

    A method whose files could not be paired is in no case, and has one of the ``questions``.
    """

    cases: tuple[CaseFiles, ...]
    available: int
    remarks: tuple[str, ...] = ()
    unused: Mapping[Path, str] = immutabledict()
    questions: Mapping[str, str] = immutabledict()


def with_before(inputs: Inputs) -> dict[str, Files]:
    """Wherever something moves, the unregistered pair is a method."""
    moves = any(role.startswith("moving") for role in inputs.shared)
    return {**({BEFORE: {}} if moves else {}), **inputs.methods}


def choose(names: Mapping[str, str], sources: Sources, place: str) -> list[str]:
    """The keys of the chosen cases, or of all, given each key's name. Choosing a frame chooses its file."""
    if not names:
        raise InputError(f"{place} holds no label maps.")

    def key_of(case: str) -> str:
        bare = without_ending(re.sub(r" frame \d+$", "", files.stem(Path(case))), sources.task)
        return case.casefold() if case.casefold() in names else bare.casefold()

    wanted = dict.fromkeys(map(key_of, sources.named_cases))
    if unknown := [case for case in wanted if case not in names]:
        raise InputError(f"{place} has no case {listed(unknown)}.", f"Its cases are {listed(names.values())}.")
    return [key for key in names if not wanted or key in wanted]
