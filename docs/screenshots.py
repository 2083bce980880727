"""Remakes the pictures in images/, from the samples. It needs Chromium and the test extra."""

import io
import sys
from pathlib import Path
from typing import Any

from PIL import Image

sys.path.append(str(Path(__file__).parents[1] / "tests/browser"))

from driver import Tab, chromium, dashboard


def save(tab: Any, name: str) -> None:
    tab.page.mouse.move(0, 0)
    tab.page.wait_for_timeout(1500)
    picture = Image.open(io.BytesIO(tab.page.screenshot())).convert("RGB")
    picture.save(Path(__file__).with_name("images") / f"{name}.png", optimize=True)


if __name__ == "__main__":
    with dashboard() as server, chromium() as browser:
        light = Tab(browser, f"{server.url}/?case=brain")
        save(light, "case")
        for name, address in {
            "cohort": "cohort",
            "lesson": "learn?lesson=outlier&outlier.size=24",
            "conventions": "conventions",
        }.items():
            light.go(address)
            save(light, name)
        dark = Tab(browser, f"{server.url}/?case=brain&structure=5", theme="dark")
        dark.pick("Side by side", "model_b")
        dark.click("3D", "tab")
        save(dark, "compare")
        dark.go("registration?method=folding")
        dark.click("Folds", "tab")
        dark.click("Fold 1 ", exact=False)
        save(dark, "registration")
