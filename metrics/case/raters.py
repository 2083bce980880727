"""Loading a case that several humans have drawn."""

from collections.abc import Mapping, Sequence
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
    """As `load_case`. A method that is one of the humans is never judged by a consensus that it is part of."""
    reading, given = protocol.under(common_slices=None), {AS_RATER + rater: one for rater, one in raters.items()}
    for rater in given:
        reading = reading.with_method_options(rater, threshold=None, mapping=None)
    # Beside an empty prediction, the reference has just its own structures.
    every = {**predictions, **given, AS_RATER: None}
    case = load_case(name, reference, every, reading, image, keep_going=True, interpreter=interpreter)

    notes: list[str] = []
    for who, error in case.errors.items():
        if who in given:
            problem = f"The rater {who[1:]} cannot be used. {error.problem.replace('The prediction', 'The file')}"
            error = InputError(problem, error.fix.text, error.remedies)
            notes.append(Message(error.message.text, *error.remedies, kind=MessageKind.UNUSABLE_RATER))
        if not keep_going or who == AS_RATER or (who in given and protocol.consensus):
            raise error
    grid = enclosing(case.predictions[AS_RATER].grid, [one.grid for one in case.predictions.values()])
    moved = {who: _moved(aligned, grid) for who, aligned in case.predictions.items()}
    first = moved.pop(AS_RATER)
    humans: dict[str, Drawn] = {FIRST: {key_of(one): _as_prediction(one) for one in first.structures}}
    for who in given:
        if who in moved:
            notes += [prefixed(f"The rater {who[1:]}: ", note) for note in moved[who].notes if note not in first.notes]
            humans[who[1:]] = drawn_by(moved.pop(who))
    panel = Panel(grid, humans, protocol, Mask.empty(first.ignored.order), first.ignored.size)

    sources = {FIRST: reference, **raters}
    judged, errors = {}, {who: error for who, error in case.errors.items() if who in predictions}
    for method, aligned in moved.items():
        itself = next((human for human in humans if _is_same(sources[human], predictions[method])), None)
        judged[method] = _judged(replace(aligned, notes=(*aligned.notes, *notes)), panel, itself)
    return replace(case, predictions=judged, errors=errors, panel=panel)


def _is_same(first: Source, second: Source) -> bool:
    return first is second or (is_path(first) and is_path(second) and first == second)


def _as_prediction(structure: Structure) -> Structure:
    objects = structure.objects and (structure.objects[0], structure.objects[0])
    return replace(structure, prediction=structure.reference, objects=objects)


def _moved(aligned: AlignedPrediction, grid: Grid) -> AlignedPrediction:
    """Onto a grid that holds its own."""
    offset = np.rint(grid.to_index(aligned.grid.affine[:3, 3])).astype(int)

    def move(structures: Sequence[Structure]) -> tuple[Structure, ...]:
        def objects(side: Mapping[int, Mask]) -> dict[int, Mask]:
            return {label: mask.moved(offset) for label, mask in side.items()}

        return tuple(
            replace(
                one,
                reference=one.reference.moved(offset),
                prediction=one.prediction.moved(offset),
                objects=one.objects and (objects(one.objects[0]), objects(one.objects[1])),
            )
            for one in structures
        )

    if grid.shape == aligned.grid.shape:
        return replace(aligned, grid=grid)
    parts = {"structures": move(aligned.structures), "labels": move(aligned.labels)}
    return replace(aligned, grid=grid, ignored=aligned.ignored.moved(offset), **parts)  # type: ignore[arg-type]


def _judged(aligned: AlignedPrediction, panel: Panel, itself: str | None) -> AlignedPrediction:
    """Against the reference or the consensus, with where the other humans disagree."""
    protocol, others, drawn = panel.protocol, panel.others(itself), drawn_by(aligned)
    reference = panel.humans[FIRST]
    if protocol.consensus and others:
        reference = panel.agreed_on(itself)
        note = f"There is no consensus of one, so it is judged by {others[0] or 'the reference'} alone."
        labels = tuple(
            replace(one, reference=reference[key].prediction) if (key := key_of(one)) in reference else one
            for one in aligned.labels
        )
        aligned = replace(aligned, labels=labels, notes=aligned.notes + (() if others[1:] else (note,)))
    structures = tuple(panel.paired(reference, drawn)) or aligned.structures
    disputed = {one.label: panel.disputed(key_of(one), itself) for one in structures} if others[1:] else {}
    return replace(aligned, structures=structures, disputed=disputed, drawn=drawn, human=itself)
