"""How a method's transform is read, and the controls that choose another reading."""

from collections.abc import Mapping
from typing import Any

import streamlit as st

from segsight.io.tables.landmarks import SPACES
from segsight.io.transforms.affines import MATRIX_FORMATS, StoredMatrix
from segsight.io.transforms.fields import CHANGES, FORMATS, Reading, StoredField
from segsight.options import OPTIONS
from segsight.registration.result import Registration

from ..widgets import show
from ..widgets.choices import linked
from ..widgets.pickers import Shown
from ..widgets.readings import choose


def pick_reading(shown: Shown, registration: Registration, method: str) -> None:
    if registration.matched_landmarks or any(step.format for step in registration.methods[method].steps):
        with st.popover("Read as", key="reading"), st.container(width=420, gap="small"):
            _controls(shown, registration, method)


def _controls(shown: Shown, registration: Registration, method: str) -> None:
    steps, protocol = registration.methods[method].steps, shown.study.protocol.of_method(method)
    fields, matrices = ([one for one in steps if isinstance(one.stored, kind)] for kind in (StoredField, StoredMatrix))

    def one_of(name: str, meanings: Mapping[str, str], now: str | None, written: Any = str) -> None:
        linked.shown(
            name,
            OPTIONS[name].label,
            list(meanings),
            now,
            format_func=lambda key: f"{key}: {meanings[key]}",
            on_change=lambda chosen: choose(shown, method, {name: written(chosen)}),
        )

    def switch(name: str) -> None:
        key, option = f"reading-{name}", OPTIONS[name]
        st.session_state[key] = getattr(protocol, name)
        st.checkbox(
            option.label,
            key=key,
            help=option.help,
            on_change=lambda: choose(shown, method, {name: st.session_state[key]}),
        )

    if fields:
        now = Reading.parse(fields[0].format)
        one_of("field_format", FORMATS, now.format, lambda kind: str(Reading(kind, now.changes)))
        linked.shown(
            "field-changes",
            "The field is also",
            list(CHANGES),
            list(now.changes),
            widget=st.pills,
            selection_mode="multi",
            help="; ".join(f"{name}: {words}" for name, words in CHANGES.items()),
            on_change=lambda changes: choose(shown, method, {"field_format": "+".join([now.format, *changes])}),
        )
    if matrices:
        one_of("matrix_format", MATRIX_FORMATS, matrices[0].format)
        switch("invert")
    if len(steps) > 1:
        switch("reverse_chain")
    if steps:
        show.words(f"These hold for {method} alone, in all its pairs.", "quiet")
    if (points := registration.fixed.landmarks) and not points.stated:
        one_of("landmark_space", SPACES, protocol.landmark_space or "voxel")
    if points:
        switch("reverse_landmarks")
