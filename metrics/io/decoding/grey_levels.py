"""Finding the grey levels that were drawn, in a mask that compression or resizing has smeared."""

import numpy as np

from ...masks.mask import Mask

_APART = 16  # Levels that are meant to be seen lie at least this far apart. Closer values are label numbers.
_WHITE = 255
_MOST_LEVELS = 8  # The eye tells few greys apart, so more are label numbers.
_MANY_GREYS = 12  # Smoothing leaves at least this many values without an inside. Thin labels are seldom so many.
_FEWEST_GREYS = 3  # Fewer values without an inside make no ramp from one level to the next.
_HANDFUL = 20  # Pixels. So few are strays in a picture of any size.
_STRAY_SHARE = 0.002  # Of the foreground, which is the same for a large picture.
_WHITE_SHARE = 0.1  # Of a volume's foreground. With less, 255 is one label among others, and no blurred mask's inside.
_MOST_RIM = 0.9  # A value with more of its pixels on its rim has no inside, and so was not drawn as an area.
_RIVAL_SIZE = 0.5  # A close value that fills this share of a level's area is no compression artefact of it.
_MOST_RIVALS = 4  # Compression can split a level into a few such values. More are labels in a row.
_CLEARLY_BLACK = 0.4  # Of the picture. Around thin lines it is more, and in a photograph less.
_OUTER_RIM = 0.8  # Of all rims. Separate labels face the background with more, and the bands of a blur with less.


def find_levels(masks: dict[int, Mask], voxels: int, ndim: int, *, is_picture: bool) -> np.ndarray | None:
    """The levels, from 0, that all values should go to. None if each value is a label of its own."""
    if len(masks) < 2 or not (is_picture or _WHITE in masks):
        return None
    sizes = {value: mask.size for value, mask in masks.items()}
    foreground = sum(sizes.values())
    if not is_picture and sizes[_WHITE] < _WHITE_SHARE * foreground:
        return None
    sizes[0] = voxels - foreground
    rims = {value: mask.boundary(ndim).size for value, mask in masks.items()}
    solid = [value for value in masks if rims[value] <= _MOST_RIM * sizes[value]]
    loose = [value for value in masks if value not in solid]
    if max(loose, default=0) < _APART:
        return None

    levels, rivals = [0], 0
    for value in sorted(solid, key=sizes.__getitem__, reverse=True):
        nearest = min(levels, key=lambda level: abs(level - value))
        if abs(nearest - value) >= _APART:
            levels.append(value)
        rivals += abs(nearest - value) < _APART and sizes[value] > _RIVAL_SIZE * sizes[nearest]
    # Lines too thin to have an inside still reach white, on a background that is clearly black.
    thin_white = len(loose) >= _MANY_GREYS or sizes.get(_WHITE, 0) > _HANDFUL
    if max(levels) <= _WHITE - _APART < max(loose) and thin_white and sizes[0] > _CLEARLY_BLACK * voxels:
        levels.append(_WHITE)
    found, others = np.sort(levels), [value for value in masks if value not in levels]
    if (
        not 2 <= len(found) <= _MOST_LEVELS
        or rivals > _MOST_RIVALS
        or not others
        or max(others) >= found[-1] + 2 * _APART
    ):
        return None

    few = sum(sizes[value] for value in others) <= max(_HANDFUL, _STRAY_SHARE * foreground) and len(solid) < len(found)
    # A blurred edge runs through the greys on both sides of the middle, and they lie against each other.
    bright = [value for value in masks if value >= 2 * _APART]
    outer = Mask.union((masks[value] for value in bright), masks[bright[0]].order).boundary(ndim).size
    blurred = (
        len(loose) >= _FEWEST_GREYS
        and min(loose) < found[-1] / 2 < max(loose)
        and outer < _OUTER_RIM * sum(map(rims.__getitem__, bright))
    )
    if not (few or blurred if is_picture else blurred and len(found) == 2 and len(loose) >= _MANY_GREYS):
        return None
    return np.array([0, _WHITE]) if len(found) == 2 and found[1] > _WHITE - _APART else found
