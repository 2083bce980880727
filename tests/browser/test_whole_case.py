"""The strip, the headline, the 3D view, the contact sheet and the keyboard."""

import gzip
import json

import nibabel
import numpy as np
import pytest
from driver import coloured
from phantoms import affine, ball, image, save, stored_as

import segsight
from segsight.sample_data import FOLDER

SHAPE, CENTRE, RADIUS = (64, 64, 44), (32, 32, 22), 14
BOXES = """() => [...document.querySelectorAll('.st-key-screen [class*=st-key-fill-], .ss-tiles, .ss-lead')]
  .map((one) => one.getBoundingClientRect()).filter((box) => box.width)
  .map((box) => [box.left, box.top, box.right, box.bottom])"""


def structure(tab):
    return tab.page.get_by_role("combobox", name="Structure").input_value()


def press(tab, key):
    """One that changes the address."""
    before = tab.page.url
    tab.page.keyboard.press(key)
    tab.page.wait_for_url(lambda url: url != before)
    tab.settle()


@pytest.mark.parametrize("codes", ["RAS", "PIL"])
@pytest.mark.long
def test_a_click_in_3d_lands_on_that_voxel(tmp_path, open_files, codes):
    """A ball, on which the prediction has a spike to the front. The two orders of axes differ in handedness."""
    reference, matrix = ball(SHAPE, CENTRE, RADIUS), affine((1, 1, 1), (0, 0, 0))
    prediction = reference.copy()
    prediction[25:28, 40:58, 22:25] = True
    stored = [stored_as(image(mask, matrix), codes) for mask in (reference, prediction)]
    tab = open_files(*(save(tmp_path / f"{name}.nii", one) for name, one in zip("rp", stored, strict=True)))
    tab.click("3D")
    tab.complete()

    def clicked(row, column):
        box = tab.page.locator(".solid canvas").bounding_box()
        tab.click_at(box["x"] + column + 0.5, box["y"] + row + 0.5)
        return nibabel.affines.apply_affine(stored[0].affine, tab.viewer("v.cursor"))

    pixels = tab.pixels(3, ".view")
    red, green, blue = np.moveaxis(pixels, 2, 0)
    yellowness = np.where(red - blue > 90, green / np.maximum(red, 1), 0)
    tip = clicked(*np.unravel_index(yellowness.argmax(), yellowness.shape))
    assert tip[1] >= 56 and 25 <= tip[0] <= 27 and 22 <= tip[2] <= 24

    # The ball is a disc on the screen, so where each of its points lies follows from the camera's angles.
    rows, columns = np.nonzero((np.ptp(pixels, axis=2) < 22) & (blue > 60) & (blue < 235) & (blue > red + 4))
    turn, rise = tab.viewer("[v.camera.azimuth, v.camera.elevation]")
    eye = np.array([np.sin(turn) * np.cos(rise), np.cos(turn) * np.cos(rise), np.sin(rise)])
    right = np.array([-np.cos(turn), np.sin(turn), 0])
    (top, bottom), (left, far) = (np.percentile(places, [0.9, 99.1]) for places in (rows, columns))
    for across, down in ((-0.6, 0.1), (-0.1, -0.7), (-0.3, 0.6)):
        row, column = np.interp(down, (-0.925, 0.925), (top, bottom)), np.interp(across, (-0.925, 0.925), (left, far))
        direction = across * right + down * np.cross(right, eye) + np.sqrt(1 - across**2 - down**2) * eye
        assert np.linalg.norm(clicked(row, column) - CENTRE - (RADIUS - 0.5) * direction) < 2.2


@pytest.mark.long
def test_the_strip_the_headline_and_the_picture_choose_structures(data, open_files):
    paths = [data / f"totalseg/example_{name}.nii.gz" for name in ("seg", "seg_fast", "ct_sm")]
    tab, result = open_files(*paths), segsight.evaluate(*paths[:2])
    rows = tab.page.locator(".strip .place")
    assert tab.page.locator(".sentence").inner_text() == result.overview()
    assert rows.count() == 41 and rows.first.inner_text().split()[:2] == ["lung_middle_lobe_rightmissed", "0.00"]
    tab.page.locator(".sentence button", has_text="small_bowel").click()
    tab.settle()
    assert "Error 103.10 mm" in tab.readout()
    rows.filter(has_text="kidney_right").click()
    tab.settle()
    assert tab.viewer("v.cursor") == list(result.select("kidney_right").opening().voxel)

    tab.pick("Structure", "pancreas")
    press(tab, "f")
    tab.pick("Structure", "kidney_right")
    tab.click("Fit")
    tab.complete()
    liver = result.select("liver").structure.reference.voxels()
    voxel = np.median(liver[liver[:, 2] == tab.viewer("v.cursor[2]")], axis=0).astype(int).tolist()
    box, (x, y) = tab.page.locator(".view canvas").first.bounding_box(), tab.on_screen(voxel)
    tab.click_at(box["x"] + x, box["y"] + y)
    assert (structure(tab), tab.viewer("v.cursor")) == ("liver", voxel)

    tab.click("Sheet")
    errors = result.surfaces("liver").error_field(above=2)
    listed = tab.page.locator(".sheet button").evaluate_all("all => all.map((one) => one.view.slice)")
    assert listed == sorted(set(errors.mask.voxels()[:, 2].tolist()))
    tab.page.locator(".sheet button").nth(7).click()
    tab.settle()
    assert tab.viewer("[v.large[0].name, v.cursor[2]]") == ["Axial", listed[7]]

    for width, height in ((1024, 700), (2560, 1440), (1920, 1200)):
        tab.page.set_viewport_size({"width": width, "height": height})
        tab.settle()
        boxes = np.array(tab.page.evaluate(BOXES))
        assert boxes[:, 2].max() <= width and height - 20 < boxes[:, 3].max() <= height
        overlaps = (
            np.minimum(boxes[:, None, 2:], boxes[:, 2:]) - np.maximum(boxes[:, None, :2], boxes[:, :2]) > 1
        ).all(2)
        assert overlaps.sum() == len(boxes)
    assert tab.page.locator(".enlarged").bounding_box()["height"] >= 0.6 * 1200

    tab.click("Export")
    with tab.page.expect_download() as download:
        tab.click("Whole error map", exact=False)
    exported = nibabel.Nifti1Image.from_bytes(gzip.decompress(download.value.path().read_bytes()))
    assert np.allclose(exported.affine, nibabel.load(paths[0]).affine)
    assert np.abs(exported.get_fdata()).max() == pytest.approx(result.score("hd", "small_bowel"))
    with tab.page.expect_download() as download:
        tab.click("Failure markups", exact=False)
    assert len(json.loads(download.value.path().read_text())["markups"][0]["controlPoints"]) == len(
        result.failures("liver")
    )


def test_the_keyboard_alone(server, open_tab):
    tab = open_tab(f"{server.url}/?case=brain")
    result = segsight.evaluate(FOLDER / "brain/reference.nii.gz", FOLDER / "brain/model_a.nii.gz")
    for key, number in (("f", 0), ("f", 1), ("Shift+F", 0)):
        press(tab, key)
        assert tab.viewer("v.cursor") == list(result.failures(1)[number].index)
    tab.page.locator(".strip [aria-pressed=true]").focus()
    for _ in range(2):  # The focus outlasts the list's redrawing.
        tab.page.keyboard.press("ArrowDown")
        press(tab, "Enter")
    assert tab.page.locator(".strip .place").nth(2).inner_text().startswith(structure(tab))

    before = tab.viewer("v.cursor")
    tab.page.locator(".view canvas").nth(1).press("Shift+ArrowUp")
    press(tab, "Enter")
    assert tab.viewer("[v.large[0].name, v.cursor]") == ["Coronal", [*before[:2], before[2] + 1]]
    tab.complete()
    picture = tab.pixels(3, ".view")
    tab.page.locator(".solid canvas").press("ArrowRight")
    assert not np.array_equal(tab.pixels(3, ".view"), picture)

    tab.page.locator(".st-key-histogram .ss-chart").focus()
    tab.page.keyboard.press("ArrowRight")
    press(tab, "Enter")
    assert coloured(tab.pixels(0), tab.viewer("v.scene.rules.highlight")).any()
    press(tab, "Escape")
    assert "brush" not in tab.page.url
    tab.page.get_by_role("spinbutton", name="Tolerance").press("f")
    tab.settle()
    assert "row=" not in tab.page.url


def test_two_methods_on_different_grids_share_the_reference_s_numbering_and_one_3d_space(tmp_path, open_files):
    reference, matrix = ball(SHAPE, CENTRE, RADIUS), affine((1, 1, 1), (0, 0, 0))
    prediction = np.roll(reference, 4, 0)
    padded = save(tmp_path / "padded.nii", np.pad(prediction, ((5, 0), (0, 0), (7, 0))), affine((1, 1, 1), (-5, 0, -7)))
    tab = open_files(
        save(tmp_path / "r.nii", reference, matrix), f"{padded}; {save(tmp_path / 'plain.nii', prediction, matrix)}"
    )
    tab.pick("Side by side", "plain")
    tab.complete()
    words = tab.readout().replace(",", "").split()
    assert words[1:4] == [number.removesuffix(".0") for number in words[5:8]]
    left, right = (tab.pixels(pane, ".solid")[40:] for pane in (0, 1))
    assert np.abs(left - right).mean() < 1 and left.max() > 150

    tab.viewer("(v.moveTo([30, 30, 20]), v.setWindow(50, 100))")
    tab.tool("Make the figure here")
    tab.page.wait_for_url(lambda url: "window=0%2C100" in url)
    tab.settle()
    with tab.page.expect_download() as download:
        tab.page.get_by_text("SVG", exact=True).click()
    assert "by padded, axial slice 13" in download.value.path().read_text()


@pytest.mark.long
def test_frames_step_in_place_and_objects_are_listed(tmp_path, open_files):
    cells = np.pad(np.kron(np.arange(1, 7).reshape(2, 3, 1), np.ones((8, 8, 4), int)), 3).astype(np.uint8)
    series = np.stack([cells] * 3, axis=-1)
    predicted = np.stack([np.where(cells == missed, 0, cells) for missed in (1, 2, 3)], axis=-1).astype(np.uint8)
    tab = open_files(save(tmp_path / "cine.nii", series), save(tmp_path / "model.nii", predicted))
    tab.compare()
    tab.page.locator(".place", has_text="cine frame 1").first.click()
    tab.settle()
    tab.viewer("v.moveTo([4, 5, 6])")
    press(tab, ".")
    assert ("cine+frame+2" in tab.page.url, tab.viewer("v.cursor")) == (True, [4, 5, 6])
    assert tab.page.locator(".sentence").inner_text().startswith("Missed: label 3.")

    tab.visit("Open")
    tab.type("Reference: path", save(tmp_path / "cells.nii", cells))
    tab.type(
        "Predictions: path",
        save(tmp_path / "found.nii", np.where(cells == 5, 0, np.where(cells, 7 - cells, 0)).astype(np.uint8)),
    )
    tab.page.get_by_text("Merge, match and name structures").click()
    tab.page.get_by_text("Labels are objects").click()
    tab.settle()
    tab.click("Score and inspect")
    assert "Of the reference's 6 objects: 5 found, 1 missed." in tab.text()
    assert tab.page.locator(".st-key-lesions .place").first.inner_text().startswith("Missed\nreference 5")
    assert "Reference 5" in tab.readout()
