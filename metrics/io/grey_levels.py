"""Finding the grey levels that were drawn, in a mask that compression or resizing has smeared."""

import numpy as np

from ..mask import Mask

_APART = 16  # Levels that are meant to be seen lie at least this far apart. Closer values are label numbers.
_MOST_LEVELS = 8
_SMEARED = 12  # This many values with no solid area of their own are a smear.
_HANDFUL = 20


def find_levels(masks: dict[int, Mask], voxels: int, ndim: int, *, is_picture: bool) -> np.ndarray | None:
    """The levels, from 0, that all values should go to. None if each value is a label of its own."""
    if len(masks) < (2 if is_picture else 3):
        return None
    sizes = {value: mask.size for value, mask in masks.items()}
    foreground = sum(sizes.values())
    sizes[0] = voxels - foreground
    if not is_picture and sizes.get(255, 0) < 0.1 * foreground:
        return None
    solid = [value for value, mask in masks.items() if mask.boundary(ndim).size <= 0.9 * sizes[value]]
    loose = np.array([value for value in masks if value not in solid])
    if not len(loose) or loose.max() < _APART:
        return None
    smeared = len(loose) >= _SMEARED

    levels = [0]
    for value in sorted(solid, key=sizes.__getitem__, reverse=True):
        nearest = min(levels, key=lambda level: abs(level - value))
        if abs(nearest - value) >= _APART:
            levels.append(value)
        elif not smeared or sizes[value] > 0.5 * sizes[nearest]:
            return None
    # Lines too thin to have an inside still reach white, on a background that is clearly black.
    if max(levels) <= 255 - _APART < loose.max() and (smeared or sizes.get(255, 0) > _HANDFUL):
        if not is_picture or sizes[0] < 0.4 * voxels:
            return None
        levels.append(255)
    found = np.sort(levels)
    strays = loose[~np.isin(loose, found)]
    if not 2 <= len(found) <= _MOST_LEVELS or not len(strays) or strays.max() >= found[-1] + 2 * _APART:
        return None
    if len(found) == 2 and found[1] > 255 - _APART:
        found[1] = 255
    # An edge that was blurred runs through the greys on both sides of the middle.
    ramp = len(strays) >= 3 and strays.min() < found[-1] / 2 < strays.max()
    if is_picture:
        few = sum(sizes[value] for value in strays) <= max(_HANDFUL, 0.002 * foreground)
        return found if few or ramp else None
    return found if ramp and len(found) == 2 and smeared else None
