"""Metrics of the surface distances. d(P→R) are the distances from the prediction's surface to the reference's."""

import math
from functools import partial

from ..surfaces.distances import SurfaceDistances
from . import sources
from .catalog import Better, Unit, metric

_distance = partial(metric, unit=Unit.DISTANCE, better=Better.LOWER, when_missed=math.inf, lesson="distances")


@_distance("Hausdorff distance", short="HD", formula="max of d(P→R) and d(R→P)", source=sources.HUTTENLOCHER)
def hd(surfaces: SurfaceDistances) -> float:
    """The single largest gap between the two surfaces."""
    return surfaces.maximum()


@_distance(
    "Hausdorff distance at 95%",
    short="HD95",
    lesson="outlier",
    formula="percentile 95 of d(P→R) and d(R→P), combined as the convention says",
    source=sources.HUTTENLOCHER,
)
def hd95(surfaces: SurfaceDistances, percentile: float = 95) -> float:
    """The gap that 95% of the surface stays within."""
    return surfaces.percentile(percentile)


@_distance(
    "Average symmetric surface distance",
    short="ASSD",
    formula="mean of d(P→R) and d(R→P) pooled",
    source=sources.HEIMANN,
)
def assd(surfaces: SurfaceDistances) -> float:
    """The mean gap, over the points of both surfaces."""
    return surfaces.pooled_mean(surfaces.reference.distances, surfaces.prediction.distances)


@_distance(
    "Mean average surface distance",
    short="MASD",
    formula="(mean d(P→R) + mean d(R→P)) / 2",
    source=sources.METRICS_RELOADED,
)
def masd(surfaces: SurfaceDistances) -> float:
    """The mean of the two directed means, whatever the surfaces' sizes."""
    return (surfaces.reference.mean() + surfaces.prediction.mean()) / 2


@_distance("Mean distance from the prediction", short="ASD P→R", formula="mean d(P→R)", source=sources.TAHA)
def asd_prediction(surfaces: SurfaceDistances) -> float:
    """The mean gap from the prediction's surface to the reference's."""
    return surfaces.prediction.mean()


@_distance("Mean distance from the reference", short="ASD R→P", formula="mean d(R→P)", source=sources.TAHA)
def asd_reference(surfaces: SurfaceDistances) -> float:
    """The mean gap from the reference's surface to the prediction's."""
    return surfaces.reference.mean()


@_distance(
    "Root mean square distance", short="RMSD", formula="√ mean of d(P→R)² and d(R→P)² pooled", source=sources.HEIMANN
)
def rmsd(surfaces: SurfaceDistances) -> float:
    """A mean gap in which large errors weigh more."""
    return math.sqrt(surfaces.pooled_mean(surfaces.reference.distances**2, surfaces.prediction.distances**2))


@_distance(
    "Surface bias",
    short="Bias",
    lesson="size",
    formula="mean of the signed d(P→R) and d(R→P) pooled",
    better=Better.ZERO,
    when_missed=-math.inf,
    when_spurious=math.inf,
    source=sources.FORMULA,
)
def bias(surfaces: SurfaceDistances) -> float:
    """The mean signed gap: positive where the prediction is too large."""
    return surfaces.pooled_mean(surfaces.reference.signed, surfaces.prediction.signed)


@metric(
    "Normalised surface Dice",
    short="NSD",
    lesson="tolerance",
    formula="share of d(P→R) and d(R→P) that are ≤ the tolerance",
    unit=Unit.FRACTION,
    better=Better.HIGHER,
    when_missed=0.0,
    source=sources.NIKOLOV,
)
def nsd(surfaces: SurfaceDistances, *, tolerance: float) -> float:
    """Share of both surfaces within the tolerance of the other."""
    return surfaces.share_within(tolerance)
