"""Groups of cases on which a method does worse than on the rest, beyond what trying many groups would turn up."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas

from ..groups import UNKNOWN, Attributes
from ..values import ALL, Values, mean_of, ratio
from .significance import LEVEL

_FEWEST = 3  # Cases in a group, and in the rest.
_LEAST_EXCESS = 0.1  # Of the rest's way to a perfect score. In a large cohort, less would be significant but idle.
_MOST_EXACT = 2000  # The product of the two sizes, up to which p is exact.


class WorseGroup(NamedTuple):
    """The ``cases`` of one ``group`` by an ``attribute``, on which a method does worse than on the rest.

    ``cost`` is the difference of the medians, times the group's share of the cases. The attributes in ``also`` would
    explain it as well.
    """

    method: str
    structure: str
    attribute: str
    group: str
    n: int
    n_rest: int
    median: float
    median_rest: float
    cost: float
    p: float
    cases: tuple[str, ...]
    also: tuple[str, ...] = ()


@dataclass(frozen=True)
class Subgroups:
    """The groups that are ``worse``, the costliest first, and the attributes that could be ``tried``."""

    worse: tuple[WorseGroup, ...]
    tried: tuple[str, ...]


class _Group(NamedTuple):
    """``members`` says which units are in it."""

    attribute: str
    name: str
    members: np.ndarray
    cases: tuple[str, ...]


def _membership(values: Values, groups: pandas.Series) -> np.ndarray:
    """Cases by groups, as 1 or 0."""
    return np.eye(len(groups.cat.categories))[groups.cat.codes[values.cases]]


def _testable_groups(values: Values, attributes: Attributes, structure: str) -> Iterator[_Group]:
    """A group that parts one patient's cases cannot be tested."""
    for attribute in attributes.grouping:
        if not attributes.is_resolved(attribute, structure):
            continue
        groups = attributes.groups(attribute, structure)
        are_in = _membership(values, groups)
        of_units = values.of_units(are_in)
        for name, cases, units in zip(groups.cat.categories, are_in.T, of_units.T, strict=True):
            if name != UNKNOWN and np.isin(units, (0, 1)).all():
                yield _Group(attribute, name, units == 1, tuple(values.cases[cases == 1]))


def _standing(values: Values, structure: str) -> np.ndarray:
    """Units by methods, where more is worse. Over all structures it is the mean of a unit's ranks in each, as O'Brien
    (1984) combines outcomes, so that one structure's outliers do not hide a group that is worse in all."""
    from scipy import stats

    if structure != ALL:
        return values.badness(values.compared[structure])
    tables = values.badness(np.array([values.compared[one] for one in values.averaged]))
    ranks = stats.rankdata(tables, axis=1, nan_policy="omit")
    return mean_of(ranks / ((~np.isnan(ranks)).sum(axis=1, keepdims=True) + 1))


def _rough_p(standing: np.ndarray, members: np.ndarray) -> np.ndarray:
    """For each row of flags, by the normal approximation, or NaN if there are too few.

    It has no correction for ties, which is too bold in the far tail where most scores are equal.
    """
    from scipy import special, stats

    count = len(standing)
    sizes = members.sum(axis=1)
    excess = members @ stats.rankdata(standing) - sizes * (count + 1) / 2 - 0.5
    deviations = np.sqrt(np.maximum(sizes * (count - sizes), 1) * (count + 1) / 12)
    return np.where(np.minimum(sizes, count - sizes) >= _FEWEST, special.ndtr(-excess / deviations), np.nan)


def worse_subgroups(values: Values, attributes: Attributes, methods: Sequence[str]) -> Subgroups:
    """By one-sided Mann–Whitney tests, without the cases that have no usable file.

    ``p`` has Bonferroni's correction, for which the tests over all structures share half of the level, and those of
    single structures the other half.
    """
    suspects: list[WorseGroup] = []
    tests = Counter[bool]()  # By whether they are over all structures.
    tried: dict[str, None] = {}
    given = [group for group in _testable_groups(values, attributes, ALL) if group.attribute in attributes.table]
    for structure in values.summarised if values.structures else ():
        groups = [*given, *_testable_groups(values, attributes.only_volume, structure)]
        standings = _standing(values, structure)
        for method in methods:
            for group, suspect in _test_each(values, structure, method, groups, standings):
                tests[structure == ALL] += 1
                tried[group.attribute] = None
                if suspect:
                    suspects.append(suspect)
    worse = []
    for one in suspects:
        correction = len(tests) * tests[one.structure == ALL]
        if one.p * correction < LEVEL:
            also = _rivals(values, attributes, one, LEVEL / correction)
            worse.append(one._replace(p=one.p * correction, also=also))
    return Subgroups(tuple(sorted(_told_once(worse), key=lambda one: -one.cost)), tuple(tried))


def _rivals(values: Values, attributes: Attributes, worse: WorseGroup, level: float) -> tuple[str, ...]:
    """The other attributes within whose groups this one is no longer worse, at the level at which it was found."""
    column = values.methods.index(worse.method)
    standing = _standing(values, worse.structure)[:, column]
    is_known = ~np.isnan(standing) & ~values.lacks_file[:, column]
    members = values.of_units(values.cases.isin(worse.cases)[:, None].astype(float))
    rivals = []
    for attribute in attributes.grouping:
        strata = values.of_units(_membership(values, attributes.groups(attribute, worse.structure)))
        if attribute == worse.attribute:
            continue
        if _explains(strata[is_known], members[is_known, 0], standing[is_known], level):
            rivals.append(attribute)
    return tuple(rivals)


def _explains(strata: np.ndarray, members: np.ndarray, standing: np.ndarray, level: float) -> bool:
    """By the regression of the ranks on the strata's columns: whether they fit, and the group adds nothing to that."""
    from scipy import special, stats

    ranks = stats.rankdata(standing)
    total = ((ranks - ranks.mean()) ** 2).sum()

    def unexplained(columns: np.ndarray) -> tuple[float, int]:
        weights, _, count, _ = np.linalg.lstsq(columns, ranks)
        return ((ranks - columns @ weights) ** 2).sum(), len(ranks) - int(count)

    def p_of_gain(before: tuple[float, int], after: tuple[float, int]) -> float:
        added = before[1] - after[1]
        if not (added and after[1]):
            return 1
        f = (before[0] - after[0]) / added / max(after[0] / after[1], np.finfo(float).eps)
        return special.fdtrc(added, after[1], max(f, 0))

    by_strata = unexplained(strata)
    by_both = unexplained(np.column_stack([strata, members]))
    one_sided = p_of_gain(by_strata, by_both) / 2
    return p_of_gain((total, len(ranks) - 1), by_strata) < LEVEL and one_sided >= level


def _told_once(worse: Sequence[WorseGroup]) -> list[WorseGroup]:
    """Without those that a surer one explains. Of two alike, that of the earlier attribute stays."""
    told: list[WorseGroup] = []
    for group in sorted(worse, key=lambda one: one.p):
        subject = (group.method, group.structure)
        surer = (one for one in told if (one.method, one.structure) == subject and one.attribute in group.also)
        if all(set(one.cases).isdisjoint(group.cases) for one in surer):
            told.append(group)
    return told


def _test_each(
    values: Values, structure: str, method: str, groups: Sequence[_Group], standings: np.ndarray
) -> Iterator[tuple[_Group, WorseGroup | None]]:
    """Each group that is large enough to test, with its uncorrected result if it may be worse."""
    column = values.methods.index(method)
    is_known = ~np.isnan(standings[:, column]) & ~values.lacks_file[:, column]
    standing = standings[is_known, column]
    scores = values.compared[structure][is_known, column]
    members = np.array([group.members for group in groups], bool).reshape(len(groups), len(standings))[:, is_known]
    for group, inside, p in zip(groups, members, _rough_p(standing, members), strict=True):
        if np.isnan(p):
            continue
        if p >= LEVEL:
            yield group, None
            continue
        median = np.median(scores[inside])
        median_rest = np.median(scores[~inside])
        excess = values.badness(median) - values.badness(median_rest)
        if excess <= _LEAST_EXCESS * values.shortfall(median_rest):
            yield group, None
            continue
        p = _exact_p(standing[inside], standing[~inside]) or p
        if values.takes_part is not None:
            p = max(p, _p_by_subjects(values.takes_part[:, is_known], standing, inside))
        worse = WorseGroup(
            method=method,
            structure=structure,
            attribute=group.attribute,
            group=group.name,
            n=inside.sum(),
            n_rest=(~inside).sum(),
            median=median,
            median_rest=median_rest,
            cost=excess * inside.mean(),
            p=p,
            cases=group.cases,
        )
        yield group, worse


def _p_by_subjects(takes_part: np.ndarray, standing: np.ndarray, inside: np.ndarray) -> float:
    """For pairs that share subjects: the group's excess in mean rank, over its error by leaving out each subject."""
    from scipy import special, stats

    ranks = stats.rankdata(standing)
    sides = np.column_stack([inside, ~inside]).astype(float)
    is_left = 1 - takes_part[takes_part.any(axis=1)]
    excesses = np.subtract(*ratio(is_left @ (sides * ranks[:, None]), is_left @ sides).T)
    if np.isnan(excesses).any():  # All of one side hangs on one subject.
        return 1
    error = np.sqrt((len(excesses) - 1) * excesses.var())
    freedom = (takes_part @ sides > 0).sum(axis=0).min() - 1
    return special.stdtr(freedom, (ranks[~inside].mean() - ranks[inside].mean()) / max(error, np.finfo(float).eps))


def _exact_p(group: np.ndarray, rest: np.ndarray) -> float | None:
    """None where that would take too long."""
    from scipy import stats

    if len(group) * len(rest) > _MOST_EXACT:
        return None
    return stats.mannwhitneyu(group, rest, alternative="greater", method="exact").pvalue
