"""Readings and questions, on the Open page and on the Cohort page."""

import numpy as np
import pytest
from phantoms import ball
from PIL import Image
from scipy import special

DISTANCE = np.hypot(*(np.indices((64, 64)) - 32))
TRUTH = ball((64, 64), (32, 32), 15)


def dice(answer):
    return f"{2 * (TRUTH & answer).sum() / (TRUTH.sum() + answer.sum()):.3f}"


@pytest.fixture
def folders(tmp_path):
    """One method has pictures of scores, of which one is faint, and the other has logits."""
    paths = [tmp_path / name for name in ("truth", "soft", "raw")]
    for folder in paths:
        folder.mkdir()
    for case, top in enumerate((255, 255, 12)):
        Image.fromarray(TRUTH * np.uint8(255)).save(paths[0] / f"c{case}.png")
        Image.fromarray(np.uint8(np.rint(top * special.expit(17.1 - DISTANCE)))).save(paths[1] / f"c{case}.png")
        np.save(paths[2] / f"c{case}.npy", 19.1 - DISTANCE)
    return paths


def shown(tab):
    """With the list of the worst cases."""
    return "\n".join([tab.text(), *tab.rows("worst")])


def test_the_open_page_shows_each_reading_and_takes_an_answer(app, folders):
    tab = app.tab("open")
    tab.type("Reference: path", folders[0])
    tab.type("Predictions: path", f"{folders[1]}; {folders[2]}")
    assert "soft holds shades of grey, thresholded at mid-grey, 127.5." in tab.text()
    assert tab.text().count("looks like logits") == 1
    tab.click("Threshold 0")
    assert "raw holds logits, thresholded at 0." in tab.text()
    assert "looks like logits" not in tab.text()


def test_the_cohort_page_takes_an_answer_that_outlasts_a_reload(app, folders):
    tab = app.start(*folders).tab()
    tab.click("How good is it?")
    tab.pick("Metric", "Dice")
    assert "looks like logits" in tab.text()
    assert dice(DISTANCE <= 19.1) not in shown(tab)
    tab.click("Threshold 0")
    tab.reload()
    assert "looks like logits" not in tab.text()
    assert dice(DISTANCE <= 19.1) in shown(tab)
    study = tab.test.query_params["study"]
    tab.go(f"case?case={study}/c2&method=soft")  # Alone, this faint file would be a question.
    assert "thresholded at mid-grey" in tab.text()
    assert "could not be scored" not in tab.text()


def test_a_study_whose_only_method_has_a_question_is_answered_on_its_page(app, folders):
    tab = app.start(folders[0], folders[2]).tab()
    assert not tab.test.get("progress")
    tab.click("Threshold 0")
    tab.click("How good is it?")
    tab.pick("Metric", "Dice")
    assert dice(DISTANCE <= 19.1) in shown(tab)
