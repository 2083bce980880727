"""An address shows its own study, or says truly why it cannot."""

import pytest
from phantoms import folders, organs, save

from segsight.pages.state import workspace

VISITOR = "visitor-1"


def reason(tab):
    (problem,) = tab.words("problem")
    assert not tab.tiles()
    assert "Sample" not in tab.text()
    return problem


def test_after_a_restart_an_address_asks_for_the_new_link(app, tmp_path):
    address = app.start(*folders(tmp_path, 2)).tab().address
    said = reason(app.start().tab(address, VISITOR))
    assert "use the link that segsight printed" in said
    assert "removed" not in said
    assert "n = 2 cases" in app.tab(address).text()


def test_a_lesson_on_the_owner_s_case_is_said_to_be_the_owner_s(app, tmp_path):
    tab = app.start(save(tmp_path / "truth.nii", organs()), save(tmp_path / "model.nii", organs())).tab()
    study = tab.test.query_params["case"]
    tab.go(f"learn?lesson=my-case&case={study}")
    assert tab.widgets("Start from")
    assert "Only the owner can see it." in reason(app.tab(tab.address, VISITOR))


def test_a_removed_study_is_said_to_be_removed(app, tmp_path):
    tab = app.start(*folders(tmp_path, 2)).tab()
    address = tab.address
    tab.visit("Open")
    tab.click("Remove it")
    assert reason(app.tab(address)).endswith("It was removed on the Open page.")
    assert "removed from the recent studies" in reason(app.start().tab(address))


def test_uploads_are_said_to_be_uploads(app, tmp_path):
    tab = app.tab("open")
    for role in ("reference", "prediction"):
        tab.drop(role, save(tmp_path / "truth.nii", organs()))
    tab.click("Score and inspect")
    for other in (app.tab(tab.address, VISITOR), app.start().tab(tab.address)):
        assert "Its files were uploads" in reason(other)
        assert "removed" not in reason(other)


@pytest.mark.parametrize("browser", ["owner", VISITOR])
def test_a_mistyped_address_names_no_study(app, browser):
    assert "names no study" in reason(app.tab("case?case=brian", browser))


def test_a_study_that_goes_on_the_way_to_its_page_is_not_replaced_by_another(app, tmp_path):
    tab = app.start(*folders(tmp_path, 2)).tab("open")
    (study,) = workspace.owners().recent()
    workspace.owners().remove(study)  # As another tab does.
    tab.click("Show")
    assert tab.page == "cohort"
    assert "It was removed" in reason(tab)


def test_the_printed_link_leads_to_the_launched_study_after_a_bookmark(app, tmp_path):
    truth, a, b = folders(tmp_path, 2)
    bookmark = app.start(truth, a).tab().address
    launched = app.start(truth, b).tab().address
    app.tab(bookmark)
    assert app.tab().address == launched != bookmark
    assert app.tab("cohort").address == launched
