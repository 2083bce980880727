"""One tab's view. It is read from the address when the browser has moved, and written there when a widget edits it."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import streamlit as st

from .view import SUBJECT, View, named_in


@dataclass
class _Tab:
    """``recent`` has the last view of each study, for links that name none. ``implied`` is what the page shows for
    want of a choice, which any edit keeps in place.
    """

    view: View = field(default_factory=lambda: View(""))
    seen: tuple[str, dict[str, str]] | None = None
    is_edited: bool = False
    recent: dict[str, View] = field(default_factory=dict)
    implied: dict[str, str | None] = field(default_factory=dict)
    going_to: str = ""


def _tab() -> _Tab:
    return st.session_state.setdefault("view", _Tab())


def view() -> View:
    return _tab().view


def _remember(tab: _Tab) -> None:
    tab.recent.pop(tab.view.study, None)
    tab.recent[tab.view.study] = tab.view


def is_edited() -> bool:
    return _tab().is_edited


def is_first_run() -> bool:
    return _tab().seen is None


def arrive(page: str) -> None:
    """At the start of a run. After a quick second click, the address that comes with it is out of date."""
    tab, address = _tab(), st.query_params.to_dict()
    if tab.seen and tab.seen[0] == page and (tab.is_edited or tab.seen[1] == address):
        return
    tab.seen, tab.is_edited, tab.implied = (page, address), False, {}
    if address:
        tab.view = replace(tab.recent.get(named_in(address)[0], View(page)), page=page).at(address)
        _remember(tab)
    else:
        tab.view = View(page)


def resume(fits: Callable[[str], bool]) -> bool:
    """Under a bare address, go on with the latest study that fits this page. False if there is none to go on with."""
    tab = _tab()
    if tab.seen and not tab.seen[1] and tab.view == View(tab.view.page):
        latest = next((view for key, view in reversed(tab.recent.items()) if fits(key)), tab.view)
        tab.view = replace(latest, page=tab.view.page)
    return bool(tab.view.study)


def latest_subject() -> dict[str, str | None]:
    """What the tab last showed of any study on the Case page, or tried out on the Learn page."""
    views = (one for one in reversed(_tab().recent.values()) if one.study and one.page in ("case", "learn"))
    latest = next(views, View(""))
    return {name: latest.get(name) for name in SUBJECT}


def fill_in(**values: str | None) -> None:
    """Say what a page shows by default. The user did not choose it, so other pages do not follow."""
    _tab().view = view().but(**values)


def imply(**values: str | None) -> None:
    _tab().implied = values


def edit(**values: str | None) -> None:
    """From a widget's callback."""
    tab = _tab()
    stays = not values.keys() & {"study", "case"}
    tab.view, tab.is_edited = (tab.view.but(**tab.implied) if stays else tab.view).but(**values), True
    tab.implied = {}
    _remember(tab)


def go_to(page: str, **values: str | None) -> None:
    """From a widget's callback: show another page."""
    edit(page=page, **values)
    _tab().going_to = page


def destination() -> str:
    tab = _tab()
    page, tab.going_to = tab.going_to, ""
    return page


def write() -> None:
    """Only after an edit or into a bare address. Rewriting any other would send Back forward again."""
    tab = _tab()
    if tab.seen and (tab.is_edited or not tab.seen[1]):
        address = tab.view.address()
        tab.seen, tab.is_edited = (tab.view.page, address), False
        if st.query_params.to_dict() != address:
            st.query_params.from_dict(address)
