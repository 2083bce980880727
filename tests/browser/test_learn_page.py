import pytest
from driver import coloured

from segsight.lessons.course import COURSE
from segsight.lessons.guesses import GUESSES
from segsight.plots import style

BOTTOM = "element => element.getBoundingClientRect().bottom"


def tiles(tab):
    return tab.page.locator(".ss-tiles").inner_text()


@pytest.mark.long
def test_every_lesson_fits_the_screen_and_follows_its_control(server, open_tab):
    tab = open_tab(f"{server.url}/learn")
    for lesson in COURSE.values():
        tab.click(lesson.title, exact=False)
        assert lesson.question in tab.text()
        assert tab.page.locator(".ss-lesson").evaluate(BOTTOM) <= 768, lesson.key
        name, control = next(pair for pair in lesson.controls.items() if pair[1].is_numeric)
        picture = tab.pixels(-1).tobytes()
        tab.page.get_by_role("slider", name=control.label).press("End")
        tab.page.wait_for_url(lambda url, wanted=f"{lesson.key}.{name}={float(control.values[-1]):g}": wanted in url)
        tab.settle()
        assert all(reading.text in tiles(tab) for reading in lesson.example(**{name: control.values[-1]}).readings)
        assert tab.pixels(-1).tobytes() != picture, lesson.key
    tab.click(COURSE["mistakes"].title, exact=False)
    tab.pick("Mistake", "A sigmoid cast to bool")
    assert tiles(open_tab(tab.page.url)) == tiles(tab)


def test_painting_in_the_sandbox(server, open_tab):
    tab = open_tab(f"{server.url}/learn?lesson=sandbox")
    canvas, before = tab.page.locator(".view canvas"), tiles(tab)
    tab.drag(canvas, (0.8, 0.1), (0.85, 0.2))
    assert "stray island" in tab.text()
    painted = tiles(tab)
    tab.page.reload()
    tab.settle()
    assert tiles(tab) == painted != before
    assert coloured(tab.pixels()[:200, -180:], style.ERRORS[-1], 30).any()
    tab.page.get_by_text("Erase the prediction").click()
    tab.settle()
    tab.drag(canvas, (0.8, 0.1), (0.85, 0.2))
    assert tiles(tab) == before


def test_the_recommendation_and_the_links_to_lessons(server, open_tab):
    tab = open_tab(f"{server.url}/learn?lesson=which")
    tab.page.get_by_text("It is a tube or a tree").click()
    tab.settle()
    assert "--metrics cldice,components_error,nsd --tolerance 2" in tab.text()
    tab.go("?case=brain")
    with tab.context.expect_page() as opened:
        tab.page.locator(".ss-tiles a", has_text="HD95").click()
    opened.value.get_by_text(COURSE["outlier"].question).wait_for()
    opened.value.locator(".ss-note", has_text="HD95 = percentile 95").wait_for()


def test_a_guess_hides_the_scores_and_the_errors_until_it_is_made(server, open_tab):
    tab = open_tab(f"{server.url}/learn?lesson=guess&question=2")
    assert (tab.page.locator(".ss-tiles").count(), coloured(tab.pixels(-1), style.ERRORS[-1], 30).any()) == (0, False)
    tab.click("Prediction B")
    assert all(words in tab.text() for words in ("No, it prefers A.", GUESSES[1].example.readings[1].text))
    assert coloured(tab.pixels(-1), style.ERRORS[-1], 30).any()
    tab.click("Next question")
    assert (GUESSES[2].question in tab.text(), "it prefers" in tab.text()) == (True, False)


def test_the_open_structure_is_tried_out_and_other_lessons_forget_it(server, open_tab):
    tab = open_tab(f"{server.url}/?case=brain&structure=7")
    tab.visit("Learn")
    tab.click("Try it on my case")
    assert "structure=7" in tab.page.url
    tab.page.get_by_role("slider", name="Shift").press("End")
    tab.page.wait_for_url(lambda url: "shift=10" in url)
    for shown in (tab, open_tab(tab.page.url)):
        shown.settle()
        assert shown.page.get_by_role("row", name="HD (mm)", exact=False).first.inner_text().split()[-2:] == [
            "0.00",
            "10.00",
        ]
    tab.click("Holes", exact=False)
    assert "brain" not in tab.page.url
    tab.click("Try it on my case")
    assert "structure=7" in tab.page.url
