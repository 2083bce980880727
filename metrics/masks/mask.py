"""A set of voxels, held as runs, so that work on it costs what its surface costs."""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas
from numpy.typing import ArrayLike

from ..geometry.grid import Grid
from ..kernels import lookup, runs, scan
from ..kernels.pool import CORES, parallel_map

Order = tuple[int, ...]
_MOST_RUNS_OF_A_SPECK = 4
_STRIDES = np.array([runs.PLANE, runs.ROW, 1])


@dataclass(frozen=True, eq=False, slots=True)
class Mask:
    """Voxels of some grid.

    ``order`` lists the grid's axes from slowest to fastest, as the array was laid out in memory, with a
    2D grid's flat axis first. Indices going in and out are always in the grid's own axis order. Masks
    that are combined must have the same order.
    """

    edges: np.ndarray
    order: Order

    @classmethod
    def empty(cls, order: Order) -> "Mask":
        return cls(np.empty(0, np.int64), order)

    @classmethod
    def full(cls, shape: Sequence[int], order: Order) -> "Mask":
        """Every voxel of a grid."""
        planes, rows, length = (shape[axis] for axis in order)
        starts = (np.arange(planes)[:, None] * runs.PLANE + np.arange(rows) * runs.ROW).ravel() + runs.ORIGIN
        return cls(np.column_stack([starts, starts + length]).ravel(), order)

    @classmethod
    def from_array(cls, array: np.ndarray) -> "Mask":
        """The true voxels of a boolean array with three axes."""
        value_runs = ValueRuns.scan(array)
        return value_runs.by_value().get(1, cls.empty(value_runs.order))

    @classmethod
    def from_keys(cls, keys: np.ndarray, order: Order) -> "Mask":
        """From distinct keys, in rising order."""
        return cls(runs.from_keys(keys), order)

    @classmethod
    def from_voxels(cls, voxels: ArrayLike, order: Order) -> "Mask":
        return cls.from_keys(np.unique(pack(voxels, order)), order)

    @classmethod
    def union(cls, masks: Iterable["Mask"], order: Order) -> "Mask":
        parts = list(masks) or [cls.empty(order)]
        while len(parts) > 1:
            parts = [a | b for a, b in zip(parts[::2], parts[1::2], strict=False)] + parts[len(parts) & ~1 :]
        return parts[0]

    def __bool__(self) -> bool:
        return len(self.edges) > 0

    def __and__(self, other: "Mask") -> "Mask":
        return Mask(runs.combine(self.edges, other.reordered(self.order).edges, runs.INTERSECTION), self.order)

    def __or__(self, other: "Mask") -> "Mask":
        return Mask(runs.combine(self.edges, other.reordered(self.order).edges, runs.UNION), self.order)

    def __sub__(self, other: "Mask") -> "Mask":
        return Mask(runs.combine(self.edges, other.reordered(self.order).edges, runs.DIFFERENCE), self.order)

    @property
    def size(self) -> int:
        return runs.size(self.edges)

    @property
    def starts(self) -> np.ndarray:
        """The indices of each run's first voxel. Runs extend along axis ``order[2]``."""
        return unpack(self.edges[::2], self.order)

    @property
    def lengths(self) -> np.ndarray:
        return self.edges[1::2] - self.edges[::2]

    def keys(self) -> np.ndarray:
        return runs.keys(self.edges)

    def voxels(self) -> np.ndarray:
        """The n×3 indices. Every array of per-voxel values follows this order."""
        return unpack(self.keys(), self.order)

    def where(self, chosen: np.ndarray) -> "Mask":
        """The voxels whose flag is true."""
        return Mask.from_keys(self.keys()[chosen], self.order)

    def contains(self, keys: np.ndarray) -> np.ndarray:
        return lookup.passed(self.edges, keys) & 1 == 1

    def is_beside(self, keys: np.ndarray, ndim: int) -> np.ndarray:
        """Whether each of these voxels is one of its own, or next to one, diagonals included."""
        return lookup.beside(self.edges, keys, plane_step(ndim))

    def bounds(self) -> tuple[np.ndarray, np.ndarray]:
        """The start and stop of the box around a mask that is not empty."""
        start, stop = np.reshape(runs.bounds(self.edges), (2, 3))[:, np.argsort(self.order)]
        return start, stop

    def sections(self, axis: int, length: int) -> np.ndarray:
        """The number of voxels in each of a grid's slices across an axis."""
        firsts = self.starts[:, axis]
        if axis != self.order[2]:
            return np.bincount(firsts, self.lengths, length)
        steps = np.bincount(firsts, minlength=length + 1) - np.bincount(firsts + self.lengths, minlength=length + 1)
        return steps.cumsum()[:length]

    def centroid(self) -> np.ndarray:
        middles = self.starts.astype(float)
        middles[:, self.order[2]] += (self.lengths - 1) / 2
        return np.average(middles, axis=0, weights=self.lengths)

    def moved(self, offset: ArrayLike) -> "Mask":
        return Mask(self.edges + key_shifts(offset, self.order), self.order)

    def within(self, shape: Sequence[int]) -> "Mask":
        """Without what lies beyond a grid."""
        starts, along = self.starts, self.order[2]
        low, high = np.maximum(-starts[:, along], 0), np.minimum(self.lengths, shape[along] - starts[:, along])
        starts[:, along] = 0
        kept = ((starts >= 0) & (starts < shape)).all(axis=1) & (low < high)
        return Mask((self.edges[::2, None] + np.column_stack([low, high]))[kept].ravel(), self.order)

    def blocks(self, side: int) -> "Mask":
        """The cubes of this side that hold any of its voxels, as the voxels of a coarser grid."""
        starts, lasts = (
            pack(unpack(ends, self.order) // side, self.order) for ends in (self.edges[::2], self.edges[1::2] - 1)
        )
        order = np.argsort(starts)
        starts, stops = starts[order], np.maximum.accumulate(lasts[order] + 1)
        apart = starts[1:] > stops[:-1]
        return Mask(
            np.column_stack([starts[np.append(True, apart)], stops[np.append(apart, True)]]).ravel(), self.order
        )

    def ranks(self, queries: "Mask", offset: ArrayLike = (0, 0, 0)) -> np.ndarray:
        """For each query voxel, moved by an offset, its place among this mask's voxels, or -1."""
        places = np.empty(queries.size, np.int64)
        runs.ranks(queries.edges, self.edges, key_shifts(offset, self.order), places)
        return places

    def run_of(self, keys: np.ndarray) -> np.ndarray:
        """The run that holds each of these voxels of the mask."""
        return lookup.passed(self.edges, keys) // 2

    def eroded(self, grid: Grid, radius: float) -> "Mask":
        """The voxels that have no background within a distance."""
        if not self:
            return self
        matrix, (start, stop) = grid.matrix[:, self.order], self.bounds()
        reach = np.floor(radius * np.linalg.norm(np.linalg.inv(matrix), axis=1)).astype(int)
        reach = np.minimum(reach, (stop - start)[list(self.order)]) * np.isin(self.order, grid.axes)
        rows = np.mgrid[-reach[0] : reach[0] + 1, -reach[1] : reach[1] + 1].reshape(2, -1).T
        # Where each neighbouring row enters and leaves the ball: the roots of |base + k × step|² = radius².
        bases, step = rows @ matrix[:, :2].T, matrix[:, 2]
        middle = -(bases @ step) / (step @ step)
        square = middle**2 - ((bases**2).sum(axis=1) - radius**2) / (step @ step)
        half = np.sqrt(np.maximum(square, 0))
        ends = (
            np.column_stack([np.ceil(middle - half), np.floor(middle + half)])
            .clip(-runs.BIAS // 4, runs.BIAS // 4)
            .astype(int)
        )
        shifts = (ends + (rows @ _STRIDES[:2])[:, None])[(square >= 0) & (ends[:, 0] <= ends[:, 1])]
        return Mask(runs.eroded(self.edges, shifts), self.order)

    def boundary(self, ndim: int) -> "Mask":
        """The voxels with a face neighbour outside the mask."""
        return Mask(runs.boundary(self.edges, plane_step(ndim)), self.order)

    def dilated(self, axes: Sequence[int], *, corners: bool) -> "Mask":
        """With its face neighbours along these axes, or with all its neighbours."""
        grown = self.edges
        for axis in axes:
            grown = runs.widened(grown, grown if corners else self.edges, _STRIDES[self.order.index(axis)])
        return Mask(grown, self.order)

    def components(self, *, corners: bool = True) -> np.ndarray:
        """For each run, the number of its connected part."""
        return runs.components(self.edges, corners)

    def without_repeats(self) -> tuple["Mask", np.ndarray]:
        """Of its small parts that have one shape, only the first. And the key shift that takes each run to that."""
        parts = self.components()
        firsts, counts = np.unique(parts, return_index=True, return_counts=True)[1:]
        origins = self.edges[2 * firsts]
        shapes = np.zeros((len(firsts), 2 * _MOST_RUNS_OF_A_SPECK), np.int64)
        small = np.flatnonzero(counts[parts] <= _MOST_RUNS_OF_A_SPECK)
        small = small[np.argsort(parts[small], kind="stable")]
        owners = parts[small]
        places = np.arange(len(small)) - np.searchsorted(owners, owners)
        shapes.reshape(len(firsts), -1, 2)[owners, places] = self.edges.reshape(-1, 2)[small] - origins[owners, None]
        shapes[counts > _MOST_RUNS_OF_A_SPECK, 0] = origins[counts > _MOST_RUNS_OF_A_SPECK]
        kinds = pandas.DataFrame(shapes).groupby(list(range(shapes.shape[1])), sort=False).ngroup().to_numpy()
        models = np.unique(kinds, return_index=True)[1][kinds]
        shifts = (origins[models] - origins)[parts]
        return self.select(shifts == 0) if shifts.any() else self, shifts

    def split(self, numbers: np.ndarray) -> list["Mask"]:
        """One mask for each number from 0, given each run's number."""
        if len(numbers) and not numbers.any():
            return [self]
        edges = self.edges.reshape(-1, 2)[np.argsort(numbers, kind="stable")].ravel()
        cuts = [0, *(2 * np.cumsum(np.bincount(numbers))).tolist()]
        return [Mask(edges[start:stop], self.order) for start, stop in itertools.pairwise(cuts)]

    def by_plane(self, count: int, depth: int = 1) -> list["Mask"]:
        """Its first so many slabs of ``depth`` planes along its slowest axis, each moved to the start."""
        shifts = np.arange(count + 1) * (depth * runs.PLANE)
        cuts = np.searchsorted(self.edges, shifts + runs.BIAS * runs.PLANE)
        edges = self.edges[: cuts[-1]] - shifts[:-1].repeat(np.diff(cuts))
        return [Mask(edges[start:stop], self.order) for start, stop in itertools.pairwise(cuts.tolist())]

    def select(self, chosen: np.ndarray) -> "Mask":
        """The runs whose flag is true."""
        return Mask(self.edges.reshape(-1, 2)[chosen].ravel(), self.order)

    def touches(self, other: "Mask") -> np.ndarray:
        """For each run, whether it shares a voxel with the other mask."""
        touched = np.zeros(len(self.edges) // 2, bool)
        touched[self.run_of((self & other).edges[::2])] = True
        return touched

    def to_array(self, start: ArrayLike, stop: ArrayLike) -> np.ndarray:
        """The box between two indices, as a boolean array."""
        return paint([(self, 1)], self.order, start, stop).view(bool)

    def reoriented(self, axes: Sequence[int], signs: ArrayLike, offset: ArrayLike, order: Order) -> "Mask":
        """On a grid whose axis n is ``signs[n] * old axis axes[n] + offset[n]``, held in the given order."""
        step = np.eye(3, dtype=int)[axes[order[2]]]
        if axes[order[2]] == self.order[2]:
            first, last = self.starts, unpack(self.edges[1::2] - 1, self.order)
        else:
            first, last = (self - self.moved(step)).voxels(), (self - self.moved(-step)).voxels()
        ends = [np.sort(pack(end[:, list(axes)] * signs + offset, order)) for end in (first, last)]
        return Mask(np.column_stack([np.minimum(*ends), np.maximum(*ends) + 1]).ravel(), order)

    def reordered(self, order: Order) -> "Mask":
        """The same voxels, held in another order."""
        return self if order == self.order else self.reoriented((0, 1, 2), 1, 0, order)


def flat_first(shape: Sequence[int], axes: Sequence[int] = (0, 1, 2)) -> Order:
    """The order of a grid whose axes lie in memory like these."""
    flat_axis = [axis for axis in range(3) if shape[axis] == 1][-1:]
    return tuple(sorted(axes, key=lambda axis: axis not in flat_axis))


def plane_step(ndim: int) -> int:
    """What going to the next plane adds to a key. In 2D there is none."""
    return runs.PLANE if ndim == 3 else 0


def key_shifts(offsets: ArrayLike, order: Order) -> Any:
    """What moving by each offset adds to a key."""
    return np.asarray(offsets, dtype=np.int64)[..., order] @ _STRIDES


def pack(voxels: ArrayLike, order: Order) -> np.ndarray:
    return key_shifts(np.reshape(voxels, (-1, 3)), order) + runs.ORIGIN


def unpack(keys: np.ndarray, order: Order) -> np.ndarray:
    return ((keys[:, None] >> (runs.BITS * (2 - np.argsort(order)))) & runs.FIELD) - runs.BIAS


def paint(masks: Sequence[tuple[Mask, int]], order: Order, start: ArrayLike, stop: ArrayLike) -> np.ndarray:
    """A label map of the box between two indices. Where masks overlap, the later one wins."""
    largest = max((value for _, value in masks), default=0)
    canvas = np.zeros(np.subtract(stop, start)[list(order)], np.min_scalar_type(largest))
    for mask, value in masks:
        runs.paint(canvas, mask.moved(np.negative(start)).edges, value)
    return canvas.transpose(np.argsort(order))


@dataclass(frozen=True, eq=False)
class ValueRuns:
    """An array as runs of one value, in memory order: the only pass over its voxels."""

    starts: np.ndarray
    values: np.ndarray
    shape: tuple[int, ...]
    order: Order

    @classmethod
    def scan(cls, array: np.ndarray) -> "ValueRuns":
        order = flat_first(array.shape, sorted(range(3), key=lambda axis: -abs(array.strides[axis])))
        flat = array.transpose(order).ravel()
        buffer = flat.view(np.uint8)
        buffer.flags.writeable = False  # Read-only arrays are a type of their own, which would compile again.
        cuts = np.linspace(1, flat.size, 2 + min(CORES - 1, flat.nbytes >> 24)).astype(int).tolist()
        item_bits = flat.itemsize.bit_length() - 1
        parts = parallel_map(lambda span: scan.changes(buffer, item_bits, *span), itertools.pairwise(cuts))
        starts = np.concatenate([[0], *(places for places, _ in parts), [flat.size]])
        items = [flat[:1], *(raw.view(flat.dtype) for _, raw in parts)]
        values = np.concatenate(items, dtype=flat.dtype.newbyteorder("="))
        return cls(starts, values, array.shape, order)

    def masks(self, codes: np.ndarray, count: int) -> dict[int, Mask]:
        """A mask for each code that occurs, given each stretch's code, which is below the count or negative."""
        rows, columns = (self.shape[axis] for axis in self.order[1:])
        edges, spans = scan.group_runs(self.starts, codes, count, rows, columns)
        used = np.flatnonzero(spans[:, 1] > spans[:, 0])
        return {
            code: Mask(edges[start:stop], self.order)
            for code, (start, stop) in zip(used.tolist(), spans[used].tolist(), strict=True)
        }

    def by_value(self) -> dict[int, Mask]:
        """One mask for each value but 0, in rising order. The values must be whole numbers."""
        values = self.values.astype(np.uint64 if self.values.dtype == np.uint64 else np.int64)
        if values.min() >= 0 and (largest := int(values.max())) < 1 << 16:  # Small labels are their own codes.
            codes, labels = values.view(np.int64), np.arange(1, largest + 1)
            codes -= 1
        else:
            codes, labels = pandas.factorize(values, sort=True)
            codes[values == 0] = -1
        return {labels[code].item(): mask for code, mask in self.masks(codes, len(labels)).items()}
