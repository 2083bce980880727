"""Many moving images on one fixed grid: their mean, and where their labels disagree."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ..errors import InputError
from ..geometry.grid import Grid
from ..geometry.volume import Volume
from ..masks.mask import Mask
from ..options import Key
from .pair import Pair


@dataclass(frozen=True, eq=False)
class CommonSpace:
    """Each image is scaled from 0 to 1 before the ``mean`` is taken.

    ``disagreement`` is the share of the pairs whose warped label is not the commonest one at that voxel.
    """

    grid: Grid
    pairs: int
    fixed: Volume | None
    mean: Volume | None
    disagreement: Volume | None

    @classmethod
    def of(cls, pairs: Iterable[Pair], method: str) -> "CommonSpace":
        """It keeps none of the pairs."""
        grid = fixed = sums = counts = None
        total, labelled, masks = 0, 0, defaultdict(list)
        for total, pair in enumerate(pairs, 1):  # noqa: B007
            grid, fixed = grid or pair.grid, fixed or pair.fixed.image
            assert grid
            if (warped := pair.scaled(method, grid)) is not None:
                if sums is None or counts is None:
                    sums, counts = np.zeros_like(warped), np.zeros_like(warped, np.uint32)
                sums += np.nan_to_num(warped)
                counts += ~np.isnan(warped)
            if found := _warped_labels(pair, method, grid):
                labelled += 1
                for key, mask in found.items():
                    masks[key].append(mask)
        if grid is None or (sums is None and not labelled):
            raise InputError(f"{method} has neither a warped image nor warped labels in any pair.")
        mean = None if sums is None or counts is None else sums / np.maximum(counts, 1).astype(np.float32)
        shares = _disagreement(masks.values(), labelled, grid) if labelled else None
        volumes = (None if array is None else Volume(array, grid, method) for array in (mean, shares))
        return cls(grid, total, fixed, *volumes)


def _warped_labels(pair: Pair, method: str, grid: Grid) -> dict[Key, Mask]:
    if given := pair.methods[method].labels:
        labels = given.resampled(grid, given.order)
    elif pair.moving.labels and pair.methods[method].transform:
        labels = pair.warp(method, grid)
    else:
        return {}
    return {labels.names.get(label, label): mask for label, mask in labels.masks.items()}


def _disagreement(structures: Iterable[list[Mask]], count: int, grid: Grid) -> np.ndarray:
    most, labelled = np.zeros((2, *grid.shape), np.int32)
    for masks in structures:
        if bounds := [mask.bounds() for mask in masks if mask]:
            start, stop = np.min(bounds, axis=(0, 1)), np.max(bounds, axis=(0, 1))
            box, votes = (
                tuple(map(slice, start, stop)),
                sum(mask.to_array(start, stop).astype(np.int32) for mask in masks),
            )
            most[box] = np.maximum(most[box], votes)
            labelled[box] += votes
    return 1 - np.maximum(most, count - labelled).astype(np.float32) / count
