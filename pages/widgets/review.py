"""A cohort's case in the inspector: the way back, and the reviewer's mark and note."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Literal

import streamlit as st

from segsight.errors import InputError
from segsight.library.cohort import Cohort
from segsight.study.study import CaseFiles
from segsight.viewer.sources import digest
from segsight.wording.notes import OUTDATED

from ..state import address, workspace
from ..state.studies import OpenStudy
from ..viewer import components
from ..viewer.routes import accept
from . import notes, show

MARKS = ("Accept", "Unsure", "Reject")
_ONLY_TRIED = "A step that is only tried takes no marks. Open the study with it to mark its results."


def review_bar(opened: OpenStudy, case: CaseFiles, method: str) -> None:
    """Under the viewer. A study of one case has none."""
    if not opened.study.is_cohort:
        return
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.button("Cohort", icon=":material/arrow_back:", on_click=address.go_to, args=("cohort",))
        if (cohort := opened.scored({})) is None:
            show.words("Once the cohort is scored, its cases come worst first and can be marked here.", "quiet")
            return
        if cohort.run.has_changed(case.name):
            show.words("Its files have changed since the cohort was scored.", "problem")
        if method in cohort.methods:
            _review(opened, cohort, case.name, method)
        else:
            show.words(_ONLY_TRIED, "quiet")


def marking(opened: OpenStudy) -> dict[str, object]:
    """What a gallery needs to set marks itself."""
    mine = workspace.mine()

    def save(given: Mapping[str, str]) -> None:
        case = given.get("case", "")
        method = given.get("method", "")
        mark = given.get("mark", "")
        is_open = mine.find(opened.key) is opened
        cohort = opened.scored({}) if is_open else None
        if not cohort or mark not in ("", *MARKS):
            raise InputError("This study is no longer open.")
        if method not in cohort.methods:
            raise InputError(_ONLY_TRIED)
        cohort.review(case, method, "mark", mark)

    return {"marks": MARKS, "save": accept(("marks", opened.key), save), "kept": _where_kept(opened)}


def _where_kept(opened: OpenStudy) -> str:
    if opened.entry.results:
        return f"kept in {opened.entry.results.name}"
    if opened.recent.folder:
        return "kept with your recent studies"
    return "kept until the dashboard ends, and in its exports"


@st.fragment
def _review(opened: OpenStudy, cohort: Cohort, case: str, method: str) -> None:
    if workspace.mine().find(opened.key) is not opened:  # Another tab has removed it.
        st.rerun()
    keys = {part: f"{part}-{digest((opened.key, case, method))}" for part in ("mark", "note")}
    saved = st.session_state.setdefault("saved", {})

    def save(part: Literal["mark", "note"], text: str) -> None:
        if workspace.mine().find(opened.key) is opened:
            cohort.review(case, method, part, text)
            saved[keys[part]] = text

    def marked() -> None:
        with show.problems():
            save("mark", st.session_state[keys["mark"]] or "")

    def load(key: str, stored: str, *, blank: str | None) -> None:
        """Only at first, and when another tab has changed it, so that this never overtakes a click."""
        if key not in st.session_state or saved.get(key) != stored:
            st.session_state[key] = stored or blank
            saved[key] = stored

    with notes.saving_with(keys["note"], partial(save, "note")) as saved_up_to:
        mark, note = cohort.reviews().get((case, method), ("", ""))
        load(keys["mark"], mark, blank=None)
        load(keys["note"], note, blank="")
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.segmented_control("Mark", MARKS, key=keys["mark"], on_change=marked, label_visibility="collapsed")
        if (case, method) in cohort.reviewing.outdated([case]):
            _offer_confirming(partial(save, "mark", saved[keys["mark"]]))
        hint = f"A note on {method} in this case, {_where_kept(opened)}"
        components.note(keys["note"], saved[keys["note"]], saved_up_to, hint)


def _offer_confirming(mark_again: Callable[[], None]) -> None:
    def confirm() -> None:
        with show.problems():
            mark_again()

    hint = "The prediction or the reference was written after this review. Click if it still holds."
    st.button(OUTDATED.capitalize(), icon=":material/history:", help=hint, on_click=confirm, type="primary")
