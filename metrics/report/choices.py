"""A cohort with the choices under which it is reported."""

from dataclasses import dataclass, field

from ..cohort.misses import Misses
from ..cohort.values import Values
from ..library.cohort import Cohort
from ..scores.catalog import find_metric
from ..study.headline import has_budget


@dataclass(frozen=True)
class Report:
    """``by`` is an attribute of the cases, and ``metric`` one that was chosen to look at.

    Which cases count, what a unit is and how methods are ranked are the cohort's own.
    """

    cohort: Cohort
    misses: Misses = field(default_factory=Misses)
    by: str | None = None
    metric: str | None = None

    def values(self, key: str) -> Values:
        return self.cohort.values(key, self.misses)

    @property
    def keys(self) -> list[str]:
        """The metrics that get a section of their own. Cases are ordered by the last."""
        if not self.cohort.has_scores:
            return []
        others = [key for key in self.cohort.headline_metrics if key != self.metric]
        return [*others, self.metric] if self.metric else others

    @property
    def weighed(self) -> Values | None:
        """The values by which failures and groups are weighed, if any metric can do that."""
        key = self.cohort.diagnosed_metric
        if key and self.metric and has_budget(find_metric(self.metric), self.cohort.protocol):
            key = self.metric
        return self.values(key) if key else None
