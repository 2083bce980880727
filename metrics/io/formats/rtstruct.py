"""DICOM RTSTRUCT."""

import struct
from io import BytesIO
from typing import Any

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

Item = Dataset | dict[int, Any]
_IMAGES, _IMAGE, _CONTOURS, _KIND, _POINTS = 0x3006_0016, 0x0008_1155, 0x3006_0040, 0x3006_0042, 0x3006_0050
_ITEM, _UNDEFINED = [0xFFFE, 0xE000], 0xFFFF_FFFF


def read(dataset: Any, name: str) -> Contours:
    check_structures(len(dataset.StructureSetROISequence), name)
    names = {int(roi.ROINumber): str(roi.get("ROIName", "")) for roi in dataset.StructureSetROISequence}
    frames = {str(roi.get("ReferencedFrameOfReferenceUID", "")) for roi in dataset.StructureSetROISequence}
    if len(frames) > 1:
        raise InputError(f"{name} holds structures in {len(frames)} frames of reference.", fix="Export one per scan.")
    if len(dataset.ROIContourSequence) < len(names) and "RTROIObservationsSequence" not in dataset:
        raise InputError(f"{name} is truncated: the contours of some structures are missing.")
    polygons: dict[int, list[np.ndarray]] = {label: [] for label in names}
    colours, skipped, exclusive = {}, {}, set()
    on_images: dict[int, np.ndarray] = {}
    series = referenced_series(dataset)
    drawn_on = {str(one.get("SeriesInstanceUID")) for one in series}
    places = {uid: place for place, uid in enumerate(uid for one in series for uid in _images(one))}
    for roi in dataset.ROIContourSequence:
        label = int(roi.ReferencedROINumber)
        if roi.get("ROIDisplayColor"):
            colours[label] = hex_colour(*np.array(roi.ROIDisplayColor, dtype=float) / 255)
        contours = _items(roi, _CONTOURS)
        for contour, points in zip(contours, _points(contours), strict=True):
            kind = _text(contour, _KIND)
            if kind.startswith(b"CLOSED") and len(points):
                polygons[label].append(points)
                on_images |= {places[uid]: points[0] for uid in (_images(contour) if places else ()) if uid in places}
            if kind == b"CLOSEDPLANAR_XOR":
                exclusive.add(label)
        if (count := len(contours) - len(polygons[label])) > 0:
            skipped[label] = some_of(names[label], count, len(contours))
        for contour in contours[:1]:
            drawn_on.update(_images(contour))
    notes = [f"Points, and open or empty contours, in {name} were skipped: {', '.join(skipped.values())}."]
    polygons = {label: rings for label, rings in polygons.items() if rings or label not in skipped}
    return Contours(
        name,
        polygons,
        {label: names[label] for label in polygons},
        colours,
        tuple(notes) if skipped else (),
        "".join(frames),
        frozenset(exclusive),
        frozenset(drawn_on),
        on_images,
    )


def _element(item: Item, tag: int) -> Any:
    return item.get_item(tag) if isinstance(item, Dataset) else item.get(tag)


def _items(item: Item, tag: int) -> list[Item]:
    """Those of a sequence. One that is still bytes is only split into elements, as a dataset costs ten times that."""
    stored = _element(item, tag)
    if not isinstance(stored, RawDataElement):
        return list(stored.value) if stored else []
    stream = BytesIO(stored.value or b"")
    items: list[Item] = []
    encoding = stored.is_implicit_VR or stored.VR == "UN", stored.is_little_endian
    while header := stream.read(8):
        *mark, length = struct.unpack("<HHL" if stored.is_little_endian else ">HHL", header)
        if mark != _ITEM:
            break
        content = stream if length == _UNDEFINED else BytesIO(stream.read(length))
        items.append({int(element.tag): element for element in data_element_generator(content, *encoding)})
    return items


def _text(item: Item, tag: int) -> bytes:
    """As it is stored. Over 64 KB, an explicit VR cannot call it numbers anyway."""
    stored = _element(item, tag)
    return ((stored and stored.value) or b"").strip(b" \0")


def _points(contours: list[Item]) -> list[np.ndarray]:
    """Each one's, in RAS. All are parsed at once."""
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


def referenced_series(dataset: Any) -> list[Any]:
    return [
        series
        for frame in dataset.get("ReferencedFrameOfReferenceSequence") or ()
        for study in frame.get("RTReferencedStudySequence") or ()
        for series in study.get("RTReferencedSeriesSequence") or ()
    ]
