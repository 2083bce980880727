"""What stands under the picture of one registered pair."""

import math

import pandas

from ..cohort.misses import FAILURE_WORDS
from ..library import registering
from ..library.cohort import Cohort
from ..scores.catalog import find_metric
from ..scores.comparison import Status


def order_metric(cohort: Cohort) -> str | None:
    """What a sheet goes by, unless it is told. With images alone, that is how far each pair stands out."""
    return cohort.headline_metrics[-1] if registering.has_ground_truth(cohort) else None


def caption(cohort: Cohort, pair: pandas.Series, metric: str | None) -> str:
    """Of a row of `worst_pairs`."""
    if pair["status"] != Status.OK:
        return FAILURE_WORDS.get(pair["status"], "not scored")
    shown = {metric: pair["value"]} if metric else {key: pair[key] for key in ("nmi", "sdlogj")}
    scores = []
    for key, value in shown.items():
        if not math.isnan(value):
            one = find_metric(key)
            scores.append(f"{one.short} {one.format(value)} {one.symbol(cohort.unit, cohort.measure_unit)}".rstrip())
    return ", ".join(scores)
