"""The other readings that a method's files might be meant in, each as the options that would choose it."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from ..io.tables.landmarks import SPACES
from ..io.transforms.affines import MATRIX_FORMATS, StoredMatrix
from ..io.transforms.fields import CHANGES, FORMATS, Reading, StoredField
from ..options import Protocol
from .readings import Options, Step

_TRIED: tuple[str, ...] = ("itk", "nifti", "voxel", "fsl-relative", "fsl-absolute", "positions", "normalised")
_TRIED += tuple(kind for kind in FORMATS if kind.startswith("grid-sample"))


def alternatives(steps: Sequence[Step], protocol: Protocol) -> Iterator[Options]:
    """The options that choose each other reading of a chain, the plainest first. Its files may not allow all."""
    fields = [Reading.parse(step.format) for step in steps if isinstance(step.stored, StoredField)]
    matrices = [step.format for step in steps if isinstance(step.stored, StoredMatrix)]
    is_chain = len(steps) > 1
    backwards: Options = {"reverse_chain": not protocol.reverse_chain}
    if is_chain:
        yield backwards
    all_inverted: Options = {}
    if matrices:
        yield {"invert": not protocol.invert}
        all_inverted["invert"] = not protocol.invert
    if protocol.directions and any(step.may_ignore_directions for step in steps):
        yield {"directions": "used" if protocol.directions == "ignored" else "ignored"}
    if fields:
        yield from ({"field_format": str(reading)} for reading in _other_field_readings(fields[0]))
        all_inverted["field_format"] = str(_inverted(fields[0]))
    if is_chain and all_inverted:
        yield backwards | all_inverted
    if matrices:
        yield from _other_matrix_readings(matrices[0], protocol)


def _inverted(reading: Reading) -> Reading:
    changes = set(reading.changes) ^ {"inverted"}
    return Reading.parse("+".join([reading.format, *changes]))


def _other_field_readings(given: Reading) -> Iterator[Reading]:
    """Each format with each combination of changes, the fewest first, and last the given reading inverted."""
    inverted = _inverted(given)
    changes = [change for change in CHANGES if change != "inverted"]
    formats = dict.fromkeys([given.format, *_TRIED])
    for count in range(len(changes) + 1):
        for chosen, kind in itertools.product(itertools.combinations(changes, count), formats):
            reading = Reading(kind, chosen)
            if reading not in (given, inverted):
                yield reading
    yield inverted


def _other_matrix_readings(given: str, protocol: Protocol) -> Iterator[Options]:
    others = [kind for kind in MATRIX_FORMATS if kind != given]
    for kind in others:
        yield {"matrix_format": kind}
    for kind in others:
        yield {"matrix_format": kind, "invert": not protocol.invert}


def _meaning(reading: Reading) -> str:
    return ", ".join(CHANGES[change] for change in reading.changes) or reading.description


_WORDS: dict[str, Callable[[Any], str]] = {
    "field_format": lambda value: f"the field as {value} ({_meaning(Reading.parse(value))})",
    "matrix_format": lambda value: f"the matrix as {value} ({MATRIX_FORMATS[value]})",
    "directions": lambda value: f"the images' directions {value}",
    "invert": lambda value: "the affines inverted" if value else "the affines as they are",
    "reverse_chain": lambda value: f"the chain's files in the {'reverse' if value else 'given'} order",
    "landmark_space": lambda value: f"the landmarks as {SPACES[value]}",
    "reverse_landmarks": lambda value: f"the landmarks' columns {'swapped' if value else 'as they are'}",
}


def in_words(options: Options) -> str:
    """A reading as a phrase, such as "the affines inverted"."""
    return " and ".join(_WORDS[name](value) for name, value in options.items())
