"""Groups of cases on which a method does worse than on the rest, beyond what trying many groups would turn up."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas

from ...errors import counted
from ..groups import UNKNOWN, Attributes
from ..values import ALL, Values, mean_of
from .significance import LEVEL, p_text

_FEWEST = 3  # Cases in a group, and in the rest.
_LEAST_EXCESS = 0.1  # Of the rest's way to a perfect score. In a large cohort, less would be significant but idle.
_MOST_EXACT = 2000  # The product of the two sizes, up to which p is exact.
_COLUMNS = ["method", "structure", "attribute", "group", "n", "n_rest", "median", "median_rest", "cost", "p", "cases"]


def _tried(values: Values, attributes: Attributes, structure: str) -> Iterator[tuple[str, str, np.ndarray, list[str]]]:
    """Each attribute and group, which units are in it, and its cases. Groups that part a unit cannot be tested."""
    for name in attributes.grouping:
        groups = attributes.groups(name, structure)
        codes = groups.cat.codes[values.cases].to_numpy()
        are_in = codes[:, None] == np.arange(len(groups.cat.categories))
        of_units = values.of_units(are_in.astype(float))
        for group, cases, units in zip(groups.cat.categories, are_in.T, of_units.T, strict=True):
            if group != UNKNOWN and np.isin(units, (0, 1)).all():
                yield name, group, units == 1, values.cases[cases].tolist()


def _standing(values: Values, structure: str) -> np.ndarray:
    """Units by methods, where more is worse. Over all structures it is the mean of a unit's ranks in each, as O'Brien
    (1984) combines outcomes, so that one structure's outliers do not hide a group that is worse in all."""
    from scipy import stats

    if structure != ALL:
        return values.badness(values.compared[structure])
    tables = values.badness(np.array([values.compared[one] for one in values.structures]))
    ranks = stats.rankdata(tables, axis=1, nan_policy="omit")
    return mean_of(ranks / ((~np.isnan(ranks)).sum(axis=1, keepdims=True) + 1))


def _rough_p(standing: np.ndarray, members: np.ndarray) -> np.ndarray:
    """For each row of flags, by the normal approximation, or NaN if there are too few.

    It has no correction for ties, which is too bold in the far tail where most scores are equal.
    """
    from scipy import special, stats

    count, sizes = len(standing), members.sum(axis=1)
    excess = members @ stats.rankdata(standing) - sizes * (count + 1) / 2 - 0.5
    deviations = np.sqrt(np.maximum(sizes * (count - sizes), 1) * (count + 1) / 12)
    return np.where(np.minimum(sizes, count - sizes) >= _FEWEST, special.ndtr(-excess / deviations), np.nan)


def worse_subgroups(values: Values, attributes: Attributes, methods: Sequence[str]) -> pandas.DataFrame:
    """By one-sided Mann–Whitney tests. ``p`` has Bonferroni's correction, for which the tests over all structures
    share half of the level, and those of single structures the other half.

    ``cost`` is the difference of the medians, times the group's share of the cases. A case without a usable file is
    left out, and ``attrs["tried"]`` names the attributes that could be tested.
    """
    from scipy import stats

    rows, tests, names = [], Counter[bool](), dict[str, None]()
    common = [one for one in _tried(values, attributes, ALL) if one[0] in attributes.table]
    by_volume = attributes.only_volume
    for structure in values.summarised if values.structures else ():
        tried, standings = [*common, *_tried(values, by_volume, structure)], _standing(values, structure)
        members = np.array([units for _, _, units, _ in tried], bool).reshape(len(tried), len(standings))
        for method in methods:
            column = values.methods.index(method)
            known = ~np.isnan(standings[:, column]) & ~values.lacks_file[:, column]
            standing, scores = standings[known, column], values.compared[structure][known, column]
            rough = _rough_p(standing, members[:, known])
            tests[structure == ALL] += int(np.isfinite(rough).sum())
            names |= dict.fromkeys(tried[number][0] for number in np.flatnonzero(np.isfinite(rough)))
            for number in np.flatnonzero(rough < LEVEL):
                (name, group, _, cases), inside, p = tried[number], members[number, known], rough[number]
                sizes, medians = (
                    (inside.sum(), (~inside).sum()),
                    (np.median(scores[inside]), np.median(scores[~inside])),
                )
                excess = values.badness(medians[0]) - values.badness(medians[1])
                if excess <= _LEAST_EXCESS * values.shortfall(medians[1]):
                    continue
                if math.prod(sizes) <= _MOST_EXACT:
                    p = stats.mannwhitneyu(standing[inside], standing[~inside], alternative="greater", method="exact")[
                        1
                    ]
                rows.append((method, structure, name, group, *sizes, *medians, excess * inside.mean(), p, cases))
    table = pandas.DataFrame(rows, columns=_COLUMNS)
    table["p"] *= [len(+tests) * tests[structure == ALL] for structure in table["structure"]]
    table.attrs["tried"] = list(names)
    return table[table["p"] < LEVEL].sort_values("cost", ascending=False, ignore_index=True)


def subgroup_words(values: Values, row: Any) -> str:
    """One row of `worse_subgroups` as two sentences."""
    whom = f"the {row.group} by volume" if row.group.endswith(" third") else f"{row.attribute} {row.group}"
    on = "" if row.structure == ALL or len(values.structures) == 1 else f" on {row.structure}"
    name = values.mean_name.removeprefix("mean ")
    return (
        f"It does worse for {whom}: a median {name}{on} of {values.words(row.median)} in"
        f" {counted(row.n, values.noun)}, against {values.words(row.median_rest)} in the other {row.n_rest:,}."
        f" Corrected for all groups that were tried, p = {p_text(row.p)}."
    )
