"""One pass of an analysis over a run's cases. It reads only what the store lacks, and saves as it goes."""

import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial

from ...errors import FilesChanged, InputError, Message, MessageKind, kind_of, listed
from ..storage.records import Outcomes, Record, further_key
from ..storage.runs import ByCase, Run
from ..storage.store import Store
from ..study import NO_FILES, CaseFiles
from .analyses import Analysis
from .workers import Finished, Resources, run_all

# From the cases that are waiting and the records, which grow as rounds end, to each round's cases.
Rounds = Callable[[list[CaseFiles], Mapping[str, Record]], Iterable[list[CaseFiles]]]
_CHANGED = Message("Its files were written while they were being scored, or since.", kind=MessageKind.FILES_CHANGED)
_SAVE_EVERY = 0.2  # Seconds. Tiny cases finish faster than a disk can commit them one by one.


def has_changed_files(record: Record) -> bool:
    return kind_of(record.error) is MessageKind.FILES_CHANGED


@dataclass(frozen=True)
class Gaps:
    """The cases that a further pass has nothing on: those whose files have ``changed``, and those that were scored
    but are ``unread`` now, as for want of memory."""

    changed: tuple[str, ...] = ()
    unread: tuple[str, ...] = ()

    @property
    def cases(self) -> tuple[str, ...]:
        return self.changed + self.unread

    def among(self, cases: Mapping[str, CaseFiles]) -> "Gaps":
        return Gaps(tuple(filter(cases.__contains__, self.changed)), tuple(filter(cases.__contains__, self.unread)))

    def refuse(self) -> None:
        """For an answer that needs every case."""
        if self.changed:
            raise FilesChanged(self.changed)
        if self.unread:
            raise InputError(f"The files of {listed(self.unread)} could not be read again.", "Try once more.")


def further_pass(
    analysis: Analysis, run: Run, scores: Outcomes, store: Store, resources: Resources
) -> tuple[Outcomes, Gaps]:
    """What an analysis finds in the files behind these scores. It is stored with them."""
    if not run.study.has_files:
        raise InputError(NO_FILES, "Save the predictions, and use evaluate_cohort().")
    keys = {case: analysis.keys(run, case) for case in run.cases}
    records = complete(analysis, run, keys, store, resources)
    found = {(case, method): records[key] for case in keys for method, key in keys[case].items()}
    changed = dict.fromkeys(case for (case, _), record in found.items() if has_changed_files(record))
    failed = (key for key, record in found.items() if record.error and key in scores and not scores[key].error)
    unread = dict.fromkeys(case for case, _ in failed if case not in changed)
    return found, Gaps(tuple(changed), tuple(unread))


def _all_at_once(waiting: list[CaseFiles], records: Mapping[str, Record]) -> Iterable[list[CaseFiles]]:
    return [waiting]


def complete(
    analysis: Analysis, run: Run, keys: ByCase, store: Store, resources: Resources, rounds: Rounds = _all_at_once
) -> dict[str, Record]:
    """The record under each key: from the store where it has one of this revision, and otherwise computed.

    Where a case's bytes are not those that its keys stand for, its records are errors that say so.
    """
    stored = store.records(key for case in run.cases for key in keys[case].values())
    records = {key: one for key, one in stored.items() if not one.error and one.revision == analysis.revision}
    lacking = {case: [method for method, key in keys[case].items() if key not in records] for case in run.cases}
    waiting = [case for case in run.study.cases if lacking[case.name]]
    fingerprints = {case.name: case.fingerprint() for case in waiting}
    done = len(run.cases) - len(waiting)
    resources.report(done, len(run.cases))
    if not waiting:
        return records

    finished = _round_by_round(analysis, run, rounds(waiting, records), lacking, resources)
    with closing(finished), closing(_Saver(store)) as saver:
        for case, outcome in finished:
            if run.cases[case].fingerprint() != fingerprints[case] or run.has_changed(case):
                outcome = _CHANGED
            if isinstance(outcome, str):
                outcome = dict.fromkeys(lacking[case], Record(error=outcome))
            for method, record in outcome.items():
                key = keys[case][method]
                if record.error and analysis.can_use(stored.get(key)):
                    records[key] = stored[key]
                else:
                    records[key] = saver.add(key, record)
            saver.save_if_due()
            done += 1
            resources.report(done, len(run.cases))
    return records


def _round_by_round(
    analysis: Analysis,
    run: Run,
    rounds: Iterable[list[CaseFiles]],
    lacking: Mapping[str, Sequence[str]],
    resources: Resources,
) -> Finished:
    study = run.study
    for cases in rounds:
        work = {case.name: partial(analysis, study.task, case, study.protocol, lacking[case.name]) for case in cases}
        yield from run_all(work, cases, resources, analysis.python_time)


class _Saver:
    """Gathers records, and commits them now and then and when it is closed."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._unsaved: dict[str, Record] = {}
        self._saved_at = 0.0

    def add(self, key: str, record: Record) -> Record:
        """Returns it without its further records, which go under keys of their own."""
        for name, further in record.further.items():
            self._unsaved[further_key(key, name)] = further
        self._unsaved[key] = replace(record, further={})
        return self._unsaved[key]

    def save_if_due(self) -> None:
        if time.monotonic() - self._saved_at > _SAVE_EVERY:
            self.close()

    def close(self) -> None:
        self._store.add(self._unsaved)
        self._unsaved = {}
        self._saved_at = time.monotonic()
