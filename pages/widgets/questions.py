"""A scored study's open questions, each with the answers that can be given on its page."""

from collections.abc import Mapping, Sequence

import streamlit as st

from segsight.errors import InputError, Remedy, listed, worded
from segsight.options import OPTIONS, Protocol, as_text

from ..state import address
from . import show
from .pickers import Shown


def offer(shown: Shown, questions: Mapping[str, str]) -> None:
    """By method. One is asked at a time, first those that can be answered here. Methods may share it."""
    if not questions:
        return
    offered = {method: _for_one_method(getattr(one, "remedies", ()), method) for method, one in questions.items()}
    first = min(questions, key=lambda method: not offered[method])
    question = questions[first]
    remedies = offered[first]
    methods = [method for method in questions if questions[method] == question]
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", wrap=False):
        show.words(worded(question) if remedies else show.in_words(question), "problem")
        for remedy in remedies:
            _answer_with(shown, methods, remedy)
    if waiting := [method for method in questions if method not in methods]:
        show.words(f"Further questions follow, on {listed(waiting)}.", "quiet")


def _for_one_method(remedies: Sequence[Remedy], method: str) -> list[Remedy]:
    """Those that set only options which a method can have for itself. No others can be changed on a study's pages."""
    own = (remedy["by_method"][method] if remedy.get("by_method") else remedy for remedy in remedies)
    return [remedy for remedy in own if all(name in OPTIONS and OPTIONS[name].by_method for name in remedy)]


def _answer_with(shown: Shown, methods: Sequence[str], remedy: Remedy) -> None:
    """A button for each answer that is known, or else a field."""
    (name, value), *further = remedy.items()
    option = OPTIONS[name]
    key = f"answer-{'-'.join([*remedy, *methods])}"

    def answer(chosen: object) -> None:
        protocol: Protocol = shown.study.protocol
        try:
            for method in methods:
                protocol = protocol.with_method_options(method, **{**remedy, name: chosen})
        except InputError as error:
            show.problem(error)
            return
        address.edit(by_method=protocol.by_method_text)

    known_answers = open_answers(name) if value is None else [value]
    for one in known_answers:
        label = ", ".join(_worded(*setting) for setting in [(name, one), *further]).capitalize()
        st.button(show.as_label(label), key=f"{key}-{one}", on_click=answer, args=(one,))
    if value is None and not option.choices:
        st.text_input(
            option.label, key=key, help=option.help, width=160, on_change=lambda: answer(st.session_state[key] or None)
        )


def _worded(name: str, value: object) -> str:
    label = OPTIONS[name].label
    if value is True:
        return label
    return f"{label} {as_text(value)}"


def open_answers(name: str) -> Sequence[str]:
    """An option's choices that could answer a question. Calling values scores does not say where to cut them."""
    return [choice for choice in OPTIONS[name].choices if (name, choice) != ("values", "scores")]
