"""Metrics of a registered pair as a whole, which belong to no one structure. T is the transform, J its Jacobian."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np

from . import sources
from .catalog import Better, Unit, metric

SIMILARITY_CAUTION = (
    "Across modalities, MSE and NCC can get worse as the alignment gets better. NMI copes with that, but a method "
    "can raise all three by bending the anatomy, so let labels and landmarks judge."
)


class Jacobians(NamedTuple):
    """Of det J over the voxels at which it is defined."""

    folded: float = math.nan
    log_deviation: float = math.nan
    shifted_log_deviation: float = math.nan
    least: float = math.nan
    largest: float = math.nan
    undefined: float = math.nan
    inside_out: float = math.nan


class Gaps(NamedTuple):
    """Of the distances between two transforms, over the voxels at which both are defined."""

    mean: float = math.nan
    largest: float = math.nan


class Similarity(NamedTuple):
    squared_error: float = math.nan
    correlation: float = math.nan
    information: float = math.nan


@dataclass(frozen=True, eq=False)
class Registered:
    """What was measured of one method's registration. What its inputs do not allow is empty or NaN."""

    dice: np.ndarray
    hd95: np.ndarray
    hd95_in_voxels: np.ndarray
    one_sided: float
    got_worse: float
    landmark_errors: np.ndarray
    jacobians: Jacobians = field(default_factory=Jacobians)
    similarity: Similarity = field(default_factory=Similarity)
    round_trip: Gaps = field(default_factory=Gaps)


def _over(values: np.ndarray, reduce: Callable[[np.ndarray], np.floating]) -> float:
    defined = values[~np.isnan(values)]
    return float(reduce(defined)) if len(defined) else math.nan


def _over_landmarks(registered: Registered, reduce: Callable[[np.ndarray], np.floating]) -> float:
    """A transform that takes no landmark anywhere has missed them all."""
    errors = registered.landmark_errors
    return math.inf if len(errors) and np.isnan(errors).all() else _over(errors, reduce)


_lower = partial(metric, unit=Unit.NUMBER, better=Better.LOWER, lesson="registration", source=sources.LEARN2REG)
_higher = partial(_lower, better=Better.HIGHER)
_neither = partial(_lower, better=Better.NEITHER, source=sources.FORMULA)
_tre = partial(_lower, unit=Unit.DISTANCE, source=sources.FITZPATRICK, lesson="landmarks")
_of_field = partial(_lower, lesson="jacobian")
_determinant = partial(_of_field, better=Better.NEITHER, source=sources.FORMULA)
_inverse = partial(_of_field, unit=Unit.DISTANCE, source=sources.FORMULA)


@_higher("Mean Dice", formula="mean Dice of the structures that both sides have", unit=Unit.FRACTION)
def dice_mean(registered: Registered) -> float:
    """Overlap, over all structures."""
    return _over(registered.dice, np.mean)


@_lower("Mean HD95", formula="mean HD95 of the structures that both sides have", unit=Unit.DISTANCE)
def hd95_mean(registered: Registered) -> float:
    """Boundary error, over all structures."""
    return _over(registered.hd95, np.mean)


@_lower("Learn2Reg's HD95", formula="the same mean of DeepMind's HD95, with a spacing of 1", digits=".2f")
def hd95_learn2reg(registered: Registered) -> float:
    """The same in voxels, as that challenge's script computes it."""
    return _over(registered.hd95_in_voxels, np.mean)


@_neither("On one side only", formula="structures that the fixed or the moving labels lack", unit=Unit.COUNT)
def one_sided(registered: Registered) -> float:
    """Structures that no transform can match, which the means leave out."""
    return registered.one_sided


@_lower("Got worse", formula="structures whose Dice fell by over 0.005", unit=Unit.COUNT, source=sources.FORMULA)
def worse(registered: Registered) -> float:
    """Structures whose Dice is lower than before."""
    return registered.got_worse


@_tre("Mean TRE", formula="mean of ‖T(fixed landmark) − moving landmark‖")
def tre_mean(registered: Registered) -> float:
    """How far off the landmarks land."""
    return _over_landmarks(registered, np.mean)


@_tre("Median TRE", formula="median of ‖T(fixed landmark) − moving landmark‖")
def tre_median(registered: Registered) -> float:
    """The middle landmark's error."""
    return _over_landmarks(registered, np.median)


@_tre("TRE at 75%", formula="75th percentile of ‖T(fixed landmark) − moving landmark‖, linear")
def tre_p75(registered: Registered) -> float:
    """The error that three landmarks in four stay within."""
    return _over_landmarks(registered, partial(np.percentile, q=75))


@_tre("TRE at 95%", formula="95th percentile of ‖T(fixed landmark) − moving landmark‖, linear")
def tre_p95(registered: Registered) -> float:
    """The error that 95% of the landmarks stay within."""
    return _over_landmarks(registered, partial(np.percentile, q=95))


@_tre("Largest TRE", formula="max of ‖T(fixed landmark) − moving landmark‖")
def tre_max(registered: Registered) -> float:
    """The worst landmark's error."""
    return _over_landmarks(registered, np.max)


@_of_field("Folding", formula="share of voxels with det J ≤ 0", unit=Unit.FRACTION, digits=".3%")
def folding(registered: Registered) -> float:
    """Share of voxels with det J ≤ 0."""
    return registered.jacobians.folded


@_of_field(
    "Non-diffeomorphic volume",
    short="NDV",
    formula="volume of the tetrahedra between voxels that T turns inside out, over the whole volume",
    unit=Unit.FRACTION,
    digits=".3%",
    source=sources.LIU,
)
def ndv(registered: Registered) -> float:
    """Folded volume, also where det J misses it."""
    return registered.jacobians.inside_out


@_inverse("Mean inverse error", formula="mean of ‖inverse(T(x)) − x‖")
def ice_mean(registered: Registered) -> float:
    """How far from home a round trip ends."""
    return registered.round_trip.mean


@_inverse("Largest inverse error", formula="max of ‖inverse(T(x)) − x‖")
def ice_max(registered: Registered) -> float:
    """The worst round trip."""
    return registered.round_trip.largest


@_of_field("SDlogJ", formula="SD of log det J, where det J > 0")
def sdlogj(registered: Registered) -> float:
    """How unevenly volume changes."""
    return registered.jacobians.log_deviation


@_of_field("Learn2Reg's SDlogJ", formula="SD of log(det J + 3), without two voxels at each edge")
def sdlogj_learn2reg(registered: Registered) -> float:
    """The same, as that challenge's script computes it."""
    return registered.jacobians.shifted_log_deviation


@_determinant("Least det J", formula="min of det J")
def jacobian_min(registered: Registered) -> float:
    """The strongest shrinking, or the deepest fold."""
    return registered.jacobians.least


@_determinant("Largest det J", formula="max of det J")
def jacobian_max(registered: Registered) -> float:
    """The strongest growth."""
    return registered.jacobians.largest


@_of_field("Undefined", formula="voxels at which det J has no value", unit=Unit.COUNT, source=sources.FORMULA)
def undefined(registered: Registered) -> float:
    """Voxels without a Jacobian, which are left out."""
    return registered.jacobians.undefined


@_lower("MSE", formula="mean of (fixed − warped)², where both have values", digits=".4g", source=sources.FORMULA)
def mse(registered: Registered) -> float:
    """Mean squared difference. Meaningless across modalities."""
    return registered.similarity.squared_error


@_higher("NCC", formula="Pearson's correlation of fixed and warped", source=sources.FORMULA)
def ncc(registered: Registered) -> float:
    """Correlation. It misleads where contrasts differ."""
    return registered.similarity.correlation


@_higher("NMI", formula="(H(fixed) + H(warped)) / H(fixed, warped), on 64 bins", source=sources.STUDHOLME)
def nmi(registered: Registered) -> float:
    """Shared information, from 1 to 2."""
    return registered.similarity.information
