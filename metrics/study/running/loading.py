"""From one case's files to its result, whatever the task. A scored case is opened only through `open_case`."""

from collections.abc import Collection
from typing import TypedDict

from ...case.load import load_case
from ...case.raters import load_rated
from ...case.result import Result
from ...errors import FilesChanged, InputError
from ...io.interpreter import Interpreter
from ...options import Protocol
from ...registration.load import load_registration
from ...registration.result import Registration
from ..roles import raters_in
from ..storage.runs import Run
from ..study import NO_FILES, CaseFiles, Study
from ..tasks import REGISTRATION, SEGMENTATION, Task

Loaded = Result | Registration


def open_case(run: Run, case: str, methods: Collection[str], *, unusable: Collection[str] = ()) -> Loaded:
    """One of a run's cases, read again for these methods. It refuses files that are not the ones that were scored.

    The ``unusable`` methods are read as having no file, which is how they were scored.
    """
    if run.has_changed(case, methods):
        raise FilesChanged([case])
    return load(run.study.task, run.cases[case].without(unusable), run.study.protocol, methods)


def load_one(study: Study) -> Loaded:
    """The case of a study that has only one, as its files are now."""
    return load(study.task, study.cases[0], study.protocol, notes=study.remarks)


def labels_of(loaded: Loaded) -> Result:
    return loaded.labels if isinstance(loaded, Registration) else loaded


def load(
    task: Task,
    case: CaseFiles,
    protocol: Protocol,
    methods: Collection[str] | None = None,
    *,
    notes: tuple[str, ...] = (),
    keep_going: bool = False,
    interpreter: Interpreter | None = None,
) -> Loaded:
    """For all its methods, or only for some. With ``keep_going``, one that cannot be read goes into the ``errors``."""
    if not case.paths:
        raise InputError(NO_FILES, "Give one to evaluate(), or save them and use evaluate_cohort().")
    wanted = [method for method in case.methods if methods is None or method in methods]
    how: _How = {"keep_going": keep_going, "interpreter": interpreter or Interpreter(case.readings)}
    return _LOADERS[task](case, wanted, protocol, notes, how)


class _How(TypedDict):
    keep_going: bool
    interpreter: Interpreter


def _registration(case: CaseFiles, methods: list[str], protocol: Protocol, notes: tuple[str, ...], how: _How) -> Loaded:
    return load_registration(case.name, case.shared, case.methods, methods, protocol, notes, **how)


def _segmentation(case: CaseFiles, methods: list[str], protocol: Protocol, notes: tuple[str, ...], how: _How) -> Loaded:
    reference = case.shared["reference"]
    image = case.shared.get("image")
    raters = raters_in(case.shared)
    predictions = {method: case.methods[method].get("prediction") for method in methods}
    at_frame = protocol if case.frame is None else protocol.under(frame=case.frame)
    if raters or protocol.consensus:
        loaded = load_rated(case.name, reference, raters, predictions, at_frame, image, **how)
    else:
        loaded = load_case(case.name, reference, predictions, at_frame, image, **how)
    return Result(loaded, protocol, notes)


_LOADERS = {SEGMENTATION: _segmentation, REGISTRATION: _registration}
