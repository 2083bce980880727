"""Where voxels lie in the world."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum

import numpy as np
from numpy.typing import ArrayLike

from ..errors import InputError
from ..kernels.lazy import lazy

LPS_TO_RAS = np.diag([-1.0, -1.0, 1.0, 1.0])
LETTERS = ("LR", "PA", "IS")
_SIZES = (1e-9, 1e6)  # Of a voxel. Within them, single precision holds any squared distance.
_FLATTEST = 1e-6  # A voxel's volume over that of a box with its sides. Below this, its axes lie in one plane.
_RIGHT_ANGLE_SLACK_RADIANS = 1e-6  # What a header's 32-bit floats can bend a right angle by.
_MM3_PER_ML = 1000


class Frame(Enum):
    """What a grid's world coordinates mean."""

    PATIENT = "patient"  # Right, anterior, superior, from a header.
    UNORIENTED = "unoriented"  # A header with a voxel size but no directions, as in Analyze.
    INDEX = "index"  # No header: an array or a picture, whose axes are all there is.


@dataclass(frozen=True, eq=False)
class Grid:
    """A lattice of voxel centres. It always has three axes; in 2D one of them has length 1."""

    shape: tuple[int, ...]
    affine: np.ndarray
    unit: str = "mm"
    frame: Frame = Frame.PATIENT

    def __post_init__(self) -> None:
        affine = np.array(self.affine, dtype=float)
        lengths = np.linalg.norm(affine[:3, :3], axis=0)
        if not np.isfinite(affine).all() or abs(np.linalg.det(affine[:3, :3])) <= _FLATTEST * lengths.prod():
            raise InputError(
                f"The voxel grid is degenerate: its axes are {affine[:3, :3].T.round(4).tolist()}.",
                fix="Save the file again with its real voxel size and directions.",
            )
        if not _SIZES[0] <= lengths.min() <= lengths.max() <= _SIZES[1]:
            raise InputError(
                f"The voxels measure {'×'.join(f'{size:g}' for size in lengths)} {self.unit}, which no image has.",
                fix="Correct the voxel size where it was given.",
            )
        affine.flags.writeable = False
        object.__setattr__(self, "affine", affine)
        object.__setattr__(self, "shape", tuple(int(length) for length in self.shape))

    @classmethod
    def of_array(cls, shape: Sequence[int], spacing: Sequence[float] | None = None) -> "Grid":
        """The grid of a 2D or 3D array, with the spacing in the order of its axes."""
        grid = cls((*shape, 1, 1)[:3], np.eye(4), "px", Frame.INDEX)
        return grid if spacing is None else grid.with_spacing(spacing)

    def with_spacing(self, spacing: Sequence[float]) -> "Grid":
        """The same directions with a voxel size in mm: one number, or one for each axis."""
        sizes = self.spacing.copy()
        if len(spacing) in (1, 3):
            sizes[:] = spacing
        elif len(spacing) == self.ndim:
            sizes[list(self.axes)] = spacing
        else:
            raise InputError(
                f"The spacing has {len(spacing)} numbers, but the data has {self.ndim} axes.",
                fix="Give one number for each axis, in the order of the axes.",
                remedies=[{"spacing": None}],
            )
        return replace(self, affine=self.affine * [*(sizes / self.spacing), 1], unit="mm")

    @lazy
    def axes(self) -> tuple[int, ...]:
        """The axes along which the data extends: two in 2D, else three."""
        flat = [axis for axis in range(3) if self.shape[axis] == 1][-1:]
        return tuple(axis for axis in range(3) if axis not in flat)

    @lazy
    def ndim(self) -> int:
        return len(self.axes)

    @lazy
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def matrix(self) -> np.ndarray:
        """One voxel's step along each axis, as columns."""
        return self.affine[:3, :3]

    @lazy
    def spacing(self) -> np.ndarray:
        return np.linalg.norm(self.matrix, axis=0)

    @lazy
    def shear(self) -> float:
        """How many degrees from a right angle two axes meet, at the most."""
        directions = (self.matrix / self.spacing)[:, self.axes]
        return math.degrees(math.asin(min(np.abs(directions.T @ directions - np.eye(self.ndim)).max(), 1)))

    @lazy
    def is_orthogonal(self) -> bool:
        """To the precision of a header's floats."""
        return math.radians(self.shear) < _RIGHT_ANGLE_SLACK_RADIANS

    @lazy
    def voxel_measure(self) -> float:
        """One voxel's volume, or its area in 2D, in `measure_unit`."""
        steps = self.matrix[:, self.axes]
        return math.sqrt(np.linalg.det(steps.T @ steps)) / (_MM3_PER_ML if self.measure_unit == "mL" else 1)

    @lazy
    def measure_unit(self) -> str:
        if self.ndim == 2:
            return f"{self.unit}²"
        return "mL" if self.unit == "mm" else "px³"

    @lazy
    def diagonal(self) -> float:
        return math.hypot(*(self.shape[axis] * self.spacing[axis] for axis in self.axes))

    @lazy
    def voxel_diagonal(self) -> float:
        return math.hypot(*(self.spacing[axis] for axis in self.axes))

    @property
    def corners(self) -> np.ndarray:
        """The indices of the eight corner voxels."""
        return np.array(list(itertools.product(*((0, length - 1) for length in self.shape))))

    @lazy
    def orientation(self) -> tuple[tuple[int, int], ...]:
        """For each axis, the world axis nearest to it and +1 or -1 for its direction."""
        directions = self.matrix / self.spacing
        nearest = max(itertools.permutations(range(3)), key=lambda to: np.abs(directions[to, range(3)]).sum())
        return tuple((world, 1 if directions[world, axis] > 0 else -1) for axis, world in enumerate(nearest))

    def to_world(self, indices: ArrayLike) -> np.ndarray:
        return np.asarray(indices) @ self.matrix.T + self.affine[:3, 3]

    def to_index(self, points: ArrayLike) -> np.ndarray:
        return (np.asarray(points) - self.affine[:3, 3]) @ np.linalg.inv(self.matrix).T

    def window(self, start: ArrayLike, stop: ArrayLike) -> "Grid":
        """The part of this lattice between two indices, which may reach beyond the grid."""
        affine = self.affine.copy()
        affine[:3, 3] = self.to_world(start)
        return replace(self, shape=tuple(np.subtract(stop, start)), affine=affine)

    def __str__(self) -> str:
        return self._words

    @lazy
    def _words(self) -> str:
        text = "×".join(str(self.shape[axis]) for axis in self.axes)
        if self.unit == "px":
            return f"{text} px"
        text += " at " + "×".join(f"{self.spacing[axis]:.4g}" for axis in self.axes) + " mm"
        if self.frame is not Frame.PATIENT:
            return text
        letters = "".join(LETTERS[world][sign > 0] for world, sign in self.orientation)
        origin = ", ".join(f"{value + 0:.1f}" for value in self.affine[:3, 3])
        return f"{text}, {letters}, origin ({origin})"
