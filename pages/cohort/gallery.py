"""What the galleries of failures and of pairs share: their pages, and the marks on their tiles."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any

import pandas
import streamlit as st

from segsight.library.cohort import Cohort
from segsight.study.storage.store import Review
from segsight.wording.notes import OUTDATED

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
        wanted = address.view().get("from") or ""
        last = max(len(rows) - 1, 0) // PAGE * PAGE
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


class Marks:
    """Those of some cases."""

    def __init__(self, cohort: Cohort, cases: Collection[str]) -> None:
        self._reviews = cohort.reviews()
        self._outdated = cohort.reviewing.outdated(cases)

    def for_tile(self, case: str, method: str, about: Sequence[str]) -> dict[str, object]:
        """Whose tile it is, its mark, and the line under it, which says if that mark is older than its files."""
        if (case, method) in self._outdated:
            about = [*about, f"mark {OUTDATED}"]
        mark = self._reviews.get((case, method), Review()).mark
        return {"case": case, "method": method, "mark": mark, "detail": " · ".join(filter(None, about))}
