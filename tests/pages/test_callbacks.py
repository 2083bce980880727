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


def with_tab(tab, title):
    """The widgets' values as a browser sends them while this one of the page's tabs is open."""
    row = next(block for block in tab.test.main if block.type == "tab_container")
    states = tab.test._tree.get_widget_states()
    states.widgets.add(id=row.proto.tab_container.id, string_value=title)
    return states


def test_a_message_that_left_before_a_link_opened_another_tab_does_not_close_it(app):
    tab = app.tab("registration?pair=t1-t2&method=folding")
    tab.run(with_tab(tab, "Folds"))
    assert "tab=Folds" in tab.address
    before = with_tab(tab, "Folds")
    worst_structure = next(number for _, number in tab.data("finding")["parts"] if number is not None)
    tab.event("finding", worst_structure)
    tab.run(before)
    assert "tab=Failures" in tab.address
    tab.run(with_tab(tab, "Folds"))
    assert "tab=Folds" in tab.address
