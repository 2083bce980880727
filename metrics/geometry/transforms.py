"""Transforms. Each takes a point of the fixed image to its point in the moving image, in RAS millimetres."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from .grid import Grid
from .placement import place
from .resampling import Deformation, in_slabs, resample, values_at

_MOST_ROUNDS = 30  # Of inverting a field.
_NEAR_ENOUGH = 0.02  # Of a voxel, for the same.


class Transform(ABC):
    @abstractmethod
    def apply(self, points: np.ndarray) -> np.ndarray:
        """Where n×3 points go, or NaN where that is undefined."""

    @property
    def grid(self) -> Grid | None:
        """The grid on which it is defined, if it has one."""
        return None

    def on(self, grid: Grid) -> Deformation:
        """Where all of a grid's voxel centres go."""
        return self.after(Deformation(), grid)

    def after(self, earlier: Deformation, grid: Grid) -> Deformation:
        """The same, once they have been moved by another."""
        vectors = earlier.shifts(grid)

        def fill(first: int, stop: int) -> None:
            indices = np.indices((stop - first, *grid.shape[1:])).reshape(3, -1).T + np.array([first, 0, 0])
            points = grid.to_world(indices)
            moved = self.apply(points + vectors[first:stop].reshape(-1, 3))
            vectors[first:stop] = (moved - points).reshape(-1, *vectors.shape[1:])

        in_slabs(fill, grid.shape)
        return Deformation(vectors=vectors)


@dataclass(frozen=True, eq=False)
class Affine(Transform):
    matrix: np.ndarray

    def apply(self, points: np.ndarray) -> np.ndarray:
        return points @ self.matrix[:3, :3].T + self.matrix[:3, 3]

    def after(self, earlier: Deformation, grid: Grid) -> Deformation:
        return Deformation(self.matrix @ earlier.affine, self.matrix[:3, :3] @ earlier.basis, earlier.vectors)

    @property
    def inverse(self) -> "Affine":
        return Affine(np.linalg.inv(self.matrix))


@dataclass(frozen=True, eq=False)
class Displacement(Transform):
    """A vector for each voxel of a grid, interpolated linearly. It is undefined outside that grid.

    Several readings of one field can share what they have ``sampled`` of it.
    """

    lattice: Grid
    deformation: Deformation
    sampled: dict[object, np.ndarray] | None = field(default=None, kw_only=True)

    @property
    def grid(self) -> Grid:
        return self.lattice

    @property
    def _parts(self) -> np.ndarray:
        assert self.deformation.vectors is not None
        return np.moveaxis(self.deformation.vectors, 3, 0)

    def apply(self, points: np.ndarray) -> np.ndarray:
        sampled = {} if self.sampled is None else self.sampled
        key = sampled is self.sampled and (self._parts.strides, self.lattice.affine.tobytes(), points.tobytes())
        if key not in sampled:
            sampled[key] = np.column_stack([values_at(part, self.lattice, points) for part in self._parts])
        return Affine(self.deformation.affine).apply(points) + sampled[key] @ self.deformation.basis.T

    def _window(self, grid: Grid) -> np.ndarray | None:
        """Its own vectors, if the grid is part of its lattice."""
        if not (placement := place(self.lattice, grid)):
            return None
        start, stop = placement.box(self.lattice)
        if (start > 0).any() or (stop < grid.shape).any():
            return None
        return placement.turn(np.moveaxis(self._parts, 0, 3))[tuple(map(slice, -start, grid.shape - start))]

    def after(self, earlier: Deformation, grid: Grid) -> Deformation:
        own = self.deformation
        if not earlier.is_identity or (vectors := self._window(grid)) is None:
            parts = [
                resample(part, self.lattice, grid, linear=True, fill=np.nan, deformation=earlier)
                for part in self._parts
            ]
            vectors = np.stack(parts, axis=3)
        if earlier.vectors is not None:
            carried = np.linalg.solve(own.basis, own.affine[:3, :3] @ earlier.basis)
            vectors += earlier.vectors @ carried.T.astype(np.float32)
        return Deformation(own.affine @ earlier.affine, own.basis, vectors)


@dataclass(frozen=True, eq=False)
class Inverted(Transform):
    """A field's inverse, by fixed-point iteration. It is undefined where that finds no point within the field."""

    forwards: Displacement

    @property
    def grid(self) -> Grid:
        return self.forwards.lattice

    def apply(self, points: np.ndarray) -> np.ndarray:
        grid, forwards = self.grid, replace(self.forwards, sampled=None)
        found, left = np.full(points.shape, np.nan), np.flatnonzero(np.isfinite(points).all(axis=1))
        guesses = points[left]
        for number in range(_MOST_ROUNDS):
            if not len(left):
                break
            guesses = grid.to_world(grid.to_index(guesses).clip(-0.49, np.subtract(grid.shape, 0.51)))
            gaps = points[left] - forwards.apply(guesses)
            lengths = np.linalg.norm(gaps, axis=1) / grid.spacing.min()
            found[left[lengths < _NEAR_ENOUGH]] = (guesses + gaps)[lengths < _NEAR_ENOUGH]
            # Whole steps would swing for ever where the field stretches to twice the length.
            is_left = lengths >= _NEAR_ENOUGH
            left, guesses = left[is_left], (guesses + (1 if number < 3 else 0.6) * gaps)[is_left]
        return found


@dataclass(frozen=True, eq=False)
class Chain(Transform):
    """In the order in which a fixed point passes through them, which is how antsApplyTransforms lists them."""

    steps: Sequence[Transform]

    @property
    def grid(self) -> Grid | None:
        return self.steps[0].grid

    def apply(self, points: np.ndarray) -> np.ndarray:
        for step in self.steps:
            points = step.apply(points)
        return points

    def after(self, earlier: Deformation, grid: Grid) -> Deformation:
        for step in self.steps:
            earlier = step.after(earlier, grid)
        return earlier
