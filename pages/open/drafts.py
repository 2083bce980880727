"""What has been entered into the Open page's forms. It names files, so it is kept in the tab and not in the address.

Widgets only edit a draft, and a study is made from the draft alone. So nothing depends on which widgets are showing.
"""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import streamlit as st

from segsight.errors import InputError
from segsight.options import OPTIONS, Option
from segsight.study.metadata import Metadata
from segsight.study.roles import ROLES
from segsight.study.tasks import Task

from .fields import Field

# The fields that are neither a role nor an option.
MANIFEST = "manifest"
RESULTS = "results"
RATERS = "raters"  # The one role that is shared by all methods and yet takes several paths.


@dataclass(frozen=True)
class Drop:
    """Dropped files, in a folder of their own. ``repeated`` is a name that several of them had."""

    folder: Path
    repeated: str = ""


@dataclass(frozen=True)
class Entered:
    """What one field holds. Files are ``typed`` as paths or dropped. An option's ``value`` is its control's."""

    typed: str = ""
    drops: tuple[Drop, ...] = ()
    value: Any = None


@dataclass(eq=False)
class Draft:
    """One form. Its ``name`` sets its widgets apart from those of the others."""

    name: str
    entries: dict[str, Entered] = field(default_factory=dict)
    """By the name of a role, of an option or of one of the further fields. None is empty."""
    inherited: Mapping[str, Entered] = field(default_factory=dict)
    """The entries as an example or an earlier study filled them in."""
    metadata: Metadata | None = None
    """The attributes that were added to that study's cases after it was scored."""
    reference: Path | None = None
    """The place of the files that the entries were given for."""
    set_aside: dict[str, Entered] = field(default_factory=dict)
    """The entries that were cleared when that changed."""
    refused_drops: dict[str, InputError] = field(default_factory=dict)
    uploaders: dict[str, str] = field(default_factory=dict)
    scratch: dict[str, Any] = field(default_factory=dict)
    """What is on its way to an entry: half an answer, or suggestions that are not yet accepted."""
    is_submitted: bool = False
    """Whether its main button was clicked, and the page has yet to act on that."""

    def __getitem__(self, name: str) -> Entered:
        return self.entries.get(name, Entered())

    def put(self, name: str, **parts: Any) -> None:
        """Change some parts of one field's entry."""
        self.entries[name] = replace(self[name], **parts)
        if self.entries[name] == Entered():
            del self.entries[name]

    def paths(self, name: str) -> list[str]:
        """The folders of a field's drops, or else the paths that are typed into it."""
        entered = self[name]
        if entered.drops:
            return [str(drop.folder) for drop in entered.drops]
        parts = [entered.typed]
        if takes_several(name):
            parts = entered.typed.split(";")
        return [part.strip().strip("\"'") for part in parts if part.strip()]

    def uploader_key(self, name: str) -> str:
        """Only an uploader with a new key is empty. A field gets one when its entry in ``uploaders`` is deleted."""
        return self.uploaders.setdefault(name, f"upload-{name}-{secrets.token_hex(4)}")

    def path_field(self, name: str, label: str) -> Field:
        key = f"path-{self.name}-{name}"
        return Field(key, label, lambda: self[name].typed, lambda typed: self.put(name, typed=typed), is_cell=True)

    def option_field(self, option: Option) -> Field:
        return Field(
            f"option-{self.name}-{option.name}",
            option.label,
            lambda: self[option.name].value,
            lambda value: self.put(option.name, value=value),
            option.help,
        )

    def submit(self) -> None:
        """The click is only noted. Text that was typed a moment before may come with it, and has yet to be read."""
        self.is_submitted = True


def takes_several(name: str) -> bool:
    """Whether a field has a path or a drop for each method, or for each rater."""
    return name == RATERS or (name in ROLES and ROLES[name].of_method)


def label_of(name: str) -> str:
    """A field's name in a sentence."""
    if name in OPTIONS:
        return OPTIONS[name].label
    return {RESULTS: "Results file", RATERS: "Other raters"}.get(name, name.replace("_", " ").capitalize())


def _drafts() -> dict[str, Draft]:
    return st.session_state.setdefault("drafts", {})


def named(name: str) -> Draft:
    return _drafts().setdefault(name, Draft(name))


def of_task(task: Task) -> Draft:
    """Each task has its own, so that nothing given for one kind of files reaches another."""
    return named(task.name)


def start_again(name: str, inherited: Mapping[str, Entered] | None = None) -> Draft:
    """Replace a draft by an empty one, or by one that is filled in."""
    entries = dict(inherited or {})
    _drafts()[name] = Draft(name, entries, inherited=dict(entries))
    return named(name)


def withdraw_clicks() -> None:
    """A click that the user did not wait for must not act when they come back to the page."""
    for draft in _drafts().values():
        draft.is_submitted = False


def dropped_folders() -> list[Path]:
    """Those of all this tab's forms."""
    entries = [one for draft in _drafts().values() for one in (*draft.entries.values(), *draft.set_aside.values())]
    return [drop.folder for entered in entries for drop in entered.drops]
