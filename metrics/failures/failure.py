"""One failure region, described for a reader."""

from dataclasses import dataclass, replace

import numpy as np

from ..geometry import anatomy
from ..kernels.lazy import lazy
from ..masks.mask import Mask, unpack
from ..masks.structure import Structure
from ..scores.catalog import find_metric
from ..scores.comparison import Comparison
from ..surfaces import search
from .neighbours import CONFUSED_SHARE, Neighbours
from .regions import Kind, Region

_WHOLE_NUMBERS_FROM = 10  # In mm or pixels. A decimal adds nothing to a gap this wide.


def called(structure: Structure) -> str:
    """A structure's name inside a sentence."""
    return f"the {structure.name}" if structure.name else structure.title


def corrected(comparison: Comparison, wrong: Mask) -> Comparison:
    """The comparison with these voxels of the prediction set as the reference has them."""
    prediction = (comparison.prediction - wrong) | (comparison.reference & wrong)
    return replace(comparison, prediction=prediction, objects=None)


@dataclass(frozen=True, eq=False, repr=False)
class Failure:
    """Wrong voxels that belong together. What is costly is computed when first asked for."""

    region: Region
    structure: Structure
    comparison: Comparison
    neighbours: Neighbours
    tolerance: float
    disputed: Mask | None = None

    @property
    def undisputed(self) -> float | None:
        """The share of it on which all the raters agree, and so are against it. None without raters."""
        return None if self.disputed is None else (self.mask - self.disputed).size / self.voxels

    @lazy
    def mask(self) -> Mask:
        return Mask.from_keys(self.region.keys, self.comparison.reference.order)

    @property
    def largest_error(self) -> float:
        return self.region.largest_error

    @property
    def voxels(self) -> int:
        return len(self.region.keys)

    @property
    def size(self) -> float:
        """Its volume or area, in the grid's `measure_unit`."""
        return self.voxels * self.comparison.grid.voxel_measure

    @property
    def index(self) -> tuple[int, ...]:
        """The voxel with the largest error, in the reference's axis order."""
        return tuple(unpack(np.array([self.region.peak]), self.comparison.reference.order)[0].tolist())

    @property
    def position(self) -> tuple[float, ...]:
        """That voxel in the world."""
        return tuple(self.comparison.grid.to_world(self.index).tolist())

    @lazy
    def too_large(self) -> bool:
        return self.region.kind in (Kind.OVER, Kind.ISLAND)

    @lazy
    def other(self) -> Structure | None:
        """The structure that most of this region was taken for, or really is."""
        return None if self.region.kind is Kind.SINGLE_VOXEL else self.neighbours.holding(self.mask, self.too_large)

    @property
    def kind(self) -> Kind:
        """An island in another structure is still an island, unless it is most of that structure."""
        if self.other is None:
            return self.region.kind
        is_stray = self.region.kind is Kind.ISLAND and self.voxels <= CONFUSED_SHARE * self.other.reference.size
        return Kind.ISLAND if is_stray else Kind.CONFUSED

    @property
    def what(self) -> str:
        """The kind in a few words, with the other structure's name."""
        if self.region.kind is Kind.SINGLE_VOXEL:
            places = "places" if self.region.pieces > 1 else "place"
            return f"{self.region.pieces:,} {places} off by one voxel"
        if self.other is None:
            return self.kind.value
        if self.kind is Kind.ISLAND:
            return f"stray island in {called(self.other)}"
        return f"overlap into {called(self.other)}" if self.too_large else f"part taken for {called(self.other)}"

    @lazy
    def where(self) -> str:
        """Where it lies, in anatomical words if the files have an orientation."""
        comparison, grid, name = self.comparison, self.comparison.grid, called(self.structure)
        if self.region.kind is Kind.SINGLE_VOXEL:
            return f"along the surface of {name}"
        if not (comparison.reference and comparison.prediction):
            return f"where the {'reference' if self.too_large else 'prediction'} has none of {name}"
        if self.region.kind in (Kind.ISLAND, Kind.MISSED):
            body = (comparison.reference if self.too_large else comparison.prediction).boundary(grid.ndim)
            nearest = search.nearest_voxels(np.array([self.region.peak]), body, grid)[1]
            direction = anatomy.beyond(grid, self.index - unpack(body.keys()[nearest], body.order)[0])
            decimals = 0 if self.region.gap >= _WHOLE_NUMBERS_FROM else 1
            gap = f"{self.region.gap:.{decimals}f} {grid.unit}"
            return f"{gap} {direction} {name if self.too_large else f'the rest of {name}'}"
        outline = anatomy.anatomical(grid, comparison.surfaces.reference.points)
        low, high = outline.min(axis=0), outline.max(axis=0)
        offset = anatomy.anatomical(grid, np.array(self.index)) - (low + high) / 2
        side = anatomy.side(anatomy.direction_names(grid), offset / np.maximum((high - low) / 2, grid.spacing.min()))
        return f"on the {side} side of {name}" if side else f"in the middle of {name}"

    @lazy
    def _corrected(self) -> Comparison:
        return corrected(self.comparison, self.mask)

    def if_corrected(self, metric: str, tolerance: float | None = None) -> float:
        """What a metric would be if this region alone were right. The tolerance is the structure's by default."""
        return find_metric(metric).score(self._corrected, self.tolerance if tolerance is None else tolerance)

    def __repr__(self) -> str:
        unit = self.comparison.grid.unit
        return f"<{self.what} {self.where}: {self.voxels:,} voxels, up to {self.largest_error:.1f} {unit}>"
