"""Who leads by the mean, whom the paired test favours, and why the two may differ."""

from dataclasses import dataclass, replace

import numpy as np

from ...scores.catalog import Better, Unit
from ..misses import Misses
from ..values import Values
from .means import paired_tests, rank
from .significance import LEVEL


@dataclass(frozen=True)
class Contender:
    """``comes_first`` is the share of resamples in which it has the best mean."""

    method: str
    mean: float
    n: int
    comes_first: float


@dataclass(frozen=True)
class PairedTest:
    """``method`` is better than ``other`` in ``wins`` of the ``n`` cases. If the test favours either, it is that."""

    method: str
    other: str
    wins: int
    losses: int
    n: int
    p_holm: float
    favours_either: bool

    @property
    def is_significant(self) -> bool:
        return self.p_holm < LEVEL


@dataclass(frozen=True)
class Reversal:
    """The mean and the test disagree because of so many ``cases``, of which some are ``failures``.

    With no such case, it is only because the mean is not taken over the test's cases.
    """

    cases: int
    failures: int


@dataclass(frozen=True)
class OtherLeaders:
    """The ``methods`` that have the best mean under another rule for ``misses``."""

    misses: Misses
    methods: tuple[str, ...]


@dataclass(frozen=True)
class Verdict:
    """On the two methods with the best means. It ``is_tie`` if those are equal to the digits that are shown."""

    first: Contender
    second: Contender
    is_tie: bool
    test: PairedTest
    reversal: Reversal | None = None
    other_leaders: tuple[OtherLeaders, ...] = ()


def verdict(values: Values, structure: str | None) -> Verdict | None:
    """None where there is no contest: with one method, or a metric that is neither better nor worse when higher."""
    structure = values.resolve(structure)
    ranking = rank(values, structure)
    if len(ranking) < 2 or values.metric.better is Better.NEITHER:
        return None
    first, second = (Contender(row.method, row.mean, row.n, row.comes_first) for row in ranking[:2].itertuples())
    test = _test_between(values, structure, [first.method, second.method])
    is_tie = values.metric.format(first.mean) == values.metric.format(second.mean)
    found = Verdict(first, second, is_tie, test)
    if is_tie:
        return found
    if test.favours_either and test.method == second.method:
        found = replace(found, reversal=_reversal(values, structure, first.method, second.method))
    return replace(found, other_leaders=_other_leaders(values, structure, first.method))


def _test_between(values: Values, structure: str, methods: list[str]) -> PairedTest:
    tests = paired_tests(values)
    is_theirs = tests["method"].isin(methods) & tests["other"].isin(methods)
    (row,) = tests[is_theirs & (tests["structure"] == structure)].itertuples()
    if row.favours == row.other:
        return PairedTest(row.other, row.method, row.losses, row.wins, row.n, row.p_holm, favours_either=True)
    return PairedTest(row.method, row.other, row.wins, row.losses, row.n, row.p_holm, bool(row.favours))


def _reversal(values: Values, structure: str, leader: str, favoured: str) -> Reversal:
    """Ranks give no weight to how far off a case is, so a few large differences can turn the mean alone."""
    pairs, failed = values.paired(structure, leader, favoured)
    leads = np.diff(values.badness(pairs), axis=1)[:, 0]
    if leads.sum() <= 0:
        return Reversal(cases=0, failures=0)
    largest = np.argsort(-leads, kind="stable")
    count = int(np.argmax(np.cumsum(leads[largest]) >= leads.sum())) + 1
    return Reversal(cases=count, failures=int(failed[largest[:count], 1].sum()))


def _other_leaders(values: Values, structure: str, leader: str) -> tuple[OtherLeaders, ...]:
    if values.metric.unit is not Unit.DISTANCE or not values.failed[structure].any():
        return ()
    found = []
    for misses in (Misses("diagonal"), Misses("exclude")):
        ranking = rank(values.under(misses), structure, stability=False)
        leaders = tuple(ranking["method"][ranking["rank"] == 1])
        if leaders and leader not in leaders:
            found.append(OtherLeaders(misses, leaders))
    return tuple(found)
