"""Widgets whose values are part of the view, and so are kept as text in the address."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar

import streamlit as st

from ..state import address
from ..state.callbacks import surely

Value = TypeVar("Value")


def _as_text(value: object) -> str:
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return str(value)


def _versions() -> Counter[str]:
    """How often each widget has been replaced, by its name."""
    return st.session_state.setdefault("widget versions", Counter())


def _key(name: str) -> str:
    return f"widget-{name}-{_versions()[name]}"


def bind(name: str, value: Value, choose: Callable[[Value], object]) -> tuple[str, Callable[[], None]]:
    """The key and the callback for a widget that shows ``value``, and gives the user's choices to ``choose``.

    A widget whose value was changed by something else is replaced, and the old one's value is then ignored. The browser
    sends every widget's value with each message. One that leaves before the change has arrived, as by typing straight
    after Next, would otherwise look like the user's choice of the old value, and undo the change.
    """
    if st.session_state.get(_key(name), value) != value:
        _versions()[name] += 1
    key = _key(name)

    def changed() -> None:
        chosen = st.session_state.get(key, value)
        if key == _key(name) or chosen != value:
            choose(chosen)

    st.session_state[key] = value
    return key, surely(changed)


@dataclass(frozen=True)
class Choices:
    """Each method shows a widget for the value with this name, and returns the value. ``settings`` are Streamlit's."""

    read: Callable[[str], str | None]
    write: Callable[..., None]

    def _widget(self, widget: Callable[..., Any], name: str, value: Value, *arguments: Any, **settings: Any) -> Value:
        choose = settings.pop("on_change", lambda chosen: self.write(**{name: _as_text(chosen)}))
        key, on_change = bind(name, value, choose)
        widget(*arguments, key=key, on_change=on_change, **settings)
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
        if default is None:
            default = options[0]
        wanted = self.read(name)
        value = next((option for option in options if _as_text(option) == wanted), default)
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
        value = self.read_number(name, default, low, high)
        return self._widget(widget, name, value, label, float(low), float(high), **settings)

    def read_number(self, name: str, default: float, low: float, high: float) -> float:
        """Without a widget. An address can hold anything, so what is no number in the range gives the default."""
        with suppress(ValueError):
            wanted = float(self.read(name) or "")
            if low <= wanted <= high:
                return wanted
        return float(default)

    def text(self, name: str, label: str, **settings: Any) -> str:
        return self._widget(st.text_input, name, self.read(name) or "", label, **settings).strip()

    def flag(self, name: str, label: str, **settings: Any) -> bool:
        def choose(is_on: bool) -> None:
            self.write(**{name: "True" if is_on else None})

        return self._widget(st.checkbox, name, self.read(name) == "True", label, on_change=choose, **settings)


linked = Choices(lambda name: address.view().get(name), address.edit)
