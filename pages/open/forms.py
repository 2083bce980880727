"""The form of each task: its boxes for files and, below them, what was understood beside the options."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from segsight.study.roles import ROLES
from segsight.study.tasks import REGISTRATION, SEGMENTATION, Task

from ..server import access
from . import drafts, drops, leftovers, options, preview
from .contents import Contents
from .drafts import MANIFEST, RATERS, Draft
from .sources import source
from .welcome import welcome

_PANEL_WIDTHS = (4, 3)
_REGISTRATION_ROWS = (
    ("fixed", "fixed_labels", "fixed_landmarks", "mask"),
    ("moving", "moving_labels", "moving_landmarks", MANIFEST),
    ("transform", "inverse", "warped_labels", "warped"),
)


@dataclass(frozen=True)
class Form:
    """``is_ready`` says from the names of the fields that have files whether they could make a study."""

    title: str
    boxes: Callable[[Draft], None]
    is_ready: Callable[[Collection[str]], bool]


def _segmentation_boxes(draft: Draft) -> None:
    columns = st.container(key="open-sources").columns(len(SEGMENTATION.roles))
    for column, role in zip(columns, SEGMENTATION.roles, strict=True):
        with column:
            source(draft, role.name, role.label, role.help)
    if access.is_owner():  # A manifest names other files, so it is never taken from an upload.
        hint = "Or a manifest: a table with the columns case, method, reference, prediction and image"
        draft.path_field(MANIFEST, "Manifest").show(st.text_input, draft[MANIFEST].typed, str, placeholder=hint)


def _has_both_sides(given: Collection[str]) -> bool:
    return MANIFEST in given or ("reference" in given and ("prediction" in given or RATERS in given))


def _registration_boxes(draft: Draft) -> None:
    place = st.container(key="open-sources", gap="xsmall")
    for row in _REGISTRATION_ROWS:
        for column, name in zip(place.columns(len(row), gap="xsmall"), row, strict=True):
            with column:
                _registration_box(draft, name)


def _registration_box(draft: Draft, name: str) -> None:
    if name == MANIFEST:
        if access.is_owner():  # A manifest names other files, so it is never taken from an upload.
            source(draft, name, "Or a manifest, for many pairs", droppable=False)
    elif ROLES[name].of_method:
        source(draft, name, f"{ROLES[name].label}, one for each method")
    else:
        source(draft, name, ROLES[name].label)


FORMS = {
    SEGMENTATION: Form("Segmentations", _segmentation_boxes, _has_both_sides),
    REGISTRATION: Form("Registrations", _registration_boxes, bool),
}


def show_form(task: Task) -> DeltaGenerator:
    """Returns the place for the recent studies."""
    form = FORMS[task]
    draft = drafts.of_task(task)
    drops.collect(draft)
    leftovers.follow_the_reference(task, draft)
    form.boxes(draft)
    given = [name for name in (MANIFEST, *(role.name for role in task.roles)) if draft.paths(name)]
    left, right = st.columns(_PANEL_WIDTHS, border=True)
    with left, st.container(gap="small", key="open-files"):
        head = preview.Head.lay_out()
        with st.container():
            leftovers.offer_back(draft)
        if form.is_ready(given):
            contents = preview.show_study(task, draft, head)
        else:
            contents = Contents(task)
            welcome(task, draft, head)
    draft.is_submitted = False  # Had it been possible, the study would have been opened by now.
    with right, st.container(gap="xsmall"):
        options.panel(draft, contents)
    return left
