"""Advice that a registration's files may be misread, with a button for each reading that fits better."""

from collections.abc import Mapping

import streamlit as st

from segsight.errors import worded
from segsight.options import OPTIONS, as_text
from segsight.registration.check import Advice
from segsight.registration.readings import Options

from ..state import address
from . import show
from .pickers import Shown, change_method


def choose(shown: Shown, method: str, options: Options) -> None:
    """From a widget's callback. The landmarks are every method's."""
    if own := {name: value for name, value in options.items() if OPTIONS[name].by_method}:
        change_method(shown, method, **own)
    address.edit(**{name: as_text(value) for name, value in options.items() if name not in own})


def offer(shown: Shown, advice: Mapping[str, Advice]) -> None:
    for method, one in advice.items():
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", wrap=False):
            show.words(worded(one.text), "problem")
            labels = ["Read it that way"] if len(one.readings) == 1 else ["Read it the first way", "The second way"]
            for number, (label, options) in enumerate(zip(labels, one.readings, strict=False)):
                st.button(label, key=f"advice-{number}-{method}", on_click=choose, args=(shown, method, options))
