"""What a reader returns: stored values with their geometry, not yet taken for labels or intensities."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath

import numpy as np

from ..errors import InputError
from ..geometry.grid import Frame, Grid
from ..geometry.limits import check_shape
from ..masks.mask import ValueRuns

# What headers call their units of length.
MILLIMETRES = {"m": 1000.0, "cm": 10.0, "mm": 1.0, "nm": 1e-6, "pm": 1e-9}
MILLIMETRES |= dict.fromkeys(("um", "µm", "μm", "\\u00B5m", "micron", "microns", "micrometer"), 0.001)


@dataclass(frozen=True, eq=False)
class Raster:
    """An array of two to four axes, with all that its file says about it."""

    name: str
    array: np.ndarray
    affine: np.ndarray | None = None  # None without a header. With one, the first three axes are space.
    frame: Frame = Frame.PATIENT
    names: Mapping[int, str] = field(default_factory=dict)
    colours: Mapping[int, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    is_picture: bool = False
    is_colour: bool = False  # The last axis is red, green and blue.
    has_channels: bool = False  # The last axis is channels.
    is_indexed: bool = False  # The values are a palette's indices, so they are labels whatever they look like.
    is_lossy: bool = False  # JPEG compressed it.
    may_be_reversed: bool = False  # It comes from a tool that writes z, y, x.
    why_stale: str = ""  # Why a tensor's affine may be out of date.
    palette: Mapping[int, int] = field(default_factory=dict)  # Each index's colour.
    spacing: tuple[float, ...] | None = None  # A voxel size in mm that comes without an affine.
    as_channels: "Raster | None" = None  # The other reading of a stack whose slices may be channels.
    runs: ValueRuns | None = None  # If a label map was read as runs, its array only gives the shape.
    # These three are passed on to a `Volume`, which explains them.
    frame_of_reference: str = ""
    uids: frozenset[str] = frozenset()
    uneven: np.ndarray | None = None

    def __post_init__(self) -> None:
        array = self.array
        if array.dtype.kind not in "biuf" or array.itemsize > 8:
            raise InputError(f"{self.name} holds values of type {array.dtype}, not plain numbers.")
        check_shape(array.shape, self.name)
        array = _without_spare_axes(array, has_header=self.affine is not None)
        if not 2 <= array.ndim <= 4:
            raise InputError(
                f"{self.name} has the shape {self.array.shape}.",
                fix="Give one case at a time, in 2D or 3D, with at most one axis of channels.",
            )
        object.__setattr__(self, "array", array)

    def grid(self, shape: Sequence[int]) -> Grid:
        """The grid of this raster, once it is settled which of its axes are space."""
        try:
            if self.affine is None:
                return Grid.of_array(shape, self.spacing)
            return Grid((*shape, 1)[:3], self.affine, frame=self.frame)
        except InputError as error:
            raise InputError(f"{self.name}: {error.problem}", error.fix) from None

    def check_even(self) -> None:
        if self.uneven is not None and self.affine is not None:
            raise uneven_slices(self.name, np.diff(self.uneven) * np.linalg.norm(self.affine[:3, 2]))


def _without_spare_axes(array: np.ndarray, *, has_header: bool) -> np.ndarray:
    """Drop the axes of length 1 that are no space: a single channel, a batch of one, or NIfTI's unused time."""
    while array.ndim > 3 and array.shape[-1] == 1:
        array = array[..., 0]
    if not has_header:
        while array.ndim > 3 and array.shape[0] == 1:
            array = array[0]
    elif array.ndim == 5 and array.shape[3] == 1:
        array = array[:, :, :, 0]
    return array


def uneven_slices(name: str, gaps: np.ndarray) -> InputError:
    return InputError(
        f"The slices of {name} are unevenly spaced, from {gaps.min():.3g} to {gaps.max():.3g} mm apart.",
        fix="Check whether files are missing, or resample the series to even slices.",
    )


class TimeFrames(InputError):
    """A file holds several time points, and none was chosen."""

    count = 0


def chosen_frame(frame: int | None, count: int, name: str) -> int:
    """The time point to read, of so many. One must have been chosen, and it must exist."""
    if frame is None:
        error = TimeFrames(
            f"{name} holds {count} time points, which cannot be scored as one case.",
            "Score them as a cohort with a case for each, or choose one.",
            [{"frames": "all"}, {"frames": 0}],
        )
        error.count = count
        raise error
    if frame >= count:
        raise InputError(f"{name} has no frame {frame}, as its {count} time points are counted from 0.")
    return frame


def build_affine(steps: np.ndarray, origin: Sequence[float] | np.ndarray) -> np.ndarray:
    """A 4×4 affine from two or three columns of steps. A missing third step is 1 along the normal."""
    affine = np.zeros((4, 4))
    affine[: steps.shape[0], : steps.shape[1]] = steps
    affine[: len(origin), 3] = origin
    affine[3, 3] = 1
    normal = np.cross(affine[:3, 0], affine[:3, 1])
    if not affine[:3, 2].any() and normal.any():
        affine[:3, 2] = normal / np.linalg.norm(normal)
    return affine


def hex_colour(red: float, green: float, blue: float) -> str:
    """A colour like ``#ff8000``, from parts between 0 and 1."""
    return "#" + "".join(f"{round(255 * min(max(part, 0), 1)):02x}" for part in (red, green, blue))


def colour_codes(palette: np.ndarray) -> dict[int, int]:
    """Each index's colour as a number like 0xFF8000, from a row of 8-bit red, green and blue for each."""
    return {index: red << 16 | green << 8 | blue for index, (red, green, blue) in enumerate(palette.tolist())}


def data_file(header: Path, name: str) -> Path:
    """The file that a header points to, which must lie in the header's own folder or below it."""
    pointer = PureWindowsPath(name)  # It splits at both kinds of slash.
    if pointer.anchor or ".." in pointer.parts or name.startswith(("~", "LIST")) or "%" in name:
        raise InputError(
            f"{header.name} points to data outside its own folder, or to a list of files: {name}.",
            fix="Put one data file beside the header, and name just that file in it.",
        )
    if not (path := header.parent / name).is_file():
        raise InputError(f"{header.name} needs its data file {name}, which is missing.", fix="Keep both together.")
    return path
