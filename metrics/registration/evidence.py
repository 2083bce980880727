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
from ..masks.mask import pack
from ..masks.structure import Structure
from .pair import Pair
from .readings import Options, alternatives
from .sides import MatchedLandmarks, match_landmarks
from .similarity import entropies

WARPED_LABELS, LABELS, LANDMARKS, IMAGES = "its warped labels", "the labels", "the landmarks", "the images"
GIVEN, UNMOVED = "given", "unmoved"
_LABEL_PROBES, _IMAGE_PROBES = 4000, 6000  # Enough to know a mean Dice to about 0.01.
_MOST_STRUCTURES = 40  # The largest stand for all.
_REACH, _LEAST_REACH = 0.25, 3  # How far around a structure is probed: in its own size, and in voxels.
_BINS = 16
_LEAST_INFORMATION = 0.05  # In nats. Chance alone gives half of that.
_LOST = 1e6  # The error of landmarks that mostly go nowhere.

# For each kind of evidence, the cost of each of the "readings", which are `GIVEN`, `UNMOVED` or options as JSON.
Trials = dict[str, list[Any]]


class Probes(NamedTuple):
    """``costs`` takes where each reading moves the ``points``."""

    points: np.ndarray
    costs: Callable[[np.ndarray], np.ndarray]


def _label_probes(structures: Sequence[Structure], fixed: Grid, moving: Grid) -> Probes:
    """The cost is 1 less the mean Dice, from points within each structure and in a box around it."""
    structures = sorted(structures, key=lambda one: -one.reference.size)[:_MOST_STRUCTURES]
    rng, count = np.random.default_rng(0), _LABEL_PROBES // (2 * len(structures))
    voxels, weights = [], []
    for mask in (one.reference for one in structures):
        runs = rng.choice(len(mask.lengths), count, p=mask.lengths / mask.size)
        inside = mask.starts[runs]
        inside[:, mask.order[2]] += rng.integers(mask.lengths[runs])
        start, stop = mask.bounds()
        reach = np.maximum(_REACH * (stop - start), _LEAST_REACH).astype(int)
        start, stop = np.maximum(start - reach, 0), np.minimum(stop + reach, fixed.shape)
        around = rng.integers(start, stop, (count, 3))
        voxels.append([inside, around])
        weights.append(~mask.contains(pack(around, mask.order)) * np.prod(stop - start) / mask.size)

    def costs(moved: np.ndarray) -> np.ndarray:
        indices = np.floor(np.nan_to_num(moving.to_index(moved), nan=-1).clip(-1, moving.shape) + 0.5)
        dice = []
        for structure, own, weight in zip(structures, np.split(indices, len(structures), axis=1), weights, strict=True):
            source = structure.prediction
            hits = source.contains(pack(own.reshape(-1, 3), source.order)).reshape(-1, 2, count)
            found, false = hits[:, 0].mean(axis=1), (hits[:, 1] * weight).mean(axis=1)
            dice.append(2 * found / (1 + found + false))
        return 1 - np.mean(dice, axis=0)

    return Probes(fixed.to_world(np.reshape(voxels, (-1, 3))), costs)


def _image_probes(target: Volume, moving: Volume) -> Probes:
    """The cost is 1 over the mutual information."""
    target, moving = target.grey(), moving.grey()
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
    """``landed`` counts those at which the given reading is defined."""
    errors = np.linalg.norm(transform.apply(matched.fixed) - matched.moving, axis=1)
    return float(np.nanmean(errors)) if np.isfinite(errors).sum() > landed / 2 else _LOST


def _probes(pair: Pair, name: str) -> dict[str, Probes]:
    """The labels that the method's own tool warped settle what the transform means, so need no images beside them."""
    method, moving, found = pair.methods[name], pair.moving, {}
    if (target := method.labels or pair.fixed.labels) and moving.labels:
        both = [one for one in pair.counterparts(target, name) if one.reference and one.prediction]
        if both:
            found[WARPED_LABELS if method.labels else LABELS] = _label_probes(both, target.grid, moving.labels.grid)
    if WARPED_LABELS not in found and (image := method.image or pair.fixed.image) and moving.image:
        found[IMAGES] = _image_probes(image, moving.image)
    return found


def _other_landmarks(pair: Pair) -> Iterator[tuple[Options, MatchedLandmarks]]:
    protocol = pair.protocol
    others: list[Options] = [{"reverse_landmarks": not protocol.reverse_landmarks}]
    others += [{"landmark_space": space} for space in SPACES if protocol.landmark_space not in (None, space)]
    for options in others:
        with suppress(InputError):
            if matched := match_landmarks(pair.fixed, pair.moving, protocol.under(**options)):
                yield options, matched


def try_readings(pair: Pair, name: str) -> Trials:
    """Empty without a transform, or without anything to hold it against."""
    method, matched = pair.methods[name], pair.matched_landmarks
    if not (method.reader and method.transform) or not ((probes := _probes(pair, name)) or matched):
        return {}
    stored = [replace(one, sampled={}) if isinstance(one, StoredField) else one for one in method.stored]
    transforms = {GIVEN: method.transform, UNMOVED: Chain([])}
    for options in alternatives(method.steps, method.reader.protocol):
        with suppress(InputError):
            steps = method.reader.under(options).steps(stored)
            transforms[json.dumps(options)] = Chain([step.transform for step in steps])
    trials: Trials = {"readings": list(transforms)}
    for kind, (points, costs) in probes.items():
        trials[kind] = costs(np.array([transform.apply(points) for transform in transforms.values()])).round(4).tolist()
    if matched:
        landed = int(np.isfinite(pair.landed[name]).all(axis=1).sum())
        trials[LANDMARKS] = [round(_landmark_cost(transform, matched, landed), 4) for transform in transforms.values()]
        for options, other in _other_landmarks(pair):
            trials["readings"].append(json.dumps(options))
            trials[LANDMARKS].append(round(_landmark_cost(method.transform, other, landed), 4))
            for kind in probes:
                trials[kind].append(trials[kind][0])
    return trials
