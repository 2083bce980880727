"""Scoring a study's cohort from the dashboard, with a bar for each pass over its files."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import streamlit as st

from segsight.errors import InputError
from segsight.library.cohort import Cohort
from segsight.library.conventions import is_at_hand, under_each_convention
from segsight.study.running.workers import Resources

from ..state.studies import OpenStudy
from . import show
from .pickers import Shown

_QUICK = 30  # Cases.
_REDRAW_EVERY = 0.1  # Seconds.


class _Progress(NamedTuple):
    time: float
    done: int


@contextmanager
def progress(doing: str) -> Iterator[Resources]:
    """A bar with the time left. Leaving the page stops the work, and the finished cases are kept."""
    place = st.empty()
    shown: list[_Progress] = []

    def advance(done: int, total: int) -> None:
        now = _Progress(time.monotonic(), done)
        if len(shown) > 1 and now.time - shown[-1].time < _REDRAW_EVERY:
            return
        shown.append(now)
        first = shown[0]
        words = f"{doing}: {done:,} of {total:,} cases"
        if done > first.done:
            words += f", about {(now.time - first.time) / (done - first.done) * (total - done):.0f} s left"
        place.progress(done / total, words)

    try:
        yield Resources(progress=advance)
    except InputError:
        place.empty()
        raise
    place.empty()


def scored(shown: Shown) -> Cohort:
    with progress("Scoring") as resources:
        return shown.opened.score(shown.changes, resources)


def refresh(opened: OpenStudy) -> None:
    with show.problems():
        opened.refresh()


def conventions(shown: Shown) -> dict[str, Cohort] | None:
    """It reads every case again, and starts by itself only for a small cohort."""
    is_quick = len(shown.study.cases) <= _QUICK or (shown.cohort and is_at_hand(shown.cohort))
    if not (is_quick or st.button("Score the cohort under every convention")):
        show.words("This reads each case once more, unless the saved results hold it already.", "quiet")
        return None
    cohort = scored(shown)
    with progress("Scoring under every convention") as resources:
        return under_each_convention(cohort, resources)
