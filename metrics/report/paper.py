"""The files for a paper: its table, with the conclusions and the methods beside it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

import pandas

from ..cohort.misses import Misses
from ..io import files, writing
from ..library.cohort import Cohort
from ..options import parsing
from ..options.declarations import File
from . import export, summaries, text
from .choices import Report
from .latex import latex
from .methods import methods_paragraph
from .parts import Conclusion
from .sections import raters, scores
from .table import Table, make_table
from .workbook import workbook

ENDINGS = (".csv", ".md", ".tex", ".xlsx")


def paper_table(
    cohort: Cohort,
    metrics: str | Sequence[str] = (),
    *,
    across: str | None = None,
    median: bool = False,
    by: str | None = None,
    misses: float | str = "diagonal",
) -> Table:
    rule = Misses.of(misses)
    table = make_table(cohort, rule, metrics=parsing.items(metrics), across=across, median=median, by=by)
    report = Report(cohort, rule)
    parts = [*scores.verdicts(report), *scores.leaderboard(report), *raters.agreement(report)]
    conclusions = [part.words for part in parts if isinstance(part, Conclusion) and part.words]
    return replace(table, remarks=[*conclusions, methods_paragraph(cohort, rule)])


def summary_file(
    cohort: Cohort, ending: str, *, by: str | None = None, misses: float | str = "diagonal", **layout: Any
) -> bytes:
    """As ``.csv``, it has every statistic. The other endings have the paper's table."""

    def statistics() -> pandas.DataFrame:
        summary = cohort.summary(by=by, misses=misses)
        if cohort.rank_by.is_chosen:
            summary = summaries.by_rank(cohort, summary)
        return export.with_protocol(summary, cohort)

    if ending == ".csv":
        return export.csv_bytes(statistics())
    table = paper_table(cohort, by=by, misses=misses, **layout)
    if ending == ".xlsx":
        sheets = {
            "Cases": export.with_protocol(export.annotated(cohort, Misses.of(misses)), cohort),
            "Summary": statistics(),
        }
        if cohort.study.raters:
            sheets["Raters"] = cohort.agreement()
        return workbook(table, sheets)
    layouts = {".md": text.markdown, ".tex": latex}
    return layouts[ending](table).encode(errors="replace")


def save_table(
    cohort: Cohort,
    path: File,
    metrics: str | Sequence[str] = (),
    *,
    across: Literal["methods", "structures"] | None = None,
    median: bool = False,
    by: str | None = None,
    misses: float | str = "diagonal",
) -> None:
    """Write the table for a paper as .tex, .md, or .xlsx with a sheet of all cases.

    Its ``metrics`` are by default Dice, HD95 and NSD, or those that were chosen for scoring. By default, whichever are
    fewer go ``across``. With ``median``, a cell has the median and quartiles in place of the mean and SD.
    """
    writing.check_destination(destination := files.as_path(path), ENDINGS)
    settings: dict[str, Any] = {"metrics": metrics, "across": across, "median": median, "by": by, "misses": misses}
    writing.write_whole(destination, summary_file(cohort, destination.suffix.lower(), **settings))
