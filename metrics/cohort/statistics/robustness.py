"""Whether a cohort's ranking survives a change of convention."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pandas

from ..values import Values
from . import means


def rankings(by_convention: Mapping[str, Values]) -> pandas.DataFrame:
    """For each convention, each method's mean and rank."""
    tables = {name: means.rank(values, None, stability=False) for name, values in by_convention.items()}
    return pandas.concat(tables, names=["convention"]).reset_index(level=0)[["convention", "method", "mean", "rank"]]


@dataclass(frozen=True)
class Robustness:
    """``wins`` has the conventions under which each method has the best mean, the method with the most first."""

    methods: int
    conventions: int
    is_same_ranking: bool
    wins: Mapping[str, Sequence[str]]

    @classmethod
    def of(cls, ranks: pandas.DataFrame) -> "Robustness":
        """From the `rankings`."""
        orders = ranks.pivot(index="convention", columns="method", values="rank")
        wins = ranks[ranks["rank"] == 1].groupby("method", sort=False)["convention"].agg(list)
        wins = wins.sort_values(key=lambda conventions: -conventions.map(len))
        return cls(len(orders.columns), len(orders), len(orders.drop_duplicates()) == 1, wins.to_dict())
