"""The list of places that steers the viewer, as `static/places.js` reads it."""

import math
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

ListLook = Literal["tight", "list", "wide", "wordy", "findings", "strip", "table"]


@dataclass(frozen=True)
class Row:
    """A title, a second line and some numbers. Without ``cells`` it is a heading.

    ``flag`` is a warning, ``values`` are what each column sorts by, and ``bars`` the share of each cell that is filled.
    """

    title: str
    detail: str = ""
    cells: Sequence[str] | None = None
    flag: str = ""
    values: Sequence[float | str] | None = None
    bars: Sequence[float] | None = None


def _sortable(value: float | str) -> float | str | None:
    """As JSON can hold it."""
    if isinstance(value, str):
        return value
    return None if math.isnan(value) else max(min(float(value), sys.float_info.max), -sys.float_info.max)


def as_sent(
    headings: Sequence[str],
    rows: Sequence[Row],
    chosen: int | None = None,
    *,
    look: ListLook,
    hints: Sequence[str] = (),
) -> dict[str, Any]:
    sent = [vars(row) | {"values": [_sortable(value) for value in row.values] if row.values else None} for row in rows]
    return {"headings": list(headings), "rows": sent, "chosen": chosen, "look": look, "hints": list(hints)}
