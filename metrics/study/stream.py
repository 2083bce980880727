"""The readings of a training loop's batches. No mask is kept, so a later batch may add to them but not undo them."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from ..errors import Question
from ..io.decoding.deciding.asking import ask
from ..io.decoding.deciding.sources import Seen, decide
from ..io.decoding.evidence import WHITE, Look
from ..io.decoding.reading import REFERENCE, Reading, capitalised, title_of
from ..options import Protocol
from .records import Record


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
        seen, facts = list(self.seen), {fact for batch in self.seen for fact in _facts(batch)}
        for batch in batches:
            if not facts.issuperset(new := set(_facts(batch))):
                facts |= new
                seen.append(batch)
        if len(seen) == len(self.seen):
            return self
        readings, doubts = decide(seen, protocol, expects_logits=True)
        if doubts:
            raise ask([next(iter(doubts))], seen, protocol, expects_logits=True, noun="kinds of batch")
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
                old, new = self.readings[source], readings[source]
                if old.label is not None and new.label is not None:
                    old = old._replace(label=new.label)
                is_same = file.is_blank or (new.fits(file) and old.effect_on(file) == new.effect_on(file))
                if not is_same:
                    raise _contradiction(source, f"{new.held()}, but earlier batches were read as {old.held()}")

    @property
    def label(self) -> int | None:
        """Of the references' only structure."""
        return self.readings[REFERENCE].label if self.readings else None


def _contradiction(source: str, what: str) -> Question:
    return Question(
        f"{capitalised(title_of(source))} holds {what}.",
        "Give all batches in one form, or start again with a threshold: argmax for classes, or a number.",
        [{"threshold": None}],
    )


def relabelled(record: Record, label: int, names: Mapping[int, str]) -> Record:
    """A record of one structure that was scored before any reference showed that structure's label."""
    if not record.rows or len(record.rows) > 1 or record.rows[0].label == label:
        return record
    (row,) = record.rows
    volumes = {str(label): sizes for sizes in record.volumes.values()}
    return replace(record, rows=(row._replace(label=label, name=names.get(label, "")),), volumes=volumes)
