"""Whether a source's files are pictures of scores, some of which may be faint and some nearly binary."""

from ..evidence import EVEN_ODDS, FEW_VALUES, OVERSHOOT, WHITE, Evidence, Look
from ..reading import Reading
from ..values import DARKEST_GREY
from .levels import APART
from .pool import Doubt, Pool, is_outvoted
from .setting import ANY_LEVEL, AS_LABELS, GIVE_A_LEVEL, Partner, Setting


def as_greys(pool: Pool, setting: Setting) -> Reading | None:
    """The reading of files as pictures of scores, or None if they are not.

    Beside references of one structure, values that are no drawn classes can be nothing but scores.
    """
    partner = setting.partner
    if partner is None or not setting.wants_one_structure or pool.are_indexed:
        return None
    greys = Pool([file for file in pool.files if _may_show_scores(file)])
    bright = greys.those(lambda file: file.high > greys.white / 2)
    look_like_scores = bool(set(bright) & set(greys.soft)) or _are_nearly_binary(greys, partner)
    if not look_like_scores:
        _check_not_faint(greys.whole_numbers, partner)
        return None
    if len(_masks_up_to_1(greys)) > len(bright):
        raise Doubt(bright, "shades of grey, where more files hold only values up to 1", "Save all in one way.")
    if stepped := greys.those(_has_compressed_classes):
        raise Doubt(stepped, "several grey levels, where the reference has one structure", GIVE_A_LEVEL, ANY_LEVEL)
    return setting.cut_greys(greys, EVEN_ODDS)


def _may_show_scores(file: Evidence) -> bool:
    """Not if it is in colour, nor if it looks like a scan and has no gradients."""
    if file.is_colour:
        return False
    return file.look is not Look.SCAN or file.is_graded


def without_odd_shades(pool: Pool) -> Pool:
    """The pool without the odd picture of scores among masks of 0 and 1, which would make them all faint scores."""
    if not (bright := pool.those(lambda file: file.high > WHITE / 2)):
        return pool
    masks = len(_masks_up_to_1(pool))
    if len(bright) >= masks or not is_outvoted(len(bright), masks):
        return pool
    odd = set(bright).intersection(pool.soft)
    return Pool([file for file in pool.files if file not in odd])


def _masks_up_to_1(pool: Pool) -> list[Evidence]:
    """The files that a cut at mid-grey would empty. Beside an empty reference, they may well be faint scores."""
    return pool.those(lambda file: EVEN_ODDS < file.high <= 1 + OVERSHOOT and file.case_has_structure)


def _has_compressed_classes(file: Evidence) -> bool:
    """Whether a JPEG has several bright areas. They are counted roughly, since compression splits a level."""
    areas = {round(value / DARKEST_GREY) for value in file.drawn if value >= DARKEST_GREY}
    return file.is_lossy and len(areas) > 1


def _are_nearly_binary(pool: Pool, partner: Partner) -> bool:
    """Whether files that are black and white have other values, none of which is a class."""
    white = pool.white
    near = APART * white // WHITE
    reaches_white = white - near < pool.high <= white
    if not (reaches_white and pool.are_whole_numbers):
        return False
    others = pool.drawn - {white}
    if not pool.are_pictures:
        return not others and all(file.value_count <= FEW_VALUES for file in pool.files)
    is_tinted = len(pool.values) == 2 and pool.low > 0
    has_a_class = bool(others & partner.labels) or any(near <= value <= white - near for value in others)
    return not (is_tinted or has_a_class)


def _check_not_faint(pool: Pool, partner: Partner) -> None:
    """Ask about low, soft values: votes, percentages and the scores of a model that finds nothing all look alike."""
    faint = pool.those(lambda file: file.is_graded or (file.is_picture and file.look is Look.SHADED))
    if faint and (partner.labels or pool.are_pictures):
        what = "low values that run into each other, like votes, percentages or faint scores"
        fix = "If they are scores, give half of the highest possible one as the level. If they are labels, say so."
        raise Doubt(faint, what, fix, ANY_LEVEL, AS_LABELS)
