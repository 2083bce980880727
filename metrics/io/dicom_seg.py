"""DICOM SEG: binary, fractional or a label map, with overlaps kept."""

from collections import defaultdict
from typing import Any

import numpy as np
from pydicom.pixels import iter_pixels

from ..errors import InputError
from ..grid import Grid
from ..limits import check_shape, check_structures
from ..mask import Mask, Stretches
from ..segmentation import Segmentation
from .dicom_series import frame_count, frame_item, stack
from .values import resolve_threshold

_ORDER = (2, 1, 0)


def read(dataset: Any, name: str, threshold: float | str | None) -> Segmentation:
    count = frame_count(dataset)
    check_shape((dataset.Columns, dataset.Rows), name)
    check_structures(len(dataset.SegmentSequence), name)
    if len(dataset.get("PerFrameFunctionalGroupsSequence", ())) != count:
        raise InputError(f"{name} does not give the position of each of its {count} frames.")
    slices, affine = stack([(dataset, frame) for frame in range(count)], name, sparse=True)
    shape = (dataset.Columns, dataset.Rows, slices.max() + 1)
    check_shape(shape, name)
    kind, padding = dataset.SegmentationType, dataset.get("PixelPaddingValue", 0)
    full = float(dataset.get("MaximumFractionalValue") or 1)
    share = (
        resolve_threshold(threshold, lambda: dataset.pixel_array / np.float32(full)) if kind == "FRACTIONAL" else None
    )
    level = 1 if share is None else share * full

    # Frames of single bits share a byte unless their size is a multiple of eight.
    whole_bytes = dataset.Rows * dataset.Columns * dataset.BitsAllocated % 8 == 0
    frames = iter_pixels(dataset, raw=True) if whole_bytes else dataset.pixel_array.reshape(count, dataset.Rows, -1)
    parts = defaultdict(list)
    for frame, pixels in enumerate(frames):
        plane = pixels.T[..., None]
        if kind == "LABELMAP":
            found = {value - 1: mask for value, mask in Stretches.scan(plane.astype(np.int32) + 1).by_value().items()}
        else:
            segment = frame_item(dataset, frame, "SegmentIdentificationSequence").ReferencedSegmentNumber
            found = {int(segment): Mask.from_array(plane >= level)}
        for label, mask in found.items():
            parts[label].append(mask.reordered(_ORDER).moved((0, 0, slices[frame])))

    segments = {int(item.SegmentNumber): item for item in dataset.SegmentSequence}
    names = {label: str(item.get("SegmentLabel", "")) for label, item in segments.items()}
    background = {padding, *(label for label in (0,) if names.get(0, "background").lower() == "background")}
    labels = sorted({*segments, *parts} - (background if kind == "LABELMAP" else set()))
    return Segmentation(
        name,
        Grid(shape, affine),
        _ORDER,
        {label: Mask.union(parts[label], _ORDER) for label in labels},
        {label: names[label] for label in labels if names.get(label)},
        notes=() if share is None else (f"{name} is fractional, and was thresholded at {share:.4g}.",),
        threshold=share,
        cropped=True,
        frame_of_reference=dataset.get("FrameOfReferenceUID", ""),
    )
