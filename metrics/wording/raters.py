"""How far the humans agree, and where a method stands beside them, in words."""

import math
from collections.abc import Mapping

import pandas

from ..cohort.raters.inter_rater import FEWEST_TO_SHOW, AgainstRaters, InterRater, Position
from ..cohort.values import Values
from ..errors import counted, listed

TOLERANCE = "95% of the raters' surfaces lie within these distances of each other, which would suit as tolerances"


def span(values: Values, best: float, worst: float) -> str:
    low, high = sorted((best, worst))
    if values.words(low) == values.words(high):
        return values.words(low)
    return f"{values.metric.format(low)} to {values.words(high)}"


def among_humans(agreement: InterRater, structure: str) -> str:
    values = agreement.values
    best, worst = agreement.range(structure)
    if math.isnan(best):
        return "No case has this structure from two humans."
    words = (
        f"In pairs, the {len(agreement.humans)} humans agree with a {values.mean_name} of {span(values, best, worst)}"
    )
    counts = agreement.means(structure)["n"][: len(agreement.human_pairs)]
    if counts[counts > 0].nunique() > 1:
        words += ", allowing for the different cases that they drew"
    return f"{words}."


def verdict(found: AgainstRaters, values: Values) -> list[str]:
    theirs = span(values, found.humans_best, found.humans_worst)
    means = f"its {values.mean_name} with them is {values.words(found.mean)}, and theirs with each other {theirs}"
    interval = _interval(found, values)
    if found.verdict is Position.BETTER:
        return [f"{found.method} agrees with the humans better than they do with each other: {means}.", interval]
    if found.is_at_good_end(values):
        place = "at or beyond the good end of the humans' range"
    elif found.verdict is Position.WITHIN:
        place = "within the humans' range"
    else:
        place = "outside the humans' range"
    if found.is_shown:
        return [f"{found.method} lies {place}: {means}.", interval]
    return [
        f"{found.method} lies {place}, but these cases do not establish it: {means}.",
        interval,
        "A difference that is not significant is not equivalence.",
    ]


def _interval(found: AgainstRaters, values: Values) -> str:
    def end(excess: float) -> str:
        return values.metric.format(abs(excess)) + (" worse" if excess > 0 else " better")

    cases = counted(found.n, values.sampling_unit)
    if found.n < FEWEST_TO_SHOW:
        return f"There are too few for an interval ({cases})."
    return f"Beside the worst pair, the 95% interval runs from {end(found.ci_low)} to {end(found.ci_high)} ({cases})."


def brief_verdict(found: AgainstRaters, values: Values) -> str:
    """For a table's cell."""
    words = "at least as good" if found.is_at_good_end(values) else found.verdict.value
    return words if found.is_shown else f"{words}, not established"


def skipped(rows: pandas.DataFrame) -> str:
    """Of a cohort's `skipped`."""
    if rows.empty:
        return ""
    counts = rows.groupby(["rater", "structure"], sort=False).size()
    each = (f"{rater} lacks {structure} in {counted(count, 'case')}" for (rater, structure), count in counts.items())
    return f"A human counts only where they drew the structure: {listed(each, 6)}."


def tolerances(by_structure: Mapping[str, float], unit: str) -> str:
    each = [f"{value:g} {unit} for {structure}" for structure, value in by_structure.items()]
    return f"{TOLERANCE}: {listed(each, 12)}." if each else ""
