"""One mask from several raters' masks. Voxels that got the same votes are weighed together, so it is quick."""

from collections.abc import Sequence

import numpy as np
import pandas

from ..kernels.staple import staple
from .mask import Mask


def consensus(masks: Sequence[Mask], rule: str, voxels: int) -> Mask:
    """By ``majority``, which takes more than half of the raters, or by ``staple``, on a grid of so many voxels."""
    cuts = np.sort(np.concatenate([mask.edges for mask in masks]), kind="stable")  # Which merges sorted parts.
    cuts = cuts[np.diff(cuts, prepend=-1) > 0]
    if len(masks) == 1 or not len(cuts):
        return masks[0]
    bits = 1 << np.arange(len(masks))
    stretches, patterns = pandas.factorize(bits @ [mask.contains(cuts[:-1]) for mask in masks])
    votes = patterns & bits[:, None] > 0
    sizes = np.bincount(stretches, np.diff(cuts)) * votes.any(axis=0)
    if rule == "majority":
        is_kept = 2 * votes.sum(axis=0) > len(masks)
    else:
        background = np.zeros((len(masks), 1), bool)
        is_kept = staple(np.hstack([votes, background]), np.append(sizes, voxels - sizes.sum()))[:-1] > 0.5
    is_inside = (is_kept & votes.any(axis=0))[stretches]
    return Mask(cuts[np.diff(is_inside, prepend=False, append=False)], masks[0].order)
