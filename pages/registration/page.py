"""The Registration page's layout: the pickers, a headline, the viewer with its panels, and then the tables."""

from functools import partial

import streamlit as st

from segsight.errors import InputError
from segsight.registration import pictures
from segsight.registration.baseline import BEFORE
from segsight.registration.result import Registration

from ..case import scores_table
from ..case.steering import steer
from ..state import address, cache
from ..widgets import readings, show
from ..widgets.drawing import pick_drawing
from ..widgets.pickers import Shown, changes_bar, pick_case, pick_protocol
from ..widgets.review import review_bar
from ..widgets.selection import Selection, Slots, pick_beside, pick_method, select
from ..widgets.slices import viewer
from . import headline, methods_table
from .panels import Panels
from .reading import pick_reading
from .scene import registration_scene


def page() -> None:
    with show.screen():
        with show.controls():
            shown, case = pick_case("registration")
            slots = Slots.reserve()
            pick_protocol(shown)
            drawing = pick_drawing(with_percentile=False)
            reading_menu = st.container(width="content")
        request = cache.Request.of(shown.study, case)

        top = st.container(gap="xsmall")
        with st.container(gap="xsmall", key="messages"), st.spinner("Warping and scoring", show_time=True):
            changes_bar(shown)
            address.imply()
            method = _scored_method(shown, request, slots)
            if method is None:
                return
            registration = cache.registration(request)
            beside = pick_beside(list(registration.methods), method, slots, BEFORE)
            has_labels = method in registration.aligned
            selection = select(request, method, beside, drawing, slots) if has_labels else None
            _notes(shown, registration, method)
        with reading_menu:
            pick_reading(shown, registration, method)

        methods = [beside, method] if beside else [method]
        panels = Panels(registration, method, selection)
        with st.container(horizontal=True, wrap=False, key="stage"):
            with st.container(gap="xsmall", key="picture"):
                _viewer(request, methods, selection)
                show.words(registration.reading(method), "quiet")
                review_bar(shown.opened, case, method)
                show.about(shown.opened.about)
            with st.container(gap=None, key="panels"):
                panels.chart(methods)
                panels.tabs()
        with top:
            headline.sentence(registration, method, panels.follow)
            headline.scores(registration, method)

    methods_table.all_methods(registration)
    if selection:
        scores_table.all_structures(selection, _notes_for_exports(registration))


def _scored_method(shown: Shown, request: cache.Request, slots: Slots) -> str | None:
    """The chosen method. If it cannot be scored, the page says why instead, and the pair can still be marked."""
    try:
        registration = cache.registration(request)
    except InputError as error:
        show.problem(error)
        method = pick_method(shown.study.judged_methods, slots)
    else:
        first_readable = next((name for name in registration.methods if name != BEFORE), None)
        method = pick_method([*registration.methods, *registration.errors], slots, first_readable)
        for name, cause in registration.errors.items():
            show.unscored(name, cause)
        if method not in registration.errors:
            return method
    review_bar(shown.opened, request.case, method)
    return None


def _viewer(request: cache.Request, methods: list[str], selection: Selection | None) -> None:
    if not pictures.drawing_grid(cache.registration(request)):
        return
    on_event = partial(steer, selection) if selection else None
    viewer(registration_scene(request, methods, selection), "registration-viewer", on_event)


def _notes_for_exports(registration: Registration) -> tuple[str, ...]:
    """Those on the inputs, and then every method's, each once."""
    of_methods = [note for name in registration.methods for note in registration.method_notes(name, with_advice=False)]
    return (*registration.input_notes, *dict.fromkeys(of_methods))


def _notes(shown: Shown, registration: Registration, method: str) -> None:
    """Of a cohort's pair, the advice is that from all its pairs, once they are scored."""
    show.notes((*registration.input_notes, *registration.reading_notes(method)))
    judged = shown.cohort if shown.study.is_cohort else registration
    if judged and method in judged.advice:
        readings.offer(shown, {method: judged.advice[method]})
