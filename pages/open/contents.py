"""What the given files hold, for the options' controls to offer. Of a cohort, one case is looked at."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from segsight.case.aliases import with_aliases
from segsight.errors import InputError
from segsight.io.contours import Contours
from segsight.io.formats.containers import Wanted
from segsight.io.interpreter import read_segmentation
from segsight.masks.segmentation import Segmentation
from segsight.options import Key, Protocol
from segsight.study.roles import Content
from segsight.study.running.readings import sample_of
from segsight.study.study import CaseFiles, Study
from segsight.study.tasks import Task

from ..state import cache

Titles = Mapping[Key, str]


class _Sides(NamedTuple):
    """Those of one case that could be read."""

    references: list[Segmentation]
    predictions: list[Segmentation]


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
        protocol = study.protocol
        sides = _sides(cache.Request.of(study, example_case(study)).for_reading())
        references = [with_aliases(side, protocol.aliases) for side in sides.references]
        predictions = [with_aliases(side, protocol.aliases) for side in sides.predictions]
        return cls(
            study.task,
            reference=_titles(references, protocol),
            predicted=_titles(predictions, protocol),
            structures=_titles_of_either(references, predictions, protocol),
            methods=study.judged_methods,
            cases=[case.name for case in study.cases if study.is_cohort],
            has_objects=protocol.instances,
            has_names=any(side.names for side in references) and any(side.names for side in predictions),
        )


def has_predictions(task: Task) -> bool:
    """Whether its methods give label maps that can be read, and compared with the reference, by themselves."""
    return any(role.content is Content.PREDICTION for role in task.roles)


def example_case(study: Study) -> CaseFiles:
    """The first of the sample, since the very first may be empty."""
    predicted = [case for case in study.cases if case.is_predicted] or study.cases
    sample = {case.name for case in sample_of(predicted)}
    return next(case for case in predicted if case.name in sample)


def _titles(sides: Iterable[Segmentation], protocol: Protocol) -> dict[Key, str]:
    """A label that is only a serial number may differ from case to case, so its name is the key."""
    if protocol.instances:
        return {}
    titles: dict[Key, str] = {}
    for side in sides:
        names = side.names or dict(protocol.names)
        for label in side.masks:
            name = names.get(label, "")
            if name and not side.numbered:
                titles.setdefault(name, name)
            else:
                written = f"#{label:06x}" if side.is_colour else str(label)
                titles.setdefault(label, f"{written} {name}".strip())
    return titles


def _titles_of_either(references: list[Segmentation], predictions: list[Segmentation], protocol: Protocol) -> Titles:
    """Where both sides have names, a prediction's label may mean something else, so its structures go by name."""
    titles = _titles(references, protocol)
    predicted = _titles(predictions, protocol)
    if not predicted:
        return titles
    known = {name for side in references for name in side.names.values()}
    for side in predictions:
        for label in side.masks:
            name = side.names.get(label)
            if known and name:
                if name not in known:
                    titles[name] = name
            elif side.numbered:
                titles.setdefault(label, predicted[label])
    return titles


def _sides(request: cache.Request) -> _Sides:
    with suppress(InputError):
        case = cache.result(request).case
        if not case.errors:
            pairs = [aligned.stored for aligned in case.predictions.values()]
            return _Sides([reference for reference, _ in pairs[:1]], [prediction for _, prediction in pairs])
    if not has_predictions(request.task):
        return _Sides([], [])
    return _read_apart(request.under(labels=None, regions=None, ignore=None, mapping=None))


@cache.remember(2)
def _read_apart(request: cache.Request) -> _Sides:
    """Files that cannot be compared yet, as when their structures are still to be matched."""
    protocol = request.protocol.under(frame=request.case.frame)
    references = _read(request.case.shared["reference"], protocol, Wanted.REFERENCE)
    predictions = [
        side
        for method, given in request.case.methods.items()
        if given
        for side in _read(given["prediction"], protocol.of_method(method), Wanted.PREDICTION)
    ]
    return _Sides(references, predictions)


def _read(path: Path, protocol: Protocol, wanted: Wanted) -> list[Segmentation]:
    try:
        labels = read_segmentation(path, "", protocol, wanted)
        return [labels.on_own_grid() if isinstance(labels, Contours) else labels]
    except (InputError, MemoryError):  # The page says why.
        return []
