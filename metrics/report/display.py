"""One case's scores and failures as formatted cells, which the terminal, the pages and the report lay out."""

import pandas

from ..case.result import Result, StructureScores
from ..case.scoring import chosen_metrics
from ..errors import counted
from ..failures.failure import Failure
from ..geometry.grid import Grid
from ..scores.catalog import find_metric, pair_metrics, percentile_key
from ..scores.lesions import RULES
from ..study.cohort import Cohort
from ..surfaces.conventions import find_convention

BLAME = ", a cause of "
TEXT_COLUMNS = (
    "Method", "Methods", "Test favours", "At fault", "Name", "Status", "Structure", "Group", "Rater", "With",
    "Verdict", "Step", "Effect", "Taken for", "Kind", "Where", "Size", "Case", "Convention", "Reason", "Measure",
    "Meaning", "Mark", "Note", "Surface", "Metric", "Conventions", "Slips", "Role", "File", "Grid", "Structures",
)  # fmt: skip


def definition(scores: Result | Cohort) -> str:
    if isinstance(scores, Cohort) and not scores.structures:
        return ""
    convention = find_convention(scores.protocol.convention)
    protocol, words = scores.protocol, f"Convention {convention.name}. {convention.definition}"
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
