"""Messages that overtake each other: a callback that is stopped, and widgets' values that are out of date."""

import pytest
from streamlit.runtime.scriptrunner import StopException

from segsight.pages.state import callbacks


@pytest.fixture
def waiting(monkeypatch):
    actions = {}
    monkeypatch.setattr(callbacks, "_waiting", lambda: actions)


def test_a_stopped_callback_is_finished_before_the_next_one(waiting):
    done = []
    stops = [StopException()]

    def take_the_text():
        if stops:
            raise stops.pop()
        done.append("text")

    with pytest.raises(StopException):
        callbacks.surely(take_the_text)()
    callbacks.surely(lambda: done.append("click"))()
    callbacks.catch_up()
    assert done == ["text", "click"]


def test_one_that_fails_is_not_tried_again(waiting):
    with pytest.raises(ZeroDivisionError):
        callbacks.surely(lambda: 1 / 0)()
    callbacks.catch_up()


def test_a_message_that_left_before_the_page_moved_on_does_not_move_it_back(app):
    tab = app.tab("case?case=abdomen/case_01")
    before = tab.test._tree.get_widget_states()
    tab.click("step1")
    moved = tab.address
    tab.run(before)
    assert tab.address == moved
    assert "case_01" not in moved
