"""How the files were paired, the command that repeats that, and the names that seem to belong together."""

import json
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import NamedTuple

import pandas
import streamlit as st

from segsight.errors import counted
from segsight.io.tables.aliases import aliases_csv
from segsight.options import OPTIONS, Protocol
from segsight.report import pairing
from segsight.study.aliases import accepted, suggested_aliases
from segsight.study.study import Study
from segsight.viewer.sources import digest

from ..state import uploads
from ..state.callbacks import surely
from ..widgets import scoring, show
from .building import Chosen
from .drafts import Draft

_ROWS_SHOWN = 500
_TABLE_FILES = {"aliases": "aliases.csv", "names": "names.json"}  # For the rows that the form holds itself.


def table(study: Study) -> None:
    with st.container(key="open-pairing"):
        show.cells(pairing.case_cells(study, _ROWS_SHOWN))
    if len(study.cases) > _ROWS_SHOWN:
        show.words(f"These are the first {_ROWS_SHOWN}.", "quiet")
    if study.unused:
        with st.expander(f"{counted(len(study.unused), 'other file')}, and why each is not used"):
            show.cells(pairing.unused_cells(study, _ROWS_SHOWN))


def command(study: Study, chosen: Chosen) -> None:
    """Not for uploads, which have no place that a command could name."""
    if any(map(uploads.is_upload, study.sources.places)):
        return
    given = dict(chosen)
    for name, value in chosen.items():
        if not OPTIONS[name].is_file:
            continue
        if isinstance(value, Mapping):
            given[name] = _TABLE_FILES[name]
        elif uploads.is_upload(Path(value)):
            given[name] = Path(value).name
    st.code(pairing.command_for(study, given), language=None, wrap_lines=True)
    if isinstance(chosen.get("names"), Mapping):
        _offer_table("names", json.dumps(chosen["names"], indent=2).encode())


def _offer_table(name: str, content: bytes) -> None:
    show.download(f"Save {_TABLE_FILES[name]}", _TABLE_FILES[name], lambda: content)


class _Suggested(NamedTuple):
    """Aliases that were found for the files, and the aliases of that time, which have this ``identity``."""

    identity: str
    rows: pandas.DataFrame


def suggestions(study: Study, draft: Draft) -> None:
    """Only what is ticked and accepted is applied."""
    identity = digest((study.sources, study.protocol.aliases))
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        if st.button("Suggest aliases", help="Compare the structures of every case, by their overlap and their names."):
            with show.problems(), scoring.progress("Comparing structures") as resources:
                draft.scratch["suggested"] = _Suggested(identity, suggested_aliases(study, resources.progress))
        if study.protocol.aliases:
            _offer_table("aliases", aliases_csv(dict(study.protocol.aliases)))
    suggested: _Suggested | None = draft.scratch.get("suggested")
    if suggested is None or suggested.identity != identity:
        return
    if suggested.rows.empty:
        show.words("No two structures with different names seem to be the same.", "quiet")
        return
    ticked = _ticked(suggested)
    held = Protocol(aliases=draft["aliases"].value)  # Without a file's, which go when the file does.
    accept = partial(draft.put, "aliases", value=accepted(held, ticked))
    st.button(f"Accept {counted(len(ticked), 'spelling')}", on_click=surely(accept), disabled=not ticked)


def _ticked(suggested: _Suggested) -> list[tuple[str, str]]:
    """Shows a checkbox for each suggestion, and returns the structure and the spelling of those that are ticked."""
    ticked = []
    with st.container(border=True, gap="xxsmall", key="open-suggestions"):
        for row in suggested.rows.itertuples():
            words = f"{row.spelling} is {row.structure}: Dice {row.dice:.2f} in {counted(row.pairs, 'pair')}"
            if st.checkbox(show.as_label(words), value=True, key=f"alias-{suggested.identity}-{row.Index}"):
                ticked.append((row.structure, row.spelling))
    return ticked
