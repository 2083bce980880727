"""Deciding what an array's values are: labels, probabilities, a blurred mask, or no segmentation at all."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...errors import InputError, Message
from ...geometry.limits import MOST_STRUCTURES, check_structures
from ...masks.mask import Mask, Order, ValueRuns
from ...options import Protocol
from .grey_levels import find_levels
from .voxels import Voxels

_OVERSHOOT = 0.25  # Cubic resampling pushes probabilities this far outside [0, 1].
_THRESHOLD = [{"threshold": None}]
_SCORES = {"values": "scores"}
_LARGEST_FLOAT_LABEL = 2.0**63  # Larger ones fit no integer.
EVEN_ODDS = 0.5  # The probability from which the foreground is the likelier.
_OTSU_BINS = 256  # As in scikit-image, so that the level is the same as there.
_SAMPLE = 30_000  # Voxels. Enough to meet a soft edge, and few enough to cost nothing.
_ROUNDING = 0.01  # Storing a label as a float moves it by less than this.
_SCALING = 0.3  # A header's scale factor moves a label by up to this, which leaves no doubt which it was.
_VALUES_PER_LABEL = 2  # A scale factor moves each label to a value or two near it. Interpolation makes many.
_MOST_MASK_VALUES = 3  # A mask near 0 and 1 with more values than this was never binary.
_WHITE = 255
_DARKEST_GREY = 64  # A mask that is drawn to be seen is at least this bright. Lower values are label numbers.
_NEARLY_WHITE = 200  # Smoothing a white mask leaves its brightest value above this.
_UNLABELLED = (-1, -100)  # The second is what PyTorch's losses ignore.
_CT_AIR = -500  # Hounsfield units. Air and lung lie below it, and no logit does.
_SCAN_RUNS = 20_000  # The runs on each side of the middle that are looked at, where a scan shows the body.
_FEWEST_SCAN_RUNS = 200  # Fewer are too few to tell noise from small labels.
_FEWEST_SCAN_VALUES = 48  # Even a scan of low contrast has this many intensities.
_TOUCHING = 0.5  # In a scan, at least this share of runs follow another with no background between.
_SMOOTH_STEP = 0.9  # In standard deviations. Unrelated labels differ by 1.13 on average, and intensities by less.
_SINGLE_VOXELS = 0.6  # Of a scan's runs of one value, more than this share are one voxel long. In an atlas, under half.


class Decoded(NamedTuple):
    """``threshold`` is the level at which scores were cut, if they were."""

    masks: dict[int, Mask]
    order: Order
    notes: tuple[str, ...] = ()
    threshold: float | None = None


def resolve_threshold(threshold: float | str | None, values: Callable[[], np.ndarray]) -> float:
    """The level at or above which a voxel is foreground."""
    if threshold != "otsu":
        return threshold if isinstance(threshold, float) else EVEN_ODDS
    from skimage.filters import threshold_otsu

    array = values()
    if array.min() == array.max():
        return EVEN_ODDS
    counts, edges = np.histogram(array, _OTSU_BINS)
    # Otsu's answer is the last bin of the background, so the level is that bin's upper edge.
    return float(threshold_otsu(hist=(counts, edges[1:])))


def decode(given: np.ndarray | ValueRuns, name: str, protocol: Protocol, *, is_picture: bool = False) -> Decoded:
    """The masks of an array with three axes or of its runs, their order, and notes on what was inferred."""
    voxels = Voxels(given.astype(np.float32) if isinstance(given, np.ndarray) and given.dtype == np.float16 else given)
    if protocol.values == "labels":
        return _as_stored(voxels.runs, name)
    if protocol.values == "scores":
        return _threshold(voxels.array, name, protocol)
    if isinstance(protocol.threshold, float) and protocol.threshold >= 1:  # Below 1, it is for probabilities or logits.
        return _cut_unless_binary(voxels.array, name, protocol)
    if voxels.dtype.kind == "b":
        return Decoded(voxels.runs.by_value(), voxels.runs.order)
    # A sample settles most probability maps and scans, whose runs would be as many as their voxels.
    step = int((voxels.size / _SAMPLE) ** (1 / max(sum(length > 1 for length in voxels.shape), 1))) + 1
    if voxels.dtype.kind != "u" and not _are_labels(voxels.every(step), protocol):
        return _continuous(voxels.array, name, protocol, is_picture)
    value_runs = voxels.runs
    if not _are_labels(value_runs.values, protocol):
        return _continuous(voxels.array, name, protocol, is_picture)
    whole, notes = _rounded(value_runs, name)
    if notes and whole.values.max() <= 1:
        is_soft = np.abs(whole.values - value_runs.values).max() > _ROUNDING
        if is_soft or len(np.unique(value_runs.values)) > _MOST_MASK_VALUES or _has_level(protocol):
            return _continuous(voxels.array, name, protocol, is_picture)
    return _whole_numbers(voxels, whole, name, protocol, is_picture, notes)


def _has_level(protocol: Protocol) -> bool:
    return protocol.threshold == "otsu" or isinstance(protocol.threshold, float)


def _cut_unless_binary(array: np.ndarray, name: str, protocol: Protocol) -> Decoded:
    """A level for one method's votes must not empty another method's finished mask."""
    if protocol.threshold == 1 or array.max() != 1 or not ((array == 0) | (array == 1)).all():
        return _threshold(array, name, protocol)
    mask = Mask.from_array(array == 1)
    note = Message(f"{name} holds only 0 and 1, so it is a mask and was not cut, unless you say otherwise.", _SCORES)
    return Decoded({1: mask}, mask.order, (note,), 1.0)


def _rounded(value_runs: ValueRuns, name: str) -> tuple[ValueRuns, tuple[str, ...]]:
    if value_runs.values.dtype.kind != "f":
        return value_runs, ()
    whole = np.rint(value_runs.values)
    error = np.abs(whole - value_runs.values).max()
    note = f"The labels of {name} are floats up to {error:.2g} from whole numbers, and were rounded."
    return replace(value_runs, values=whole), (note,) if error > 0 else ()


def _as_stored(value_runs: ValueRuns, name: str) -> Decoded:
    if value_runs.values.dtype.kind == "f" and not np.abs(value_runs.values).max() < _LARGEST_FLOAT_LABEL:
        raise _not_finite(name)
    value_runs, notes = _rounded(value_runs, name)
    if len(value_runs.values) > MOST_STRUCTURES:
        check_structures(len(np.unique(value_runs.values)) - 1, name)
    return Decoded(value_runs.by_value(), value_runs.order, notes)


def _not_finite(name: str) -> InputError:
    return InputError(
        f"{name} holds NaN or infinite values, so it looks like a failed prediction or a resampled image.",
        fix="If they mean background, replace them with 0.",
    )


def _are_labels(values: np.ndarray, protocol: Protocol) -> bool:
    ignored = [label for label in protocol.ignore if isinstance(label, int)]
    if values.min() < -_OVERSHOOT and not np.isin(np.rint(values[values < -_OVERSHOOT]), ignored).all():
        return False
    if values.dtype.kind != "f":
        return True
    if not np.isfinite(values).all() or values.max() >= _LARGEST_FLOAT_LABEL:
        return False
    error = np.abs(np.rint(values) - values).max()
    if error < _ROUNDING:
        return True
    return bool(error <= _SCALING and len(np.unique(values)) <= _VALUES_PER_LABEL * len(np.unique(np.rint(values))))


def _whole_numbers(
    voxels: Voxels, value_runs: ValueRuns, name: str, protocol: Protocol, is_picture: bool, notes: tuple[str, ...]
) -> Decoded:
    in_grey_range = _DARKEST_GREY <= value_runs.values.max() <= _WHITE and value_runs.values.min() >= 0
    is_scan = _is_scan(value_runs)
    if in_grey_range or not is_scan:
        masks = value_runs.by_value()
        ndim = 2 if 1 in voxels.shape else 3
        levels = find_levels(masks, voxels.size, ndim, is_picture=is_picture) if in_grey_range else None
        if levels is None and not is_scan:
            check_structures(len(masks), name)
            _check_threshold_fits(len(masks), name, protocol)
            if protocol.threshold == "otsu" and len(masks) > 1:
                notes += (Message(f"{name} holds labels, so it was not cut, unless you say otherwise.", _SCORES),)
            return Decoded(masks, value_runs.order, notes)
        if protocol.threshold == "otsu" and levels is not None and len(levels) == 2:
            return _threshold(voxels.array, name, protocol)
        if levels is not None and (len(levels) == 2 or not isinstance(protocol.threshold, float)):
            if isinstance(protocol.threshold, float) and protocol.threshold > 0:
                return _threshold(voxels.array / np.float32(levels[1]), name, protocol)
            return _snap(value_runs, levels, name)
    if protocol.threshold == "otsu":
        return _threshold(voxels.array, name, protocol)
    if isinstance(protocol.threshold, float):
        _check_threshold_fits(len(np.unique(value_runs.values)) - 1, name, protocol)
    raise InputError(
        f"{name} looks like an image, not a label map: its values run smoothly up to {value_runs.values.max():g}.",
        fix="Give it as the image. If it is a score for each voxel, give a level; if it does hold labels, say so.",
        remedies=[{"threshold": None}, {"values": "labels"}],
    )


def _check_threshold_fits(count: int, name: str, protocol: Protocol) -> None:
    """A probability's or a logit's threshold leaves a binary mask as it is, and would merge the labels of any other."""
    if isinstance(protocol.threshold, float) and count > 1:
        raise InputError(
            f"{name} holds {count} whole numbers besides 0, which a threshold of {protocol.threshold:g} would merge.",
            fix="If they are labels, give no threshold. If they are scores, give one in their own units, or say so.",
            remedies=[{"threshold": None}, {"values": "scores"}],
        )


def _snap(value_runs: ValueRuns, levels: np.ndarray, name: str) -> Decoded:
    nearest = levels[np.searchsorted((levels[1:] + levels[:-1]) / 2, value_runs.values, side="right")]
    moved = np.diff(value_runs.starts)[nearest != value_runs.values].sum()
    note = f"{name} has {moved:,} pixels between its grey levels {', '.join(map(str, levels))}. "
    note += "It was read as one structure, cut at mid-grey." if len(levels) == 2 else "Each went to the nearest level."
    return Decoded(replace(value_runs, values=nearest).by_value(), value_runs.order, (note,))


def _is_scan(value_runs: ValueRuns) -> bool:
    """Whether many values follow each other in short steps, as intensities do and labels do not."""
    if float(value_runs.values.max()) - float(value_runs.values.min()) + 1 < _FEWEST_SCAN_VALUES:
        return False
    middle = len(value_runs.values) // 2
    around = slice(max(middle - _SCAN_RUNS, 0), middle + _SCAN_RUNS)
    values, lengths = value_runs.values[around], np.diff(value_runs.starts[around.start : around.stop + 1])
    if np.count_nonzero(values) < _FEWEST_SCAN_RUNS or (lengths[values != 0] == 1).mean() <= _SINGLE_VOXELS:
        return False
    values = values.astype(float)
    touching = (values[1:] != 0) & (values[:-1] != 0)
    if touching.sum() < _TOUCHING * np.count_nonzero(values) or len(np.unique(values)) < _FEWEST_SCAN_VALUES:
        return False
    return bool(np.abs(np.diff(values))[touching].mean() < _SMOOTH_STEP * values[values != 0].std())


def _continuous(array: np.ndarray, name: str, protocol: Protocol, is_picture: bool) -> Decoded:
    low, high = float(array.min()), float(array.max())
    if not np.isfinite([low, high]).all():
        raise _not_finite(name)
    if _has_level(protocol) or (array.dtype.kind == "f" and -_OVERSHOOT <= low <= high <= 1 + _OVERSHOOT):
        return _threshold(array, name, protocol)
    if low >= -_WHITE * _OVERSHOOT and _NEARLY_WHITE <= high <= _WHITE * (1 + _OVERSHOOT):
        grey = np.rint(array.clip(0, _WHITE)).astype(np.uint8)
        value_runs = ValueRuns.scan(grey)
        levels = find_levels(value_runs.by_value(), array.size, 2 if 1 in array.shape else 3, is_picture=is_picture)
        if levels is not None:
            return _snap(value_runs, levels, name)
    span = f"{name} has values from {low:.4g} to {high:.4g}"
    if low <= _CT_AIR:
        raise InputError(f"{span}, so it looks like a CT scan, not a label map.", fix="Give it as the image.")
    if low in _UNLABELLED and (array == np.rint(array)).all():
        raise InputError(
            f"{span}, and a label cannot be negative.",
            fix=f"If {low:g} marks unlabelled voxels, leave them out.",
            remedies=[{"ignore": f"{low:g}"}],
        )
    if low < 0:
        raise InputError(
            f"{span}, so it looks like logits or an image, not labels.",
            fix="Cut logits at 0, which is a probability of 0.5, or take the largest of exclusive classes.",
            remedies=[{"threshold": 0}, {"threshold": "argmax"}],
        )
    raise InputError(
        f"{span} that are not whole numbers, so it looks like an image, or labels that were interpolated.",
        fix="Resample labels by nearest neighbour. If it is a score for each voxel, give a level.",
        remedies=_THRESHOLD,
    )


def _threshold(array: np.ndarray, name: str, protocol: Protocol) -> Decoded:
    lowest = array.min()
    if not np.isfinite([lowest, array.max()]).all():
        raise _not_finite(name)
    level = resolve_threshold(protocol.threshold, lambda: array.view(np.uint8) if array.dtype == bool else array)
    if level <= 0 <= lowest:
        raise InputError(
            f"{name} has no negative value, so a threshold of {level:g} would select every voxel.",
            fix="For probabilities, give 0.5.",
            remedies=_THRESHOLD,
        )
    mask = Mask.from_array(array >= level)
    how = " (Otsu)" if protocol.threshold == "otsu" else ""
    note = f"{name} holds a score for each voxel, and was thresholded at {level:.4g}{how}."
    return Decoded({1: mask} if mask else {}, mask.order, (note,), level)
