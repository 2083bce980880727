"""DICOM RTSTRUCT: contours, which become masks once a grid is known."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..errors import InputError
from ..grid import LPS_TO_RAS, Frame, Grid
from ..limits import check_shape, check_structures
from ..mask import Mask, Order, pack
from ..segmentation import Segmentation
from .raster import hex_colour

_OFF_PLANE = 0.25  # How far a contour may lie from a slice, as a share of the slice gap.


@dataclass(frozen=True, eq=False)
class Contours:
    """Closed polygons in RAS mm, by the number of their structure."""

    name: str
    polygons: dict[int, list[np.ndarray]]
    names: dict[int, str]
    colours: dict[int, str]
    notes: tuple[str, ...]
    frame_of_reference: str

    def rasterised(self, grid: Grid, grid_name: str) -> Segmentation:
        """The voxels whose centres lie inside an odd number of polygons. The grid grows to hold them all."""
        if grid.frame is not Frame.PATIENT:
            raise InputError(
                f"{self.name} holds contours in patient coordinates, which {grid_name} does not have.",
                fix="Give the scan that they were drawn on (--image).",
            )
        indexed = {label: [grid.to_index(points) for points in rings] for label, rings in self.polygons.items()}
        rings = [ring for rings in indexed.values() for ring in rings]
        order: Order = (2, 1, 0)
        start, stop = np.zeros(3, int), np.array(grid.shape)
        if rings:
            everything = np.concatenate(rings)
            check_shape(np.ceil(np.maximum(everything.max(0), stop) - np.minimum(everything.min(0), 0)), self.name)
            astray = np.max([np.abs(ring - np.rint(ring[0])).max(axis=0) for ring in rings], axis=0)
            if astray.min() > _OFF_PLANE:
                raise InputError(
                    f"The contours of {self.name} do not lie on the slices of {grid_name}.",
                    fix="Give the scan that they were drawn on (--image).",
                )
            across = int(astray.argmin())
            order = (across, *(axis for axis in (2, 1, 0) if axis != across))
        masks = {label: _fill(rings, order) for label, rings in indexed.items()}
        for mask in filter(None, masks.values()):
            low, high = mask.bounds()
            start, stop = np.minimum(start, low), np.maximum(stop, high)
        return Segmentation(
            self.name,
            grid.window(start, stop),
            order,
            {label: mask.moved(-start) for label, mask in masks.items()},
            self.names,
            self.colours,
            (*self.notes, f"The contours of {self.name} were filled on the grid of {grid_name}."),
            numbered=False,
            cropped=True,
            frame_of_reference=self.frame_of_reference,
        )


def _fill(rings: list[np.ndarray], order: Order) -> Mask:
    """Each crossing of a row by a polygon's side starts or stops a run."""
    if not rings:
        return Mask.empty(order)
    across, down, along = order
    # Rounding keeps a vertex that lies on a voxel centre from falling to either side by chance.
    starts = np.concatenate(rings).round(6)
    ends = np.concatenate([np.roll(ring, -1, axis=0) for ring in rings]).round(6)
    first, last = np.ceil(np.sort([starts[:, down], ends[:, down]], axis=0)).astype(int)
    side = np.repeat(np.arange(len(starts)), last - first)
    rows = np.arange(len(side)) - np.repeat(np.cumsum(last - first) - last, last - first)
    starts, steps = starts[side], (ends - starts)[side]
    crossings = np.empty((len(side), 3))
    crossings[:, across], crossings[:, down] = np.rint(starts[:, across]), rows
    crossings[:, along] = np.ceil(starts[:, along] + (rows - starts[:, down]) / steps[:, down] * steps[:, along])
    edges, counts = np.unique(pack(crossings, order), return_counts=True)
    return Mask(edges[counts % 2 == 1], order)


def read(dataset: Any, name: str) -> Contours:
    check_structures(len(dataset.StructureSetROISequence), name)
    names = {int(roi.ROINumber): str(roi.get("ROIName", "")) for roi in dataset.StructureSetROISequence}
    frames = {str(roi.get("ReferencedFrameOfReferenceUID", "")) for roi in dataset.StructureSetROISequence}
    if len(frames) > 1:
        raise InputError(f"{name} holds structures in {len(frames)} frames of reference.", fix="Export one per scan.")
    if len(dataset.ROIContourSequence) < len(names) and "RTROIObservationsSequence" not in dataset:
        raise InputError(f"{name} is truncated: the contours of some structures are missing.")
    polygons: dict[int, list[np.ndarray]] = {label: [] for label in names}
    colours, skipped = {}, {}
    for roi in dataset.ROIContourSequence:
        label = int(roi.ReferencedROINumber)
        if roi.get("ROIDisplayColor"):
            colours[label] = hex_colour(*np.array(roi.ROIDisplayColor, dtype=float) / 255)
        for contour in roi.get("ContourSequence", ()):
            points = np.array(contour.ContourData, dtype=float).reshape(-1, 3)
            if contour.ContourGeometricType.startswith("CLOSED") and len(points) >= 3:
                polygons[label].append(points @ LPS_TO_RAS[:3, :3])
            else:
                skipped[label] = names[label]
    notes = (f"Points and open contours in {name} were skipped: {', '.join(skipped.values())}.",) if skipped else ()
    polygons = {label: rings for label, rings in polygons.items() if rings or label not in skipped}
    return Contours(name, polygons, {label: names[label] for label in polygons}, colours, notes, "".join(frames))
