"""Where the viewer was last sent."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import streamlit as st

from segsight.mask import Mask


@dataclass(frozen=True)
class Focus:
    """``row`` is the list and the row that was clicked, ``mask`` is outlined, and ``lit`` is a range of distances."""

    voxel: tuple[int, ...] | None = None
    row: tuple[str, int] | None = None
    mask: Mask | None = None
    overlay: str | None = None
    lit: tuple[float, float] | None = None
    clicks: int = 0


@dataclass(frozen=True, eq=False)
class Subject:
    """What clicks and selections belong to. They lapse when the page moves on to another."""

    key: tuple[object, ...]

    @property
    def focus(self) -> Focus:
        key, focus = st.session_state.get("focus", (None, None))
        return focus if key == self.key else Focus()

    def visit(self, voxel: Sequence[int], **details: Any) -> None:
        focus = self.focus
        st.session_state["focus"] = self.key, Focus(tuple(voxel), lit=focus.lit, clicks=focus.clicks + 1, **details)

    def light(self, ends: Sequence[float] | None) -> None:
        lit = (min(ends), max(ends)) if ends else None
        st.session_state["focus"] = self.key, replace(self.focus, lit=lit)

    def chosen_row(self, name: str) -> int | None:
        row = self.focus.row
        return row[1] if row and row[0] == name else None
