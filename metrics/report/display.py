"""Scores as text for people: tables of formatted cells, which the terminal, the pages and the report lay out."""

from typing import Any

import numpy as np
import pandas

from ..case.conventions import ConventionScores
from ..case.result import Result, StructureScores
from ..case.scoring import chosen_metrics
from ..cohort.misses import REFERENCE, Misses
from ..cohort.significance import p_text
from ..cohort.statistics import compare
from ..errors import counted, prefixed
from ..failures.failure import Failure
from ..geometry.grid import Grid
from ..scores.catalog import Better, find_metric, pair_metrics, percentile_key
from ..scores.comparison import Status
from ..scores.lesions import RULES
from ..study.cohort import Cohort
from ..surfaces.conventions import CONVENTIONS, find_convention

_MOST_MATCHES = 12
_MOST_PAIRED = 4
BLAME = ", a cause of "


def definition(scores: Result | Cohort) -> str:
    convention = find_convention(scores.protocol.convention)
    protocol, words = scores.protocol, f"Convention {convention.name}. {convention.definition}"
    if protocol.tolerances:
        words += f" Tolerance: {protocol.tolerance_text(scores.table['unit'][0])}."
    if any(metric.takes == "lesions" for metric in chosen_metrics(protocol)):
        words += f" {lesion_rule(scores)}"
    return words


def lesion_rule(scores: Result | Cohort) -> str:
    return f"Lesions: {RULES[scores.protocol.lesion_rule].description}."


def unmatched_words(cohort: Cohort) -> str:
    keys = {metric.key for metric in cohort.metrics} & {"lesion_dice", "lesion_hd95"}
    if RULES[cohort.protocol.lesion_rule].dilations:
        return " With no lesion to count, lesion-wise Dice is 1 and lesion-wise HD95 is 0." if keys else ""
    return " Lesion-wise HD95 fails in the same way where no lesion is matched." if "lesion_hd95" in keys else ""


def miss_rule(cohort: Cohort, misses: Misses) -> str:
    return (
        "Failures are missed or spurious structures, and predictions that are missing or cannot be scored: their"
        f" overlap is 0, and their distances {misses.describe(cohort.unit)}.{unmatched_words(cohort)} Errors are cases"
        " whose reference cannot be read, which are left out for all methods."
    )


def score_cells(result: Result) -> pandas.DataFrame:
    table = result.table
    columns = {"Method": table["method"]} if len(result.case.predictions) > 1 else {}
    columns["Label"] = table["label"].astype(str)
    if table["name"].any():
        columns["Name"] = table["name"]
    if (table["status"] != "ok").any():
        columns["Status"] = table["status"]
    if result.protocol.tolerances:
        columns["Tolerance"] = pandas.Series([f"{one.tolerance:g} {one.aligned.grid.unit}" for one in result.scored])
    for metric in chosen_metrics(result.protocol):
        columns[result.heading(metric)] = table[metric.key].map(metric.format)
    return pandas.DataFrame(columns)


def size_text(voxels: int, grid: Grid) -> str:
    count, size = counted(voxels, "voxel" if grid.ndim == 3 else "pixel"), voxels * grid.voxel_measure
    return count if grid.unit == "px" else f"{count}, {size:{',.0f' if size >= 10 else '.2g'}} {grid.measure_unit}"


def first_failures(scored: StructureScores, count: int, percentile: float = 95) -> list[Failure]:
    """Those with the largest errors, and any others that the summary blames."""
    causes = scored.explanation(percentile).causes
    return [failure for number, failure in enumerate(scored.failures) if number < count or failure in causes]


def failure_cells(scored: StructureScores, failures: list[Failure], percentile: float = 95) -> pandas.DataFrame:
    dice, robust, unit = find_metric("dice"), find_metric(percentile_key(percentile)), scored.aligned.grid.unit
    summary = scored.explanation(percentile)
    rows = [
        (
            failure.what + (BLAME + summary.metric.short if summary.metric and failure in summary.causes else ""),
            ", ".join(filter(None, [failure.where, dispute_words(failure)])),
            size_text(failure.voxels, scored.aligned.grid),
            robust.format(failure.largest_error),
            dice.format(failure.if_corrected("dice")),
            robust.format(failure.if_corrected(robust.key)),
        )
        for failure in failures
    ]
    columns = [
        "Kind",
        "Where",
        "Size",
        f"Largest error ({unit})",
        "Dice if corrected",
        f"{robust.short} if corrected ({unit})",
    ]
    return pandas.DataFrame(rows, columns=columns)


def failure_list(
    scored: StructureScores, failures: list[Failure], percentile: float
) -> tuple[list[str], list[tuple[str, str, list[str], str]]]:
    """The same beside the viewer: the headings, and each row's title, second line, numbers and warning."""
    rows = []
    cells = failure_cells(scored, failures, percentile).to_numpy().tolist()
    for failure, (kind, where, size, *numbers) in zip(failures, cells, strict=True):
        title, _, blame = kind.partition(BLAME)
        flag = "It leaves the zone in which the raters disagree" if failure.undisputed else ""
        about = [f"A cause of {blame}" if blame else "", where, size]
        rows.append((title[0].upper() + title[1:], " · ".join(filter(None, about)), numbers, flag))
    robust, unit = find_metric(percentile_key(percentile)), scored.aligned.grid.unit
    return ["Click one, or press F", f"Error ({unit})", "Dice if corrected", f"{robust.short} if corrected"], rows


def _mean_and_sd(row: Any) -> str:
    show = find_metric(row.metric).format
    return f"{show(row.mean)} ± {show(row.sd)}" if row.n > 1 else show(row.mean)


def by_rank(cohort: Cohort, table: pandas.DataFrame) -> pandas.DataFrame:
    """Each stretch of rows that runs through the methods, with the best first."""
    places = table["method"].map({method: number for number, method in enumerate(cohort.ranked_methods)})
    return table.iloc[np.lexsort((places, table.groupby("method").cumcount()))]


def in_parts(cells: pandas.DataFrame, most: int = 8) -> list[pandas.DataFrame]:
    """A wide table of scores as several, each with the columns that name its rows."""
    names = [column for column in cells if column in (*TEXT_COLUMNS, "Label")]
    rest = [column for column in cells if column not in names]
    return [cells[names + rest[first : first + most]] for first in range(0, len(rest), most)]


def agreement_cells(result: Result) -> pandas.DataFrame:
    table = result.agreement()
    titles = [name or f"label {label}" for label, name in zip(table["label"], table["name"], strict=True)]
    scores = {
        result.heading(metric): table[metric.key].map(metric.format) for metric in chosen_metrics(result.protocol)
    }
    return pandas.DataFrame({"Structure": titles, "Rater": table["rater"], "With": table["other"], **scores})


def dispute_words(failure: Failure) -> str:
    """Whether it leaves the zone in which the raters disagree."""
    if (share := failure.undisputed) is None:
        return ""
    return f"{max(share, 0.01):.0%} against all raters" if share else "within the raters' disagreement"


def _groups(summary: pandas.DataFrame) -> list[dict[str, str]]:
    """For each row, the cell of its group, if the summary has groups."""
    return (
        [{"Group": group} for group in summary[summary.attrs["by"]]] if "by" in summary.attrs else [{}] * len(summary)
    )


def summary_cells(cohort: Cohort, summary: pandas.DataFrame) -> pandas.DataFrame:
    """A row for each structure and method, with mean ± SD for each metric."""
    summary = by_rank(cohort, summary)
    cells: dict[tuple[str, ...], dict[str, str]] = {}
    for row, group in zip(summary.itertuples(), _groups(summary), strict=True):
        metric, counts = (
            find_metric(row.metric),
            {"n": str(row.n), "Failures": str(row.failures), "Errors": str(row.errors)},
        )
        line = cells.setdefault(
            (row.structure, *group.values(), row.method),
            {"Structure": row.structure, **group, "Method": row.method, **counts},
        )
        fewer = f" (n = {row.n})" if str(row.n) != line["n"] else ""
        failed = f" ({row.failures} failed)" if str(row.failures) != line["Failures"] else ""
        line[cohort.heading(metric)] = f"{_mean_and_sd(row)}{fewer}{failed}"
    return pandas.DataFrame(cells.values()).fillna("")


def statistics_cells(cohort: Cohort, summary: pandas.DataFrame) -> pandas.DataFrame:
    """All the statistics of one metric's summary."""
    summary = by_rank(cohort, summary)
    rows = []
    for row in summary.itertuples():
        show = find_metric(row.metric).format
        counts = (row.structure, row.method, str(row.n), str(row.failures), str(row.errors))
        mean, interval = _mean_and_sd(row), f"{show(row.ci_low)} to {show(row.ci_high)}"
        rows.append((*counts, mean, interval, f"{show(row.median)} [{show(row.q1)}, {show(row.q3)}]"))
    columns = ["Structure", "Method", "n", "Failures", "Errors", "Mean ± SD", "95% interval", "Median [IQR]"]
    cells = pandas.DataFrame(rows, columns=columns)
    if "by" in summary.attrs:
        cells.insert(1, "Group", summary[summary.attrs["by"]].tolist())
    return cells


def listed_tests(cohort: Cohort, key: str, misses: Misses) -> pandas.DataFrame:
    """Of many methods, only the leader's. Holm's correction is still over all."""
    return compare(
        [cohort.values(key, misses)], cohort.ranked_methods[0] if len(cohort.methods) > _MOST_PAIRED else None
    )


def comparison_cells(tests: pandas.DataFrame) -> pandas.DataFrame:
    rows = []
    for row in tests.itertuples():
        show = find_metric(row.metric).format
        methods = f"|{row.method}| − |{row.other}|" if row.absolute else f"{row.method} − {row.other}"
        difference = show(row.difference), f"{show(row.ci_low)} to {show(row.ci_high)}"
        outcome = f"{row.wins} : {row.losses}", row.favours or "neither", p_text(row.p), p_text(row.p_holm)
        rows.append((row.structure, methods, str(row.n), *difference, *outcome))
    heading = "Difference of absolute values" if tests["absolute"].any() else "Difference"
    columns = ["Structure", "Methods", "n", heading, "95% interval", "Won : lost", "Test favours", "p", "Holm's p"]
    return pandas.DataFrame(rows, columns=columns)


def ranking_cells(ranking: pandas.DataFrame, key: str) -> pandas.DataFrame:
    metric = find_metric(key)
    rows = [
        (
            str(row.rank),
            row.method,
            str(row.n),
            metric.format(row.mean),
            f"{row.keeps_rank:.0%}",
            f"{row.comes_first:.0%}",
        )
        for row in ranking.itertuples()
    ]
    mean = "Mean absolute value" if metric.better is Better.ZERO else "Mean"
    return pandas.DataFrame(rows, columns=["Rank", "Method", "n", mean, "Keeps its rank", "Comes first"])


TEXT_COLUMNS = (
    "Method",
    "Methods",
    "Test favours",
    "At fault",
    "Name",
    "Status",
    "Structure",
    "Group",
    "Rater",
    "With",
    "Verdict",
    "Step",
    "Effect",
    "Taken for",
    "Kind",
    "Where",
    "Size",
    "Case",
    "Convention",
    "Reason",
    "Measure",
    "Meaning",
    "Mark",
    "Note",
    "Surface",
    "Metric",
    "Conventions",
    "Slips",
    "Role",
    "File",
    "Grid",
    "Structures",
)


def registration_cells(summary: pandas.DataFrame, unit: str, *, meanings: bool = False) -> pandas.DataFrame:
    """A row for each measure that has a value, and a column for each method."""
    rows = [
        (metric.heading(unit, "", None), metric.meaning, *map(metric.format, summary[metric.key]))
        for metric in pair_metrics()
        if summary[metric.key].notna().any()
    ]
    # The blank keeps a method from being taken for one of the other columns.
    cells = pandas.DataFrame(rows, columns=["Measure", "Meaning", *(f" {method}" for method in summary["method"])])
    return cells if meanings else cells.drop(columns="Meaning")


def problem_lines(cohort: Cohort) -> list[str]:
    return [
        prefixed(f"{', '.join(filter(None, (row.case, row.method)))}: ", row.reason)
        for row in cohort.problems.itertuples()
    ]


def failure_counts(cohort: Cohort) -> str:
    """Files are counted as files, and structures as structures. Post-processed methods would repeat them."""
    problems, rows = cohort.problems, cohort.table["status"][cohort.table["method"].isin(cohort.study.originals)]
    is_error, is_reference = problems["status"] == Status.ERROR.value, problems["at_fault"] == REFERENCE
    kinds = {
        "missing prediction": ~is_error,
        "unusable prediction": is_error & ~is_reference,
        "missed structure": rows == Status.MISSED.value,
        "spurious structure": rows == Status.SPURIOUS.value,
    }
    found = [counted(flags.sum(), kind) for kind, flags in kinds.items() if flags.any()]
    left_out = f" Left out: {counted(is_reference.sum(), 'case')} with an unreadable reference."
    return f"Failures: {', '.join(found) or 'none'}.{left_out if is_reference.any() else ''}"


def scored_cases(cohort: Cohort) -> int:
    return len(cohort.cases) - int((cohort.problems["at_fault"] == REFERENCE).sum())


def unit_count(cohort: Cohort) -> int:
    if cohort.units is None:
        return scored_cases(cohort)
    return cohort.units.drop(cohort.problems["case"][cohort.problems["at_fault"] == REFERENCE]).nunique()


def counts(cohort: Cohort, misses: Misses) -> str:
    """What every summary must show: n, the failures and the rule."""
    n = counted(unit_count(cohort), cohort.noun)
    if cohort.units is not None:
        n += f", each the mean of its cases, of which there are {scored_cases(cohort):,}"
    return f"n = {n}. {failure_counts(cohort)} {miss_rule(cohort, misses)}"


def convention_cells(conventions: ConventionScores) -> pandas.DataFrame:
    grid, table = conventions.comparison.grid, conventions.table()
    cells = {"Convention": table.index.tolist(), "Surface": [CONVENTIONS[name].surface_name for name in table.index]}
    for metric in map(find_metric, table):
        cells[metric.heading(grid.unit, grid.measure_unit, conventions.tolerance)] = (
            table[metric.key].map(metric.format).tolist()
        )
    return pandas.DataFrame(cells)


def gap_words(conventions: ConventionScores, first: str, second: str, key: str) -> str:
    metric, causes, grid = find_metric(key), conventions.gap(first, second, key), conventions.comparison.grid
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
    return f"{metric.short} is {values[0]} and {values[1]}" + (
        f". The gap comes from the {', '.join(parts)}." if parts else "."
    )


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
