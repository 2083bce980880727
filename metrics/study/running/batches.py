"""From one batch of references and predictions to each item's records."""

import math
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from ...case.load import Case, align_prediction, source_for
from ...case.result import Result
from ...errors import InputError
from ...geometry.grid import Grid
from ...io import batches
from ...io.batches import Batch, ExaminedBatch, Items
from ...io.decoding.deciding.sources import Seen
from ...io.decoding.reading import REFERENCE, Reading, source_of
from ...kernels.pool import parallel_map
from ...masks.segmentation import Segmentation
from ...options import Protocol
from ..storage.records import Record
from .analyses import label_scores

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
    ours = reference.grid
    theirs = answer.grid
    if ours.shape != theirs.shape and not answer.axis_order and np.allclose(ours.affine, theirs.affine):
        raise InputError(
            f"The items of {reference.name} and {answer.name} differ in shape: {ours} and {theirs}.",
            "Resize or crop one to match the other.",
        )


class OpenBatch:
    """A batch of one shape that has been examined. Both its dictionaries are by source."""

    def __init__(
        self, reference: Batch, answers: Mapping[str, Batch], spacings: Sequence[Any], protocol: Protocol
    ) -> None:
        self.spacings = spacings
        self.protocol = protocol.under(spacing=None) if protocol.spacing else protocol
        self.batches: dict[str, Batch] = {}
        self.examined: dict[str, ExaminedBatch] = {}
        first = next(iter(answers.values()))
        axes = batches.space_axes(reference, first, protocol, len(spacings[0] or ()))
        self._add(REFERENCE, reference, first.item_shape if len(first.item_shape) == axes else None, axes, protocol)
        for method, answer in answers.items():
            if len(answer.item_shape) - axes not in (0, 1):
                raise InputError(
                    f"An item of {answer.name} has the shape {answer.item_shape}, and the others are {axes}D."
                )
            self._add(source_of(method), answer, self.examined[REFERENCE].shape, axes, protocol.of_method(method))

    def _add(self, source: str, batch: Batch, space: tuple[int, ...] | None, axes: int, protocol: Protocol) -> None:
        """``space`` is the shape of the other side's, if that is known."""
        is_last = batches.has_channels_last(batch, space, axes, protocol)
        has_spacing = bool(self.spacings[0])
        self.batches[source] = batches.with_sound_affines(batch, axes, channels_last=is_last, has_spacing=has_spacing)
        self.examined[source] = ExaminedBatch(batch, axes, protocol, channels_last=is_last)

    @property
    def seen(self) -> Seen:
        return {source: (one.evidence,) for source, one in self.examined.items()}

    def _side(self, source: str, items: Items, reading: Reading, number: int) -> Segmentation:
        """One without a geometry takes that of the first that has one."""
        affines = (one.affines[number] for one in (self.batches[source], *self.batches.values()))
        affine = next((one.tobytes() for one in affines if one is not None), None)
        return Segmentation(
            self.batches[source].name,
            _grid(items.shape, affine, self.spacings[number]),
            items.order,
            items.masks[number],
            threshold=items.threshold,
            background=reading.background,
            only_label=reading.label,
            axis_order=reading.axis_order,
        )

    def score(self, methods: Sequence[str], readings: Mapping[str, Reading]) -> list[dict[str, Record]]:
        items = {source: one.read(readings[source]) for source, one in self.examined.items()}
        own = {method: (source_for(method, self.protocol), self.protocol.of_method(method)) for method in methods}

        def records(number: int) -> dict[str, Record]:
            reference = self._side(REFERENCE, items[REFERENCE], readings[REFERENCE], number)
            found = {}
            for method, (source, protocol) in own.items():
                answer = self._side(source, items[source], readings[source], number)
                _check_sizes(reference, answer)
                case = Case("", {method: align_prediction(reference, answer, protocol)})
                found[method] = label_scores(Result(case, self.protocol), method)
            return found

        is_large = math.prod(items[REFERENCE].shape) >= _THREADS_FROM
        return parallel_map(records, range(len(self.spacings)), worthwhile=is_large)
