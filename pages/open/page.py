"""The Open page: a form for each kind of study, and the recent ones."""

from contextlib import suppress
from functools import partial
from pathlib import Path

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from segsight.errors import InputError

from ..server import access
from ..state import address, workspace
from ..state.callbacks import surely
from ..widgets.choices import linked
from . import browsing, drafts, forms, recent, saved, unfinished
from .drafts import Draft
from .refill import can_refill


def page() -> None:
    address.resume(lambda study: not study)
    if left := address.take_the_view_left():
        drafts.withdraw_clicks()
        _refill_if_unscored(left.study)
    tasks = {form.title: task for task, form in forms.FORMS.items()}
    titles = [*tasks, saved.TITLE] if access.is_owner() else list(tasks)
    st.html(Path(__file__).with_name("style.css"))
    with st.container(key="open", gap="small"):
        top = st.container(horizontal=True, horizontal_alignment="distribute", vertical_alignment="center")
        with top:
            title = linked.segmented("opening", "What to open", titles, size="medium")
        address.write()
        if task := tasks.get(title):
            rest = forms.show_form(task)
            _offer_clearing(drafts.of_task(task), top)
        else:
            rest = saved.show_form()
        with rest, st.container(gap="xsmall"):
            recent.show_studies()
        unfinished.take_on_scoring()
        if task:
            _scroll_up_once_filled(drafts.of_task(task))
    browsing.dialog()


def _offer_clearing(draft: Draft, place: DeltaGenerator) -> None:
    if draft.entries:
        clear = surely(partial(drafts.start_again, draft.name))
        place.button("Clear the form", key="open-clear", type="tertiary", on_click=clear)


def _scroll_up_once_filled(draft: Draft) -> None:
    """The buttons that fill a form lie below it. The browser runs a script again only when its text changes."""
    if draft.inherited:
        script = f"<script>/* {id(draft)} */ document.querySelector('[data-testid=stMain]').scrollTo(0, 0)</script>"
        st.container(key="open-scrolling").html(script, unsafe_allow_javascript=True)


def _refill_if_unscored(key: str) -> None:
    """Whoever comes from a cohort that has no scores has come to mend it, and its form shows how."""
    mine = workspace.mine()
    opened = mine.find(key)
    if opened is None or key in mine.samples or not opened.study.is_cohort:
        return
    if drafts.of_task(opened.study.task).entries or not can_refill(opened):
        return
    with suppress(InputError):  # Its own page has said that its options are not valid.
        cohort = opened.scored(opened.entry.changes) or opened.scored({})
        if cohort is None or not cohort.has_scores:
            recent.edit(opened)
