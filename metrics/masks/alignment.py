"""Bringing two segmentations onto one grid, or saying why that cannot be done safely."""

from dataclasses import replace

import numpy as np

from ..errors import InputError, Message, Remedy
from ..geometry.grid import LPS_TO_RAS, Frame, Grid
from ..geometry.limits import check_shape
from ..geometry.placement import Placement, corner_gap, place, place_by_axes
from ..options import Protocol
from .segmentation import Segmentation

_TAKE = "If its voxels line up with the reference's, take the reference's geometry."
_RESAMPLE = "If both show the same scan, resample the prediction to the reference."


def align(reference: Segmentation, other: Segmentation, protocol: Protocol) -> tuple[Segmentation, Segmentation]:
    """Both on the reference's lattice. Only `Protocol.resample` allows a step that loses anything."""
    if reference.grid is other.grid and reference.order == other.order and other.axis_order != "reversed":
        return reference, other
    if not (protocol.resample or protocol.reference_geometry):
        check_frames_of_reference(reference.name, reference.frame_of_reference, other.name, other.frame_of_reference)
    if protocol.reference_geometry or Frame.INDEX in (reference.grid.frame, other.grid.frame):
        return _by_axes(reference, other, protocol)
    if other.axis_order == "reversed" and protocol.axis_order:
        raise InputError(
            f"Both {reference.name} and {other.name} have a header, which says how their axes lie.",
            "Give no order of axes or, if the prediction's header is wrong, take the reference's geometry too.",
        )
    if reference.grid.frame is not other.grid.frame:
        blank = other if reference.grid.frame is Frame.PATIENT else reference
        raise _refusal(
            reference,
            other,
            f"{blank.name} does not record which way its axes point, so left and right may be exchanged.",
            "Use a copy that keeps its orientation.",
        )
    placement = place(other.grid, reference.grid)
    if placement is not None:
        start, stop = placement.box(other.grid)
        margins = np.concatenate([start, reference.grid.shape - stop])
        if (margins >= 0).all() or (margins <= 0).all() or (reference.cropped and other.cropped):
            return _pad(reference, other, placement)
    if not protocol.resample:
        raise _diagnose(reference, other)
    moved = other.resampled(reference.grid, reference.order)
    if any(other.masks.values()) and not any(moved.masks.values()):
        raise _refusal(reference, other, f"Nothing that {other.name} holds lies inside the reference's grid.", "")
    return reference, moved.noted(f"{other.name} was resampled by nearest neighbour from {other.grid}.")


def check_frames_of_reference(first_name: str, first: str, second_name: str, second: str) -> None:
    if first and second and first != second:
        raise InputError(
            f"{second_name} has another DICOM frame of reference than {first_name}, "
            "so their coordinates cannot be compared.",
            fix="Use files that were made on the same scan.",
        )


def _pad(reference: Segmentation, other: Segmentation, placement: Placement) -> tuple[Segmentation, Segmentation]:
    start, stop = placement.box(other.grid)
    low, high = np.minimum(start, 0), np.maximum(stop, reference.grid.shape)
    notes = [f"{other.name} is stored with other axes, and was reoriented without loss."] * placement.turns
    if tuple(high - low) != reference.grid.shape:
        check_shape(high - low, f"The box around {reference.name} and {other.name}")
        grid = reference.grid.window(low, high)
        order = tuple(sorted(reference.order, key=lambda axis: axis in grid.axes))
        reference = reference.placed(Placement((0, 1, 2), np.ones(3, int), -low), grid, order)
        notes.append(f"{reference.name} was padded with background to {grid}.")
    if (stop - start != high - low).any():
        notes.append(f"{other.name} was padded with background to {reference.grid}.")
    placement = replace(placement, offset=placement.offset - low)
    return reference, other.placed(placement, reference.grid, reference.order).noted(*notes)


def _by_axes(reference: Segmentation, other: Segmentation, protocol: Protocol) -> tuple[Segmentation, Segmentation]:
    """Voxel on voxel, for when one has no header or the prediction's is not trusted."""
    placement, is_reversed = _match_axes(reference, other, protocol)
    if not (protocol.reference_geometry or protocol.spacing):
        _check_voxel_sizes(reference, other, placement)
    has_only_a_voxel_size = other.grid.unit == "mm" and other.grid.frame is Frame.INDEX
    if reference.keeps_unit and reference.grid.unit == "px" and has_only_a_voxel_size:
        # Whether a TIFF keeps its voxel size depends on the program that wrote it, and other methods' may not.
        text = f"{reference.name} has no voxel size, so distances are in pixels and that of {other.name} is not used."
        note = Message(f"{text} For mm, give the spacing.", {"spacing": None})
        return reference, other.placed(placement, reference.grid, reference.order).noted(note)

    how = "with its axes in reverse order" if is_reversed else "axis for axis"
    notes = []
    if _knows_more(other.grid, reference.grid):
        affine = other.grid.affine[:, [*placement.axes, 3]]
        reference = replace(reference, grid=replace(other.grid, shape=reference.grid.shape, affine=affine))
        notes.append(f"{reference.name} took the geometry of {other.name}, {how}.")
    elif reference.grid.frame is not Frame.INDEX or _knows_more(reference.grid, other.grid):
        notes.append(f"{other.name} took the geometry of {reference.name}, {how}.")
    return reference, other.placed(placement, reference.grid, reference.order).noted(*notes)


def _match_axes(reference: Segmentation, other: Segmentation, protocol: Protocol) -> tuple[Placement, bool]:
    """How the other's axes lie on the reference's, by their shapes, and whether that is in reverse order."""
    straight = place_by_axes(other.grid, reference.grid)
    crossed = place_by_axes(other.grid, reference.grid, transposed=True)
    bare, known = (other, reference) if other.grid.frame is Frame.INDEX else (reference, other)
    if other.axis_order == "reversed":
        straight = None
    elif bare.is_picture and known.grid.frame is not Frame.INDEX:
        # Tools disagree on whether a picture's rows or its columns are a volume file's first axis.
        if straight and crossed and not (other.axis_order or protocol.reference_geometry):
            raise InputError(
                f"{bare.name} is square, so nothing says whether its rows or its columns are the first axis of "
                f"{known.name}.",
                "Save both in one format, or say how the axes lie: reversed if ITK wrote one from the other's array.",
                [{"axis_order": None}],
            )
    else:
        crossed = None
    placement = straight or crossed
    if placement is None:
        raise _diagnose(reference, other)
    return placement, straight is None


def _check_voxel_sizes(reference: Segmentation, other: Segmentation, placement: Placement) -> None:
    """Only if both state one."""
    if not reference.grid.unit == other.grid.unit == "mm":
        return
    axes = list(reference.grid.axes)
    other_spacing = other.grid.spacing[list(placement.axes)]
    if not np.allclose(reference.grid.spacing[axes], other_spacing[axes], rtol=1e-3):
        raise _refusal(reference, other, f"{other.name} states another voxel size than {reference.name}.", "")


def _knows_more(grid: Grid, other: Grid) -> bool:
    """A header says more than a voxel size alone, and that more than an array."""
    return (grid.frame is not Frame.INDEX, grid.unit == "mm") > (other.frame is not Frame.INDEX, other.unit == "mm")


def _is_identity(grid: Grid) -> bool:
    return any(np.allclose(grid.affine, blank) for blank in (np.eye(4), LPS_TO_RAS))


def _diagnose(reference: Segmentation, other: Segmentation) -> InputError:
    ours, theirs = reference.grid, other.grid
    same_shape = place_by_axes(theirs, ours) is not None
    has_headers = Frame.INDEX not in (ours.frame, theirs.frame)
    gap = corner_gap(ours, theirs)
    if not same_shape and sorted(ours.shape) == sorted(theirs.shape):
        problem = f"The axes of {other.name} look transposed, and no header accounts for it."
        fix = "Save it with the reference's axis order. SimpleITK's arrays are z, y, x, and nibabel's are x, y, z."
        if has_headers and _is_identity(theirs) and place_by_axes(theirs, ours, transposed=True):
            fix += " If that is the cause, take the reference's geometry, with the axes reversed."
            return _refusal(reference, other, problem, fix, {"reference_geometry": True, "axis_order": "reversed"})
    elif not has_headers:
        problem = f"{other.name} and {reference.name} differ in shape, and no header says how one lies on the other."
        fix = "Save both with the same shape."
        if max(ours.ndim, theirs.ndim) > 2:
            fix += " If an axis holds channels, say which."
            return _refusal(reference, other, problem, fix, {"channel_axis": None})
    elif _is_identity(theirs) and not _is_identity(ours):
        problem = f"{other.name} has an identity affine: it was saved without the scan's geometry."
        fix = "Save it with the scan's affine."
    elif _is_identity(ours) and not _is_identity(theirs):
        problem = f"The reference {reference.name} has an identity affine: it was saved without the scan's geometry."
        return InputError(problem + _grids(reference, other), fix="Save it with the scan's affine.")
    else:
        sizes = [np.sort(grid.spacing[list(grid.axes)]) for grid in (ours, theirs)]
        resized = ours.ndim == theirs.ndim and not np.allclose(sizes[0], sizes[1], rtol=1e-3)
        problem = (
            f"{other.name} {'has another voxel size, and ' if resized else ''}lies up to {gap:.1f} mm from the grid of "
        )
        return _refusal(reference, other, f"{problem}{reference.name}.", _RESAMPLE, {"resample": True})
    return _refusal(reference, other, problem, fix)


def _grids(reference: Segmentation, other: Segmentation) -> str:
    return f"\n  {reference.name}: {reference.grid}\n  {other.name}: {other.grid}\n"


def _refusal(reference: Segmentation, other: Segmentation, problem: str, fix: str, *remedies: Remedy) -> InputError:
    if place_by_axes(other.grid, reference.grid):
        fix, remedies = f"{fix} {_TAKE}".strip(), (*remedies, {"reference_geometry": True})
    return InputError(problem + _grids(reference, other), fix=fix, remedies=remedies)
