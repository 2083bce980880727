"""Deciding what a source's axes are: which of them is channels, what those mean, and how the rest lie."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from ...options import Protocol
from .channels import FEW_CHANNELS
from .decide_values import EVEN_ODDS, Setting, look_words
from .evidence import WHITE, Evidence, Look
from .pool import Doubt, Pool, is_outvoted
from .reading import Holds, Reading
from .values import DARKEST_GREY

_OPEN = "open"  # A file has channels, at either end.
_SILENT = "silent"  # It would serve with channels or without.


class Beside(NamedTuple):
    """A file, with the shape of its reference's space, if that is known, and whether a header places that."""

    file: Evidence
    space: tuple[int, ...] = ()
    has_header: bool = False


def space_of(file: Evidence, channel_axis: int | None) -> tuple[int, ...]:
    """Without the axes of length 1."""
    shape = file.shape
    if channel_axis is not None and file.end(channel_axis):
        shape = shape[1:] if channel_axis == 0 else shape[:-1]
    return tuple(length for length in shape if length > 1)


def _shortest(file: Evidence) -> list[int]:
    return [end.axis for end in file.ends if file.shape[end.axis] < min(space_of(file, end.axis), default=0)]


def space_shown_by(other: Evidence, reference: Evidence) -> tuple[int, ...]:
    """The plane that a reference of three axes must lie in, if the file beside it shows one.

    An empty one-hot slice is also a volume with a sheet across it, until the other side has channels too.
    """
    if len(space := space_of(other, None)) == 2:
        return space
    if len(space) == 3 and any(end.sum_to_one for end in reference.ends):
        for end in other.ends:
            if end.axis in _shortest(other) and (end.sum_to_one or other.look is not Look.WHOLE):
                return space_of(other, end.axis)
    return ()


def _vote(file: Evidence, space: tuple[int, ...], protocol: Protocol) -> int | str | None:
    """The axis that one file takes for channels, if any."""
    if not file.ends:
        return None
    axes, chosen = [end.axis for end in file.ends], protocol.channel_axis
    is_flat = len(protocol.spacing or ()) == 2
    if file.has_channels and len(axes) == 1:
        return axes[0]
    if not (file.has_channels or is_flat or len(space) == 2):
        return None if space else _vote_of_a_volume(file, chosen)
    if chosen in axes:
        return chosen
    fitting = [axis for axis in axes if space_of(file, axis) == space]
    reversed_fitting = [axis for axis in axes if space_of(file, axis) == space[::-1]]
    summing = [end.axis for end in file.ends if end.sum_to_one]
    if not (file.has_channels or is_flat or fitting or summing):
        return None
    by_header = [-1] if file.has_header else []
    for candidates in (fitting, reversed_fitting, summing, by_header, _shortest(file)):
        if len(candidates) == 1:
            return candidates[0]
    return _OPEN


def _vote_of_a_volume(file: Evidence, chosen: int | None) -> int | str | None:
    """Three axes are a volume, unless they are asked to be channels or plainly are."""
    if chosen is not None and file.end(chosen) and (file.is_picture or file.shape[chosen] <= FEW_CHANNELS):
        return chosen
    for end in file.ends:
        if end.sum_to_one and end.axis in _shortest(file):
            return _SILENT if end.only_first_is_used else end.axis  # A flat sheet across a volume also sums to one.
    return None


def decide_channel_axis(files: Sequence[Beside], protocol: Protocol) -> int | None:
    votes = [_vote(one.file, one.space, protocol) for one in files]
    votes = [_SILENT if vote is None and one.file.is_blank else vote for one, vote in zip(files, votes, strict=True)]
    counts = Counter(vote for vote in votes if vote not in (_OPEN, _SILENT))
    if not counts and _OPEN in votes:
        fix = "Say which."
        remedies = {"channel_axis": "first"}, {"channel_axis": "last"}
        what = "channels that could be on the first axis or on the last"
        raise Doubt((one.file for one in files), what, fix, *remedies)
    if not counts:
        return None
    axis = min(counts, key=lambda vote: (-counts[vote], vote is not None, vote))
    assert not isinstance(axis, str)
    odd = [one.file for one, vote in zip(files, votes, strict=True) if vote in counts and vote != axis]
    if odd and not is_outvoted(len(odd), counts[axis]):
        fix = "Save all in one way, or say where the channels are."
        raise Doubt(odd, "channels where the other files have none", fix, {"channel_axis": None})
    return axis


def decide_channels(pool: Pool, axis: int, setting: Setting) -> Reading:
    """Classes with a background, of which each voxel has one; or structures, each of which is cut by itself."""
    protocol = setting.protocol
    pool = Pool([file for file in pool.files if file.end(axis)])
    _check_one_structure_each(pool, axis, setting)
    count = max(file.shape[axis] for file in pool.files)
    has_background = protocol.threshold == "argmax" or _has_background(pool, axis, count, setting)
    holds, level = _cut_of_channels(pool, axis, count, has_background, setting)

    partner = setting.partner
    label = 1 if count - has_background == 1 else None
    if partner and not (protocol.mapping or protocol.instances):
        if label and partner.reading.label is not None:
            label = partner.reading.label
        elif partner.labels and min(partner.labels) >= max(count + 1, DARKEST_GREY):
            what = "channels that are numbered from 1, where the reference has greys or colours"
            fix = "Say which belong together, as the prediction's=the reference's."
            raise Doubt(pool.files, what, fix, {"mapping": None})
    return Reading(holds, level, label, channel_axis=axis, has_background_channel=has_background)


def _check_one_structure_each(pool: Pool, axis: int, setting: Setting) -> None:
    protocol = setting.protocol
    crowded = pool.those(lambda file: (end := file.end(axis)) and end.holds_labels)
    is_cut = protocol.values == "scores" or (isinstance(protocol.threshold, float) and protocol.threshold >= 1)
    if not crowded or is_cut or protocol.threshold == "argmax":
        return
    first = crowded[0]
    if len(first.shape) == 4 and len(first.ends) > 1 and setting.partner is None:
        what = f"{first.shape[axis]} time points, which cannot be scored as one case"
        fix = "Score them as a cohort with a case for each, or choose one."
        raise Doubt(crowded, what, fix, {"frames": "all"}, {"frames": None})
    raise Doubt(crowded, "channels of which one holds several labels", "Save each as a label map of its own.")


def _has_background(pool: Pool, axis: int, count: int, setting: Setting) -> bool:
    """Whether channel 0 is the background: as the reference's is, or else if it has what the others leave."""
    partner = setting.partner
    if partner and partner.channel_count == count:
        return partner.reading.has_background_channel
    ends = [end for file in pool.telling if (end := file.end(axis)) and not end.only_first_is_used]
    if not ends:
        return bool(pool.telling) or bool(partner and count == len(partner.labels) + 1)
    if _are_logits(pool, setting):
        if partner and not partner.channel_count and count in partner.labels:
            return False
        plain = pool.looking(Look.SIGNED, Look.SCAN)
        against = sum(end.leaves_gaps for file in plain if (end := file.end(axis)))
    elif setting.expects_logits and partner and not partner.channel_count and count not in partner.labels:
        against = sum(end.leaves_gaps for end in ends)  # Early in training, a background overlaps the others.
    else:
        against = sum(not end.sum_to_one and (end.leaves_gaps or not end.first_is_apart) for end in ends)
    return not against or is_outvoted(against, len(ends) - against - 1)


def _are_logits(pool: Pool, setting: Setting) -> bool:
    """An untrained network's may all lie near 0."""
    return bool(pool.looking(Look.SIGNED, Look.FRACTIONS, Look.SCAN)) or (setting.expects_logits and pool.low < 0)


def _cut_of_channels(
    pool: Pool, axis: int, count: int, has_background: bool, setting: Setting
) -> tuple[Holds, float | str]:
    threshold, are_masks = setting.protocol.threshold, not pool.those(lambda file: file.look is not Look.WHOLE)
    if threshold in ("argmax", "otsu") and not (are_masks and threshold == "otsu"):
        return Holds.SCORES, threshold
    if are_masks and not (isinstance(threshold, float) and 1 <= threshold <= pool.high):
        are_one_hot = all(end.sum_to_one for file in pool.files if (end := file.end(axis)))
        return Holds.LABELS, "argmax" if has_background and are_one_hot else EVEN_ODDS
    full = WHITE if pool.looking(Look.SHADED) and pool.high > WHITE / 2 else 1
    if isinstance(threshold, float):
        if threshold <= 0 <= pool.low:
            what = f"no negative value, so a threshold of {threshold:g} would select every voxel"
            raise Doubt(pool.telling, what, "Give none for probabilities.", {"threshold": None})
        return Holds.SCORES, threshold * full if threshold < 1 else threshold
    if _are_logits(pool, setting):
        return Holds.LOGITS, _cut_of_logits(pool, count, has_background, setting)
    if pool.looking(Look.SHADED) and full == 1:
        raise Doubt(pool.telling, "channels of low scores", "Give the level that cuts them.", {"threshold": None})
    return Holds.PROBABILITIES if full == 1 else Holds.GREYS, "argmax" if has_background else full / 2


def _cut_of_logits(pool: Pool, count: int, has_background: bool, setting: Setting) -> float | str:
    """A training loop's logits need no question where they are plainly laid out as its references are."""
    partner, files = setting.partner, pool.looking(Look.SIGNED, Look.FRACTIONS, Look.SCAN) or pool.telling
    lacks_a_class = bool(partner and not partner.channel_count and count in partner.labels)
    if lacks_a_class and setting.expects_logits:
        what = f"{count} channels that as classes are labels 0 to {count - 1}, but the reference has {count}"
    elif partner and partner.channel_count not in (0, count) and setting.expects_logits:
        what = f"logits. The reference has {partner.channel_count} channels, and the prediction has {count}"
    elif setting.expects_logits and (has_background or (partner and partner.channel_count)):
        return "argmax" if has_background else 0.0
    else:
        what = "what looks like logits, in channels" if files[0].look is not Look.SCAN else look_words(files[0])
    if has_background and not lacks_a_class:
        raise Doubt(files, what, "If they are classes, take the largest.", {"threshold": "argmax"})
    fix = "If each is a structure, cut them at 0. If they are classes with a background, give argmax."
    raise Doubt(files, what, fix, {"threshold": 0}, {"threshold": None})


def decide_axis_order(files: Sequence[Beside], channel_axis: int | None, protocol: Protocol) -> str | None:
    """Where no two headers place the sides, their shapes may show that one has its axes in reverse order."""
    if protocol.axis_order:
        return protocol.axis_order
    unplaced = [one for one in files if one.space and not (one.has_header and one.file.has_header)]
    same = [one for one in unplaced if space_of(one.file, channel_axis) == one.space != one.space[::-1]]
    turned = [one for one in unplaced if space_of(one.file, channel_axis) == one.space[::-1] != one.space]
    if same:
        is_picture = any(one.file.is_picture and one.has_header for one in same)
        return "same" if is_picture and not turned else None
    if any(one.file.may_be_reversed and one.has_header for one in unplaced):
        return "reversed"
    if any(one.file.is_picture and one.has_header for one in turned):
        return "reversed"  # Tools disagree on whether a picture's rows or its columns are a volume file's first axis.
    if turned and not any(one.file.has_header for one in turned):
        what = "axes that look transposed, and no header accounts for it"
        fix = "SimpleITK's arrays are z, y, x, and nibabel's are x, y, z. If that is the cause, say so."
        raise Doubt((one.file for one in turned), what, fix, {"axis_order": "reversed"})
    return None
