"""Looking at one array's values: whole numbers, shades of grey, fractions, or a scan's intensities."""

from itertools import islice

import numpy as np

from ...errors import InputError
from ...geometry.limits import MOST_STRUCTURES, check_structures
from ...masks.mask import Mask
from ...options import Protocol
from . import textures
from .evidence import CT_AIR, FEW_VALUES, OVERSHOOT, WHITE, WHITES, Evidence, Look
from .voxels import Voxels

DARKEST_GREY = 64  # A mask that is drawn to be seen is at least this bright. Lower values are label numbers.
_LARGEST_FLOAT_LABEL = 2.0**63  # Larger ones fit no integer.
_ROUNDING = 0.01  # Storing a label as a float moves it by less than this.
_SCALING = 0.3  # A header's scale factor moves a label by up to this, which leaves no doubt which it was.
_SCALING_OF_ONE = 0.05  # Further from 0 and 1 than this, two values are probabilities.
_VALUES_PER_LABEL = 2  # A scale factor moves each label to a value or two near it. Interpolation makes many.
_MOST_MASK_VALUES = 3  # A mask near 0 and 1 with more values than this was never binary.
_UNLABELLED = (-1, -100)  # The second is what PyTorch's losses ignore.
_SAMPLED_FROM = 1 << 20  # Voxels. Fewer whole numbers are scanned sooner than they are sampled.
_FEWEST_SHADES = 3  # Fewer values make no ramp from one level to the next.
_WHITE_SHARE = 0.1  # Of a volume's foreground. With less, 255 is one label among others, and no blurred mask's inside.
_UNANIMOUS = 0.5  # Of the foreground. Models agree on more of it, and noise has less in any one class.
_NEARLY_ALL = 0.9  # Of a border. Shapes that touch the edge take less than the rest, and a foreground seldom this much.


def not_finite(name: str) -> InputError:
    return InputError(
        f"{name} holds NaN or infinite values, so it looks like a failed prediction or a resampled image.",
        fix="If they mean background, replace them with 0.",
    )


def examine_values(voxels: Voxels, file: Evidence, protocol: Protocol) -> Evidence:
    """The file's evidence, with what its values show."""
    # A sample settles most probability maps and scans, whose runs would be as many as their voxels.
    if (voxels.is_floating or voxels.size > _SAMPLED_FROM) and not _are_labels(voxels.sample(), protocol):
        return _continuous(voxels, file)
    if not _are_labels(voxels.runs.values, protocol):
        return _continuous(voxels, file)
    return _whole_numbers(voxels, file)


def _are_labels(values: np.ndarray, protocol: Protocol) -> bool:
    """Whether these are whole numbers, or floats near them, of which none is negative unless it is ignored."""
    if values.dtype.kind in "bu":
        return True
    if values.min() < -OVERSHOOT:
        ignored = [label for label in protocol.ignore if isinstance(label, int)]
        if not np.isin(np.rint(values[values < -OVERSHOOT]), ignored).all():
            return False
    if values.dtype.kind != "f":
        return True
    highest = float(values.max())
    if not highest < _LARGEST_FLOAT_LABEL:  # Nor is NaN.
        return False
    error = np.abs(np.rint(values) - values).max()
    if error == 0:
        return True
    if highest <= 1 + OVERSHOOT:
        return bool(error <= _SCALING_OF_ONE and len(np.unique(values)) <= _MOST_MASK_VALUES)
    if error < _ROUNDING:
        return True
    return bool(error <= _SCALING and len(np.unique(values)) <= _VALUES_PER_LABEL * len(np.unique(np.rint(values))))


def look_of_fractions(low: float, high: float, *, are_whole: bool) -> Look:
    """What values that are no labels look like, by their range."""
    if low <= CT_AIR:
        return Look.SCAN
    if are_whole and low in _UNLABELLED:
        return Look.UNLABELLED
    if low >= -OVERSHOOT and high <= 1 + OVERSHOOT:
        return Look.PROBABILITIES
    if low < 0:
        return Look.SIGNED
    return Look.FRACTIONS


def _continuous(voxels: Voxels, file: Evidence) -> Evidence:
    """The evidence of values that are no labels."""
    low, high = voxels.extremes()
    if not np.isfinite([low, high]).all():
        raise not_finite(file.name)
    are_whole = low in _UNLABELLED and not (voxels.sample() % 1).any()
    file = file._replace(look=look_of_fractions(low, high, are_whole=are_whole), low=low, high=high)
    spans_black_to_white = low >= -high * OVERSHOOT and WHITE / 2 < high <= WHITE * (1 + OVERSHOOT)
    if not spans_black_to_white:
        return file
    # A mask of 0 and 255 that was resized, or scores that were multiplied by 255, and that stayed floats.
    greys = _whole_numbers(Voxels(np.rint(voxels.array.clip(0, WHITE)).astype(np.uint8)), file)
    if greys.look is Look.SHADED:
        return greys._replace(is_rounded=True)
    return file._replace(is_graded=greys.is_graded)


def _whole_numbers(voxels: Voxels, file: Evidence) -> Evidence:
    """The evidence of whole numbers, which may be labels, shades of grey or a scan's intensities."""
    runs = voxels.whole_runs
    low = float(runs.values.min())
    high = float(runs.values.max())
    is_rounded = runs is not voxels.runs and not np.array_equal(runs.values, voxels.runs.values)
    is_noisy = not file.is_indexed and high - low > FEW_VALUES and textures.is_like_a_scan(runs)
    is_grey = low >= 0 and (high <= WHITE or WHITES[1] / 2 < high <= WHITES[1])
    if is_noisy and not is_grey:
        return file._replace(look=Look.SCAN, low=low, high=high)

    if high - low >= MOST_STRUCTURES:
        check_countable(voxels, file.name)
    masks = voxels.masks
    values = tuple(islice(masks, FEW_VALUES))
    file = file._replace(
        look=Look.WHOLE, low=low, high=high, values=values, value_count=len(masks), drawn=values, is_rounded=is_rounded
    )
    if len(masks) > 1 and is_grey and not (file.is_indexed or file.is_colour):
        file = _with_texture(voxels, file, is_noisy=is_noisy)
    return file


def check_countable(voxels: Voxels, name: str) -> None:
    """Refuse values that are too many or too large for each to become a structure."""
    values = voxels.whole_runs.values
    if values.dtype.kind == "f" and not np.abs(values).max() < _LARGEST_FLOAT_LABEL:
        raise not_finite(name)
    if len(values) > MOST_STRUCTURES:
        check_structures(len(np.unique(values)) - 1, name)


def _with_texture(voxels: Voxels, file: Evidence, *, is_noisy: bool) -> Evidence:
    """The evidence with whether several values in the range of greys are labels, or the shades of something else."""
    white = _white_of(file)
    masks = voxels.masks
    is_shaded = file.is_lossy
    is_graded = False
    if file.value_count >= _FEWEST_SHADES:
        shading = textures.shading(voxels.whole_runs, _FEWEST_SHADES)
        are_votes = shading.has_rims and file.high < DARKEST_GREY and _share(masks, max(masks)) > _UNANIMOUS
        is_graded = shading.is_graded or are_votes
        is_shaded |= shading.is_blurred and (file.is_picture or _share(masks, white) >= _WHITE_SHARE)
    if is_noisy:
        has_soft_edges = is_shaded or is_graded
        if not has_soft_edges or textures.is_mid_grey_noise(voxels.whole_runs, white):
            return file._replace(look=Look.SCAN)
    if is_shaded:
        return file._replace(look=Look.SHADED, is_graded=is_graded, drawn=textures.areas(masks, voxels.ndim))
    file = file._replace(look=Look.WHOLE, is_graded=is_graded)
    is_small = file.is_picture or file.value_count <= FEW_VALUES // 4
    if is_small and file.high >= DARKEST_GREY and file.value_count <= FEW_VALUES:
        return file._replace(drawn=textures.areas_and_lines(masks))
    return file


def _white_of(file: Evidence) -> int:
    """White in 8 bits, or else in 16."""
    if file.high <= WHITE:
        return WHITE
    return WHITES[1]


def _share(masks: dict[int, Mask], value: int) -> float:
    """The share of the foreground that has this value."""
    if value not in masks:
        return 0
    return masks[value].size / sum(mask.size for mask in masks.values())


def with_border(voxels: Voxels, file: Evidence) -> Evidence:
    """The evidence with the value that surrounds the picture, if one does.

    It must take the whole border or, in a picture of two tones, nearly all of it.
    """
    if file.look not in (Look.WHOLE, Look.SHADED) or file.low == file.high:
        return file
    array = voxels.array
    faces = [np.take(array, (0, -1), axis).ravel() for axis in range(3) if array.shape[axis] > 1]
    around = np.concatenate(faces)
    if file.look is Look.SHADED and not file.is_colour:
        white = _white_of(file)
        around = np.where(around > white / 2, white, 0)
    has_two_tones = file.look is Look.SHADED or len(file.stored_values) == 2
    middle = np.partition(around, len(around) // 2)[len(around) // 2]
    share = np.count_nonzero(around == middle) / len(around)
    needed = _NEARLY_ALL if has_two_tones else 1
    if share >= needed:
        return file._replace(border=round(float(middle)))
    return file
