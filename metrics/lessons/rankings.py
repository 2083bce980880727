"""Lessons on rankings that mislead."""

import numpy as np

from ..cohort.misses import Misses
from ..scores.catalog import find_metric
from .course import WHERE, Example, Reading, lesson, slider
from .scoring import evaluate, evaluate_registration
from .shapes import SIZE, bump, disc, polar

_CASES = ((-36, -30), (0, -30), (36, -30), (-36, 26), (0, 26), (36, 26))
_ERRORS = (1, 1, 2, 4, 6, 8)  # From the easiest case to the hardest.
_OFFSET = 14


@lesson(WHERE, "Empty masks", formulas="hd95", skipped=slider("Hard cases that B leaves empty", 0, 4, 2))
def empty(skipped: float) -> Example:
    """Method B is worse on every case. Can it win by giving up?

    Yes. An empty mask has no distance, and many scripts drop such cases. Each hard case that B leaves empty then
    improves its mean, until it beats A. Count a miss as the image's diagonal, and the ranking is right again.

    Always state the rule for misses, and how many there were.
    """

    def cases(extra: float | None, count: int = len(_CASES)) -> np.ndarray:
        moves = [0 if extra is None else error + extra for error in _ERRORS[:count]]
        return np.select(
            [disc(12, x, y + move) for (x, y), move in zip(_CASES, moves, strict=False)], range(1, count + 1)
        )

    result = evaluate(
        cases(None), {"A": cases(0), "B": cases(1, len(_CASES) - int(skipped))}, spacing=1, metrics="hd95"
    )
    rows, hd95 = result.table.assign(diagonal=np.hypot(SIZE, SIZE)), find_metric("hd95")
    means = {
        rule: Misses(rule).apply(rows.assign(at_fault=""), hd95).groupby(rows["method"]).mean()
        for rule in ("exclude", "diagonal")
    }
    values = {
        "A": means["exclude"]["A"],
        "B, misses dropped": means["exclude"]["B"],
        "B, misses as the diagonal": means["diagonal"]["B"],
    }
    return Example(
        result,
        [Reading(name, value, hd95) for name, value in values.items()],
        "Each disc is a case, and each score a mean HD95. The histogram is the first case's.",
    )


def _head(x: float, shades: tuple[float, float, float]) -> tuple[np.ndarray, np.ndarray]:
    organ = disc(40, x)
    return np.select([disc(9, x - 4, 6), organ], shades[:2], shades[2]).astype(np.float32), organ


@lesson(
    WHERE,
    "Registration across modalities",
    formulas="dice",
    aligned=slider("Alignment (%)", 0, 100, 60, 10),
    twist=slider("Distortion inside the organ (mm)", 0, 14, 0),
)
def registration(aligned: float, twist: float) -> Example:
    """The organ is bright in one modality and dark in the other. What shows that they are aligned?

    Not the intensities: MSE rises as the alignment gets better. Labels tell the truth about the boundary, but
    are blind inside it. Distort the interior, and Dice does not move while the field folds.

    Judge by labels and landmarks, and always report the folding beside Dice.
    """
    (fixed, fixed_labels), (moving, moving_labels) = _head(0, (0, 1, 0.5)), _head(_OFFSET, (1, 0, 0.5))
    field = np.zeros((SIZE, SIZE, 2), np.float32)
    field[..., 1] = _OFFSET * aligned / 100 + twist * bump(polar(-6)[0], 6)
    judged = evaluate_registration(
        fixed_labels=fixed_labels,
        moving_labels=moving_labels,
        fixed=fixed,
        moving=moving,
        transform=field,
        field_format="voxel",
        spacing=1,
    )
    scores, share, determinants = (
        judged.summary.set_index("method").loc["after"],
        find_metric("dice"),
        judged.jacobian("after"),
    )
    assert determinants
    names = {"Dice": scores["dice_mean"], "MSE": scores["mse"], "Folding (%)": 100 * scores["folding"]}
    result = evaluate(
        fixed_labels,
        judged.aligned["after"].structures[0].prediction.to_array((0, 0, 0), (SIZE, SIZE, 1)),
        image=fixed,
        spacing=1,
    )
    return Example(
        result, [Reading(name, value, share) for name, value in names.items()], marked={"Fold": determinants.array <= 0}
    )
