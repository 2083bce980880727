"""The steps by which `failures/regions.py` groups wrong voxels. Each array has a value for each wrong voxel."""

import numpy as np

from . import far, lookup, runs
from .jit import kernel

UNCLAIMED = -1  # In place of a region's number.


@kernel
def _nearest(keys: np.ndarray, targets: np.ndarray, matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return far.nearest(runs.positions(keys, matrix), runs.positions(targets, matrix))


@kernel
def _chosen(keys: np.ndarray, flags: np.ndarray) -> np.ndarray:
    kept, count = np.empty(len(keys) + 1, np.int64), 0
    for n in range(len(keys)):
        kept[count] = keys[n]
        count += flags[n]
    return kept[:count]


@kernel
def _of_each_voxel(edges: np.ndarray, of_runs: np.ndarray) -> np.ndarray:
    values, count = np.empty(runs.size(edges), np.int64), 0
    for run in range(len(of_runs)):
        for _ in range(edges[2 * run], edges[2 * run + 1]):
            values[count] = of_runs[run]
            count += 1
    return values


@kernel
def blame(
    wrong: np.ndarray, points: np.ndarray, distances: np.ndarray, are_seeds: np.ndarray, matrix: np.ndarray, across: int
) -> tuple[np.ndarray, np.ndarray]:
    """Put each far surface point down to the nearest wrong voxel. Returns their largest errors, and the seeds."""
    keys, rim = runs.keys(wrong), runs.keys(runs.boundary(wrong, across))
    is_outside = np.empty(len(points), np.bool_)
    for n, count in enumerate(lookup.passed(wrong, points)):
        is_outside[n] = count % 2 == 0
    nearest, taken = _nearest(_chosen(points, is_outside), rim, matrix)[1], 0
    owners = points.copy()
    for n in range(len(points)):
        if is_outside[n]:
            owners[n] = rim[nearest[taken]]
            taken += 1
    errors, seeds = np.zeros(len(keys)), np.zeros(len(keys), np.bool_)
    for n, count in enumerate(lookup.passed(keys, owners)):
        errors[count - 1] = max(errors[count - 1], distances[n])
        seeds[count - 1] |= are_seeds[n]
    return errors, seeds


@kernel
def _touching(edges: np.ndarray, parts: np.ndarray, other: np.ndarray) -> np.ndarray:
    """For each part's number, whether the part shares a voxel with another set."""
    touches = np.zeros(len(parts), np.bool_)
    for count in lookup.passed(edges, runs.combine(edges, other, np.int64(runs.INTERSECTION))[::2].copy()):
        touches[parts[count // 2]] = True
    return touches


@kernel
def whole_parts(
    wrong: np.ndarray, source: np.ndarray, other: np.ndarray, across: int, with_holes: bool
) -> tuple[np.ndarray, int, int]:
    """Number the parts of the source that the other mask does not touch, and then the holes.

    Returns each wrong voxel's number, the count of those parts, and the count of both.
    """
    numbers, count = np.full(len(wrong) // 2, UNCLAIMED), 0
    parts = runs.components(source, np.bool_(True))
    is_attached, given = _touching(source, parts, other), np.full(len(parts), UNCLAIMED)
    for run, passed in enumerate(lookup.passed(source, wrong[::2].copy())):
        part = parts[passed // 2]
        if not is_attached[part] and given[part] == UNCLAIMED:
            given[part], count = count, count + 1
        numbers[run] = given[part]
    detached = count
    if with_holes:
        parts = runs.components(wrong, np.bool_(False))
        outline = runs.boundary(runs.combine(wrong, other, np.int64(runs.UNION)), across)
        is_open, given = _touching(wrong, parts, outline), np.full(len(parts), UNCLAIMED)
        for run, part in enumerate(parts):
            if numbers[run] == UNCLAIMED and not is_open[part]:
                if given[part] == UNCLAIMED:
                    given[part], count = count, count + 1
                numbers[run] = given[part]
    return _of_each_voxel(wrong, numbers), detached, count


@kernel
def grow(
    wrong: np.ndarray, seeds: np.ndarray, numbers: np.ndarray, first: int, reach: float, matrix: np.ndarray, across: int
) -> None:
    """Drop the whole parts that have no seed. Number the other connected seeds from ``first``, and give each free voxel
    the number of a seed within reach that it is joined to."""
    keys, has_seed = runs.keys(wrong), np.zeros(first + 1, np.bool_)
    is_core, is_free = np.empty(len(keys), np.bool_), np.empty(len(keys), np.bool_)
    for n in range(len(keys)):
        has_seed[numbers[n]] |= seeds[n]
        is_core[n], is_free[n] = seeds[n] and numbers[n] == UNCLAIMED, not seeds[n] and numbers[n] == UNCLAIMED
    for n in range(len(keys)):
        numbers[n] = numbers[n] if has_seed[numbers[n]] else UNCLAIMED
    core_keys = _chosen(keys, is_core)
    if not len(core_keys):
        return
    cores = joined = runs.from_keys(core_keys)
    for step in (np.int64(1), np.int64(runs.ROW), across):  # A gap of two voxels does not part a region.
        joined = runs.widened(joined, joined, step)
    joined = runs.combine(joined, wrong, np.int64(runs.INTERSECTION))
    groups, places = runs.components(joined, np.bool_(True)), np.arange(len(keys))
    in_joined = lookup.passed(joined, core_keys)
    for n, place in enumerate(_chosen(places, is_core)):
        numbers[place] = first + groups[in_joined[n] // 2]
    rim, parts = runs.keys(runs.boundary(cores, across)), _of_each_voxel(wrong, runs.components(wrong, np.bool_(True)))
    rim_counts = lookup.passed(keys, rim)
    distances, nearest = _nearest(_chosen(keys, is_free), rim, matrix)
    for n, place in enumerate(_chosen(places, is_free)):
        seed = rim_counts[nearest[n]] - 1
        if distances[n] <= reach and parts[place] == parts[seed]:
            numbers[place] = numbers[seed]


@kernel
def gather(keys: np.ndarray, numbers: np.ndarray, errors: np.ndarray, depths: np.ndarray, limit: float) -> tuple:
    """The claimed voxels by region, and for each region: its number, its start and stop among them, its largest error,
    the key that has it, and its least depth."""
    count = 0
    for number in numbers:
        count = max(count, number + 1)
    stops, members = np.zeros(count + 1, np.int64), np.empty(len(keys), np.int64)
    for number in numbers:
        stops[number + 1] += number != UNCLAIMED
    for number in range(count):
        stops[number + 1] += stops[number]
    for n, number in enumerate(numbers):
        if number != UNCLAIMED:
            members[stops[number]] = n
            stops[number] += 1
    found, start = [(0, 0, 0, 0.0, 0, 0.0) for _ in range(0)], 0
    for number in range(count):
        if start == stops[number]:
            continue
        worst = deepest = members[start]
        gap = np.inf
        for n in members[start : stops[number]]:
            worst = n if errors[n] > errors[worst] else worst
            deepest = n if depths[n] > depths[deepest] else deepest
            gap = min(gap, depths[n])
        # A cavity that was filled inside a thin wall is deep, though no surface point is far off.
        peak, largest = (worst, errors[worst]) if limit < errors[worst] < np.inf else (deepest, depths[deepest])
        peak = members[(start + stops[number]) // 2] if largest == np.inf else peak
        found.append((number, start, stops[number], largest, keys[peak], gap))
        start = stops[number]
    for n in range(start):
        members[n] = keys[members[n]]
    return members, found
