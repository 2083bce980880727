"""The convention check: whether a method's files would make more sense under another reading, over all its pairs.

It only ever advises. The scores stay those of the reading that the files or the user gave.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..errors import Message, Remedy, counted
from ..kernels.lazy import lazy
from ..options import OPTIONS
from .alternatives import in_words
from .evidence import GIVEN, IMAGES, LABELS, LANDMARKS, LOST, READINGS, UNMOVED, WARPED_LABELS, Trials
from .readings import Options

# Added to each cost, so that a difference too small to matter makes no large ratio.
_FLOORS = {WARPED_LABELS: 0.03, LABELS: 0.03, LANDMARKS: 0.1, IMAGES: 0}
_DISAGREES = 0.05  # 1 less the Dice between given and recomputed warped labels, which may differ in interpolation.
_NO_OVERLAP = 0.95  # 1 less a mean Dice that no working registration ends at, however bad the start.
_HARM = 1.05  # Times the cost before registration.
# Another reading fits if it leaves less than one of these shares of the given reading's cost.
_CLEARLY = 0.7  # Where the given one does harm.
_PLAINLY = 0.4  # Where it does not.
_SURELY = 0.95  # Where the pairs show it with this confidence:
_CONFIDENCE = 0.995
_ALIKE = 1.1  # Costs within this ratio fit alike, unless the pairs tell them apart.
_AS_GOOD = 1.01  # Within this one, the plainer reading comes first.
_TRIMMED = 0.2  # Of the pairs, at each end.
_FEWEST = 3  # Pairs, from which their spread counts.
# The columns of the first two readings.
_AS_GIVEN = 0
_NOT_MOVED = 1


@dataclass(frozen=True)
class Advice:
    """``readings`` are the options for the one that fits best, and for one that fits alike. There may be none."""

    text: str
    readings: tuple[Options, ...] = ()

    @property
    def options(self) -> Options:
        return self.readings[0] if self.readings else {}


def _upper_bound(logs: np.ndarray) -> np.ndarray:
    """The upper confidence bound of each column's mean over the pairs, which are the rows.

    That of the trimmed mean serves where it is lower, so that one failed pair hides nothing.
    """
    if len(logs) < _FEWEST:
        return np.full(logs.shape[1:], np.inf)
    return np.minimum(_trimmed_bound(logs, 0), _trimmed_bound(logs, int(_TRIMMED * len(logs))))


def _trimmed_bound(logs: np.ndarray, cut: int) -> np.ndarray:
    """Tukey and McLaughlin's bound, with so many rows cut from each end. With none cut, it is Student's."""
    from scipy.special import stdtrit

    kept = np.sort(logs, axis=0)[cut : len(logs) - cut]
    error = logs.clip(kept[0], kept[-1]).std(axis=0, ddof=1) * np.sqrt(len(logs)) / len(kept)
    return kept.mean(axis=0) + stdtrit(len(kept) - 1, _CONFIDENCE) * error


@dataclass(frozen=True, eq=False)
class _Pool:
    """The trials of all of a method's pairs.

    ``readings`` are those that every pair allows. For each kind of evidence, ``costs`` has a row for each pair and a
    column for each reading.
    """

    readings: list[str]
    costs: dict[str, np.ndarray]

    @classmethod
    def of(cls, trials: Sequence[Trials]) -> "_Pool":
        common = set(trials[0][READINGS]).intersection(*(pair[READINGS] for pair in trials))
        readings = [key for key in dict.fromkeys(trials[0][READINGS]) if key in common]
        assert readings[_AS_GIVEN] == GIVEN
        assert readings[_NOT_MOVED] == UNMOVED
        costs = {}
        for kind in _FLOORS:
            if rows := [dict(zip(pair[READINGS], pair[kind], strict=True)) for pair in trials if kind in pair]:
                costs[kind] = np.array([[row[key] for key in readings] for row in rows])
        return cls(readings, costs)

    @lazy
    def logs(self) -> dict[str, np.ndarray]:
        """The logarithm of each cost over the given reading's. Below 0, a reading fits better."""
        logs = {}
        for kind, costs in self.costs.items():
            floored = costs + _FLOORS[kind]
            logs[kind] = np.log(floored / floored[:, [_AS_GIVEN]])
        return logs

    def options(self, reading: int) -> Options:
        return json.loads(self.readings[reading])

    def is_harmed(self, kind: str) -> bool:
        """Whether, by this evidence, the given reading is worse than a working registration could be."""
        cost = self.costs[kind][:, _AS_GIVEN].mean()
        if kind == WARPED_LABELS:
            return cost > _DISAGREES
        if kind == IMAGES and LABELS in self.costs:  # A method may rightly follow the labels against the intensities.
            return False
        is_worse_than_unmoved = self.logs[kind][:, _NOT_MOVED].mean() < -np.log(_HARM)
        return is_worse_than_unmoved or (kind == LABELS and cost > _NO_OVERLAP)

    def fitting(self) -> list[int]:
        """The best other reading, or the two that fit alike, the plainer first."""
        better = self._better_readings()
        if not len(better):
            return []
        logs = np.vstack(list(self.logs.values()))
        means = logs.mean(axis=0)[better]
        is_as_good_as_any = means <= means.min() + np.log(_AS_GOOD)
        best = int(better[np.argmax(is_as_good_as_any)])
        for other in better[np.argsort(means, kind="stable")].tolist():
            gaps = logs[:, [best]] - logs[:, [other]]
            # Two formats that mean the same on these grids are one reading.
            is_same = not gaps.any() and self._is_of_landmarks(other) == self._is_of_landmarks(best)
            if not is_same and -gaps.mean() < np.log(_ALIKE) and _upper_bound(gaps)[0] >= 0:
                return sorted([best, other])
        return [best]

    def _better_readings(self) -> np.ndarray:
        """Those that some evidence clearly prefers and none rejects. None count unless one beats doing nothing."""
        is_better, is_useful, is_worse = np.zeros((3, len(self.readings)), bool)
        for kind, logs in self.logs.items():
            means = logs.mean(axis=0)
            is_clear = means < np.log(_CLEARLY if self.is_harmed(kind) else _PLAINLY)
            is_clear |= _upper_bound(logs) < np.log(_SURELY)
            is_better |= is_clear
            is_useful |= is_clear & (means < means[_NOT_MOVED] - np.log(_HARM))
            is_worse |= means > np.log(_ALIKE)
        is_better &= ~is_worse
        is_better[_NOT_MOVED] = False
        if not (is_better & is_useful).any():
            return np.empty(0, int)
        return np.flatnonzero(is_better)

    def _is_of_landmarks(self, reading: int) -> bool:
        option = next(iter(self.options(reading)))
        return not OPTIONS[option].by_method

    def level(self, kind: str, reading: int, unit: str) -> str:
        """A reading's mean cost in words, turned back into the measure that users know."""
        costs = self.costs[kind][:, reading]
        if kind == IMAGES:
            return f"about {np.mean(1 / costs):.2f}"
        if kind != LANDMARKS:
            return f"about {1 - costs.mean():.2f}"
        if costs.max() < LOST:
            return f"{costs.mean():,.2f} {unit}"
        return "nowhere"


_MEASURES = {LABELS: "mean Dice", LANDMARKS: "mean TRE", IMAGES: "mutual information"}


def advise(method: str, trials: Sequence[Trials], unit: str, *, is_alone: bool) -> Advice | None:
    """The advice from the trials on each of a method's pairs. If it ``is_alone``, the options need not name it."""
    trials = list(filter(None, trials))
    if not trials:
        return None
    pool = _Pool.of(trials)
    if fitting := pool.fitting():
        readings = tuple(map(pool.options, fitting))
        remedies = [_remedy(options, method, is_alone=is_alone) for options in readings]
        return Advice(Message(_recommendation(pool, fitting, method, unit), *remedies), readings)
    if harmed := next(filter(pool.is_harmed, pool.costs), None):
        return Advice(f"{_as_given(pool, harmed, method, unit)} No other reading of its files fits clearly better.")
    return None


def _as_given(pool: _Pool, kind: str, method: str, unit: str) -> str:
    """A sentence on how the method does under the given reading, by one kind of evidence."""
    count = len(pool.costs[kind])
    over = f"Over {counted(count, 'pair')}, " if count > 1 else ""
    given = pool.level(kind, _AS_GIVEN, unit)
    if kind == WARPED_LABELS:
        opening = f"{over}the" if over else "The"
        return f"{opening} transform of {method} disagrees with its warped labels (mean Dice {given})."
    unmoved = pool.level(kind, _NOT_MOVED, unit)
    return f"{over}{method} takes the {_MEASURES[kind]} from {unmoved} to {given}."


def _recommendation(pool: _Pool, fitting: list[int], method: str, unit: str) -> str:
    """What the fitting readings would change, by the kind of evidence that speaks most for the first."""
    best, *alike = fitting
    kind = min(pool.logs, key=lambda kind: pool.logs[kind][:, best].mean())
    outcome = pool.level(kind, best, unit)
    if len(pool.costs[kind]) > 1:
        outcome += f", and better in {(pool.logs[kind][:, best] < 0).sum()} of them"
    sentences = [_as_given(pool, kind, method, unit), f"With {in_words(pool.options(best))}, it would be {outcome}."]
    for other in alike:
        level = pool.level(kind, other, unit)
        sentences.append(f"With {in_words(pool.options(other))}, it fits alike ({level}), so ask the tool's manual.")
    sentences.append("The scores are for the reading that was given.")
    return " ".join(sentences)


def _remedy(options: Options, method: str, *, is_alone: bool) -> Remedy:
    """The options as they are where that would do, and otherwise for this method by name."""
    suit_a_lone_method = is_alone and all(options.values()) and "matrix_format" not in options
    concern_all_methods = not any(OPTIONS[name].by_method for name in options)
    if suit_a_lone_method or concern_all_methods:
        return options
    return {"by_method": {method: options}}
