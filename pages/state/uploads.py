"""Uploads, which live in a private temporary folder while a tab uses them or the owner has them open.

A folder is never changed once it is stored, because a study may have been made from it.
"""

import itertools
import os
import shutil
import tempfile
import threading
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath

from streamlit import runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.uploaded_file_manager import UploadedFile

from segsight.errors import InputError
from segsight.io import files

GRACE = 60.0  # Seconds that an upload outlives its last tab, so that a reload keeps it.
_PREFIX = "segsight-"
_PAIRED_ENDINGS = (".hdr", ".img", ".img.gz", ".mhd", ".nhdr", ".raw", ".raw.gz", ".zraw")


@dataclass
class _Use:
    """The tabs that use a folder, and when one last did. One that ``is_held`` stays without any."""

    folder: Path
    sessions: set[str] = field(default_factory=set)
    last: float = field(default_factory=time.monotonic)
    is_held: bool = False


_uses: dict[Path, _Use] = {}  # By the temporary root, which holds nothing but the folder.
_lock = threading.Lock()


def name_of(file: UploadedFile) -> str:
    """Without whatever folders the browser claims for it."""
    return PureWindowsPath(file.name).name


def is_half_of_a_pair(name: str) -> bool:
    """Whether it is a header or its data file, which find each other by their names."""
    return name.lower().endswith(_PAIRED_ENDINGS)


def store(uploaded: Sequence[UploadedFile], name: str, *, beside: Iterable[Path] = ()) -> Path:
    """Write files into a new folder with this name. It also gets the stored files ``beside``, unless replaced."""
    root = Path(tempfile.mkdtemp(prefix=_PREFIX))
    folder = root / name
    with _lock:
        _uses[root] = _Use(folder)
    try:
        folder.mkdir()
        for file in uploaded:
            with _free_path(folder / name_of(file)).open("xb") as stream:
                stream.write(file.getbuffer())
        for earlier in beside:
            if not (folder / earlier.name).exists():
                _link_or_copy(earlier, folder / earlier.name)
    except FileExistsError:
        remove([folder])
        raise InputError("The upload could not be stored: two files have the same name.") from None
    except (OSError, ValueError) as error:
        remove([folder])
        raise InputError(f"The upload could not be stored: {error.args[-1]}.") from None
    return folder


def _link_or_copy(source: Path, target: Path) -> None:
    try:
        os.link(source, target)
    except OSError:
        shutil.copyfile(source, target)


def _free_path(path: Path) -> Path:
    """Two methods' files often have one name, so the later ones are numbered. Half of a pair cannot be renamed."""
    if is_half_of_a_pair(path.name):
        return path
    stem = files.stem(path)
    ending = path.name[len(stem) :]
    numbered = (path.with_name(f"{stem} {number}{ending}") for number in itertools.count(2))
    return next(free for free in itertools.chain([path], numbered) if not free.exists())


def _roots(paths: Iterable[Path]) -> set[Path]:
    return {parent for path in paths for parent in path.parents[:3] if parent in _uses}


def folder_of(path: Path) -> Path | None:
    """The stored folder that this path is or lies in, if there is one."""
    with _lock:
        return next((_uses[root].folder for root in _roots([path])), None)


def keep(paths: Iterable[Path]) -> None:
    """Say that this tab uses these paths, some of which may be uploads, and no others."""
    context = get_script_run_ctx()
    if context is None:
        return
    with _lock:
        used = _roots(paths)
        for root, use in _uses.items():
            if root in used:
                use.sessions.add(context.session_id)
            else:
                use.sessions.discard(context.session_id)


def hold(paths: Iterable[Path]) -> None:
    """Keep the uploads among these until they are removed, or the server ends."""
    with _lock:
        for root in _roots(paths):
            _uses[root].is_held = True


def remove(paths: Iterable[Path], except_for: Iterable[Path] = ()) -> None:
    """Delete those of these paths that are uploads."""
    with _lock:
        roots = _roots(paths) - _roots(except_for)
        for root in roots:
            del _uses[root]
    for root in roots:
        shutil.rmtree(root, ignore_errors=True)


def remove_unused() -> None:
    """Delete those that are not held, and that no open tab has used for a while."""
    now = time.monotonic()
    unused = []
    with _lock:
        for use in _uses.values():
            if runtime.exists() and any(map(runtime.get_instance().is_active_session, use.sessions)):
                use.last = now
            elif now - use.last > GRACE and not use.is_held:
                unused.append(use.folder)
    remove(unused)


def remove_all() -> None:
    remove([use.folder for use in list(_uses.values())])


def is_upload(path: Path) -> bool:
    """By its place, so that it also knows one that an earlier dashboard stored and deleted."""
    temporary = Path(tempfile.gettempdir())
    return any(parent.name.startswith(_PREFIX) and parent.parent == temporary for parent in path.parents[:3])
