"""Scoring a study's cohort from the dashboard, and keeping what is derived from it."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

import pandas
import streamlit as st

from segsight.cohort.misses import Misses
from segsight.cohort.statistics.means import summarise
from segsight.errors import InputError
from segsight.report.summaries import listed_tests
from segsight.study.cohort import Cohort
from segsight.study.running.workers import Resources

from ..state.cache import remember
from ..state.studies import OpenStudy
from . import show
from .pickers import Shown

_QUICK = 30  # Cases.


@contextmanager
def progress(doing: str) -> Iterator[Resources]:
    """A bar with the time left. Leaving the page stops the work, and the finished cases are kept."""
    place, marks = st.empty(), []

    def advance(done: int, total: int) -> None:
        marks.append((time.monotonic(), done))
        (start, first), now = marks[0], marks[-1][0]
        if len(marks) > 2 and now - marks[-2][0] < 0.1:
            marks.pop()
            return
        left = f", about {(now - start) / (done - first) * (total - done):.0f} s left" if done > first else ""
        place.progress(done / total, f"{doing}: {done:,} of {total:,} cases{left}")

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
    button, doing = "Score the cohort under every convention", "Scoring under every convention"
    is_done = shown.cohort and shown.opened.has_derived(shown.cohort, doing)
    if not (is_done or len(shown.study.cases) <= _QUICK or st.button(button)):
        show.words("This reads each case once more, unless the saved results hold it already.", "quiet")
        return None
    cohort = scored(shown)
    with progress(doing) as resources:
        return shown.opened.derived(cohort, doing, lambda: cohort.under_each_convention(resources))


@remember(16)
def summary(cohort: Cohort, key: str, misses: Misses, by: str | None, structure: str | None = None) -> pandas.DataFrame:
    return summarise([cohort.values(key, misses)], cohort.grouping(by), structure)


@remember(16)
def tests(cohort: Cohort, key: str, misses: Misses) -> pandas.DataFrame:
    return listed_tests(cohort, key, misses)


@remember(32)
def verdict(cohort: Cohort, key: str, structure: str, misses: Misses) -> str:
    return cohort.verdict(key, structure, misses=misses.rule)
