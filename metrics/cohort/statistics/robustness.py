"""Whether a cohort's ranking survives a change of convention."""

from collections.abc import Mapping

import pandas

from ...scores.catalog import find_metric
from ..values import Values
from . import means


def rankings(by_convention: Mapping[str, Values]) -> pandas.DataFrame:
    """For each convention, each method's mean and rank."""
    tables = {name: means.rank(values, None, stability=False) for name, values in by_convention.items()}
    return pandas.concat(tables, names=["convention"]).reset_index(level=0)[["convention", "method", "mean", "rank"]]


def conclusion(ranks: pandas.DataFrame, key: str) -> str:
    orders = ranks.pivot(index="convention", columns="method", values="rank")
    name = find_metric(key).short
    if len(orders.columns) == 1:
        return f"With one method there is no ranking. Its mean {name} is given under each convention."
    if len(orders.drop_duplicates()) == 1:
        return f"The ranking by mean {name} is the same under all {len(orders)} conventions."
    winners = (
        ranks[ranks["rank"] == 1]
        .groupby("method", sort=False)["convention"]
        .agg(list)
        .sort_values(key=lambda one: -one.map(len))
    )
    if len(winners.iloc[0]) == len(orders):
        shared = ", at times jointly" if len(winners) > 1 else ""
        return f"{winners.index[0]} has the best mean {name} under every convention{shared}, but others change places."
    others = "; ".join(f"{method} under {', '.join(names)}" for method, names in winners[1:].items())
    return (
        f"The winner by mean {name} depends on the convention: {winners.index[0]} under {len(winners.iloc[0])} of them;"
        f" {others}."
    )
