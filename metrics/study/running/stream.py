"""The readings of a training loop's batches. No mask is kept, so a later batch may add to them but not undo them."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from ...errors import Question
from ...io.decoding.deciding.asking import ask
from ...io.decoding.deciding.sources import Seen, decide
from ...io.decoding.evidence import WHITE, Look
from ...io.decoding.reading import REFERENCE, Reading, capitalised, title_of
from ...options import Protocol
from ...scores.comparison import Status
from ..storage.records import Record, Row

Renaming = tuple[int, int]  # The earlier label of a source's only structure, and the later.


def _facts(seen: Seen) -> Iterator[Hashable]:
    """All of a batch's evidence that can bear on a reading."""
    for source, (file,) in seen.items():
        signs = file.low < 0, file.high > 0.75, file.high > 1, file.high > WHITE / 2
        yield source, file.look, file.is_graded, file.is_mask, file.ends, file.ends and file.shape[0], signs
        if file.look is Look.WHOLE:
            yield from ((source, value) for value in file.values)


@dataclass(frozen=True)
class Stream:
    """Of the batches that were ``seen``, only those are kept that showed something new, so that it stays small."""

    seen: tuple[Seen, ...] = ()
    readings: Mapping[str, Reading] = field(default_factory=dict)

    def after(self, batches: Sequence[Seen], protocol: Protocol) -> "Stream":
        """It raises a question if these batches leave a meaning open, or contradict the earlier ones."""
        seen = list(self.seen)
        facts = {fact for batch in self.seen for fact in _facts(batch)}
        for batch in batches:
            if not facts.issuperset(new := set(_facts(batch))):
                facts |= new
                seen.append(batch)
        if len(seen) == len(self.seen):
            return self
        readings, doubts = decide(seen, protocol, expects_logits=True)
        if doubts:
            raise ask([next(iter(doubts))], seen, protocol, expects_logits=True, noun="kinds of batch")
        self._check_renaming(readings, protocol)
        self._check_kept(readings)
        for batch in batches:
            for source, (file,) in batch.items():
                if not (readings[source].fits(file) or protocol.values == "labels"):
                    raise _contradiction(source, f"{file.look_words} in some batches, and not in others")
        return Stream(tuple(seen), readings)

    def _check_kept(self, readings: Mapping[str, Reading]) -> None:
        """The earlier batches must have the same masks under the new readings. Their one structure may be renamed."""
        for batch in self.seen:
            for source, (file,) in batch.items():
                old = self.readings[source]
                new = readings[source]
                if old.label is not None and new.label is not None:
                    old = old._replace(label=new.label)
                is_same = file.is_blank or (new.fits(file) and old.effect_on(file) == new.effect_on(file))
                if not is_same:
                    raise _contradiction(source, f"{new.held()}, but earlier batches were read as {old.held()}")

    def _renamings(self, readings: Mapping[str, Reading]) -> dict[str, Renaming | None]:
        """Of each source that has shown a structure."""
        shown = {source for batch in self.seen for source, (file,) in batch.items() if not file.is_blank}
        labels = {source: (self.readings[source].label, readings[source].label) for source in sorted(shown)}
        return {source: (old, new) if old and new and old != new else None for source, (old, new) in labels.items()}

    def _check_renaming(self, readings: Mapping[str, Reading], protocol: Protocol) -> None:
        """A new label must leave the earlier scores as they are: of the same pairs of masks, and chosen alike."""
        renamings = self._renamings(readings)
        pairs_differ = REFERENCE in renamings and len(set(renamings.values())) > 1
        for source, renaming in renamings.items():
            if renaming and (pairs_differ or protocol.labels or protocol.regions):
                raise Question(
                    f"{capitalised(title_of(source))} holds one structure, which was label {renaming[0]} in earlier"
                    f" batches and is now label {renaming[1]}.",
                    "Start again, and say which label it is, as the prediction's=the reference's.",
                    [{"mapping": None}],
                )

    def brought_up_to(self, later: "Stream", record: Record, source: str, protocol: Protocol) -> Record:
        """An earlier record, whose one structure has the label that the references may only now have shown."""
        if protocol.instances or protocol.labels or not record.rows:
            return record
        renamings = self._renamings(later.readings)
        first = record.rows[0]
        renaming = renamings.get(REFERENCE) or renamings.get(source)
        if first.status == Status.ABSENT and isinstance(first.label, int):
            renaming = first.label, later.readings[REFERENCE].label or 1
        return _relabelled(record, *renaming, dict(protocol.names)) if renaming else record


def _contradiction(source: str, what: str) -> Question:
    return Question(
        f"{capitalised(title_of(source))} holds {what}.",
        "Give all batches in one form, or start again with a threshold: argmax for classes, or a number.",
        [{"threshold": None}],
    )


def _relabelled(record: Record, old: int, new: int, names: Mapping[int, str]) -> Record:
    def moved(row: Row) -> Row:
        return row._replace(label=new, name=names.get(new, row.name))

    rows = (moved(row) if row.label == old else row for row in record.rows or ())
    volumes = {str(new) if label == str(old) else label: sizes for label, sizes in record.volumes.items()}
    return replace(record, rows=tuple(rows), volumes=volumes)
