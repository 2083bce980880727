"""Score tables as CSV and JSON. Each export carries its protocol and its notes."""

import json
import math
import os
import re
from pathlib import Path
from typing import Any

import pandas

from .. import __version__
from ..cohort.cohort import Cohort
from ..errors import InputError
from ..evaluation import Result
from ..registration.result import Registration

FORMAT_VERSION = 1
_FORMULA = re.compile(r"^(?=\s*[=+\-@]|[\t\r])")


def provenance(scores: Result | Cohort) -> dict[str, Any]:
    record = {"format": FORMAT_VERSION, "segsight": __version__, **scores.protocol.record()}
    if isinstance(scores, Cohort):
        record["segsight"] = scores.saved["segsight"]
        if scores.saved["subset"]:
            record["cases"] = f"{len(scores.jobs)} chosen"
        if scores.left_out:
            record["cases"] += f", and {scores.left_out} left out that no method has"
    return record


def with_protocol(table: pandas.DataFrame, scores: Result | Cohort) -> pandas.DataFrame:
    """A column that repeats the protocol, so that no row can be parted from it. The names are in the table."""
    record = {field: value for field, value in provenance(scores).items() if field not in ("names", "metrics")}
    return table.assign(protocol=json.dumps(record, ensure_ascii=False))


def annotated(scores: Result | Cohort) -> pandas.DataFrame:
    """The score table with each row's notes, and a cohort's reviews if it has any."""
    table = scores.table
    if isinstance(scores, Result):
        return table.assign(notes=" ".join(scores.notes))
    notes = {pair: " ".join(" ".join(scores.case_notes(*pair)).split()) for pair in scores.outcomes}
    table = table.assign(notes=[notes[pair] for pair in zip(table["case"], table["method"], strict=True)])
    if reviews := scores.store.reviews():
        marks = [reviews.get(case, ("", "")) for case in table["case"]]
        table = table.assign(mark=[mark for mark, _ in marks], review=[note for _, note in marks])
    return table


def csv_bytes(table: pandas.DataFrame) -> bytes:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    safe = table.copy()
    for column in table.select_dtypes(exclude="number"):
        quoted = {cell: _FORMULA.sub("'", cell) for cell in table[column].unique() if isinstance(cell, str)}
        safe[column] = pandas.Series([quoted.get(cell, cell) for cell in table[column]], table.index, dtype=object)
    text = safe.to_csv(index=False, lineterminator="\n")
    return text.encode("utf-8" if text.isascii() else "utf-8-sig", "replace")  # Excel needs the mark to see UTF-8.


def scores_csv(scores: Result | Cohort) -> bytes:
    return csv_bytes(with_protocol(annotated(scores), scores))


def scores_json(scores: Result | Cohort) -> bytes:
    """JSON has no NaN or infinity, so they are written as null and as "inf"."""

    def plain(value: Any) -> Any:
        if isinstance(value, float) and not math.isfinite(value):
            return None if math.isnan(value) else str(value)
        return value

    table = scores.table if isinstance(scores, Result) else annotated(scores)
    rows = [{column: plain(value) for column, value in row.items()} for row in table.to_dict("records")]
    return json.dumps({"protocol": provenance(scores), "notes": scores.notes, "scores": rows}, indent=1).encode()


def check_destination(path: Path, endings: tuple[str, ...]) -> None:
    """Before any work is done, so that none is lost."""
    if path.suffix.lower() not in endings:
        raise InputError(f"{path.name} does not end in {' or '.join(endings)}.")
    if not path.parent.is_dir() or not os.access(path.parent, os.W_OK) or path.is_dir():
        raise InputError(f"{path} cannot be written.", fix="Check that its folder exists, and is yours to write in.")


def write_whole(path: Path, content: bytes) -> None:
    """Replace a file in one step, so that it is never half written."""
    draft = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        with draft.open("wb") as stream:
            stream.write(content)
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(path)
    except OSError as error:
        raise InputError(
            f"{path.name} could not be written: {error.strerror}.", fix="An earlier copy is unchanged."
        ) from None
    finally:
        draft.unlink(missing_ok=True)


def registration_files(scores: Registration | Cohort) -> dict[str, bytes]:
    """The tables of a registration, by their files' names."""
    if isinstance(scores, Cohort):
        structures, summary = annotated(scores), scores.pairs
        notes = [" ".join(scores.case_notes(*pair)) for pair in scores.outcomes]
    else:
        structures, summary = scores.table, scores.summary
        notes = [" ".join([*scores.input_notes, *scores.method_notes(method)]) for method in scores.methods]
    tables = {
        "structures.csv": structures,
        "summary.csv": summary.assign(notes=notes),
        "landmarks.csv": scores.landmarks,
    }
    labels = scores if isinstance(scores, Cohort) else scores.labels
    return {name: csv_bytes(with_protocol(table, labels)) for name, table in tables.items()}
