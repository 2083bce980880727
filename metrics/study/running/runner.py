"""Scoring a study's cases, and saving the run."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from ...errors import InputError, Message
from ...io.decoding.deciding.sources import Seen, decide
from ...kernels.pool import parallel_map
from ...options import Protocol
from ...version import __version__
from ..storage import saving
from ..storage.records import Record
from ..storage.runs import ByCase, Run, Scored
from ..storage.store import Store
from ..study import CaseFiles, Study, hashed
from . import questions, readings
from .analyses import SCORES, Analysis
from .passes import complete, has_changed_files
from .workers import Resources

_ATTEMPTS = 3  # At scoring files that are written meanwhile.


def score(
    study: Study, store: Store, resources: Resources, analysis: Analysis = SCORES, beside: Scored | None = None
) -> Scored:
    """Only what the store has no record of is read. The run that it holds, if any, stays.

    The cases are read alike with those that they will stand ``beside``, which are the store's.
    """
    for _ in range(_ATTEMPTS):
        scored = _score(_plan(study), store, resources, analysis, beside)
        was_written = any(map(has_changed_files, scored.records.values()))
        if not (was_written or scored.run.changed_cases()):
            break
    return scored


def score_and_save(
    study: Study, store: Store, resources: Resources, analysis: Analysis = SCORES, *, overwrite: bool = False
) -> Scored:
    """As `score`, and the run takes the place of the store's."""
    with store.one_run_at_a_time():
        joins_saved = check_saving(study, store, overwrite=overwrite)
        scored = score(study, store, resources, analysis, beside=store.finished() if joins_saved else None)
        store.finish(scored.records, partial(saving.replaced, run=scored.run, name=store.name, overwrite=overwrite))
    return scored


def check_saving(study: Study, store: Store, *, overwrite: bool = False) -> bool:
    """Refuse what would lose saved work. Returns whether the study's cases would join the saved ones."""
    saved = store.saved()
    if saved.run is None:
        return False
    planned = _plan(study)
    saving.replaced(saved, planned, store.name, overwrite=overwrite)
    return study.is_subset and not overwrite and saving.is_same_study(saved.run, planned)


def _plan(study: Study) -> Run:
    """The cases' bytes as they are now, and the keys of the records that go with them."""
    study = questions.unasked(study.under(binary=None).with_readings({}))
    hashes = parallel_map(CaseFiles.contents, study.cases)
    contents = {case.name: found for case, found in zip(study.cases, hashes, strict=True)}
    return Run(study, _keys(contents, study.protocol), contents)


def _keys(contents: ByCase, protocol: Protocol) -> dict[str, dict[str, str]]:
    """Each is a digest of all that its scores depend on. Other methods and their options are not among that."""
    common = hashed([__version__, protocol.under(by_method=(), postprocess=()).record()])
    return {
        case: {
            method: hashed([common, protocol.method_options(method), case, method, found])
            for method, found in hashes.items()
        }
        for case, hashes in contents.items()
    }


def _score(run: Run, store: Store, resources: Resources, analysis: Analysis, beside: Scored | None) -> Scored:
    """The run as it ends, and all the records that were needed for it.

    A sample decides how the other cases are read. Then all the evidence decides, and what that changes is scored again.
    """
    rounds = partial(readings.sample_first, run)
    records = complete(analysis, run, run.keys, store, resources, rounds)
    seen = readings.evidence_of(run, records)
    if beside:
        seen = readings.evidence_of(beside.run, beside.records) | seen
    decision = decide(list(seen.values()), run.study.protocol)
    study = questions.with_doubts(run.study.with_readings(decision.readings), decision, list(seen.values()))

    again = readings.keys_to_score_again(replace(run, study=study), records)
    run = replace(run, study=study, keys={case: {**keys, **again[case]} for case, keys in run.keys.items()})
    if any(again.values()):
        records |= complete(analysis, run, again, store, resources)
    whole = Scored(run, records)
    if beside:
        whole = _joined(beside, whole, store.name)
    asked = questions.with_common_refusals(*whole).questions
    run = replace(run, study=replace(study, questions=asked))
    if _may_be_one_case(study, seen, records):
        text = "All files have one structure, on one grid. If each is a structure of one case, say so."
        run = _remarked(run, Message(text, {"per_structure": True}))
    return Scored(run, records)


def _joined(saved: Scored, new: Scored, name: str) -> Scored:
    """A run with the saved cases too, none of which may need scoring again."""
    whole = Scored(saving.merged(saved.run, new.run), {**saved.records, **new.records})
    stale = readings.keys_to_score_again(*whole)
    if any(keys for case, keys in stale.items() if case not in new.run.keys):
        raise InputError(f"These cases change how the files of those in {name} are read.", "Score them all together.")
    return whole


def _may_be_one_case(study: Study, seen: Mapping[str, Seen], records: Mapping[str, Record]) -> bool:
    files = [file for case in seen.values() for own in case.values() for file in own]
    are_masks = bool(files) and all(file.is_mask for file in files)
    is_one_grid = len({record.grid for record in records.values()}) == 1
    has_a_file_each = all(len(own) == 1 for case in seen.values() for own in case.values())
    return len(study.cases) > 1 and not study.task.has_pair_metrics and are_masks and is_one_grid and has_a_file_each


def _remarked(run: Run, remark: str) -> Run:
    return replace(run, study=replace(run.study, remarks=tuple(dict.fromkeys((*run.study.remarks, remark)))))
