"""The ways in which tools read a percentile off a list of distances."""

import math
from enum import Enum

import numpy as np


class Rank(Enum):
    """Each value completes the phrase "the percentile is"."""

    LINEAR = "interpolated linearly"

    def read(self, distances: np.ndarray, weights: np.ndarray | None, percentile: float) -> float:
        place = (len(distances) - 1) * percentile / 100
        below = math.floor(place)
        parted = np.partition(distances, below)
        low = float(parted[below])
        return low if below == place else low + (float(parted[below + 1 :].min()) - low) * (place - below)
