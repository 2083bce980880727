"""The usual steps that clean a predicted mask. Parts join by faces, edges and corners, as failure regions do."""

from dataclasses import replace

import numpy as np

from ..geometry.grid import Grid
from ..options.steps import FILL_HOLES, LARGEST_COMPONENT, parts_of
from .mask import Mask
from .segmentation import Segmentation

_SAME_SIZE = 1e-6  # Relative. A part of exactly the least size stays, however a header rounded its voxels.


def largest_component(mask: Mask) -> Mask:
    """Of several as large, the one that comes first along the axes, however the file was laid out."""
    parts = mask.components()
    sizes = np.bincount(parts, mask.lengths)
    candidates = np.flatnonzero(sizes[parts] == sizes.max())
    first = candidates[np.lexsort(mask.starts[candidates].T[::-1])[0]]
    return mask.select(parts == parts[first])


def without_small_parts(mask: Mask, least_voxels: float) -> Mask:
    parts = mask.components()
    return mask.select(np.bincount(parts, mask.lengths)[parts] >= least_voxels * (1 - _SAME_SIZE))


def with_holes_filled(mask: Mask, grid: Grid) -> Mask:
    """A hole is background from which no path of face neighbours leads outside."""
    margin = np.isin(range(3), grid.axes).astype(int)
    start, stop = mask.bounds()
    background = Mask.full(stop - start + 2 * margin, mask.order).moved(start - margin) - mask
    return mask | background.select(background.components(corners=False) > 0)


def cleaned(prediction: Segmentation, grid: Grid, step: str) -> Segmentation:
    """Each label on its own."""

    def clean(mask: Mask) -> Mask:
        for name, size in parts_of(step):
            if not mask:
                break
            if name == LARGEST_COMPONENT:
                mask = largest_component(mask)
            elif name == FILL_HOLES:
                mask = with_holes_filled(mask, grid)
            else:
                mask = without_small_parts(mask, size / grid.voxel_measure)
        return mask

    return replace(prediction, masks={label: clean(mask) for label, mask in prediction.masks.items()})
