"""A cohort's case in the inspector: the way back, and the reviewer's mark and note."""

import streamlit as st

from segsight.cohort.pairing import Job

from . import choices, show
from .workspace import Study

MARKS = ("Accept", "Unsure", "Reject")


def review_bar(study: Study, job: Job) -> None:
    if not study.is_cohort:
        return
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.button(
            "Cohort",
            icon=":material/arrow_back:",
            on_click=choices.go_to,
            args=("cohort",),
            kwargs={"study": study.key},
        )
        if study.cohort is None:
            show.words("Once the cohort is scored, its cases come worst first and can be marked here.", "quiet")
            return
        if study.cohort.has_changed(job.case):
            show.words("Its files have changed since the cohort was scored.", "problem")
        store, keys = study.cohort.store, [f"{name} {study.address(job)}" for name in ("mark", "note")]
        mark, note = store.reviews().get(job.case, ("", ""))

        def save() -> None:
            with show.problems():
                store.review(job.case, *(st.session_state[key] or "" for key in keys))

        st.session_state.update(zip(keys, (mark or None, note), strict=True))
        st.segmented_control("Mark", MARKS, key=keys[0], on_change=save, label_visibility="collapsed")
        where = f"kept in {store.name}" if store.path else "kept until the dashboard ends, and in its exports"
        st.text_input(
            "Note",
            key=keys[1],
            on_change=save,
            placeholder=f"A note on this case, {where}",
            label_visibility="collapsed",
        )
