"""Putting words, tables and charts on a page. Users' words go through here, where they are never Markdown."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from html import escape
from typing import Literal, NamedTuple

import pandas
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from segsight.errors import InputError, Remedy, prefixed, worded
from segsight.options import OPTIONS, Protocol, as_text
from segsight.report import text as layouts
from segsight.scores.catalog import Metric
from segsight.study.roles import ROLES
from segsight.viewer.sources import digest

from ..state import address
from ..viewer.routes import offer_file
from .choices import bind


def _as_controls(remedy: Remedy) -> str:
    def control(name: str, value: object) -> str:
        label = (OPTIONS.get(name) or ROLES[name]).label
        if name == "by_method" and value:
            return f"“{label}”: {'; '.join(Protocol(by_method=value).in_words(name))}"
        if value is None or value is True:
            return f"“{label}”"
        return f"“{label}”: {as_text(value)}"

    return " and ".join(control(name, value) for name, value in remedy.items())


def in_words(message: str) -> str:
    """With its remedies as the Open page's controls."""
    return worded(message, _as_controls)


def words(text: str, kind: str = "plain", *, width: Literal["stretch", "content"] = "stretch") -> None:
    """``kind`` is a class in style.css: plain, lead, quiet, heading, reading, note or problem."""
    st.html(f'<div class="ss-{kind}">{escape(text)}</div>', width=width)


def as_label(text: str) -> str:
    """For a button, whose label Streamlit reads as Markdown."""
    return layouts.markdown_text(text)


def notes(lines: Iterable[str]) -> None:
    if lines := list(lines):
        words("\n".join(map(in_words, lines)), "note")


def problem(error: InputError) -> None:
    words(in_words(error.message), "problem")


def unscored(method: str, error: InputError) -> None:
    words(in_words(prefixed(f"{method} could not be scored. ", error.message)), "problem")


@contextmanager
def problems() -> Iterator[None]:
    """Bad input ends the block with a message."""
    try:
        yield
    except InputError as error:
        problem(error)


def screen() -> DeltaGenerator:
    """The part of a page that fills the window."""
    return st.container(gap="xsmall", key="screen")


def controls() -> DeltaGenerator:
    """The row of pickers at the top of the screen."""
    return st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall", key="controls")


def halves() -> tuple[DeltaGenerator, DeltaGenerator]:
    """Two columns that reach the bottom of the screen."""
    with st.container(horizontal=True, wrap=False, key="stage"):
        return st.container(gap="xsmall", key="left"), st.container(gap="xsmall", key="right")


def about(sample: str) -> None:
    """What a sample shows, and the way to one's own files."""
    if sample:
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", wrap=False):
            words(sample, "quiet")
            leave = partial(address.go_to, "open", study=None)
            st.button("Open your files", icon=":material/folder_open:", size="small", on_click=leave)


def lesson_link(lesson: str, label: str, hint: str = "", kind: str = "", *, metric: str = "") -> str:
    """As HTML. With a ``metric``, the lesson also shows that metric's definition and value."""
    query = f"lesson={lesson}"
    if metric:
        query += f"&amp;metric={metric}"
    return f'<a class="{kind}" href="learn?{query}" target="_blank" title="{escape(hint)}">{escape(label)}</a>'


class Tile(NamedTuple):
    """One score in a row of them. Its name may be a link, so the caller escapes that."""

    name_html: str
    value: str
    meaning: str = ""


def tiles(row: Sequence[Tile]) -> None:
    cells = "".join(
        f'<div class="ss-tile"><div>{tile.name_html}<wbr><b>{escape(tile.value)}</b></div>'
        f"<small>{escape(tile.meaning)}</small></div>"
        for tile in row
    )
    st.html(f'<div class="ss-tiles">{cells}</div>')


def metric_tile(metric: Metric, value: str, unit: str, tolerance: float) -> Tile:
    """Its name leads to its lesson."""
    hint = f"{metric.name}: {metric.formula}. Defined by {metric.source}. Click for its lesson."
    link = lesson_link(metric.lesson, metric.title(unit, tolerance), hint, metric=metric.key)
    return Tile(link, value, metric.meaning)


def metric_help(metric: Metric) -> str:
    return f"{metric.name}. {metric.meaning} {metric.formula}; {metric.better.value}. Defined by {metric.source}."


def lead(first: str, *rest: str) -> None:
    """The first sentence stands out."""
    further = " ".join(filter(None, rest))
    st.html(f'<div class="ss-lead">{escape(first)} <span>{escape(further)}</span></div>')


def cells(table: pandas.DataFrame, marked: Sequence[int] = ()) -> None:
    """One table on a page can have ``marked`` rows."""
    classes = "ss-table"
    content = layouts.html(table)
    if marked:
        classes += " ss-marks"
        rows = ", ".join(f".ss-marks tbody tr:nth-child({row + 1})" for row in marked)
        content += f"<style>{rows} {{ background: var(--ss-marked); font-weight: 600; }}</style>"
    st.html(f'<div class="{classes}">{content}</div>')


def tabs(panels: Mapping[str, Callable[[], None]]) -> None:
    """Only the open tab is computed."""
    titles = list(panels)
    wanted = address.view().get("tab")
    opened = wanted if wanted in panels else titles[0]
    name = f"tabs-{address.view().page}-{digest(titles)[:6]}"
    key, on_change = bind(name, opened, lambda title: address.edit(tab=title))
    made = st.tabs(titles, key=key, on_change=on_change)
    for tab, panel in zip(made, panels.values(), strict=True):
        if tab.open:
            with tab:
                panel()


def download(label: str, name: str, content: Callable[..., bytes]) -> None:
    """The content is made when the button is clicked."""
    link = offer_file(label, name, content)
    st.html(f'<a class="ss-download" role="button" href="{link}" download>{escape(label)}</a>', width="content")
