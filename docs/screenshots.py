"""Remakes the pictures in images/, from the samples. It needs Chromium and the test extra."""

import io
import sys
from pathlib import Path
from typing import Any

from PIL import Image

sys.path.append(str(Path(__file__).parents[1] / "tests/browser"))

from driver import Tab, chromium, dashboard

SIZE = {"width": 1500, "height": 900}


def save(tab: Any, name: str) -> None:
    tab.page.mouse.move(0, 0)
    tab.page.wait_for_timeout(2500)
    picture = Image.open(io.BytesIO(tab.page.screenshot())).convert("RGB")
    picture.save(Path(__file__).with_name("images") / f"{name}.png", optimize=True)


if __name__ == "__main__":
    with dashboard() as server, chromium() as browser:
        light = Tab(browser, server.url)
        light.page.set_viewport_size(SIZE)
        for name, address in {
            "case": "?case=brain",
            "cohort": "cohort?study=abdomen&ask=better",
            "findings": "cohort?study=abdomen",
            "where": "cohort?study=abdomen&ask=where",
            "gallery": "cohort?study=abdomen&ask=failures",
            "lesson": "learn?lesson=outlier&outlier.size=24",
            "conventions": "conventions",
        }.items():
            light.go(address)
            save(light, name)
        dark = Tab(browser, f"{server.url}/?case=abdomen/case_11&method=unet&beside=swin&structure=1", theme="dark")
        dark.page.set_viewport_size(SIZE)
        save(dark, "compare")
        dark.go("registration?method=folding")
        dark.click("Folds", "tab")
        dark.click("Fold 1 ", exact=False)
        save(dark, "registration")
