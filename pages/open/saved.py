"""The form that opens a results file."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from segsight.errors import counted
from segsight.io import files
from segsight.library.cohort import Cohort
from segsight.study.storage.recent_studies import Entry
from segsight.study.storage.store import SUFFIX

from ..widgets import show
from . import drafts
from .drafts import RESULTS
from .preview import open_entry
from .sources import source

TITLE = "Saved results"


def show_form() -> DeltaGenerator:
    """Returns the place for the recent studies."""
    draft = drafts.named("saved")
    hint = f"The {SUFFIX} file that segsight keeps beside its output. Nothing is scored again."
    source(draft, RESULTS, TITLE, hint, droppable=False)
    st.button("Open", type="primary", on_click=draft.submit)
    with st.container(), show.problems():
        for path in draft.paths(RESULTS):
            cohort = Cohort.open(path)
            show.words(f"{', '.join(cohort.methods)} on {counted(len(cohort.cases), 'case')}.")
            if draft.is_submitted:
                open_entry(draft, Entry.of_saved(cohort.run, files.as_path(path)))
        if draft.is_submitted:
            show.words("First give the path of a results file.", "problem")
    draft.is_submitted = False
    return st.container()
