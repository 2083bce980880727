"""One page of a gallery's rows."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pandas
import streamlit as st

from ..state import address

PAGE = 24


@dataclass(frozen=True, eq=False)
class Page:
    rows: pandas.DataFrame
    first: int
    total: int

    @classmethod
    def of(cls, rows: pandas.DataFrame) -> "Page":
        """The one that the view names, with buttons for its neighbours."""
        wanted, last = address.view().get("from") or "", max(len(rows) - 1, 0) // PAGE * PAGE
        first = min(int(wanted) // PAGE * PAGE, last) if wanted.isdecimal() else 0
        page = cls(rows[first : first + PAGE], first, len(rows))
        for step, icon, hint in ((-1, "left", "Previous page"), (1, "right", "Next page")):
            settings: dict[str, Any] = {"disabled": not page.has_more[step > 0], "help": hint, "key": f"page{step}"}
            st.button("", icon=f":material/chevron_{icon}:", on_click=page.turn, args=(step,), **settings)
        return page

    @property
    def has_more(self) -> list[bool]:
        """Before it, and after it."""
        return [self.first > 0, self.first + PAGE < self.total]

    @property
    def words(self) -> str:
        return f"{self.first + 1:,} to {self.first + len(self.rows):,} of {self.total:,}"

    def turn(self, step: int) -> None:
        if self.has_more[step > 0]:
            address.edit(**{"from": str(there) if (there := self.first + step * PAGE) else None})

    def follow(self, inspect: Callable[[pandas.Series], None], event: dict[str, Any]) -> None:
        """For a gallery's events."""
        if "turn" in event:
            self.turn(event["turn"])
        else:
            inspect(self.rows.iloc[event["open"]])
