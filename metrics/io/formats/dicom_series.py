"""DICOM images: a folder of slices, or one file of one or many frames."""

from typing import Any, NamedTuple

import numpy as np
import pydicom
from pydicom.pixels import get_decoder

from ...errors import InputError
from ...geometry.grid import LPS_TO_RAS
from ...geometry.limits import check_shape
from ...geometry.placement import SLACK
from ...kernels.pool import parallel_map
from ..raster import Raster, build_affine, uneven_slices

_MOST_STRETCH = 4  # An uneven series is laid on even slices, of which there may be this many for each of its own.


def frame_item(dataset: Any, frame: int, group: str) -> Any:
    """Where a frame's attributes of one functional group are: its own, the shared ones, or the top level."""
    for groups, index in (("PerFrameFunctionalGroupsSequence", frame), ("SharedFunctionalGroupsSequence", 0)):
        if dataset.get(groups) and dataset[groups][index].get(group):
            return dataset[groups][index][group][0]
    return dataset


def frame_count(dataset: Any) -> int:
    return int(dataset.get("NumberOfFrames") or 1)


def is_placed(dataset: Any) -> bool:
    return bool(frame_item(dataset, 0, "PlanePositionSequence").get("ImagePositionPatient"))


def with_pixels(header: Any) -> Any:
    dataset = pydicom.dcmread(header.filename, force=True)
    dataset.file_meta = header.file_meta
    return dataset


class Stack(NamedTuple):
    """The affine of columns, rows and slices, and each frame's place along the last. It is whole if they are even."""

    places: np.ndarray
    affine: np.ndarray

    @property
    def slices(self) -> np.ndarray:
        return np.rint(self.places).astype(int)

    @property
    def is_on_lattice(self) -> bool:
        return bool(np.abs(self.places - self.slices).max() <= SLACK)


def stack(frames: list[tuple[Any, int]], name: str, *, sparse: bool) -> Stack:
    """A sparse stack may skip and repeat slices."""
    measures = frame_item(*frames[0], "PixelMeasuresSequence")
    orientations = [frame_item(*frame, "PlaneOrientationSequence").get("ImageOrientationPatient") for frame in frames]
    places = [frame_item(*frame, "PlanePositionSequence").get("ImagePositionPatient") for frame in frames]
    if not (all(orientations) and all(places) and measures.get("PixelSpacing")):
        raise InputError(f"{name} lacks the position, orientation or pixel spacing of its slices.")
    directions, positions = np.array(orientations, dtype=float), np.array(places, dtype=float)
    if np.ptp(directions, axis=0).max() > 1e-3:
        raise InputError(f"The slices of {name} are not parallel.", fix="Remove localisers from the series.")
    # PixelSpacing is the distance between rows first, then between columns.
    in_plane = directions[0].reshape(2, 3).T * np.array(measures.PixelSpacing, dtype=float)[::-1]
    normal = build_affine(in_plane, (0, 0, 0))[:3, 2]
    heights = positions @ normal
    gaps = np.diff(np.sort(heights))
    if not sparse and (gaps < 1e-3).any():
        raise InputError(
            f"{name} has several images at one position, as with time points or echoes.",
            fix="Keep one image for each position.",
        )
    gaps, first, last = gaps[gaps >= 1e-3], positions[heights.argmin()], positions[heights.argmax()]
    stated = [abs(float(measures.get(key) or 0)) for key in ("SpacingBetweenSlices", "SliceThickness")]
    if not len(gaps):
        return Stack(np.zeros(len(frames)), _affine(in_plane, normal * (stated[0] or stated[1] or 1), first))

    def spaced(count: float) -> Stack | None:
        """With this many steps from the first frame to the last, if all frames lie on that line."""
        across = (last - first) / count  # A tilted gantry shears the stack.
        indices = np.linalg.solve(np.column_stack([in_plane, across]), (positions - first).T)
        return Stack(indices[2], _affine(in_plane, across, first)) if np.abs(indices[:2]).max() <= SLACK else None

    # Slices may overlap, so a thickness counts only if the gaps are whole numbers of it.
    steps = [*stated, gaps.min()] if sparse else [np.ptp(heights) / len(gaps)]
    for step in filter(None, steps):
        count = np.ptp(heights) / step
        found = spaced(round(count)) if count > 0.5 and abs(count - round(count)) <= SLACK * count**0.5 else None
        if found and found.is_on_lattice and len(np.unique(found.slices)) == len(gaps) + 1:
            return found
    if not sparse and (found := spaced(np.ptp(heights) / np.quantile(gaps, 0.5, method="lower"))):
        return found
    raise uneven_slices(name, gaps)


def _affine(in_plane: np.ndarray, across: np.ndarray, origin: np.ndarray) -> np.ndarray:
    return LPS_TO_RAS @ build_affine(np.column_stack([in_plane, across]), origin.tolist())


def read(headers: list[Any], name: str) -> Raster:
    """The image that these headers, read without their pixels, make up."""
    series = {header.get("SeriesInstanceUID") for header in headers}
    if len(series) > 1:
        raise InputError(f"{name} holds {len(series)} DICOM series.", fix="Put each series in a folder of its own.")
    first = headers[0]
    if len({(header.Rows, header.Columns, header.get("FrameOfReferenceUID")) for header in headers}) > 1:
        raise InputError(f"The slices of {name} differ in size or in their frame of reference.")
    counts = [frame_count(header) for header in headers]
    check_shape((first.Columns, first.Rows, sum(counts)), name)
    is_colour = first.get("SamplesPerPixel", 1) == 3
    if sum(counts) == 1 and not is_placed(first):
        notes = (f"{name} has no patient position, so it is read as a picture.",)
        return Raster(name, _pixels(first)[0], notes=notes, is_picture=True, is_colour=is_colour)
    frames = [(header, frame) for header, count in zip(headers, counts, strict=True) for frame in range(count)]
    found = stack(frames, name, sparse=False)
    count = found.slices.max() + 1
    check_shape((first.Columns, first.Rows, count), name)
    if count > _MOST_STRETCH * len(frames):
        raise uneven_slices(name, np.diff(np.sort(found.places)) * np.linalg.norm(found.affine[:3, 2]))
    planes = [plane for pixels in parallel_map(_pixels, headers) for plane in pixels]
    nearest = [np.abs(found.places - index).argmin() for index in range(count)]
    uids = {str(header.get(key) or "") for header in headers for key in ("SeriesInstanceUID", "SOPInstanceUID")}
    return Raster(
        name,
        np.stack([planes[frame] for frame in nearest]).swapaxes(0, 2),
        found.affine,
        is_colour=is_colour,
        frame_of_reference=first.get("FrameOfReferenceUID", ""),
        uids=frozenset(uids - {""}),
        uneven=None if found.is_on_lattice and count == len(frames) else np.sort(found.places),
    )


def _pixels(header: Any) -> list[np.ndarray]:
    """Each frame in the modality's units, as 16-bit integers where those hold them."""
    shape = (frame_count(header), header.Rows, header.Columns, -1)
    if get_decoder(header.file_meta.TransferSyntaxUID).is_available:
        stored = with_pixels(header).pixel_array.reshape(shape)
        scales = [frame_item(header, frame, "PixelValueTransformationSequence") for frame in range(len(stored))]
        frames = [
            plane * np.float32(scale.get("RescaleSlope") or 1) + np.float32(scale.get("RescaleIntercept") or 0)
            for plane, scale in zip(stored, scales, strict=True)
        ]
    else:
        import SimpleITK  # Its GDCM decodes the lossless JPEG that hospital archives use, and rescales.

        image = SimpleITK.ReadImage(header.filename, imageIO="GDCMImageIO")
        frames = list(SimpleITK.GetArrayFromImage(image).reshape(shape))
    if frames[0].shape[2] == 3:
        return [frame.astype(np.uint8) for frame in frames]
    with np.errstate(invalid="ignore"):
        return [(short if ((short := frame.astype(np.int16)) == frame).all() else frame)[..., 0] for frame in frames]
