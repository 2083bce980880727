"""Lessons on what many cases, raters and methods add up to."""

import itertools
from collections.abc import Sequence

import numpy as np

from ..cohort.misses import Misses
from ..cohort.statistics.means import ranks_of
from ..cohort.statistics.significance import LEVEL, holm, wilcoxon
from ..scores.catalog import find_metric
from .anatomy import kidney
from .course import STUDIES, Dots, Example, Reading, lesson, slider
from .scoring import evaluate
from .shapes import disc

_ERRORS = (1, 1, 2, 4, 6, 8)  # In mm, from the easiest case to the hardest.
_CONTEST = 20  # Cases.
_WAVES = ((2, 0.3), (3, 2.2), (2, 3.4))  # Each rater's error around the outline: its number of waves, and its phase.


def _cases(shifts: Sequence[float | None], columns: int, radius: int, cell: tuple[int, int]) -> np.ndarray:
    """A disc for each case in a cell of its own, moved right by so many mm. None leaves the cell empty."""
    size, first = 2 * radius + 4, (cell[0] - 2 * radius - 4) // 2
    labels = np.zeros((len(shifts) // columns * cell[0], columns * cell[1]), np.uint8)
    for number, shift in enumerate(shifts):
        if shift is not None:
            top, left = number // columns * cell[0] + first, number % columns * cell[1] + int(shift)
            labels[top : top + size, left : left + size][disc(radius, size=size)] = number + 1
    return labels


@lesson(STUDIES, "Empty masks", formulas="hd95", skipped=slider("Hard cases that B leaves empty", 0, 4, 2))
def empty(skipped: float) -> Example:
    """Method B is worse on every case. Can it win by giving up?

    An empty mask has no distance, so a plain mean leaves that case out. Each hard case that B leaves empty then
    improves its mean, until it beats A. If a miss counts as the image's diagonal, the ranking is right again.

    State the rule for misses, and how many there were.
    """
    kept = len(_ERRORS) - int(skipped)
    second = [error + 1 if number < kept else None for number, error in enumerate(_ERRORS)]
    reference, a, b = (_cases(shifts, 2, 12, (40, 42)) for shifts in ([0] * len(_ERRORS), _ERRORS, second))
    result, hd95 = evaluate(reference, {"A": a, "B": b}, spacing=1, metrics="hd95"), find_metric("hd95")
    rows = result.table.assign(diagonal=result.scored[0].aligned.grid.diagonal, at_fault="")
    dropped, counted = (Misses(rule).apply(rows, hd95).groupby(rows["method"]) for rule in ("exclude", "diagonal"))
    values = {
        "A": dropped.mean()["A"],
        "B, misses dropped": dropped.mean()["B"],
        "B, misses counted": counted.mean()["B"],
    }
    return Example(
        result,
        [Reading(name, value, hd95) for name, value in values.items()],
        "Each disc is a case, and each score a mean HD95.",
        chart=Dots("Case", "HD95 (mm)", {str(method): own.tolist() for method, own in dropped}),
    )


@lesson(
    STUDIES,
    "How far experts disagree",
    formulas="dice",
    doubt=slider("How far the raters stray (mm)", 0, 4, 2.5, 0.5),
    error=slider("How far the model strays (mm)", 0, 6, 3, 0.5),
)
def raters(doubt: float, error: float) -> Example:
    """The model's Dice is not 1. How close to 1 could anyone get?

    Three simulated raters each stray a little from the true outline, so they do not agree with each other either. The
    more they stray, the lower the Dice that even the true outline gets against them. A model that strays less than
    they do agrees with them better than their worst pair does.

    Measure how well your raters agree, and hold the model against that.
    """
    organ = kidney()
    angle = organ.polar()[1]
    humans = [organ.mask(grown=doubt * np.sin(count * angle + phase)) for count, phase in _WAVES]
    model = organ.mask(grown=error * np.sin(4 * angle))
    result = evaluate(humans[0], model, image=organ.scan, raters=humans[1:], spacing=1, metrics="dice")
    table, dice = result.agreement(), find_metric("dice")
    of_model = table["other"] == next(iter(result.case.predictions))
    among, beside = table["dice"][~of_model], table["dice"][of_model]
    values = {"Model's Dice": beside.mean(), "Best raters'": among.max(), "Worst raters'": among.min()}
    place = "within the raters' range" if beside.mean() <= among.max() else "above that of any two raters"
    place = place if beside.mean() >= among.min() else "below that of any two raters"
    return Example(
        result,
        [Reading(name, value, dice) for name, value in values.items()],
        f"The model's mean Dice with the raters is {place}.",
        overlay="None",
        chart=Dots("Pair", "Dice", {"Two raters": among.tolist(), "The model and a rater": beside.tolist()}),
    )


@lesson(
    STUDIES,
    "Three ways to win",
    formulas="hd",
    blunder=slider("B's one blunder (mm)", 2, 26, 24, 2),
    lapses=slider("Cases in which C is 8 mm off", 0, 10, 7),
)
def winners(blunder: float, lapses: float) -> Example:
    """Three methods were run on twenty cases. Which one won?

    A is always 3 mm off, B is 2 mm off but for one blunder, and C is 1 mm off but for its lapses. The mean feels every
    millimetre of the blunder. Ranks and the paired test only feel the order, so a larger blunder soon changes nothing
    for them. That is how each of the three can name another winner.

    Choose the way to rank before you see the results, and show every case.
    """
    steady = _CONTEST - int(lapses)
    shifts: dict[str, Sequence[float]] = {
        "A": [3] * _CONTEST,
        "B": [2] * (_CONTEST - 1) + [blunder],
        "C": [1] * steady + [8] * int(lapses),
    }
    reference, *predicted = (_cases(one, 2, 5, (16, 42)) for one in [[0.0] * _CONTEST, *shifts.values()])
    result = evaluate(reference, dict(zip(shifts, predicted, strict=True)), spacing=1, metrics="hd")
    errors = result.table.pivot(index="label", columns="method", values="hd")
    ranks = ranks_of(errors.to_numpy()).mean(axis=0)
    pairs = list(itertools.combinations(shifts, 2))
    tests = wilcoxon(np.array([errors[first] - errors[second] for first, second in pairs]))
    wins = [
        " over ".join(pair[::-1] if direction > 0 else pair)
        for pair, p, direction in zip(pairs, holm(tests.p), tests.direction, strict=True)
        if p < LEVEL
    ]
    best, first = (" and ".join(errors.columns[own == own.min()]) for own in (errors.mean().to_numpy(), ranks))
    readings = [Reading(f"Mean HD, {name}", mean, find_metric("hd")) for name, mean in errors.mean().items()]
    return Example(
        result,
        readings,
        f"Best mean: {best}. Best mean rank: {first}. Significant by the paired test: {', '.join(wins) or 'nothing'}.",
        chart=Dots("Case", "HD (mm)", errors.to_dict("list")),
    )
