"""Below the viewer: every method's scores on this pair, and their downloads."""

from functools import partial

import streamlit as st

from segsight.registration.result import Registration
from segsight.report import display, export
from segsight.scores.registration import SIMILARITY_CAUTION

from ..widgets import show


def all_methods(registration: Registration) -> None:
    names = ["summary.csv"]
    if len(registration.volume_changes):
        names.append("volumes.csv")
    if registration.landed:
        names.append("landmarks.csv")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        show.words("Every method", "heading")
        for name in names:
            show.download(name, name, partial(_file, registration, name))
    show.cells(display.registration_cells(registration.summary, registration.unit, meanings=True))
    if registration.summary["mse"].notna().any():
        show.words(SIMILARITY_CAUTION, "quiet")


def _file(registration: Registration, name: str) -> bytes:
    return export.registration_files(registration)[name]
