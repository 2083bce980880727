"""Widgets' callbacks that cannot be lost.

Leaving a field and clicking a button are two messages, and the second stops the run that the first began. Streamlit
stops a callback at its first use of the session's state, and does not call it again, as the field has not changed
since. So a callback is first put on a list, which needs no such use, and is struck off only once it has finished.
"""

from collections.abc import Callable

import streamlit as st

Action = Callable[[], object]


def _waiting() -> dict[Action, None]:
    """In their order."""
    return st.session_state.setdefault("waiting callbacks", {})


def surely(action: Action) -> Callable[[], None]:
    """A callback that does this, after whatever is still waiting. It must be harmless to do it twice."""
    waiting = _waiting()

    def callback() -> None:
        waiting[action] = None
        catch_up()

    return callback


def catch_up() -> None:
    """Finish what a stopped run left undone. Every run begins with this."""
    waiting = _waiting()
    for action in list(waiting):
        try:
            action()
        except Exception:  # Streamlit's stop is none of these. An action that fails must not fail every later run.
            waiting.pop(action, None)
            raise
        waiting.pop(action, None)
