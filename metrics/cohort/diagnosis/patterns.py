"""Errors that recur at the same place of a structure, from case to case.

A zone is a cone around one of the 26 directions out of the structure's box. In one case, a zone is wrong if a quarter
of its points are beyond the tolerance, and beyond one voxel, on one side. That recurs if it is much commoner there
than elsewhere. Thick slices turn a small error into a whole slice or into none, so there it must also be much commoner
than in the zones that meet the slices at the same angle.
"""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas

from .outlines import DIRECTIONS, ZONES, Axes, Outline
from .tables import Diagnosis

FALSE_CLAIMS = 0.01  # The chance of any false claim in a cohort.
ALL_ROUND = "all round"
END_SLICES = "on its thick end slices"
_SIDES = 2  # Too small, and too large.
_WRONG_SHARE = 0.25  # Of a zone's points. Less may be a neighbouring zone's error.
_LEAST_SHARE_OF_CASES = 1 / 3  # A rarer error is no habit of the method.
_LEAST_CHANCE = 0.05  # Of a wrong zone, so that a flawless rest does not make two cases a pattern.
_LEAST_EXCESS = 1.5  # Times the rate elsewhere. In a large cohort, less would be significant but not worth telling.
_MOST_ZONES = 0.7  # The share of zones at which an error has no place.
_FEWEST_ZONES = 7  # That it takes to tell so.
_ELSEWHERE = 0.6  # The cosine below which two zones do not overlap.
_APART = 0.3  # And below which they are told separately.
_SHAPES = 5  # Cases that tell which zones have surface.
_THICK = 1.5  # Times a voxel's shortest side.
_LEAST_THICK_SHARE = 0.1  # Of the cases. Fewer cannot make an error recur.


@dataclass(frozen=True)
class RecurringError:
    """A structure that is too large, or too small, at one ``place`` in ``count`` of ``n`` cases or patients."""

    method: str
    structure: str
    too_large: bool
    place: str
    count: int
    n: int
    cases: tuple[str, ...]


def recurring_errors(diagnosis: Diagnosis, units: pandas.Series | None) -> tuple[RecurringError, ...]:
    """The commonest first. ``units`` names each case's, where several cases are one."""
    level = FALSE_CLAIMS / (_SIDES * len(ZONES) * max(len(diagnosis.outlines), 1))
    found = []
    for (method, structure), outlines in diagnosis.outlines.items():
        shares, unit_of_case = _shares_by_unit(outlines, units)
        layout = _Layout.of(list(outlines.values()))
        for side in range(_SIDES):
            for place, is_wrong in _places(shares, side, level, layout):
                cases = tuple(itertools.compress(outlines, is_wrong[unit_of_case]))
                found.append(
                    RecurringError(method, structure, bool(side), place, int(is_wrong.sum()), len(is_wrong), cases)
                )
    return tuple(sorted(found, key=lambda error: -error.count))


def _shares_by_unit(outlines: Mapping[str, Outline], units: pandas.Series | None) -> tuple[np.ndarray, np.ndarray]:
    """The share of wrong points by unit, side and zone, and the number of each case's unit."""
    shares = np.array([outline.shares for outline in outlines.values()], np.float32)
    if units is None:
        return shares, np.arange(len(shares))
    numbers = pandas.factorize(units[list(outlines)])[0]
    means = pandas.DataFrame(shares.reshape(len(shares), -1)).groupby(numbers).mean().to_numpy()
    return means.reshape(-1, _SIDES, len(ZONES)), numbers


class _Layout(NamedTuple):
    """The words for the ``axes``, those across which voxels are ``thick``, and which zones have ``surface``."""

    axes: Axes
    thick: list[int]
    surface: np.ndarray

    @classmethod
    def of(cls, outlines: Sequence[Outline]) -> "_Layout":
        axes = outlines[0].axes
        sides = np.array([outline.voxel_sides for outline in outlines if len(outline.axes) == len(axes)])
        are_thick = sides >= _THICK * sides.min(axis=1, keepdims=True)
        thick = np.flatnonzero(are_thick.mean(axis=0) >= _LEAST_THICK_SHARE).tolist()
        return cls(axes, thick, np.any([outline.zones_with_surface for outline in outlines[:_SHAPES]], axis=0))


def _places(shares: np.ndarray, side: int, level: float, layout: _Layout) -> Iterator[tuple[str, np.ndarray]]:
    """Each place at which one side's error recurs, and in which cases. ``shares`` is by case, side and zone."""
    wrong = shares >= _WRONG_SHARE
    axes, thick, surface = layout
    if surface.sum() >= _FEWEST_ZONES:
        everywhere = wrong[:, side, surface].mean(axis=1) > _MOST_ZONES
        if _recurs(everywhere, wrong[:, 1 - side].mean(), level):
            yield ALL_ROUND, everywhere
            return
    rates = wrong[:, side].mean(axis=0)
    tilts = np.abs(DIRECTIONS[:, thick])
    told: list[int] = []
    for zone in np.argsort(-shares[:, side].mean(axis=0), kind="stable"):
        if rates[zone] < _LEAST_SHARE_OF_CASES or (DIRECTIONS[told] @ DIRECTIONS[zone] >= _APART).any():
            continue
        elsewhere = (DIRECTIONS @ DIRECTIONS[zone] < _ELSEWHERE) & surface
        alike = elsewhere & np.isclose(tilts, tilts[zone]).all(axis=1)
        chance = max(_mean(rates[elsewhere]), _mean(rates[alike]), wrong[:, 1 - side, zone].mean())
        if _recurs(wrong[:, side, zone], chance, level):
            told.append(zone)
            yield _named(zone, axes), wrong[:, side, zone]

    if len(thick) == 1 and len(axes) == 3 and not tilts[told].any():
        ends = tilts[:, 0] == 1
        chance = max(_mean(rates[(tilts[:, 0] == 0) & surface]), wrong[:, 1 - side, ends].mean())
        at_either_end = np.logical_or(*wrong[:, side, ends].T)
        if _recurs(at_either_end, 1 - (1 - chance) ** 2, level):
            yield END_SLICES, at_either_end


def _mean(rates: np.ndarray) -> float:
    return float(rates.mean()) if len(rates) else 0


def _named(zone: int, axes: Axes) -> str:
    words = [names[int(step > 0)] for names, step in zip(axes, ZONES[zone], strict=False) if step]
    if len(axes) == 3:
        words.reverse()  # As anatomists say it: superior anterior right.
    return f"at the {' '.join(words)} {'end' if len(words) == 1 else 'side'}"


def _recurs(flags: np.ndarray, chance: float, level: float) -> bool:
    from scipy.special import bdtrc

    is_common = flags.mean() >= _LEAST_SHARE_OF_CASES and flags.mean() > _LEAST_EXCESS * chance
    return bool(is_common and bdtrc(flags.sum() - 1, len(flags), max(chance, _LEAST_CHANCE)) < level)
