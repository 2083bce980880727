"""DICOM SEG: binary, fractional or a label map, with overlaps kept."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from itertools import compress
from typing import NamedTuple

import numpy as np
from pydicom import Dataset
from pydicom.pixels import iter_pixels

from ...errors import InputError, Message, MessageKind, kind_of
from ...geometry.grid import Frame, Grid
from ...geometry.limits import check_shape, check_structures
from ...geometry.placement import SLACK, place
from ...masks.mask import Mask, Order, ValueRuns
from ...masks.segmentation import Segmentation
from ..decoding.decode import otsu_level
from ..decoding.evidence import EVEN_ODDS
from ..raster import chosen_frame
from .dicom_series import ImageFrame, frame_count, frame_item, is_placed, stack


class _Layout(NamedTuple):
    """Where a file's frames lie: ``slices`` has each frame's slice of the ``grid``."""

    slices: np.ndarray
    grid: Grid
    order: Order
    is_picture: bool


def read(dataset: Dataset, name: str, threshold: float | str | None, time: int | None = None) -> Segmentation:
    count = frame_count(dataset)
    check_shape((dataset.Columns, dataset.Rows), name)
    check_structures(len(dataset.SegmentSequence), name)
    if len(dataset.get("PerFrameFunctionalGroupsSequence", ())) != count:
        raise InputError(f"{name} does not give the position of each of its {count} frames.")
    notes = []
    guessed_slices = ()
    if is_placed(dataset):
        layout = _as_volume(dataset, name)
        if _leaves_spacing_open(dataset, layout.slices):
            guessed_slices = tuple(np.unique(layout.slices).tolist())
            notes.append(_thickness_note(name, layout.grid))
    else:
        layout = _as_picture(dataset)
        notes.append(f"{name} has no patient position, so it is read as a picture.")
    wanted = _frames_at(dataset, layout.slices, name, time)

    share = None
    level: float = 1  # A whole number, so that a binary frame is compared without becoming floats.
    if dataset.SegmentationType == "FRACTIONAL":
        full = float(dataset.get("MaximumFractionalValue") or 1)
        share = _share_to_cut_at(dataset, full, threshold, name)
        level = share * full
        notes.append(f"{name} is fractional, and was thresholded at {share:.4g}.")

    planes = _planes_by_label(dataset, layout, wanted, level)
    names = {int(item.SegmentNumber): str(item.get("SegmentLabel", "")) for item in dataset.SegmentSequence}
    labels = sorted({*names, *planes} - _background_labels(dataset, names))
    return Segmentation(
        name,
        layout.grid,
        layout.order,
        {label: Mask.union(planes[label], layout.order) for label in labels},
        {label: names[label] for label in labels if names.get(label)},
        notes=tuple(notes),
        threshold=share,
        cropped=True,
        is_picture=layout.is_picture,
        frame_of_reference=dataset.get("FrameOfReferenceUID", ""),
        guessed_slices=guessed_slices,
    )


def _share_to_cut_at(dataset: Dataset, full: float, threshold: float | str | None, name: str) -> float:
    """The threshold of a fractional SEG, as a share of its ``full`` value."""
    share = EVEN_ODDS
    if threshold == "otsu":
        share = otsu_level(dataset.pixel_array / np.float32(full))
    elif isinstance(threshold, float):
        share = threshold
    if not 0 < share <= 1:
        raise InputError(f"{name} holds fractions, which a threshold of {share:g} cannot cut.", fix="Give 0 to 1.")
    return share


def _frame_pixels(dataset: Dataset) -> Iterable[np.ndarray]:
    """The frames, decoded one at a time if they can be. Those of single bits may share a byte, and then cannot."""
    fill_whole_bytes = dataset.Rows * dataset.Columns * dataset.BitsAllocated % 8 == 0
    if fill_whole_bytes:
        return iter_pixels(dataset, raw=True)
    return dataset.pixel_array.reshape(frame_count(dataset), dataset.Rows, -1)


def _planes_by_label(
    dataset: Dataset, layout: _Layout, wanted: list[bool], level: float
) -> defaultdict[int, list[Mask]]:
    """Each label's mask in each of the ``wanted`` frames, at that frame's slice."""
    is_label_map = dataset.SegmentationType == "LABELMAP"
    planes = defaultdict(list)
    for frame, pixels in compress(enumerate(_frame_pixels(dataset)), wanted):
        if not layout.is_picture:
            pixels = pixels.T
        plane = pixels[..., None]
        if is_label_map:
            # A label map's 0 may be a segment, and runs leave out 0, so each value is raised by one meanwhile.
            found = {value - 1: mask for value, mask in ValueRuns.scan(plane.astype(np.int32) + 1).by_value().items()}
        else:
            found = {_segment(dataset, frame): Mask.from_array(plane >= level)}
        for label, mask in found.items():
            planes[label].append(mask.reordered(layout.order).moved((0, 0, layout.slices[frame])))
    return planes


def _background_labels(dataset: Dataset, names: dict[int, str]) -> set[int]:
    """The values of a label map that are no structure: its padding, and 0 unless a segment of that number is named."""
    if dataset.SegmentationType != "LABELMAP":
        return set()
    background = {dataset.get("PixelPaddingValue", 0)}
    if names.get(0, "background").lower() == "background":
        background.add(0)
    return background


def with_spacing_of(labels: Segmentation, witnesses: Iterable[tuple[str, Grid]]) -> Segmentation:
    """Give a SEG whose slice spacing was guessed that of the first of these named grids on which its frames lie."""
    if not labels.guessed_slices:
        return labels
    frames = np.array(labels.guessed_slices)
    grid = labels.grid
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
        masks = _with_slices_moved(labels, frames, slices)
        notes = tuple(note for note in labels.notes if kind_of(note) is not MessageKind.GUESSED_SPACING)
        notes += (f"{labels.name} does not state the spacing of its slices, so it is that of {name}.",)
        return replace(labels, grid=spaced, masks=masks, notes=notes, guessed_slices=())
    return labels


def _with_slices_moved(labels: Segmentation, old_slices: np.ndarray, new_slices: np.ndarray) -> dict[int, Mask]:
    plane = Mask.full((*labels.grid.shape[:2], 1), labels.order)
    moves = [(plane.moved((0, 0, old)), (0, 0, new - old)) for old, new in zip(old_slices, new_slices, strict=True)]
    return {
        label: Mask.union(((mask & frame).moved(step) for frame, step in moves), labels.order)
        for label, mask in labels.masks.items()
    }


def _leaves_spacing_open(dataset: Dataset, slices: np.ndarray) -> bool:
    """Whether the slice spacing is a guess: the file does not state it, and no two frames are neighbours."""
    is_stated = frame_item(dataset, 0, "PixelMeasuresSequence").get("SpacingBetweenSlices")
    gaps = np.diff(np.unique(slices))
    return not is_stated and len(gaps) > 0 and bool(gaps.min() > 1)


def _thickness_note(name: str, grid: Grid) -> str:
    text = f"{name} does not state the spacing of its slices, so it is their thickness, {grid.spacing[2]:.4g} mm."
    return Message(text, kind=MessageKind.GUESSED_SPACING)


def _as_volume(dataset: Dataset, name: str) -> _Layout:
    found = stack([ImageFrame(dataset, number) for number in range(frame_count(dataset))], name, sparse=True)
    shape = (dataset.Columns, dataset.Rows, found.slices.max() + 1)
    check_shape(shape, name)
    return _Layout(found.slices, Grid(shape, found.affine), (2, 1, 0), is_picture=False)


def _as_picture(dataset: Dataset) -> _Layout:
    """An X-ray or a photograph has no place in the patient. Its axes are rows, then columns."""
    spacing = None
    if stated := frame_item(dataset, 0, "PixelMeasuresSequence").get("PixelSpacing"):
        spacing = list(map(float, stated))
    grid = Grid.of_array((dataset.Rows, dataset.Columns), spacing)
    return _Layout(np.zeros(frame_count(dataset), int), grid, (2, 0, 1), is_picture=True)


def _segment(dataset: Dataset, frame: int) -> int:
    """The number of a frame's segment. It is 0 in a label map, whose frames belong to no one segment."""
    return int(frame_item(dataset, frame, "SegmentIdentificationSequence").get("ReferencedSegmentNumber") or 0)


def _frames_at(dataset: Dataset, slices: np.ndarray, name: str, time: int | None) -> list[bool]:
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
    chosen = known[0]
    if len(known) > 1:
        chosen = known[chosen_frame(time, len(known), name)]
    return [one == chosen for one in times]
