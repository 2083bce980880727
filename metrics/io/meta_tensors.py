"""The geometry of MONAI's MetaTensors. PyTorch's own operations change a tensor and leave its affine as it was."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..errors import Question
from ..geometry.grid import LPS_TO_RAS
from .raster import build_affine
from .tensors import Array, Tensor

Operation = Mapping[str, Any]  # One step of MONAI's record of the transforms that it applied.
_KEEP_THE_EXTENT = ("Flip", "RandFlip", "RandAxisFlip", "Orientation", "Rotate90", "RandRotate90")
_RESAMPLE = ("SpatialResample", "Resize")
_RESAMPLING_SLACK = 1.5  # Voxels by which resampling may change an image's extent.
_PARALLEL = 0.999  # The cosine between two axes that are one.


class _Lattice(NamedTuple):
    """A shape, and a column for the step along each of its axes."""

    shape: np.ndarray
    steps: np.ndarray


def placed_affine(affine: np.ndarray, meta: Mapping[str, Any]) -> np.ndarray | None:
    """One item's affine as 4×4 in RAS, or None if it is only MONAI's default."""
    # MONAI gives the identity to whatever has no geometry, and its transforms then move or scale that. A reader that
    # found a geometry keeps it as the original affine.
    was_read_without = "spatial_shape" in meta and "original_affine" not in meta
    if was_read_without or ("pixdim" not in meta and np.array_equal(affine, np.eye(len(affine)))):
        return None
    axes = len(affine) - 1
    placed = build_affine(affine[:axes, :axes][:3, :3], affine[:axes, axes][:3])
    if np.ravel(meta.get("space", ""))[0] == "LPS":
        return LPS_TO_RAS @ placed
    return placed


def ask_for_spacing(name: str, reason: str) -> Question:
    return Question(
        f"The affine of {name} may be out of date: {reason}.",
        "Give the spacing along the axes that it has now.",
        [{"spacing": None}],
    )


def why_stale(tensor: Tensor, axes: int, *, channels_last: bool = False) -> str:
    """Why a tensor's affine may be out of date, or nothing if no sign says so.

    The tensor has so many ``axes`` of space. A batch is judged by its first item.
    """
    meta = tensor.meta
    affine = _first(meta["affine"], 2)
    loaded_shape = _first(meta.get("spatial_shape", ()), 1)
    is_flat = len(affine) == 3 or len(loaded_shape) == 2
    affine_axes = 2 if is_flat else 3
    sides = np.linalg.norm(affine[:-1, :affine_axes], axis=0)
    is_isotropic = np.allclose(sides, sides[0])
    if axes < affine_axes and not is_isotropic:
        return "its items are slices, but its affine is a volume's"
    if axes != affine_axes:
        return ""

    spatial = slice(-axes, None)
    if channels_last:
        spatial = slice(-axes - 1, -1)
    now = _Lattice(np.array(tensor.shape[spatial]), affine[:-1, :axes])
    original = None
    if "original_affine" in meta and len(loaded_shape) == axes:
        original = _Lattice(loaded_shape, _first(meta["original_affine"], 2)[: len(now.steps), :axes])

    operations = _operations(tensor)
    if not is_isotropic:  # With equal sides, the order of the axes changes no distance.
        if any(operation.get("class", "").startswith("Transpose") for operation in operations):
            return "its axes are transposed"
        if not tensor.is_sparse and _is_permuted(tensor.stride()[spatial], now, original):
            return "its strides show that its axes were permuted"
    earlier, slack = _earlier_lattice(operations, now, original)
    if earlier and not _covers_the_same(now, earlier, slack, in_any_order=is_isotropic):
        return f"no step that it records leads to its shape, {'×'.join(map(str, now.shape))}"
    return ""


def _as_array(value: Array) -> np.ndarray:
    if hasattr(value, "cpu"):
        value = value.cpu()
    return np.asarray(value, dtype=float)


def _first(value: Array, ndim: int) -> np.ndarray:
    """The first item's value, which has so many axes. A batch's metadata has one for each item."""
    array = _as_array(value)
    if not array.size:
        return array
    return array.reshape(-1, *array.shape[-ndim:])[0]


def _operations(tensor: Tensor) -> list[Operation]:
    """MONAI lists its steps as dictionaries. A batch has such a list for each item, or a word if there are none."""
    trace = getattr(tensor, "applied_operations", [])
    if not isinstance(trace, list):
        return []
    if trace and isinstance(trace[0], list):
        trace = trace[0]
    return [step for step in trace if isinstance(step, dict)]


def _matching_axes(now: _Lattice, earlier: _Lattice) -> list[int] | None:
    """For each axis, the earlier one that runs the same way. None if the image was rotated obliquely."""
    directions = now.steps / np.linalg.norm(now.steps, axis=0)
    earlier_directions = earlier.steps / np.linalg.norm(earlier.steps, axis=0)
    cosines = np.abs(directions.T @ earlier_directions)
    if cosines.max(axis=1).min() > _PARALLEL:
        return cosines.argmax(axis=1).tolist()
    return None


def _is_permuted(strides: Sequence[int], now: _Lattice, original: _Lattice | None) -> bool:
    """Whether PyTorch has permuted the axes.

    Otherwise they lie in memory in their own order or, where MONAI has exchanged them, still in that of the file.
    """
    orders = [list(range(len(now.shape)))]
    if original:
        as_in_the_file = _matching_axes(now, original)
        if as_in_the_file is None:
            return False
        orders.append(np.argsort(as_in_the_file).tolist())
    for order in orders:
        in_order = [strides[axis] for axis in order if now.shape[axis] > 1]
        if (np.diff(in_order) <= 0).all():
            return False
    return True


def _earlier_lattice(
    operations: Sequence[Operation], now: _Lattice, original: _Lattice | None
) -> tuple[_Lattice | None, float]:
    """The latest lattice on record that must cover what the tensor covers, and by how many voxels they may differ."""
    slack = 0.0
    has_same_steps = True
    for operation in reversed(operations):
        kind = operation.get("class", "")
        details = operation.get("extra_info") or {}
        size = _as_array(operation.get("orig_size", ()))
        if len(size) != len(now.shape):
            return None, 0
        if (cut := _after_cropping_and_padding(size, details)) is not None:
            if has_same_steps:
                return _Lattice(cut, now.steps), slack
            return None, slack
        if kind in _RESAMPLE:
            slack = _RESAMPLING_SLACK
        elif kind not in _KEEP_THE_EXTENT and details:
            return None, 0
        before = details.get("src_affine", details.get("original_affine"))
        if before is not None:
            return _Lattice(size, _as_array(before)[: len(now.steps), : len(size)]), slack
        has_same_steps &= "Flip" in kind or not details
    return original, slack


def _after_cropping_and_padding(size: np.ndarray, details: Mapping[str, Any]) -> np.ndarray | None:
    """The size after one step, or None if the step neither cropped nor padded."""
    steps = [details, *(details[key].get("extra_info", {}) for key in ("crop_info", "pad_info") if details.get(key))]
    crops = [np.reshape(step["cropped"], (-1, 2)).sum(axis=1) for step in steps if "cropped" in step]
    pads = [np.reshape(step["padded"], (-1, 2)).sum(axis=1)[-len(size) :] for step in steps if "padded" in step]
    if not (crops or pads) or any(len(change) != len(size) for change in (*crops, *pads)):
        return None
    return size - sum(crops) + sum(pads)


def _covers_the_same(now: _Lattice, earlier: _Lattice, slack: float, *, in_any_order: bool) -> bool:
    """Whether two lattices have the same extent in mm. After an oblique rotation, that cannot be disproved."""
    if (axes := _matching_axes(now, earlier)) is None:
        return True
    sides = np.linalg.norm(now.steps, axis=0)
    earlier_sides = np.linalg.norm(earlier.steps, axis=0)[axes]
    extent = now.shape * sides
    earlier_extent = earlier.shape[axes] * earlier_sides
    if in_any_order:
        extent = np.sort(extent)
        earlier_extent = np.sort(earlier_extent)
    return bool(np.allclose(extent, earlier_extent, rtol=1e-3, atol=slack * max(sides.max(), earlier_sides.max())))
