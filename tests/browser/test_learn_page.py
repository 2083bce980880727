import pytest
from driver import coloured

from segsight.lessons.course import COURSE
from segsight.plots import style

BOTTOM = "element => element.getBoundingClientRect().bottom"


@pytest.mark.long
def test_every_lesson_fits_the_screen_and_follows_its_control(server, open_tab):
    tab = open_tab(f"{server.url}/learn")
    for lesson in COURSE.values():
        tab.click(lesson.title, exact=False)
        assert tab.page.locator(".ss-lesson").evaluate(BOTTOM) <= 768, lesson.key
        name, control = next(pair for pair in lesson.controls.items() if pair[1].is_numeric)
        picture = tab.pixels(-1).tobytes()
        tab.page.get_by_role("slider", name=control.label).press("End")
        tab.page.wait_for_url(lambda url, wanted=f"{lesson.key}.{name}={float(control.values[-1]):g}": wanted in url)
        tab.settle()
        assert tab.pixels(-1).tobytes() != picture, lesson.key


def test_a_stroke_in_the_sandbox_is_painted_and_drawn_as_an_error(server, open_tab):
    tab = open_tab(f"{server.url}/learn?lesson=sandbox")
    tab.drag(tab.page.locator(".view canvas"), (0.8, 0.1), (0.85, 0.2))
    assert "stray island" in tab.text()
    tab.page.reload()
    tab.settle()
    assert coloured(tab.pixels()[:200, -180:], style.ERRORS[-1], 30).any()


def test_a_score_s_lesson_opens_in_a_new_tab(server, open_tab):
    tab = open_tab(f"{server.url}/?case=brain")
    with tab.context.expect_page() as opened:
        tab.page.locator(".ss-tiles a", has_text="HD95").click()
    opened.value.get_by_text(COURSE["outlier"].question).wait_for()


def test_a_guess_hides_the_errors_until_it_is_made(server, open_tab):
    tab = open_tab(f"{server.url}/learn?lesson=guess&question=2")
    assert not coloured(tab.pixels(-1), style.ERRORS[-1], 30).any()
    tab.click("Prediction B")
    assert coloured(tab.pixels(-1), style.ERRORS[-1], 30).any()
