"""Closed contours in the patient, which become masks once a grid is known."""

import itertools
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ..errors import InputError, listed
from ..geometry.grid import Frame, Grid
from ..geometry.limits import check_shape
from ..geometry.placement import SLACK
from ..geometry.volume import Volume
from ..kernels.pool import parallel_map
from ..kernels.runs import PLANE
from ..masks.alignment import check_frames_of_reference
from ..masks.mask import Mask, Order
from ..masks.polygons import Ring, as_rings, fill_planes
from ..masks.segmentation import Segmentation

_OFF_PLANE = 0.25  # How far a contour may lie from a slice, as a share of the slice gap.
THICKEST = 10.5  # mm. No scan has thicker slices, so contours further apart have empty slices between them.
SAME_PLANE = 0.2  # mm. Rounded coordinates part the contours of one plane by less, and a scanner its slices by more.
_LINE_LIKE = 0.01  # Contours this narrow for their length say nothing of their plane's tilt sideways.
_FEWEST_IN_ORDER = 3  # Any two images lie in order, so it takes three to show that a list of them does.
_GIVE_THE_SCAN = "Give the scan that they were drawn on.", [{"image": None}]


@dataclass(frozen=True, eq=False)
class Contours:
    """Polygons in RAS mm, by the number of their structure.

    Those of the ``exclusive`` structures combine by exclusive or. ``drawn_on`` holds the UIDs of the series and the
    slices that the file refers to. ``on_images`` holds a point of each drawn image, by its place in the file's list
    of the series' images.
    """

    name: str
    polygons: dict[int, list[np.ndarray]]
    names: dict[int, str]
    colours: dict[int, str]
    notes: tuple[str, ...]
    frame_of_reference: str
    exclusive: frozenset[int]
    drawn_on: frozenset[str]
    on_images: dict[int, np.ndarray]

    @property
    def rings(self) -> list[np.ndarray]:
        return [ring for rings in self.polygons.values() for ring in rings]

    def on_scan(self, scan: Volume) -> Segmentation:
        """A file that refers to this very scan belongs to it, whatever frame of reference it claims."""
        is_own_scan = bool(self.drawn_on & scan.uids)
        if not is_own_scan:
            check_frames_of_reference(scan.name, scan.frame_of_reference, self.name, self.frame_of_reference)
        filled = self.on_grid(self._even_part(scan), "the scan", slabs=not is_own_scan)
        if is_own_scan and self.frame_of_reference != scan.frame_of_reference:
            note = f"{self.name} refers to the slices of {scan.name}, so its own frame of reference was not used."
            filled = replace(filled, frame_of_reference=scan.frame_of_reference).noted(note)
        if scan.uneven is not None:
            filled = filled.noted(f"The slices of {scan.name} are uneven, but not where {self.name} has contours.")
        return filled

    def _even_part(self, scan: Volume) -> Grid:
        """Uneven slices do no harm if each contour's slice lies on one lattice with its neighbours."""
        if scan.uneven is None or not self.rings:
            return scan.grid
        stored = scan.uneven
        planes = scan.grid.to_index([ring[0] for ring in self.rings])[:, 2]
        first = stored[np.abs(stored - planes[0]).argmin()]
        needed = np.unique(np.rint(planes - first) + np.array([[-1], [0], [1]])) + first
        needed = needed[(needed > stored.min() - SLACK) & (needed < stored.max() + SLACK)]
        if (np.abs(needed[:, None] - stored).min(axis=1) > SLACK).any():
            raise InputError(
                f"The slices of {scan.name} are unevenly spaced where {self.name} has contours.",
                fix="Check whether files are missing, or resample the series to even slices.",
            )
        affine = scan.grid.affine.copy()
        affine[:3, 3] = scan.grid.to_world((0, 0, first - np.rint(first)))
        return replace(scan.grid, affine=affine)

    def on_own_grid(self) -> Segmentation:
        """At 1 mm in the box around the contours, for when there is nothing to compare them with."""
        rings = self.rings or [np.zeros((1, 3))]
        longest = max(rings, key=len)
        points = np.concatenate(rings)
        spans = np.vstack([longest - longest[0], np.zeros((2, 3))])
        axes = np.linalg.svd(spans, full_matrices=False)[2].T  # The last is the normal of the contours' planes.
        low, high = (points @ axes).min(axis=0), (points @ axes).max(axis=0)
        affine = np.eye(4)
        affine[:3] = np.column_stack([axes, axes @ low])
        grid = Grid(tuple(np.ceil(high - low) + 2), affine)
        return self.on_grid(grid, "their own box", anywhere=True)

    def on_grid(self, grid: Grid, grid_name: str, *, slabs: bool = True, anywhere: bool = False) -> Segmentation:
        """The grid grows to hold all contours.

        With ``slabs``, the grid may be finer than the scan, and a contour stands for the slices nearest to it. With
        ``anywhere``, contours need not lie on the slices.
        """
        if grid.frame is not Frame.PATIENT:
            raise InputError(
                f"{self.name} holds contours in patient coordinates, which {grid_name} does not have.", *_GIVE_THE_SCAN
            )
        indexed = dict(
            zip(self.polygons, parallel_map(partial(as_rings, grid=grid), self.polygons.values()), strict=True)
        )
        rings = [ring for outlines in indexed.values() for ring in outlines]
        start, stop = np.zeros(3, int), np.array(grid.shape)
        if rings:
            centres, extents = np.array([ring.centre for ring in rings]), np.array([ring.extent for ring in rings])
            check_shape(np.ceil(np.maximum(np.ptp([*centres, start, stop], axis=0), extents.max(axis=0))), self.name)
        across = _flattest_axis(rings)
        order: Order = (across, *(axis for axis in (2, 1, 0) if axis != across))
        flat = {
            label: [ring for ring in outlines if ring.extent[across] <= 2 * _OFF_PLANE]
            for label, outlines in indexed.items()
        }
        thickness = _slab_thickness(flat.values(), across, grid.spacing[across]) if slabs else 1.0
        if (scan_gap := self._scan_gap(grid, across)) and scan_gap < thickness - SLACK:
            thickness = round(scan_gap, 3) if scan_gap > 1 + SLACK else 1.0
        astray = {
            label: sum(_is_astray(ring, across) for ring in outlines) if thickness == 1 else 0
            for label, outlines in flat.items()
        }
        tilted = {label: len(indexed[label]) - len(flat[label]) for label in indexed}
        if 2 * (sum(astray.values()) + sum(tilted.values())) > len(rings) and not anywhere:
            raise InputError(f"The contours of {self.name} do not lie on the slices of {grid_name}.", *_GIVE_THE_SCAN)

        slack = min(SAME_PLANE / grid.spacing[across], _OFF_PLANE)

        def filled(label: int) -> Mask:
            return _fill(_by_plane(flat[label], across, slack), order, thickness, label in self.exclusive)

        masks = dict(zip(flat, parallel_map(filled, flat), strict=True))
        for mask in filter(None, masks.values()):
            low, high = mask.bounds()
            start, stop = np.minimum(start, low), np.maximum(stop, high)
        notes = [f"The contours of {self.name} were filled on the grid of {grid_name}."] if slabs else []
        if thickness > 1:
            notes.append(
                f"Each stands for a slab of {thickness * grid.spacing[across]:.3g} mm, as they lie so far apart."
                " If the scan has slices between them, give its DICOM series as the image."
            )
        fates = (astray, "between slices count only where they are the nearest"), (tilted, "across slices were skipped")
        for counts, fate in fates:
            affected = [
                some_of(self.names[label], count, len(indexed[label])) for label, count in counts.items() if count
            ]
            if affected:
                notes.append(f"Contours of {self.name} that lie {fate}: {listed(affected)}.")
        return Segmentation(
            self.name,
            grid.window(start, stop),
            order,
            {label: mask.moved(-start) for label, mask in masks.items()},
            self.names,
            self.colours,
            (*self.notes, *notes),
            numbered=False,
            cropped=True,
            frame_of_reference=self.frame_of_reference,
        )

    def _scan_gap(self, grid: Grid, across: int) -> float | None:
        """The distance between the scan's slices, in the grid's, if the file lists the scan's images in order."""
        if len(self.on_images) < _FEWEST_IN_ORDER:
            return None
        places, heights = list(self.on_images), grid.to_index(list(self.on_images.values()))[:, across]
        line = np.polyfit(places, heights, 1)
        return abs(float(line[0])) if np.abs(np.polyval(line, places) - heights).max() <= SLACK else None


def some_of(structure: str, count: int, total: int) -> str:
    return structure if count == total else f"{structure} ({count} of {total} contours)"


def _flattest_axis(rings: list[Ring]) -> int:
    """The axis along which the contours do not extend; the last one, if they are points."""
    extents = np.sum([np.zeros(3), *(ring.extent for ring in rings)], axis=0).round(3)
    return 2 - int(extents[::-1].argmin())


def _is_astray(ring: Ring, across: int) -> bool:
    height = float(ring.centre[across])
    return abs(height - round(height)) > _OFF_PLANE


def _slab_thickness(structures: Iterable[list[Ring]], across: int, slice_gap: float) -> float:
    """In slices: the least distance that recurs between a structure's contours.

    It is one slice if any contours are that near. So it is if no distance recurs in contours traced from this grid.
    """
    gaps, is_traced = [], True
    for rings in structures:
        heights = sorted(ring.centre[across] for ring in rings)
        gaps += [gap for gap in np.diff(heights) if SLACK < gap <= THICKEST / slice_gap]
        is_traced = is_traced and all(ring.is_on_centres for ring in rings)
    gaps.sort()
    if not gaps or any(abs(gap - 1) < SLACK for gap in gaps):
        return 1.0
    recurring = [gap for gap, following in itertools.pairwise(gaps) if following - gap < SLACK]
    least = recurring[0] if recurring else 1.0 if is_traced else gaps[0]
    return round(float(least), 3) if least > 1 + SLACK else 1.0


def _by_plane(rings: list[Ring], across: int, slack: float) -> list[list[Ring]]:
    """Grouped by the plane in which they were drawn, which may be tilted a little against the grid's."""
    if not rings:
        return []
    centres, slopes = np.array([ring.centre for ring in rings]), np.zeros(2)
    if any(ring.extent[across] for ring in rings):
        spans = np.concatenate([ring.corners - ring.centre for ring in rings])
        slopes = np.linalg.lstsq(np.delete(spans, across, axis=1), spans[:, across], rcond=_LINE_LIKE)[0]
    heights = centres[:, across] - np.delete(centres, across, axis=1) @ slopes
    rising = np.argsort(heights)
    groups = np.split(rising, np.flatnonzero(np.diff(heights[rising]) > slack) + 1)
    return [[rings[at] for at in sorted(group)] for group in groups]


def _fill(drawn: list[list[Ring]], order: Order, thickness: float, exclusive: bool) -> Mask:
    """Of several planes that fall on one slice, it takes the nearest."""
    across = order[0]
    candidates = defaultdict(list)
    for rings in drawn:
        height = sum(ring.centre[across] for ring in rings) / len(rings)
        place = round(height, 1 if thickness > 1 else 0)
        candidates[place].append((abs(height - place), rings))
    planes = {place: min(found, key=lambda one: one[0])[1] for place, found in candidates.items()}
    heights = sorted(planes)
    cuts = [height + side * thickness / 2 for height in heights for side in (-1, 1)]
    for at in range(1, len(cuts) - 1, 2):
        if cuts[at + 1] - cuts[at] < 2 * SLACK:  # Slabs that meet share one border, so no slice falls between.
            cuts[at] = cuts[at + 1] = (cuts[at] + cuts[at + 1]) / 2
    slices = np.ceil(np.round(cuts, 3)).astype(int).reshape(-1, 2)
    filled = fill_planes([planes[height] for height in heights], order, exclusive=exclusive)
    # The slabs rise and do not overlap, so their runs are in order.
    moved = [
        mask.edges + index * PLANE for mask, span in zip(filled, slices.tolist(), strict=True) for index in range(*span)
    ]
    return Mask(np.concatenate(moved), order) if moved else Mask.empty(order)
