"""The rule for missed structures: what an infinite distance counts as in a summary."""

import math
from dataclasses import dataclass

import numpy as np
import pandas

from ..errors import InputError
from ..scores.catalog import Better, Metric, Unit
from ..scores.comparison import Status

FAILURES = (Status.MISSED.value, Status.SPURIOUS.value, Status.NO_PREDICTION.value)


def have_failed(rows: pandas.DataFrame, metric: Metric) -> pandas.Series:
    """The rows that the rule for misses touches. A structure with no matched lesion is one, for its lesions' HD95."""
    is_infinite = np.isinf(rows[metric.key].astype(float)) & (metric.unit is Unit.DISTANCE)
    return rows["status"].isin(FAILURES) | is_infinite


@dataclass(frozen=True)
class Misses:
    """``rule`` is ``"diagonal"``, ``"exclude"`` or a distance."""

    rule: float | str = "diagonal"

    @classmethod
    def of(cls, rule: float | str) -> "Misses":
        if rule in ("diagonal", "exclude"):
            return cls(rule)
        try:
            if 0 <= float(rule) < math.inf:
                return cls(float(rule))
        except (TypeError, ValueError):
            pass
        raise InputError(f"{rule!r} is not a rule for misses.", fix="Give diagonal, exclude or a distance.")

    def describe(self, unit: str) -> str:
        """It completes "the distances of a missed or spurious structure"."""
        words = {"diagonal": "count as the image's diagonal", "exclude": "are left out"}
        return words[self.rule] if isinstance(self.rule, str) else f"count as {self.rule:g} {unit}"

    def apply(self, rows: pandas.DataFrame, metric: Metric) -> pandas.Series:
        """The rows' values, all finite or NaN. A share that a failure leaves undefined counts as 0."""
        values = rows[metric.key].astype(float)
        if metric.unit is Unit.FRACTION and metric.better is Better.HIGHER:
            return values.mask(values.isna() & rows["status"].isin(FAILURES), 0.0)
        if metric.unit is not Unit.DISTANCE or self.rule == "exclude":
            return values.mask(np.isinf(values))
        return values.mask(
            np.isinf(values), np.sign(values) * (rows["diagonal"] if self.rule == "diagonal" else self.rule)
        )
