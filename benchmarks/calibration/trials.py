"""Repeating one simulated study, with nothing to find and with a planted effect, and counting what is claimed."""

import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import stats

_NOISE = 0.001  # The chance that a claim which keeps its level is said to exceed it.


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


class Setting(NamedTuple):
    """One study of ``n`` units. Simulated files go into the ``folder``."""

    random: np.random.Generator
    n: int
    is_planted: bool
    folder: Path


class Trial(NamedTuple):
    """Whether the claim was made in one study, the ``estimate`` that it rests on, and one method's ``mean``."""

    is_claimed: bool | None = None
    estimate: Estimate | None = None
    mean: Estimate | None = None


@dataclass(frozen=True)
class Check:
    """A kind of ``claim`` in studies of one ``design``. At most the share ``level`` of them should make it falsely."""

    claim: str
    design: str
    trial: Callable[[Setting], Trial]
    level: float = 0.05
    studies: int = 500

    def is_exceeded(self, false: float | None, studies: int) -> bool:
        """By more than the noise of so many studies."""
        return false is not None and round(false * studies) > stats.binom.isf(_NOISE, studies, self.level)


class Rates(NamedTuple):
    false: float | None
    power: float | None
    covers: float | None
    mean_covers: float | None


def rates(check: Check, n: int, studies: int, folder: Path) -> Rates:
    """Seeded by the check's words. The planted effect takes half as many studies."""
    random = np.random.default_rng([zlib.crc32(f"{check.claim} {check.design}".encode()), n])
    empty = [check.trial(Setting(random, n, False, folder)) for _ in range(studies)]
    planted = [check.trial(Setting(random, n, True, folder)) for _ in range(studies // 2)]
    return Rates(
        false=_share_claimed(empty),
        power=_share_claimed(planted),
        covers=_coverage([trial.estimate for trial in planted]),
        mean_covers=_coverage([trial.mean for trial in empty]),
    )


def _share_claimed(trials: Sequence[Trial]) -> float | None:
    claims = [trial.is_claimed for trial in trials if trial.is_claimed is not None]
    return float(np.mean(claims)) if claims else None


def _coverage(estimates: Sequence[Estimate | None]) -> float | None:
    """Among the studies that give an interval. The truth is the mean of all studies' estimates."""
    values, lows, highs = np.reshape([one for one in estimates if one], (-1, 3)).T
    is_given = ~np.isnan(lows)
    if not is_given.any():
        return None
    truth = values.mean()
    return float(((lows <= truth) & (truth <= highs))[is_given].mean())
