"""What a reader needs to check a report: its worst cases, its problems, the marks, the notes and the method."""

import json
from collections.abc import Iterator

import pandas

from ...cohort.points import points
from ...errors import InputError, listed, worded
from ...scores.comparison import Status
from ...study.running.loading import labels_of
from ...wording import notes as wording
from .. import export, methods
from ..choices import Report
from ..parts import Block, Cells, Drawing, Part, Text, quiet

_WORST_CASES = 6
_MOST_NOTES = 40
_MOST_NAMED = 50


def problems(report: Report) -> Iterator[Part]:
    table = report.cohort.problems
    table["reason"] = table["reason"].map(worded)
    yield Cells(table.rename(columns=lambda name: name.capitalize().replace("_", " ")))


def worst_cases(report: Report) -> Iterator[Part]:
    cohort = report.cohort.by_run
    keys = [key for key in report.keys if key in cohort.table]
    if not (keys and cohort.structures and cohort.study.has_files):
        return
    rows = points(cohort.values(keys[-1], report.misses), None)
    rows = rows[rows["method"].isin(cohort.study.judged_methods)]
    results = zip(rows["case"], rows["method"], strict=True)
    rows = rows.loc[[cohort.outcomes[result].status is Status.OK for result in results]]
    if len(cohort.cases) > 1:
        rows = rows.drop_duplicates("case")
    for row in rows[:_WORST_CASES].itertuples():
        parts: list[Part]
        try:
            result = labels_of(cohort.open_case(row.case, [row.method]))
            scored = result.select(row.label, row.method)
            parts = [Text(scored.summary()), Drawing("viewer", result, scored)]
        except InputError as error:
            parts = [quiet(f"There is no picture. {error.problem}")]
        yield Block(f"{row.case}, {row.method}, {row.structure}", parts)


def reviews(report: Report) -> Iterator[Part]:
    found = wording.reviews(report.cohort.reviews(), report.cohort.outdated_reviews())
    rows = [(*key, *review) for key, review in found.items()]
    yield Cells(pandas.DataFrame(rows, columns=["Case", "Method", "Mark", "Note"]))


def notes(report: Report) -> Iterator[Part]:
    cohort = report.cohort
    if changed := cohort.answered_run.changed_cases():
        named = listed(changed, _MOST_NAMED)
        yield quiet(f"The files of these cases have changed or moved since they were scored: {named}.")
    for note in (*cohort.study.notes, *cohort.gathered_notes(_MOST_NOTES)):
        yield quiet(worded(note))


def method(report: Report) -> Iterator[Part]:
    yield Text(methods.methods_paragraph(report.cohort, report.misses))
    yield protocol(report)


def protocol(report: Report) -> Part:
    return quiet(f"Protocol: {json.dumps(export.provenance(report.cohort), ensure_ascii=False)}")
