"""The dialog in which the owner chooses a file or a folder on the computer that runs the dashboard."""

from dataclasses import dataclass, field
from pathlib import Path

import streamlit as st

from segsight.io import files
from segsight.viewer.lists import Row

from ..server import access
from ..viewer import components
from ..widgets import show
from .drafts import Draft, takes_several
from .fields import Field

_MOST_ENTRIES = 500


@dataclass
class _Browser:
    """It is open while it has the ``draft`` whose field ``name`` it fills. The ``folder`` stays for the next time."""

    draft: Draft | None = None
    name: str = ""
    folder: str = field(default_factory=lambda: str(Path.cwd()))

    def look_into(self, folder: object) -> None:
        self.folder = str(folder)

    def close(self) -> None:
        self.draft = None

    def take(self, path: Path, *, adds: bool) -> None:
        if self.draft is None:
            return
        typed = str(path)
        if adds:
            typed = f"{self.draft[self.name].typed}; {typed}"
        self.draft.put(self.name, typed=typed)
        self.close()


def _browser() -> _Browser:
    return st.session_state.setdefault("browser", _Browser())


def start(draft: Draft, name: str) -> None:
    browser = _browser()
    browser.draft = draft
    browser.name = name


def dialog() -> None:
    """Shown if Browse was clicked."""
    if access.is_owner() and _browser().draft:
        _dialog()


@st.dialog("Choose a file or a folder", width="medium", on_dismiss=lambda: _browser().close())
def _dialog() -> None:
    browser = _browser()
    if browser.draft is None:
        st.rerun()
    place = Field("folder", "Folder", lambda: browser.folder, browser.look_into)
    place.show(st.text_input, browser.folder, str.strip)
    can_add = takes_several(browser.name) and bool(browser.draft[browser.name].typed.strip())
    adds = can_add and st.checkbox("Add to the paths that are there, and do not replace them")
    folder = files.as_path(browser.folder)
    with show.problems(), files.reading(folder):
        _entries(browser, folder, adds=adds)
        st.button("Use this whole folder", on_click=lambda: browser.take(files.as_path(browser.folder), adds=adds))


def _entries(browser: _Browser, folder: Path, *, adds: bool) -> None:
    """Folders come first."""
    entries = sorted(files.visible(folder), key=lambda path: not path.is_dir())
    listed = entries[:_MOST_ENTRIES]
    paths = [folder.parent, *listed]
    rows = [Row("↑ Up one folder", "", [""]), *map(_row, listed)]

    def clicked(row: int) -> None:
        if paths[row].is_dir():
            browser.look_into(paths[row])
        else:
            browser.take(paths[row], adds=adds)

    components.places(["Name", "Size"], rows, "folder-entries", clicked, look="table")
    if len(entries) > len(listed):
        show.words(f"The first {len(listed)} of {len(entries):,} entries are listed.", "quiet")


def _row(path: Path) -> Row:
    if path.is_dir():
        return Row(f"{path.name}/", "", [""])
    return Row(path.name, "", [_size(path)])


def _size(path: Path) -> str:
    if not path.is_file():  # Such as a broken link.
        return ""
    size = path.stat().st_size
    if size < 1e5:
        return f"{size / 1e3:.0f} kB"
    return f"{size / 1e6:.1f} MB"
