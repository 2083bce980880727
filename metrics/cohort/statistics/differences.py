"""How far two methods differ, and what that shows. Every sentence, mark and rank on them is read from here."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

import numpy as np
import pandas

from ...scores.catalog import Better
from ..answers import answered_once
from ..values import Values, mean_of
from . import paired
from .bootstrap import FEWEST
from .significance import LEVEL, holm, wilcoxon

_ROUNDING = 1e-12


class Outcome(StrEnum):
    BETTER = "better"
    WORSE = "worse"
    DIFFERENT = "different"
    """In a metric that is neither better nor worse when higher."""
    EQUIVALENT = "equivalent"
    UNDECIDED = "cannot be told apart"
    TOO_FEW = "too few"

    @property
    def is_shown(self) -> bool:
        return self not in (Outcome.UNDECIDED, Outcome.TOO_FEW)


_OPPOSITES = {Outcome.BETTER: Outcome.WORSE, Outcome.WORSE: Outcome.BETTER}


@dataclass(frozen=True)
class Difference:
    """The ``mean`` of ``method`` less ``other`` over ``n`` units, of which ``method`` ``wins`` and ``loses`` some.

    The interval holds together with those of its whole ``family`` of comparisons, and takes at least the ``fewest``
    units. There is none where the two tie in every unit. The ``outcome`` is that for ``method``.
    """

    structure: str
    method: str
    other: str
    n: int
    mean: float
    low: float
    high: float
    outcome: Outcome
    wins: int
    losses: int
    family: int
    fewest: int

    def seen_from(self, method: str) -> "Difference":
        if method == self.method:
            return self
        return Difference(
            structure=self.structure,
            method=self.other,
            other=self.method,
            n=self.n,
            mean=0 - self.mean,
            low=0 - self.high,
            high=0 - self.low,
            outcome=_OPPOSITES.get(self.outcome, self.outcome),
            wins=self.losses,
            losses=self.wins,
            family=self.family,
            fewest=self.fewest,
        )


class Contrast(NamedTuple):
    """The difference ``by_unit`` of two sides, with NaN where either has no value, and what their runs add to it.

    Where the other side is several humans, ``by_rival`` has a column for each, of which ``by_unit`` is the mean.
    """

    structure: str
    method: str
    other: str
    by_unit: np.ndarray
    of_runs: tuple[paired.RunVariance, ...] = ()
    by_rival: np.ndarray | None = None


def judged(values: Values, family: Sequence[Contrast], level: float = LEVEL) -> tuple[Difference, ...]:
    """The family shares the level equally, after Bonferroni. One that has too few units for an interval takes none."""
    samples = _samples(values, family)
    size = sum(len(sample) >= FEWEST for sample in samples) or max(len(family), 1)
    level /= size
    least, most = values.metric.limits
    ends = _intervals(family, samples, level).clip(least - most, most - least)

    found = []
    for contrast, (low, high) in zip(family, ends.tolist(), strict=True):
        known = contrast.by_unit[~np.isnan(contrast.by_unit)]
        gains = _as_gains(values, known)
        outcome = _outcome(values, low, high)
        if outcome is not Outcome.TOO_FEW and high - low <= _ROUNDING and not gains.any():
            # Nothing but ties says nothing of how large a difference the next case might have.
            outcome = Outcome.UNDECIDED
            low = high = math.nan
        difference = Difference(
            structure=contrast.structure,
            method=contrast.method,
            other=contrast.other,
            n=len(known),
            mean=float(known.mean()) if len(known) else math.nan,
            low=low,
            high=high,
            outcome=outcome,
            wins=int((gains > 0).sum()),
            losses=int((gains < 0).sum()),
            family=size,
            fewest=paired.fewest_units(level),
        )
        found.append(difference)
    return tuple(found)


def _intervals(family: Sequence[Contrast], samples: Sequence[np.ndarray], level: float) -> np.ndarray:
    ends = np.empty((len(family), 2))
    plain = []
    for number, contrast in enumerate(family):
        if contrast.of_runs:
            ends[number] = paired.by_satterthwaite(samples[number], contrast.of_runs, level)
        elif contrast.by_rival is not None:
            ends[number] = paired.by_exchange(contrast.by_rival, level)
        else:
            plain.append(number)
    ends[plain] = paired.by_permutation([samples[number] for number in plain], level)
    return ends


def _samples(values: Values, family: Sequence[Contrast]) -> list[np.ndarray]:
    if not family:
        return []
    table = values.independent(np.column_stack([contrast.by_unit for contrast in family]))
    return [column[~np.isnan(column)] for column in table.T]


def _as_gains(values: Values, differences: np.ndarray) -> np.ndarray:
    return differences if values.metric.better in (Better.HIGHER, Better.NEITHER) else -differences


def _outcome(values: Values, low: float, high: float) -> Outcome:
    """A difference that is real but within the margin does not matter, by the user's own account."""
    if math.isnan(low):
        return Outcome.TOO_FEW
    if max(-low, high) < values.margin:
        return Outcome.EQUIVALENT
    if low <= _ROUNDING and high >= -_ROUNDING:
        return Outcome.UNDECIDED
    if values.metric.better is Better.NEITHER:
        return Outcome.DIFFERENT
    return Outcome.BETTER if (low > 0) == (values.metric.better is Better.HIGHER) else Outcome.WORSE


def compared_pairs(values: Values) -> list[tuple[str, str]]:
    if values.baseline:
        return [(method, values.baseline) for method in values.methods if method != values.baseline]
    return list(itertools.combinations(values.methods, 2))


@answered_once
def _families(values: Values) -> tuple[tuple[Contrast, ...], tuple[Contrast, ...]]:
    """The comparisons over all structures, and those of single ones."""
    by_pair = [_contrasts(values, *pair) for pair in compared_pairs(values)]
    every = tuple(contrast for of_structure in zip(*by_pair, strict=True) for contrast in of_structure)
    return every[: len(by_pair)], every[len(by_pair) :]


def _contrasts(values: Values, method: str, other: str) -> list[Contrast]:
    """For each structure."""
    own_count = len(values.runs_of(method))
    other_count = len(values.runs_of(other))
    differences = _between_runs(values, method, other)
    if own_count == other_count == 1:
        rows = zip(values.summarised, differences[0, 0], strict=True)
        return [Contrast(structure, method, other, row) for structure, row in rows]
    contrasts = []
    for structure, table in zip(values.summarised, np.moveaxis(differences, 2, 0), strict=True):
        of_runs: tuple[paired.RunVariance, ...]
        if values.share_runs(method, other):
            by_own_run = table.diagonal().T
            of_runs = (paired.run_variance(by_own_run),)
        else:
            by_own_run = mean_of(table, axis=1)
            of_runs = (
                paired.run_variance(by_own_run, is_lent=other_count == 1),
                paired.run_variance(mean_of(table, axis=0), is_lent=own_count == 1),
            )
        contrasts.append(Contrast(structure, method, other, mean_of(by_own_run), of_runs))
    return contrasts


def _between_runs(values: Values, method: str, other: str) -> np.ndarray:
    """The differences as the method's runs by the other's runs by structures by units.

    Where any run has invented a structure, two that both left it out are level.
    """
    runs = list(itertools.product(values.runs_of(method), values.runs_of(other)))
    differences = np.array([np.subtract(*values.by_run.pairs(*two)[0]) for two in runs])
    if len(runs) > 1:
        are_level = np.array([values.by_run.both_leave_out(*two) for two in runs])
        is_contested = ~np.isnan(differences).all(axis=0)
        differences[are_level & is_contested] = 0
    return differences.reshape(len(values.runs_of(method)), len(values.runs_of(other)), *differences.shape[1:])


@answered_once
def _judged_family(values: Values, is_overall: bool, level: float) -> tuple[Difference, ...]:
    overall, single = _families(values)
    return judged(values, overall if is_overall else single, level)


def in_structure(values: Values, structure: str, level: float = LEVEL) -> list[Difference]:
    family = _judged_family(values, structure == values.summarised[0], level)
    return [difference for difference in family if difference.structure == structure]


def every_difference(values: Values) -> tuple[Difference, ...]:
    return _judged_family(values, True, LEVEL) + _judged_family(values, False, LEVEL)


class Victory(NamedTuple):
    structure: str
    winner: str
    loser: str


def victories(differences: Sequence[Difference]) -> list[Victory]:
    found = []
    for one in differences:
        if one.outcome is Outcome.BETTER:
            found.append(Victory(one.structure, one.method, one.other))
        elif one.outcome is Outcome.WORSE:
            found.append(Victory(one.structure, one.other, one.method))
    return found


def possible_ranks(methods: Sequence[str], beaten: Sequence[tuple[str, str]]) -> np.ndarray:
    """For each method, the best and the worst rank that these winners and losers leave it."""
    winners = [winner for winner, _ in beaten]
    losers = [loser for _, loser in beaten]
    return np.array([(1 + losers.count(method), len(methods) - winners.count(method)) for method in methods])


@answered_once
def _as_table(values: Values) -> pandas.DataFrame:
    differences = every_difference(values)
    tests = [_signed_ranks(values, family) for family in _families(values)]
    p, p_holm, directions = np.hstack(tests)
    table = pandas.DataFrame(
        [(one.structure, one.method, one.other, one.n, one.mean, one.low, one.high) for one in differences],
        columns=["structure", "method", "other", "n", "difference", "ci_low", "ci_high"],
    )
    table.insert(0, "metric", values.metric.key)
    if values.metric.better is Better.NEITHER:
        directions[:] = 0
    return table.assign(
        p=p,
        p_holm=p_holm,
        wins=[one.wins for one in differences],
        losses=[one.losses for one in differences],
        favours=table["method"].where(directions > 0, table["other"]).where(directions != 0, ""),
        absolute=values.is_absolute,
        misses=str(values.misses.rule),
        verdict=[one.outcome.value for one in differences],
        family=[one.family for one in differences],
        margin=values.margin or math.nan,
        per=values.sampling_unit,
    )


def _signed_ranks(values: Values, family: Sequence[Contrast]) -> np.ndarray:
    """Rows of Wilcoxon's p, of that after Holm's correction, and of the direction."""
    if not family:
        return np.empty((3, 0))
    table = values.independent(np.column_stack([contrast.by_unit for contrast in family]))
    p, directions = wilcoxon(_as_gains(values, table.T))
    return np.array([p, holm(p), directions])


def compare(metrics: Sequence[Values]) -> pandas.DataFrame:
    """With Wilcoxon's test beside each difference. Reviewers ask for it, but no verdict rests on it."""
    return pandas.concat(map(_as_table, metrics), ignore_index=True)
