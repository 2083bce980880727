"""Lesions: connected components or labelled objects, and how those of the two masks answer each other."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pandas

from ..errors import InputError
from ..geometry.grid import Grid
from ..kernels.lazy import lazy
from ..kernels.pool import parallel_map
from ..masks.mask import Mask, Order, unpack
from ..masks.overlaps import Overlaps
from ..surfaces.conventions import CONVENTIONS, Convention
from ..surfaces.distances import SurfaceDistances

_LEAST_IOU = 0.5  # panoptica's default. Above it, no lesion can have two matches.
_MOSTLY = 0.5  # An object that lies within another by more than this share is a piece of it.
BRATS_PENALTY = 374.0  # The diagonal of a BraTS image, in mm.
_MM3_PER_ML = 1000
_SAME_VOLUME = 1e-9  # Relative. A lesion of exactly the smallest volume is dropped, however that was rounded.
_EDGES_WORTH_A_THREAD = 600  # For each lesion, on average. Smaller ones are measured before a thread pays off.


@dataclass(frozen=True)
class Rule:
    """With ``dilations`` it is BraTS 2023's rule, which drops lesions up to ``smallest`` mm³. Without, it is by IoU."""

    description: str
    dilations: int = 0
    smallest: float = 0


RULES = {
    "iou": Rule("one to one, at an IoU of 0.5 or more, as panoptica matches"),
    "brats": Rule("BraTS 2023's rule for gliomas", 3, 50),
    "brats-meningioma": Rule("BraTS 2023's rule for meningiomas", 1, 50),
    "brats-metastases": Rule("BraTS 2023's rule for metastases", 1, 2),
    "nearby": Rule("BraTS 2023's rule for metastases, but with every lesion counted", 1),
}


def find_rule(name: str) -> Rule:
    if name not in RULES:
        raise InputError(f"There is no lesion rule {name}.", fix=f"Choose from {', '.join(RULES)}.")
    return RULES[name]


@dataclass(frozen=True, eq=False)
class Lesion:
    """A lesion that was found has both masks. One that was missed, or a false one, has only its own.

    ``labels`` are each side's, where labels are objects. ``fault`` says if it has no match for being ``split`` into
    several, or ``merged`` with others.
    """

    reference: Mask
    prediction: Mask
    shared: int = 0
    labels: tuple[int | None, int | None] = (None, None)
    fault: str = ""

    @property
    def kind(self) -> str:
        return self.fault or ("false" if not self.reference else "found" if self.prediction else "missed")

    @property
    def dice(self) -> float:
        return 2 * self.shared / (self.reference.size + self.prediction.size)

    @property
    def voxel(self) -> tuple[int, ...]:
        """One of its own, near its middle."""
        mask = self.reference or self.prediction
        start, stop = mask.edges.reshape(-1, 2)[len(mask.edges) // 4]
        return tuple(unpack(np.array([start + (stop - start) // 2]), mask.order)[0].tolist())

    @property
    def iou(self) -> float:
        return self.shared / (self.reference.size + self.prediction.size - self.shared)


def _shared_out(wholes: np.ndarray, is_piece: np.ndarray) -> np.ndarray:
    """Which links join a piece to a whole that has several pieces."""
    return is_piece & (np.bincount(wholes, is_piece)[wholes] > 1)


def lesion_table(rows: Sequence[Sequence[Any]], *first_columns: str) -> pandas.DataFrame:
    labels, sizes = (["reference_" + word, "prediction_" + word] for word in ("label", "size"))
    columns = [*first_columns, "kind", *labels, *sizes, "dice", "iou", "hd95", "x", "y", "z"]
    table = pandas.DataFrame(rows, columns=columns, dtype=object)
    return table.astype(dict.fromkeys(labels, "UInt64")).infer_objects()


@dataclass(frozen=True, eq=False)
class Lesions:
    """One structure's lesions: those that were ``found``, ``missed`` and ``false``, and a ``table`` of them."""

    found: list[Lesion]
    missed: list[Lesion]
    false: list[Lesion]
    rule: Rule
    grid: Grid
    convention: Convention

    @classmethod
    def match(cls, reference: Mask, prediction: Mask, grid: Grid, convention: Convention, rule: Rule) -> "Lesions":
        if not rule.dilations:
            sides = (dict(enumerate(mask.split(mask.components()))) for mask in (reference, prediction))
            return cls.of_objects(next(sides), next(sides), reference.order, grid, convention, are_labelled=False)
        reach = reference
        for _ in range(rule.dilations):  # The 18 neighbours are the 8 within each plane.
            reach = Mask.union((reach.dilated(axes, corners=True) for axes in combinations(grid.axes, 2)), reach.order)
        reach = reach.within(grid.shape)
        reach_parts, answer_parts = reach.components(), prediction.components()
        lesions = reference.split(reach_parts[reach.run_of(reference.edges[::2])])
        answers, empty = prediction.split(answer_parts), Mask.empty(reference.order)
        links = Overlaps.of(reach.split(reach_parts), answers)

        partners: dict[int, list[int]] = {}
        for ours, theirs in zip(links.ours.tolist(), links.theirs.tolist(), strict=True):
            partners.setdefault(ours, []).append(theirs)
        used = set(links.theirs.tolist())

        voxel = grid.voxel_measure * (_MM3_PER_ML if grid.measure_unit == "mL" else 1)
        kept = [
            number for number, lesion in enumerate(lesions) if lesion.size * voxel > rule.smallest * (1 + _SAME_VOLUME)
        ]
        united = {
            number: Mask.union((answers[theirs] for theirs in partners[number]), empty.order)
            for number in kept
            if number in partners
        }
        return cls(
            [Lesion(lesions[number], answer, (lesions[number] & answer).size) for number, answer in united.items()],
            [Lesion(lesions[number], empty) for number in kept if number not in partners],
            [Lesion(empty, answer) for number, answer in enumerate(answers) if number not in used],
            rule,
            grid,
            CONVENTIONS["deepmind"],
        )

    @classmethod
    def of_objects(
        cls,
        reference: Mapping[int, Mask],
        prediction: Mapping[int, Mask],
        order: Order,
        grid: Grid,
        convention: Convention,
        *,
        are_labelled: bool = True,
    ) -> "Lesions":
        """One to one, by IoU."""
        links, empty = Overlaps.of(reference.values(), prediction.values()), Mask.empty(order)
        ours, theirs = list(reference.values()), list(prediction.values())
        our_labels, their_labels = (
            list(side) if are_labelled else [None] * len(side) for side in (reference, prediction)
        )
        sizes = [np.array([mask.size for mask in side], int) for side in (ours, theirs)]
        our_sizes, their_sizes = sizes[0][links.ours], sizes[1][links.theirs]
        iou = links.shared / (our_sizes + their_sizes - links.shared)
        found: dict[int, Lesion] = {}
        used: set[int] = set()
        best_first = np.lexsort((links.ours, links.theirs, -iou))[: np.count_nonzero(iou >= _LEAST_IOU)]
        for one, other, shared in np.column_stack([links.ours, links.theirs, links.shared])[best_first].tolist():
            if one not in found and other not in used:
                found[one] = Lesion(ours[one], theirs[other], shared, (our_labels[one], their_labels[other]))
                used.add(other)

        splits = _shared_out(links.ours, links.shared > _MOSTLY * their_sizes)
        merges = _shared_out(links.theirs, links.shared > _MOSTLY * our_sizes)
        our_faults, their_faults = (
            dict.fromkeys(places[splits].tolist(), "split") | dict.fromkeys(places[merges].tolist(), "merged")
            for places in (links.ours, links.theirs)
        )
        missed = [
            Lesion(mask, empty, 0, (our_labels[one], None), our_faults.get(one, ""))
            for one, mask in enumerate(ours)
            if one not in found
        ]
        false = [
            Lesion(empty, mask, 0, (None, their_labels[other]), their_faults.get(other, ""))
            for other, mask in enumerate(theirs)
            if other not in used
        ]
        return cls([found[one] for one in sorted(found)], missed, false, RULES["iou"], grid, convention)

    @lazy
    def table(self) -> pandas.DataFrame:
        """A row for each lesion. Sizes are in the grid's `measure_unit`, and x, y, z is a point in it."""
        rows = []
        distances = [*self.hd95, *[math.nan] * (len(self.missed) + len(self.false))]
        for lesion, hd95 in zip([*self.found, *self.missed, *self.false], distances, strict=True):
            sizes = [mask.size * self.grid.voxel_measure for mask in (lesion.reference, lesion.prediction)]
            rows.append(
                (lesion.kind, *lesion.labels, *sizes, lesion.dice, lesion.iou, hd95, *self.grid.to_world(lesion.voxel))
            )
        return lesion_table(rows)

    @lazy
    def hd95(self) -> list[float]:
        """Of each lesion that was found."""

        def measure(lesion: Lesion) -> float:
            return SurfaceDistances.measure(lesion.reference, lesion.prediction, self.grid, self.convention).percentile(
                95
            )

        edges = sum(len(lesion.reference.edges) for lesion in self.found)
        return parallel_map(measure, self.found, worthwhile=edges > _EDGES_WORTH_A_THREAD * len(self.found))

    def average(self, values: list[float], perfect: float, failed: float, penalty: float) -> float:
        """Under BraTS's rule a miss or a false lesion counts as the penalty, and nothing to count is ``perfect``.

        Otherwise only matches count. With lesions but no match, the result is ``failed``.
        """
        failures = len(self.missed) + len(self.false)
        if self.rule.dilations:
            values = values + [penalty] * failures or [perfect]
        return sum(values) / len(values) if values else failed if failures else math.nan
