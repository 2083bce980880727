"""Writing results safely. Each destination is checked before any work is done, so that none is lost."""

import errno
import os
import sys
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

from ..errors import InputError
from . import contents


def check_destination(path: Path, endings: tuple[str, ...]) -> None:
    if not path.name.lower().endswith(endings):
        raise InputError(f"{path.name} does not end in {' or '.join(endings)}.")
    if not path.parent.is_dir() or not os.access(path.parent, os.W_OK) or path.is_dir():
        raise InputError(f"{path} cannot be written.", fix="Check that its folder exists, and is yours to write in.")


def check_folder(path: Path) -> None:
    """Refuse a folder for results that is not writable, or cannot be made."""
    nearest = next(folder for folder in (path, *path.absolute().parents) if folder.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise InputError(f"{path} cannot be a folder of results.", fix=f"Check that {nearest} is a folder of yours.")


def has_locks(folder: Path) -> bool:
    """Whether files in a folder can be locked. Many clusters mount their file systems without locks."""
    if sys.platform == "win32":
        return True
    import fcntl

    try:
        with tempfile.TemporaryFile(dir=folder) as trial:
            fcntl.flock(trial, fcntl.LOCK_EX | fcntl.LOCK_NB)
            fcntl.flock(trial, fcntl.LOCK_UN)
            fcntl.lockf(trial, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        return error.errno not in (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP)
    return True


def make_folder(path: Path) -> None:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"The folder {path} could not be made: {error.strerror}.") from None


def _identity(path: Path) -> object:
    """A value that is the same for every name of one file: through links, or in another letter case."""
    try:
        status = path.stat()
    except OSError:
        return os.path.normcase(path.resolve())
    return status.st_dev, status.st_ino


def check_apart(outputs: Sequence[Path], inputs: Iterable[Path]) -> None:
    """Refuse outputs that would replace an input, or each other."""
    written: dict[object, Path] = {}
    for path in outputs:
        if _identity(path) in written:
            raise InputError(f"Two outputs would both be written to {path.name}.", fix="Give each a name of its own.")
        written[_identity(path)] = path
    if not any(path.exists() for path in outputs):
        return
    for source in inputs:
        for part in contents.parts(source):
            if output := written.get(_identity(part)):
                raise InputError(f"{output} is an input, and would be replaced.", fix="Write the results elsewhere.")


def write_whole(path: Path, content: bytes) -> None:
    """Replace a file in one step, so that it is never half written. It stays as private as it was."""
    draft = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        with draft.open("wb") as stream:
            if path.exists():
                draft.chmod(path.stat().st_mode)
            stream.write(content)
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(path)
    except OSError as error:
        raise InputError(
            f"{path.name} could not be written: {error.strerror}.", fix="An earlier copy is unchanged."
        ) from None
    finally:
        draft.unlink(missing_ok=True)
