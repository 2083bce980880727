"""DICOM images: a folder of slices, or one file of one or many frames."""

from typing import NamedTuple

import numpy as np
import pydicom
from pydicom import Dataset
from pydicom.pixels import get_decoder

from ...errors import InputError
from ...geometry.grid import LPS_TO_RAS
from ...geometry.limits import check_shape
from ...geometry.placement import SLACK
from ...kernels.pool import parallel_map
from ..raster import Raster, build_affine, uneven_slices

_MOST_STRETCH = 4  # An uneven series is laid on even slices, of which there may be this many for each of its own.
_SAME_POSITION = 1e-3  # mm.


def frame_item(dataset: Dataset, frame: int, group: str) -> Dataset:
    """Where a frame's attributes of one functional group are: its own, the shared ones, or the top level."""
    for groups, index in (("PerFrameFunctionalGroupsSequence", frame), ("SharedFunctionalGroupsSequence", 0)):
        if dataset.get(groups) and dataset[groups][index].get(group):
            return dataset[groups][index][group][0]
    return dataset


def frame_count(dataset: Dataset) -> int:
    return int(dataset.get("NumberOfFrames") or 1)


def is_placed(dataset: Dataset) -> bool:
    """Whether an image has a position in the patient, as an X-ray or a photograph has not."""
    return bool(frame_item(dataset, 0, "PlanePositionSequence").get("ImagePositionPatient"))


def with_pixels(header: Dataset) -> Dataset:
    dataset = pydicom.dcmread(header.filename, force=True)
    dataset.file_meta = header.file_meta
    return dataset


class ImageFrame(NamedTuple):
    """One frame of a file."""

    dataset: Dataset
    number: int

    def item(self, group: str) -> Dataset:
        return frame_item(self.dataset, self.number, group)


class Stack(NamedTuple):
    """The ``affine`` of columns, rows and slices, and each frame's place along the slices.

    The ``places`` are whole numbers if the slices are evenly spaced.
    """

    places: np.ndarray
    affine: np.ndarray

    @property
    def slices(self) -> np.ndarray:
        return np.rint(self.places).astype(int)

    @property
    def is_on_lattice(self) -> bool:
        return bool(np.abs(self.places - self.slices).max() <= SLACK)


def stack(frames: list[ImageFrame], name: str, *, sparse: bool) -> Stack:
    """Lay frames on the slices of one grid. A ``sparse`` stack, such as a SEG, may skip and repeat slices."""
    measures = frames[0].item("PixelMeasuresSequence")
    in_plane, positions = _plane_and_positions(frames, measures, name)
    normal = build_affine(in_plane, (0, 0, 0))[:3, 2]
    heights = positions @ normal
    gaps = np.diff(np.sort(heights))
    if not sparse and (gaps < _SAME_POSITION).any():
        raise InputError(
            f"{name} has several images at one position, as with time points or echoes.",
            fix="Keep one image for each position.",
        )
    gaps = gaps[gaps >= _SAME_POSITION]
    stated_gap = abs(float(measures.get("SpacingBetweenSlices") or 0))
    thickness = abs(float(measures.get("SliceThickness") or 0))
    if not len(gaps):
        across = normal * (stated_gap or thickness or 1)
        return Stack(np.zeros(len(frames)), _affine(in_plane, across, positions[heights.argmin()]))

    length = np.ptp(heights)
    steps = [length / len(gaps)]
    if sparse:
        steps = [stated_gap, thickness, gaps.min()]
    for step in filter(None, steps):
        count = length / step
        # Slices may overlap, so a thickness counts only if the gaps are whole numbers of it.
        is_whole = count > 0.5 and abs(count - round(count)) <= SLACK * count**0.5
        if not is_whole:
            continue
        found = _in_steps(round(count), in_plane, positions, heights)
        if found and found.is_on_lattice and len(np.unique(found.slices)) == len(gaps) + 1:
            return found
    if not sparse:  # An uneven series is laid out at its usual gap.
        usual_gap = np.quantile(gaps, 0.5, method="lower")
        if found := _in_steps(length / usual_gap, in_plane, positions, heights):
            return found
    raise uneven_slices(name, gaps)


def _plane_and_positions(frames: list[ImageFrame], measures: Dataset, name: str) -> tuple[np.ndarray, np.ndarray]:
    """In LPS mm: the steps to the next column and the next row, which all frames share, and each one's first pixel."""
    orientations = [frame.item("PlaneOrientationSequence").get("ImageOrientationPatient") for frame in frames]
    places = [frame.item("PlanePositionSequence").get("ImagePositionPatient") for frame in frames]
    if not (all(orientations) and all(places) and measures.get("PixelSpacing")):
        raise InputError(f"{name} lacks the position, orientation or pixel spacing of its slices.")
    directions = np.array(orientations, dtype=float)
    if np.ptp(directions, axis=0).max() > 1e-3:
        raise InputError(f"The slices of {name} are not parallel.", fix="Remove localisers from the series.")
    # PixelSpacing is the distance between rows first, then between columns.
    in_plane = directions[0].reshape(2, 3).T * np.array(measures.PixelSpacing, dtype=float)[::-1]
    return in_plane, np.array(places, dtype=float)


def _in_steps(count: float, in_plane: np.ndarray, positions: np.ndarray, heights: np.ndarray) -> Stack | None:
    """The stack with this many steps from the lowest frame to the highest, if all frames lie on that line."""
    first = positions[heights.argmin()]
    last = positions[heights.argmax()]
    across = (last - first) / count  # A tilted gantry shears the stack.
    indices = np.linalg.solve(np.column_stack([in_plane, across]), (positions - first).T)
    if np.abs(indices[:2]).max() <= SLACK:
        return Stack(indices[2], _affine(in_plane, across, first))
    return None


def _affine(in_plane: np.ndarray, across: np.ndarray, origin: np.ndarray) -> np.ndarray:
    return LPS_TO_RAS @ build_affine(np.column_stack([in_plane, across]), origin.tolist())


def read(headers: list[Dataset], name: str) -> Raster:
    """The image that these headers, read without their pixels, make up."""
    _check_one_series(headers, name)
    first = headers[0]
    counts = [frame_count(header) for header in headers]
    check_shape((first.Columns, first.Rows, sum(counts)), name)
    is_colour = first.get("SamplesPerPixel", 1) == 3
    if sum(counts) == 1 and not is_placed(first):
        notes = (f"{name} has no patient position, so it is read as a picture.",)
        return Raster(name, _pixels(first)[0], notes=notes, is_picture=True, is_colour=is_colour)
    frames = [
        ImageFrame(header, number) for header, count in zip(headers, counts, strict=True) for number in range(count)
    ]
    found = stack(frames, name, sparse=False)
    count = found.slices.max() + 1
    check_shape((first.Columns, first.Rows, count), name)
    if count > _MOST_STRETCH * len(frames):
        raise uneven_slices(name, np.diff(np.sort(found.places)) * np.linalg.norm(found.affine[:3, 2]))
    planes = [plane for pixels in parallel_map(_pixels, headers) for plane in pixels]
    nearest = [np.abs(found.places - index).argmin() for index in range(count)]
    uids = {str(header.get(key) or "") for header in headers for key in ("SeriesInstanceUID", "SOPInstanceUID")}
    uneven = None
    if not found.is_on_lattice or count != len(frames):
        uneven = np.sort(found.places)
    return Raster(
        name,
        np.stack([planes[frame] for frame in nearest]).swapaxes(0, 2),
        found.affine,
        is_colour=is_colour,
        frame_of_reference=first.get("FrameOfReferenceUID", ""),
        uids=frozenset(uids - {""}),
        uneven=uneven,
    )


def _check_one_series(headers: list[Dataset], name: str) -> None:
    series = {header.get("SeriesInstanceUID") for header in headers}
    if len(series) > 1:
        raise InputError(f"{name} holds {len(series)} DICOM series.", fix="Put each series in a folder of its own.")
    if len({(header.Rows, header.Columns, header.get("FrameOfReferenceUID")) for header in headers}) > 1:
        raise InputError(f"The slices of {name} differ in size or in their frame of reference.")


def _pixels(header: Dataset) -> list[np.ndarray]:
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
        return [_as_shorts_if_exact(frame[..., 0]) for frame in frames]


def _as_shorts_if_exact(plane: np.ndarray) -> np.ndarray:
    shorts = plane.astype(np.int16)
    if (shorts == plane).all():
        return shorts
    return plane
