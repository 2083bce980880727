"""Saving a reviewer's note key by key, so that no way of leaving its page can lose one."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import streamlit as st
from cachetools import LRUCache
from streamlit.runtime.scriptrunner import get_script_run_ctx

from segsight.errors import InputError

from ..state import address
from ..viewer import components
from . import show

_REMEMBERED = 4  # A note's last keys may arrive when the page has gone on to another.


@dataclass
class _Notes:
    """How each note that a tab has lately shown is saved, and the ``count`` of the last report that was.

    A run that was stopped may still be writing, hence the ``lock``.
    """

    savers: LRUCache[str, Callable[[str], None]] = field(default_factory=lambda: LRUCache(_REMEMBERED))
    count: int = 0
    lock: threading.Lock = field(default_factory=threading.Lock)


def _notes() -> _Notes:
    return st.session_state.setdefault("notes", _Notes())


@contextmanager
def saving_with(subject: str, save: Callable[[str], None]) -> Iterator[int]:
    """Say how a note is saved. Nothing is saved within the block, which gets the count up to which it has been."""
    notes = _notes()
    with notes.lock:
        notes.savers[subject] = save
        yield notes.count


@st.fragment
def keep() -> None:
    """Save what was typed. It comes before every page, so that each shows the notes that were typed on the last."""
    reports = components.typed_notes()
    notes = _notes()
    with notes.lock:
        for subject, typed in reports.items():
            if typed["count"] > notes.count and subject in notes.savers:
                _save(notes.savers[subject], typed["text"])
        notes.count = max([notes.count, *(typed["count"] for typed in reports.values())])
    if _is_running_alone() and address.is_edited():
        st.rerun()  # Streamlit has sent a click together with a key, and would run nothing but this for both.


def _save(save: Callable[[str], None], text: str) -> None:
    try:
        save(text)
    except InputError as error:
        st.toast(show.as_label(show.in_words(error.message)), icon=":material/error:")


def _is_running_alone() -> bool:
    context = get_script_run_ctx()
    return bool(context and context.fragment_ids_this_run)
