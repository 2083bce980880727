"""The viewer's pixels."""

import re
from collections import Counter

import nibabel
import numpy as np
import pytest
from driver import coloured, dashboard
from phantoms import affine, ball, image, save, stored_as
from PIL import ImageColor
from scipy import ndimage

from segsight.plots import style

SHAPE, SPACING = (60, 50, 30), (0.8, 1.1, 2.5)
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
@pytest.mark.long
def test_a_marker_on_the_left_is_on_the_side_lettered_l(tmp_path, open_files, codes, angles):
    """The marker is a cube of 12 mm: left, anterior and superior. Only it is white, and only it is labelled."""
    marker = np.zeros(SHAPE, np.uint8)
    marker[12:24, 30:38, 18:24] = 1
    matrix = affine((1, 1.5, 2), angles=(angles, -angles, angles))
    scan = np.where(marker, 250, 60 * ball(SHAPE, (30, 25, 15), (30, 25, 15))).astype(np.uint8)
    labels = save(tmp_path / "labels.nii.gz", stored_as(image(marker, matrix), codes))
    tab = open_files(labels, labels, save(tmp_path / "scan.nii.gz", stored_as(image(scan, matrix), "ARI")))
    tab.page.goto(f"{tab.page.url}&edges=True&pane=alike")
    tab.settle()
    tab.page.evaluate(WRITTEN)
    tab.click("Fit")
    tab.click("None")
    outlines = [extent(coloured(tab.pixels(view), style.PREDICTION, 70)) for view in range(3)]
    tab.tool("Contours")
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


@pytest.mark.long
def test_only_errors_beyond_the_tolerance_are_coloured_each_by_its_distance(tmp_path, open_files):
    masks = ball(SHAPE, (30, 25, 15), (14, 10, 7)), ball(SHAPE, (34, 24, 15), (17, 10, 7))
    paths = [save(tmp_path / f"{name}.nii", image(mask)) for name, mask in zip("rp", masks, strict=True)]
    rims = [mask & ~ndimage.binary_erosion(mask) for mask in masks]
    gaps = [ndimage.distance_transform_edt(~rim, SPACING) for rim in rims]
    errors = np.where(rims[0], gaps[1], np.where(rims[1], gaps[0], np.nan))
    is_slight = np.all([ndimage.binary_dilation(rim, np.ones((3, 3, 3))) for rim in rims], axis=0)
    tab = open_files(*paths)
    tab.tool("Contours")
    tab.complete()
    shown = tab.viewer("v.cursor[2]")
    voxels = [voxel for voxel in np.argwhere(errors >= 0).tolist() if voxel[2] == shown]
    places = np.array(tab.viewer("a.map((voxel) => v.slices[0].toScreen(voxel)).map(({ x, y }) => [x, y])", voxels))
    distances, is_slight = (values[tuple(np.transpose(voxels))] for values in (errors, is_slight))
    ground = np.array(ImageColor.getrgb(style.BACKDROP))

    def check(tolerance, top):
        drawn = tab.pixels()[places[:, 1].astype(int), places[:, 0].astype(int)]
        opacities = np.where(is_slight, style.FAINT, 1) * ((distances > tolerance) | (tolerance == 0))
        colours = 255 * style.COLOUR_MAPS["error"]((distances - tolerance) / (top - tolerance))[:, :3]
        assert np.abs(drawn - ground - opacities[:, None] * (colours - ground)).max() < 10
        return Counter(opacities.tolist())

    counts = check(2, np.nanmax(errors))
    assert min(counts[0], counts[1]) > 20
    tab.type("Tolerance", 1)
    assert check(1, np.nanmax(errors))[style.FAINT] > 5
    tab.more("Colour scale up to", 4)
    tab.type("Tolerance", 0)
    assert check(0, 4)[0] == 0 and (distances == 0).any()
    assert tab.page.locator("canvas.legend").get_attribute("aria-label").endswith("from 0 to ≥ 4")

    tab.complete()
    box = tab.page.locator(".view canvas").first.bounding_box()
    for number in np.argsort(-distances)[:40:5]:
        tab.page.mouse.move(box["x"] + places[number, 0], box["y"] + places[number, 1])
        assert tab.readout().startswith(f"Voxel {', '.join(map(str, voxels[number]))} ")
        assert tab.readout().endswith(f"Error {distances[number]:.2f} mm")
        line = tab.page.locator(".view .partner").first
        ends = np.array(re.findall(r"-?[\d.]+", line.get_attribute("d"))[:4], float).reshape(2, 2)
        words = tab.page.locator(".view text").first.text_content()
        other = int(words.split()[-1]) if "to axial" in words else voxels[number][2]
        in_plane = np.hypot(*(ends[1] - ends[0])) / tab.viewer("Math.abs(v.slices[0].matrix.a)") * SPACING[0]
        assert np.hypot(in_plane, SPACING[2] * (other - voxels[number][2])) == pytest.approx(distances[number], 1e-3)


def test_a_partner_in_another_slice_is_named(tmp_path, open_files):
    reference = np.zeros(SHAPE, bool)
    reference[10:40, 10:40, 5:15] = True
    prediction = reference.copy()
    prediction[12:38, 12:38, 15:20] = True
    tab = open_files(save(tmp_path / "r.nii", reference), save(tmp_path / "p.nii", prediction))
    tab.complete()
    tab.viewer("(v.choose('pane', 'Axial'), v.moveTo([25, 25, 19]))")
    assert tab.page.locator(".enlarged text").text_content() == "12.5 mm, to axial 14"


def test_a_worst_point_in_the_first_voxel_is_read_out(tmp_path, open_files):
    reference = ball(SHAPE, (30, 25, 15), 8)
    prediction = reference.copy()
    prediction[0, 0, 0] = True
    tab = open_files(save(tmp_path / "r.nii", reference), save(tmp_path / "p.nii", prediction))
    tab.click("Stray island", exact=False)
    assert (tab.readout().startswith("Voxel 0, 0, 0"), "Error" in tab.readout()) == (True, True)


def test_slices_zoom_pan_and_window_need_no_round_trip(server, open_tab):
    tab = open_tab(f"{server.url}/?case=brain")
    canvas = tab.page.locator(".view canvas").first
    tab.complete()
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
    tab.tool("Contours")
    for name in ("Surface error", "Signed", "Beyond 95%", "Overlap", "Components", "None", "Contours", "All"):
        tab.tool(name)
        pictures[name] = tab.pixels()
    assert len({picture.tobytes() for picture in pictures.values()}) == len(pictures)

    def hot(name):
        return (pictures[name][..., 0] - pictures[name][..., 2] > 100).sum()

    assert hot("None") == 0 < hot("Beyond 95%") < hot("Surface error")
    with tab.page.expect_download() as download:
        tab.click("Save")
    assert download.value.suggested_filename == "heart myocardium model.png"
    assert download.value.path().stat().st_size > 20_000


@pytest.mark.long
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
