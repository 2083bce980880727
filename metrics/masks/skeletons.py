"""A mask's centreline."""

import itertools

import numpy as np

from ..geometry.grid import Grid
from ..kernels import thinning
from .mask import Mask, paint

_SPARE = 8  # Planes, rows and voxels are read a word at a time, so there must be this many bytes after the last.


def thinned(mask: Mask, grid: Grid) -> Mask:
    """Lee's thinning, with the sides and the voxels in scikit-image's order, so that it is the same skeleton."""
    order = (*(axis for axis in range(3) if axis not in grid.axes), *grid.axes)
    own, (start, stop) = mask.reordered(order), mask.bounds()
    start, stop = start - 1, stop + 1
    is_flat = (stop - start)[order[0]] == 3
    stop[order[2]] += _SPARE
    box = paint([(own, thinning.ASLEEP)], order, start, stop).transpose(order)
    image, plane, row = box.reshape(-1), box[0].size, box.shape[2]
    awake = (own.boundary(3).voxels() - start)[:, order] @ (plane, row, 1)
    image[awake] = thinning.AWAKE
    for step in itertools.cycle((-row, row, 1, -1) if is_flat else (-row, row, 1, -1, plane, -plane)):
        if not len(awake):
            break
        awake = np.sort(thinning.sweep(image, awake, step, plane, row), kind="stable")
    left = np.column_stack(np.unravel_index(np.flatnonzero(image.view(bool)), box.shape))
    return Mask.from_voxels(left[:, np.argsort(order)] + start, mask.order)


def centreline(mask: Mask, grid: Grid) -> Mask:
    """Thinning can erase a part of even width, which then keeps its middle voxel."""
    line, parts = thinned(mask, grid), mask.components()
    erased = mask.select(~np.isin(parts, parts[mask.touches(line)]))
    owners = erased.components().repeat(erased.lengths)
    sizes = np.bincount(owners)
    middles = erased.keys()[np.argsort(owners, kind="stable")[np.cumsum(sizes) - sizes + sizes // 2]]
    return line | Mask.from_keys(np.sort(middles), mask.order)
