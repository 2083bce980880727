"""Reading the label files of one case side by side, each under its source's reading."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from ..errors import InputError
from ..kernels.pool import parallel_map
from ..options import Protocol
from .decoding.deciding.asking import ask
from .decoding.deciding.sources import decide
from .decoding.evidence import Evidence
from .decoding.reading import REFERENCE, Reading
from .formats.containers import Wanted
from .labels import Examined, Labels, examine
from .read import Source

Failure = InputError | MemoryError


@dataclass
class Interpreter:
    """Reads the label files of one case. A source that has no ``given`` reading is decided from this case alone.

    It keeps the ``evidence`` of what it read and the ``readings`` that it used, so that a cohort can check those
    against the evidence of all its cases.
    """

    given: Mapping[str, Reading] = field(default_factory=dict)
    evidence: dict[str, tuple[Evidence, ...]] = field(default_factory=dict)
    readings: dict[str, Reading] = field(default_factory=dict)

    def read(
        self, openers: Mapping[str, Callable[[], Examined]], protocol: Protocol, *, in_parallel: bool = True
    ) -> dict[str, Labels | Failure]:
        """Each source's labels, or the error that says why it has none."""

        def open_one(source: str) -> Examined | Labels | Failure:
            try:
                examined = openers[source]()
                self.evidence[source] = examined.evidence
                if source not in self.given:
                    return examined
                self.readings[source] = self.given[source]
                return examined.read(self.given[source])  # At once, so that its array is freed.
            except (InputError, MemoryError) as error:
                return error

        opened = dict(zip(openers, parallel_map(open_one, openers, worthwhile=in_parallel), strict=True))
        waiting = {source: one for source, one in opened.items() if isinstance(one, Examined)}
        found = {source: one for source, one in opened.items() if not isinstance(one, Examined)}
        if not waiting:
            return found
        seen = [{source: self.evidence[source] for source in openers if source in self.evidence}]
        readings, doubts = decide(seen, protocol)

        def read_one(source: str) -> Labels | Failure:
            try:
                if source in doubts:
                    raise ask([source], seen, protocol)
                if source not in readings:  # Nothing is decided while the reference is in doubt.
                    raise ask([REFERENCE], seen, protocol)
                self.readings[source] = readings[source]
                return waiting[source].read(readings[source])
            except (InputError, MemoryError) as error:
                return error

        are_scores = any(reading.level is not None for reading in readings.values())
        found |= zip(waiting, parallel_map(read_one, waiting, worthwhile=in_parallel and are_scores), strict=True)
        return found


def read_segmentation(source: Source, role: str, protocol: Protocol, wanted: Wanted = Wanted.REFERENCE) -> Labels:
    """Read one file by itself, with no other side to compare it with."""
    found = Interpreter().read({REFERENCE: lambda: examine(source, role, protocol, wanted)}, protocol)[REFERENCE]
    if isinstance(found, Exception):
        raise found
    return found
