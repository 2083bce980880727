"""A value in the form with its widget, and the widgets that several kinds of option share."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import streamlit as st

from segsight.options import as_key

from ..state.callbacks import surely

Pair = Sequence[object]  # The two cells of a row.


@dataclass(frozen=True)
class Field:
    """The way to one value of a draft, with the words of its widget. None is a value that is not set.

    ``label`` is shown, unless the field ``is_cell`` of something larger that has a label of its own.
    """

    key: str
    label: str
    get: Callable[[], Any]
    set: Callable[[Any], None]
    help: str = ""
    is_cell: bool = False

    def value_or(self, default: Any) -> Any:
        value = self.get()
        return default if value is None else value

    def part(self, name: str, label: str, help: str = "") -> "Field":
        """One entry of a value that is a dictionary."""

        def put(value: Any) -> None:
            entries = dict(self.get() or {}) | {name: value}
            self.set({key: entry for key, entry in entries.items() if entry is not None} or None)

        return Field(f"{self.key}-{name}", label, lambda: (self.get() or {}).get(name), put, help)

    def item(self, number: int, label: str) -> "Field":
        """One place of a value that is a list, which grows and shrinks at its end."""

        def get() -> Any:
            return dict(enumerate(self.get() or ())).get(number)

        def put(value: Any) -> None:
            items = list(self.get() or ())
            items += [None] * (number + 1 - len(items))
            items[number] = value
            while items and items[-1] is None:
                items.pop()
            self.set(items or None)

        return Field(f"{self.key}-{number}", label, get, put, is_cell=True)

    def show(
        self, widget: Callable[..., Any], shown: Any, convert: Callable[[Any], Any], *arguments: Any, **settings: Any
    ) -> None:
        """Draw one of Streamlit's widgets with the value ``shown``. ``convert`` makes the field's from the widget's."""
        st.session_state[self.key] = shown
        if self.is_cell:
            settings["label_visibility"] = "collapsed"
        elif self.help:
            settings["help"] = self.help
        widget(
            self.label,
            *arguments,
            key=self.key,
            on_change=surely(lambda: self.set(convert(st.session_state[self.key]))),
            **settings,
        )


def heading(field: Field) -> None:
    """The label of a control that is several widgets. It is a declaration's, and never a user's words."""
    st.markdown(f":small[{field.label}]", help=field.help or None)


def switch(field: Field) -> None:
    field.show(st.checkbox, bool(field.get()), lambda is_on: is_on or None)


def text(field: Field, placeholder: str, **settings: Any) -> None:
    field.show(
        st.text_input, field.get() or "", lambda typed: typed.strip() or None, placeholder=placeholder, **settings
    )


def number(field: Field, placeholder: str, default: float | None = None, **settings: Any) -> None:
    """The default is shown, and is not kept as a value."""
    value = field.value_or(default)
    if value is not None:
        value = float(value)
    settings = {"step": 0.1, "format": "%g", "value": None, "placeholder": placeholder} | settings
    field.show(st.number_input, value, lambda typed: None if typed == default else typed, **settings)


def one_of(
    field: Field, titles: Mapping[Any, str], placeholder: str, default: Any = None, *, takes_others: bool = False
) -> None:
    """Without a default, it can be cleared."""
    value = field.value_or(default)
    listed = _with(titles, [value])

    def convert(chosen: Any) -> Any:
        if chosen in (None, default):
            return None
        return chosen if chosen in listed else as_key(chosen)

    field.show(
        st.selectbox,
        value,
        convert,
        list(listed),
        index=None if default is None else 0,
        format_func=lambda key: listed.get(key, str(key)),
        placeholder=placeholder,
        accept_new_options=takes_others,
    )


def several_of(
    field: Field,
    titles: Mapping[Any, str],
    placeholder: str,
    default: Sequence[Any] = (),
    read_typed: Callable[[str], Any] = as_key,
) -> None:
    """Others can be typed, as one case need not have all that a cohort has."""
    values = list(field.value_or(default))
    listed = _with(titles, values)

    def convert(chosen: list[Any]) -> list[Any] | None:
        found = list(dict.fromkeys(one if one in listed else read_typed(one) for one in chosen))
        return None if found == list(default) else found

    field.show(
        st.multiselect,
        values,
        convert,
        list(listed),
        format_func=lambda key: listed.get(key, str(key)),
        placeholder=placeholder,
        accept_new_options=True,
        wrap=True,
    )


def _with(titles: Mapping[Any, str], values: Sequence[Any]) -> dict[Any, str]:
    """A value that was typed must be among its list's entries."""
    return dict(titles) | {value: str(value) for value in values if value is not None and value not in titles}


def rows(field: Field, cells: Mapping[str, Callable[[Field], None]], between: str) -> None:
    """A list of pairs, with an empty one at its end to fill in. ``cells`` draws each of the two, by its label."""
    count = len(field.get() or ())
    for row in range(count + 1):
        pair = field.item(row, field.label)
        with st.container(horizontal=True, gap="xsmall", vertical_alignment="center", wrap=False):
            for column, (label, draw) in enumerate(cells.items()):
                if column:
                    st.text(between, width="content")
                draw(pair.item(column, f"{label}, row {row + 1}"))
            st.button(
                f"Delete row {row + 1}",
                key=f"row-delete-{pair.key}",
                icon=":material/close:",
                type="tertiary",
                disabled=row == count,
                on_click=_delete,
                args=(field, row),
            )


def _delete(field: Field, row: int) -> None:
    field.set([pair for number, pair in enumerate(field.get() or ()) if number != row] or None)


def whole_rows(pairs: Sequence[Pair | None] | None) -> list[tuple[object, object]]:
    """Those that are filled in."""
    return [(pair[0], pair[1]) for pair in pairs or () if pair and len(pair) == 2 and None not in pair]
