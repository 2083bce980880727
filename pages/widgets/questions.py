"""A scored study's open questions, each with the answers that can be given on its page."""

from collections.abc import Mapping, Sequence
from typing import Any

import streamlit as st

from segsight.errors import InputError, Remedy, worded
from segsight.options import OPTIONS, Protocol, as_text

from ..state import address
from . import show
from .pickers import Shown


def offer(shown: Shown, questions: Mapping[str, str]) -> None:
    """By method. Methods that have one question get one answer."""
    for question in dict.fromkeys(questions.values()):
        methods = [method for method in questions if questions[method] == question]
        remedies = _for_one_method(getattr(question, "remedies", ()), methods[0])
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", wrap=False):
            show.words(worded(question) if remedies else show.in_words(question), "problem")
            for name, value in dict.fromkeys(setting for remedy in remedies for setting in remedy.items()):
                _answer_with(shown, methods, name, value)


def _for_one_method(remedies: Sequence[Remedy], method: str) -> list[Remedy]:
    own = (remedy["by_method"][method] if remedy.get("by_method") else remedy for remedy in remedies)
    return [remedy for remedy in own if all(name in OPTIONS and OPTIONS[name].by_method for name in remedy)]


def _answer_with(shown: Shown, methods: Sequence[str], name: str, value: Any) -> None:
    """A button for each value that is known, or else a field."""
    option, key = OPTIONS[name], f"answer-{name}-{'-'.join(methods)}"

    def answer(chosen: Any) -> None:
        protocol: Protocol = shown.study.protocol
        try:
            for method in methods:
                protocol = protocol.with_method_options(method, **{name: chosen})
        except InputError as error:
            show.problem(error)
            return
        address.edit(by_method=protocol.by_method_text)

    for one in option.choices if value is None else [value]:
        label = option.label if one is True else f"{option.label} {as_text(one)}"
        st.button(show.as_label(label), key=f"{key}-{one}", on_click=answer, args=(one,))
    if value is None and not option.choices:
        st.text_input(
            option.label, key=key, help=option.help, width=160, on_change=lambda: answer(st.session_state[key] or None)
        )
