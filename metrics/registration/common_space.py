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
        """The pairs are taken one at a time and none is kept, as a cohort's images would not fit in memory."""
        grid = fixed = None
        images = _RunningMean()
        labels = _Votes()
        count = 0
        for pair in pairs:
            count += 1
            grid = grid or pair.grid
            fixed = fixed or pair.fixed.image
            assert grid
            images.add(pair.scaled(method, grid))
            labels.add(_warped_labels(pair, method, grid))
        if grid is None or (images.sums is None and not labels.pairs):
            raise InputError(f"{method} has neither a warped image nor warped labels in any pair.")
        return cls(grid, count, fixed, images.mean(grid, method), labels.disagreement(grid, method))


class _RunningMean:
    """At each voxel, the mean of the images that have a value there."""

    def __init__(self) -> None:
        self.sums: np.ndarray | None = None
        self.counts = np.empty(0, np.uint32)

    def add(self, image: np.ndarray | None) -> None:
        if image is None:
            return
        if self.sums is None:
            self.sums = np.zeros_like(image)
            self.counts = np.zeros_like(image, np.uint32)
        self.sums += np.nan_to_num(image)
        self.counts += ~np.isnan(image)

    def mean(self, grid: Grid, name: str) -> Volume | None:
        if self.sums is None:
            return None
        return Volume(self.sums / np.maximum(self.counts, 1).astype(np.float32), grid, name)


class _Votes:
    """Each structure's masks from all the ``pairs`` that have labels."""

    def __init__(self) -> None:
        self.pairs = 0
        self.masks: dict[Key, list[Mask]] = defaultdict(list)

    def add(self, structures: dict[Key, Mask]) -> None:
        if structures:
            self.pairs += 1
        for key, mask in structures.items():
            self.masks[key].append(mask)

    def disagreement(self, grid: Grid, name: str) -> Volume | None:
        """The share of the pairs that do not have the commonest label, which may be the background."""
        if not self.pairs:
            return None
        for_commonest, for_any = np.zeros((2, *grid.shape), np.int32)
        for masks in self.masks.values():
            if bounds := [mask.bounds() for mask in masks if mask]:
                start = np.min(bounds, axis=(0, 1))
                stop = np.max(bounds, axis=(0, 1))
                box = tuple(map(slice, start, stop))
                votes = sum(mask.to_array(start, stop).astype(np.int32) for mask in masks)
                for_commonest[box] = np.maximum(for_commonest[box], votes)
                for_any[box] += votes
        for_background = self.pairs - for_any
        return Volume(1 - np.maximum(for_commonest, for_background).astype(np.float32) / self.pairs, grid, name)


def _warped_labels(pair: Pair, method: str, grid: Grid) -> dict[Key, Mask]:
    if given := pair.methods[method].labels:
        labels = given.resampled(grid, given.order)
    elif pair.moving.labels and pair.methods[method].transform:
        labels = pair.warp(method, grid)
    else:
        return {}
    return {labels.names.get(label, label): mask for label, mask in labels.masks.items()}
