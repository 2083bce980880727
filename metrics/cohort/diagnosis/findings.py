"""What to fix first: the few things that cost a method the most. Each kind of finding is a record that finds itself."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple, Self, TypeVar

import pandas

from ...kernels.lazy import lazy
from ...scores.catalog import Unit
from ..statistics.subgroups import WorseGroup
from ..values import ALL, Values
from .budget import BudgetRow
from .examination import FailureKind
from .patterns import RecurringError
from .tables import Diagnosis

_MATERIAL = 0.1  # Of the way from a mean to a perfect score. What costs less is in the budget, and is no finding.


@dataclass(frozen=True, eq=False)
class Evidence:
    """All that findings on these ``methods`` are drawn from."""

    values: Values
    methods: Sequence[str]
    diagnosis: Diagnosis
    budget: pandas.DataFrame
    recurring: Sequence[RecurringError]
    worse_groups: Sequence[WorseGroup]

    def weight(self, method: str, structure: str) -> float:
        """A structure's share in a method's mean over all."""
        if structure == ALL:
            return 1
        return self.values.weights[structure][self.values.methods.index(method)]


@dataclass(frozen=True, kw_only=True)
class Finding:
    """``cost`` is to the method's mean over all structures.

    ``place`` narrows it down: where an error recurs, the structure that it is confused with, or a group of cases by
    an ``attribute``.
    """

    method: str
    structure: str
    kind: str
    cost: float
    cases: tuple[str, ...]
    place: str = ""
    attribute: str = ""

    @classmethod
    def find(cls, evidence: Evidence) -> Iterator[Self]:
        raise NotImplementedError


_Kind = TypeVar("_Kind", bound=type[Finding])
KINDS_OF_FINDING: list[type[Finding]] = []


def kind_of_finding(kind: _Kind) -> _Kind:
    KINDS_OF_FINDING.append(kind)
    return kind


def all_findings(evidence: Evidence) -> tuple[Finding, ...]:
    """Of every kind, the costliest first."""
    found = [finding for kind in KINDS_OF_FINDING for finding in kind.find(evidence)]
    return tuple(sorted(found, key=lambda finding: (math.isnan(finding.cost), -finding.cost)))


class Bearing(Enum):
    """How a kind of failure bears on a structure's mean."""

    WORSENS = auto()
    DOES_NOT_WORSEN = auto()
    LEFT_OUT = auto()
    """By the rule for misses."""
    INVENTED = auto()
    """No reference has the structure, so there is no mean once it is corrected."""


class Partner(NamedTuple):
    """The ``structure`` that most of a confusion is with, and whether it ``is_only`` with that."""

    structure: str
    is_only: bool


@kind_of_finding
@dataclass(frozen=True, kw_only=True)
class CostlyFailures(Finding):
    """One kind of failure in one structure, which costs much of its score or recurs at one place."""

    budget: BudgetRow
    bearing: Bearing
    partner: Partner | None
    recurring: tuple[RecurringError, ...]

    @classmethod
    def find(cls, evidence: Evidence) -> Iterator[Self]:
        index = _FailureIndex(evidence.diagnosis, evidence.recurring)
        for row in _budget_rows(evidence):
            bearing = _bearing(evidence.values, row)
            recurring = index.recurring(row)
            if not (recurring or _is_worth_telling(evidence.values, row, bearing)):
                continue
            partner = index.partner(row)
            place = ""
            cases = index.cases(row)
            if partner:
                place = partner.structure
            elif recurring:
                place = recurring[0].place
                cases = recurring[0].cases
            yield cls(
                method=row.method,
                structure=row.structure,
                kind=row.kind,
                cost=float(_cost(evidence.values, row, bearing) * evidence.weight(row.method, row.structure)),
                cases=cases,
                place=place,
                budget=row,
                bearing=bearing,
                partner=partner,
                recurring=recurring,
            )


@kind_of_finding
@dataclass(frozen=True, kw_only=True)
class WorseSubgroup(Finding):
    """A group of cases on which a method does worse. It is told once, for the structure in which that costs most."""

    group: WorseGroup

    @classmethod
    def find(cls, evidence: Evidence) -> Iterator[Self]:
        costliest: dict[tuple[str, str, str], Self] = {}
        for group in evidence.worse_groups:
            finding = cls(
                method=group.method,
                structure=group.structure,
                kind="subgroup",
                cost=group.cost * evidence.weight(group.method, group.structure),
                cases=group.cases,
                place=group.group,
                attribute=group.attribute,
                group=group,
            )
            key = (group.method, group.attribute, group.group)
            if key not in costliest or finding.cost > costliest[key].cost:
                costliest[key] = finding
        return iter(costliest.values())


def _budget_rows(evidence: Evidence) -> Iterator[BudgetRow]:
    """Those of single structures. But a missing file is one finding, and not one for each structure."""
    budget = evidence.budget[evidence.budget["method"].isin(evidence.methods)]
    is_overall = budget["structure"] == evidence.values.summarised[0]
    is_kept = is_overall.where(budget["kind"] == FailureKind.NO_FILE, budget["structure"] != ALL)
    return map(BudgetRow._make, budget[is_kept].itertuples(index=False))


def _bearing(values: Values, row: BudgetRow) -> Bearing:
    is_miss = row.kind in (FailureKind.OUTRIGHT, FailureKind.NO_FILE)
    if is_miss and values.misses.rule == "exclude" and values.metric.unit is Unit.DISTANCE:
        return Bearing.LEFT_OUT
    if math.isnan(row.if_corrected):
        return Bearing.INVENTED
    return Bearing.DOES_NOT_WORSEN if row.cost <= 0 else Bearing.WORSENS


def _is_worth_telling(values: Values, row: BudgetRow, bearing: Bearing) -> bool:
    if bearing in (Bearing.LEFT_OUT, Bearing.INVENTED):
        return row.cases > 0
    return row.cost > 0 and row.cost >= _MATERIAL * values.shortfall(row.score)


def _cost(values: Values, row: BudgetRow, bearing: Bearing) -> float:
    """To the structure's own mean."""
    if bearing is Bearing.LEFT_OUT or math.isnan(row.score):
        return 0
    return values.shortfall(row.score) if bearing is Bearing.INVENTED else row.cost


@dataclass(frozen=True, eq=False)
class _FailureIndex:
    """What a diagnosis knows of each row of the budget. Its tables are grouped once, as there can be thousands."""

    diagnosis: Diagnosis
    errors: Sequence[RecurringError]

    def cases(self, row: BudgetRow) -> tuple[str, ...]:
        corrections = self.diagnosis.corrections
        if row.kind == FailureKind.NO_FILE:
            is_its = (corrections["method"] == row.method) & (corrections["kind"] == row.kind)
            return tuple(corrections["case"][is_its].unique())
        return tuple(corrections["case"].iloc[self._corrections.get((row.method, row.structure, row.kind), [])])

    def partner(self, row: BudgetRow) -> Partner | None:
        if row.kind != FailureKind.CONFUSED:
            return None
        return self._partners.get((row.method, row.structure))

    def recurring(self, row: BudgetRow) -> tuple[RecurringError, ...]:
        return tuple(self._recurring.get((row.method, row.structure, row.kind), ()))

    @lazy
    def _corrections(self) -> dict[tuple[str, str, str], Sequence[int]]:
        return self.diagnosis.corrections.groupby(["method", "structure", "kind"]).indices

    @lazy
    def _partners(self) -> dict[tuple[str, str], Partner]:
        tallies = self.diagnosis.tallies
        confused = tallies[tallies["kind"] == FailureKind.CONFUSED]
        sizes = confused.groupby(["method", "structure", "other"])["size"].sum()
        shares = sizes / sizes.groupby(level=["method", "structure"]).transform("sum")
        return {
            (method, structure): Partner(other, is_only=share == 1)
            for (method, structure, other), share in shares[shares > 0.5].items()
        }

    @lazy
    def _recurring(self) -> dict[tuple[str, str, str], list[RecurringError]]:
        """Each error goes to the kind that has most of its side's volume in its cases."""
        found: dict[tuple[str, str, str], list[RecurringError]] = defaultdict(list)
        if not self.errors:
            return found
        sides = self.diagnosis.tallies.groupby(["method", "structure", "too_large"]).indices
        tallies = self.diagnosis.tallies[["case", "kind", "size"]].to_numpy()
        for error in self.errors:
            cases = set(error.cases)
            sizes: dict[str, float] = defaultdict(float)
            for case, kind, size in tallies[sides.get((error.method, error.structure, error.too_large), [])]:
                if case in cases:
                    sizes[kind] += size
            usual = FailureKind.OVER if error.too_large else FailureKind.UNDER
            kind = max(sorted(sizes), key=sizes.__getitem__, default=usual.value)
            found[error.method, error.structure, kind].append(error)
        return found
