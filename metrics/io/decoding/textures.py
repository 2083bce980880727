"""How whole numbers lie beside each other. Labels meet in edges, shades run into each other, and scans are noisy."""

from typing import NamedTuple

import numpy as np

from ...masks.mask import Mask, ValueRuns

_RUNS = 10_000  # On each side of the middle, where a scan shows the body, so many runs are looked at.
_FEWEST_SCAN_RUNS = 200  # Fewer are too few to tell noise from small labels.
_FEWEST_SCAN_VALUES = 48  # Even a scan of low contrast has this many intensities.
_TOUCHING = 0.5  # In a scan, at least this share of runs follow another with no background between.
_SMOOTH_STEP = 0.9  # In standard deviations. Unrelated labels differ by 1.13 on average, and intensities by less.
_SINGLE_VOXELS = 0.6  # Of a scan's runs of one value, more than this share are one voxel long. In an atlas, under half.
_THIN = 2  # Voxels. Most shades of a blurred edge are no wider.
_MID_GREY = (0.125, 0.875)  # Of white.
_MID_GREY_SHARE = 0.2  # Of an image. Scores and masks are mostly near black or white.
_RAMP_SHARE = 0.6  # A third of the steps in noise go on in the same direction, and nearly all in a soft edge.
_MOST_RIM = 0.9  # A value with more of its pixels on its rim has no inside.
_MOST_AREAS = 12  # Only so many of the commonest values are tried for an inside.
_PATCH = 3  # Pixels in one piece. Strays lie singly.
_HANDFUL = 20  # Pixels. So few may be strays in a picture of any size.
_STRAY_SHARE = 0.002  # Of the foreground, which is the same for a large picture.


class Shading(NamedTuple):
    """How a volume's values run into each other."""

    is_graded: bool  # Most values lie in ramps.
    is_blurred: bool  # Most values are thin ramps or specks.
    has_rims: bool  # All values but the highest are, as where a few models' votes are added up.


def _middle(runs: ValueRuns) -> tuple[np.ndarray, np.ndarray]:
    """The values and the lengths of the runs that are looked at."""
    middle = len(runs.values) // 2
    start = max(middle - _RUNS, 0)
    stop = middle + _RUNS
    return runs.values[start:stop], np.diff(runs.starts[start : stop + 1])


def _in_ramps(values: np.ndarray) -> np.ndarray:
    """For each run but the first and the last, whether it lies between a lower one and a higher one."""
    rises = values[1:] > values[:-1]
    return rises[1:] == rises[:-1]


def shading(runs: ValueRuns, fewest: int) -> Shading:
    """How values from 0 to 65535 are shaded. It takes the ``fewest`` values to make a blur, and one more a ramp."""
    values, lengths = _middle(runs)
    inner = values[1:-1].astype(np.intp)
    lengths = lengths[1:-1]
    in_ramp = _in_ramps(values)
    touches = (values[:-2] != 0) | (values[2:] != 0)
    is_shade = (inner != 0) & (in_ramp | (touches & (lengths == 1)))
    counts = np.bincount(inner, minlength=1)[1:]
    present = np.count_nonzero(counts)

    def values_that_are_mostly(flags: np.ndarray) -> np.ndarray:
        return 2 * np.bincount(inner[flags], minlength=len(counts) + 1)[1:] > counts

    def are_most(found: np.ndarray, least: int) -> bool:
        return bool(found.sum() >= least and 2 * found.sum() > present)

    shades = values_that_are_mostly(is_shade)
    if not are_most(shades, fewest - 1):
        return Shading(is_graded=False, is_blurred=False, has_rims=False)
    is_thin = bool(2 * np.count_nonzero(lengths[is_shade] <= _THIN) >= np.count_nonzero(is_shade))
    return Shading(
        is_graded=are_most(values_that_are_mostly(in_ramp), fewest + 1),
        is_blurred=is_thin and are_most(shades, fewest),
        has_rims=is_thin and bool(shades[:-1].all()),
    )


def is_like_a_scan(runs: ValueRuns) -> bool:
    """Whether many values follow each other in short steps, as intensities do and labels do not."""
    values, lengths = _middle(runs)
    is_set = values != 0
    count = np.count_nonzero(is_set)
    if count < _FEWEST_SCAN_RUNS or np.count_nonzero(is_set & (lengths == 1)) <= _SINGLE_VOXELS * count:
        return False
    touching = is_set[1:] & is_set[:-1]
    if touching.sum() < _TOUCHING * count or len(np.unique(values)) < _FEWEST_SCAN_VALUES:
        return False
    values = values.astype(float)
    return bool(np.abs(np.diff(values))[touching].mean() < _SMOOTH_STEP * values[is_set].std())


def is_mid_grey_noise(runs: ValueRuns, white: int) -> bool:
    """Whether much of it is neither black nor white, nor an edge between them."""
    values, lengths = _middle(runs)
    darkest, brightest = (share * white for share in _MID_GREY)
    is_mid_grey = (values > darkest) & (values < brightest)
    if lengths[is_mid_grey].sum() < _MID_GREY_SHARE * lengths.sum():
        return False
    has_no_black = lengths[values <= darkest].sum() < _MID_GREY_SHARE * lengths.sum()
    return bool(has_no_black or _in_ramps(values)[is_mid_grey[1:-1]].mean() < _RAMP_SHARE)


def _has_inside(mask: Mask, ndim: int) -> bool:
    return mask.boundary(ndim).size <= _MOST_RIM * mask.size


def areas(masks: dict[int, Mask], ndim: int) -> tuple[int, ...]:
    """In a blurred picture, the values that have an inside, the commonest first."""
    longest = sorted(masks, key=lambda value: masks[value].size, reverse=True)[:_MOST_AREAS]
    return tuple(value for value in longest if _has_inside(masks[value], ndim))


def areas_and_lines(masks: dict[int, Mask]) -> tuple[int, ...]:
    """In a sharp picture, the values that are more than a few scattered pixels."""
    many = max(_HANDFUL, _STRAY_SHARE * sum(mask.size for mask in masks.values()))

    def is_drawn(mask: Mask) -> bool:
        return mask.size > many or mask.size >= _PATCH * (mask.components().max() + 1)

    return tuple(value for value, mask in masks.items() if is_drawn(mask))
