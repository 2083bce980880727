"""Loading a case that several humans have drawn."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ..errors import InputError, Message, MessageKind, prefixed
from ..geometry.grid import Grid
from ..geometry.placement import enclosing
from ..io.interpreter import Interpreter
from ..io.read import Source, is_path
from ..masks.mask import Mask
from ..masks.structure import Structure
from ..options import Protocol
from .load import AS_RATER, AlignedPrediction, Case, load_case
from .panel import FIRST, Drawn, Panel, key_of

_REFERENCE_ALONE = AS_RATER  # An empty prediction, beside which the reference has just its own structures.


def drawn_by(aligned: AlignedPrediction) -> Drawn:
    return {key_of(one): one for one in aligned.structures}


def load_rated(
    name: str,
    reference: Source,
    raters: Mapping[str, Source],
    predictions: Mapping[str, Source],
    protocol: Protocol,
    image: Source,
    *,
    keep_going: bool,
    interpreter: Interpreter,
) -> Case:
    """As `load_case`, with the humans in the case's panel.

    A method that is one of the humans is never judged by a consensus that it is part of.
    """
    # The raters are read as if they were methods, so that each is aligned and matched to the reference.
    as_methods = {AS_RATER + rater: source for rater, source in raters.items()}
    reading = protocol.under(common_slices=None)
    for key in as_methods:
        reading = reading.with_method_options(key, threshold=None, mapping=None)
    every = {**predictions, **as_methods, _REFERENCE_ALONE: None}
    case = load_case(name, reference, every, reading, image, keep_going=True, interpreter=interpreter)
    notes = _unusable_raters(case.errors, protocol, keep_going=keep_going)

    grid = enclosing(case.predictions[_REFERENCE_ALONE].grid, [one.grid for one in case.predictions.values()])
    moved = {key: _moved(aligned, grid) for key, aligned in case.predictions.items()}
    first = moved.pop(_REFERENCE_ALONE)
    humans: dict[str, Drawn] = {FIRST: {key_of(one): _as_prediction(one) for one in first.structures}}
    for rater in raters:
        if aligned := moved.pop(AS_RATER + rater, None):
            notes += [prefixed(f"The rater {rater}: ", note) for note in aligned.notes if note not in first.notes]
            humans[rater] = drawn_by(aligned)
    panel = Panel(grid, humans, protocol, Mask.empty(first.ignored.order), first.ignored.size)

    sources = {FIRST: reference, **raters}
    judged = {}
    for method, aligned in moved.items():
        itself = next((human for human in humans if _is_same(sources[human], predictions[method])), None)
        judged[method] = _judged(replace(aligned, notes=(*aligned.notes, *notes)), panel, itself)
    errors = {method: error for method, error in case.errors.items() if method in predictions}
    return replace(case, predictions=judged, errors=errors, panel=panel)


def _unusable_raters(errors: Mapping[str, InputError], protocol: Protocol, *, keep_going: bool) -> list[str]:
    """A note on each rater whose file cannot be used. An error that the case cannot go on with is raised."""
    notes: list[str] = []
    for key, error in errors.items():
        if key == _REFERENCE_ALONE:
            raise error
        if key.startswith(AS_RATER):
            problem = f"The rater {key.removeprefix(AS_RATER)} cannot be used. {error.problem}"
            error = InputError(problem, error.fix.text, error.remedies)
            if protocol.consensus:  # Without this rater, it would be another consensus.
                raise error
            notes.append(Message(error.message.text, *error.remedies, kind=MessageKind.UNUSABLE_RATER))
        if not keep_going:
            raise error
    return notes


def _is_same(first: Source, second: Source) -> bool:
    return first is second or (is_path(first) and is_path(second) and first == second)


def _as_prediction(structure: Structure) -> Structure:
    """With the reference's masks in the prediction's place, where a panel looks for what each human drew."""
    objects = None
    if structure.objects:
        of_reference, _ = structure.objects
        objects = (of_reference, of_reference)
    return replace(structure, prediction=structure.reference, objects=objects)


def _moved(aligned: AlignedPrediction, grid: Grid) -> AlignedPrediction:
    """The same masks on a grid that encloses their own."""
    if grid.shape == aligned.grid.shape:
        return replace(aligned, grid=grid)
    offset = np.rint(grid.to_index(aligned.grid.affine[:3, 3])).astype(int)
    return replace(
        aligned,
        grid=grid,
        ignored=aligned.ignored.moved(offset),
        structures=tuple(_moved_structure(structure, offset) for structure in aligned.structures),
        labels=tuple(_moved_structure(structure, offset) for structure in aligned.labels),
    )


def _moved_structure(structure: Structure, offset: np.ndarray) -> Structure:
    def move(objects: Mapping[int, Mask]) -> dict[int, Mask]:
        return {label: mask.moved(offset) for label, mask in objects.items()}

    objects = None
    if structure.objects:
        of_reference, of_prediction = structure.objects
        objects = (move(of_reference), move(of_prediction))
    reference = structure.reference.moved(offset)
    prediction = structure.prediction.moved(offset)
    return replace(structure, reference=reference, prediction=prediction, objects=objects)


def _judged(aligned: AlignedPrediction, panel: Panel, itself: str | None) -> AlignedPrediction:
    """A method set against the reference or the consensus, with the voxels on which the other humans disagree."""
    others = panel.others(itself)
    drawn = drawn_by(aligned)
    reference = panel.humans[FIRST]
    if panel.protocol.consensus and others:
        reference = panel.agreed_on(itself)
        aligned = replace(aligned, labels=tuple(_with_reference(label, reference) for label in aligned.labels))
        if len(others) == 1:
            note = f"There is no consensus of one, so it is judged by {others[0] or 'the reference'} alone."
            aligned = replace(aligned, notes=(*aligned.notes, note))
    structures = tuple(panel.paired(reference, drawn)) or aligned.structures
    disputed = {}
    if len(others) > 1:
        disputed = {structure.label: panel.disputed(key_of(structure), itself) for structure in structures}
    return replace(aligned, structures=structures, disputed=disputed, drawn=drawn, human=itself)


def _with_reference(structure: Structure, reference: Drawn) -> Structure:
    key = key_of(structure)
    if key not in reference:
        return structure
    return replace(structure, reference=reference[key].prediction)
