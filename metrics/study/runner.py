"""Scoring a study's cases, and saving the run."""

from collections.abc import Mapping
from dataclasses import replace

from ..case.matching import WHITE
from ..errors import Message
from ..kernels.pool import parallel_map
from ..options import Protocol
from ..version import __version__
from . import saving
from .analyses import SCORES, Analysis
from .cohort import Cohort
from .records import Record
from .roles import Task
from .runs import ByCase, Run
from .store import Store
from .study import CaseFiles, Study, hashed
from .workers import CHANGED, Resources, complete

_ATTEMPTS = 3  # At scoring files that are written meanwhile.


def score(study: Study, store: Store, resources: Resources, analysis: Analysis = SCORES) -> Cohort:
    """Only what the store has no record of is read. The run that it holds, if any, stays."""
    for _ in range(_ATTEMPTS):
        run, records = _score(_plan(study), store, resources, analysis)
        was_written = any(record.error == CHANGED for record in records.values())
        if not was_written and not any(parallel_map(run.has_changed, study.cases)):
            break
    return Cohort(run, records, store)


def score_and_save(
    study: Study, store: Store, resources: Resources, analysis: Analysis = SCORES, *, overwrite: bool = False
) -> Cohort:
    """As `score`, and the run takes the place of the store's."""
    with store.one_run_at_a_time():
        cohort = score(check_saving(study, store, overwrite=overwrite), store, resources, analysis)
        store.finish(cohort.records, lambda saved: saving.replaced(saved, cohort.run, store.name, overwrite=overwrite))
    return cohort


def check_saving(study: Study, store: Store, *, overwrite: bool = False) -> Study:
    """Refuse what would lose saved work. Cases that join saved ones take over their reading of 1 and 255."""
    saved = store.saved()
    if saved.run is None:
        return study
    planned = _plan(study)
    saving.replaced(saved, planned, store.name, overwrite=overwrite)
    joins = study.is_subset and not overwrite and saving.is_same_study(saved.run, planned)
    return study.under(binary=saved.run.study.protocol.binary) if joins and study.protocol.binary is None else study


def _plan(study: Study) -> Run:
    """The cases' bytes as they are now, and the keys of the records that go with them."""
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


def _score(run: Run, store: Store, resources: Resources, analysis: Analysis) -> tuple[Run, dict[str, Record]]:
    """The run as it ends, and all the records that were needed for it."""
    records, study = complete(analysis, run, run.keys, store, resources, analysis.python_time), run.study
    sides = [labels for record in records.values() for labels in record.stored_labels]
    seen = {label for labels in sides for label in labels}
    are_masks = all(len(labels) < 2 for labels in sides)
    if study.protocol.binary is None and len(seen & {1, *WHITE}) > 1:
        run = _with_binary(run, records, are_masks and seen <= {1, *WHITE} - set(study.protocol.ignore))
        records |= complete(analysis, run, run.keys, store, resources, analysis.python_time)
    is_one_grid = len({record.grid for record in records.values()}) == 1
    if len(study.cases) > 1 and is_one_grid and sides and are_masks and study.task is Task.SEGMENTATION:
        text = "All files have one structure, on one grid. If each is a structure of one case, say so."
        run = _remarked(run, Message(text, {"per_structure": True}))
    return run, records


def _with_binary(run: Run, records: Mapping[str, Record], binary: bool) -> Run:
    """Whether 1 and 255 are one structure is decided for all cases together. Those that it changes get new keys."""

    def depends(case: str) -> bool:
        sides = [labels for key in run.keys[case].values() for labels in records[key].stored_labels]
        return bool(run.study.protocol.labels) or any(len(labels) == 1 and labels[0] in WHITE for labels in sides)

    study = run.study.under(binary=binary)
    changed = _keys({case: hashes for case, hashes in run.contents.items() if depends(case)}, study.protocol)
    run = replace(run, study=study, keys={**run.keys, **changed})
    return _remarked(run, "Every file is a binary mask, so 1 and 255 are one structure.") if binary else run


def _remarked(run: Run, remark: str) -> Run:
    return replace(run, study=replace(run.study, remarks=tuple(dict.fromkeys((*run.study.remarks, remark)))))
