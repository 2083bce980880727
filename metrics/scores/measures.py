"""Scores of a registered pair as a whole, which belong to no one structure."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Measure:
    """A column of the summary. Its unit is the grid's where ``is_distance``."""

    name: str
    meaning: str
    digits: str = ".3f"
    is_distance: bool = False

    def format(self, value: float) -> str:
        return "–" if math.isnan(value) else "∞" if math.isinf(value) else format(value, self.digits)


MEASURES = {
    "dice_mean": Measure("Mean Dice", "Overlap, over all structures."),
    "hd95_mean": Measure("Mean HD95", "Boundary error, over all structures.", ".2f", True),
    "worse": Measure("Got worse", "Structures whose Dice is lower than before.", ".0f"),
    "tre_mean": Measure("Mean TRE", "How far off the landmarks land.", ".2f", True),
    "tre_median": Measure("Median TRE", "The middle landmark's error.", ".2f", True),
    "tre_max": Measure("Largest TRE", "The worst landmark's error.", ".2f", True),
    "folding": Measure("Folding", "Share of voxels with det J ≤ 0.", ".3%"),
    "sdlogj": Measure("SDlogJ", "How unevenly volume changes."),
    "sdlogj_learn2reg": Measure("Learn2Reg's SDlogJ", "The SD of log(det J + 3), without two voxels at each edge."),
    "jacobian_min": Measure("Least det J", "The strongest shrinking, or the deepest fold."),
    "jacobian_max": Measure("Largest det J", "The strongest growth."),
    "undefined": Measure("Undefined", "Voxels without a Jacobian, which are left out.", ",.0f"),
    "mse": Measure("MSE", "Mean squared difference. Meaningless across modalities.", ".4g"),
    "ncc": Measure("NCC", "Correlation. It misleads where contrasts differ."),
    "nmi": Measure("NMI", "Shared information, from 1 to 2."),
}
SIMILARITY_CAUTION = (
    "Across modalities, MSE and NCC can get worse as the alignment gets better. NMI copes with that, but a method "
    "can raise all three by bending the anatomy, so let labels and landmarks judge."
)
# Those that a cohort summarises and compares. For each, lower is better.
COMPARED = ("tre_mean", "folding", "sdlogj")
