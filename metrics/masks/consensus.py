"""One mask from several raters' masks. Voxels that got the same votes are weighed together, so it is quick."""

from collections.abc import Sequence

import numpy as np

from .mask import Mask

_SETTLED = 1e-7  # ITK's STAPLE stops when no sensitivity or specificity changes by more.
_MOST_ROUNDS = 100_000


def consensus(masks: Sequence[Mask], rule: str, voxels: int) -> Mask:
    """By ``majority``, which takes more than half of the raters, or by ``staple``, on a grid of so many voxels."""
    cuts = np.unique(np.concatenate([mask.edges for mask in masks]))
    if len(masks) == 1 or not len(cuts):
        return masks[0]
    votes, stretches = np.unique([mask.contains(cuts[:-1]) for mask in masks], axis=1, return_inverse=True)
    sizes = np.bincount(stretches.ravel(), np.diff(cuts)) * votes.any(axis=0)
    if rule == "majority":
        is_kept = 2 * votes.sum(axis=0) > len(masks)
    else:
        background = np.zeros((len(masks), 1), bool)
        is_kept = staple(np.hstack([votes, background]), np.append(sizes, voxels - sizes.sum()))[:-1] > 0.5
    is_inside = (is_kept & votes.any(axis=0))[stretches.ravel()]
    return Mask(cuts[np.diff(is_inside, prepend=False, append=False)], masks[0].order)


def staple(votes: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Warfield, Zou and Wells (2004). From raters by patterns of votes, and how many voxels have each pattern, the
    probability that such a voxel is inside. As in ITK, it starts from the mean vote, and the prior is the mean of that.
    """
    inside, rates = votes.mean(axis=0), np.full((2, len(votes), 1), -1.0)
    prior = np.average(inside, weights=sizes)
    if prior == 1:
        return inside
    for _ in range(_MOST_ROUNDS):
        sensitivity = np.average(votes, axis=1, weights=sizes * inside, keepdims=True)
        specificity = np.average(~votes, axis=1, weights=sizes * (1 - inside), keepdims=True)
        if_inside = prior * np.where(votes, sensitivity, 1 - sensitivity).prod(axis=0)
        either = if_inside + (1 - prior) * np.where(votes, 1 - specificity, specificity).prod(axis=0)
        inside = np.divide(if_inside, either, out=np.zeros(len(sizes)), where=either > 0)
        earlier, rates = rates, np.array([sensitivity, specificity])
        if np.abs(rates - earlier).max() <= _SETTLED:
            break
    return inside
