"""From stored transforms to the one that they mean, and the other things that they might mean."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError, Question
from ..geometry.grid import Grid
from ..geometry.transforms import Affine, Chain, Transform
from ..io import files, patterns
from ..io.formats.elastix_text import is_parameter_file
from ..io.read import Source, is_path
from ..io.tables.landmarks import SPACES
from ..io.transforms import affines, elastix
from ..io.transforms.affines import MATRIX_FORMATS, StoredMatrix
from ..io.transforms.fields import CHANGES, FORMATS, Reading, StoredField, read_field
from ..options import Protocol

Stored = StoredField | StoredMatrix | Transform
Options = dict[str, Any]
_TRIED: tuple[str, ...] = ("itk", "nifti", "voxel", "fsl-relative", "fsl-absolute", "positions", "normalised")
_TRIED += tuple(kind for kind in FORMATS if kind.startswith("grid-sample"))
_INVERSE_WARP = "InverseWarp"  # In the name of the field that ANTs writes beside each warp.


@dataclass(frozen=True, eq=False)
class Step:
    """One file of a method's chain, and in ``words`` how it was read. ``format`` is a field's or a matrix's."""

    stored: Stored
    transform: Transform
    words: str = ""
    format: str = ""
    notes: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return getattr(self.stored, "name", "")

    @property
    def may_ignore_directions(self) -> bool:
        return isinstance(self.stored, elastix.Parameters) and self.stored.may_ignore_directions

    @property
    def is_in_voxels(self) -> bool:
        return isinstance(self.stored, StoredField) and Reading.parse(self.format).is_in_voxels


def is_field(source: Source) -> bool:
    if is_path(source):
        return files.as_path(source).suffix.lower() not in affines.ENDINGS
    return not (hasattr(source, "TransformPoint") or (isinstance(source, np.ndarray) and source.shape == (4, 4)))


def _check_is_a_transform(path: Path) -> None:
    if path.is_dir():
        raise InputError(f"{path.name} holds no transform that ANTs or elastix wrote, or several.")
    if not path.exists() and path.parent.is_dir() and not patterns.is_pattern(path):
        raise InputError(
            f"The transform {path.name} does not exist in {path.parent.name}.",
            "If it is a stage that a tool should have written, check that the run finished. To do without it, give the"
            " other files.",
        )
    if files.is_dicom(path):
        raise InputError(
            f"{path.name} is a DICOM file, and segsight does not read DICOM's registration objects.",
            "Import it into 3D Slicer with SlicerRT, and save it as an ITK transform.",
        )


def read_stored(source: Source) -> Stored:
    if is_path(source):
        _check_is_a_transform(files.as_path(source))
    if is_field(source):
        return read_field(source)
    if is_path(source):
        with files.reading(path := files.as_path(source)):
            return elastix.read_parameters(path) if is_parameter_file(path) else affines.read_affine(path)
    if hasattr(source, "TransformPoint"):
        return affines.from_itk(source, "the transform")
    return affines.from_matrix(source.astype(float), "the matrix")


@dataclass(frozen=True, eq=False)
class Reader:
    """How one method's files are read. The options that ``overrule`` also replace what a file states."""

    protocol: Protocol
    fixed: Grid | None
    moving: Grid | None
    overrule: frozenset[str] = frozenset()

    def under(self, options: Options) -> "Reader":
        return Reader(self.protocol.under(**options), self.fixed, self.moving, self.overrule.union(options))

    def steps(self, stored: Sequence[Stored]) -> tuple[Step, ...]:
        """In the order in which a fixed point passes through them."""
        stored = stored[::-1] if self.protocol.reverse_chain else stored
        if stored and isinstance(stored[0], elastix.Parameters) and stored[0].lacks:
            raise InputError(
                f"{stored[0].name} starts from {stored[0].lacks}, which does not lie beside it.",
                "Give both as a chain, that one first.",
            )
        steps = [self._step(one, is_last=number == len(stored)) for number, one in enumerate(stored, 1)]
        if any(step.may_ignore_directions for step in steps) and self.protocol.directions != "used":
            steps = self._between_straightened_images(steps)
        return tuple(steps)

    def _between_straightened_images(self, steps: list[Step]) -> list[Step]:
        """For elastix's UseDirectionCosines false. Its file records only the fixed image's directions."""
        if not all(step.may_ignore_directions for step in steps):
            raise InputError("Only part of the chain has UseDirectionCosines false.", "Register with it set to true.")
        setting = f"{steps[-1].name} has UseDirectionCosines false"
        if self.fixed is None or self.moving is None:
            raise InputError(f"{setting}, so it depends on both images' directions.", "Give both images or label maps.")
        into, back = elastix.straightening(self.fixed), elastix.straightening(self.moving).inverse
        if np.allclose([into.matrix, back.matrix], np.eye(4), atol=1e-4):
            return steps
        if not self.protocol.directions:
            raise Question(
                f"{setting}, and the images are flipped or oblique.",
                "Say what became of their directions: the elastix program has ignored them, and ITKElastix used them.",
                [{"directions": None}],
            )
        steps[0] = replace(steps[0], transform=Chain([into, steps[0].transform]))
        words = f"{steps[-1].words}, with the images' directions ignored"
        steps[-1] = replace(steps[-1], transform=Chain([steps[-1].transform, back]), words=words)
        return steps

    def inverse(self, steps: Sequence[Step], stored: Sequence[Stored]) -> Transform:
        """From moving points to fixed ones. ANTs' InverseWarp undoes only its warp, and not the affines.

        ANTsPy's ``invtransforms`` lists the forward affine first, and leaves it to the caller to invert it.
        """
        warps = [one for one in stored if _INVERSE_WARP in getattr(one, "name", "")]
        affines_given = [one.name for one in stored if isinstance(one, StoredMatrix)]
        if (
            warps
            and affines_given == [step.name for step in steps[::-1] if isinstance(step.stored, StoredMatrix)] != []
        ):
            stored = warps[::-1]
        elif len(warps) < len(stored):
            backwards = Reader(self.protocol, self.moving, self.fixed, self.overrule)
            return Chain([step.transform for step in backwards.steps(stored)])
        if len(stored) != sum(not isinstance(step.transform, Affine) for step in steps):
            raise InputError(f"Each warp needs its own {_INVERSE_WARP}.")
        fields = [step.transform for step in self.steps(stored)]
        forwards = (step.transform for step in steps[::-1])
        return Chain([one.inverse if isinstance(one, Affine) else fields.pop() for one in forwards])

    def _step(self, stored: Stored, *, is_last: bool) -> Step:
        if isinstance(stored, Transform):
            words = getattr(stored, "words", "an ITK transform")
            return Step(
                stored, stored, f"{words}, not inverted, as only affines can be" if self.protocol.invert else words
            )
        return self._matrix(stored) if isinstance(stored, StoredMatrix) else self._field(stored, is_last=is_last)

    def _field(self, stored: StoredField, *, is_last: bool) -> Step:
        fixed, moving = self.fixed, self.moving
        is_open = "field_format" in self.overrule or stored.stated in (None, "fsl")
        chosen = self.protocol.field_format if is_open else None
        if not (chosen or stored.stated):
            raise InputError(
                f"{stored.name} does not say what its vectors mean.",
                fix=f"Say which format it has: {', '.join(FORMATS)}.",
                remedies=[{"field_format": None}],
            )
        reading, notes = Reading.parse(chosen or stored.stated or ""), []
        why = "as asked" if chosen else "by its header"
        if reading.format == "fsl":
            reading, why = Reading(stored.fsl_kind(fixed), reading.changes), f"{why} and its values"
        elif stored.stated not in (None, "fsl", str(reading)):
            why = f"as asked, though its header says {stored.stated}"
        if reading.is_in_voxels and not is_last:  # A network that ran after an affine saw both on the fixed grid.
            moving = fixed
        if reading.is_in_voxels and fixed and moving and not np.allclose(fixed.affine, moving.affine, atol=1e-3):
            notes.append(
                f"The two grids differ, and {stored.name} is taken to lead from fixed indices to moving indices."
            )
        if stored.undefined == math.prod(stored.vectors.shape[:-1]):
            raise InputError(f"All vectors of {stored.name} are undefined, so it looks like a failed registration.")
        if stored.undefined:
            notes.append(
                f"{stored.undefined:,} vectors of {stored.name} are undefined. They are left out, and pull background."
            )
        words = f"a field in the format {reading}, {why} ({reading.description})"
        return Step(stored, stored.transform(reading, fixed, moving), words, str(reading), tuple(notes))

    def _matrix(self, stored: StoredMatrix) -> Step:
        chosen = self.protocol.matrix_format
        is_open = stored.assumed or not stored.stated or "matrix_format" in self.overrule
        kind = (chosen if is_open else None) or stored.stated
        if kind not in MATRIX_FORMATS:
            choices = "; ".join(f"{name} is {words}" for name, words in MATRIX_FORMATS.items())
            raise InputError(
                f"{stored.name} is a bare matrix, which does not say what it means.",
                fix=f"Say which: {choices}.",
                remedies=[{"matrix_format": None}],
            )
        notes = (
            () if chosen in (None, kind) else (f"{stored.name} states its own format, so it was not read as {chosen}.",)
        )
        why = "as asked" if kind == chosen else "by its ending" if stored.assumed else "as it states"
        words = f"a matrix in the format {kind}, {why} ({MATRIX_FORMATS[kind]})"
        words = stored.words if stored.words and kind == stored.stated else words
        affine = stored.transform(kind, self.fixed, self.moving)
        if self.protocol.invert:
            affine, words = affine.inverse, f"{words}, inverted"
        return Step(stored, affine, words, kind, notes)


def alternatives(steps: Sequence[Step], protocol: Protocol) -> Iterator[Options]:
    """The options that choose each other reading of a chain, the plainest first. Its files may not allow all."""
    fields = [Reading.parse(step.format) for step in steps if isinstance(step.stored, StoredField)]
    matrices = [step.format for step in steps if isinstance(step.stored, StoredMatrix)]
    backwards: Options = {"reverse_chain": not protocol.reverse_chain} if len(steps) > 1 else {}
    inverted: Options = {"invert": not protocol.invert} if matrices else {}
    yield from filter(None, [backwards, inverted])
    if protocol.directions and any(step.may_ignore_directions for step in steps):
        yield {"directions": "used" if protocol.directions == "ignored" else "ignored"}
    if fields:
        given = fields[0]
        undone = Reading.parse("+".join([given.format, *set(given.changes) ^ {"inverted"}]))
        inverted = inverted | {"field_format": str(undone)}
        changes = [change for change in CHANGES if change != "inverted"]
        combined = (chosen for count in range(len(changes) + 1) for chosen in itertools.combinations(changes, count))
        formats = dict.fromkeys([given.format, *_TRIED])
        readings = (Reading(kind, chosen) for chosen, kind in itertools.product(combined, formats))
        yield from ({"field_format": str(reading)} for reading in readings if reading not in (given, undone))
        yield {"field_format": str(undone)}
    if backwards and inverted:
        yield backwards | inverted
    for invert, kind in itertools.product((protocol.invert, not protocol.invert), MATRIX_FORMATS if matrices else ()):
        if kind != matrices[0]:
            yield {"matrix_format": kind} | ({"invert": invert} if invert != protocol.invert else {})


def _meaning(reading: Reading) -> str:
    return ", ".join(CHANGES[change] for change in reading.changes) or reading.description


def in_words(options: Options) -> str:
    """What some of these options mean."""
    words = {
        "field_format": lambda value: f"the field as {value} ({_meaning(Reading.parse(value))})",
        "matrix_format": lambda value: f"the matrix as {value} ({MATRIX_FORMATS[value]})",
        "directions": lambda value: f"the images' directions {value}",
        "invert": lambda value: "the affines inverted" if value else "the affines as they are",
        "reverse_chain": lambda value: f"the chain's files in the {'reverse' if value else 'given'} order",
        "landmark_space": lambda value: f"the landmarks as {SPACES[value]}",
        "reverse_landmarks": lambda value: f"the landmarks' columns {'swapped' if value else 'as they are'}",
    }
    return " and ".join(words[name](value) for name, value in options.items())
