"""Which value is a source's background. It is 0, unless the user names another or the pictures plainly have one."""

from collections import Counter
from collections.abc import Collection

from ....options import Protocol
from .. import colours
from ..evidence import WHITE, Evidence
from ..values import DARKEST_GREY
from .pool import Doubt, Pool


def shown_values(pool: Pool, *, as_colours: bool) -> set[int]:
    """With 0, if it occurs."""
    if as_colours:
        return {file.colour_of(value) for file in pool.files for value in file.stored_values}
    return {value for file in pool.files for value in file.stored_values}


def usual_border(pool: Pool, *, as_colours: bool) -> int | None:
    """The value around most of the files that have more than one."""

    def border_of(file: Evidence) -> int | None:
        return file.colour_of(file.border) if as_colours and file.border is not None else file.border

    borders = Counter(border_of(file) for file in pool.files if file.low != file.high)
    return next((border for border, count in borders.items() if 2 * count > borders.total()), None)


def stored_as(chosen: int, pool: Pool, *, as_colours: bool) -> int | None:
    """The files' value for a background, which may be given as the colour that a grey or an index shows."""
    present = shown_values(pool, as_colours=as_colours) | {usual_border(pool, as_colours=as_colours)}
    if chosen in present:
        return chosen
    if chosen <= WHITE or as_colours:
        return None
    pictures = [file for file in pool.files if file.is_picture]
    for file in pictures:
        for value in (*file.stored_values, file.border or 0):
            if file.colour_of(value) == chosen:
                return value
    return None


def decide_background(pool: Pool, protocol: Protocol, *, as_colours: bool, is_border_elsewhere: bool) -> int:
    """``is_border_elsewhere`` says that the background that was given surrounds the files of some source."""
    if protocol.background == 0 or (protocol.background is None and not pool.are_pictures):
        return 0
    border = usual_border(pool, as_colours=as_colours)
    if protocol.background is not None:
        stored = stored_as(protocol.background, pool, as_colours=as_colours)
        is_meant_for_another = is_border_elsewhere and border == 0
        if stored is not None and not is_meant_for_another:
            return stored
    if not pool.are_pictures or protocol.values == "labels" or border in protocol.ignore:
        return 0

    values = shown_values(pool, as_colours=as_colours)
    if (darker := _darker_of_two(values, as_colours=as_colours)) is not None and border in (darker, None):
        return darker
    if border is None and len(values) == 1 and as_colours:
        border = next((value for value in values if 0 < colours.brightness(value) < DARKEST_GREY), None)
    if not border:
        return 0
    if protocol.scores_label_0 and protocol.background is None:
        return border
    written = f"#{border:06x}" if as_colours else str(border)
    raise Doubt(
        pool.telling,
        f"the value {written} all around the border, so 0 may not be the background",
        "Say which value is.",
        {"background": f"0x{border:06x}" if as_colours else border},
        {"background": None},
    )


def _darker_of_two(values: Collection[int], *, as_colours: bool) -> int | None:
    """Of a mask in two tones, neither of which is quite black, as a colour map or a GIF's palette makes them."""
    if len(values) != 2:
        return None
    if as_colours:
        return min(values, key=colours.brightness)
    darker, brighter = sorted(values)
    return darker if darker < DARKEST_GREY and WHITE - DARKEST_GREY < brighter <= WHITE else None
