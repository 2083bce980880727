"""Common clicks on the other pages, and the cohort page at 2,000 cases by 13 structures by 2 methods."""

import statistics
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas

import segsight
from segsight.lessons.course import COURSE, Control

from . import cases
from .browser import NEW_PAGE, NEW_PICTURE, Tab, chromium, dashboard, is_filled, option, until_shown
from .timing import duration, heading, row, seconds, within

CASES = 2000
_RESULT = f"{NEW_PICTURE} && {NEW_PAGE}"


def _large_cohort(folder: Path) -> Path:
    rng, pair = np.random.default_rng(0), cases.blobs((52, 24, 24), (2, 2, 2), 18)
    for number in range(CASES):
        for side, moves in (("truth", 0), ("unet", rng.integers(-2, 3, 3)), ("swin", rng.integers(-3, 4, 3))):
            cases.save(
                folder / side / f"case{number:04}.nii.gz",
                np.roll(pair.reference if side == "truth" else pair.prediction, moves, (0, 1, 2)),
                pair.spacing,
            )
    table = {"case": [f"case{number:04}" for number in range(CASES)], "site": rng.choice(list("ABCD"), CASES)}
    pandas.DataFrame(table | {"age": rng.integers(20, 90, CASES)}).to_csv(folder / "cases.csv")
    saved = folder / "large.segsight"
    took = seconds(
        lambda: segsight.evaluate_cohort(
            folder / "truth",
            [folder / "unet", folder / "swin"],
            save=saved,
            labels=range(3, 16),
            metadata=folder / "cases.csv",
        )
    )
    row(f"(Scoring those {CASES:,} small cases in the library)", duration(took))
    return saved


def _move(tab: Tab, control: Control) -> float:
    """The first move of a lesson's control, to its last value or near it."""
    page, last = tab.page, str(control.values[-1])
    act: Callable[[], object]
    if control.is_numeric:
        track = page.get_by_test_id("stSlider").filter(has_text=control.label).bounding_box()
        act = partial(page.mouse.click, track["x"] + 0.97 * track["width"], track["y"] + 0.68 * track["height"])
    elif page.get_by_role("combobox", name=control.label).count():
        act = option(tab, control.label, last)
    else:
        act = page.get_by_role("radio", name=last).click
    return until_shown(tab, act, _RESULT)


def run(folder: Path) -> None:
    heading("The other pages", "Action", "Time")
    with dashboard(_large_cohort(folder)) as server, chromium() as browser:
        tab = Tab(browser, f"{server.url}/learn")
        page = tab.page

        def report(action: str, act: Callable[[], object], condition: str = NEW_PAGE, target: float = 1) -> None:
            row(action, within(until_shown(tab, act, condition), target))

        moves = {}
        for lesson in COURSE.values():
            tab.click(lesson.title, exact=False)
            for control in lesson.controls.values():
                moves[f"{lesson.title}: {control.label}"] = _move(tab, control)
        row("Learn: the median control", within(statistics.median(moves.values()), 0.3))
        row(f"Learn: the slowest ({max(moves, key=moves.__getitem__)})", within(max(moves.values()), 0.3))
        tab.click("Sandbox")
        canvas = page.locator(".view canvas")
        strokes = [
            until_shown(tab, partial(canvas.click, position={"x": x, "y": 60}), _RESULT) for x in range(100, 500, 80)
        ]
        row("Learn: a stroke in the sandbox", within(statistics.median(strokes), 0.3))

        tab.page.set_default_timeout(900_000)
        row("Cohort: opening the saved results, and diagnosing them", duration(seconds(partial(tab.go, "cohort"))))

        def question(name: str, condition: str = NEW_PAGE, target: float = 1) -> None:
            report(f"Cohort: {name}", page.get_by_role("radio", name=name).click, condition, target)

        def tabs(*names: str) -> None:
            for name in names:
                report(f"Cohort: {name}", page.get_by_role("tab", name=name).click)

        report("Cohort: findings by another metric", option(tab, "Metric", "Dice"))
        tabs("Confusion", "What if", "Error budget")
        question("Where on the organ?", f"{NEW_PAGE} && {is_filled('shape')}")
        question("For whom?")
        report("Cohort: other groups", option(tab, "Group by", "age"))
        tabs("Volumes", "Lesions by size")
        question("What do the failures look like?", f"{NEW_PAGE} && {is_filled('gallery')}", 2)
        report(
            "Cohort: the gallery's next page",
            page.locator(".st-key-page1 button").first.click,
            f"{NEW_PAGE} && {is_filled('gallery')}",
            2,
        )
        question("What should I fix first?")
        tab.click("Cases", exact=False)
        report("Cohort: only one site", option(tab, "Only these", "site: B"))
        tab.go("cohort")
        question("Who is better?")
        report("Cohort: another metric", option(tab, "Metric", "ASSD"))
        report("Cohort: one structure", option(tab, "Structure", "label 7"))
        tabs("Heatmap", "Dice against HD95", "Method against method", "Statistics", "Distributions")
        report("Cohort: from a row to its case", page.locator(".place").first.click, "viewer?.dataset.ready")
        report("Case: the next case", page.locator(".st-key-step1 button").first.click, NEW_PICTURE)

        tab.go("registration")
        report("Registration: another method", option(tab, "Method", "folding"), NEW_PICTURE)
        for name in ("Images", "Motion", "Jacobian"):
            report(
                f"Registration: {name}",
                page.get_by_role("button", name=name, exact=True).click,
                "viewer?.dataset.ready",
            )
        tab.go("conventions?case=brain")
        report("Conventions: another structure", option(tab, "Structure", "left putamen"))
