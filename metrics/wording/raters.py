"""How far the humans agree, and where a method stands beside them, in words."""

import math
from collections.abc import Mapping, Sequence

import pandas

from ..cohort.raters.against_humans import AgainstHumans
from ..cohort.raters.inter_rater import InterRater
from ..cohort.statistics.differences import Outcome
from ..cohort.values import Values
from ..errors import counted, listed
from . import comparisons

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
    humans = agreement.paired(structure)
    who = f"the {len(humans)} humans" if len(humans) == len(agreement.humans) else comparisons.with_and(humans)
    words = f"In pairs, {who} agree with a {values.mean_name} of {span(values, best, worst)}"
    counts = agreement.means(structure)["n"][: len(agreement.pairs_among(agreement.humans))]
    if counts[counts > 0].nunique() > 1:
        words += ", allowing for the different cases that they drew"
    return f"{words}."


def set_aside(agreement: InterRater, structure: str) -> list[str]:
    values = agreement.values
    return [
        f"{one.human} is set aside: their {values.mean_name} with the others is {values.words(one.mean)}, against"
        f" {values.words(one.among_others)} among those."
        for one in agreement.set_aside(structure)
    ]


def verdict(found: AgainstHumans, values: Values) -> list[str]:
    difference = found.difference
    size = comparisons.size_of(difference, values)
    sentences = [f"{difference.method} minus the humans is {size}: {comparisons.outcome_of(difference, values)}."]
    own = values.words(found.mean)
    theirs = values.words(found.humans_mean)
    if found.is_by_consensus:
        sentences.append(f"Against the consensus without each human in turn, it has {own} and that human {theirs}.")
    else:
        sentences.append(f"It has {own} with them, and they have {theirs} with each other.")
    return sentences


def cautions(verdicts: Sequence[AgainstHumans], values: Values) -> list[str]:
    """Said once for the verdicts on one structure."""
    judged = [one.difference for one in verdicts if one.difference.outcome is not Outcome.TOO_FEW]
    sentences = [comparisons.on_family(judged[0].family)] if judged else []
    if not values.margin and any(one.outcome is Outcome.UNDECIDED for one in judged):
        sentences.append("To show that a method is as good takes a margin.")
    return list(filter(None, sentences))


def skipped(rows: pandas.DataFrame) -> str:
    """Of a cohort's `skipped`."""
    if rows.empty:
        return ""
    counts = rows.groupby(["rater", "structure"], sort=False).size()
    each = (f"{rater} lacks {structure} in {counted(count, 'case')}" for (rater, structure), count in counts.items())
    return f"{listed(each, 6)}. That is a failure, as for a method, unless they drew it in no case."


def tolerances(by_structure: Mapping[str, float], unit: str) -> str:
    each = [f"{value:g} {unit} for {structure}" for structure, value in by_structure.items()]
    return f"{TOLERANCE}: {listed(each, 12)}." if each else ""
