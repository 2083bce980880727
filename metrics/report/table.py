"""The table for a paper, as cells with a caption and a footnote. Each format lays this out."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import pandas

from ..cohort.misses import Misses
from ..cohort.statistics.means import summarise
from ..cohort.values import Values
from ..errors import InputError
from ..library.cohort import Cohort
from ..options.declarations import DEFAULT_METRICS
from ..scores.catalog import Better
from . import captions, summaries

ACROSS = ("methods", "structures")
_USUAL = ("dice", "hd95", "nsd")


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
    methods = cohort.ranked_methods
    entries = [_entries(cohort, values, median=median, by=by) for values in every]
    subjects = list(dict.fromkeys(subject for of_metric in entries for subject in of_metric))
    total = summaries.unit_count(cohort)
    titles = [_title(subject, entries, total) for subject in subjects]
    grids = [_grid(of_metric, subjects, methods) for of_metric in entries]

    if across == "structures" or (across is None and len(subjects) < len(methods)):
        corner = "Rater" if cohort.study.has_only_raters else "Method"
        rows = methods
        columns = titles
        grids = [list(map(list, zip(*grid, strict=True))) for grid in grids]
    else:
        corner = "Structure"
        rows = titles
        columns = methods
    blocks = [Block(cohort.heading(values.metric), grid) for values, grid in zip(every, grids, strict=True)]
    caption = captions.caption(cohort, every, median=median, by=by)
    if len(columns) == 1:
        caption = f"{columns[0]}. {caption}"
    return Table(corner, rows, columns, blocks, caption, captions.footnote(cohort, every, misses))


class _Subject(NamedTuple):
    """What methods are compared on. The group is empty where there are none."""

    structure: str
    group: str


class _Entry(NamedTuple):
    cell: Cell
    n: int


_Entries = dict[_Subject, dict[str, _Entry]]  # Of one metric. Each subject's are by method.


def _title(subject: _Subject, entries: Sequence[_Entries], total: int) -> str:
    """With its n, or the range of them, where that is not the caption's."""
    name = ": ".join(filter(None, subject))
    counts = {entry.n for of_metric in entries for entry in of_metric.get(subject, {}).values()}
    if counts == {total}:
        return name
    ends = dict.fromkeys([min(counts), max(counts)])
    return f"{name} (n = {'–'.join(map(str, ends))})"


def _grid(entries: _Entries, subjects: Sequence[_Subject], methods: Sequence[str]) -> list[list[Cell]]:
    blank = _Entry(Cell(""), 0)
    return [[entries.get(subject, {}).get(method, blank).cell for method in methods] for subject in subjects]


def _entries(cohort: Cohort, values: Values, *, median: bool, by: str | None) -> _Entries:
    show = values.metric.format
    summary = summarise([values], cohort.grouping(by), with_intervals=False)
    groups = summary[summary.attrs["by"]] if by else [""] * len(summary)
    subjects = list(map(_Subject, summary["structure"], groups))
    best: dict[_Subject, list[str]] = {}
    if cohort.is_contest and values.metric.better is not Better.NEITHER:
        compared = summary
        if values.is_absolute:
            compared = summarise([values.absolute], cohort.grouping(by), with_intervals=False)
        best = _best(values, subjects, summary["method"], compared["median" if median else "mean"])
    victories = set(captions.victories(values)) if best and not by else set()

    entries: _Entries = defaultdict(dict)
    for subject, row in zip(subjects, summary.itertuples(), strict=True):
        if row.n <= 1:
            text = show(row.mean)
        elif median:
            text = f"{show(row.median)} [{show(row.q1)}, {show(row.q3)}]"
        else:
            text = f"{show(row.mean)} ± {show(row.sd)}"
        leaders = best.get(subject, [])
        is_best = row.method in leaders
        marks = ""
        if not is_best and any((subject.structure, leader, row.method) in victories for leader in leaders):
            marks += captions.WORSE
        if row.failures:
            marks += captions.FAILED
        entries[subject][row.method] = _Entry(Cell(text, is_best, marks), row.n)
    return entries


def _best(
    values: Values, subjects: Sequence[_Subject], methods: pandas.Series, centres: pandas.Series
) -> dict[_Subject, list[str]]:
    """From a summary's columns: the methods with the best centre, to the digits that are shown."""
    badness = values.badness(centres)
    least = badness.groupby(pandas.factorize(pandas.Series(subjects))[0]).transform("min")
    show = values.metric.format
    best = defaultdict(list)
    for subject, method, own, lowest in zip(subjects, methods, badness, least, strict=True):
        if not math.isnan(own) and show(abs(own)) == show(abs(lowest)):
            best[subject].append(method)
    return best
