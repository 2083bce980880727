"""The reading that a threshold asks for. One that is meant for another method leaves finished masks alone."""

from ..evidence import EVEN_ODDS, OVERSHOOT, Look
from ..reading import Holds, Reading
from .pool import Doubt, Pool
from .setting import ANY_LEVEL, Setting


def as_asked(pool: Pool, setting: Setting) -> Reading | None:
    """The reading that the threshold or the kind of values asks for, or None to leave it to the evidence."""
    threshold = setting.protocol.threshold
    are_called_scores = setting.protocol.values == "scores"
    if threshold in (None, "argmax") and not are_called_scores:
        return None
    if any(file.is_colour for file in pool.whole_numbers.files):
        return None

    are_labels = not (are_called_scores or pool.soft) and all(file.look is Look.WHOLE for file in pool.files)
    if threshold == "otsu":
        if are_labels:
            return None
        return setting.cut(Holds.SCORES, "otsu")
    level = threshold if isinstance(threshold, float) else EVEN_ODDS
    if level <= 0:
        return _for_logits(pool, level, setting)
    if are_labels and pool.high <= 1:
        return None
    if level > 1 + OVERSHOOT >= pool.high and pool.looking(Look.PROBABILITIES):
        what = f"probabilities, of which a threshold of {level:g} would select none"
        raise Doubt(pool.telling, what, "Give 0.5 for them.", {"threshold": EVEN_ODDS})
    if level >= 1:
        return setting.cut(Holds.SCORES, level)._replace(background=setting.background(pool.whole_numbers))
    return _for_probabilities(pool, level, setting)


def _for_logits(pool: Pool, level: float, setting: Setting) -> Reading | None:
    """A level of 0 or less is meant for logits. Label maps beside those are left as they are."""
    if pool.low < 0:
        return setting.cut(Holds.LOGITS, level)
    if pool.are_whole_numbers and setting.protocol.values != "scores":
        return None
    what = f"no negative value, so a threshold of {level:g} would select every voxel"
    raise Doubt(pool.telling, what, "For probabilities, give 0.5.", {"threshold": EVEN_ODDS})


def _for_probabilities(pool: Pool, level: float, setting: Setting) -> Reading | None:
    """A level below 1 is a share of white, in files that run from black to white."""
    are_called_scores = setting.protocol.values == "scores"
    may_be_one_structure = are_called_scores or setting.partner is None or setting.wants_one_structure
    if may_be_one_structure and _run_from_black_to_white(pool):
        return setting.cut_greys(pool, level)
    if are_called_scores or not pool.are_whole_numbers:
        if pool.high <= 1 + OVERSHOOT:
            return setting.cut(Holds.PROBABILITIES, level)
        return setting.cut(Holds.SCORES, level)
    if pool.are_masks and len(pool.values) <= 1:
        return None
    what = f"several whole numbers besides 0, which a threshold of {level:g} would merge"
    fix = "If they are labels, give no threshold. If they are scores, give one in their own units."
    raise Doubt(pool.telling, what, fix, ANY_LEVEL)


def _run_from_black_to_white(pool: Pool) -> bool:
    """Whether files show two of three signs of it: they are bright, their edges are soft, they are pictures."""
    is_bright = pool.white / 2 < pool.high <= (1 + OVERSHOOT) * pool.white
    return sum([is_bright, bool(pool.soft), pool.are_pictures]) >= 2
