"""The verdict on the two methods with the best means, or on each against the baseline, and what it hangs on."""

from dataclasses import dataclass

import numpy as np

from ...scores.catalog import Better, Unit
from ..misses import Misses
from ..values import Values
from .differences import Difference, Outcome, in_structure
from .means import rank


@dataclass(frozen=True)
class Reversal:
    """The method with the better mean is worse in most cases. The mean is owed to so many ``cases``, of which some are
    the ``failures`` of the method that is ``behind``."""

    behind: str
    cases: int
    failures: int


@dataclass(frozen=True)
class UnderOtherRule:
    """The ``difference`` under another rule for ``misses``, where its outcome is another."""

    misses: Misses
    difference: Difference


@dataclass(frozen=True)
class Verdict:
    """With several ``differences``, nothing more is said of any."""

    differences: tuple[Difference, ...]
    reversal: Reversal | None = None
    under_other_rules: tuple[UnderOtherRule, ...] = ()


def verdict(values: Values, structure: str | None) -> Verdict | None:
    """None where there is no contest: with one method, or a metric that is neither better nor worse when higher."""
    structure = values.resolve(structure)
    best_first = rank(values, structure, stability=False)["method"].tolist()
    if len(best_first) < 2 or values.metric.better is Better.NEITHER:
        return None
    pairs = [best_first[:2]]
    if values.baseline:
        pairs = [[method, values.baseline] for method in best_first if method != values.baseline]
    differences = tuple(_between(values, structure, *pair) for pair in pairs)
    if len(differences) > 1:
        return Verdict(differences)
    return Verdict(differences, _reversal(values, differences[0]), _under_other_rules(values, differences[0]))


def _between(values: Values, structure: str, method: str, other: str) -> Difference:
    (found,) = (one for one in in_structure(values, structure) if {one.method, one.other} == {method, other})
    return found.seen_from(method)


def _reversal(values: Values, difference: Difference) -> Reversal | None:
    """A few large differences can turn the mean alone. It is told where the other wins twice as often."""
    is_ahead = (difference.mean > 0) == (values.metric.better is Better.HIGHER)
    leader = difference.seen_from(difference.method if is_ahead else difference.other)
    if leader.outcome in (Outcome.TOO_FEW, Outcome.EQUIVALENT) or leader.losses < 2 * leader.wins or not leader.wins:
        return None
    pairs, failed = values.paired(leader.structure, leader.method, leader.other)
    leads = np.diff(values.badness(pairs), axis=1)[:, 0]
    largest = np.argsort(-leads, kind="stable")
    count = int(np.argmax(np.cumsum(leads[largest]) >= leads.sum())) + 1
    return Reversal(leader.other, cases=count, failures=int(failed[largest[:count], 1].sum()))


def _under_other_rules(values: Values, difference: Difference) -> tuple[UnderOtherRule, ...]:
    structure = difference.structure
    if values.metric.unit is not Unit.DISTANCE or not values.failed[structure].any():
        return ()
    found = []
    for misses in (Misses("diagonal"), Misses("exclude")):
        if misses == values.misses:
            continue
        other = _between(values.under(misses), structure, difference.method, difference.other)
        if other.outcome is not difference.outcome and (other.outcome.is_shown or difference.outcome.is_shown):
            found.append(UnderOtherRule(misses, other))
    return tuple(found)
