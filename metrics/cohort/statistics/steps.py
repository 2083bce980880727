"""Whether post-processing helps or harms."""

from collections.abc import Iterator, Mapping
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from ..values import Values, mean_of

_SAME = 1e-9


class Effect(StrEnum):
    HELPS = "helps"
    HELPS_ON_AVERAGE = "helps on average"
    NO_CHANGE = "no change"
    MIXED = "helps some and harms others"
    HARMS_ON_AVERAGE = "harms on average"
    HARMS = "harms"

    @property
    def is_harmful(self) -> bool:
        return self in (Effect.HARMS, Effect.HARMS_ON_AVERAGE)


class StepEffect(NamedTuple):
    """A structure's mean ``before`` and ``after`` a step, and in how many cases it gets ``better`` and ``worse``."""

    method: str
    step: str
    structure: str
    before: float
    after: float
    better: int
    worse: int
    effect: Effect


def step_effects(values: Values, origins: Mapping[str, tuple[str, str]]) -> Iterator[StepEffect]:
    """``origins`` has each processed method's original and step."""
    for processed, (method, step) in origins.items():
        columns = [values.methods.index(method), values.methods.index(processed)]
        for structure in values.summarised:
            before, after = mean_of(values.compared[structure][:, columns])
            pairs, _ = values.paired(structure, method, processed)
            losses = np.diff(values.badness(pairs), axis=1)[:, 0]
            better = int((losses < -_SAME).sum())
            worse = int((losses > _SAME).sum())
            change = values.badness(after) - values.badness(before)
            if np.isnan(change):  # A structure that only one of the two invents has no mean under the other.
                change = losses.sum()
            yield StepEffect(method, step, structure, before, after, better, worse, _effect(change, better, worse))


def _effect(change: float, better: int, worse: int) -> Effect:
    if abs(change) <= _SAME:
        return Effect.MIXED if better else Effect.NO_CHANGE
    if change < 0:
        return Effect.HELPS_ON_AVERAGE if worse else Effect.HELPS
    return Effect.HARMS_ON_AVERAGE if better else Effect.HARMS
