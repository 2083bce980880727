"""Deciding what a source's values are, where its files have no channels: labels, one structure, or scores."""

from typing import NamedTuple

from ...errors import Remedy
from ...options import Protocol
from .decide_background import decide_background, shown_values
from .decide_levels import APART, colour_levels, grey_levels
from .evidence import FEW_VALUES, OVERSHOOT, WHITE, WHITES, Evidence, Look
from .pool import Doubt, Partner, Pool, is_outvoted
from .reading import Holds, Reading
from .values import CT_AIR, DARKEST_GREY

EVEN_ODDS = 0.5  # The probability from which the foreground is the likelier.
_ANY_LEVEL = {"threshold": None}
_GIVE_A_LEVEL = "If they are scores, give the level that cuts them, which is 127.5 for 8 bits."


class Setting(NamedTuple):
    """All that bears on a source besides its own files. The references have no ``partner``.

    ``drawn_elsewhere`` are the greys or colours of the other side's structures. ``is_border_elsewhere`` says that the
    background that was given surrounds some source's files. A training loop ``expects_logits``.
    """

    protocol: Protocol
    partner: Partner | None = None
    drawn_elsewhere: frozenset[int] = frozenset()
    is_border_elsewhere: bool = False
    expects_logits: bool = False

    @property
    def wants_one_structure(self) -> bool:
        """Whether further values of this source could be no structures of the references."""
        return self.partner is not None and self.partner.has_one_structure and not self.protocol.instances

    def background(self, pool: Pool, *, as_colours: bool = False) -> int:
        elsewhere = self.is_border_elsewhere
        return decide_background(pool, self.protocol, as_colours=as_colours, is_border_elsewhere=elsewhere)


def look_words(file: Evidence) -> str:
    """What a file holds, by its own evidence."""
    match file.look:
        case Look.SCAN if file.is_colour:
            return "what looks like a photograph, or a mask whose colours were blurred"
        case Look.SCAN if file.low <= CT_AIR:
            return "what looks like a CT scan, not labels"
        case Look.SCAN:
            return "what looks like an image, not labels"
        case Look.FRACTIONS:
            return "what looks like an image, or labels that were interpolated"
        case Look.SIGNED:
            return "what looks like logits"
        case Look.UNLABELLED:
            return f"the value {file.low:g}, and a label cannot be negative"
        case Look.PROBABILITIES:
            return "probabilities"
        case Look.SHADED:
            return "blurred colours" if file.is_colour else "shades of grey"
    return "one structure" if file.is_mask else "several labels"


def decide_values(pool: Pool, setting: Setting) -> Reading:
    """The options come first. Without any, the kind of file that is not outvoted by those it would not fit."""
    protocol = setting.protocol
    if protocol.values == "labels":
        is_colour = any(file.is_colour for file in pool.files)
        return Reading(background=setting.background(pool, as_colours=is_colour), is_colour=is_colour)
    is_asked = protocol.values == "scores" or protocol.threshold not in (None, "argmax")
    reading = (_as_asked(pool, setting) if is_asked else None) or _by_evidence(pool, setting)

    misfits = pool.those(lambda file: not reading.fits(file))
    others = len(pool.telling) - len(misfits)
    are_no_masks = all(file.look in (Look.SCAN, Look.FRACTIONS) for file in misfits)
    if not misfits or is_outvoted(len(misfits), others) or (are_no_masks and len(misfits) <= others):
        return reading
    raise _unfit(misfits, setting, are_alone=not others)


def _unfit(files: list[Evidence], setting: Setting, *, are_alone: bool) -> Doubt:
    first = files[0]
    if not (are_alone or first.look in (Look.SCAN, Look.FRACTIONS)):
        return Doubt(files, f"{look_words(first)}, unlike the other files", "Save all in one way.")
    if first.low <= CT_AIR:
        return Doubt(files, look_words(first), "Give a scan as the image.")
    if first.look is Look.FRACTIONS:
        fix = "Resample labels by nearest neighbour. If they are scores, give the level that cuts them."
        return Doubt(files, look_words(first), fix, _ANY_LEVEL)
    if first.is_lossy and first.high < DARKEST_GREY:
        return Doubt(files, "label numbers that JPEG has blurred", "Save labels as PNG.")
    fix = "Give a scan as the image."
    remedies: list[Remedy] = []
    if not first.is_colour:
        fix += f" {_GIVE_A_LEVEL}"
        remedies.append(_ANY_LEVEL)
    if setting.partner is None or not setting.wants_one_structure:
        fix += " If each value is a label, say so."
        remedies.append({"values": "labels" if first.look is Look.SCAN and setting.partner is None else None})
    return Doubt(files, look_words(first), fix, *remedies)


def _cut(holds: Holds, level: float | str, setting: Setting, *, own_label: int = 1, background: int = 0) -> Reading:
    """Scores are of the reference's structure, if it has only one."""
    label = own_label
    if setting.partner and len(setting.partner.labels) == 1 and not setting.protocol.mapping:
        (label,) = setting.partner.labels
    return Reading(holds, level, label, background=background)


def _white_of(pool: Pool) -> int:
    return WHITE if pool.high <= (1 + OVERSHOOT) * WHITE else WHITES[1]


def _soft(pool: Pool) -> list[Evidence]:
    return pool.those(lambda file: (file.look is Look.SHADED or file.is_graded) and not file.is_colour)


def _as_asked(pool: Pool, setting: Setting) -> Reading | None:
    """Under a threshold, or as scores. A threshold that is meant for another method leaves finished masks alone."""
    threshold, is_insisted = setting.protocol.threshold, setting.protocol.values == "scores"
    if any(file.is_colour for file in pool.looking(Look.WHOLE, Look.SHADED)):
        return None
    soft = _soft(pool)
    are_sharp = not soft and all(file.look is Look.WHOLE for file in pool.files)
    if threshold == "otsu":
        return None if are_sharp and not is_insisted else _cut(Holds.SCORES, "otsu", setting)

    level = threshold if isinstance(threshold, float) else EVEN_ODDS
    if level <= 0 <= pool.low:
        if all(file.look in (Look.WHOLE, Look.SHADED) for file in pool.files) and not is_insisted:
            return None
        what = f"no negative value, so a threshold of {level:g} would select every voxel"
        raise Doubt(pool.telling, what, "For probabilities, give 0.5.", {"threshold": EVEN_ODDS})
    if level <= 0:
        return _cut(Holds.LOGITS, level, setting)
    if are_sharp and not is_insisted and pool.high <= 1:
        return None
    if level >= 1:
        return _cut(Holds.SCORES, level, setting, background=setting.background(pool.only(Look.WHOLE, Look.SHADED)))

    # A level below 1 is a share of white, in files that run from black to white.
    white = _white_of(pool)
    is_bright = white / 2 < pool.high <= (1 + OVERSHOOT) * white
    are_greys = (soft and pool.are_pictures) or (is_bright and (soft or pool.are_pictures))
    if are_greys and (is_insisted or setting.partner is None or setting.wants_one_structure):
        background = setting.background(pool.only(Look.WHOLE, Look.SHADED))
        return _cut(Holds.GREYS, level * white, setting, own_label=white, background=background)
    if is_insisted or any(file.look not in (Look.WHOLE, Look.SHADED) for file in pool.files):
        return _cut(Holds.PROBABILITIES if pool.high <= 1 + OVERSHOOT else Holds.SCORES, level, setting)
    if pool.are_masks and len(pool.values) <= 1:
        return None
    what = f"several whole numbers besides 0, which a threshold of {level:g} would merge"
    fix = "If they are labels, give no threshold. If they are scores, give one in their own units."
    raise Doubt(pool.telling, what, fix, _ANY_LEVEL)


def _by_evidence(pool: Pool, setting: Setting) -> Reading:
    def prevail(files: list[Evidence], reading: Reading) -> bool:
        """Whether these files speak for the source, and are not a few odd ones."""
        others = pool.those(lambda file: not reading.fits(file) and file.look is not Look.SCAN)
        return bool(files) and not is_outvoted(len(files), len(others))

    whole = pool.only(Look.WHOLE, Look.SHADED)
    if len(whole.files) == len(pool.files):
        return _whole_numbers(whole, setting)
    if unlabelled := pool.looking(Look.UNLABELLED):
        mark = f"{unlabelled[0].low:g}"
        ignored = ",".join([*map(str, setting.protocol.ignore), mark])
        fix = f"If {mark} marks unlabelled voxels, leave them out."
        raise Doubt(unlabelled, look_words(unlabelled[0]), fix, {"ignore": ignored})
    if greys := _greys(_without_odd_shades(pool), setting):
        return greys

    signed = pool.looking(Look.SIGNED)
    if setting.expects_logits and (negative := pool.those(lambda file: file.low < 0)):
        if not signed and pool.high > 1 - OVERSHOOT:
            what = "values just outside 0 to 1, which could be probabilities or logits"
            raise Doubt(negative, what, "Give 0.5 for probabilities, or 0 for logits.", _ANY_LEVEL)
        return _cut(Holds.LOGITS, 0.0, setting)
    if signed and not is_outvoted(len(signed), len(pool.looking(Look.WHOLE, Look.SHADED, Look.PROBABILITIES))):
        fix = "Cut logits at 0, which is a probability of 0.5."
        raise Doubt(signed, look_words(signed[0]), fix, {"threshold": 0})
    probabilities = _cut(Holds.PROBABILITIES, EVEN_ODDS, setting)
    if prevail(pool.looking(Look.PROBABILITIES), probabilities):
        return probabilities
    return _whole_numbers(whole, setting)


def _whole_numbers(pool: Pool, setting: Setting) -> Reading:
    partner, pool = setting.partner, _without_odd_shades(pool)
    if any(file.is_colour for file in pool.files) or _are_greys_among_colours(pool, setting):
        levels = colour_levels(pool, partner.colours if partner and partner.reading.is_colour else ())
        return _structures(pool, setting, levels, as_colours=True)
    if pool.are_masks and pool.values <= {1, *WHITES}:
        return _structures(pool, setting, ())
    if greys := _greys(pool, setting):
        return greys

    is_stored_so = any(file.is_indexed for file in pool.files) or (setting.protocol.instances and not _soft(pool))
    levels = () if is_stored_so else grey_levels(pool, setting.drawn_elsewhere, partner.labels if partner else ())
    is_blurred_in_16_bits = pool.high > WHITE and pool.looking(Look.SHADED)
    if is_blurred_in_16_bits or (len(levels) == 2 and levels[1] > WHITE - APART):
        white = _white_of(pool)
        return _cut(Holds.GREYS, white / 2, setting, own_label=white, background=setting.background(pool))
    return _structures(pool, setting, levels)


def _masks_up_to_1(pool: Pool) -> list[Evidence]:
    """A cut at mid-grey would empty them. Beside an empty reference, they may well be faint scores."""
    return pool.those(lambda file: EVEN_ODDS < file.high <= 1 + OVERSHOOT and file.case_has_structure)


def _without_odd_shades(pool: Pool) -> Pool:
    """One picture among masks of 0 and 1 does not make faint scores of them."""
    if not (bright := pool.those(lambda file: file.high > WHITE / 2)):
        return pool
    masks = len(_masks_up_to_1(pool))
    if not (len(bright) < masks and is_outvoted(len(bright), masks)):
        return pool
    odd = set(bright).intersection(_soft(pool))
    return Pool([file for file in pool.files if file not in odd])


def _are_greys_among_colours(pool: Pool, setting: Setting) -> bool:
    """A colour picture that shows only white and grey is read as a grey one."""
    partner = setting.partner
    if not (partner and partner.reading.is_colour and len(partner.labels) > 1) or setting.protocol.mapping:
        return False
    is_indexed = any(file.is_indexed for file in pool.files)
    return pool.are_pictures and not is_indexed and bool(shown_values(pool, as_colours=True) & partner.labels)


def _greys(pool: Pool, setting: Setting) -> Reading | None:
    """Pictures of scores. Beside references of one structure, values that are no drawn classes can be nothing else."""
    if not setting.wants_one_structure or any(file.is_indexed for file in pool.files):
        return None
    assert setting.partner
    greys = Pool([file for file in pool.files if not file.is_colour and (file.look is not Look.SCAN or file.is_graded)])
    soft, white = _soft(greys), _white_of(greys)
    if not (any(file.high > white / 2 for file in soft) or _are_nearly_binary(greys, setting.partner, white)):
        _check_not_faint(greys.only(Look.WHOLE, Look.SHADED), setting.partner)
        return None

    reaching = greys.those(lambda file: file.high > white / 2)
    if len(_masks_up_to_1(greys)) > len(reaching):
        raise Doubt(
            reaching, "shades of grey, where more of the files hold only values up to 1", "Save all in one way."
        )
    if stepped := greys.those(lambda file: file.is_lossy and len(_bright_areas(file)) > 1):
        raise Doubt(stepped, "several grey levels, where the reference has one structure", _GIVE_A_LEVEL, _ANY_LEVEL)
    background = setting.background(greys.only(Look.WHOLE, Look.SHADED))
    return _cut(Holds.GREYS, white / 2, setting, own_label=white, background=background)


def _bright_areas(file: Evidence) -> set[int]:
    """Roughly, since compression splits a level into several."""
    return {round(value / DARKEST_GREY) for value in file.drawn if value >= DARKEST_GREY}


def _are_nearly_binary(pool: Pool, partner: Partner, white: int) -> bool:
    """Whether files that are black and white have other values, none of which is a class."""
    near = APART * white // WHITE
    if not white - near < pool.high <= white or any(file.look not in (Look.WHOLE, Look.SHADED) for file in pool.files):
        return False
    others = pool.drawn - {white}
    if not pool.are_pictures:
        return not others and all(file.value_count <= FEW_VALUES for file in pool.files)
    is_tinted = len(pool.values) == 2 and pool.low > 0
    return not (is_tinted or others & partner.labels or any(near <= value <= white - near for value in others))


def _check_not_faint(pool: Pool, partner: Partner) -> None:
    """Votes, percentages and the scores of a model that finds nothing all look alike."""
    faint = pool.those(lambda file: file.is_graded or (file.is_picture and file.look is Look.SHADED))
    if faint and (partner.labels or pool.are_pictures):
        what = "low values that run into each other, like votes, percentages or faint scores"
        raise Doubt(faint, what, f"{_GIVE_A_LEVEL} If they are labels, say so.", _ANY_LEVEL, {"values": None})


def _structures(pool: Pool, setting: Setting, levels: tuple[int, ...], *, as_colours: bool = False) -> Reading:
    """Each value is a structure. Where there is only one, it is the references' only one."""
    partner, protocol = setting.partner, setting.protocol
    background = setting.background(pool, as_colours=as_colours)
    is_rounded = any(file.is_rounded for file in pool.files)
    reading = Reading(Holds.LEVELS if levels else Holds.LABELS, None, None, levels, background, as_colours)
    if levels:
        background = _nearest(reading, pool, background)
        reading = reading._replace(background=background)
    labels = labels_of(reading, pool)

    is_two_toned = as_colours or background != 0
    is_binary = pool.are_masks and labels <= {1, *WHITES} and not labels & set(protocol.ignore)
    if not (is_binary or (len(labels) == 1 and is_two_toned and pool.are_pictures) or labels == {0}):
        return reading._replace(is_rounded=is_rounded)
    label = next(iter(labels)) if len(labels) == 1 else 1
    if partner is None:
        return reading._replace(holds=Holds.MASK, label=label if labels else None, is_renumbered=len(labels) > 1)
    are_both_drawn_in_colour = (
        as_colours and partner.reading.is_colour and not (background or partner.reading.background)
    )
    if partner.reading.label is not None and not (protocol.mapping or are_both_drawn_in_colour):
        label = partner.reading.label
    elif partner.labels and len(labels) > 1:
        return reading
    return reading._replace(holds=Holds.MASK, label=label, is_renumbered=bool(labels - {label}))


def _nearest(reading: Reading, pool: Pool, value: int) -> int:
    file = next(file for file in pool.files if file.is_colour == reading.is_colour)
    return reading._replace(background=-1).label_of(file, value) or 0


def labels_of(reading: Reading, pool: Pool) -> set[int]:
    """Those that a source's files hold under a reading, as far as their values are listed."""
    if reading.label is not None:
        return {reading.label}
    if reading.levels and not reading.is_colour:
        return set(reading.levels) - {reading.background}
    if not reading.levels:
        return shown_values(pool, as_colours=reading.is_colour) - {reading.background}
    found = {reading.label_of(file, value) for file in pool.files for value in file.stored_values}
    return {label for label in found if label is not None}


def check_shared(reading: Reading, pool: Pool, setting: Setting) -> None:
    """Label numbers are scored as given. Greys and colours that are none of the reference's are a question."""
    partner, protocol = setting.partner, setting.protocol
    if not (partner and partner.labels and pool.telling) or partner.are_stated:
        return
    if protocol.mapping or protocol.instances or protocol.values == "labels":
        return
    labels = labels_of(reading, pool) - set(protocol.ignore)
    shown = {file.colour_of(value) for file in pool.files if file.is_indexed for value in file.values}
    is_shared = labels & partner.labels or shown & partner.labels or (reading.is_colour and labels & partner.colours)
    is_for_the_eye = max([*labels, *partner.labels]) >= DARKEST_GREY
    if (
        not labels
        or not is_for_the_eye
        or not (pool.are_pictures or partner.are_pictures or reading.holds is Holds.GREYS)
    ):
        return
    if not is_shared and reading.level is None and partner.has_one_structure and not reading.is_colour:
        fix = f"{_GIVE_A_LEVEL} If they are other labels, say so."
        raise Doubt(pool.telling, "values that the reference does not have", fix, _ANY_LEVEL, {"values": None})
    if not is_shared:
        fix = "Say which belong together, as the prediction's=the reference's, or take them as other labels."
        raise Doubt(
            pool.telling, "structures that the reference does not have", fix, {"mapping": None}, {"values": None}
        )
    dim = pool.those(lambda file: file.drawn and not partner.labels.intersection(file.drawn))
    has_classes = any(len(file.drawn) > 1 for file in pool.files)
    if dim and not has_classes and reading.label is None and partner.reading.label in WHITES:
        fix = f"{_GIVE_A_LEVEL} If they are other labels, say so."
        raise Doubt(dim, "values that the reference does not have", fix, _ANY_LEVEL, {"values": None})
