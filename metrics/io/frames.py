"""How many time points a file holds."""

import mmap
import threading
from pathlib import Path

from cachetools import LRUCache, cached

from ..errors import InputError
from ..options import Protocol
from . import files
from .contents import Fingerprint, fingerprint
from .formats.containers import Wanted
from .labels import examine
from .objects import from_object
from .raster import TimeFrames
from .read import Source, is_path, open_source

_TEMPORAL_POSITION = b"\x20\x00\x28\x91"  # DICOM's tag for a frame's time point.


def count_frames(path: Path, protocol: Protocol) -> int:
    """A file's time points, or 0 if it is no series in time. One that cannot be read says so when it is scored."""
    return _count(path, fingerprint(path), protocol.for_reading().under(frame=None))


def has_fourth_axis(source: Source, protocol: Protocol) -> bool:
    """Whether a source has a fourth axis, or any axis that its file calls time."""
    if is_path(source):
        return count_frames(source, protocol.under(frames="all", has_flat_frames=None)) > 0
    return from_object(source, "an array").array.ndim == 4


def check_frames(reference: Path, prediction: Path, protocol: Protocol) -> None:
    """Refuse a prediction that has another number of time points than its reference."""
    expected = count_frames(reference, protocol.under(frames="all"))
    found = count_frames(prediction, protocol.under(frames="all"))
    if found != expected:
        with files.reading(prediction):  # If it cannot be read at all, that is the better message.
            open_source(prediction, "the prediction", protocol.under(frame=0), Wanted.PREDICTION)
        raise InputError(f"{reference.name} has {expected} time points, but {prediction.name} has {found or 1}.")


@cached(LRUCache(10_000), condition=threading.Condition())
def _count(path: Path, stamp: Fingerprint, protocol: Protocol) -> int:
    """The ``stamp`` is only part of the cache's key, so that a changed file is counted again."""
    try:
        with files.reading(path):
            if not (protocol.frames or _may_have_frames(path)):
                return 0
        evidence = examine(path, "the reference", protocol).evidence
        # A channel holds one structure, so these are label maps in time.
        if not protocol.frames and any(end.holds_labels for file in evidence for end in file.ends if file.has_channels):
            return _count(path, stamp, protocol.under(frames="all"))
    except TimeFrames as frames:
        if protocol.frames:
            return frames.count
        return _count(path, stamp, protocol.under(frames="all"))
    except InputError:
        pass
    return 0


def _may_have_frames(path: Path) -> bool:
    """Whether a file's header allows several time points. No voxel is read."""
    if not path.is_file():
        return False
    match files.format_of(path):
        case "nifti":
            from .formats.nifti import open_image

            return any(length > 1 for length in open_image(path).shape[3:])
        case "nrrd":
            import nrrd

            header = nrrd.read_header(str(path))
            return header["dimension"] > 3 or "time" in header.get("kinds", ())
        case "tiff":
            import tifffile

            with tifffile.TiffFile(path, _multifile=False) as file:
                return "T" in file.series[0].axes
        case "dicom":
            with path.open("rb") as stream, mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as content:
                return content.find(_TEMPORAL_POSITION) >= 0
    return False
