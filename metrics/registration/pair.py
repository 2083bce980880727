"""One pair of images, and what is measured of each method that registered it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas

from ..case.load import AlignedPrediction, Case, align_prediction
from ..case.matching import match
from ..case.result import Result, StructureScores, score_table
from ..errors import InputError
from ..geometry.grid import Frame, Grid
from ..geometry.resampling import Deformation
from ..geometry.transforms import Affine, Chain, Transform
from ..geometry.volume import Volume
from ..io.decoding.reading import Reading as LabelReading
from ..kernels.lazy import lazy
from ..kernels.pool import parallel_map
from ..masks.mask import Mask
from ..masks.segmentation import Segmentation
from ..masks.structure import Structure
from ..options import Key, Protocol
from ..scores.catalog import find_metric, pair_metrics
from ..scores.comparison import Comparison
from ..scores.registration import Gaps, Jacobians, Registered, Similarity
from ..surfaces.conventions import CONVENTIONS
from . import jacobians
from .gaps import gap_map, gap_scores
from .readings import Reader, Step, Stored
from .sides import BEFORE, MatchedLandmarks, Side
from .similarity import similarity

WORSE = 0.005  # A smaller change in Dice is noise.
VOLUMES = ("fixed", "moving", "warped")


@dataclass(frozen=True, eq=False)
class Method:
    """What one method delivered: any of a transform, its inverse, warped labels and a warped image.

    The ``reader`` made the ``steps`` of what was ``stored``.
    """

    steps: tuple[Step, ...] = ()
    labels: Segmentation | None = None
    image: Volume | None = None
    inverse: Transform | None = None
    reader: Reader | None = None
    stored: tuple[Stored, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def transform(self) -> Transform | None:
        return Chain([step.transform for step in self.steps]) if self.steps else None

    @property
    def is_linear(self) -> bool:
        return all(isinstance(step.transform, Affine) for step in self.steps)

    @lazy
    def _latest(self) -> list[tuple[Grid, Deformation]]:
        return []

    def on(self, grid: Grid) -> Deformation:
        """The labels, the image and the Jacobian mostly ask for the same grid, and a B-spline is costly."""
        assert self.transform
        if not (found := [deformation for known, deformation in self._latest if _are_same(known, grid)]):
            found = [self.transform.on(grid)]
            self._latest[:] = [(grid, found[0])]
        return found[0]


def _are_same(first: Grid, second: Grid) -> bool:
    return first.shape == second.shape and np.array_equal(first.affine, second.affine)


def volume_table(rows: list[tuple[Any, ...]]) -> pandas.DataFrame:
    """From rows that end in the three `VOLUMES` and their unit. ``change`` is the warped over the moving, less 1."""
    table = pandas.DataFrame(rows, columns=["case", "method", "label", "name", *VOLUMES, "unit"])
    table.insert(7, "change", table["warped"] / table["moving"].where(table["moving"] > 0) - 1)
    return table


@dataclass(frozen=True, eq=False, repr=False)
class Pair:
    """The unregistered pair is the method ``before``."""

    name: str
    fixed: Side
    moving: Side
    methods: Mapping[str, Method]
    matched_landmarks: MatchedLandmarks | None
    mask: Segmentation | None
    protocol: Protocol
    protocol_notes: tuple[str, ...] = ()
    errors: Mapping[str, InputError] = field(default_factory=dict)
    label_readings: Mapping[str, LabelReading] = field(default_factory=dict)

    @lazy
    def grid(self) -> Grid | None:
        """The fixed grid: the labels', the image's, or that of the first field."""
        fields = [method.transform.grid for method in self.methods.values() if method.transform]
        return self.fixed.labels.grid if self.fixed.labels else next(filter(None, [self.fixed.grid, *fields]), None)

    @property
    def unit(self) -> str:
        return self.grid.unit if self.grid else self.matched_landmarks.unit if self.matched_landmarks else "mm"

    @property
    def diagonal(self) -> float:
        """Of the fixed image or, without one, of the box around the landmarks."""
        matched = self.matched_landmarks
        extent = float(np.linalg.norm(np.ptp([*matched.fixed, *matched.moving], axis=0))) if matched else math.nan
        return self.grid.diagonal if self.grid else extent

    def warp(self, method: str, grid: Grid) -> Segmentation:
        """The moving labels on a fixed grid."""
        moving, deformation = self.moving.labels, self.methods[method].on(grid)
        assert moving
        order = (self.fixed.labels or moving).order
        if not (deformation.is_identity and _are_same(moving.grid, grid) and order == moving.order):
            moving = moving.resampled(grid, order, deformation)
        # Two scans have two frames of reference, and it is the transform that joins them.
        return replace(moving, grid=grid, frame_of_reference="")

    def counterparts(self, target: Segmentation, method: str) -> tuple[Structure, ...]:
        """Each structure of a fixed side, with the moving one as its prediction. The two lie on different grids."""
        moving = self.moving.labels
        assert moving
        masks = {label: mask.reordered(target.order) for label, mask in moving.masks.items()}
        protocol = self.protocol.of_method(method).under(ignore=None, common_slices=None, instances=None)
        return match(target, replace(moving, order=target.order, masks=masks), protocol).structures

    @lazy
    def aligned(self) -> dict[str, AlignedPrediction]:
        """Each method's warped labels beside the fixed ones: those that it delivered, or else its transform's."""
        fixed, found = self.fixed.labels, {}
        if (
            fixed
            and self.moving.labels
            and (fixed.grid.frame is Frame.INDEX) != (self.moving.labels.grid.frame is Frame.INDEX)
        ):
            raise InputError(
                "Only one of the fixed and the moving labels has a header.", fix="Give both in one kind of format."
            )
        for name, method in self.methods.items():
            transform = method.transform
            warped = method.labels or (
                self.warp(name, fixed.grid) if fixed and self.moving.labels and transform else None
            )
            if fixed and (warped or not (transform or method.image)):
                protocol = self.protocol.of_method(name).under(spacing=None)
                found[name] = align_prediction(fixed, warped, protocol)
        return found

    def scored(self, protocol: Protocol) -> Result:
        return Result(Case(self.name, self.aligned, self.fixed.image), protocol)

    @lazy
    def labels(self) -> Result:
        """The label scores, with their surfaces and failure regions."""
        return self.scored(self.protocol)

    @lazy
    def table(self) -> pandas.DataFrame:
        """One row for each method and structure."""
        return self.labels.table if self.aligned else score_table([], self.protocol)

    @lazy
    def moving_volumes(self) -> dict[str, dict[Key, float]]:
        """By method and label. Without moving labels, none is known."""
        fixed, moving = self.fixed.labels, self.moving.labels
        if not (fixed and moving) or self.protocol.instances:
            return {method: {} for method in self.aligned}
        measure = moving.grid.voxel_measure
        return {
            method: {one.label: one.prediction.size * measure for one in self.counterparts(fixed, method)}
            for method in self.aligned
        }

    def one_sided(self, method: str) -> list[Structure]:
        """The structures that only the fixed or only the moving labels have, which no transform can match."""
        if method not in self.aligned or self.protocol.instances:
            return []
        volumes = self.moving_volumes[method]
        return [
            one
            for one in self.aligned[method].structures
            if bool(one.reference) != bool(volumes.get(one.label, one.reference or one.prediction))
        ]

    def judged(self, method: str) -> list[StructureScores]:
        """The structures that count."""
        lone = {one.label for one in self.one_sided(method)}
        own = (one for one in self.labels.scored if one.method == method and one.structure.label not in lone)
        return [one for one in own if one.comparison.status != "absent"]

    @lazy
    def volume_changes(self) -> pandas.DataFrame:
        """Each structure's volume: ``fixed``, ``moving`` and ``warped``, and the share by which warping changed it."""
        rows = []
        for method, aligned in self.aligned.items():
            for one in aligned.structures if method != BEFORE else ():
                fixed, warped = (mask.size * aligned.grid.voxel_measure for mask in (one.reference, one.prediction))
                volumes = fixed, self.moving_volumes[method].get(one.label, math.nan), warped
                rows.append((self.name, method, one.label, one.name, *volumes, aligned.grid.measure_unit))
        return volume_table(rows)

    @lazy
    def worse(self) -> dict[str, list[str]]:
        """For each method, the structures whose Dice fell."""
        before = {one.structure.label: one.score("dice") for one in self.labels.scored if one.method == BEFORE}
        found: dict[str, list[str]] = {method: [] for method in self.aligned if before and method != BEFORE}
        for one in self.labels.scored:
            if one.score("dice") < before.get(one.structure.label, 0) - WORSE:
                found[one.method].append(one.structure.title)
        return found

    @lazy
    def landed(self) -> dict[str, np.ndarray]:
        """Where each method with a transform takes the fixed landmarks."""
        matched = self.matched_landmarks
        return {
            name: method.transform.apply(matched.fixed)
            for name, method in self.methods.items()
            if matched and method.transform
        }

    @lazy
    def landmarks(self) -> pandas.DataFrame:
        """The target registration error of each landmark, with the fixed landmark's place in RAS."""
        matched = self.matched_landmarks
        rows = [
            (self.name, method, name, float(np.linalg.norm(point - partner)), *place, self.unit)
            for method, points in self.landed.items()
            if matched
            for name, point, partner, place in zip(matched.names, points, matched.moving, matched.fixed, strict=True)
        ]
        return pandas.DataFrame(rows, columns=["case", "method", "landmark", "tre", "x", "y", "z", "unit"])

    def _own_grid(self, method: str) -> Grid | None:
        transform = self.methods[method].transform
        return transform.grid or self.grid if transform else None

    def jacobian(self, method: str) -> Volume | None:
        """det J on the transform's own grid, or else on the fixed one."""
        grid = self._own_grid(method)
        return Volume(jacobians.maps(self.methods[method].on(grid), grid)[0], grid, "det J") if grid else None

    def distance(self, method: str, other: str = BEFORE, grid: Grid | None = None) -> Volume | None:
        """At each fixed voxel, how far apart two methods take it. From ``before``, that is how far it moves."""
        first, grid = self.methods[method].transform, grid or self.grid
        second = Chain([]) if other == BEFORE else self.methods[other].transform
        return Volume(gap_map(first, second, grid), grid, "distance") if first and second and grid else None

    def inverse_error(self, method: str, grid: Grid | None = None) -> Volume | None:
        """At each fixed voxel, how far from it the transform and then its inverse end."""
        there, back, grid = self.methods[method].transform, self.methods[method].inverse, grid or self._own_grid(method)
        if not (there and back and grid):
            return None
        return Volume(gap_map(Chain([there, back]), Chain([]), grid), grid, "inverse error")

    def _within(self, grid: Grid) -> Mask | None:
        if self.mask is None:
            return None
        mask = self.mask.resampled(grid, self.mask.order)
        if not (within := Mask.union(mask.masks.values(), mask.order)):
            raise InputError(f"{mask.name} covers none of the fixed grid.")
        return within

    @lazy
    def _folds(self) -> dict[str, list[jacobians.Fold]]:
        return {}

    def folds(self, method: str) -> list[jacobians.Fold]:
        """The connected regions in which det J is 0 or less."""
        if method not in self._folds:
            found = self.jacobian(method)
            self._folds[method] = (
                jacobians.find_folds(found.array, found.grid, self._within(found.grid)) if found else []
            )
        return self._folds[method]

    def warped(self, method: str, grid: Grid, *, grey: bool = False) -> Volume | None:
        """The moving image on a fixed grid. In grey, it is NaN where it has no value."""
        given, transform = self.methods[method].image, self.methods[method].transform
        image = given or self.moving.image
        if image is None or not (given or transform):
            return None
        image, deformation = image.grey() if grey else image, Deformation() if given else self.methods[method].on(grid)
        if deformation.is_identity and _are_same(image.grid, grid):
            return Volume(image.array, grid, image.name)
        return Volume(image.on(grid, deformation, np.nan if grey else None), grid, image.name)

    def scaled(self, method: str, grid: Grid) -> np.ndarray | None:
        """The same in grey, from 0 to 1 over the window of the image that was warped."""
        source, warped = self.methods[method].image or self.moving.image, self.warped(method, grid, grey=True)
        return source.scaled(warped.array) if source and warped else None

    def _jacobians(self, method: str) -> Jacobians:
        delivered = self.methods[method]
        if delivered.transform and delivered.is_linear:
            return jacobians.scores(delivered.transform.on(Grid.of_array((1, 1, 1))), None, None)
        grid = self._own_grid(method)
        if grid is None:
            return Jacobians()
        voxel_ratio, moving = 1.0, self.moving.grid
        if moving and delivered.steps[-1].is_in_voxels and not np.array_equal(grid.matrix, moving.matrix):
            voxel_ratio = float(np.linalg.det(grid.matrix) / np.linalg.det(moving.matrix))
        return jacobians.scores(delivered.on(grid), grid, self._within(grid), voxel_ratio)

    def _similarity(self, method: str) -> Similarity:
        if (fixed := self.fixed.image) and (warped := self.warped(method, fixed.grid, grey=True)):
            return similarity(fixed.grey().array, warped.array, self._within(fixed.grid))
        return Similarity()

    def gaps(self, lengths: Volume | None) -> Gaps:
        """The mean and the largest of a map of distances, within the mask."""
        return gap_scores(lengths.array, self._within(lengths.grid)) if lengths else Gaps()

    def _measure(self, method: str) -> Registered:
        present = self.judged(method)
        return Registered(
            dice=np.array(self.labels.measure("dice", present)),
            hd95=np.array(self.labels.measure("hd95", present)),
            hd95_in_voxels=np.array(parallel_map(_hd95_in_voxels, present)),
            one_sided=len(self.one_sided(method)) if method in self.aligned else math.nan,
            got_worse=len(self.worse[method]) if method in self.worse else math.nan,
            landmark_errors=self.landmarks["tre"][self.landmarks["method"] == method].to_numpy(float),
            jacobians=self._jacobians(method),
            similarity=self._similarity(method),
            round_trip=self.gaps(self.inverse_error(method)),
        )

    @lazy
    def scores(self) -> dict[str, dict[str, float]]:
        """By method, each metric of a whole registration. What its inputs do not allow is NaN."""
        measured = {method: self._measure(method) for method in self.methods}
        return {
            method: {metric.key: float(metric.function(registered)) for metric in pair_metrics()}
            for method, registered in measured.items()
        }


def _hd95_in_voxels(scored: StructureScores) -> float:
    grid, structure = Grid.of_array(scored.aligned.grid.shape), scored.structure
    return find_metric("hd95").score(
        Comparison(structure.reference, structure.prediction, grid, CONVENTIONS["deepmind"]), 0
    )
