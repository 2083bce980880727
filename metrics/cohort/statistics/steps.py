"""Whether post-processing helps or harms."""

from collections.abc import Mapping

import numpy as np
import pandas

from ..values import Values, mean_of

CAUTION = (
    "Choosing a step by its scores on the test cases flatters the result. Choose it on validation cases, and report it."
)
_SAME = 1e-9
_COLUMNS = ["method", "step", "structure", "before", "after", "better", "worse", "effect"]


def step_effects(values: Values, origins: Mapping[str, tuple[str, str]]) -> pandas.DataFrame:
    """``origins`` has each processed method's original and step. ``better`` and ``worse`` count cases."""
    rows = []
    for processed, (method, step) in origins.items():
        columns = [values.methods.index(method), values.methods.index(processed)]
        for structure in values.summarised:
            before, after = mean_of(values.compared[structure][:, columns])
            losses = np.diff(values.badness(values.paired(structure, method, processed)[0]), axis=1)[:, 0]
            better, worse = int((losses < -_SAME).sum()), int((losses > _SAME).sum())
            change = losses.sum() if np.isnan(before + after) else values.badness(after) - values.badness(before)
            rows.append((method, step, structure, before, after, better, worse, _effect(change, better, worse)))
    return pandas.DataFrame(rows, columns=_COLUMNS)


def _effect(change: float, better: int, worse: int) -> str:
    if abs(change) <= _SAME:
        return "helps some and harms others" if better else "no change"
    if change < 0:
        return "helps on average" if worse else "helps"
    return "harms on average" if better else "harms"
