"""Which bytes an input consists of, and whether they have changed."""

import hashlib
import os
import re
import threading
import time
from pathlib import Path

import xxhash
from cachetools import LRUCache

from . import files, patterns
from .formats.elastix_text import chain_of, is_parameter_file

_HEADER_BYTES = 1 << 20
_DATA_FILE = re.compile(rb"^[ \t]*(?:ElementDataFile[ \t]*[=:]?|data ?file:)[ \t]*(.+?)[ \t\r]*$", re.MULTILINE)
_CLOCK_TICK_NS = 2 * 10**9  # Two writes within one tick of the coarsest file system leave the same times.

Fingerprint = tuple[tuple[object, ...], ...]
_digests: LRUCache[tuple[object, ...], str] = LRUCache(100_000)
_lock = threading.Lock()


def parts(path: Path) -> list[Path]:
    """The files that are read for an input: itself and those that its header leads to, or a folder's data."""
    try:
        if patterns.is_pattern(path):
            return [part for member, _ in patterns.matches(path) for part in parts(member)]
        if files.series_number(path):
            return parts(path.parent)
        if path.is_dir():
            return [part for member in files.data_files(path) for part in parts(member)]
        ending, stem = files.suffix(path), files.stem(path)
        if ending in (".hdr", ".img", ".img.gz"):
            others = (".hdr", ".hdr.gz", ".img", ".img.gz", ".mat")
            beside = [path.with_name(stem + spelt) for other in others for spelt in (other, other.upper())]
        elif ending.endswith((".mha", ".mhd", ".nrrd", ".nhdr")) and path.is_file():
            with path.open("rb") as stream:
                pointer = _DATA_FILE.search(stream.read(_HEADER_BYTES))
            beside = [path.parent / os.fsdecode(pointer[1])] if pointer else []
        elif ending in files.FORMATS["tiff"].endings:
            beside = list(filter(None, [files.spacing_file(path)]))
        else:
            beside = chain_of(path) if is_parameter_file(path) else []
        return [part for part in dict.fromkeys([path, *beside]) if part.is_file() and part.is_relative_to(path.parent)]
    except (OSError, ValueError):
        return []


def _status(part: Path) -> tuple[object, ...]:
    try:
        status = part.stat()
    except OSError:
        return (str(part),)
    return str(part), status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def fingerprint(path: Path) -> Fingerprint:
    """Quick, and it changes whenever any part is written or replaced, even with the same bytes."""
    return tuple(map(_status, parts(path)))


def digest(path: Path) -> list[tuple[str, str]]:
    """Each part's name and a hash of its bytes."""
    return [(part.name, _hash(part)) for part in parts(path)]


def _hash(part: Path) -> str:
    status = _status(part)
    with _lock:
        if status in _digests:
            return _digests[status]
    try:
        # Only POSIX keeps a time of change that no program can set.
        is_settled = os.name == "posix" and time.time_ns() - part.stat().st_ctime_ns > _CLOCK_TICK_NS
        with part.open("rb") as stream:
            found = hashlib.file_digest(stream, xxhash.xxh3_128).hexdigest()
    except OSError:
        return "unreadable"
    if is_settled and _status(part) == status:
        with _lock:
            _digests[status] = found
    return found
