"""In words: what a method improved in a pair, what it made worse, and where."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..case.result import StructureScores
from ..errors import counted
from ..failures.failure import called
from ..geometry import anatomy
from ..geometry.grid import Grid
from ..masks.mask import pack
from ..scores.catalog import find_metric, length_text
from .pair import WORSE, Pair
from .sides import BEFORE

LANDMARK, FOLD, BETWEEN = "landmark", "fold", "between"
_MOST_NAMED = 3
_LANDMARK_NOISE = 0.1  # In mm or px: a smaller change in a TRE is none.


class Part(NamedTuple):
    """Some words, and what they lead to: a structure, or the worst `LANDMARK`, `FOLD` or fold `BETWEEN` voxels."""

    words: str
    target: StructureScores | str | None = None


def finding(pair: Pair, method: str) -> list[Part]:
    if method == BEFORE:
        return [Part("This is the pair before registration.")]
    sentences = [list(tell(pair, method)) for tell in (_structures, _landmarks, _images, _folds)]
    parts: list[Part] = []
    for sentence in filter(None, sentences):
        parts += [Part(" It " if parts else f"{method} "), *sentence, Part(".")]
    return parts or [Part(f"{method} is shown below.")]


def _change(key: str, before: float, after: float) -> str:
    return f"{find_metric(key).format(before)} → {find_metric(key).format(after)}"


def _structures(pair: Pair, method: str) -> Iterator[Part]:
    before = {one.structure.label: one.score("dice") for one in pair.judged(BEFORE)}
    if not (own := pair.judged(method)):
        return
    gains = {one: one.score("dice") - before.get(one.structure.label, np.nan) for one in own}
    worse = sorted((one for one in own if gains[one] < -WORSE), key=gains.__getitem__)
    weakest = min(own, key=lambda one: one.score("dice"))
    if before:
        yield Part(f"improves {sum(gain > WORSE for gain in gains.values())} of {counted(len(own), 'structure')}, and ")
    if worse:
        yield Part("makes worse ")
        for number, one in enumerate(worse[:_MOST_NAMED]):
            yield from (Part(", " * bool(number)), Part(called(one.structure), one))
            yield Part(f" (Dice {_change('dice', before[one.structure.label], one.score('dice'))})")
        yield Part(f" and {len(worse) - _MOST_NAMED} more" if len(worse) > _MOST_NAMED else "")
    else:
        yield from (Part("fits " if len(own) == 1 else "fits least at "), Part(called(weakest.structure), weakest))
        yield Part(f" (Dice {find_metric('dice').format(weakest.score('dice'))})")


def _landmarks(pair: Pair, method: str) -> Iterator[Part]:
    table = pair.landmarks
    before, after = (table["tre"][table["method"] == one].to_numpy(float) for one in (BEFORE, method))
    if not np.isfinite(after).any():
        return
    nearer, further = (after < before - _LANDMARK_NOISE).sum(), (after > before + _LANDMARK_NOISE).sum()
    name = table["landmark"][table["method"] == method].iloc[np.nanargmax(after)]
    yield Part(f"brings {nearer} of {counted(len(after), 'landmark')} nearer")
    yield Part(f" and {further} further, and leaves " if further else ", and leaves ")
    yield Part(f"landmark {name}" if name.isdecimal() else name, LANDMARK)
    yield Part(f" off by {length_text(np.nanmax(after))} {pair.unit}")


def _images(pair: Pair, method: str) -> Iterator[Part]:
    """Only where nothing better can judge."""
    before, after = (pair.scores.get(one, {}).get("nmi", np.nan) for one in (BEFORE, method))
    if not (pair.judged(method) or method in pair.landed or np.isnan(before + after)):
        how = (
            "more"
            if round(after, 3) > round(before, 3)
            else "less"
            if round(after, 3) < round(before, 3)
            else "no more"
        )
        yield Part(f"makes the images {how} alike (NMI {_change('nmi', before, after)})")


def _folds(pair: Pair, method: str) -> Iterator[Part]:
    scores = pair.scores[method]
    if scores["folding"] > 0 and pair.methods[method].is_linear:
        yield Part("mirrors the image")
    elif scores["folding"] > 0:
        folds = pair.folds(method)
        yield Part(f"folds in {counted(len(folds), 'place')}, " + ("the largest " if len(folds) > 1 else ""))
        yield Part(place_words(pair, method, folds[0].position), FOLD)
    elif scores["ndv"] > 0:
        yield from (Part("folds only "), Part("between voxels", BETWEEN), Part(", which det J misses"))
    elif scores["folding"] == 0 and not pair.methods[method].is_linear:
        yield Part("does not fold")


def place_words(pair: Pair, method: str, position: ArrayLike) -> str:
    """By the fixed structure that holds a point, or else by its side of the image."""
    if aligned := pair.aligned.get(method):
        voxel = np.rint(aligned.grid.to_index(position)).clip(-1, aligned.grid.shape)[None]
        for structure in aligned.structures:
            if structure.reference.contains(pack(voxel, structure.reference.order))[0]:
                return f"in {called(structure)}"
    assert pair.grid
    return side_words(pair.grid, position)


def side_words(grid: Grid, position: ArrayLike) -> str:
    axes = anatomy.anatomical(grid, np.eye(3))
    middle = np.subtract(grid.shape, 1) / 2
    reach = np.maximum(middle @ np.abs(axes), 1e-9)
    side = anatomy.side(anatomy.direction_names(grid), (grid.to_index(position) - middle) @ axes / reach)
    return f"in the image's {side} part" if side else "in the image's middle"
