"""Reading a method's transforms: from what their files store to the steps that a fixed point passes through."""

import math
from collections.abc import Sequence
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
from ..io.transforms import affines, elastix
from ..io.transforms.affines import MATRIX_FORMATS, StoredMatrix
from ..io.transforms.fields import FORMATS, Reading, StoredField, read_field
from ..options import Protocol

Stored = StoredField | StoredMatrix | Transform
Options = dict[str, Any]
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
    """What a file or an object holds, before it is known what that means."""
    if is_path(source):
        _check_is_a_transform(files.as_path(source))
    if is_field(source):
        return read_field(source)
    if is_path(source):
        path = files.as_path(source)
        with files.reading(path):
            if is_parameter_file(path):
                return elastix.read_parameters(path)
            return affines.read_affine(path)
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
        """The transform of each file, in the order in which a fixed point passes through them."""
        if self.protocol.reverse_chain:
            stored = stored[::-1]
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
        """With UseDirectionCosines false, elastix works between images whose axes it has set straight.

        Its file records only the fixed image's directions, so both grids are needed to undo that.
        """
        if not all(step.may_ignore_directions for step in steps):
            raise InputError("Only part of the chain has UseDirectionCosines false.", "Register with it set to true.")
        setting = f"{steps[-1].name} has UseDirectionCosines false"
        if self.fixed is None or self.moving is None:
            raise InputError(f"{setting}, so it depends on both images' directions.", "Give both images or label maps.")
        into = elastix.straightening(self.fixed)
        back = elastix.straightening(self.moving).inverse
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
        """The transform from moving points to fixed ones, from the files that were given as the inverse of the steps.

        ANTs' InverseWarp undoes only its warp, and not the affines. ANTsPy's ``invtransforms`` lists the forward
        affine first, and leaves it to the caller to invert it. Any other files are a whole transform.
        """
        warps = [one for one in stored if _INVERSE_WARP in getattr(one, "name", "")]
        given_affines = [one.name for one in stored if isinstance(one, StoredMatrix)]
        forward_affines = [step.name for step in steps[::-1] if isinstance(step.stored, StoredMatrix)]
        if warps and given_affines and given_affines == forward_affines:
            return self._undoing(steps, warps[::-1])
        if len(warps) == len(stored):
            return self._undoing(steps, stored)
        backwards = Reader(self.protocol, self.moving, self.fixed, self.overrule)
        return Chain([step.transform for step in backwards.steps(stored)])

    def _undoing(self, steps: Sequence[Step], inverse_warps: Sequence[Stored]) -> Transform:
        """The steps backwards, with each affine inverted and each warp replaced by its inverse."""
        if len(inverse_warps) != sum(not isinstance(step.transform, Affine) for step in steps):
            raise InputError(f"Each warp needs its own {_INVERSE_WARP}.")
        fields = [step.transform for step in self.steps(inverse_warps)]
        undone: list[Transform] = []
        for step in reversed(steps):
            if isinstance(step.transform, Affine):
                undone.append(step.transform.inverse)
            else:
                undone.append(fields.pop())
        return Chain(undone)

    def _step(self, stored: Stored, *, is_last: bool) -> Step:
        if isinstance(stored, Transform):
            words = getattr(stored, "words", "an ITK transform")
            if self.protocol.invert:
                words += ", not inverted, as only affines can be"
            return Step(stored, stored, words)
        if isinstance(stored, StoredMatrix):
            return self._matrix(stored)
        return self._field(stored, is_last=is_last)

    def _field(self, stored: StoredField, *, is_last: bool) -> Step:
        reading, why = self._field_reading(stored)
        fixed = self.fixed
        moving = self.moving
        if reading.is_in_voxels and not is_last:  # A network that ran after an affine saw both on the fixed grid.
            moving = fixed
        notes = []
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

    def _field_reading(self, stored: StoredField) -> tuple[Reading, str]:
        """What a field's vectors mean, and in words why. FSL's header leaves open whether they are relative."""
        is_open = "field_format" in self.overrule or stored.stated in (None, "fsl")
        if is_open and self.protocol.field_format:
            reading = Reading.parse(self.protocol.field_format)
            why = "as asked"
        elif stored.stated:
            reading = Reading.parse(stored.stated)
            why = "by its header"
        else:
            raise InputError(
                f"{stored.name} does not say what its vectors mean.",
                fix=f"Say which format it has: {', '.join(FORMATS)}.",
                remedies=[{"field_format": None}],
            )
        if reading.format == "fsl":
            return Reading(stored.fsl_kind(self.fixed), reading.changes), f"{why} and its values"
        if stored.stated not in (None, "fsl", str(reading)):
            return reading, f"as asked, though its header says {stored.stated}"
        return reading, why

    def _matrix(self, stored: StoredMatrix) -> Step:
        asked = self.protocol.matrix_format
        is_open = stored.assumed or not stored.stated or "matrix_format" in self.overrule
        kind = stored.stated
        if asked and is_open:
            kind = asked
        if kind not in MATRIX_FORMATS:
            choices = "; ".join(f"{name} is {words}" for name, words in MATRIX_FORMATS.items())
            raise InputError(
                f"{stored.name} is a bare matrix, which does not say what it means.",
                fix=f"Say which: {choices}.",
                remedies=[{"matrix_format": None}],
            )
        notes = []
        if asked not in (None, kind):
            notes.append(f"{stored.name} states its own format, so it was not read as {asked}.")
        words = _matrix_words(stored, kind, asked)
        affine = stored.transform(kind, self.fixed, self.moving)
        if self.protocol.invert:
            affine = affine.inverse
            words += ", inverted"
        return Step(stored, affine, words, kind, tuple(notes))


def _matrix_words(stored: StoredMatrix, kind: str, asked: str | None) -> str:
    if stored.words and kind == stored.stated:
        return stored.words
    if kind == asked:
        why = "as asked"
    elif stored.assumed:
        why = "by its ending"
    else:
        why = "as it states"
    return f"a matrix in the format {kind}, {why} ({MATRIX_FORMATS[kind]})"
