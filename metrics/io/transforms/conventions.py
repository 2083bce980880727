"""What the numbers of a displacement field mean under each tool's convention.

Every convention comes down to one formula: a fixed point moves to ``affine @ point + basis @ vector``, in RAS mm.
"""

from typing import NamedTuple

import numpy as np

from ...geometry.grid import LPS_TO_RAS, Frame, Grid
from ..raster import build_affine


class Convention(NamedTuple):
    """The formula's two matrices. ``affine`` moves a point whose vector is 0, and ``basis`` turns a vector into mm."""

    affine: np.ndarray
    basis: np.ndarray


def convention_of(kind: str, fixed: Grid, moving: Grid, components: int) -> Convention:
    """The convention of a field on the fixed grid. ``kind`` is its format, once the file has settled all it can."""
    if kind == "itk":
        return Convention(np.eye(4), LPS_TO_RAS[:3, :3])
    if kind == "nifti":
        return _in_nifti_world(np.eye(4), fixed, moving)
    if kind == "positions":
        return _in_nifti_world(_from_origin(components), fixed, moving)
    if kind.startswith("grid-sample"):
        return _in_grid_sample(kind, fixed, moving)
    if kind == "voxel":
        return _in_voxels(np.ones(3), fixed, moving)
    if kind == "normalised":
        return _in_voxels((np.array(fixed.shape) - 1) / 2, fixed, moving)
    if kind == "fsl-absolute":
        return _in_fsl_space(_from_origin(components), fixed, moving)
    return _in_fsl_space(np.eye(4), fixed, moving)


def _from_origin(components: int) -> np.ndarray:
    """Positions count from the origin, and not from the fixed point. A 2D field leaves the point's z as it is."""
    keeps_z = components == 2
    return np.diag([0.0, 0.0, keeps_z, 1.0])


def _in_nifti_world(start: np.ndarray, fixed: Grid, moving: Grid) -> Convention:
    to_world = from_nifti_world(moving)
    return Convention(to_world @ start @ from_nifti_world(fixed), to_world[:3, :3])


def _in_fsl_space(start: np.ndarray, fixed: Grid, moving: Grid) -> Convention:
    to_world = np.linalg.inv(fsl_space(moving))
    return Convention(to_world @ start @ fsl_space(fixed), to_world[:3, :3])


def _in_voxels(unit: np.ndarray, fixed: Grid, moving: Grid) -> Convention:
    """A component of 1 is a step of ``unit`` voxels. The components of a 2D field skip the grid's flat axis."""
    flat_last = np.argsort([axis not in fixed.axes for axis in range(3)], kind="stable")
    return Convention(moving.affine @ np.linalg.inv(fixed.affine), (moving.matrix * unit)[:, flat_last])


def _in_grid_sample(kind: str, fixed: Grid, moving: Grid) -> Convention:
    """PyTorch's coordinates run from -1 to 1 over each array, and the array's last axis is their first."""

    def to_world(grid: Grid) -> np.ndarray:
        lengths = np.array(grid.shape, float)
        spans = lengths
        if kind.endswith("aligned"):
            spans = lengths - 1  # From the first voxel's centre to the last one's.
        halves = np.where(lengths > 1, spans, 2) / 2
        return grid.affine @ build_affine(np.diag(halves), (lengths - 1) / 2)

    flat = [axis for axis in range(3) if axis not in fixed.axes]
    if "flow" in kind:
        start = np.linalg.inv(to_world(fixed))
    else:
        start = np.diag([0.0, 0.0, 0.0, 1.0])
        if flat:
            start[flat] = np.linalg.inv(to_world(fixed))[flat]
    return Convention(to_world(moving) @ start, to_world(moving)[:3, [*fixed.axes[::-1], *flat]])


def from_nifti_world(grid: Grid | None) -> np.ndarray:
    """From the world as NIfTI's rules place a grid to where segsight has it.

    They differ for a header with no orientation, which segsight puts where ITK does: turned from LPS to RAS.
    """
    if grid and grid.frame is Frame.UNORIENTED:
        return LPS_TO_RAS
    return np.eye(4)


def fsl_space(grid: Grid) -> np.ndarray:
    """From the world to FSL's coordinates: voxels times their size, with x flipped on a right-handed grid."""
    scale = np.diag([*grid.spacing, 1.0])
    if np.linalg.det(grid.matrix) > 0:
        scale[0] = -grid.spacing[0], 0, 0, (grid.shape[0] - 1) * grid.spacing[0]
    return scale @ np.linalg.inv(grid.affine)


def with_third_component(vectors: np.ndarray) -> np.ndarray:
    """A 2D field's vectors, each with a third component of 0."""
    return np.pad(vectors, [(0, 0), (0, 0), (0, 0), (0, 1)])
