"""Which bytes an input consists of, and whether they have changed."""

import hashlib
import os
import re
import threading
import time
from pathlib import Path
from typing import NamedTuple

import xxhash
from cachetools import LRUCache

from . import files, patterns
from .formats.elastix_text import chain_of, is_parameter_file

_HEADER_BYTES = 1 << 20
_DATA_FILE = re.compile(rb"^[ \t]*(?:ElementDataFile[ \t]*[=:]?|data ?file:)[ \t]*(.+?)[ \t\r]*$", re.MULTILINE)
_CLOCK_TICK_NS = 2 * 10**9  # Two writes within one tick of the coarsest file system leave the same times.


class _Status(NamedTuple):
    """What the file system says of a file. One that is missing has only its path."""

    path: str
    inode: int | None = None
    size: int | None = None
    modified_ns: int | None = None
    changed_ns: int | None = None


Fingerprint = tuple[_Status, ...]
_digests: LRUCache[_Status, str] = LRUCache(100_000)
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
        beside = _companions(path)
        return [part for part in dict.fromkeys([path, *beside]) if part.is_file() and part.is_relative_to(path.parent)]
    except (OSError, ValueError):
        return []


def _companions(path: Path) -> list[Path]:
    """The other files that a file's reader may open, whether or not they exist."""
    ending = files.suffix(path)
    if ending in (".hdr", ".img", ".img.gz"):
        stem = files.stem(path)
        others = (".hdr", ".hdr.gz", ".img", ".img.gz", ".mat")
        return [path.with_name(stem + spelt) for other in others for spelt in (other, other.upper())]
    if ending.endswith((".mha", ".mhd", ".nrrd", ".nhdr")) and path.is_file():
        with path.open("rb") as stream:
            pointer = _DATA_FILE.search(stream.read(_HEADER_BYTES))
        if pointer:
            return [path.parent / os.fsdecode(pointer[1])]
    elif ending in files.FORMATS["tiff"].endings:
        if spacing_file := files.spacing_file(path):
            return [spacing_file]
    elif is_parameter_file(path):
        return chain_of(path)
    return []


def _status(part: Path) -> _Status:
    try:
        status = part.stat()
    except OSError:
        return _Status(str(part))
    return _Status(str(part), status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


def fingerprint(path: Path) -> Fingerprint:
    """A quick stand-in for a hash. It changes whenever a part is written or replaced, even with the same bytes."""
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
