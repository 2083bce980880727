"""The geometry of MONAI's MetaTensors. PyTorch's own operations change a tensor and leave its affine as it was."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..errors import Question
from ..geometry.grid import LPS_TO_RAS
from .raster import build_affine

Operation = Mapping[str, Any]
_KEEP_THE_EXTENT = ("Flip", "RandFlip", "RandAxisFlip", "Orientation", "Rotate90", "RandRotate90")
_RESAMPLE = ("SpatialResample", "Resize")
_RESAMPLING_SLACK = 1.5  # Voxels by which resampling may change an image's extent.
_PARALLEL = 0.999  # The cosine between two axes that are one.


class _Lattice(NamedTuple):
    """A shape, and a column for the step along each of its axes."""

    shape: np.ndarray
    steps: np.ndarray


def placed_affine(affine: np.ndarray, meta: Mapping[str, Any]) -> np.ndarray | None:
    """One item's, as 4×4 in RAS."""
    # MONAI gives the identity to whatever has no geometry, and its transforms then move or scale that. A reader that
    # found a geometry keeps it as the original affine.
    was_read_without = "spatial_shape" in meta and "original_affine" not in meta
    if was_read_without or ("pixdim" not in meta and np.array_equal(affine, np.eye(len(affine)))):
        return None
    axes = len(affine) - 1
    placed = build_affine(affine[:axes, :axes][:3, :3], affine[:axes, axes][:3])
    return LPS_TO_RAS @ placed if np.ravel(meta.get("space", ""))[0] == "LPS" else placed


def ask_for_spacing(name: str, reason: str) -> Question:
    return Question(
        f"The affine of {name} may be out of date: {reason}.",
        "Give the spacing along the axes that it has now.",
        [{"spacing": None}],
    )


def why_stale(tensor: Any, axes: int, *, channels_last: bool = False) -> str:
    """What contradicts the affine of an item, or of a batch's first, with so many axes of space. Empty if nothing."""
    meta = tensor.meta
    affines = _as_array(meta["affine"])
    affine = affines.reshape(-1, *affines.shape[-2:])[0]
    operations = _operations(tensor)
    spatial = slice(-axes - 1, -1) if channels_last else slice(-axes, None)
    shape, strides = np.array(tensor.shape[spatial]), np.array(tensor.stride()[spatial])
    loaded = _first(meta.get("spatial_shape", ()), 1)
    used = 2 if len(affine) == 3 or len(loaded) == 2 else 3
    sides = np.linalg.norm(affine[:-1, :used], axis=0)
    are_sides_equal = np.allclose(sides, sides[0])

    if axes < used:
        return "" if are_sides_equal else "its items are slices, but its affine is a volume's"
    if axes > used:
        return ""
    now = _Lattice(shape, affine[:-1, :axes])
    original = None
    if "original_affine" in meta and len(loaded) == axes:
        original = _Lattice(loaded, _first(meta["original_affine"], 2)[: len(now.steps), :axes])
    if not are_sides_equal:
        if any(operation.get("class", "").startswith("Transpose") for operation in operations):
            return "its axes are transposed"
        if not tensor.is_sparse and _is_permuted(shape, strides, now, original):
            return "its strides show that its axes were permuted"
    earlier, slack = _earlier_lattice(operations, now, original)
    if earlier and not _covers_the_same(now, earlier, slack, in_any_order=are_sides_equal):
        return f"no step that it records leads to its shape, {'×'.join(map(str, shape))}"
    return ""


def _as_array(value: Any) -> np.ndarray:
    return np.asarray(value.cpu() if hasattr(value, "cpu") else value, dtype=float)


def _first(value: Any, ndim: int) -> np.ndarray:
    """A batch has one for each item."""
    array = _as_array(value)
    return array.reshape(-1, *array.shape[-ndim:])[0] if array.size else array


def _operations(tensor: Any) -> list[Operation]:
    """MONAI lists its steps as dictionaries. A batch has such a list for each item, or a word if there are none."""
    trace = getattr(tensor, "applied_operations", [])
    if isinstance(trace, list) and trace and isinstance(trace[0], list):
        trace = trace[0]
    return [step for step in trace if isinstance(step, dict)] if isinstance(trace, list) else []


def _matching_axes(now: _Lattice, earlier: _Lattice) -> list[int] | None:
    """For each axis, the earlier one that runs the same way. None if it was turned."""
    ours, theirs = (one.steps / np.linalg.norm(one.steps, axis=0) for one in (now, earlier))
    cosines = np.abs(ours.T @ theirs)
    return cosines.argmax(axis=1).tolist() if cosines.max(axis=1).min() > _PARALLEL else None


def _is_permuted(shape: np.ndarray, strides: np.ndarray, now: _Lattice, original: _Lattice | None) -> bool:
    """Axes lie in memory in their own order or, where MONAI has exchanged them, still in that of the file."""
    orders = [list(range(len(shape)))]
    if original:
        as_in_the_file = _matching_axes(now, original)
        if as_in_the_file is None:
            return False
        orders.append(np.argsort(as_in_the_file).tolist())
    return not any((np.diff([strides[axis] for axis in order if shape[axis] > 1]) <= 0).all() for order in orders)


def _earlier_lattice(
    operations: Sequence[Operation], now: _Lattice, original: _Lattice | None
) -> tuple[_Lattice | None, float]:
    """The latest that must cover what the tensor covers, if one is on record, and the voxels by which it may not."""
    slack, has_same_steps = 0.0, True
    for operation in reversed(operations):
        kind, details = operation.get("class", ""), operation.get("extra_info") or {}
        size = _as_array(operation.get("orig_size", ()))
        if len(size) != len(now.shape):
            return None, 0
        if (cut := _after_cropping_and_padding(size, details)) is not None:
            return (_Lattice(cut, now.steps) if has_same_steps else None), slack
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
    """None if the step did neither."""
    steps = [details, *(details[key].get("extra_info", {}) for key in ("crop_info", "pad_info") if details.get(key))]
    crops = [np.reshape(step["cropped"], (-1, 2)).sum(axis=1) for step in steps if "cropped" in step]
    pads = [np.reshape(step["padded"], (-1, 2)).sum(axis=1)[-len(size) :] for step in steps if "padded" in step]
    if not (crops or pads) or any(len(change) != len(size) for change in (*crops, *pads)):
        return None
    return size - sum(crops) + sum(pads)


def _covers_the_same(now: _Lattice, earlier: _Lattice, slack: float, *, in_any_order: bool) -> bool:
    if (axes := _matching_axes(now, earlier)) is None:
        return True
    our_sides, their_sides = np.linalg.norm(now.steps, axis=0), np.linalg.norm(earlier.steps, axis=0)[axes]
    ours, theirs = now.shape * our_sides, earlier.shape[axes] * their_sides
    if in_any_order:
        ours, theirs = np.sort(ours), np.sort(theirs)
    return bool(np.allclose(ours, theirs, rtol=1e-3, atol=slack * max(our_sides.max(), their_sides.max())))
