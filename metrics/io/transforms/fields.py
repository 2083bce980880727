"""Displacement fields: what a file stores, and the transform that this is under each tool's convention."""

from dataclasses import dataclass

import numpy as np

from ...errors import InputError
from ...geometry import mapped
from ...geometry.grid import LPS_TO_RAS, Frame, Grid
from ...geometry.resampling import Deformation, in_slabs
from ...geometry.transforms import Displacement, Inverted, Transform
from ...kernels.lazy import lazy
from ...options import Protocol
from .. import files
from ..raster import Raster, build_affine
from ..read import Opened, Source, is_path, open_source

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
_DISPLACEMENT, _VECTOR, _FNIRT_FIELD = 1006, 1007, 2006
_FNIRT_COEFFICIENTS = (2007, 2008, 2009)
# NiftyReg's kinds of transform, in intent_p1.
_NIFTYREG_POSITIONS, _NIFTYREG_DISPLACEMENTS = 0, 1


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
    """Two or three components on the last axis. ``stated`` is the format that the file itself declares.

    ``sampled`` is for trying many readings at the same points.
    """

    name: str
    vectors: np.ndarray
    grid: Grid | None
    stated: str | None
    holds_positions: bool = False
    undefined: int = 0
    sampled: dict[object, np.ndarray] | None = None

    @lazy
    def _padded(self) -> np.ndarray:
        return self.vectors if self.vectors.shape[3] == 3 else np.pad(self.vectors, [(0, 0)] * 3 + [(0, 1)])

    def _three(self, transpose: bool) -> np.ndarray:
        backwards = (2, 1, 0) if self.vectors.shape[3] == 3 else (1, 0, 2)
        return self._padded.transpose(*backwards, 3) if transpose else self._padded

    def transform(self, reading: Reading, fixed: Grid | None, moving: Grid | None) -> Transform:
        """The grids are those of the fixed and moving files, in the order in which they are stored."""
        vectors, count = self._three("transposed" in reading.changes), self.vectors.shape[3]
        kind = {"niftyreg": "positions" if self.holds_positions else "nifti"}.get(reading.format, reading.format)
        in_voxels = reading.is_in_voxels
        grid = self._grid(vectors, fixed, in_voxels)
        if kind.startswith("fsl") and moving is None:
            raise InputError(
                f"{self.name} is an FSL field, which depends on the moving grid.",
                fix="Give the moving image or its labels too.",
            )
        moving = moving or grid
        affine, basis = np.eye(4), np.eye(3)
        if kind == "itk":
            basis = LPS_TO_RAS[:3, :3]
        elif kind == "positions":
            affine = np.diag([0.0, 0.0, count == 2, 1.0])
        elif kind.startswith("grid-sample"):
            affine, basis = _grid_sample(kind, grid, moving)
        elif in_voxels:
            lengths = np.ones(3) if kind == "voxel" else (np.array(grid.shape) - 1) / 2
            affine = moving.affine @ np.linalg.inv(grid.affine)
            basis = (moving.matrix * lengths)[
                :, np.argsort([axis not in grid.axes for axis in range(3)], kind="stable")
            ]
        elif kind != "nifti":
            to_world = np.linalg.inv(fsl_space(moving))
            origin = np.diag([0.0, 0.0, count == 2, 1.0]) if kind == "fsl-absolute" else np.eye(4)
            affine, basis = to_world @ origin @ fsl_space(grid), to_world[:3, :3]
        if kind in ("nifti", "positions"):
            affine, basis = from_nifti_world(moving) @ affine @ from_nifti_world(grid), from_nifti_world(moving)[:3, :3]
        if "reversed" in reading.changes:
            basis = basis[:, (2, 1, 0) if count == 3 else (1, 0, 2)]
        deformation = Deformation(affine, -basis if "negated" in reading.changes else basis, vectors)
        displacement = Displacement(grid, deformation, sampled=self.sampled)
        return Inverted(displacement) if "inverted" in reading.changes else displacement

    def _grid(self, vectors: np.ndarray, fixed: Grid | None, in_voxels: bool) -> Grid:
        shape = vectors.shape[:3]
        if self.grid is not None and not (in_voxels and fixed) and self.grid.shape == shape:
            return self.grid
        if fixed is None and in_voxels:
            return Grid.of_array(shape)
        if fixed is None:
            raise InputError(f"{self.name} has no geometry of its own.", fix="Give the fixed image or its labels too.")
        if fixed.shape != shape:
            turned = sorted(shape) == sorted(fixed.shape)
            raise InputError(
                f"{self.name} has {'×'.join(map(str, shape))} vectors, but the fixed grid is {fixed}.",
                fix="Its axes look reversed: add +transposed to its format."
                if turned
                else "Save it on the fixed grid.",
                remedies=[{"field_format": None}] if turned else [],
            )
        return fixed

    def fsl_kind(self, fixed: Grid | None) -> str:
        """FSL does not record it. Positions grow by a voxel's size from voxel to voxel, and displacements hardly."""
        grid = self._grid(self.vectors, fixed, False)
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


def _grid_sample(kind: str, fixed: Grid, moving: Grid) -> tuple[np.ndarray, np.ndarray]:
    """The affine and the basis. PyTorch's coordinates run from -1 to 1 over each array, and its last axis is first."""

    def to_world(grid: Grid) -> np.ndarray:
        lengths = np.array(grid.shape, float)
        halves = np.where(lengths > 1, lengths - 1 if kind.endswith("aligned") else lengths, 2) / 2
        return grid.affine @ build_affine(np.diag(halves), (lengths - 1) / 2)

    identity = np.linalg.inv(to_world(fixed)) if "flow" in kind else np.diag([0.0, 0.0, 0.0, 1.0])
    flat = [axis for axis in range(3) if axis not in fixed.axes]
    if flat and "flow" not in kind:
        identity[flat] = np.linalg.inv(to_world(fixed))[flat]
    return to_world(moving) @ identity, to_world(moving)[:3, [*fixed.axes[::-1], *flat]]


def from_nifti_world(grid: Grid | None) -> np.ndarray:
    """A header with no orientation lies where ITK puts it. NIfTI's own rule does not turn it from LPS to RAS."""
    return LPS_TO_RAS if grid and grid.frame is Frame.UNORIENTED else np.eye(4)


def fsl_space(grid: Grid) -> np.ndarray:
    """From the world to FSL's coordinates: voxels times their size, with x flipped on a right-handed grid."""
    scale = np.diag([*grid.spacing, 1.0])
    if np.linalg.det(grid.matrix) > 0:
        scale[0] = -grid.spacing[0], 0, 0, (grid.shape[0] - 1) * grid.spacing[0]
    return scale @ np.linalg.inv(grid.affine)


def read_field(source: Source) -> StoredField:
    raster = _open_field(source)
    if not isinstance(raster, Raster):
        raise InputError(f"{raster.name} is a segmentation, not a transform.")
    vectors, in_header_order = _components_last(raster)
    stated, holds_positions = stated_format(source)
    vectors, undefined = _as_floats(vectors)
    grid = raster.grid(vectors.shape[:3]) if raster.affine is not None and in_header_order else None
    return StoredField(raster.name, vectors, grid, stated, holds_positions, undefined)


def _open_field(source: Source) -> Opened:
    if is_path(source) and mapped.IS_POSSIBLE and files.suffix(path := files.as_path(source)) == ".nii":
        from ..formats import nifti

        with files.reading(path):
            return nifti.read(path, mapped=path.stat().st_size >= MAPPED_FROM)
    return open_source(source, "the field", Protocol())


def _as_floats(vectors: np.ndarray) -> tuple[np.ndarray, int]:
    """In single precision, with NaN where they are undefined, and the count of those. It copies only if it must."""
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


def _components_last(raster: Raster) -> tuple[np.ndarray, bool]:
    array = raster.array
    counts = {3: [2], 4: [2, 3] if 1 in array.shape else [3]}.get(array.ndim, [])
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
    return array[:, :, None] if array.ndim == 3 else array, ends[0] == -1


def stated_format(source: Source) -> tuple[str | None, bool]:
    """By a field's header alone: its format, if that says, and whether it holds positions."""
    path = files.as_path(source) if is_path(source) else None
    name = path.name if path else "The field"
    reader = files.format_of(path) if path else None
    if reader in ("itk", "nrrd") or type(source).__module__.startswith(("SimpleITK", "ants")):
        return "itk", False
    if path and reader == "nifti":
        from ..formats.nifti import open_image

        source = open_image(path)
    header = getattr(source, "header", {})
    if "intent_code" not in header:
        return None, False
    intent, parameter = int(header["intent_code"]), float(header["intent_p1"])
    if intent == _VECTOR and header["intent_name"].item() == b"NREG_TRANS":
        if parameter not in (_NIFTYREG_POSITIONS, _NIFTYREG_DISPLACEMENTS):
            raise InputError(
                f"{name} holds NiftyReg's control points or velocities.", fix="Convert it with reg_transform -disp."
            )
        return "niftyreg", parameter == _NIFTYREG_POSITIONS
    if intent == _VECTOR and header["intent_name"].item() == b"Mapping":
        return "positions", True
    if intent in _FNIRT_COEFFICIENTS:
        raise InputError(
            f"{name} holds FNIRT's coefficients, not a field.", fix="Convert it with fnirtfileutils --withaff."
        )
    return {_VECTOR: "itk", _DISPLACEMENT: "nifti", _FNIRT_FIELD: "fsl"}.get(intent), False
