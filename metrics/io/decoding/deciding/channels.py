"""Deciding what a source's channels mean."""

from collections.abc import Sequence
from typing import NamedTuple

from ..evidence import EVEN_ODDS, WHITE, Channels, Evidence, Look
from ..reading import Holds, Reading
from ..values import DARKEST_GREY
from .pool import Doubt, Pool, is_outvoted
from .setting import Setting


class _Cut(NamedTuple):
    """What the channels hold, and the level at which each is cut, or argmax to take the largest."""

    holds: Holds
    level: float | str


def decide_channels(pool: Pool, axis: int, setting: Setting) -> Reading:
    """Channels are classes with a background, of which each voxel has one, or structures that are each cut alone."""
    pool = Pool([file for file in pool.files if file.end(axis)])
    _check_one_structure_each(pool, axis, setting)
    count = max(file.shape[axis] for file in pool.files)
    has_background = setting.protocol.threshold == "argmax" or _has_background(pool, axis, count, setting)
    cut = _cut_of_channels(pool, axis, count, has_background, setting)
    label = _only_label(pool, count, has_background, setting)
    return Reading(cut.holds, cut.level, label, channel_axis=axis, has_background_channel=has_background)


def _only_label(pool: Pool, count: int, has_background: bool, setting: Setting) -> int | None:
    """The label of the channels' structure, if they have only one. It is the references', if they have one too."""
    label = None
    if count - has_background == 1:
        label = 1
    partner = setting.partner
    if not partner or setting.protocol.mapping or setting.protocol.instances:
        return label
    if label and partner.reading.label is not None:
        return partner.reading.label
    if partner.labels and min(partner.labels) >= max(count + 1, DARKEST_GREY):
        what = "channels that are numbered from 1, where the reference has greys or colours"
        fix = "Say which belong together, as the prediction's=the reference's."
        raise Doubt(pool.files, what, fix, {"mapping": None})
    return label


def _channels_of(files: Sequence[Evidence], axis: int) -> list[Channels]:
    return [end for file in files if (end := file.end(axis))]


def _check_one_structure_each(pool: Pool, axis: int, setting: Setting) -> None:
    """Ask about channels that hold several labels each, unless the options say to cut them as scores."""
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
    ends = [end for end in _channels_of(pool.telling, axis) if not end.only_first_is_used]
    if not ends:
        return bool(pool.telling) or bool(partner and count == len(partner.labels) + 1)
    is_beside_label_maps = partner is not None and not partner.channel_count
    if _are_logits(pool, setting):
        if _lacks_a_class(count, setting):
            return False
        against = sum(end.leaves_gaps for end in _channels_of(pool.looking(Look.SIGNED, Look.SCAN), axis))
    elif setting.expects_logits and is_beside_label_maps and not _lacks_a_class(count, setting):
        against = sum(end.leaves_gaps for end in ends)  # Early in training, a background overlaps the others.
    else:
        against = sum(not end.sum_to_one and (end.leaves_gaps or not end.first_is_apart) for end in ends)
    return not against or is_outvoted(against, len(ends) - against - 1)


def _lacks_a_class(count: int, setting: Setting) -> bool:
    """Whether the references' label maps have the label ``count``, which so many classes from 0 would not reach."""
    partner = setting.partner
    return partner is not None and not partner.channel_count and count in partner.labels


def _are_logits(pool: Pool, setting: Setting) -> bool:
    """Whether the channels hold logits. In a training loop any negative value counts, as they may all lie near 0."""
    return bool(pool.looking(Look.SIGNED, Look.FRACTIONS, Look.SCAN)) or (setting.expects_logits and pool.low < 0)


def _cut_of_channels(pool: Pool, axis: int, count: int, has_background: bool, setting: Setting) -> _Cut:
    """The threshold comes first, unless it is meant for scores and these are finished masks."""
    threshold = setting.protocol.threshold
    if threshold == "argmax" or (threshold == "otsu" and not pool.are_masks):
        return _Cut(Holds.SCORES, threshold)
    cuts_masks = isinstance(threshold, float) and 1 <= threshold <= pool.high
    if pool.are_masks and not cuts_masks:
        return _cut_of_masks(pool, axis, has_background)
    if isinstance(threshold, float):
        return _cut_at_threshold(pool, threshold)
    if _are_logits(pool, setting):
        return _Cut(Holds.LOGITS, _cut_of_logits(pool, count, has_background, setting))
    if _have_whole_scores(pool):
        return _cut_of_whole_scores(pool, has_background, setting)
    if has_background:
        return _Cut(Holds.PROBABILITIES, "argmax")
    return _Cut(Holds.PROBABILITIES, EVEN_ODDS)


def _have_whole_scores(pool: Pool) -> bool:
    """Whether some file has whole numbers that are no mask, as scores that were saved in 8 bits are."""
    return any(file.look in (Look.WHOLE, Look.SHADED) and not file.is_mask for file in pool.telling)


def _cut_of_masks(pool: Pool, axis: int, has_background: bool) -> _Cut:
    are_one_hot = all(end.sum_to_one for end in _channels_of(pool.files, axis))
    if has_background and are_one_hot:
        return _Cut(Holds.LABELS, "argmax")
    return _Cut(Holds.LABELS, EVEN_ODDS)


def _cut_at_threshold(pool: Pool, threshold: float) -> _Cut:
    """A threshold below 1 is a share of white, for scores that were saved in 8 bits."""
    if threshold <= 0 <= pool.low:
        what = f"no negative value, so a threshold of {threshold:g} would select every voxel"
        raise Doubt(pool.telling, what, "Give none for probabilities.", {"threshold": None})
    if threshold < 1 and _have_whole_scores(pool) and pool.high > WHITE / 2:
        return _Cut(Holds.SCORES, threshold * WHITE)
    return _Cut(Holds.SCORES, threshold)


def _cut_of_whole_scores(pool: Pool, has_background: bool, setting: Setting) -> _Cut:
    if has_background:
        return _Cut(Holds.SCORES, "argmax")
    if pool.high <= WHITE / 2:
        raise Doubt(pool.telling, "channels of low scores", "Give the level that cuts them.", {"threshold": None})
    if setting.protocol.values == "scores":
        return _Cut(Holds.SCORES, WHITE / 2)
    return _Cut(Holds.GREYS, WHITE / 2)


def _cut_of_logits(pool: Pool, count: int, has_background: bool, setting: Setting) -> float | str:
    """A training loop's logits need no question where they are plainly laid out as its references are."""
    files = pool.looking(Look.SIGNED, Look.FRACTIONS, Look.SCAN) or pool.telling
    lacks_a_class = _lacks_a_class(count, setting)
    reference_channels = setting.partner.channel_count if setting.partner else 0
    what = "what looks like logits, in channels"
    if files[0].look is Look.SCAN:
        what = files[0].look_words
    if setting.expects_logits:
        if lacks_a_class:
            what = f"{count} channels that as classes are labels 0 to {count - 1}, but the reference has {count}"
        elif reference_channels not in (0, count):
            what = f"logits. The reference has {reference_channels} channels, and the prediction has {count}"
        elif has_background:
            return "argmax"
        elif reference_channels:
            return 0.0
    if has_background and not lacks_a_class:
        raise Doubt(files, what, "If they are classes, take the largest.", {"threshold": "argmax"})
    fix = "If each is a structure, cut them at 0. If they are classes with a background, give argmax."
    raise Doubt(files, what, fix, {"threshold": 0}, {"threshold": None})
