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
from .evidence import GIVEN, IMAGES, LABELS, LANDMARKS, UNMOVED, WARPED_LABELS, Trials
from .readings import Options, in_words

# Added to each cost, so that a difference too small to matter makes no large ratio.
_FLOORS = {WARPED_LABELS: 0.03, LABELS: 0.03, LANDMARKS: 0.1, IMAGES: 0}
_DISAGREES = 0.05  # 1 less the Dice between given and recomputed warped labels, which may differ in interpolation.
_NO_OVERLAP = 0.95  # 1 less a mean Dice that no working registration ends at, however bad the start.
_HARM = 1.05  # Times the cost before registration.
# Another reading fits if it leaves this share of the cost: where the given one does harm, and where it does not.
_CLEARLY, _PLAINLY = 0.7, 0.4
_SURELY, _CONFIDENCE = 0.95, 0.995  # Or if the pairs show, with this confidence, that it leaves less than this share.
_ALIKE = 1.1  # Costs within this ratio fit alike, unless the pairs tell them apart.
_AS_GOOD = 1.01  # Within this one, the plainer reading comes first.
_TRIMMED = 0.2  # Of the pairs, at each end.
_FEWEST = 3  # Pairs, from which their spread counts.


@dataclass(frozen=True)
class Advice:
    """``readings`` are the options for the one that fits best, and for one that fits alike. There may be none."""

    text: str
    readings: tuple[Options, ...] = ()

    @property
    def options(self) -> Options:
        return self.readings[0] if self.readings else {}


def _upper_bound(logs: np.ndarray) -> np.ndarray:
    """Of the mean over the pairs, which are rows; or of the trimmed mean, so that one failed pair hides nothing."""
    if len(logs) < _FEWEST:
        return np.full(logs.shape[1:], np.inf)
    return np.minimum(_trimmed_bound(logs, 0), _trimmed_bound(logs, int(_TRIMMED * len(logs))))


def _trimmed_bound(logs: np.ndarray, cut: int) -> np.ndarray:
    """Tukey and McLaughlin's, which with nothing cut is Student's."""
    from scipy.special import stdtrit

    kept = np.sort(logs, axis=0)[cut : len(logs) - cut]
    error = logs.clip(kept[0], kept[-1]).std(axis=0, ddof=1) * np.sqrt(len(logs)) / len(kept)
    return kept.mean(axis=0) + stdtrit(len(kept) - 1, _CONFIDENCE) * error


@dataclass(frozen=True, eq=False)
class _Pool:
    """The ``readings`` that all pairs allow, from `GIVEN` and `UNMOVED`. Each kind's ``costs`` are pairs by those."""

    readings: list[str]
    costs: dict[str, np.ndarray]

    @classmethod
    def of(cls, trials: Sequence[Trials]) -> "_Pool":
        common = set(trials[0]["readings"]).intersection(*(one["readings"] for one in trials))
        readings = [key for key in dict.fromkeys(trials[0]["readings"]) if key in common]
        costs = {}
        for kind in _FLOORS:
            if rows := [dict(zip(one["readings"], one[kind], strict=True)) for one in trials if kind in one]:
                costs[kind] = np.array([[row[key] for key in readings] for row in rows])
        return cls(readings, costs)

    @lazy
    def logs(self) -> dict[str, np.ndarray]:
        """Of each cost over the given reading's."""
        return {kind: np.log((own + _FLOORS[kind]) / (own[:, :1] + _FLOORS[kind])) for kind, own in self.costs.items()}

    def is_harmed(self, kind: str) -> bool:
        given, unmoved = self.costs[kind][:, 0].mean(), self.logs[kind][:, 1].mean()
        if kind == WARPED_LABELS:
            return given > _DISAGREES
        if kind == IMAGES and LABELS in self.costs:  # A method may rightly follow the labels against the intensities.
            return False
        return unmoved < -np.log(_HARM) or (kind == LABELS and given > _NO_OVERLAP)

    def fitting(self) -> list[int]:
        """The best reading, or the two that fit alike, the plainer first. The best must beat doing nothing, too."""
        is_better, is_useful, is_worse = np.zeros((3, len(self.readings)), bool)
        for kind, logs in self.logs.items():
            means = logs.mean(axis=0)
            is_clear = means < np.log(_CLEARLY if self.is_harmed(kind) else _PLAINLY)
            is_clear |= _upper_bound(logs) < np.log(_SURELY)
            is_better |= is_clear
            is_useful |= is_clear & (means < means[1] - np.log(_HARM))
            is_worse |= means > np.log(_ALIKE)
        found = np.flatnonzero(is_better & ~is_worse)
        found = found[found != 1]
        if not is_useful[found].any():
            return []
        logs = np.vstack(list(self.logs.values()))
        means = logs.mean(axis=0)
        best = int(found[np.argmax(means[found] <= means[found].min() + np.log(_AS_GOOD))])
        for other in found[np.argsort(means[found], kind="stable")].tolist():
            gaps = logs[:, [best]] - logs[:, [other]]
            # Two formats that mean the same on these grids are one reading.
            is_same = not gaps.any() and self.is_of_landmarks(other) == self.is_of_landmarks(best)
            if not is_same and -gaps.mean() < np.log(_ALIKE) and _upper_bound(gaps)[0] >= 0:
                return sorted([best, other])
        return [best]

    def is_of_landmarks(self, number: int) -> bool:
        return not OPTIONS[next(iter(json.loads(self.readings[number])))].by_method

    def level(self, kind: str, number: int, unit: str) -> str:
        costs = self.costs[kind][:, number]
        if kind == LANDMARKS:
            return f"{costs.mean():,.2f} {unit}" if costs.max() < 1e6 else "nowhere"
        return f"about {np.mean(1 / costs) if kind == IMAGES else 1 - costs.mean():.2f}"


_MEASURES = {WARPED_LABELS: "mean Dice", LABELS: "mean Dice", LANDMARKS: "mean TRE", IMAGES: "mutual information"}


def advise(method: str, trials: Sequence[Trials], unit: str, *, is_alone: bool) -> Advice | None:
    """From the trials on each of a method's pairs. If it ``is_alone``, the options need not name it."""
    if not (trials := list(filter(None, trials))):
        return None
    pool = _Pool.of(trials)
    assert pool.readings[:2] == [GIVEN, UNMOVED]
    found, harmed = pool.fitting(), [kind for kind in pool.costs if pool.is_harmed(kind)]
    if not (found or harmed):
        return None
    kind = min(pool.logs, key=lambda kind: pool.logs[kind][:, found[0]].mean()) if found else harmed[0]
    count, (given, unmoved) = len(pool.costs[kind]), (pool.level(kind, number, unit) for number in (0, 1))
    over = f"Over {counted(count, 'pair')}, " if count > 1 else ""
    sentences = [f"{over}{method} takes the {_MEASURES[kind]} from {unmoved} to {given}."]
    if kind == WARPED_LABELS:
        sentences = [f"{over}{'t' if over else 'T'}he transform of {method} disagrees with {kind} (mean Dice {given})."]
    if not found:
        return Advice(f"{sentences[0]} No other reading of its files fits clearly better.")

    readings = tuple(json.loads(pool.readings[number]) for number in found)
    wins = f", and better in {(pool.logs[kind][:, found[0]] < 0).sum()} of them" if count > 1 else ""
    sentences.append(f"With {in_words(readings[0])}, it would be {pool.level(kind, found[0], unit)}{wins}.")
    if len(found) > 1:
        level = pool.level(kind, found[1], unit)
        sentences.append(f"With {in_words(readings[1])}, it fits alike ({level}), so ask the tool's manual.")
    sentences.append("The scores are for the reading that was given.")

    def remedy(options: Options) -> Remedy:
        is_plain = is_alone and all(options.values()) and "matrix_format" not in options
        is_common = not any(OPTIONS[name].by_method for name in options)
        return options if is_plain or is_common else {"by_method": {method: options}}

    return Advice(Message(" ".join(sentences), *map(remedy, readings)), readings)
