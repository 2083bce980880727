"""When a score is right, but should not be trusted to mean much."""

from dataclasses import dataclass

import numpy as np

from ..scores.comparison import Comparison, Status
from ..surfaces.distances import with_slack

_CLIFF_WIDTH = 1.0  # Percentile points to each side.
_CLIFF_BELOW_PERCENTILE = 100 - _CLIFF_WIDTH  # From here the upper side is HD, which is meant to follow outliers.
_CLIFF_RATIO = 2  # The distance must more than double across the cliff, which a smooth tail does not.
_CLIFF_HEIGHT_VOXELS = 2  # It must also rise by more than this, since one step of the grid can double a small distance.
_SMALL_DEPTH_VOXELS = 2  # A structure with nothing deeper than this is mostly boundary, where masks differ.


@dataclass(frozen=True)
class Caution:
    """A reason why a score is fragile, as ``text``. Its ``topic`` is ``cliff``, ``small``, ``edge`` or ``steps``."""

    topic: str
    text: str

    @property
    def lesson(self) -> str:
        return {"cliff": "outlier", "small": "small", "edge": "distances", "steps": "thick"}[self.topic]


def cautions(comparison: Comparison, percentile: float, tolerance: float) -> list[Caution]:
    if comparison.status is not Status.OK:
        return []
    grid, found = comparison.grid, []
    low, high = (
        comparison.surfaces.percentile(min(max(percentile + step, 0), 100)) for step in (-_CLIFF_WIDTH, _CLIFF_WIDTH)
    )
    least_height = _CLIFF_HEIGHT_VOXELS * grid.spacing[list(grid.axes)].max()
    if percentile < _CLIFF_BELOW_PERCENTILE and high > _CLIFF_RATIO * low and high - low > least_height:
        text = (
            f"HD{percentile:g} sits on the {100 - percentile:g}% cliff: it would be {low:.1f} {grid.unit} with 1% "
            f"less of the surface far off, and {high:.1f} {grid.unit} with 1% more."
        )
        found.append(Caution("cliff", text))
    core = comparison.reference
    for _ in range(_SMALL_DEPTH_VOXELS):
        core -= core.boundary(grid.ndim)
    if not core:
        text = "This structure is at most a few voxels across, so a single voxel moves its scores a lot."
        found.append(Caution("small", text))
    start, stop = (comparison.reference | comparison.prediction).bounds()
    if any(start[axis] == 0 or stop[axis] == grid.shape[axis] for axis in grid.axes):
        text = "The image's edge cuts this structure. Where both masks end there, the cut counts as agreement."
        found.append(Caution("edge", text))
    return found + _grid_steps(comparison, percentile, tolerance)


def _grid_steps(comparison: Comparison, percentile: float, tolerance: float) -> list[Caution]:
    """A distance of one voxel is the least that a grid can show, so it says little of the true one."""
    grid, surfaces = comparison.grid, comparison.surfaces
    steps, distance = grid.spacing[list(grid.axes)], surfaces.percentile(percentile)
    is_one_step = distance <= with_slack(steps.min()) or np.isclose(distance, steps).any()
    small = [f"HD{percentile:g}"] if is_one_step else []
    if tolerance <= with_slack(steps.min()):
        small.append("the tolerance")
    if not small or surfaces.maximum() == 0:
        return []
    subject = " and ".join(small)
    text = (
        f"{subject[0].upper()}{subject[1:]} {'are' if len(small) > 1 else 'is'} one voxel or less. Distances come in"
        f" grid steps of {'×'.join(f'{step:.3g}' for step in steps)} {grid.unit}, and finer errors do not show."
    )
    return [Caution("steps", text)]
