"""Score tables as CSV and JSON. Each export carries its protocol and its notes."""

import json
import math
import re
from collections.abc import Iterable
from typing import Any

import pandas

from ..case.result import Result
from ..cohort.misses import Misses
from ..errors import worded
from ..library.cohort import Cohort
from ..registration.result import Registration
from ..scores.lesions import lesion_table
from ..study.running.workers import Resources
from ..study.storage.store import Review
from ..version import __version__

FORMAT_VERSION = 2
_DIAGONAL = Misses()
_FORMULA = re.compile(r"^(?=\s*[=+\-@]|[\t\r])")


def provenance(scores: Result | Cohort) -> dict[str, Any]:
    record = {"format": FORMAT_VERSION, "segsight": __version__, **scores.protocol.record()}
    if isinstance(scores, Cohort):
        record["segsight"] = scores.run.version
        if scores.study.is_subset:
            record["cases"] = f"{len(scores.cases)} chosen"
        if scores.study.left_out:
            record["cases"] += f", and {scores.study.left_out} left out that no method has"
    return record


def with_protocol(table: pandas.DataFrame, scores: Result | Cohort) -> pandas.DataFrame:
    """A column that repeats the protocol, so that no row can be parted from it. The names are in the table."""
    record = {field: value for field, value in provenance(scores).items() if field not in ("names", "metrics")}
    return table.assign(protocol=json.dumps(record, ensure_ascii=False))


def _joined(notes: Iterable[str]) -> str:
    return " ".join(word for note in notes for word in worded(note).split())


def annotated(scores: Result | Cohort, misses: Misses = _DIAGONAL) -> pandas.DataFrame:
    """The score table with each row's notes. A cohort's also has all that its summaries need, and any reviews."""
    if isinstance(scores, Result):
        return scores.table.assign(notes=_joined(scores.notes))
    return _with_reviews(scores.details.assign(misses=str(misses.rule)), scores)


def _with_reviews(table: pandas.DataFrame, cohort: Cohort) -> pandas.DataFrame:
    notes = {key: _joined(cohort.case_notes(*key)) for key in cohort.outcomes}
    keys = list(zip(table["case"], table["method"], strict=True))
    table = table.assign(notes=[notes[key] for key in keys])
    if reviews := cohort.reviews():
        found = [reviews.get(key, Review()) for key in keys]
        table = table.assign(mark=[review.mark for review in found], review=[review.note for review in found])
    if outdated := cohort.outdated_reviews():
        table = table.assign(review_is_outdated=[key in outdated for key in keys])
    taken = {*table.columns, "protocol"}
    attributes = cohort.attributes.rename(columns=lambda name: f"case {name}" if name in taken else name)
    return table.join(attributes, on="case")


def csv_bytes(table: pandas.DataFrame) -> bytes:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    safe = table.copy()
    for column in table.select_dtypes(exclude="number"):
        quoted = {cell: _FORMULA.sub("'", cell) for cell in table[column].unique() if isinstance(cell, str)}
        safe[column] = pandas.Series([quoted.get(cell, cell) for cell in table[column]], table.index, dtype=object)
    headings = [_FORMULA.sub("'", str(heading)) for heading in table.columns]
    text = safe.to_csv(index=False, header=headings, lineterminator="\n")
    return text.encode("utf-8" if text.isascii() else "utf-8-sig", "replace")  # Excel needs the mark to see UTF-8.


def lesions_csv(scores: Result | Cohort, resources: Resources | None = None) -> bytes:
    if isinstance(scores, Cohort):
        return csv_bytes(with_protocol(scores.lesions(resources), scores))
    rows = [
        (scores.case.name, scored.method, scored.structure.title, *lesion)
        for scored in scores.scored
        for lesion in scored.comparison.lesions.table.itertuples(index=False)
    ]
    return csv_bytes(with_protocol(lesion_table(rows, "case", "method", "structure"), scores))


def agreement_csv(cohort: Cohort) -> bytes:
    return csv_bytes(with_protocol(cohort.agreement(), cohort))


def scores_csv(scores: Result | Cohort, misses: Misses = _DIAGONAL) -> bytes:
    return csv_bytes(with_protocol(annotated(scores, misses), scores))


def scores_json(scores: Result | Cohort, misses: Misses = _DIAGONAL) -> bytes:
    """JSON has no NaN or infinity, so they are written as null and as "inf"."""

    def plain(value: Any) -> Any:
        if isinstance(value, float) and not math.isfinite(value):
            return None if math.isnan(value) else str(value)
        return value

    table = scores.table if isinstance(scores, Result) else annotated(scores, misses)
    rows = [{column: plain(value) for column, value in row.items()} for row in table.to_dict("records")]
    return json.dumps(
        {"protocol": provenance(scores), "notes": list(map(worded, scores.notes)), "scores": rows}, indent=1
    ).encode()


def registration_files(scores: Registration | Cohort, misses: Misses = _DIAGONAL) -> dict[str, bytes]:
    """The tables of a registration that have any rows, by their files' names."""
    if isinstance(scores, Cohort):
        structures = annotated(scores, misses)
        pairs = scores.pairs.merge(scores.worst_pairs()[["case", "method", "standing_out", "why"]], how="left")
        summary = _with_reviews(pairs.assign(misses=str(misses.rule)), scores)
    else:
        notes = [_joined([*scores.input_notes, *scores.method_notes(method)]) for method in scores.methods]
        structures = scores.table
        summary = scores.summary.assign(notes=notes)
    tables = {"structures.csv": structures, "summary.csv": summary, "landmarks.csv": scores.landmarks}
    tables["volumes.csv"] = scores.volume_changes
    labels = scores if isinstance(scores, Cohort) else scores.labels
    return {name: csv_bytes(with_protocol(table, labels)) for name, table in tables.items() if len(table)}
