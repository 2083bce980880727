"""Choosing files: by dropping them on the page or, for the owner, by their paths."""

from pathlib import Path
from typing import Any

import streamlit as st

from segsight.errors import InputError
from segsight.io import files
from segsight.io.formats.dicom_index import entry
from segsight.io.transforms import affines
from segsight.study.discovery.outputs import only_output
from segsight.viewer.lists import Row

from ..server import access
from ..state import uploads
from ..viewer import components
from ..widgets import show
from .draft import draft

_MOST_ENTRIES = 500


def source(role: str, label: str, hint: str = "", *, several: bool = False, droppable: bool = True) -> list[str]:
    """The paths given for one role. An upload is the folder that its files were put in."""
    with st.container(border=True, gap="xsmall", height="stretch", key=f"source-{'roomy' if hint else 'tight'}-{role}"):
        show.words(label, "lead")
        if hint:
            show.words(hint, "quiet")
        typed = ""
        if access.is_owner():
            with st.container(horizontal=True, gap="xsmall", wrap=False):
                placeholder = (
                    "Paths or patterns, with ; between them" if several else "A path, or a pattern with {case}"
                )
                # Only a pattern is followed key by key. Half a folder's path is another folder, perhaps a vast one.
                live = "400ms" if "{case}" in (draft.read(f"path {role}") or "") else False
                typed = draft.text(
                    f"path {role}", f"{label}: path", placeholder=placeholder, live=live, label_visibility="collapsed"
                )
                st.button("Browse", key=f"browse-{role}", on_click=_start_browsing, args=(role, several))
        key = f"upload-{role}-{draft.read('round')}-{draft.read(f'round {role}')}"
        dropped = droppable and st.file_uploader(
            f"{label}: files", accept_multiple_files=True, key=key, label_visibility="collapsed"
        )
        with show.problems():
            if folder := _stored(role, list(dropped or ())):
                if typed:
                    show.words("The dropped files are used, and the path is not.", "quiet")
                return [str(folder)]
    return [path.strip().strip("\"'") for path in (typed.split(";") if several else [typed]) if path.strip()]


def forget(role: str) -> None:
    """Only a new uploader is empty."""
    draft.write(**{f"path {role}": None, f"round {role}": str(int(draft.read(f"round {role}") or 0) + 1)})


def _stored(role: str, dropped: list[Any]) -> Path | None:
    stored = st.session_state.setdefault("uploaded", {})
    identities = [file.file_id for file in dropped]
    if role in stored and (stored[role][0] != identities or not stored[role][1].exists()):
        uploads.remove([stored.pop(role)[1]])
    if dropped and role not in stored:
        stored[role] = identities, uploads.store(dropped, role)
    return stored[role][1] if dropped else None


def members(path: str) -> list[str]:
    """An upload's files, unless they only make sense together; any other path as it is."""
    folder = Path(path)
    if not uploads.is_upload(folder) or not folder.is_dir():
        return [path]
    with files.reading(folder):
        if only_output(folder):
            return [path]
        if files.is_dicom_folder(folder) and not all(entry(file).is_segmentation for file in files.data_files(folder)):
            return [path]
    found = [*files.data_files(folder), *(file for file in files.visible(folder) if file.suffix in affines.ENDINGS)]
    found = found or files.visible(folder)
    if not found:
        raise InputError("The upload holds only hidden files.")
    return [str(file) for file in dict.fromkeys(found)]


def single(path: str) -> str:
    """An upload's only file, or else the path itself."""
    found = members(path)
    return found[0] if len(found) == 1 else path


def browser() -> None:
    if access.is_owner() and (role := draft.read("browsing")):
        _browse(role, bool(draft.read("adding")))


def _start_browsing(role: str, several: bool) -> None:
    draft.write(browsing=role, adding="True" if several else None)


def _stop_browsing() -> None:
    draft.write(browsing=None)


@st.dialog("Choose a file or a folder", width="medium", on_dismiss=_stop_browsing)
def _browse(role: str, several: bool) -> None:
    if not draft.read("browsing"):
        st.rerun()
    draft.write(folder=draft.read("folder") or str(Path.cwd()))
    folder = files.as_path(draft.text("folder", "Folder"))

    def take(path: Path) -> None:
        earlier = draft.read(f"path {role}") if several else ""
        draft.write(**{f"path {role}": f"{earlier}; {path}" if earlier else str(path), "browsing": None})

    with show.problems(), files.reading(folder):
        entries = sorted(files.visible(folder), key=lambda path: not path.is_dir())
        paths = [folder.parent, *entries[:_MOST_ENTRIES]]
        rows = [Row("↑ Up one folder", "", [""])]
        rows += [Row(f"📁 {path.name}" if path.is_dir() else path.name, "", [_size(path)]) for path in paths[1:]]

        def clicked(row: int) -> None:
            draft.write(folder=str(paths[row])) if paths[row].is_dir() else take(paths[row])

        components.places(["Name", "Size"], rows, "folder-entries", clicked, look="table")
        if len(entries) > _MOST_ENTRIES:
            show.words(f"The first {_MOST_ENTRIES} of {len(entries):,} entries are listed.", "quiet")
        st.button("Use this whole folder", on_click=take, args=(folder,))


def _size(path: Path) -> str:
    size = path.stat().st_size if path.is_file() else None
    return "" if size is None else f"{size / 1e6:.1f} MB" if size >= 1e5 else f"{size / 1e3:.0f} kB"
