"""Which rows of the agreements count. Leaving a structure out is a failure, for a human as for a method.

But a human who drew it in no case was not asked to, and would make any method look human.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas

from ...scores.comparison import Status

_PLACE = ["case", "structure"]
_SIDES = ["rater", "other"]
# By the column that names a side, the statuses under which that side has the structure.
_HAS_DRAWN = {"rater": (Status.OK, Status.MISSED), "other": (Status.OK, Status.SPURIOUS)}


class Drawn(NamedTuple):
    """Which rows of the agreements count for their structure, and which for the mean over all.

    Some human was not asked for each structure that is ``not_of_all``.
    """

    for_a_structure: pandas.Series
    for_all: pandas.Series
    not_of_all: frozenset[str]


def with_absent_rows(agreements: pandas.DataFrame) -> pandas.DataFrame:
    """With a row also where two sides both lack a structure that anyone has in that case."""
    present = pandas.concat([agreements[["case", side]].set_axis(["case", "rater"], axis=1) for side in _SIDES])
    present = present.drop_duplicates()
    pairs = present.merge(agreements[_SIDES].drop_duplicates()).merge(present.rename(columns={"rater": "other"}))
    every = pairs.merge(agreements.drop_duplicates(_PLACE)[[*_PLACE, "label", "diagonal"]])
    keys = [*_PLACE, *_SIDES]
    is_new = ~pandas.MultiIndex.from_frame(every[keys]).isin(pandas.MultiIndex.from_frame(agreements[keys]))
    if not is_new.any():
        return agreements
    return pandas.concat([agreements, every[is_new].assign(status=Status.ABSENT.value)], ignore_index=True)


def drawn_rows(agreements: pandas.DataFrame, humans: Sequence[str]) -> Drawn:
    was_asked = _who_drew(agreements, humans).groupby(["structure", "human"]).transform("any")
    counts = was_asked.groupby(_PLACE).sum()
    how_many = counts.reindex(was_asked.index.droplevel("human")).to_numpy()
    unasked = was_asked.index[~was_asked & (how_many > 0)]
    incomplete = was_asked.index[~was_asked & (how_many > 1)].droplevel("structure")

    def among(keys: pandas.MultiIndex, *columns: str) -> np.ndarray:
        return pandas.MultiIndex.from_frame(agreements[list(columns)]).isin(keys)

    is_unasked = among(unasked, *_PLACE, "rater") | among(unasked, *_PLACE, "other")
    is_partial = among(incomplete, "case", "rater") | among(incomplete, "case", "other")
    is_lone = among(counts.index[counts == 1], *_PLACE)
    return Drawn(
        for_a_structure=pandas.Series(~is_unasked, agreements.index),
        for_all=pandas.Series(~is_unasked & ~is_partial & ~is_lone, agreements.index),
        not_of_all=frozenset(unasked.get_level_values("structure")),
    )


def _who_drew(agreements: pandas.DataFrame, humans: Sequence[str]) -> pandas.Series:
    """By case, structure and human, whether they have it."""
    sides = [
        agreements[_PLACE].assign(human=agreements[side], drew=agreements["status"].isin(statuses))
        for side, statuses in _HAS_DRAWN.items()
    ]
    both = pandas.concat(sides)
    return both[both["human"].isin(humans)].groupby([*_PLACE, "human"])["drew"].any()


def skipped_structures(agreements: pandas.DataFrame, humans: Sequence[str]) -> pandas.DataFrame:
    """Each ``case`` and ``structure`` that a ``rater`` did not draw, though another human did."""
    is_among_humans = agreements["rater"].isin(humans) & agreements["other"].isin(humans)
    is_lacking = agreements["status"] == Status.SPURIOUS
    return agreements[is_among_humans & is_lacking][["rater", "case", "structure"]].drop_duplicates()
