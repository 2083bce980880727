"""DICOM SEG: binary, fractional or a label map, with overlaps kept."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np
from pydicom.pixels import iter_pixels

from ...errors import InputError
from ...geometry.grid import Frame, Grid
from ...geometry.limits import check_shape, check_structures
from ...geometry.placement import SLACK, place
from ...masks.mask import Mask, ValueRuns
from ...masks.segmentation import Segmentation
from ..decoding.decode import otsu_level
from ..decoding.evidence import EVEN_ODDS
from ..raster import chosen_frame
from .dicom_series import frame_count, frame_item, is_placed, stack


def read(dataset: Any, name: str, threshold: float | str | None, time: int | None = None) -> Segmentation:
    count = frame_count(dataset)
    check_shape((dataset.Columns, dataset.Rows), name)
    check_structures(len(dataset.SegmentSequence), name)
    if len(dataset.get("PerFrameFunctionalGroupsSequence", ())) != count:
        raise InputError(f"{name} does not give the position of each of its {count} frames.")
    is_picture = not is_placed(dataset)
    slices, grid, notes = _as_picture(dataset, name) if is_picture else _as_volume(dataset, name)
    is_guessed = not is_picture and _leaves_spacing_open(dataset, slices)
    if is_guessed:
        notes.append(_thickness_note(name, grid))
    order = (2, 0, 1) if is_picture else (2, 1, 0)
    wanted = _frames_at(dataset, slices, name, time)
    kind, padding = dataset.SegmentationType, dataset.get("PixelPaddingValue", 0)
    full = float(dataset.get("MaximumFractionalValue") or 1)
    share = None
    if kind == "FRACTIONAL" and threshold == "otsu":
        share = otsu_level(dataset.pixel_array / np.float32(full))
    elif kind == "FRACTIONAL":
        share = threshold if isinstance(threshold, float) else EVEN_ODDS
    level = 1 if share is None else share * full
    if share is not None:
        if not 0 < share <= 1:
            raise InputError(f"{name} holds fractions, which a threshold of {share:g} cannot cut.", fix="Give 0 to 1.")
        notes.append(f"{name} is fractional, and was thresholded at {share:.4g}.")

    # Frames of single bits share a byte unless their size is a multiple of eight.
    whole_bytes = dataset.Rows * dataset.Columns * dataset.BitsAllocated % 8 == 0
    frames = iter_pixels(dataset, raw=True) if whole_bytes else dataset.pixel_array.reshape(count, dataset.Rows, -1)
    parts = defaultdict(list)
    for frame, pixels in compress(enumerate(frames), wanted):
        plane = (pixels if is_picture else pixels.T)[..., None]
        if kind == "LABELMAP":
            found = {value - 1: mask for value, mask in ValueRuns.scan(plane.astype(np.int32) + 1).by_value().items()}
        else:
            found = {_segment(dataset, frame): Mask.from_array(plane >= level)}
        for label, mask in found.items():
            parts[label].append(mask.reordered(order).moved((0, 0, slices[frame])))

    segments = {int(item.SegmentNumber): item for item in dataset.SegmentSequence}
    names = {label: str(item.get("SegmentLabel", "")) for label, item in segments.items()}
    background = {padding, *(label for label in (0,) if names.get(0, "background").lower() == "background")}
    labels = sorted({*segments, *parts} - (background if kind == "LABELMAP" else set()))
    return Segmentation(
        name,
        grid,
        order,
        {label: Mask.union(parts[label], order) for label in labels},
        {label: names[label] for label in labels if names.get(label)},
        notes=tuple(notes),
        threshold=share,
        cropped=True,
        is_picture=is_picture,
        frame_of_reference=dataset.get("FrameOfReferenceUID", ""),
        guessed_slices=tuple(np.unique(slices).tolist()) if is_guessed else (),
    )


def with_spacing_of(labels: Segmentation, witnesses: Iterable[tuple[str, Grid]]) -> Segmentation:
    """A SEG whose slice spacing was guessed, with that of the first of these named grids on which its frames lie."""
    if not labels.guessed_slices:
        return labels
    frames, grid = np.array(labels.guessed_slices), labels.grid
    for name, witness in witnesses:
        if witness.frame is not Frame.PATIENT or witness.ndim != 3:
            continue
        stretch = np.abs(np.linalg.solve(grid.matrix, witness.matrix)[2]).max()
        slices = np.rint(frames / stretch).astype(int)
        # Frames also lie on any finer grid, which says nothing of the scan.
        if stretch < 1 - SLACK or np.abs(frames / stretch - slices).max() > SLACK:
            continue
        spaced = Grid((*grid.shape[:2], slices.max() + 1), grid.affine * [1, 1, stretch, 1])
        if place(spaced, witness) is None:
            continue
        if stretch <= 1 + SLACK:
            return replace(labels, guessed_slices=())
        plane = Mask.full((*grid.shape[:2], 1), labels.order)
        moves = [(plane.moved((0, 0, old)), (0, 0, new - old)) for old, new in zip(frames, slices, strict=True)]
        masks = {
            label: Mask.union(((mask & frame).moved(step) for frame, step in moves), labels.order)
            for label, mask in labels.masks.items()
        }
        notes = tuple(note for note in labels.notes if note != _thickness_note(labels.name, grid))
        notes += (f"{labels.name} does not state the spacing of its slices, so it is that of {name}.",)
        return replace(labels, grid=spaced, masks=masks, notes=notes, guessed_slices=())
    return labels


def _leaves_spacing_open(dataset: Any, slices: np.ndarray) -> bool:
    is_stated = frame_item(dataset, 0, "PixelMeasuresSequence").get("SpacingBetweenSlices")
    gaps = np.diff(np.unique(slices))
    return not is_stated and len(gaps) > 0 and bool(gaps.min() > 1)


def _thickness_note(name: str, grid: Grid) -> str:
    return f"{name} does not state the spacing of its slices, so it is their thickness, {grid.spacing[2]:.4g} mm."


def _as_volume(dataset: Any, name: str) -> tuple[np.ndarray, Grid, list[str]]:
    """Each frame's slice, the grid, and notes."""
    found = stack([(dataset, frame) for frame in range(frame_count(dataset))], name, sparse=True)
    shape = (dataset.Columns, dataset.Rows, found.slices.max() + 1)
    check_shape(shape, name)
    return found.slices, Grid(shape, found.affine), []


def _as_picture(dataset: Any, name: str) -> tuple[np.ndarray, Grid, list[str]]:
    """An X-ray or a photograph has no place in the patient. Its axes are rows, then columns."""
    spacing = frame_item(dataset, 0, "PixelMeasuresSequence").get("PixelSpacing")
    grid = Grid.of_array((dataset.Rows, dataset.Columns), list(map(float, spacing)) if spacing else None)
    return np.zeros(frame_count(dataset), int), grid, [f"{name} has no patient position, so it is read as a picture."]


def _segment(dataset: Any, frame: int) -> int:
    """A label map's frames belong to no one segment."""
    return int(frame_item(dataset, frame, "SegmentIdentificationSequence").get("ReferencedSegmentNumber") or 0)


def _frames_at(dataset: Any, slices: np.ndarray, name: str, time: int | None) -> list[bool]:
    """Which frames belong to a time point. Time points are counted from 0, in the order of their indices."""
    frames = range(len(slices))
    times = [frame_item(dataset, frame, "FrameContentSequence").get("TemporalPositionIndex") or 0 for frame in frames]
    repeats = max(Counter((_segment(dataset, frame), slices[frame], times[frame]) for frame in frames).values())
    if repeats > 1:
        raise InputError(
            f"{name} seems to hold {repeats} time points at one place, but does not say which frame is which.",
            fix="Save each as a file of its own.",
        )
    known = sorted(set(times))
    chosen = known[chosen_frame(time, len(known), name)] if len(known) > 1 else known[0]
    return [one == chosen for one in times]
