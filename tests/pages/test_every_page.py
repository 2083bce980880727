"""Each page runs without a browser, on the samples."""

import pytest
from app_driver import PAGES
from phantoms import folders


@pytest.mark.parametrize("page", PAGES)
def test_each_page_runs(app, page):
    tab = app.tab(page)
    assert tab.page == page
    assert tab.text()
    assert not tab.words("problem")


def test_a_launched_cohort_leads_from_its_list_to_a_case(app, tmp_path):
    tab = app.start(*folders(tmp_path, 3)).tab()
    assert tab.page == "cohort"
    tab.click("Who is better?")
    tab.click_row("worst", "case001")
    assert tab.page == "case"
    assert "case001" in tab.address
    tab.pick("Convention", "medpy")
    scores = tab.tiles()
    tab.reload()
    assert tab.value("Convention") == "medpy"
    assert tab.tiles() == scores != []
