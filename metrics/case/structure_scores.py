"""One structure of one method: its scores, its failures, and the sentence that explains them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from ..failures.failure import Failure
from ..failures.fragility import Caution, cautions
from ..failures.framing import Framing, opening
from ..failures.regions import find_regions
from ..failures.summary import Summary, summarise
from ..kernels.lazy import lazy
from ..kernels.pool import Value
from ..masks.structure import Structure
from ..scores.catalog import find_metric
from ..scores.comparison import Comparison
from .load import AlignedPrediction


@dataclass(frozen=True, eq=False)
class StructureScores:
    """One structure of one method, with all that was measured."""

    method: str
    aligned: AlignedPrediction
    structure: Structure
    comparison: Comparison
    tolerance: float

    def score(self, metric: str) -> float:
        return find_metric(metric).score(self.comparison, self.tolerance)

    @lazy
    def failures(self) -> list[Failure]:
        regions = find_regions(self.comparison, self.tolerance)
        neighbours = self.aligned.neighbours
        disputed = self.aligned.disputed.get(self.structure.label)
        return [
            Failure(region, self.structure, self.comparison, neighbours, self.tolerance, disputed) for region in regions
        ]

    @lazy
    def _kept(self) -> dict[object, Any]:
        return {}

    def _once(self, key: object, compute: Callable[[], Value]) -> Value:
        if key not in self._kept:
            self._kept[key] = compute()
        return self._kept[key]

    def explanation(self, percentile: float) -> Summary:
        """The sentence, and the regions that it blames."""
        return self._once(
            ("explanation", percentile),
            lambda: summarise(self.structure, self.comparison, self.failures, self.tolerance, percentile),
        )

    def summary(self, percentile: float = 95) -> str:
        return self.explanation(percentile).text

    def causes(self, percentile: float) -> Sequence[Failure]:
        """The regions that the sentence blames or, if it blames none, the one with the largest error."""
        return self.explanation(percentile).causes or self.failures[:1]

    def opening(self, percentile: float = 95, plane: int | None = None) -> Framing:
        """The slice on which the viewer and the figures open."""
        return self._once(
            ("opening", percentile, plane), lambda: opening(self.comparison, self.causes(percentile), plane)
        )

    def cautions(self, percentile: float = 95) -> list[Caution]:
        return self._once(("cautions", percentile), lambda: cautions(self.comparison, percentile, self.tolerance))
