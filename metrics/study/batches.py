"""From one batch of references and predictions to each item's records."""

import math
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from ..case.load import Case, align_prediction
from ..case.result import Result
from ..errors import InputError
from ..geometry.grid import Grid
from ..io import batches
from ..io.batches import Batch, Items
from ..io.decoding.background import settle_background
from ..kernels.pool import parallel_map
from ..masks.segmentation import Segmentation
from ..options import Protocol
from .analyses import label_scores
from .records import Record

_THREADS_FROM = 100_000  # Voxels of an item. Smaller ones are mostly Python, which threads cannot share.


@lru_cache(maxsize=64)
def _grid(shape: tuple[int, ...], affine: bytes | None, spacing: tuple[float, ...] | None) -> Grid:
    """One object for all the items that lie alike, so that what is derived from it is derived once."""
    if affine is None:
        return Grid.of_array(shape, spacing)
    grid = Grid((*shape, 1)[:3], np.frombuffer(affine).reshape(4, 4))
    return grid.with_spacing(spacing) if spacing else grid


def _check_sizes(reference: Segmentation, answer: Segmentation) -> None:
    """A network's output inherits its input's affine, whatever became of its size."""
    ours, theirs = reference.grid, answer.grid
    if ours.shape != theirs.shape and np.allclose(ours.affine, theirs.affine):
        raise InputError(
            f"The items of {reference.name} and {answer.name} differ in shape: {ours} and {theirs}.",
            "Resize or crop one to match the other.",
        )


class ReadBatch:
    """A batch of one shape, as masks."""

    def __init__(
        self, reference: Batch, answers: Mapping[str, Batch], spacings: Sequence[Any], protocol: Protocol
    ) -> None:
        self.reference, self.answers, self.spacings = reference, answers, spacings
        self.protocol = protocol.under(spacing=None) if protocol.spacing else protocol
        first = next(iter(answers.values()))
        axes = batches.space_axes(reference, first, protocol, len(spacings[0] or ()))
        if not spacings[0]:
            for batch in (reference, *answers.values()):
                batches.check_affine(batch, axes)
        self.references = batches.read_references(
            batches.with_channels(reference, first, axes, protocol), reference.name, protocol
        )
        self.predictions = {}
        for method, answer in answers.items():
            if len(answer.item_shape) - axes not in (0, 1):
                raise InputError(
                    f"An item of {answer.name} has the shape {answer.item_shape}, and the others are {axes}D."
                )
            reading = protocol.of_method(method)
            array = batches.with_channels(answer, reference, axes, reading)
            self.predictions[method] = batches.read_predictions(array, answer.name, reading, self.references)

    def _side(self, batch: Batch, items: Items, number: int, protocol: Protocol) -> Segmentation:
        """One without a geometry takes that of the first that has one."""
        affines = (one.affines[number] for one in (batch, self.reference, *self.answers.values()))
        affine = next((one.tobytes() for one in affines if one is not None), None)
        grid = _grid(items.shape, affine, self.spacings[number])
        side = Segmentation(
            batch.name, grid, items.order, items.masks[number], notes=items.notes, threshold=items.threshold
        )
        return settle_background(side, protocol) if protocol.background else side

    def score(self, methods: Sequence[str]) -> list[dict[str, Record]]:
        readings = {method: (self.protocol.origin_of(method)[0], self.protocol.of_method(method)) for method in methods}

        def records(number: int) -> dict[str, Record]:
            reference, found = self._side(self.reference, self.references, number, self.protocol), {}
            for method, (original, protocol) in readings.items():
                answer = self._side(self.answers[original], self.predictions[original], number, protocol)
                _check_sizes(reference, answer)
                case = Case("", {method: align_prediction(reference, answer, protocol)})
                found[method] = label_scores(Result(case, self.protocol), method)
            return found

        is_large = math.prod(self.references.shape) >= _THREADS_FROM
        return parallel_map(records, range(len(self.spacings)), worthwhile=is_large)
