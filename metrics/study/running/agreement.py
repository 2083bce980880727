"""The further pass for raters: each two humans against each other, and each method against each human."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import starmap
from typing import NamedTuple, cast

from ...case import agreement
from ...case.agreement import OTHERS, Agreed
from ...case.load import Case
from ...case.result import Result
from ...errors import InputError
from ...options import Key, Protocol
from ..storage.records import Record, further_key
from ..storage.runs import Run
from ..study import CaseFiles
from ..tasks import Task
from .analyses import Analysis
from .loading import Loaded, load

_HUMANS = "\0"  # In place of a method, for the record of a case's humans among themselves.


class AgreementRow(NamedTuple):
    """The scores of ``other`` with ``rater`` as the reference, in the order of the protocol's metrics."""

    rater: str
    other: str
    label: Key
    name: str
    status: str
    values: Sequence[float]


class HumansDistances(NamedTuple):
    """The `agreement.distance_counts` between two ``humans``. Revision 1 names none, and has all pairs together."""

    label: Key
    name: str
    counts: Sequence[Sequence[float]]
    humans: Sequence[str] = ()


def rows_in(record: Record) -> Iterator[AgreementRow]:
    for rater, other, label, name, status, *values in record.findings.get("rows", ()):
        yield AgreementRow(rater, other, label, name, status, values)


def distances_in(record: Record) -> Iterator[HumansDistances]:
    return starmap(HumansDistances, record.findings.get("distances", ()))


class _Agreement(Analysis):
    """It has one more record for each case, and a method without a usable file has simply drawn nothing."""

    def keys(self, run: Run, case: str) -> dict[str, str]:
        of_scores = run.keys[case]
        keys = {method: further_key(of_scores[method], self.name) for method in run.study.automatic_methods}
        keys[_HUMANS] = further_key(next(iter(of_scores.values())), "humans")
        return keys

    def analyse(self, task: Task, case: CaseFiles, protocol: Protocol, methods: Sequence[str]) -> dict[str, Record]:
        try:
            loaded = load(task, case, protocol, methods, keep_going=True)
        except InputError as error:
            return dict.fromkeys(methods, Record(error=error.message))
        return {method: self.describe(loaded, method) for method in methods}


def _agreement(loaded: Loaded, method: str) -> Record:
    case = cast(Result, loaded).case
    if method == _HUMANS:
        return _among_humans(case)
    return Record((), findings={"rows": _stored(agreement.with_humans(case, method, case.predictions.get(method)))})


def _among_humans(case: Case) -> Record:
    every = list(agreement.among_humans(case))
    distances = [
        HumansDistances(structure.label, structure.name, agreement.distance_counts(comparison), (rater, other))
        for rater, other, structure, comparison, _ in every
        if rater != OTHERS and rater < other  # Each two humans once.
    ]
    return Record((), findings={"rows": _stored(every), "distances": distances})


def _stored(every: Iterable[Agreed]) -> list[list[object]]:
    rows: list[list[object]] = []
    for rater, other, structure, comparison, values in every:
        rows.append([rater, other, structure.label, structure.name, comparison.status.value, *map(float, values)])
    return rows


AGREEMENT = _Agreement("agreement", revision=2, describe=_agreement, oldest_usable=1)
