"""One pair of images, and what is measured of each method that registered it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas

from ..case.load import AlignedPrediction, Case, align_prediction
from ..case.matching import match
from ..case.result import Result, StructureScores, score_table
from ..copies import kept
from ..errors import InputError
from ..geometry.grid import Frame, Grid
from ..geometry.resampling import Deformation
from ..geometry.transforms import Chain
from ..geometry.volume import Volume
from ..io.decoding.reading import Reading as LabelReading
from ..kernels.lazy import lazy
from ..kernels.pool import parallel_map
from ..masks.mask import Mask
from ..masks.segmentation import Segmentation
from ..masks.structure import Structure
from ..options import Key, Protocol
from ..scores.catalog import find_metric, pair_metrics
from ..scores.comparison import Comparison, Status
from ..scores.registration import Gaps, Jacobians, Registered, Similarity
from ..surfaces.conventions import CONVENTIONS
from . import jacobians
from .baseline import BEFORE
from .gaps import gap_map, gap_scores
from .landmarks import MatchedLandmarks
from .method import Method, are_same_grid
from .sides import Side
from .similarity import similarity

WORSE = 0.005  # A smaller change in Dice is noise.
VOLUMES = ("fixed", "moving", "warped")


def volume_table(rows: Sequence[tuple[object, ...]]) -> pandas.DataFrame:
    """The table of volumes, for one pair or a cohort. ``change`` is the warped volume over the moving, less 1."""
    table = pandas.DataFrame(rows, columns=["case", "method", "label", "name", *VOLUMES, "unit"])
    change = table["warped"] / table["moving"].where(table["moving"] > 0) - 1
    table.insert(table.columns.get_loc("unit"), "change", change)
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
        if self.fixed.labels:
            return self.fixed.labels.grid
        of_fields = [method.transform.grid for method in self.methods.values() if method.transform]
        return next(filter(None, [self.fixed.grid, *of_fields]), None)

    @property
    def unit(self) -> str:
        if self.grid:
            return self.grid.unit
        if self.matched_landmarks:
            return self.matched_landmarks.unit
        return "mm"

    @property
    def diagonal(self) -> float:
        """That of the fixed image or, without one, of the box around the landmarks."""
        if self.grid:
            return self.grid.diagonal
        if matched := self.matched_landmarks:
            return float(np.linalg.norm(np.ptp([*matched.fixed, *matched.moving], axis=0)))
        return math.nan

    def warp(self, method: str, grid: Grid) -> Segmentation:
        """The moving labels on a fixed grid."""
        deformation = self.methods[method].on(grid)
        moving = self.moving.labels
        assert moving
        order = (self.fixed.labels or moving).order
        if not (deformation.is_identity and are_same_grid(moving.grid, grid) and order == moving.order):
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
        fixed = self.fixed.labels
        moving = self.moving.labels
        if not fixed:
            return {}
        if moving and (fixed.grid.frame is Frame.INDEX) != (moving.grid.frame is Frame.INDEX):
            raise InputError(
                "Only one of the fixed and the moving labels has a header.", fix="Give both in one kind of format."
            )
        found = {}
        for name, method in self.methods.items():
            if method.labels:
                warped = method.labels
            elif method.transform and moving:
                warped = self.warp(name, fixed.grid)
            elif method.transform or method.image:  # It is judged by other things than labels.
                continue
            else:  # It delivered nothing, and so misses every structure.
                warped = None
            found[name] = align_prediction(fixed, warped, self.protocol.of_method(name).under(spacing=None))
        return found

    def scored(self, protocol: Protocol) -> Result:
        return Result(Case(self.name, self.aligned, self.fixed.image), protocol)

    @lazy
    def labels(self) -> Result:
        """The label scores, with their surfaces and failure regions."""
        return self.scored(self.protocol)

    @kept
    def table(self) -> pandas.DataFrame:
        """One row for each method and structure."""
        if not self.aligned:
            return score_table([], self.protocol)
        return self.labels.table

    @lazy
    def moving_volumes(self) -> dict[str, dict[Key, float]]:
        """Each structure's volume before it was warped, by method and label. Without moving labels, none is known."""
        fixed = self.fixed.labels
        moving = self.moving.labels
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
        found = []
        for structure in self.aligned[method].structures:
            # Where its moving volume is not known, any voxel on either side shows that it was there to be moved.
            is_moving = bool(volumes.get(structure.label, structure.reference or structure.prediction))
            if bool(structure.reference) != is_moving:
                found.append(structure)
        return found

    def judged(self, method: str) -> list[StructureScores]:
        """The structures that count in a method's means: those that both the fixed and the moving side have."""
        lone = {one.label for one in self.one_sided(method)}
        own = (one for one in self.labels.scored if one.method == method and one.structure.label not in lone)
        return [one for one in own if one.comparison.status is not Status.ABSENT]

    @kept
    def volume_changes(self) -> pandas.DataFrame:
        """Each structure's volume: ``fixed``, ``moving`` and ``warped``, and the share by which warping changed it."""
        rows = []
        for method, aligned in self.aligned.items():
            if method == BEFORE:
                continue
            for one in aligned.structures:
                fixed = one.reference.size * aligned.grid.voxel_measure
                moving = self.moving_volumes[method].get(one.label, math.nan)
                warped = one.prediction.size * aligned.grid.voxel_measure
                rows.append((self.name, method, one.label, one.name, fixed, moving, warped, aligned.grid.measure_unit))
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

    @kept
    def landmarks(self) -> pandas.DataFrame:
        """The target registration error of each landmark, with the fixed landmark's place in RAS."""
        matched = self.matched_landmarks
        rows = [
            (self.name, method, name, float(np.linalg.norm(point - moving_point)), *place, self.unit)
            for method, points in self.landed.items()
            if matched
            for name, point, moving_point, place in zip(
                matched.names, points, matched.moving, matched.fixed, strict=True
            )
        ]
        return pandas.DataFrame(rows, columns=["case", "method", "landmark", "tre", "x", "y", "z", "unit"])

    def _own_grid(self, method: str) -> Grid | None:
        """The grid of a method's field, or the fixed one for an affine."""
        transform = self.methods[method].transform
        if not transform:
            return None
        return transform.grid or self.grid

    def jacobian(self, method: str) -> Volume | None:
        """det J on the transform's own grid, or else on the fixed one."""
        grid = self._own_grid(method)
        if not grid:
            return None
        determinants, _ = jacobians.maps(self.methods[method].on(grid), grid)
        return Volume(determinants, grid, "det J")

    def distance(self, method: str, other: str = BEFORE, grid: Grid | None = None) -> Volume | None:
        """At each fixed voxel, how far apart two methods take it. From ``before``, that is how far it moves."""
        first = self.methods[method].transform
        second = Chain([]) if other == BEFORE else self.methods[other].transform
        grid = grid or self.grid
        if not (first and second and grid):
            return None
        return Volume(gap_map(first, second, grid), grid, "distance")

    def inverse_error(self, method: str, grid: Grid | None = None) -> Volume | None:
        """At each fixed voxel, how far from it the transform and then its inverse end."""
        there = self.methods[method].transform
        back = self.methods[method].inverse
        grid = grid or self._own_grid(method)
        if not (there and back and grid):
            return None
        return Volume(gap_map(Chain([there, back]), Chain([]), grid), grid, "inverse error")

    def _within(self, grid: Grid) -> Mask | None:
        """The voxels of a grid that the user's mask covers, if one was given."""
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
            if not found:
                return []
            self._folds[method] = jacobians.find_folds(found.array, found.grid, self._within(found.grid))
        return self._folds[method]

    def warped(self, method: str, grid: Grid, *, grey: bool = False) -> Volume | None:
        """The moving image on a fixed grid. In grey, it is NaN where it has no value."""
        delivered = self.methods[method]
        if delivered.image:
            image = delivered.image
            deformation = Deformation()
        elif delivered.transform and self.moving.image:
            image = self.moving.image
            deformation = delivered.on(grid)
        else:
            return None
        if grey:
            image = image.grey()
        if deformation.is_identity and are_same_grid(image.grid, grid):
            return Volume(image.array, grid, image.name)
        return Volume(image.on(grid, deformation, np.nan if grey else None), grid, image.name)

    def scaled(self, method: str, grid: Grid) -> np.ndarray | None:
        """The `warped` image in grey, from 0 to 1 over the window of the image that it was made from."""
        source = self.methods[method].image or self.moving.image
        warped = self.warped(method, grid, grey=True)
        if not (source and warped):
            return None
        return source.scaled(warped.array)

    def _jacobians(self, method: str) -> Jacobians:
        delivered = self.methods[method]
        if delivered.transform and delivered.is_linear:
            return jacobians.scores(delivered.transform.on(Grid.of_array((1, 1, 1))), None, None)
        grid = self._own_grid(method)
        if grid is None:
            return Jacobians()
        voxel_ratio = 1.0
        moving = self.moving.grid
        if moving and delivered.steps[-1].is_in_voxels and not np.array_equal(grid.matrix, moving.matrix):
            voxel_ratio = float(np.linalg.det(grid.matrix) / np.linalg.det(moving.matrix))
        return jacobians.scores(delivered.on(grid), grid, self._within(grid), voxel_ratio)

    def _similarity(self, method: str) -> Similarity:
        if (fixed := self.fixed.image) and (warped := self.warped(method, fixed.grid, grey=True)):
            return similarity(fixed.grey().array, warped.array, self._within(fixed.grid))
        return Similarity()

    def gaps(self, lengths: Volume | None) -> Gaps:
        """The mean and the largest of a map of distances, within the mask."""
        if not lengths:
            return Gaps()
        return gap_scores(lengths.array, self._within(lengths.grid))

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
    """As Learn2Reg measures it: with DeepMind's surfaces, and without the voxel size."""
    grid = Grid.of_array(scored.aligned.grid.shape)
    comparison = Comparison(scored.structure.reference, scored.structure.prediction, grid, CONVENTIONS["deepmind"])
    return find_metric("hd95").score(comparison, 0)
