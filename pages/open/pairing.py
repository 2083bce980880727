"""How the files were paired, the command that repeats that, and the names that seem to belong together."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import streamlit as st

from segsight.errors import counted
from segsight.io.tables.aliases import aliases_csv
from segsight.options import OPTIONS
from segsight.report import pairing
from segsight.study.aliases import accepted, suggested_aliases
from segsight.study.study import Study
from segsight.viewer.sources import digest

from ..state import uploads
from ..widgets import scoring, show
from .draft import option_field, stored_field

_ROWS_SHOWN = 500
_ALIASES_FILE = "aliases.csv"


def table(study: Study) -> None:
    with st.container(key="open-pairing"):
        show.cells(pairing.case_cells(study, _ROWS_SHOWN))
    if len(study.cases) > _ROWS_SHOWN:
        show.words(f"These are the first {_ROWS_SHOWN}.", "quiet")
    if study.unused:
        with st.expander(f"{counted(len(study.unused), 'other file')}, and why each is not used"):
            show.cells(pairing.unused_cells(study, _ROWS_SHOWN))


def command(study: Study, chosen: Mapping[str, Any]) -> None:
    """Uploads have no place that a command could name."""
    if any(map(uploads.is_upload, study.sources.places)):
        return
    given = dict(chosen)
    for name, value in chosen.items():
        if OPTIONS[name].is_file and (isinstance(value, Mapping) or uploads.is_upload(Path(value))):
            given[name] = _ALIASES_FILE if isinstance(value, Mapping) else Path(value).name
    st.code(pairing.command_for(study, given), language=None, wrap_lines=True)


def suggestions(study: Study) -> None:
    """Only what is ticked and accepted is applied."""
    kept, identity = stored_field("suggestions"), digest((study.sources, study.protocol.aliases))
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        if st.button("Suggest aliases", help="Compare the structures of every case, by their overlap and their names."):
            with show.problems(), scoring.progress("Comparing structures") as resources:
                kept.set((identity, suggested_aliases(study, resources.progress)))
        if study.protocol.aliases:
            show.download(f"Save {_ALIASES_FILE}", _ALIASES_FILE, partial(aliases_csv, dict(study.protocol.aliases)))
    found_for, found = kept.get() or (None, None)
    if found is None or found_for != identity:
        return
    if found.empty:
        show.words("No two structures with different names seem to be the same.", "quiet")
        return
    ticked = []
    with st.container(border=True, gap="xxsmall", key="open-suggestions"):
        for row in found.itertuples():
            words = f"{row.spelling} is {row.structure}: Dice {row.dice:.2f} in {counted(row.pairs, 'pair')}"
            if st.checkbox(show.as_label(words), value=True, key=f"alias-{identity}-{row.Index}"):
                ticked.append((row.structure, row.spelling))
    accept = partial(option_field(OPTIONS["aliases"]).set, accepted(study.protocol, ticked))
    st.button(f"Accept {counted(len(ticked), 'spelling')}", on_click=accept, disabled=not ticked)
