"""The table for a paper, as cells with a caption and a footnote. Each format lays this out."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..cohort.misses import Misses
from ..cohort.statistics.differences import every_difference, victories
from ..cohort.statistics.means import summarise
from ..cohort.values import Values, mean_of
from ..errors import InputError
from ..library.cohort import Cohort
from ..options.declarations import DEFAULT_METRICS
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
    standings: dict[tuple[str, str], Cell] = {}
    if cohort.is_contest and not by:
        standings = _standings(values)

    entries: _Entries = defaultdict(dict)
    for subject, row in zip(subjects, summary.itertuples(), strict=True):
        if row.n <= 1:
            text = show(row.mean)
        elif median:
            text = f"{show(row.median)} [{show(row.q1)}, {show(row.q3)}]"
        else:
            text = f"{show(row.mean)} ± {show(row.sd)}"
        standing = standings.get((subject.structure, row.method), Cell(""))
        marks = standing.marks + (captions.FAILED if row.failures else "")
        entries[subject][row.method] = _Entry(Cell(text, standing.is_best and row.n > 0, marks), row.n)
    return entries


def _standings(values: Values) -> dict[tuple[str, str], Cell]:
    """By structure and method, cells with only their marks: against the baseline, or else the best mean."""
    beaten = set(victories(every_difference(values)))
    found = {}
    for structure in values.summarised:
        badness = values.badness(mean_of(values.compared[structure]))
        standard = values.baseline or values.methods[int(np.nan_to_num(badness, nan=np.inf).argmin())]
        for method in values.methods:
            is_best = all((structure, method, other) in beaten for other in values.methods if other != method)
            marks = ""
            if (structure, standard, method) in beaten:
                marks = captions.WORSE
            elif values.baseline and (structure, method, standard) in beaten:
                marks = captions.BETTER
            found[structure, method] = Cell("", is_best and not values.baseline, marks)
    return found
