"""The case page on a 512×512×300 CT with a liver-sized structure."""

import shutil
import statistics
from functools import partial
from pathlib import Path

import numpy as np

from . import cases
from .browser import NEW_PAGE, NEW_PICTURE, Tab, chromium, dashboard, option, until_shown
from .timing import heading, row, within

# Reading a pixel back makes the browser finish its drawing inside the measurement.
_SCRUB = """(async () => {
  const view = v.views[a], drawn = [], shown = [];
  const frame = () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
  for (let step = 0; step < 80; step++) {
    await new Promise((resolve) => setTimeout(resolve, 20 + 17 * Math.random()));
    const start = performance.now();
    view.canvas.dispatchEvent(new WheelEvent('wheel', { deltaY: step % 40 < 20 ? 100 : -100 }));
    if (step % 2) createImageBitmap(view.canvas), drawn.push(performance.now() - start);
    else await frame(), shown.push(performance.now() - start);
  }
  return [drawn, shown];
})()"""


def run(folder: Path) -> None:
    pair = cases.organ()
    sides = {"truth": pair.reference, "model": pair.prediction}
    for name, labels in sides.items():
        labels[380:470, 200:300, 100:170] = 2 * labels[80:350:3, 100:400:3, 85:225:2]
        cases.save(folder / name / "a.nii.gz", labels, pair.spacing)
    cases.save(folder / "scans/a.nii.gz", cases.ct_of(pair.reference), pair.spacing)
    for name in (*sides, "scans"):
        for copy in "bcd":
            shutil.copy(folder / name / "a.nii.gz", folder / name / f"{copy}.nii.gz")

    heading("The inspector, on a 512×512×300 CT", "Action", "Median time")
    with dashboard(folder / "truth", folder / "model", "--image", folder / "scans") as server, chromium() as browser:
        tab = Tab(browser, f"{server.url}/?case=brain")
        page = tab.page

        def report(action: str, times: list[float], target: float) -> None:
            row(action, within(statistics.median(times), target))

        report(
            "Choosing a case, to its first picture",
            [until_shown(tab, option(tab, "Case", f"{name} · truth"), NEW_PICTURE) for name in "abc"],
            3,
        )
        page.wait_for_timeout(2500)
        assert tab.viewer("v.needed[0].detail.shape") == list(cases.CT_SHAPE)
        for view, name in enumerate(("Axial", "Coronal", "Sagittal")):
            if view:
                page.locator(".view .grow").nth(view).click()
            drawn, shown = np.divide(tab.viewer(_SCRUB, view), 1000)
            report(f"{name} slice change, drawn", drawn, 0.008)
            report(f"{name} slice change, on screen", shown, 0.05)
        both = f"{NEW_PICTURE} && {NEW_PAGE}"
        report(
            "Changing the structure, whole page",
            [until_shown(tab, option(tab, "Structure", f"label {n}"), both) for n in (2, 1)],
            1,
        )
        tolerance, times = page.locator('input[aria-label="Tolerance"]'), []
        for value in ("3", "1.5", "2.5"):
            tolerance.fill(value)
            times.append(until_shown(tab, partial(tolerance.press, "Enter"), NEW_PAGE))
        report("Changing the tolerance, whole page", times, 1)
        report(
            "Clicking a region",
            [until_shown(tab, page.locator(".place").nth(n).click, NEW_PICTURE) for n in range(3)],
            1,
        )
        for name in ("Per slice", "3D", "Tolerance"):
            report(f"Opening the {name} tab", [until_shown(tab, page.get_by_role("tab", name=name).click, NEW_PAGE)], 1)
        report(
            "Changing the convention",
            [until_shown(tab, option(tab, "Convention", name), NEW_PAGE) for name in ("medpy",)],
            1,
        )
