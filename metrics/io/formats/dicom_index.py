"""What the DICOM files in a folder are, and which of them refer to which, from the start of each header."""

import threading
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from cachetools import LRUCache, cached
from pydicom import Dataset
from pydicom.filereader import read_partial

from .. import files
from .dicom import NOT_SCANS, SEGMENTATIONS
from .rtstruct import referenced_series

_FIRST_UNREAD = 0x3006_0020  # An RTSTRUCT's structures. Frames and pixels come later still.
_TAGS = [
    0x0008_0060,  # Modality
    0x0008_103E,  # SeriesDescription
    0x0008_1115,  # ReferencedSeriesSequence
    0x0020_000E,  # SeriesInstanceUID
    0x0020_0052,  # FrameOfReferenceUID
    0x0028_0010,  # Rows
    0x3006_0002,  # StructureSetLabel
    0x3006_0010,  # ReferencedFrameOfReferenceSequence
]


@dataclass(frozen=True)
class Entry:
    """A segmentation, a series of images, or something else such as a plan.

    ``title`` is what its writer called it. ``series`` are its own UID or, for a segmentation, those that it refers to.
    """

    path: Path
    modality: str
    title: str = ""
    series: frozenset[str] = frozenset()
    frame_of_reference: str = ""
    is_scan: bool = False

    @property
    def is_segmentation(self) -> bool:
        return self.modality in SEGMENTATIONS


def _stamp(path: Path) -> tuple[object, ...]:
    status = path.stat()
    return path, status.st_size, status.st_mtime_ns, status.st_ctime_ns


@cached(LRUCache(200_000), key=_stamp, lock=threading.Lock())
def _entry(path: Path) -> Entry:
    with files.reading(path), path.open("rb") as stream:
        header = read_partial(stream, lambda tag, *_: tag >= _FIRST_UNREAD, force=True, specific_tags=_TAGS)
        modality = str(header.get("Modality", ""))
        return Entry(
            path,
            modality,
            title=str(header.get("StructureSetLabel") or header.get("SeriesDescription") or ""),
            series=_series_uids(header, modality),
            frame_of_reference=_frame_of_reference(header),
            is_scan="Rows" in header and modality not in (*NOT_SCANS, "RTIMAGE"),
        )


def _series_uids(header: Dataset, modality: str) -> frozenset[str]:
    series = [header]
    if modality in SEGMENTATIONS:
        series = [*referenced_series(header), *(header.get("ReferencedSeriesSequence") or ())]
    return frozenset(str(one.get("SeriesInstanceUID")) for one in series)


def _frame_of_reference(header: Dataset) -> str:
    """An RTSTRUCT may state it only in its list of those that it refers to."""
    for item in (header, *(header.get("ReferencedFrameOfReferenceSequence") or ())):
        if uid := item.get("FrameOfReferenceUID"):
            return str(uid)
    return ""


def entry(path: Path) -> Entry:
    """What a file is. One that cannot be read has no modality."""
    try:
        return _entry(path)
    except (ValueError, OSError):
        return Entry(path, "")


def by_series(members: Sequence[Path]) -> list[list[Entry]]:
    """The images of each series among a folder's files, the longest series first."""
    found = defaultdict(list)
    for one in map(entry, members):
        if one.is_scan:
            found[one.series].append(one)
    return sorted(found.values(), key=len, reverse=True)


def index(folder: Path, members: Sequence[Path]) -> list[Entry]:
    """One entry for each series, and one for each other file.

    A folder stands for its only series, unless it holds a broken file that may be a segmentation.
    """
    series = by_series(members)
    entries = [one for one in map(entry, members) if not one.is_scan]
    is_spoilt = any(one.is_segmentation for one in entries) and not all(one.modality for one in entries)
    for number, (first, *more) in enumerate(series, 1):
        if len(series) == 1 and not is_spoilt:
            path = folder
        elif more:
            path = files.series_in(folder, number)
        else:
            path = first.path
        entries.append(replace(first, path=path))
    return entries


def scan_of(drawn: Entry, candidates: Sequence[Entry]) -> Entry | None:
    """The series that a segmentation refers to, or else the only one in its frame of reference."""
    scans = [one for one in candidates if one.is_scan]
    for scan in scans:
        if scan.series & drawn.series:
            return scan
    alike = [one for one in scans if drawn.frame_of_reference and one.frame_of_reference == drawn.frame_of_reference]
    if len(alike) == 1:
        return alike[0]
    return None
