"""Lessons on shapes for which a metric misleads."""

import numpy as np

from .course import WHERE, Example, choice, lesson, read, slider
from .scoring import evaluate
from .shapes import SIZE, bump, disc, polar, stroke

_TRUNK = stroke([(112, 22), (80, 30), (50, 26), (10, 36)], 9)
_BRANCHES = stroke([(80, 30), (72, 58), (76, 84), (62, 112)], 1.5) | stroke([(50, 26), (40, 62), (18, 96)], 1.5)
_ISLAND_BEYOND_MM = 3  # The outlier lesson's discs are a pixel or two apart, so all that is farther is its island.


@lesson(WHERE, "A displaced wall", formulas="dice hd95", shift=slider("Displacement (mm)", 0, 10, 7, 0.5))
def myocardium(shift: float) -> Example:
    """One wall of the heart is in the wrong place. Does Dice notice?

    Hardly. Most of the ring is still right, so Dice stays above 0.85 while the wall moves by its whole
    thickness. HD95 follows the wall, and the heat map shows where.

    Where the boundary matters, as for wall thickness or radiotherapy, report a distance beside Dice.
    """
    radius, angle = polar(-3, size=100)
    moved = radius - shift * bump(angle, 0.42)
    result = evaluate(np.abs(radius - 30) < 5, np.abs(moved - 30) < 5, spacing=1)
    return Example(result, [read(result.select(), key) for key in ("dice", "hd95", "assd")])


@lesson(WHERE, "The same Dice", formulas="dice hd95", length=slider("Length of the spike (mm)", 0, 40, 30, 2))
def same_dice(length: float) -> Example:
    """Two predictions have exactly the same Dice. Are they equally good?

    Both add the same number of wrong pixels, and that is all that Dice counts. One spreads them as a thin rim.
    The other piles them into a spike that could reach the next organ.

    When Dice ties, a distance breaks the tie. Look at the picture before you call two methods equal.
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
    "One outlier: the 5% cliff",
    formulas="hd hd95",
    size=slider("Size of the island (pixels)", 0, 90, 6, 3),
    gap=slider("Its distance (mm)", 10, 40, 30, 5),
)
def outlier(size: float, gap: float) -> Example:
    """A stray island lies far away. When does HD95 notice?

    HD jumps at the first pixel. HD95 ignores the island until it holds 5% of the surface, and then jumps, give or
    take a point for how the tool rounds. MONAI counts 5% of the prediction's surface, and MedPy of both together.
    Slicer averages the two directions, so it ends half as high.

    Name your convention, and give HD too. Near the cliff, three pixels can change HD95 tenfold.
    """
    away = polar(16 + gap, 0.1)[0]
    island = away.ravel().argsort(kind="stable").argsort().reshape(away.shape) < size
    result = evaluate(disc(36, -20), disc(36, -19, 1) | island, spacing=1)
    scored = result.select()
    surfaces = scored.comparison.surfaces
    far = surfaces.prediction.distances > _ISLAND_BEYOND_MM
    pooled = far.sum() / sum(len(side.distances) for side in surfaces.directions)
    readings = [read(scored, "hd"), *(read(scored, "hd95", convention=name) for name in ("monai", "medpy", "slicer"))]
    return Example(
        result, readings, f"The island is {far.mean():.1%} of the prediction's surface, and {pooled:.1%} of both."
    )


@lesson(WHERE, "Small structures", formulas="dice nsd", radius=slider("Radius (mm)", 2, 30, 4))
def small(radius: float) -> Example:
    """The same one-pixel error, on structures of different sizes. Is the score the same?

    The distances are the same: HD is 1 mm at every size. Dice is not. It is 0.98 for a large organ and under 0.7 for a
    tiny lesion, because nearly all of a small structure is boundary.

    Never compare or average Dice across structures of very different sizes. NSD treats them alike.
    """
    result = evaluate(disc(radius, size=70), disc(radius, 1, size=70), spacing=1)
    return Example(result, [read(result.select(), key) for key in ("dice", "nsd", "hd")])


@lesson(
    WHERE,
    "Too large, too small, apart",
    formulas="dice bias",
    growth=slider("Change of radius (mm)", -10, 10, -6),
    shift=slider("Shift (mm)", 0, 64, 0, 4),
)
def size(growth: float, shift: float) -> Example:
    """Is 6 mm too small as bad as 6 mm too large? And what if there is no overlap at all?

    Dice punishes too small more than too large, so it rewards generous outlines. Once the masks part, Dice is 0
    for a near miss and a far one alike, while the distances keep counting.

    Where the masks lie on each other, the bias shows which way a method errs. To rank misses, report a distance.
    """
    result = evaluate(disc(18, -31), disc(18 + growth, shift - 31), spacing=1)
    return Example(result, [read(result.select(), key) for key in ("dice", "assd", "bias")], overlay="Signed")


@lesson(WHERE, "Holes", formulas="hd", hole=slider("Radius of the hole (mm)", 0, 24, 4))
def holes(hole: float) -> Example:
    """The prediction has a hole. How far off is it?

    That depends on what is measured. The hole's rim is surface, and lies far from the reference's surface, so
    the smaller the hole, the larger the HD. Between the solid masks, the distance is just the hole's radius.

    Know which your tool measures: SimpleITK takes the solids, and most others the surfaces.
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

    For tubes, add clDice and the component count. For several lesions, score them lesion by lesion.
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

    Across slices an error is either nothing or a whole slice, so the distances jump with the thickness, and can
    be several times the truth. NSD then fails points that are within the tolerance, or sees no error at all.

    Choose a tolerance that the voxels can resolve, such as how far two raters differ, and report the spacing.
    """
    spacing = (thickness, 0.5)
    reference, prediction = (disc(30, y=y, size=80, spacing=spacing) for y in (-0.6, 0.9))
    result = evaluate(reference, prediction, spacing=spacing, tolerance=tolerance)
    scored = result.select()
    return Example(result, [read(scored, "nsd", name="NSD"), read(scored, "hd95")])
