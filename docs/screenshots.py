"""Remakes the pictures in images/, from the samples. It needs Chromium and the test extra."""

import io
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

from PIL import Image

sys.path += [str(Path(__file__).parents[1] / folder) for folder in ("tests", "tests/browser")]

import clinic
import registered
from driver import Tab, chromium, dashboard
from test_notebook import jupyter, run_all

import segsight
from segsight.sample_data import FOLDER

SIZE = {"width": 1500, "height": 900}
ADDRESSES = {
    "case": "?case=brain",
    "cohort": "cohort?study=abdomen&ask=better",
    "findings": "cohort?study=abdomen",
    "where": "cohort?study=abdomen&ask=where",
    "gallery": "cohort?study=abdomen&ask=failures",
    "paper": "cohort?study=abdomen&ask=paper",
    "lesson": "learn?lesson=outlier&outlier.size=24",
    "guess": "learn?lesson=guess&answer=A",
    "conventions": "conventions",
}
CELL = """import segsight
result = segsight.evaluate("brain/reference.nii.gz", "brain/model_a.nii.gz", image="brain/image.nii.gz", names="brain/names.csv")
result.show()"""  # noqa: E501


def save(page: Any, name: str, **settings: Any) -> None:
    page.mouse.move(0, 0)
    page.wait_for_timeout(2500)
    picture = Image.open(io.BytesIO(page.screenshot(**settings))).convert("RGB")
    picture.save(Path(__file__).with_name("images") / f"{name}.png", optimize=True)


def opened(browser: Any, address: str, theme: str = "light") -> Any:
    tab = Tab(browser, address, theme)
    tab.page.set_viewport_size(SIZE)
    return tab


def of_the_samples(browser: Any, url: str) -> None:
    light = opened(browser, url)
    for name, address in ADDRESSES.items():
        light.go(address)
        save(light.page, name)
    dark = opened(browser, f"{url}/?case=abdomen/case_11&method=unet&beside=swin&structure=1", "dark")
    save(dark.page, "compare")
    dark.go("registration?method=folding")
    dark.click("Folds", "tab")
    dark.click("Fold 1 ", exact=False)
    save(dark.page, "registration")


def of_simulated_studies(browser: Any, folder: Path) -> None:
    clinic.export(folder / "export")
    segsight.evaluate_registration(**registered.subjects(folder), save=folder / "pairs.segsight")
    with dashboard("pairs.segsight", cwd=folder) as server:
        tab = opened(browser, f"{server.url}/cohort")
        save(tab.page, "sheet")
        tab.go("open")
        tab.type("Reference: path", "export/{case}/Approved")
        tab.type("Predictions: path", "export/{case}/DL v2")
        tab.click("Suggest aliases")
        (accept := tab.page.get_by_role("button", name="Accept")).scroll_into_view_if_needed()
        bottom = accept.bounding_box()["y"] + 50  # What follows shows the temporary folder.
        save(tab.page, "radiotherapy", clip={"x": 0, "y": 0, "width": 1500, "height": bottom})


def of_a_notebook(browser: Any, folder: Path) -> None:
    shutil.copytree(FOLDER / "brain", folder / "brain")
    with jupyter(folder, [CELL]) as url:
        page = browser.new_page(viewport={"width": 1500, "height": 1050})
        run_all(page, url)
        page.evaluate("jupyterapp.shell.collapseLeft()")
        page.get_by_role("button", name="No", exact=True).click()
        save(page, "notebook")


if __name__ == "__main__":
    with chromium() as browser, tempfile.TemporaryDirectory() as scratch:
        with dashboard() as server:
            of_the_samples(browser, server.url)
        of_simulated_studies(browser, Path(scratch))
        of_a_notebook(browser, Path(scratch))
