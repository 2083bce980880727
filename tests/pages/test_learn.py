"""What the Learn page says. What it draws is in tests/browser/test_learn_page.py."""

import html
import re

import pytest

from segsight.lessons.course import COURSE
from segsight.lessons.guesses import GUESSES


@pytest.mark.parametrize("lesson", COURSE.values(), ids=list(COURSE))
def test_a_lesson_asks_its_question_and_its_scores_follow_its_control(app, lesson):
    tab = app.tab("learn")
    tab.click_row("course", lesson.title)
    assert lesson.question in tab.text()
    name, control = next(pair for pair in lesson.controls.items() if pair[1].is_numeric)
    last = control.values[-1]
    tab.type(control.label, float(last))
    assert f"{lesson.key}.{name}={float(last):g}" in tab.address
    assert tab.tiles() == [reading.text.strip() for reading in lesson.example(**{name: last}).readings]


def test_a_lesson_s_choice_is_in_its_address(app):
    tab = app.tab("learn?lesson=mistakes")
    tab.pick("Mistake", "A sigmoid cast to bool")
    assert app.tab(tab.address).text("lesson") == tab.text("lesson")
    assert tab.value("Mistake") == "A sigmoid cast to bool"


def test_a_painting_is_in_its_address_and_can_be_erased(app):
    tab = app.tab("learn?lesson=sandbox")
    before = tab.tiles()
    stroke = {"stroke": [[4, 4, 0], [6, 8, 0]]}
    tab.event("lesson-viewer", stroke)
    assert "stray island" in tab.text()
    painted = tab.tiles()
    tab.reload()
    assert tab.tiles() == painted != before
    tab.type("Brush", "Erase the prediction")
    tab.event("lesson-viewer", stroke)
    assert tab.tiles() == before


def test_the_recommendation_is_a_command(app):
    tab = app.tab("learn?lesson=which")
    next(box for box in tab.test.checkbox if "It is a tube or a tree" in box.label).check()
    tab.run()
    assert "--metrics cldice,components_error,nsd --tolerance 2" in tab.text()


def test_a_score_s_link_leads_to_its_lesson_and_its_definition(app):
    tab = app.tab("case?case=brain")
    (tiles,) = (one.value for one in tab.test.html if one.value.startswith('<div class="ss-tiles">'))
    tab.go(html.unescape(re.search('href="([^"]*)"[^>]*>HD95<', tiles)[1]))
    assert COURSE["outlier"].question in tab.text()
    assert any(re.search('class="ss-note">[^<]*HD95 = percentile 95', one.value) for one in tab.test.html)


def test_a_guess_hides_the_scores_until_it_is_made(app):
    tab = app.tab("learn?lesson=guess&question=2")
    assert not tab.tiles()
    tab.click("Prediction B")
    assert "No, it prefers A." in tab.text()
    assert GUESSES[1].example.readings[1].text in tab.text()
    tab.click("Next question")
    assert GUESSES[2].question in tab.text()
    assert "it prefers" not in tab.text()


def test_the_open_structure_is_tried_out_and_other_lessons_forget_it(app):
    tab = app.tab("case?case=brain&structure=7")
    tab.visit("Learn")
    tab.click_row("course", "Try it on my case")
    assert "structure=7" in tab.address
    shift = tab.widget("Shift (mm)")
    assert shift.options[-1] == "10"
    tab.type("Shift (mm)", 10)
    assert "shift=10" in tab.address
    for shown in (tab, app.tab(tab.address)):
        assert ["HD (mm)", "0.00", "10.00"] in [line.strip().split("\t") for line in shown.text().splitlines()]
    tab.click_row("course", "Holes")
    assert "brain" not in tab.address
    tab.click_row("course", "Try it on my case")
    assert "structure=7" in tab.address
