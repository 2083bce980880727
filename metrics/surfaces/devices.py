"""The nearest-point search on a PyTorch device. Everything else stays on the CPU.

It prunes by the rule of `kernels/far.py`, but for all the boxes of an octree's level at once.
"""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from ..errors import InputError

_DEPTH = 20  # Halvings of the queries' box, whose places along three axes fit one integer.
_FEW = 4  # Queries in a box, on average, from which the next level is the queries themselves.
# Pairs of a box and a candidate at a time: what a processor's cache holds, and about 500 MB on any other device.
_PAIRS_ON_THE_CPU, _PAIRS = 1 << 17, 1 << 22


@lru_cache(maxsize=8)
def find_device(name: str) -> Any:
    try:
        import torch
    except ImportError:
        raise InputError("Scoring on a device needs PyTorch.", fix="Install segsight with its gpu extra.") from None
    try:
        return torch.zeros(1, dtype=torch.float64, device=name).cpu().to(name).device
    except (RuntimeError, AssertionError, TypeError, ImportError) as error:
        cause = str(error).strip().splitlines()[0]
        raise InputError(
            f"PyTorch cannot use the device {name}: {cause}", fix="Name no device, to use the CPU."
        ) from None


class _Level(NamedTuple):
    """Boxes, as 3×n centres and sides. Those within box n of the level above begin at ``firsts[n]``."""

    centres: Any
    sides: Any
    firsts: Any


def _octree(points: Any) -> tuple[Any, list[_Level]]:
    """The points' order along it, and its levels. The last has a box of no size for each point."""
    import torch

    low = points.amin(dim=1, keepdim=True)
    cells = ((points - low) * ((2**_DEPTH - 1) / (points - low).max().clamp(min=1e-300))).long()
    codes = torch.zeros_like(cells[0])
    for bit in range(_DEPTH - 1, -1, -1):
        x, y, z = cells >> bit & 1
        codes = codes << 3 | x << 2 | y << 1 | z
    codes, order = codes.sort()
    points, levels, above = points[:, order], [], codes.new_tensor([0, len(codes)])
    for shift in range(3 * _DEPTH - 3, -1, -3):
        _, boxes, counts = torch.unique_consecutive(codes >> shift, return_inverse=True, return_counts=True)
        if len(codes) < 2 * len(counts) or len(codes) < _FEW * (len(above) - 1):
            break
        starts, empty = torch.cat([counts.new_zeros(1), counts.cumsum(0)]), points.new_empty(3, len(counts))
        least, most = (
            empty.scatter_reduce(1, boxes.expand(3, -1), points, end, include_self=False) for end in ("amin", "amax")
        )
        levels.append(_Level((least + most) / 2, most - least, torch.searchsorted(starts, above)))
        above = starts
    return order, [*levels, _Level(points, None, above)]


def nearest_distances(queries: np.ndarray, targets: np.ndarray, name: str) -> np.ndarray:
    """For each column of the 3×n queries, the distance to the nearest column of the targets."""
    import torch

    device = find_device(name)
    points, others = (torch.as_tensor(side - targets[:, :1], device=device) for side in (queries, targets))
    order, levels = _octree(points)
    squares, most = torch.full_like(points[0], torch.inf), _PAIRS_ON_THE_CPU if device.type == "cpu" else _PAIRS
    candidates = torch.arange(others.shape[1], device=device)
    waiting = [(0, torch.zeros_like(candidates), candidates)]  # The level, and pairs of a box above it and a target.
    while waiting:
        depth, parents, candidates = waiting.pop()
        level = levels[depth]
        firsts = level.firsts[parents]
        counts = level.firsts[parents + 1] - firsts
        first, last = int(parents.min()), int(parents.max())
        if int(counts.sum()) > most and first < last:
            is_early = parents <= (first + last) // 2
            waiting += [(depth, parents[half], candidates[half]) for half in (is_early, ~is_early)]
            continue
        pairs = torch.repeat_interleave(counts)
        boxes = torch.arange(len(pairs), device=device) + (firsts + counts - counts.cumsum(0))[pairs]
        candidates = candidates[pairs]
        places = [axis[candidates] for axis in others]
        gaps = sum((place - centre[boxes]) ** 2 for place, centre in zip(places, level.centres, strict=True))
        if level.sides is None:
            squares.scatter_reduce_(0, boxes, gaps, "amin")
            continue
        kept = _may_be_nearest(boxes, places, gaps, level)
        waiting.append((depth + 1, boxes[kept], candidates[kept]))
    return torch.empty_like(squares).scatter_(0, order, squares.sqrt()).cpu().numpy()


def _may_be_nearest(boxes: Any, places: list[Any], gaps: Any, level: _Level) -> Any:
    """Of the pairs, those whose candidate could be nearer to some point of the box than the one nearest its centre."""
    import torch

    own = boxes - boxes.min()
    least = gaps.new_full((int(own.max()) + 1,), torch.inf).scatter_reduce_(0, own, gaps, "amin")[own]
    hits = torch.nonzero(gaps == least)[:, 0]
    nearest = torch.empty_like(own).scatter_(0, own[hits], hits)[own]
    reach = sum(side[boxes] * (place - place[nearest]).abs() for side, place in zip(level.sides, places, strict=True))
    return torch.nonzero(gaps - least <= reach)[:, 0]
