"""The errors of many cases on one shape: their mean shape or, where they are too unlike for that, the most typical."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas

from ...kernels import boxes
from ...kernels.lazy import lazy
from ...kernels.pool import parallel_map
from ..values import mean_of
from .outlines import CELLS, SKETCH_CELLS, Axes, Outline, errors_of

ALIKE = 0.6  # The median Dice between the cases and their mean shape, from which that stands for them.
_MOST_AVERAGED = 100  # More cases would not change a mean shape. They are counted in a byte.
_SMOOTHING = 1.0  # Of a shape, in its cells.
_MARGIN = 4  # Cells around a shape, in which its smoothed edge lies.
_BLENDING = 0.55  # Of the colours, in their cells.
_REACH = 2.3  # In cells. A case whose surface is further from a place has no error there.
_HALVES = np.arange(1 << 16, dtype=np.uint16).view(np.float16).astype(np.float32)  # Looked up faster than converted.
_BLOCK = 128  # Cases at a time, which stay in the processor's cache.
_FINEST_UP_TO = 6  # Structures. More are drawn with a quarter of the triangles.


@dataclass(frozen=True, eq=False)
class Shape:
    """One structure. ``places`` are its vertices in its box, and ``cells`` the cell of each, as a column of ``errors``.

    ``errors`` and ``are_wrong`` have a row for each of the ``cases``. ``typical`` is the case whose shape this is, if
    it is not the mean. In 2D, ``faces`` are lines.
    """

    structure: str
    outlines: Mapping[str, Outline]
    typical: str
    half_sides: np.ndarray
    places: np.ndarray
    faces: np.ndarray
    cells: np.ndarray
    used: np.ndarray
    errors: np.ndarray
    are_wrong: np.ndarray

    @classmethod
    def of(cls, structure: str, outlines: Mapping[str, Outline], step: int) -> "Shape":
        cases = list(outlines)
        every = list(outlines.values())
        ndim = len(every[0].axes)
        some = np.unique(np.linspace(0, len(every) - 1, _MOST_AVERAGED).astype(int)).tolist()
        sketches = np.array([every[number].sketch for number in some])
        filled = np.divide(sketches.sum(axis=0, dtype=np.uint8), len(some), dtype=np.float32)
        sizes = sketches.sum(axis=1, dtype=np.int32)
        in_mean = filled >= 0.5
        typical = ""
        half_sides = np.mean([one.half_sides for one in every], axis=0)
        dice_with_mean = 2 * (sketches & in_mean).sum(axis=1, dtype=np.int32) / (sizes + in_mean.sum())
        if np.median(dice_with_mean) < ALIKE:
            chosen = int(np.argmax(sketches @ filled / (sizes + filled.sum())))
            typical = cases[some[chosen]]
            half_sides = np.array(every[some[chosen]].half_sides)
            filled = sketches[chosen].astype(np.float32)
        places, faces = _surface(filled.reshape((SKETCH_CELLS,) * ndim), step)

        used, cells = np.unique(boxes.cells(np.ascontiguousarray(places.T, float), CELLS, ndim), return_inverse=True)
        errors = _nearest_values(every, used, ndim)
        are_wrong = (errors > 1) | (errors < -1)
        errors *= np.array([one.limit for one in every], np.float32)[:, None]
        return cls(structure, outlines, typical, half_sides, places, faces, cells, used, errors, are_wrong)

    @property
    def cases(self) -> list[str]:
        return list(self.outlines)

    @lazy
    def means(self) -> np.ndarray:
        return np.nan_to_num(mean_of(self.errors))

    @lazy
    def shares(self) -> np.ndarray:
        """Of the cases, those that are wrong in each cell."""
        return self.are_wrong.mean(axis=0)

    def at_vertices(self, of_cells: np.ndarray) -> np.ndarray:
        """Blended between the cells."""
        from scipy import ndimage

        ndim = self.places.shape[1]
        sums, weights = np.zeros((2, CELLS**ndim))
        sums[self.used] = of_cells
        weights[self.used] = 1
        indices = (self.places.T + 1) * CELLS / 2 - 0.5
        blended = (ndimage.gaussian_filter(one.reshape((CELLS,) * ndim), _BLENDING) for one in (sums, weights))
        above, below = (ndimage.map_coordinates(one, indices, order=1, mode="nearest") for one in blended)
        return above / below


def _surface(filled: np.ndarray, step: int) -> tuple[np.ndarray, np.ndarray]:
    """Smoothed, at the level that keeps its volume."""
    from scipy import ndimage
    from skimage import measure

    smooth = ndimage.gaussian_filter(np.pad(filled, _MARGIN), _SMOOTHING)
    rank = smooth.size - max(round(float(filled.sum())), 1)
    keeping_volume = float(np.partition(smooth.ravel(), rank)[rank])
    highest_sampled = float(smooth[(np.s_[::step],) * smooth.ndim].max())
    level = min(keeping_volume, 0.5, 0.9 * highest_sampled)
    if filled.ndim == 3:
        indices, faces, *_ = measure.marching_cubes(smooth, level, step_size=step)
        faces = faces[:, ::-1]  # Anticlockwise from outside.
    else:
        loops = measure.find_contours(smooth, level)
        indices = np.concatenate(loops)
        ends = np.cumsum([len(loop) for loop in loops])
        starts = np.delete(np.arange(len(indices)), ends - 1)
        faces = np.column_stack([starts, starts + 1])
    return (indices - _MARGIN + 0.5) / (SKETCH_CELLS / 2) - 1, faces


def _nearest_values(outlines: Sequence[Outline], used: np.ndarray, ndim: int) -> np.ndarray:
    """Each case's error over its limit, in each used cell or else in the nearest that its surface is in."""
    indices = np.array(np.unravel_index(used, (CELLS,) * ndim))
    steps = [step for step in itertools.product(range(-2, 3), repeat=ndim) if np.linalg.norm(step) < _REACH]
    nearest_first = np.array(sorted(steps, key=np.linalg.norm)).T
    beside = np.ravel_multi_index(tuple(indices[:, :, None] + nearest_first[:, None]), (CELLS,) * ndim, mode="clip")
    found = np.empty((len(outlines), len(used)), np.float32)
    for first in range(0, len(outlines), _BLOCK):
        by_cell = np.ascontiguousarray(errors_of(outlines[first : first + _BLOCK]).view(np.uint16).T)
        found[first : first + _BLOCK] = _HALVES.take(boxes.first_known(by_cell, beside)).T
    return found


@dataclass(frozen=True, eq=False)
class ErrorMap:
    """One method's errors on one or more structures, each at its mean place among the others."""

    shapes: Sequence[Shape]
    middles: np.ndarray
    axes: Axes
    limit: float

    @classmethod
    def of(cls, outlines: Mapping[str, Mapping[str, Outline]]) -> "ErrorMap":
        """From outlines by structure and case."""
        first = next(iter(next(iter(outlines.values())).values()))
        alike = {name: one for name, one in outlines.items() if _axes(next(iter(one.values()))) == _axes(first)}
        step = 1 if len(alike) <= _FINEST_UP_TO else 2
        shapes = parallel_map(lambda structure: Shape.of(structure, alike[structure], step), alike)
        limit = float(np.median([outline.limit for by_case in alike.values() for outline in by_case.values()]))
        return cls(shapes, _mean_places(list(alike.values())), _axes(first), limit)

    @lazy
    def _firsts(self) -> np.ndarray:
        return np.cumsum([0, *(len(shape.places) for shape in self.shapes)])

    @lazy
    def vertices(self) -> np.ndarray:
        placed = zip(self.shapes, self.middles, strict=True)
        return np.concatenate([shape.places * shape.half_sides + middle for shape, middle in placed])

    @lazy
    def faces(self) -> np.ndarray:
        return np.concatenate([shape.faces + first for shape, first in zip(self.shapes, self._firsts, strict=False)])

    @lazy
    def means(self) -> np.ndarray:
        """At each vertex, the mean signed error."""
        return np.concatenate(parallel_map(lambda shape: shape.at_vertices(shape.means), self.shapes))

    @lazy
    def shares(self) -> np.ndarray:
        """At each vertex, the share of cases that are wrong."""
        return np.concatenate(parallel_map(lambda shape: shape.at_vertices(shape.shares), self.shapes))

    @property
    def worst_vertex(self) -> int:
        """Where most cases are wrong, and by the most."""
        sizes = np.abs(self.means)
        return int(np.argmax(self.shares + 0.1 * sizes / (sizes.max() or 1)))

    def _find(self, vertex: int) -> tuple[Shape, int]:
        number = int(np.searchsorted(self._firsts, vertex, side="right")) - 1
        return self.shapes[number], vertex - self._firsts[number]

    def voxel(self, vertex: int, case: str) -> list[int]:
        """That place in one case."""
        shape, own = self._find(vertex)
        return shape.outlines[case].voxel_near(shape.places[own])

    def at(self, vertex: int) -> tuple[Shape, pandas.Series, float]:
        """The structure there, the signed error of each case that is wrong there, worst first, and the mean of all."""
        shape, own = self._find(vertex)
        cell = shape.cells[own]
        errors = pandas.Series(shape.errors[:, cell], shape.cases)[shape.are_wrong[:, cell]]
        return shape, errors.sort_values(key=abs, ascending=False, kind="stable"), float(shape.means[cell])


def _axes(outline: Outline) -> Axes:
    return tuple(map(tuple, outline.axes))


def _mean_places(structures: Sequence[Mapping[str, Outline]]) -> np.ndarray:
    """Each scan has an origin of its own, and may lack structures, so places and origins are fitted in turn."""
    cases = pandas.Index(dict.fromkeys(case for by_case in structures for case in by_case))
    middles = np.full((len(structures), len(cases), len(next(iter(structures[0].values())).middle)), np.nan)
    for row, by_case in zip(middles, structures, strict=True):
        row[cases.get_indexer(list(by_case))] = [outline.middle for outline in by_case.values()]
    places = np.zeros((len(structures), middles.shape[2]))
    for _ in range(10):
        places = mean_of(middles - mean_of(middles - places[:, None]), axis=1)
    return places
