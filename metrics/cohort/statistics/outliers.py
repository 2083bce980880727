"""How far each of a method's registered pairs stands out from its others, by whatever was measured of them."""

import numpy as np
import pandas

from ...scores.comparison import Status

_TO_SD = 1.4826  # From the median absolute deviation of a normal sample.
NOTABLE = 3.5  # Such a score is rare by chance.


def _signs(pairs: pandas.DataFrame) -> dict[str, tuple[pandas.Series, float]]:
    """Each sign of a bad pair, by its name: its values, larger where worse, and their least spread beyond noise."""
    is_linear = pairs["jacobian_min"] == pairs["jacobian_max"]
    scale = np.log(pairs["jacobian_min"].where(is_linear & (pairs["jacobian_min"] > 0)))
    return {
        "labels overlap less": (-pairs["dice_mean"], 0.03),
        "landmarks further off": (pairs["tre_mean"], 0.25 * pairs["tre_mean"].median() + 0.1),
        "images less alike": (-pairs["nmi"], 0.02 * (pairs["nmi"].median() - 1) + 0.001),
        "images less correlated": (-pairs["ncc"].abs(), 0.01),
        "more uneven deformation": (pairs["sdlogj"], 0.1 * pairs["sdlogj"].median() + 0.005),
        "more folding": (pairs["ndv"], 0.001),
        "less consistent with its inverse": (pairs["ice_mean"], 0.1 * pairs["ice_mean"].median() + 0.01),
        "unusual scale": ((scale - scale.median()).abs(), 0.05),
    }


def standing_out(pairs: pandas.DataFrame) -> pandas.DataFrame:
    """Of one method's pairs: the largest of each one's robust z-scores, and ``why`` if that is `NOTABLE`."""
    scores = pandas.DataFrame(index=pairs.index)
    for words, (values, least_spread) in _signs(pairs).items():
        excess = values - values.median()
        scores[words] = excess / np.fmax(_TO_SD * excess.abs().median(), least_spread)
    scores = scores.fillna(0)
    largest = scores.max(axis=1)
    return pandas.DataFrame({"standing_out": largest, "why": scores.idxmax(axis=1).where(largest >= NOTABLE, "")})


def worst_pairs(pairs: pandas.DataFrame, points: pandas.DataFrame | None) -> pandas.DataFrame:
    """Those without scores first. The rest go by one metric's ``points``, or else by how far they stand out."""
    pairs = pairs.join(pandas.concat([standing_out(own) for _, own in pairs.groupby("method")]))
    badness = pairs["standing_out"]
    if points is not None:
        values = points[["case", "method", "value", "badness"]].drop_duplicates(["case", "method"])
        pairs = pairs.merge(values, how="left")
        badness = pairs.pop("badness")
    badness = badness.mask(pairs["status"] != Status.OK, np.inf)
    return pairs.loc[badness.sort_values(ascending=False, kind="stable").index].reset_index(drop=True)
