"""What the user has pointed at within a structure: a voxel, a row of a list, or a range of distances."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import streamlit as st

from ..state import address


class ListRow(NamedTuple):
    """A row of one of the lists beside the viewer, counted from 0."""

    list_name: str
    number: int


@dataclass(frozen=True)
class Focus:
    """``lit`` is a range of distances, and ``window`` the intensities that the figure shows as black and white."""

    voxel: tuple[int, ...] | None = None
    row: ListRow | None = None
    lit: tuple[float, float] | None = None
    clicks: int = 0
    window: tuple[float, float] | None = None

    def chosen_row(self, list_name: str) -> int | None:
        if self.row and self.row.list_name == list_name:
            return self.row.number
        return None


def current() -> Focus:
    """As the view has it. An address can be typed, so what cannot be read counts as not chosen."""
    voxel = _voxel()
    clicks = st.session_state.get("clicks", 0) if voxel else 0
    return Focus(voxel=voxel, row=_row(), lit=_range("brush"), clicks=clicks, window=_range("window"))


def _parts(name: str, separator: str) -> list[str]:
    return (address.view().get(name) or "").split(separator)


def _voxel() -> tuple[int, int, int] | None:
    with suppress(ValueError):
        x, y, z = map(int, _parts("place", ","))
        return x, y, z
    return None


def _row() -> ListRow | None:
    with suppress(ValueError):
        list_name, number = _parts("row", ":")
        return ListRow(list_name, abs(int(number)))
    return None


def _range(name: str) -> tuple[float, float] | None:
    with suppress(ValueError):
        low, high = sorted(map(float, _parts(name, ",")))
        return low, high
    return None


def visit(voxel: Sequence[int], row: ListRow | None = None, **more: str | None) -> None:
    """Send the viewer to a voxel. A second click on the same row goes there again, so clicks are counted."""
    st.session_state["clicks"] = st.session_state.get("clicks", 0) + 1
    place = ",".join(str(int(index)) for index in voxel)
    address.edit(place=place, row=f"{row.list_name}:{row.number}" if row else None, **more)


def light(ends: Sequence[float] | None) -> None:
    """Light the surface points whose distances lie between these ends, or none."""
    address.edit(brush=f"{min(ends)!r},{max(ends)!r}" if ends else None)
