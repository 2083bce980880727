"""One case's structure and its errors in the structure's own box, where all cases can be laid over each other.

The box is the reference's, along the patient's axes. Places in it run from -1 to 1.
"""

import itertools
from binascii import a2b_base64, b2a_base64
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import deflate
import numpy as np

from ...geometry import anatomy
from ...geometry.grid import Frame, Grid
from ...kernels import boxes, runs, sample
from ...masks.mask import Mask
from ...scores.comparison import Comparison
from ...surfaces.conventions import CONVENTIONS
from ...surfaces.distances import with_slack
from ...surfaces.models import SOLID

CELLS = 12  # Along each axis, for the errors.
SKETCH_CELLS = 32  # And for the shape.
ZONES = np.array([step for step in itertools.product((-1, 0, 1), repeat=3) if any(step)])
DIRECTIONS = ZONES / np.linalg.norm(ZONES, axis=1, keepdims=True)
_CONE = np.cos(np.radians(32))  # Wide enough that the 26 cones leave no direction out.
_LARGEST_HALF = float(np.finfo(np.float16).max)

Axes = Sequence[Sequence[str]]  # The words for each axis's two ends.


class Outline(NamedTuple):
    """As JSON holds it. ``axes`` are the words for each axis's ends, and an error counts from the ``limit``.

    ``to_index`` is the 3×4 matrix from places to voxels.
    """

    axes: Axes
    middle: list[float]
    half_sides: list[float]
    to_index: list[float]
    limit: float
    packed_shares: str
    packed_errors: str
    packed_sketch: str

    @classmethod
    def of(cls, comparison: Comparison, tolerance: float) -> "Outline":
        """Both masks must have voxels."""
        if SOLID in comparison.convention.geometry:  # It has no distances inside the other mask.
            comparison = replace(comparison, convention=CONVENTIONS["monai"])
        grid = comparison.grid
        sides = comparison.surfaces.directions
        matrix, axes = _axes_of(grid)
        from_keys = np.ascontiguousarray(matrix[:, comparison.reference.order])
        outline, answer = (runs.positions(side.surface.voxel_keys(), from_keys) for side in sides)
        low = outline.min(axis=1)
        high = outline.max(axis=1)
        middle = (low + high) / 2
        half_sides = (high - low + np.abs(matrix).sum(axis=1)) / 2
        for places in (outline, answer):
            places -= middle[:, None]
            places /= half_sides[:, None]

        limit = with_slack(max(tolerance, grid.spacing[list(grid.axes)].min()))
        signed = sides[0].signed
        counts = boxes.tally(outline, signed, limit, DIRECTIONS, _CONE)
        counts += boxes.tally(answer, sides[1].signed, limit, DIRECTIONS, _CONE)
        shares = counts[1:] / np.maximum(counts[0], 1)

        cells = boxes.cells(outline, CELLS, len(axes))
        sums = np.bincount(cells, signed, CELLS ** len(axes))
        points = np.bincount(cells, minlength=CELLS ** len(axes))
        errors = np.divide(sums, points, out=np.full(len(sums), np.nan), where=points > 0)

        inverse = np.linalg.inv(matrix)
        to_index = np.column_stack([inverse * half_sides, inverse @ middle])
        sketch = _sketch(comparison.reference, to_index, len(axes))
        sketch[boxes.cells(outline, SKETCH_CELLS, len(axes))] = True  # So that a thin part is not lost between cells.
        # As multiples of the limit, so that rounding to half floats takes none of them over it.
        errors = (errors / limit).clip(-_LARGEST_HALF, _LARGEST_HALF)
        packed = map(_packed, (shares.astype("<f2"), errors.astype("<f2"), np.packbits(sketch)))
        return cls(
            axes,
            middle.tolist()[: len(axes)],
            half_sides.tolist()[: len(axes)],
            to_index.round(2).ravel().tolist(),
            limit,
            *packed,
        )

    @property
    def shares(self) -> np.ndarray:
        """For each side, too small and too large, the share of each zone's points that are beyond the limit."""
        return _unpacked([self.packed_shares], "<f2", 2 * len(ZONES)).reshape(2, -1)

    @property
    def voxel_sides(self) -> np.ndarray:
        """Along each of the ``axes``."""
        half_voxels = np.abs(np.reshape(self.to_index, (3, 4))[:, : len(self.axes)]).max(axis=0)
        return self.half_sides / half_voxels

    @property
    def errors(self) -> np.ndarray:
        """In each cell, the mean signed distance of the reference's points, as a multiple of the limit; or NaN."""
        return errors_of([self])[0]

    @property
    def _surface_cells(self) -> np.ndarray:
        """The places of their middles."""
        cells = np.argwhere(~np.isnan(self.errors).reshape((CELLS,) * len(self.axes)))
        return (cells + 0.5) * 2 / CELLS - 1

    @property
    def zones_with_surface(self) -> np.ndarray:
        """A flat or a bent structure has none in some directions."""
        middles = self._surface_cells
        directions = middles / np.linalg.norm(middles, axis=1, keepdims=True)
        return (directions @ DIRECTIONS[:, : len(self.axes)].T >= _CONE).any(axis=0)

    def voxel_near(self, place: np.ndarray) -> list[int]:
        """In the middle of the cell of its surface that is nearest to a place."""
        middles = self._surface_cells
        nearest = middles[np.linalg.norm(middles - place, axis=1).argmin()]
        return np.rint(np.reshape(self.to_index, (3, 4)) @ [*nearest, *[0] * (3 - len(place)), 1]).astype(int).tolist()

    @property
    def sketch(self) -> np.ndarray:
        """Which of the finer cells the reference fills."""
        return np.unpackbits(_unpacked([self.packed_sketch], "u1", SKETCH_CELLS ** len(self.axes) // 8))


def errors_of(outlines: Sequence[Outline]) -> np.ndarray:
    """A row for each one's `Outline.errors`."""
    cells = CELLS ** len(outlines[0].axes)
    return _unpacked([one.packed_errors for one in outlines], "<f2", cells).reshape(-1, cells)


def _axes_of(grid: Grid) -> tuple[np.ndarray, Axes]:
    """From indices to lengths along the axes that have names. In 2D, the third length is the flat axis's index."""
    rows = anatomy.anatomical(grid, np.eye(3)).T
    names = anatomy.direction_names(grid)
    if grid.ndim == 3:
        return rows, names
    flat = 3 - sum(grid.axes)
    kept = [axis for axis in range(3) if axis != grid.orientation[flat][0]] if grid.frame is Frame.PATIENT else [0, 1]
    return np.vstack([rows[kept], np.eye(3)[flat]]), tuple(names[axis] for axis in kept)


def _sketch(mask: Mask, to_index: np.ndarray, ndim: int) -> np.ndarray:
    start, stop = mask.bounds()
    shape = (SKETCH_CELLS,) * ndim + (1,) * (3 - ndim)
    step = 2 / np.array(shape)
    mapping = np.column_stack([to_index[:, :3] * step, to_index @ [*(step / 2 - 1), 1] - start])
    sketch = np.zeros(shape, np.uint8)
    voxels = mask.to_array(start, stop).view(np.uint8).transpose(mask.order)
    sample.pull(voxels, mapping[list(mask.order)], sample.NO_SHIFTS, np.eye(3), False, sketch)
    return sketch.ravel()


def _packed(array: np.ndarray) -> str:
    return b2a_base64(deflate.zlib_compress(array.tobytes(), 1), newline=False).decode()


def _unpacked(texts: Sequence[str], dtype: str, count: int) -> np.ndarray:
    """One after the other. Each has that ``count`` of values."""
    size = count * np.dtype(dtype).itemsize
    return np.frombuffer(b"".join([deflate.zlib_decompress(a2b_base64(text), size) for text in texts]), dtype)
