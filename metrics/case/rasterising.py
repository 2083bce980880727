"""Giving both sides voxels: contours are filled, and a DICOM SEG that states no slice spacing is given one."""

from dataclasses import replace

from ..errors import InputError
from ..geometry.volume import Volume
from ..io.contour_grid import USUAL_PIXEL, grid_for
from ..io.contours import Contours
from ..io.labels import Labels
from ..masks.alignment import check_frames_of_reference
from ..masks.segmentation import Segmentation
from ..options import Protocol


def needs_scan(side: Labels | None) -> bool:
    """Whether the scan, if there is one, would settle this side's grid."""
    return isinstance(side, Contours) or (isinstance(side, Segmentation) and bool(side.guessed_slices))


def rasterised(
    reference: Labels, prediction: Labels, protocol: Protocol, scan: Volume | None
) -> tuple[Segmentation, Segmentation]:
    """Both sides as voxels, each still on its own grid."""
    reference = _with_slice_spacing(reference, prediction, scan)
    prediction = _with_slice_spacing(prediction, reference, scan)
    if isinstance(reference, Contours) and isinstance(prediction, Contours) and (protocol.contour_grid or not scan):
        return _filled_together(reference, prediction, protocol.contour_grid or USUAL_PIXEL, scan)
    if protocol.contour_grid:
        raise InputError(
            f"{reference.name} and {prediction.name} do not both hold contours, so they have a grid already.",
            fix="Give no contour grid.",
        )
    return _filled(reference, prediction, scan), _filled(prediction, reference, scan)


def rasterised_alone(side: Labels, scan: Volume | None) -> Segmentation:
    """One side as voxels, where there is no other side to take a grid from."""
    if isinstance(side, Segmentation):
        return side
    if scan:
        return side.on_scan(scan)
    return side.on_own_grid()


def _with_slice_spacing(side: Labels, other: Labels, scan: Volume | None) -> Labels:
    """A DICOM SEG that leaves its slice spacing open takes the scan's, or else the other side's."""
    if isinstance(side, Contours) or not side.guessed_slices:
        return side
    from ..io.formats.dicom_seg import with_spacing_of

    witnesses = [(one.name, one.grid) for one in (scan, other) if isinstance(one, Volume | Segmentation)]
    return with_spacing_of(side, witnesses)


def _filled(side: Labels, other: Labels, scan: Volume | None) -> Segmentation:
    """Contours are filled on the scan's grid, or else on the other side's."""
    if isinstance(side, Segmentation):
        return side
    if scan and (isinstance(other, Contours) or scan.frame_of_reference):
        return side.on_scan(scan)
    assert isinstance(other, Segmentation)
    check_frames_of_reference(other.name, other.frame_of_reference, side.name, side.frame_of_reference)
    return side.on_grid(other.grid, other.name)


def _filled_together(
    reference: Contours, prediction: Contours, pixel: float, scan: Volume | None
) -> tuple[Segmentation, Segmentation]:
    """Two sets of contours, on a grid that is made for them with pixels of this size in mm."""
    grid = grid_for([reference, prediction], pixel, scan.grid if scan else None)
    grid_name = f"{pixel:g} mm made for them"
    if reference.drawn_on & prediction.drawn_on:  # They refer to one scan, whatever frame of reference they claim.
        prediction = replace(prediction, frame_of_reference=reference.frame_of_reference)
    return reference.on_grid(grid, grid_name), prediction.on_grid(grid, grid_name)
