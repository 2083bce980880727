"""Which of its metrics a cohort shows, ranks by and is diagnosed by, where the user has not said."""

import math
from collections.abc import Sequence

from ..case.scoring import chosen_metrics
from ..options import Protocol
from ..scores.catalog import Better, Metric, find_metric, pair_metrics
from .storage.records import Outcomes

_USUAL_OF_PAIRS = ("tre_mean", "folding", "sdlogj", "ndv", "ice_mean")
_OF_IMAGES_ALONE = ("nmi", "ncc", *_USUAL_OF_PAIRS)
_HEADLINE = ("tre_mean", "dice", "hd95")


def has_pair_values(outcomes: Outcomes, key: str) -> bool:
    return any(not math.isnan(record.summary.get(key, math.nan)) for record in outcomes.values())


def shown_metrics(outcomes: Outcomes, protocol: Protocol, *, has_structures: bool) -> list[Metric]:
    """Those of the table, and those of whole registrations that were asked for or are usual, and have values."""
    keys: Sequence[str] = [metric.key for metric in pair_metrics() if metric.key in protocol.metrics]
    if not keys:
        has_ground_truth = has_structures or has_pair_values(outcomes, "tre_mean")
        keys = _USUAL_OF_PAIRS if has_ground_truth else _OF_IMAGES_ALONE
    of_pairs = [find_metric(key) for key in keys if has_pair_values(outcomes, key)]
    if of_pairs and not has_structures:
        return of_pairs
    return chosen_metrics(protocol) + of_pairs


def headline_keys(metrics: Sequence[Metric]) -> list[str]:
    """TRE, Dice and HD95 where they were scored, or else the first metric."""
    scored = [metric.key for metric in metrics]
    return [key for key in _HEADLINE if key in scored] or scored[:1]


def has_budget(metric: Metric, protocol: Protocol) -> bool:
    """Failure regions are corrected in the union of objects, which has no lesion scores of its own."""
    is_of_objects = protocol.instances and metric.takes == "lesions"
    return metric.better is not Better.NEITHER and not is_of_objects


def diagnosed_key(metrics: Sequence[Metric], protocol: Protocol) -> str | None:
    """HD95, or else Dice, or else the first by which failures can be weighed."""
    candidates = [*map(find_metric, reversed(headline_keys(metrics))), *metrics]
    return next((metric.key for metric in candidates if has_budget(metric, protocol)), None)
