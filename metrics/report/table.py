"""The table for a paper, as cells, a caption and a footnote. Each format lays this out."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, repeat
from typing import Any, NamedTuple

import pandas

from ..cohort.misses import Misses
from ..cohort.statistics.means import paired_tests, summarise
from ..cohort.statistics.significance import LEVEL
from ..cohort.values import ALL, Values
from ..errors import InputError, counted, listed
from ..options.declarations import DEFAULT_METRICS
from ..scores.catalog import Better
from ..study.cohort import Cohort
from . import summaries
from .summaries import pair_miss_rule

ACROSS = ("methods", "structures")
WORSE, FAILED = "*", "†"
_USUAL = ("dice", "hd95", "nsd")
_MOST_CLAUSES, _MOST_NAMED = 4, 4


class Cell(NamedTuple):
    text: str
    is_best: bool = False
    marks: str = ""


@dataclass(frozen=True)
class Block:
    """One metric, as rows of cells."""

    heading: str
    cells: list[list[Cell]]


@dataclass(frozen=True)
class Table:
    """``remarks`` are for the paper's text, and are no part of the table."""

    corner: str
    rows: list[str]
    columns: list[str]
    blocks: Sequence[Block]
    caption: str
    note: str
    remarks: Sequence[str] = ()

    def side_by_side(self) -> tuple[list[str], list[list[Cell]]]:
        """All metrics in one row each, where width is no concern."""
        headings = [
            f"{block.heading}: {column}" if len(self.columns) > 1 else block.heading
            for block in self.blocks
            for column in self.columns
        ]
        rows = [
            [Cell(name), *(cell for block in self.blocks for cell in block.cells[n])]
            for n, name in enumerate(self.rows)
        ]
        return [self.corner, *headings], rows


def usual_metrics(cohort: Cohort) -> list[str]:
    """Dice, HD95 and NSD, and those of whole registrations, unless others were chosen."""
    is_default = tuple(cohort.protocol.metrics) == DEFAULT_METRICS
    return [metric.key for metric in cohort.metrics if not is_default or metric.key in _USUAL or metric.is_of_pair]


def make_table(
    cohort: Cohort,
    misses: Misses,
    *,
    metrics: Sequence[str] = (),
    across: str | None = None,
    median: bool = False,
    by: str | None = None,
) -> Table:
    if across not in (None, *ACROSS):
        raise InputError(f"{across} cannot go across a table.", f"Choose {' or '.join(ACROSS)}.")
    every = [cohort.values(key, misses) for key in metrics or usual_metrics(cohort)]
    methods, is_contest = cohort.ranked_methods, len(cohort.methods) > 1 and not cohort.study.has_only_raters
    found = [_cells(cohort, values, median, by, is_contest) for values in every]
    subjects = list(dict.fromkeys(subject for cells, _ in found for subject, _ in cells))
    total = summaries.unit_count(cohort)

    def title(subject: tuple[str, str]) -> str:
        counts = sorted(
            {rows[subject, method].n for _, rows in found for method in methods if (subject, method) in rows}
        )
        n = "" if counts == [total] else f" (n = {'–'.join(map(str, dict.fromkeys([counts[0], counts[-1]])))})"
        return ": ".join(filter(None, subject)) + n

    grids = [
        [[cells.get((subject, method), Cell("")) for method in methods] for subject in subjects] for cells, _ in found
    ]
    corner, rows, columns = "Structure", list(map(title, subjects)), list(methods)
    if across == "structures" or (across is None and len(subjects) < len(methods)):
        corner, rows, columns = "Rater" if cohort.study.has_only_raters else "Method", columns, rows
        grids = [list(map(list, zip(*grid, strict=True))) for grid in grids]
    blocks = [Block(cohort.heading(values.metric), grid) for values, grid in zip(every, grids, strict=True)]

    centre = "Median [first, third quartile]" if median else "Mean ± SD"
    caption = [f"{centre} over {counted(total, cohort.noun)}{f', by {by}' if by else ''}."]
    if len(columns) == 1:
        caption[0] = f"{columns[0]}. {caption[0]}"
    if cohort.study.has_only_raters:
        against = "the consensus of the others" if cohort.protocol.consensus else cohort.study.humans[0]
        caption.append(f"Each rater is scored against {against}.")
    if is_contest:
        caption.append("The best is in bold.")
        caption.append("Methods were not tested within the groups." if by else _significant(every, methods))
    return Table(corner, rows, columns, blocks, " ".join(caption), _note(cohort, every, misses))


Key = tuple[tuple[str, str], str]  # A structure with its group, and a method.


def _cells(
    cohort: Cohort, values: Values, median: bool, by: str | None, is_contest: bool
) -> tuple[dict[Key, Cell], dict[Key, Any]]:
    """Each cell, and the summary's row behind it."""
    show, grouping = values.metric.format, cohort.grouping(by)
    summary = summarise([values], grouping, with_intervals=False)
    compared = summarise([values.absolute], grouping, with_intervals=False) if values.is_absolute else summary
    groups = summary[summary.attrs["by"]] if by else [""] * len(summary)
    keys = [
        ((structure, group), method)
        for structure, group, method in zip(summary["structure"], groups, summary["method"], strict=True)
    ]
    rows, centres = dict(zip(keys, summary.itertuples(), strict=True)), compared["median" if median else "mean"]

    best: dict[tuple[str, str], list[str]] = defaultdict(list)
    if is_contest and values.metric.better is not Better.NEITHER:
        least = (
            values.badness(centres)
            .groupby(pandas.factorize(pandas.Series([key[0] for key in keys]))[0])
            .transform("min")
        )
        for (subject, method), own, lowest in zip(keys, values.badness(centres), least, strict=True):
            if not math.isnan(own) and show(abs(own)) == show(abs(lowest)):
                best[subject].append(method)
    beaten = set(_victories(values)) if best and not by else set()

    cells = {}
    for (subject, method), row in rows.items():
        text = (
            f"{show(row.median)} [{show(row.q1)}, {show(row.q3)}]" if median else f"{show(row.mean)} ± {show(row.sd)}"
        )
        is_worse = (
            any((subject[0], leader, method) in beaten for leader in best[subject]) and method not in best[subject]
        )
        marks = WORSE * is_worse + FAILED * bool(row.failures)
        cells[subject, method] = Cell(text if row.n > 1 else show(row.mean), method in best[subject], marks)
    return cells, rows


def _victories(values: Values) -> list[tuple[str, str, str]]:
    """Each structure, winner and loser of a significant test."""
    tests = paired_tests(values)
    tests = tests[(tests["p_holm"] < LEVEL) & (tests["favours"] != "")]
    losers = tests["other"].where(tests["favours"] == tests["method"], tests["method"])
    return list(zip(tests["structure"], tests["favours"], losers, strict=True))


def _significant(every: Sequence[Values], methods: Sequence[str]) -> str:
    """By the winners' ranks. Those over all structures come first."""
    clauses: dict[tuple[str, str, str], list[str]] = defaultdict(list)
    left = 0
    for values in every:
        losers: dict[tuple[str, str], list[str]] = defaultdict(list)
        for structure, winner, loser in sorted(
            _victories(values), key=lambda one: (methods.index(one[1]), methods.index(one[2]))
        ):
            losers[winner, structure].append(loser)
        places: dict[tuple[str, tuple[str, ...]], list[str]] = defaultdict(list)
        for (winner, structure), beaten in losers.items():
            places[winner, tuple(beaten)].append(structure)
        first = list(places.items())[: max(_MOST_CLAUSES // len(every), 2)]
        left += sum(len(beaten) * len(structures) for (_, beaten), structures in list(places.items())[len(first) :])
        for (winner, worse), structures in first:
            whom = "all others" if 2 < len(methods) == len(worse) + 1 else listed(worse, _MOST_NAMED)
            clauses[winner, whom, _where(values, structures)].append(values.metric.short)
    test = "Wilcoxon's test with Holm's correction"
    if not clauses:
        return f"No difference is significant by {test}."
    more = f"; and {counted(left, 'further comparison')}" if left else ""
    verbs = chain(["is significantly better than"], repeat("than"))
    told = (
        f"{winner} {verb} {whom} in {_with_and(metrics)}{where}"
        for ((winner, whom, where), metrics), verb in zip(clauses.items(), verbs, strict=False)
    )
    return f"{WORSE} marks those significantly worse than the best ({test}, p < {LEVEL:g}). {'; '.join(told)}{more}."


def _with_and(words: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


def _where(values: Values, structures: list[str]) -> str:
    if len(values.structures) == 1:
        return ""
    single = [structure for structure in structures if structure != ALL]
    named = "each structure" if len(single) == len(values.structures) else listed(single, _MOST_NAMED)
    return (
        f" ({' and '.join(filter(None, ['overall' if ALL in structures else '', f'for {named}' if single else '']))})"
    )


def _note(cohort: Cohort, every: Sequence[Values], misses: Misses) -> str:
    sentences = []
    failed = pandas.concat([values.rows[values.rows["failed"]] for values in every]).drop_duplicates(["case", "method"])
    if counts := failed["method"].value_counts().to_dict():
        whose = listed(
            (f"{method} in {counted(counts[method], 'case')}" for method in cohort.ranked_methods if method in counts),
            30,
        )
        if cohort.structures:
            sentences.append(
                f"{FAILED} With failures: a missed or spurious structure, or no usable prediction ({whose}). Their"
                f" overlap is 0, and their distances {misses.describe(cohort.unit)}."
            )
        else:
            sentences.append(f"{FAILED} With failures ({whose}). {pair_miss_rule(cohort, misses)}")
    if unscored := len(every[0].unscored):
        sentences.append(f"Left out: {counted(unscored, 'case')} with an unusable reference.")
    if signed := [values.metric.short for values in every if values.is_absolute and len(cohort.methods) > 1]:
        sentences.append(f"For {' and '.join(signed)}, absolute values are compared.")
    if len(cohort.structures) > 1:
        sentences.append(f"{ALL}: each {cohort.noun}'s mean over them.")
    if any(values.metric.takes == "surfaces" for values in every):
        sentences.append(f"Distances follow segsight's {cohort.protocol.convention} convention.")
    return " ".join(sentences)
