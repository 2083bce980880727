"""Widgets over values that are kept as text: in the view or, for the Open page's form, in the tab."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar

import streamlit as st

from ..state import address

Value = TypeVar("Value")


def _as_text(value: object) -> str:
    return repr(value).removesuffix(".0") if isinstance(value, float) else str(value)


@dataclass(frozen=True)
class Choices:
    read: Callable[[str], str | None]
    write: Callable[..., None]

    def _widget(self, widget: Callable[..., Any], name: str, value: Value, *arguments: Any, **settings: Any) -> Value:
        key = f"widget-{name}"
        choose = settings.pop("on_change", lambda chosen: self.write(**{name: _as_text(chosen)}))
        st.session_state[key] = value
        widget(*arguments, key=key, on_change=lambda: choose(st.session_state[key]), **settings)
        return value

    def one_of(
        self,
        name: str,
        label: str,
        options: Sequence[Value],
        default: Value | None = None,
        *,
        widget: Callable[..., Any] = st.selectbox,
        **settings: Any,
    ) -> Value:
        wanted, unchosen = self.read(name), options[0] if default is None else default
        value = next((option for option in options if _as_text(option) == wanted), unchosen)
        return self._widget(widget, name, value, label, options, **settings)

    def shown(
        self,
        name: str,
        label: str,
        options: Sequence[Any],
        value: Value,
        *,
        widget: Callable[..., Any] = st.selectbox,
        **settings: Any,
    ) -> Value:
        """A list whose value the caller has worked out, and whose ``on_change`` gets the new one."""
        return self._widget(widget, name, value, label, options, **settings)

    def segmented(self, name: str, label: str, options: Sequence[str], default: str | None = None, **more: Any) -> str:
        settings: dict[str, Any] = {"required": True, "label_visibility": "collapsed", "size": "small"} | more
        return self.one_of(name, label, options, default, widget=st.segmented_control, **settings)

    def number(
        self,
        name: str,
        label: str,
        default: float,
        low: float,
        high: float,
        *,
        widget: Callable[..., Any] = st.number_input,
        **settings: Any,
    ) -> float:
        value = float(default)
        with suppress(ValueError):
            wanted = float(self.read(name) or "")
            value = wanted if low <= wanted <= high else value
        return self._widget(widget, name, value, label, float(low), float(high), **settings)

    def text(self, name: str, label: str, **settings: Any) -> str:
        return self._widget(st.text_input, name, self.read(name) or "", label, **settings).strip()

    def flag(self, name: str, label: str, **settings: Any) -> bool:
        def choose(is_on: bool) -> None:
            self.write(**{name: "True" if is_on else None})

        return self._widget(st.checkbox, name, self.read(name) == "True", label, on_change=choose, **settings)


linked = Choices(lambda name: address.view().get(name), address.edit)
