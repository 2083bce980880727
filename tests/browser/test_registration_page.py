import re
import sys

import numpy as np
import pytest
from driver import coloured, free_port, running
from registered import SPOILT, shifted_landmarks, subjects
from test_many_pairs import rewritten

import segsight
from segsight.plots import style
from segsight.sample_data import FOLDER

VIEWS = [
    "Labels",
    "Surface error",
    "Checkerboard",
    "Fusion",
    "Swipe",
    "Flicker",
    "Difference",
    "Edges",
    "Warped",
    "Grid",
    "Arrows",
    "Magnitude",
    "Jacobian",
]
NEXT_THREE = """async (canvas) => {
  const seen = [], end = performance.now() + 20000;
  while (seen.length < 3 && performance.now() < end) {
    const picture = canvas.toDataURL();
    if (picture !== seen.at(-1)) seen.push(picture);
    await new Promise(requestAnimationFrame);
  }
  return seen;
}"""


def check_every_view(tab, names):
    pictures = {}
    for name in names:
        tab.tool(name)
        assert not tab.page.locator(".readout .trouble").count()
        if name == "Flicker":  # It shows the fixed and the moving image in turn.
            first, second, third = tab.page.locator(".view:not(.solid) canvas").nth(3).evaluate(NEXT_THREE)
            assert first == third != second
        else:
            pictures[name] = tab.pixels(3)
    assert len({picture.tobytes() for picture in pictures.values()}) == len(pictures)


@pytest.mark.long
def test_every_view_of_the_sample(server, open_tab):
    tab = open_tab(f"{server.url}/registration?pair=t1-t2&method=folding")
    tab.click("Landmarks", "tab")
    tab.click("genu", exact=False)
    assert (tab.viewer("v.overlay.name"), coloured(tab.pixels(0), style.PREDICTION, 40).any()) == ("Landmarks", True)
    tab.click("Folds", "tab")
    tab.click("Fold 1 ", exact=False)
    fold = segsight.evaluate_registration(transform=FOLDER / "registration/folding.nii.gz").folds("folding")[0]
    assert ", ".join(f"{value:.1f}" for value in fold.position).replace("-", "−") in tab.readout()
    assert f"det J {fold.least:.3f}".replace("-", "−") in " ".join(tab.readout().split())
    assert coloured(tab.pixels(3), style.FOLD).any() and not coloured(tab.pixels(0), style.FOLD).any()
    tab.click("Structures", "tab")
    tab.click("left caudate", exact=False)
    assert tab.viewer("v.overlay.name") == "Labels"
    check_every_view(tab, [*VIEWS, "Landmarks"])
    tab.page.locator(".sentence button").first.click()
    tab.settle()
    assert tab.viewer("v.overlay.name") == "Surface error"
    tab.pick("Side by side", "deformable")
    tab.tool("Between methods")
    tab.complete()
    sample = FOLDER / "registration"
    both = segsight.evaluate_registration(
        transform={name: sample / f"{name}.nii.gz" for name in ("deformable", "folding")}
    )
    place = np.rint(
        both.grid.to_index(
            [float(one.replace("−", "-")) for one in re.findall(r"RAS\s+(\S+), (\S+), (\S+)", tab.readout())[0]]
        )
    )
    shown = float(re.findall(r"Between methods \(mm\)\s+([\d.]+)", tab.readout())[0])
    assert shown == pytest.approx(both.distance("folding", "deformable").array[tuple(place.astype(int))], rel=2e-3)


@pytest.mark.long
def test_every_view_of_the_spinal_cord(data, open_tab):
    names = {
        "fixed": "t2/t2",
        "fixed-labels": "t2/t2_seg-manual",
        "moving": "template/template/PAM50_small_t2",
        "moving-labels": "template/template/PAM50_small_cord",
        "transform": "t2/warp_template2anat",
    }
    options, port = [f"--{role}={data}/sct_spinalcord/{name}.nii.gz" for role, name in names.items()], free_port()
    with running(
        [sys.executable, "-m", "segsight", "registration", *options, "--view", "--no-browser", "--port", port]
    ) as server:
        tab = open_tab(server.url)
        assert all(words in tab.text() for words in ("0.203 → 0.942", "undefined"))
        check_every_view(tab, VIEWS)


@pytest.mark.long
def test_many_pairs_go_worst_first_with_accuracy_against_folding(data, server, open_tab):
    folder, tab = data / "msd_hippocampus", open_tab(f"{server.url}/open")
    tab.click("Registrations", "radio")
    tab.page.get_by_text("Lesions, cases and device").click()
    tab.settle()
    for case in ("hippocampus_003", "hippocampus_004", "hippocampus_011"):
        tab.type("Only these cases", case)
    tab.type("Fixed labels: path", folder / "labels")
    tab.type("Moving labels: path", folder / "labels/hippocampus_001.nii.gz")
    tab.type("Transforms, one for each method: path", f"{folder}/derived/affines; {folder}/derived/fields")
    tab.click("Score and inspect")
    tab.compare()
    tab.click("Accuracy against folding", "tab")
    tab.click_point("folding", 0, 1)  # The best method is drawn first.
    assert all(part in tab.page.url for part in ("/registration", "hippocampus_004", "method=fields"))
    assert tab.page.get_by_role("button", name="Motion").count()


def serving(*arguments):
    return running(
        [sys.executable, "-m", "segsight", "registration", *arguments, "--view", "--no-browser", "--port", free_port()]
    )


def titles(tab):
    return tab.page.locator(".tile b").all_inner_texts()


@pytest.mark.long
def test_the_sheet_of_images_alone_is_marked_and_follows_each_method_s_reading(tmp_path, open_tab):
    given = subjects(tmp_path)
    negated = rewritten(given["transform"], tmp_path / "negated", ["negated"])
    with serving(*(f"--{role}={path}" for role, path in given.items()), "--transform", negated) as server:
        tab = open_tab(server.url)
        assert "negated takes the mutual information" in tab.text()
        tab.click("Read it", exact=False)
        tab.page.reload()
        tab.settle()
        assert (set(titles(tab)[:6]), "Read it" in tab.text()) == (set(SPOILT), False)
        first = titles(tab)[0]
        tab.page.keyboard.press("r")
        tab.click("Flicker", "radio")
        assert tab.page.locator(".tile img").first.evaluate("one => [one.naturalWidth, one.src.slice(0, 15)]") == [
            288,
            "data:image/webp",
        ]
        tab.page.locator(".tile").first.click()
        tab.settle()
        assert (first in tab.page.url, tab.viewer("v.overlay.name")) == (True, "Flicker")
        assert tab.page.get_by_role("radio", name="Reject").is_checked()
        tab.click("Cohort", exact=False)
        tab.compare()
        tab.click("Distributions", "tab")
        assert "warps minus negated is 0.000 in mean NMI" in tab.text()
        tab.click("Do they all meet?", "radio")
        assert (tab.viewer("v.overlay.name"), tab.pixels().max() > 200) == ("Mean warped image", True)


def test_landmarks_alone_are_drawn_with_no_question_on_images(tmp_path, open_tab):
    with serving(*shifted_landmarks(tmp_path)) as server:
        tab = open_tab(server.url)
        assert tab.page.locator(".questions button").all_inner_texts() == ["Anatomy", "Motion"]
        assert coloured(tab.pixels(), style.PREDICTION, 40).any()
        tab.tool("Grid")
        assert tab.viewer("v.overlay.name") == "Grid"
