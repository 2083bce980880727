"""The panel of options: the usual ones, folds with the rest, and a line that says which are set."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

import streamlit as st

from segsight.errors import counted
from segsight.options import OPTIONS, Group, Option

from ..state.callbacks import surely
from ..widgets import show
from . import building, drops, sources
from .contents import Contents
from .controls import control_of, in_words
from .drafts import Draft

_USUAL = ("labels", "metrics", "convention", "tolerance")
_FOLDS = {
    Group.STRUCTURES: "Merge, match and name structures",
    Group.READING: "How the files are read",
    Group.TRANSFORMS: "What the transforms and landmarks mean",
    Group.SCORING: "Lesions, cases and device",
}
_OTHER = Group.SCORING  # The fold for an option whose group has none.


def panel(draft: Draft, contents: Contents) -> None:
    """Its controls offer what the files hold."""
    offered = contents.task.options
    with st.container(horizontal=True, vertical_alignment="center", wrap=False, key="open-head-options"):
        show.words("Options", "lead")
        is_untouched = draft.entries.keys().isdisjoint(OPTIONS)
        st.button("Reset options", on_click=surely(partial(_reset, draft)), type="tertiary", disabled=is_untouched)
    _controls([OPTIONS[name] for name in _USUAL], "usual", draft, contents)
    rare = sorted((option for option in offered if option.name not in _USUAL), key=_order)
    for group, title in _FOLDS.items():
        members = [option for option in rare if _fold_of(option) is group]
        if not members:
            continue
        fold = st.expander(title, key=f"fold-{group.name}", on_change="rerun")
        with fold:
            # A closed fold costs nothing, except for its uploaders: one that is not drawn would stop its upload.
            _controls([option for option in members if fold.open or option.is_file], group.name, draft, contents)
    told = _what_is_set(draft, contents)
    show.words(f"Set: {' · '.join(told)}" if told else "None of these is needed to start.", "quiet")


def _fold_of(option: Option) -> Group:
    return option.group if option.group in _FOLDS else _OTHER


def _order(option: Option) -> tuple[bool, bool]:
    """Narrow controls first, and switches and tables last."""
    return option.is_switch or option.is_file, not _is_narrow(option)


def _is_narrow(option: Option) -> bool:
    return control_of(option).narrow and not option.is_file


def _controls(options: Sequence[Option], name: str, draft: Draft, contents: Contents) -> None:
    """style.css sets the narrow ones side by side."""
    with st.container(key=f"options-{name}"):
        for option in options:
            width = "narrow" if _is_narrow(option) else "wide"
            with st.container(key=f"place-{width}-{option.name}", gap=None):
                if option.is_file:
                    _table(option, draft)
                else:
                    control_of(option).draw(draft.option_field(option), option, contents)


def _table(option: Option, draft: Draft) -> None:
    sources.source(draft, option.name, option.label, option.help)
    if held := _held_rows(option, draft):
        sources.held(held, f"{option.name}-rows", partial(draft.put, option.name, value=None))


def _held_rows(option: Option, draft: Draft) -> str:
    """The form itself holds accepted spellings, and the tables of an earlier study. A file replaces its names."""
    rows: Mapping[object, object] | None = draft[option.name].value
    if not rows or (option.name == "names" and draft.paths("names")):
        return ""
    return f"a table of {counted(len(rows), 'structure')}"


def _what_is_set(draft: Draft, contents: Contents) -> list[str]:
    settings = building.settings(contents.task, draft)
    told = []
    for option in contents.task.options:
        if option.is_file:
            if parts := _tables_given(option, draft):
                told.append(f"{option.label}: {' and '.join(parts)}")
        elif option.name in settings:
            told.append(in_words(option, settings[option.name]))
    return told


def _tables_given(option: Option, draft: Draft) -> list[str]:
    entered = draft[option.name]
    parts = [drops.in_words(drop) for drop in entered.drops] or [Path(path).name for path in draft.paths(option.name)]
    if held := _held_rows(option, draft):
        parts.append(held)
    return parts


def _reset(draft: Draft) -> None:
    draft.entries = {name: entered for name, entered in draft.entries.items() if name not in OPTIONS}
