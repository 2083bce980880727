"""The rule for missed structures: what an infinite distance counts as in a summary."""

import math
from dataclasses import dataclass

import numpy as np
import pandas

from ..errors import InputError
from ..scores.catalog import Better, Metric, Unit
from ..scores.comparison import Status

FAILURES = (Status.MISSED.value, Status.SPURIOUS.value, Status.NO_PREDICTION.value)
FAILURE_WORDS = {"missed": "missed", "spurious": "spurious", "no_prediction": "no file", "error": "unusable prediction"}
REFERENCE, PREDICTION = "reference", "prediction"  # The side that is at fault for an error.


def is_share(metric: Metric) -> bool:
    """Whether 0 is the worst value."""
    return metric.unit is Unit.FRACTION and metric.better is Better.HIGHER


def lack_prediction(rows: pandas.DataFrame) -> pandas.Series:
    """The rows of a prediction that is missing, or could not be scored."""
    return (rows["status"] == Status.NO_PREDICTION.value) | (rows["at_fault"] == PREDICTION)


def have_failed(rows: pandas.DataFrame, metric: Metric) -> pandas.Series:
    """The rows that the rule for misses touches. A structure with no matched lesion is one, for its lesions' HD95."""
    is_infinite = np.isinf(rows[metric.key].astype(float)) & (metric.unit is Unit.DISTANCE)
    return rows["status"].isin(FAILURES) | lack_prediction(rows) | is_infinite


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
        if self.rule == "diagonal":
            return "count as the image's diagonal"
        if self.rule == "exclude":
            return "are left out"
        return f"count as {self.rule:g} {unit}"

    def apply(self, rows: pandas.DataFrame, metric: Metric) -> pandas.Series:
        """The rows' values, all finite or NaN.

        Without a prediction, every share is 0 and every distance a miss. So is a share that a failure leaves undefined.
        """
        values = rows[metric.key].astype(float)
        is_lacking = lack_prediction(rows)
        if is_share(metric):
            is_undefined = values.isna() & rows["status"].isin(FAILURES)
            return values.mask(is_lacking | is_undefined, 0.0)
        if metric.unit is not Unit.DISTANCE or self.rule == "exclude":
            return values.mask(np.isinf(values))
        values = values.mask(is_lacking & values.isna(), metric.when_missed or math.inf)
        distance = rows["diagonal"] if self.rule == "diagonal" else self.rule
        return values.mask(np.isinf(values), np.sign(values) * distance)
