"""Deciding what a source's channels mean."""

from ..evidence import EVEN_ODDS, WHITE, Look
from ..reading import Holds, Reading
from ..values import DARKEST_GREY
from .pool import Doubt, Pool, is_outvoted
from .setting import Setting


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
    threshold, are_masks = setting.protocol.threshold, pool.are_masks
    shaded = pool.those(lambda file: file.look in (Look.WHOLE, Look.SHADED) and not file.is_mask)
    if threshold in ("argmax", "otsu") and not (are_masks and threshold == "otsu"):
        return Holds.SCORES, threshold
    if are_masks and not (isinstance(threshold, float) and 1 <= threshold <= pool.high):
        are_one_hot = all(end.sum_to_one for file in pool.files if (end := file.end(axis)))
        return Holds.LABELS, "argmax" if has_background and are_one_hot else EVEN_ODDS
    full = WHITE if shaded and pool.high > WHITE / 2 else 1
    if isinstance(threshold, float):
        if threshold <= 0 <= pool.low:
            what = f"no negative value, so a threshold of {threshold:g} would select every voxel"
            raise Doubt(pool.telling, what, "Give none for probabilities.", {"threshold": None})
        return Holds.SCORES, threshold * full if threshold < 1 else threshold
    if _are_logits(pool, setting):
        return Holds.LOGITS, _cut_of_logits(pool, count, has_background, setting)
    if shaded and has_background:
        return Holds.SCORES, "argmax"
    if shaded and full == 1:
        raise Doubt(pool.telling, "channels of low scores", "Give the level that cuts them.", {"threshold": None})
    if setting.protocol.values == "scores" and shaded:
        return Holds.SCORES, full / 2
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
        what = "what looks like logits, in channels" if files[0].look is not Look.SCAN else files[0].look_words
    if has_background and not lacks_a_class:
        raise Doubt(files, what, "If they are classes, take the largest.", {"threshold": "argmax"})
    fix = "If each is a structure, cut them at 0. If they are classes with a background, give argmax."
    raise Doubt(files, what, fix, {"threshold": 0}, {"threshold": None})
