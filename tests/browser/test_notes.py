"""A reviewer who types and clicks faster than the page follows."""

import pytest
from driver import TIMEOUT, dashboard
from phantoms import folders
from playwright.sync_api import expect

import segsight
from segsight.library.comparing import worst_first


@pytest.mark.long
def test_clicks_act_and_notes_reach_their_own_cases(tmp_path, open_tab):
    truth, method = folders(tmp_path, 3, ["a"])
    cohort = segsight.evaluate_cohort(truth, [method], save=tmp_path / "kept.segsight")
    first, second, third = worst_first(cohort)
    cohort.review(third, "a", "note", "earlier")
    with dashboard(tmp_path / "kept.segsight") as server:
        tab = open_tab(server.url)
        tab.visit("Case")
        note = tab.page.get_by_label("Note")
        forward = tab.page.locator(".st-key-step1 button").first
        note.press_sequentially("one")
        tab.click_at_once(forward)
        expect(tab.page.get_by_text("Case 2 of 3")).to_be_visible(timeout=TIMEOUT)
        tab.settle()
        expect(note).to_have_value("", timeout=TIMEOUT)

        note.press_sequentially("two")
        box = note.bounding_box()
        tab.click_at_once(forward)
        tab.page.mouse.click(box["x"] + box["width"] - 20, box["y"] + box["height"] / 2)
        tab.page.keyboard.type("typed ahead", delay=40)
        expect(note).to_have_value("earlier typed ahead", timeout=TIMEOUT)

        # A busy browser handles a key and a click together, and Streamlit then sends them as one message.
        back = tab.page.get_by_role("button", name="Cohort").element_handle()
        note.evaluate("(field, back) => { document.execCommand('insertText', false, '!'); back.click(); }", back)
        tab.page.wait_for_url("**/cohort*")
        tab.settle()
    notes = {
        case: review.note for (case, _), review in segsight.Cohort.open(tmp_path / "kept.segsight").reviews().items()
    }
    assert notes == {first: "one", second: "two", third: "earlier typed ahead!"}
