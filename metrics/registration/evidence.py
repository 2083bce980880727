"""How well a pair's labels, landmarks and images fit each reading of a method's files, at some sampled points."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ..errors import InputError
from ..geometry.grid import Grid
from ..geometry.resampling import values_at
from ..geometry.transforms import Chain, Transform
from ..geometry.volume import Volume
from ..io.tables.landmarks import SPACES
from ..io.transforms.fields import StoredField
from ..masks.mask import Mask, pack
from ..masks.structure import Structure
from .alternatives import alternatives
from .landmarks import MatchedLandmarks, match_landmarks
from .method import Method
from .pair import Pair
from .readings import Options, Reader
from .similarity import entropies

# The kinds of evidence. These and the next three are keys in results files, so their spelling must stay.
WARPED_LABELS = "its warped labels"
LABELS = "the labels"
LANDMARKS = "the landmarks"
IMAGES = "the images"
READINGS = "readings"
GIVEN = "given"
UNMOVED = "unmoved"

LOST = 1e6  # The error of landmarks that mostly go nowhere.
_LABEL_PROBES = 4000  # Enough to know a mean Dice to about 0.01.
_IMAGE_PROBES = 6000
_MOST_STRUCTURES = 40  # The largest stand for all.
_REACH = 0.25  # How far around a structure is probed, as a share of its own size.
_LEAST_REACH = 3  # In voxels.
_BINS = 16
_LEAST_INFORMATION = 0.05  # In nats. Chance alone gives half of that.

# As a results file stores them. `READINGS` lists `GIVEN`, `UNMOVED` and then each other reading's options as JSON.
# Each kind of evidence lists the costs of those readings, in the same order. A lower cost is a better fit.
Trials = dict[str, list[Any]]


class Probes(NamedTuple):
    """Sampled fixed ``points``. ``costs`` takes where each reading moves them to, and gives each reading's cost."""

    points: np.ndarray
    costs: Callable[[np.ndarray], np.ndarray]


class _Sample(NamedTuple):
    """Voxels ``inside`` a structure, and as many in a box ``around`` it.

    ``weights`` make those of the box that are outside the structure count as shares of the structure's size.
    """

    inside: np.ndarray
    around: np.ndarray
    weights: np.ndarray


def _sample(mask: Mask, grid: Grid, count: int, rng: np.random.Generator) -> _Sample:
    runs = rng.choice(len(mask.lengths), count, p=mask.lengths / mask.size)
    inside = mask.starts[runs]
    inside[:, mask.order[2]] += rng.integers(mask.lengths[runs])
    start, stop = mask.bounds()
    reach = np.maximum(_REACH * (stop - start), _LEAST_REACH).astype(int)
    start = np.maximum(start - reach, 0)
    stop = np.minimum(stop + reach, grid.shape)
    around = rng.integers(start, stop, (count, 3))
    is_outside = ~mask.contains(pack(around, mask.order))
    return _Sample(inside, around, is_outside * np.prod(stop - start) / mask.size)


def _label_probes(structures: Sequence[Structure], fixed: Grid, moving: Grid) -> Probes:
    """The cost is 1 less the mean Dice, estimated from points within each structure and in a box around it."""
    structures = sorted(structures, key=lambda structure: -structure.reference.size)[:_MOST_STRUCTURES]
    rng = np.random.default_rng(0)
    count = _LABEL_PROBES // (2 * len(structures))
    samples = [_sample(structure.reference, fixed, count, rng) for structure in structures]

    def costs(moved: np.ndarray) -> np.ndarray:
        indices = np.floor(np.nan_to_num(moving.to_index(moved), nan=-1).clip(-1, moving.shape) + 0.5)
        dice = []
        for structure, sample, own in zip(structures, samples, np.split(indices, len(samples), axis=1), strict=True):
            source = structure.prediction
            hits = source.contains(pack(own.reshape(-1, 3), source.order)).reshape(-1, 2, count)
            true_share = hits[:, 0].mean(axis=1)
            false_share = (hits[:, 1] * sample.weights).mean(axis=1)
            dice.append(2 * true_share / (1 + true_share + false_share))
        return 1 - np.mean(dice, axis=0)

    voxels = [(sample.inside, sample.around) for sample in samples]
    return Probes(fixed.to_world(np.reshape(voxels, (-1, 3))), costs)


def _image_probes(target: Volume, moving: Volume) -> Probes:
    """The cost is 1 over the mutual information."""
    target = target.grey()
    moving = moving.grey()
    voxels = np.random.default_rng(0).integers(0, target.grid.shape, (_IMAGE_PROBES, 3))

    def levels(values: np.ndarray, image: Volume) -> np.ndarray:
        """What has no value, as it lies outside, is taken for background."""
        low, high = image.value_range
        return np.nan_to_num((values - low) * (_BINS / (high - low))).clip(0, _BINS - 1).astype(int)

    rows = levels(target.array[tuple(voxels.T)].astype(float), target)

    def costs(moved: np.ndarray) -> np.ndarray:
        columns = levels(values_at(moving.array, moving.grid, moved.reshape(-1, 3)), moving).reshape(len(moved), -1)
        joints = (np.bincount(rows * _BINS + one, minlength=_BINS**2).reshape(_BINS, _BINS) for one in columns)
        return 1 / np.maximum([np.subtract(*entropies(joint)) for joint in joints], _LEAST_INFORMATION)

    return Probes(target.grid.to_world(voxels), costs)


def _landmark_cost(transform: Transform, matched: MatchedLandmarks, landed: int) -> float:
    """The mean TRE. ``landed`` counts the landmarks at which the given reading is defined."""
    errors = np.linalg.norm(transform.apply(matched.fixed) - matched.moving, axis=1)
    if np.isfinite(errors).sum() <= landed / 2:
        return LOST
    return round(float(np.nanmean(errors)), 4)


def _probes(pair: Pair, name: str) -> dict[str, Probes]:
    """By kind of evidence. Labels that the method's own tool warped settle the reading, and need no images."""
    method = pair.methods[name]
    moving = pair.moving
    found = {}
    labels = method.labels or pair.fixed.labels
    if labels and moving.labels:
        on_both_sides = [one for one in pair.counterparts(labels, name) if one.reference and one.prediction]
        if on_both_sides:
            kind = WARPED_LABELS if method.labels else LABELS
            found[kind] = _label_probes(on_both_sides, labels.grid, moving.labels.grid)
    image = method.image or pair.fixed.image
    if image and moving.image and WARPED_LABELS not in found:
        found[IMAGES] = _image_probes(image, moving.image)
    return found


def _other_landmarks(pair: Pair) -> Iterator[tuple[Options, MatchedLandmarks]]:
    """Each other way to read the landmarks that their files allow, with the options that choose it."""
    protocol = pair.protocol
    others: list[Options] = [{"reverse_landmarks": not protocol.reverse_landmarks}]
    others += [{"landmark_space": space} for space in SPACES if protocol.landmark_space not in (None, space)]
    for options in others:
        with suppress(InputError):
            if matched := match_landmarks(pair.fixed, pair.moving, protocol.under(**options)):
                yield options, matched


def _transforms(method: Method, reader: Reader, given: Transform) -> dict[str, Transform]:
    """The method's transform under each reading that its files allow, by the reading's key in the `Trials`."""
    stored = [replace(one, sampled={}) if isinstance(one, StoredField) else one for one in method.stored]
    transforms = {GIVEN: given, UNMOVED: Chain([])}
    for options in alternatives(method.steps, reader.protocol):
        with suppress(InputError):
            steps = reader.under(options).steps(stored)
            transforms[json.dumps(options)] = Chain([step.transform for step in steps])
    return transforms


def try_readings(pair: Pair, name: str) -> Trials:
    """The cost of each reading of one method. Empty without a transform, or without anything to hold it against."""
    method = pair.methods[name]
    if not (method.reader and method.transform):
        return {}
    probes = _probes(pair, name)
    matched = pair.matched_landmarks
    if not (probes or matched):
        return {}
    transforms = _transforms(method, method.reader, method.transform)
    trials: Trials = {READINGS: list(transforms)}
    for kind, (points, costs) in probes.items():
        moved = np.array([transform.apply(points) for transform in transforms.values()])
        trials[kind] = costs(moved).round(4).tolist()
    if matched:
        landed = int(np.isfinite(pair.landed[name]).all(axis=1).sum())
        trials[LANDMARKS] = [_landmark_cost(transform, matched, landed) for transform in transforms.values()]
        for options, other in _other_landmarks(pair):
            trials[READINGS].append(json.dumps(options))
            trials[LANDMARKS].append(_landmark_cost(method.transform, other, landed))
            for kind in probes:  # The transform is the given one, so the other evidence stays as it was.
                trials[kind].append(trials[kind][0])
    return trials
