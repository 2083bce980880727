"""What is said of a cohort's files: the notes of many cases gathered into a few, and the cases that are left out."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from ..cohort.units import CASE, PREFIX, Basis, Sampling, offers
from ..errors import Message, MessageKind, counted, kind_of, listed, prefixed
from ..io.decoding.reading import method_of, reading_notes
from ..study.running.passes import Gaps
from ..study.storage.records import Outcomes
from ..study.storage.store import Review
from ..study.study import Study

OUTDATED = "older than its files"  # Of a mark.
_CASES_NAMED = 5  # In one note.
_METHODS_NAMED = 3

_GROUNDS = {
    Basis.ATTRIBUTE: "by that attribute",
    Basis.NAMES: "by their names",
    Basis.FRAMES: "of which they are frames",
    Basis.SHARED_SUBJECTS: "since pairs share their images",
}


def gathered(study: Study, outcomes: Outcomes, most: int) -> list[str]:
    """Those on the readings, and then each other note once: under its cases and, if that says more, its methods."""
    cases: dict[str, dict[str, None]] = defaultdict(dict)
    methods: dict[str, dict[str, None]] = defaultdict(dict)
    for (case, method), record in outcomes.items():
        for note in record.notes:
            cases[note][case] = None
            methods[note][method] = None
    notes = []
    for note in cases:
        whose = listed(cases[note], _CASES_NAMED)
        if len(cases[note]) == len(study.cases) > 1:
            whose = "Each case"
        if len(methods[note]) < len(study.methods) and kind_of(note) is not MessageKind.NAMES_ITS_METHOD:
            whose += f" ({listed(methods[note], _METHODS_NAMED)})"
        notes.append(prefixed(f"{whose}: ", note))
    if len(notes) > most:
        notes[most:] = [f"{len(notes) - most:,} more notes are in the exported table."]
    return [*study.reading_notes, *notes]


def on_readings(study: Study, method: str) -> list[str]:
    """Of one method's files, and of the humans'."""
    original, _ = study.protocol.origin_of(method)
    return reading_notes(
        {source: one for source, one in study.readings.items() if method_of(source) in (None, original)}
    )


def on_unusable_raters(outcomes: Outcomes) -> list[str]:
    notes = (
        prefixed(f"{case}: ", note)
        for (case, _), record in outcomes.items()
        for note in record.notes
        if kind_of(note) is MessageKind.UNUSABLE_RATER
    )
    return list(dict.fromkeys(notes))


def reviews(
    given: Mapping[tuple[str, str], Review], outdated: Collection[tuple[str, str]]
) -> dict[tuple[str, str], Review]:
    """As lists and reports show them: one that is older than its files says so after its mark."""
    found = dict(given)
    for key in filter(given.__contains__, outdated):
        found[key] = given[key]._replace(mark=f"{given[key].mark} ({OUTDATED})".strip())
    return found


class UnitNote(NamedTuple):
    """The ``fact`` on how cases are counted, and the ``offer`` of counting them ``per`` something else."""

    fact: str
    offer: str
    per: str

    @property
    def message(self) -> Message:
        return Message(f"{self.fact} {self.offer}", {"per": self.per})


def on_units(sampling: Sampling, cases: Sequence[str]) -> UnitNote | None:
    """What was grouped without being asked, or else what could be."""
    if sampling.basis is Basis.CHOICE:
        return None
    if sampling.basis is Basis.NOTHING:
        return _offer(cases)
    if sampling.units is None:
        assert sampling.subjects is not None
        subjects = counted(len(sampling.subjects.columns), "subject")
        done = f"The {len(cases):,} pairs share {subjects}, so intervals and verdicts resample those."
    else:
        units = counted(sampling.units.nunique(), sampling.name)
        done = f"The {len(cases):,} cases count as {units}, {_GROUNDS[sampling.basis]}."
    return UnitNote(done, "You can count each by itself.", CASE)


def _offer(cases: Sequence[str]) -> UnitNote | None:
    found = offers(cases)
    if not found:
        return None
    per, example = found[0]
    alike = f"start alike, as with {example}" if per == PREFIX else f"have {example}"
    return UnitNote(f"Several cases' names {alike}, and may be one patient's.", "You can count those as one.", per)


def left_out(gaps: Gaps) -> str:
    sentences = []
    if gaps.changed:
        sentences.append(f"The files of {listed(gaps.changed)} have changed or moved, so they are left out.")
    if gaps.unread:
        sentences.append(f"The files of {listed(gaps.unread)} could not be read again, so they are left out.")
    return " ".join(sentences)
