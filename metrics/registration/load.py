"""Reading one pair of images, and what each method made of it."""

from collections.abc import Collection, Mapping
from contextlib import nullcontext, suppress
from dataclasses import replace
from functools import partial

import numpy as np

from ..errors import InputError, unreadable
from ..geometry.mapped import file_of
from ..geometry.transforms import Affine
from ..io import files
from ..io.decoding.reading import REFERENCE, source_of
from ..io.interpreter import Interpreter, read_segmentation
from ..io.labels import Labels, examine
from ..io.read import Source, is_path
from ..io.transforms.affines import StoredMatrix
from ..io.transforms.fields import stated_format
from ..kernels.pool import parallel_map
from ..options import Protocol
from .pair import Method
from .readings import Reader, Step, is_field, read_stored
from .result import Registration
from .sides import BEFORE, Side, load_image, match_landmarks, placed_labels

Files = Mapping[str, Source]
_LABELS_OF = {"fixed": REFERENCE, "moving": "moving_labels"}  # Their sources.


def load_registration(
    name: str,
    shared: Files,
    methods: Mapping[str, Files],
    wanted: Collection[str],
    protocol: Protocol,
    notes: tuple[str, ...] = (),
    *,
    keep_going: bool = False,
    interpreter: Interpreter | None = None,
) -> Registration:
    """All sources are by role. Only the ``wanted`` methods are read, but the others bear on what the options mean."""

    def load_side(side: str) -> Side:
        try:
            return Side.load(side, shared, labels.get(_LABELS_OF[side]), protocol)
        except InputError as error:
            raise unreadable(f"The {side} side", error) from error.__cause__

    if methods.get(BEFORE):
        raise InputError(f"A method cannot be called {BEFORE}: that is the unregistered pair.")
    transforms = [source for given in methods.values() for source in _chain(given)]
    if protocol.invert and transforms and all(map(is_field, transforms)):
        raise _only_affines()
    interpreter = interpreter or Interpreter()
    labels = _read_labels(shared, {method: methods[method] for method in wanted}, protocol, interpreter)
    fixed, moving = parallel_map(load_side, ("fixed", "moving"))
    overrules = protocol.field_format is not None and all(map(_states_its_format, filter(is_field, transforms)))
    identity = Affine(np.eye(4))
    loaded = {BEFORE: Method((Step(identity, identity),))} if moving.grid or moving.landmarks else {}
    errors, is_alone = {}, len(set(methods) - {BEFORE}) == 1
    for method in (method for method in wanted if method != BEFORE):
        try:
            own = _load_method(method, methods[method], protocol, fixed, moving, overrules=overrules, is_alone=is_alone)
            if source_of(method) in labels:
                own = replace(own, labels=placed_labels(labels[source_of(method)], protocol, fixed.image))
            loaded[method] = own
        except InputError as error:
            if not keep_going:
                raise
            errors[method] = error.with_traceback(None)
    mask = None
    if "mask" in shared:
        mask = placed_labels(read_segmentation(shared["mask"], "the mask", protocol), protocol, fixed.image)
    landmarks = match_landmarks(fixed, moving, protocol)
    registration = Registration(
        name, fixed, moving, loaded, landmarks, mask, protocol, notes, errors, interpreter.readings
    )
    if not (registration.aligned or landmarks or (fixed.image and loaded) or transforms or errors):
        raise InputError(
            "There is nothing to judge.", "Give labels, landmarks or images for both sides, or at least a transform."
        )
    if any(file_of(getattr(one, "vectors", None)) for method in loaded.values() for one in method.stored):
        registration.scores  # noqa: B018  # While its files are as they were.
    return registration


def _read_labels(
    shared: Files, methods: Mapping[str, Files], protocol: Protocol, interpreter: Interpreter
) -> dict[str, Labels | InputError | MemoryError]:
    """By source: each side's, and those that a method has warped."""
    openers = {}
    for side, source in _LABELS_OF.items():
        if f"{side}_labels" in shared:
            openers[source] = partial(examine, shared[f"{side}_labels"], f"the {side} labels", protocol)
    for method, given in methods.items():
        if "warped_labels" in given:
            own = protocol.of_method(method)
            openers[source_of(method)] = partial(examine, given["warped_labels"], "the warped labels", own)
    return interpreter.read(openers, protocol)


def _chain(given: Files, role: str = "transform") -> list[Source]:
    steps = {int(key.partition(" ")[2]): source for key, source in given.items() if key.startswith(f"{role} ")}
    return [steps[number] for number in sorted(steps)]


def _states_its_format(field: Source) -> bool:
    with suppress(InputError), files.reading(files.as_path(field)) if is_path(field) else nullcontext():
        return stated_format(field)[0] not in (None, "fsl")
    return True  # It cannot be read, so no format was meant for it.


def _only_affines() -> InputError:
    return InputError(
        "Only affines can be inverted, and none was given.",
        "Give the inverse field that your tool writes, or add +inverted to the field's format.",
    )


def _load_method(
    name: str, given: Files, common: Protocol, fixed: Side, moving: Side, *, overrules: bool, is_alone: bool
) -> Method:
    """A format that was given for this method alone always overrules the one that its file states."""
    protocol, options = common.of_method(name), common.method_options(name)
    stored = tuple(map(read_stored, _chain(given)))
    if (options.get("invert") or (protocol.invert and is_alone and stored)) and not any(
        isinstance(one, StoredMatrix) for one in stored
    ):
        raise _only_affines()
    reader = Reader(protocol, fixed.grid, moving.grid, frozenset([*options, *["field_format"] * overrules]))
    steps, notes = reader.steps(stored), []
    if _chain(given, "inverse") and not steps:
        raise InputError(f"{name} has an inverse, but no transform.")
    try:
        undoing = tuple(map(read_stored, _chain(given, "inverse")))
    except InputError as error:  # The other scores do not depend on it.
        undoing, notes = (), [f"{name} has no inverse error. {error.problem}"]
    image = None
    if "warped" in given:
        image = load_image(given["warped"], "the warped image", protocol)[0]
    return Method(steps, None, image, reader.inverse(steps, undoing) if undoing else None, reader, stored, tuple(notes))
