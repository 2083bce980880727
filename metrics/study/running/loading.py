"""From one case's files to its result, whatever the task."""

from collections.abc import Collection

from ...case.load import load_case
from ...case.raters import load_rated
from ...case.result import Result
from ...errors import InputError
from ...io.interpreter import Interpreter
from ...options import Protocol
from ...registration.load import load_registration
from ...registration.result import Registration
from ..roles import raters_in
from ..study import NO_FILES, CaseFiles, Study
from ..tasks import REGISTRATION, Task

Loaded = Result | Registration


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
    interpreter = interpreter or Interpreter(case.readings)
    if task is REGISTRATION:
        return load_registration(
            case.name,
            case.shared,
            case.methods,
            wanted,
            protocol,
            notes,
            keep_going=keep_going,
            interpreter=interpreter,
        )
    predictions = {method: case.methods[method].get("prediction") for method in wanted}
    reference, image = case.shared["reference"], case.shared.get("image")
    reading = protocol if case.frame is None else protocol.under(frame=case.frame)
    if raters_in(case.shared) or protocol.consensus:
        loaded = load_rated(
            case.name,
            reference,
            raters_in(case.shared),
            predictions,
            reading,
            image,
            keep_going=keep_going,
            interpreter=interpreter,
        )
    else:
        loaded = load_case(
            case.name, reference, predictions, reading, image, keep_going=keep_going, interpreter=interpreter
        )
    return Result(loaded, protocol, notes)


def load_labels(task: Task, case: CaseFiles, protocol: Protocol, methods: Collection[str]) -> Result:
    """The label scores alone."""
    loaded = load(task, case, protocol, methods)
    return loaded.labels if isinstance(loaded, Registration) else loaded


def load_one(study: Study) -> Loaded:
    return load(study.task, study.cases[0], study.protocol, notes=study.remarks)
