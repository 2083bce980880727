"""The panel of options, and a button for each way out of a refusal."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from segsight.errors import InputError, Remedy, worded
from segsight.io.transforms.fields import FORMATS
from segsight.options import OPTIONS, Group, Option, Protocol, as_text
from segsight.study.tasks import Task

from ..widgets import show
from ..widgets.questions import open_answers
from . import sources
from .contents import Contents
from .controls import FIELD_FORMATS, control_of, finished, taken
from .draft import option_field, stored_field

_USUAL = ("labels", "metrics", "convention", "tolerance")
_FOLDS = {
    Group.STRUCTURES: "Merge, match and name structures",
    Group.READING: "How the files are read",
    Group.TRANSFORMS: "What the transforms and landmarks mean",
    Group.SCORING: "Lesions, cases and device",
}
_OTHER = Group.SCORING  # The fold for an option whose group has none.


@dataclass(frozen=True)
class Panel:
    """Its controls are filled in last, as they offer what the files hold. ``chosen`` is as the library takes it."""

    places: Mapping[str, DeltaGenerator]
    chosen: Mapping[str, Any]

    @classmethod
    def lay_out(cls, task: Task) -> "Panel":
        offered = task.options
        values = stored_field("options").get() or {}
        head = st.container(horizontal=True, vertical_alignment="center", wrap=False, key="open-head-options")
        places = _places([OPTIONS[name] for name in _USUAL], "usual")
        rare = sorted((one for one in offered if one.name not in _USUAL), key=_order)
        for group, title in _FOLDS.items():
            if members := [one for one in rare if (one.group if one.group in _FOLDS else _OTHER) is group]:
                with (fold := st.expander(title, key=f"fold-{group.name}", on_change="rerun")):
                    # An uploader that is not drawn loses its files.
                    places |= _places([one for one in members if fold.open or one.is_file], group.name)
        given = finished({option.name: values[option.name] for option in offered if option.name in values})
        for option in offered:
            if option.is_file:
                with places.pop(option.name):
                    if paths := sources.source(option.name, option.label, option.help):
                        given.setdefault(option.name, sources.single(paths[0]))
        with head:
            show.words("Options", "lead")
            st.button("Reset options", on_click=_reset, type="tertiary", disabled=not (values or given))
        told = " · ".join(_in_words(OPTIONS[name], value) for name, value in given.items())
        show.words(f"Set: {told}" if told else "None of these is needed to start.", "quiet")
        return cls(places, given)

    def fill(self, contents: Contents) -> None:
        for name, place in self.places.items():
            with place:
                control_of(OPTIONS[name]).draw(option_field(OPTIONS[name]), OPTIONS[name], contents)


def _places(options: Iterable[Option], name: str) -> dict[str, DeltaGenerator]:
    """style.css sets the narrow ones side by side."""
    with st.container(key=f"options-{name}"):
        return {option.name: st.container(key=f"place-{_width(option)}-{option.name}", gap=None) for option in options}


def _order(option: Option) -> tuple[bool, bool]:
    return option.is_switch or option.is_file, _width(option) == "wide"


def _width(option: Option) -> str:
    return "narrow" if control_of(option).narrow and not option.is_file else "wide"


def _in_words(option: Option, value: Any) -> str:
    if value is True:
        return option.label
    if option.name == "by_method":
        return "F" + "; ".join(Protocol(by_method=value).in_words("by_method")).removeprefix("f")
    if option.is_file and isinstance(value, Mapping):
        return f"{option.label}: {len(value)} accepted"
    return f"{option.label}: {Path(value).name if option.is_file else as_text(value)}"


def _reset() -> None:
    stored_field("options").set(None)
    for option in OPTIONS.values():
        if option.is_file:
            sources.forget(option.name)


def _apply(name: str, value: Any) -> None:
    """``value`` is as the form keeps it."""
    if name in ("resample", "reference_geometry"):  # Each excludes the other.
        option_field(OPTIONS["resample"]).set(None)
        option_field(OPTIONS["reference_geometry"]).set(None)
    option_field(OPTIONS[name]).set(value)


def _button(option: Option, value: Any) -> None:
    label = option.label if value is True else f"{option.label} {as_text(value)}"
    label = value if value in FIELD_FORMATS and option.name == "field_format" else label
    label = _in_words(option, value) if option.name == "by_method" else label
    key = f"apply-{option.name}-{value}"
    hint = FORMATS.get(value) if option.name == "field_format" else None
    st.button(show.as_label(label), on_click=_apply, args=(option.name, taken(option, value)), key=key, help=hint)


def _ask(option: Option, contents: Contents) -> None:
    """The option's own control. Its value waits for the button, or the question would go when half answered."""
    waiting = stored_field("remedies").part(option.name, option.label, option.help)
    answer = replace(
        waiting,
        get=lambda: (waiting.get() or [option_field(option).get()])[0],
        set=lambda value: waiting.set([value]),  # In a list, as None is an answer too.
    )

    def use() -> None:
        _apply(option.name, answer.get())
        waiting.set(None)

    with st.container(width=380, gap=None, key=f"place-remedy-{option.name}"):
        control_of(option).draw(answer, option, contents)
    st.button(f"Use {'these' if option.name.endswith('s') else 'this'} {option.name}", on_click=use)


def remedies(offered: Iterable[Remedy], contents: Contents) -> None:
    """With a control where only the user knows the value. A file has its place in the form."""
    with st.container(horizontal=True, vertical_alignment="bottom"):
        settings = {str(setting): setting for remedy in offered for setting in remedy.items()}
        for name, value in settings.values():
            if name not in OPTIONS or OPTIONS[name].is_file:
                continue
            known = FIELD_FORMATS if name == "field_format" else open_answers(name)
            for one in known if value is None else [value]:
                if value is not None or str((name, one)) not in settings:
                    _button(OPTIONS[name], one)
            if value is None and not known:
                _ask(OPTIONS[name], contents)


def refusal(error: InputError, contents: Contents) -> None:
    show.words(worded(error.message), "problem")
    remedies(error.remedies, contents)
