"""What goes into a paper: the summary table, and a paragraph on how it was made."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

import pandas

from ..cohort.misses import Misses
from ..cohort.statistics.bootstrap import RESAMPLES
from ..cohort.values import ALL
from ..errors import listed
from ..io import files, writing
from ..options import parsing
from ..options.declarations import File
from ..scores.catalog import Better
from ..study.cohort import Cohort
from ..study.study import FILTERED
from ..surfaces.conventions import find_convention
from . import export, raters, summaries, text
from .latex import latex
from .table import Table, make_table
from .workbook import workbook

ENDINGS = (".csv", ".md", ".tex", ".xlsx")


def methods_paragraph(cohort: Cohort, misses: Misses) -> str:
    protocol, of_pairs = cohort.protocol, [metric.name for metric in cohort.metrics if metric.is_of_pair]
    chosen, left_out = "chosen " if cohort.study.is_subset else "", cohort.study.left_out
    unit = "case is the unit" if cohort.units is None else f"{cohort.noun} is the unit, with the mean of its cases"
    sentences = [
        f"We scored {summaries.scored_cases(cohort)} {chosen}cases with segsight {cohort.run.version}.",
        *(remark for remark in cohort.study.remarks if remark.startswith(FILTERED)),
        f"We left out {left_out} more, for which no method had a prediction." if left_out else "",
        *(_on_structures(cohort, misses) if cohort.structures else ()),
        f"Each pair as a whole was scored by {listed(of_pairs, len(of_pairs))}." if of_pairs else "",
        summaries.pair_miss_rule(cohort, misses),
        summaries.failure_counts(cohort),
        (f"The {unit}, and intervals are 95% percentile intervals from {RESAMPLES:,} seeded bootstrap resamples."),
    ]
    if cohort.study.raters:
        sentences.append(_on_raters(cohort))
    if len(cohort.methods) > 1 and not cohort.study.has_only_raters:
        sentences.append(
            "Methods were compared by two-sided Wilcoxon signed-rank tests, with Holm's correction over each "
            "metric's structures and pairs of methods."
        )
        if (cohort.table["status"] == "spurious").any():
            sentences.append("In a test, leaving out a structure that the other method invented counts as perfect.")
        if signed := [metric.short for metric in cohort.metrics if metric.better is Better.ZERO]:
            sentences.append(f"For {' and '.join(signed)}, absolute values were compared.")
    if choices := protocol.choices():
        sentences.append(f"Further choices: {'; '.join(choices)}.")
    return " ".join(filter(None, sentences))


def _on_structures(cohort: Cohort, misses: Misses) -> list[str]:
    protocol, convention = cohort.protocol, find_convention(cohort.protocol.convention)
    return [
        (
            f"Surface distances follow its {convention.name} convention ({convention.used_by}): the surface is the "
            f"{convention.surface_words}, and HD95 is {convention.pooling.value}, {convention.rank.value}."
        ),
        f"The tolerance was {protocol.tolerance_text(cohort.unit)}.",
        (
            "A missed or spurious structure, or a prediction that is missing or unusable, has an overlap of 0, and its"
            f" distances {misses.describe(cohort.unit)}; a structure absent from both masks is not counted."
            + summaries.unmatched_words(cohort)
        ),
    ]


def _on_raters(cohort: Cohort) -> str:
    humans, rule = (
        cohort.study.humans,
        {"majority": "strict majority", "staple": "STAPLE consensus"}.get(cohort.protocol.consensus),
    )
    reference = f"their {rule}, and for one of them that of the others" if rule else humans[0]
    words = f"Up to {len(humans)} humans drew each case, and the reference is {reference}."
    if cohort.study.has_only_raters:
        return words
    return f"{words} A method's mean agreement with the humans was compared with that of their worst pair."


def verdicts(cohort: Cohort, misses: Misses) -> list[str]:
    """Which method is best by each headline metric, if there are several."""
    found = [cohort.verdict(key, misses=misses.rule) for key in cohort.headline_metrics if len(cohort.methods) > 1]
    return list(filter(None, found))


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
    found = verdicts(cohort, rule)
    if cohort.has_scores and len(cohort.methods) > 2 and cohort.ranked_metrics and not cohort.study.has_only_raters:
        found.append(cohort.leaderboard(misses=misses).words)
    for key in cohort.ranked_metrics if cohort.study.raters and cohort.has_scores else ():
        found += [raters.among_humans(cohort, key, ALL, rule), *raters.verdicts(cohort, key, ALL, rule)]
    return replace(table, remarks=[*found, methods_paragraph(cohort, rule)])


def summary_file(
    cohort: Cohort, ending: str, *, by: str | None = None, misses: float | str = "diagonal", **layout: Any
) -> bytes:
    """As ``.csv``, it has every statistic. The other endings have the paper's table."""

    def statistics() -> pandas.DataFrame:
        return export.with_protocol(cohort.summary(by=by, misses=misses), cohort)

    if ending == ".csv":
        return export.csv_bytes(statistics())
    table = paper_table(cohort, by=by, misses=misses, **layout)
    if ending == ".xlsx":
        sheets = {
            "Cases": export.with_protocol(export.annotated(cohort, Misses.of(misses)), cohort),
            "Summary": statistics(),
        }
        return workbook(table, sheets | ({"Raters": cohort.agreement()} if cohort.study.raters else {}))
    return (text.markdown(table) if ending == ".md" else latex(table)).encode(errors="replace")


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
