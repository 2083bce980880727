"""Metrics of contours and of topology."""

from dataclasses import replace

import numpy as np

from ..geometry.anatomy import planes
from ..geometry.grid import Grid
from ..kernels.pool import parallel_map
from ..masks.mask import Mask
from ..masks.skeletons import centreline
from ..surfaces import search
from ..surfaces.distances import MANY_EDGES, with_slack
from . import sources
from .catalog import Better, Unit, metric
from .comparison import Comparison


def _band(mask: Mask, grid: Grid, width: float) -> Mask:
    """The voxels within the width of the background, or the boundary voxels if that is narrower than any voxel."""
    if with_slack(width) < grid.spacing[list(grid.axes)].min():
        return mask.boundary(grid.ndim)
    return mask - mask.eroded(grid, with_slack(width))


@metric(
    "Boundary IoU",
    formula="IoU of the voxels of R and of P that lie within the tolerance of their own background",
    unit=Unit.FRACTION,
    better=Better.HIGHER,
    when_missed=0.0,
    lesson="tolerance",
    source=sources.CHENG,
)
def boundary_iou(comparison: Comparison, *, tolerance: float) -> float:
    """Overlap of the two inner rims, so that the interior earns nothing."""
    ours, theirs = (_band(mask, comparison.grid, tolerance) for mask in (comparison.reference, comparison.prediction))
    return (ours & theirs).size / (ours | theirs).size


@metric(
    "Added path length",
    short="APL",
    formula="R's contour pixels beyond the tolerance from P's in the same axial slice × the mean pixel size",
    unit=Unit.LENGTH,
    better=Better.LOWER,
    lesson="tolerance",
    source=sources.VAASSEN,
)
def apl(comparison: Comparison, *, tolerance: float) -> float:
    """How much contour a person would have to draw again."""
    grid, plane = comparison.grid, planes(comparison.grid)[0]
    axes = sorted((plane.right, plane.down))
    contours = [
        mask & (mask.dilated(axes, corners=False) - mask).dilated(axes, corners=False)
        for mask in (comparison.reference, comparison.prediction)
    ]
    affine, normal = grid.affine.copy(), np.cross(*grid.matrix[:, axes].T)
    # With the slices set further apart than the tolerance, one search serves them all.
    reach = with_slack(min(tolerance, 2 * grid.diagonal))
    affine[:3, plane.across] = (2 * reach + grid.spacing.max()) * normal / np.linalg.norm(normal)
    distances = search.voxel_distances(contours[0], contours[1], replace(grid, affine=affine))
    return float((distances > reach).sum() * grid.spacing[axes].mean())


@metric(
    "Centreline Dice",
    short="clDice",
    formula="harmonic mean of the shares of R's skeleton inside P and of P's skeleton inside R",
    unit=Unit.FRACTION,
    better=Better.HIGHER,
    when_missed=0.0,
    lesson="topology",
    source=sources.SHIT,
)
def cldice(comparison: Comparison) -> float:
    """Overlap along the centrelines, in which a thin branch counts as much as a thick one."""
    masks = comparison.reference, comparison.prediction
    is_large = sum(len(mask.edges) for mask in masks) > MANY_EDGES
    lines = parallel_map(lambda mask: centreline(mask, comparison.grid), masks, worthwhile=is_large)
    first, second = ((line & other).size / line.size for line, other in zip(lines, masks[::-1], strict=True))
    return 2 * first * second / (first + second) if first + second else 0.0


@metric(
    "Component count error",
    short="Components error",
    formula="|parts of P − parts of R|, joined by faces, edges and corners",
    unit=Unit.COUNT,
    better=Better.LOWER,
    lesson="topology",
    source=sources.FORMULA,
)
def components_error(comparison: Comparison) -> float:
    """How many connected parts too many or too few there are."""
    ours, theirs = (mask.components().max(initial=-1) for mask in (comparison.reference, comparison.prediction))
    return int(abs(ours - theirs))
