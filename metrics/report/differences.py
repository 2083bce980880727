"""How the conventions differ, as formatted cells and in words."""

import pandas

from ..case.conventions import ConventionScores
from ..scores.catalog import find_metric
from ..surfaces.conventions import CONVENTIONS, find_convention

_MOST_MATCHES = 12


def convention_cells(conventions: ConventionScores) -> pandas.DataFrame:
    grid = conventions.comparison.grid
    table = conventions.table()
    cells = {"Convention": table.index.tolist(), "Surface": [CONVENTIONS[name].surface_name for name in table.index]}
    for metric in map(find_metric, table):
        cells[metric.heading(grid.unit, grid.measure_unit, conventions.tolerance)] = (
            table[metric.key].map(metric.format).tolist()
        )
    return pandas.DataFrame(cells)


def gap_words(conventions: ConventionScores, first: str, second: str, key: str) -> str:
    metric = find_metric(key)
    causes = conventions.gap(first, second, key)
    grid = conventions.comparison.grid
    unit = f" {metric.symbol(grid.unit, grid.measure_unit)}".rstrip()
    values = [
        f"{metric.format(conventions.score(key, find_convention(name)))}{unit} under {name}" for name in (first, second)
    ]
    ordered = sorted(causes.items(), key=lambda cause: -abs(cause[1]))
    parts = [
        f"{cause} ({'−' if size < 0 else '+'}{metric.format(abs(size))}{unit})"
        for cause, size in ordered
        if float(metric.format(abs(size)).replace(",", ""))
    ]
    words = f"{metric.short} is {' and '.join(values)}."
    return f"{words} The gap comes from the {', '.join(parts)}." if parts else words


def match_words(matches: pandas.DataFrame, reported: str) -> str:
    if matches.empty:
        return f"No convention gives {reported}, even with the usual slips. The masks or the structure may differ."
    cut = f" The {_MOST_MATCHES} plainest of {len(matches)} are listed." if len(matches) > _MOST_MATCHES else ""
    if matches["slips"].all():
        return f"No convention gives {reported} as it should be used, but these slips do.{cut}"
    return f"These give {reported}. The more decimals you have, the fewer match by chance.{cut}"


def match_cells(matches: pandas.DataFrame) -> pandas.DataFrame:
    rows = [
        (find_metric(row.metric).short, row.conventions, row.slips or "none", f"{row.value:.4f}")
        for row in matches[:_MOST_MATCHES].itertuples()
    ]
    return pandas.DataFrame(rows, columns=["Metric", "Conventions", "Slips", "Value"])


def rank_by_convention_cells(ranks: pandas.DataFrame, key: str) -> pandas.DataFrame:
    words = [
        f"{find_metric(key).format(mean)} ({rank})" for mean, rank in zip(ranks["mean"], ranks["rank"], strict=True)
    ]
    table = ranks.assign(words=words, method=" " + ranks["method"]).pivot(
        index="convention", columns="method", values="words"
    )
    return table.reindex(list(CONVENTIONS)).fillna("–").reset_index(names="Convention")
