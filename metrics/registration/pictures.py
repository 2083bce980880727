"""What the views of a registration show, on a fixed grid."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..geometry.grid import Frame, Grid
from ..geometry.volume import Volume
from ..masks.mask import Mask
from . import jacobians
from .pair import Pair

_CELLS = 96  # Along the longest side of a box of landmarks.
_COARSE = 24  # Voxels along each axis.
_MOST_CAPTIONS = 30  # Landmarks, if all of them are in view at once.


def drawing_grid(registration: Pair) -> Grid | None:
    """The fixed grid or, without one, a box around the landmarks."""
    if registration.grid or not (matched := registration.matched_landmarks):
        return registration.grid
    points = np.concatenate([matched.fixed, matched.moving])
    step = max(float(np.ptp(points, axis=0).max()), 1) / _CELLS
    margins = np.array([1, 1, np.ptp(points[:, 2]) > 0]) * _CELLS // 8
    affine = np.diag([step, step, step, 1])
    affine[:3, 3] = points.min(axis=0) - margins * step
    shape = np.ceil(np.ptp(points, axis=0) / step).astype(int) + 2 * margins + 1
    frame = Frame.PATIENT if matched.unit == "mm" else Frame.INDEX
    return Grid(tuple(shape), affine, matched.unit, frame)


def _warped(registration: Pair, method: str, grid: Grid) -> np.ndarray:
    warped = registration.scaled(method, grid)
    assert warped is not None
    return warped


def difference(registration: Pair, method: str, grid: Grid) -> Volume:
    """Moving less fixed, each first scaled from 0 to 1 over its own window."""
    fixed = registration.fixed.image
    assert fixed
    return Volume(_warped(registration, method, grid) - fixed.scaled(fixed.grey().on(grid)), grid, "difference")


def edges(registration: Pair, method: str, grid: Grid) -> Volume:
    """From 0 to 1, where the warped image is steepest."""
    warped = np.nan_to_num(_warped(registration, method, grid))
    slopes = np.gradient(warped, *grid.spacing[list(grid.axes)].tolist(), axis=grid.axes)
    steepness = np.sqrt(sum(slope**2 for slope in slopes)).astype(np.float32)
    sample = steepness.ravel("K")[::7]
    if sample.any():
        low, high = np.percentile(sample[sample > 0], [70, 97])
        steepness = (steepness - np.float32(low)) / np.float32(max(high - low, 1e-9))
    return Volume(steepness.clip(0, 1), grid, "edges")


def coarse(grid: Grid) -> Grid:
    """Some thousands of its voxels, which give a map's range at once."""
    steps = np.maximum(np.array(grid.shape) // _COARSE, 1)
    shape = np.ceil(np.array(grid.shape) / steps).astype(int)
    return replace(grid, shape=tuple(shape), affine=grid.affine * [*steps, 1])


def common_shift(registration: Pair, method: str, grid: Grid) -> np.ndarray:
    """The mean displacement, in the world."""
    transform = registration.methods[method].transform
    assert transform
    sample = coarse(grid)
    shifts = transform.on(sample).shifts(sample).reshape(-1, 3)
    known = shifts[~np.isnan(shifts).any(axis=1)]
    if not len(known):
        return np.zeros(3, np.float32)
    return known.mean(axis=0)


def moves(registration: Pair, method: str, grid: Grid) -> Volume:
    """Each voxel's displacement along the grid's three axes, in voxels, less the `common_shift`."""
    shifts = registration.methods[method].on(grid).shifts(grid) - common_shift(registration, method, grid)
    return Volume(shifts @ np.linalg.inv(grid.matrix).T.astype(np.float32), grid, "displacement")


def jacobian(registration: Pair, method: str, grid: Grid) -> Volume:
    """det J at each voxel. An affine that has no grid at all has one value everywhere."""
    found = registration.jacobian(method)
    if found is None:
        found = Volume(np.full(grid.shape, registration.scores[method]["jacobian_min"], np.float32), grid, "")
    return Volume(np.array(found.on(grid, fill=np.nan)), grid, "det J")


def inside_out(registration: Pair, method: str, grid: Grid) -> Mask:
    """The voxels at which any volume is inside out."""
    return jacobians.maps(registration.methods[method].on(grid), grid)[1]


class Arrow(NamedTuple):
    """Its ends are voxel indices. The viewer takes it as a list."""

    start: list[float]
    end: list[float]
    caption: str


def arrows(registration: Pair, method: str, grid: Grid) -> list[Arrow]:
    """From each fixed landmark along its error. Each has its name and TRE, unless these would crowd the view."""
    matched = registration.matched_landmarks
    assert matched
    errors = matched.moving - registration.landed[method]
    is_shown_by_slice = registration.grid and grid.ndim == 3
    has_captions = len(errors) <= _MOST_CAPTIONS or is_shown_by_slice
    found = []
    for name, point, error in zip(matched.names, matched.fixed, errors, strict=True):
        if np.isfinite(error).all():
            caption = f"{name} {np.linalg.norm(error):.1f}" if has_captions else ""
            found.append(Arrow(grid.to_index(point).tolist(), grid.to_index(point + error).tolist(), caption))
    return found
