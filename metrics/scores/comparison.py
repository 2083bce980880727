"""What is measured for one structure. Each part is measured when first asked for, and only once."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from ..geometry.grid import Grid
from ..kernels import runs
from ..kernels.lazy import lazy
from ..kernels.pool import parallel_map
from ..masks.mask import Mask
from ..masks.slices import Slices
from ..masks.structure import Objects
from ..surfaces.conventions import Convention
from ..surfaces.distances import MANY_EDGES, Field, SurfaceDistances, depths
from .lesions import RULES, Lesions, Rule


class Status(StrEnum):
    OK = "ok"
    MISSED = "missed"
    SPURIOUS = "spurious"
    ABSENT = "absent"
    NO_PREDICTION = "no_prediction"
    ERROR = "error"


class Counts(NamedTuple):
    tp: int
    fp: int
    fn: int
    tn: int

    @property
    def sizes(self) -> tuple[int, int]:
        """The reference's and the prediction's."""
        return self.tp + self.fn, self.tp + self.fp


@dataclass(frozen=True, eq=False)
class Comparison:
    """Two masks on one grid. ``ignored`` counts the voxels that belong to neither side's background.

    The last two fields are those of a `Structure`.
    """

    reference: Mask
    prediction: Mask
    grid: Grid
    convention: Convention
    ignored: int = 0
    lesion_rule: Rule = RULES["iou"]
    device: str | None = None
    slices: Slices | None = None
    objects: Objects | None = None

    @lazy
    def status(self) -> Status:
        if self.reference:
            return Status.OK if self.prediction else Status.MISSED
        return Status.SPURIOUS if self.prediction else Status.ABSENT

    @lazy
    def counts(self) -> Counts:
        reference, prediction, both = runs.overlap(self.reference.edges, self.prediction.edges)
        background = self.grid.size - self.ignored - reference - prediction + both
        return Counts(both, prediction - both, reference - both, background)

    @lazy
    def surfaces(self) -> SurfaceDistances:
        return SurfaceDistances.measure(
            self.reference, self.prediction, self.grid, self.convention, self.device, self.slices
        )

    @lazy
    def lesions(self) -> Lesions:
        if self.objects:
            return Lesions.of_objects(*self.objects, self.reference.order, self.grid, self.convention)
        return Lesions.match(self.reference, self.prediction, self.grid, self.convention, self.lesion_rule)

    @lazy
    def components(self) -> list[Field]:
        """The filled component map: the false positives' distances to R, and the false negatives' to P."""
        sides = [(self.prediction, self.reference), (self.reference, self.prediction)]
        is_large = len(self.reference.edges) + len(self.prediction.edges) > MANY_EDGES
        return parallel_map(lambda side: depths(side[0] - side[1], side[1], self.grid), sides, worthwhile=is_large)
