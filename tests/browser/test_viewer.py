"""The viewer's pixels."""

import nibabel
import numpy as np
import pytest
from driver import coloured, dashboard
from phantoms import affine, ball, image, save, stored_as

import segsight
from segsight.plots import style

SHAPE = (60, 50, 30)
WRITTEN = """() => {
  const write = CanvasRenderingContext2D.prototype.fillText;
  CanvasRenderingContext2D.prototype.fillText = function (text, x, y) {
    (this.canvas.written ??= {})[text] = [x, y];
    write.call(this, text, x, y);
  };
}"""


def extent(found):
    rows, columns = np.nonzero(found)
    return np.array([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1])


@pytest.mark.parametrize(("codes", "angles"), [("RAS", 0), ("LPS", 0), ("PIR", 0), ("SLA", 14)])
def test_a_marker_on_the_left_is_on_the_side_lettered_l(tmp_path, open_files, codes, angles):
    """The marker is a cube of 12 mm: left, anterior and superior. Only it is white, and only it is labelled."""
    marker = np.zeros(SHAPE, np.uint8)
    marker[12:24, 30:38, 18:24] = 1
    matrix = affine((1, 1.5, 2), angles=(angles, -angles, angles))
    scan = np.where(marker, 250, 60 * ball(SHAPE, (30, 25, 15), (30, 25, 15))).astype(np.uint8)
    labels = save(tmp_path / "labels.nii.gz", stored_as(image(marker, matrix), codes))
    tab = open_files(labels, labels, save(tmp_path / "scan.nii.gz", stored_as(image(scan, matrix), "ARI")))
    tab.page.evaluate(WRITTEN)
    tab.click("Fit")
    tab.click("None")
    outlines = [extent(coloured(tab.pixels(view), style.PREDICTION, 70)) for view in range(3)]
    tab.click("Contours")
    for view, letters in enumerate(("LA", "LS", "AS")):
        pixels = tab.pixels(view)
        white = pixels.min(axis=2) > 157
        white[:26] = white[-36:] = white[:, :18] = white[:, -18:] = False
        box, middle = extent(white), np.array(pixels.shape[1::-1]) / 2
        written = tab.page.locator(".view canvas").nth(view).evaluate("canvas => canvas.written")
        for letter in letters:
            assert (written[letter] - middle) @ ((box[:2] + box[2:]) / 2 - middle) > 1000, (view, letter)
        assert np.abs(box - outlines[view]).max() <= 2  # The overlay sits on its voxels.
        assert box[2] - box[0] == pytest.approx(box[3] - box[1], abs=2)  # A cube is square.


def test_the_error_under_the_pointer_is_the_engine_s(tmp_path, open_files):
    reference, prediction = ball(SHAPE, (30, 25, 15), (14, 10, 7)), ball(SHAPE, (34, 24, 15), (17, 10, 7))
    paths = [
        save(tmp_path / f"{name}.nii", stored_as(image(mask), "PIR"))
        for name, mask in (("r", reference), ("p", prediction))
    ]
    tab, surfaces = open_files(*paths), segsight.evaluate(*paths).surfaces()
    errors = {}
    for side in surfaces.directions:
        errors |= dict(zip(map(tuple, side.points.tolist()), side.distances, strict=True))
    tab.click("Contours")
    pixels, box = tab.pixels(), tab.page.locator(".view canvas").first.bounding_box()
    hot = np.argwhere(pixels[..., 0] - pixels[..., 2] > 60)
    checked = 0
    for row, column in hot[np.random.default_rng(0).choice(len(hot), 40)]:
        if (pixels[row - 2 : row + 3, column - 2 : column + 3] != pixels[row, column]).any():
            continue
        tab.page.mouse.move(box["x"] + column + 0.5, box["y"] + row + 0.5)
        words = tab.readout().replace(",", "").split()
        error = errors[tuple(map(int, words[1:4]))]
        assert words[-3:] == ["Error", f"{error:.2f}", "mm"]
        expected = 255 * np.array(style.COLOUR_MAPS["error"](error / surfaces.maximum())[:3])
        assert np.abs(pixels[row, column] - expected).max() < 12
        checked += 1
    assert checked >= 8


def test_a_worst_point_in_the_first_voxel_is_read_out(tmp_path, open_files):
    reference = ball(SHAPE, (30, 25, 15), 8)
    prediction = reference.copy()
    prediction[0, 0, 0] = True
    tab = open_files(save(tmp_path / "r.nii", reference), save(tmp_path / "p.nii", prediction))
    assert (tab.readout().startswith("Voxel 0, 0, 0"), "Error" in tab.readout()) == (True, True)


def test_slices_zoom_pan_and_window_need_no_round_trip(server, open_tab):
    tab = open_tab(f"{server.url}/?case=brain")
    canvas = tab.page.locator(".view canvas").first
    tab.page.wait_for_function("() => true")
    tab.page.wait_for_timeout(1000)
    canvas.hover()
    tab.context.set_offline(True)
    start, seen = tab.viewer("v.cursor[2]"), [tab.pixels().tobytes()]
    actions = [
        lambda: tab.page.mouse.wheel(0, -100),
        lambda: canvas.press("PageUp"),
        lambda: canvas.press("+"),
        lambda: tab.drag(canvas, (0.5, 0.5), (0.6, 0.6), "middle"),
        lambda: tab.drag(canvas, (0.5, 0.5), (0.6, 0.6), "right"),
        lambda: tab.drag(tab.page.locator(".view canvas").nth(1), (0.5, 0.5), (0.5, 0.7)),
    ]
    for number, action in enumerate(actions):
        action()
        tab.page.wait_for_timeout(100)
        seen.append(tab.pixels().tobytes())
        assert number != 1 or tab.viewer("v.cursor[2]") == start + 11
    assert len(set(seen)) == len(seen)
    tab.page.locator(".view canvas").nth(2).dblclick()
    assert tab.pixels(2).shape[1] > 1.8 * tab.pixels(0).shape[1]


def test_every_overlay_draws_its_own_picture(server, open_tab):
    tab, pictures = open_tab(f"{server.url}/?case=heart&structure=myocardium"), {}
    tab.click("Contours")
    for name in ("Surface error", "Signed", "Beyond 95%", "Overlap", "Components", "None", "Contours", "All"):
        tab.click(name)
        pictures[name] = tab.pixels()
    assert len({picture.tobytes() for picture in pictures.values()}) == len(pictures)

    def hot(name):
        return (pictures[name][..., 0] - pictures[name][..., 2] > 100).sum()

    assert hot("None") < hot("Beyond 95%") < hot("Surface error")
    with tab.page.expect_download() as download:
        tab.click("Save")
    assert download.value.suggested_filename == "heart myocardium.png"
    assert download.value.path().stat().st_size > 20_000


def test_a_volume_too_large_to_send_whole_has_full_detail_at_the_crosshair(tmp_path, open_tab):
    shape = (700, 700, 720)
    scan, labels = np.zeros(shape, np.uint8, order="F"), np.zeros(shape, np.uint8, order="F")
    labels[600:640, 600:640, 600:640], scan[590:650, 590:650, 590:650], scan[21, 23, 25] = 1, 111, 222
    paths = [
        save(tmp_path / f"{name}.nii.gz", nibabel.Nifti1Image(array, np.eye(4)))
        for name, array in (("l", labels), ("s", scan))
    ]
    with dashboard(paths[0], paths[0], "--image", paths[1]) as server:
        tab = open_tab(server.url)
        tab.page.locator(".readout", has_text="Value 111").wait_for()
        tab.viewer("v.moveTo([21, 23, 25])")
        tab.page.locator(".readout", has_text="Value 222").wait_for()
        assert tab.viewer("Math.max(...v.needed.map((source) => source.detail?.data.length ?? 0))") < scan.size / 3
