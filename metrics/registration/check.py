"""The convention check: whether a transform would make more sense under another reading.

It only ever advises. The scores stay those of the reading that the file or the user gave.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ..grid import Grid
from ..mask import Mask, pack
from ..matching import Structure
from ..transforms import Chain, Transform
from .readings import Alternative, Step, alternatives
from .sides import Pairs

_PROBES = 3000
_CLEARLY = 0.7  # Another reading fits if it leaves at most this share of the error.

Cost = Callable[[Transform], float]


@dataclass(frozen=True)
class Advice:
    """``options`` choose the reading that would fit. They are empty if none does, or the file must be converted."""

    text: str
    options: dict[str, str | bool]


def label_cost(targets: Sequence[tuple[Structure, Mask]], fixed: Grid, moving: Grid) -> Cost:
    """The share of probes that a transform gets wrong. Each structure's reference should receive its moving mask.

    The probes lie inside the structures, and just outside them.
    """
    rng, probes = np.random.default_rng(0), []
    for structure, source in targets:
        inside = structure.reference
        for wanted, region in ((True, inside), (False, inside.dilated(fixed.axes, corners=False) - inside)):
            runs = rng.choice(len(region.lengths), _PROBES // (2 * len(targets)) + 4, p=region.lengths / region.size)
            voxels = region.starts[runs]
            voxels[:, region.order[2]] += rng.integers(region.lengths[runs])
            probes.append((voxels[((voxels >= 0) & (voxels < fixed.shape)).all(axis=1)], source, wanted))
    points = fixed.to_world(np.concatenate([voxels for voxels, _, _ in probes]))
    cuts = np.cumsum([len(voxels) for voxels, _, _ in probes])[:-1]

    def cost(transform: Transform) -> float:
        indices = np.nan_to_num(moving.to_index(transform.apply(points)), nan=-1).clip(-1, moving.shape)
        pieces = np.split(np.floor(indices + 0.5), cuts)
        wrong = [
            source.contains(pack(piece, source.order)) != wanted
            for piece, (_, source, wanted) in zip(pieces, probes, strict=True)
        ]
        return float(np.concatenate(wrong).mean())

    return cost


def landmark_cost(pairs: Pairs) -> Cost:
    def cost(transform: Transform) -> float:
        errors = np.linalg.norm(transform.apply(pairs.fixed) - pairs.moving, axis=1)
        return float(np.nanmean(errors)) if np.isfinite(errors).mean() > 0.5 else np.inf

    return cost


def better_reading(steps: Sequence[Step], cost: Cost, fixed: Grid | None, moving: Grid | None) -> Alternative | None:
    """The plainest reading of any one step that fits clearly better, or the chain in reverse."""
    chain = [step.transform for step in steps]
    found = [
        Alternative(Chain([*chain[:at], other.transform, *chain[at + 1 :]]), other.words, other.options)
        for at, step in enumerate(steps)
        for other in alternatives(step.stored, fixed, moving)
    ]
    if len(chain) > 1:
        found.append(Alternative(Chain(chain[::-1]), "the same files in reverse order", {}))
    costs = np.array([cost(other.transform) for other in found])
    if not found or costs.min() > _CLEARLY * cost(Chain(chain)):
        return None
    return found[int(np.argmax(costs <= 1.02 * costs.min() + 1e-6))]


def advise(symptom: str, other: Alternative | None, outcome: str) -> Advice:
    if other is None:
        return Advice(f"{symptom} No other reading of its transform fits clearly better.", {})
    flags = [
        f"--{name.replace('_', '-')}" + ("" if value is True else f" {value}")
        for name, value in other.options.items()
        if value
    ]
    how = f" ({' '.join(flags)})" if flags else ""
    return Advice(
        f"{symptom} Read as {other.words}{how}, {outcome}. The scores are for the reading that was given.",
        other.options,
    )
