"""In words: what a method improved in a pair, what it made worse, and where."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..case.result import StructureScores
from ..errors import counted
from ..failures.failure import called
from ..geometry import anatomy
from ..geometry.grid import Grid
from ..masks.mask import pack
from ..options import Key
from ..scores.catalog import find_metric, length_text
from .baseline import BEFORE
from .pair import WORSE, Pair

LANDMARK = "landmark"
FOLD = "fold"
BETWEEN = "between"
_MOST_NAMED = 3
_LANDMARK_NOISE = 0.1  # In mm or px: a smaller change in a TRE is none.


class Part(NamedTuple):
    """Some words, and what they lead to: a structure, or the worst `LANDMARK`, `FOLD` or fold `BETWEEN` voxels."""

    words: str
    target: StructureScores | str | None = None


def finding(pair: Pair, method: str) -> list[Part]:
    """A sentence each on the structures, the landmarks, the images and the folds, in parts that a page can link."""
    if method == BEFORE:
        return [Part("This is the pair before registration.")]
    sentences = [list(tell(pair, method)) for tell in (_structures, _landmarks, _images, _folds)]
    parts: list[Part] = []
    for sentence in filter(None, sentences):
        subject = " It " if parts else f"{method} "
        parts += [Part(subject), *sentence, Part(".")]
    return parts or [Part(f"{method} is shown below.")]


def _change(key: str, before: float, after: float) -> str:
    return f"{find_metric(key).format(before)} → {find_metric(key).format(after)}"


def _structures(pair: Pair, method: str) -> Iterator[Part]:
    before = {scored.structure.label: scored.score("dice") for scored in pair.judged(BEFORE)}
    after = {scored: scored.score("dice") for scored in pair.judged(method)}
    if not after:
        return
    gains = {scored: dice - before.get(scored.structure.label, np.nan) for scored, dice in after.items()}
    if before:
        improved = sum(gain > WORSE for gain in gains.values())
        yield Part(f"improves {improved} of {counted(len(after), 'structure')}, and ")
    if worse := [scored for scored, gain in gains.items() if gain < -WORSE]:
        yield from _made_worse(sorted(worse, key=gains.__getitem__), before)
        return
    weakest = min(after, key=after.__getitem__)
    yield Part("fits " if len(after) == 1 else "fits least at ")
    yield Part(called(weakest.structure), weakest)
    yield Part(f" (Dice {find_metric('dice').format(after[weakest])})")


def _made_worse(worst_first: list[StructureScores], dice_before: Mapping[Key, float]) -> Iterator[Part]:
    yield Part("makes worse ")
    for number, scored in enumerate(worst_first[:_MOST_NAMED]):
        if number:
            yield Part(", ")
        yield Part(called(scored.structure), scored)
        yield Part(f" (Dice {_change('dice', dice_before[scored.structure.label], scored.score('dice'))})")
    if len(worst_first) > _MOST_NAMED:
        yield Part(f" and {len(worst_first) - _MOST_NAMED} more")


def _landmarks(pair: Pair, method: str) -> Iterator[Part]:
    table = pair.landmarks
    before = table["tre"][table["method"] == BEFORE].to_numpy(float)
    after = table["tre"][table["method"] == method].to_numpy(float)
    if not np.isfinite(after).any():
        return
    nearer = (after < before - _LANDMARK_NOISE).sum()
    further = (after > before + _LANDMARK_NOISE).sum()
    worst = table["landmark"][table["method"] == method].iloc[np.nanargmax(after)]
    yield Part(f"brings {nearer} of {counted(len(after), 'landmark')} nearer")
    if further:
        yield Part(f" and {further} further")
    yield Part(", and leaves ")
    yield Part(f"landmark {worst}" if worst.isdecimal() else worst, LANDMARK)
    yield Part(f" off by {length_text(np.nanmax(after))} {pair.unit}")


def _images(pair: Pair, method: str) -> Iterator[Part]:
    """Likeness of the images is weak evidence, so it is told only where there are no labels or landmarks."""
    before, after = (pair.scores.get(one, {}).get("nmi", np.nan) for one in (BEFORE, method))
    if pair.judged(method) or method in pair.landed or np.isnan(before + after):
        return
    if round(after, 3) > round(before, 3):
        how = "more"
    elif round(after, 3) < round(before, 3):
        how = "less"
    else:
        how = "no more"
    yield Part(f"makes the images {how} alike (NMI {_change('nmi', before, after)})")


def _folds(pair: Pair, method: str) -> Iterator[Part]:
    scores = pair.scores[method]
    is_linear = pair.methods[method].is_linear
    if scores["folding"] > 0 and is_linear:
        yield Part("mirrors the image")
    elif scores["folding"] > 0:
        folds = pair.folds(method)
        yield Part(f"folds in {counted(len(folds), 'place')}, ")
        if len(folds) > 1:
            yield Part("the largest ")
        yield Part(place_words(pair, method, folds[0].position), FOLD)
    elif scores["ndv"] > 0:
        yield Part("folds only ")
        yield Part("between voxels", BETWEEN)
        yield Part(", which det J misses")
    elif scores["folding"] == 0 and not is_linear:
        yield Part("does not fold")


def place_words(pair: Pair, method: str, position: ArrayLike) -> str:
    """Where a point lies: in the fixed structure that holds it, or else in which part of the image."""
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
    if not side:
        return "in the image's middle"
    return f"in the image's {side} part"
