"""DICOM RTSTRUCT: each structure's closed contours, and the images on which they were drawn."""

import struct
from io import BytesIO
from typing import Any, NamedTuple

import numpy as np
import pandas
from pydicom import Dataset
from pydicom.dataelem import RawDataElement
from pydicom.filereader import data_element_generator

from ...errors import InputError
from ...geometry.grid import LPS_TO_RAS
from ...geometry.limits import check_structures
from ..contours import Contours, some_of
from ..raster import hex_colour

Item = Dataset | dict[int, Any]  # A sequence's item: a dataset, or its elements by tag.
_IMAGES = 0x3006_0016  # ContourImageSequence
_IMAGE = 0x0008_1155  # ReferencedSOPInstanceUID
_CONTOURS = 0x3006_0040  # ContourSequence
_KIND = 0x3006_0042  # ContourGeometricType
_POINTS = 0x3006_0050  # ContourData
_ITEM_TAG = (0xFFFE, 0xE000)
_UNDEFINED_LENGTH = 0xFFFF_FFFF


class _Drawing(NamedTuple):
    """One structure's contours, with the ``total`` of closed and open ones."""

    polygons: list[np.ndarray]  # The closed ones.
    total: int
    is_exclusive: bool
    first_images: list[str]  # The UIDs of the images that the first contour refers to.
    on_images: dict[int, np.ndarray]  # A point of each drawn image, by its place in the file's list.


def read(dataset: Dataset, name: str) -> Contours:
    check_structures(len(dataset.StructureSetROISequence), name)
    names = {int(roi.ROINumber): str(roi.get("ROIName", "")) for roi in dataset.StructureSetROISequence}
    frame_of_reference = _frame_of_reference(dataset, name)
    if len(dataset.ROIContourSequence) < len(names) and "RTROIObservationsSequence" not in dataset:
        raise InputError(f"{name} is truncated: the contours of some structures are missing.")
    series = referenced_series(dataset)
    drawn_on = {str(one.get("SeriesInstanceUID")) for one in series}
    places = {uid: place for place, uid in enumerate(uid for one in series for uid in _images(one))}

    polygons: dict[int, list[np.ndarray]] = {label: [] for label in names}
    colours = {}
    skipped = {}
    exclusive = set()
    on_images: dict[int, np.ndarray] = {}
    for roi in dataset.ROIContourSequence:
        label = int(roi.ReferencedROINumber)
        if roi.get("ROIDisplayColor"):
            colours[label] = hex_colour(*np.array(roi.ROIDisplayColor, dtype=float) / 255)
        drawing = _drawing(roi, places)
        polygons[label] += drawing.polygons
        on_images |= drawing.on_images
        drawn_on.update(drawing.first_images)
        if drawing.is_exclusive:
            exclusive.add(label)
        if unused := drawing.total - len(drawing.polygons):
            skipped[label] = some_of(names[label], unused, drawing.total)

    notes = []
    if skipped:
        notes.append(f"Points, and open or empty contours, in {name} were skipped: {', '.join(skipped.values())}.")
    polygons = {label: rings for label, rings in polygons.items() if rings or label not in skipped}
    return Contours(
        name,
        polygons,
        {label: names[label] for label in polygons},
        colours,
        tuple(notes),
        frame_of_reference,
        frozenset(exclusive),
        frozenset(drawn_on),
        on_images,
    )


def _frame_of_reference(dataset: Dataset, name: str) -> str:
    """The one that all structures share."""
    frames = {str(roi.get("ReferencedFrameOfReferenceUID", "")) for roi in dataset.StructureSetROISequence}
    if len(frames) > 1:
        raise InputError(f"{name} holds structures in {len(frames)} frames of reference.", fix="Export one per scan.")
    return "".join(frames)


def _drawing(roi: Dataset, places: dict[str, int]) -> _Drawing:
    """Read one structure's contours. ``places`` has each image's place in the file's list, by its UID."""
    contours = _items(roi, _CONTOURS)
    polygons = []
    on_images: dict[int, np.ndarray] = {}
    is_exclusive = False
    for contour, points in zip(contours, _points(contours), strict=True):
        kind = _text(contour, _KIND)
        is_exclusive |= kind == b"CLOSEDPLANAR_XOR"
        if kind.startswith(b"CLOSED") and len(points):
            polygons.append(points)
            if places:  # Without a list, parsing each contour's images would be time lost.
                on_images |= {places[uid]: points[0] for uid in _images(contour) if uid in places}
    first_images = [uid for contour in contours[:1] for uid in _images(contour)]
    return _Drawing(polygons, len(contours), is_exclusive, first_images, on_images)


def _element(item: Item, tag: int) -> Any:
    if isinstance(item, Dataset):
        return item.get_item(tag)
    return item.get(tag)


def _items(item: Item, tag: int) -> list[Item]:
    """A sequence's items. One that is still bytes is only split into elements, as a dataset costs ten times that."""
    stored = _element(item, tag)
    if stored is None:
        return []
    if not isinstance(stored, RawDataElement):
        return list(stored.value)
    stream = BytesIO(stored.value or b"")
    is_implicit = stored.is_implicit_VR or stored.VR == "UN"
    item_header = "<HHL" if stored.is_little_endian else ">HHL"
    items: list[Item] = []
    while header := stream.read(8):
        group, number, length = struct.unpack(item_header, header)
        if (group, number) != _ITEM_TAG:
            break
        content = stream
        if length != _UNDEFINED_LENGTH:
            content = BytesIO(stream.read(length))
        elements = data_element_generator(content, is_implicit, stored.is_little_endian)
        items.append({int(element.tag): element for element in elements})
    return items


def _text(item: Item, tag: int) -> bytes:
    """An element's stored bytes, without padding. Over 64 KB, an explicit VR cannot call them numbers anyway."""
    stored = _element(item, tag)
    if stored is None or not stored.value:
        return b""
    return stored.value.strip(b" \0")


def _points(contours: list[Item]) -> list[np.ndarray]:
    """Each contour's points, in RAS. The numbers of all are parsed at once, which is much faster."""
    texts = [_text(contour, _POINTS) for contour in contours]
    counts = np.array([text.count(b"\\") + 1 if text else 0 for text in texts], int)
    if (counts % 3).any():
        raise ValueError("a contour's numbers are no whole points")
    numbers = np.empty(0)
    if counts.any():
        settings = {"header": None, "dtype": float, "na_filter": False, "skip_blank_lines": False}
        numbers = pandas.read_csv(BytesIO(b"\\".join(filter(None, texts))), lineterminator="\\", **settings).to_numpy()
    if not np.isfinite(numbers).all():
        raise ValueError("a contour has a point that lies nowhere")
    return np.split(numbers.reshape(counts.sum() // 3, 3) * LPS_TO_RAS.diagonal()[:3], counts.cumsum() // 3)[:-1]


def _images(item: Item) -> list[str]:
    """The UIDs of the images that a contour or a series refers to."""
    return [_text(image, _IMAGE).decode(errors="replace") for image in _items(item, _IMAGES)]


def referenced_series(dataset: Dataset) -> list[Dataset]:
    return [
        series
        for frame in dataset.get("ReferencedFrameOfReferenceSequence") or ()
        for study in frame.get("RTReferencedStudySequence") or ()
        for series in study.get("RTReferencedSeriesSequence") or ()
    ]
