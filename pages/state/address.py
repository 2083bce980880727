"""One tab's view. It is read from the address when the browser has moved, and written there when a widget edits it."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import streamlit as st

from .view import SUBJECT, View, named_in


class _Address(NamedTuple):
    page: str
    query: dict[str, str]


@dataclass
class _Tab:
    view: View = field(default_factory=lambda: View(""))
    seen: _Address | None = None
    """The address that was last read or written."""
    is_edited: bool = False
    """Whether the view has changes that the address lacks."""
    recent: dict[str, View] = field(default_factory=dict)
    """The last view of each study, the latest last, for links that name none."""
    implied: dict[str, str | None] = field(default_factory=dict)
    """What the page shows for want of a choice, which any edit keeps in place."""
    going_to: str = ""
    """The page that a callback has asked for, until it is shown."""
    left: View | None = None
    """The view of the page before this one."""

    @property
    def is_bare(self) -> bool:
        """Whether the address names only a page, as the top bar's links do."""
        return self.seen is not None and not self.seen.query

    def remember(self) -> None:
        self.recent.pop(self.view.study, None)
        self.recent[self.view.study] = self.view


def _tab() -> _Tab:
    return st.session_state.setdefault("view", _Tab())


def view() -> View:
    return _tab().view


def is_edited() -> bool:
    return _tab().is_edited


def is_first_run() -> bool:
    return _tab().seen is None


def arrive(page: str) -> None:
    """Take the view from the address, at the start of a run."""
    tab = _tab()
    address = _Address(page, st.query_params.to_dict())
    was_sent_here = tab.going_to == page
    tab.going_to = ""
    if tab.seen == address:
        return
    if tab.is_edited and tab.seen and tab.seen.page == page:
        return  # After a quick second click, the address that comes with it is out of date.
    if tab.seen and tab.seen.page != page:
        tab.left = tab.view
    tab.seen = address
    tab.is_edited = False
    tab.implied = {}
    if address.query:
        study, _ = named_in(address.query)
        earlier = tab.recent.get(study, View(page))
        tab.view = replace(earlier, page=page).at(address.query)
        tab.remember()
    elif not was_sent_here:  # Or the view stays, so that no other study can take the place of the one asked for.
        tab.view = View(page)


def take_the_view_left() -> View | None:
    """That of the page from which the tab has just come. It is given only once for each arrival."""
    tab = _tab()
    left = tab.left
    tab.left = None
    return left


def resume(fits: Callable[[str], bool]) -> bool:
    """Under a bare address, go on with the latest study that fits this page. False if there is none to go on with."""
    tab = _tab()
    if tab.is_bare and tab.view == View(tab.view.page):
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
    """Say what is shown for want of a choice. It goes into the address with the next edit."""
    _tab().implied = values


def edit(**values: str | None) -> None:
    """Change the view, from a widget's callback."""
    tab = _tab()
    if not values.keys() & {"study", "case"}:
        tab.view = tab.view.but(**tab.implied)
    tab.view = tab.view.but(**values)
    tab.is_edited = True
    tab.implied = {}
    tab.remember()


def go_to(page: str, **values: str | None) -> None:
    """Show another page, from a widget's callback."""
    tab = _tab()
    edit(page=page, **values)
    tab.going_to = page


def destination() -> str:
    """The page that `go_to` has asked for, if any."""
    return _tab().going_to


def write() -> None:
    """Write the view only after an edit, or into a bare address. Rewriting any other would send Back forward again."""
    tab = _tab()
    if tab.seen is None or not (tab.is_edited or tab.is_bare):
        return
    query = tab.view.address()
    tab.seen = _Address(tab.view.page, query)
    tab.is_edited = False
    if st.query_params.to_dict() != query:
        st.query_params.from_dict(query)
