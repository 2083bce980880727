"""Deciding what kind of values a source's files hold, where they have no channels: labels, or scores of some sort."""

from ....errors import Remedy
from ..evidence import CT_AIR, EVEN_ODDS, OVERSHOOT, Evidence, Look
from ..reading import Holds, Reading
from ..values import DARKEST_GREY
from .greys import as_greys, without_odd_shades
from .pool import Doubt, Pool, is_outvoted
from .setting import ANY_LEVEL, AS_LABELS, GIVE_A_LEVEL, Setting
from .structures import as_whole_numbers
from .thresholds import as_asked

_NO_MASKS = (Look.SCAN, Look.FRACTIONS)


def decide_values(pool: Pool, setting: Setting) -> Reading:
    """The options decide first, and then the evidence. A few files that do not fit are failures, and more a doubt."""
    if setting.protocol.values == "labels":
        is_colour = any(file.is_colour for file in pool.files)
        return Reading(background=setting.background(pool, as_colours=is_colour), is_colour=is_colour)
    reading = as_asked(pool, setting) or _by_evidence(pool, setting)

    misfits = pool.those(lambda file: not reading.fits(file))
    others = len(pool.telling) - len(misfits)
    are_no_masks = all(file.look in _NO_MASKS for file in misfits)
    if is_outvoted(len(misfits), others) or (are_no_masks and len(misfits) <= others):
        return reading
    if others and not are_no_masks:
        raise Doubt(misfits, f"{misfits[0].look_words}, unlike the other files", "Save all in one way.")
    raise _doubt_of_images(misfits, setting)


def _by_evidence(pool: Pool, setting: Setting) -> Reading:
    if pool.are_whole_numbers:
        return as_whole_numbers(pool, setting)
    if pool.looking(Look.UNLABELLED):
        return _by_evidence(_without_unlabelled(pool, setting), setting)
    return (
        as_greys(without_odd_shades(pool), setting)
        or _as_logits(pool, setting)
        or _as_probabilities(pool, setting)
        or as_whole_numbers(pool.whole_numbers, setting)
    )


def _without_unlabelled(pool: Pool, setting: Setting) -> Pool:
    """Leave a few files with a negative label to fail, and ask about more.

    A training loop has no list of failures, so it is asked about even one.
    """
    marked = pool.looking(Look.UNLABELLED)
    if is_outvoted(len(marked), len(pool.telling) - len(marked)) and not setting.expects_logits:
        return Pool([file for file in pool.files if file.look is not Look.UNLABELLED])
    mark = f"{marked[0].low:g}"
    ignored = ",".join([*map(str, setting.protocol.ignore), mark])
    fix = f"If {mark} marks unlabelled voxels, leave them out."
    raise Doubt(marked, marked[0].look_words, fix, {"ignore": ignored})


def _as_logits(pool: Pool, setting: Setting) -> Reading | None:
    """The reading of a training loop's logits. Any others are asked about, and None means that there are none."""
    signed = pool.looking(Look.SIGNED)
    if setting.expects_logits and pool.low < 0:
        if not signed and pool.high > 1 - OVERSHOOT:
            what = "values just outside 0 to 1, which could be probabilities or logits"
            raise Doubt(pool.telling, what, "Give 0.5 for probabilities, or 0 for logits.", ANY_LEVEL)
        return setting.cut(Holds.LOGITS, 0.0)
    others = pool.looking(Look.WHOLE, Look.SHADED, Look.PROBABILITIES)
    if is_outvoted(len(signed), len(others)):
        return None
    raise Doubt(signed, signed[0].look_words, "Cut logits at 0, which is a probability of 0.5.", {"threshold": 0})


def _as_probabilities(pool: Pool, setting: Setting) -> Reading | None:
    reading = setting.cut(Holds.PROBABILITIES, EVEN_ODDS)
    others = pool.those(lambda file: not reading.fits(file) and file.look is not Look.SCAN)
    if is_outvoted(len(pool.looking(Look.PROBABILITIES)), len(others)):
        return None
    return reading


def _doubt_of_images(files: list[Evidence], setting: Setting) -> Doubt:
    """The doubt about files that are neither labels nor scores of any usual kind."""
    first = files[0]
    if first.low <= CT_AIR:
        return Doubt(files, first.look_words, "Give a scan as the image.")
    if first.look is Look.FRACTIONS:
        fix = "Resample labels by nearest neighbour. If they are scores, give the level that cuts them."
        return Doubt(files, first.look_words, fix, ANY_LEVEL)
    if first.is_lossy and first.high < DARKEST_GREY:
        return Doubt(files, "label numbers that JPEG has blurred", "Save labels as PNG.")
    fixes = ["Give a scan as the image."]
    remedies: list[Remedy] = []
    if not first.is_colour:
        fixes.append(GIVE_A_LEVEL)
        remedies.append(ANY_LEVEL)
    if not setting.wants_one_structure:
        fixes.append("If each value is a label, say so.")
        if first.look is Look.SCAN and setting.partner is None:
            remedies.append({"values": "labels"})
        else:
            remedies.append(AS_LABELS)
    return Doubt(files, first.look_words, " ".join(fixes), *remedies)
