"""The greys or colours that were drawn, in pictures that also have strays or blurred edges."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable
from itertools import pairwise

from .. import colours
from ..evidence import WHITE, Look
from ..values import DARKEST_GREY
from .pool import Pool

APART = 16  # Greys that are meant to be seen lie at least this far apart. Closer values are label numbers.
_MOST_LEVELS = 10  # The eye tells few greys apart, so more are label numbers.


def _are_apart(levels: Iterable[int]) -> bool:
    return all(high - low >= APART for low, high in pairwise(sorted({0, *levels})))


def _with_blurred(levels: set[int], pool: Pool, are_apart: Callable[[int, int], bool]) -> set[int]:
    """Add the levels of the blurred files' areas. Compression scatters a level, so its commonest value is taken."""
    counts: Counter[int] = Counter()
    for file in pool.looking(Look.SHADED):
        counts.update({value: len(file.drawn) - place for place, value in enumerate(file.drawn)})
    found = set(levels)
    for value in sorted(counts, key=lambda value: (-counts[value], value)):
        if all(are_apart(value, level) for level in found):
            found.add(value)
    return found


def _rungs(levels: set[int], values: Collection[int]) -> set[int]:
    """Classes are often drawn in even steps. A value on such a step is a class, however few its pixels."""
    step = min(high - low for low, high in pairwise(sorted(levels)))
    are_even = all(level % step == 0 for level in levels)
    return {value for value in values if are_even and value % step == 0}


def grey_levels(pool: Pool, drawn_elsewhere: Collection[int], of_references: Collection[int]) -> tuple[int, ...]:
    """The greys that were drawn, from 0 upwards. There are none if each value is a label of its own.

    A value that is ``drawn_elsewhere`` is no stray. A blur goes to the levels ``of_references`` before any others.
    """
    is_blurred = bool(pool.looking(Look.SHADED))
    if not (DARKEST_GREY <= pool.high <= WHITE and (pool.are_pictures or is_blurred)):
        return ()
    levels = {0, *pool.drawn}
    if not is_blurred:
        levels |= pool.values.intersection(drawn_elsewhere)
    if not _are_apart(levels):
        return ()
    if is_blurred:
        together = {*levels, *of_references}
        if _are_apart(together) and max(together) <= WHITE:
            levels = together
        levels = _with_blurred(levels, pool, lambda value, level: abs(value - level) >= APART)
    if _lacks_white(levels, pool):
        levels.add(WHITE)
    if not is_blurred:
        levels |= _rungs(levels, pool.values)
    if len(levels) > _MOST_LEVELS or not (is_blurred or pool.values - levels):
        return ()
    return tuple(sorted(levels))


def _lacks_white(levels: set[int], pool: Pool) -> bool:
    """Whether white was drawn but fills no area. Lines too thin to have an inside still come near it."""
    nearly_white = WHITE - APART
    return max(levels) <= nearly_white and (pool.high > nearly_white or len(levels) == 1)


def colour_levels(pool: Pool, drawn_elsewhere: Collection[int]) -> tuple[int, ...]:
    """The colours that were drawn, to which blurred ones go. There are none unless a file is blurred."""
    if not any(file.is_colour for file in pool.looking(Look.SHADED)):
        return ()
    sharp = {file.colour_of(value) for file in pool.looking(Look.WHOLE) for value in file.values}
    blurred = Pool([file for file in pool.files if file.is_colour])
    levels = _with_blurred(
        {0, *sharp, *drawn_elsewhere}, blurred, lambda value, level: colours.distance(value, level) >= colours.APART
    )
    return tuple(sorted(levels))
