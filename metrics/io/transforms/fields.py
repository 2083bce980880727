"""Displacement fields: reading one from its file, and the transform that it is in each format."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...errors import InputError
from ...geometry import mapped
from ...geometry.grid import Grid
from ...geometry.resampling import Deformation, in_slabs
from ...geometry.transforms import Displacement, Inverted, Transform
from ...kernels.lazy import lazy
from ...options import Protocol
from .. import files
from ..raster import Raster
from ..read import Opened, Source, is_path, open_source
from .conventions import convention_of, fsl_space, with_third_component

FORMATS = {
    "itk": "mm in LPS, as ITK, ANTs and elastix write",
    "nifti": "mm in RAS",
    "niftyreg": "as NiftyReg writes: positions or displacements, by its header",
    "positions": "the moving points themselves, in RAS mm, as SPM writes",
    "fsl": "as FSL writes: relative or absolute, whichever the values plainly are",
    "fsl-relative": "FSL's scaled voxels, as displacements",
    "fsl-absolute": "FSL's scaled voxels, as positions",
    "voxel": "voxels in array order, as VoxelMorph and Learn2Reg write",
    "normalised": "half the array's length along each axis, in array order",
    "grid-sample": "a grid for PyTorch's grid_sample",
    "grid-sample-aligned": "a grid for PyTorch's grid_sample with align_corners",
    "grid-sample-flow": "what is added to the identity grid for PyTorch's grid_sample",
    "grid-sample-flow-aligned": "what is added to the identity grid for PyTorch's grid_sample with align_corners",
}
CHANGES = {
    "negated": "with the sign flipped",
    "reversed": "with the components in reverse order",
    "transposed": "with the array's axes in reverse order",
    "inverted": "leading from the moving image to the fixed one",
}
MAPPED_FROM = 256 << 20  # Bytes. A larger field is read from its file piece by piece.
_UNDEFINED = 1e20  # ITK marks a vector that it could not compute with the largest float.
_SLOPE_SLACK = 0.35  # Displacements have a slope near 0, and positions near 1. What lies between could be either.
# NIfTI's intent codes, from nifti1.h and FSL's fslio.h.
_DISPLACEMENT = 1006
_VECTOR = 1007
_FNIRT_FIELD = 2006
_INTENT_FORMATS = {_VECTOR: "itk", _DISPLACEMENT: "nifti", _FNIRT_FIELD: "fsl"}
_FNIRT_COEFFICIENTS = (2007, 2008, 2009)
# NiftyReg's kinds of transform, in intent_p1.
_NIFTYREG_POSITIONS = 0
_NIFTYREG_DISPLACEMENTS = 1


class StatedFormat(NamedTuple):
    """What a field's header says: its ``format``, if any, and whether it holds positions and not displacements."""

    format: str | None = None
    holds_positions: bool = False


@dataclass(frozen=True)
class Reading:
    """A format with any changes to it, written like ``voxel+negated``."""

    format: str
    changes: tuple[str, ...] = ()

    @classmethod
    def parse(cls, text: str) -> "Reading":
        name, *changes = (word.strip() for word in text.lower().split("+"))
        if name not in FORMATS or not set(changes) <= set(CHANGES):
            raise InputError(
                f"There is no field format {text}.",
                fix=f"Choose from {', '.join(FORMATS)}, and add any of +{', +'.join(CHANGES)}.",
            )
        return cls(name, tuple(change for change in CHANGES if change in changes))

    def __str__(self) -> str:
        return "+".join((self.format, *self.changes))

    @property
    def is_in_voxels(self) -> bool:
        return self.format in ("voxel", "normalised") or self.format.startswith("grid-sample")

    @property
    def description(self) -> str:
        return ", ".join((FORMATS[self.format], *(CHANGES[change] for change in self.changes)))


@dataclass(frozen=True, eq=False)
class StoredField:
    """A field's vectors as they are stored, with two or three components on the last axis.

    ``stated`` is the format that the file itself declares, and ``undefined`` counts the vectors that are NaN.
    ``sampled`` caches the vectors at given points, so that many readings can be tried at the same ones.
    """

    name: str
    vectors: np.ndarray
    grid: Grid | None
    stated: str | None
    holds_positions: bool = False
    undefined: int = 0
    sampled: dict[object, np.ndarray] | None = None

    @lazy
    def _three_components(self) -> np.ndarray:
        if self.vectors.shape[3] == 3:
            return self.vectors
        return with_third_component(self.vectors)

    def transform(self, reading: Reading, fixed: Grid | None, moving: Grid | None) -> Transform:
        """The transform under a reading. The grids are those of the fixed and moving files, as they are stored."""
        components = self.vectors.shape[3]
        backwards = (2, 1, 0) if components == 3 else (1, 0, 2)
        vectors = self._three_components
        if "transposed" in reading.changes:
            vectors = vectors.transpose(*backwards, 3)
        kind = self._settled_format(reading)
        grid = self._grid(vectors, fixed, in_voxels=reading.is_in_voxels)
        if kind.startswith("fsl") and moving is None:
            raise InputError(
                f"{self.name} is an FSL field, which depends on the moving grid.",
                fix="Give the moving image or its labels too.",
            )
        affine, basis = convention_of(kind, grid, moving or grid, components)
        if "reversed" in reading.changes:
            basis = basis[:, backwards]
        if "negated" in reading.changes:
            basis = -basis
        displacement = Displacement(grid, Deformation(affine, basis, vectors), sampled=self.sampled)
        if "inverted" in reading.changes:
            return Inverted(displacement)
        return displacement

    def _settled_format(self, reading: Reading) -> str:
        """NiftyReg writes either of two other formats, and its header says which."""
        if reading.format != "niftyreg":
            return reading.format
        if self.holds_positions:
            return "positions"
        return "nifti"

    def _grid(self, vectors: np.ndarray, fixed: Grid | None, *, in_voxels: bool) -> Grid:
        """The grid on which the vectors lie: the file's own, or else the fixed one, which a field in voxels prefers."""
        shape = vectors.shape[:3]
        if self.grid is not None and not (in_voxels and fixed) and self.grid.shape == shape:
            return self.grid
        if fixed is None and in_voxels:
            return Grid.of_array(shape)
        if fixed is None:
            raise InputError(f"{self.name} has no geometry of its own.", fix="Give the fixed image or its labels too.")
        if fixed.shape == shape:
            return fixed
        problem = f"{self.name} has {'×'.join(map(str, shape))} vectors, but the fixed grid is {fixed}."
        if sorted(shape) == sorted(fixed.shape):
            fix = "Its axes look reversed: add +transposed to its format."
            raise InputError(problem, fix, remedies=[{"field_format": None}])
        raise InputError(problem, fix="Save it on the fixed grid.")

    def fsl_kind(self, fixed: Grid | None) -> str:
        """Whether an FSL field is relative or absolute, which FSL does not record.

        Positions grow by a voxel's size from voxel to voxel, and displacements hardly at all.
        """
        grid = self._grid(self.vectors, fixed, in_voxels=False)
        steps = fsl_space(grid)[:3, :3] @ grid.matrix
        sample = self.vectors[::2, ::2, ::2]
        slopes = [
            np.nanmean(np.diff(sample[..., axis], axis=axis)) / (2 * steps[axis, axis])
            for axis in grid.axes
            if sample.shape[axis] > 1
        ]
        if slopes and max(np.abs(slopes)) < _SLOPE_SLACK:
            return "fsl-relative"
        if slopes and min(slopes) > 1 - _SLOPE_SLACK:
            return "fsl-absolute"
        raise InputError(
            f"{self.name} is an FSL field, which does not record whether it is relative or absolute.",
            fix="Say which.",
            remedies=[{"field_format": "fsl-relative"}, {"field_format": "fsl-absolute"}],
        )


def read_field(source: Source) -> StoredField:
    raster = _open_field(source)
    if not isinstance(raster, Raster):
        raise InputError(f"{raster.name} is a segmentation, not a transform.")
    vectors, in_header_order = _components_last(raster)
    stated, holds_positions = stated_format(source)
    vectors, undefined = _as_floats(vectors)
    grid = None
    if raster.affine is not None and in_header_order:
        grid = raster.grid(vectors.shape[:3])
    return StoredField(raster.name, vectors, grid, stated, holds_positions, undefined)


def _open_field(source: Source) -> Opened:
    """A large NIfTI file that is not compressed is mapped into memory, and not read."""
    if is_path(source) and mapped.IS_POSSIBLE:
        path = files.as_path(source)
        if files.suffix(path) == ".nii":
            from ..formats import nifti

            with files.reading(path):
                return nifti.read(path, mapped=path.stat().st_size >= MAPPED_FROM)
    return open_source(source, "the field", Protocol())


def _as_floats(vectors: np.ndarray) -> tuple[np.ndarray, int]:
    """The vectors in single precision with NaN for the undefined ones, and their count. It copies only if it must."""
    order = (*np.argsort(vectors.strides[:3])[::-1], 3)
    stored = vectors.transpose(order)

    def is_sound(first: int, stop: int) -> bool:
        with mapped.borrowed(stored):
            return all(part.min() > -_UNDEFINED and part.max() < _UNDEFINED for part in stored[first:stop].T)

    if vectors.dtype == np.float32 and all(in_slabs(is_sound, stored.shape[:3])):
        return vectors, 0
    floats = np.empty_like(stored, np.float32)

    def convert(first: int, stop: int) -> int:
        with mapped.borrowed(stored), np.errstate(over="ignore"):
            floats[first:stop] = stored[first:stop]
        lost = ~(np.abs(floats[first:stop]) < _UNDEFINED).all(axis=3)
        floats[first:stop][lost] = np.nan
        return int(lost.sum())

    undefined = sum(in_slabs(convert, stored.shape[:3]))
    return floats.transpose(np.argsort(order)), undefined


def _component_counts(shape: tuple[int, ...]) -> tuple[int, ...]:
    """How many components a field of this shape may have. One of a single slice may be 2D or 3D."""
    if len(shape) == 3:
        return (2,)
    if len(shape) != 4:
        return ()
    if 1 in shape:
        return (2, 3)
    return (3,)


def _components_last(raster: Raster) -> tuple[np.ndarray, bool]:
    """The vectors with three axes of space and then their components, and whether those were last already."""
    array = raster.array
    counts = _component_counts(array.shape)
    ends = [axis for axis in (-1, 0) if array.shape[axis] in counts]
    if not ends:
        raise InputError(
            f"{raster.name} has the shape {array.shape}, so it is not a displacement field.",
            fix="A field has one component for each axis, first or last.",
        )
    if len(ends) == 2 and raster.affine is None:
        raise InputError(f"{raster.name} has the shape {array.shape}, and its components could be first or last.")
    array = np.moveaxis(array, ends[0], -1)
    if raster.affine is None and array.ndim == 4 and len(array) == 1 and array.shape[3] == 2:
        array = array[0]  # A batch of one.
    if array.ndim == 3:
        array = array[:, :, None]
    return array, ends[0] == -1


def stated_format(source: Source) -> StatedFormat:
    """What a field's header says of its format. No vector is read."""
    name = "The field"
    file_format = None
    if is_path(source):
        path = files.as_path(source)
        name = path.name
        file_format = files.format_of(path)
    if file_format in ("itk", "nrrd") or type(source).__module__.startswith(("SimpleITK", "ants")):
        return StatedFormat("itk")
    if file_format == "nifti":
        from ..formats.nifti import open_image

        source = open_image(path)
    header = getattr(source, "header", {})
    if "intent_code" not in header:
        return StatedFormat()
    intent = int(header["intent_code"])
    intent_name = header["intent_name"].item()
    if intent == _VECTOR and intent_name == b"NREG_TRANS":
        parameter = float(header["intent_p1"])
        if parameter not in (_NIFTYREG_POSITIONS, _NIFTYREG_DISPLACEMENTS):
            raise InputError(
                f"{name} holds NiftyReg's control points or velocities.", fix="Convert it with reg_transform -disp."
            )
        return StatedFormat("niftyreg", holds_positions=parameter == _NIFTYREG_POSITIONS)
    if intent == _VECTOR and intent_name == b"Mapping":
        return StatedFormat("positions", holds_positions=True)
    if intent in _FNIRT_COEFFICIENTS:
        raise InputError(
            f"{name} holds FNIRT's coefficients, not a field.", fix="Convert it with fnirtfileutils --withaff."
        )
    return StatedFormat(_INTENT_FORMATS.get(intent))
