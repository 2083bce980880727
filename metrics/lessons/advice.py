"""Which metrics to report. It follows the reasoning of Metrics Reloaded (Maier-Hein et al., Nature Methods, 2024)."""

from collections.abc import Collection
from dataclasses import dataclass

QUESTIONS = {
    "lesions": "There can be several separate objects, such as lesions, and each one matters",
    "tubular": "It is a tube or a tree, such as a vessel or an airway",
    "small": "It is often only a few voxels across",
    "noisy": "The reference is imprecise: two raters would draw it visibly differently",
    "outliers": "One far-off error is dangerous, as in radiotherapy or surgery",
    "volume": "Its volume is what will be measured",
    "editing": "A person will correct the contours, and their time matters",
    "absent": "It can be absent from a scan, or be missed entirely",
}


@dataclass(frozen=True)
class Recommendation:
    """``reasons`` is by metric key."""

    reasons: dict[str, str]
    remarks: list[str]
    command: str


def recommend(facts: Collection[str], tolerance: float = 2) -> Recommendation:
    """One overlap metric and one boundary metric, and more only where the task asks for it."""
    reasons, remarks = {}, []
    if "tubular" in facts:
        reasons["cldice"] = "Overlap along the centreline, because Dice hardly counts thin branches."
        reasons["components_error"] = "A cut shows as an extra part."
    elif {"small", "noisy"} <= set(facts):
        remarks.append("Overlap is left out: on a tiny structure with an imprecise reference it is mostly noise.")
    else:
        reasons["dice"] = "Overlap, which readers can compare with other work."
    if "small" in facts:
        remarks.append("One voxel moves a small structure's scores a lot, so report them by size.")
    if "noisy" in facts or "outliers" not in facts:
        reasons["nsd"] = "The boundary, forgiving differences within the tolerance. Set that to how far raters differ."
    if "outliers" in facts:
        reasons["hd95"] = "How far off the boundary gets, apart from a few stray points."
        reasons["hd"] = "The worst point, because HD95 is blind to errors on under 5% of the surface."
    if "lesions" in facts:
        reasons["lesion_f1"] = "Counts objects, so a missed small one weighs as much as a large one."
        if not {"small", "noisy"} <= set(facts):
            reasons["lesion_dice"] = "How well the found ones are outlined, each weighing the same."
    if "volume" in facts:
        reasons["rvd"] = "The error in volume, with its sign. It says nothing of position, so never give it alone."
    if "editing" in facts:
        reasons["apl"] = "The length of contour to draw again."
    if "absent" in facts:
        remarks.append("State the rule for misses and their number. By default a miss counts as the image's diagonal.")
    option = f" --tolerance {tolerance:g}" if {"nsd", "apl"} & set(reasons) else ""
    if {"lesions", "small"} <= set(facts):
        remarks.append("A tiny lesion that is one voxel off fails a match by IoU, so these are matched by nearness.")
        option += " --lesion-rule nearby"
    return Recommendation(
        reasons, remarks, f"segsight score REFERENCE PREDICTION --metrics {','.join(reasons)}{option}"
    )
