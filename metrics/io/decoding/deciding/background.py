"""Which value is a source's background. It is 0, unless the user names another or the pictures plainly have one."""

from collections import Counter
from collections.abc import Collection

from ....options import Protocol
from .. import colours
from ..evidence import WHITE, Evidence
from ..values import DARKEST_GREY
from .pool import Doubt, Pool


def shown_values(pool: Pool, *, as_colours: bool) -> set[int]:
    """The values in a source's files, or the colours that they show. 0 is among them if it occurs."""
    if as_colours:
        return {file.colour_of(value) for file in pool.files for value in file.stored_values}
    return {value for file in pool.files for value in file.stored_values}


def usual_border(pool: Pool, *, as_colours: bool) -> int | None:
    """The value around most of the files that have more than one."""

    def border_of(file: Evidence) -> int | None:
        if as_colours and file.border is not None:
            return file.colour_of(file.border)
        return file.border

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
    """A source's background value. It asks if the pictures seem to have another than 0, and none was given.

    ``is_border_elsewhere`` says that the background that was given surrounds the files of some source.
    """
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
    return _background_of_pictures(pool, border, protocol, as_colours=as_colours)


def _background_of_pictures(pool: Pool, border: int | None, protocol: Protocol, *, as_colours: bool) -> int:
    """The background by what the pictures show: their tones, and the value of their usual ``border``."""
    values = shown_values(pool, as_colours=as_colours)
    darker = _darker_of_two(values, as_colours=as_colours)
    if darker is not None and border in (darker, None):
        return darker
    if border is None and len(values) == 1 and as_colours:
        border = next((value for value in values if 0 < colours.brightness(value) < DARKEST_GREY), None)
    if not border:
        return 0
    if protocol.scores_label_0 and protocol.background is None:
        return border
    raise _doubt_of_border(pool, border, as_colours=as_colours)


def _doubt_of_border(pool: Pool, border: int, *, as_colours: bool) -> Doubt:
    written = str(border)
    answer: int | str = border
    if as_colours:
        written = f"#{border:06x}"
        answer = f"0x{border:06x}"
    what = f"the value {written} all around the border, so 0 may not be the background"
    return Doubt(pool.telling, what, "Say which value is.", {"background": answer}, {"background": None})


def _darker_of_two(values: Collection[int], *, as_colours: bool) -> int | None:
    """The darker tone of a mask in two tones. Under a colour map or a GIF's palette, neither may be quite black."""
    if len(values) != 2:
        return None
    if as_colours:
        return min(values, key=colours.brightness)
    darker, brighter = sorted(values)
    if darker < DARKEST_GREY and WHITE - DARKEST_GREY < brighter <= WHITE:
        return darker
    return None
