"""Reading one pair of images, and what each method made of it."""

from collections.abc import Collection, Mapping
from contextlib import nullcontext, suppress
from dataclasses import dataclass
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
from .baseline import BEFORE
from .landmarks import match_landmarks
from .method import Method
from .readings import Reader, Step, Stored, is_field, read_stored
from .result import Registration
from .sides import Side, load_image, placed_labels

Files = Mapping[str, Source]
LabelsBySource = Mapping[str, Labels | InputError | MemoryError]
_LABELS_OF = {"fixed": REFERENCE, "moving": "moving_labels"}  # The source of each side's labels.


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
    """Read a pair from its inputs by role. With ``keep_going``, a method that cannot be used goes into the errors.

    Only the ``wanted`` methods are read, but the others bear on what the options mean.
    """
    if methods.get(BEFORE):
        raise InputError(f"A method cannot be called {BEFORE}: that is the unregistered pair.")
    transforms = [source for given in methods.values() for source in _chain(given)]
    if protocol.invert and transforms and all(map(is_field, transforms)):
        raise _only_affines()
    interpreter = interpreter or Interpreter()
    labels = _read_labels(shared, {method: methods[method] for method in wanted}, protocol, interpreter)
    fixed, moving = parallel_map(lambda side: _load_side(side, shared, labels, protocol), ("fixed", "moving"))
    loader = _MethodLoader(
        protocol,
        fixed,
        moving,
        labels,
        overrules_headers=_is_meant_to_overrule(protocol, transforms),
        is_alone=len(methods.keys() - {BEFORE}) == 1,
    )
    loaded, errors = loader.load_all({method: methods[method] for method in wanted}, keep_going=keep_going)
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
    if any(map(_has_field_in_its_file, loaded.values())):
        registration.scores  # noqa: B018  # Measured now, since the file might change later.
    return registration


def _has_field_in_its_file(method: Method) -> bool:
    """A large field is mapped into memory, and not copied."""
    return any(file_of(getattr(stored, "vectors", None)) for stored in method.stored)


def _load_side(side: str, shared: Files, labels: LabelsBySource, protocol: Protocol) -> Side:
    try:
        return Side.load(side, shared, labels.get(_LABELS_OF[side]), protocol)
    except InputError as error:
        raise unreadable(f"The {side} side", error) from error.__cause__


def _read_labels(
    shared: Files, methods: Mapping[str, Files], protocol: Protocol, interpreter: Interpreter
) -> LabelsBySource:
    """Each side's labels and those that a method has warped, read together so that their values mean the same."""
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
    """A method's files for one role, in the order of their steps."""
    steps = {int(key.partition(" ")[2]): source for key, source in given.items() if key.startswith(f"{role} ")}
    return [steps[number] for number in sorted(steps)]


def _is_meant_to_overrule(protocol: Protocol, transforms: list[Source]) -> bool:
    """A format that is given for all methods is for the fields that state none, unless there are no such fields."""
    return protocol.field_format is not None and all(map(_states_its_format, filter(is_field, transforms)))


def _states_its_format(field: Source) -> bool:
    reading = files.reading(files.as_path(field)) if is_path(field) else nullcontext()
    with suppress(InputError), reading:
        return stated_format(field).format not in (None, "fsl")
    return True  # It cannot be read, so no format was meant for it.


def _only_affines() -> InputError:
    return InputError(
        "Only affines can be inverted, and none was given.",
        "Give the inverse field that your tool writes, or add +inverted to the field's format.",
    )


@dataclass(frozen=True)
class _MethodLoader:
    """What reading any of a pair's methods depends on. A method ``is_alone`` if the study has no other."""

    protocol: Protocol
    fixed: Side
    moving: Side
    labels: LabelsBySource
    overrules_headers: bool
    is_alone: bool

    def load_all(
        self, methods: Mapping[str, Files], *, keep_going: bool
    ) -> tuple[dict[str, Method], dict[str, InputError]]:
        """The methods, led by the unregistered pair if there is a moving side, and the errors of those that failed."""
        loaded = {}
        errors = {}
        if self.moving.grid or self.moving.landmarks:
            identity = Affine(np.eye(4))
            loaded[BEFORE] = Method((Step(identity, identity),))
        for name, given in methods.items():
            if name == BEFORE:
                continue
            try:
                loaded[name] = self._load(name, given)
            except InputError as error:
                if not keep_going:
                    raise
                errors[name] = error.with_traceback(None)
        return loaded, errors

    def _load(self, name: str, given: Files) -> Method:
        stored = tuple(map(read_stored, _chain(given)))
        reader = self._reader(name, stored)
        steps = reader.steps(stored)
        inverse_files = _chain(given, "inverse")
        if inverse_files and not steps:
            raise InputError(f"{name} has an inverse, but no transform.")
        notes = []
        try:
            stored_inverse = tuple(map(read_stored, inverse_files))
        except InputError as error:  # The other scores do not depend on it.
            stored_inverse = ()
            notes.append(f"{name} has no inverse error. {error.problem}")
        image = inverse = labels = None
        if "warped" in given:
            image, _ = load_image(given["warped"], "the warped image", reader.protocol)
        if stored_inverse:
            inverse = reader.inverse(steps, stored_inverse)
        if source_of(name) in self.labels:
            labels = placed_labels(self.labels[source_of(name)], self.protocol, self.fixed.image)
        return Method(steps, labels, image, inverse, reader, stored, tuple(notes))

    def _reader(self, name: str, stored: tuple[Stored, ...]) -> Reader:
        """An option that was given for this method alone always overrules what its files state."""
        protocol = self.protocol.of_method(name)
        own_options = self.protocol.method_options(name)
        is_meant_to_invert = own_options.get("invert") or (protocol.invert and self.is_alone and stored)
        if is_meant_to_invert and not any(isinstance(one, StoredMatrix) for one in stored):
            raise _only_affines()
        overruling = set(own_options)
        if self.overrules_headers:
            overruling.add("field_format")
        return Reader(protocol, self.fixed.grid, self.moving.grid, frozenset(overruling))
