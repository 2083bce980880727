"""Errors that recur at the same place of a structure, from case to case.

A zone is a cone around one of the 26 directions out of the structure's box. In one case, a zone is wrong if a quarter
of its points are beyond the tolerance, and beyond one voxel, on one side. That recurs if it is much commoner there
than elsewhere.
"""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas

from ...errors import counted
from .outlines import DIRECTIONS, ZONES, Axes, Outline
from .tables import Diagnosis

FALSE_CLAIMS = 0.01  # The chance of any false claim in a cohort.
SIDES = ("under-segmented", "over-segmented")
_WRONG_SHARE = 0.25  # Of a zone's points. Less may be a neighbouring zone's error.
_LEAST_SHARE_OF_CASES = 1 / 3  # A rarer error is no habit of the method.
_LEAST_CHANCE = 0.05  # Of a wrong zone, so that a flawless rest does not make two cases a pattern.
_LEAST_EXCESS = 1.5  # Times the rate elsewhere. In a large cohort, less would be significant but not worth telling.
_ALL_ROUND, _FEWEST_ZONES = 0.7, 7  # The share of zones at which an error has no place, and how many it takes to tell.
_ELSEWHERE, _APART = 0.6, 0.3  # Cosines: of zones that do not overlap, and of those that are told separately.


@dataclass(frozen=True, eq=False)
class Patterns:
    """``kinds`` counts each method's failure regions, and ``findings`` has the errors that recur.

    The ``changed`` cases are left out, since their files are no longer the ones that were scored.
    """

    kinds: pandas.DataFrame
    findings: pandas.DataFrame
    changed: tuple[str, ...] = ()

    @classmethod
    def of(cls, diagnosis: Diagnosis, methods: Sequence[str], units: pandas.Series | None, noun: str) -> "Patterns":
        """``units`` names each case's, where several cases are one."""
        level = FALSE_CLAIMS / (len(SIDES) * len(ZONES) * max(len(diagnosis.outlines), 1))
        rows = [
            (*key, *finding)
            for key, outlines in diagnosis.outlines.items()
            for finding in _findings(outlines, level, units, noun)
        ]
        columns = ["method", "structure", "error", "place", "count", "n", "text", "cases"]
        findings = pandas.DataFrame(rows, columns=columns).sort_values("count", ascending=False, kind="stable")
        return cls(diagnosis.kinds(methods), findings.reset_index(drop=True), diagnosis.changed)


def _findings(outlines: Mapping[str, Outline], level: float, units: pandas.Series | None, noun: str) -> Iterator[tuple]:
    shares = np.array([outline.shares for outline in outlines.values()], np.float32)
    numbers = np.arange(len(shares)) if units is None else pandas.factorize(units[list(outlines)])[0]
    if units is not None:
        shares = pandas.DataFrame(shares.reshape(len(shares), -1)).groupby(numbers).mean().to_numpy()
        shares = shares.reshape(-1, len(SIDES), len(ZONES))
    for side, word in enumerate(SIDES):
        for place, flags in _places(shares, side, level, next(iter(outlines.values())).axes):
            text = f"{word} {place} in {flags.sum():,} of {counted(len(flags), noun)}"
            yield word, place, int(flags.sum()), len(flags), text, list(itertools.compress(outlines, flags[numbers]))


def _places(shares: np.ndarray, side: int, level: float, axes: Axes) -> Iterator[tuple[str, np.ndarray]]:
    """Each place at which one side's error recurs, and in which cases. ``shares`` is by case, side and zone."""
    wrong, used = shares >= _WRONG_SHARE, shares.any(axis=(0, 1))
    if used.sum() >= _FEWEST_ZONES:
        everywhere = wrong[:, side, used].mean(axis=1) > _ALL_ROUND
        if _recurs(everywhere, wrong[:, 1 - side].mean(), level):
            yield "all round", everywhere
            return
    rates = wrong[:, side].mean(axis=0)
    told: list[int] = []
    for zone in np.argsort(-shares[:, side].mean(axis=0), kind="stable"):
        if rates[zone] < _LEAST_SHARE_OF_CASES or (DIRECTIONS[told] @ DIRECTIONS[zone] >= _APART).any():
            continue
        elsewhere = (DIRECTIONS @ DIRECTIONS[zone] < _ELSEWHERE) & used
        chance = max(rates[elsewhere].mean() if elsewhere.any() else 0, wrong[:, 1 - side, zone].mean())
        if _recurs(wrong[:, side, zone], chance, level):
            told.append(zone)
            yield _named(zone, axes), wrong[:, side, zone]


def _named(zone: int, axes: Axes) -> str:
    words = [names[int(step > 0)] for names, step in zip(axes, ZONES[zone], strict=False) if step]
    words = words[::-1] if len(axes) == 3 else words
    return f"at the {' '.join(words)} {'end' if len(words) == 1 else 'side'}"


def _recurs(flags: np.ndarray, chance: float, level: float) -> bool:
    from scipy.special import bdtrc

    is_common = flags.mean() >= _LEAST_SHARE_OF_CASES and flags.mean() > _LEAST_EXCESS * chance
    return bool(is_common and bdtrc(flags.sum() - 1, len(flags), max(chance, _LEAST_CHANCE)) < level)
