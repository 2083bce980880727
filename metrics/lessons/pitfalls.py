"""Lessons on shapes for which a metric misleads."""

import numpy as np
from scipy import ndimage

from .anatomy import heart_wall, stomach, thalamus
from .course import WHERE, Example, choice, lesson, read, slider
from .scoring import evaluate
from .shapes import SIZE, bump, disc, polar, stroke

_TRUNK = stroke([(112, 22), (80, 30), (50, 26), (10, 36)], 9)
_BRANCHES = stroke([(80, 30), (72, 58), (76, 84), (62, 112)], 1.5) | stroke([(50, 26), (40, 62), (18, 96)], 1.5)
_TRUE_ERROR = 1.5  # In mm, across the thick slices.
_ISLAND_BEYOND_MM = 3  # The outlier lesson's outlines are a pixel or two apart, so all that is farther is its island.


@lesson(WHERE, "A displaced wall", formulas="dice hd95", shift=slider("Displacement (mm)", 0, 10, 7, 0.5))
def myocardium(shift: float) -> Example:
    """One wall of the heart is in the wrong place. Does Dice notice?

    Most of the ring is still right, so Dice stays above 0.85 while the wall moves by its whole thickness. HD95 follows
    the wall, and the colours show where.

    Report a distance beside Dice wherever the boundary matters, as for wall thickness or radiotherapy.
    """
    wall = heart_wall()
    angle = wall.polar()[1]
    outwards = shift * bump(angle, 0.42)
    prediction = wall.mask(down=outwards * np.sin(angle), right=outwards * np.cos(angle))
    result = evaluate(wall.mask(), prediction, image=wall.scan, spacing=1)
    return Example(result, [read(result.select(), key) for key in ("dice", "hd95", "assd")], chart="histogram")


@lesson(WHERE, "The same Dice", formulas="dice hd95", length=slider("Length of the spike (mm)", 0, 40, 30, 2))
def same_dice(length: float) -> Example:
    """Two predictions have exactly the same Dice. Are they equally good?

    Both add the same number of wrong pixels, and that is all that Dice counts. One spreads them as a thin rim, so its
    HD95 stays under 3 mm. The other piles them into a spike, and its HD95 grows with that.

    Look at a distance, and at the picture, before you call two methods equal.
    """
    radius, _ = polar(-18)
    reference = radius < 32
    spike = reference | stroke([(60, 60), (60, 68 + length)], 5)
    rim = radius.ravel().argsort(kind="stable").argsort().reshape(radius.shape) < spike.sum()
    result = evaluate(reference, {"rim": rim, "spike": spike}, spacing=1)
    return Example(
        result,
        [
            read(one, key, name=f"{name}, {one.method}")
            for key, name in (("dice", "Dice"), ("hd95", "HD95"))
            for one in result.scored
        ],
    )


@lesson(
    WHERE,
    "The 5% cliff",
    formulas="hd hd95",
    size=slider("Size of the island (pixels)", 0, 90, 6, 3),
    gap=slider("Its distance (mm)", 10, 40, 30, 5),
)
def outlier(size: float, gap: float) -> Example:
    """A stray island lies far away. When does HD95 notice?

    HD jumps at the first pixel. HD95 ignores the island until it holds about 5% of the surface, and then three more
    pixels can change it tenfold. MONAI counts 5% of the prediction's surface, and MedPy of both together. Slicer
    averages the two directions, so it ends about half as high.

    Name your convention, and give HD too.
    """
    organ = stomach()
    rows, columns = np.indices(organ.depth.shape)
    row, column = max(np.argwhere(organ.mask()).tolist(), key=lambda pixel: pixel[1])
    away = np.hypot(rows - row - 0.1, columns - column - gap)
    island = away.ravel().argsort(kind="stable").argsort().reshape(away.shape) < size
    result = evaluate(organ.mask(), organ.mask(down=1, right=1) | island, image=organ.scan, spacing=1)
    scored = result.select()
    surfaces = scored.comparison.surfaces
    far = surfaces.prediction.distances > _ISLAND_BEYOND_MM
    pooled = far.sum() / sum(len(side.distances) for side in surfaces.directions)
    readings = [read(scored, "hd"), *(read(scored, "hd95", convention=name) for name in ("monai", "medpy", "slicer"))]
    remark = f"The island is {far.mean():.1%} of the prediction's surface, and {pooled:.1%} of both."
    return Example(result, readings, remark, chart="histogram")


@lesson(WHERE, "Small structures", formulas="dice nsd", radius=slider("Radius (mm)", 2, 30, 4))
def small(radius: float) -> Example:
    """The same one-pixel error, on structures of different sizes. Is the score the same?

    HD is 1 mm at every size, and NSD is 1. Dice is 0.98 for a large organ and under 0.7 for a tiny lesion, because
    most of a tiny structure is boundary.

    Never compare or average Dice across structures of very different sizes.
    """
    result = evaluate(disc(radius, size=70), disc(radius, 1, size=70), spacing=1)
    return Example(result, [read(result.select(), key) for key in ("dice", "nsd", "hd")], shows_pixels=True)


@lesson(
    WHERE,
    "Too large, too small, apart",
    formulas="rvd bias",
    growth=slider("Change of radius (mm)", -10, 10, -6),
    shift=slider("Shift (mm)", 0, 64, 0, 4),
)
def size(growth: float, shift: float) -> Example:
    """Is 6 mm too small as bad as 6 mm too large? And what if there is no overlap at all?

    Dice punishes too small more than too large. The bias, which is the mean signed distance, and the relative volume
    difference (RVD) show which way a method errs. Once the masks part, Dice is 0 for a near miss and a far one alike,
    while the distances keep counting.

    Report the bias where size matters, and a distance to rank misses.
    """
    result = evaluate(disc(18, -31), disc(18 + growth, shift - 31), spacing=1)
    return Example(result, [read(result.select(), key) for key in ("dice", "rvd", "assd", "bias")], overlay="Signed")


@lesson(WHERE, "Holes", formulas="hd", hole=slider("Radius of the hole (mm)", 0, 24, 4))
def holes(hole: float) -> Example:
    """The prediction has a hole. How far off is it?

    The hole's rim is surface, and lies far from the reference's surface, so the smaller the hole, the larger the HD.
    Between the solid masks, as SimpleITK measures, the distance is just the hole's radius.

    Find out which of the two your tool measures.
    """
    result = evaluate(disc(40, size=100), disc(40, size=100) & ~disc(hole, size=100), spacing=1)
    scored = result.select()
    solid = read(scored, "hd", name="HD of the solids", convention="simpleitk")
    return Example(result, [read(scored, "dice"), read(scored, "hd", name="HD of the surfaces"), solid])


@lesson(
    WHERE,
    "A cut vessel, a missed lesion",
    formulas="cldice lesion_recall",
    case=choice("Case", "Cut vessel", "Missed lesion"),
    extent=slider("Width of what is lost (mm)", 0, 20, 10),
)
def topology(case: str, extent: float) -> Example:
    """What is lost is small, but it is what mattered. Which metric notices?

    Dice counts pixels, so it stays near 1 when a vessel is cut in two or a small lesion is missed. The count of
    components jumps at the first gap, and lesion recall drops by a whole lesion, however small.

    Add clDice and the count of components for tubes, and score lesions one by one.
    """
    if case == "Cut vessel":
        reference, keys = _TRUNK | _BRANCHES, ("dice", "cldice", "components_error")
        lost = np.outer(np.arange(SIZE) > 58, (np.arange(SIZE) >= 64) & (np.arange(SIZE) < 64 + extent))
    else:
        lost, keys = disc(extent / 2, 38, 34), ("dice", "lesion_recall", "lesion_f1")
        reference = disc(36, -16, -8) | disc(9, 40, -34) | lost
    result = evaluate(reference, reference & ~lost, spacing=1)
    return Example(result, [read(result.select(), key) for key in keys])


@lesson(
    WHERE,
    "Thick slices",
    formulas="nsd",
    thickness=slider("Slice thickness (mm)", 1, 8, 5, 0.5),
    tolerance=slider("Tolerance (mm)", 0, 8, 2, 0.5),
)
def thick(thickness: float, tolerance: float) -> Example:
    """The true error is 1.5 mm. What do thick slices make of it?

    Across slices an error is either nothing or a whole slice, so the distances jump with the thickness, and can be
    several times the truth. NSD can then fail points that are truly within the tolerance.

    Choose a tolerance that the voxels can resolve, and report the spacing.
    """
    organ, spacing = thalamus(), (thickness, 0.5)
    rows, columns = np.meshgrid(*map(np.arange, (0, 0), organ.depth.shape, spacing), indexing="ij")
    blurred = ndimage.uniform_filter1d(organ.scan, round(thickness), axis=0)
    scan, reference, prediction = (
        ndimage.map_coordinates(picture, [rows - down, columns], order=1, mode="nearest")
        for picture, down in ((blurred, 0), (organ.depth, 0), (organ.depth, _TRUE_ERROR))
    )
    result = evaluate(reference > 0, prediction > 0, image=scan, spacing=spacing, tolerance=tolerance)
    scored = result.select()
    return Example(
        result, [read(scored, "nsd", name="NSD"), read(scored, "hd95")], chart="histogram", shows_pixels=True
    )
