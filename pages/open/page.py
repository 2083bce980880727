"""The Open page: a form for each kind of study, and the recent ones."""

from contextlib import suppress
from functools import partial
from pathlib import Path

import streamlit as st

from segsight.errors import InputError

from ..server import access
from ..state import address, workspace
from ..state.callbacks import surely
from ..widgets.choices import linked
from . import browsing, drafts, forms, recent, saved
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
            if drafts.of_task(task).entries:
                clear = surely(partial(drafts.start_again, task.name))
                top.button("Clear the form", type="tertiary", on_click=clear)
        else:
            rest = saved.show_form()
        with rest, st.container(gap="xsmall"):
            recent.show_studies()
    browsing.dialog()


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
