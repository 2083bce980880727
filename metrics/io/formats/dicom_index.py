"""What the DICOM files in a folder are, and which of them refer to which, from the start of each header."""

import threading
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cachetools import LRUCache, cached
from pydicom.filereader import read_partial

from .. import files
from .dicom import NOT_SCANS, SEGMENTATIONS
from .rtstruct import referenced_series

_FIRST_UNREAD = 0x3006_0020  # An RTSTRUCT's structures. Frames and pixels come later still.
_TAGS = [0x0008_0060, 0x0008_103E, 0x0008_1115, 0x0020_000E, 0x0020_0052, 0x0028_0010, 0x3006_0002, 0x3006_0010]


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
        header: Any = read_partial(stream, lambda tag, *_: tag >= _FIRST_UNREAD, force=True, specific_tags=_TAGS)
        modality = str(header.get("Modality", ""))
        frames = [header, *(header.get("ReferencedFrameOfReferenceSequence") or ())]
        referring = [*referenced_series(header), *(header.get("ReferencedSeriesSequence") or ())]
        return Entry(
            path,
            modality,
            str(header.get("StructureSetLabel") or header.get("SeriesDescription") or ""),
            frozenset(
                str(one.get("SeriesInstanceUID")) for one in (referring if modality in SEGMENTATIONS else [header])
            ),
            next((str(one.FrameOfReferenceUID) for one in frames if one.get("FrameOfReferenceUID")), ""),
            "Rows" in header and modality not in (*NOT_SCANS, "RTIMAGE"),
        )


def entry(path: Path) -> Entry:
    """One that cannot be read has no modality."""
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
        path = folder if len(series) == 1 and not is_spoilt else files.series_in(folder, number) if more else first.path
        entries.append(Entry(path, first.modality, first.title, first.series, first.frame_of_reference, is_scan=True))
    return entries


def scan_of(drawn: Entry, candidates: Sequence[Entry]) -> Entry | None:
    """The series that a segmentation refers to, or else the only one in its frame of reference."""
    scans = [one for one in candidates if one.is_scan]
    alike = [one for one in scans if drawn.frame_of_reference and one.frame_of_reference == drawn.frame_of_reference]
    return next((one for one in scans if one.series & drawn.series), alike[0] if len(alike) == 1 else None)
