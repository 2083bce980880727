"""Whole numbers as structures: which there are, and whether they are the references'."""

from ....errors import listed
from ..evidence import EVEN_ODDS, FEW_VALUES, WHITE, WHITES, Look
from ..reading import Holds, Reading
from ..values import DARKEST_GREY
from .background import shown_values
from .greys import as_greys, without_odd_shades
from .levels import APART, colour_levels, grey_levels
from .pool import Doubt, Pool, is_outvoted
from .setting import ANY_LEVEL, AS_LABELS, GIVE_A_LEVEL, Partner, Setting


def as_whole_numbers(pool: Pool, setting: Setting) -> Reading:
    """Read whole numbers as the first that fits: colours, a mask, scores, a blurred mask, grey levels or labels."""
    partner = setting.partner
    pool = without_odd_shades(pool)
    if any(file.is_colour for file in pool.files) or _are_greys_among_colours(pool, setting):
        reference_colours: frozenset[int] = frozenset()
        if partner and partner.reading.is_colour:
            reference_colours = partner.colours
        return _as_structures(pool, setting, colour_levels(pool, reference_colours), as_colours=True)
    if pool.are_masks and pool.values <= {1, *WHITES}:
        return _as_structures(pool, setting, ())
    if greys := as_greys(pool, setting):
        return greys
    if pool.are_indexed or (setting.protocol.instances and not pool.soft):
        return _as_structures(pool, setting, ())

    reference_labels = partner.labels if partner else ()
    levels = grey_levels(pool, setting.drawn_elsewhere, reference_labels)
    is_black_and_white = len(levels) == 2 and levels[1] > WHITE - APART
    is_blurred_in_16_bits = pool.high > WHITE and pool.looking(Look.SHADED)
    if is_black_and_white or is_blurred_in_16_bits:
        return setting.cut_greys(pool, EVEN_ODDS)
    return _as_structures(pool, setting, levels)


def _are_greys_among_colours(pool: Pool, setting: Setting) -> bool:
    """Whether grey pictures show the references' colours. A colour picture of only white and grey is opened as grey."""
    partner = setting.partner
    if not (partner and partner.reading.is_colour and len(partner.labels) > 1) or setting.protocol.mapping:
        return False
    return pool.are_pictures and not pool.are_indexed and bool(shown_values(pool, as_colours=True) & partner.labels)


def _as_structures(pool: Pool, setting: Setting, levels: tuple[int, ...], *, as_colours: bool = False) -> Reading:
    """The reading in which each value is a structure, or goes to the nearest of the levels."""
    holds = Holds.LEVELS if levels else Holds.LABELS
    reading = Reading(holds, levels=levels, is_colour=as_colours)
    background = reading.nearest_level(setting.background(pool, as_colours=as_colours))
    reading = reading._replace(background=background)
    labels = labels_of(reading, pool)

    is_binary = pool.are_masks and labels <= {1, *WHITES} and labels.isdisjoint(setting.protocol.ignore)
    is_two_toned = len(labels) == 1 and pool.are_pictures and (as_colours or background != 0)
    if is_binary or is_two_toned or labels == {0}:
        return _as_one_structure(reading, labels, setting)
    with_many = len(pool.those(lambda file: file.value_count > FEW_VALUES))
    has_few_labels = bool(with_many) and is_outvoted(with_many, len(pool.telling) - with_many)
    return reading._replace(has_few_labels=has_few_labels, is_rounded=any(file.is_rounded for file in pool.files))


def _as_one_structure(reading: Reading, labels: set[int], setting: Setting) -> Reading:
    """The reading of one structure, whose ``labels`` may differ from file to file.

    It takes the references' label, if they have only one too.
    """
    partner = setting.partner
    label: int | None = 1
    if len(labels) == 1:
        (label,) = labels
    if partner is None:
        if not labels:
            label = None
    elif partner.reading.label is not None and not (setting.protocol.mapping or _are_both_on_black(reading, partner)):
        label = partner.reading.label
    elif partner.labels and len(labels) > 1:
        return reading
    return reading._replace(holds=Holds.MASK, label=label, is_renumbered=bool(labels - {label}))


def _are_both_on_black(reading: Reading, partner: Partner) -> bool:
    """Two colours on black may be two classes. Two tones of a colour map are one structure."""
    return all(one.is_colour and not one.background for one in (reading, partner.reading))


def labels_of(reading: Reading, pool: Pool) -> set[int]:
    """The labels that a source's files hold under a reading, as far as their values are listed."""
    if reading.label is not None:
        return {reading.label}
    if reading.levels and not reading.is_colour:
        return set(reading.levels) - {reading.background}
    shown = shown_values(pool, as_colours=reading.is_colour)
    return set(map(reading.nearest_level, shown)) - {reading.background}


def check_shared(reading: Reading, pool: Pool, setting: Setting) -> None:
    """Ask about greys and colours that are none of the references'. Label numbers are scored as they are given."""
    partner = setting.partner
    protocol = setting.protocol
    if partner is None or partner.are_stated or protocol.mapping or protocol.instances or protocol.values == "labels":
        return
    labels = labels_of(reading, pool) - set(protocol.ignore)
    if not (labels and partner.labels and pool.telling) or _are_label_numbers(reading, labels, pool, partner):
        return

    is_shared = _share_a_structure(reading, labels, pool, partner)
    is_chosen = is_shared and bool(protocol.labels)
    if not is_chosen and _may_be_scores(reading, labels, pool, partner, is_shared=is_shared):
        fix = f"{GIVE_A_LEVEL} If they are other labels, say so."
        raise Doubt(pool.telling, "values that the reference does not have", fix, ANY_LEVEL, AS_LABELS)
    if not is_shared:
        what = "structures that the reference does not have"
        ours = listed(map(reading.written, sorted(labels)))
        theirs = listed(map(partner.reading.written, sorted(partner.labels)))
        fix = f"Say which of {ours} is which of the reference's {theirs}, or take them as other labels."
        raise Doubt(pool.telling, what, fix, {"mapping": None}, AS_LABELS)


def _are_label_numbers(reading: Reading, labels: set[int], pool: Pool, partner: Partner) -> bool:
    """Whether both sides hold numbers, and no greys or colours that were chosen to be seen."""
    are_seen = pool.are_pictures or partner.are_pictures or reading.holds is Holds.GREYS
    return not are_seen or max(labels | partner.labels) < DARKEST_GREY


def _share_a_structure(reading: Reading, labels: set[int], pool: Pool, partner: Partner) -> bool:
    """Whether the sides share a label, or the colour that a palette gives. Blue is no white, though both are 255."""
    are_unlike = reading.is_colour != partner.reading.is_colour and pool.are_pictures and partner.are_pictures
    if (reading.label is not None or not are_unlike) and not labels.isdisjoint(partner.labels):
        return True
    if reading.is_colour:
        return not labels.isdisjoint(partner.colours)
    return not partner.labels.isdisjoint(pool.palette_colours)


def _may_be_scores(reading: Reading, labels: set[int], pool: Pool, partner: Partner, *, is_shared: bool) -> bool:
    """Whether greys beside references of one structure may be scores. The mean of a few masks looks like classes."""
    if reading.level is not None or reading.is_colour or len(partner.labels) > 1 or labels <= partner.labels:
        return False
    if not is_shared or pool.those(lambda file: file.is_graded):
        return True
    with_several = len(pool.those(lambda file: len(file.drawn) > 1))
    is_an_odd_class = with_several and is_outvoted(with_several, len(pool.telling) - with_several)
    return partner.reading.label in WHITES and not is_an_odd_class
