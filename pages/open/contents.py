"""What the given files hold, for the options' controls to offer. Of a cohort, one case is looked at."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from segsight.case.aliases import with_aliases
from segsight.errors import InputError
from segsight.io.contours import Contours
from segsight.io.formats.containers import Wanted
from segsight.io.interpreter import read_segmentation
from segsight.masks.segmentation import Segmentation
from segsight.options import Key, Protocol
from segsight.study.running.readings import sample_of
from segsight.study.study import CaseFiles, Study
from segsight.study.tasks import REGISTRATION, Task

from ..state import cache

Titles = Mapping[Key, str]
Sides = tuple[list[Segmentation], list[Segmentation]]


@dataclass(frozen=True)
class Contents:
    """Structures are titles by key: the ``reference``'s, the ``predicted`` ones, and ``structures`` of either side."""

    task: Task
    reference: Titles = field(default_factory=dict)
    predicted: Titles = field(default_factory=dict)
    structures: Titles = field(default_factory=dict)
    methods: Sequence[str] = ()
    cases: Sequence[str] = ()
    has_objects: bool = False
    has_names: bool = False  # On both sides, so that they are matched by them.

    @property
    def may_hold_more(self) -> bool:
        """Whether there can be structures that are not listed: in other cases, or in files that were not read."""
        return bool(self.cases) or not (self.reference and self.predicted)

    @classmethod
    def of(cls, study: Study) -> "Contents":
        references, predictions = _sides(cache.Request.of(study, example_case(study)).for_reading())
        references, predictions = (
            [with_aliases(side, study.protocol.aliases) for side in sides] for sides in (references, predictions)
        )
        reference, predicted = (_titles(sides, study.protocol) for sides in (references, predictions))
        known = {name for side in references for name in side.names.values()}
        structures = dict(reference)
        for side in predictions if predicted else ():
            for label in side.masks:
                # Where both sides have names, a label of the prediction's may mean something else in the reference.
                if known and (name := side.names.get(label)):
                    structures |= {} if name in known else {name: name}
                elif side.numbered:
                    structures.setdefault(label, predicted[label])
        cases = [case.name for case in study.cases] if study.is_cohort else []
        has_names = bool(known) and any(side.names for side in predictions)
        return cls(
            study.task,
            reference,
            predicted,
            structures,
            study.judged_methods,
            cases,
            study.protocol.instances,
            has_names,
        )


def example_case(study: Study) -> CaseFiles:
    """The first of the sample, since the very first may be empty."""
    predicted = [case for case in study.cases if case.is_predicted] or study.cases
    sample = {case.name for case in sample_of(predicted)}
    return next(case for case in predicted if case.name in sample)


def _titles(sides: Iterable[Segmentation], protocol: Protocol) -> dict[Key, str]:
    """A label that is only a serial number may differ from case to case, so its name is the key."""
    titles: dict[Key, str] = {}
    for side in sides:
        names = side.names or dict(protocol.names)
        for label in side.masks if not protocol.instances else ():
            name = names.get(label, "")
            if name and not side.numbered:
                titles.setdefault(name, name)
            else:
                written = f"#{label:06x}" if side.is_colour else str(label)
                titles.setdefault(label, f"{written} {name}".strip())
    return titles


def _sides(request: cache.Request) -> Sides:
    with suppress(InputError):
        case = cache.result(request).case
        if not case.errors:
            pairs = [aligned.stored for aligned in case.predictions.values()]
            return [pair[0] for pair in pairs[:1]], [pair[1] for pair in pairs]
    if request.task is REGISTRATION:
        return [], []
    return _read_apart(request.under(labels=None, regions=None, ignore=None, mapping=None))


@cache.remember(2)
def _read_apart(request: cache.Request) -> Sides:
    """Files that cannot be compared yet, as when their structures are still to be matched."""
    protocol = request.protocol.under(frame=request.case.frame)
    references = _read(request.case.shared["reference"], protocol, Wanted.REFERENCE)
    predictions = [
        side
        for method, given in request.case.methods.items()
        if given
        for side in _read(given["prediction"], protocol.of_method(method), Wanted.PREDICTION)
    ]
    return references, predictions


def _read(path: Path, protocol: Protocol, wanted: Wanted) -> list[Segmentation]:
    try:
        labels = read_segmentation(path, "", protocol, wanted)
        return [labels.on_own_grid() if isinstance(labels, Contours) else labels]
    except (InputError, MemoryError):  # The page says why.
        return []
