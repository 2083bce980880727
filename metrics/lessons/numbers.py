"""Lessons on what the numbers are."""

import numpy as np

from .anatomy import kidney
from .course import WHAT, Example, choice, lesson, read, slider
from .scoring import evaluate
from .shapes import bump, disc, polar

_STEPS = {
    "Points": "First each mask becomes the pixels on its boundary.",
    "P → R": "Each point of the prediction finds its nearest partner on the reference.",
    "R → P": "Then the other way round. The partners differ, and so do the lengths.",
    "Sorted": "All the arrows' lengths, in order. Each score is one reading of this list.",
}


@lesson(
    WHAT,
    "Overlap",
    formulas="dice iou specificity",
    shift=slider("Shift (mm)", 0, 44, 14, 2),
    image=slider("Size of the image (mm)", 100, 300, 100, 20),
)
def overlap(shift: float, image: float) -> Example:
    """How do four areas become Dice, IoU and the rest?

    Every pixel is a true positive (TP), a false positive (FP), a false negative (FN) or, in the dark, a true negative
    (TN). Dice and IoU fall together, so on one case they always rank methods alike. A larger image adds only true
    negatives, which raise specificity and leave the other scores alone.

    Report Dice or IoU, and leave out specificity and accuracy.
    """
    result = evaluate(disc(20, -22, size=int(image)), disc(24, shift - 22, size=int(image)), spacing=1)
    counts = [read(result.select(), key) for key in ("tp", "fp", "fn", "tn")]
    shares = [read(result.select(), key) for key in ("dice", "iou", "sensitivity", "precision", "specificity")]
    remark = " · ".join(f"{count.name} = {count.text} pixels" for count in counts)
    return Example(result, shares, remark, overlay="Overlap")


@lesson(
    WHAT,
    "Distance, step by step",
    formulas="hd assd masd",
    step=choice("Step", *_STEPS),
    bulge=slider("Bulge (mm)", 0, 12, 9),
)
def distances(step: str, bulge: float) -> Example:
    """How far apart are two boundaries?

    The Hausdorff distance (HD) is the longest arrow. HD95 is the length that 95% of the arrows stay within, in the
    worse direction. ASSD is the mean of all arrows, and MASD the mean of the two directions' means. Where an image's
    edge cuts both masks, the arrows there are 0.

    Measure both ways, and give a mean for the typical error and HD95 for the bad ones.
    """
    radius, angle = polar(-6, size=44)
    result = evaluate(radius < 14, radius < 9.5 + (4.5 + bulge) * bump(angle, 0.3), spacing=1)
    surfaces = result.surfaces()
    sides = {"P → R": [surfaces.prediction], "R → P": [surfaces.reference], "Sorted": list(surfaces.directions)}.get(
        step, []
    )
    arrows = [np.stack([side.points, side.target.partners(side.points)], axis=1) for side in sides]
    readings = [read(result.select(), key, plotted=key != "masd") for key in ("hd", "hd95", "assd", "masd")]
    return Example(
        result,
        readings,
        _STEPS[step],
        arrows=np.concatenate(arrows) if arrows else None,
        chart="sorted" if step == "Sorted" else None,
        shows_pixels=True,
    )


@lesson(
    WHAT,
    "Within a tolerance",
    formulas="nsd",
    tolerance=slider("Tolerance (mm)", 0, 10, 2, 0.5),
    bulge=slider("Bulge (mm)", 0, 16, 8),
)
def tolerance(tolerance: float, bulge: float) -> Example:
    """How much of this outline would someone have to correct?

    The normalised surface Dice (NSD) is the share of both boundaries that lies within a tolerance of the other. The
    histogram's curve is NSD at every tolerance, and reaches 1 at HD. Beyond the tolerance, a point costs the same
    however far off it is. The added path length (APL) is the length of the reference's outline that is beyond it.

    Set the tolerance to the error that does no harm, and state it with the score.
    """
    organ = kidney()
    prediction = organ.mask(down=1, grown=bulge * bump(organ.polar()[1], 0.4))
    result = evaluate(organ.mask(), prediction, image=organ.scan, spacing=1, tolerance=tolerance)
    scored = result.select()
    readings = [read(scored, "nsd", name="NSD"), read(scored, "apl", name="APL", plotted=False), read(scored, "hd")]
    return Example(result, readings, chart="histogram")
