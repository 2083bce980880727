"""Dropped files. They move into the draft at once, since Streamlit's uploader loses them when it is not shown."""

from collections import Counter
from collections.abc import Sequence
from itertools import count
from pathlib import Path

import streamlit as st
from streamlit.runtime.memory_uploaded_file_manager import MemoryUploadedFileManager
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.uploaded_file_manager import UploadedFile

from segsight.errors import InputError, counted, listed
from segsight.io import files
from segsight.io.formats.dicom_index import entry
from segsight.io.transforms import affines
from segsight.study.discovery.outputs import only_output

from ..state import uploads, workspace
from .drafts import Draft, Drop, takes_several


def collect(draft: Draft) -> None:
    """Take in what was dropped since the last run, and forget the drops that went with a study that was removed."""
    for name, entered in list(draft.entries.items()):
        draft.put(name, drops=tuple(drop for drop in entered.drops if drop.folder.exists()))
    for name, key in list(draft.uploaders.items()):
        dropped = st.session_state.get(key)
        if not dropped or not draft.uploaders.pop(name, None):  # A run that was stopped may have come first.
            continue
        draft.refused_drops.pop(name, None)
        try:
            _add(draft, name, dropped)
        except InputError as error:
            draft.refused_drops[name] = error
        _free_memory(dropped)


def _add(draft: Draft, name: str, dropped: Sequence[UploadedFile]) -> None:
    """Each drop is a method or a rater of its own. In any other field, drops add up."""
    drops = draft[name].drops
    names = [uploads.name_of(file) for file in dropped]
    repeated = next((one for one, times in Counter(names).items() if times > 1), "")
    is_new_set = not drops or (takes_several(name) and not _completes(drops[-1], names))
    if is_new_set:
        folder = uploads.store(dropped, _free_name(name, drops))
        draft.put(name, drops=(*drops, Drop(folder, repeated)))
        return
    *others, last = drops
    folder = uploads.store(dropped, last.folder.name, beside=list(last.folder.iterdir()))
    draft.put(name, drops=(*others, Drop(folder, repeated or last.repeated)))
    if draft.reference == last.folder:
        draft.reference = folder  # It has grown, and is not another.
    workspace.mine().release([last.folder])


def _completes(drop: Drop, names: Sequence[str]) -> bool:
    """Whether these are the data files of a drop's headers, or the headers of its data files."""
    halves = {path.name for path in drop.folder.iterdir() if uploads.is_half_of_a_pair(path.name)}
    return bool(halves) and halves.isdisjoint(names) and all(map(uploads.is_half_of_a_pair, names))


def _free_name(name: str, drops: Sequence[Drop]) -> str:
    """A folder of cases gives its name to its method."""
    taken = {drop.folder.name for drop in drops}
    if name not in taken:
        return name
    return next(f"{name} {number}" for number in count(2) if f"{name} {number}" not in taken)


def _free_memory(dropped: Sequence[UploadedFile]) -> None:
    """Streamlit would keep its copies until the tab closes."""
    context = get_script_run_ctx()
    if context and isinstance(context.uploaded_file_mgr, MemoryUploadedFileManager):
        for file in dropped:
            context.uploaded_file_mgr.remove_file(context.session_id, file.file_id)


def remove(draft: Draft, name: str, drop: Drop) -> None:
    draft.put(name, drops=tuple(other for other in draft[name].drops if other != drop))
    workspace.mine().release([drop.folder])


def in_words(drop: Drop) -> str:
    paths = sorted(drop.folder.iterdir())
    if len(paths) <= 2:
        return listed(path.name for path in paths)
    return f"{counted(len(paths), 'file')}: {files.stem(paths[0])} to {files.stem(paths[-1])}"


def members(path: str) -> list[str]:
    """A drop's files, unless they only make sense together; any other path as it is."""
    folder = Path(path)
    if not uploads.is_upload(folder) or not folder.is_dir() or _is_one_thing(folder):
        return [path]
    visible = files.visible(folder)
    if not visible:
        raise InputError("The upload holds only hidden files.")
    readable = [*files.data_files(folder), *(file for file in visible if file.suffix in affines.ENDINGS)]
    return [str(file) for file in dict.fromkeys(readable or visible)]


def _is_one_thing(folder: Path) -> bool:
    """The output of one run of a registration tool, or the slices of a DICOM series."""
    with files.reading(folder):
        if only_output(folder):
            return True
        if not files.is_dicom_folder(folder):
            return False
        return not all(entry(file).is_segmentation for file in files.data_files(folder))


def single(path: str) -> str:
    """A drop's only file, or else the path itself."""
    found = members(path)
    return found[0] if len(found) == 1 else path
