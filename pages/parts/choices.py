"""Widgets whose values survive a change of page and, where they are linked, stand in the address bar."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, TypeVar

import streamlit as st

Value = TypeVar("Value")


def current(name: str, default: Any = None) -> Any:
    return st.session_state.get(f"choice:{name}", default)


def choose(**values: Any) -> None:
    for name, value in values.items():
        st.session_state[f"choice:{name}"] = value


def linked_value(name: str, parse: Callable[[str], Any] = str) -> Any:
    """The choice, after taking over what the address says if that has changed, as by a link or by going back."""
    in_address = st.query_params.get(name)
    if in_address is not None and in_address != st.session_state.get(f"address:{name}"):
        st.session_state[f"address:{name}"] = in_address
        with suppress(ValueError):
            choose(**{name: parse(in_address)})
    return current(name)


def link(name: str, value: object) -> None:
    st.session_state[f"address:{name}"] = str(value)
    st.session_state["addressed"][name] = str(value)


def write_address() -> None:
    """Once for all linked choices, so that one click is one step in the browser's history."""
    if st.query_params.to_dict() != st.session_state["addressed"]:
        st.query_params.from_dict(st.session_state["addressed"])


def _widget(
    widget: Callable[..., Any], name: str, value: Value, linked: bool, *arguments: Any, **settings: Any
) -> Value:
    key = f"widget-{name}"
    choose(**{name: value})
    st.session_state[key] = value
    widget(*arguments, key=key, on_change=lambda: choose(**{name: st.session_state[key]}), **settings)
    if linked:
        link(name, value)
    return value


def one_of(
    name: str,
    label: str,
    options: Sequence[Value],
    default: Value | None = None,
    *,
    linked: bool = False,
    widget: Callable[..., Any] = st.selectbox,
    **settings: Any,
) -> Value:
    value = linked_value(name) if linked else current(name)
    value = value if value in options else options[0] if default is None else default
    return _widget(widget, name, value, linked, label, options, **settings)


def number(
    name: str,
    label: str,
    default: float,
    low: float,
    high: float,
    *,
    linked: bool = False,
    widget: Callable[..., Any] = st.number_input,
    **settings: Any,
) -> float:
    value = linked_value(name, float) if linked else current(name)
    value = float(value if value is not None and low <= value <= high else default)
    return _widget(widget, name, value, linked, label, float(low), float(high), **settings)


def text(name: str, label: str, **settings: Any) -> str:
    return _widget(st.text_input, name, current(name, ""), False, label, **settings).strip()


def flag(name: str, label: str, *, linked: bool = False) -> bool:
    value = linked_value(name, lambda word: word == "True") if linked else current(name)
    return _widget(st.checkbox, name, bool(value), linked and bool(value), label)


def go_to(page: str, **values: Any) -> None:
    """From a widget's callback: show another page, with these choices."""
    choose(**values)
    st.session_state["going to"] = page
