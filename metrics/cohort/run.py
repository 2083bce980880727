"""Scoring a cohort, from folders to saved results."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from .. import __version__
from ..case import make_protocol, name_methods
from ..errors import InputError
from ..evaluation import chosen_metrics
from ..io import files
from ..io.read import Source, is_path
from ..matching import WHITE
from ..protocol import Protocol
from . import tasks
from .cohort import Cohort
from .pairing import Pairing, pair_folders
from .store import Record, Store
from .workers import Progress, Resources, Task, complete, digests


def evaluate_cohort(
    reference: Source,
    predictions: Source | Sequence[Source] | Mapping[str, Source],
    *,
    images: Source = None,
    cases: Sequence[str] = (),
    save: Source = None,
    jobs: int | None = None,
    memory: float | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Cohort:
    """Score folders of predictions against a folder of references. The options are those of `evaluate`.

    ``save`` is a results file, which keeps each case as it finishes; the same call then carries on from
    it. ``cases`` chooses a subset: their names, or ``"predicted"`` for those that any method has. ``jobs`` and
    ``memory`` (GB) bound the work on this computer, and ``scheduler`` is a Dask cluster's address. A bad case
    becomes rows of status ``error``.
    """
    protocol, notes = make_protocol(reference, **options)
    pairing = pair_cohort(reference, name_methods(predictions), images, cases, protocol)
    store = Store(None if save is None else files.as_path(save))
    resources = Resources(jobs, memory, scheduler, progress)
    return run(replace(pairing, notes=notes + pairing.notes), protocol, store, resources)


def pair_cohort(
    reference: Source, predictions: Mapping[str, Source], images: Source, cases: Sequence[str], protocol: Protocol
) -> Pairing:
    if not predictions or not all(map(is_path, [reference, *predictions.values()])):
        raise InputError("A cohort is a folder of references and at least one folder of predictions.")
    return pair_folders(
        files.as_path(reference),
        {method: files.as_path(path) for method, path in predictions.items()},
        None if images is None else files.as_path(images),
        cases=[cases] if isinstance(cases, str) else cases,
        per_structure=protocol.per_structure,
    )


def run(pairing: Pairing, protocol: Protocol, store: Store, resources: Resources, task: Task = tasks.scores) -> Cohort:
    chosen_metrics(protocol)
    keys, stamps = [digests(job, protocol) for job in pairing.jobs], [job.stamp() for job in pairing.jobs]
    records = complete(task, pairing.jobs, keys, protocol, store, resources)
    notes, kept = list(pairing.notes), [key for own in keys for key in own.values()]

    # Whether 1 and 255 are one structure is decided for all cases together.
    values = [side for key in kept for side in records[key].get("values", ())]
    seen = {value for side in values for value in side}
    if protocol.binary is None and len(seen & {1, *WHITE}) > 1:
        is_binary = seen <= {1, *WHITE} - set(protocol.ignore) and all(len(side) < 2 for side in values)
        protocol = replace(protocol, binary=is_binary)
        notes += ["Every file is a binary mask, so 1 and 255 are one structure."] * is_binary
        for number, job in enumerate(pairing.jobs):
            if protocol.labels or any(_depends_on_binary(records[key]) for key in keys[number].values()):
                keys[number] = digests(job, protocol)
        records |= complete(task, pairing.jobs, keys, protocol, store, resources)
    grids = {records[key].get("grid") for own in keys for key in own.values()}
    if len(keys) > 1 and len(grids) == 1 and values and all(len(side) < 2 for side in values) and task is tasks.scores:
        notes.append("All files are binary masks on one grid. If each is a structure of one case, use --per-structure.")

    def stored(paths: Mapping[str, Path]) -> dict[str, str]:
        return {role: store.stored_path(path) for role, path in paths.items()}

    saved = {
        "segsight": __version__,
        "task": task.__name__,
        "protocol": protocol.record(),
        "notes": notes,
        "subset": pairing.subset,
        "left_out": pairing.left_out,
        "cases": [
            {
                "case": job.case,
                "shared": stored(job.shared),
                "methods": {method: stored(own) for method, own in job.methods.items()},
                "digests": own_keys,
                "files": stamp,
            }
            for job, own_keys, stamp in zip(pairing.jobs, keys, stamps, strict=True)
        ],
    }
    store.finish(saved, kept + [key for own in keys for key in own.values()])
    return Cohort(store, saved, records)


def _depends_on_binary(record: Record) -> bool:
    return any(len(side) == 1 and side[0] in WHITE for side in record.get("values", ()))
