"""Which of some masks share voxels with which of some others."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from ..kernels import lookup
from .mask import Mask


def _numbered_runs(masks: Collection[Mask]) -> tuple[np.ndarray, np.ndarray]:
    """All the runs' edges, and for each run the place of its mask."""
    if len(masks) == 1:
        (mask,) = masks
        return mask.edges, np.zeros(len(mask.edges) // 2, np.int64)
    edges = np.concatenate([np.empty(0, np.int64), *(mask.edges for mask in masks)])
    return edges, np.arange(len(masks)).repeat([len(mask.edges) // 2 for mask in masks])


@dataclass(frozen=True, eq=False)
class Overlaps:
    """For each two masks that share voxels: their places among their side's, and how many they share."""

    ours: np.ndarray
    theirs: np.ndarray
    shared: np.ndarray

    @classmethod
    def of(cls, ours: Collection[Mask], theirs: Collection[Mask]) -> "Overlaps":
        counts = MaskIndex.of(theirs).shared_with(ours)
        return cls(*np.array([(*pair, counts[pair]) for pair in sorted(counts)], int).reshape(-1, 3).T)


@dataclass(frozen=True, eq=False)
class MaskIndex:
    """The runs of many masks, which may overlap, in one rising order."""

    starts: np.ndarray
    stops: np.ndarray
    owners: np.ndarray

    @classmethod
    def of(cls, masks: Collection[Mask]) -> "MaskIndex":
        edges, owners = _numbered_runs(masks)
        rising = edges[::2].argsort(kind="stable")
        return cls(edges[::2][rising], edges[1::2][rising], owners[rising])

    def shared_with(self, masks: Collection[Mask]) -> dict[tuple[int, int], int]:
        """By the place of one of these masks and that of one of its own, the voxels that they share, if any."""
        counts: dict[tuple[int, int], int] = {}
        for number, owner, count in lookup.shared(*_numbered_runs(masks), self.starts, self.stops, self.owners):
            counts[number, owner] = counts.get((number, owner), 0) + count
        return counts
