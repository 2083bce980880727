"""What is kept of one method on one case."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple

from ...errors import Message, MessageKind
from ...io.decoding.evidence import Evidence
from ...io.decoding.reading import Reading
from ...options import Key
from ...scores.comparison import Status


class Row(NamedTuple):
    """One structure's scores, in the order of the protocol's metrics."""

    label: Key | None
    name: str
    status: str
    values: tuple[float, ...]


@dataclass(frozen=True)
class Record:
    """What one analysis found of one method on one case.

    With an ``error``, the rest describes an empty prediction; ``rows`` is None if not even that could be scored.
    """

    rows: tuple[Row, ...] | None = None
    unit: str = ""
    measure_unit: str = ""
    diagonal: float = math.nan
    grid: str = ""
    notes: tuple[str, ...] = ()
    missing: bool = False
    error: str = ""
    cause: str = ""
    """Errors that have the same one are told together."""
    at_fault: str = ""
    evidence: Mapping[str, tuple[Evidence, ...]] = field(default_factory=dict)
    """Of its files, by source."""
    readings: Mapping[str, Reading] = field(default_factory=dict)
    """Under which its files were read, by source."""
    volumes: Mapping[str, Sequence[float]] = field(default_factory=dict)
    """Of the reference and the prediction, by label."""
    thickness: float = 0
    """Of the slices, where they are in mm."""

    # Of a registration.
    summary: Mapping[str, float] = field(default_factory=dict)
    landmarks: tuple[Mapping[str, Any], ...] = ()
    moving_volumes: Mapping[str, float] = field(default_factory=dict)
    trials: dict[str, list[Any]] = field(default_factory=dict)
    """How well each other reading of its files fits."""

    # Of a further pass.
    findings: Mapping[str, Any] = field(default_factory=dict)
    """As JSON holds them. Each analysis has its own form."""
    revision: int = 1
    """Of the analysis that made it. Formats 1 and 2 state none, and are of the first."""
    further: Mapping[str, "Record"] = field(default_factory=dict)
    """By name, those of analyses that were made while the files were open. Each is stored under its own key."""

    @property
    def status(self) -> Status:
        if self.error:
            return Status.ERROR
        return Status.NO_PREDICTION if self.missing else Status.OK

    def to_json(self) -> dict[str, Any]:
        document = {one.name: getattr(self, one.name) for one in fields(self)}
        document["rows"] = self.rows and [[row.label, row.name, row.status, *row.values] for row in self.rows]
        document["notes"] = list(map(message_to_json, self.notes))
        document["error"] = message_to_json(self.error)
        document["evidence"] = {source: [file.to_json() for file in own] for source, own in self.evidence.items()}
        document["readings"] = {source: reading.to_json() for source, reading in self.readings.items()}
        return {name: value for name, value in document.items() if value or (name == "rows" and value is not None)}

    @classmethod
    def from_json(cls, document: Mapping[str, Any]) -> "Record":
        given = {_NAMES_IN_FORMAT_1.get(name, name): value for name, value in document.items()}
        if "rows" in given:
            given["rows"] = tuple(Row(label, name, status, tuple(rest)) for label, name, status, *rest in given["rows"])
        given.pop("stored_labels", None)  # What formats 1 and 2 kept in place of the evidence.
        evidence = given.get("evidence", {})
        readings = given.get("readings", {})
        given["evidence"] = {source: tuple(map(Evidence.from_json, own)) for source, own in evidence.items()}
        given["readings"] = {source: Reading.from_json(reading) for source, reading in readings.items()}
        given["notes"] = tuple(map(message_from_json, given.get("notes", ())))
        given["error"] = message_from_json(given.get("error", ""))
        given["landmarks"] = tuple(given.get("landmarks", ()))
        return cls(**given)


Outcomes = Mapping[tuple[str, str], Record]  # By case and method.


def further_key(key: str, analysis: str) -> str:
    """It extends that of the scores, so it stands for the same bytes and lasts as long."""
    return f"{key} {analysis}"


# Formats 1 and 2 kept only a message's words.
_KINDS_IN_FORMAT_2 = {
    MessageKind.FILES_CHANGED: re.compile("Its files were written while they were being scored"),
    MessageKind.UNUSABLE_RATER: re.compile("The rater .* cannot be used"),
    MessageKind.CASES_LEFT_OUT: re.compile("As asked, the cases that no method has are left out"),
    MessageKind.CASES_FILTERED: re.compile("Only these cases are counted"),
}
_NAMES_IN_FORMAT_1 = {"values": "stored_labels", "structures": "findings", "scores": "findings"}


def message_to_json(message: str) -> Any:
    if not isinstance(message, Message):
        return message
    if message.kind:
        return {"text": message.text, "remedies": message.remedies, "kind": message.kind}
    if message.remedies:
        return [message.text, *message.remedies]
    return message.text


def message_from_json(stored: Any) -> str:
    if isinstance(stored, dict):
        return Message(stored["text"], *stored["remedies"], kind=MessageKind(stored["kind"]))
    if isinstance(stored, str):
        message = Message(stored)
    else:
        message = Message(*stored)
    for kind, words in _KINDS_IN_FORMAT_2.items():
        if words.match(message.text):
            return Message(message.text, *message.remedies, kind=kind)
    return message if message.remedies else stored
