"""Scoring a study's cases, and saving the run."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from ...errors import InputError, Message
from ...io.decoding.deciding.sources import Seen, decide
from ...kernels.pool import parallel_map
from ...options import Protocol
from ...version import __version__
from ..cohort import Cohort
from ..storage import saving
from ..storage.records import Record
from ..storage.runs import ByCase, Run
from ..storage.store import Store
from ..study import CaseFiles, Study, hashed
from ..tasks import SEGMENTATION
from . import questions, readings
from .analyses import SCORES, Analysis
from .workers import CHANGED, Resources, complete

_ATTEMPTS = 3  # At scoring files that are written meanwhile.


def score(
    study: Study, store: Store, resources: Resources, analysis: Analysis = SCORES, beside: Cohort | None = None
) -> Cohort:
    """Only what the store has no record of is read. The run that it holds, if any, stays.

    The cases are read alike with those that they will stand ``beside``.
    """
    for _ in range(_ATTEMPTS):
        run, records = _score(_plan(study), store, resources, analysis, beside)
        was_written = any(record.error == CHANGED for record in records.values())
        if not was_written and not any(parallel_map(run.has_changed, study.cases)):
            break
    return Cohort(run, records, store)


def score_and_save(
    study: Study, store: Store, resources: Resources, analysis: Analysis = SCORES, *, overwrite: bool = False
) -> Cohort:
    """As `score`, and the run takes the place of the store's."""
    with store.one_run_at_a_time():
        joins = check_saving(study, store, overwrite=overwrite)
        cohort = score(study, store, resources, analysis, Cohort(*store.finished(), store) if joins else None)
        store.finish(cohort.records, lambda saved: saving.replaced(saved, cohort.run, store.name, overwrite=overwrite))
    return cohort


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


def _score(
    run: Run, store: Store, resources: Resources, analysis: Analysis, beside: Cohort | None
) -> tuple[Run, dict[str, Record]]:
    """The run as it ends, and all the records that were needed for it.

    A sample decides how the other cases are read. Then all the evidence decides, and what that changes is scored again.
    """
    rounds = partial(readings.sample_first, run)
    records = complete(analysis, run, run.keys, store, resources, analysis.python_time, rounds)
    seen = readings.evidence_of(run, records)
    if beside:
        seen = readings.evidence_of(beside.run, beside.records) | seen
    decision = decide(list(seen.values()), run.study.protocol)
    study = questions.with_doubts(run.study.with_readings(decision.readings), decision, list(seen.values()))

    again = readings.keys_to_score_again(replace(run, study=study), records)
    run = replace(run, study=study, keys={case: {**keys, **again[case]} for case, keys in run.keys.items()})
    if any(again.values()):
        records |= complete(analysis, run, again, store, resources, analysis.python_time)
    whole, all_records = _joined(beside, run, records) if beside else (run, records)
    asked = questions.with_common_refusals(whole, all_records).questions
    run = replace(run, study=replace(study, questions=asked))
    if _may_be_one_case(study, seen, records):
        text = "All files have one structure, on one grid. If each is a structure of one case, say so."
        run = _remarked(run, Message(text, {"per_structure": True}))
    return run, records


def _joined(saved: Cohort, run: Run, records: Mapping[str, Record]) -> tuple[Run, dict[str, Record]]:
    """A run with the saved cases, none of which may need scoring again."""
    whole, all_records = saving.merged(saved.run, run), {**saved.records, **records}
    stale = readings.keys_to_score_again(whole, all_records)
    if any(keys for case, keys in stale.items() if case not in run.keys):
        raise InputError(
            f"These cases change how the files of those in {saved.store.name} are read.", "Score them all together."
        )
    return whole, all_records


def _may_be_one_case(study: Study, seen: Mapping[str, Seen], records: Mapping[str, Record]) -> bool:
    files = [file for case in seen.values() for own in case.values() for file in own]
    are_masks = bool(files) and all(file.is_mask for file in files)
    is_one_grid = len({record.grid for record in records.values()}) == 1
    has_a_file_each = all(len(own) == 1 for case in seen.values() for own in case.values())
    return len(study.cases) > 1 and study.task is SEGMENTATION and are_masks and is_one_grid and has_a_file_each


def _remarked(run: Run, remark: str) -> Run:
    return replace(run, study=replace(run.study, remarks=tuple(dict.fromkeys((*run.study.remarks, remark)))))
