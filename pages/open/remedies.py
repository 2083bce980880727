"""A button for each way out of a refusal, or the option's own control where only the user knows the value."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

import streamlit as st

from segsight.errors import InputError, Remedy, worded
from segsight.io.transforms.fields import FORMATS
from segsight.options import OPTIONS, Option, as_text

from ..state.callbacks import surely
from ..widgets import show
from ..widgets.questions import open_answers
from .contents import Contents
from .controls import FIELD_FORMATS, control_of, in_words, taken
from .drafts import Draft

_RIVALS = {"resample": "reference_geometry", "reference_geometry": "resample"}  # Each excludes the other.


def refusal(draft: Draft, error: InputError, contents: Contents) -> None:
    show.words(worded(error.message), "problem")
    offer(draft, error.remedies, contents)


def offer(draft: Draft, remedies: Iterable[Remedy], contents: Contents) -> None:
    """Those that ask for a file are left out, as it has its place in the form."""
    settings = [setting for remedy in remedies for setting in remedy.items()]
    ways: dict[str, tuple[Option, object]] = {}  # By their text, since a value may be a dictionary.
    for name, value in settings:
        if name not in OPTIONS or OPTIONS[name].is_file:
            continue
        answers: Sequence[object] = [value]
        if value is None:
            answers = _known_answers(name) or [None]
        for answer in answers:
            ways.setdefault(f"{name}-{answer}", (OPTIONS[name], answer))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        for key, (option, answer) in ways.items():
            if answer is None:
                _ask(draft, option, contents)
            else:
                _button(draft, option, answer, f"apply-{key}")


def _known_answers(name: str) -> Sequence[str]:
    if name == "field_format":
        return FIELD_FORMATS
    return open_answers(name)


def _button(draft: Draft, option: Option, value: object, key: str) -> None:
    hint = FORMATS.get(str(value)) if option.name == "field_format" else None
    on_click = surely(partial(_apply, draft, option, taken(option, value)))
    st.button(show.as_label(_label(option, value)), key=key, help=hint, on_click=on_click)


def _label(option: Option, value: object) -> str:
    if value is True or option.name == "by_method":
        return in_words(option, value)
    if option.name == "field_format" and value in FIELD_FORMATS:
        return str(value)
    return f"{option.label} {as_text(value)}"


def _apply(draft: Draft, option: Option, value: object) -> None:
    """``value`` is as the form keeps it."""
    if option.name in _RIVALS:
        draft.put(_RIVALS[option.name], value=None)
    draft.put(option.name, value=value)


def _ask(draft: Draft, option: Option, contents: Contents) -> None:
    """The control's value waits for the button, or the question would go when it is half answered."""
    own = draft.option_field(option)
    waiting = f"answer {option.name}"
    answer = replace(
        own,
        key=f"answer-{own.key}",
        get=lambda: draft.scratch.get(waiting, own.get()),
        set=lambda value: draft.scratch.update({waiting: value}),
    )

    def use() -> None:
        _apply(draft, option, answer.get())
        draft.scratch.pop(waiting, None)

    with st.container(width=380, gap=None, key=f"place-remedy-{option.name}"):
        control_of(option).draw(answer, option, contents)
    pronoun = "these" if option.name.endswith("s") else "this"
    st.button(f"Use {pronoun} {option.name}", on_click=surely(use))
