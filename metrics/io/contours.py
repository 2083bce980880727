"""Closed contours in the patient, which become masks once a grid is known."""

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
from ..masks.alignment import check_frames_of_reference
from ..masks.mask import Mask, Order
from ..masks.polygons import Ring, as_rings
from ..masks.segmentation import Segmentation
from . import contour_filling as filling

_FEWEST_IN_ORDER = 3  # Any two images lie in order, so it takes three to show that a list of them does.

RingsByLabel = dict[int, list[Ring]]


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
        """Fill the contours on a scan's grid.

        A file that refers to this very scan belongs to it, whatever frame of reference it claims.
        """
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
        """The scan's grid, moved onto the slices that have contours.

        Uneven slices do no harm if each contour's slice lies on one lattice with its neighbours.
        """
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
        """Fill the contours at 1 mm in the box around them, for when there is nothing to compare them with."""
        rings = self.rings or [np.zeros((1, 3))]
        longest = max(rings, key=len)
        points = np.concatenate(rings)
        spans = np.vstack([longest - longest[0], np.zeros((2, 3))])
        axes = np.linalg.svd(spans, full_matrices=False)[2].T  # The last is the normal of the contours' planes.
        along_axes = points @ axes
        low = along_axes.min(axis=0)
        high = along_axes.max(axis=0)
        affine = np.eye(4)
        affine[:3] = np.column_stack([axes, axes @ low])
        grid = Grid(tuple(np.ceil(high - low) + 2), affine)
        return self.on_grid(grid, "their own box", anywhere=True)

    def on_grid(self, grid: Grid, grid_name: str, *, slabs: bool = True, anywhere: bool = False) -> Segmentation:
        """Fill the contours on a grid, which grows to hold them all.

        With ``slabs``, the grid may be finer than the scan, and a contour stands for the slices nearest to it. With
        ``anywhere``, contours need not lie on the slices.
        """
        if grid.frame is not Frame.PATIENT:
            raise _needs_its_scan(
                f"{self.name} holds contours in patient coordinates, which {grid_name} does not have."
            )
        rings = self._rings_on(grid)
        all_rings = [ring for own in rings.values() for ring in own]
        self._check_size(all_rings, grid)
        across = filling.flattest_axis(all_rings)
        flat = {label: filling.flat_rings(own, across) for label, own in rings.items()}
        thickness = self._thickness(flat, grid, across, slabs=slabs)

        tilted = {label: len(rings[label]) - len(flat[label]) for label in rings}
        between = {label: filling.count_between_slices(own, across, thickness) for label, own in flat.items()}
        misplaced = sum(between.values()) + sum(tilted.values())
        if 2 * misplaced > len(all_rings) and not anywhere:
            raise _needs_its_scan(f"The contours of {self.name} do not lie on the slices of {grid_name}.")

        notes = list(self.notes)
        if slabs:
            notes.append(f"The contours of {self.name} were filled on the grid of {grid_name}.")
        if thickness > 1:
            notes.append(
                f"Each stands for a slab of {thickness * grid.spacing[across]:.3g} mm, as they lie so far apart."
                " If the scan has slices between them, give its DICOM series as the image."
            )
        notes += self._notes_on(between, "between slices count only where they are the nearest")
        notes += self._notes_on(tilted, "across slices were skipped")

        order: Order = (across, *(axis for axis in (2, 1, 0) if axis != across))
        masks = self._fill(flat, grid, order, thickness)
        start, stop = _box_around(grid, masks.values())
        return Segmentation(
            self.name,
            grid.window(start, stop),
            order,
            {label: mask.moved(-start) for label, mask in masks.items()},
            self.names,
            self.colours,
            tuple(notes),
            numbered=False,
            cropped=True,
            frame_of_reference=self.frame_of_reference,
        )

    def _rings_on(self, grid: Grid) -> RingsByLabel:
        """Each structure's contours in a grid's indices."""
        rings = parallel_map(partial(as_rings, grid=grid), self.polygons.values())
        return dict(zip(self.polygons, rings, strict=True))

    def _check_size(self, rings: list[Ring], grid: Grid) -> None:
        """Refuse contours so large, or so far from the grid, that it could not grow to hold them."""
        if not rings:
            return
        places = [*(ring.centre for ring in rings), np.zeros(3), np.array(grid.shape)]
        span = np.ptp(places, axis=0)
        largest = np.max([ring.extent for ring in rings], axis=0)
        check_shape(np.ceil(np.maximum(span, largest)), self.name)

    def _thickness(self, flat: RingsByLabel, grid: Grid, across: int, *, slabs: bool) -> float:
        """How many of the grid's slices a contour stands for. It is never more than a slice of the scan."""
        thickness = 1.0
        if slabs:
            thickness = filling.slab_thickness(flat.values(), across, grid.spacing[across])
        scan_gap = self._scan_gap(grid, across)
        if scan_gap and scan_gap < thickness - SLACK:
            return filling.as_thickness(scan_gap)
        return thickness

    def _scan_gap(self, grid: Grid, across: int) -> float | None:
        """The distance between the scan's slices, in the grid's, if the file lists the scan's images in order."""
        if len(self.on_images) < _FEWEST_IN_ORDER:
            return None
        places = list(self.on_images)
        heights = grid.to_index(list(self.on_images.values()))[:, across]
        line = np.polyfit(places, heights, 1)
        if np.abs(np.polyval(line, places) - heights).max() <= SLACK:
            return abs(float(line[0]))
        return None

    def _fill(self, flat: RingsByLabel, grid: Grid, order: Order, thickness: float) -> dict[int, Mask]:
        def fill_structure(label: int) -> Mask:
            return filling.fill(flat[label], grid, order, thickness, exclusive=label in self.exclusive)

        return dict(zip(flat, parallel_map(fill_structure, flat), strict=True))

    def _notes_on(self, counts: dict[int, int], fate: str) -> list[str]:
        """A note on what became of so many contours of each structure, unless there are none."""
        affected = [
            some_of(self.names[label], count, len(self.polygons[label])) for label, count in counts.items() if count
        ]
        if not affected:
            return []
        return [f"Contours of {self.name} that lie {fate}: {listed(affected)}."]


def some_of(structure: str, count: int, total: int) -> str:
    """A structure's name, with the count of the contours that are meant unless those are all."""
    if count == total:
        return structure
    return f"{structure} ({count} of {total} contours)"


def _needs_its_scan(problem: str) -> InputError:
    return InputError(problem, "Give the scan that they were drawn on.", [{"image": None}])


def _box_around(grid: Grid, masks: Iterable[Mask]) -> tuple[np.ndarray, np.ndarray]:
    """The start and the stop, as indices, of the box that holds a grid and all these masks."""
    start = np.zeros(3, int)
    stop = np.array(grid.shape)
    for mask in masks:
        if mask:
            low, high = mask.bounds()
            start = np.minimum(start, low)
            stop = np.maximum(stop, high)
    return start, stop
