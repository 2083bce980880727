"""One case's scores and failures as formatted cells, which the terminal, the pages and the report lay out."""

from typing import NamedTuple

import pandas

from ..case.result import Result, StructureScores
from ..case.scoring import chosen_metrics
from ..errors import counted
from ..failures.failure import Failure
from ..geometry.grid import Grid
from ..library.cohort import Cohort
from ..scores.catalog import find_metric, pair_metrics, percentile_key
from ..scores.lesions import RULES
from ..surfaces.conventions import find_convention

TEXT_COLUMNS = (
    "Method", "Methods", "At fault", "Name", "Status", "Structure", "Group", "Rater", "With", "Set aside",
    "Verdict", "Step", "Effect", "Taken for", "Kind", "Where", "Size", "Case", "Convention", "Reason", "Measure",
    "Meaning", "Mark", "Note", "Surface", "Metric", "Conventions", "Slips", "Role", "File", "Grid", "Structures",
)  # fmt: skip


def definition(scores: Result | Cohort) -> str:
    if isinstance(scores, Cohort) and not scores.structures:
        return ""
    convention = find_convention(scores.protocol.convention)
    protocol = scores.protocol
    words = f"Convention {convention.name}. {convention.definition}"
    if protocol.tolerances:
        words += f" Tolerance: {protocol.tolerance_text(scores.table['unit'][0])}."
    if any(metric.takes == "lesions" for metric in chosen_metrics(protocol)):
        words += f" {lesion_rule(scores)}"
    return words


def lesion_rule(scores: Result | Cohort) -> str:
    return f"Lesions: {RULES[scores.protocol.lesion_rule].description}."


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
    count = counted(voxels, "voxel" if grid.ndim == 3 else "pixel")
    if grid.unit == "px":
        return count
    size = voxels * grid.voxel_measure
    digits = ",.0f" if size >= 10 else ".2g"
    return f"{count}, {size:{digits}} {grid.measure_unit}"


def first_failures(scored: StructureScores, count: int, percentile: float = 95) -> list[Failure]:
    """Those with the largest errors, and any others that the summary blames."""
    causes = scored.explanation(percentile).causes
    return [failure for number, failure in enumerate(scored.failures) if number < count or failure in causes]


class FailureRow(NamedTuple):
    """One region in words. ``blamed_for`` is the metric whose score it is a cause of, if any.

    ``numbers`` are its largest error, and Dice and the percentile's distance if it were corrected.
    """

    what: str
    blamed_for: str
    place: str
    size: str
    numbers: list[str]


def failure_row(scored: StructureScores, failure: Failure, percentile: float) -> FailureRow:
    robust = find_metric(percentile_key(percentile))
    summary = scored.explanation(percentile)
    return FailureRow(
        what=failure.what,
        blamed_for=summary.metric.short if summary.metric and failure in summary.causes else "",
        place=", ".join(filter(None, [failure.where, dispute_words(failure)])),
        size=size_text(failure.voxels, scored.aligned.grid),
        numbers=[
            robust.format(failure.largest_error),
            find_metric("dice").format(failure.if_corrected("dice")),
            robust.format(failure.if_corrected(robust.key)),
        ],
    )


def failure_cells(scored: StructureScores, failures: list[Failure], percentile: float = 95) -> pandas.DataFrame:
    cells = []
    for failure in failures:
        row = failure_row(scored, failure, percentile)
        kind = f"{row.what}, a cause of {row.blamed_for}" if row.blamed_for else row.what
        cells.append((kind, row.place, row.size, *row.numbers))
    robust = find_metric(percentile_key(percentile))
    unit = scored.aligned.grid.unit
    numbers = [f"Largest error ({unit})", "Dice if corrected", f"{robust.short} if corrected ({unit})"]
    return pandas.DataFrame(cells, columns=["Kind", "Where", "Size", *numbers])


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
