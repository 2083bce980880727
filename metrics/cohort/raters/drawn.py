"""Where a human counts: only where they drew the structure. One who skipped it would make any method look human."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas

from ...scores.comparison import Status

_PLACE = ["case", "structure"]
# By the column that names a side, the statuses under which that side has the structure.
_HAS_DRAWN = {"rater": (Status.OK, Status.MISSED), "other": (Status.OK, Status.SPURIOUS)}


class Drawn(NamedTuple):
    """Which rows of the agreements count for their structure, and which for the mean over all."""

    for_a_structure: pandas.Series
    for_all: pandas.Series


def drawn_rows(agreements: pandas.DataFrame, humans: Sequence[str]) -> Drawn:
    drew = _who_drew(agreements, humans)
    counts = drew.groupby(_PLACE).sum()
    by_how_many = counts.reindex(drew.index.droplevel("human")).to_numpy()
    skipped = drew.index[~drew & (by_how_many > 0)]
    incomplete = drew.index[~drew & (by_how_many > 1)].droplevel("structure")

    def among(keys: pandas.MultiIndex, *columns: str) -> np.ndarray:
        return pandas.MultiIndex.from_frame(agreements[list(columns)]).isin(keys)

    is_skipped = among(skipped, *_PLACE, "rater") | among(skipped, *_PLACE, "other")
    is_partial = among(incomplete, "case", "rater") | among(incomplete, "case", "other")
    is_lone = among(counts.index[counts == 1], *_PLACE)
    return Drawn(
        for_a_structure=pandas.Series(~is_skipped, agreements.index),
        for_all=pandas.Series(~is_skipped & ~is_partial & ~is_lone, agreements.index),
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
    rows = agreements[~drawn_rows(agreements, humans).for_a_structure]
    is_among_humans = rows["rater"].isin(humans) & rows["other"].isin(humans)
    is_lacking = rows["status"] == Status.SPURIOUS
    return rows[is_among_humans & is_lacking][["rater", "case", "structure"]].drop_duplicates()
