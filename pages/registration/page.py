"""The registration page."""

from functools import partial

import streamlit as st

from segsight.errors import InputError
from segsight.registration import pictures
from segsight.registration.baseline import BEFORE
from segsight.registration.result import Registration

from ..case import scores_table
from ..case.panels import steer
from ..state import address, cache
from ..widgets import readings, show
from ..widgets.drawing import pick_drawing
from ..widgets.pickers import Shown, changes_bar, pick_case, pick_protocol
from ..widgets.review import review_bar
from ..widgets.selection import pick_beside, pick_method, select
from ..widgets.slices import viewer
from .panels import Panels
from .reading import pick_reading
from .scene import registration_scene


def page() -> None:
    with show.screen():
        with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall", key="controls"):
            shown, case = pick_case("registration")
            places = st.container(), st.container(horizontal=True, width="content", gap="xsmall")
            pick_protocol(shown)
            drawing = pick_drawing(with_percentile=False)
            reading = st.container(width="content")
        study, opened = shown.study, shown.opened
        request = cache.Request.of(study, case)
        headline, messages = st.container(gap="xsmall"), st.container(gap="xsmall", key="messages")
        with messages, st.spinner("Warping and scoring", show_time=True):
            changes_bar(shown)
            address.imply()
            try:
                registration = cache.registration(request)
            except InputError as error:
                show.problem(error)
                review_bar(opened, case, pick_method(study.judged_methods, places[1]))
                return
            readable = list(registration.methods)
            default = next((name for name in readable if name != BEFORE), None)
            method = pick_method([*readable, *registration.errors], places[1], default)
            for name, cause in registration.errors.items():
                show.unscored(name, cause)
            if method in registration.errors:
                review_bar(opened, case, method)
                return
            beside = pick_beside(readable, method, places[1], BEFORE)
            selection = select(request, method, beside, drawing, places[0]) if method in registration.aligned else None
            _notes(shown, registration, method)
        with reading:
            pick_reading(shown, registration, method)

        methods, panels = [one for one in (beside, method) if one], Panels(registration, method, selection)
        with st.container(horizontal=True, wrap=False, key="stage"):
            with st.container(gap="xsmall", key="picture"):
                if pictures.drawing_grid(registration):
                    scene = registration_scene(request, methods, selection)
                    viewer(scene, "registration-viewer", partial(steer, selection) if selection else None)
                show.words(registration.reading(method), "quiet")
                review_bar(opened, case, method)
                show.about(opened.about)
            with st.container(gap=None, key="panels"):
                panels.beside_the_viewer(methods)
        with headline:
            panels.headline()
    panels.all_methods()
    if selection:
        notes = dict.fromkeys(note for name in readable for note in registration.method_notes(name, with_advice=False))
        scores_table.all_structures(selection, (*registration.input_notes, *notes))


def _notes(shown: Shown, registration: Registration, method: str) -> None:
    """Of a cohort's pair, the advice is that from all its pairs, once they are scored."""
    show.notes((*registration.input_notes, *registration.reading_notes(method)))
    judged = shown.cohort if shown.study.is_cohort else registration
    if judged and method in judged.advice:
        readings.offer(shown, {method: judged.advice[method]})
