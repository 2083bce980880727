"""The measurement that every surface score and every picture of error is made from."""

import math
from dataclasses import dataclass, replace

import numpy as np

from ..geometry.grid import Grid
from ..kernels.lazy import lazy
from ..kernels.pool import parallel_map
from ..masks.mask import Mask, unpack
from ..masks.slices import Slices
from . import search
from .conventions import Convention, Pooling
from .models import Model
from .surface import Surface

MANY_EDGES = 20_000  # From here, two threads are worth starting for the two directions.
_CONTINUED_SLICES = 3  # Enough that the smooth surface does not round off towards the new ends.
_HEADER_ROUNDING = 1e-6  # Relative. A few times the precision of the 32-bit floats that hold a voxel's size.


def with_slack(tolerance: float) -> float:
    """A tolerance that rounding cannot break: 3 × 0.8 mm is within 2.4 mm, also in a header's 32-bit floats."""
    return tolerance * (1 + _HEADER_ROUNDING)


def between(distances: np.ndarray, above: float, up_to: float) -> np.ndarray:
    """Which distances lie in a range that is open below, as the histogram's bars are."""
    return (distances > with_slack(above)) & (distances <= with_slack(up_to))


@dataclass(frozen=True, eq=False)
class Field:
    """A value for each voxel of a mask."""

    mask: Mask
    values: np.ndarray

    def to_array(self, start: np.ndarray, stop: np.ndarray) -> np.ndarray:
        """The box between two indices, with NaN outside the mask."""
        voxels = self.mask.voxels()
        inside = ((voxels >= start) & (voxels < stop)).all(axis=1)
        array = np.full(stop - start, np.nan)
        array[tuple((voxels[inside] - start).T)] = self.values[inside]
        return array


@dataclass(frozen=True, eq=False)
class Directed:
    """The distances from the points of one surface to the other surface."""

    surface: Surface
    target: Surface
    target_region: Mask
    distances: np.ndarray
    from_prediction: bool
    areas: np.ndarray | None

    @property
    def weights(self) -> np.ndarray:
        """Each point's share of the surface: its area, or 1."""
        return np.ones(len(self.distances)) if self.areas is None else self.areas

    @property
    def points(self) -> np.ndarray:
        """The n×3 positions, as voxel indices."""
        return self.surface.points

    @property
    def positions(self) -> np.ndarray:
        """The n×3 positions in the world."""
        return self.surface.grid.to_world(self.points)

    @lazy
    def outside(self) -> np.ndarray:
        """Whether each point lies outside the other mask."""
        return ~self.target.encloses(self.surface, self.target_region)

    @lazy
    def beside_target(self) -> np.ndarray:
        """Whether each point's voxel is at most one from the other mask's boundary, diagonals included."""
        return self.are_beside_target(self.surface.voxel_keys())

    def are_beside_target(self, keys: np.ndarray) -> np.ndarray:
        return self._target_boundary.is_beside(keys, self.surface.grid.ndim)

    @lazy
    def _target_boundary(self) -> Mask:
        return self.target_region.boundary(self.surface.grid.ndim)

    @property
    def signed(self) -> np.ndarray:
        """The distances, positive where the prediction is too large and negative where it is too small."""
        return np.where(self.outside == self.from_prediction, self.distances, -self.distances)

    @property
    def total_weight(self) -> float:
        return len(self.distances) if self.areas is None else float(self.areas.sum())

    def total(self, values: np.ndarray) -> float:
        """The weighted sum of one value for each point."""
        return float(values.sum() if self.areas is None else (values * self.areas).sum())

    def mean(self) -> float:
        return self.total(self.distances) / self.total_weight

    def within(self, tolerance: float) -> np.ndarray:
        return self.distances <= with_slack(tolerance)


@dataclass(frozen=True, eq=False)
class SurfaceDistances:
    """Both directions. Where one mask is empty, it has no points and the other's distances are infinite."""

    reference: Directed
    prediction: Directed
    convention: Convention

    @classmethod
    def measure(
        cls,
        reference: Mask,
        prediction: Mask,
        grid: Grid,
        convention: Convention,
        device: str | None = None,
        slices: Slices | None = None,
    ) -> "SurfaceDistances":
        """Masks that were cut to some ``slices`` have no surface where they were cut."""

        def build(model: Model, mask: Mask) -> Surface:
            if slices is None:
                return model.build(mask, grid)
            return model.build(slices.continued(mask, _CONTINUED_SLICES), grid).within(slices)

        masks = (reference, prediction)
        large = len(reference.edges) + len(prediction.edges) > MANY_EDGES
        surfaces = parallel_map(lambda mask: build(convention.surface, mask), masks, worthwhile=large)

        def direct(side: int) -> Directed:
            surface = surfaces[side]
            target = build(convention.target, masks[1 - side]) if convention.target else surfaces[1 - side]
            return Directed(
                surface, target, masks[1 - side], target.distances_from(surface, device), bool(side), surface.areas
            )

        forward, backward = parallel_map(direct, (0, 1), worthwhile=large)
        return cls(forward, backward, convention)

    @property
    def directions(self) -> tuple[Directed, Directed]:
        return self.reference, self.prediction

    @property
    def measurable(self) -> bool:
        """Whether both surfaces have points."""
        return len(self.reference.distances) > 0 and len(self.prediction.distances) > 0

    @property
    def total_weight(self) -> float:
        return self.reference.total_weight + self.prediction.total_weight

    def pooled(self) -> tuple[np.ndarray, np.ndarray]:
        """Both directions' distances, and their weights."""
        sides = self.directions
        return np.concatenate([side.distances for side in sides]), np.concatenate([side.weights for side in sides])

    def pooled_mean(self, from_reference: np.ndarray, from_prediction: np.ndarray) -> float:
        """The weighted mean, over both surfaces, of one value for each point."""
        return (self.reference.total(from_reference) + self.prediction.total(from_prediction)) / self.total_weight

    def unweighted(self) -> "SurfaceDistances":
        return replace(
            self, reference=replace(self.reference, areas=None), prediction=replace(self.prediction, areas=None)
        )

    def maximum(self) -> float:
        return float(max(self.reference.distances.max(), self.prediction.distances.max()))

    def percentile(self, percentile: float) -> float:
        """The percentile as this convention defines it."""
        if not self.measurable:
            return math.inf
        rank = self.convention.rank
        if self.convention.pooling is Pooling.POOLED:
            if self.reference.areas is not None:
                return rank.read(*self.pooled(), percentile)
            return rank.read(np.concatenate([side.distances for side in self.directions]), None, percentile)
        first, second = (rank.read(side.distances, side.areas, percentile) for side in self.directions)
        return max(first, second) if self.convention.pooling is Pooling.LARGER else (first + second) / 2

    def share_within(self, tolerance: float) -> float:
        if self.convention.averages_nsd:
            return sum(side.total(side.within(tolerance)) / side.total_weight for side in self.directions) / 2
        return self.pooled_mean(self.reference.within(tolerance), self.prediction.within(tolerance))

    def worst(self) -> tuple[Directed, int]:
        """The direction and the number of the point with the largest distance. One surface must have points."""
        side = max(self.directions[::-1], key=lambda side: side.distances.max(initial=-1))
        return side, int(side.distances.argmax())

    def worst_voxel(self) -> np.ndarray:
        """The voxel of the largest distance, or one of the only mask there is. The grid's middle if there is none."""
        if not (self.reference.surface or self.prediction.surface):
            return np.array(self.reference.surface.grid.shape) // 2
        side, number = self.worst()
        key = side.surface.voxel_keys()[number if self.measurable else len(side.distances) // 2]
        return unpack(np.array([key]), side.target_region.order)[0]

    def error_field(self, above: float = -math.inf, up_to: float = math.inf) -> Field:
        """The signed error of each voxel that holds a point in this range: the largest, where it holds several."""
        keys = np.concatenate([side.surface.voxel_keys() for side in self.directions])
        signed = np.concatenate([side.signed for side in self.directions])
        chosen = np.flatnonzero(between(np.abs(signed), above, up_to))
        order = chosen[np.argsort(keys[chosen], kind="stable")]
        keys, signed = keys[order], signed[order]
        first = np.flatnonzero(np.diff(keys, prepend=-1))
        high, low = np.maximum.reduceat(signed, first), np.minimum.reduceat(signed, first)
        return Field(Mask.from_keys(keys[first], self.reference.target_region.order), np.where(high >= -low, high, low))


def depths(errors: Mask, region: Mask, grid: Grid) -> Field:
    """The distance to a region from each voxel of a mask that lies outside it."""
    return Field(errors, search.region_distances(errors, region, grid))
