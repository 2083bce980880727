"""How well predicted volumes agree with the reference's."""

import math

import numpy as np
import pandas

from ..groups import Grouping, with_groups
from .bootstrap import FEWEST

_NORMAL_95 = 1.96
_COLUMNS = ["method", "structure", "n", "bias", "sd", "lower_limit", "upper_limit", "icc", "icc_low", "icc_high"]


def limits_of_agreement(differences: np.ndarray) -> tuple[float, float, float, float]:
    """Bland and Altman's (1986): the mean difference, its SD, and the mean ∓ 1.96 SD."""
    bias = float(differences.mean())
    deviation = float(differences.std(ddof=1)) if len(differences) > 1 else math.nan
    return bias, deviation, bias - _NORMAL_95 * deviation, bias + _NORMAL_95 * deviation


def icc(ratings: np.ndarray) -> tuple[float, float, float]:
    """Shrout and Fleiss's (1979) ICC(2,1), of absolute agreement, with its 95% interval. Each rater has a column."""
    from scipy.special import fdtri

    n, k = ratings.shape
    if n < 2 or np.ptp(ratings) == 0:
        return math.nan, math.nan, math.nan
    targets = ratings.mean(axis=1, keepdims=True)
    judges = ratings.mean(axis=0, keepdims=True)
    between_targets = k * targets.var(ddof=1)
    between_judges = n * judges.var(ddof=1)
    residual = ((ratings - targets - judges + ratings.mean()) ** 2).sum() / ((n - 1) * (k - 1))
    if not np.ptp(ratings, axis=1).any():
        return 1.0, 1.0, 1.0
    with np.errstate(divide="ignore", invalid="ignore"):
        value = (between_targets - residual) / (
            between_targets + (k - 1) * residual + k * (between_judges - residual) / n
        )
        of_judges = k * value * between_judges
        of_residual = (n * (1 + (k - 1) * value) - k * value) * residual
        freedom = (of_judges + of_residual) ** 2 / (of_judges**2 / (k - 1) + of_residual**2 / ((n - 1) * (k - 1)))
        above = fdtri(n - 1, freedom, 0.975)
        below = fdtri(freedom, n - 1, 0.975)
        noise = k * between_judges + (k * n - k - n) * residual
        low = n * (between_targets - above * residual) / (above * noise + n * between_targets)
        high = n * (below * between_targets - residual) / (noise + n * below * between_targets)
    return float(value), float(low), float(high)


def volume_agreement(volumes: pandas.DataFrame, units: pandas.Series | None, by: Grouping | None) -> pandas.DataFrame:
    """``volumes`` has each case's ``reference`` and ``prediction``. A unit of several cases has their means."""
    volumes = volumes.assign(
        group=by.of_rows(volumes, None) if by else "",
        unit=volumes["case"] if units is None else volumes["case"].map(units),
    )
    keys = ["method", "structure", "group"]
    means = volumes.groupby([*keys, "unit"], sort=False, observed=True)[["prediction", "reference"]].mean()
    pairs = means.to_numpy()
    rows = []
    groups = []
    for (method, structure, group), places in means.groupby(level=keys, sort=False, observed=True).indices.items():
        own = pairs[places]
        value, *interval = icc(own)
        if len(own) < FEWEST:
            interval = [math.nan, math.nan]
        rows.append((method, structure, len(own), *limits_of_agreement(own[:, 0] - own[:, 1]), value, *interval))
        groups.append(group)
    return with_groups(pandas.DataFrame(rows, columns=_COLUMNS), by, groups)
