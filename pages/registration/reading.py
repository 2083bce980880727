"""How a method's transform is read, and the controls that choose another reading."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import streamlit as st

from segsight.io.tables.landmarks import SPACES
from segsight.io.transforms.affines import MATRIX_FORMATS, StoredMatrix
from segsight.io.transforms.fields import CHANGES, FORMATS, Reading, StoredField
from segsight.options import OPTIONS, Protocol
from segsight.registration.result import Registration

from ..widgets import show
from ..widgets.choices import bind, linked
from ..widgets.pickers import Shown
from ..widgets.readings import choose


def pick_reading(shown: Shown, registration: Registration, method: str) -> None:
    """There is a menu only where something could be read in another way."""
    steps = registration.methods[method].steps
    if not (registration.matched_landmarks or any(step.format for step in steps)):
        return
    controls = _Controls(shown, method)
    fields = [step for step in steps if isinstance(step.stored, StoredField)]
    matrices = [step for step in steps if isinstance(step.stored, StoredMatrix)]
    with st.popover("Read as", key="reading"), st.container(width=420, gap="small"):
        if fields:
            controls.field(Reading.parse(fields[0].format))
        if matrices:
            controls.one_of("matrix_format", MATRIX_FORMATS, matrices[0].format)
            controls.switch("invert")
        if len(steps) > 1:
            controls.switch("reverse_chain")
        if steps:
            show.words(f"These hold for {method} alone, in all its pairs.", "quiet")
        if landmarks := registration.fixed.landmarks:
            if not landmarks.stated:
                controls.one_of("landmark_space", SPACES, controls.protocol.landmark_space or "voxel")
            controls.switch("reverse_landmarks")


@dataclass(frozen=True)
class _Controls:
    """Widgets that each set one option of a method's reading."""

    shown: Shown
    method: str

    @property
    def protocol(self) -> Protocol:
        return self.shown.study.protocol.of_method(self.method)

    def _set(self, option: str, value: object) -> None:
        choose(self.shown, self.method, {option: value})

    def one_of(
        self, option: str, meanings: Mapping[str, str], now: str | None, as_value: Callable[[str], str] = str
    ) -> None:
        """``as_value`` makes the option's value from the choice."""
        linked.shown(
            option,
            OPTIONS[option].label,
            list(meanings),
            now,
            format_func=lambda choice: f"{choice}: {meanings[choice]}",
            on_change=lambda choice: self._set(option, as_value(choice)),
        )

    def switch(self, option: str) -> None:
        is_on = getattr(self.protocol, option)
        key, on_change = bind(f"reading-{option}", is_on, lambda chosen: self._set(option, chosen))
        st.checkbox(OPTIONS[option].label, key=key, help=OPTIONS[option].help, on_change=on_change)

    def field(self, now: Reading) -> None:
        """One option holds both a field's format and its changes, so each widget keeps the other's part."""
        self.one_of("field_format", FORMATS, now.format, lambda chosen: str(Reading(chosen, now.changes)))
        linked.shown(
            "field-changes",
            "The field is also",
            list(CHANGES),
            list(now.changes),
            widget=st.pills,
            selection_mode="multi",
            help="; ".join(f"{name}: {words}" for name, words in CHANGES.items()),
            on_change=lambda changes: self._set("field_format", "+".join([now.format, *changes])),
        )
