"""Lessons on what the numbers are."""

import numpy as np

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

    Every pixel is a true positive, a false positive, a false negative or, in the dark, a true negative. Dice
    and IoU fall together, so they always rank alike. A larger image raises specificity and changes nothing else.

    Report Dice or IoU, not both. Leave out specificity and accuracy: they mostly measure the background.
    """
    result = evaluate(disc(24, -22, size=int(image)), disc(20, shift - 22, size=int(image)), spacing=1)
    counts = [read(result.select(), key, plotted=False) for key in ("tp", "fp", "fn", "tn")]
    shares = [read(result.select(), key) for key in ("dice", "iou", "sensitivity", "precision", "specificity")]
    return Example(result, counts + shares, overlay="Overlap")


@lesson(
    WHAT,
    "Distance, step by step",
    formulas="hd assd masd",
    step=choice("Step", *_STEPS),
    bulge=slider("Bulge (mm)", 0, 12, 9),
)
def distances(step: str, bulge: float) -> Example:
    """How far apart are two boundaries?

    HD is the longest arrow. HD95 is the length that 95% of the arrows stay within, in the worse direction. ASSD is the
    mean of all arrows, and MASD the mean of the two directions' means: they part only if one boundary is much longer.
    Where an image's edge cuts both masks, the arrows there are 0.

    Always measure both ways. Give a mean for the typical error, and HD95 for the bad ones.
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
        sorted_distances=step == "Sorted",
    )
