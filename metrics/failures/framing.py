"""Where to look first: a slice that shows the cause of a score, and enough of both masks to make sense of it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..geometry.anatomy import planes
from ..geometry.grid import Grid
from ..masks.mask import Mask, pack
from ..scores.comparison import Comparison
from ..surfaces import search
from .failure import Failure

RECOGNISABLE_SHARE = 0.2  # Of a mask's largest section. With less, a slice shows only a tip of it.
_THICK_SLICES = 1.5  # Times the least spacing. From here the other planes look blocky, so the scan's own comes first.
# What counts in choosing a voxel and a plane, where the region's largest error counts as 1.
_RECOGNISABLE_WEIGHT = 0.15  # For each of its three slices that shows both masks.
_SECTION_WEIGHT = 0.05  # For each that shows them at their largest.
_CAUSE_WEIGHT = 0.4  # If the main slice shows the region at its largest.
_USUAL_PLANE_WEIGHT = 0.45  # So that another plane is taken only where it is plainly better.
_LEAST_VOXELS = 32  # Across a frame, so that a tiny structure has some anatomy around it.
_MOST_OUTLINE = 12  # The length of a mask's outline in a picture, in widths of that picture. More is a tangle.
_MARGIN = 0.05  # How far a frame may reach beyond the grid, as a share of what it holds.
_ROOM = 1.25  # A frame's size, as a multiple of what it holds.

Box = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True)
class Framing:
    """The slice of a ``plane`` through a ``voxel``. If that cannot hold the ``cause``, the other two do."""

    plane: int
    voxel: tuple[int, ...]
    cause: tuple[int, ...] | None = None


def preferred_planes(grid: Grid) -> list[int]:
    """The planes' numbers: axial first, unless the slices are thick in another direction."""
    thickness = [grid.spacing[plane.across] for plane in planes(grid)]
    is_thick = np.array(thickness) >= max(_THICK_SLICES * min(thickness), max(thickness))
    return np.argsort(~is_thick, kind="stable").tolist()


def opening(comparison: Comparison, causes: Sequence[Failure], plane: int | None = None) -> Framing:
    """In this plane, or in the one that best shows a cause together with both masks."""
    grid = comparison.grid
    wanted = preferred_planes(grid) if plane is None else [plane]
    masks = [mask for mask in (comparison.reference, comparison.prediction) if mask]
    if not masks:
        return Framing(wanted[0], tuple(length // 2 for length in grid.shape))
    across = [one.across for one in planes(grid)]
    shares = {axis: _lesser_shares(masks, axis, grid.shape[axis]) for axis in across}
    regions = [cause.mask for cause in causes] or [comparison.reference | comparison.prediction]
    candidates = [_rated(comparison, region, shares) for region in regions]
    for region, (voxels, ratings) in zip(regions, candidates, strict=True):
        found: dict[Framing, float] = {}
        for number in wanted:
            axis = across[number]
            slices = voxels[:, axis]
            merits = ratings + _CAUSE_WEIGHT * _lesser_shares([region], axis, grid.shape[axis])[slices]
            merits[shares[axis][slices] < RECOGNISABLE_SHARE] = -np.inf
            if np.isfinite(best := merits.max()):
                voxel = tuple(voxels[merits.argmax()].tolist())
                found[Framing(number, voxel)] = best + (_USUAL_PLANE_WEIGHT if number == wanted[0] else 0)
        if found:
            return max(found, key=found.__getitem__)

    voxels, ratings = candidates[0]
    cause = tuple(voxels[ratings.argmax()].tolist())
    place = list(cause)
    number = max(wanted, key=lambda number: min(shares[across[number]].max(), RECOGNISABLE_SHARE))
    if shares[across[number]].any():
        place[across[number]] = int(shares[across[number]].argmax())
    return Framing(number, tuple(place), cause if causes and tuple(place) != cause else None)


def _lesser_shares(masks: Sequence[Mask], axis: int, length: int) -> np.ndarray:
    """For each slice, the share of its largest section that it shows of the mask that fares worse."""
    sections = [mask.sections(axis, length) for mask in masks]
    return np.min([areas / areas.max() for areas in sections], axis=0)


def _rated(comparison: Comparison, region: Mask, shares: dict[int, np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """The voxels of a region's rim, and how well each would serve: by its error, and by its slices' sections."""
    rim = region.boundary(comparison.grid.ndim)
    voxels = rim.voxels()
    shown = np.array([shares[axis][voxels[:, axis]] for axis in shares])
    ratings = (_RECOGNISABLE_WEIGHT * (shown >= RECOGNISABLE_SHARE) + _SECTION_WEIGHT * shown).sum(axis=0)
    if comparison.surfaces.measurable and (field := comparison.surfaces.error_field(above=0)).mask:
        places = field.mask.ranks(rim)
        errors = np.where(places >= 0, np.abs(field.values[places]), 0)
        ratings += errors / (errors.max() or 1)
    return voxels, ratings


def _frame(grid: Grid, box: Box) -> Box:
    """The start and stop of a view of a box, with some room around it. They need not be whole, nor on the grid."""
    start, stop = box
    least = np.minimum(_LEAST_VOXELS * grid.spacing[list(grid.axes)].min() / grid.spacing, grid.shape)
    half = np.maximum(_ROOM * (stop - start), least) / 2
    return (start + stop) / 2 - half, (start + stop) / 2 + half


def _on_the_grid(grid: Grid, box: Box) -> Box:
    """Moved, and if need be cut, so that little of it is empty."""
    start, stop = box
    margin = _MARGIN * (stop - start)
    size = np.minimum(stop - start, grid.shape + 2 * margin)
    start = np.maximum(np.minimum(start, grid.shape + margin - size), -margin)
    return start, start + size


def whole_structure(comparison: Comparison) -> Box:
    """The frame of both masks, and so of any cause that lies far off."""
    both = comparison.reference | comparison.prediction
    grid = comparison.grid
    return _on_the_grid(grid, _frame(grid, both.bounds())) if both else (np.zeros(3), np.array(grid.shape, float))


def legible(comparison: Comparison, plane: int, voxel: Sequence[int]) -> Box:
    """The whole structure or, where its outlines would be a tangle, as of hundreds of cells, a part around a voxel."""
    grid, (start, stop) = comparison.grid, whole_structure(comparison)
    view = planes(grid)[plane]
    corner = np.where(np.arange(3) == view.across, voxel, 0)
    size = np.where(np.arange(3) == view.across, 1, grid.shape)
    pixels = view.picture((comparison.reference | comparison.prediction).to_array(corner, corner + size))
    outline = np.count_nonzero(np.diff(pixels, axis=0)) + np.count_nonzero(np.diff(pixels, axis=1))
    most = _MOST_OUTLINE * (stop - start)[[view.right, view.down]].max()
    if outline <= most:
        return start, stop
    middle, half = np.add(voxel, 0.5), (stop - start) * most / outline / 2
    return _on_the_grid(grid, _frame(grid, (middle - half, middle + half)))


def close_up(comparison: Comparison, region: Mask, voxel: Sequence[int]) -> Box:
    """The frame of a region, centred on one of its voxels. It reaches across the gap to what both masks share, unless
    they are many objects."""
    grid, middle = comparison.grid, np.add(voxel, 0.5)
    reach = np.abs(np.array(region.bounds()) - middle).max(axis=0)
    if not comparison.objects and (shared := (comparison.reference & comparison.prediction).boundary(grid.ndim)):
        gap = search.nearest_voxels(pack(voxel, shared.order), shared, grid)[0][0]
        reach = np.maximum(reach, gap / grid.spacing)
    return _frame(grid, (middle - _ROOM * reach, middle + _ROOM * reach))


def showing(failure: Failure) -> tuple[int, tuple[int, ...]]:
    """The plane and voxel for a single picture of one failure: through its worst voxel, and if possible through both
    masks."""
    comparison, voxel = failure.comparison, failure.index
    grid, masks = comparison.grid, [mask for mask in (comparison.reference, comparison.prediction) if mask]

    def is_recognisable(number: int) -> bool:
        axis = planes(grid)[number].across
        return _lesser_shares(masks, axis, grid.shape[axis])[voxel[axis]] >= RECOGNISABLE_SHARE

    wanted = preferred_planes(grid)
    return next(filter(is_recognisable, wanted), wanted[0]), voxel
