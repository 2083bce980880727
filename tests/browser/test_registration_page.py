import sys

import numpy as np
from driver import coloured, free_port, running
from phantoms import save
from test_registration import FIXED, LABELS, MOVING, field, pulled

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


def test_every_view_of_the_sample(server, open_tab):
    tab = open_tab(f"{server.url}/registration?pair=t1-t2&method=folding")
    assert tab.chart("histogram").evaluate("chart => chart.layout.shapes.map((one) => one.name)") == [
        "HD95 before",
        "HD95 folding",
    ]
    tab.click("Landmarks", "tab")
    tab.click("genu", exact=False)
    assert (tab.viewer("v.overlay.name"), coloured(tab.pixels(0), style.PREDICTION, 40).any()) == ("Landmarks", True)
    tab.click("Folds", "tab")
    tab.click("Fold 1 ", exact=False)
    fold = segsight.evaluate_registration(transform=FOLDER / "registration/folding.nii.gz").folds("folding")[0]
    assert ", ".join(f"{value:.1f}" for value in fold.position).replace("-", "−") in tab.readout()
    assert coloured(tab.pixels(3), style.FOLD).any() and not coloured(tab.pixels(0), style.FOLD).any()
    tab.click("Structures", "tab")
    tab.click("left caudate", exact=False)
    assert ("structure=3" in tab.page.url, tab.viewer("v.overlay.name")) == (True, "Labels")
    check_every_view(tab, [*VIEWS, "Landmarks"])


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


def test_the_page_asks_for_a_format_and_offers_the_reading_that_fits(tmp_path, server, open_tab):
    tab = open_tab(f"{server.url}/open")
    tab.click("Registrations", "radio")
    tab.drop("fixed_labels", save(tmp_path / "fixed.nii", pulled(), FIXED))
    tab.drop("moving_labels", save(tmp_path / "moving.nii", LABELS, MOVING))
    tab.drop("transform", field(tmp_path / "flow.nii", "voxel", np.negative))
    assert "does not say what its vectors mean" in tab.text()
    tab.click("voxel")
    tab.click("Score and inspect")
    assert "with the sign flipped" in tab.text() and "→ 1.000" not in tab.text()
    tab.click("Read it that way")
    assert "→ 1.000" in tab.text()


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
    tab.click("Accuracy against folding", "tab")
    tab.click_point("folding", 0, 1)  # The best method is drawn first.
    assert all(part in tab.page.url for part in ("/registration", "hippocampus_004", "method=fields"))
    assert tab.page.get_by_role("button", name="Jacobian").count()
