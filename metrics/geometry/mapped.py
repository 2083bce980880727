"""Arrays that stay in their files, of which only the part that is being worked on is in memory."""

import mmap
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np

from ..errors import InputError

IS_POSSIBLE = hasattr(mmap, "MADV_DONTNEED")


class MappedFile(mmap.mmap):
    path: Path
    status: os.stat_result

    @classmethod
    def of(cls, path: Path) -> "MappedFile":
        with path.open("rb") as stream:
            mapped = cls(stream.fileno(), 0, access=mmap.ACCESS_COPY)
            mapped.path, mapped.status = path, os.fstat(stream.fileno())
        return mapped

    def check(self) -> None:
        """A file that was deleted or replaced keeps its bytes for us. One that was written into does not."""
        with suppress(OSError):
            now, then = self.path.stat(), self.status
            if now.st_ino == then.st_ino and (now.st_size, now.st_mtime_ns) != (then.st_size, then.st_mtime_ns):
                raise InputError(f"{self.path.name} was written after it was opened.", "Score it again.")


def file_of(array: np.ndarray | None) -> MappedFile | None:
    owner: object = array
    while isinstance(owner, np.ndarray):
        owner = owner.base
    return owner if isinstance(owner, MappedFile) else None


@contextmanager
def borrowed(array: np.ndarray | None) -> Iterator[None]:
    """Whatever the block reads of an array's file is given back after it."""
    if (mapped := file_of(array)) is None:
        yield
        return
    mapped.check()
    yield
    mapped.madvise(mmap.MADV_DONTNEED)
