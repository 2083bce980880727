"""STAPLE's rounds, of which two raters alone can need thousands."""

import numpy as np

from .jit import kernel

_SETTLED = 1e-7  # ITK's STAPLE stops when no sensitivity or specificity changes by more.
_MOST_ROUNDS = 100_000


@kernel
def staple(votes: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Warfield, Zou and Wells (2004). From raters by patterns of votes, and how many voxels have each pattern, the
    probability that such a voxel is inside. As in ITK, it starts from the mean vote, and the prior is the mean of that.
    """
    raters, patterns = votes.shape
    inside, total, prior = np.zeros(patterns), 0.0, 0.0
    for pattern in range(patterns):
        for rater in range(raters):
            inside[pattern] += votes[rater, pattern]
        inside[pattern] /= raters
        total += sizes[pattern]
        prior += sizes[pattern] * inside[pattern]
    prior /= total
    rates = np.full((raters, 2), -1.0)  # Each one's specificity and sensitivity.
    for _ in range(_MOST_ROUNDS if prior < 1 else 0):
        change = 0.0
        for rater in range(raters):
            for truth in range(2):
                right = every = 0.0
                for pattern in range(patterns):
                    weight = sizes[pattern] * (inside[pattern] if truth else 1 - inside[pattern])
                    right += weight * (votes[rater, pattern] == truth)
                    every += weight
                change = max(change, abs(right / every - rates[rater, truth]))
                rates[rater, truth] = right / every
        for pattern in range(patterns):
            if_inside, if_outside = prior, 1 - prior
            for rater in range(raters):
                if_inside *= rates[rater, 1] if votes[rater, pattern] else 1 - rates[rater, 1]
                if_outside *= 1 - rates[rater, 0] if votes[rater, pattern] else rates[rater, 0]
            inside[pattern] = if_inside / (if_inside + if_outside) if if_inside else 0.0
        if change <= _SETTLED:
            break
    return inside
